//! Replaces a pool's nodes a few at a time, as an upgrade does.

use remuda_model::{
    Cluster, Key, Node, NodeId, PodKey, Pool, PoolState, RemovalReason, RemovalStage, Roll, Span, Sym, Time,
};

use super::Reconcile;
use crate::capacity::PoolReport;
use crate::drain::{self, Blocker};

/// The pool has at most its target plus `surge` machines, and at least its target less `unavailable` in service.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RollLimits {
    pub(crate) surge: u32,
    unavailable: u32,
}

impl Reconcile<'_> {
    pub(crate) fn roll_limits(&self) -> Option<RollLimits> {
        let (roll, target) = (self.update.pool.running_roll()?, self.update.pool.status.target);
        let unavailable = roll.max_unavailable.rounded_down(target);
        Some(RollLimits { surge: roll.max_surge.rounded_up(target).max((unavailable == 0).into()), unavailable })
    }

    /// Unready nodes go first, since they cost nothing to lose.
    pub(crate) fn feed_roll(&mut self) {
        let Some((roll, limits)) = self.update.pool.running_roll().zip(self.roll_limits()) else { return };
        let mut queue = match self.reconciler.roll_queue.take() {
            Some((since, queue)) if since == roll.since => queue,
            _ => self.old_nodes(roll),
        };
        let at_once = limits.surge.saturating_add(limits.unavailable) as usize;
        let removals = self.update.pool.status.removals.values();
        let mut taken = removals.filter(|removal| removal.reason == RemovalReason::Roll).count();
        while taken < at_once
            && let Some(id) = queue.pop_front()
        {
            if self.is_staying(id) {
                self.retire_node(id, RemovalReason::Roll);
                taken += 1;
            }
        }
        self.reconciler.roll_queue = Some((roll.since, queue));
    }

    fn old_nodes(&self, roll: Roll) -> imbl::Vector<NodeId> {
        let mut old: Vec<_> = self.members().filter(|(_, node)| is_old(self.cluster, node, roll)).collect();
        old.sort_by_key(|(_, node)| (node.is_ready(), node.name));
        old.into_iter().map(|(id, _)| id).collect()
    }

    fn is_staying(&self, id: NodeId) -> bool {
        self.cluster.node(id).is_some_and(|node| !self.update.pool.status.removals.contains_key(&node.machine()))
    }

    /// How many more Ready nodes a roll may take out of service now.
    pub(crate) fn spare_nodes(&self) -> u32 {
        let Some(limits) = self.roll_limits() else { return u32::MAX };
        if self.misversioned_node().is_some() {
            return 0;
        }
        let status = &self.update.pool.status;
        let waiting = status.removals.iter().filter(|(machine, removal)| {
            (removal.reason, removal.stage) == (RemovalReason::Roll, RemovalStage::Waiting)
                && self.node_index.node_of(self.cluster, **machine).is_some_and(|(_, node)| node.is_ready())
        });
        // An old node that is unready would otherwise hold up those before it for ever.
        let counts = self.machine_counts();
        let (serving, lost) = (counts.ready + waiting.count() as u32, self.unready_old_nodes());
        (serving + lost).saturating_sub(status.target.saturating_sub(limits.unavailable))
    }

    fn unready_old_nodes(&self) -> u32 {
        let Some(roll) = self.update.pool.running_roll() else { return 0 };
        let notable =
            self.node_index.pool_nodes(self.update.pool.name).notable.into_iter().filter(|id| self.is_staying(*id));
        let nodes = notable.filter_map(|id| self.cluster.node(id));
        nodes.filter(|node| !node.is_ready() && is_old(self.cluster, node, roll)).count() as u32
    }

    pub(crate) fn finish_roll(&mut self) {
        let Some(roll) = self.update.pool.running_roll() else { return };
        let status = &self.update.pool.status;
        if status.removals.values().any(|removal| removal.reason == RemovalReason::Roll) {
            return;
        }
        let queue = self.reconciler.roll_queue.take().map(|(_, queue)| queue).filter(|queue| !queue.is_empty());
        // The queue is only a hint: a node that it lost to a write that failed is found again here.
        let queue =
            queue.unwrap_or_else(|| self.old_nodes(roll).into_iter().filter(|id| self.is_staying(*id)).collect());
        if !queue.is_empty() {
            self.reconciler.roll_queue = Some((roll.since, queue));
            self.has_come(self.next_scan());
        } else if self.machine_counts().ready >= status.target && self.misversioned_node().is_none() {
            self.update.pool.status.rolled = Some((roll.since, self.now));
            self.update.report(PoolReport::RollFinished { pool: self.update.pool.name, took: self.now - roll.since });
        }
    }
}

