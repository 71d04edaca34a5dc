//! The nodes whose loss may end otherwise after a change of some workloads.

use rayon::prelude::*;
use remuda_engine::schedule::Fit;
use remuda_model::{Cluster, Cohort, Sym, WorkloadKey};
use rustc_hash::FxHashSet;

/// Those that hold their pods, and those with a pod that has so few places to go that they could take its last.
pub(super) fn touched_nodes(before: &Cluster, after: &Cluster, changed: &FxHashSet<WorkloadKey>) -> FxHashSet<Sym> {
    let mut nodes: FxHashSet<Sym> =
        [before, after].into_iter().flat_map(|cluster| changed.iter().flat_map(|key| hosts(cluster, *key))).collect();
    // A node's pods take at most one place each from one another, and the change at most the nodes that it is on.
    let fullest = after.nodes().map(|(id, _)| after.pods_on(id).len()).max().unwrap_or(0);
    let plenty = fullest + nodes.len() + 1;
    for cluster in [before, after] {
        let cohorts: Vec<&Cohort> = cluster.cohorts().collect();
        let cramped: Vec<&Cohort> =
            cohorts.into_par_iter().filter(|cohort| is_cramped(cluster, cohort, plenty)).collect();
        nodes.extend(cramped.into_iter().flat_map(|cohort| hosts_of(cluster, cohort)));
    }
    nodes
}

/// One for each pod, by name.
pub(super) fn hosts(cluster: &Cluster, key: WorkloadKey) -> Vec<Sym> {
    let members = cluster.workload_id(&key).into_iter().flat_map(|id| cluster.family(id));
    let mut hosts: Vec<Sym> =
        members.flat_map(|id| cluster.cohorts_of(id)).flat_map(|it| hosts_of(cluster, it)).collect();
    hosts.sort_unstable();
    hosts
}

fn hosts_of<'a>(cluster: &'a Cluster, cohort: &'a Cohort) -> impl Iterator<Item = Sym> + 'a {
    cohort.members.iter().filter_map(|member| Some(cluster.node_at(member.host? as usize)?.1.name))
}

fn is_cramped(cluster: &Cluster, cohort: &Cohort, plenty: usize) -> bool {
    let pod = cohort.members.iter().find(|member| member.host.is_some()).and_then(|member| cluster.pod(member.pod));
    pod.filter(|pod| !cluster.rules_of(pod).belongs_to_node()).is_some_and(|pod| {
        let fit = Fit::new(cluster, pod);
        cluster.nodes().filter(|(id, _)| fit.check(cluster, *id).is_ok()).take(plenty).count() < plenty
    })
}
