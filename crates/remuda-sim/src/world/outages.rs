//! What the world does about its own services going down, and about a restart of the controller manager.

use remuda_model::{Change, Severity};

use super::World;
use crate::{ClusterOutage, Guess};

impl World {
    /// The most vital first.
    pub fn cluster_outages(&self) -> impl Iterator<Item = &ClusterOutage> {
        self.services.outages()
    }

    pub(super) fn observe_services(&mut self, changes: &[Change], physical: &[remuda_model::PodId]) {
        let was_down = self.cluster.unavailable().control_plane;
        let mut services = std::mem::take(&mut self.services);
        let lost_manager =
            self.with_tick(changes, false, |parts, _, tick| services.observe(tick, &parts.kubelets, physical));
        self.services = services;
        // A controller manager that cannot renew its lease exits.
        if was_down && !self.cluster.unavailable().control_plane {
            self.restart_controllers();
        } else if lost_manager {
            self.doubt_countdowns();
        }
    }

    pub(super) fn restart_controllers(&mut self) {
        self.with_tick(&[], false, |parts, control, tick| {
            control.restart_manager(tick);
            parts.workloads.restart(tick.now);
            parts.hpa.restart(tick);
            parts.kubelets.restart_volume_controller(tick);
        });
    }

    fn doubt_countdowns(&mut self) {
        let text = "its toleration starts again if the controller manager's leader was on the lost control-plane node";
        let guess = Guess::of_leaving("leader", Severity::Degraded, text);
        self.with_tick(&[], false, |_, control, tick| {
            let Some(eviction) = &control.engine.taint_eviction else { return };
            let tainted = tick.cluster.nodes().filter(|(_, node)| !node.taints.is_empty());
            let pods = tainted.flat_map(|(node, _)| tick.cluster.tenants(node));
            let owners: Vec<_> =
                pods.filter(|(id, _)| eviction.deadline(*id).is_some()).map(|(_, pod)| pod.owner).collect();
            owners.into_iter().for_each(|owner| tick.guess(owner, guess.clone()));
        });
    }
}
