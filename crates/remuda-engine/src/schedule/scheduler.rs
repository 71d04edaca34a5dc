//! The scheduler as a controller.

use crate::admission::{self, Request};
use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use imbl::OrdSet;
use remuda_model::{Cause, Change, Cluster, CohortId, Pod, PodEvent, PodId, Rng, Sym, Time, names};
use rustc_hash::FxHashMap;

use super::failure::{Recourse, Unschedulable, diagnose};
use super::preemption::{Preemption, Search};
use super::queue::Parked;
use super::review::Review;
use super::{Fit, Placer};
use crate::{Action, Turn};

/// Which pods a scheduler takes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Serves {
    /// Whatever scheduler they name. A rehearsal has no other, and says that it assumed so.
    #[default]
    All,
    /// Those that name this one.
    Named(Sym),
    /// The same, less those with a field that is not modelled, which a real cluster must not have bound on a guess.
    NamedAndModelled(Sym),
}

#[derive(Clone, Debug)]
pub struct Scheduler {
    pub serves: Serves,
    placer: Placer,
    samples: Rng,
    parked: Parked,
    held: OrdSet<PodId>,
    spared: Arc<Vec<PodId>>,
    released: bool,
    /// Admission has refused a bind since the policies last changed.
    was_refused: bool,
    review: Option<Review>,
}

/// The cohorts that failed in this step, with the message if one was made. Whatever could help them before the step is
/// over comes as a change in the next.
type DeadEnds = FxHashMap<CohortId, Option<Arc<Unschedulable>>>;

/// A pod's place in the queue: by priority, then new DaemonSet pods, then by age, with like pods together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket {
    priority: Reverse<i32>,
    is_no_new_daemon: bool,
    created: Time,
    /// Numbers the cohorts of one step.
    like: usize,
    pod: PodId,
    /// It stands for the parked pods of this cohort, which come after it one by one until one fails.
    leads: Option<CohortId>,
}

impl Ticket {
    fn of(id: PodId, pod: &Pod, like: usize, leads: Option<CohortId>) -> Ticket {
        let priority = Reverse(pod.shape.priority());
        Ticket { priority, is_no_new_daemon: !is_new_daemon(pod), created: pod.created, like, pod: id, leads }
    }
}

/// DaemonSet pods that were made this very moment get to a new node ahead of the pods that waited for it.
fn is_new_daemon(pod: &Pod) -> bool {
    pod.pinned_to.is_some() && !pod.unschedulable
}

impl Scheduler {
    pub fn new(seed: u64) -> Scheduler {
        Scheduler {
            serves: Serves::All,
            placer: Placer::new(seed),
            samples: Rng::new(seed, "nodes to preempt on"),
            parked: Parked::default(),
            held: OrdSet::new(),
            spared: Arc::default(),
            released: false,
            was_refused: false,
            review: None,
        }
    }

    /// Marks a waiting pod again when the reasons have changed. A timeline is better without.
    pub fn keep_messages_current(&mut self) {
        self.review.get_or_insert_default();
    }

    /// Leaves a pod unbound until [`Scheduler::release`].
    pub fn hold(&mut self, pod: PodId) {
        self.held.insert(pod);
    }

    /// Preempts none of these pods until [`Scheduler::release`].
    pub fn spare(&mut self, pods: impl IntoIterator<Item = PodId>) {
        let spared = Arc::make_mut(&mut self.spared);
        spared.extend(pods);
        spared.sort_unstable();
    }

    pub fn release(&mut self) {
        (self.held, self.spared, self.released) = (OrdSet::new(), Arc::default(), true);
    }

    pub fn step(&mut self, turn: &mut Turn) {
        let (mut dead_ends, mut last) = (DeadEnds::default(), None);
        let (mut backlog, mut followers) = (self.backlog(turn), BinaryHeap::<Reverse<Ticket>>::new());
        while let Some(ticket) = backlog
            .pop_if(|next| followers.peek().is_none_or(|follower| *next < follower.0))
            .or_else(|| followers.pop().map(|follower| follower.0))
        {
            if last.replace(ticket.pod) != Some(ticket.pod) {
                let run_length = || 1 + backlog.iter().rev().take_while(|next| next.like == ticket.like).count();
                self.schedule(turn, ticket.pod, &run_length, &mut dead_ends);
            }
            if let Some(cohort) = ticket.leads.filter(|cohort| !dead_ends.contains_key(cohort)) {
                let next = self.parked.next(turn.cluster(), cohort, Some((ticket.created, ticket.pod)));
                followers.extend(next.map(|(id, pod)| Reverse(Ticket::of(id, pod, ticket.like, ticket.leads))));
            }
        }
        self.placer.rest();
        if let Some(mut review) = self.review.take() {
            review.step(turn, |pod| self.takes_on(pod));
            self.review = Some(review);
        }
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.review.as_ref()?.due
    }

