//! What a controller is given each time that it runs.

use remuda_model::{Change, Cluster, Time};

use crate::admission::{Request, judge};
use crate::{Action, Report, Settings};

/// A controller is a state machine with `step(&mut self, turn: &mut Turn)` and `next_wake(&self) -> Option<Time>`.
///
/// It runs again whenever the cluster has changed, its own changes included, so a step with nothing to do must be
/// cheap and act on nothing. An action may fail: the driver then puts back what is true, which comes as a change.
pub struct Turn<'a> {
    pub now: Time,
    /// When the controllers started. Periodic work keeps to ticks counted from here.
    pub origin: Time,
    pub changes: &'a [Change],
    /// The changes do not tell the whole story, so look at everything: on the first step, and after a stale view.
    pub resync: bool,
    pub settings: &'a Settings,
    cluster: &'a mut Cluster,
    actions: &'a mut Vec<Action>,
}

impl<'a> Turn<'a> {
    pub fn new(
        cluster: &'a mut Cluster,
        changes: &'a [Change],
        now: Time,
        settings: &'a Settings,
        actions: &'a mut Vec<Action>,
    ) -> Turn<'a> {
        Turn { now, origin: now, changes, resync: false, settings, cluster, actions }
    }

    pub fn cluster(&self) -> &Cluster {
        self.cluster
    }

    /// The one way to change the cluster. The view shows the action as done from here on, so that what is in flight
    /// counts in every later decision.
    ///
    /// A bind, a deletion or a taint that admission refuses is dropped, and is worth trying again after a [`Change::Policies`].
    /// Whoever evicts asks first, and acts on the answer.
    pub fn act(&mut self, action: Action) {
        let verdict = match action {
            Action::Bind { pod, .. } => judge(self.cluster, Request::Bind(pod)),
            Action::Delete { pod, .. } => judge(self.cluster, Request::Delete(pod)),
            Action::EditTaints { .. } => judge(self.cluster, Request::UpdateNode),
            _ => Ok(()),
        };
        if verdict.is_ok() {
            action.apply(self.cluster, self.now);
            self.actions.push(action);
        }
    }

    /// Whether what admission refused may now be let through.
    pub(crate) fn has_new_policies(&self) -> bool {
        self.changes.iter().any(|change| matches!(change, Change::Policies | Change::Admission(_)))
    }

    /// Those of this turn so far.
    pub(crate) fn actions(&self) -> &[Action] {
        self.actions
    }

    pub fn report(&mut self, report: impl Into<Report>) {
        self.actions.push(Action::Report(report.into()));
    }
}
