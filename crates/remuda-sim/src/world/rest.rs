//! Brings manifests to rest before time 0. No time passes, and nothing is recorded.

use crate::Guesses;
use remuda_engine::schedule::Serves;
use remuda_engine::{Enabled, Settings};
use remuda_model::{Cluster, PodId, Rules, Time, WorkloadId};
use rustc_hash::FxHashSet;

use super::control::Control;
use crate::controllers::workloads::Workloads;
use crate::kubelet::Kubelets;
use crate::limits::{MOST_CHANGES_AT_REST, MOST_ROUNDS_IN_AN_INSTANT};
use crate::record::Loops;
use crate::{Part, Tick};

pub(super) struct Rest<'a> {
    pub cluster: &'a mut Cluster,
    pub workloads: &'a mut Workloads,
    pub kubelets: &'a mut Kubelets,
    pub settings: &'a Settings,
    pub guesses: &'a mut Guesses,
    pub start: Time,
    pub seed: u64,
    pub serves: Serves,
}

impl Rest<'_> {
    /// Makes and places the pods of `manifests`, and leaves every other pod as it is. False if that met a limit.
    pub(super) fn bring_about(mut self, manifests: &[WorkloadId]) -> bool {
        self.cluster.take_changes();
        let mut control = self.scheduler_for(manifests);
        self.workloads.limit_to(Some(manifests));
        // All the pods are made before any is placed, so that they go in by priority and none is preempted for nothing.
        let is_at_rest = self.settle(None) && self.settle(Some(&mut control));
        self.workloads.limit_to(None);
        self.cluster.take_changes();
        self.kubelets.take_physical_changes();
        self.kubelets.take_reports();
        is_at_rest
    }

    fn scheduler_for(&self, manifests: &[WorkloadId]) -> Control {
        let mut control =
            Control::new(Enabled { scheduler: true, ..Enabled::default() }, self.seed).serving(self.serves);
        if let Some(scheduler) = &mut control.engine.scheduler {
            let manifests: FxHashSet<_> = manifests.iter().copied().collect();
            let given = self.cluster.pods().filter(|(_, pod)| !manifests.contains(&pod.owner));
            let (unbound, bound): (Vec<_>, Vec<_>) = given.partition(|(_, pod)| pod.node.is_none());
            unbound.into_iter().for_each(|(id, _)| scheduler.hold(id));
            // Nothing would replace a bare pod, so its preemption has to come after time 0, where it is seen.
            let bare = self.cluster.pods().filter(|(_, pod)| *self.cluster.rules_of(pod) == Rules::Bare);
            scheduler.spare(bound.into_iter().chain(bare).map(|(id, _)| id));
        }
        control
    }

    fn settle(&mut self, mut control: Option<&mut Control>) -> bool {
        let (mut loops, mut changes_seen) = (Loops::default(), 0);
        for round in 0..MOST_ROUNDS_IN_AN_INSTANT {
            let changes = self.cluster.take_changes();
            changes_seen += changes.len();
            if round > 0 && changes.is_empty() || changes_seen > MOST_CHANGES_AT_REST {
                return changes.is_empty();
            }
            loops.observe(self.cluster, &changes, self.start);
            loops.take_new().into_iter().for_each(|id| self.workloads.slow_down(id));
            let (now, origin, settings) = (self.start, self.start, self.settings);
            let resync = round == 0 && control.is_none();
            let mut tick = Tick {
                cluster: self.cluster,
                changes: &changes,
                now,
                origin,
                resync,
                resting: true,
                settings,
                guesses: self.guesses,
            };
            self.workloads.step(&mut tick);
            if let Some(control) = &mut control {
                tick.resync = round == 0;
                control.step(&mut tick);
                self.kubelets.step(&mut tick);
            }
        }
        false
    }
}

/// What an export recorded of the past would be stale in a simulation, which counts and asks for itself.
pub(super) fn forget_verdicts(cluster: &mut Cluster) {
    let budgets: Vec<_> = cluster.budgets().filter(|budget| budget.recorded_allowance.is_some()).cloned().collect();
    for mut budget in budgets {
        budget.recorded_allowance = None;
        cluster.set_budget(budget);
    }
    let unbound: Vec<PodId> = cluster.unbound_pods().map(|(id, _)| id).collect();
    unbound.into_iter().for_each(|id| cluster.update_pod(id, |pod| pod.unschedulable = false));
    cluster.take_changes();
}
