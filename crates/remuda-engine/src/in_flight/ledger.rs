//! What is in flight, object by object.
//!
//! While an object has an entry, news of it is held back, so that a lagging watch cannot undo an action in the view.
//! Once its writes are done or dropped, the view takes the newest version known.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::Arc;

use remuda_model::{Cluster, Shape, Span, Sym, Time};
use rustc_hash::FxHashMap;

use super::order::{self, LONGEST_WAIT, OpenWrites, Readiness, WriteId};
use super::{Decision, Failure, Object, Reply, Request, RequestId, Target, View, Write, backoff};
use crate::Action;
use crate::capacity::PoolAction;

/// `O` is a version of an object, and `N` the driver's note on a write.
#[derive(Clone, Debug)]
pub struct Ledger<O, N> {
    pub(super) entries: FxHashMap<Target, Entry<O, N>>,
    pub(super) open: OpenWrites,
    /// The removals of pods that left the view at once, for want of a grace period. Each with its node.
    pub(super) vanished: Vec<(WriteId, Sym, Arc<Shape>)>,
    pub(super) waiting_calls: Vec<(Sym, Write<N>)>,
    pub(super) sent_calls: FxHashMap<Sym, Write<N>>,
    /// By deleted pool: what its release waits for, and since when.
    pub(super) awaited_lists: FxHashMap<Sym, (WriteId, Time)>,
    queue: VecDeque<Target>,
    /// Marks on pods that fit nowhere, which go after everything else.
    slow_queue: VecDeque<Target>,
    /// The entries that are blocked or backing off.
    idle: Vec<Target>,
    /// In a row. They outlast the entry, so that an action which is refused and decided again slows down.
    failures: FxHashMap<Target, u32>,
    settled: Vec<Settled<O>>,
    requests_made: u64,
}

