//! Puts the timeline's entries into words.

use std::sync::Arc;

use remuda_engine::Report;
use remuda_engine::capacity::PoolReport;
use remuda_engine::drain::DrainReport;
use remuda_engine::lifecycle::LifecycleReport;
use remuda_engine::node_repair::RepairReport;
use remuda_model::{Cause, NodeChange, NodeEvent, Phase, Span, Sym, WorkloadKey};

use super::timeline::{Entry, PodFact, Subject};
use crate::outcome::{Happening, PodRef};

impl Entry {
    /// The workload that it is about, if it is about one.
    pub(crate) fn workload(&self) -> Option<WorkloadKey> {
        match self {
            Entry::Pod(subject, _) | Entry::Kubelet(_, Some(subject)) => subject.workload,
            Entry::Engine(_, workload) => *workload,
            _ => None,
        }
    }

    /// `workload` is the name of [`Entry::workload`], which many entries share.
    pub(crate) fn in_words(&self, workload: Option<Arc<str>>) -> Option<Happening> {
        Some(match self {
            Entry::Step { name, nodes, message } => {
                Happening::Step { step: name, nodes: nodes.iter().map(Sym::as_str).collect(), message: message.clone() }
            }
            Entry::Node(change) => of_node(change)?,
            Entry::Pod(Subject { pod, node, .. }, fact) => {
                of_pod(PodRef { pod: pod.to_string(), workload, node: text(*node) }, fact)
            }
            Entry::Engine(report, _) => match &**report {
                Report::Lifecycle(report) => notice(lifecycle_reason(report), report, None, None),
                Report::Repair(report) => notice(repair_reason(report), report, report.node(), None),
                Report::Drain(report) => of_drain(report, workload),
                Report::Pool(report) => of_pool(report),
            },
            Entry::Kubelet(report, subject) => Happening::Notice {
                reason: report.reason(),
                message: report.to_string(),
                node: text(report.node()),
                pod: subject.as_ref().map(|subject| subject.pod.to_string()),
                workload,
                pool: None,
            },
        })
    }
}

fn text(name: Option<Sym>) -> Option<&'static str> {
    name.as_ref().map(Sym::as_str)
}

fn notice(reason: &'static str, report: &impl ToString, node: Option<Sym>, pool: Option<Sym>) -> Happening {
    let (node, pool) = (text(node), text(pool));
    Happening::Notice { reason, message: report.to_string(), node, pod: None, workload: None, pool }
}

fn of_node(change: &NodeChange) -> Option<Happening> {
    let (node, pool) = (change.name.as_str(), text(change.pool));
    Some(match &change.what {
        NodeEvent::Added => Happening::NodeAdded { node, pool },
        NodeEvent::Removed(_) => Happening::NodeRemoved { node, pool },
        NodeEvent::Condition(kind, status) => {
            Happening::NodeCondition { node, kind: kind.as_str(), status: status.name() }
        }
        NodeEvent::TaintAdded(taint) => Happening::TaintAdded { node, taint: taint.to_string() },
        NodeEvent::TaintRemoved(taint) => Happening::TaintRemoved { node, taint: taint.to_string() },
        _ => return None,
    })
}

fn of_pod(pod: PodRef, fact: &PodFact) -> Happening {
    match fact {
        PodFact::Created => Happening::PodCreated(pod),
        PodFact::Scheduled => Happening::PodScheduled(pod),
        PodFact::Unschedulable(message) => Happening::PodUnschedulable { pod, message: message.clone() },
        PodFact::Ready => Happening::PodReady(pod),
        PodFact::NotReady => Happening::PodNotReady(pod),
        PodFact::Leaving(leaving) => match (&leaving.cause, leaving.cause.evictor()) {
            (cause, Some(by)) => Happening::PodEvicted { pod, by, message: why_it_goes(cause) },
            (cause @ Cause::Rejected { .. }, _) => Happening::PodRejected { pod, message: why_it_goes(cause) },
            _ => Happening::PodTerminating(pod),
        },
        PodFact::Finished(Phase::Succeeded) => Happening::PodSucceeded(pod),
        PodFact::Finished(_) => Happening::PodFailed(pod),
        PodFact::Deleted => Happening::PodDeleted(pod),
    }
}

fn why_it_goes(cause: &Cause) -> String {
    match cause {
        Cause::Taint { taint, tolerated: Some(time) } => {
            format!("the {} toleration of {taint} ran out", time.max(&Span::ZERO))
        }
        Cause::Taint { taint, tolerated: None } => format!("the taint {taint} is not tolerated"),
        Cause::Drain => "the node is being drained".into(),
        Cause::ScaleDown => "the autoscaler is removing the node".into(),
        Cause::Preemption { by } => format!("{by} has a higher priority, and needs the room"),
        Cause::Pressure { message, why } => format!("{} {why}", message.trim()).trim().into(),
        Cause::Rejected { reason, message } => format!("{reason}: {}", message.trim()),
        Cause::NodeGone => "the Node is gone".into(),
        Cause::OutOfService => "the node is out of service".into(),
        Cause::Owner | Cause::Deleted => "it was deleted".into(),
    }
}

fn lifecycle_reason(report: &LifecycleReport) -> &'static str {
    match report {
        LifecycleReport::BrakeOn { .. } | LifecycleReport::AllDown => "BrakeOn",
        LifecycleReport::BrakeOff { .. } | LifecycleReport::NotAllDown => "BrakeOff",
    }
}

fn repair_reason(report: &RepairReport) -> &'static str {
    match report {
        RepairReport::Acted { .. } => "RemedyApplied",
        RepairReport::Undid { .. } => "RemedyUndone",
        RepairReport::Held { .. } => "RemedyHeld",
        RepairReport::Stopped { .. } => "RemedyStopped",
        RepairReport::Resumed { .. } => "RemedyResumed",
    }
}

fn of_drain(report: &DrainReport, workload: Option<Arc<str>>) -> Happening {
    let reason = match report {
        DrainReport::EvictionBlocked { node, pod, budget, .. } => {
            let pod = PodRef { pod: pod.to_string(), workload, node: Some(node.as_str()) };
            return Happening::EvictionBlocked { pod, budget: budget.to_string(), message: report.to_string() };
        }
        DrainReport::Started { .. } => "DrainStarted",
        DrainReport::Loses { .. } | DrainReport::LosesVolumes { .. } => "DrainLoses",
        DrainReport::Leaves { .. } => "DrainLeaves",
        DrainReport::Refused { .. } => "DrainRefused",
        DrainReport::Stuck { .. } => "DrainStuck",
        DrainReport::Finished { .. } => "DrainFinished",
        DrainReport::TimedOut { .. } => "DrainTimedOut",
        DrainReport::Failed { .. } => "DrainFailed",
    };
    notice(reason, report, Some(report.node()), None)
}

fn of_pool(report: &PoolReport) -> Happening {
    let pods = || report.pods().iter().map(ToString::to_string).collect();
    let message = || report.to_string();
    match *report {
        PoolReport::ScaleUp { pool, from, to, .. } => {
            Happening::ScaleUp { pool: pool.as_str(), from, to, pods: pods(), message: message() }
        }
        PoolReport::NoScaleUp { .. } => Happening::NoScaleUp { pods: pods(), message: message() },
        PoolReport::ScaleDown { pool, from, to, .. } => {
            Happening::ScaleDown { pool: pool.as_str(), from, to, message: message() }
        }
        PoolReport::State { pool, ref state, .. } => {
            Happening::PoolState { pool: pool.as_str(), state: state.name(), message: message() }
        }
        _ => notice(report.reason(), report, report.node(), report.pool()),
    }
}
