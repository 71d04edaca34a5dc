//! What each filter provides. A filter is one file in `plugins`, and a row in its table.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::ControlFlow;

use remuda_model::{Cluster, Fix, Node, NodeId, Pod, PodSpec, Shape};

use super::news::News;
use super::partition::Partition;

/// Why a filter turns a pod away from a node. `Display` gives it in plain words.
pub trait Reason: Display {
    /// Upstream's name for the rule.
    fn plugin(&self) -> &'static str;

    /// kube-scheduler's own words.
    fn upstream_message(&self) -> Cow<'static, str>;

    /// Whether taking other pods off the node might cure it.
    fn yields_to_preemption(&self) -> bool {
        false
    }

    /// An edit that takes this reason away. The caller tries it before it tells anyone.
    fn cure(&self, _site: &Site) -> Option<Fix> {
        None
    }

    /// The cause without the figures that differ from node to node, for folding like nodes together.
    fn gist(&self) -> String {
        self.to_string()
    }

    /// How far off the node is, to compare it with others that have the same gist.
    fn shortfall(&self) -> i64 {
        0
    }
}

/// The pod and the node that a cure is for.
pub struct Site<'a> {
    pub cluster: &'a Cluster,
    pub pod: &'a Pod,
    pub id: NodeId,
    pub node: &'a Node,
    /// Where either side of a mismatch could give way, the node does.
    pub edits_node: bool,
}

/// Whether to look for more reasons.
pub(crate) type Flow = ControlFlow<()>;

pub(crate) const PASS: Flow = ControlFlow::Continue(());

/// The best score that a plugin gives, before its weight.
pub(crate) const FULL_SCORE: i64 = 100;

/// Implemented by the type of its reasons. One that looks at other pods or at volumes keeps its own state in `Fit`,
/// which calls it from there.
pub(crate) trait Filter: Reason + Sized {
    /// For a filter that needs only the pod's spec and what the node is.
    fn check(_spec: &PodSpec, _node: &Node, _reject: &mut impl FnMut(Self) -> Flow) -> Flow {
        PASS
    }

    /// Splits the nodes by all that `check` can see of them but their taints.
    fn split(_partition: &mut Partition, _cluster: &Cluster, _spec: &PodSpec) {}

    /// Whether the news could let a waiting pod in, other than on a node that has itself changed or lost a pod.
    fn retries_on(_news: &News, _cluster: &Cluster, _waiting: &Shape) -> bool {
        false
    }
}
