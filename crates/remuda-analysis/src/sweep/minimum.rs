//! A drain may come at night, so each autoscaled workload that it would move is also tried at its minimum.

use std::collections::BTreeMap;

use remuda_model::{Cluster, PodId, Severity, Span, WorkloadId, WorkloadKey, count_of};
use remuda_sim::World;

use super::Problem;
use super::trial::{Target, Trial};

const LONGEST_SHRINKING: Span = Span::hours(1);

/// The world once those workloads have shrunk.
pub(super) struct AtMinimum {
    pub world: World,
    replicas: BTreeMap<WorkloadKey, u32>,
}

impl AtMinimum {
    /// `None` if no workload on the target has more than its minimum.
    pub(super) fn of(start: &World, target: &Target) -> Option<AtMinimum> {
        let shrinking = shrinking(start.cluster(), target);
        if shrinking.is_empty() {
            return None;
        }
        let mut world = start.clone();
        world.keep_ready_nodes();
        world.edit(|cluster, _| {
            for (id, (floor, pod)) in &shrinking {
                // Any of its pods may be among the last, so let one on the target be.
                cluster.update_pod(*pod, |pod| pod.deletion_cost = i32::MAX);
                cluster.update_workload(*id, |workload| workload.replicas = *floor);
            }
        });
        world.advance_while(world.now() + LONGEST_SHRINKING, |world| {
            shrinking.iter().any(|(id, (floor, _))| is_shrinking(world.cluster(), *id, *floor))
        });
        world.start_afresh();
        let replicas = shrinking.iter().filter_map(|(id, (floor, _))| Some((start.view().top_key(*id)?, *floor)));
        Some(AtMinimum { replicas: replicas.collect(), world })
    }

    /// Adds to a case what is worse in the same drain at the minimum.
    pub(super) fn add(&self, trial: &mut Trial, at_minimum: Trial) {
        let known = trial.observations.len();
        for mut seen in at_minimum.observations {
            let is_new = trial
                .observations
                .iter()
                .all(|old| (old.workload, old.problem, old.budget) != (seen.workload, seen.problem, seen.budget));
            let when = match self.replicas.get(&seen.workload) {
                _ if !is_new || seen.problem.severity() <= Severity::Degraded => continue,
                Some(floor) => format!("at its autoscaler's minimum of {}", count_of(*floor as usize, "replica")),
                // A budget may be shared with a workload that shrank.
                None if seen.problem == Problem::DrainHangs => "with autoscaled workloads at their minimum".into(),
                None => continue,
            };
            seen.is_at_minimum = true;
            seen.cause = format!("{when}, {}", seen.cause).into();
            trial.drained_after.take_if(|_| seen.problem == Problem::DrainHangs);
            trial.observations.push(seen);
        }
        let worse: Vec<WorkloadKey> = trial.observations[known..].iter().map(|seen| seen.workload).collect();
        trial.observations.retain(|seen| seen.problem != Problem::Degraded || !worse.contains(&seen.workload));
        trial.observations.sort_by_cached_key(|seen| seen.order());
        trial.used.add(&at_minimum.used);
        trial.is_cut_short |= at_minimum.is_cut_short;
        for doubt in at_minimum.unsure {
            if trial.unsure.iter().all(|old| old.text != doubt.text) {
                trial.unsure.push(doubt);
            }
        }
    }
}

/// Each with its minimum, and one of its pods on the target.
fn shrinking(cluster: &Cluster, target: &Target) -> BTreeMap<WorkloadId, (u32, PodId)> {
    let mut found = BTreeMap::new();
    if cluster.autoscalers().next().is_none() {
        return found;
    }
    let nodes = target.nodes.iter().filter_map(|name| cluster.node_id(*name));
    for (pod, owner) in
        nodes.flat_map(|node| cluster.tenants(node)).filter(|(_, pod)| pod.is_active()).map(|(id, pod)| (id, pod.owner))
    {
        for id in [owner, cluster.top_owner(owner)] {
            if let Some(workload) = cluster.workload(id).filter(|workload| workload.rules.has_replicas())
                && let Some(floor) = cluster.autoscaler_of(workload.key).map(|it| it.floor(workload.replicas))
                && floor < workload.replicas
            {
                found.entry(id).or_insert((floor, pod));
            }
        }
    }
    found
}

fn is_shrinking(cluster: &Cluster, id: WorkloadId, floor: u32) -> bool {
    let tallies = cluster.family(id).into_iter().map(|member| cluster.tally(member));
    tallies.map(|tally| tally.active + tally.terminating).sum::<u32>() > floor
}
