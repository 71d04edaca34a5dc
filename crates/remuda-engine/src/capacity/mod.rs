//! Node pools that grow and shrink.
//!
//! A policy, such as `cluster_autoscaler`, only decides: it stores orders and removals in a pool's status. The pool's
//! reconciler makes those come true, and picks them up again after a restart. `karpenter` keeps its own claims.

mod action;
mod cluster_autoscaler;
mod explain;
pub mod karpenter;
mod machine_counts;
mod node_index;
mod packing;
mod pool_update;
mod reconciler;
mod removal;
mod report;
mod settings;

use imbl::OrdMap;
use remuda_model::{Change, Cluster, NodeChange, NodeEvent, Sym, Time};

pub use self::action::{PoolAction, delete_pool, start_roll};
use self::cluster_autoscaler::ClusterAutoscaler;
pub use self::cluster_autoscaler::{Keep, NodeExplanation, PodExplanation};
pub use self::explain::{explain_node, explain_scale_up, is_nearly_idle};
use self::node_index::NodeIndex;
use self::reconciler::PoolReconciler;
pub use self::reconciler::{RollProgress, Snag, roll_progress};
pub use self::removal::blockers::{Hold, Utilization};
pub(crate) use self::removal::marks::REPLACE;
pub use self::removal::protection::Protection;
pub use self::report::{Passed, PoolReport, WhyNot};
pub use self::settings::{AutoscalerRules, AutoscalerSettings, Expander, Expanders, Limits};
use crate::Turn;

#[derive(Clone, Debug, Default)]
pub struct Autoscaler {
    /// `None` until there is a pool.
    node_index: Option<NodeIndex>,
    reconcilers: OrdMap<Sym, PoolReconciler>,
    policy: ClusterAutoscaler,
}

impl Autoscaler {
    pub fn new(seed: u64) -> Autoscaler {
        Autoscaler { policy: ClusterAutoscaler::new(seed), ..Autoscaler::default() }
    }

    pub fn step(&mut self, turn: &mut Turn) {
        let mut node_index = match self.node_index.take() {
            _ if turn.cluster().pools().next().is_none() => {
                (self.reconcilers, self.policy.next_scan) = (OrdMap::new(), None);
                return;
            }
            Some(node_index) if !turn.resync => node_index,
            _ => self.start_over(turn),
        };
        if !turn.changes.is_empty() {
            self.note_changes(turn, &mut node_index);
            self.policy.note_changes(turn);
        }
        // These come again in the next turn, but a count that lacked them now would be wrong.
        for change in turn.cluster().changes() {
            if let Change::Node(change) = change {
                self.note_node(turn, &mut node_index, change);
            }
        }
        self.reconcile_pools(turn, &node_index);
        self.policy.scan_if_due(turn, &node_index);
        self.node_index = Some(node_index);
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.reconcilers.values().filter_map(PoolReconciler::next_wake).chain(self.policy.next_scan).min()
    }

    /// From now on, scale-down takes only unready nodes. It is for a sweep, which asks what one failure does: the
    /// evictions of a scale-down that was coming anyway are no part of that.
    pub fn keep_ready_nodes(&mut self) {
        self.policy.scale_down.keep_ready_nodes();
    }

    /// Whether it has something under way, as against merely looking again after each change.
    pub fn has_plans(&self, cluster: &Cluster, now: Time) -> bool {
        let mut backoffs = cluster.pools().filter_map(|pool| pool.status.backoff.as_ref());
        self.reconcilers.values().any(|reconciler| reconciler.next_wake().is_some())
            || self.policy.scale_down.has_unneeded()
            || backoffs.any(|backoff| now < backoff.until())
    }

    fn start_over(&mut self, turn: &Turn) -> NodeIndex {
        let node_index = NodeIndex::of(turn.cluster(), &turn.settings.autoscaler);
        turn.cluster().pools().for_each(|pool| self.mark_stale(pool.name));
        self.policy.start_over(turn, &node_index);
        node_index
    }

    fn mark_stale(&mut self, pool: Sym) {
        self.reconcilers.entry(pool).or_default().is_stale = true;
    }

    fn note_changes(&mut self, turn: &Turn, node_index: &mut NodeIndex) {
        let has_news = turn.changes.iter().any(|change| !matches!(change, Change::Node(_) | Change::Pool(_)));
        for pool in turn.cluster().pools().filter(|pool| has_news && pool.status.waits_for.is_some()) {
            self.reconcilers.entry(pool.name).or_default().look_again(turn);
        }
        for change in turn.changes {
            match change {
                Change::Node(change) if change.what != NodeEvent::Heartbeat => self.note_node(turn, node_index, change),
                Change::Pool(name) => self.mark_stale(*name),
                _ => {}
            }
        }
    }

    fn note_node(&mut self, turn: &Turn, node_index: &mut NodeIndex, change: &NodeChange) {
        let cluster = turn.cluster();
        let before = node_index.update(cluster, change.id, &turn.settings.autoscaler);
        for pool in [change.pool, before.and_then(|entry| entry.pool)].into_iter().flatten() {
            self.mark_stale(pool);
        }
        if let Some(entry) = before.filter(|_| cluster.node(change.id).is_none())
            && let Some(pool) = entry.pool.and_then(|pool| cluster.pool(pool))
            && !pool.status.removals.contains_key(&entry.machine)
        {
            self.reconcilers.entry(pool.name).or_default().note_loss(entry.slot);
        }
    }

    fn reconcile_pools(&mut self, turn: &mut Turn, node_index: &NodeIndex) {
        let due = self.reconcilers.iter().filter(|(_, reconciler)| reconciler.is_due(turn.now));
        for name in due.map(|(name, _)| *name).collect::<Vec<Sym>>() {
            if turn.cluster().pool(name).is_none() {
                self.reconcilers.remove(&name);
            } else if turn.cluster().pool_doubt(name).is_some() {
                // It starts afresh from the pool's status, as after a restart.
                self.reconcilers.remove(&name);
                reconciler::hold_still(turn, node_index, name);
            } else if let Some(reconciler) = self.reconcilers.get_mut(&name) {
                reconciler.step(turn, node_index, name);
            }
        }
    }
}
