//! A NodeClaim: one machine of a NodePool, from its launch to its end.

use std::sync::Arc;

use crate::{NodeTemplate, Span, Sym, Taint, Time};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeClaim {
    /// Also the token of its launch.
    pub name: Sym,
    pub pool: Sym,
    pub created: Time,
    /// What was launched, until its Node has registered.
    pub launch: Option<Arc<NodeTemplate>>,
    pub node: Option<Sym>,
    pub provider_id: Option<Sym>,
    pub startup_taints: Vec<Taint>,
    pub expire_after: Option<Span>,
    pub termination_grace: Option<Span>,
    pub stamp: Stamp,
    /// As in [`super::NodePool::recorded_hash`].
    pub recorded_hash: Option<(Sym, Sym)>,
    /// It was exported as drifted, which may be for a reason that only the cloud knows, such as a new image.
    pub was_drifted: bool,
    /// Its node has been Ready, without its startup taints.
    pub is_initialized: bool,
    /// When a pod last came to its node or left it, or else when it was initialized.
    pub last_pod_event: Time,
    pub departure: Option<Departure>,
}

/// The pool's template and node class as they were at a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub template_hash: u64,
    pub class_revision: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Departure {
    pub reason: Disruption,
    /// When it was chosen or, once it waits for no replacement, when its drain began.
    pub since: Time,
    /// The claims that must be initialized before it is drained.
    pub replacements: Vec<Sym>,
}

/// Why Karpenter takes a node away. `Display` is a clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, derive_more::Display)]
pub enum Disruption {
    #[display("Karpenter is consolidating the node")]
    Consolidation,
    #[display("the node has drifted from its NodePool")]
    Drift,
    #[display("the node has expired")]
    Expiry,
    /// Its NodeClaim, Node or NodePool was deleted, or a static pool has too many.
    #[display("Karpenter is removing the node")]
    Deletion,
    #[display("the cloud is taking the node back")]
    Interruption,
}

impl NodeClaim {
    pub fn expires(&self) -> Option<Time> {
        self.expire_after.map(|life| self.created + life)
    }

    /// When its drain began.
    pub fn deleted(&self) -> Option<Time> {
        self.departure.as_ref().filter(|it| it.replacements.is_empty()).map(|it| it.since)
    }

    /// When its machine is ended, whatever is still on it.
    pub fn deadline(&self) -> Option<Time> {
        Some(self.deleted()? + self.termination_grace?)
    }

    /// A drain that is under way keeps its reason and its deadline.
    pub fn deleted_for(&self, reason: Disruption, now: Time) -> NodeClaim {
        let new = Departure { reason, since: now, replacements: Vec::new() };
        let departure = self.departure.clone().filter(|_| self.deleted().is_some()).or(Some(new));
        NodeClaim { departure, ..self.clone() }
    }
}
