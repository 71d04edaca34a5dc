//! A rollout's progress deadline. Passing it is reported, and changes nothing.

use remuda_model::{Span, Time};

use super::sizes::Sets;
use crate::controllers::workloads::Trouble;
use crate::controllers::workloads::visit::Visit;

#[derive(Clone, Debug, Default)]
pub(super) struct Progress {
    /// When it last got further. `None` until the clock starts, or starts again after a pause.
    pub(super) since: Option<Time>,
    counts: Counts,
}

#[derive(Clone, Copy, Debug, Default)]
struct Counts {
    new: u32,
    old: u32,
    ready: u32,
    available: u32,
}

/// `None` once the rollout is complete. Pods that are lost after that do not start the clock again.
pub(super) fn track(earlier: Option<Progress>, visit: &mut Visit, sets: &Sets, deadline: Span) -> Option<Progress> {
    let counts = Counts::of(sets);
    let is_complete = counts.old == 0 && (earlier.is_none() || counts.available >= visit.workload.replicas);
    if is_complete || visit.tick.resting {
        visit.set_trouble(None);
        return None;
    }
    let stalled = earlier.filter(|earlier| !counts.is_beyond(earlier.counts)).and_then(|earlier| earlier.since);
    let since = stalled.unwrap_or(visit.now());
    let is_late = deadline < NO_DEADLINE && visit.reached(since + deadline);
    visit.set_trouble(is_late.then_some(Trouble::ProgressDeadlineExceeded(deadline)));
    Some(Progress { since: Some(since), counts })
}

/// The default of `extensions/v1beta1`.
const NO_DEADLINE: Span = Span::seconds(i32::MAX as i64);

impl Counts {
    fn of(sets: &Sets) -> Counts {
        let new = sets.current().map_or(0, |set| set.active);
        let old = sets.total(|set| set.active) - new;
        Counts { new, old, ready: sets.total(|set| set.ready), available: sets.total(|set| set.available) }
    }

    fn is_beyond(self, earlier: Counts) -> bool {
        self.new > earlier.new
            || self.old < earlier.old
            || self.ready > earlier.ready
            || self.available > earlier.available
    }
}
