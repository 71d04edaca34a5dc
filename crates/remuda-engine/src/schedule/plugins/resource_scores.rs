//! The scores of NodeResourcesFit and NodeResourcesBalancedAllocation under a profile that is not the default.

use remuda_model::{Cluster, Demand, Node, NodeId, Room, SchedulerProfile, ScoringStrategy, Sym, names};
use smallvec::SmallVec;

const FULL: i64 = 100;

/// A node with the incoming pod on it.
pub(crate) struct Allocation<'a> {
    pub(crate) cluster: &'a Cluster,
    pub(crate) node: (NodeId, &'a Node),
    pub(crate) room: &'a Room,
    pub(crate) demand: &'a Demand,
}

impl Allocation<'_> {
    /// What is requested, at most all of it, and what is allocatable. `None` for a resource that the node lacks, or an
    /// extended one that the pod does not ask for. `assumes` counts a container's missing request as 100m or 200Mi.
    fn of(&self, resource: Sym, assumes: bool) -> Option<(i64, i64)> {
        let (Allocation { room, demand, node: (id, node), .. }, wanted) = (self, self.demand.requests.get(&resource));
        let (held, wanted) = match resource.as_str() {
            names::CPU if assumes => (room.scored_cpu, demand.scored_cpu),
            names::MEMORY if assumes => (room.scored_memory, demand.scored_memory),
            names::CPU => (room.requested_cpu, wanted),
            names::MEMORY => (room.requested_memory, wanted),
            name if name == names::PODS || wanted == 0 && name != names::EPHEMERAL_STORAGE => return None,
            name => (self.cluster.requested(*id).map_or(0, |requested| requested.get(name)), wanted),
        };
        let allocatable = node.allocatable.get(&resource);
        (allocatable > 0).then_some((held.saturating_add(wanted).min(allocatable), allocatable))
    }

    pub(crate) fn fit_score(&self, profile: &SchedulerProfile) -> i64 {
        let percent = |part: i64, all: i64| (i128::from(part) * i128::from(FULL) / i128::from(all)) as i64;
        let (mut sum, mut weights) = (0, 0);
        for &(resource, weight) in &profile.scored_resources {
            let Some((requested, all)) = self.of(resource, true) else { continue };
            let score = match &profile.strategy {
                ScoringStrategy::LeastAllocated => percent(all - requested, all),
                ScoringStrategy::MostAllocated => percent(requested, all),
                // A resource that scores nothing is left out of this strategy's mean.
                ScoringStrategy::RequestedToCapacityRatio(points) => match along(points, percent(requested, all)) {
                    0 => continue,
                    score => score,
                },
            };
            (sum, weights) = (sum + score * weight, weights + weight);
        }
        match profile.strategy {
            _ if weights == 0 => 0,
            ScoringStrategy::RequestedToCapacityRatio(_) => (sum as f64 / weights as f64).round() as i64,
            _ => sum / weights,
        }
    }

    /// `None` for a pod that requests none of the resources.
    pub(crate) fn balance_score(&self, profile: &SchedulerProfile) -> Option<i64> {
        let resources = &profile.balanced_resources;
        resources.iter().find(|resource| self.demand.requests.get(resource) > 0)?;
        let amounts = resources.iter().filter_map(|resource| self.of(*resource, false));
        let shares: SmallVec<[f64; 4]> = amounts.map(|(requested, all)| requested as f64 / all as f64).collect();
        let deviation = match shares[..] {
            [] | [_] => 0.0,
            [one, other] => ((one - other) / 2.0).abs(),
            _ => {
                let mean = shares.iter().sum::<f64>() / shares.len() as f64;
                (shares.iter().map(|share| (share - mean) * (share - mean)).sum::<f64>() / shares.len() as f64).sqrt()
            }
        };
        Some(((1.0 - deviation) * FULL as f64) as i64)
    }
}

/// On the line through the points, which is level beyond them.
fn along(points: &[(i64, i64)], utilization: i64) -> i64 {
    match points.iter().position(|point| utilization <= point.0) {
        Some(0) => points[0].1,
        Some(next) => {
            let ((from, low), (to, high)) = (points[next - 1], points[next]);
            low + (high - low) * (utilization - from) / (to - from)
        }
        None => points.last().map_or(0, |point| point.1),
    }
}
