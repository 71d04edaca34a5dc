//! The ReplicaSet controller, which serves ReplicationControllers too.

use std::cmp::Reverse;

use remuda_model::{Cluster, Phase, Pod, PodId, Sym, Time, WorkloadId, stable_hash};
use rustc_hash::FxHashMap;

use super::batch::Batch;
use super::visit::Visit;

pub(super) fn reconcile(visit: &mut Visit) {
    let (wanted, active) = (visit.workload.replicas, visit.cluster().tally(visit.id).active);
    if wanted > active {
        return drop(add_pods(visit, wanted - active));
    }
    visit.set_trouble(None);
    if wanted < active {
        shed_pods(visit, active - wanted);
    }
}

/// Makes pods from the workload's template, if it may just now.
pub(super) fn add_pods(visit: &mut Visit, count: u32) -> Vec<PodId> {
    let Some(batch) = Batch::open(visit, &visit.workload.template, count) else { return Vec::new() };
    (0..count).map_while(|_| batch.add(visit, None)).collect()
}

/// The pods are ranked once, so a crowded node is not counted again between victims.
pub(super) fn shed_pods(visit: &mut Visit, count: u32) {
    let crowds = crowds(visit.cluster(), visit.workload.owner);
    let active = visit.cluster().pods_of(visit.id).filter(|(_, pod)| pod.is_active());
    let mut ranked: Vec<_> = active.map(|(id, pod)| (Worth::of(pod, &crowds, visit.now()), id)).collect();
    if (count as usize) < ranked.len() {
        ranked.select_nth_unstable(count as usize);
        ranked.truncate(count as usize);
    }
    ranked.sort_unstable();
    ranked.into_iter().for_each(|(_, pod)| visit.delete(pod));
}

/// The pod of least worth goes first. Earlier fields outrank later ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Worth {
    bound: bool,
    running: bool,
    ready: bool,
    deletion_cost: i32,
    crowd: Reverse<u32>,
    ready_for: Option<u32>,
    restarts: Reverse<u32>,
    age: Option<u32>,
    /// Stands in for the UID, which breaks ties.
    lot: u64,
}

impl Worth {
    fn of(pod: &Pod, crowds: &FxHashMap<Sym, u32>, now: Time) -> Worth {
        // Ages are compared by their power of two in nanoseconds, so that pods of about one age tie.
        let magnitude = |since: Time| (now - since).0.saturating_mul(1_000_000).checked_ilog2();
        Worth {
            bound: pod.node.is_some(),
            running: pod.phase == Phase::Running,
            ready: pod.ready,
            deletion_cost: pod.deletion_cost,
            crowd: Reverse(pod.node.and_then(|node| crowds.get(&node)).copied().unwrap_or(0)),
            ready_for: magnitude(pod.ready_changed).filter(|_| pod.ready),
            restarts: Reverse(pod.restarts),
            age: magnitude(pod.created),
            lot: stable_hash(&pod.name),
        }
    }
}

/// How many active pods each node has of all the ReplicaSets of one owner. With no owner, crowding plays no part.
fn crowds(cluster: &Cluster, owner: Option<WorkloadId>) -> FxHashMap<Sym, u32> {
    let sets = owner.into_iter().flat_map(|owner| cluster.children(owner));
    let pods = sets.flat_map(|set| cluster.pods_of(*set)).filter(|(_, pod)| pod.is_active());
    let mut crowds = FxHashMap::default();
    pods.filter_map(|(_, pod)| pod.node).for_each(|node| *crowds.entry(node).or_insert(0) += 1);
    crowds
}
