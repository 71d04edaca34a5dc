//! PodDisruptionBudgets, counted pod by pod. Each of the random ones covers one workload.

use remuda_model::{Budget, BudgetLimit, Cluster, CountOrPercent, Pod, PodId};

use crate::{Verdict, demand};

pub(crate) fn check_eviction(cluster: &Cluster, id: PodId) -> Verdict {
    let Some(pod) = cluster.pod(id).filter(|pod| pod.is_healthy()) else { return Ok(()) };
    let covers = |budget: &Budget, pod: &Pod| budget.selector.as_ref().unwrap().matches(&pod.shape.labels);
    let replicas = cluster.workload(cluster.top_owner(pod.owner)).map_or(0, |owner| owner.replicas);
    let count = |amount| match amount {
        CountOrPercent::Count(count) => count,
        CountOrPercent::Percent(percent) => (replicas * percent).div_ceil(100),
    };
    for budget in cluster.budgets().filter(|budget| covers(budget, pod)) {
        let needed = match budget.limit.unwrap() {
            BudgetLimit::MinAvailable(least) => count(least),
            BudgetLimit::MaxUnavailable(most) => replicas.saturating_sub(count(most)),
        };
        let left =
            cluster.pods().filter(|(other, pod)| *other != id && pod.is_healthy() && covers(budget, pod)).count();
        demand!(
            left >= needed as usize,
            "evicting {} leaves {left} of the {needed} that {} needs",
            pod.name,
            budget.key
        );
    }
    Ok(())
}
