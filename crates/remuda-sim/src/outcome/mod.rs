//! What a rehearsal found, in the shape of `simulate -o json`.

mod assumptions;
mod build;
mod drains;
mod event;
mod filter;
mod harm;
mod judge;
mod summary;

use std::fmt;
use std::sync::Arc;

use remuda_model::{Span, WorkloadKey};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Serialize, Serializer};

pub use self::event::{Event, Happening, PodRef};
pub use self::filter::Filter;
pub use self::harm::{Delay, Harm, Obstacle, Share, Stuck};
pub use self::summary::without_preemption;
pub use crate::cost::{PoolOutcome, PoolSize, RollOutcome, RollSnag};

/// A duration, or an instant counted from time 0. JSON has it in seconds, and text as `6m02s`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
pub struct Seconds(#[schemars(with = "f64")] pub Span);

impl Serialize for Seconds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0.as_seconds())
    }
}

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A pod's `workload`, which a lone pod does not have.
pub(crate) fn workload_name(key: WorkloadKey) -> Option<Arc<str>> {
    (!key.is_lone_pod()).then(|| key.to_string().into())
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    /// In causal order.
    pub timeline: Vec<Event>,
    /// The final state, by name.
    pub pods: Vec<PodOutcome>,
    /// The final state, by name.
    pub nodes: Vec<NodeOutcome>,
    /// Every topmost owner of pods, by name.
    pub workloads: Vec<WorkloadOutcome>,
    /// The bare and static pods that were harmed, each as `namespace/Pod/name`.
    pub lone_pods: Vec<WorkloadOutcome>,
    pub pools: Vec<PoolOutcome>,
    /// What was short of pods already, and is not the doing of any fault.
    pub trouble_before: Vec<TroubleBefore>,
    pub drains: Vec<DrainOutcome>,
    pub broken_budgets: Vec<BrokenBudget>,
    pub loops: Vec<Loop>,
    pub expectations: Vec<ExpectationOutcome>,
    pub assumptions: Vec<String>,
    pub unmodelled: Vec<String>,
    pub warnings: Vec<String>,
    /// Nothing more would happen, however long the run went on.
    pub settled: bool,
    pub ended_by: Ending,
    pub ended_at: Seconds,
    /// When the first fault struck. A drain counts.
    pub first_fault_at: Option<Seconds>,
}

impl Outcome {
    /// As JSON Schema.
    pub fn schema() -> serde_json::Value {
        SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<Outcome>().to_value()
    }
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    /// Nothing more could happen.
    Settled,
    /// The scenario's `duration` was over.
    Duration,
    /// All that was left was a loop, which `loops` names.
    Loop,
    /// All that was left was a drain that can never end, which `drains` names.
    BlockedDrain,
    /// It reached the limit on virtual time.
    TimeLimit,
    /// It reached the limit on events.
    EventLimit,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct PodOutcome {
    pub pod: String,
    /// Its topmost owner. Null for a bare or static pod.
    pub workload: Option<Arc<str>>,
    pub node: Option<&'static str>,
    pub phase: &'static str,
    pub ready: bool,
    pub terminating: bool,
    /// Why it is unbound, in kube-scheduler's words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct NodeOutcome {
    pub node: &'static str,
    pub pool: Option<&'static str>,
    pub zone: Option<&'static str>,
    pub ready: &'static str,
    pub taints: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadOutcome {
    pub workload: Arc<str>,
    pub desired: u32,
    /// Pods that are Ready and not terminating, as Kubernetes believes.
    pub ready: u32,
    pub min_ready: u32,
    /// Ready pods that really run.
    pub serving: u32,
    pub min_serving: u32,
    /// Time for which harm left it with no pod serving, or fewer than its quorum.
    pub down_seconds: Seconds,
    /// From the first fault until it has its pods back: 0 if unharmed, null if never.
    pub recovered_after: Option<Seconds>,
    /// The annotation `remuda.dev/min-serving`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quorum: Option<u32>,
    /// Present if it lost a serving pod that was still wanted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub harm: Option<Harm>,
    /// Why it ends with too few pods, where that is not harm: a scale-up that found no room, or trouble from before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shortfall: Option<Stuck>,
    /// Pairs of a time and the pods serving from then on, starting at time 0. Absent if that never changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub serving_over_time: Vec<(Seconds, u32)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct TroubleBefore {
    /// A lone pod is `namespace/Pod/name`.
    pub workload: Arc<str>,
    pub desired: u32,
    pub serving: u32,
    pub reason: Stuck,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DrainOutcome {
    pub node: &'static str,
    pub state: DrainEnd,
    pub started_at: Seconds,
    pub ended_at: Option<Seconds>,
    /// The pods that keep it from completing.
    pub blockers: Vec<DrainBlocker>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum DrainEnd {
    Completed,
    /// The run ended first.
    Running,
    /// It can never end.
    Blocked,
    TimedOut,
    /// `kubectl drain` would exit with an error.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct DrainBlocker {
    pub pod: String,
    pub workload: Option<Arc<str>>,
    pub budget: Option<String>,
    /// One clause that names the pod, the budget and the reason.
    pub reason: String,
    /// Something to try.
    pub hint: String,
}

/// A PodDisruptionBudget that was broken by something that does not ask it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BrokenBudget {
    pub budget: String,
    pub at: Seconds,
    /// `failure`, `taint`, `pressure`, `preemption`, `gc`, `crash` or `delete`.
    pub by: &'static str,
    /// The pod whose loss broke it.
    pub pod: String,
    pub workload: Option<Arc<str>>,
    pub min_healthy: u32,
    pub desired_healthy: u32,
    pub message: String,
}

/// Something that happens again and again, and would for ever.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Loop {
    pub workload: Arc<str>,
    /// `taint`, `pressure`, `preemption`, `refusal`, `gc`, `scale-down` or `oom`.
    pub by: &'static str,
    /// Where it last came round.
    pub node: Option<&'static str>,
    pub found_at: Seconds,
    pub times: u32,
    pub message: String,
    /// Something to try.
    pub hint: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ExpectationOutcome {
    /// In words: `shop/Deployment/web keeps at least 2 pods serving`.
    pub expectation: String,
    pub workload: Option<Arc<str>>,
    pub result: Verdict,
    /// What was found, with the figures.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Pass,
    Fail,
    /// It rests on unmodelled input.
    Inconclusive,
}

impl Verdict {
    pub fn is_accepted(self, allow_unmodelled: bool) -> bool {
        self == Verdict::Pass || self == Verdict::Inconclusive && allow_unmodelled
    }
}
