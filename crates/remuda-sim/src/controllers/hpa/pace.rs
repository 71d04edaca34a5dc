//! How far and how soon replicas follow a recommendation: stabilisation windows, and the policies of `behavior`.

use remuda_engine::settings::ControllerSettings;
use remuda_model::{Autoscaler, Behavior, CountOrPercent, ScalingRules, SelectPolicy, Span, Time};

/// What the controller remembers of one autoscaler.
#[derive(Clone, Debug, Default)]
pub(super) struct History {
    /// Each with the last time that it was made, oldest first.
    recommendations: Vec<(Time, u32)>,
    /// The replicas that were added, or taken away.
    changes: Vec<(Time, i64)>,
    /// The last look had no metrics, and so recommended nothing.
    was_blind: bool,
}

impl History {
    /// The looks that were skipped up to `time` would all have recommended what the last one did.
    pub(super) fn resume(&mut self, time: Time, current: u32) {
        if !std::mem::take(&mut self.was_blind) {
            let last = self.recommendations.pop().map_or(current, |(_, replicas)| replicas);
            self.recommendations.push((time, last));
        }
    }

    /// The look after that of `time` had no metrics.
    pub(super) fn skip(&mut self, time: Time, current: u32) {
        self.resume(time, current);
        self.was_blind = true;
    }

    pub(super) fn note_change(&mut self, now: Time, from: u32, to: u32) {
        self.changes.push((now, i64::from(to) - i64::from(from)));
    }

    /// Notes the recommendation, and returns the replicas to have now.
    pub(super) fn follow(
        &mut self,
        (autoscaler, settings): (&Autoscaler, &ControllerSettings),
        (current, recommended): (u32, u32),
        now: Time,
    ) -> u32 {
        let memory = memory_of(autoscaler, settings);
        self.recommendations.retain(|(at, replicas)| now - *at < memory && *replicas != recommended);
        self.recommendations.push((now, recommended));
        self.changes.retain(|(at, _)| now - *at < memory);
        let within = |window: Span| {
            self.recommendations.iter().filter(move |(at, _)| now - *at < window).map(|(_, replicas)| *replicas)
        };
        let highest =
            |window: Option<Span>| within(window.unwrap_or(settings.hpa_downscale_window)).fold(recommended, u32::max);
        let wanted = match &autoscaler.behavior {
            None => highest(None).min(current.saturating_mul(2).max(4)),
            Some(Behavior { up, down }) => {
                let lowest = within(up.window.unwrap_or_default()).fold(recommended, u32::min);
                let rise = lowest.saturating_sub(current).min(self.allowance(up, 1, current, now));
                let fall = current.saturating_sub(highest(down.window)).min(self.allowance(down, -1, current, now));
                current + rise - fall
            }
        };
        wanted.max(autoscaler.min).min(autoscaler.max)
    }

    /// Whether the same recommendation could have another effect later.
    pub(super) fn will_fade(&self) -> bool {
        self.recommendations.len() > 1 || !self.changes.is_empty()
    }

    /// By how many replicas the policies let it move now, up for a `sign` of 1 and down for -1.
    fn allowance(&self, rules: &ScalingRules, sign: i64, current: u32, now: Time) -> u32 {
        let each = rules.policies.iter().map(|(limit, period)| {
            let moved: i64 = self.changes.iter().filter(|(at, _)| now - *at < *period).map(|(_, by)| by).sum();
            let start = i64::from(current) - moved;
            let bound = match *limit {
                CountOrPercent::Count(pods) => start + sign * i64::from(pods),
                CountOrPercent::Percent(percent) => {
                    let exact = start as f64 * (1.0 + sign as f64 * f64::from(percent) / 100.0);
                    (if sign > 0 { exact.ceil() } else { exact }) as i64
                }
            };
            (bound.saturating_sub(current.into()).saturating_mul(sign)).clamp(0, u32::MAX.into()) as u32
        });
        match rules.select {
            SelectPolicy::Max => each.max().unwrap_or(0),
            SelectPolicy::Min => each.min().unwrap_or(0),
            SelectPolicy::Disabled => 0,
        }
    }
}

/// The longest of its windows and periods.
fn memory_of(autoscaler: &Autoscaler, settings: &ControllerSettings) -> Span {
    let Some(Behavior { up, down }) = &autoscaler.behavior else { return settings.hpa_downscale_window };
    let periods = up.policies.iter().chain(&down.policies).map(|(_, period)| *period);
    periods.chain(up.window).fold(down.window.unwrap_or(settings.hpa_downscale_window), Span::max)
}
