//! A world that is served to clients: it runs for as long as it is wanted, and tells what changed.

use remuda_engine::Settings;
use remuda_engine::schedule::Serves;
use remuda_load::Loaded;
use remuda_model::{Change, Cluster, NodeId, PodId, Sym, Time, WorkloadId, names};

use super::World;
use super::control::Control;
use crate::cost::CostMeter;
use crate::kubelet::Wait;
use crate::outcome::Event;
use crate::record::Recorder;
use crate::workloads::Trouble;

/// What the record keeps for an outcome grows with every change, and a served world never has an outcome.
const CHANGES_BETWEEN_FRESH_RECORDS: usize = 100_000;

#[derive(Clone, Debug, Default)]
pub(super) struct Tap {
    pub(super) changes: Vec<Change>,
    since_fresh_record: usize,
}

impl Control {
    pub(super) fn serving(mut self, serves: Serves) -> Control {
        self.engine.scheduler.iter_mut().for_each(|scheduler| scheduler.serves = serves);
        self
    }
}

impl World {
    /// As [`World::new`], but a pod that names another scheduler is left for it, and changes are kept for
    /// [`World::take_news`].
    pub fn served(loaded: Loaded, settings: Settings, seed: u64) -> World {
        let mut world = World::scheduling(loaded, settings, seed, Serves::Named(names::DEFAULT_SCHEDULER.into()));
        world.workloads.serve(world.now);
        World { tap: Some(Tap::default()), ..world }
    }

    /// As [`World::edit`], but no controller sees it before [`World::take_news`], so that many writes can be as one.
    pub fn write<T>(&mut self, write: impl FnOnce(&mut Cluster, Time) -> T) -> T {
        write(&mut self.cluster, self.now)
    }

    /// Lets the instant settle, and takes all that has happened since the last call. A limit that was met is lifted.
    pub fn take_news(&mut self) -> (Vec<Change>, Vec<Event>) {
        self.halted = None;
        if !self.cluster.changes().is_empty() {
            self.settle();
        }
        let events = if self.recorder.timeline.entries.is_empty() { Vec::new() } else { self.take_timeline() };
        let tap = self.tap.get_or_insert_default();
        let changes = std::mem::take(&mut tap.changes);
        tap.since_fresh_record += changes.len();
        if tap.since_fresh_record > CHANGES_BETWEEN_FRESH_RECORDS && self.cluster.changes().is_empty() {
            tap.since_fresh_record = 0;
            self.cost = CostMeter::new(&self.cluster, self.now);
            self.record(|recorder, scene| *recorder = Recorder::new(scene));
        }
        self.halted = None;
        (changes, events)
    }

    /// The message with which the scheduler last turned the pod away.
    pub fn verdict(&self, pod: PodId) -> Option<&str> {
        self.verdicts.get(pod).map(|message| &**message)
    }

    /// Why a bound pod's containers keep failing, as its status would say.
    pub fn crash_reason(&self, pod: PodId) -> Option<&'static str> {
        let broken = || self.cluster.workload(self.cluster.pod(pod)?.owner)?.broken;
        match self.kubelets.waits_for(&self.cluster, pod)? {
            Wait::Crashing => Some(broken().map_or("CrashLoopBackOff", |reason| reason.as_str())),
            Wait::BackOff => Some("CrashLoopBackOff"),
            _ => None,
        }
    }

    pub fn is_silent(&self, node: NodeId) -> bool {
        self.kubelets.is_silent(&self.cluster, node)
    }

    /// How many pods a topmost owner wants just now.
    pub fn desired(&self, workload: WorkloadId) -> u32 {
        self.workloads.desired(&self.cluster, workload)
    }

    /// Why a workload does not get what it asks for: the reason that Kubernetes gives, and a message.
    pub fn trouble(&self, workload: WorkloadId) -> Option<(&'static str, String)> {
        let trouble = self.workloads.trouble(workload)?;
        let reason = match &trouble {
            Trouble::Refused { pod, refusal } => {
                let subject = pod.as_ref().map_or("pods are".to_owned(), |name| format!("pods {name:?} is"));
                return Some(("FailedCreate", format!("{subject} forbidden: {refusal}")));
            }
            Trouble::TooManyPods { .. } => "FailedCreate",
            Trouble::ProgressDeadlineExceeded(_) => "ProgressDeadlineExceeded",
            Trouble::BackoffLimitExceeded { .. } => "BackoffLimitExceeded",
            Trouble::ActiveDeadlineExceeded(_) => "DeadlineExceeded",
            Trouble::PodFailurePolicy => "PodFailurePolicy",
        };
        Some((reason, trouble.to_string()))
    }

    /// The `controller-revision-hash` of the newest pods of a StatefulSet or DaemonSet.
    pub fn latest_revision(&self, workload: WorkloadId) -> Option<Sym> {
        self.workloads.latest_revision(workload)
    }

    /// The working set of each lasting container, as `usage` steps have it.
    pub fn pod_memory(&self, pod: PodId) -> Vec<(Sym, i64)> {
        self.kubelets.pod_memory(&self.cluster, pod)
    }

    /// The same for a node, with its pods.
    pub fn node_memory(&self, node: NodeId) -> i64 {
        self.kubelets.node_memory(&self.cluster, node)
    }
}
