//! Why a workload's controller cannot give it what it asks for.

use remuda_model::IndexSet;
use std::sync::Arc;

use derive_more::Display;
use remuda_engine::admission::Refusal;
use remuda_model::Span;
use strum::IntoStaticStr;

#[derive(Clone, Debug, PartialEq, Display, IntoStaticStr)]
pub enum Trouble {
    /// The API server refuses its pods: all of them, or this one and those after it.
    #[display("the API server refuses its pods: {refusal}")]
    #[strum(serialize = "FailedCreate")]
    Refused { pod: Option<Arc<str>>, refusal: Refusal },
    /// It asks for more pods than a simulation holds.
    #[display("its pods were not made, since Remuda simulates at most {limit} pods")]
    #[strum(serialize = "FailedCreate")]
    TooManyPods { limit: u32 },
    #[display("its rollout made no progress for {_0} (ProgressDeadlineExceeded)")]
    ProgressDeadlineExceeded(Span),
    #[display("the Job failed: more pods failed than its backoffLimit of {limit} allows")]
    BackoffLimitExceeded { limit: u32 },
    #[display("the Job failed: it ran past its activeDeadlineSeconds of {_0}")]
    #[strum(serialize = "DeadlineExceeded")]
    ActiveDeadlineExceeded(Span),
    #[display("the Job failed: a pod met a FailJob rule of its podFailurePolicy")]
    PodFailurePolicy,
    /// The Job fails once its other indexes have ended.
    #[display("the Job will not try its failed {} {_0} again", if _0.len() == 1 { "index" } else { "indexes" })]
    FailedIndexes(IndexSet),
    #[display("the Job failed: more indexes failed than its maxFailedIndexes of {limit} allows")]
    MaxFailedIndexesExceeded { limit: u32 },
    /// Kubernetes sees nothing wrong.
    #[display("the Job counts as a success a pod that its kubelet stopped, so some of its work is left undone")]
    WorkUndone,
}

impl Trouble {
    /// Whether some of a Job's work will never be done.
    pub(crate) fn is_job_failure(&self) -> bool {
        use Trouble::*;
        matches!(
            self,
            BackoffLimitExceeded { .. }
                | ActiveDeadlineExceeded(_)
                | PodFailurePolicy
                | FailedIndexes(_)
                | MaxFailedIndexesExceeded { .. }
                | WorkUndone
        )
    }

    /// Whether its pods are not being made.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Trouble::Refused { .. } | Trouble::TooManyPods { .. })
    }

    /// The reason that Kubernetes gives, and a message.
    pub fn as_condition(&self) -> (&'static str, String) {
        let Trouble::Refused { pod, refusal } = self else { return (self.into(), self.to_string()) };
        if let Refusal::Webhook { .. } = refusal {
            return (self.into(), format!("Internal error occurred: {refusal}"));
        }
        let subject = pod.as_ref().map_or("pods are".to_owned(), |name| format!("pods {name:?} is"));
        (self.into(), format!("{subject} forbidden: {refusal}"))
    }
}