/// An object that has nothing in flight any more, as the view is now to show it.
#[derive(Clone, Debug)]
pub struct Settled<O> {
    pub target: Target,
    pub object: O,
    pub has_dropped_writes: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Entry<O, N> {
    pub(super) latest: O,
    pub(super) writes: Vec<Write<N>>,
    base: O,
    state: State,
    /// Of a write that was answered with no object.
    awaited: Option<Effect>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// It is in one of the two queues.
    Queued(Attempt),
    /// It waits for other writes, or for volumes.
    Blocked { until: Time },
    /// Its first `count` writes are in the request.
    Sent { attempt: Attempt, serial: u64, count: usize },
    /// Its last request failed.
    BackingOff { next: Attempt, until: Time },
    /// Its writes are done, and the watch has yet to show the last.
    Watching,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Attempt {
    First,
    /// A bind that got no answer may yet land, so its room is kept and it is repeated until one comes.
    RepeatBind,
    /// After any other failure the object is read again, and its writes are dropped.
    Reread,
}

/// None of these can be undone, so a version that lacks one is older than the write.
#[derive(Clone, Copy, Debug)]
enum Effect {
    Bound,
    Terminating,
    Deleted,
}

impl<O: Object, N> Entry<O, N> {
    fn can_wait(&self) -> bool {
        self.writes.iter().all(|write| matches!(write.action, Action::MarkUnschedulable { .. }))
    }

    /// Whether `latest` is from before a write that is done.
    fn is_behind(&self) -> bool {
        self.awaited.is_some_and(|effect| match effect {
            Effect::Bound => self.latest.pod().is_some_and(|pod| pod.node.is_none()),
            Effect::Terminating => self.latest.pod().is_some_and(|pod| pod.leaving.is_none()),
            Effect::Deleted => true,
        })
    }
}

impl<O, N> Default for Ledger<O, N> {
    fn default() -> Self {
        Ledger {
            entries: FxHashMap::default(),
            open: OpenWrites::default(),
            vanished: Vec::new(),
            waiting_calls: Vec::new(),
            sent_calls: FxHashMap::default(),
            awaited_lists: FxHashMap::default(),
            queue: VecDeque::new(),
            slow_queue: VecDeque::new(),
            idle: Vec::new(),
            failures: FxHashMap::default(),
            settled: Vec::new(),
            requests_made: 0,
        }
    }
}

impl<O: Object, N: Clone> Ledger<O, N> {
    /// The objects whose news is held back, each at the newest version known.
    pub fn held(&self) -> impl ExactSizeIterator<Item = (&Target, &O)> {
        self.entries.iter().map(|(target, entry)| (target, &entry.latest))
    }

    pub fn has_queue(&self) -> bool {
        !self.queue.is_empty() || !self.slow_queue.is_empty()
    }

    /// When [`Ledger::review`] has something to do, unless news comes first.
    pub fn next_wake(&self) -> Option<Time> {
        let wake = |target| match self.entries.get(target)?.state {
            State::Blocked { until } | State::BackingOff { until, .. } => Some(until),
            _ => None,
        };
        self.idle.iter().filter_map(wake).min()
    }

    pub fn record(&mut self, action: Action, note: N, step: &Decision<impl View<Object = O>>) {
        let Some(target) = step.target(&action) else { return };
        let Some(id) = self.open_write(&action, &target, step) else { return };
        let write = Write { id, action, note, decided: step.now };
        match write.action {
            Action::Pool(
                PoolAction::Launch { token: machine, .. }
                | PoolAction::Stop { instance: machine, .. }
                | PoolAction::Terminate { instance: machine, .. },
            ) => self.add_call(machine, write),
            // The volume controller completes the binding, and the claim's entry only waits for that.
            Action::BindVolume { claim, .. } => {
                let of_claim = Write { id: self.open.add(vec![write.id]), ..write.clone() };
                self.add_write(target, write, step);
                self.add_write(Target::Claim(claim), of_claim, step);
            }
            _ => self.add_write(target, write, step),
        }
    }

    /// Takes a newer version of an object, and gives it back if the view may show it at once.
    pub fn observe(&mut self, target: &Target, object: O) -> Option<O> {
        let Some(entry) = self.entries.get_mut(target) else { return Some(object) };
        entry.latest = object;
        if entry.state == State::Watching {
            self.advance(target.clone());
        }
        None
    }

    /// The view shows a deletion at once. One that was in flight is done, whoever did it.
    pub fn observe_deletion(&mut self, target: &Target) {
        self.failures.remove(target);
        // Its name may be on loan, and so must go with it.
        if matches!(target, Target::Claim(_) | Target::Volume(_)) {
            self.queue.retain(|queued| queued != target);
            self.idle.retain(|idle| idle != target);
        }
        for write in self.entries.remove(target).map(|entry| entry.writes).unwrap_or_default() {
            if write.action.removed_pod().is_some() { self.open.finish(write.id) } else { self.open.abandon(write.id) }
        }
    }

    /// The view must take these before the engine's next step.
    pub fn take_settled(&mut self) -> Vec<Settled<O>> {
        std::mem::take(&mut self.settled)
    }

    /// Wakes the entries whose wait is over.
    pub fn review(&mut self, view: &Cluster, now: Time) {
        self.vanished.retain(|(id, ..)| self.open.contains(*id));
        for (_, (id, _)) in self.awaited_lists.extract_if(|_, (_, since)| *since + LONGEST_WAIT <= now) {
            self.open.abandon(id);
        }
        for target in std::mem::take(&mut self.idle) {
            match self.entries.get(&target).map(|entry| entry.state) {
                Some(State::BackingOff { until, .. }) if now < until => self.idle.push(target),
                Some(State::BackingOff { next, .. }) => self.enqueue(target, next),
                Some(State::Blocked { .. }) if self.pass_if_ready(&target, view, now) => self.advance(target),
                _ => {}
            }
        }
    }

    /// For a stale view: whatever has not been sent was perhaps decided on falsehoods.
    pub fn drop_unsent(&mut self) {
        let is_unsent = |state| matches!(state, State::Queued(Attempt::First) | State::Blocked { .. });
        let unsent = self.entries.iter().filter(|(_, entry)| is_unsent(entry.state));
        for target in unsent.map(|(target, _)| target.clone()).collect::<Vec<_>>() {
            self.drop_writes(target);
        }
        self.drop_unsent_calls();
    }

    /// The next that may be sent. It stays in flight until [`Ledger::conclude`].
    pub fn next_request(&mut self, view: &Cluster, now: Time) -> Option<RequestId> {
        while let Some(target) = self.queue.pop_front().or_else(|| self.slow_queue.pop_front()) {
            let Some(State::Queued(attempt)) = self.entries.get(&target).map(|entry| entry.state) else { continue };
            if attempt == Attempt::First && !self.pass_if_ready(&target, view, now) {
                continue;
            }
            let entry = self.entries.get_mut(&target)?;
            let count = if attempt == Attempt::Reread { 0 } else { order::batch(&target, &mut entry.writes) };
            if let (Target::Claim(_), [Write { action: Action::BindVolume { .. }, id, .. }]) =
                (&target, &entry.writes[..count])
            {
                self.open.finish(*id);
                entry.writes.remove(0);
                self.advance(target);
                continue;
            }
            self.requests_made += 1;
            entry.state = State::Sent { attempt, serial: self.requests_made, count };
            return Some(RequestId { target, serial: self.requests_made });
        }
        None
    }

    /// `None` once its reply no longer matters.
    pub fn request(&self, id: &RequestId) -> Option<Request<'_, O, N>> {
        let Entry { latest, writes, base, state, .. } = self.entries.get(&id.target)?;
        let State::Sent { serial, count, .. } = *state else { return None };
        (serial == id.serial).then(|| Request { writes: &writes[..count], base, latest })
    }

    /// Returns the writes that are now done. An object in the reply must have been through [`Ledger::observe`].
    pub fn conclude(
        &mut self,
        RequestId { target, serial: answered }: RequestId,
        reply: Reply<O>,
        now: Time,
    ) -> Vec<N> {
        let Some(entry) = self.entries.get_mut(&target) else { return Vec::new() };
        let (attempt, count) = match entry.state {
            State::Sent { attempt, serial, count } if serial == answered => (attempt, count),
            _ => return Vec::new(),
        };
        match reply {
            Reply::Failed(failure, asked) => self.back_off(target, attempt, failure, asked, now),
            Reply::NotSent => self.drop_writes(target),
            _ if attempt == Attempt::Reread => {
                entry.awaited = None;
                self.drop_writes(target);
            }
            Reply::Prepared(object) => {
                entry.base = object;
                self.advance(target);
            }
            Reply::Done(answer) => {
                match (answer, &entry.writes[0].action) {
                    (Some(object), _) => entry.base = object,
                    (None, Action::Bind { .. }) => entry.awaited = Some(Effect::Bound),
                    (None, Action::Pool(_)) => entry.awaited = Some(Effect::Deleted),
                    (None, _) => entry.awaited = Some(Effect::Terminating),
                }
                let done = entry.writes.drain(..count).inspect(|write| self.open.finish(write.id));
                let notes = done.map(|write| write.note).collect();
                self.failures.remove(&target);
                self.advance(target);
                return notes;
            }
        }
        Vec::new()
    }

    pub(super) fn writes_to(&self, target: &Target) -> std::slice::Iter<'_, Write<N>> {
        self.entries.get(target).map(|entry| entry.writes.iter()).unwrap_or_default()
    }

