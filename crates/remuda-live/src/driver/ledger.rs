//! What is in flight, object by object.
//!
//! The view already shows each action as done. While an object has an entry here, news of it is held back, so that a
//! lagging watch cannot undo that. Once its writes have been answered, the view takes the newest version known.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use remuda_engine::Action;
use remuda_model::read::Object;
use remuda_model::{Key, Sym};
use rustc_hash::FxHashMap;

use super::deed::Deed;
use super::job::{Fault, Job, Outcome};
use super::requests::{self, Basis};
use super::seen::{Row, Seen};
use super::view::View;
use super::write::{Fate, Ticket, Write};
use crate::api::{ApiError, Kind, Subject, backoff};

/// kube-scheduler's own limit.
const LONGEST_WAIT_FOR_VOLUMES: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(super) struct Ledger {
    entries: FxHashMap<Subject, Entry>,
    urgent: VecDeque<Subject>,
    /// Marks on pods that fit nowhere, which go after everything else.
    unhurried: VecDeque<Subject>,
    /// Those that are blocked or resting.
    idle: Vec<Subject>,
    /// In a row. They outlast the entry, so that an action which is refused and decided again slows down.
    failures: FxHashMap<Subject, u32>,
    /// By node: deletions that the view shows as having freed their room already.
    clearings: FxHashMap<Sym, Vec<Ticket>>,
    /// What the view should now show, and whether a write to it was dropped.
    settled: Vec<(Seen, bool)>,
    serials: u64,
}

struct Entry {
    latest: Seen,
    /// The version that its writes were decided on, or that the last of them made.
    base: u64,
    writes: VecDeque<Write>,
    stage: Stage,
    /// A write that answers with no object was done, and the watch has yet to show it.
    awaited: Option<Sign>,
    /// A write failed, so the object has to be read again.
    is_unsure: bool,
    /// Its bind got no answer. That may yet land, so its room is kept and it is repeated until one comes.
    is_repeating: bool,
    has_dropped: bool,
}

