//! Pending pods folded with their like, and the nodes by cause, so that the answer does not grow with pods times nodes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;
use remuda_engine::schedule::Rejection;
use remuda_model::{Fix, PodId, PodKey, Sym, WorkloadKey};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;

use super::{PodAnswer, Scene};
use crate::Doubts;
use crate::advice::Suggestion;

const NODES_NAMED: usize = 10;

/// What `remuda explain --pending --fold -o json` prints.
#[derive(Serialize, JsonSchema)]
pub struct Folded {
    /// Each pending pod is in one.
    groups: Vec<Group>,
    #[serde(flatten)]
    doubts: Doubts,
}

/// Pods that get the same answer, each judged alone.
#[derive(Serialize, JsonSchema)]
struct Group {
    /// Null for pods that have no controller.
    workload: Option<WorkloadKey>,
    pods: Vec<PodKey>,
    /// They have scheduling gates, and are judged as if they had none.
    gated: bool,
    /// The nodes that they fit, best first.
    feasible: SomeNodes,
    /// The commonest first. A node counts for each reason that it gives.
    rejected: Vec<Reason>,
    /// kube-scheduler's FailedScheduling text, when they fit no node.
    message: Option<String>,
    preemption: Option<PreemptionReport>,
    /// They were tried on the first of the pods.
    suggestions: Vec<SuggestionReport>,
    /// Why each pool would not grow for them, or null if it would.
    pools: BTreeMap<String, Option<String>>,
}

#[derive(Serialize, JsonSchema)]
struct SomeNodes {
    count: usize,
    /// The first ten, or with --verbose all.
    nodes: Vec<Sym>,
}

#[derive(Serialize, JsonSchema)]
struct Reason {
    /// kube-scheduler's name for the rule.
    plugin: &'static str,
    /// Without the figures that differ from node to node.
    reason: String,
    #[serde(flatten)]
    nodes: SomeNodes,
    nearest: Nearest,
}

/// The node that misses by least, with its figures.
#[derive(Serialize, JsonSchema)]
struct Nearest {
    node: Sym,
    message: String,
}

#[derive(Serialize, JsonSchema)]
pub struct PreemptionReport {
    pub node: Sym,
    pub victims: Vec<PodKey>,
}

/// Changes that were tried, and let a pod in.
#[derive(Serialize, JsonSchema)]
pub struct SuggestionReport {
    changes: Vec<String>,
    commands: Vec<Vec<String>>,
    /// Where it then fits. Null if that is a new node.
    node: Option<Sym>,
}

impl From<Suggestion> for SuggestionReport {
    fn from(Suggestion { fixes, node }: Suggestion) -> SuggestionReport {
        let changes = fixes.iter().map(ToString::to_string).collect();
        SuggestionReport { changes, commands: fixes.iter().filter_map(Fix::command).collect(), node }
    }
}

/// The nodes that turn a pod away for one cause.
pub struct Cause {
    pub gist: String,
    /// By name.
    pub nodes: Vec<Sym>,
    pub nearest: (Sym, Rejection),
    /// Whether all give the same figures.
    pub is_uniform: bool,
}

/// The commonest first.
pub fn causes(rejected: &[(Sym, Vec<Rejection>)]) -> Vec<Cause> {
    let (mut causes, mut by_gist, mut by_rejection) = (Vec::<Cause>::new(), FxHashMap::default(), FxHashMap::default());
    for (node, rejection) in rejected.iter().flat_map(|(node, all)| all.iter().map(|one| (*node, *one))) {
        let at = *by_rejection.entry(rejection).or_insert_with(|| {
            *by_gist.entry(rejection.gist()).or_insert_with_key(|gist| {
                causes.push(Cause {
                    gist: gist.clone(),
                    nodes: Vec::new(),
                    nearest: (node, rejection),
                    is_uniform: true,
                });
                causes.len() - 1
            })
        });
        let cause = &mut causes[at];
        cause.nodes.push(node);
        if rejection != cause.nearest.1 {
            cause.is_uniform = false;
            if rejection.shortfall() < cause.nearest.1.shortfall() {
                cause.nearest = (node, rejection);
            }
        }
    }
    causes.sort_by(|one, other| (other.nodes.len(), &one.gist).cmp(&(one.nodes.len(), &other.gist)));
    causes
}

impl Folded {
    pub fn of(scene: &Scene, pods: &[PodId], names_every_node: bool) -> Folded {
        let most = if names_every_node { usize::MAX } else { NODES_NAMED };
        let groups = scene.alike(pods).into_par_iter().filter_map(|pods| Group::of(scene, &pods, most)).collect();
        Folded { groups, doubts: scene.doubts.clone() }
    }

    /// As JSON Schema.
    pub fn schema() -> serde_json::Value {
        SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<Folded>().to_value()
    }
}

impl Group {
    fn of(scene: &Scene, pods: &[PodId], most_nodes: usize) -> Option<Group> {
        let (cluster, first) = (&scene.cluster, *pods.first()?);
        let PodAnswer { mut pod, suggestions, pools, .. } = scene.explain(first)?;
        let some = |nodes: &[Sym]| SomeNodes { count: nodes.len(), nodes: nodes[..nodes.len().min(most_nodes)].into() };
        let reason = |Cause { gist, nodes, nearest: (node, rejection), .. }| Reason {
            plugin: rejection.plugin(),
            reason: gist,
            nodes: some(&nodes),
            nearest: Nearest { node, message: rejection.to_string() },
        };
        pod.feasible.sort_by_key(|(_, score)| Reverse(score.total()));
        let workload = cluster.workload(cluster.top_owner(cluster.pod(first)?.owner));
        Some(Group {
            workload: workload.map(|workload| workload.key).filter(|key| !key.is_lone_pod()),
            pods: pods.iter().filter_map(|id| Some(cluster.pod(*id)?.key())).collect(),
            gated: pod.gated,
            feasible: some(&Vec::from_iter(pod.feasible.iter().map(|(node, _)| *node))),
            rejected: causes(&pod.rejected).into_iter().map(reason).collect(),
            message: pod.message,
            preemption: pod.preemption.map(|(node, victims)| PreemptionReport { node, victims }),
            suggestions: suggestions.into_iter().map(SuggestionReport::from).collect(),
            pools: pools.into_iter().map(|(pool, why)| (pool.to_string(), why.map(|why| why.to_string()))).collect(),
        })
    }
}