    fn add_write(&mut self, target: Target, write: Write<N>, step: &Decision<impl View<Object = O>>) {
        if let Some(entry) = self.entries.get_mut(&target) {
            // A bind must not wait in the slow queue with its pod's mark.
            let was_slow = entry.state == State::Queued(Attempt::First) && entry.can_wait();
            entry.writes.push(write);
            if entry.state == State::Watching || was_slow {
                self.advance(target);
            }
        } else if let Some(base) = step.view.recall(step.before, &target) {
            let entry =
                Entry { latest: base.clone(), writes: vec![write], base, state: State::Watching, awaited: None };
            self.entries.insert(target.clone(), entry);
            self.advance(target);
        } else {
            self.open.abandon(write.id);
        }
    }

    /// Says whether an entry's next request may be sent, and otherwise blocks it or drops its writes.
    fn pass_if_ready(&mut self, target: &Target, view: &Cluster, now: Time) -> bool {
        match self.readiness(target, view, now) {
            Readiness::Ready => return true,
            Readiness::BlockedUntil(Reverse(until)) => self.set_idle(target.clone(), State::Blocked { until }),
            Readiness::Doomed => self.drop_writes(target.clone()),
        }
        false
    }

    fn back_off(&mut self, target: Target, attempt: Attempt, failure: Failure, asked: Span, now: Time) {
        let first = self.writes_to(&target).next();
        let is_bind = first.is_some_and(|write| matches!(write.action, Action::Bind { .. }));
        let next = match (attempt, failure) {
            (Attempt::First, Failure::NoAnswer) if is_bind => Attempt::RepeatBind,
            (Attempt::RepeatBind, Failure::NoAnswer | Failure::Unavailable) => Attempt::RepeatBind,
            _ => Attempt::Reread,
        };
        let failures = self.failures.entry(target.clone()).or_default();
        *failures = failures.saturating_add(1);
        let wait = if failure == Failure::Conflict && *failures == 1 { Span::ZERO } else { backoff(*failures, asked) };
        self.set_idle(target, State::BackingOff { next, until: now + wait });
    }

    fn set_idle(&mut self, target: Target, state: State) {
        self.entries.entry(target.clone()).and_modify(|entry| entry.state = state);
        self.idle.push(target);
    }

    /// A write stays open for as long as the view shows it, so that whatever is decided on it falls with it.
    fn drop_writes(&mut self, target: Target) {
        if self.entries.get(&target).is_some_and(Entry::is_behind) {
            self.enqueue(target, Attempt::Reread);
        } else if let Some(entry) = self.entries.remove(&target) {
            entry.writes.iter().for_each(|write| self.open.abandon(write.id));
            self.settled.push(Settled { target, object: entry.latest, has_dropped_writes: true });
        }
    }

    /// Queues an entry's next write, or with none left lets the view have the truth.
    fn advance(&mut self, target: Target) {
        let Some(entry) = self.entries.get_mut(&target) else { return };
        if !entry.writes.is_empty() {
            self.enqueue(target, Attempt::First);
        } else if entry.is_behind() {
            entry.state = State::Watching;
        } else if let Some(entry) = self.entries.remove(&target) {
            self.settled.push(Settled { target, object: entry.latest, has_dropped_writes: false });
        }
    }

    fn enqueue(&mut self, target: Target, attempt: Attempt) {
        let Some(entry) = self.entries.get_mut(&target) else { return };
        entry.state = State::Queued(attempt);
        match target {
            Target::Pod(_) if attempt == Attempt::First && entry.can_wait() => self.slow_queue.push_back(target),
            Target::Pod(_) => self.queue.push_back(target),
            // Pods wait for what is written to nodes and pools, and so do not go first.
            _ => self.queue.push_front(target),
        }
    }
}
