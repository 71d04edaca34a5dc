//! What a result admits to.

use serde::Serialize;

use crate::WorkloadKey;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt {
    pub kind: DoubtKind,
    pub scope: Scope,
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
    /// Workloads that the input stands for and does not hold, such as those of a chart that was never rendered. No
    /// answer about any other rests on it, but a gate cannot pass what it has not seen.
    Unseen,
}

/// From the mildest to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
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
    pub fn new(kind: DoubtKind, scope: Scope, text: impl Into<String>) -> Doubt {
        let worst = if kind == DoubtKind::Assumption { Severity::Safe } else { Severity::Outage };
        Doubt { kind, scope, worst, text: text.into() }
    }

    pub fn assumption(text: impl Into<String>) -> Doubt {
        Doubt::new(DoubtKind::Assumption, Scope::Cluster, text)
    }

    pub fn unmodelled(text: impl Into<String>, scope: Scope) -> Doubt {
        Doubt::new(DoubtKind::Unmodelled, scope, text)
    }

    /// Whether an answer about this workload rests on it, or with `None` one about the whole cluster.
    pub fn bears_on(&self, workload: Option<WorkloadKey>) -> bool {
        match (&self.scope, workload) {
            (Scope::Workloads(keys), Some(workload)) => keys.contains(&workload),
            (Scope::Unseen, _) => false,
            _ => self.kind != DoubtKind::UnclearGoal,
        }
    }
}
