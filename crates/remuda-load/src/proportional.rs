//! Lets cluster-proportional-autoscaler act before time 0.

use remuda_model::read::Object;
use remuda_model::{Autoscaler, Cluster, ControllerFlags, Doubt, Key, Kind, WorkloadKey};

use crate::assemble::Input;
use crate::doubts::assume;

/// Call it once the nodes are there. An exported target already has the size that it was given.
pub(crate) fn size_targets(cluster: &mut Cluster, input: &Input, doubts: &mut Vec<Doubt>) {
    let mut wishes = Vec::new();
    for (_, workload) in cluster.workloads().filter(|(_, it)| it.owner.is_none() && it.replicas > 0) {
        if let Some(ControllerFlags::Proportional(autoscaler)) = &workload.template.flags {
            let replicas = autoscaler.replicas(cluster.nodes().map(|(_, node)| node));
            wishes.extend(autoscaler.targets(workload.key.namespace).map(|target| (target, replicas)));
        }
    }
    let mut sized = Vec::new();
    for (target, replicas) in wishes {
        let Some(id) = cluster.workload_id(&target).filter(|_| cluster.autoscaler_of(target).is_none()) else {
            continue;
        };
        cluster.store(&Object::Autoscaler(holding(target).into()));
        let manifest = input.workloads.iter().find(|given| given.workload.key == target && !given.exported);
        if let Some((given, replicas)) = manifest.zip(replicas) {
            // Each sync puts the manifest's own count back for a while, so the smaller one is to be reckoned with.
            let replicas = if given.sets_replicas { replicas.min(given.workload.replicas) } else { replicas };
            cluster.update_workload(id, |workload| workload.replicas = replicas);
            sized.push(target);
        }
    }
    assume(doubts, sized, "cluster-proportional-autoscaler's --default-params set the replicas of");
}

/// It scales nothing, and shows advice that a patch of the target's replicas would be undone.
fn holding(target: WorkloadKey) -> Autoscaler {
    Autoscaler {
        kind: Kind::Deployment,
        key: Key { namespace: target.namespace, name: target.name },
        target,
        min: 0,
        max: u32::MAX,
        leaves_zero: true,
        is_paused: true,
        is_kedas: false,
        is_exported: true,
        metrics: Vec::new(),
        behavior: None,
    }
}
