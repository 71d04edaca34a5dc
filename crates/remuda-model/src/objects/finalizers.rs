//! What keeps a pod's object after it has been deleted and has stopped.

use crate::Sym;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Finalizers {
    /// The first of those that no controller of Kubernetes lifts.
    pub foreign: Option<Sym>,
    /// The Job controller's own.
    pub job_tracking: bool,
    /// The pod is deleted and has no grace period left, so it goes once they are lifted.
    pub are_awaited: bool,
}

impl Finalizers {
    pub const JOB_TRACKING: &str = "batch.kubernetes.io/job-tracking";

    pub fn first(self) -> Option<Sym> {
        self.foreign.or_else(|| self.job_tracking.then(|| Finalizers::JOB_TRACKING.into()))
    }

    /// The foreign one, once nothing but finalizers keeps the pod.
    pub fn holding(self) -> Option<Sym> {
        self.foreign.filter(|_| self.are_awaited)
    }

    pub fn is_empty(self) -> bool {
        self.foreign.is_none() && !self.job_tracking
    }
}
