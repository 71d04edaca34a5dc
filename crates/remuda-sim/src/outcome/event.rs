//! The timeline's entries.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::Seconds;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Event {
    pub at: Seconds,
    #[serde(flatten)]
    pub what: Happening,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct PodRef {
    pub pod: String,
    /// Null for a bare or static pod.
    pub workload: Option<Arc<str>>,
    /// Null while it is unbound.
    pub node: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "event")]
pub enum Happening {
    /// A step of the scenario. `step` is its name, such as `fail`, and `nodes` are those that it struck.
    Step {
        step: &'static str,
        nodes: Vec<&'static str>,
        message: String,
    },
    NodeCondition {
        node: &'static str,
        #[serde(rename = "type")]
        kind: &'static str,
        status: &'static str,
    },
    TaintAdded {
        node: &'static str,
        taint: String,
    },
    TaintRemoved {
        node: &'static str,
        taint: String,
    },
    NodeAdded {
        node: &'static str,
        pool: Option<&'static str>,
    },
    NodeRemoved {
        node: &'static str,
        pool: Option<&'static str>,
    },
    PodCreated(PodRef),
    PodScheduled(PodRef),
    PodReady(PodRef),
    PodNotReady(PodRef),
    /// Its controller or a user told it to stop.
    PodTerminating(PodRef),
    PodDeleted(PodRef),
    PodSucceeded(PodRef),
    PodFailed(PodRef),
    PodUnschedulable {
        #[serde(flatten)]
        pod: PodRef,
        message: Arc<str>,
    },
    /// The start of an eviction. `message` says why, in the same words for pods that go for the same reason.
    PodEvicted {
        #[serde(flatten)]
        pod: PodRef,
        by: &'static str,
        message: String,
    },
    /// Its kubelet refused to start it.
    PodRejected {
        #[serde(flatten)]
        pod: PodRef,
        message: String,
    },
    EvictionBlocked {
        #[serde(flatten)]
        pod: PodRef,
        budget: String,
        message: String,
    },
    ScaleUp {
        pool: &'static str,
        from: u32,
        to: u32,
        /// The pending pods that caused it.
        pods: Vec<String>,
        message: String,
    },
    /// Like pods for which no pool grows.
    NoScaleUp {
        pods: Vec<String>,
        message: String,
    },
    ScaleDown {
        pool: &'static str,
        from: u32,
        to: u32,
        message: String,
    },
    PoolState {
        pool: &'static str,
        state: &'static str,
        message: String,
    },
    /// Anything else that a controller, a kubelet or the cloud has to say, such as `OOMKilled`.
    Notice {
        reason: &'static str,
        message: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        node: Option<&'static str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pod: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        workload: Option<Arc<str>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pool: Option<&'static str>,
    },
}

impl Happening {
    pub fn pod(&self) -> Option<&PodRef> {
        match self {
            Happening::PodCreated(pod)
            | Happening::PodScheduled(pod)
            | Happening::PodReady(pod)
            | Happening::PodNotReady(pod)
            | Happening::PodTerminating(pod)
            | Happening::PodDeleted(pod)
            | Happening::PodSucceeded(pod)
            | Happening::PodFailed(pod)
            | Happening::PodUnschedulable { pod, .. }
            | Happening::PodEvicted { pod, .. }
            | Happening::PodRejected { pod, .. }
            | Happening::EvictionBlocked { pod, .. } => Some(pod),
            _ => None,
        }
    }
}