    /// The pods to try now, the first last.
    fn backlog(&mut self, turn: &Turn) -> Vec<Ticket> {
        let cluster = turn.cluster();
        let (stirred, mut pods) = self.parked.stirred_by(cluster, turn.changes);
        let may_bind_again = self.was_refused && turn.has_new_policies();
        self.was_refused &= !may_bind_again;
        if std::mem::take(&mut self.released) || may_bind_again || turn.resync {
            pods.extend(cluster.unbound_pods().map(|(id, _)| id));
        }
        pods.extend(turn.changes.iter().filter_map(|change| match change {
            Change::Pod(pod) if pod.node.is_none() && matches!(pod.what, PodEvent::Added | PodEvent::Edited(_)) => {
                Some(pod.id)
            }
            _ => None,
        }));
        pods.extend(cluster.changes().iter().filter_map(|change| match change {
            Change::Pod(pod) if matches!(pod.what, PodEvent::Added) => {
                cluster.pod(pod.id).is_some_and(is_new_daemon).then_some(pod.id)
            }
            _ => None,
        }));
        let leaders = stirred.into_iter().filter_map(|it| Some((self.parked.next(cluster, it, None)?, Some(it))));
        let others =
            pods.into_iter().filter_map(|id| Some(((id, cluster.pod(id).filter(|pod| pod.is_unbound())?), None)));
        let mut cohorts = FxHashMap::default();
        let ticket = |((id, pod), leads)| {
            let next = cohorts.len();
            Ticket::of(id, pod, *cohorts.entry(cluster.cohort_of(id)).or_insert(next), leads)
        };
        let mut backlog: Vec<Ticket> = leaders.chain(others).map(ticket).collect();
        backlog.sort_unstable();
        backlog.reverse();
        backlog
    }

    fn takes_on(&self, pod: &Pod) -> bool {
        let spec = &pod.shape.spec;
        let names_it = |name: Sym| spec.scheduler.map_or(name == names::DEFAULT_SCHEDULER, |named| named == name);
        let is_ours = match self.serves {
            Serves::All => true,
            Serves::Named(name) => names_it(name),
            Serves::NamedAndModelled(name) => names_it(name) && spec.unmodelled.is_empty(),
        };
        is_ours && pod.is_unbound() && !pod.gated
    }

    fn schedule(&mut self, turn: &mut Turn, id: PodId, run_length: &dyn Fn() -> usize, dead_ends: &mut DeadEnds) {
        let cluster = turn.cluster();
        let pod = cluster.pod(id).filter(|pod| self.takes_on(pod) && !self.held.contains(&id));
        let (Some(pod), Some(cohort)) = (pod, cluster.cohort_of(id)) else { return };
        if admission::judge(cluster, Request::Bind(id)).is_err() {
            self.was_refused = true;
            return;
        }
        let is_ordinary = pod.nominated.is_none() && pod.pinned_to.is_none();
        let dead_end = dead_ends.get(&cohort).filter(|_| is_ordinary);
        if pod.unschedulable && dead_end.is_some() {
            return self.parked.park(cluster, cohort, (id, pod));
        }
        let spent_fit = match dead_end {
            Some(_) => None,
            None => match self.placer.choose(cluster, id, run_length) {
                Ok(actions) => return actions.for_each(|action| turn.act(action)),
                Err(fit) => fit,
            },
        };
        self.parked.park(cluster, cohort, (id, pod));
        let may_preempt =
            dead_end.is_none() && cluster.lowest_priority().is_some_and(|lowest| lowest < pod.shape.priority());
        let mut message = dead_end.cloned().flatten();
        let mut recourse = Recourse::None;
        // A pod is marked once, so a retry that cannot preempt needs no diagnosis.
        if may_preempt || message.is_none() && !pod.unschedulable {
            let is_spared = |pod| self.spared.binary_search(&pod).is_ok();
            let search = Search { sample_from: Some(self.samples.below(cluster.node_count())), is_spared: &is_spared };
            let fit = spent_fit.unwrap_or_else(|| Cow::Owned(Fit::new(cluster, pod)));
            let failure = diagnose(cluster, pod, &fit, &search);
            (message, recourse) = (Some(failure.message.into()), failure.recourse);
        }
        let was_nominated = pod.nominated.is_some();
        if let Some(message) = message.clone().filter(|_| !pod.unschedulable) {
            self.review.iter_mut().for_each(|review| review.note(id, &message));
            turn.act(Action::MarkUnschedulable { pod: id, message });
        }
        match recourse {
            Recourse::Preempt(preemption) => {
                preemption_actions(turn.cluster(), id, &preemption).into_iter().for_each(|action| turn.act(action))
            }
            Recourse::None if was_nominated => turn.act(Action::Nominate { pod: id, node: None }),
            Recourse::None if is_ordinary => _ = dead_ends.insert(cohort, message),
            Recourse::None | Recourse::Wait => {}
        }
    }
}

/// Deletes the victims and nominates the pod. Lesser pods that were nominated to the node lose their place.
fn preemption_actions(cluster: &Cluster, id: PodId, preemption: &Preemption) -> Vec<Action> {
    let (Some(pod), Some(node)) = (cluster.pod(id), cluster.node(preemption.node)) else { return Vec::new() };
    let running = preemption.victims.iter().filter(|victim| cluster.pod(**victim).is_some_and(Pod::is_active));
    let deletions = running.map(|victim| Action::Delete { pod: *victim, cause: Cause::Preemption { by: pod.key() } });
    let displaced = (cluster.nominated_pods())
        .filter(|(_, other)| other.nominated == Some(node.name) && other.shape.priority() < pod.shape.priority())
        .map(|(pod, _)| Action::Nominate { pod, node: None });
    let nomination = (pod.nominated != Some(node.name)).then_some(Action::Nominate { pod: id, node: Some(node.name) });
    deletions.chain(displaced).chain(nomination).collect()
}
