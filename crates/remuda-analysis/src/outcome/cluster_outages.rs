//! The cluster's own services that were down.

use remuda_model::{ClusterService, WorkloadKey};
use remuda_sim::World;
use schemars::JsonSchema;
use serde::Serialize;

use super::Seconds;

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterOutage {
    pub service: ClusterService,
    /// What runs it. A part of the control plane is named as `kube-system/ControlPlane/etcd`.
    pub workload: WorkloadKey,
    /// When it first went down.
    pub at: Seconds,
    /// Null if it is still down when the run ends.
    pub down_seconds: Option<Seconds>,
}

impl ClusterOutage {
    pub(crate) fn all(world: &World) -> impl Iterator<Item = ClusterOutage> {
        world.cluster_outages().map(|outage| ClusterOutage {
            service: outage.service,
            workload: outage.workload,
            at: Seconds::at(&world.view(), outage.began),
            down_seconds: outage.since.is_none().then_some(Seconds(outage.down)),
        })
    }

    /// As the subject of a sentence.
    pub fn subject(service: ClusterService) -> &'static str {
        match service {
            ClusterService::ControlPlane => "the control plane",
            ClusterService::Dns => "the cluster's DNS",
            ClusterService::Admission => "a fail-closed webhook",
            ClusterService::Storage => "a CSI controller",
            ClusterService::Autoscaler => "the autoscaler",
        }
    }

    /// What that means for every workload.
    pub fn effect(service: ClusterService) -> &'static str {
        match service {
            ClusterService::ControlPlane => "no pod is evicted, made or scheduled",
            ClusterService::Dns => "no name resolves",
            ClusterService::Admission => "the API server refuses the pods that it matches",
            ClusterService::Storage => "none of its volumes is made, attached or detached",
            ClusterService::Autoscaler => "no node is bought",
        }
    }
}
