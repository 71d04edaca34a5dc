//! The objects that are only stored and looked up, such as those that admission reads.

use crate::Webhook;
use std::collections::BTreeMap;

use crate::{Key, Kind, Labels, Requirement, ResourceList, Sym, Toleration};

/// Gives each kind a table in [`Policies`] and a variant of [`Policy`].
macro_rules! policies {
    ($($kind:ident in $table:ident: $name:ty => $row:ty;)*) => {
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct Policies {
            $(pub $table: BTreeMap<$name, $row>,)*
        }

        #[derive(Clone, Debug, PartialEq)]
        pub enum Policy {
            $($kind($row),)*
        }

        impl Policy {
            pub fn kind(&self) -> Kind {
                match self { $(Policy::$kind(_) => Kind::$kind,)* }
            }
        }

        impl Policies {
            pub(crate) const KINDS: &[Kind] = &[$(Kind::$kind,)*];

            pub(crate) fn set(&mut self, key: Key, policy: Policy) {
                match policy { $(Policy::$kind(row) => _ = self.$table.insert(key.into(), row),)* }
            }

            pub(crate) fn remove(&mut self, kind: Kind, key: Key) {
                match kind { $(Kind::$kind => _ = self.$table.remove(&<$name>::from(key)),)* _ => {} }
            }
        }
    };
}

policies! {
    PriorityClass in priority_classes: Sym => PriorityClass;
    RuntimeClass in runtime_classes: Sym => RuntimeClass;
    LimitRange in limit_ranges: Key => Box<LimitRange>;
    ResourceQuota in quotas: Key => Quota;
    ValidatingWebhookConfiguration in validating: Sym => Vec<Webhook>;
    MutatingWebhookConfiguration in mutating: Sym => Vec<Webhook>;
}

impl Policies {
    /// In the order in which the API server calls them.
    pub fn webhooks(&self) -> impl Iterator<Item = &Webhook> {
        self.mutating.values().chain(self.validating.values()).flatten()
    }
}

/// An object of a cluster-wide kind goes by its name alone.
impl From<Key> for Sym {
    fn from(key: Key) -> Sym {
        key.name
    }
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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Quota {
    pub hard: ResourceList,
    /// The same as written, since a refusal quotes it.
    pub hard_text: Labels,
    /// With any, it counts only the pods that are in all of them.
    pub scopes: Vec<Requirement>,
}

/// Pods of this priority or more are critical: the kubelet never evicts them.
pub const CRITICAL_PRIORITY: i32 = 2_000_000_000;
pub const HIGHEST_USER_PRIORITY: i32 = 1_000_000_000;
/// They always exist.
pub const SYSTEM_PRIORITY_CLASSES: [(&str, i32); 2] =
    [("system-cluster-critical", CRITICAL_PRIORITY), ("system-node-critical", CRITICAL_PRIORITY + 1000)];

pub fn system_priority(class: &str) -> Option<i32> {
    SYSTEM_PRIORITY_CLASSES.into_iter().find(|(name, _)| *name == class).map(|(_, value)| value)
}
