//! Why a workload is short of a pod, in words.

use remuda_engine::admission::Refusal;
use remuda_model::{PodKey, Sym};
use remuda_sim::Trouble;
use remuda_sim::record::{self, Delay, Hindrance};
use schemars::JsonSchema;
use serde::Serialize;

use crate::advice::decision;

/// Why a workload is short of a pod.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Stuck {
    pub reason: Obstacle,
    /// As `namespace/name`.
    pub pod: Option<PodKey>,
    pub node: Option<Sym>,
    pub volume: Option<Sym>,
    /// Such as `db-0 stays Terminating on a silent node`.
    pub message: String,
    /// The change that was found to help, or else what its owner must decide.
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Obstacle {
    /// Its controller waits for a pod that no kubelet will confirm as stopped.
    StuckTerminating,
    /// Its controller waits for a pod whose object a finalizer keeps.
    Finalizer,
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
    /// A fail-closed admission webhook that matches the pod has no serving pod.
    Webhook,
    /// A ResourceQuota is full.
    Quota,
    /// The control plane is itself on the lost nodes, or has lost etcd's majority.
    ControlPlane,
    /// Something that its workload needs is down.
    Dependency,
    /// Its volume was on a node that is gone.
    DataLost,
    /// Its volume's CSI driver is not on its node, or that driver's controller is down.
    CsiDriver,
    /// Its node has another operating system than its image is for.
    OperatingSystem,
    /// The run ended while it was still on its way.
    Unfinished,
}

impl Obstacle {
    fn of(refusal: &Refusal) -> Obstacle {
        match refusal {
            Refusal::Webhook { .. } => Obstacle::Webhook,
            Refusal::Quota(_) => Obstacle::Quota,
            Refusal::ControlPlane => Obstacle::ControlPlane,
            _ => Obstacle::NotCreated,
        }
    }
}

impl Stuck {
    pub(crate) fn of(hindrance: Hindrance) -> Stuck {
        use record::Obstacle::*;
        let (hint, Hindrance { obstacle, pod, node, volume }) = (decision::for_hindrance(&hindrance), hindrance);
        let (name, place) = (pod.as_ref().map_or("", |pod| &pod.name), node.unwrap_or_default());
        let (reason, message) = match obstacle {
            StuckTerminating => (Obstacle::StuckTerminating, format!("{name} stays Terminating on a silent node")),
            Finalizer(finalizer) => {
                (Obstacle::Finalizer, format!("{name} stays Terminating until its finalizer {finalizer} is lifted"))
            }
            VolumeHeld { holder, .. } => {
                (Obstacle::VolumeHeld, format!("{name} waits for its volume, which is still attached to {holder}"))
            }
            NoRoom(Some(why)) => (Obstacle::NoRoom, format!("{name} fits on no node: {}", why.trim_end_matches('.'))),
            NoRoom(None) => (Obstacle::NoRoom, format!("{name} fits on no node")),
            Gated => (Obstacle::NotScheduled, format!("{name} has scheduling gates")),
            TaintBraked => {
                let why = "too many nodes are down, so Kubernetes taints no more of them";
                (Obstacle::TaintBraked, format!("{name} is not evicted from {place}: {why}"))
            }
            ToleratesForever => (Obstacle::ToleratesForever, format!("{name} tolerates its unreachable node for ever")),
            TiedToNode => (Obstacle::TiedToNode, format!("{name} can run only on {place}, which is down")),
            BarePod => (Obstacle::BarePod, format!("{name} is a bare pod, which nothing replaces")),
            JobFailed(failure) => (Obstacle::JobFailed, failure.to_string()),
            NotCreated(Some(Trouble::Refused { refusal: Refusal::ControlPlane, .. })) => {
                (Obstacle::ControlPlane, "no pod is made, since the control plane is down".into())
            }
            NotCreated(Some(ref trouble @ Trouble::Refused { ref refusal, .. })) => {
                (Obstacle::of(refusal), trouble.to_string())
            }
            NotCreated(Some(refusal)) => (Obstacle::NotCreated, refusal.to_string()),
            Refused(refusal) => {
                let fate = node.map_or("is not scheduled".into(), |node| format!("stays on {node}"));
                (Obstacle::of(&refusal), format!("{name} {fate}: {refusal}"))
            }
            Dependency(need) => (Obstacle::Dependency, format!("it needs {need}, which is down")),
            DataLost(volume) => (Obstacle::DataLost, format!("{name} had its volume {volume} on a node that is gone")),
            NoDriverOnNode(driver) => {
                (Obstacle::CsiDriver, format!("{name} is on {place}, which lacks the CSI driver {driver}"))
            }
            DriverDown(driver) => {
                (Obstacle::CsiDriver, format!("{name} waits for the controller of {driver}, which is down"))
            }
            WrongSystem => {
                (Obstacle::OperatingSystem, format!("{name} is on {place}, which has another operating system"))
            }
            NoNode => (Obstacle::TiedToNode, "no node is left that it may run on".into()),
            NotCreated(None) => (Obstacle::NotCreated, "its controller has not made another pod".into()),
            OomKilled => (Obstacle::Crashing, format!("{name} was killed for passing its memory limit")),
            Crashing(Some(why)) => (Obstacle::Crashing, format!("{name} is not Ready: {why}")),
            Crashing(None) => (Obstacle::Crashing, format!("{name} was not Ready when it was exported, and stays so")),
            Unfinished(Delay::JobBackOff) => (Obstacle::Unfinished, "its Job waits out a back-off".into()),
            Unfinished(delay) => (Obstacle::Unfinished, format!("{name} {}", on_its_way(delay))),
        };
        Stuck { reason, pod, node, volume, message, hint }
    }
}

fn on_its_way(delay: Delay) -> &'static str {
    match delay {
        Delay::Noticing => "is on a dead node that Kubernetes has yet to notice",
        Delay::WaitingForTaint => "waits for its dead node to be tainted",
        Delay::Toleration => "still tolerates its dead node",
        Delay::PodCollector => "waits for the pod collector",
        Delay::Stopping => "waits for a pod to stop",
        Delay::Volume => "waits for a volume",
        _ => "is still starting",
    }
}
