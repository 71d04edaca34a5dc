//! Lets autoscalers act before time 0, where they or their workloads are manifests.

use remuda_model::{Cluster, WorkloadId};

/// Brings those workloads within their limits, and adds them to `manifests`, the workloads to bring to rest.
pub(crate) fn keep_limits(cluster: &mut Cluster, manifests: &mut Vec<WorkloadId>) {
    for autoscaler in cluster.autoscalers().cloned().collect::<Vec<_>>() {
        if let Some(id) = cluster.workload_id(&autoscaler.target)
            && let Some(replicas) = cluster.workload(id).and_then(|workload| autoscaler.corrects(workload))
            && (!autoscaler.is_exported || manifests.contains(&cluster.top_owner(id)))
        {
            cluster.update_workload(id, |workload| workload.replicas = replicas);
            manifests.push(cluster.top_owner(id));
        }
    }
}
