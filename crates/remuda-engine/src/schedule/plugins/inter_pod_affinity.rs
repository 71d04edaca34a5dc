//! InterPodAffinity.

use std::borrow::Cow;
use std::sync::Arc;

use derive_more::Display;
use remuda_model::{Cluster, Cohort, Fix, Labels, PodSpec, PodTerm, Shape, Sym, names};
use smallvec::SmallVec;

use crate::schedule::counter::Counter;
use crate::schedule::filter::{FULL_SCORE, Filter, Flow, PASS, Reason, Site};
use crate::schedule::news::News;

/// Each with its topology key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
pub enum InterPodAffinity {
    #[display("no pod that its affinity requires runs {}", place(_0))]
    NoCompanion(Sym),
    #[display("a pod that its anti-affinity rules out runs {}", place(_0))]
    Avoids(Sym),
    #[display("the anti-affinity of a pod {} rules it out", place(_0))]
    Repelled(Sym),
}

impl Filter for InterPodAffinity {
    /// When a pod comes or goes that it wants, avoids or is repelled by.
    fn retries_on(news: &News, cluster: &Cluster, waiting: &Shape) -> bool {
        news.moved.iter().any(|other| {
            required_terms(&waiting.spec).any(|term| wants(cluster, term, waiting, other))
                || repelling_keys(cluster, other, waiting).next().is_some()
        })
    }
}

impl Reason for InterPodAffinity {
    fn plugin(&self) -> &'static str {
        "InterPodAffinity"
    }

    fn upstream_message(&self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::NoCompanion(_) => "node(s) didn't match pod affinity rules",
            Self::Avoids(_) => "node(s) didn't match pod anti-affinity rules",
            Self::Repelled(_) => "node(s) didn't satisfy existing pods anti-affinity rules",
        })
    }

    fn yields_to_preemption(&self) -> bool {
        !matches!(self, Self::NoCompanion(_))
    }

    fn cure(&self, Site { cluster, pod, id, .. }: &Site) -> Option<Fix> {
        match *self {
            Self::NoCompanion(_) => Some(Fix::SoftenAffinity),
            Self::Avoids(key) => Some(Fix::SoftenAntiAffinity { key }),
            Self::Repelled(key) => {
                let column = cluster.label_column(key)?;
                let repels = |other: &Shape| repelling_keys(cluster, other, &pod.shape).any(|held| held == key);
                let is_near = |host: u32| column.domain(host as usize) == column.domain(id.index());
                let hostile = cluster.cohorts_minding(&pod.shape).filter(|other| repels(&other.shape));
                let repeller =
                    hostile.flat_map(|cohort| &cohort.members).find(|member| member.host.is_some_and(is_near))?;
                Some(Fix::DeletePod(cluster.pod(repeller.pod)?.key()))
            }
        }
    }
}

fn place(key: &Sym) -> String {
    match key.as_str() {
        names::HOSTNAME => "on this node".to_owned(),
        names::ZONE => "in this zone".to_owned(),
        _ => format!("in this {key}"),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Incoming,
    Existing,
}

/// Whether a term of a pod in the namespace `home` selects pods of the shape `other`.
fn selects(cluster: &Cluster, term: &PodTerm, (holder, home): (Holder, Sym), other: &Shape) -> bool {
    let in_scope = || match &term.namespace_selector {
        None if term.namespaces.is_empty() => other.namespace == home,
        _ if term.namespaces.contains(&other.namespace) => true,
        None => false,
        // A quirk of 1.34: if the incoming pod's selector would match a namespace with no labels, it matches them all.
        Some(wanted) if holder == Holder::Incoming && wanted.matches(&Labels::default()) => true,
        Some(wanted) => wanted.matches(&cluster.namespace_labels(other.namespace)),
    };
    term.selector.as_ref().is_some_and(|selector| selector.matches(&other.labels)) && in_scope()
}

fn wants(cluster: &Cluster, term: &PodTerm, incoming: &Shape, other: &Shape) -> bool {
    selects(cluster, term, (Holder::Incoming, incoming.namespace), other)
}

fn minds(cluster: &Cluster, term: &PodTerm, existing: &Shape, incoming: &Shape) -> bool {
    selects(cluster, term, (Holder::Existing, existing.namespace), incoming)
}

/// The cohorts that one of `terms` might select, or that might select the pod themselves. Each comes once.
fn concerned<'a>(cluster: &'a Cluster, shape: &Shape, terms: impl Iterator<Item = &'a PodTerm>) -> Vec<&'a Cohort> {
    let mut cohorts: Vec<&Cohort> = cluster.cohorts_minding(shape).collect();
    for term in terms {
        let is_local = term.namespaces.is_empty() && term.namespace_selector.is_none();
        let scope = is_local.then_some(shape.namespace);
        cohorts.extend(term.selector.iter().flat_map(|selector| cluster.cohorts_matching(scope, selector)));
    }
    cohorts.sort_unstable_by_key(|cohort| cohort.members.iter().next().map(|member| member.pod));
    cohorts.dedup_by(|a, b| std::ptr::eq(*a, *b));
    cohorts
}

pub(crate) fn required_terms(spec: &PodSpec) -> impl Iterator<Item = &PodTerm> {
    spec.affinity.required.iter().chain(&spec.anti_affinity.required)
}

/// The topology keys over which an existing pod keeps the incoming one away.
fn repelling_keys<'a>(cluster: &'a Cluster, existing: &'a Shape, incoming: &'a Shape) -> impl Iterator<Item = Sym> {
    let terms = existing.spec.anti_affinity.required.iter();
    terms.filter(|term| minds(cluster, term, existing, incoming)).map(|term| term.topology_key)
}

