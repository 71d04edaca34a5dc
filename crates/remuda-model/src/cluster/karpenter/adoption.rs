//! Gives each node of a NodePool its NodeClaim: the one that came with it, or one that is made from the node.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::karpenter::{NodeClaim, NodePool};
use crate::read::{UNDATED, date};
use crate::{Cluster, Node, NodeId, Sym, Time};

impl Cluster {
    /// A claim in `given` that has no Node is left out, so that its machine is launched again if it is needed.
    pub fn adopt_nodes(&mut self, given: &[Arc<NodeClaim>], now: Time) {
        if self.node_pools().next().is_none() {
            return;
        }
        self.remember_zones();
        let by_name =
            given.iter().flat_map(|claim| [claim.node, claim.provider_id].map(|name| Some((name?, &**claim))));
        let by_name: FxHashMap<Sym, &NodeClaim> = by_name.flatten().collect();
        let claims = self.nodes().filter_map(|(id, node)| {
            self.claim_for(id, by_name.get(&node.machine()).or(by_name.get(&node.name)).copied(), now)
        });
        let claims: Vec<NodeClaim> = claims.collect();
        let pools: BTreeSet<Sym> = claims.iter().map(|claim| claim.pool).collect();
        claims.into_iter().for_each(|claim| self.set_node_claim(Arc::new(claim)));
        // Until its NodePool came, it was a pool known only by its label.
        for name in pools {
            if self.nodes().all(|(_, node)| node.pool != Some(name) || node.node_pool().is_some()) {
                self.remove_pool(name);
            }
        }
    }

    /// The claim that a node should have. `None` if it has one, or is of no NodePool.
    pub fn claim_for(&self, id: NodeId, given: Option<&NodeClaim>, now: Time) -> Option<NodeClaim> {
        let node = self.node(id).filter(|node| self.claim_of_node(node.name).is_none())?;
        let pool = self.node_pool(node.node_pool()?)?;
        let mut claim = given.cloned().unwrap_or_else(|| presumed(node, pool));
        date(&mut claim.created, node.created);
        let pods = self.tenants(id).filter(|(_, pod)| !self.rules_of(pod).belongs_to_node());
        let newest_pod = pods.map(|(_, pod)| pod.bound.unwrap_or(pod.created)).max();
        date(&mut claim.last_pod_event, newest_pod.unwrap_or(claim.created).max(claim.created).min(now));
        let hashes = claim.recorded_hash.zip(pool.recorded_hash);
        claim.was_drifted |= hashes.is_some_and(|(own, pools)| own.1 == pools.1 && own.0 != pools.0);
        claim.is_initialized |= node.taints().all(|taint| !claim.startup_taints.contains(taint));
        Some(NodeClaim {
            pool: pool.name,
            node: Some(node.name),
            provider_id: node.provider_id,
            stamp: self.stamp_of(pool),
            ..claim
        })
    }
}

fn presumed(node: &Node, pool: &NodePool) -> NodeClaim {
    NodeClaim {
        name: node.name,
        created: node.created,
        startup_taints: pool.startup_taints.clone(),
        expire_after: pool.expire_after,
        termination_grace: pool.termination_grace,
        last_pod_event: UNDATED,
        ..NodeClaim::default()
    }
}
