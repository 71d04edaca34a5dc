//! cluster-proportional-autoscaler, which sizes CoreDNS and its like by the cluster's nodes and cores.

use serde::{Deserialize, Serialize};

use crate::{Node, Selector, Sym, WorkloadKey};

/// Its flags.
#[derive(Clone, Debug, PartialEq)]
pub struct ProportionalAutoscaler {
    /// Such as `deployment/coredns`, with commas between several.
    pub target: Sym,
    pub namespace: Option<Sym>,
    pub node_labels: Option<Sym>,
    /// What it writes to its ConfigMap if there is none.
    pub default_params: Option<ProportionalParams>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ProportionalParams {
    Linear(Linear),
    Ladder(Ladder),
}

/// Zero stands for a figure that is not given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Linear {
    cores_per_replica: f64,
    nodes_per_replica: f64,
    min: u32,
    max: u32,
    prevent_single_point_failure: bool,
    include_unschedulable_nodes: bool,
}

/// Each rung is a count, and the replicas from that count up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Ladder {
    cores_to_replicas: Vec<(u64, u32)>,
    nodes_to_replicas: Vec<(u64, u32)>,
    include_unschedulable_nodes: bool,
}

impl ProportionalAutoscaler {
    /// `own` is the namespace that it runs in.
    pub fn targets(&self, own: Sym) -> impl Iterator<Item = WorkloadKey> {
        self.target.split(',').filter_map(move |target| {
            let (kind, name) = target.trim().split_once('/')?;
            let kind = ["Deployment", "ReplicaSet"]
                .into_iter()
                .find(|it| it.eq_ignore_ascii_case(kind.trim_end_matches('s')))?;
            Some(WorkloadKey { namespace: self.namespace.unwrap_or(own), kind: kind.into(), name: name.into() })
        })
    }

    /// `None` if its flags do not tell, or it would reject them.
    pub fn replicas<'a>(&self, nodes: impl Iterator<Item = &'a Node>) -> Option<u32> {
        let params = self.default_params.as_ref()?;
        let selector = self.node_labels.map(|text| text.parse::<Selector>()).transpose().ok()?;
        let (ProportionalParams::Linear(Linear { include_unschedulable_nodes, .. })
        | ProportionalParams::Ladder(Ladder { include_unschedulable_nodes, .. })) = params;
        let (nodes, millicores) = nodes
            .filter(|node| selector.as_ref().is_none_or(|it| it.matches(&node.labels)))
            .filter(|node| *include_unschedulable_nodes || node.is_schedulable())
            .fold((0, 0u64), |(count, sum), node| {
                (count + 1, sum.saturating_add(node.allocatable.get("cpu").unsigned_abs()))
            });
        let cores = millicores.div_ceil(1000);
        match params {
            ProportionalParams::Linear(linear) => linear.replicas(nodes, cores),
            ProportionalParams::Ladder(it) => {
                Some(climb(&it.nodes_to_replicas, nodes).max(climb(&it.cores_to_replicas, cores)))
            }
        }
    }

    pub(crate) fn arguments(&self) -> Vec<String> {
        let params = self.default_params.as_ref().and_then(|params| serde_json::to_string(params).ok());
        let flags = [
            ("target", Some(&*self.target)),
            ("namespace", self.namespace.as_deref()),
            ("nodelabels", self.node_labels.as_deref()),
            ("default-params", params.as_deref()),
        ];
        flags.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?))).collect()
    }
}

impl Linear {
    fn replicas(&self, nodes: u64, cores: u64) -> Option<u32> {
        let (least, most) = (self.min.max(1), if self.max == 0 { u32::MAX } else { self.max });
        let shares = [(nodes, self.nodes_per_replica), (cores, self.cores_per_replica)];
        if most < least || shares.iter().any(|(_, each)| *each < 0.0) {
            return None;
        }
        let given = shares.into_iter().filter(|(_, each)| *each > 0.0);
        let needed = given.map(|(count, each)| (count as f64 / each).ceil() as u32).max()?.clamp(least, most);
        Some(if self.prevent_single_point_failure && nodes > 1 { needed.max(2) } else { needed })
    }
}

/// Below the lowest rung, that rung counts.
fn climb(rungs: &[(u64, u32)], count: u64) -> u32 {
    let reached = rungs.iter().filter(|(from, _)| *from <= count).max();
    reached.or(rungs.iter().min()).map_or(0, |(_, replicas)| *replicas)
}
