//! The zones that a NodePool can launch in.

use std::collections::BTreeSet;

use crate::karpenter::{NodePool, ZONE_ID};
use crate::{CloudProvider, Cluster, Labels, Operator, Sym, names};

/// A region with three zones, and the label that the provider's disks are tied to.
fn usual(provider: CloudProvider) -> (&'static str, [&'static str; 3], &'static str) {
    match provider {
        CloudProvider::Aws => ("us-east-1", ["a", "b", "c"], "topology.ebs.csi.aws.com/zone"),
        CloudProvider::Gcp => ("us-central1", ["-a", "-b", "-c"], "topology.gke.io/zone"),
        CloudProvider::Azure => ("eastus", ["-1", "-2", "-3"], "topology.disk.csi.azure.com/zone"),
    }
}

impl Cluster {
    /// A zone is still there when its last node has gone. What Karpenter has launched tells nothing new.
    pub(super) fn remember_zones(&mut self) {
        let mut zones = self.karpenter.zones.clone();
        for (_, node) in self.nodes().filter(|(_, node)| self.claim_of_node(node.name).is_none()) {
            let Some(zone) = node.zone().filter(|zone| !zones.contains_key(zone)) else { continue };
            let is_of_place = |(key, value): &(Sym, Sym)| *value == zone || [names::REGION, ZONE_ID].contains(&&**key);
            zones.insert(zone, node.labels.iter().filter(is_of_place).collect());
        }
        self.karpenter.zones = zones;
    }

    /// For each, the labels that a node has by being there. They are those of its class's subnets, or else those that
    /// its requirements name, or else those of the cluster's nodes. The requirements are still to be applied.
    pub fn zones_for(&self, pool: &NodePool) -> Vec<Labels> {
        let (region, letters, disk_label) = usual(pool.flavor.provider());
        let subnets = self.node_class(pool).map_or(&[][..], |class| &class.zones);
        let named = pool
            .requirements
            .iter()
            .filter(|it| it.operator == Operator::In && [names::ZONE, names::BETA_ZONE].contains(&&*it.key));
        let known: [BTreeSet<Sym>; 4] = [
            subnets.iter().map(|(zone, _)| *zone).collect(),
            named.flat_map(|it| it.values.iter().copied()).chain(pool.labels.get(names::ZONE)).collect(),
            self.karpenter.zones.keys().copied().collect(),
            letters.iter().map(|letter| format!("{region}{letter}").into()).collect(),
        ];
        let labels = |zone: Sym| {
            let seen = self.karpenter.zones.get(&zone).cloned().unwrap_or_default();
            let region = seen.get(names::REGION).unwrap_or_else(|| region_of(&zone).into());
            let id = subnets.iter().find(|(name, _)| *name == zone).and_then(|(_, id)| Some((ZONE_ID, (*id)?)));
            let zonal = [names::ZONE, names::BETA_ZONE, disk_label].map(|key| (key, zone));
            let own = zonal.into_iter().chain([(names::REGION, region), (names::BETA_REGION, region)]).chain(id);
            seen.iter().chain(own.map(|(key, value)| (key.into(), value))).collect()
        };
        known.into_iter().find(|zones| !zones.is_empty()).unwrap_or_default().into_iter().map(labels).collect()
    }

    /// Whether a NodePool's nodes would have this label, with a value that the input does not tell.
    pub fn is_unknown_label(&self, pool: &NodePool, key: &str) -> bool {
        pool.flavor.is_beyond_catalog(key)
            || key == ZONE_ID && self.zones_for(pool).iter().any(|zone| zone.get(ZONE_ID).is_none())
    }
}

/// `us-east-1` of `us-east-1a`, and `eastus` of `eastus-1`.
fn region_of(zone: &str) -> &str {
    let mut letters = zone.chars();
    letters.next_back();
    letters.as_str().trim_end_matches('-')
}
