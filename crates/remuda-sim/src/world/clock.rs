//! Moves the virtual clock, and decides when a run is over.

use remuda_engine::drain::{Drain, DrainState};
use remuda_model::{Span, Time, WorkloadId};

use super::World;
use crate::limits::{LONGEST_WAIT, MORE_EVENTS_PER_NODE, MOST_EVENTS, MOST_ROUNDS, MOST_ROUNDS_IN_AN_INSTANT};
use crate::outcome::{Ending, Loop};
use crate::record::Recorder;

/// A loop ends a run once nothing else has happened for this long.
const LULL: Span = Span::minutes(1);
/// The same while a timer runs that the loop itself may keep setting.
const LONG_LULL: Span = Span::hours(2);
/// By then the nodes that come and go are part of the loop, and no lull will come.
const REGROWTHS_TO_GIVE_UP: u32 = 3;

impl World {
    /// When something is next due. `None` once nothing more can happen unless something is done.
    pub fn next_wake(&self) -> Option<Time> {
        let wakes = [
            self.control.next_wake(),
            self.workloads.next_wake(),
            self.collector.next_wake(),
            self.kubelets.next_wake(),
            self.cloud.next_wake(),
        ];
        wakes.into_iter().flatten().min()
    }

    /// Plays all that is due up to and at `time`, and sets the clock to it. It stops short only at a limit.
    pub fn advance_to(&mut self, time: Time) {
        let most_rounds = self.rounds + MOST_ROUNDS;
        while let Some(wake) = self.next_wake().filter(|wake| *wake <= time && self.halted.is_none()) {
            self.leap(wake, most_rounds);
        }
        if self.halted.is_none() {
            self.now = self.now.max(time);
        }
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
                (_, Some(wake)) => self.leap(wake, most_rounds),
            }
        }
    }

    /// The loops that are still going round, each with its workload.
    pub fn loops(&self) -> Vec<(WorkloadId, Loop)> {
        self.recorder.loops.outcomes(&self.scene(), self.halted.is_none() && self.next_wake().is_none())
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
            if self.rounds >= most_rounds || self.recorder.timeline.entries.len() >= most_events {
                self.halted = Some(Ending::EventLimit);
            }
        }
        self.record(Recorder::close_instant);
    }

    fn has_unfinished_drain(&self) -> bool {
        self.control.drains.iter().any(|drain| drain.state() == DrainState::Running)
            || self.cluster.pools().any(|pool| pool.running_roll().is_some())
            || self.controllers_drains().next().is_some()
    }

    fn only_loops(&self) -> bool {
        let lull = self.now - self.recorder.last_news;
        let churns = self.recorder.timeline.regrowths >= REGROWTHS_TO_GIVE_UP;
        if lull < LULL && !churns || !self.recorder.loops.is_endless(self.now) {
            return false;
        }
        let (engine, drains, settings) = (&self.control.engine, &self.control.drains, &self.settings);
        // Each lap sets some timers again. Once a whole wait has passed in the lull, those bring nothing new.
        let autoscaler = engine.autoscaler.as_ref().filter(|autoscaler| {
            let wait = settings.autoscaler.recheck_timeout.max(settings.autoscaler.new_pod_delay);
            lull < wait + settings.autoscaler.scan_interval + LULL || autoscaler.has_plans(&self.cluster, self.now)
        });
        let other_wakes = [
            engine.node_lifecycle.as_ref().and_then(|controller| controller.next_wake()),
            engine.node_repair.as_ref().and_then(|controller| controller.next_wake()),
            autoscaler.and_then(|controller| controller.next_wake()),
            drains.next_wake().filter(|_| lull < LULL.times(2) || drains.iter().any(Drain::has_timeout_to_come)),
            self.kubelets.next_pressure_change().filter(|_| lull < settings.pressure.longest_wait() + LULL),
            self.collector.next_wake(),
            self.cloud.next_wake(),
        ];
        churns
            || lull >= LONG_LULL
            || other_wakes.iter().all(Option::is_none) && !self.recorder.waits_for_timer(&self.scene())
    }
}
