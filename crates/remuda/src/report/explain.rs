//! The shapes of `explain -o json`.

use std::collections::BTreeMap;

use remuda_engine::autoscale::{NodeExplanation, PodExplanation};
use remuda_engine::schedule::{self, Suggestion};
use serde::Serialize;

use crate::text::explain::PodAnswer;

#[derive(Serialize)]
pub(crate) struct WithNotes<'a, T> {
    #[serde(flatten)]
    pub(crate) answer: T,
    pub(crate) assumptions: &'a [String],
    pub(crate) unmodelled: &'a [String],
}

#[derive(Serialize)]
#[serde(bound = "I: Iterator<Item = PodJson> + Clone")]
pub(crate) struct PodsJson<I> {
    /// Each pod is explained as it is written, since all pods by all nodes may not fit in memory.
    #[serde(serialize_with = "lazily")]
    pub(crate) pods: I,
}

fn lazily<S: serde::Serializer>(
    pods: &(impl Iterator<Item = PodJson> + Clone),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(pods.clone())
}

#[derive(Serialize)]
pub(crate) struct PodJson {
    pod: String,
    node: Option<&'static str>,
    gated: bool,
    feasible: BTreeMap<&'static str, ScoreJson>,
    rejected: BTreeMap<&'static str, Vec<RejectionJson>>,
    message: Option<String>,
    preemption: Option<PreemptionJson>,
    suggestions: Vec<SuggestionJson>,
    /// Why each pool would not grow for it, or null if it would.
    pools: BTreeMap<&'static str, Option<String>>,
}

#[derive(Serialize)]
struct ScoreJson {
    score: i64,
    plugins: BTreeMap<&'static str, i64>,
}

#[derive(Serialize)]
struct RejectionJson {
    plugin: &'static str,
    message: String,
}

#[derive(Serialize)]
struct PreemptionJson {
    node: &'static str,
    victims: Vec<String>,
}

#[derive(Serialize)]
struct SuggestionJson {
    changes: Vec<String>,
    commands: Vec<Vec<String>>,
    node: Option<&'static str>,
}

impl PodJson {
    pub(crate) fn of(PodAnswer { pod, suggestions, pools }: PodAnswer) -> PodJson {
        let score = |score: schedule::Score| ScoreJson { score: score.total(), plugins: score.plugins().collect() };
        let rejection =
            |reason: &schedule::Rejection| RejectionJson { plugin: reason.plugin(), message: reason.to_string() };
        let suggestion = |suggestion: Suggestion| SuggestionJson {
            changes: suggestion.fixes.iter().map(ToString::to_string).collect(),
            commands: suggestion.fixes.iter().filter_map(schedule::Fix::command).collect(),
            node: suggestion.node.map(|node| node.as_str()),
        };
        PodJson {
            pod: pod.pod.to_string(),
            node: pod.node.map(|node| node.as_str()),
            gated: pod.gated,
            feasible: pod.feasible.into_iter().map(|(node, points)| (node.as_str(), score(points))).collect(),
            rejected: pod
                .rejected
                .iter()
                .map(|(node, reasons)| (node.as_str(), reasons.iter().map(rejection).collect()))
                .collect(),
            message: pod.message,
            preemption: (pod.preemption).map(|(node, victims)| PreemptionJson {
                node: node.as_str(),
                victims: victims.iter().map(ToString::to_string).collect(),
            }),
            pools: pools.into_iter().map(|(pool, why)| (pool.as_str(), why.map(|why| why.to_string()))).collect(),
            suggestions: suggestions.into_iter().map(suggestion).collect(),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NodeJson {
    node: &'static str,
    pool: Option<&'static str>,
    can_drain: bool,
    can_scale_down: bool,
    /// Why scale-down keeps it, whatever its pods say.
    kept_because: Vec<String>,
    /// The requested share of its fullest resource.
    utilization: f64,
    usd_per_hour: Option<f64>,
    pods: Vec<TenantJson>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TenantJson {
    pod: String,
    workload: Option<String>,
    blocks_drain: Option<String>,
    blocks_scale_down: Option<String>,
    moves_to: Option<&'static str>,
}

impl NodeJson {
    pub(crate) fn of(node: &NodeExplanation) -> NodeJson {
        let tenant = |pod: &PodExplanation| TenantJson {
            pod: pod.pod.to_string(),
            workload: pod.workload.as_ref().map(ToString::to_string),
            blocks_drain: pod.blocks_drain.as_ref().map(ToString::to_string),
            blocks_scale_down: pod.blocks_scale_down.as_ref().map(ToString::to_string),
            moves_to: pod.moves_to.map(|node| node.as_str()),
        };
        NodeJson {
            node: node.node.as_str(),
            pool: node.pool.map(|pool| pool.as_str()),
            can_drain: node.can_drain(),
            can_scale_down: node.can_scale_down(),
            kept_because: node.keeps.iter().map(ToString::to_string).collect(),
            utilization: node.utilization.share,
            usd_per_hour: node.usd_per_hour,
            pods: node.pods.iter().map(tenant).collect(),
        }
    }
}
