//! The Events that people look for, in the words of Kubernetes.

use remuda_engine::Report;
use remuda_engine::capacity::PoolReport;
use remuda_engine::drain::DrainReport;
use remuda_model::{Cause, NodeEvent, PodChange, PodKey, Rules, WorkloadId, names};
use remuda_sim::record::{self, PodFact};
use remuda_sim::{Detection, KubeletEvent, Scaled};
use serde_json::Value;

use super::Bridge;
use super::karpenter::NODE_POOLS;
use super::read::POOLS;
use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Doc, Event, Store};

const SCHEDULER: &str = names::DEFAULT_SCHEDULER;
const AUTOSCALER: &str = "cluster-autoscaler";
const WARNINGS: [&str; 11] = [
    "FailedIndexes",
    "MaxFailedIndexesExceeded",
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

fn pod(store: &Store, key: &PodKey) -> Option<Value> {
    store.find(Resource::PODS, &key.namespace, &key.name).map(Doc::reference)
}

fn node(store: &Store, name: &str) -> Option<Value> {
    store.find(Resource::NODES, "", name).map(Doc::reference)
}

fn pool(store: &Store, name: &str) -> Option<Value> {
    store.list(POOLS, None).chain(store.list(NODE_POOLS, None)).find(|doc| &*doc.key.name == name).map(Doc::reference)
}

impl Bridge {
    pub(super) fn report(&self, event: &record::Event, store: &mut Store) {
        let is_unready = |name| self.world.cluster().node_named(name).is_some_and(|node| !node.is_ready());
        match event {
            record::Event::Pod(it, PodFact::Unschedulable(message)) => {
                say(store, pod(store, &it.key), SCHEDULER, "FailedScheduling", &message.to_string())
            }
            record::Event::Pod(it, PodFact::NotReady) if it.node.is_some_and(is_unready) => {
                say(store, pod(store, &it.key), "node-controller", "NodeNotReady", "Node is not ready")
            }
            record::Event::Node(change) => {
                let (name, about) = (change.name, node(store, &change.name));
                if let NodeEvent::Added = change.what {
                    let message = format!("Node {name} event: Registered Node {name} in Controller");
                    say(store, about, "node-controller", "RegisteredNode", &message);
                } else if let NodeEvent::Condition(kind, status) = change.what
                    && let Some((source, reason)) = condition_news(&kind, status.name())
                {
                    say(store, about, source, &reason, &format!("Node {name} status is now: {reason}"));
                }
            }
            record::Event::Scaled(scaled) => {
                let Scaled { autoscaler: (kind, key), to, .. } = **scaled;
                let about = store.find(Resource::named(kind.plural(), kind.group()), &key.namespace, &key.name);
                let message = format!("New size: {to}");
                say(store, about.map(Doc::reference), "horizontal-pod-autoscaler", "SuccessfulRescale", &message);
            }
            record::Event::Engine(report, _) => say_report(report, store),
            record::Event::Kubelet(report, _) if let KubeletEvent::Detected(found) = &report.what => {
                if let Some(about) = node(store, &report.node) {
                    let Detection { source, reason, message, .. } = found;
                    store.record(Event { about, warning: true, reason, message, source });
                }
            }
            record::Event::Kubelet(report, of) => {
                let about = of.as_ref().and_then(|it| pod(store, &it.key)).or_else(|| node(store, &report.node));
                say(store, about, "remuda", report.reason(), &report.to_string());
            }
            record::Event::Pod(..) | record::Event::Step(_) => {}
        }
    }

    /// Said while the pod still has its document.
    pub(super) fn report_leaving(&self, change: &PodChange, cause: &Cause, store: &mut Store) {
        let (name, key) = (&change.name, change.key());
        let mut about = pod(store, &key);
        match cause {
            Cause::Taint { .. } => {
                // Upstream leaves the uid out, so `describe` does not show these.
                if let Some(about) = &mut about {
                    about.unset("uid");
                }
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
        let about = self.doc_of(owner, store).map(Doc::reference);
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

fn say_report(report: &Report, store: &mut Store) {
    let (source, reason) = match report {
        Report::Drain(DrainReport::EvictionBlocked { .. }) => return,
        _ if report.pool().is_some_and(|name| store.find(NODE_POOLS, "", &name).is_some()) => {
            ("karpenter", report.reason())
        }
        Report::Pool(PoolReport::State { state, .. }) => (AUTOSCALER, state.name()),
        Report::Pool(PoolReport::ScaleUp { .. } | PoolReport::ScaleDown { .. } | PoolReport::NoScaleUp { .. }) => {
            (AUTOSCALER, report.reason())
        }
        _ => ("remuda", report.reason()),
    };
    let about = report.node().and_then(|name| node(store, &name)).or_else(|| pool(store, &report.pool()?));
    let message = report.to_string();
    say(store, about, source, reason, &message);
    if let Report::Pool(report) = report {
        report.pods().iter().for_each(|key| say(store, pod(store, key), source, report.reason_for_pods(), &message));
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
