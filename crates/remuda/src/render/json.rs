//! The shapes of `explain -o json`. The other answers serialise as they are.

use std::collections::BTreeMap;

use remuda_analysis::Doubts;
use remuda_engine::capacity::{NodeExplanation, PodExplanation};
use remuda_engine::schedule;
use remuda_model::{PodId, PodKey, Sym, WorkloadKey};
use serde::{Serialize, Serializer};

use remuda_analysis::explain::{
    Answer, PodAnswer, PoolAnswer, PreemptionReport, Scene, SuggestionReport, WorkloadAnswer,
};
use remuda_load::{Fate, FateKind};

#[derive(Serialize)]
pub(crate) struct AnswerJson<'a> {
    #[serde(flatten)]
    body: Body<'a>,
    #[serde(flatten)]
    doubts: &'a Doubts,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Body<'a> {
    Pods { pods: PodsJson<'a> },
    Gone { pod: &'a PodKey, ended: FateJson },
    Node(NodeJson),
    Workload(&'a WorkloadAnswer),
    Pool(&'a PoolAnswer),
}

#[derive(Serialize)]
struct FateJson {
    reason: &'static str,
    message: Option<String>,
    container: Option<String>,
}

impl FateJson {
    fn of(Fate { kind, message, container }: Fate) -> FateJson {
        let reason = match kind {
            FateKind::Evicted => "evicted",
            FateKind::Preempted => "preempted",
            FateKind::OomKilled => "oomKilled",
        };
        FateJson { reason, message, container }
    }
}

impl<'a> AnswerJson<'a> {
    pub(crate) fn of(scene: &'a Scene, answer: &'a Answer) -> AnswerJson<'a> {
        let body = match answer {
            Answer::Node(node) => Body::Node(NodeJson::of(node)),
            Answer::Workload(workload) => Body::Workload(workload),
            Answer::Pool(pool) => Body::Pool(pool),
            Answer::Gone(pod, fate) => Body::Gone { pod, ended: FateJson::of(fate.clone()) },
            Answer::Pending(_) | Answer::Pod(_) => Body::Pods { pods: PodsJson(scene, answer.pods()) },
        };
        AnswerJson { body, doubts: &scene.doubts }
    }
}

/// Each pod is explained as it is written.
struct PodsJson<'a>(&'a Scene, &'a [PodId]);

impl Serialize for PodsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.1.iter().filter_map(|id| self.0.explain(*id)).map(PodJson::of))
    }
}

#[derive(Serialize)]
struct PodJson {
    pod: PodKey,
    node: Option<Sym>,
    gated: bool,
    feasible: BTreeMap<Sym, ScoreJson>,
    rejected: BTreeMap<Sym, Vec<RejectionJson>>,
    message: Option<String>,
    preemption: Option<PreemptionReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ended: Option<FateJson>,
    suggestions: Vec<SuggestionReport>,
    /// Why each pool would not grow for it, or null if it would.
    pools: BTreeMap<Sym, Option<String>>,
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

impl PodJson {
    fn of(PodAnswer { pod, fate, suggestions, pools }: PodAnswer) -> PodJson {
        let score = |score: schedule::Score| ScoreJson { score: score.total(), plugins: score.plugins().collect() };
        let rejection =
            |reason: &schedule::Rejection| RejectionJson { plugin: reason.plugin(), message: reason.to_string() };
        PodJson {
            pod: pod.pod,
            node: pod.node,
            gated: pod.gated,
            ended: fate.map(FateJson::of),
            feasible: pod.feasible.into_iter().map(|(node, points)| (node, score(points))).collect(),
            rejected: pod
                .rejected
                .iter()
                .map(|(node, reasons)| (*node, reasons.iter().map(rejection).collect()))
                .collect(),
            message: pod.message,
            preemption: (pod.preemption).map(|(node, victims)| PreemptionReport { node, victims }),
            pools: pools.into_iter().map(|(pool, why)| (pool, why.map(|why| why.to_string()))).collect(),
            suggestions: suggestions.into_iter().map(SuggestionReport::from).collect(),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct NodeJson {
    node: Sym,
    pool: Option<Sym>,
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
    pod: PodKey,
    workload: Option<WorkloadKey>,
    blocks_drain: Option<String>,
    blocks_scale_down: Option<String>,
    moves_to: Option<Sym>,
}

impl NodeJson {
    fn of(node: &NodeExplanation) -> NodeJson {
        let tenant = |pod: &PodExplanation| TenantJson {
            pod: pod.pod.clone(),
            workload: pod.workload,
            blocks_drain: pod.blocks_drain.as_ref().map(ToString::to_string),
            blocks_scale_down: pod.blocks_scale_down.as_ref().map(ToString::to_string),
            moves_to: pod.moves_to,
        };
        NodeJson {
            node: node.node,
            pool: node.pool,
            can_drain: node.can_drain(),
            can_scale_down: node.can_scale_down(),
            kept_because: node.keeps.iter().map(ToString::to_string).collect(),
            utilization: node.utilization.share,
            usd_per_hour: node.usd_per_hour,
            pods: node.pods.iter().map(tenant).collect(),
        }
    }
}
