//! What a result admits to.

use serde::{Deserialize, Serialize};

use crate::WorkloadKey;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt {
    pub kind: DoubtKind,
    /// One word that stays the same however the text is reworded. A baseline knows a doubt by it.
    pub topic: &'static str,
    pub scope: Scope,
    pub when: When,
    /// The worst verdict that the truth could deserve.
    pub worst: Severity,
    /// One sentence for all like cases, with a count and a few names.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DoubtKind {
    /// The input does not say, and Remuda took the likely answer.
    Assumption,
    /// The input says something that Remuda cannot play.
    Unmodelled,
    /// What happens in the cluster is not in doubt, but what a workload needs of it is.
    UnclearGoal,
    /// The run met a limit before its end.
    CutShort,
}

/// The results that rest on a doubt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Cluster,
    /// Topmost owners, of which there may be none.
    Workloads(Vec<WorkloadKey>),
    /// What stands for workloads that the input does not hold, such as a chart that was never rendered. No answer
    /// about any other rests on it, but a gate cannot pass what it has not seen. Each key has the namespace that the
    /// workloads would be in, or the empty one if that is not known.
    Unseen(Vec<WorkloadKey>),
}

/// What must befall a workload before a doubt can change an answer about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum When {
    Always,
    /// One of its pods is told to leave, or a drain waits for one.
    Leaving,
    /// One of its pods is evicted through the Eviction API.
    Evicted,
    /// A drain waits for one of its pods. Only the drain is in doubt, and not how the workload fares.
    Drained,
    /// It needs a new pod.
    Replaced,
    /// One of its pods fits on no node.
    Unplaced,
    /// Nothing at all: the doubt is whether one of its pods would have been left alone.
    Spared,
}

/// From the mildest to the worst.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::Display,
)]
#[strum(serialize_all = "camelCase")]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    #[default]
    Safe,
    /// It recovers by itself.
    Degraded,
    /// A drain never ends, or pods never come back.
    Stuck,
    /// A workload stopped serving, or fell below its quorum.
    Outage,
}

impl Doubt {
    pub fn new(kind: DoubtKind, topic: &'static str, scope: Scope, text: impl Into<String>) -> Doubt {
        let worst = if kind == DoubtKind::Assumption { Severity::Safe } else { Severity::Outage };
        Doubt { kind, topic, scope, when: When::Always, worst, text: text.into() }
    }

    /// One that changes no verdict.
    pub fn assumption(text: impl Into<String>) -> Doubt {
        Doubt::new(DoubtKind::Assumption, "assumption", Scope::Cluster, text)
    }

    pub fn unmodelled(topic: &'static str, text: impl Into<String>, scope: Scope) -> Doubt {
        Doubt::new(DoubtKind::Unmodelled, topic, scope, text)
    }

    /// It is only listed until then, and from then on could mean `worst`.
    pub fn once(self, when: When, worst: Severity) -> Doubt {
        Doubt { when, worst, ..self }
    }
}
