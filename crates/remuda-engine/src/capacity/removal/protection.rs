//! What keeps a pool from removing a node, however much it wants to.

use derive_more::Display;
use remuda_model::{NodeId, PodId, PodKey, Sym};

use super::blockers::{Judge, must_leave};
use super::marks;
use crate::drain::loss::{SAFE_TO_EVICT, volume_at_risk};
use crate::drain::{Blocker, Loss};

/// `Display` is a clause about the node.
#[derive(Clone, Debug, PartialEq, Display)]
pub enum Protection {
    #[display("it is annotated {}", marks::SCALE_DOWN_DISABLED)]
    Annotated,
    #[display("{_0} is annotated safe-to-evict: \"false\"")]
    NotSafeToEvict(PodKey),
    /// With the object's name.
    #[display("{_0} cannot be read")]
    Unreadable(Sym),
    #[display("the local volume {_0} would be lost with it")]
    LocalVolume(Sym),
    /// A pod, or its data, would be lost.
    #[display("{_1}")]
    Loss(Loss, Blocker),
}

impl Judge<'_> {
    /// What scale-down heeds of the node itself. Its pods have rules of their own there.
    pub(crate) fn protection(&self, id: NodeId) -> Option<Protection> {
        let annotated = self.cluster.node(id).filter(|node| marks::is_scale_down_disabled(node));
        let unreadable = || self.cluster.unreadable_on(id).map(Protection::Unreadable);
        let volume =
            || volume_at_risk(self.cluster, id).filter(|_| !self.settings.is_upstream()).map(Protection::LocalVolume);
        annotated.map(|_| Protection::Annotated).or_else(unreadable).or_else(volume)
    }

    /// Why a pool that has too many nodes may not so much as cordon this one.
    pub(crate) fn exemption(&self, id: NodeId) -> Option<Protection> {
        if self.cluster.node(id).is_some_and(marks::is_scale_down_disabled) {
            return Some(Protection::Annotated);
        }
        let mut pods = self.cluster.tenants(id).map(|(_, pod)| pod);
        let unsafe_pod = pods.find(|pod| {
            must_leave(self.cluster, pod)
                && pod.leaving.is_none()
                && pod.shape.annotations.get(SAFE_TO_EVICT).is_some_and(|value| value == "false")
        });
        let unreadable = || self.cluster.unreadable_on(id).map(Protection::Unreadable);
        unsafe_pod.map(|pod| Protection::NotSafeToEvict(pod.key())).or_else(unreadable)
    }

    /// What ending the node's machine would destroy, that nobody has agreed to.
    pub(crate) fn loss_at_stake(&self, id: NodeId) -> Option<Protection> {
        let (cluster, settings) = (self.cluster, self.settings);
        // The disks of a machine that is only stopped are still there, though its pods are not.
        let is_off = cluster.node(id).is_some_and(|node| cluster.machine_is_off(node));
        let loses = |pod: &PodId| {
            let loss = Loss::unasked(cluster, settings, *pod)?;
            Some(Protection::Loss(loss, Blocker::of_careful(cluster, settings, *pod)?))
        };
        let of_pod = cluster.pods_on(id).iter().filter(|_| !is_off).find_map(loses);
        of_pod.or_else(|| volume_at_risk(cluster, id).map(Protection::LocalVolume))
    }
}

impl Protection {
    /// Something to try.
    pub fn advice(&self, node: Sym) -> String {
        match self {
            Protection::Annotated | Protection::NotSafeToEvict(_) => "remove that annotation".into(),
            Protection::Unreadable(_) => "mend or delete that object".into(),
            Protection::LocalVolume(_) => {
                format!("delete the volume, or annotate {node} {}=true", Loss::LocalVolume.annotation())
            }
            Protection::Loss(loss, _) => loss.advice(node),
        }
    }
}
