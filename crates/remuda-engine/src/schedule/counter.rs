//! Sums over the domains of a topology key.

use std::sync::Arc;

use remuda_model::{Cluster, Column, Sym};

use super::partition::Partition;

/// Nodes are given by index.
#[derive(Clone, Debug)]
pub(crate) struct Counter {
    pub(super) key: Sym,
    column: Arc<Column<Sym>>,
    /// Each node is a domain of its own, so what matters about a node is its sum and not which domain it is in.
    pub(super) per_node: bool,
    /// By domain.
    pub(super) sums: Vec<i32>,
    /// If each node is a domain, one for each time that it was added to.
    touched: Vec<u32>,
    is_touched: bool,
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
        Counter { key, column, per_node, sums: vec![0; domains], touched: Vec::new(), is_touched: false }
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
        !self.is_touched
    }

    /// Does nothing for a node without the label.
    pub(super) fn add(&mut self, node: usize, amount: i32) {
        self.add_each(std::iter::once(node), amount);
    }

    /// `nodes` must know how many it has at most. This runs over all the pods of a large workload for each one
    /// that is placed, so it has no branch that is hard to guess.
    #[inline]
    pub(super) fn add_each(&mut self, nodes: impl Iterator<Item = usize>, amount: i32) {
        let (domains, sums, mut all) = (self.column.as_slice(), &mut self.sums[..], 0);
        let mut add = |domain: usize| {
            sums[domain] = sums[domain].saturating_add(amount);
            all |= domain;
        };
        if self.per_node {
            let before = self.touched.len();
            self.touched.resize(before + nodes.size_hint().1.unwrap_or(0), 0);
            let (slots, mut filled) = (&mut self.touched[before..], 0);
            for node in nodes.filter(|node| domains.get(*node).is_some_and(|domain| *domain != 0)) {
                add(node + 1);
                slots[filled] = node as u32;
                filled += 1;
            }
            self.touched.truncate(before + filled);
        } else {
            nodes.for_each(|node| add(domains.get(node).map_or(0, |domain| *domain as usize)));
        }
        (self.sums[0], self.is_touched) = (0, self.is_touched || all != 0);
    }

    /// Two nodes with the same mark are alike to this counter, and stay so until a pod lands on one of them.
    pub(super) fn mark(&self, node: usize) -> i64 {
        match self.domain(node) {
            0 => i64::MIN,
            domain if self.per_node => self.sums[domain].into(),
            domain => domain as i64,
        }
    }

    /// Splits the nodes by their marks, but for the sums of [`Counter::touched_nodes`].
    pub(super) fn split(&self, partition: &mut Partition, cluster: &Cluster) {
        match self.per_node {
            true => partition.split_by_presence(cluster, self.key),
            false => partition.split_by_label(cluster, self.key),
        }
    }

    /// The nodes that are domains of their own, and may have a sum other than 0. One may come many times.
    pub(super) fn touched_nodes(&self) -> &[u32] {
        &self.touched
    }
}
