//! Checks that pods land on the nodes that were bought for them, and stops a pool buying for those that cannot.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use remuda_model::{Cluster, Node, NodeId, Pod, PodId, Pool, Purchase, PurchaseState, Shape, Sym, is_agent_key};
use rustc_hash::FxHashSet;

use super::offer::Offer;
use crate::capacity::node_index::{NodeIndex, has_started, missing_resource};
use crate::capacity::packing::trial::{Run, Trial};
use crate::capacity::pool_update::PoolUpdate;
use crate::capacity::removal::blockers::{Judge, must_leave};
use crate::schedule::{Fit, Rejection};

/// A node that never started, or fell ill, may have been bad luck. A sound node that refuses its pods is not.
const MOST_MISSES: u32 = 3;

/// Why the pool buys no more for such pods.
pub(super) fn given_up<'a>(pool: &'a Pool, shape: &Shape) -> Option<&'a str> {
    if pool.status.purchases.is_empty() {
        return None;
    }
    match &pool.status.purchases.get(&shape.placement_hash())?.state {
        PurchaseState::GivenUp(why) => Some(why),
        PurchaseState::Open | PurchaseState::Failed => None,
    }
}

/// Call it before the offer's orders are added to the update.
pub(super) fn note(update: &mut PoolUpdate, offer: &Offer, runs: &[Run], cluster: &Cluster) {
    let status = &mut update.pool.status;
    let zones: BTreeSet<Sym> = offer.slots().filter_map(|slot| slot.zone).collect();
    for run in offer.runs.iter().map(|index| &runs[*index]) {
        let new = || Purchase { state: PurchaseState::Failed, ..Purchase::default() };
        let purchase = status.purchases.entry(run.shape.placement_hash()).or_insert_with(new);
        // While earlier machines are on their way, these join them.
        if purchase.state != PurchaseState::Open || status.orders.is_empty() {
            (purchase.first_token, purchase.state) = (status.tokens_used + 1, PurchaseState::Open);
            purchase.zones.clear();
        }
        purchase.zones = purchase.zones.iter().chain(&zones).copied().collect::<BTreeSet<_>>().into_iter().collect();
        let created = run.pods.iter().filter_map(|pod| cluster.pod(*pod)).map(|pod| pod.created);
        purchase.newest_pod = created.fold(purchase.newest_pod, Ord::max);
    }
}

/// Drops the purchases whose pods no longer wait, or have begun to land.
pub(super) fn settle(cluster: &Cluster, node_index: &NodeIndex, unbound: &[(PodId, &Pod)]) -> Vec<PoolUpdate> {
    let pools: Vec<&Pool> = cluster.pools().filter(|pool| !pool.status.purchases.is_empty()).collect();
    if pools.is_empty() {
        return Vec::new();
    }
    let waiting = hashes(unbound.iter().copied());
    let settled = |pool: &Pool| {
        let mut update = PoolUpdate::of(pool);
        let (nodes, mut landed) = (bought_nodes(cluster, node_index, pool), BTreeMap::new());
        for (token, id, _) in nodes {
            for hash in hashes(cluster.tenants(id)) {
                landed.entry(hash).and_modify(|last| *last = token.max(*last)).or_insert(token);
            }
        }
        let is_due = |(hash, purchase): &(u64, Purchase)| {
            waiting.contains(hash) && landed.get(hash).is_none_or(|last| *last < update.token(purchase.first_token))
        };
        update.pool.status.purchases = pool.status.purchases.clone().into_iter().filter(is_due).collect();
        update
    };
    pools.into_iter().map(settled).collect()
}

/// Whether [`check`] could find anything.
pub(super) fn are_open(cluster: &Cluster) -> bool {
    cluster.pools().flat_map(|pool| pool.status.purchases.values()).any(|held| held.state == PurchaseState::Open)
}

