//! Pods grouped by shape and owner. Selectors are matched against these few groups, and never against each pod.

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};

use super::Cluster;
use super::selector_index::SelectorIndex;
use crate::collections::cow::remove_from;
use crate::collections::table::Table;
use crate::{CowMap, Id, Key, NodeId, Operator, Pod, PodId, PodTerm, Selector, Shape, Sym, WorkloadId};

pub type CohortId = Id<Cohort>;

/// The pods of one shape and one owner.
#[derive(Clone, Debug)]
pub struct Cohort {
    pub shape: Arc<Shape>,
    pub owner: WorkloadId,
    pub members: Vec<Member>,
    pub tally: Tally,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    pub pod: PodId,
    /// The index of the node on which it takes up room: none if it is unbound or finished, or its Node is gone.
    pub host: Option<u32>,
    pub terminating: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, derive_more::AddAssign)]
pub struct Tally {
    /// All, finished ones too.
    pub pods: u32,
    /// Neither finished nor terminating.
    pub active: u32,
    /// Active and Ready.
    pub healthy: u32,
    /// Terminating, and not finished.
    pub terminating: u32,
}

impl Tally {
    fn count(&mut self, pod: &Pod, sign: i32) {
        let change = |count: &mut u32, applies: bool| *count = count.wrapping_add_signed(i32::from(applies) * sign);
        change(&mut self.pods, true);
        change(&mut self.active, pod.is_active());
        change(&mut self.healthy, pod.is_healthy());
        change(&mut self.terminating, pod.is_terminating() && !pod.is_finished());
    }
}

impl Member {
    pub(super) fn of(id: PodId, pod: &Pod, host: Option<NodeId>) -> Member {
        let host = host.filter(|_| !pod.is_finished()).map(|host| host.index() as u32);
        Member { pod: id, host, terminating: pod.is_terminating() }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cohorts {
    table: Table<Cohort, Arc<Cohort>>,
    by_shape: CowMap<(WorkloadId, Arc<Shape>), CohortId>,
    by_label: CowMap<(Sym, Sym), OrdSet<CohortId>>,
    by_namespace: CowMap<Sym, OrdSet<CohortId>>,
    by_claim: CowMap<Key, OrdSet<CohortId>>,
    by_term: SelectorIndex<CohortId>,
    /// How many cohorts have each priority.
    priorities: OrdMap<i32, u32>,
}

impl Cohorts {
    pub(super) fn get(&self, id: CohortId) -> Option<&Cohort> {
        self.table.rows.get(id).map(Arc::as_ref)
    }

    /// The cohort for a pod, and whether it is new.
    pub(super) fn find_or_add(&mut self, pod: &Pod) -> (CohortId, bool) {
        let key = (pod.owner, pod.shape.clone());
        if let Some(id) = self.by_shape.get(&key) {
            return (*id, false);
        }
        let shape = &pod.shape;
        let cohort = Cohort { shape: shape.clone(), owner: pod.owner, members: Vec::new(), tally: Tally::default() };
        let id = self.table.add(Arc::new(cohort));
        self.by_shape.insert(key, id);
        self.by_namespace.entry(shape.namespace).or_default().insert(id);
        for label in shape.labels.iter() {
            self.by_label.entry(label).or_default().insert(id);
        }
        for name in &shape.claims {
            self.by_claim.entry(Key { namespace: shape.namespace, name: *name }).or_default().insert(id);
        }
        for (scope, selector) in scoped_terms(shape) {
            self.by_term.insert(scope, selector, id);
        }
        *self.priorities.entry(shape.priority()).or_insert(0) += 1;
        (id, true)
    }

    /// Returns the member's seat.
    pub(super) fn join(&mut self, id: CohortId, member: Member, pod: &Pod) -> u32 {
        let cohort = self.edit(id);
        cohort.tally.count(pod, 1);
        cohort.members.push(member);
        cohort.members.len() as u32 - 1
    }

    pub(super) fn update(&mut self, id: CohortId, seat: u32, member: Member, old: &Pod, new: &Pod) {
        let cohort = self.edit(id);
        cohort.tally.count(old, -1);
        cohort.tally.count(new, 1);
        cohort.members[seat as usize] = member;
    }

    /// Returns the pod that takes over the seat. The cohort goes with its last member.
    pub(super) fn leave(&mut self, id: CohortId, seat: u32, pod: &Pod) -> Option<PodId> {
        let cohort = self.edit(id);
        cohort.tally.count(pod, -1);
        cohort.members.swap_remove(seat as usize);
        let moved = cohort.members.get(seat as usize).map(|member| member.pod);
        if cohort.members.is_empty() {
            self.remove(id, pod);
        }
        moved
    }

    fn edit(&mut self, id: CohortId) -> &mut Cohort {
        Arc::make_mut(self.table.rows.get_mut(id).expect("a cohort lasts as long as its pods"))
    }

    fn remove(&mut self, id: CohortId, last: &Pod) {
        let shape = &last.shape;
        self.table.remove(id);
        self.by_shape.remove(&(last.owner, shape.clone()));
        remove_from(&mut self.by_namespace, &shape.namespace, &id);
        for label in shape.labels.iter() {
            remove_from(&mut self.by_label, &label, &id);
        }
        for name in &shape.claims {
            remove_from(&mut self.by_claim, &Key { namespace: shape.namespace, name: *name }, &id);
        }
        for (scope, selector) in scoped_terms(shape) {
            self.by_term.remove(scope, selector, id);
        }
        match self.priorities.get_mut(&shape.priority()) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.priorities.remove(&shape.priority())),
        }
    }
}

