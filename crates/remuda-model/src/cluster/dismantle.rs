//! Clears the way for another set of nodes.

use super::Cluster;
use crate::{NodeId, Sym};

impl Cluster {
    /// Takes away every node, and all that would make one. The nodes that are added next get the ids that a load would
    /// give them, so ties between them fall the same way. Pods stay bound by name.
    pub fn dismantle(&mut self) {
        self.nodes().map(|(id, _)| id).collect::<Vec<NodeId>>().into_iter().for_each(|id| self.remove_node(id));
        self.pools().map(|pool| pool.name).collect::<Vec<Sym>>().into_iter().for_each(|name| self.remove_pool(name));
        (self.nodes, self.node_index, self.tenancies, self.rooms, self.karpenter) = Default::default();
        self.changes.clear();
    }
}