pub(super) fn is_old(cluster: &Cluster, node: &Node, roll: Roll) -> bool {
    let launched = cluster.instance(node.machine()).filter(|instance| instance.token.is_some());
    match launched.and_then(|instance| instance.token).zip(roll.upgrades_after) {
        Some((token, last_before)) => token <= last_before,
        None => node.created <= roll.since && launched.is_none_or(|instance| instance.launched < roll.since),
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct RollProgress {
    pub since: Time,
    /// `None` while it runs.
    pub took: Option<Span>,
    pub nodes_left: u32,
    pub snags: Vec<Snag>,
}

/// What a roll waits for at one node.
#[derive(Clone, Debug, PartialEq)]
pub struct Snag {
    pub node: Sym,
    pub pod: Option<PodKey>,
    pub budget: Option<Key>,
    pub reason: String,
}

/// How the pool's latest roll stands, if it has had one.
pub fn roll_progress(cluster: &Cluster, pool: &Pool) -> Option<RollProgress> {
    let roll = pool.latest_roll()?;
    if let Some((since, end)) = pool.status.rolled.filter(|(since, _)| *since == roll.since) {
        return Some(RollProgress { since, took: Some(end - since), nodes_left: 0, snags: Vec::new() });
    }
    let old = cluster.nodes().filter(|(_, node)| node.pool == Some(pool.name) && is_old(cluster, node, roll));
    let mut snags = Vec::new();
    for removal in pool.status.removals.values().filter(|removal| removal.reason == RemovalReason::Roll) {
        let Some((node, id)) = removal.node.and_then(|name| Some((name, cluster.node_id(name)?))) else { continue };
        if removal.stage == RemovalStage::Waiting {
            let reason = match &pool.status.state {
                Some(PoolState::Error(why)) => format!("its replacement cannot be launched: {why}"),
                _ => "it waits for more of the pool's nodes to be Ready".into(),
            };
            snags.push(Snag { node, pod: None, budget: None, reason });
            continue;
        }
        let pods = cluster.tenants(id).filter(|(_, pod)| drain::takes(cluster, pod));
        snags.extend(pods.filter_map(|(pod, _)| Blocker::of(cluster, pod)).map(|blocker| Snag {
            node,
            reason: blocker.to_string(),
            budget: blocker.budget,
            pod: Some(blocker.pod),
        }));
    }
    if let (Some(why), Some(removal), true) =
        (&pool.status.waits_for, pool.status.removals.values().next(), snags.is_empty())
    {
        snags.extend(removal.node.map(|node| Snag { node, pod: None, budget: None, reason: why.to_string() }));
    }
    let nodes_left = old.count() as u32;
    if nodes_left == 0 {
        let unready = cluster.nodes().filter(|(_, node)| node.pool == Some(pool.name) && !node.is_ready());
        snags.extend(unready.map(|(_, node)| Snag {
            node: node.name,
            pod: None,
            budget: None,
            reason: format!("it waits for the new node {} to be Ready", node.name),
        }));
    }
    Some(RollProgress { since: roll.since, took: None, nodes_left, snags })
}
