//! NodeResourcesFit and NodeResourcesBalancedAllocation.

use std::borrow::Cow;
use std::fmt;

use remuda_model::{
    Cluster, Demand, Fix, Node, NodeId, PodSpec, ResourceList, Resources, Room, Shape, format_amount, names,
};

use crate::schedule::filter::{FULL_SCORE, Filter, Flow, PASS, Reason, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TooLittle {
    pub resource: &'static str,
    wanted: i64,
    free: i64,
    allocatable: i64,
}

impl Filter for TooLittle {}

impl Reason for TooLittle {
    fn plugin(&self) -> &'static str {
        "NodeResourcesFit"
    }

    fn upstream_message(&self) -> Cow<'static, str> {
        match self.resource {
            names::PODS => "Too many pods".into(),
            names::CPU => "Insufficient cpu".into(),
            names::MEMORY => "Insufficient memory".into(),
            other => format!("Insufficient {other}").into(),
        }
    }

    fn yields_to_preemption(&self) -> bool {
        self.resource == names::PODS || self.wanted <= self.allocatable
    }

    fn cure(&self, _: &Site) -> Option<Fix> {
        let TooLittle { resource, wanted, free, .. } = *self;
        // People write bytes in whole mebibytes.
        let to = if resource != names::CPU && free > 1 << 20 { free >> 20 << 20 } else { free };
        (to > 0).then_some(Fix::LowerRequest { resource, from: wanted, to })
    }

    fn gist(&self) -> String {
        match self.resource {
            names::PODS => "full: it holds as many pods as it may".into(),
            resource => format!("less than {} {resource} free", format_amount(resource, self.wanted)),
        }
    }

    fn shortfall(&self) -> i64 {
        (1000.0 * (1.0 - self.free as f64 / self.wanted as f64)) as i64
    }
}

impl fmt::Display for TooLittle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            TooLittle { resource: names::PODS, allocatable, .. } => write!(f, "full: it may hold {allocatable} pods"),
            TooLittle { resource, allocatable: 0, .. } => write!(f, "has no {resource}"),
            TooLittle { resource, wanted, free, allocatable } => {
                let [short, wanted, free, all] = [wanted.saturating_sub(free), wanted, free.max(0), allocatable]
                    .map(|amount| format_amount(resource, amount));
                write!(f, "{short} short of {resource}: the pod asks for {wanted}, and {free} of {all} is free")
            }
        }
    }
}

/// The resources that every node has. `allocatable` is asked only to word a refusal.
#[inline(always)]
pub(crate) fn filter(
    wanted: &Resources,
    room: &Room,
    allocatable: impl Fn(&str) -> i64,
    reject: &mut impl FnMut(TooLittle) -> Flow,
) -> Flow {
    let mut check = |resource: &'static str, wanted: i64, free: i64| match wanted > 0 && wanted > free {
        true => reject(TooLittle { resource, wanted, free, allocatable: allocatable(resource) }),
        false => PASS,
    };
    check(names::PODS, 1, room.free_pods)?;
    check(names::CPU, wanted.cpu, room.cpu - room.requested_cpu)?;
    check(names::MEMORY, wanted.memory, room.memory - room.requested_memory)?;
    check(names::EPHEMERAL_STORAGE, wanted.ephemeral_storage, room.free_storage)
}

/// A bound on [`shortages`].
pub(crate) const SHORTAGES: u32 = 1 << 4;

/// Which of pods, CPU and memory a node is short of, and whether it would be even if empty, as bits.
#[inline(always)]
pub(crate) fn shortages(wanted: &Resources, room: &Room) -> u32 {
    let lacks = |wanted: i64, free: i64| u32::from((wanted > 0) & (wanted > free));
    u32::from((wanted.cpu > room.cpu) | (wanted.memory > room.memory))
        | lacks(1, room.free_pods) << 1
        | lacks(wanted.cpu, room.cpu - room.requested_cpu) << 2
        | lacks(wanted.memory, room.memory - room.requested_memory) << 3
}

/// Extended resources and huge pages. `shifted` is what a trial adds to the node's requests.
pub(crate) fn filter_other(
    wanted: &Resources,
    cluster: &Cluster,
    (id, node): (NodeId, &Node),
    shifted: &Resources,
    reject: &mut impl FnMut(TooLittle) -> Flow,
) -> Flow {
    for &(name, wanted) in wanted.other.iter().filter(|(_, wanted)| *wanted > 0) {
        let allocatable = node.allocatable.get(&name);
        let requested = cluster.requested(id).map_or(0, |requested| requested.get(&name));
        let free = allocatable - requested.saturating_add(shifted.get(&name));
        if wanted > free {
            reject(TooLittle { resource: name.as_str(), wanted, free, allocatable })?;
        }
    }
    PASS
}

/// A quirk of 1.34: NodeResourcesFit scores the incoming pod by its containers, even if it has pod-level requests.
pub(crate) fn scored_demand(shape: &Shape) -> Demand {
    if shape.spec.requests.is_empty() {
        return shape.demand.clone();
    }
    let containers = Demand::of(&PodSpec { requests: ResourceList::default(), ..PodSpec::clone(&shape.spec) });
    Demand { scored_cpu: containers.scored_cpu, scored_memory: containers.scored_memory, ..shape.demand.clone() }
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
