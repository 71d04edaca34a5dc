//! How long a Job, or one of its indexes, waits after a failure.

use remuda_model::{Phase, Pod, Span, Status, Time};

use crate::controllers::workloads::visit::Visit;

const FIRST: Span = Span::seconds(10);
const LONGEST: Span = Span::minutes(10);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Failures {
    /// In a row, whether or not a `podFailurePolicy` ignored them.
    pub all: u32,
    pub last: Time,
}

impl Failures {
    pub(super) fn note(&mut self, at: Time) {
        (self.all, self.last) = (self.all.saturating_add(1), self.last.max(at));
    }

    pub(super) fn next_attempt(self) -> Option<Time> {
        let doublings = self.all.checked_sub(1)?;
        Some(self.last + FIRST.times(1 << doublings.min(16)).min(LONGEST))
    }
}

/// When its containers ended, if its kubelet has said so, or else when it stopped being Ready. So a pod on a dead node
/// has often served its back-off by the time that it is evicted.
pub(super) fn failure_time(visit: &Visit, pod: &Pod, is_gone: bool) -> Time {
    let reported = (is_gone || pod.is_finished()) && is_reported(visit, pod);
    if !reported && !pod.ready && pod.phase != Phase::Pending { pod.ready_changed } else { visit.now() }
}

/// Whether its node is there, and not known to be silent.
pub(super) fn is_reported(visit: &Visit, pod: &Pod) -> bool {
    pod.node.and_then(|name| visit.cluster().node_named(name)).is_some_and(|node| node.ready() != Status::Unknown)
}
