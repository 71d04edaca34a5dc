//! Pods grouped by shape and owner. Selectors are matched against these few groups, and never against each pod.

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use smallvec::SmallVec;

use super::selector_index::SelectorIndex;
use super::{Cluster, Member, Members};
use crate::collections::cow::{append, remove_from};
use crate::collections::shared_map::SharedMap;
use crate::collections::table::Table;
use crate::{Id, Key, Operator, Pod, PodId, PodTerm, Requirement, Selector, Shape, Sym, WorkloadId};

pub type CohortId = Id<Cohort>;

/// Trying a selector on so many costs less than looking for a narrower index.
const FEW: usize = 4;

/// The pods of one shape and one owner.
#[derive(Clone, Debug)]
pub struct Cohort {
    pub shape: Arc<Shape>,
    pub owner: WorkloadId,
    pub members: Members,
    pub tally: Tally,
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
    /// Annotated with a deletion cost other than 0.
    pub with_deletion_cost: u32,
}

impl Tally {
    fn count(&mut self, pod: &Pod, sign: i32) {
        let change = |count: &mut u32, applies: bool| *count = count.wrapping_add_signed(i32::from(applies) * sign);
        change(&mut self.pods, true);
        change(&mut self.active, pod.is_active());
        change(&mut self.healthy, pod.is_healthy());
        change(&mut self.terminating, pod.is_terminating() && !pod.is_finished());
        change(&mut self.with_deletion_cost, pod.deletion_cost != 0);
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cohorts {
    table: Table<Cohort, Arc<Cohort>>,
    by_shape: SharedMap<(WorkloadId, Arc<Shape>), CohortId>,
    by_label: SharedMap<(Sym, Sym), OrdSet<CohortId>>,
    by_namespace: SharedMap<Sym, OrdSet<CohortId>>,
    by_claim: SharedMap<Key, OrdSet<CohortId>>,
    by_term: SelectorIndex<CohortId>,
    /// How often each label key is named in an affinity term.
    term_keys: OrdMap<Sym, u32>,
    /// How many cohorts have each priority.
    priorities: OrdMap<i32, u32>,
}

impl Cohorts {
    #[inline]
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
        let cohort =
            Cohort { shape: shape.clone(), owner: pod.owner, members: Members::default(), tally: Tally::default() };
        let id = self.table.add(Arc::new(cohort));
        self.by_shape.insert(key, id);
        self.by_namespace.edit(shape.namespace, |set| set.insert(id));
        for label in shape.labels.iter() {
            self.by_label.edit(label, |set| set.insert(id));
        }
        for name in &shape.claims {
            self.by_claim.edit(Key { namespace: shape.namespace, name: *name }, |set| set.insert(id));
        }
        for (scope, selector) in scoped_terms(shape) {
            self.by_term.insert(scope, selector, id);
            selector.0.iter().for_each(|wanted| *self.term_keys.entry(wanted.key).or_insert(0) += 1);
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
        cohort.members.set(seat as usize, member);
    }

    /// Returns the pod that takes over the seat. The cohort goes with its last member.
    pub(super) fn leave(&mut self, id: CohortId, seat: u32, pod: &Pod) -> Option<PodId> {
        let cohort = self.edit(id);
        cohort.tally.count(pod, -1);
        let moved = cohort.members.swap_remove(seat as usize);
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
            selector.0.iter().for_each(|wanted| count_down(&mut self.term_keys, &wanted.key));
        }
        count_down(&mut self.priorities, &shape.priority());
    }
}

fn count_down<K: Clone + Ord>(counts: &mut OrdMap<K, u32>, key: &K) {
    match counts.get_mut(key) {
        Some(count) if *count > 1 => *count -= 1,
        _ => drop(counts.remove(key)),
    }
}

/// The selector of each affinity term, with the one namespace that it is confined to, if any.
fn scoped_terms(shape: &Shape) -> impl Iterator<Item = (Option<Sym>, &Selector)> {
    let is_local = |term: &PodTerm| term.namespaces.is_empty() && term.namespace_selector.is_none();
    let terms = shape.spec.pod_terms();
    terms.filter_map(move |term| Some((is_local(term).then_some(shape.namespace), term.selector.as_ref()?)))
}

impl Cluster {
    #[inline]
    pub fn cohort(&self, id: CohortId) -> Option<&Cohort> {
        self.cohorts.get(id)
    }

    pub fn cohorts(&self) -> impl Iterator<Item = &Cohort> {
        self.cohorts.table.rows.iter().map(|(_, cohort)| cohort.as_ref())
    }

    /// The cohorts whose pods match a selector, in one namespace or in all.
    pub fn cohorts_matching(&self, namespace: Option<Sym>, selector: &Selector) -> Vec<&Cohort> {
        let index = &self.cohorts;
        let mut fewest: Option<(usize, SmallVec<[&OrdSet<CohortId>; 2]>)> = None;
        let sets_of = |it: &Requirement| it.values.iter().filter_map(|v| index.by_label.get(&(it.key, *v))).collect();
        let by_label = selector.0.iter().filter(|wanted| wanted.operator == Operator::In).map(sets_of);
        let by_namespace = namespace.into_iter().map(|it| index.by_namespace.get(&it).into_iter().collect());
        for sets in by_label.chain(by_namespace) {
            let sets: SmallVec<[&OrdSet<CohortId>; 2]> = sets;
            let size = sets.iter().map(|set| set.len()).sum();
            fewest = fewest.filter(|(least, _)| *least <= size).or(Some((size, sets)));
            if size <= FEW {
                break;
            }
        }
        let matches = |cohort: &&Cohort| {
            namespace.is_none_or(|namespace| namespace == cohort.shape.namespace)
                && selector.matches(&cohort.shape.labels)
        };
        let Some((_, sets)) = fewest else { return self.cohorts().filter(matches).collect() };
        let mut ids = SmallVec::<[CohortId; FEW]>::new();
        sets.iter().for_each(|set| append(&mut ids, set));
        if sets.len() > 1 {
            ids.sort_unstable();
            ids.dedup();
        }
        ids.into_iter().filter_map(|id| index.get(id)).filter(matches).collect()
    }

    /// The cohorts with an affinity or anti-affinity term that might select pods of this shape.
    pub fn cohorts_minding(&self, shape: &Shape) -> impl Iterator<Item = &Cohort> {
        self.cohorts.by_term.candidates(shape.namespace, &shape.labels).into_iter().filter_map(|id| self.cohort(id))
    }

    /// Whether the affinity or anti-affinity of any pod looks at this label.
    pub fn is_in_a_pod_term(&self, key: Sym) -> bool {
        self.cohorts.term_keys.contains_key(&key)
    }

    /// The pods that mount a claim, bound or not.
    pub fn claim_users(&self, claim: Key) -> impl Iterator<Item = Member> {
        let cohorts = self.cohorts.by_claim.get(&claim).into_iter().flatten().filter_map(|id| self.cohort(*id));
        cohorts.flat_map(|cohort| &cohort.members)
    }

    pub fn lowest_priority(&self) -> Option<i32> {
        self.cohorts.priorities.get_min().map(|(priority, _)| *priority)
    }
}
