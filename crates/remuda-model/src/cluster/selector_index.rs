//! Finds the selectors that might match a pod, without trying them all.

use imbl::OrdSet;

use crate::collections::cow::remove_from;
use crate::{CowMap, Labels, Operator, Selector, Sym};

/// A namespace, or `None` for any; and a label that a match must have, if the selector demands one.
type Bucket = (Option<Sym>, Option<(Sym, Sym)>);

#[derive(Clone, Debug)]
pub(super) struct SelectorIndex<T: Ord> {
    buckets: CowMap<Bucket, OrdSet<T>>,
}

impl<T: Ord> Default for SelectorIndex<T> {
    fn default() -> Self {
        SelectorIndex { buckets: CowMap::default() }
    }
}

impl<T: Copy + Ord> SelectorIndex<T> {
    pub(super) fn insert(&mut self, namespace: Option<Sym>, selector: &Selector, holder: T) {
        for bucket in buckets(namespace, selector) {
            self.buckets.entry(bucket).or_default().insert(holder);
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
        if !self.buckets.is_empty() {
            for label in labels.iter().map(Some).chain([None]) {
                for scope in [Some(namespace), None] {
                    found.extend(self.buckets.get(&(scope, label)).into_iter().flatten());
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
