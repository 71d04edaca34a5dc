//! What Karpenter makes of a pod.

use remuda_model::karpenter::{DO_NOT_DISRUPT, disrupted_taint};
use remuda_model::{BudgetLimit, Cluster, CountOrPercent, Pod, PodId, Rules, Span, Time};

use super::report::Obstacle;
use crate::admission::budget;

/// Whether it needs room elsewhere when its node goes. A StatefulSet's pod is made again only once it has stopped.
pub(super) fn is_reschedulable(cluster: &Cluster, pod: &Pod) -> bool {
    match cluster.rules_of(pod) {
        Rules::StatefulSet(_) => !pod.is_finished(),
        rules => pod.is_active() && !rules.belongs_to_node(),
    }
}

/// Whether a drain takes it. One that would only come back is left, and ends with its node.
pub(super) fn is_drained(cluster: &Cluster, pod: &Pod) -> bool {
    !pod.is_finished() && !cluster.rules_of(pod).belongs_to_node() && !pod.shape.spec.tolerates(&disrupted_taint())
}

/// Until when `do-not-disrupt` protects it. Its value is `true`, or a time from the pod's start.
pub(super) fn protected_until(pod: &Pod) -> Option<Time> {
    let value = pod.shape.annotations.get(DO_NOT_DISRUPT).filter(|_| pod.is_active())?;
    let (length, for_ever) = (if value == "true" { None } else { Some(value.parse::<Span>().ok()?) }, Time(i64::MAX));
    Some(pod.started.zip(length).map_or(for_ever, |(start, length)| start + length))
}

pub(super) fn is_protected(pod: &Pod, now: Time) -> bool {
    protected_until(pod).is_some_and(|until| now < until)
}

/// Why its budgets keep its node from being chosen.
pub(super) fn budget_obstacle(cluster: &Cluster, pod: &Pod) -> Option<Obstacle> {
    match cluster.budgets_over(&pod.shape)[..] {
        [] => None,
        _ if !pod.is_active() || !is_drained(cluster, pod) => None,
        [budget] if budget.always_allows_unhealthy && !pod.ready => None,
        [budget] => (budget::status(cluster, budget).allowed == 0).then(|| Obstacle::PodBudget(pod.key(), budget.key)),
        _ => Some(Obstacle::ManyBudgets(pod.key())),
    }
}

/// Whether a node is worth launching for it. None is for a pod that can never be evicted.
pub(super) fn will_move(cluster: &Cluster, pod: &Pod, now: Time) -> bool {
    use CountOrPercent::{Count, Percent};
    let is_held = || match cluster.budgets_over(&pod.shape)[..] {
        [] => false,
        [budget] => {
            matches!(
                budget.limit,
                Some(BudgetLimit::MaxUnavailable(Count(0) | Percent(0)) | BudgetLimit::MinAvailable(Percent(100)))
            )
        }
        _ => true,
    };
    is_reschedulable(cluster, pod) && !is_protected(pod, now) && !(pod.is_active() && is_held())
}

/// The pods that kube-scheduler has given up on.
pub(super) fn pending(cluster: &Cluster) -> impl Iterator<Item = PodId> {
    let is_waiting =
        |pod: &Pod| pod.unschedulable && pod.nominated.is_none() && !cluster.rules_of(pod).belongs_to_node();
    // Karpenter leaves alone a pod that claims devices.
    let is_known = |pod: &Pod| !pod.shape.spec.unmodelled.contains(&"resourceClaims");
    cluster.unbound_pods().filter(move |(_, pod)| is_waiting(pod) && is_known(pod)).map(|(id, _)| id)
}

/// Those, and the pods of the nodes that are on their way out.
pub(super) fn in_need(cluster: &Cluster, now: Time) -> Vec<PodId> {
    let leaving = cluster.node_claims().filter(|claim| claim.departure.is_some());
    let tenants = leaving.filter_map(|claim| cluster.node_id(claim.node?)).flat_map(|node| cluster.tenants(node));
    pending(cluster).chain(tenants.filter(|(_, pod)| will_move(cluster, pod, now)).map(|(id, _)| id)).collect()
}

/// What it costs to move, where an ordinary pod costs 1.
pub(super) fn eviction_cost(pod: &Pod) -> f64 {
    let (by_cost, by_priority) =
        (f64::from(pod.deletion_cost) / f64::from(1 << 27), f64::from(pod.shape.priority()) / f64::from(1 << 25));
    (1.0 + by_cost + by_priority).clamp(0.0, 10.0)
}