/// The selector of each affinity term, with the one namespace that it is confined to, if any.
fn scoped_terms(shape: &Shape) -> impl Iterator<Item = (Option<Sym>, &Selector)> {
    let is_local = |term: &PodTerm| term.namespaces.is_empty() && term.namespace_selector.is_none();
    let terms = shape.spec.pod_terms();
    terms.filter_map(move |term| Some((is_local(term).then_some(shape.namespace), term.selector.as_ref()?)))
}

impl Cluster {
    pub fn cohort(&self, id: CohortId) -> Option<&Cohort> {
        self.cohorts.get(id)
    }

    pub fn cohorts(&self) -> impl Iterator<Item = &Cohort> {
        self.cohorts.table.rows.iter().map(|(_, cohort)| cohort.as_ref())
    }

    /// The cohorts whose pods match a selector, in one namespace or in all.
    pub fn cohorts_matching(&self, namespace: Option<Sym>, selector: &Selector) -> Vec<&Cohort> {
        let index = &self.cohorts;
        let by_label = selector.0.iter().filter(|wanted| wanted.operator == Operator::In).map(|wanted| {
            wanted.values.iter().filter_map(|value| index.by_label.get(&(wanted.key, *value))).collect::<Vec<_>>()
        });
        let by_namespace = namespace.map(|namespace| index.by_namespace.get(&namespace).into_iter().collect());
        let matches = |cohort: &&Cohort| {
            namespace.is_none_or(|namespace| namespace == cohort.shape.namespace)
                && selector.matches(&cohort.shape.labels)
        };
        let Some(sets) =
            by_label.chain(by_namespace).min_by_key(|sets| sets.iter().map(|set| set.len()).sum::<usize>())
        else {
            return self.cohorts().filter(matches).collect();
        };
        let mut ids: Vec<CohortId> = sets.into_iter().flatten().copied().collect();
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter().filter_map(|id| index.get(id)).filter(matches).collect()
    }

    /// The cohorts with an affinity or anti-affinity term that might select pods of this shape.
    pub fn cohorts_minding(&self, shape: &Shape) -> impl Iterator<Item = &Cohort> {
        self.cohorts.by_term.candidates(shape.namespace, &shape.labels).into_iter().filter_map(|id| self.cohort(id))
    }

    /// The pods that mount a claim, bound or not.
    pub fn claim_users(&self, claim: Key) -> impl Iterator<Item = &Member> {
        let cohorts = self.cohorts.by_claim.get(&claim).into_iter().flatten().filter_map(|id| self.cohort(*id));
        cohorts.flat_map(|cohort| &cohort.members)
    }

    pub fn lowest_priority(&self) -> Option<i32> {
        self.cohorts.priorities.get_min().map(|(priority, _)| *priority)
    }
}
