//! Watches a run, and keeps the facts that its outcome is made from.

mod budgets;
mod cost;
mod event;
mod harm;
mod health;
mod hindrance;
mod loops;
mod needs;
mod timeline;
mod track;
mod waiting;

use remuda_model::{Change, Cluster, NodeEvent, Pod, PodEvent, PodId, Time, WorkloadId};

use self::budgets::BrokenBudgets;
pub use self::budgets::{Breaker, BrokenBudget};
pub use self::cost::Account;
pub(crate) use self::cost::CostMeter;
pub use self::event::{Event, PodFact, PodRef, StepTaken};
pub use self::harm::{Delay, Harm, Share};
use self::health::Health;
pub use self::hindrance::{Hindrance, Obstacle};
pub use self::loops::Loop;
pub(crate) use self::loops::Loops;
use self::timeline::Timeline;
pub use self::track::{Track, TroubleBefore};
pub(crate) use self::waiting::is_awaited;
use crate::View;
use crate::kubelet::{KubeletEvent, KubeletReport};

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub timeline: Timeline,
    pub health: Health,
    pub(crate) loops: Loops,
    pub budgets: BrokenBudgets,
    pub most_nodes: usize,
    /// When a pod that is in no loop, or the set of nodes, last changed.
    pub(crate) last_news: Time,
}

impl Record {
    pub(crate) fn new(view: &View) -> Record {
        let (most_nodes, last_news) = (view.cluster.node_count(), view.now);
        Record { health: Health::new(view), most_nodes, last_news, ..Record::default() }
    }

    /// Takes the changes of one round, which are on the timeline already. `physical` are the pods that began or
    /// ceased to run with no change in the cluster.
    pub(crate) fn observe(&mut self, view: &View, changes: &[Change], physical: &[PodId]) {
        self.loops.observe(view.cluster, changes, view.now);
        for (node, owner) in std::mem::take(&mut self.timeline.thwarted) {
            self.loops.note_thwarted_scale_down(view.cluster, node, owner, view.now);
        }
        if self.last_news < view.now && changes.iter().any(|change| self.is_news(view.cluster, change)) {
            self.last_news = view.now;
        }
        let round = self.health.observe(view, changes, physical);
        self.budgets.observe(view, &round.unhealthy);
        self.most_nodes = self.most_nodes.max(peak_of_nodes(view.cluster, changes));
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
                if matches!(report.what, KubeletEvent::OomKilled { .. }) {
                    self.loops.note_oom_kill(cluster, pod, now);
                }
            }
            self.timeline.note_kubelet(cluster, &self.health, report, now);
        }
    }

    pub(crate) fn note_scalings(&mut self, scalings: Vec<crate::Scaled>, now: Time) {
        scalings.into_iter().for_each(|scaled| self.timeline.push(now, Event::Scaled(scaled.into())));
    }

    /// The workloads that were found to loop since this was last called.
    pub(crate) fn take_new_loops(&mut self) -> Vec<WorkloadId> {
        let found = self.loops.take_new();
        found.iter().for_each(|id| self.health.note_loop(*id));
        found
    }

    /// A step of the scenario is about to be taken.
    pub(crate) fn note_step(&mut self, step: StepTaken, is_fault: bool, now: Time) {
        self.timeline.push(now, Event::Step(step.into()));
        self.timeline.regrowths = 0;
        self.loops.note_step();
        self.last_news = now;
        if is_fault {
            self.note_fault(now);
        }
    }

    pub(crate) fn note_fault(&mut self, now: Time) {
        self.health.note_fault(now, false);
    }

    /// Call it each time that the cluster has come to rest.
    pub(crate) fn close_instant(&mut self, view: &View) {
        self.health.close_instant(view);
    }

    pub(crate) fn survey_trouble(&mut self, view: &View) {
        self.health.survey_trouble(view);
    }

    /// Whether a workload that is in no loop will come back, or lose a pod, merely by waiting.
    pub(crate) fn waits_for_timer(&self, view: &View) -> bool {
        let counts_down = |(id, pod): (PodId, &Pod)| {
            waiting::counts_down(view, id) && !self.loops.includes(view.cluster.top_owner(pod.owner))
        };
        let mut tainted = view.cluster.nodes().filter(|(_, node)| !node.taints.is_empty());
        self.health.recovering().any(|id| !self.loops.includes(id))
            || tainted.any(|(node, _)| view.cluster.tenants(node).any(counts_down))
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
