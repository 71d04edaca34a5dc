//! The volume controller and a provisioner: every claim that can have a volume gets one at once.

use imbl::OrdSet;
use remuda_engine::Action;
use remuda_model::{
    Claim, Cluster, CowMap, Key, Node, NodeSelector, Operator, Requirement, StorageClass, Sym, Volume, VolumeReach,
    names, stable_hash,
};

use super::unknown_reach::UnknownReach;
use crate::Tick;

#[derive(Clone, Debug, Default)]
pub(super) struct Binder {
    /// Volumes whose `claimRef` names a claim that is not bound, or not there yet.
    promised: CowMap<Key, Sym>,
    /// Claims that have no volume, though a node is selected or their provisioner is only down.
    pub(super) selected: OrdSet<Key>,
    pub(super) unknown_reach: UnknownReach,
    provisioned: u64,
}

/// For each class, one node from each zone that it allows. Kept for one step.
pub(super) type Zones = CowMap<Sym, Vec<Sym>>;

impl Binder {
    /// Looks at every volume, and gives the claims that need attention.
    pub(super) fn survey(&mut self, cluster: &Cluster) -> Vec<Key> {
        let storage = cluster.storage();
        let is_open = |claim: &Key| storage.claims.get(claim).is_none_or(|claim| claim.volume.is_none());
        self.promised =
            storage.volumes().filter_map(|volume| Some((volume.claim.filter(is_open)?, volume.name))).collect();
        let is_tied = |claim: &Claim| storage.bound_volume(claim.key).is_some_and(|volume| volume.claim.is_some());
        let open = storage.claims.values().filter(|claim| claim.deleting || !is_tied(claim));
        let mut open: Vec<Key> = open.map(|claim| claim.key).collect();
        open.sort();
        open
    }

    pub(super) fn review(&mut self, tick: &mut Tick, key: Key, zones: &mut Zones) {
        if self.selected.contains(&key) {
            self.selected.remove(&key);
        }
        let cluster = &mut *tick.cluster;
        let storage = cluster.storage();
        let Some(claim) = storage.claims.get(&key).filter(|claim| !claim.deleting) else { return };
        let class = storage.class_of(claim);
        let existing = match claim.volume {
            Some(name) => match storage.volume(name).filter(|volume| volume.claim.is_none()) {
                Some(named) => Some(named.name),
                None => return,
            },
            None if claim.stays_pending => return,
            None if class.is_some_and(|class| class.waits_for_consumer) => self.promised.remove(&key),
            None => self.promised.remove(&key).or_else(|| smallest_suitable(cluster, claim, class)),
        };
        if let Some(volume) = existing {
            return cluster.update_storage(Some(key), |storage| storage.bind(key, volume));
        }
        let down = cluster.unavailable();
        if down.control_plane
            || class.and_then(|class| class.provisioner).is_some_and(|name| down.drivers.contains(&name))
        {
            self.selected.insert(key);
            return;
        }
        let node = claim.selected_node.map(|name| cluster.node_named(name));
        let volume = match (class.filter(|class| class.provisioner.is_some()), node) {
            // Its node is gone, so the scheduler must choose again.
            (_, Some(None)) => return Action::SelectNode { claim: key, node: None }.apply(cluster, tick.now),
            (Some(class), Some(node)) => self.provision(cluster, claim, class, node),
            (Some(class), None) if !class.waits_for_consumer => {
                let zones = zones.entry(class.name).or_insert_with(|| one_node_per_zone(cluster, class));
                let turn = (self.provisioned as usize).checked_rem(zones.len());
                self.provision(cluster, claim, class, turn.and_then(|turn| cluster.node_named(zones[turn])))
            }
            (None, Some(_)) => {
                self.selected.insert(key);
                return;
            }
            _ => return,
        };
        cluster.update_storage(Some(key), |storage| {
            let name = volume.name;
            storage.set_volume(volume);
            storage.bind(key, name);
        });
    }

    /// A volume for pods on `near`, or anywhere that the class allows.
    fn provision(&mut self, cluster: &Cluster, claim: &Claim, class: &StorageClass, near: Option<&Node>) -> Volume {
        self.provisioned += 1;
        let reach = match class.reach {
            VolumeReach::Unknown | VolumeReach::Assumed if claim.modes.allows_many_nodes() => VolumeReach::Anywhere,
            VolumeReach::Unknown if names_nodes(class) => VolumeReach::Node,
            reach => reach,
        };
        if let (VolumeReach::Unknown, Some(provisioner)) = (reach, class.provisioner) {
            self.unknown_reach.add(claim.key, provisioner, claim.selected_node);
        }
        let is_local = reach == VolumeReach::Node;
        let keys: &[&str] = match reach {
            VolumeReach::Node => &[names::HOSTNAME],
            VolumeReach::Anywhere => &[],
            _ => &[names::ZONE, names::BETA_ZONE],
        };
        let same_as = |node: &Node| keys.iter().find_map(|key| Some(Requirement::equals(*key, node.labels.get(*key)?)));
        let pinned = near.and_then(same_as).map(|own| {
            let second = (reach == VolumeReach::TwoZones).then(|| next_zone(cluster, class, own.values[0])).flatten();
            let values = own.values.into_iter().chain(second).collect();
            NodeSelector::of(vec![Requirement { key: own.key, operator: Operator::In, values }])
        });
        Volume {
            name: format!("pvc-{:016x}", stable_hash(&(claim.key, self.provisioned))).into(),
            class: Some(class.name),
            modes: claim.modes,
            bytes: claim.bytes,
            block: claim.block,
            affinity: pinned.or_else(|| class.allowed_topologies.clone()),
            driver: class.provisioner.filter(|_| !is_local),
            claim: Some(claim.key),
            ..Volume::default()
        }
    }
}

/// A class that lists the nodes that have its storage makes volumes on them.
fn names_nodes(class: &StorageClass) -> bool {
    let terms = class.allowed_topologies.iter().flat_map(|selector| &selector.0);
    terms.flat_map(|term| &term.labels.0).any(|wanted| wanted.key == names::HOSTNAME)
}

/// The provisioner offers the driver the allowed zones by name, starting from the pod's own.
fn next_zone(cluster: &Cluster, class: &StorageClass, own: Sym) -> Option<Sym> {
    let nodes = one_node_per_zone(cluster, class);
    let others = nodes.iter().filter_map(|name| cluster.node_named(*name)?.zone()).filter(|zone| *zone != own);
    others.min_by_key(|zone| (*zone < own, *zone))
}

fn smallest_suitable(cluster: &Cluster, claim: &Claim, class: Option<&StorageClass>) -> Option<Sym> {
    let class = claim.class.or(class.map(|class| class.name)).filter(|name| !name.is_empty());
    let suitable = cluster.storage().unclaimed_volumes().filter(|volume| volume.suits(claim, class));
    suitable.min_by_key(|volume| volume.bytes).map(|volume| volume.name)
}

fn one_node_per_zone(cluster: &Cluster, class: &StorageClass) -> Vec<Sym> {
    let allows =
        |node: &&Node| class.allowed_topologies.as_ref().is_none_or(|all| all.matches(node.name, &node.labels));
    // A volume on a node's own disk is of no use on a tainted node, such as the control plane's.
    let rank = |node: &Node| (node.zone(), node.taints().any(|taint| taint.is_hard()), node.name);
    let mut nodes: Vec<_> = cluster.nodes().map(|(_, node)| node).filter(allows).map(rank).collect();
    nodes.sort();
    nodes.dedup_by_key(|(zone, ..)| *zone);
    nodes.into_iter().map(|(.., name)| name).collect()
}
