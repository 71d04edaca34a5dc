//! Finds the selectors that might match a pod, without trying them all.

use imbl::OrdSet;

use crate::collections::cow::{append, remove_from};
use crate::collections::shared_map::SharedMap;
use crate::{Labels, Operator, Selector, Sym};

/// A namespace, or `None` for any; and a label that a match must have, if the selector demands one.
type Bucket = (Option<Sym>, Option<(Sym, Sym)>);

#[derive(Clone, Debug)]
pub(super) struct SelectorIndex<T: Ord> {
    buckets: SharedMap<Bucket, OrdSet<T>>,
    /// Whether it ever had a selector for all namespaces, and one that demands no label.
    has_wide: bool,
    has_loose: bool,
}

impl<T: Ord> Default for SelectorIndex<T> {
    fn default() -> Self {
        SelectorIndex { buckets: SharedMap::default(), has_wide: false, has_loose: false }
    }
}

impl<T: Copy + Ord> SelectorIndex<T> {
    pub(super) fn insert(&mut self, namespace: Option<Sym>, selector: &Selector, holder: T) {
        for bucket in buckets(namespace, selector) {
            self.has_wide |= bucket.0.is_none();
            self.has_loose |= bucket.1.is_none();
            self.buckets.edit(bucket, |holders| holders.insert(holder));
        }
    }

    pub(super) fn remove(&mut self, namespace: Option<Sym>, selector: &Selector, holder: T) {
        for bucket in buckets(namespace, selector) {
            remove_from(&mut self.buckets, &bucket, &holder);
        }
    }

    /// Sorted. Every holder of a selector that matches is among them.
    pub(super) fn candidates(&self, namespace: Sym, labels: &Labels) -> Vec<T> {
        let mut found = Vec::new();
        if !self.buckets.is_surely_empty() {
            for label in labels.iter().map(Some).chain(self.has_loose.then_some(None)) {
                for scope in [Some(namespace)].into_iter().chain(self.has_wide.then_some(None)) {
                    self.buckets.get(&(scope, label)).into_iter().for_each(|set| append(&mut found, set));
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

fn buckets(namespace: Option<Sym>, selector: &Selector) -> Vec<Bucket> {
    match selector.0.iter().find(|requirement| requirement.operator == Operator::In) {
        Some(anchor) => anchor.values.iter().map(|value| (namespace, Some((anchor.key, *value)))).collect(),
        None => vec![(namespace, None)],
    }
}
