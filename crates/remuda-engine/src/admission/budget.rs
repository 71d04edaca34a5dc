//! PodDisruptionBudgets as the disruption controller counts them, and the Eviction API's verdict on a pod.

use remuda_model::{
    Budget, BudgetLimit, Cluster, Cohort, CountOrPercent, Doubt, Phase, Rules, Scope, Workload, WorkloadId, name_a_few,
};

use super::{Refusal, Request};

/// A budget's `status`. All zero where it needs a replica count from an owner that has none, as upstream fails safe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BudgetStatus {
    pub expected: u32,
    pub healthy: u32,
    pub desired_healthy: u32,
    pub allowed: u32,
}

/// Counts from tallies, and visits no pod.
pub fn status(cluster: &Cluster, budget: &Budget) -> BudgetStatus {
    let cohorts = cohorts_under(cluster, budget);
    let (expected, desired_healthy) = match budget.limit {
        None => (0, 0),
        Some(BudgetLimit::MinAvailable(CountOrPercent::Count(least))) => {
            (cohorts.iter().map(|cohort| cohort.tally.pods).sum(), least)
        }
        Some(limit) => {
            let Some(expected) = expected_scale(cluster, &cohorts) else { return BudgetStatus::default() };
            match limit {
                BudgetLimit::MinAvailable(share) => (expected, share.rounded_up(expected)),
                BudgetLimit::MaxUnavailable(most) => (expected, expected.saturating_sub(most.rounded_up(expected))),
            }
        }
    };
    let healthy: u32 = cohorts.iter().map(|cohort| cohort.tally.healthy).sum();
    let allowed = if expected == 0 { 0 } else { healthy.saturating_sub(desired_healthy) };
    BudgetStatus { expected, healthy, desired_healthy, allowed }
}

pub(super) fn judge(cluster: &Cluster, request: Request) -> Result<(), Refusal> {
    let Request::Evict(pod) = request else { return Ok(()) };
    let Some(pod) = cluster.pod(pod).filter(|pod| pod.is_active() && pod.phase != Phase::Pending) else {
        return Ok(());
    };
    let budget = match cluster.budgets_over(&pod.shape)[..] {
        [] => return Ok(()),
        [budget] => budget,
        ref many => return Err(Refusal::ManyBudgets(many.iter().map(|budget| budget.key).collect())),
    };
    let status = status(cluster, budget);
    // Upstream does not count a budget that needs no pod as met, so an unready pod can be refused by one.
    let is_met = status.desired_healthy > 0 && status.healthy >= status.desired_healthy;
    if status.allowed > 0 || !pod.ready && (is_met || budget.always_allows_unhealthy) {
        Ok(())
    } else {
        Err(Refusal::Budget { budget: budget.key, status })
    }
}

/// Says which budgets rest on a replica count that was guessed, since the owner's object was not seen.
pub fn assumption(cluster: &Cluster) -> Option<Doubt> {
    let (mut budgets, mut about) = (Vec::new(), Vec::new());
    for budget in cluster.budgets().filter(|budget| needs_scale(budget)) {
        let before = about.len();
        for owner in scale_owners(cluster, &cohorts_under(cluster, budget)) {
            let is_guessed = cluster.workload(owner).is_some_and(|owner| owner.implied && has_scale(owner));
            about.extend(cluster.workload(cluster.top_owner(owner)).filter(|_| is_guessed).map(|top| top.key));
        }
        if about.len() > before {
            budgets.push(budget.key);
        }
    }
    let text = format!(
        "The owners of the pods under {} were not given. Each is taken to have a scale subresource that asks for the \
         pods it has now; without one, its budget would allow no eviction",
        name_a_few(&budgets)
    );
    (!budgets.is_empty()).then_some(Doubt { scope: Scope::Workloads(about), ..Doubt::assumption(text) })
}

pub(crate) fn needs_scale(budget: &Budget) -> bool {
    !matches!(budget.limit, None | Some(BudgetLimit::MinAvailable(CountOrPercent::Count(_))))
}

pub(crate) fn cohorts_under<'a>(cluster: &'a Cluster, budget: &Budget) -> Vec<&'a Cohort> {
    let selector = budget.selector.as_ref();
    selector.map(|selector| cluster.cohorts_matching(Some(budget.key.namespace), selector)).unwrap_or_default()
}

/// The workloads whose replica counts stand for these pods, each once: a Deployment speaks for its ReplicaSets.
pub(crate) fn scale_owners(cluster: &Cluster, cohorts: &[&Cohort]) -> Vec<WorkloadId> {
    let is_deployment =
        |id: &WorkloadId| cluster.workload(*id).is_some_and(|above| matches!(above.rules, Rules::Deployment { .. }));
    let speaker = |id: WorkloadId| cluster.workload(id).and_then(|own| own.owner).filter(is_deployment).unwrap_or(id);
    let mut owners: Vec<WorkloadId> = cohorts.iter().map(|cohort| speaker(cohort.owner)).collect();
    owners.sort_unstable();
    owners.dedup();
    owners
}

/// An owner of a kind that Remuda does not know is taken to have one.
pub(crate) fn has_scale(owner: &Workload) -> bool {
    !matches!(owner.key.kind.as_str(), "Pod" | "DaemonSet" | "Job" | "CronJob")
}

/// Bare pods add nothing. `None` if any other owner has no scale.
fn expected_scale(cluster: &Cluster, cohorts: &[&Cohort]) -> Option<u32> {
    scale_owners(cluster, cohorts).into_iter().try_fold(0u32, |sum, id| {
        let owner = cluster.workload(id)?;
        let replicas = match owner.rules {
            Rules::Bare => 0,
            _ if !has_scale(owner) => return None,
            Rules::Passive => cluster.tally(id).active,
            _ => owner.replicas,
        };
        Some(sum.saturating_add(replicas))
    })
}
