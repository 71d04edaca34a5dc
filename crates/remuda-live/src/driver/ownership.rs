//! Which nodes are in a pool.

use std::sync::Arc;

use remuda_model::{Cluster, Node, Sym, pool_of};
use rustc_hash::FxHashSet;

use crate::provider::Provider;

#[derive(Default)]
pub(super) struct Ownership {
    pub(super) provider: Option<Arc<dyn Provider>>,
    /// Machines that are someone else's, though their nodes are labelled as a pool's.
    strangers: FxHashSet<Sym>,
}

impl Ownership {
    /// For a node on its way into the view.
    pub(super) fn admit(&mut self, _: &Cluster, node: &mut Node) {
        node.pool = self.pool_for(node);
    }

    /// Only a whole list can clear a machine of being one.
    pub(super) fn note_strangers(&mut self, cluster: &mut Cluster, mut strangers: FxHashSet<Sym>, is_whole: bool) {
        strangers.extend(self.strangers.iter().filter(|_| !is_whole));
        if strangers == self.strangers {
            return;
        }
        for machine in strangers.difference(&self.strangers) {
            tracing::warn!(%machine, "a node has a pool's label, but its machine is not Remuda's; it is left alone");
        }
        self.strangers = strangers;
        let pools: Vec<_> = cluster.nodes().map(|(id, node)| (id, self.pool_for(node))).collect();
        pools.into_iter().for_each(|(id, pool)| cluster.update_node(id, |node| node.pool = pool));
    }

    /// A node that could not be ended must not be counted or drained as a pool's.
    fn pool_for(&self, node: &Node) -> Option<Sym> {
        let is_possible = self.provider.as_ref().is_none_or(|provider| provider.may_own(&node.machine()));
        pool_of(&node.labels).filter(|_| is_possible && !self.strangers.contains(&node.machine()))
    }
}