impl Entry {
    fn is_unhurried(&self) -> bool {
        self.writes.iter().all(|write| matches!(write.action, Action::MarkUnschedulable { .. }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Queued,
    Blocked,
    Sent(u64),
    Resting(Instant),
    Watching,
}

/// None of these can be undone, so a version that lacks one is older than the write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Bound,
    Leaving,
    Gone,
}

impl Sign {
    fn shows_in(self, row: &Row) -> bool {
        match (self, row) {
            (Sign::Gone, _) => false,
            (Sign::Bound, Row::Object(Object::Pod(given))) => given.pod.node.is_some(),
            (Sign::Leaving, Row::Object(Object::Pod(given))) => given.pod.leaving.is_some(),
            (Sign::Bound, Row::Object(Object::Claim(claim))) => claim.volume.is_some(),
            _ => true,
        }
    }
}

impl Ledger {
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn has_queue(&self) -> bool {
        !self.urgent.is_empty() || !self.unhurried.is_empty()
    }

    pub(super) fn last_ticket(&self, subject: &Subject) -> Option<Ticket> {
        Some(self.entries.get(subject)?.writes.back()?.ticket.clone())
    }

    pub(super) fn clearings(&self, node: Sym) -> &[Ticket] {
        self.clearings.get(&node).map_or(&[], Vec::as_slice)
    }

    pub(super) fn note_clearing(&mut self, node: Sym, ticket: Ticket) {
        self.clearings.entry(node).or_default().push(ticket);
    }

    /// `before` gives the object as it was before the action.
    pub(super) fn record(&mut self, subject: Subject, write: Write, before: impl FnOnce() -> Option<Seen>) {
        if !self.entries.contains_key(&subject) {
            let Some(latest) = before() else { return };
            let entry = Entry {
                base: latest.version,
                latest,
                writes: VecDeque::with_capacity(1),
                stage: Stage::Watching,
                awaited: None,
                is_unsure: false,
                is_repeating: false,
                has_dropped: false,
            };
            self.entries.insert(subject.clone(), entry);
        }
        let Some(entry) = self.entries.get_mut(&subject) else { return };
        // A bind must not wait in the slow queue with its pod's mark.
        let was_unhurried = entry.stage == Stage::Queued && entry.is_unhurried();
        entry.writes.push_back(write);
        if entry.stage == Stage::Watching || was_unhurried {
            self.advance(subject);
        }
    }

    /// Gives the news back if the view may show it at once.
    pub(super) fn hold_back(&mut self, seen: Seen) -> Option<Seen> {
        if matches!(seen.row, Row::Gone) {
            self.failures.remove(&seen.subject);
            // A deletion is done, whoever did it.
            let writes = self.entries.remove(&seen.subject).into_iter().flat_map(|entry| entry.writes);
            writes.filter(|write| requests::removes(&write.action)).for_each(|write| drop(write.finish()));
            return Some(seen);
        }
        let Some(entry) = self.entries.get_mut(&seen.subject) else { return Some(seen) };
        let (subject, is_watching) = (seen.subject.clone(), entry.stage == Stage::Watching);
        entry.latest = seen;
        if is_watching {
            self.advance(subject);
        }
        None
    }

    pub(super) fn take_settled(&mut self) -> Vec<(Seen, bool)> {
        std::mem::take(&mut self.settled)
    }

    /// Wakes the entries whose wait is over.
    pub(super) fn review(&mut self, view: &View) {
        self.clearings.retain(|_, tickets| {
            tickets.retain(|ticket| ticket.fate() == Fate::Open);
            !tickets.is_empty()
        });
        let now = Instant::now();
        for subject in std::mem::take(&mut self.idle) {
            let Some(entry) = self.entries.get(&subject) else { continue };
            match entry.stage {
                Stage::Resting(until) if now < until => self.idle.push(subject),
                Stage::Resting(_) => self.advance(subject),
                Stage::Blocked => match self.groundwork(entry, view) {
                    Fate::Open => self.idle.push(subject),
                    Fate::Done => self.advance(subject),
                    Fate::Dropped => self.drop_writes(subject),
                },
                _ => {}
            }
        }
    }

    /// For a stale view: whatever has not been sent was perhaps decided on falsehoods.
    pub(super) fn drop_unsent(&mut self) {
        let is_unsent = |entry: &Entry| {
            matches!(entry.stage, Stage::Queued | Stage::Blocked) && !entry.is_unsure && !entry.is_repeating
        };
        let unsent = self.entries.iter().filter(|(_, entry)| is_unsent(entry));
        for subject in unsent.map(|(subject, _)| subject.clone()).collect::<Vec<_>>() {
            self.drop_writes(subject);
        }
    }

    pub(super) fn next_job(&mut self, view: &View) -> Option<Job> {
        while let Some(subject) = self.urgent.pop_front().or_else(|| self.unhurried.pop_front()) {
            let Some(entry) = self.entries.get(&subject).filter(|entry| entry.stage == Stage::Queued) else { continue };
            let groundwork =
                if entry.is_unsure || entry.is_repeating { Fate::Done } else { self.groundwork(entry, view) };
            let Some(entry) = self.entries.get_mut(&subject) else { continue };
            let Seen { uid, row: stored, .. } = &entry.latest;
            let basis = Basis { subject: &subject, uid, version: entry.base, stored, view };
            let plan = match groundwork {
                Fate::Open => {
                    entry.stage = Stage::Blocked;
                    self.idle.push(subject);
                    continue;
                }
                Fate::Done if entry.is_unsure => Some(requests::read_again(&subject)),
                Fate::Done => basis.plan(entry.writes.make_contiguous()),
                Fate::Dropped => None,
            };
            let Some(plan) = plan else {
                self.drop_writes(subject);
                continue;
            };
            self.serials += 1;
            entry.stage = Stage::Sent(self.serials);
            return Some(Job { subject, serial: self.serials, plan });
        }
        None
    }

    pub(super) fn is_waiting_for(&self, outcome: &Outcome) -> bool {
        self.entries.get(&outcome.subject).is_some_and(|entry| entry.stage == Stage::Sent(outcome.serial))
    }

    /// Returns what is now done. The object in the answer must have been through [`Ledger::hold_back`] already.
    pub(super) fn conclude(&mut self, outcome: &Outcome) -> Vec<Deed> {
        let subject = outcome.subject.clone();
        let Some(entry) = self.entries.get_mut(&subject).filter(|entry| entry.stage == Stage::Sent(outcome.serial))
        else {
            return Vec::new();
        };
        match &outcome.result {
            Ok(answer) if !entry.is_unsure => {
                let mut done: Vec<Deed> = entry.writes.drain(..outcome.covers).map(Write::finish).collect();
                // Of a pool's statuses, only the last was written.
                if subject.kind == Kind::AWSNodePool {
                    done.drain(..done.len().saturating_sub(1));
                }
                entry.base = answer.as_ref().map_or(entry.base, |seen| seen.version);
                (entry.awaited, entry.is_repeating) = (outcome.sign.or(entry.awaited), false);
                if outcome.covers > 0 {
                    self.failures.remove(&subject);
                }
                self.advance(subject);
                return done;
            }
            Ok(_) => {
                entry.awaited = None;
                self.drop_writes(subject);
            }
            Err(Fault::Api(error)) if entry.is_unsure && error.code() == Some(404) => {
                entry.awaited = Some(Sign::Gone);
                self.drop_writes(subject);
            }
            Err(fault) => self.fail(subject, fault),
        }
        Vec::new()
    }

    fn fail(&mut self, subject: Subject, fault: &Fault) {
        let Some(entry) = self.entries.get_mut(&subject) else { return };
        let failures = self.failures.entry(subject.clone()).or_default();
        *failures = failures.saturating_add(1);
        let first = entry.writes.front().filter(|_| !entry.is_unsure);
        first.into_iter().for_each(|write| write.deed.log_failure(fault));
        let is_bind = first.is_some_and(|write| matches!(write.action, Action::Bind { .. }));
        let may_land = matches!(fault, Fault::Api(ApiError::NoAnswer(_) | ApiError::Status { code: 504, .. }));
        let is_passing = matches!(fault, Fault::Api(error) if error.is_passing());
        entry.is_repeating = is_bind && (may_land || entry.is_repeating && is_passing);
        entry.is_unsure = !entry.is_repeating;
        let wait = match fault {
            Fault::Api(error) if error.code() == Some(409) && *failures == 1 => Duration::ZERO,
            Fault::Api(error) => error.wait(*failures),
            Fault::Outdated(_) => backoff(*failures),
        };
        entry.stage = Stage::Resting(Instant::now() + wait);
        self.idle.push(subject);
    }

    fn drop_writes(&mut self, subject: Subject) {
        if let Some(entry) = self.entries.get_mut(&subject) {
            entry.writes.clear();
            (entry.is_unsure, entry.is_repeating, entry.has_dropped) = (false, false, true);
            self.advance(subject);
        }
    }

    /// Queues an entry's next request, or with none left lets the view have the truth.
    fn advance(&mut self, subject: Subject) {
        let Some(entry) = self.entries.get_mut(&subject) else { return };
        if !entry.writes.is_empty() {
            entry.stage = Stage::Queued;
            match () {
                () if entry.is_unhurried() => self.unhurried.push_back(subject),
                // Pods wait for what is written to nodes and pools, and so do not go first.
                () if subject.kind == Kind::Pod => self.urgent.push_back(subject),
                () => self.urgent.push_front(subject),
            }
        } else if entry.awaited.is_some_and(|sign| !sign.shows_in(&entry.latest.row)) {
            entry.stage = Stage::Watching;
        } else {
            self.settled.extend(self.entries.remove(&subject).map(|entry| (entry.latest, entry.has_dropped)));
        }
    }

    /// Whether an entry's next request may be sent. That for a node carries all its writes.
    fn groundwork(&self, entry: &Entry, view: &View) -> Fate {
        let carried = if entry.latest.subject.kind == Kind::Node { usize::MAX } else { 1 };
        let each = entry.writes.iter().take(carried).map(|write| write.groundwork().max(self.volumes(write, view)));
        each.max().unwrap_or(Fate::Dropped)
    }

    /// A bind waits until each of its pod's claims has a volume.
    fn volumes(&self, write: &Write, view: &View) -> Fate {
        let Action::Bind { pod, .. } = write.action else { return Fate::Done };
        let Some(pod) = view.cluster.pod(pod) else { return Fate::Dropped };
        let of_claim = |name: &Sym| {
            let key = Key { namespace: pod.shape.namespace, name: *name };
            let is_in_flight = self.entries.contains_key(&Kind::PersistentVolumeClaim.keyed(key));
            match view.cluster.storage().claims.get(&key) {
                Some(claim) if claim.volume.is_some() && !is_in_flight => Fate::Done,
                _ if write.decided.elapsed() > LONGEST_WAIT_FOR_VOLUMES => Fate::Dropped,
                Some(claim) if is_in_flight || claim.selected_node == pod.node => Fate::Open,
                // A provisioner that cannot serve the node takes its name off the claim.
                _ => Fate::Dropped,
            }
        };
        pod.shape.claims.iter().map(of_claim).max().unwrap_or(Fate::Done)
    }
}
