//! Condition rules that are valid, but may not do what their writer meant on this cluster.

use remuda_document::nearest;
use remuda_model::{Cluster, Effect, name_a_few, names};

use super::{ConditionRule, ConditionState};
use crate::Settings;
use crate::daemon::with_daemon_tolerations;

/// Those of Kubernetes, and of node-problem-detector's stock configuration.
const WELL_KNOWN: [&str; 19] = [
    names::READY,
    names::MEMORY_PRESSURE,
    names::DISK_PRESSURE,
    names::PID_PRESSURE,
    names::NETWORK_UNAVAILABLE,
    "OutOfDisk",
    "KernelDeadlock",
    "ReadonlyFilesystem",
    "XfsShutdown",
    "CperHardwareErrorFatal",
    "FrequentUnregisterNetDevice",
    "FrequentKubeletRestart",
    "FrequentContainerdRestart",
    "FrequentDockerRestart",
    "KubeletUnhealthy",
    "ContainerRuntimeUnhealthy",
    "CorruptDockerOverlay2",
    "DiskBadBlock",
    "NTPProblem",
];

pub fn warnings(cluster: &Cluster, settings: &Settings) -> Vec<String> {
    let mut warnings = Vec::new();
    for rule in &settings.node_repair.condition_rules {
        let problems = [misspelling(cluster, rule), daemons_taken(cluster, rule), irreplaceable(cluster, rule)];
        let problems = problems.into_iter().flatten();
        warnings
            .extend(problems.map(|problem| format!("The condition rule for {} {problem}", ConditionState::of(rule))));
    }
    warnings
}

fn misspelling(cluster: &Cluster, rule: &ConditionRule) -> Option<String> {
    let held = cluster.nodes().flat_map(|(_, node)| &node.conditions).map(|condition| condition.kind.as_str());
    let mut known: Vec<&str> = held.chain(WELL_KNOWN).collect();
    known.sort_unstable();
    known.dedup();
    if known.contains(&rule.condition.as_str()) {
        return None;
    }
    nearest(&rule.condition, known).map(|likely| format!("names a condition that no node has; did you mean {likely}?"))
}

fn daemons_taken(cluster: &Cluster, rule: &ConditionRule) -> Option<String> {
    let taint = rule.taint.filter(|taint| taint.effect == Effect::NoExecute)?;
    let taken = cluster.daemon_sets().map(|(_, daemons)| daemons).filter(|daemons| {
        let template = with_daemon_tolerations(&daemons.template);
        let first = template.spec.tolerations.iter().find(|toleration| toleration.tolerates(&taint));
        first.is_none_or(|toleration| toleration.seconds.is_some())
    });
    let taken = name_a_few(taken.map(|daemons| daemons.key));
    (!taken.is_empty()).then(|| {
        format!(
            "would evict DaemonSet pods too, since {taint} is not tolerated for good by {taken}; a NoSchedule taint \
             with `drain: true` leaves them"
        )
    })
}

fn irreplaceable(cluster: &Cluster, rule: &ConditionRule) -> Option<String> {
    let loose = cluster.nodes().filter(|(_, node)| rule.replace && node.pool.is_none());
    let loose = name_a_few(loose.map(|(_, node)| node.name));
    (!loose.is_empty()).then(|| format!("cannot replace {loose}: only a node in a pool can be replaced"))
}
