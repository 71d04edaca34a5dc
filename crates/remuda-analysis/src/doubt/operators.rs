//! An operator may move its pods or loosen its own budget once it sees a cordon.

use remuda_model::{Cluster, PlayedOperator, Severity, Workload, program};
use remuda_sim::{Guess, Guesses};

use crate::outcome::DrainOutcome;

pub(super) fn note_budgets(cluster: &Cluster, drains: &[DrainOutcome], guesses: &mut Guesses) {
    for blocker in drains.iter().flat_map(|drain| &drain.blockers).filter(|blocker| blocker.budget.is_some()) {
        let workload = blocker.workload.and_then(|key| cluster.workload(cluster.workload_id(&key)?));
        if let Some(workload) = workload.filter(|workload| has_unplayed_operator(cluster, workload)) {
            let text = "its operator is not played, and may move its pods or loosen its budget to let a drain through";
            guesses.note(Guess::of_leaving("operatorBudget", Severity::Stuck, text), workload.key);
        }
    }
}

fn has_unplayed_operator(cluster: &Cluster, workload: &Workload) -> bool {
    const BUILT_IN: [&str; 8] =
        ["CronJob", "DaemonSet", "Deployment", "Job", "Pod", "ReplicaSet", "ReplicationController", "StatefulSet"];
    // Strimzi's Drain Cleaner has the operator restart the pods that a drain asks for.
    let cleans_drains =
        |it: &Workload| it.template.spec.containers.iter().any(|own| program(&own.image) == "drain-cleaner");
    match workload.operator() {
        Some(PlayedOperator::Strimzi) => cluster.workloads().any(|(_, other)| cleans_drains(other)),
        Some(_) => false,
        None => workload.is_controlled || !BUILT_IN.contains(&workload.key.kind.as_str()),
    }
}
