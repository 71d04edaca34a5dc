//! Nodes.

use std::sync::Arc;

use crate::{Effect, Id, Labels, Resources, Sym, Taint, Time, names};

pub type NodeId = Id<Node>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub name: Sym,
    pub labels: Labels,
    /// Only those that Remuda acts on: its own, under `remuda.dev/`, and the autoscaler's.
    pub annotations: Labels,
    /// Each with its `timeAdded`.
    pub taints: Vec<(Taint, Option<Time>)>,
    pub cordoned: bool,
    pub conditions: Vec<Condition>,
    pub capacity: Resources,
    pub allocatable: Resources,
    /// Each name of each image, with its size in bytes.
    pub images: Arc<[(Sym, i64)]>,
    pub created: Time,
    pub heartbeat: Heartbeat,
    /// The minor version that its kubelet reports: 34 for v1.34.3.
    pub kubelet_minor: Option<u32>,
    pub provider_id: Option<Sym>,
    /// From `remuda.dev/pool`, or the like label of a managed service.
    pub pool: Option<Sym>,
}

/// Heartbeats are deadlines and not events, so that a quiet hour costs nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Heartbeat {
    /// They keep coming until the driver says otherwise.
    #[default]
    Steady,
    /// The last one seen so far. Only the node lifecycle controller may read this.
    Last(Time),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub kind: Sym,
    pub status: Status,
    pub since: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
pub enum Status {
    True,
    False,
    Unknown,
}

impl Status {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Node {
    pub fn taints(&self) -> impl Iterator<Item = &Taint> {
        self.taints.iter().map(|(taint, _)| taint)
    }

    /// A missing effect matches any.
    pub fn has_taint(&self, key: &str, effect: Option<Effect>) -> bool {
        self.taints().any(|taint| taint.key == key && effect.is_none_or(|effect| effect == taint.effect))
    }

    /// Replaces a taint of the same key and effect, and does nothing if it is there already.
    pub fn add_taint(&mut self, taint: Taint, added: Option<Time>) {
        if !self.taints().any(|held| *held == taint) {
            self.remove_taint(&taint.key, Some(taint.effect));
            self.taints.push((taint, added));
        }
    }

    /// A missing effect matches any.
    pub fn remove_taint(&mut self, key: &str, effect: Option<Effect>) {
        self.taints.retain(|(taint, _)| taint.key != key || effect.is_some_and(|effect| effect != taint.effect));
    }

    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }

    pub fn has_condition(&self, kind: &str) -> bool {
        self.condition(kind).is_some_and(|condition| condition.status == Status::True)
    }

    pub fn set_condition(&mut self, kind: Sym, status: Status, now: Time) {
        let new = Condition { kind, status, since: now };
        match self.conditions.iter_mut().find(|condition| condition.kind == kind) {
            Some(condition) if condition.status == status => {}
            Some(condition) => *condition = new,
            None => self.conditions.push(new),
        }
    }

    pub fn ready(&self) -> Status {
        let ready = crate::sym!(names::READY);
        self.conditions.iter().find(|condition| condition.kind == ready).map_or(Status::Unknown, |it| it.status)
    }

    pub fn is_ready(&self) -> bool {
        self.ready() == Status::True
    }

    /// Ready and not cordoned. Its taints may still keep a pod off it.
    pub fn is_schedulable(&self) -> bool {
        self.is_ready() && !self.cordoned
    }

    /// Another machine like this one, for a trial. It is in no pool, and has no cordon or built-in taint.
    pub fn healthy_twin(&self, name: Sym) -> Node {
        let taints = self.taints.iter().filter(|(taint, _)| !taint.is_built_in()).copied().collect();
        let labels = self.labels.with(names::HOSTNAME, name);
        Node { name, labels, taints, cordoned: false, pool: None, provider_id: None, ..self.clone() }
    }

    pub fn zone(&self) -> Option<Sym> {
        self.labels.get(names::ZONE).or_else(|| self.labels.get(names::BETA_ZONE))
    }

    pub fn region(&self) -> Option<Sym> {
        self.labels.get(names::REGION).or_else(|| self.labels.get(names::BETA_REGION))
    }

    pub fn instance_type(&self) -> Option<Sym> {
        self.labels.get(names::INSTANCE_TYPE).or_else(|| self.labels.get(names::BETA_INSTANCE_TYPE))
    }
}
