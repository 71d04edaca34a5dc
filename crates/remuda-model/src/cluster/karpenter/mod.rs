//! Karpenter's part of the cluster. Its NodePools are not among [`Cluster::pools`], so no other autoscaler sees them.

mod adoption;
mod doubts;
mod zones;

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};

use crate::karpenter::{Disruption, KarpenterObject, NODE_POOL, NodeClaim, NodeClass, NodePool, Stamp};
use crate::{Change, Cluster, CowMap, Kind, Labels, Node, Sym, Time};

#[derive(Clone, Debug, Default)]
pub(super) struct KarpenterState {
    pools: OrdMap<Sym, Arc<NodePool>>,
    classes: OrdMap<Sym, Arc<NodeClass>>,
    claims: CowMap<Sym, Arc<NodeClaim>>,
    by_node: CowMap<Sym, Arc<NodeClaim>>,
    /// The zones that nodes have been in, each with the labels that all its nodes had for their place.
    zones: OrdMap<Sym, Labels>,
    sold_out: OrdSet<Sym>,
    claims_made: u64,
    edits: u64,
    pool_edits: u64,
}

impl Cluster {
    pub fn node_pool(&self, name: Sym) -> Option<&Arc<NodePool>> {
        self.karpenter.pools.get(&name)
    }

    /// By name.
    pub fn node_pools(&self) -> impl Iterator<Item = &Arc<NodePool>> {
        self.karpenter.pools.values()
    }

    /// Of pools and NodePools.
    pub fn pool_names(&self) -> impl Iterator<Item = Sym> {
        self.pools.keys().chain(self.karpenter.pools.keys()).copied()
    }

    /// Whether pods make any pool or NodePool grow and shrink.
    pub fn is_autoscaled(&self) -> bool {
        self.pools().any(|pool| pool.is_autoscaled()) || self.node_pools().any(|pool| pool.replicas.is_none())
    }

    pub fn node_class(&self, pool: &NodePool) -> Option<&NodeClass> {
        self.karpenter
            .classes
            .get(&pool.class)
            .map(Arc::as_ref)
            .filter(|class| class.kind.group() == pool.flavor.group())
    }

    pub fn node_claim(&self, name: Sym) -> Option<&NodeClaim> {
        self.karpenter.claims.get(&name).map(Arc::as_ref)
    }

    pub fn node_claims(&self) -> impl Iterator<Item = &NodeClaim> {
        self.karpenter.claims.values().map(Arc::as_ref)
    }

    /// That of the node with this name, if Karpenter manages it.
    pub fn claim_of_node(&self, node: Sym) -> Option<&NodeClaim> {
        self.karpenter.by_node.get(&node).map(Arc::as_ref)
    }

    /// Whether there is anything for Karpenter to do.
    pub fn has_karpenter(&self) -> bool {
        !self.karpenter.pools.is_empty() || !self.karpenter.claims.is_empty()
    }

    /// Counts what anyone but Karpenter has done to its objects, or to what the cloud can give it.
    pub fn karpenter_edits(&self) -> u64 {
        self.karpenter.edits
    }

    /// Counts those of them that are to NodePools and node classes.
    pub fn node_pool_edits(&self) -> u64 {
        self.karpenter.pool_edits
    }

    pub fn node_claims_made(&self) -> u64 {
        self.karpenter.claims_made
    }

    /// What a machine that is launched now is made from.
    pub fn stamp_of(&self, pool: &NodePool) -> Stamp {
        Stamp { template_hash: pool.template_hash, class_revision: self.node_class(pool).map_or(0, |it| it.revision) }
    }

    /// Comes as a change of its pool.
    pub fn set_node_claim(&mut self, claim: Arc<NodeClaim>) {
        let state = &mut self.karpenter;
        let old = state.claims.insert(claim.name, claim.clone());
        state.claims_made += u64::from(old.is_none());
        if let Some(node) = claim.node {
            state.by_node.insert(node, claim.clone());
        }
        if old.as_ref() != Some(&claim) {
            self.changes.push(Change::Pool(claim.pool));
        }
    }

    pub fn remove_node_claim(&mut self, name: Sym) {
        let Some(claim) = self.karpenter.claims.remove(&name) else { return };
        if let Some(node) = claim.node {
            self.karpenter.by_node.remove(&node);
        }
        self.changes.push(Change::Pool(claim.pool));
    }

    /// As `kubectl delete nodeclaim` does: its node is drained, and then ended.
    pub fn delete_node_claim(&mut self, name: Sym, reason: Disruption, now: Time) {
        if let Some(claim) = self.node_claim(name).map(|claim| claim.deleted_for(reason, now)) {
            self.set_node_claim(Arc::new(claim));
            self.karpenter.edits += 1;
        }
    }

    /// Whether the cloud has no machines for a NodePool.
    pub fn is_sold_out(&self, pool: Sym) -> bool {
        self.karpenter.sold_out.contains(&pool)
    }

    pub fn set_sold_out(&mut self, pool: Sym, is_sold_out: bool) {
        if self.is_sold_out(pool) != is_sold_out {
            _ = if is_sold_out { self.karpenter.sold_out.insert(pool) } else { self.karpenter.sold_out.remove(&pool) };
            self.note_karpenter_edit();
        }
    }

    /// A claim that is applied by hand launches nothing.
    pub(super) fn apply_karpenter(&mut self, object: &KarpenterObject, now: Time) {
        self.store_karpenter(object);
        if matches!(object, KarpenterObject::NodePool(_)) {
            self.adopt_nodes(&[], now);
        }
    }

    pub(super) fn store_karpenter(&mut self, object: &KarpenterObject) {
        match object {
            KarpenterObject::NodePool(pool) => _ = self.karpenter.pools.insert(pool.name, pool.clone()),
            KarpenterObject::NodeClass(new) => {
                let mut class = NodeClass::clone(new);
                if let Some(old) = self.karpenter.classes.get(&class.name) {
                    class.revision = old.revision + u32::from(old.is_changed_by(new));
                    class.zones = if new.zones.is_empty() { old.zones.clone() } else { class.zones };
                }
                self.karpenter.classes.insert(class.name, Arc::new(class));
            }
            KarpenterObject::NodeClaim(_) | KarpenterObject::Legacy(_) => return,
        }
        self.karpenter.pool_edits += 1;
        self.note_karpenter_edit();
    }

    /// Karpenter ends the claims of a NodePool that is gone. It holds a node class back while any claim uses it.
    pub(super) fn remove_karpenter(&mut self, kind: Kind, name: Sym) {
        self.karpenter.pool_edits += 1;
        self.note_karpenter_edit();
        if kind == Kind::NodePool {
            self.karpenter.pools.remove(&name);
        } else if self.node_pools().all(|pool| pool.class != name) {
            self.karpenter.classes.remove(&name);
        }
    }

    pub(super) fn note_karpenter_edit(&mut self) {
        self.karpenter.edits += 1;
        self.changes.extend(self.karpenter.pools.keys().map(|name| Change::Pool(*name)));
    }
}

impl Node {
    /// The NodePool that its label names.
    pub fn node_pool(&self) -> Option<Sym> {
        self.labels.get(NODE_POOL).filter(|name| self.pool == Some(*name))
    }
}
