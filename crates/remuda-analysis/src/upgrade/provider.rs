//! How each provider replaces a pool's nodes, as its documentation has it.

use std::collections::BTreeSet;

use remuda_model::CountOrPercent::{self, Count, Percent};
use remuda_model::{Cluster, Node, Span};
use serde::Serialize;

use super::groups::Group;
use super::{Options, drift};

/// EKS and GKE take no more nodes of a pool at once.
const MOST_AT_ONCE: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    #[strum(serialize = "EKS")]
    Eks,
    #[strum(serialize = "GKE")]
    Gke,
    #[strum(serialize = "AKS")]
    Aks,
    Karpenter,
    #[strum(serialize = "kubectl")]
    Kubectl,
}

impl Provider {
    /// Karpenter's nodes may have their cloud's labels too.
    pub(super) fn of(node: &Node) -> Provider {
        let labels = [
            ("karpenter.sh/nodepool", Provider::Karpenter),
            ("karpenter.sh/provisioner-name", Provider::Karpenter),
            ("eks.amazonaws.com/nodegroup", Provider::Eks),
            ("cloud.google.com/gke-nodepool", Provider::Gke),
            ("kubernetes.azure.com/agentpool", Provider::Aks),
            ("agentpool", Provider::Aks),
        ];
        let has = |(key, _): &(&str, Provider)| node.labels.get(*key).is_some_and(|pool| !pool.is_empty());
        labels.into_iter().find(has).map_or(Provider::Kubectl, |(_, provider)| provider)
    }

    fn drain_timeout(self) -> Option<Span> {
        match self {
            Provider::Eks => Some(Span::minutes(15)),
            Provider::Gke => Some(Span::hours(1)),
            Provider::Aks => Some(Span::minutes(30)),
            Provider::Karpenter | Provider::Kubectl => None,
        }
    }
}

/// When a node's successor comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Succession {
    BeforeDrain,
    AfterRemoval,
    /// The machine is upgraded where it stands, and keeps its name and its disks.
    InPlace,
}

/// For one pool at one surge.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rules {
    pub provider: Provider,
    pub surge: CountOrPercent,
    pub succession: Succession,
    /// How many nodes may be under way, from the launch of their successors.
    pub in_hand: usize,
    /// How many of those may be draining, or drained and not yet removed.
    pub draining: usize,
    pub drain_timeout: Option<Span>,
    /// At the timeout the pods are deleted, and the upgrade goes on.
    pub forces: bool,
}

impl Rules {
    pub(super) fn of(cluster: &Cluster, group: &Group, surge: Option<CountOrPercent>, options: &Options) -> Rules {
        let provider = group.provider;
        let node_pool = cluster.node_pool(group.name).filter(|_| group.drifts);
        let surge = match (surge, node_pool) {
            _ if group.is_control_plane => Count(0),
            (Some(surge), _) => surge,
            (None, Some(pool)) => drift::budget_of(pool),
            (None, None) if provider == Provider::Karpenter => Percent(10),
            (None, None) => Count(1),
        };
        let extra = surge.rounded_up(group.nodes.len() as u32) as usize;
        let most = if matches!(provider, Provider::Eks | Provider::Gke) { MOST_AT_ONCE } else { usize::MAX };
        let draining = extra.clamp(1, most);
        let succession = match (extra, provider) {
            (1.., _) => Succession::BeforeDrain,
            (0, Provider::Kubectl) => Succession::InPlace,
            (0, _) => Succession::AfterRemoval,
        };
        let zones = || BTreeSet::from_iter(group.nodes.iter().filter_map(|it| Some(cluster.node_named(*it)?.zone())));
        let in_hand = if provider == Provider::Eks && extra > 0 { draining.max(2 * zones().len()) } else { draining };
        let drain_timeout = match node_pool {
            Some(pool) => pool.termination_grace,
            None => options.drain_timeout.or(provider.drain_timeout()),
        };
        let forces = options.force || matches!(provider, Provider::Gke | Provider::Karpenter);
        Rules { provider, surge, succession, in_hand, draining, drain_timeout, forces }
    }

    /// Every old node is cordoned before the first is drained, so that no pod moves twice.
    pub(super) fn cordons_all(&self) -> bool {
        self.provider == Provider::Eks && self.succession == Succession::BeforeDrain
    }

    /// A drain counts only once the node is empty, of pods that came back to it too.
    pub(super) fn wants_empty_node(&self) -> bool {
        self.provider == Provider::Eks
    }

    /// Between the end of a drain and the end of the machine.
    pub(super) fn pause_after_drain(&self) -> Span {
        if self.provider == Provider::Eks { Span::seconds(60) } else { Span::ZERO }
    }

    /// The next nodes are taken only when all of the last are done.
    pub(super) fn goes_in_batches(&self) -> bool {
        self.provider == Provider::Aks
    }

    pub(super) fn goes_zone_by_zone(&self) -> bool {
        self.provider == Provider::Gke
    }

    /// `kubectl drain` exits when an eviction meets an error. The others ask again.
    pub(super) fn retries_errors(&self) -> bool {
        self.provider != Provider::Kubectl
    }
}
