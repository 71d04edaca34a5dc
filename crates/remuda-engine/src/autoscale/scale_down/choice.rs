//! Waits out the timers of unneeded nodes, and hands those that may go now to their pools' keepers.

use std::collections::BTreeMap;

use remuda_model::{Node, Pool, RemovalReason, RemovalStage, Sym, Time};

use super::{Plan, ScaleDown};
use crate::autoscale::PoolReport;
use crate::autoscale::blockers::Judge;
use crate::autoscale::census::Census;
use crate::autoscale::draft::Draft;
use crate::autoscale::roster::Roster;

impl ScaleDown {
    /// The removals to start now, by pool, and when the next node ripens.
    pub(super) fn choose(&mut self, judge: Judge, roster: &Roster) -> (BTreeMap<Sym, Draft>, Option<Time>) {
        let (mut ripe, mut ripens) = (Vec::new(), None::<Time>);
        for (id, verdict) in &self.unneeded {
            let Some(node) = judge.cluster.node(*id) else { continue };
            let Some(pool) = node.pool.and_then(|pool| judge.cluster.pool(pool)) else { continue };
            let wait = if node.is_ready() { judge.settings.unneeded_time } else { judge.settings.unready_time };
            match (verdict.since + wait).max(cools_down_until(judge, pool)) {
                due if due <= judge.now => ripe.push((*id, node, pool, verdict.since)),
                due => ripens = Some(ripens.map_or(due, |earliest| earliest.min(due))),
            }
        }
        ripe.sort_by_cached_key(|(id, node, _, since)| (node.is_ready(), !judge.is_empty(*id), *since, node.name));
        let (mut removals, mut drains) = free_hands(judge);
        let mut plan = None;
        let mut chosen: BTreeMap<Sym, (u32, Vec<&Node>)> = BTreeMap::new();
        for (id, node, pool, _) in ripe {
            let (spare, nodes) = chosen.entry(pool.name).or_insert_with(|| {
                let staying = Census::of(judge.cluster, roster, pool, judge.settings).staying;
                (staying.min(pool.status.target).saturating_sub(pool.min), Vec::new())
            });
            let needs_drain = u32::from(!judge.is_empty(id));
            if pool.status.removals.contains_key(&node.machine())
                || removals == 0
                || drains < needs_drain
                || nodes.len() >= *spare as usize
            {
                continue;
            }
            match plan.get_or_insert_with(|| Plan::new(judge)).remove(id, &[]) {
                Ok(_) => {
                    (removals, drains) = (removals - 1, drains - needs_drain);
                    nodes.push(node);
                }
                Err(objection) => {
                    self.hold(judge, id, &objection);
                    self.stale.insert(id);
                    ripens = Some(judge.now);
                }
            }
        }
        let drafts = chosen.into_iter().filter(|(_, (_, nodes))| !nodes.is_empty());
        (
            drafts
                .filter_map(|(name, (_, nodes))| Some((name, shrink(judge.cluster.pool(name)?, &nodes, judge.now))))
                .collect(),
            ripens,
        )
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
fn free_hands(judge: Judge) -> (u32, u32) {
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

fn shrink(pool: &Pool, nodes: &[&Node], now: Time) -> Draft {
    let mut draft = Draft::of(pool);
    nodes.iter().for_each(|node| draft.retire(node.machine(), Some(node.name), RemovalReason::Unneeded, now));
    let (from, to) = (pool.status.target, pool.status.target - nodes.len() as u32);
    (draft.pool.status.target, draft.pool.status.last_scale_down) = (to, Some(now));
    draft.report(PoolReport::ScaleDown {
        pool: pool.name,
        from,
        to,
        nodes: nodes.iter().map(|node| node.name).collect(),
    });
    draft
}
