//! Sorts nodes into parts that a rule cannot tell apart, so that it is asked once for each part.

use std::cell::RefCell;
use std::rc::Rc;

use remuda_model::{Cluster, Column, NodeTerm, Stamp, Sym};
use smallvec::SmallVec;

use super::parts::Parts;

/// What to tell nodes apart by, beside their taints and cordon. Indexes that no node has are in parts of their own.
#[derive(Default)]
pub(crate) struct Partition {
    labels: SmallVec<[(Sym, Detail); 4]>,
    isolates: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    Value,
    Presence,
}

/// Some parts, with the columns as they were when those were worked out: that of taints, and then those of the labels.
struct Known {
    labels: SmallVec<[(Sym, Detail); 4]>,
    columns: Vec<(Stamp, Vec<u32>)>,
    parts: Rc<Parts>,
}

/// The nodes that may no longer be like the rest of their parts, or are in none.
pub(super) type Strays = SmallVec<[u32; 8]>;

const MOST_REMEMBERED: usize = 8;

// Most pods ask for one of a few partitions. Nodes change far less often than pods are placed, and the cases of a sweep
// differ in few.
thread_local!(static RECENT: RefCell<Vec<Known>> = const { RefCell::new(Vec::new()) });

impl Partition {
    pub(super) fn split_by_label(&mut self, cluster: &Cluster, key: Sym) {
        if cluster.label_column(key).is_some() {
            self.add((key, Detail::Value));
        }
    }

    /// By whether they have the label at all.
    pub(super) fn split_by_presence(&mut self, cluster: &Cluster, key: Sym) {
        if cluster.label_column(key).is_some_and(|column| column.nodes() < cluster.node_count()) {
            self.add((key, Detail::Presence));
        }
    }

    fn add(&mut self, label: (Sym, Detail)) {
        if !self.labels.contains(&label) {
            self.labels.push(label);
        }
    }

    /// By all that these terms can see.
    pub(super) fn split_by_terms<'a>(&mut self, cluster: &Cluster, terms: impl IntoIterator<Item = &'a NodeTerm>) {
        for term in terms {
            self.isolates |= !term.names.is_empty();
            term.labels.0.iter().for_each(|requirement| self.split_by_label(cluster, requirement.key));
        }
    }

    /// Makes each node a part.
    pub(super) fn isolate(&mut self) {
        self.isolates = true;
    }

    pub(super) fn parts(&self, cluster: &Cluster, most_strays: usize) -> (Rc<Parts>, Strays) {
        let taints = cluster.taint_column();
        if self.isolates {
            return (Rc::new(Parts::each_alone(taints.as_slice().len())), Strays::new());
        }
        let labels = self.labels.iter().filter_map(|(key, _)| cluster.label_column(*key));
        let columns = || {
            [(taints.stamp(), taints.as_slice())]
                .into_iter()
                .chain(labels.clone().map(|it| (it.stamp(), it.as_slice())))
        };
        RECENT.with_borrow_mut(|recent| {
            let known = recent.iter().position(|known| known.labels == self.labels).map(|at| recent.remove(at));
            let usable = known.and_then(|known| Some((known.strays(columns(), most_strays)?, known)));
            let (strays, known) = usable.unwrap_or_else(|| {
                let columns = columns().map(|(stamp, domains)| (stamp, domains.to_vec())).collect();
                (Strays::new(), Known { labels: self.labels.clone(), columns, parts: Rc::new(self.work_out(cluster)) })
            });
            recent.truncate(MOST_REMEMBERED - 1);
            recent.insert(0, known);
            (recent[0].parts.clone(), strays)
        })
    }

    fn work_out(&self, cluster: &Cluster) -> Parts {
        let taints = cluster.taint_column();
        let presence = |column: &Column<Sym>| column.as_slice().iter().map(|domain| u32::from(*domain != 0)).collect();
        let columns = self.labels.iter().filter_map(|(key, detail)| Some((cluster.label_column(*key)?, detail)));
        let splits = columns.map(|(column, detail)| match detail {
            Detail::Value => (column.as_slice().into(), column.bound()),
            Detail::Presence => (presence(column), 2),
        });
        Parts::of((taints.as_slice(), taints.bound()), splits)
    }
}

impl Known {
    /// `None` if there are too many. Nodes that had one domain and still have its number agree, whatever it now means.
    fn strays<'a>(&self, columns: impl Iterator<Item = (Stamp, &'a [u32])>, most: usize) -> Option<Strays> {
        const BLOCK: usize = 256;
        let mut strays = Strays::new();
        for ((_, old), (_, new)) in self.columns.iter().zip(columns).filter(|(old, new)| old.0 != new.0) {
            let shared = old.len().min(new.len());
            let blocks = old[..shared].chunks(BLOCK).zip(new[..shared].chunks(BLOCK)).enumerate();
            let changed = blocks.filter(|(_, (old, new))| old != new).flat_map(|(nth, (old, new))| {
                (nth * BLOCK..).zip(old.iter().zip(new)).filter(|(_, (old, new))| old != new).map(|(node, _)| node)
            });
            for node in changed.chain(shared..old.len().max(new.len())).map(|node| node as u32) {
                if !strays.contains(&node) {
                    strays.push(node);
                    (strays.len() <= most).then_some(())?;
                }
            }
        }
        Some(strays)
    }
}
