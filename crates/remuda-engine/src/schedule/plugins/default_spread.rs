//! A pod with no spread constraints is still spread from the others of its Services and its controller.

use remuda_model::{Cluster, Pod, Rules, Selector, Shape, SpreadConstraint, names, sym};

/// Those that the pod's scheduler has in place of the system's.
pub(super) fn listed_defaults<'a>(cluster: &'a Cluster, shape: &Shape) -> Option<&'a [SpreadConstraint]> {
    cluster.scheduler_of(&shape.spec)?.default_spread.as_deref()
}

/// The hard constraints that hold for a pod, or the soft ones: its own if it has any at all, or else the defaults.
pub(super) fn constraints(cluster: &Cluster, pod: &Pod, hard: bool) -> Vec<SpreadConstraint> {
    let chosen = |all: &[SpreadConstraint]| all.iter().filter(|it| it.hard == hard).cloned().collect();
    if !pod.shape.spec.spread.is_empty() {
        return chosen(&pod.shape.spec.spread);
    }
    let of_system = |(topology_key, max_skew)| SpreadConstraint { topology_key, max_skew, ..Default::default() };
    let mut defaults: Vec<SpreadConstraint> = match listed_defaults(cluster, &pod.shape) {
        Some(listed) => chosen(listed),
        None if hard => return Vec::new(),
        None => [(sym!(names::HOSTNAME), 3), (sym!(names::ZONE), 5)].map(of_system).into(),
    };
    let selector = its_like(cluster, pod);
    if selector.is_empty() {
        return Vec::new();
    }
    defaults.iter_mut().for_each(|constraint| constraint.selector = Some(selector.clone()));
    defaults
}

fn its_like(cluster: &Cluster, pod: &Pod) -> Selector {
    let services = cluster.services_over(pod.shape.namespace, &pod.shape.labels);
    let mut selector = Selector(services.flat_map(|service| Selector::of(&service.selector).0).collect());
    let replicates =
        |rules: &Rules| matches!(rules, Rules::ReplicaSet | Rules::StatefulSet(_) | Rules::LikeForLike { .. });
    if let Some(owner) = cluster.workload(pod.owner).filter(|owner| replicates(&owner.rules)) {
        selector.0.extend_from_slice(&owner.selector.0);
    }
    selector
}
