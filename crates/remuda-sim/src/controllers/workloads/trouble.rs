//! Why a workload's controller cannot give it what it asks for.

use std::fmt;
use std::sync::Arc;

use remuda_engine::admission::Refusal;
use remuda_model::Span;

#[derive(Clone, Debug, PartialEq)]
pub enum Trouble {
    /// The API server refuses its pods: all of them, or this one and those after it.
    Refused {
        pod: Option<Arc<str>>,
        refusal: Refusal,
    },
    /// It asks for more pods than a simulation holds.
    TooManyPods {
        limit: u32,
    },
    ProgressDeadlineExceeded(Span),
    BackoffLimitExceeded {
        limit: u32,
    },
    ActiveDeadlineExceeded(Span),
    PodFailurePolicy,
}

impl Trouble {
    /// The reason that Kubernetes gives, and a message.
    pub fn as_condition(&self) -> (&'static str, String) {
        let reason = match self {
            Trouble::Refused { pod, refusal } => {
                let subject = pod.as_ref().map_or("pods are".to_owned(), |name| format!("pods {name:?} is"));
                return ("FailedCreate", format!("{subject} forbidden: {refusal}"));
            }
            Trouble::TooManyPods { .. } => "FailedCreate",
            Trouble::ProgressDeadlineExceeded(_) => "ProgressDeadlineExceeded",
            Trouble::BackoffLimitExceeded { .. } => "BackoffLimitExceeded",
            Trouble::ActiveDeadlineExceeded(_) => "DeadlineExceeded",
            Trouble::PodFailurePolicy => "PodFailurePolicy",
        };
        (reason, self.to_string())
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Trouble::Refused { refusal, .. } => write!(f, "the API server refuses its pods: {refusal}"),
            Trouble::TooManyPods { limit } => {
                write!(f, "its pods were not made, since Remuda simulates at most {limit} pods")
            }
            Trouble::ProgressDeadlineExceeded(deadline) => {
                write!(f, "its rollout made no progress for {deadline} (ProgressDeadlineExceeded)")
            }
            Trouble::BackoffLimitExceeded { limit } => {
                write!(f, "the Job failed: more pods failed than its backoffLimit of {limit} allows")
            }
            Trouble::ActiveDeadlineExceeded(deadline) => {
                write!(f, "the Job failed: it ran past its activeDeadlineSeconds of {deadline}")
            }
            Trouble::PodFailurePolicy => f.write_str("the Job failed: its podFailurePolicy allows no disruption"),
        }
    }
}
