//! The nodes that a pool would make.

use crate::{Labels, Node, Slot, Status, Sym, Time, names};

/// Whether a taint keeps a node "still starting" until an agent on it lifts the taint. The second prefix is the older.
pub fn is_startup_key(key: &str) -> bool {
    key.starts_with("startup-taint.cluster-autoscaler.kubernetes.io/")
        || key.starts_with("ignore-taint.cluster-autoscaler.kubernetes.io/")
}

/// Whether a taint is one that a well-known agent lifts once it runs: Cilium, Istio's CNI, or a CSI driver of AWS's.
pub fn is_agent_key(key: &str) -> bool {
    key.ends_with("/agent-not-ready") || key == "cni.istio.io/not-ready"
}

/// Whether a taint tells how one node fares, so that a new node would not have it.
pub fn is_status_key(key: &str) -> bool {
    STATUS_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

const STATUS_PREFIXES: [&str; 7] = [
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
    "status-taint.cluster-autoscaler.kubernetes.io/",
    "karpenter.sh/disrupt",
    "karpenter.sh/unregistered",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeTemplate {
    /// A label whose value is this node's name takes the name of each new node.
    pub node: Node,
    /// The most volumes of each driver, as in its CSINode.
    pub attach_limits: Vec<(Sym, u32)>,
    pub usd_per_hour: Option<f64>,
}

impl NodeTemplate {
    pub fn slot(&self) -> Slot {
        self.node.slot()
    }

    /// A Ready node.
    pub fn make(&self, name: Sym, now: Time) -> Node {
        let renamed = |(key, value): (Sym, Sym)| (key, if value == self.node.name { name } else { value });
        let labels: Labels = self.node.labels.iter().map(renamed).chain([(names::HOSTNAME.into(), name)]).collect();
        let taints = self.node.taints().map(|taint| (*taint, Some(now))).collect();
        let mut node = Node { name, labels, taints, conditions: Vec::new(), created: now, ..self.node.clone() };
        node.set_condition(names::READY.into(), Status::True, now);
        for kind in [names::MEMORY_PRESSURE, names::DISK_PRESSURE, names::PID_PRESSURE] {
            node.set_condition(kind.into(), Status::False, now);
        }
        node
    }
}
