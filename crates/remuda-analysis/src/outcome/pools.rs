//! What each pool cost over a run, and how its roll went.

use std::collections::BTreeSet;

use remuda_engine::capacity::karpenter::node_pool_state;
use remuda_engine::capacity::{RollProgress, roll_progress};
use remuda_model::{Key, PodKey, Pool, PoolState, Sym};
use remuda_sim::View;
use remuda_sim::record::Account;
use schemars::JsonSchema;
use serde::Serialize;

use super::values::Seconds;

/// Costs count from a Node's arrival to its removal, and are `None` if any node of the pool had no price.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PoolOutcome {
    pub pool: Sym,
    pub nodes: u32,
    /// `Resizing`, `Provisioned`, `Error` or `Deleted`.
    pub state: &'static str,
    /// Why its state is `Error`, or why it keeps a node that should go.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub min: u32,
    pub max: u32,
    /// At the end.
    pub usd_per_hour: Option<f64>,
    pub node_hours: f64,
    pub usd: Option<f64>,
    /// The share of its node hours that no pod requested, by whichever of CPU and memory was the fuller on each node.
    pub unrequested_share: f64,
    pub unrequested_usd: Option<f64>,
    /// Its size at the start, and each time that it changed.
    pub sizes: Vec<PoolSize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roll: Option<RollOutcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct PoolSize {
    pub at: Seconds,
    pub nodes: u32,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RollOutcome {
    pub started_at: Seconds,
    /// `None` if it never finished.
    pub took: Option<Seconds>,
    /// The old nodes that are still there.
    pub nodes_left: u32,
    pub stuck: Vec<RollSnag>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RollSnag {
    /// Or the zone, for a roll that waits for one to come back.
    pub node: Sym,
    pub pod: Option<PodKey>,
    pub budget: Option<Key>,
    pub reason: String,
}

impl PoolOutcome {
    pub(super) fn of(view: &View, name: Sym, account: &Account) -> PoolOutcome {
        let pool = view.cluster.pool(name);
        let node_pool = view.cluster.node_pool(name).filter(|_| pool.is_none());
        let (of_claims, waits_for) = node_pool.map(|it| node_pool_state(view.cluster, it, view.now)).unzip();
        let state = pool.map(|pool| pool.status.state.as_ref().unwrap_or(&PoolState::Resizing)).or(of_claims.as_ref());
        let error = if let Some(PoolState::Error(why)) = state { Some(why) } else { None };
        let (min, max) = match node_pool {
            Some(it) => (it.replicas.unwrap_or(0), it.replicas.unwrap_or(it.most_nodes())),
            None => pool.map_or((0, 0), |pool| pool.limits()),
        };
        let total = |usd: f64| (!account.had_unpriced).then(|| rounded(usd));
        PoolOutcome {
            pool: name,
            nodes: account.nodes(),
            state: state.map_or("Deleted", PoolState::name),
            reason: error
                .or(pool.and_then(|pool| pool.status.waits_for.as_ref()))
                .map(ToString::to_string)
                .or(waits_for.flatten()),
            min,
            max,
            usd_per_hour: account.usd_per_hour(),
            node_hours: rounded(account.node_hours),
            usd: total(account.usd),
            unrequested_share: rounded(account.idle_share()),
            unrequested_usd: total(account.idle_usd),
            sizes: account.sizes.iter().map(|&(at, nodes)| PoolSize { at: Seconds::at(view, at), nodes }).collect(),
            roll: pool.and_then(|pool| Some(RollOutcome::of(view, pool, roll_progress(view.cluster, pool)?))),
        }
    }
}

impl RollOutcome {
    fn of(view: &View, pool: &Pool, roll: RollProgress) -> RollOutcome {
        let snags = roll.snags.into_iter().map(|it| RollSnag {
            node: it.node,
            pod: it.pod,
            budget: it.budget,
            reason: it.reason,
        });
        let mut stuck: Vec<RollSnag> = snags.collect();
        if stuck.is_empty() && roll.took.is_none() {
            let zones = BTreeSet::from_iter(pool.templates.iter().filter_map(|template| template.node.zone()));
            let down = zones.into_iter().filter(|zone| view.cluster.is_zone_down(Some(*zone)));
            let reason = "the zone is down, so no machine is launched there";
            stuck.extend(down.map(|node| RollSnag { node, pod: None, budget: None, reason: reason.into() }));
        }
        RollOutcome {
            started_at: Seconds::at(view, roll.since),
            took: roll.took.map(Seconds),
            nodes_left: roll.nodes_left,
            stuck,
        }
    }
}

fn rounded(amount: f64) -> f64 {
    (amount * 1e4).round() / 1e4
}
