//! Volumes that a pod cannot come by, however long it waits.

use remuda_model::{Cluster, Key, Pod, Sym, Volume};

fn claims(pod: &Pod) -> impl Iterator<Item = Key> {
    pod.shape.claims.iter().map(|name| Key { namespace: pod.shape.namespace, name: *name })
}

/// The CSI drivers of its volumes, and of those that are yet to be made for it.
pub(crate) fn drivers<'a>(cluster: &'a Cluster, pod: &'a Pod) -> impl Iterator<Item = Sym> {
    let storage = cluster.storage();
    claims(pod).filter_map(|claim| match storage.bound_volume(claim) {
        Some(volume) => volume.driver,
        None => storage.class_of(storage.claims.get(&claim)?)?.provisioner,
    })
}

/// One that its node's CSINode does not list, though another node's does. The scheduler does not look.
pub(crate) fn missing_driver(cluster: &Cluster, pod: &Pod) -> Option<Sym> {
    let on_nodes = &cluster.storage().node_drivers;
    let own = on_nodes.get(&pod.node?)?;
    drivers(cluster, pod).find(|driver| !own.contains(driver) && on_nodes.values().any(|other| other.contains(driver)))
}

/// One that was on the disk of a node that is gone.
pub(crate) fn lost_volume(cluster: &Cluster, pod: &Pod) -> Option<Sym> {
    let is_lost = |volume: &&Volume| {
        let reaches = |affinity: &remuda_model::NodeSelector| {
            cluster.nodes().any(|(_, node)| affinity.matches(node.name, &node.labels))
        };
        volume.is_on_one_node() && !volume.affinity.as_ref().is_none_or(reaches)
    };
    claims(pod).filter_map(|claim| cluster.storage().bound_volume(claim)).find(is_lost).map(|volume| volume.name)
}
