//! Waits out the timers of unneeded nodes, and hands those that may go now to their pools' reconcilers.

use std::collections::BTreeMap;

use remuda_model::{Node, Pool, RemovalReason, RemovalStage, Sym, Time};

use super::{RemovalBatch, ScaleDown};
use crate::capacity::PoolReport;
use crate::capacity::cluster_autoscaler::scale_up::totals::Totals;
use crate::capacity::machine_counts::MachineCounts;
use crate::capacity::node_index::NodeIndex;
use crate::capacity::pool_update::PoolUpdate;
use crate::capacity::removal::blockers::Judge;

impl ScaleDown {
    /// The removals to start now, by pool, and when the next node ripens.
    pub(super) fn choose(&mut self, judge: Judge, node_index: &NodeIndex) -> (Vec<PoolUpdate>, Option<Time>) {
        let (mut ripe, mut ripens) = (Vec::new(), None::<Time>);
        for (id, verdict) in &self.unneeded {
            let Some(node) = judge.cluster.node(*id) else { continue };
            let Some(pool) = node.pool.and_then(|pool| judge.cluster.pool(pool)) else { continue };
            let wait = match node.is_ready() {
                true => pool.options().unneeded_time.unwrap_or(judge.settings.unneeded_time),
                false => pool.options().unready_time.unwrap_or(judge.settings.unready_time),
            };
            match (verdict.since + wait).max(cools_down_until(judge, pool)) {
                due if due <= judge.now => ripe.push((*id, node, pool, verdict.since)),
                due => ripens = Some(ripens.map_or(due, |earliest| earliest.min(due))),
            }
        }
        ripe.sort_by_cached_key(|(id, node, _, since)| (node.is_ready(), !judge.is_empty(*id), *since, node.name));
        let (mut removals, mut drains) = spare_parallelism(judge);
        let (mut batch, mut totals) = (None, (!ripe.is_empty()).then(|| Totals::of(judge)).flatten());
        let mut chosen: BTreeMap<Sym, (u32, Vec<&Node>)> = BTreeMap::new();
        for (id, node, pool, _) in ripe {
            let (spare, nodes) = chosen.entry(pool.name).or_insert_with(|| {
                let staying = MachineCounts::of(judge.cluster, node_index, pool, judge.settings).staying;
                (staying.min(pool.status.target).saturating_sub(pool.min), Vec::new())
            });
            let after = totals.map(|totals| totals.without(node, judge.settings));
            let needs_drain = u32::from(!judge.is_empty(id));
            if pool.status.removals.contains_key(&node.machine())
                || after.is_some_and(|after| after.is_none())
                || removals == 0
                || drains < needs_drain
                || nodes.len() >= *spare as usize
            {
                continue;
            }
            match batch.get_or_insert_with(|| RemovalBatch::new(judge)).remove(id, &[]) {
                Ok(_) => {
                    (removals, drains) = (removals - 1, drains - needs_drain);
                    nodes.push(node);
                    totals = after.flatten();
                }
                Err(objection) => {
                    self.hold(judge, id, &objection);
                    self.stale.insert(id);
                    ripens = Some(judge.now);
                }
            }
        }
        let chosen = chosen.into_iter().filter(|(_, (_, nodes))| !nodes.is_empty());
        let updates =
            chosen.filter_map(|(name, (_, nodes))| Some(shrink(judge.cluster.pool(name)?, &nodes, judge.now)));
        (updates.collect(), ripens)
    }
}

fn cools_down_until(judge: Judge, pool: &Pool) -> Time {
    let settings = judge.settings;
    let pools = judge.cluster.pools().filter(|other| !settings.delays_are_local || other.name == pool.name);
    let delays = pools.flat_map(|Pool { status, .. }| {
        [
            (status.last_scale_up, settings.delay_after_add),
            (status.last_scale_down, settings.delay_after_delete),
            (status.last_failed_scale_down, settings.delay_after_failure),
        ]
    });
    delays.filter_map(|(last, delay)| Some(last? + delay)).max().unwrap_or(Time(i64::MIN))
}

/// How many more nodes may be removed at once, and how many of them may have pods.
fn spare_parallelism(judge: Judge) -> (u32, u32) {
    let removals = judge.cluster.pools().flat_map(|pool| pool.status.removals.values());
    let (mut all, mut drains) = (judge.settings.max_parallelism, judge.settings.max_drain_parallelism);
    for removal in removals.filter(|removal| removal.reason == RemovalReason::Unneeded) {
        let node = removal.node.and_then(|name| judge.cluster.node_id(name));
        let is_draining = removal.stage == RemovalStage::Draining || node.is_some_and(|node| !judge.is_empty(node));
        all = all.saturating_sub(1);
        drains = drains.saturating_sub(is_draining.into());
    }
    (all, drains)
}

fn shrink(pool: &Pool, nodes: &[&Node], now: Time) -> PoolUpdate {
    let mut update = PoolUpdate::of(pool);
    nodes.iter().for_each(|node| update.retire(node.machine(), Some(node.name), RemovalReason::Unneeded, now));
    let (from, to) = (pool.status.target, pool.status.target - nodes.len() as u32);
    (update.pool.status.target, update.pool.status.last_scale_down) = (to, Some(now));
    let nodes = nodes.iter().map(|node| node.name).collect();
    update.report(PoolReport::ScaleDown { pool: pool.name, from, to, nodes });
    update
}
