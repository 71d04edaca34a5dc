//! A pod's status, as its scheduler and its kubelet would write it.

use remuda_model::{Cause, Phase, Pod, PodId, names};
use serde_json::{Value, json};

use super::{condition_of, set_condition, truth};
use crate::json::Json;
use crate::kinds;
use crate::world::Bridge;

const STATUSES: [(&str, &str); 2] =
    [("spec.initContainers", "status.initContainerStatuses"), ("spec.containers", "status.containerStatuses")];

impl Bridge {
    pub(super) fn write_pod_status(&self, id: PodId, pod: &Pod, document: &mut Value) {
        let is_current = containers_are_current(pod, document);
        document.set("status.phase", pod.phase.name());
        document.set("status.nominatedNodeName", pod.nominated.map(|node| node.as_str()));
        if !document.has("status.qosClass") {
            document.set("status.qosClass", kinds::qos_class(document.at("spec")));
        }
        self.write_departure(pod, document);
        let Some(node) = pod.node else { return self.write_wait(id, pod, document) };
        let address = self.addresses.get(&node).map(String::as_str);
        let bound = self.stamp(pod.bound.unwrap_or(pod.created));
        let is_refused = pod.leaving.as_ref().is_some_and(|leaving| matches!(leaving.cause, Cause::Rejected { .. }));
        // Until a kubelet has seen it, there is no more to say.
        let is_seen = pod.phase != Phase::Pending
            || self.world.cluster().host(id).is_some_and(|host| !self.world.view().is_silent(host));
        if is_seen && !is_refused {
            document.fill("status.startTime", pod.started.map_or(bound.clone(), |time| self.stamp(time)));
            write_addresses(id, pod, address, document);
            if !is_current {
                self.write_containers(id, pod, document);
            }
            self.write_readiness(pod, &bound, is_current, document);
        }
        set_condition(document, ("PodScheduled", "True"), ("", ""), &bound);
    }

    /// Another scheduler writes its own verdict.
    fn write_wait(&self, id: PodId, pod: &Pod, document: &mut Value) {
        if let Some(message) = self.world.view().verdict(id).filter(|_| pod.unschedulable) {
            let since = self.stamp(pod.created);
            set_condition(document, ("PodScheduled", "False"), ("Unschedulable", &message.to_string()), &since);
        }
    }

    fn write_departure(&self, pod: &Pod, document: &mut Value) {
        let Some(leaving) = &pod.leaving else { return };
        if let Cause::Rejected { reason, message } = &leaving.cause {
            document.set("status.reason", &**reason);
            document.set("status.message", &**message);
        }
        let words = match &leaving.cause {
            Cause::Taint { .. } => ("DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint"),
            Cause::Drain | Cause::ScaleDown | Cause::Interruption | Cause::Disrupted(_) => {
                ("EvictionByEvictionAPI", "Eviction API: evicting")
            }
            Cause::Preemption { .. } => {
                ("PreemptionByScheduler", "default-scheduler: preempting to accommodate a higher priority pod")
            }
            Cause::NodeGone => ("DeletionByPodGC", "PodGC: node no longer exists"),
            Cause::Pressure { message, is_for_own_limit, .. } => {
                let has_failed = pod.phase == Phase::Failed;
                document.set("status.reason", has_failed.then_some("Evicted"));
                document.set("status.message", has_failed.then_some(&**message));
                if *is_for_own_limit {
                    return;
                }
                ("TerminationByKubelet", &**message)
            }
            Cause::Shutdown => {
                let message = "Pod was terminated in response to imminent node shutdown.";
                document.set("status.reason", (pod.phase == Phase::Failed).then_some("Terminated"));
                document.set("status.message", (pod.phase == Phase::Failed).then_some(message));
                ("TerminationByKubelet", message)
            }
            _ => return,
        };
        set_condition(document, ("DisruptionTarget", "True"), words, &self.stamp(leaving.since));
    }

