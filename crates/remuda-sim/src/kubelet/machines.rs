//! The machines behind the Nodes: which of them work, whatever Kubernetes believes.

use remuda_engine::pressure::Shortage;
use remuda_model::{Cluster, CowMap, Heartbeat, Node, NodeId, Status, Sym, names};

use super::Kubelets;
use crate::Tick;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Health {
    Working,
    /// Its containers run on.
    KubeletStopped,
    Dead,
    /// It cannot recover.
    Off,
}

#[derive(Clone, Debug)]
struct Machine {
    health: Health,
    /// The conditions that its kubelet will report when it is back.
    unreported: Vec<(Sym, Status)>,
}

/// By name, since a machine outlives its Node. One that works and has its Node is not listed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Machines(CowMap<Sym, Machine>);

impl Machines {
    fn health(&self, name: Sym) -> Health {
        self.0.get(&name).map_or(Health::Working, |machine| machine.health)
    }

    pub(crate) fn is_silent(&self, name: Sym) -> bool {
        self.health(name) != Health::Working
    }

    pub(super) fn runs_containers(&self, name: Sym) -> bool {
        self.health(name) <= Health::KubeletStopped
    }

    /// A name that no Node ever had has no kubelet. A kubelet whose Node was deleted still tends its pods.
    pub(super) fn has_kubelet(&self, name: Sym, has_node: bool) -> bool {
        self.0.get(&name).map_or(has_node, |machine| machine.health == Health::Working)
    }

    pub(super) fn add(&mut self, node: &Node) {
        if self.0.contains_key(&node.name) {
            self.0.remove(&node.name);
        }
        if node.condition(names::READY).is_some_and(|ready| ready.status == Status::Unknown) {
            self.worsen(node, Health::Dead);
        }
    }

    pub(super) fn outlive_node(&mut self, name: Sym) {
        self.0.entry(name).or_insert(Machine { health: Health::Working, unreported: Vec::new() });
    }

    fn worsen(&mut self, node: &Node, health: Health) {
        let known = |kind| (Sym::from(kind), if node.has_condition(kind) { Status::True } else { Status::False });
        let fresh = || Machine { health, unreported: Shortage::CONDITIONS.map(known).into() };
        let machine = self.0.entry(node.name).or_insert_with(fresh);
        machine.health = machine.health.max(health);
    }
}

impl Kubelets {
    /// The node falls silent. Its last heartbeat is now.
    pub(crate) fn fail(&mut self, tick: &mut Tick, node: NodeId, pods_keep_running: bool) {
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
        match self.machines.0.get_mut(&name).filter(|machine| machine.health != Health::Working) {
            Some(machine) => {
                machine.unreported.retain(|(held, _)| *held != kind);
                machine.unreported.push((kind, status));
            }
            None => tick.cluster.update_node(node, |node| node.set_condition(kind, status, tick.now)),
        }
    }

    pub(crate) fn is_silent(&self, cluster: &Cluster, node: NodeId) -> bool {
        cluster.node(node).is_some_and(|node| self.machines.is_silent(node.name))
    }

    fn silence(&mut self, tick: &mut Tick, id: NodeId, health: Health) {
        self.catch_up_with(tick, id);
        let Some(node) = tick.cluster.node(id) else { return };
        let was_silent = self.machines.is_silent(node.name);
        self.machines.worsen(node, health);
        if !was_silent {
            tick.cluster.update_node(id, |node| node.heartbeat = Heartbeat::Last(tick.now));
        }
        self.passes.cancel(id);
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
        let unreported = self.machines.0.remove(&name).map(|machine| machine.unreported).unwrap_or_default();
        tick.cluster.update_node(id, |node| {
            node.heartbeat = Heartbeat::Steady;
            node.set_condition(names::READY.into(), ready, tick.now);
            for (kind, status) in unreported.into_iter().filter(|(kind, _)| *kind != names::READY) {
                if status != Status::False || node.condition(&kind).is_some() {
                    node.set_condition(kind, status, tick.now);
                }
            }
        });
        if health != Health::Working {
            for pod in tick.cluster.pods_on(id).to_vec() {
                self.resume(tick, pod, health == Health::Dead);
            }
            self.volumes.review_node(tick, &self.machines, name);
            self.wake_pass(tick, id);
        }
    }

    /// A step may name a node before its arrival was seen here, and that arrival must not undo the step.
    fn catch_up_with(&mut self, tick: &Tick, id: NodeId) {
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