/// Which of the filter's three rules a count belongs to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tie {
    Companion,
    Avoided,
    Repelling,
}

/// What a trial adds to the counts of one node's domains.
pub(crate) type Shift = SmallVec<[(Tie, Sym, i32); 2]>;

/// The filter.
#[derive(Clone, Debug)]
pub(crate) struct RequiredAffinity {
    shape: Arc<Shape>,
    /// By [`Tie`], one for each topology key.
    counters: [Vec<Counter>; 3],
    /// The sum of the companions' counters.
    companions: i32,
    is_own_companion: bool,
    /// Of the pods that were counted.
    pub(crate) lowest_priority: i32,
}

impl RequiredAffinity {
    pub(crate) fn new(cluster: &Cluster, shape: &Arc<Shape>) -> RequiredAffinity {
        let mut rules = RequiredAffinity {
            shape: shape.clone(),
            counters: Default::default(),
            companions: 0,
            is_own_companion: false,
            lowest_priority: i32::MAX,
        };
        // Its like will be counted as they are placed, and no counter may appear then.
        let own_ties = rules.ties(cluster, shape);
        rules.is_own_companion = own_ties.iter().any(|(tie, _)| *tie == Tie::Companion);
        let sought = shape.spec.affinity.required.iter().map(|term| (Tie::Companion, term.topology_key));
        for (tie, key) in sought.chain(own_ties) {
            Counter::among(&mut rules.counters[tie as usize], cluster, key);
        }
        for cohort in concerned(cluster, shape, required_terms(&shape.spec)) {
            rules.count(cluster, &cohort.shape, cohort.members.hosts());
        }
        rules
    }

    pub(crate) fn counters(&self) -> impl Iterator<Item = &Counter> {
        self.counters.iter().flatten()
    }

    /// How a pod of the shape `other` bears on the incoming one, and over which key.
    fn ties(&self, cluster: &Cluster, other: &Shape) -> SmallVec<[(Tie, Sym); 2]> {
        let (spec, wanted) = (&self.shape.spec, |term: &PodTerm| wants(cluster, term, &self.shape, other));
        let mut ties = SmallVec::new();
        if required_terms(spec).next().is_none() && other.spec.anti_affinity.required.is_empty() {
            return ties;
        }
        if spec.affinity.required.iter().all(wanted) {
            ties.extend(spec.affinity.required.iter().map(|term| (Tie::Companion, term.topology_key)));
        }
        let avoiding = spec.anti_affinity.required.iter().filter(|term| wanted(term));
        ties.extend(avoiding.map(|term| (Tie::Avoided, term.topology_key)));
        ties.extend(repelling_keys(cluster, other, &self.shape).map(|key| (Tie::Repelling, key)));
        ties
    }

    pub(crate) fn count(&mut self, cluster: &Cluster, other: &Shape, nodes: impl Iterator<Item = usize> + Clone) {
        for (tie, key) in self.ties(cluster, other) {
            self.lowest_priority = self.lowest_priority.min(other.priority());
            let counter = Counter::among(&mut self.counters[tie as usize], cluster, key);
            counter.add_each(nodes.clone(), 1);
            if tie == Tie::Companion {
                self.companions += nodes.clone().filter(|node| counter.covers(*node)).count() as i32;
            }
        }
    }

