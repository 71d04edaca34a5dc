//! Thresholds, and what a kubelet remembers of them from one pass to the next.

use remuda_model::{Span, Time};

use super::{Level, PASS_PERIOD, PressureSettings, Reading, Shortage, Signal};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Threshold {
    pub signal: Signal,
    pub level: Level,
    /// Zero for a hard threshold.
    pub grace: Span,
    pub minimum_reclaim: Level,
}

impl Threshold {
    pub fn is_hard(&self) -> bool {
        self.grace == Span::ZERO
    }

    pub fn is_met(&self, reading: Reading) -> bool {
        reading.available < self.level.of(reading.capacity)
    }

    /// Whether the signal is short of the threshold plus its minimum reclaim.
    pub(crate) fn is_unrelieved(&self, reading: Reading) -> bool {
        reading.available < self.level.of(reading.capacity).saturating_add(self.minimum_reclaim.of(reading.capacity))
    }
}

#[derive(Clone, Debug)]
struct Watched {
    threshold: Threshold,
    /// Since when it has been met on every pass.
    met_since: Option<Time>,
    /// It had served its grace period on the last pass.
    is_due: bool,
    last_met: Option<Time>,
}

/// One node's thresholds. Passes may be left out while the signals stand still, up to [`Monitor::next_change`].
#[derive(Clone, Debug, Default)]
pub struct Monitor {
    watched: Vec<Watched>,
    transition_period: Span,
    last_pass: Time,
}

impl Monitor {
    pub fn new(settings: &PressureSettings) -> Monitor {
        let watch = |threshold| Watched { threshold, met_since: None, is_due: false, last_met: None };
        let watched = settings.thresholds().into_iter().map(watch).collect();
        Monitor { watched, transition_period: settings.transition_period, ..Monitor::default() }
    }

    /// Takes one pass's readings, and gives the threshold to act on. A signal with no reading meets none.
    pub fn observe(&mut self, read: impl Fn(Signal) -> Option<Reading>, now: Time) -> Option<(Threshold, Reading)> {
        let previous_pass = self.last_pass.max(now - PASS_PERIOD);
        self.last_pass = now;
        let mut first_due = None;
        for watched in &mut self.watched {
            let threshold = watched.threshold;
            let is_met =
                |reading: &Reading| threshold.is_met(*reading) || watched.is_due && threshold.is_unrelieved(*reading);
            let Some(reading) = read(threshold.signal).filter(is_met) else {
                if watched.met_since.take().is_some() {
                    (watched.is_due, watched.last_met) = (false, Some(previous_pass));
                }
                continue;
            };
            watched.is_due = now - *watched.met_since.get_or_insert(now) >= threshold.grace;
            first_due = first_due.or(watched.is_due.then_some((threshold, reading)));
        }
        first_due
    }

    /// Whether every threshold is clear by its minimum reclaim, which spares the pods after a node-level reclaim.
    pub fn is_relieved(&self, read: impl Fn(Signal) -> Option<Reading>) -> bool {
        let mut thresholds = self.watched.iter().map(|watched| watched.threshold);
        !thresholds.any(|threshold| read(threshold.signal).is_some_and(|reading| threshold.is_unrelieved(reading)))
    }

    /// The node conditions that were True on the last pass.
    pub fn conditions(&self) -> Vec<&'static str> {
        let raises = |watched: &Watched, condition: &str| {
            watched.threshold.signal.shortage().condition() == condition
                && (watched.met_since.is_some() || self.lingers_until(watched).is_some())
        };
        let is_true = |condition: &&str| self.watched.iter().any(|watched| raises(watched, condition));
        Shortage::CONDITIONS.into_iter().filter(is_true).collect()
    }

    /// When a grace or transition period next runs out, if the signals stay as they are.
    pub fn next_change(&self) -> Option<Time> {
        let ends = self.watched.iter().filter_map(|watched| match watched.met_since {
            Some(since) => (!watched.is_due).then_some(since + watched.threshold.grace),
            None => self.lingers_until(watched),
        });
        ends.min()
    }

    fn lingers_until(&self, watched: &Watched) -> Option<Time> {
        Some(watched.last_met? + self.transition_period).filter(|end| *end > self.last_pass)
    }
}
