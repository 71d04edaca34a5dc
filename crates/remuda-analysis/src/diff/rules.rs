//! The rules of a workload: all that bears on how it fares, and so not its images or its environment.

use std::collections::BTreeSet;
use std::mem::discriminant;

use remuda_model::{Budget, BudgetLimit, Cluster, Key, PodSpec, Sym, Workload, WorkloadKey};
use rustc_hash::FxHashSet;

fn workload(cluster: &Cluster, key: WorkloadKey) -> Option<&Workload> {
    cluster.workload(cluster.workload_id(&key)?)
}

/// The topmost workloads in these namespaces that only one side has, or whose rules differ.
pub(super) fn changed(before: &Cluster, after: &Cluster, namespaces: &BTreeSet<Sym>) -> FxHashSet<WorkloadKey> {
    let tops = [before, after].into_iter().flat_map(|cluster| {
        let chosen = cluster.workloads().filter(|(_, workload)| namespaces.contains(&workload.key.namespace));
        chosen.filter(|(id, _)| cluster.top_owner(*id) == *id).map(|(_, workload)| workload.key)
    });
    tops.filter(|key| all(before, *key) != all(after, *key)).collect()
}

fn all(cluster: &Cluster, key: WorkloadKey) -> Option<impl PartialEq + '_> {
    let Workload { replicas, rules, template, profile, .. } = workload(cluster, key)?;
    let mut spec = PodSpec::clone(&template.spec);
    spec.containers.iter_mut().for_each(|container| (container.name, container.image) = Default::default());
    let floor = cluster.autoscaler_of(key).map(|autoscaler| autoscaler.floor(*replicas));
    let pods = (spec, &template.claims, template.node_name, template.finalizer, template.gated);
    Some((replicas, floor, discriminant(rules), pods, profile, budgets(cluster, key)))
}

/// Those that say where its pods may land, and how many must serve.
pub(super) fn placement(cluster: &Cluster, key: WorkloadKey) -> Option<impl PartialEq + '_> {
    let workload = workload(cluster, key)?;
    let PodSpec { node_selector, required_nodes, preferred_nodes, affinity, anti_affinity, spread, .. } =
        &*workload.template.spec;
    let ports: Vec<_> = workload.template.spec.containers.iter().flat_map(|container| &container.host_ports).collect();
    let nodes = (node_selector, required_nodes, preferred_nodes, workload.template.node_name);
    let profile = workload.profile();
    Some((
        nodes,
        affinity,
        anti_affinity,
        spread,
        ports,
        &workload.template.claims,
        profile.min_serving,
        &profile.needs,
    ))
}

pub(super) fn budgets(cluster: &Cluster, key: WorkloadKey) -> Vec<(Key, Option<BudgetLimit>, bool)> {
    let members = cluster.workload_id(&key).into_iter().flat_map(|id| cluster.family(id));
    let cohorts = members.flat_map(|id| cluster.cohorts_of(id)).filter(|cohort| cohort.tally.active > 0);
    let rule = |budget: &Budget| (budget.key, budget.limit, budget.always_allows_unhealthy);
    let mut budgets: Vec<_> = cohorts.flat_map(|cohort| cluster.budgets_over(&cohort.shape)).map(rule).collect();
    budgets.sort_by_key(|(key, ..)| *key);
    budgets.dedup();
    budgets
}

/// The fewest that it may have.
pub(super) fn replicas(cluster: &Cluster, key: WorkloadKey) -> u32 {
    let replicas = workload(cluster, key).map_or(0, |workload| workload.replicas);
    cluster.autoscaler_of(key).map_or(replicas, |autoscaler| autoscaler.floor(replicas))
}
