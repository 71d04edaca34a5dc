//! One rule to a file, under upstream's name, with its messages, its retry triggers and its cure.

mod default_spread;
pub(super) mod image_locality;
pub(super) mod inter_pod_affinity;
pub(super) mod node_affinity;
pub(super) mod node_ports;
pub(super) mod node_resources;
pub(super) mod resource_scores;
pub(super) mod taint_toleration;
pub(super) mod topology_spread;
pub(super) mod unreadable;
pub(super) mod volume_binding;
pub(super) mod volume_limits;

use std::ops::{ControlFlow, Deref};

use derive_more::{Display, From};
use remuda_model::{Cluster, Node, PodSpec, Shape};

use super::filter::{Filter, Flow, PASS, Reason};
use super::news::News;
use super::partition::Partition;

macro_rules! filters {
    ($($module:ident::$filter:ident,)*) => {
        $(#[allow(unreachable_pub, reason = "few are named outside")] pub use self::$module::$filter;)*

        /// Why a pod does not fit a node.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, From)]
        pub enum Rejection {
            $($filter($filter),)*
        }

        impl Deref for Rejection {
            type Target = dyn Reason;

            fn deref(&self) -> &Self::Target {
                match self {
                    $(Rejection::$filter(reason) => reason,)*
                }
            }
        }

        pub(super) fn check_node(spec: &PodSpec, node: &Node, reject: &mut impl FnMut(Rejection) -> Flow) -> Flow {
            $($filter::check(spec, node, &mut tell(reject))?;)*
            PASS
        }

        pub(super) fn split(partition: &mut Partition, cluster: &Cluster, spec: &PodSpec) {
            $($filter::split(partition, cluster, spec);)*
        }

        pub(super) fn retries_on(news: &News, cluster: &Cluster, waiting: &Shape) -> bool {
            $($filter::retries_on(news, cluster, waiting))||*
        }
    };
}

// In kube-scheduler's order.
filters! {
    unreadable::Unreadable,
    taint_toleration::TaintToleration,
    node_affinity::NodeAffinity,
    node_ports::PortTaken,
    node_resources::TooLittle,
    volume_limits::VolumeLimit,
    volume_binding::VolumeConflict,
    topology_spread::TopologySpread,
    inter_pod_affinity::InterPodAffinity,
}

/// A filter sends each reason to a closure as it finds it, so that one body serves for "does it fit" and for "why not".
pub(super) fn tell<R: Into<Rejection>>(reject: &mut impl FnMut(Rejection) -> Flow) -> impl FnMut(R) -> Flow {
    |reason| reject(reason.into())
}

/// For a caller that wants no reasons.
pub(super) fn stop<R>(_: R) -> Flow {
    ControlFlow::Break(())
}