    /// When a node falls silent only Ready changes, so its pods go on showing `1/1`.
    fn write_readiness(&self, pod: &Pod, bound: &str, is_current: bool, document: &mut Value) {
        let since = self.stamp(pod.ready_changed);
        let reason = match pod.phase {
            _ if pod.ready => "",
            Phase::Succeeded => "PodCompleted",
            Phase::Failed => "PodFailed",
            _ if is_current => "",
            _ => "ContainersNotReady",
        };
        let (ready, running) = (truth(pod.ready), truth(pod.phase == Phase::Running));
        if !is_current {
            set_condition(document, ("PodReadyToStartContainers", running), ("", ""), &since);
            set_condition(document, ("Initialized", "True"), ("", ""), bound);
            set_condition(document, (names::READY, ready), (reason, ""), &since);
            set_condition(document, ("ContainersReady", ready), (reason, ""), &since);
        } else if condition_of(document, names::READY).is_none_or(|held| held.text("status") != ready) {
            set_condition(document, (names::READY, ready), (reason, ""), &since);
        }
    }

    fn write_containers(&self, id: PodId, pod: &Pod, document: &mut Value) {
        let now = self.stamp(self.world.now());
        let started = document.text("status.startTime").to_owned();
        let ended = |code: i32, reason: &str, at: &str| json!({"terminated": {"exitCode": code, "reason": reason, "startedAt": started, "finishedAt": at}});
        let vanished = |at: &str| ended(255, "Unknown", at);
        // A restart is for memory or for a reboot.
        let killed =
            |at: &str| if self.world.view().was_oom_killed(id) { ended(137, "OOMKilled", at) } else { vanished(at) };
        let state = match pod.phase {
            Phase::Succeeded => ended(0, "Completed", &now),
            Phase::Failed if pod.leaving.is_none() && document.text("status.reason").is_empty() => {
                ended(1, "Error", &now)
            }
            Phase::Failed if pod.leaving.as_ref().is_some_and(|leaving| leaving.cause == Cause::Reboot) => {
                vanished(&now)
            }
            Phase::Failed => ended(137, "Error", &now),
            _ if pod.containers_running || pod.ready => {
                json!({"running": {"startedAt": if pod.restarts > 0 { &now } else { &started }}})
            }
            _ => json!({"waiting": {"reason": self.world.view().crash_reason(id).unwrap_or("ContainerCreating")}}),
        };
        for (containers, statuses) in STATUSES {
            let one = |container: &Value| {
                let is_done = containers != "spec.containers" && container.text("restartPolicy") != "Always";
                let old = document.list(statuses).iter().find(|old| old.at("name") == container.at("name"));
                let restarts = if is_done { 0 } else { pod.restarts };
                let last = match old {
                    Some(old) if old.int("restartCount") < restarts.into() => killed(&now),
                    _ => old.map_or(json!({}), |old| old.at("lastState").clone()),
                };
                json!({
                    "name": container.at("name"), "image": container.at("image"), "imageID": "", "restartCount": restarts,
                    "ready": pod.ready || is_done, "started": !is_done && state.has("running"), "lastState": last,
                    "state": if is_done { ended(0, "Completed", &started) } else { state.clone() },
                })
            };
            let written = document.list(containers).iter().map(one).collect();
            document.set_list(statuses, written);
        }
    }
}

/// An export tells more of each container than the world knows, and that is kept for as long as it fits.
fn containers_are_current(pod: &Pod, document: &Value) -> bool {
    let all = || STATUSES.iter().flat_map(|(_, statuses)| document.list(statuses));
    let main = document.list("status.containerStatuses");
    !main.is_empty()
        && document.text("status.phase") == pod.phase.name()
        && all().any(|container| container.has("state.running")) == (pod.containers_running || pod.ready)
        && all().map(|container| container.int("restartCount")).max() == Some(pod.restarts.into())
        && (!pod.ready || main.iter().all(|container| container.flag("ready")))
}

fn write_addresses(id: PodId, pod: &Pod, host: Option<&str>, document: &mut Value) {
    if let Some(host) = host.filter(|_| !document.has("status.hostIP")) {
        document.set("status.hostIP", host);
        document.set("status.hostIPs", json!([{"ip": host}]));
    }
    if pod.phase != Phase::Pending && !document.has("status.podIP") {
        let number = id.index();
        let own = format!("10.{}.{}.{}", 128 + number / 250 / 256, number / 250 % 256, number % 250 + 2);
        let address = host.filter(|_| pod.shape.spec.host_network).unwrap_or(&own);
        document.set("status.podIP", address);
        document.set("status.podIPs", json!([{"ip": address}]));
    }
}
