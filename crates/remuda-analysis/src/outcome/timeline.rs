//! The timeline's entries, which stay typed until they are written as JSON.

use remuda_engine::Report;
use remuda_engine::capacity::PoolReport;
use remuda_engine::drain::DrainReport;
use remuda_model::{Cause, Key, NodeChange, NodeEvent, Phase, PodKey, Sym, Taint, WorkloadKey};
use remuda_sim::record::{Event, PodFact};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::values::Seconds;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Event")]
pub struct Entry {
    pub at: Seconds,
    #[serde(flatten, serialize_with = "as_happening")]
    #[schemars(with = "Happening")]
    pub event: Event,
}

#[derive(Serialize, JsonSchema)]
struct PodRef {
    pod: PodKey,
    /// Null for a bare or static pod.
    workload: Option<WorkloadKey>,
    /// Null while it is unbound.
    node: Option<Sym>,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "event")]
enum Happening {
    /// A step of the scenario. `step` is its name, such as `fail`, and `nodes` are those that it struck.
    Step {
        step: &'static str,
        nodes: Vec<Sym>,
        message: String,
    },
    NodeCondition {
        node: Sym,
        #[serde(rename = "type")]
        kind: Sym,
        status: &'static str,
    },
    TaintAdded {
        node: Sym,
        taint: Taint,
    },
    TaintRemoved {
        node: Sym,
        taint: Taint,
    },
    #[serde(rename_all = "camelCase")]
    NodeAdded {
        node: Sym,
        pool: Option<Sym>,
        instance_type: Option<Sym>,
        /// `on-demand` or `spot`.
        capacity_type: &'static str,
    },
    NodeRemoved {
        node: Sym,
        pool: Option<Sym>,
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
        message: String,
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
        budget: Key,
        message: String,
    },
    /// An autoscaler changed a workload's replicas.
    Scaled {
        workload: WorkloadKey,
        from: u32,
        to: u32,
        message: String,
    },
    ScaleUp {
        pool: Sym,
        from: u32,
        to: u32,
        /// The pending pods that caused it.
        pods: Vec<PodKey>,
        message: String,
    },
    /// Like pods for which no pool grows.
    NoScaleUp {
        pods: Vec<PodKey>,
        message: String,
    },
    ScaleDown {
        pool: Sym,
        from: u32,
        to: u32,
        message: String,
    },
    PoolState {
        pool: Sym,
        state: &'static str,
        message: String,
    },
    /// Anything else that a controller, a kubelet or the cloud has to say, such as `OOMKilled`.
    Notice {
        reason: &'static str,
        message: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        node: Option<Sym>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pod: Option<PodKey>,
        #[serde(skip_serializing_if = "Option::is_none")]
        workload: Option<WorkloadKey>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pool: Option<Sym>,
    },
}

fn as_happening<S: Serializer>(event: &Event, serializer: S) -> Result<S::Ok, S::Error> {
    let workload = event.workload().filter(|key| !key.is_lone_pod());
    let happening = match event {
        Event::Step(taken) => Some(Happening::Step {
            step: taken.step.name(),
            nodes: taken.nodes.clone(),
            message: taken.message.clone(),
        }),
        Event::Scaled(it) => {
            Some(Happening::Scaled { workload: it.workload, from: it.from, to: it.to, message: it.to_string() })
        }
        Event::Node(change) => of_node(change),
        Event::Pod(pod, fact) => Some(of_pod(PodRef { pod: pod.key.clone(), workload, node: pod.node }, fact)),
        Event::Engine(report, _) => Some(of_report(report, workload)),
        Event::Kubelet(report, pod) => Some(Happening::Notice {
            reason: report.reason(),
            message: report.to_string(),
            node: Some(report.node),
            pod: pod.as_ref().map(|pod| pod.key.clone()),
            workload,
            pool: None,
        }),
    };
    happening.serialize(serializer)
}

fn of_node(&NodeChange { name: node, pool, ref what, ref added, .. }: &NodeChange) -> Option<Happening> {
    Some(match *what {
        NodeEvent::Added => {
            let added = added.as_ref()?;
            Happening::NodeAdded {
                node,
                pool,
                instance_type: added.instance_type(),
                capacity_type: added.capacity_type().name(),
            }
        }
        NodeEvent::Removed(_) => Happening::NodeRemoved { node, pool },
        NodeEvent::Condition(kind, status) => Happening::NodeCondition { node, kind, status: status.name() },
        NodeEvent::TaintAdded(taint) => Happening::TaintAdded { node, taint },
        NodeEvent::TaintRemoved(taint) => Happening::TaintRemoved { node, taint },
        _ => return None,
    })
}

fn of_pod(pod: PodRef, fact: &PodFact) -> Happening {
    match fact {
        PodFact::Created => Happening::PodCreated(pod),
        PodFact::Scheduled => Happening::PodScheduled(pod),
        PodFact::Unschedulable(message) => Happening::PodUnschedulable { pod, message: message.to_string() },
        PodFact::Ready => Happening::PodReady(pod),
        PodFact::NotReady => Happening::PodNotReady(pod),
        PodFact::Leaving(leaving) => match (&leaving.cause, leaving.cause.evictor()) {
            (cause, Some(by)) => Happening::PodEvicted { pod, by, message: cause.to_string() },
            (cause @ Cause::Rejected { .. }, _) => Happening::PodRejected { pod, message: cause.to_string() },
            _ => Happening::PodTerminating(pod),
        },
        PodFact::Finished(Phase::Succeeded) => Happening::PodSucceeded(pod),
        PodFact::Finished(_) => Happening::PodFailed(pod),
        PodFact::Deleted => Happening::PodDeleted(pod),
    }
}

fn of_report(report: &Report, workload: Option<WorkloadKey>) -> Happening {
    let message = report.to_string();
    match *report {
        Report::Drain(DrainReport::EvictionBlocked { node, ref pod, budget, .. }) => {
            Happening::EvictionBlocked { pod: PodRef { pod: pod.clone(), workload, node: Some(node) }, budget, message }
        }
        Report::Pool(PoolReport::ScaleUp { pool, from, to, ref pods, .. }) => {
            Happening::ScaleUp { pool, from, to, pods: pods.clone(), message }
        }
        Report::Pool(PoolReport::NoScaleUp { ref pods, .. }) => Happening::NoScaleUp { pods: pods.clone(), message },
        Report::Pool(PoolReport::ScaleDown { pool, from, to, .. }) => Happening::ScaleDown { pool, from, to, message },
        Report::Pool(PoolReport::State { pool, ref state, .. }) => {
            Happening::PoolState { pool, state: state.name(), message }
        }
        _ => {
            let (reason, node, pool) = (report.reason(), report.node(), report.pool());
            Happening::Notice { reason, message, node, pod: None, workload: None, pool }
        }
    }
}
