//! What a kubelet's statistics show of a pod. They count a little for an idle container, and are late for a volume.

use remuda_engine::pressure::{Consumption, DiskLayout, PodStats, Signal, StorageBreach, Tenant};
use remuda_model::{Cluster, Phase, Pod, PodId, Rules, Time, WorkloadId};

use super::usage::{entry, lasting_containers};
use super::{Kubelets, PodState};
use crate::View;

/// What a container that only sleeps was seen to use. It is above a request of none.
const IDLE_MEMORY: i64 = 344 << 10;
const IDLE_BYTES: i64 = 28 << 10;
const IDLE_INODES: i64 = 10;
/// One line, which nearly every program writes.
const IDLE_LOGS: Consumption = Consumption { memory: 0, bytes: 4 << 10, inodes: 1, pids: 0 };

impl Kubelets {
    /// With all that steps have said of it.
    pub(super) fn tenant<'a>(&self, cluster: &Cluster, id: PodId, pod: &'a Pod) -> Tenant<'a> {
        let stats = (pod.phase == Phase::Running).then(|| self.usages.of_pod(cluster, id));
        let stats = if self.is_backing_off(id) { stats.map(files_alone) } else { stats };
        Tenant { pod, is_static: *cluster.rules_of(pod) == Rules::Static, stats }
    }

    /// Gives each container what an idle one uses, at least. That decides a ranking, and is too little to move a signal.
    pub(super) fn count_idle_use(&self, id: PodId, tenant: &mut Tenant, signal: Signal, layout: DiskLayout) {
        let Some(stats) = &mut tenant.stats else { return };
        let PodStats { containers, rest, .. } = &mut *stats;
        for name in lasting_containers(&tenant.pod.shape.spec) {
            let used = entry(containers, name);
            if rest.memory == 0 && !self.is_backing_off(id) {
                used.memory = used.memory.max(IDLE_MEMORY);
            }
            if rest.bytes == 0 {
                used.bytes = used.bytes.max(IDLE_BYTES);
            }
            if rest.inodes == 0 {
                used.inodes = used.inodes.max(IDLE_INODES);
            }
        }
        // Its writable layers may be on the other disk.
        if stats.against(signal, layout) == 0 {
            stats.logs = IDLE_LOGS;
        }
    }

    /// The same pod with its volumes as they were at `measured`.
    pub(super) fn with_volumes_at<'a>(
        &self,
        cluster: &Cluster,
        (id, tenant): (PodId, &Tenant<'a>),
        measured: Time,
    ) -> Tenant<'a> {
        let mut tenant = tenant.clone();
        if let Some(stats) = tenant.stats.as_mut().filter(|stats| !stats.volumes.is_empty()) {
            let was_there = tenant.pod.bound.is_none_or(|bound| bound <= measured);
            let then = if was_there { self.usages.of_pod_at(cluster, id, measured) } else { PodStats::default() };
            for (name, used) in &mut stats.volumes {
                (used.bytes, used.inodes) = (then.volume(*name).bytes, then.volume(*name).inodes);
            }
        }
        tenant
    }

    /// When its volumes first changed after `measured`.
    pub(super) fn next_write(&self, cluster: &Cluster, (id, tenant): (PodId, &Tenant), measured: Time) -> Option<Time> {
        tenant.stats.as_ref().filter(|stats| !stats.volumes.is_empty())?;
        self.usages.times(cluster, id).chain(tenant.pod.bound).filter(|time| *time > measured).min()
    }

    fn is_backing_off(&self, id: PodId) -> bool {
        self.pod_states.get(id) == Some(&PodState::BackOff)
    }
}

impl View<'_> {
    /// The owners of the pods that are above a storage limit, and that their kubelets have yet to find so.
    pub fn unnoticed_storage_breaches(&self) -> Vec<WorkloadId> {
        let View { cluster, kubelets, .. } = *self;
        let watched = kubelets.watches.iter().map(|(node, _)| node);
        let working = watched.filter(|node| self.settings.pressure.storage_limits && !self.is_silent(*node));
        let pods = working.flat_map(|node| cluster.tenants(node)).filter(|(_, pod)| pod.leaving.is_none());
        let layout = self.settings.pressure.layout;
        let above = pods.filter(|(id, pod)| StorageBreach::of(&kubelets.tenant(cluster, *id, pod), layout).is_some());
        above.map(|(_, pod)| pod.owner).collect()
    }
}

/// What a pod holds while its containers are dead.
fn files_alone(mut stats: PodStats) -> PodStats {
    for used in stats.containers.iter_mut().map(|(_, used)| used).chain([&mut stats.rest]) {
        (used.memory, used.pids) = (0, 0);
    }
    stats
}
