//! Notes the budgets that are broken by what does not ask them.

use std::sync::Arc;

use imbl::OrdMap;
use remuda_engine::admission::budget;
use remuda_model::{Cause, Key, Pod, WorkloadKey};
use rustc_hash::FxHashMap;

use super::Scene;
use crate::outcome::{BrokenBudget, Seconds, workload_name};

#[derive(Clone, Debug, Default)]
pub(crate) struct BrokenBudgets(OrdMap<Key, (WorkloadKey, BrokenBudget)>);

impl BrokenBudgets {
    /// Takes the pods that stopped counting as Ready in one round.
    pub(super) fn observe(&mut self, scene: &Scene, unhealthy: &[(&Pod, WorkloadKey)]) {
        let mut budgets_by_shape = FxHashMap::default();
        let mut losses = FxHashMap::default();
        for (pod, workload) in unhealthy {
            let Some(breaker) = breaker_of(scene, pod, *workload) else { continue };
            let budgets = budgets_by_shape
                .entry(Arc::as_ptr(&pod.shape))
                .or_insert_with(|| scene.cluster.budgets_over(&pod.shape));
            for budget in budgets {
                losses.entry(budget.key).or_insert((0, *budget, *pod, *workload, breaker)).0 += 1;
            }
        }
        for (key, (lost, budget, pod, workload, (by, words))) in losses {
            let status = budget::status(scene.cluster, budget);
            if let Some((_, broken)) = self.0.get_mut(&key) {
                broken.min_healthy = broken.min_healthy.min(status.healthy);
            } else if (status.healthy + 1..=status.healthy + lost).contains(&status.desired_healthy) {
                let broken = BrokenBudget {
                    budget: key.to_string(),
                    at: Seconds(scene.now - scene.origin),
                    by,
                    pod: pod.key().to_string(),
                    workload: workload_name(workload),
                    min_healthy: status.healthy,
                    desired_healthy: status.desired_healthy,
                    message: format!(
                        "{words} broke the budget {key}, leaving {} healthy of the {} it asks for: budgets hold back \
                         only drains and scale-downs",
                        status.healthy, status.desired_healthy
                    ),
                };
                self.0.insert(key, (workload, broken));
            }
        }
    }

    /// By name, each with the workload whose pod broke it.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &(WorkloadKey, BrokenBudget)> {
        self.0.values()
    }
}

/// `None` for what asked the budget, and for the workload's own doing.
fn breaker_of(scene: &Scene, pod: &Pod, workload: WorkloadKey) -> Option<(&'static str, &'static str)> {
    let is_node_well = || pod.node.and_then(|name| scene.cluster.node_named(name)).is_some_and(|node| node.is_ready());
    match pod.leaving.as_ref().map(|leaving| &leaving.cause) {
        Some(Cause::Drain | Cause::ScaleDown | Cause::Owner) => None,
        Some(Cause::Taint { .. }) => Some(("taint", "an eviction by taint")),
        Some(Cause::Pressure { .. } | Cause::Rejected { .. }) => Some(("pressure", "a kubelet's eviction")),
        Some(Cause::Preemption { .. }) => Some(("preemption", "preemption")),
        Some(Cause::NodeGone | Cause::OutOfService) => Some(("gc", "the pod collector")),
        Some(Cause::Deleted) if !workload.is_lone_pod() && scene.cluster.workload(pod.owner).is_none() => None,
        Some(Cause::Deleted) => Some(("delete", "deleting a pod")),
        None if pod.is_finished() => None,
        None if is_node_well() => Some(("crash", "a crash")),
        None => Some(("failure", "a node's failure")),
    }
}
