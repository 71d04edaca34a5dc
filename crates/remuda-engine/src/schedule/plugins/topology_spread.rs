//! PodTopologySpread.

use std::borrow::Cow;
use std::sync::Arc;

use derive_more::Display;
use remuda_model::{Cluster, Fix, Pod, Selector, Shape, SpreadConstraint, Sym, names};
use smallvec::SmallVec;

use super::default_spread::{constraints, listed_defaults};
use super::{NodeAffinity, taint_toleration};
use crate::schedule::counter::Counter;
use crate::schedule::filter::{FULL_SCORE, Filter, Flow, PASS, Reason, Site};
use crate::schedule::news::News;
use crate::schedule::partition::Partition;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
pub enum TopologySpread {
    #[display("lacks the label {_0}, over which the pod must spread")]
    MissingTopologyLabel(Sym),
    #[display("the spread over {key} would have a skew of {skew}, and maxSkew is {max_skew}")]
    Skew { key: Sym, skew: i32, max_skew: i32 },
}

impl Filter for TopologySpread {
    /// When the domains that count change, or a pod that counts comes or goes.
    fn retries_on(news: &News, cluster: &Cluster, waiting: &Shape) -> bool {
        if waiting.spec.spread.is_empty() {
            // Which pods a default constraint counts depends on Services and owners, so any neighbour may be one.
            return listed_defaults(cluster, waiting)
                .is_some_and(|listed| listed.iter().any(|constraint| constraint.hard))
                && (news.domains_changed
                    || news.taints_changed
                    || news.moved.iter().any(|other| waiting.namespace == other.namespace));
        }
        waiting.spec.spread.iter().filter(|constraint| constraint.hard).any(|constraint| {
            news.domains_changed
                || news.taints_changed && constraint.honors_taints
                || news.moved.iter().any(|other| waiting.namespace == other.namespace && selects(constraint, other))
        })
    }
}

impl Reason for TopologySpread {
    fn plugin(&self) -> &'static str {
        "PodTopologySpread"
    }

    fn upstream_message(&self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::MissingTopologyLabel(_) => {
                "node(s) didn't match pod topology spread constraints (missing required label)"
            }
            Self::Skew { .. } => "node(s) didn't match pod topology spread constraints",
        })
    }

    fn yields_to_preemption(&self) -> bool {
        matches!(self, Self::Skew { .. })
    }

    fn cure(&self, site: &Site) -> Option<Fix> {
        Some(match *self {
            Self::Skew { key, skew, .. } if !site.edits_node => Fix::RaiseMaxSkew { key, to: skew },
            Self::Skew { key, .. } | Self::MissingTopologyLabel(key) => Fix::SoftenSpread { key },
        })
    }

    fn gist(&self) -> String {
        match self {
            Self::Skew { key, max_skew, .. } => format!("the spread over {key} would exceed maxSkew {max_skew}"),
            Self::MissingTopologyLabel(_) => self.to_string(),
        }
    }

    fn shortfall(&self) -> i64 {
        if let Self::Skew { skew, .. } = *self { skew.into() } else { 0 }
    }
}

/// A pod's hard constraints or its soft ones, with the pods that each counts.
#[derive(Clone, Debug)]
struct Spread {
    shape: Arc<Shape>,
    /// A DaemonSet pod's node. That is node affinity too, so it is the only one that counts.
    pinned_to: Option<Sym>,
    constraints: Vec<SpreadConstraint>,
    counters: Vec<Counter>,
    /// Only the system's default constraints still count a node that lacks one of their keys.
    needs_all_keys: bool,
    /// Of the pods that the selectors match.
    lowest_priority: i32,
}

