//! PodDisruptionBudgets.

use derive_more::Display;
use std::collections::BTreeMap;

use crate::{CountOrPercent, Selector, Sym};

/// The name of a budget, claim or Service.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[display("{namespace}/{name}")]
pub struct Key {
    pub namespace: Sym,
    pub name: Sym,
}

impl Key {
    /// The entries of one namespace.
    pub fn within<T>(table: &BTreeMap<Key, T>, namespace: Sym) -> impl Iterator<Item = (&Key, &T)> + Clone {
        table.range(Key { namespace, name: Sym::default() }..).take_while(move |(key, _)| key.namespace == namespace)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Budget {
    pub key: Key,
    /// `None` matches no pod, as does the empty selector of `policy/v1beta1`.
    pub selector: Option<Selector>,
    pub limit: Option<BudgetLimit>,
    /// `unhealthyPodEvictionPolicy: AlwaysAllow`.
    pub always_allows_unhealthy: bool,
    /// `status.disruptionsAllowed`, which preemption believes. A simulation clears it, and counts the pods.
    pub recorded_allowance: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum BudgetLimit {
    MinAvailable(CountOrPercent),
    MaxUnavailable(CountOrPercent),
}
