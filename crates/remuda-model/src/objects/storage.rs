//! Claims, volumes and the objects that describe their drivers.

mod reach;

use imbl::OrdMap;

pub use self::reach::{VolumeReach, is_share};
use crate::collections::cow::remove_from;
use crate::collections::shared_map::SharedMap;
use crate::{CowMap, Key, Labels, Node, NodeSelector, Selector, Sym, names};

#[derive(Clone, Debug, Default)]
pub struct Storage {
    pub claims: CowMap<Key, Claim>,
    pub classes: OrdMap<Sym, StorageClass>,
    /// The drivers whose CSIDriver says `attachRequired: false`.
    pub unattached_drivers: imbl::OrdSet<Sym>,
    /// By node: the most volumes of each driver, from its CSINode.
    pub attach_limits: CowMap<Sym, Vec<(Sym, u32)>>,
    /// By node: the drivers that its CSINode lists.
    pub node_drivers: CowMap<Sym, Vec<Sym>>,
    /// By node: the volumes that are attached to it, whether or not a pod still uses them.
    pub attachments: CowMap<Sym, Vec<Sym>>,
    volumes: CowMap<Sym, Volume>,
    unclaimed: imbl::OrdSet<Sym>,
    /// Volumes, under each value by which their affinity picks nodes more narrowly than by zone.
    by_node_value: SharedMap<Sym, imbl::OrdSet<Sym>>,
}

impl Storage {
    pub fn volume(&self, name: Sym) -> Option<&Volume> {
        self.volumes.get(&name)
    }

    pub fn volumes(&self) -> impl Iterator<Item = &Volume> {
        self.volumes.values()
    }

    /// The volumes that no claim has or is promised, by name.
    pub fn unclaimed_volumes(&self) -> impl Iterator<Item = &Volume> {
        self.unclaimed.iter().filter_map(|name| self.volume(*name))
    }

    /// The volumes whose data would be lost with a node, by name: those of its own disks that a claim has or had.
    pub fn local_volumes(&self, node: &Node) -> Vec<Sym> {
        if self.by_node_value.is_surely_empty() {
            return Vec::new();
        }
        let names_node = |value: Sym| value == node.name || Some(value) == node.labels.get(names::HOSTNAME);
        let mut found = Vec::new();
        for value in node.labels.iter().map(|(_, value)| value).chain([node.name]) {
            let volumes = self.by_node_value.get(&value).into_iter().flatten().filter_map(|name| self.volume(*name));
            // A driver's own topology may be a rack or a site. Its volume is local only if it names the node.
            let local = volumes.filter(|volume| {
                volume.claim.is_some()
                    && (volume.driver.is_none() || names_node(value))
                    && volume.affinity.as_ref().is_some_and(|affinity| affinity.matches(node.name, &node.labels))
            });
            found.extend(local.map(|volume| volume.name));
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    pub fn set_volume(&mut self, volume: Volume) {
        self.remove_volume(volume.name);
        if volume.claim.is_none() {
            self.unclaimed.insert(volume.name);
        }
        for value in volume.node_values() {
            self.by_node_value.edit(value, |volumes| volumes.insert(volume.name));
        }
        self.volumes.insert(volume.name, volume);
    }

    pub fn remove_volume(&mut self, name: Sym) {
        let Some(volume) = self.volumes.remove(&name) else { return };
        self.unclaimed.remove(&name);
        volume.node_values().for_each(|value| remove_from(&mut self.by_node_value, &value, &name));
    }

    pub fn bound_volume(&self, claim: Key) -> Option<&Volume> {
        self.volume(self.claims.get(&claim)?.volume?)
    }

    /// The class that a claim names, or else the default one.
    pub fn class_of(&self, claim: &Claim) -> Option<&StorageClass> {
        match claim.class {
            Some(name) => self.classes.get(&name),
            None => self.classes.values().find(|class| class.is_default),
        }
    }

    /// Ties a claim and a volume to each other.
    pub fn bind(&mut self, claim: Key, volume: Sym) {
        if let (Some(held), Some(found)) = (self.claims.get_mut(&claim), self.volumes.get_mut(&volume)) {
            (held.volume, found.claim) = (Some(volume), Some(claim));
            self.unclaimed.remove(&volume);
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AccessModes {
    pub once: bool,
    pub once_pod: bool,
    pub read_many: bool,
    pub write_many: bool,
}

impl AccessModes {
    pub fn includes(self, wanted: AccessModes) -> bool {
        self.once >= wanted.once
            && self.once_pod >= wanted.once_pod
            && self.read_many >= wanted.read_many
            && self.write_many >= wanted.write_many
    }

    pub fn allows_many_nodes(self) -> bool {
        self.read_many || self.write_many
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claim {
    pub key: Key,
    /// `None` takes the default class. The empty name is no class.
    pub class: Option<Sym>,
    pub modes: AccessModes,
    pub bytes: i64,
    /// `volumeMode: Block`.
    pub block: bool,
    pub selector: Option<Selector>,
    /// The volume that it is bound to.
    pub volume: Option<Sym>,
    /// The annotation `volume.kubernetes.io/selected-node`: its volume is being made for this node.
    pub selected_node: Option<Sym>,
    /// It was exported as Pending with nothing to wait for, so no volume will come.
    pub stays_pending: bool,
    pub deleting: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Volume {
    pub name: Sym,
    pub labels: Labels,
    pub class: Option<Sym>,
    pub modes: AccessModes,
    pub bytes: i64,
    pub block: bool,
    pub affinity: Option<NodeSelector>,
    /// Its CSI driver, in-tree cloud disks included. `None` for one that is never attached: local, hostPath, NFS.
    pub driver: Option<Sym>,
    pub claim: Option<Key>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StorageClass {
    pub name: Sym,
    /// By its CSI name where it is an in-tree one. `None` for `kubernetes.io/no-provisioner`.
    pub provisioner: Option<Sym>,
    /// `volumeBindingMode: WaitForFirstConsumer`.
    pub waits_for_consumer: bool,
    pub allowed_topologies: Option<NodeSelector>,
    pub is_default: bool,
    pub reach: VolumeReach,
}

impl Volume {
    /// Whether it is on one node's own disk. A driver's own topology may be a rack or a site, unless its key says node.
    pub fn is_on_one_node(&self) -> bool {
        let mut keys =
            self.affinity.iter().flat_map(|affinity| &affinity.0).flat_map(|term| &term.labels.0).map(|it| it.key);
        let names_node = |key: Sym| ["hostname", "node", "nodename"].iter().any(|end| key.ends_with(end));
        self.node_values().next().is_some() && (self.driver.is_none() || keys.any(names_node))
    }

    fn node_values(&self) -> impl Iterator<Item = Sym> {
        let terms = self.affinity.iter().flat_map(|affinity| &affinity.0);
        let is_wide = |key: &str| key.ends_with("zone") || key.ends_with("region");
        let narrow = terms.flat_map(|term| term.labels.0.iter().chain(&term.names)).filter(move |it| !is_wide(&it.key));
        narrow.flat_map(|requirement| requirement.values.iter().copied())
    }

    /// Whether it could be bound to `claim`, whose class is `class`, wherever that claim's pod lands.
    pub fn suits(&self, claim: &Claim, class: Option<Sym>) -> bool {
        self.class == class
            && self.bytes >= claim.bytes
            && self.block == claim.block
            && self.modes.includes(claim.modes)
            && claim.selector.as_ref().is_none_or(|selector| selector.matches(&self.labels))
    }
}
