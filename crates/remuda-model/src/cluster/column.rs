//! One attribute of every node, as small numbers, so that a pass over all nodes reads one array.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::Stamp;

/// Groups nodes into domains of equal value. Domain 0 holds the nodes that have no value.
#[derive(Clone, Debug, Default)]
pub struct Column<V> {
    of_node: Vec<u32>,
    by_value: FxHashMap<V, u32>,
    /// The value and number of nodes of each domain from 1 on.
    domains: Vec<(V, u32)>,
    vacated: Vec<u32>,
    nodes: usize,
    stamp: Stamp,
}

impl<V: Clone + Eq + Hash> Column<V> {
    /// The domain of the node at this index.
    #[inline]
    pub fn domain(&self, node: usize) -> u32 {
        self.of_node.get(node).copied().unwrap_or(0)
    }

    /// Domains by node index. Nodes past its end have no value.
    pub fn as_slice(&self) -> &[u32] {
        &self.of_node
    }

    /// Every domain is less than this.
    pub fn bound(&self) -> usize {
        self.domains.len() + 1
    }

    /// How many nodes each domain has, from domain 1 on.
    pub fn sizes(&self) -> impl Iterator<Item = u32> {
        self.domains.iter().map(|(_, size)| *size)
    }

    /// Whether no two nodes share a value, as with host names.
    pub fn is_unique(&self) -> bool {
        self.by_value.len() == self.nodes
    }

    pub fn has(&self, value: &V) -> bool {
        self.by_value.contains_key(value)
    }

    /// How many nodes have a value.
    pub fn nodes(&self) -> usize {
        self.nodes
    }

    pub fn stamp(&self) -> Stamp {
        self.stamp
    }

    pub(super) fn set(&mut self, node: usize, value: Option<V>) {
        self.stamp = Stamp::fresh();
        if let Some(old) = (self.domain(node) as usize).checked_sub(1) {
            let (value, size) = &mut self.domains[old];
            *size -= 1;
            self.nodes -= 1;
            if *size == 0 {
                self.by_value.remove(value);
                self.vacated.push(old as u32 + 1);
            }
        }
        let domain = value.map_or(0, |value| self.join(value));
        if node >= self.of_node.len() {
            self.of_node.resize(node + 1, 0);
        }
        self.of_node[node] = domain;
    }

    fn join(&mut self, value: V) -> u32 {
        let domain = *self.by_value.entry(value.clone()).or_insert_with(|| match self.vacated.pop() {
            Some(domain) => {
                self.domains[domain as usize - 1] = (value, 0);
                domain
            }
            None => {
                self.domains.push((value, 0));
                self.domains.len() as u32
            }
        });
        self.domains[domain as usize - 1].1 += 1;
        self.nodes += 1;
        domain
    }
}