impl Spread {
    fn new(cluster: &Cluster, pod: &Pod, constraints: Vec<SpreadConstraint>, needs_all_keys: bool) -> Spread {
        let (shape, pinned_to) = (&pod.shape, pod.pinned_to);
        let counter = |constraint: &SpreadConstraint| match is_soft_on_hosts(constraint) {
            true => Counter::per_node(cluster, constraint.topology_key),
            false => Counter::new(cluster, constraint.topology_key),
        };
        let counters = constraints.iter().map(counter).collect();
        let mut spread = Spread {
            shape: shape.clone(),
            pinned_to,
            constraints,
            counters,
            needs_all_keys,
            lowest_priority: i32::MAX,
        };
        for at in 0..spread.constraints.len() {
            let Some(selector) = counted_selector(&spread.constraints[at]) else { continue };
            let includes_all = spread.includes_all_it_covers(at);
            for cohort in cluster.cohorts_matching(Some(shape.namespace), selector) {
                spread.lowest_priority = spread.lowest_priority.min(cohort.shape.priority());
                let hosts = cohort.members.lasting_hosts();
                if includes_all {
                    spread.counters[at].add_each(hosts, 1);
                } else {
                    let included = Vec::from_iter(hosts.filter(|node| spread.includes(cluster, at, *node)));
                    spread.counters[at].add_each(included.into_iter(), 1);
                }
            }
        }
        spread
    }

    /// For a pod with the same namespace and spec.
    fn counts_as(&self, cluster: &Cluster, pod: &Pod, hard: bool) -> bool {
        let selects_alike = |constraint| selects(constraint, &self.shape) == selects(constraint, &pod.shape);
        constraints(cluster, pod, hard) == self.constraints && self.constraints.iter().all(selects_alike)
    }

    fn lacks_a_key(&self, node: usize) -> bool {
        self.needs_all_keys && !self.counters.iter().all(|counter| counter.covers(node))
    }

    /// Whether the pod's node affinity narrows the nodes of a constraint.
    fn honors_affinity(&self, at: usize) -> bool {
        let spec = &self.shape.spec;
        let has_affinity = !spec.node_selector.is_empty() || spec.required_nodes.is_some() || self.pinned_to.is_some();
        has_affinity && !self.constraints[at].ignores_affinity
    }

    /// Whether [`Spread::includes`] holds for every node that has the constraint's key, as it mostly does.
    fn includes_all_it_covers(&self, at: usize) -> bool {
        let has_other_keys = self.needs_all_keys && self.constraints.len() > 1;
        !(has_other_keys || self.honors_affinity(at) || self.constraints[at].honors_taints)
    }

    /// Whether a node's pods count towards a constraint.
    fn includes(&self, cluster: &Cluster, at: usize, node: usize) -> bool {
        let (constraint, spec, selects) = (&self.constraints[at], &*self.shape.spec, self.honors_affinity(at));
        let passes = || {
            cluster.node_at(node).is_some_and(|(_, node)| {
                let is_named = self.pinned_to.is_none_or(|name| name == node.name);
                (!selects || is_named && spec.selects(node.name, &node.labels))
                    && !(constraint.honors_taints && taint_toleration::untolerated(spec, node).next().is_some())
            })
        };
        !self.lacks_a_key(node) && (!(selects || constraint.honors_taints) || passes())
    }

    /// The constraints that count a pod of this shape on this node.
    fn counting(&self, cluster: &Cluster, other: &Shape, node: usize) -> SmallVec<[usize; 2]> {
        let counts = |at: &usize| {
            other.namespace == self.shape.namespace
                && counted_selector(&self.constraints[*at]).is_some_and(|selector| selector.matches(&other.labels))
                && self.includes(cluster, *at, node)
        };
        (0..self.constraints.len()).filter(counts).collect()
    }
}

/// The selector `{}` counts no pods, though it matches the incoming one.
fn counted_selector(constraint: &SpreadConstraint) -> Option<&Selector> {
    constraint.selector.as_ref().filter(|selector| !selector.is_empty())
}

fn selects(constraint: &SpreadConstraint, shape: &Shape) -> bool {
    constraint.selector.as_ref().is_some_and(|selector| selector.matches(&shape.labels))
}

fn is_soft_on_hosts(constraint: &SpreadConstraint) -> bool {
    !constraint.hard && constraint.topology_key == names::HOSTNAME
}

