//! `--placement worst`: plays the loss of each target again, with the exposed workloads crowded onto it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;
use remuda_model::{Doubt, Scope, Span, WorkloadKey, count_of, name_a_few};
use remuda_sim::World;

use super::crowding::Moves;
use super::{Crowd, Luck};
use crate::sweep::Progress;
use crate::sweep::placement::Placement;
use crate::sweep::trial::{Target, Trial};

/// The added cases lose no more nodes than the sweep's own do, or than this on a small cluster.
const FEWEST_NODES_LOST: usize = 500;

/// Workloads that one target has room for together.
struct Batch {
    target: usize,
    workloads: Vec<WorkloadKey>,
    moves: Moves,
}

impl Luck {
    /// Each trial with its target, and a doubt about the workloads that there was no time to play.
    pub(in crate::sweep) fn play_worst(
        &self,
        placement: &Placement,
        targets: &[Target],
        progress: &dyn Progress,
    ) -> (Vec<(usize, Trial)>, Option<Doubt>) {
        let mut by_target = BTreeMap::<usize, Vec<&Crowd>>::new();
        self.exposed.iter().for_each(|(crowd, target)| by_target.entry(*target).or_default().push(crowd));
        let batch = |(target, crowds)| self.batches(&placement.world, target, crowds);
        let mut batches: Vec<Batch> = by_target.into_par_iter().flat_map_iter(batch).collect();
        batches.sort_by_key(|batch| Reverse(batch.workloads.len()));
        let mut allowance = placement.world.cluster().node_count().max(FEWEST_NODES_LOST);
        let is_afforded = |batch: &&Batch| {
            allowance.checked_sub(self.sites.size(batch.target)).map(|left| allowance = left).is_some()
        };
        let (played, left) = batches.split_at(batches.iter().take_while(is_afforded).count());
        progress.begin("worst placements", played.len());
        let play = |batch: &Batch| {
            (batch.target, placement.play(&moved(&placement.world, &batch.moves), &targets[batch.target]).0)
        };
        let trials = played.par_iter().map(play).inspect(|_| progress.advance()).collect();
        let mut left: Vec<WorkloadKey> = left.iter().flat_map(|batch| &batch.workloads).copied().collect();
        left.sort_unstable();
        let (count, names) = (count_of(left.len(), "exposed workload"), name_a_few(&left));
        let text = format!("the worst placement was not played for {count}: {names} (-n or -l narrows a sweep)");
        (trials, (!left.is_empty()).then(|| Doubt::unmodelled("worstPlacement", text, Scope::Workloads(left))))
    }

    fn batches(&self, world: &World, target: usize, mut crowds: Vec<&Crowd>) -> Vec<Batch> {
        let mut batches = Vec::new();
        while !crowds.is_empty() {
            let (mut cluster, mut batch) =
                (world.cluster().clone(), Batch { target, workloads: Vec::new(), moves: Vec::new() });
            crowds.retain(|crowd| {
                let mut trial = cluster.clone();
                // What does not fit even alone would never leave the queue.
                let Some(moves) = self.sites.gather(&mut trial, crowd, target) else {
                    return !batch.workloads.is_empty();
                };
                cluster = trial;
                batch.workloads.push(crowd.key);
                batch.moves.extend(moves);
                false
            });
            batches.extend((!batch.workloads.is_empty()).then_some(batch));
        }
        batches
    }
}

/// The pods run on, as if they had always been there.
fn moved(world: &World, moves: &Moves) -> World {
    let mut world = world.clone();
    let has_claims =
        moves.iter().any(|(pod, _)| world.cluster().pod(*pod).is_some_and(|it| !it.shape.claims.is_empty()));
    world.edit(|cluster, _| {
        for (pod, node) in moves {
            let name = cluster.node(*node).map(|node| node.name);
            cluster.update_pod(*pod, |pod| pod.node = name);
        }
    });
    if has_claims {
        // Their volumes follow, and the controllers' periods then stand as they did.
        let timings = &world.view().settings.timings;
        let followed = world.now() + timings.volume_detach + timings.volume_attach;
        world.advance_to(followed.next_tick(world.origin(), Span::minutes(1)));
    }
    world
}
