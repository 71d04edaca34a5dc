//! Moves the virtual clock, and decides when a run is over.

use remuda_engine::drain::DrainState;
use remuda_model::{Span, Time};

use super::World;
use crate::Lull;
use crate::limits::{LONGEST_WAIT, MORE_EVENTS_PER_NODE, MOST_EVENTS, MOST_ROUNDS, MOST_ROUNDS_IN_AN_INSTANT};
use crate::record::{Loop, Record};

/// After this long with only loops, a run ends even while a timer runs, since the loop itself may keep setting it.
const LONG_LULL: Span = Span::hours(2);
/// By then the nodes that come and go are part of the loop, and no lull will come.
const REGROWTHS_TO_GIVE_UP: u32 = 3;

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Nothing more could happen.
    Settled,
    /// The scenario's `duration` was over.
    Duration,
    /// All that was left was a loop.
    Loop,
    /// All that was left was a drain that can never end.
    BlockedDrain,
    /// It reached the limit on virtual time.
    TimeLimit,
    /// It reached the limit on events.
    EventLimit,
}

impl World {
    /// When something is next due. `None` once nothing more can happen unless something is done.
    pub fn next_wake(&self) -> Option<Time> {
        self.parts.each().into_iter().filter_map(|part| part.next_wake()).chain(self.control.next_wake()).min()
    }

    /// The same, with what the date alone brings, such as the expiry of a node. That never ends, so no run waits for it.
    pub fn next_moment(&self) -> Option<Time> {
        self.next_wake().into_iter().chain(self.control.karpenter.as_ref().and_then(|it| it.next_date())).min()
    }

    /// Plays all that is due up to and at `time`, and sets the clock to it. It stops short only at a limit.
    pub fn advance_to(&mut self, time: Time) {
        let most_rounds = self.rounds + MOST_ROUNDS;
        while let Some(wake) = self.next_moment().filter(|wake| *wake <= time && self.halted.is_none()) {
            self.leap(wake, most_rounds);
        }
        if self.halted.is_none() {
            self.now = self.now.max(time);
        }
    }

    /// As [`World::advance_to`], but only from one wake to the next, and for as long as `goes_on` says.
    pub fn advance_while(&mut self, latest: Time, goes_on: impl Fn(&World) -> bool) {
        while let Some(wake) = self.next_wake().filter(|wake| *wake <= latest && self.halted.is_none() && goes_on(self))
        {
            self.advance_to(wake);
        }
    }

    /// To the end if one is given, or else as [`World::run`].
    pub fn run_until(&mut self, end: Option<Time>) -> Ending {
        let Some(end) = end else { return self.run() };
        self.advance_to(end);
        self.halted.unwrap_or(Ending::Duration)
    }

    /// Whether it has met a limit, so that its clock stands still.
    pub fn is_halted(&self) -> bool {
        self.halted.is_some()
    }

    /// Goes on until nothing more can happen, all that is left is a loop, or it meets a limit.
    pub fn run(&mut self) -> Ending {
        let (most_rounds, latest) = (self.rounds + MOST_ROUNDS, self.now + LONGEST_WAIT);
        loop {
            match (self.halted, self.next_wake()) {
                (Some(limit), _) => return limit,
                (_, None) if self.has_unfinished_drain() => return Ending::BlockedDrain,
                (_, None) if self.loops().is_empty() => return Ending::Settled,
                (_, None) => return Ending::Loop,
                _ if self.only_loops() => return Ending::Loop,
                (_, Some(wake)) if wake > latest => {
                    self.now = latest;
                    return Ending::TimeLimit;
                }
                (_, Some(wake)) => self.leap(self.next_moment().unwrap_or(wake), most_rounds),
            }
        }
    }

    /// The loops that are still going round.
    pub fn loops(&self) -> Vec<Loop> {
        self.record.loops.going(&self.view(), self.halted.is_none() && self.next_wake().is_none())
    }

    /// Whether nothing is due, nothing loops, and no drain waits.
    pub fn is_settled(&self) -> bool {
        self.halted.is_none() && self.next_wake().is_none() && !self.has_unfinished_drain() && self.loops().is_empty()
    }

    fn leap(&mut self, wake: Time, most_rounds: u64) {
        self.now = self.now.max(wake);
        self.settle();
        if self.rounds >= most_rounds {
            self.halted = Some(Ending::EventLimit);
        }
    }

    /// Runs rounds until this instant has nothing left to do.
    pub(crate) fn settle(&mut self) {
        let most_rounds = self.rounds + MOST_ROUNDS_IN_AN_INSTANT;
        while self.halted.is_none() {
            self.round(false);
            let is_quiet = self.cluster.changes().is_empty() && self.physical.is_empty();
            if is_quiet && self.next_wake().is_none_or(|wake| wake > self.now) {
                break;
            }
            let most_events = MOST_EVENTS + MORE_EVENTS_PER_NODE * self.cluster.node_count();
            if self.rounds >= most_rounds || self.record.timeline.entries.len() >= most_events {
                self.halted = Some(Ending::EventLimit);
            }
        }
        self.write_record(Record::close_instant);
    }

    fn has_unfinished_drain(&self) -> bool {
        self.control.drains.iter().any(|drain| drain.state == DrainState::Running)
            || self.cluster.pools().any(|pool| pool.running_roll().is_some())
            || self.controllers_drains().next().is_some()
    }

    fn only_loops(&self) -> bool {
        let lull = Lull {
            cluster: &self.cluster,
            settings: &self.settings,
            now: self.now,
            length: self.now - self.record.last_news,
        };
        let churns = self.record.timeline.regrowths >= REGROWTHS_TO_GIVE_UP;
        let has_plans = || {
            self.control.has_plans(&lull)
                || self.parts.each().iter().any(|part| part.has_plans(&lull))
                || self.record.waits_for_timer(&self.view())
        };
        let is_beyond_doubt = churns || lull.length >= LONG_LULL;
        (is_beyond_doubt || lull.length >= Lull::SHORTEST)
            && self.record.loops.is_endless(self.now)
            && (is_beyond_doubt || !has_plans())
    }
}
