//! What the controllers must leave alone, written out again with none of the engine's code.

use std::collections::{BTreeMap, BTreeSet};

use remuda_analysis::Outcome;
use remuda_engine::Action;
use remuda_engine::Report;
use remuda_engine::capacity::PoolAction;
use remuda_engine::capacity::PoolReport;
use remuda_model::{Cause, Cluster, Medium, Node, NodeId, Pod, RemovalReason, Rules, Sym};
use remuda_sim::record::{Event, PodFact};

use crate::{Verdict, demand};

pub(crate) const DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
pub(crate) const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

/// With `anyone_drains`, a step drains or rolls too, and may lose what a controller may not. A late view may not show
/// a pod, so then only what was there from the start is held to.
pub(crate) fn check(cluster: &Cluster, action: &Action, anyone_drains: bool, is_late: bool) -> Verdict {
    match action {
        Action::Pool(PoolAction::Record { pool, status }) => {
            let held = &cluster.pool(*pool).unwrap().status.removals;
            for (machine, removal) in status.removals.iter().filter(|(machine, _)| !held.contains_key(*machine)) {
                let Some((id, node)) = running(cluster, *machine) else { continue };
                demand!(node.pool == Some(*pool), "{pool} sets out to remove the foreign node {}", node.name);
                if matches!(removal.reason, RemovalReason::Unneeded | RemovalReason::Excess) {
                    demand!(node.annotations.get(DISABLED).is_none(), "{pool} shrinks by the protected {}", node.name);
                    let is_unsafe =
                        |pod: &&Pod| pod.shape.annotations.get(SAFE_TO_EVICT).is_some_and(|it| it == "false");
                    let pod = movable(cluster, id).find(is_unsafe).filter(|_| !is_late);
                    demand!(pod.is_none(), "{pool} shrinks by the node of the protected {}", pod.unwrap().name);
                }
            }
        }
        Action::Pool(PoolAction::Stop { pool, instance, .. } | PoolAction::Terminate { pool, instance, .. }) => {
            let Some((id, node)) = running(cluster, *instance) else { return Ok(()) };
            demand!(node.pool == Some(*pool), "{pool} ends the foreign node {}", node.name);
            demand!(cluster.unreadable_on(id).is_none(), "{pool} ends {}, which cannot be read", node.name);
            if cluster.pool(*pool).unwrap().status.removals[instance].reason != RemovalReason::Roll && !is_late {
                let is_agreed = node.annotations.get("remuda.dev/delete-local-volumes").is_some();
                demand!(is_agreed || !has_claimed_disk(cluster, node), "{pool} ends {} with its volume", node.name);
                let pod =
                    movable(cluster, id).find(|pod| !cluster.machine_is_off(node) && is_precious(cluster, node, pod));
                demand!(pod.is_none(), "{pool} ends {} under the precious {}", node.name, pod.unwrap().name);
            }
        }
        Action::Evict { pod, cause, .. } if *cause == Cause::ScaleDown || !anyone_drains => {
            let (Some(id), Some(pod)) = (cluster.host(*pod), cluster.pod(*pod)) else { return Ok(()) };
            let node = cluster.node(id).unwrap();
            demand!(*cause != Cause::ScaleDown || node.pool.is_some(), "scale-down evicts from {}", node.name);
            demand!(cluster.unreadable_on(id).is_none(), "{} is evicted from a node that cannot be read", pod.name);
            // Upstream's autoscaler takes such a pod, whatever it holds.
            let is_expendable = *cause == Cause::ScaleDown && pod.shape.priority() < -10;
            let is_lost = !is_late && !is_expendable && is_movable(cluster, pod) && is_precious(cluster, node, pod);
            demand!(!is_lost, "the precious {} is evicted unasked", pod.name);
        }
        Action::Bind { node, .. } => {
            demand!(cluster.unreadable_on(*node).is_none(), "a pod is bound beside the unknown")
        }
        _ => {}
    }
    Ok(())
}

/// After a step that changes what is asked for, a scale-down may try again.
pub(crate) fn none_is_evicted_twice_in_vain(outcome: &Outcome) -> Verdict {
    let (mut evicted, mut warned, mut in_vain) = (BTreeMap::<_, BTreeSet<_>>::new(), BTreeMap::new(), BTreeSet::new());
    for entry in &outcome.timeline {
        match (&entry.event, entry.event.report()) {
            (Event::Step(taken), _) if ["scale", "apply", "delete"].contains(&taken.step.name()) => in_vain.clear(),
            (Event::Pod(pod, PodFact::Leaving(leaving)), _) if leaving.cause == Cause::ScaleDown => {
                let node = pod.node.unwrap();
                // Removals that run side by side cannot learn from each other.
                warned.entry(node).or_insert_with(|| in_vain.clone());
                evicted.entry(node).or_default().extend(pod.workload.filter(|key| key.kind != "DaemonSet"));
            }
            (_, Some(Report::Pool(PoolReport::ScaleDownAbandoned { node, .. }))) => {
                let (workloads, warned) =
                    (evicted.remove(node).unwrap_or_default(), warned.remove(node).unwrap_or_default());
                let again = workloads.intersection(&warned).next();
                demand!(again.is_none(), "{} is evicted twice for removals that were abandoned", again.unwrap());
                in_vain.extend(workloads);
            }
            _ => {}
        }
    }
    Ok(())
}

fn running(cluster: &Cluster, machine: Sym) -> Option<(NodeId, &Node)> {
    let exists = cluster.instance(machine).is_none_or(|instance| !instance.state.is_gone());
    cluster.nodes().find(|(_, node)| exists && node.machine() == machine)
}

fn is_movable(cluster: &Cluster, pod: &Pod) -> bool {
    pod.is_active() && pod.leaving.is_none() && !matches!(cluster.rules_of(pod), Rules::DaemonSet { .. })
}

fn movable(cluster: &Cluster, node: NodeId) -> impl Iterator<Item = &Pod> {
    cluster.tenants(node).map(|(_, pod)| pod).filter(|pod| is_movable(cluster, pod))
}

fn is_precious(cluster: &Cluster, node: &Node, pod: &Pod) -> bool {
    let has_data = pod.shape.spec.local_volumes.iter().any(|volume| volume.medium == Medium::EmptyDirOnDisk);
    let is_bare = *cluster.rules_of(pod) == Rules::Bare;
    let lacks = |annotation| node.annotations.get(annotation).is_none();
    pod.shape.annotations.get(SAFE_TO_EVICT).is_none_or(|safe| safe != "true")
        && (is_bare && lacks("remuda.dev/force") || has_data && lacks("remuda.dev/delete-emptydir-data"))
}

fn has_claimed_disk(cluster: &Cluster, node: &Node) -> bool {
    let mut disks =
        cluster.storage().volumes().filter(|volume| volume.name.starts_with("disk-") && volume.claim.is_some());
    disks.any(|disk| disk.affinity.as_ref().unwrap().matches(node.name, &node.labels))
}
