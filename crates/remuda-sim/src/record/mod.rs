//! Watches a run, and keeps what its outcome is made from.

mod budgets;
mod harm;
mod health;
mod loops;
mod stuck;
mod timeline;
mod track;
mod waiting;
mod words;

use std::sync::Arc;

use remuda_engine::Engine;
use remuda_model::{Change, Cluster, IdMap, NodeEvent, Pod, PodEvent, PodId, Time, WorkloadId};

use self::budgets::BrokenBudgets;
use self::health::Health;
pub(crate) use self::loops::Loops;
pub(crate) use self::timeline::{Entry, PodFact, Timeline};
use crate::cloud::Cloud;
use crate::kubelet::{Happening, KubeletReport, Kubelets};
use crate::workloads::Workloads;

/// The message with which the scheduler turned each unbound pod away.
pub(crate) type Verdicts = IdMap<Pod, Arc<str>>;

/// All that the recorder may look at, physical truth included.
pub(crate) struct Scene<'a> {
    pub cluster: &'a Cluster,
    pub engine: &'a Engine,
    pub kubelets: &'a Kubelets,
    pub workloads: &'a Workloads,
    pub verdicts: &'a Verdicts,
    pub cloud: &'a Cloud,
    pub origin: Time,
    pub now: Time,
}

impl Scene<'_> {
    fn desired(&self, id: WorkloadId) -> u32 {
        self.cluster.workload(id).map_or(0, |_| self.workloads.desired(self.cluster, id))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Recorder {
    pub timeline: Timeline,
    pub health: Health,
    pub loops: Loops,
    pub budgets: BrokenBudgets,
    pub most_nodes: usize,
    /// When a pod that is in no loop, or the set of nodes, last changed.
    pub last_news: Time,
}

impl Recorder {
    pub(crate) fn new(scene: &Scene) -> Recorder {
        let (most_nodes, last_news) = (scene.cluster.node_count(), scene.now);
        Recorder { health: Health::new(scene), most_nodes, last_news, ..Recorder::default() }
    }

    /// Takes the changes of one round, which are on the timeline already. `physical` are the pods that began or
    /// ceased to run with no change in the cluster.
    pub(crate) fn observe(&mut self, scene: &Scene, changes: &[Change], physical: &[PodId]) {
        self.loops.observe(scene.cluster, changes, scene.now);
        for (node, owner) in std::mem::take(&mut self.timeline.thwarted) {
            self.loops.note_thwarted_scale_down(scene.cluster, node, owner, scene.now);
        }
        if self.last_news < scene.now && changes.iter().any(|change| self.is_news(scene.cluster, change)) {
            self.last_news = scene.now;
        }
        let round = self.health.observe(scene, changes, physical);
        self.budgets.observe(scene, &round.unhealthy);
        self.most_nodes = self.most_nodes.max(peak_of_nodes(scene.cluster, changes));
    }

    fn is_news(&self, cluster: &Cluster, change: &Change) -> bool {
        match change {
            // A pod that preempts in vain is nominated anew on each lap of its victims.
            Change::Pod(pod) => {
                !matches!(pod.what, PodEvent::Status | PodEvent::Unnominated(_) | PodEvent::Unschedulable)
                    && !self.loops.includes(cluster.top_owner(pod.owner))
            }
            Change::Node(node) => matches!(node.what, NodeEvent::Added | NodeEvent::Removed(_)),
            _ => false,
        }
    }

    pub(crate) fn note_kubelets(&mut self, cluster: &Cluster, reports: Vec<KubeletReport>, now: Time) {
        for report in reports {
            if let Some(pod) = report.pod {
                self.health.stir(pod);
                if matches!(report.what, Happening::OomKilled { .. }) {
                    self.loops.note_oom_kill(cluster, pod, now);
                }
            }
            self.timeline.note_kubelet(cluster, &self.health, report, now);
        }
    }

    /// The workloads that were found to loop since this was last called.
    pub(crate) fn take_new_loops(&mut self) -> Vec<WorkloadId> {
        let found = self.loops.take_new();
        found.iter().for_each(|id| self.health.note_loop(*id));
        found
    }

    /// A step of the scenario is about to be taken.
    pub(crate) fn note_step(&mut self, entry: Entry, is_fault: bool, now: Time) {
        self.timeline.push(now, entry);
        self.timeline.regrowths = 0;
        self.loops.note_step();
        self.last_news = now;
        if is_fault {
            self.health.note_fault(now, false);
        }
    }

    /// Call it each time that the cluster has come to rest.
    pub(crate) fn close_instant(&mut self, scene: &Scene) {
        self.health.close_instant(scene);
    }

    pub(crate) fn survey_trouble(&mut self, scene: &Scene) {
        self.health.survey_trouble(scene);
    }

    /// Whether a workload that is in no loop will come back, or lose a pod, merely by waiting.
    pub(crate) fn waits_for_timer(&self, scene: &Scene) -> bool {
        let counts_down = |(id, pod): (PodId, &Pod)| {
            waiting::counts_down(scene, id) && !self.loops.includes(scene.cluster.top_owner(pod.owner))
        };
        let mut tainted = scene.cluster.nodes().filter(|(_, node)| !node.taints.is_empty());
        self.health.recovering().any(|id| !self.loops.includes(id))
            || tainted.any(|(node, _)| scene.cluster.tenants(node).any(counts_down))
    }
}

/// Within one round a new node can join and an old one go, as in the roll of nodes that have nothing to evict.
fn peak_of_nodes(after: &Cluster, changes: &[Change]) -> usize {
    let undo = |nodes: &mut usize, change: &Change| {
        match change {
            Change::Node(node) if matches!(node.what, NodeEvent::Added) => *nodes = nodes.saturating_sub(1),
            Change::Node(node) if matches!(node.what, NodeEvent::Removed(_)) => *nodes += 1,
            _ => {}
        }
        Some(*nodes)
    };
    changes.iter().rev().scan(after.node_count(), undo).fold(after.node_count(), usize::max)
}