    pub(crate) fn shift(&self, shift: &mut Shift, cluster: &Cluster, other: &Shape, node: usize, sign: i32) {
        let is_labelled = |key: Sym| cluster.label_column(key).is_some_and(|column| column.domain(node) != 0);
        for (tie, key) in self.ties(cluster, other).into_iter().filter(|(_, key)| is_labelled(*key)) {
            match shift.iter_mut().find(|held| (held.0, held.1) == (tie, key)) {
                Some(held) => held.2 += sign,
                None => shift.push((tie, key, sign)),
            }
        }
    }

    pub(crate) fn filter(
        &self,
        node: usize,
        shift: &[(Tie, Sym, i32)],
        reject: &mut impl FnMut(InterPodAffinity) -> Flow,
    ) -> Flow {
        let shifted = |tie: Tie| shift.iter().filter(move |held| held.0 == tie).map(|held| (held.1, held.2));
        let near = |tie: Tie, key: Sym| {
            let counted = self.counters[tie as usize].iter().filter(|counter| counter.key == key);
            let shifted = shifted(tie).filter(|held| held.0 == key).map(|held| held.1);
            counted.map(|counter| counter.at(node)).chain(shifted).sum::<i32>()
        };
        // The first of a group that wants its own company may go anywhere, or the group would never start.
        let is_first =
            self.is_own_companion && self.companions + shifted(Tie::Companion).map(|held| held.1).sum::<i32>() == 0;
        let lonely = |counter: &&Counter| !counter.covers(node) || !is_first && near(Tie::Companion, counter.key) <= 0;
        if let Some(counter) = self.counters[Tie::Companion as usize].iter().find(lonely) {
            reject(InterPodAffinity::NoCompanion(counter.key))?;
        }
        for (tie, rejection) in
            [(Tie::Avoided, InterPodAffinity::Avoids as fn(_) -> _), (Tie::Repelling, InterPodAffinity::Repelled)]
        {
            let keys = self.counters[tie as usize].iter().map(|counter| counter.key);
            if let Some(key) = keys.chain(shifted(tie).map(|held| held.0)).find(|key| near(tie, *key) > 0) {
                reject(rejection(key))?;
            }
        }
        PASS
    }
}

/// The score.
#[derive(Clone, Debug)]
pub(crate) struct PreferredAffinity {
    shape: Arc<Shape>,
    counters: Vec<Counter>,
}

impl PreferredAffinity {
    pub(crate) fn new(cluster: &Cluster, shape: &Arc<Shape>) -> PreferredAffinity {
        let mut rules = PreferredAffinity { shape: shape.clone(), counters: Vec::new() };
        // Its like will be counted as they are placed, and no counter may appear then.
        rules.count(cluster, shape, std::iter::empty());
        for cohort in concerned(cluster, shape, preferences(&shape.spec).map(|(term, _)| term)) {
            rules.count(cluster, &cohort.shape, cohort.members.hosts());
        }
        rules
    }

    pub(crate) fn counters(&self) -> &[Counter] {
        &self.counters
    }

    pub(crate) fn count(&mut self, cluster: &Cluster, other: &Shape, nodes: impl Iterator<Item = usize> + Clone) {
        let own = preferences(&self.shape.spec).filter(|(term, _)| wants(cluster, term, &self.shape, other));
        let profile = cluster.scheduler_of(&self.shape.spec);
        if profile.is_some_and(|it| it.ignores_preferences_of_others) && preferences(&self.shape.spec).next().is_none()
        {
            return;
        }
        let hard_weight = profile.map_or(1, |profile| profile.hard_pod_affinity_weight);
        let required = other.spec.affinity.required.iter().filter(|_| hard_weight > 0).map(|term| (term, hard_weight));
        let theirs = required.chain(preferences(&other.spec));
        for (term, weight) in own.chain(theirs.filter(|(term, _)| minds(cluster, term, other, &self.shape))) {
            let counter = Counter::among(&mut self.counters, cluster, term.topology_key);
            counter.add_each(nodes.clone(), weight);
        }
    }

    pub(crate) fn applies(&self) -> bool {
        !self.counters.iter().all(Counter::is_untouched)
    }

    pub(crate) fn raw_score(&self, node: usize) -> i64 {
        self.counters.iter().map(|counter| i64::from(counter.at(node))).sum()
    }
}

fn preferences(spec: &PodSpec) -> impl Iterator<Item = (&PodTerm, i32)> {
    let liked = spec.affinity.preferred.iter().map(|preferred| (&preferred.term, preferred.weight));
    liked.chain(spec.anti_affinity.preferred.iter().map(|preferred| (&preferred.term, -preferred.weight)))
}

pub(crate) fn score(raw: i64, least: i64, most: i64) -> i64 {
    if most > least { (FULL_SCORE as f64 * ((raw - least) as f64 / (most - least) as f64)) as i64 } else { 0 }
}
