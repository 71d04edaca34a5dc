//! The one list of what stands in for the rest of Kubernetes, and for the cloud.

use crate::controllers::cloud_native_pg::CloudNativePg;
use crate::controllers::quota::QuotaRecount;
use crate::profiles::Profiles;
use remuda_model::Cluster;

use crate::Part;
use crate::cloud::{Cloud, DaemonRace, Spot};
use crate::controllers::hpa::PodAutoscalers;
use crate::controllers::pod_gc::PodGc;
use crate::controllers::workloads::Workloads;
use crate::kubelet::Kubelets;

macro_rules! parts {
    ($($name:ident: $part:ty,)*) => {
        #[derive(Clone, Debug)]
        pub(super) struct Parts {
            $(pub $name: $part,)*
        }

        const COUNT: usize = [$(stringify!($name)),*].len();

        impl Parts {
            pub(super) fn each(&self) -> [&dyn Part; COUNT] {
                [$(&self.$name),*]
            }

            pub(super) fn each_mut(&mut self) -> [&mut dyn Part; COUNT] {
                [$(&mut self.$name),*]
            }
        }
    };
}

// In the order in which they act in a round.
parts! {
    profiles: Profiles,
    kubelets: Kubelets,
    daemon_race: DaemonRace,
    cloud: Cloud,
    spot: Spot,
    pod_gc: PodGc,
    quota_recount: QuotaRecount,
    cloud_native_pg: CloudNativePg,
    hpa: PodAutoscalers,
    workloads: Workloads,
}

impl Parts {
    /// These two have brought the cluster to rest.
    pub(super) fn new(cluster: &Cluster, kubelets: Kubelets, workloads: Workloads) -> Parts {
        Parts {
            kubelets,
            daemon_race: DaemonRace,
            cloud: Cloud::new(cluster),
            spot: Spot::default(),
            pod_gc: PodGc::default(),
            cloud_native_pg: CloudNativePg::default(),
            quota_recount: QuotaRecount::default(),
            profiles: Profiles,
            hpa: PodAutoscalers::default(),
            workloads,
        }
    }
}
