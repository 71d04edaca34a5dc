//! Sums over the domains of a topology key.

use std::sync::Arc;

use remuda_model::{Cluster, Column, Sym};

/// Nodes are given by index.
#[derive(Clone, Debug)]
pub(crate) struct Counter {
    pub(super) key: Sym,
    column: Arc<Column<Sym>>,
    /// Each node is a domain of its own, so what matters about a node is its sum and not which domain it is in.
    pub(super) per_node: bool,
    /// By domain.
    pub(super) sums: Vec<i32>,
    /// The domains that were ever added to.
    touched: Vec<u32>,
}

impl Counter {
    pub(super) fn new(cluster: &Cluster, key: Sym) -> Counter {
        let is_unique = cluster.label_column(key).is_none_or(|column| column.is_unique());
        Counter::with_domains(cluster, key, is_unique)
    }

    /// Keeps nodes apart even if they share the label's value.
    pub(super) fn per_node(cluster: &Cluster, key: Sym) -> Counter {
        Counter::with_domains(cluster, key, true)
    }

    fn with_domains(cluster: &Cluster, key: Sym, per_node: bool) -> Counter {
        let column = cluster.label_column(key).cloned().unwrap_or_default();
        let domains = if per_node { column.as_slice().len() + 1 } else { column.bound() };
        Counter { key, column, per_node, sums: vec![0; domains], touched: Vec::new() }
    }

    /// The counter for `key` among `counters`, which is added if need be.
    pub(super) fn among<'a>(counters: &'a mut Vec<Counter>, cluster: &Cluster, key: Sym) -> &'a mut Counter {
        let at = counters.iter().position(|counter| counter.key == key).unwrap_or_else(|| {
            counters.push(Counter::new(cluster, key));
            counters.len() - 1
        });
        &mut counters[at]
    }

    /// 0 for a node without the label.
    #[inline]
    pub(super) fn domain(&self, node: usize) -> usize {
        match self.column.domain(node) {
            0 => 0,
            _ if self.per_node => node + 1,
            shared => shared as usize,
        }
    }

    #[inline]
    pub(super) fn covers(&self, node: usize) -> bool {
        self.column.domain(node) != 0
    }

    /// The sum of the node's domain, or 0 if it has none.
    #[inline]
    pub(super) fn at(&self, node: usize) -> i32 {
        self.sums[self.domain(node)]
    }

    /// By domain, whether it has a node.
    pub(super) fn occupied(&self) -> Vec<bool> {
        match self.per_node {
            true => [false].into_iter().chain(self.column.as_slice().iter().map(|domain| *domain != 0)).collect(),
            false => [false].into_iter().chain(self.column.sizes().map(|nodes| nodes > 0)).collect(),
        }
    }

    pub(super) fn is_untouched(&self) -> bool {
        self.touched.is_empty()
    }

    /// Does nothing for a node without the label.
    #[inline]
    pub(super) fn add(&mut self, node: usize, amount: i32) {
        let domain = self.domain(node);
        if domain != 0 {
            if self.sums[domain] == 0 {
                self.touched.push(domain as u32);
            }
            self.sums[domain] = self.sums[domain].saturating_add(amount);
        }
    }

    /// Two nodes with the same mark are alike to this counter, and stay so until a pod lands on one of them.
    pub(super) fn mark(&self, node: usize) -> i64 {
        match self.domain(node) {
            0 => i64::MIN,
            domain if self.per_node => self.sums[domain].into(),
            domain => domain as i64,
        }
    }

    /// Gives `take` a small number for each node, equal only where marks are, and a bound on those numbers.
    pub(super) fn with_marks(&self, take: impl FnOnce(&[u32], usize)) {
        if !self.per_node {
            return take(self.column.as_slice(), self.column.bound());
        }
        let mut codes: Vec<u32> = self.column.as_slice().iter().map(|domain| u32::from(*domain != 0)).collect();
        let mut seen = vec![0];
        for domain in self.touched.iter().map(|domain| *domain as usize) {
            let at = seen.iter().position(|sum| *sum == self.sums[domain]).unwrap_or_else(|| {
                seen.push(self.sums[domain]);
                seen.len() - 1
            });
            codes[domain - 1] = at as u32 + 1;
        }
        take(&codes, seen.len() + 1);
    }
}
