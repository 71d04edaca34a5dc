//! How each drain stands.

use remuda_engine::drain::{self, Blocker, DrainState};
use remuda_model::{NodeId, RemovalReason, RemovalStage, Sym, Time};

use super::World;

pub struct DrainStatus {
    pub node: Sym,
    pub state: DrainState,
    pub started: Time,
    pub ended: Option<Time>,
    /// When its timeout runs out.
    pub gives_up: Option<Time>,
    pub blockers: Vec<Blocker>,
}

impl World {
    /// Those that a step began, in their order, and then those of condition rules and pools that have not finished.
    pub fn drains(&self) -> impl Iterator<Item = DrainStatus> {
        let of_steps = self.control.drains.iter().map(|drain| DrainStatus {
            node: drain.name,
            state: drain.state,
            started: drain.started,
            ended: drain.ended,
            gives_up: drain.gives_up,
            blockers: drain.diagnose(&self.cluster),
        });
        of_steps.chain(self.controllers_drains().map(|(node, id, started)| {
            let pods = self.cluster.tenants(id).filter(|(_, pod)| drain::takes(&self.cluster, pod));
            let blockers =
                pods.filter_map(|(id, _)| Blocker::of_careful(&self.cluster, &self.settings.autoscaler, id)).collect();
            DrainStatus { node, state: DrainState::Running, started, ended: None, gives_up: None, blockers }
        }))
    }

    /// The unfinished drains that neither a step nor a roll began.
    pub(super) fn controllers_drains(&self) -> impl Iterator<Item = (Sym, NodeId, Time)> {
        self.record.timeline.open_drains.iter().filter_map(|(name, started)| {
            let id = self.cluster.node_id(*name)?;
            let node = self.cluster.node(id).filter(|node| node.cordoned)?;
            let pool = node.pool.and_then(|pool| self.cluster.pool(pool));
            let is_rolled = pool.is_some_and(|pool| pool.running_roll().is_some());
            // A pool's own drain still waits when a step has begun another of the same node.
            let by_pool = pool
                .and_then(|pool| pool.status.removals.get(&node.machine()))
                .filter(|removal| removal.stage == RemovalStage::Draining && removal.reason != RemovalReason::Unneeded);
            let is_users = self.control.drains.iter().any(|drain| (drain.node, drain.started) == (id, *started));
            let has_pods = self.cluster.tenants(id).any(|(_, pod)| drain::takes(&self.cluster, pod));
            let started = if is_users { by_pool?.since } else { *started };
            (has_pods && !is_rolled).then_some((*name, id, started))
        })
    }
}
