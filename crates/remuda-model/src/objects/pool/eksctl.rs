//! What an eksctl node group declares that an AWSNodePool has no field for.

use crate::{CountOrPercent, Labels, NodeSetup, ResourceList, Span, Sym, Taint};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeGroup {
    pub setup: NodeSetup,
    /// Its `updateConfig`: how many nodes a roll takes at once, and whether it does so without launching first.
    pub rolled_at_once: Option<CountOrPercent>,
    pub rolls_in_place: bool,
    /// Its file shows an autoscaler's IAM policy or tags.
    pub shows_autoscaler: bool,
    /// It has the tags by which Cluster Autoscaler discovers a group.
    pub is_discoverable: bool,
    /// All that Cluster Autoscaler can learn of it while it has no node.
    pub tagged_labels: Labels,
    pub tagged_taints: Vec<Taint>,
    pub tagged_resources: ResourceList,
    pub options: AutoscalingOptions,
    /// All that a mixed group may launch. The pool is played with the first.
    pub instance_types: Vec<Sym>,
}

/// What a group's tags put in place of Cluster Autoscaler's flags.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AutoscalingOptions {
    pub utilization_threshold: Option<f64>,
    pub gpu_utilization_threshold: Option<f64>,
    pub unneeded_time: Option<Span>,
    pub unready_time: Option<Span>,
    pub ignore_daemon_utilization: Option<bool>,
}
