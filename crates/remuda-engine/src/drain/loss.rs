//! What moving a pod or ending a machine would destroy, and who has agreed to that.

use remuda_model::{Cluster, LocalVolume, Medium, Node, NodeId, Pod, PodId, Rules, Sym};

use crate::capacity::AutoscalerSettings;

pub(crate) const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
pub(crate) const SAFE_VOLUMES: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// Evicting a pod that nothing will replace.
    BarePod,
    EmptyDirData,
    /// A PersistentVolume on the node's own disks. Its pod can run nowhere else, and it ends with the machine.
    LocalVolume,
}

impl Loss {
    pub const ALL: [Loss; 3] = [Loss::BarePod, Loss::EmptyDirData, Loss::LocalVolume];

    /// The field of a condition rule that agrees to it.
    pub fn field(self) -> &'static str {
        match self {
            Loss::BarePod => "force",
            Loss::EmptyDirData => "deleteEmptyDirData",
            Loss::LocalVolume => "deleteLocalVolumes",
        }
    }

    /// The annotation of a node that agrees to it there, with the value `true`.
    pub fn annotation(self) -> &'static str {
        match self {
            Loss::BarePod => "remuda.dev/force",
            Loss::EmptyDirData => "remuda.dev/delete-emptydir-data",
            Loss::LocalVolume => "remuda.dev/delete-local-volumes",
        }
    }

    pub(crate) fn is_allowed_on(self, node: &Node) -> bool {
        node.annotations.get(self.annotation()).is_some_and(|value| value == "true")
    }

    /// Whether evicting the pod would cause it, whoever has agreed.
    pub fn befalls(self, cluster: &Cluster, pod: &Pod) -> bool {
        !pod.is_finished()
            && match self {
                Loss::BarePod => *cluster.rules_of(pod) == Rules::Bare,
                Loss::EmptyDirData => pod.shape.spec.local_volumes.iter().any(|it| it.medium != Medium::HostPath),
                Loss::LocalVolume => mounts_local_volume(cluster, pod),
            }
    }

    /// What evicting a pod would lose that nobody has agreed to. What lets scale-down take a pod agrees here too.
    pub fn unasked(cluster: &Cluster, settings: &AutoscalerSettings, id: PodId) -> Option<Loss> {
        let pod = cluster.pod(id).filter(|pod| pod.leaving.is_none() && super::takes(cluster, pod))?;
        let node = cluster.node(cluster.host(id)?)?;
        let is_safe = pod.shape.annotations.get(SAFE_TO_EVICT).is_some_and(|value| value == "true");
        let is_agreed = |loss: Loss| match loss {
            _ if loss.is_allowed_on(node) => true,
            Loss::BarePod => is_safe,
            Loss::EmptyDirData => {
                is_safe || !settings.skip_local_storage || data_on_node(pod).all(|it| it.medium == Medium::HostPath)
            }
            Loss::LocalVolume => false,
        };
        Loss::ALL.into_iter().find(|loss| loss.befalls(cluster, pod) && !is_agreed(*loss))
    }

    /// How to agree to it.
    pub fn advice(self, node: Sym) -> String {
        let what = match self {
            Loss::BarePod => "the pod",
            Loss::EmptyDirData | Loss::LocalVolume => "the data",
        };
        let (annotation, field) = (self.annotation(), self.field());
        format!("if {what} may be lost, annotate {node} {annotation}=true, or give its rule {field}: true")
    }
}

/// A pod's hostPath volumes and its emptyDirs on disk, less those that it lists as safe to lose.
pub(crate) fn data_on_node(pod: &Pod) -> impl Iterator<Item = &LocalVolume> {
    let listed = pod.shape.annotations.get(SAFE_VOLUMES).unwrap_or_default().as_str();
    pod.shape.spec.local_volumes.iter().filter(move |volume| {
        volume.medium != Medium::EmptyDirInMemory && !listed.split(',').any(|name| volume.name == name.trim())
    })
}

/// A volume that would end with the node's machine, mounted or not, unless that has been agreed to.
pub(crate) fn volume_at_risk(cluster: &Cluster, id: NodeId) -> Option<Sym> {
    let node = cluster.node(id).filter(|node| !Loss::LocalVolume.is_allowed_on(node))?;
    cluster.storage().local_volumes(node).first().copied()
}

fn mounts_local_volume(cluster: &Cluster, pod: &Pod) -> bool {
    let node = pod.node.filter(|_| !pod.shape.claims.is_empty()).and_then(|name| cluster.node_named(name));
    let volumes = node.map(|node| cluster.storage().local_volumes(node)).unwrap_or_default();
    let mut claims = volumes.into_iter().filter_map(|name| cluster.storage().volume(name)?.claim);
    claims.any(|claim| claim.namespace == pod.shape.namespace && pod.shape.claims.contains(&claim.name))
}
