//! A machine that is shut down in good order, and perhaps comes back.

use imbl::OrdMap;
use remuda_engine::pressure::ShutdownGroup;
use remuda_model::{Cause, Cluster, Deadlines, NodeId, PodId, Rules, Severity, Span, Sym, Time};

use super::{KubeletEvent, KubeletReport, Kubelets, timing};
use crate::machines::Health;
use crate::{Guess, Tick};

#[derive(Clone, Debug, Default)]
pub(super) struct Shutdowns {
    under_way: OrdMap<NodeId, Shutdown>,
    /// When a kubelet turns to its next group of pods, or a machine that is off comes back.
    due: Deadlines<NodeId>,
}

#[derive(Clone, Debug)]
struct Shutdown {
    next_group: usize,
    /// Of the last group.
    stopping: Vec<PodId>,
    back_at: Option<Time>,
}

impl Shutdowns {
    pub(super) fn next_wake(&self) -> Option<Time> {
        self.due.earliest()
    }

    /// Something else has become of the machine.
    pub(super) fn cancel(&mut self, node: NodeId) {
        self.under_way.remove(&node);
        self.due.cancel(node);
    }

    fn is_under_way(&self, node: NodeId) -> bool {
        self.under_way.contains_key(&node)
    }

    /// Every new pod is turned away, however critical.
    pub(super) fn refusal(&self, cluster: &Cluster, pod: PodId) -> Option<Cause> {
        let message = "Pod was rejected: Pod was rejected as the node is shutting down.";
        (!self.under_way.is_empty() && self.is_under_way(cluster.host(pod)?))
            .then(|| Cause::Rejected { reason: "NodeShutdown".into(), message: message.into() })
    }

    pub(super) fn note_stopped(&mut self, tick: &Tick, pod: PodId, node: Sym) {
        if !self.under_way.is_empty()
            && let Some(node) = tick.cluster.node_id(node)
            && let Some(shutdown) = self.under_way.get_mut(&node)
        {
            shutdown.stopping.retain(|stopping| *stopping != pod);
            if shutdown.stopping.is_empty() {
                self.due.set(node, tick.now);
            }
        }
    }
}

impl Kubelets {
    /// With `back_at` it is Ready again then, or as soon as it has powered off.
    pub(crate) fn shut_down(&mut self, tick: &mut Tick, node: NodeId, back_at: Option<Time>) {
        self.catch_up_with(tick, node);
        if let Some(shutdown) = self.shutdowns.under_way.get_mut(&node) {
            shutdown.back_at = back_at;
            return;
        }
        let period = tick.settings.pressure.longest_shutdown().filter(|_| !self.is_silent(tick.cluster, node));
        self.doubt_hooks_past(tick, node, tick.now + period.unwrap_or_default());
        if period.is_none() {
            return self.go_down(tick, node, back_at);
        }
        self.not_ready(tick, node);
        self.shutdowns.under_way.insert(node, Shutdown { next_group: 0, stopping: Vec::new(), back_at });
        self.shutdowns.due.set(node, tick.now);
    }

    pub(crate) fn is_shutting_down(&self, node: NodeId) -> bool {
        self.shutdowns.is_under_way(node)
    }

    /// Returns whether one was due.
    pub(super) fn advance_a_shutdown(&mut self, tick: &mut Tick) -> bool {
        let Some(node) = self.shutdowns.due.pop_due(tick.now) else { return false };
        match self.shutdowns.under_way.get(&node).cloned() {
            Some(shutdown) => self.stop_next_group(tick, node, shutdown),
            None => {
                self.report(tick, node, KubeletEvent::Booted);
                self.recover(tick, node);
            }
        }
        true
    }

    /// A group with no pods takes no time. Static pods run until the power goes, since no controller acts on their end.
    fn stop_next_group(&mut self, tick: &mut Tick, node: NodeId, shutdown: Shutdown) {
        let groups = tick.settings.pressure.shutdown_groups();
        let cluster = &*tick.cluster;
        let running =
            cluster.tenants(node).filter(|(_, pod)| !pod.is_finished() && *cluster.rules_of(pod) != Rules::Static);
        let mut pods: Vec<_> =
            running.map(|(id, pod)| (ShutdownGroup::place_of(pod.shape.priority(), &groups), id)).collect();
        let Some(next) = pods.iter().map(|(place, _)| *place).filter(|place| *place >= shutdown.next_group).min()
        else {
            self.report(tick, node, KubeletEvent::PoweredOff);
            return self.go_down(tick, node, shutdown.back_at);
        };
        pods.retain(|(place, _)| *place == next);
        let stopping: Vec<PodId> = pods.into_iter().map(|(_, id)| id).collect();
        stopping.iter().for_each(|pod| self.stop_for_shutdown(tick, *pod, groups[next].grace));
        self.shutdowns.under_way.insert(node, Shutdown { next_group: next + 1, stopping, ..shutdown });
        // Just after the last of them is killed, so that it has let go of its volumes.
        self.shutdowns.due.set(node, tick.now + groups[next].grace + Span(1));
    }

    fn stop_for_shutdown(&mut self, tick: &mut Tick, id: PodId, allowed: Span) {
        let Some(pod) = tick.cluster.pod(id) else { return };
        let own = pod.shape.spec.termination_grace;
        if timing::shutdown(tick, pod).min(own) > allowed {
            let text = "a pod that outlasts its time in a shutdown is killed, and is taken to be reported as ended before \
                        the power goes";
            tick.guess(pod.owner, Guess::of_leaving("shutdownOverrun", Severity::Safe, text));
        }
        self.kill(tick, id, own.min(allowed), Cause::Shutdown);
    }

    fn go_down(&mut self, tick: &mut Tick, node: NodeId, back_at: Option<Time>) {
        self.silence(tick, node, Health::Dead);
        let can_boot =
            |_: &Time| tick.cluster.node(node).is_some_and(|it| self.machines.health(it.name) != Health::Off);
        if let Some(time) = back_at.filter(can_boot) {
            self.shutdowns.due.set(node, time.max(tick.now));
        }
    }

    pub(super) fn report(&mut self, tick: &Tick, node: NodeId, what: KubeletEvent) {
        self.reports.extend(tick.cluster.node(node).map(|node| KubeletReport { node: node.name, pod: None, what }));
    }
}
