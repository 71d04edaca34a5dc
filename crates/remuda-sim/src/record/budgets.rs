//! Notes the budgets that are broken by what does not ask them.

use std::sync::Arc;

use imbl::OrdMap;
use remuda_engine::admission::budget;
use remuda_model::{Cause, Key, Pod, PodKey, Time, WorkloadKey};
use rustc_hash::FxHashMap;

use crate::View;

#[derive(Clone, Debug, Default)]
pub struct BrokenBudgets(OrdMap<Key, BrokenBudget>);

#[derive(Clone, Debug)]
pub struct BrokenBudget {
    pub budget: Key,
    pub at: Time,
    pub by: Breaker,
    /// The pod whose loss broke it.
    pub pod: PodKey,
    pub workload: WorkloadKey,
    /// As it broke, and at its lowest.
    pub healthy: u32,
    pub min_healthy: u32,
    pub desired_healthy: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Breaker {
    Taint,
    Pressure,
    Shutdown,
    Preemption,
    PodGc,
    Deletion,
    Crash,
    NodeFailure,
}

impl BrokenBudgets {
    /// Takes the pods that stopped counting as Ready in one round.
    pub(super) fn observe(&mut self, view: &View, unhealthy: &[(&Pod, WorkloadKey)]) {
        let mut budgets_by_shape = FxHashMap::default();
        let mut losses = FxHashMap::default();
        for (pod, workload) in unhealthy {
            let Some(breaker) = breaker_of(view, pod, *workload) else { continue };
            let budgets = budgets_by_shape
                .entry(Arc::as_ptr(&pod.shape))
                .or_insert_with(|| view.cluster.budgets_over(&pod.shape));
            for budget in budgets {
                losses.entry(budget.key).or_insert((0, *budget, *pod, *workload, breaker)).0 += 1;
            }
        }
        for (key, (lost, budget, pod, workload, by)) in losses {
            let status = budget::status(view.cluster, budget);
            if let Some(broken) = self.0.get_mut(&key) {
                broken.min_healthy = broken.min_healthy.min(status.healthy);
            } else if (status.healthy + 1..=status.healthy + lost).contains(&status.desired_healthy) {
                let (healthy, desired_healthy) = (status.healthy, status.desired_healthy);
                self.0.insert(
                    key,
                    BrokenBudget {
                        budget: key,
                        at: view.now,
                        by,
                        pod: pod.key(),
                        workload,
                        healthy,
                        min_healthy: healthy,
                        desired_healthy,
                    },
                );
            }
        }
    }

    /// By name.
    pub fn iter(&self) -> impl Iterator<Item = &BrokenBudget> {
        self.0.values()
    }
}

/// `None` for what asked the budget, and for the workload's own doing.
fn breaker_of(view: &View, pod: &Pod, workload: WorkloadKey) -> Option<Breaker> {
    let is_node_well = || pod.node.and_then(|name| view.cluster.node_named(name)).is_some_and(|node| node.is_ready());
    match pod.leaving.as_ref().map(|leaving| &leaving.cause) {
        Some(Cause::Drain | Cause::ScaleDown | Cause::Interruption | Cause::Disrupted(_) | Cause::Owner) => None,
        Some(Cause::Taint { .. }) => Some(Breaker::Taint),
        Some(Cause::Pressure { .. } | Cause::Rejected { .. }) => Some(Breaker::Pressure),
        Some(Cause::Shutdown) => Some(Breaker::Shutdown),
        Some(Cause::Reboot) => Some(Breaker::NodeFailure),
        Some(Cause::Preemption { .. }) => Some(Breaker::Preemption),
        Some(Cause::NodeGone | Cause::OutOfService) => Some(Breaker::PodGc),
        Some(Cause::Deleted) if !workload.is_lone_pod() && view.cluster.workload(pod.owner).is_none() => None,
        Some(Cause::Deleted | Cause::Overdue(_)) => Some(Breaker::Deletion),
        None if pod.is_finished() => None,
        None if is_node_well() => Some(Breaker::Crash),
        None => Some(Breaker::NodeFailure),
    }
}
