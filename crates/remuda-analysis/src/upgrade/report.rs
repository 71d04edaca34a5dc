//! What a rehearsed upgrade found. It serialises as `upgrade -o json`.

use std::cmp::Reverse;
use std::sync::Arc;

use remuda_model::{Doubt, Key, Severity, Sym, WorkloadKey};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Provider;
use super::groups::Group;
use super::provider::Rules;
use crate::Doubts;
use crate::doubt::as_sentences;
use crate::outcome::{BlockerKind, ClusterOutage, Seconds, Share, TroubleBefore, WorkloadOutcome};
use crate::sweep::trial::Observation;
use crate::sweep::{DataAtRisk, Each, Exposure, Problem, Remedy};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Upgrade {
    /// How many are to be replaced.
    pub nodes: usize,
    pub workloads_judged: usize,
    /// What `-n` and `-l` narrowed it to. Blockers are listed whatever that is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub narrowed_to: Option<String>,
    /// One for each surge.
    pub plans: Vec<Plan>,
    /// Of all the plans, with those that would be met only once the first are mended.
    pub blockers: Vec<Blocker>,
    pub data_at_risk: Vec<DataAtRisk>,
    /// The workloads that stay up in every plan, though nothing keeps one drain from taking all their pods.
    pub exposed: Vec<Exposure>,
    pub trouble_before: Vec<TroubleBefore>,
    #[serde(flatten)]
    pub doubts: Doubts,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// This and `surge` are those of the largest pool.
    pub provider: Provider,
    pub surge: String,
    pub state: State,
    /// Until the last old node is gone, or the provider gives up. Null if it hangs.
    pub took_seconds: Option<Seconds>,
    pub peak_nodes: usize,
    /// Beyond what the nodes would have cost anyway. Null if it hangs, or if a node has no price.
    pub extra_usd: Option<f64>,
    pub nodes_replaced: usize,
    /// The node at which it fails or hangs.
    pub stopped_at: Option<Sym>,
    pub pools: Vec<PoolPlan>,
    /// Those that lose a pod before it ends or stops, the worst first.
    pub workloads: Vec<Suffering>,
    pub cluster_outages: Vec<ClusterOutage>,
    pub crowded: Vec<Crowded>,
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_sentences")]
    pub unsure: Vec<Doubt>,
    /// The worst that the doubts about its state could mean.
    #[serde(skip)]
    pub at_worst: Severity,
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum State {
    Completes,
    /// The provider overrode a budget, or cut a pod short.
    Forced,
    /// The provider gave up.
    Fails,
    Hangs,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolPlan {
    pub pool: Sym,
    pub provider: Provider,
    pub nodes: usize,
    pub surge: String,
    pub drain_timeout_seconds: Option<Seconds>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Blocker {
    /// Null where a node or its NodePool is itself in the way.
    pub workload: Option<WorkloadKey>,
    pub budget: Option<Key>,
    pub reason: Reason,
    pub nodes: Vec<Sym>,
    /// Of the plans that meet it.
    pub surges: Vec<String>,
    pub provider: Provider,
    /// What it makes of a plan.
    pub state: State,
    pub drain_timeout_seconds: Option<Seconds>,
    pub message: String,
    pub remedy: Option<Remedy>,
    /// What its owner must decide, where no safe change cures it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, derive_more::Display)]
#[serde(into = "String")]
pub enum Reason {
    #[display("{_0}")]
    Drain(BlockerKind),
    /// Its pods are scheduled back onto the node that is being emptied.
    #[display("comesBack")]
    ComesBack,
    #[display("doNotDisrupt")]
    DoNotDisrupt,
    /// Karpenter finds no node for its pod, and can launch none.
    #[display("noRoom")]
    NoRoom,
    /// The NodePool's own budgets or limits let no node go.
    #[display("nodePool")]
    NodePool,
}

impl From<Reason> for String {
    fn from(reason: Reason) -> String {
        reason.to_string()
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Suffering {
    pub workload: WorkloadKey,
    pub verdict: Severity,
    pub desired: u32,
    pub min_serving: u32,
    /// In all, since a pod may be moved more than once.
    pub down_seconds: Seconds,
    /// It has all its pods again in the end.
    pub recovers: bool,
    /// What it is stuck on, or where its downtime went.
    pub cause: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Arc<str>>,
}

/// A workload that the loss of one node or zone would take down.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Crowded {
    pub workload: WorkloadKey,
    pub each: Each,
    pub target: Sym,
    /// How many of its `serving` pods are there.
    pub pods: u32,
    pub serving: u32,
    /// It was as crowded before the upgrade.
    pub was_before: bool,
}

impl PoolPlan {
    pub(super) fn of(group: &Group, rules: &Rules) -> PoolPlan {
        PoolPlan {
            pool: group.name,
            provider: group.provider,
            nodes: group.nodes.len(),
            surge: rules.surge.to_string(),
            drain_timeout_seconds: rules.drain_timeout.map(Seconds),
        }
    }
}

impl Suffering {
    /// `observations` are by workload, the worst problem of each first.
    pub(super) fn all(observations: &[Observation], harmed: &[WorkloadOutcome]) -> Vec<Suffering> {
        let harms: FxHashMap<_, _> = harmed.iter().filter_map(|it| Some((it.workload, it.harm.as_ref()?))).collect();
        let is_harm = |seen: &&Observation| !matches!(seen.problem, Problem::DrainHangs | Problem::BudgetBroken);
        let suffering = |seen: &Observation| {
            let recovers = seen.figures.recovered_after.is_some();
            let down = harms.get(&seen.workload).map(|harm| Vec::from_iter(harm.down.iter().map(Share::to_string)));
            Suffering {
                workload: seen.workload,
                verdict: seen.problem.severity(),
                desired: seen.figures.desired,
                min_serving: seen.figures.min_serving,
                down_seconds: seen.figures.down_seconds,
                recovers,
                cause: match down {
                    Some(shares) if recovers => (!shares.is_empty()).then(|| shares.join(", ").into()),
                    _ => Some(seen.cause.clone()),
                },
                decision: seen.decision.clone(),
            }
        };
        let of_workloads = observations.chunk_by(|one, other| one.workload == other.workload);
        let mut all: Vec<Suffering> =
            of_workloads.filter_map(|seen| seen.iter().find(is_harm)).map(suffering).collect();
        all.sort_by_key(|it| Reverse((!it.recovers, it.verdict, it.down_seconds)));
        all
    }
}
