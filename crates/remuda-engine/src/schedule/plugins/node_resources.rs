//! NodeResourcesFit and NodeResourcesBalancedAllocation.

use remuda_model::{Cluster, Demand, Node, NodeId, Resources, Room, names};

use super::{FULL_SCORE, Flow, PASS, Reject};
use crate::schedule::Rejection;

/// The resources that every node has. `allocatable` is asked only to word a refusal.
#[inline(always)]
pub(crate) fn filter(
    wanted: &Resources,
    room: &Room,
    allocatable: impl Fn(&str) -> i64,
    reject: &mut impl Reject,
) -> Flow {
    let mut check = |resource: &'static str, wanted: i64, free: i64| match wanted > 0 && wanted > free {
        true => reject(Rejection::TooLittle { resource, wanted, free, allocatable: allocatable(resource) }),
        false => PASS,
    };
    check(names::PODS, 1, room.free_pods)?;
    check(names::CPU, wanted.cpu, room.cpu - room.requested_cpu)?;
    check(names::MEMORY, wanted.memory, room.memory - room.requested_memory)?;
    check(names::EPHEMERAL_STORAGE, wanted.ephemeral_storage, room.free_storage)
}

/// Extended resources and huge pages. `shifted` is what a trial adds to the node's requests.
pub(crate) fn filter_other(
    wanted: &Resources,
    cluster: &Cluster,
    (id, node): (NodeId, &Node),
    shifted: &Resources,
    reject: &mut impl Reject,
) -> Flow {
    for &(name, wanted) in wanted.other.iter().filter(|(_, wanted)| *wanted > 0) {
        let allocatable = node.allocatable.get(&name);
        let requested = cluster.requested(id).map_or(0, |requested| requested.get(&name));
        let free = allocatable - requested.saturating_add(shifted.get(&name));
        if wanted > free {
            reject(Rejection::TooLittle { resource: name.as_str(), wanted, free, allocatable })?;
        }
    }
    PASS
}

/// The mean of the free percentages of CPU and memory, with the pod added.
#[inline(always)]
pub(crate) fn least_allocated(demand: &Demand, room: &Room) -> i64 {
    // Floats divide faster, and truncate alike while a node has less than 90 TB.
    let free = |allocatable: i64, requested: i64| {
        (allocatable.saturating_sub(requested).max(0) as f64 * FULL_SCORE as f64 / allocatable as f64) as i64
    };
    let cpu = free(room.cpu, room.scored_cpu.saturating_add(demand.scored_cpu));
    let memory = free(room.memory, room.scored_memory.saturating_add(demand.scored_memory));
    // A resource that the node lacks is left out of the mean. Its 0/0 has come out as 0.
    if room.cpu > 0 && room.memory > 0 { (cpu + memory) / 2 } else { cpu + memory }
}

/// `None` for a pod that requests neither CPU nor memory.
#[inline(always)]
pub(crate) fn balanced_allocation(demand: &Demand, room: &Room) -> Option<i64> {
    let wanted = &demand.requests;
    if wanted.cpu == 0 && wanted.memory == 0 {
        return None;
    }
    if room.cpu == 0 || room.memory == 0 {
        return Some(FULL_SCORE);
    }
    let share = |requested: i64, allocatable: i64| requested.min(allocatable) as f64 / allocatable as f64;
    let cpu = share(room.requested_cpu.saturating_add(wanted.cpu), room.cpu);
    let memory = share(room.requested_memory.saturating_add(wanted.memory), room.memory);
    Some(((1.0 - ((cpu - memory) / 2.0).abs()) * FULL_SCORE as f64) as i64)
}
