//! The Events that people look for, in the words of Kubernetes.

use remuda_model::{Cause, PodChange, Rules, WorkloadId, names};
use remuda_sim::outcome::Happening;
use serde_json::Value;

use super::Bridge;
use super::read::{self, POOLS};
use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Doc, Event, Key, Store};

const SCHEDULER: &str = names::DEFAULT_SCHEDULER;
const AUTOSCALER: &str = "cluster-autoscaler";
const WARNINGS: [&str; 9] = [
    "BackoffLimitExceeded",
    "DeadlineExceeded",
    "PodFailurePolicy",
    "FailedScheduling",
    "FailedCreate",
    "FailedAttachVolume",
    "Evicted",
    "OOMKilled",
    "FailedStep",
];

/// Nothing is said of an object that has no document.
pub(super) fn say(store: &mut Store, about: Option<Value>, source: &str, reason: &str, message: &str) {
    if let Some(about) = about {
        store.record(Event { about, warning: WARNINGS.contains(&reason), reason, message, source });
    }
}

pub(super) fn controller_of(kind: &str) -> String {
    format!("{}-controller", kind.trim_end_matches("Controller").to_lowercase())
}

fn pod(store: &Store, name: &str) -> Option<Value> {
    let (namespace, name) = name.split_once('/')?;
    store.get(Resource::PODS, &Key::new(namespace, name)).map(Doc::reference)
}

fn node(store: &Store, name: &str) -> Option<Value> {
    store.get(Resource::NODES, &Key::new("", name)).map(Doc::reference)
}

fn pool(store: &Store, name: &str) -> Option<Value> {
    store.list(POOLS, None).find(|doc| &*doc.key.name == name).map(Doc::reference)
}

impl Bridge {
    pub(super) fn report(&self, what: &Happening, store: &mut Store) {
        let subject = what.pod().and_then(|it| pod(store, &it.pod));
        match what {
            Happening::PodUnschedulable { message, .. } => say(store, subject, SCHEDULER, "FailedScheduling", message),
            Happening::PodNotReady(it)
                if it
                    .node
                    .and_then(|name| self.world.cluster().node_named(name.into()))
                    .is_some_and(|node| !node.is_ready()) =>
            {
                say(store, subject, "node-controller", "NodeNotReady", "Node is not ready");
            }
            Happening::NodeAdded { node: name, .. } => {
                let message = format!("Node {name} event: Registered Node {name} in Controller");
                say(store, node(store, name), "node-controller", "RegisteredNode", &message);
            }
            Happening::NodeCondition { node: name, kind, status } => {
                if let Some((source, reason)) = condition_news(kind, status) {
                    say(store, node(store, name), source, &reason, &format!("Node {name} status is now: {reason}"));
                }
            }
            Happening::ScaleUp { pool: name, pods, message, .. } => {
                say(store, pool(store, name), AUTOSCALER, "ScaledUpGroup", message);
                pods.iter().for_each(|name| say(store, pod(store, name), AUTOSCALER, "TriggeredScaleUp", message));
            }
            Happening::NoScaleUp { pods, message } => {
                pods.iter().for_each(|name| say(store, pod(store, name), AUTOSCALER, "NotTriggerScaleUp", message));
            }
            Happening::ScaleDown { pool: name, message, .. } => {
                say(store, pool(store, name), AUTOSCALER, "ScaleDown", message)
            }
            Happening::PoolState { pool: name, state, message } => {
                say(store, pool(store, name), AUTOSCALER, state, message)
            }
            Happening::Notice { reason, message, node: on, pod: of, pool: within, .. } => {
                let about = of.as_ref().and_then(|name| pod(store, name)).or_else(|| node(store, (*on)?));
                let about = about.or_else(|| pool(store, (*within)?));
                say(store, about, "remuda", reason, message);
            }
            _ => {}
        }
    }

    /// Said while the pod still has its document.
    pub(super) fn report_leaving(&self, change: &PodChange, cause: &Cause, store: &mut Store) {
        let (name, key) = (&change.name, change.key());
        let about = pod(store, &key.to_string());
        match cause {
            Cause::Taint { .. } => {
                // Upstream leaves the uid out, so `describe` does not show these.
                let mut about = about;
                about.iter_mut().for_each(|about| drop(about.unset("uid")));
                let message = format!("Marking for deletion Pod {key}");
                say(store, about, "taint-eviction-controller", "TaintManagerEviction", &message);
            }
            Cause::Preemption { by } => {
                let message = format!("Preempted by pod {by} on node {}", change.node.unwrap_or_default());
                say(store, about, SCHEDULER, "Preempted", &message);
            }
            Cause::Pressure { message, .. } => say(store, about, "kubelet", "Evicted", message),
            Cause::Rejected { reason, message } => say(store, about, "kubelet", reason, message),
            Cause::Owner => self.report_of_owner(change.owner, false, name, store),
            _ => {}
        }
    }

    pub(super) fn report_of_owner(&self, owner: WorkloadId, is_creation: bool, pod: &str, store: &mut Store) {
        let Some(owner) = self.world.cluster().workload(owner) else { return };
        let about = read::home_of(owner.key).and_then(|(resource, key)| store.get(resource, &key)).map(Doc::reference);
        let (reason, verb, done) = if is_creation {
            ("SuccessfulCreate", "create", "Created")
        } else {
            ("SuccessfulDelete", "delete", "Deleted")
        };
        let message = match owner.rules {
            Rules::StatefulSet(_) => format!("{verb} Pod {pod} in StatefulSet {} successful", owner.key.name),
            _ => format!("{done} pod: {pod}"),
        };
        say(store, about, &controller_of(&owner.key.kind), reason, &message);
    }
}

fn condition_news(kind: &str, status: &str) -> Option<(&'static str, String)> {
    match (kind, status) {
        (names::READY, "True") => Some(("kubelet", "NodeReady".into())),
        (names::READY, "False") => Some(("kubelet", "NodeNotReady".into())),
        (names::READY, _) => Some(("node-controller", "NodeNotReady".into())),
        (_, "Unknown") => None,
        _ => {
            super::render::kubelet_words(kind, status).map(|(reason, _)| ("kubelet", reason.replace("Kubelet", "Node")))
        }
    }
}
