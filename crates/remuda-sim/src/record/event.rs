//! What happened at one point of a run.

use std::sync::Arc;

use remuda_engine::Report;
use remuda_engine::schedule::Unschedulable;
use remuda_model::{Leaving, NodeChange, Phase, PodKey, Sym, WorkloadKey};

use crate::kubelet::KubeletReport;
use crate::scenario::{NodeStep, Step};

#[derive(Clone, Debug)]
pub enum Event {
    Step(Arc<StepTaken>),
    Node(NodeChange),
    Pod(PodRef, PodFact),
    /// With the workload that it is about, if any.
    Engine(Arc<Report>, Option<WorkloadKey>),
    Kubelet(Arc<KubeletReport>, Option<PodRef>),
    Scaled(Arc<crate::Scaled>),
}

#[derive(Clone, Debug)]
pub struct StepTaken {
    pub step: Step,
    /// Those that it struck.
    pub nodes: Vec<Sym>,
    /// The one that it deleted.
    pub pod: Option<PodKey>,
    pub message: String,
}

/// Enough of a pod to speak of it once it is gone.
#[derive(Clone, Debug)]
pub struct PodRef {
    pub key: PodKey,
    pub workload: Option<WorkloadKey>,
    pub node: Option<Sym>,
}

#[derive(Clone, Debug)]
pub enum PodFact {
    Created,
    Scheduled,
    Unschedulable(Arc<Unschedulable>),
    Ready,
    NotReady,
    Leaving(Arc<Leaving>),
    Finished(Phase),
    Deleted,
}

impl Event {
    /// The workload that it is about, if it is about one.
    pub fn workload(&self) -> Option<WorkloadKey> {
        match self {
            Event::Pod(pod, _) | Event::Kubelet(_, Some(pod)) => pod.workload,
            Event::Scaled(scaled) => Some(scaled.workload),
            Event::Engine(_, workload) => *workload,
            _ => None,
        }
    }

    pub fn report(&self) -> Option<&Report> {
        if let Event::Engine(report, _) = self { Some(report) } else { None }
    }

    pub fn step(&self) -> Option<&StepTaken> {
        if let Event::Step(taken) = self { Some(taken) } else { None }
    }
}

impl StepTaken {
    pub fn on_nodes(&self) -> Option<&NodeStep> {
        if let Step::OnNodes(_, step) = &self.step { Some(step) } else { None }
    }
}
