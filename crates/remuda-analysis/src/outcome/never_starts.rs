//! Manifests whose pods cannot all start.

use remuda_model::WorkloadId;
use remuda_sim::World;

use super::{Obstacle, Stuck, TroubleBefore};

/// Whether it is short of pods, or has new ones that wait while its old ones serve.
pub(crate) fn is_unstarted(world: &World, id: WorkloadId) -> bool {
    let (cluster, track) = (world.cluster(), world.record().health.track(id));
    let waits = |member: WorkloadId| {
        let tally = cluster.tally(member);
        tally.healthy < tally.active || world.view().trouble(member).is_some_and(|trouble| trouble.is_refusal())
    };
    track.is_some_and(|track| track.serving < track.wanted) || cluster.family(id).into_iter().any(waits)
}

/// Those that are so now, and not merely on their way.
pub(crate) fn never_started(world: &World) -> impl Iterator<Item = TroubleBefore> {
    let unstarted = world.manifests().iter().filter(|id| is_unstarted(world, **id));
    unstarted.filter_map(|id| {
        let track = world.record().health.track(*id)?;
        let reason = Stuck::of(track.hindrance(&world.view(), *id));
        let is_lasting = reason.reason != Obstacle::Unfinished || world.next_wake().is_none();
        is_lasting.then_some(TroubleBefore {
            workload: track.key,
            desired: track.wanted,
            serving: track.serving,
            reason,
        })
    })
}
