//! Keeps a workload whose pods fail at once from replacing them in no time.
//!
//! Real controllers are held back only by their rate limits, and fill the cluster with Failed pods. Here they wait.

use remuda_model::{Cause, Span, Time};

use crate::Tick;

const SHORTEST_WAIT: Span = Span::seconds(1);
const LONGEST_WAIT: Span = Span::seconds(30);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Throttle {
    /// When pods were last made, and whether that was while resting.
    last_batch: Option<(Time, bool)>,
    back_off: Option<BackOff>,
    pub is_slow: bool,
}

impl Throttle {
    pub(super) fn note_batch(&mut self, tick: &Tick) {
        self.last_batch = Some((tick.now, tick.resting));
    }

    pub(super) fn note_loss(&mut self, tick: &Tick, cause: &Cause) {
        let just_made = self.last_batch == Some((tick.now, tick.resting));
        let turned_away = matches!(cause, Cause::Rejected { .. } | Cause::Taint { .. } | Cause::Pressure { .. });
        if just_made && turned_away && self.back_off.is_none_or(|back_off| back_off.since < tick.now) {
            self.back_off = Some(BackOff::after(self.back_off, tick.now, LONGEST_WAIT));
        }
    }

    pub(super) fn next_batch(&self, in_loop: bool) -> Option<Time> {
        let spaced = self.last_batch.filter(|_| in_loop).map(|(last, _)| last + SHORTEST_WAIT);
        spaced.max(self.back_off.map(BackOff::until))
    }
}

/// A wait that starts at a second and doubles, and is forgotten after twice its longest.
#[derive(Clone, Copy, Debug)]
pub(super) struct BackOff {
    since: Time,
    wait: Span,
}

impl BackOff {
    pub(super) fn after(earlier: Option<BackOff>, now: Time, longest: Span) -> BackOff {
        let recent = earlier.filter(|earlier| now - earlier.since <= longest.times(2));
        BackOff { since: now, wait: recent.map_or(SHORTEST_WAIT, |recent| recent.wait.times(2).min(longest)) }
    }

    pub(super) fn until(self) -> Time {
        self.since + self.wait
    }
}
