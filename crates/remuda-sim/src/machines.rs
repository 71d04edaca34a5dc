//! The machines behind the Nodes: which of them work, whatever Kubernetes believes.

use remuda_engine::pressure::Shortage;
use remuda_model::{CowMap, Node, Status, Sym, names};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Health {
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
    pub(crate) fn health(&self, name: Sym) -> Health {
        self.0.get(&name).map_or(Health::Working, |machine| machine.health)
    }

    pub(crate) fn is_silent(&self, name: Sym) -> bool {
        self.health(name) != Health::Working
    }

    pub(crate) fn runs_containers(&self, name: Sym) -> bool {
        self.health(name) <= Health::KubeletStopped
    }

    /// A name that no Node ever had has no kubelet. A kubelet whose Node was deleted still tends its pods.
    pub(crate) fn has_kubelet(&self, name: Sym, has_node: bool) -> bool {
        self.0.get(&name).map_or(has_node, |machine| machine.health == Health::Working)
    }

    pub(crate) fn add(&mut self, node: &Node) {
        if self.0.contains_key(&node.name) {
            self.0.remove(&node.name);
        }
        if node.condition(names::READY).is_some_and(|ready| ready.status == Status::Unknown) {
            self.worsen(node, Health::Dead);
        }
    }

    pub(crate) fn outlive_node(&mut self, name: Sym) {
        self.0.entry(name).or_insert(Machine { health: Health::Working, unreported: Vec::new() });
    }

    pub(crate) fn worsen(&mut self, node: &Node, health: Health) {
        let known = |kind| (Sym::from(kind), if node.has_condition(kind) { Status::True } else { Status::False });
        let fresh = || Machine { health, unreported: Shortage::CONDITIONS.map(known).into() };
        let machine = self.0.entry(node.name).or_insert_with(fresh);
        machine.health = machine.health.max(health);
    }

    /// Keeps a condition for a silent machine's kubelet to report. Returns false if the machine is not silent.
    pub(crate) fn report_later(&mut self, name: Sym, kind: Sym, status: Status) -> bool {
        let Some(machine) = self.0.get_mut(&name).filter(|held| held.health != Health::Working) else { return false };
        machine.unreported.retain(|(held, _)| *held != kind);
        machine.unreported.push((kind, status));
        true
    }

    /// Returns the conditions that its kubelet has to report.
    pub(crate) fn recover(&mut self, name: Sym) -> Vec<(Sym, Status)> {
        self.0.remove(&name).map(|machine| machine.unreported).unwrap_or_default()
    }
}
