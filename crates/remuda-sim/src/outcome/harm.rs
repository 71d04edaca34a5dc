//! What a workload suffered, and where the time went.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::Seconds;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Harm {
    /// When it first lost a pod.
    pub at: Seconds,
    /// It had no pod serving, or fewer than its quorum, if only for an instant.
    pub outage: bool,
    pub down_at_end: bool,
    /// Sums to `downSeconds`. In the order in which the causes first came.
    pub down: Vec<Share>,
    /// Sums to `recoveredAfter`, or to the time from the first fault to the end if it has not recovered.
    pub recovery: Vec<Share>,
    /// What it still waits for, if it has not recovered.
    pub stuck: Option<Stuck>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Share {
    pub cause: Delay,
    pub seconds: Seconds,
    /// For `noRoom`, the scheduler's message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Arc<str>>,
}

/// What a missing pod waits for, from the least advanced to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Delay {
    /// Nothing replaces the pod: it is bare, its Job failed, or it tolerates the dead node for ever.
    NeverReplaced,
    Noticing,
    /// The rate limit or the brake holds back the NoExecute taint.
    WaitingForTaint,
    Toleration,
    StuckTerminating,
    PodCollector,
    Stopping,
    JobBackOff,
    NoRoom,
    NewNode,
    Volume,
    CrashBackOff,
    Starting,
    /// The fault had struck, and all of its pods served.
    StillServing,
}

impl Delay {
    /// The words that follow a duration, as in `50s to notice`.
    pub fn phrase(self) -> &'static str {
        match self {
            Delay::NeverReplaced => "with no replacement",
            Delay::Noticing => "to notice",
            Delay::WaitingForTaint => "waiting for the taint",
            Delay::Toleration => "toleration",
            Delay::StuckTerminating => "stuck Terminating",
            Delay::PodCollector => "for the pod collector",
            Delay::Stopping => "for the old pod to stop",
            Delay::JobBackOff => "Job back-off",
            Delay::NoRoom => "with no room",
            Delay::NewNode => "for a new node",
            Delay::Volume => "for a volume",
            Delay::CrashBackOff => "crash back-off",
            Delay::Starting => "to start",
            Delay::StillServing => "still serving",
        }
    }
}

/// Why a workload is short of a pod.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Stuck {
    pub reason: Obstacle,
    /// As `namespace/name`.
    pub pod: Option<String>,
    pub node: Option<&'static str>,
    pub volume: Option<&'static str>,
    /// Such as `db-0 stays Terminating on a silent node`.
    pub message: String,
    /// Something to try.
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Obstacle {
    /// Its controller waits for a pod that no kubelet will confirm as stopped.
    StuckTerminating,
    /// Its volume stays attached to another node.
    VolumeHeld,
    /// No node fits the pod.
    NoRoom,
    /// The pod has scheduling gates, or names another scheduler.
    NotScheduled,
    /// So many nodes are down that the node controller taints none.
    TaintBraked,
    /// The pod tolerates its dead node for ever.
    ToleratesForever,
    /// A DaemonSet's or static pod, which runs on that node or nowhere.
    TiedToNode,
    BarePod,
    JobFailed,
    /// Its controller makes no pod, as when admission refuses it.
    NotCreated,
    /// The pod crashes, cannot pull its image, or never turns Ready.
    Crashing,
    /// The run ended while it was still on its way.
    Unfinished,
}