/// Notes each purchase whose nodes refuse pods that the pool's template would take, so that it would buy again.
/// `runs` are the pods that fit nowhere in `trial`.
pub(super) fn check(node_index: &NodeIndex, trial: &Trial, runs: &[Run], pool: &Pool) -> Option<PoolUpdate> {
    if pool.status.purchases.is_empty() {
        return None;
    }
    let judge = trial.judge;
    let (mut update, mut nodes) = (PoolUpdate::of(pool), bought_nodes(judge.cluster, node_index, pool));
    nodes.retain(|(token, id, _)| !pool.status.orders.contains_key(token) && trial.cluster.node(*id).is_some());
    for run in runs.iter().filter(|_| !nodes.is_empty()) {
        let hash = run.shape.placement_hash();
        let Some(purchase) = update.pool.status.purchases.get(&hash).filter(|held| held.state == PurchaseState::Open)
        else {
            continue;
        };
        let was_bought_for =
            |pod: &&PodId| trial.cluster.pod(**pod).is_some_and(|pod| pod.created <= purchase.newest_pod);
        let Some(pod) = run.pods.iter().find(was_bought_for) else { continue };
        let first = update.token(purchase.first_token);
        let refusals = nodes.iter().filter(|(token, ..)| *token >= first);
        let refusals = refusals.map(|(_, id, node)| Some((*node, refusal(trial, pool, purchase, *pod, *id)?)));
        let refusals: Vec<_> = refusals.collect::<Option<_>>().unwrap_or_default();
        let Some((node, why)) = refusals.iter().max_by_key(|(node, _)| is_sound(judge, pool, node)) else {
            continue;
        };
        let misses = purchase.misses + 1;
        let state = match misses >= MOST_MISSES || is_sound(judge, pool, node) {
            true => PurchaseState::GivenUp(format!("{} was bought for such pods, and {why}", node.name).into()),
            false => PurchaseState::Failed,
        };
        let purchase = Purchase { misses, state, ..purchase.clone() };
        update.pool.status.purchases.insert(hash, purchase);
    }
    (update.pool.status.purchases != pool.status.purchases).then_some(update)
}

/// Why a node would refuse a pod even if no other had taken its room, though a new node is predicted to take it.
fn refusal(trial: &Trial, pool: &Pool, purchase: &Purchase, pod: PodId, node: NodeId) -> Option<Rejection> {
    let mut trial = trial.clone();
    let others = trial.cluster.tenants(node).filter(|(_, tenant)| must_leave(&trial.cluster, tenant));
    others.map(|(id, _)| id).collect::<Vec<_>>().into_iter().for_each(|id| trial.cluster.remove_pod(id));
    let verdict = |cluster: &Cluster, node| Some(Fit::new(cluster, cluster.pod(pod)?).check(cluster, node));
    let why = verdict(&trial.cluster, node)?.err()?;
    let mut ordered =
        pool.templates.iter().filter(|made| made.node.zone().is_none_or(|zone| purchase.zones.contains(&zone)));
    let is_predicted = ordered.any(|template| {
        let mut trial = trial.clone();
        let new = trial.add_node(template);
        verdict(&trial.cluster, new).is_some_and(|verdict| verdict.is_ok())
    });
    is_predicted.then_some(why)
}

fn is_sound(judge: Judge, pool: &Pool, node: &Node) -> bool {
    let is_ailment = |key: Sym| judge.settings.is_status_taint(key) || is_agent_key(&key);
    has_started(node, judge.settings)
        && !node.cordoned
        && missing_resource(pool, node).is_none()
        && !node.taints().any(|taint| taint.is_hard() && is_ailment(taint.key))
}

/// With their tokens, the nodes that came no earlier than the oldest of the pool's purchases.
fn bought_nodes<'a>(cluster: &'a Cluster, node_index: &NodeIndex, pool: &Pool) -> Vec<(Sym, NodeId, &'a Node)> {
    let first = pool.status.purchases.values().map(|purchase| purchase.first_token).min();
    let first = PoolUpdate::of(pool).token(first.unwrap_or(0));
    let with_node = cluster.instances_since(pool.name, first).filter_map(|instance| {
        let (id, node) = node_index.node_of(cluster, instance.id)?;
        Some((instance.token?, id, node))
    });
    with_node.collect()
}

fn hashes<'a>(pods: impl Iterator<Item = (PodId, &'a Pod)>) -> FxHashSet<u64> {
    let mut last = None;
    let shapes =
        pods.map(|(_, pod)| &pod.shape).filter(|shape| last.replace(Arc::as_ptr(shape)) != Some(Arc::as_ptr(shape)));
    shapes.map(|shape| shape.placement_hash()).collect()
}
