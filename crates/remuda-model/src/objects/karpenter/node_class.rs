//! A node class, as far as it decides what a node offers to pods.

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
    pub fields: Vec<(Sym, u64)>,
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
    /// An export has defaults that a manifest lacks, and a snapshot lacks what is secret. So between the two, a field
    /// counts only where both have it.
    pub(crate) fn is_changed_by(&self, new: &NodeClass) -> bool {
        let differs = |(name, hash): &(Sym, u64)| self.fields.iter().any(|old| old.0 == *name && old.1 != *hash);
        (&self.setup, self.family, self.uses_local_disks) != (&new.setup, new.family, new.uses_local_disks)
            || if self.exported == new.exported { self.fields != new.fields } else { new.fields.iter().any(differs) }
    }
}
