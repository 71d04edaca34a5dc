//! Spreads and pod affinities, as Karpenter counts them. Unlike kube-scheduler it knows of domains that have no node
//! yet, and it can always add a host.

use std::sync::Arc;

use remuda_model::{Cluster, Cohort, Node, PodSpec, PodTerm, Selector, Shape, Sym, names};
use rustc_hash::FxHashMap;

/// Which pods are counted, and by which label.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Counted {
    Spread {
        key: Sym,
        namespace: Sym,
        selector: Option<Selector>,
        only_on: Option<NodeFilter>,
    },
    /// Those that a term of a pod in this namespace selects.
    Selected(PodTerm, Sym),
    /// Those in this namespace that have the term among their required anti-affinities.
    Repelling(PodTerm, Sym),
}

/// The nodes that a spread counts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct NodeFilter {
    pub(super) spec: Arc<PodSpec>,
    pub(super) by_affinity: bool,
    pub(super) by_taints: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Domain {
    /// A host, or past the last of those a machine that is still to be launched.
    Host(usize),
    Value(Sym),
    /// All the others together.
    Anywhere,
}

#[derive(Debug)]
pub(super) struct Group {
    pub(super) counted: Counted,
    pub(super) key: Sym,
    pub(super) is_by_host: bool,
    /// The values of its key, on the nodes that there are and on those that could be launched.
    pub(super) values: Vec<Sym>,
    pub(super) counts: FxHashMap<Domain, i32>,
}

/// What one pod demands of a group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rule {
    pub(super) group: usize,
    pub(super) test: Test,
    pub(super) counts_itself: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Test {
    Spread { max_skew: i32, min_domains: i32 },
    Join,
    Avoid,
}

impl NodeFilter {
    pub(super) fn admits(&self, node: &Node) -> bool {
        (!self.by_affinity || self.spec.selects(node.name, &node.labels))
            && (!self.by_taints || node.taints().all(|taint| !taint.is_hard() || self.spec.tolerates(taint)))
    }
}

impl Counted {
    pub(super) fn key(&self) -> Sym {
        match self {
            Counted::Spread { key, .. } => *key,
            Counted::Selected(term, _) | Counted::Repelling(term, _) => term.topology_key,
        }
    }

    pub(super) fn filter(&self) -> Option<&NodeFilter> {
        if let Counted::Spread { only_on, .. } = self { only_on.as_ref() } else { None }
    }

    pub(super) fn includes(&self, cluster: &Cluster, shape: &Shape) -> bool {
        match self {
            Counted::Spread { namespace, selector, .. } => {
                shape.namespace == *namespace && selector.as_ref().is_some_and(|it| it.matches(&shape.labels))
            }
            Counted::Selected(term, home) => selects(cluster, term, *home, shape),
            Counted::Repelling(term, home) => {
                shape.namespace == *home && shape.spec.anti_affinity.required.contains(term)
            }
        }
    }

    /// `subject` is a pod that the group was made for.
    pub(super) fn cohorts<'a>(&self, cluster: &'a Cluster, subject: &Shape) -> Vec<&'a Cohort> {
        let (namespace, selector) = match self {
            Counted::Spread { namespace, selector, .. } => (Some(*namespace), selector),
            Counted::Selected(term, home) => {
                ((term.namespaces.is_empty() && term.namespace_selector.is_none()).then_some(*home), &term.selector)
            }
            Counted::Repelling(..) => {
                return cluster.cohorts_minding(subject).filter(|it| self.includes(cluster, &it.shape)).collect();
            }
        };
        let matching = selector.iter().flat_map(|selector| cluster.cohorts_matching(namespace, selector));
        matching.filter(|cohort| self.includes(cluster, &cohort.shape)).collect()
    }
}

pub(super) fn selects(cluster: &Cluster, term: &PodTerm, home: Sym, other: &Shape) -> bool {
    let is_in_scope = || match &term.namespace_selector {
        _ if term.namespaces.contains(&other.namespace) => true,
        Some(wanted) => wanted.matches(&cluster.namespace_labels(other.namespace)),
        None => term.namespaces.is_empty() && other.namespace == home,
    };
    term.selector.as_ref().is_some_and(|selector| selector.matches(&other.labels)) && is_in_scope()
}

impl Group {
    pub(super) fn new(counted: Counted, values: Vec<Sym>) -> Group {
        let key = counted.key();
        Group { counted, key, is_by_host: key == names::HOSTNAME, values, counts: FxHashMap::default() }
    }

    /// Where a pod on this node counts, if it does.
    pub(super) fn domain_of(&self, host: usize, node: &Node) -> Option<Domain> {
        if self.counted.filter().is_some_and(|filter| !filter.admits(node)) {
            return None;
        }
        if self.is_by_host { Some(Domain::Host(host)) } else { node.labels.get(self.key).map(Domain::Value) }
    }
}

impl Rule {
    /// For a group that goes by host.
    pub(super) fn allows_host(&self, here: i32, anywhere: impl FnOnce() -> i32) -> bool {
        match self.test {
            Test::Spread { max_skew, .. } => here + i32::from(self.counts_itself) <= max_skew,
            Test::Join => here > 0 || self.counts_itself && anywhere() == 0,
            Test::Avoid => here == 0,
        }
    }

    /// Of the values that the pod could go to, each with its count, those that it may. The emptiest comes first.
    pub(super) fn allowed_values(&self, mut counts: Vec<(i32, Sym)>) -> Vec<Sym> {
        counts.sort_by_key(|(count, _)| *count);
        let (least, most) = (counts.first().map_or(0, |it| it.0), counts.last().map_or(0, |it| it.0));
        let domains = counts.len() as i32;
        counts.retain(|(count, _)| match self.test {
            Test::Spread { max_skew, min_domains } => {
                count + i32::from(self.counts_itself) - if domains < min_domains { 0 } else { least } <= max_skew
            }
            Test::Join => *count > 0 || self.counts_itself && most == 0,
            Test::Avoid => *count == 0,
        });
        counts.into_iter().map(|(_, value)| value).collect()
    }
}
