//! A node class, as far as it decides what a node offers to pods.

use std::collections::BTreeMap;

use crate::{Kind, NodeSetup, Sym};

#[derive(Clone, Debug, PartialEq)]
pub struct NodeClass {
    pub kind: Kind,
    pub name: Sym,
    pub setup: NodeSetup,
    pub family: ImageFamily,
    /// `instanceStorePolicy: RAID0`: pods get the machine's own disks, where it has any.
    pub uses_local_disks: bool,
    /// The zones of its subnets, each with its id, where its status gives them.
    pub zones: Vec<(Sym, Option<Sym>)>,
    /// What it sets that bears on which nodes come, and is not played.
    pub unmodelled: Vec<&'static str>,
    /// A hash of each field of its spec.
    pub fields: BTreeMap<Sym, u32>,
    /// Counts the edits that drift its nodes.
    pub revision: u32,
    pub exported: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ImageFamily {
    #[default]
    Linux,
    Bottlerocket,
    /// With its build number.
    Windows(&'static str),
}

impl NodeClass {
    /// The exports of other providers have defaults that Remuda does not know, so a field that a manifest lacks is no change.
    pub(crate) fn is_changed_by(&self, new: &NodeClass) -> bool {
        let differs = |(name, hash): (&Sym, &u32)| self.fields.get(name) != Some(hash);
        let is_alike = self.exported == new.exported || self.kind == Kind::EC2NodeClass;
        (&self.setup, self.family, self.uses_local_disks) != (&new.setup, new.family, new.uses_local_disks)
            || if is_alike { self.fields != new.fields } else { new.fields.iter().any(differs) }
    }
}
