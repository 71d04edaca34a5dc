//! `preStop` hooks of unknown length. Each is played as if it took no time but its sleep, and is noted, since a
//! deadline that comes before the end of its grace period could fall either way.

use imbl::{OrdMap, Vector};
use remuda_model::{Cause, NodeId, PodId, Severity, Span, Sym, Time, When, WorkloadKey};

use super::{Kubelets, timing};
use crate::record::is_awaited;
use crate::{Guess, Tick, View};

/// One run of such a hook.
#[derive(Clone, Copy, Debug)]
pub struct OpenHook {
    /// The topmost owner of its pod.
    pub workload: WorkloadKey,
    pub node: Sym,
    pub since: Time,
    /// When its pod was played to stop, and when it would have been killed.
    pub played_end: Time,
    pub latest_end: Time,
    /// The pod's successor waits for it to stop, or for its volumes.
    pub is_awaited: bool,
}

pub(super) type OpenHooks = OrdMap<NodeId, Vector<OpenHook>>;

impl OpenHook {
    /// How much longer it could have taken.
    pub fn slack(&self) -> Span {
        self.latest_end - self.played_end
    }

    /// `deadline` is the end of a sentence.
    pub fn guess(when: When, worst: Severity, deadline: &str) -> Guess {
        let text = format!(
            "its preStop hook runs for an unknown time, and is taken to end {deadline}; a profile's `shutdown` would tell"
        );
        Guess { topic: "preStopHook", when, worst, text: text.into() }
    }

    /// For a deadline at which the hook would be cut off. `worst` is what that could mean for its successor.
    fn doubt(&self, tick: &mut Tick, worst: Severity, deadline: &str) {
        let (when, worst) = if self.is_awaited { (When::Leaving, worst) } else { (When::Drained, Severity::Degraded) };
        tick.guesses.note(OpenHook::guess(when, worst, deadline), self.workload);
    }
}

impl Kubelets {
    /// The pod was told to stop at `since`, and is played to have stopped at `played_end`.
    pub(super) fn note_hook(&mut self, tick: &mut Tick, id: PodId, since: Time, played_end: Time) {
        let cluster = &*tick.cluster;
        let Some(pod) = cluster.pod(id).filter(|pod| timing::is_open_ended(tick, pod)) else { return };
        let (Some(leaving), Some(host), Some(node), Some(top)) =
            (pod.leaving.clone(), cluster.host(id), pod.node, cluster.workload(cluster.top_owner(pod.owner)))
        else {
            return;
        };
        let is_awaited = !leaving.cause.deletes() || is_awaited(cluster, pod) || !pod.shape.claims.is_empty();
        let hook =
            OpenHook { workload: top.key, node, since, played_end, latest_end: since + leaving.grace, is_awaited };
        if hook.slack() <= Span::ZERO {
            return;
        }
        let is_cut = leaving.grace < pod.shape.spec.termination_grace;
        if cluster.claim_of_node(node).and_then(|claim| claim.deadline()).is_some_and(|end| end < hook.latest_end) {
            let guess = OpenHook::guess(When::Drained, Severity::Stuck, "within its node's terminationGracePeriod");
            tick.guesses.note(guess, hook.workload);
        }
        if is_cut {
            // A pod that is killed as the power goes may never be reported as stopped.
            let worst = if leaving.cause == Cause::Shutdown { Severity::Stuck } else { Severity::Degraded };
            hook.doubt(tick, worst, &format!("within the {} that it is given", leaving.grace));
        }
        self.open_hooks.entry(host).or_default().push_back(hook);
    }

    /// The node's kubelet will be gone by `end`, and a pod that is still stopping then stays Terminating.
    pub(crate) fn doubt_hooks_past(&self, tick: &mut Tick, node: NodeId, end: Time) {
        for hook in self.open_hooks.get(&node).into_iter().flatten().filter(|hook| hook.latest_end > end) {
            hook.doubt(tick, Severity::Stuck, "before its node goes");
        }
    }

    pub(crate) fn forget_hooks(&mut self) {
        self.open_hooks.clear();
    }
}

impl<'a> View<'a> {
    pub fn open_hooks(&self) -> impl Iterator<Item = &'a OpenHook> + use<'a> {
        self.kubelets.open_hooks.values().flatten()
    }
}
