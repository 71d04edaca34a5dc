//! Karpenter's objects: NodePools, the NodeClaims that stand for their machines, and node classes.

mod node_claim;
mod node_class;
mod node_pool;
mod type_labels;

use std::sync::Arc;

pub use self::node_claim::{Departure, Disruption, NodeClaim, Stamp};
pub use self::node_class::{ImageFamily, NodeClass};
pub use self::node_pool::{BudgetReason, ConsolidationPolicy, DisruptionBudget, NodePool};
pub use self::type_labels::Flavor;
use crate::{Effect, Kind, Sym, Taint};

pub const NODE_POOL: &str = "karpenter.sh/nodepool";
pub const CAPACITY_TYPE: &str = "karpenter.sh/capacity-type";
pub const REGISTERED: &str = "karpenter.sh/registered";
pub const INITIALIZED: &str = "karpenter.sh/initialized";
pub const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";
pub const ZONE_ID: &str = "topology.k8s.aws/zone-id";
pub const DISRUPTED: &str = "karpenter.sh/disrupted";
/// What a spot machine whose price is not known is taken to cost, as a share of the same one on demand. It decides
/// between machines, and is in no cost that is reported.
pub const SPOT_SHARE: f64 = 0.4;

/// Keeps new pods off a node that is on its way out.
pub fn disrupted_taint() -> Taint {
    Taint::new(DISRUPTED, Effect::NoSchedule)
}

#[derive(Clone, Debug, PartialEq)]
pub enum KarpenterObject {
    NodePool(Arc<NodePool>),
    NodeClaim(Arc<NodeClaim>),
    NodeClass(Arc<NodeClass>),
    /// A Provisioner, or a NodePool from before v1. It is not played.
    Legacy(Sym),
}

impl KarpenterObject {
    pub fn identity(&self) -> (Kind, Sym) {
        match self {
            KarpenterObject::NodePool(pool) => (Kind::NodePool, pool.name),
            KarpenterObject::NodeClaim(claim) => (Kind::NodeClaim, claim.name),
            KarpenterObject::NodeClass(class) => (class.kind, class.name),
            KarpenterObject::Legacy(name) => (Kind::Provisioner, *name),
        }
    }

    pub fn is_exported(&self) -> bool {
        match self {
            KarpenterObject::NodePool(pool) => pool.exported,
            KarpenterObject::NodeClass(class) => class.exported,
            KarpenterObject::NodeClaim(_) | KarpenterObject::Legacy(_) => false,
        }
    }
}
