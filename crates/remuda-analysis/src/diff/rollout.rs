//! Makes an edit, and plays it until each workload has rolled out or never will.

use remuda_model::read::Object;
use remuda_model::{Rules, Span, WorkloadKey};
use remuda_sim::{Step, World};
use serde::Serialize;

use super::edit::{Edit, kind_and_key, workload_of};
use crate::outcome::{Seconds, Stuck, WorkloadOutcome, is_unstarted};

const LONGEST_ROLLOUT: Span = Span::hours(24);

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rollout {
    pub workload: WorkloadKey,
    pub state: RolloutState,
    /// `None` if it is stuck.
    pub seconds: Option<Seconds>,
    /// For how long it is down on the way, as with the strategy Recreate.
    pub down_seconds: Seconds,
    /// Why it is stuck.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum RolloutState {
    Stuck,
    Completed,
}

impl Edit {
    /// Gives the world as it then stands, with a fresh record.
    pub(super) fn roll_out(&self, start: &World) -> (World, Vec<Rollout>) {
        let mut world = start.clone();
        // Or the time that a rollout takes would let go the nodes that were idle anyway.
        world.keep_ready_nodes();
        let refusals = self.make(&mut world);
        let mut open: Vec<WorkloadKey> =
            self.rolled(&world).filter(|key| refusals.iter().all(|it| it.workload != *key)).collect();
        let (mut rollouts, latest) = (refusals, world.now() + LONGEST_ROLLOUT);
        loop {
            let seconds = Some(Seconds(world.now() - start.now()));
            let done = open.extract_if(.., |key| !is_under_way(&world, *key));
            rollouts.extend(done.map(|key| Rollout {
                state: RolloutState::Completed,
                seconds,
                ..stuck(&world, key, None)
            }));
            match world.next_wake().filter(|wake| *wake <= latest && !open.is_empty() && !world.is_halted()) {
                Some(wake) => world.advance_to(wake),
                None => break,
            }
        }
        rollouts.extend(open.into_iter().map(|key| stuck(&world, key, hindrance(&world, key))));
        rollouts.sort_by_cached_key(|rollout| (rollout.state, rollout.workload.to_string()));
        let leaving = |world: &World| {
            self.deleted.iter().filter_map(workload_of).any(|key| world.cluster().workload_id(&key).is_some())
        };
        world.advance_while(world.now() + Span::hours(1), leaving);
        world.start_afresh();
        (world, rollouts)
    }

    /// Gives what the API server would refuse.
    fn make(&self, world: &mut World) -> Vec<Rollout> {
        let refused: Vec<(WorkloadKey, String)> = world.edit(|cluster, now| {
            let others = self.deleted.iter().filter_map(kind_and_key);
            others.for_each(|(kind, key)| cluster.remove(kind, key.interned()));
            let refusal = |object: &Object| Some((cluster.apply(object, now).err()?, object.identity()?));
            let refusals = self.applied.iter().filter_map(refusal);
            refusals.map(|(why, (kind, key))| (WorkloadKey::new(&key.namespace, kind, &key.name), why)).collect()
        });
        for key in self.deleted.iter().filter_map(workload_of) {
            let step = match key.is_lone_pod() {
                true => format!("{}/{}", key.namespace, key.name)
                    .parse()
                    .map(|pod: remuda_sim::scenario::PodName| Step::DeletePod { pod: pod.into(), force: false }),
                false => {
                    key.to_string().parse().map(|name: remuda_model::WorkloadName| Step::DeleteWorkload(name.into()))
                }
            };
            // One that the cluster does not hold needs no deleting.
            step.iter().for_each(|step| _ = world.play(step));
        }
        refused
            .into_iter()
            .map(|(key, why)| stuck(world, key, Some(format!("the API server refuses it: {why}"))))
            .collect()
    }

    /// A Job has no state to roll to.
    fn rolled(&self, world: &World) -> impl Iterator<Item = WorkloadKey> {
        let target =
            |object: &Object| if let Object::Autoscaler(it) = object { Some(it.target) } else { workload_of(object) };
        let keys = std::collections::BTreeSet::from_iter(self.applied.iter().filter_map(target));
        let workloads = keys.into_iter().filter_map(|key| world.cluster().workload(world.cluster().workload_id(&key)?));
        workloads.filter(|workload| !matches!(workload.rules, Rules::Job(_))).map(|workload| workload.key)
    }
}

fn is_under_way(world: &World, key: WorkloadKey) -> bool {
    let cluster = world.cluster();
    let Some(id) = cluster.workload_id(&key) else { return false };
    let tallies = || cluster.family(id).into_iter().map(|member| cluster.tally(member));
    // Between two batches, a Deployment waits out `minReadySeconds` with all its pods Ready.
    let sets_in_use = tallies().filter(|tally| tally.active > 0).count();
    let is_rolling = sets_in_use > 1
        && cluster.workload(id).is_some_and(|it| matches!(it.rules, Rules::Deployment { paused: false, .. }));
    is_unstarted(world, id) || is_rolling || tallies().any(|tally| tally.terminating > 0)
}

fn hindrance(world: &World, key: WorkloadKey) -> Option<String> {
    let id = world.cluster().workload_id(&key)?;
    Some(Stuck::of(world.record().health.track(id)?.hindrance(&world.view(), id)).message)
}

fn stuck(world: &World, workload: WorkloadKey, message: Option<String>) -> Rollout {
    let outcome = world.cluster().workload_id(&workload).and_then(|id| WorkloadOutcome::of(world, id));
    let down_seconds = outcome.map(|outcome| outcome.down_seconds).unwrap_or_default();
    Rollout { workload, state: RolloutState::Stuck, seconds: None, down_seconds, message }
}
