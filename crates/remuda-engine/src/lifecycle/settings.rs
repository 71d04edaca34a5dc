//! The node controller's flags.

use remuda_model::{Cluster, Span};

crate::settings::settings! {
    /// The flags of kube-controller-manager's node lifecycle controller.
    pub struct LifecycleSettings {
        /// How long a node may be silent before it turns Unknown. Default: 50s, or 40s before Kubernetes 1.32.
        "nodeMonitorGracePeriod" => node_monitor_grace_period: Option<Span> = None,
        /// The same, for a node that has never reported its status. Default: 1m.
        "nodeStartupGracePeriod" => node_startup_grace_period: Span = Span::minutes(1),
        /// How often the node controller looks at nodes. Default: 5s.
        "nodeMonitorPeriod" => node_monitor_period: Span = Span::seconds(5),
        /// How many nodes a second get a NoExecute taint, in each zone. Default: 0.1.
        "nodeEvictionRate" => node_eviction_rate: f64 = 0.1,
        /// The same, in a large zone that is unhealthy. Default: 0.01.
        "secondaryNodeEvictionRate" => secondary_node_eviction_rate: f64 = 0.01,
        /// An unhealthy zone with no more nodes than this gets no NoExecute taints at all. Default: 50.
        "largeClusterSizeThreshold" => large_cluster_size_threshold: u32 = 50,
        /// The share of a zone's nodes, and at least 3, that must be down for it to be unhealthy. Default: 0.55.
        "unhealthyZoneThreshold" => unhealthy_zone_threshold: f64 = 0.55,
    }
}

impl LifecycleSettings {
    /// The grace period in force. Visits every node, unless it was set.
    pub(crate) fn grace_period(&self, cluster: &Cluster) -> Span {
        self.node_monitor_grace_period.unwrap_or_else(|| {
            // No kubelet may be newer than its control plane, so the newest is the best guess at that.
            let newest = cluster.nodes().filter_map(|(_, node)| node.kubelet_minor).max();
            Span::seconds(if newest.is_some_and(|minor| minor < 32) { 40 } else { 50 })
        })
    }
}
