//! What a kubelet does as its machine fails and recovers.

use remuda_model::{Cluster, Heartbeat, NodeId, Status, Sym, names};

use super::Kubelets;
use crate::Tick;
use crate::machines::Health;

impl Kubelets {
    /// The node falls silent. Its last heartbeat is now.
    pub(crate) fn fail(&mut self, tick: &mut Tick, node: NodeId, pods_keep_running: bool) {
        self.doubt_hooks_past(tick, node, tick.now);
        self.silence(tick, node, if pods_keep_running { Health::KubeletStopped } else { Health::Dead });
    }

    /// As [`Kubelets::fail`], for good.
    pub(crate) fn power_off(&mut self, tick: &mut Tick, node: NodeId) {
        self.silence(tick, node, Health::Off);
    }

    /// Its kubelet works, or works again, and reports Ready=False.
    pub(crate) fn not_ready(&mut self, tick: &mut Tick, node: NodeId) {
        self.report_in(tick, node, Status::False);
    }

    pub(crate) fn recover(&mut self, tick: &mut Tick, node: NodeId) {
        self.report_in(tick, node, Status::True);
    }

    /// Sets the condition and nothing else. A silent node reports it when it recovers.
    pub(crate) fn set_condition(&mut self, tick: &mut Tick, node: NodeId, kind: Sym, status: Status) {
        let Some(name) = tick.cluster.node(node).map(|node| node.name) else { return };
        if !self.machines.report_later(name, kind, status) {
            tick.cluster.update_node(node, |node| node.set_condition(kind, status, tick.now));
        }
    }

    pub(crate) fn is_silent(&self, cluster: &Cluster, node: NodeId) -> bool {
        cluster.node(node).is_some_and(|node| self.machines.is_silent(node.name))
    }

    pub(super) fn silence(&mut self, tick: &mut Tick, id: NodeId, health: Health) {
        self.catch_up_with(tick, id);
        let Some(node) = tick.cluster.node(id) else { return };
        let was_silent = self.machines.is_silent(node.name);
        self.machines.worsen(node, health);
        if !was_silent {
            tick.cluster.update_node(id, |node| node.heartbeat = Heartbeat::Last(tick.now));
        }
        self.passes.cancel(id);
        self.shutdowns.cancel(id);
        for pod in tick.cluster.pods_on(id) {
            self.timers.cancel(*pod);
            self.physical_changes.push(*pod);
        }
    }

    fn report_in(&mut self, tick: &mut Tick, id: NodeId, ready: Status) {
        self.catch_up_with(tick, id);
        let Some(name) = tick.cluster.node(id).map(|node| node.name) else { return };
        let health = self.machines.health(name);
        if health == Health::Off {
            return;
        }
        self.shutdowns.cancel(id);
        let unreported = self.machines.recover(name);
        tick.cluster.update_node(id, |node| {
            node.heartbeat = Heartbeat::Steady;
            node.set_condition(names::READY.into(), ready, tick.now);
            for (kind, status) in unreported.into_iter().filter(|(kind, _)| *kind != names::READY) {
                if status != Status::False || node.condition(&kind).is_some() {
                    node.set_condition(kind, status, tick.now);
                }
            }
        });
        if health == Health::Dead {
            self.clear_detections(tick, id);
        }
        if health != Health::Working {
            for pod in tick.cluster.pods_on(id).to_vec() {
                self.resume(tick, pod, health == Health::Dead);
            }
            self.volumes.review_node(tick, &self.machines, name);
            self.wake_pass(tick, id);
        }
    }

    /// A step may name a node before its arrival was seen here, and that arrival must not undo the step.
    pub(super) fn catch_up_with(&mut self, tick: &Tick, id: NodeId) {
        if let Some(node) = tick.cluster.node(id).filter(|_| self.known.get(id).is_none()) {
            self.machines.add(node);
            self.known.insert(id, ());
        }
    }

    pub(super) fn node_added(&mut self, tick: &mut Tick, id: NodeId) {
        self.catch_up_with(tick, id);
        self.tend_all_on(tick, id);
    }
}
