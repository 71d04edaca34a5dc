//! Why a pod was told to stop.

use std::fmt;
use std::sync::Arc;

use crate::karpenter::Disruption;
use crate::{PodKey, Span, Taint};

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// A NoExecute taint, which it tolerated for a time or not at all.
    Taint {
        taint: Taint,
        tolerated: Option<Span>,
    },
    /// The Eviction API: a drain, a roll, or a condition rule.
    Drain,
    /// The Eviction API, for the autoscaler.
    ScaleDown,
    /// Whatever drains a node that has had a spot notice.
    Interruption,
    /// The Eviction API, for Karpenter.
    Disrupted(Disruption),
    /// Karpenter, past any budget, since the node's `terminationGracePeriod` is running out.
    Overdue(Disruption),
    Preemption {
        by: PodKey,
    },
    /// Its kubelet, for a shortage or a storage limit. `message` is the kubelet's, and `why` says why this pod.
    Pressure {
        message: Arc<str>,
        why: Arc<str>,
        is_for_own_limit: bool,
    },
    /// Its kubelet, since the machine is shutting down.
    Shutdown,
    /// Its containers went with a reboot, and its `restartPolicy` is Never.
    Reboot,
    /// Its kubelet refused to start it. `reason` and `message` are those of its status.
    Rejected {
        reason: Arc<str>,
        message: Arc<str>,
    },
    /// The pod collector: its Node is gone.
    NodeGone,
    /// The pod collector: its node is out of service.
    OutOfService,
    /// Its controller has too many, or is rolling out a new template.
    Owner,
    /// A user, or someone unknown.
    Deleted,
}

impl Cause {
    /// Whether the pod's object goes too. What a kubelet ends stays behind as Failed.
    pub fn deletes(&self) -> bool {
        !matches!(self, Cause::Pressure { .. } | Cause::Rejected { .. } | Cause::Shutdown | Cause::Reboot)
    }

    /// Whether the pod gets the condition `DisruptionTarget`.
    pub fn is_disruption(&self) -> bool {
        self.evictor().is_some() && !matches!(self, Cause::Pressure { is_for_own_limit: true, .. })
    }

    /// Whether it goes through the Eviction API, and so asks the budgets.
    pub fn is_eviction(&self) -> bool {
        matches!(self, Cause::Drain | Cause::ScaleDown | Cause::Interruption | Cause::Disrupted(_))
    }

    /// The `by` of a `PodEvicted` event, unless this is no eviction.
    pub fn evictor(&self) -> Option<&'static str> {
        match self {
            Cause::Taint { .. } => Some("taint"),
            Cause::Drain => Some("api"),
            Cause::ScaleDown => Some("scale-down"),
            Cause::Interruption => Some("interruption"),
            Cause::Disrupted(reason) | Cause::Overdue(reason) => Some(match reason {
                Disruption::Consolidation => "consolidation",
                Disruption::Drift => "drift",
                Disruption::Expiry => "expiry",
                Disruption::Interruption => "interruption",
                Disruption::Deletion => "api",
            }),
            Cause::Preemption { .. } => Some("preemption"),
            Cause::Pressure { .. } => Some("pressure"),
            Cause::Shutdown => Some("shutdown"),
            Cause::NodeGone | Cause::OutOfService => Some("gc"),
            Cause::Rejected { .. } | Cause::Reboot | Cause::Owner | Cause::Deleted => None,
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cause::Taint { taint, tolerated: Some(time) } => {
                write!(f, "the {} toleration of {taint} ran out", time.max(&Span::ZERO))
            }
            Cause::Taint { taint, tolerated: None } => write!(f, "the taint {taint} is not tolerated"),
            Cause::Drain => f.write_str("the node is being drained"),
            Cause::ScaleDown => f.write_str("the autoscaler is removing the node"),
            Cause::Interruption => f.write_str("the cloud is taking the machine back"),
            Cause::Disrupted(reason) => reason.fmt(f),
            Cause::Overdue(reason) => write!(f, "{reason}, and its terminationGracePeriod is running out"),
            Cause::Preemption { by } => write!(f, "{by} has a higher priority, and needs the room"),
            Cause::Pressure { message, why, .. } => f.write_str(format!("{} {why}", message.trim()).trim()),
            Cause::Rejected { reason, message } => write!(f, "{reason}: {}", message.trim()),
            Cause::Shutdown => f.write_str("the machine is shutting down"),
            Cause::Reboot => f.write_str("its containers went with the reboot, and its restartPolicy is Never"),
            Cause::NodeGone => f.write_str("the Node is gone"),
            Cause::OutOfService => f.write_str("the node is out of service"),
            Cause::Owner | Cause::Deleted => f.write_str("it was deleted"),
        }
    }
}
