//! The objects that admission reads.

use std::collections::BTreeMap;

use crate::{Key, Labels, ResourceList, Sym, Toleration};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policies {
    /// Without the two `system-*` classes, which always exist.
    pub priority_classes: BTreeMap<Sym, PriorityClass>,
    pub runtime_classes: BTreeMap<Sym, RuntimeClass>,
    pub limit_ranges: BTreeMap<Key, LimitRange>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PriorityClass {
    pub value: i32,
    pub never_preempts: bool,
    pub global_default: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RuntimeClass {
    pub overhead: ResourceList,
    pub node_selector: Labels,
    pub tolerations: Vec<Toleration>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LimitRange {
    pub default_requests: ResourceList,
    pub default_limits: ResourceList,
    pub container: Bounds,
    pub pod: Bounds,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bounds {
    pub min: ResourceList,
    pub max: ResourceList,
    pub max_limit_ratio: ResourceList,
}

/// Pods of this priority or more are critical: the kubelet never evicts them.
pub const CRITICAL_PRIORITY: i32 = 2_000_000_000;
