//! Sorts nodes into parts that a rule cannot tell apart, so that it is asked once for each part.

use remuda_model::{Cluster, NodeTerm, Sym};
use rustc_hash::FxHashMap;

/// Up to this many parts, numbering every combination of values is cheaper than finding those that occur.
const DENSE_PARTS: usize = 4096;

pub(crate) struct Partition {
    /// By node index.
    parts: Vec<u32>,
    bound: usize,
}

impl Partition {
    /// By taints and cordon. Indexes that no node has are in parts of their own.
    pub(super) fn by_taints(cluster: &Cluster) -> Partition {
        let column = cluster.taint_column();
        Partition { parts: column.as_slice().to_vec(), bound: column.bound() }
    }

    pub(super) fn split_by_label(&mut self, cluster: &Cluster, key: Sym) {
        if let Some(column) = cluster.label_column(key) {
            self.split(column.as_slice(), column.bound());
        }
    }

    /// By all that these terms can see.
    pub(super) fn split_by_terms<'a>(&mut self, cluster: &Cluster, terms: impl IntoIterator<Item = &'a NodeTerm>) {
        let mut keys = Vec::new();
        for term in terms {
            if !term.names.is_empty() {
                return self.isolate();
            }
            keys.extend(term.labels.0.iter().map(|requirement| requirement.key));
        }
        keys.sort_unstable();
        keys.dedup();
        keys.into_iter().for_each(|key| self.split_by_label(cluster, key));
    }

    /// Makes each node a part.
    pub(super) fn isolate(&mut self) {
        self.parts.iter_mut().zip(0..).for_each(|(part, node)| *part = node);
        self.bound = self.parts.len();
    }

    /// Makes each of these nodes a part.
    pub(super) fn set_apart(&mut self, nodes: impl Iterator<Item = usize>) {
        for node in nodes {
            self.parts[node] = self.bound as u32;
            self.bound += 1;
        }
    }

    /// `values` are by node index and less than `bound`. Nodes past its end have 0.
    pub(super) fn split(&mut self, values: &[u32], bound: usize) {
        if self.bound * bound <= DENSE_PARTS {
            let scale = self.bound as u32;
            self.parts.iter_mut().zip(values).for_each(|(part, value)| *part += value * scale);
            self.bound *= bound;
            return;
        }
        let mut numbers = FxHashMap::default();
        for (node, part) in self.parts.iter_mut().enumerate() {
            let next = numbers.len() as u32;
            *part = *numbers.entry((*part, values.get(node).copied().unwrap_or(0))).or_insert(next);
        }
        self.bound = numbers.len();
    }

    /// Each node's answer, by index, where `ask` is put only to the first node of each part.
    pub(super) fn answers<T: Copy>(&self, mut ask: impl FnMut(usize) -> T) -> Vec<T> {
        let mut known = vec![None; self.bound];
        let parts = self.parts.iter().enumerate();
        parts.map(|(node, part)| *known[*part as usize].get_or_insert_with(|| ask(node))).collect()
    }
}
