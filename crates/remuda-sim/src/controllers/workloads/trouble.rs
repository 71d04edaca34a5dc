//! Why a workload's controller cannot give it what it asks for.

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
    #[display("the Job failed: its podFailurePolicy allows no disruption")]
    PodFailurePolicy,
}

impl Trouble {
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