/// The filter.
#[derive(Clone, Debug)]
pub(crate) struct HardSpread {
    spread: Spread,
    /// For each constraint, how many domains hold 0 pods, 1 pod and so on.
    histograms: Vec<Vec<u32>>,
    /// For each constraint, whether there are fewer domains than `minDomains`, which makes the minimum 0.
    too_few_domains: Vec<bool>,
}

/// By how much a trial changes each constraint's count in one node's domain.
pub(crate) type Shift = SmallVec<[i32; 2]>;

impl HardSpread {
    pub(crate) fn new(cluster: &Cluster, pod: &Pod) -> HardSpread {
        let spread = Spread::new(cluster, pod, constraints(cluster, pod, true), true);
        let histograms: Vec<_> = (0..spread.constraints.len()).map(|at| histogram(cluster, &spread, at)).collect();
        let too_few_domains = (spread.constraints.iter().zip(&histograms))
            .map(|(constraint, domains)| (domains.iter().sum::<u32>() as i32) < constraint.min_domains.unwrap_or(1))
            .collect();
        HardSpread { spread, histograms, too_few_domains }
    }

    pub(crate) fn counters(&self) -> &[Counter] {
        &self.spread.counters
    }

    pub(crate) fn counts_as(&self, cluster: &Cluster, pod: &Pod) -> bool {
        self.spread.counts_as(cluster, pod, true)
    }

    /// Of the pods whose going [`HardSpread::shift`] would count.
    pub(crate) fn lowest_priority(&self) -> i32 {
        let selects_all = |constraint: &SpreadConstraint| constraint.selector.as_ref().is_some_and(Selector::is_empty);
        if self.spread.constraints.iter().any(selects_all) { i32::MIN } else { self.spread.lowest_priority }
    }

    pub(crate) fn count_bound(&mut self, cluster: &Cluster, other: &Shape, node: usize) {
        for at in self.spread.counting(cluster, other, node) {
            self.spread.lowest_priority = self.spread.lowest_priority.min(other.priority());
            let (count, histogram) = (self.spread.counters[at].at(node) as usize, &mut self.histograms[at]);
            histogram.resize(histogram.len().max(count + 2), 0);
            histogram[count] -= 1;
            histogram[count + 1] += 1;
            self.spread.counters[at].add(node, 1);
        }
    }

    /// As upstream's trials do, this also takes away pods that were never counted, such as terminating ones.
    pub(crate) fn shift(&self, shift: &mut Shift, cluster: &Cluster, other: &Shape, node: usize, sign: i32) {
        shift.resize(self.spread.constraints.len(), 0);
        for (at, constraint) in self.spread.constraints.iter().enumerate() {
            let is_near = other.namespace == self.spread.shape.namespace;
            if is_near && selects(constraint, other) && self.spread.includes(cluster, at, node) {
                shift[at] += sign;
            }
        }
    }

    pub(crate) fn filter(&self, node: usize, shift: &[i32], reject: &mut impl FnMut(TopologySpread) -> Flow) -> Flow {
        for (at, (constraint, counter)) in self.spread.constraints.iter().zip(self.counters()).enumerate() {
            let (key, max_skew) = (constraint.topology_key, constraint.max_skew);
            if !counter.covers(node) {
                reject(TopologySpread::MissingTopologyLabel(key))?;
                continue;
            }
            let (count, shift) = (counter.at(node), shift.get(at).copied().unwrap_or(0));
            let skew =
                count + shift + i32::from(selects(constraint, &self.spread.shape)) - self.least(at, count, shift);
            if skew > max_skew {
                reject(TopologySpread::Skew { key, skew, max_skew })?;
            }
        }
        PASS
    }

    /// The fewest pods in any domain, once one domain that holds `count` is changed by `shift`.
    fn least(&self, at: usize, count: i32, shift: i32) -> i32 {
        if self.too_few_domains[at] {
            return 0;
        }
        let is_held = |(held, domains): &(i32, &u32)| **domains > u32::from(shift != 0 && *held == count);
        let others = (0..).zip(&self.histograms[at]).find(is_held).map_or(i32::MAX, |(held, _)| held);
        if shift == 0 { others } else { others.min(count + shift) }
    }
}

