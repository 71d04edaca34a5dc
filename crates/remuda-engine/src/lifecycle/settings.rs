//! The node controller's flags.

use remuda_model::{Cluster, Span};

crate::settings::settings! {
    /// The flags of kube-controller-manager's node lifecycle controller.
    pub struct LifecycleSettings {
        /// How long a node may send no heartbeat before it turns Unknown. Default: 50s, or 40s if every kubelet is
        /// older than 1.32.
        "nodeMonitorGracePeriod" => node_monitor_grace_period: Option<Span> = None,
        /// The grace period of a node that has never reported its status. Default: 1m.
        "nodeStartupGracePeriod" => node_startup_grace_period: Span = Span::minutes(1),
        /// How often nodes are checked. Default: 5s.
        "nodeMonitorPeriod" => node_monitor_period: Span = Span::seconds(5),
        /// Nodes per second that get a NoExecute taint, in each zone. Default: 0.1.
        "nodeEvictionRate" => node_eviction_rate: f64 = 0.1,
        /// The eviction rate in a large, unhealthy zone. Default: 0.01.
        "secondaryNodeEvictionRate" => secondary_node_eviction_rate: f64 = 0.01,
        /// An unhealthy zone of at most this many nodes gets no NoExecute taints. Default: 50.
        "largeClusterSizeThreshold" => large_cluster_size_threshold: u32 = 50,
        /// A zone is unhealthy once this share of its nodes, and at least 3, are not Ready. Default: 0.55.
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
