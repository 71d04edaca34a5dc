//! Says why a workload is short of a pod, and what to try.

use remuda_engine::schedule::reasons_by_node;
use remuda_model::{Key, Pod, PodId, Storage, Sym, WorkloadId, WorkloadKey};

use super::Scene;
use super::waiting::{self, Hindrance};
use crate::kubelet::Wait;
use crate::outcome::{Delay, Obstacle, Stuck, without_preemption};

const OUT_OF_SERVICE: &str = "once the machine is surely off, taint it node.kubernetes.io/out-of-service:NoExecute";

/// `pod` is the least advanced of those that it waits for.
pub(super) fn explain(scene: &Scene, id: WorkloadId, key: WorkloadKey, pod: Option<PodId>) -> Stuck {
    let of_pod = pod.and_then(|id| Some(of_pod(scene, id, scene.cluster.pod(id)?, waiting::of_pod(scene, id)?)));
    let podless = |reason, message, hint: Option<&str>| Stuck {
        reason,
        pod: key.is_lone_pod().then(|| Key { namespace: key.namespace, name: key.name }.to_string()),
        node: None,
        volume: None,
        message,
        hint: hint.map(str::to_owned),
    };
    if let Some(failure) = waiting::job_failure(scene, id) {
        let hint = "raise its backoffLimit, or give it a podFailurePolicy that ignores DisruptionTarget";
        return podless(Obstacle::JobFailed, failure.to_string(), Some(hint));
    }
    if let Some(refusal) = waiting::refusal(scene, id) {
        return podless(Obstacle::NotCreated, refusal.to_string(), None);
    }
    of_pod.unwrap_or_else(|| match waiting::without_pod(scene, id, key) {
        Some(Delay::JobBackOff) => podless(Obstacle::Unfinished, "its Job waits out a back-off".into(), None),
        Some(_) => {
            let message = format!("{} is a bare pod, which nothing replaces", key.name);
            podless(Obstacle::BarePod, message, Some("run it from a Deployment or a Job"))
        }
        None => podless(Obstacle::NotCreated, "its controller has not made another pod".into(), None),
    })
}

fn of_pod(scene: &Scene, id: PodId, pod: &Pod, Hindrance { delay, obstacle }: Hindrance) -> Stuck {
    let (mut node, mut volume) = (pod.node, None);
    let (name, place) = (&pod.name, pod.node.unwrap_or_default());
    let (message, hint) = match obstacle {
        Obstacle::StuckTerminating => (format!("{name} stays Terminating on a silent node"), OUT_OF_SERVICE.into()),
        Obstacle::VolumeHeld => {
            if let Some(Wait::Volume { held_by: Some(holder) }) = scene.kubelets.waits_for(scene.cluster, id) {
                (node, volume) = (Some(holder), held_volume(scene.cluster.storage(), pod, holder));
            }
            of_held_volume(scene, pod, node.unwrap_or_default())
        }
        Obstacle::NoRoom => (
            match scene.verdicts.get(id) {
                Some(verdict) => {
                    // The verdict is that of its last try, and the nodes may have changed since.
                    let current = reasons_by_node(scene.cluster, pod);
                    let why = current.as_deref().unwrap_or(without_preemption(verdict));
                    format!("{name} fits on no node: {}", why.trim_end_matches('.'))
                }
                None => format!("{name} fits on no node"),
            },
            "add a node that it fits on, or let a pool grow".into(),
        ),
        Obstacle::NotScheduled => (format!("{name} has scheduling gates"), "remove its gates".into()),
        Obstacle::TaintBraked => (
            format!(
                "{name} is not evicted from {place}: too many nodes are down, so Kubernetes taints no more of them"
            ),
            "once the machines are surely off, taint them node.kubernetes.io/out-of-service:NoExecute".into(),
        ),
        Obstacle::ToleratesForever => (
            format!("{name} tolerates its unreachable node for ever"),
            "give its toleration of node.kubernetes.io/unreachable a tolerationSeconds".into(),
        ),
        Obstacle::TiedToNode => (
            format!("{name} can run only on {place}, which is down"),
            format!("bring {place} back, or delete its Node"),
        ),
        Obstacle::Crashing => {
            let why = scene.cluster.workload(pod.owner).and_then(|owner| owner.broken);
            match (scene.kubelets.waits_for(scene.cluster, id), why) {
                (Some(Wait::BackOff), _) => {
                    (format!("{name} was killed for passing its memory limit"), "raise its memory limit".into())
                }
                (_, Some(why)) => (format!("{name} is not Ready: {why}"), String::new()),
                (_, None) => (format!("{name} was not Ready when it was exported, and stays so"), String::new()),
            }
        }
        _ => (format!("{name} {}", on_its_way(delay)), String::new()),
    };
    Stuck {
        reason: obstacle,
        pod: Some(pod.key().to_string()),
        node: node.as_ref().map(Sym::as_str),
        volume: volume.as_ref().map(Sym::as_str),
        message,
        hint: Some(hint).filter(|hint| !hint.is_empty()),
    }
}

fn held_volume(storage: &Storage, pod: &Pod, holder: Sym) -> Option<Sym> {
    let bound = |name: &Sym| storage.bound_volume(Key { namespace: pod.shape.namespace, name: *name });
    let is_there = |volume: &Sym| storage.attachments.get(&holder).is_some_and(|held| held.contains(volume));
    pod.shape.claims.iter().filter_map(bound).map(|volume| volume.name).min_by_key(|volume| !is_there(volume))
}

fn of_held_volume(scene: &Scene, pod: &Pod, holder: Sym) -> (String, String) {
    let message = format!("{} waits for its volume, which is still attached to {holder}", pod.name);
    match scene.cluster.node_id(holder).map(|node| scene.kubelets.is_silent(scene.cluster, node)) {
        Some(true) => (message, OUT_OF_SERVICE.replace("taint it", &format!("taint {holder}"))),
        Some(false) => (message, "give each pod a claim of its own, or use the strategy Recreate".into()),
        None => (message, String::new()),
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