fn histogram(cluster: &Cluster, spread: &Spread, at: usize) -> Vec<u32> {
    let counter = &spread.counters[at];
    let exists =
        if spread.includes_all_it_covers(at) { counter.occupied() } else { included_domains(cluster, spread, at) };
    let mut histogram = Vec::new();
    for (count, _) in counter.sums.iter().zip(exists).filter(|(_, exists)| *exists) {
        histogram.resize(histogram.len().max(*count as usize + 1), 0);
        histogram[*count as usize] += 1;
    }
    histogram
}

fn included_domains(cluster: &Cluster, spread: &Spread, at: usize) -> Vec<bool> {
    let mut partition = Partition::default();
    NodeAffinity::split(&mut partition, cluster, &spread.shape.spec);
    if spread.pinned_to.is_some() {
        partition.isolate();
    }
    spread.counters.iter().for_each(|counter| counter.split(&mut partition, cluster));
    let (counter, (parts, _)) = (&spread.counters[at], partition.parts(cluster, 0));
    let mut exists = vec![false; counter.sums.len()];
    let includes = |node: usize| spread.includes(cluster, at, node);
    let mut note = |(node, included): (usize, bool)| exists[counter.domain(node)] |= included;
    match counter.per_node {
        true => parts.answers(includes).into_iter().enumerate().for_each(note),
        false => parts.each().map(|nodes| nodes[0] as usize).for_each(|node| note((node, includes(node)))),
    }
    exists
}

/// The score.
#[derive(Clone, Debug)]
pub(crate) struct SoftSpread(Spread);

impl SoftSpread {
    pub(crate) fn new(cluster: &Cluster, pod: &Pod) -> SoftSpread {
        let needs_all_keys = !pod.shape.spec.spread.is_empty() || listed_defaults(cluster, &pod.shape).is_some();
        SoftSpread(Spread::new(cluster, pod, constraints(cluster, pod, false), needs_all_keys))
    }

    pub(crate) fn counters(&self) -> &[Counter] {
        &self.0.counters
    }

    pub(crate) fn count_bound(&mut self, cluster: &Cluster, other: &Shape, node: usize) {
        for at in self.0.counting(cluster, other, node) {
            self.0.counters[at].add(node, 1);
        }
    }

    pub(crate) fn counts_as(&self, cluster: &Cluster, pod: &Pod) -> bool {
        self.0.counts_as(cluster, pod, false)
    }

    /// What one more pod costs under each constraint, given one node of each feasible kind and how many are like it.
    pub(crate) fn weights(&self, kinds: impl Iterator<Item = (usize, usize)> + Clone) -> SmallVec<[f64; 2]> {
        let kinds = kinds.filter(|(node, _)| !self.0.lacks_a_key(*node));
        let weight = |(constraint, counter): (&SpreadConstraint, &Counter)| {
            let (mut apart, mut shared) = (0, SmallVec::<[usize; 32]>::new());
            for (node, like) in kinds.clone() {
                match is_soft_on_hosts(constraint) || counter.per_node && counter.covers(node) {
                    true => apart += like,
                    false => shared.push(counter.domain(node)),
                }
            }
            shared.sort_unstable();
            shared.dedup();
            ((apart + shared.len() + 2) as f64).ln()
        };
        self.0.constraints.iter().zip(self.counters()).map(weight).collect()
    }

    /// `None` for a node that is left out for lacking a key.
    pub(crate) fn raw_score(&self, node: usize, weights: &[f64]) -> Option<i64> {
        let terms = self.0.constraints.iter().zip(self.counters()).zip(weights);
        let terms = terms.filter(|((_, counter), _)| counter.covers(node));
        let sum: f64 = terms
            .map(|((constraint, counter), weight)| {
                f64::from(counter.at(node)) * weight + f64::from(constraint.max_skew - 1)
            })
            .sum();
        (!self.0.lacks_a_key(node)).then(|| sum.round() as i64)
    }
}

pub(crate) fn score(raw: Option<i64>, least: i64, most: i64) -> i64 {
    raw.map_or(0, |raw| (FULL_SCORE * (most + least - raw)).checked_div(most).unwrap_or(FULL_SCORE))
}
