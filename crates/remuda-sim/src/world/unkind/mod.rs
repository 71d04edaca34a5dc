//! Treats the engine as a real cluster would on a bad day, so that the live driver's hard cases can be tested.

mod ledger;
mod view;

use std::collections::BTreeSet;

use remuda_engine::capacity::PoolAction;
use remuda_engine::{Action, Enabled, Engine, Turn};
use remuda_model::{Cluster, Rng, Span, Time};

use self::ledger::Fate;
use self::view::View;
use crate::Tick;

const LONGEST_WATCH_LAG: Span = Span::seconds(12);
const LONGEST_LIST_LAG: Span = Span::seconds(40);

/// Something that the engine had to put up with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mishap {
    LateWatch,
    LateInstanceList,
    DroppedRequest,
    LostReply,
    /// A precondition did not hold, since the view was behind.
    Conflict,
    /// The Eviction API turned down what the view allowed.
    RefusedEviction,
    /// Part of the way through sending its actions.
    Restart,
}

#[derive(Clone, Debug)]
pub(super) struct Unkind {
    dice: Rng,
    /// From then on nothing new goes wrong.
    until: Time,
    watch_lag: Span,
    list_lag: Span,
    /// The chance that a request is dropped, and again that its reply is lost.
    loss: f64,
    /// The chance of a restart in a turn that acts.
    crash: f64,
    view: View,
    has_crashed: bool,
    last_turn: Time,
}

impl Unkind {
    pub(super) fn new(seed: u64, truth: &Cluster, now: Time, until: Time) -> Unkind {
        let mut dice = Rng::new(seed, "unkindness");
        Unkind {
            watch_lag: up_to(&mut dice, LONGEST_WATCH_LAG),
            list_lag: up_to(&mut dice, LONGEST_LIST_LAG),
            loss: [0.02, 0.1, 0.25][dice.below(3)],
            crash: [0.0, 0.03, 0.2][dice.below(3)],
            dice,
            until,
            view: View::of(truth),
            has_crashed: false,
            last_turn: now,
        }
    }

    /// Whether its time is up and the view has caught up, so that the engine can go back to the truth with no resync.
    pub(super) fn is_over(&self, now: Time) -> bool {
        self.until <= now && self.next_wake().is_none()
    }

    pub(super) fn next_wake(&self) -> Option<Time> {
        let has_news = self.has_crashed || !self.view.cluster.changes().is_empty();
        if has_news { Some(self.last_turn) } else { self.view.next_arrival() }
    }

    /// Returns the actions that reached the true cluster, or are to reach the cloud.
    pub(super) fn step(&mut self, engine: &mut Engine, tick: &mut Tick, mishaps: &mut BTreeSet<Mishap>) -> Vec<Action> {
        self.last_turn = tick.now;
        let resync = std::mem::take(&mut self.has_crashed);
        if resync {
            *engine = Engine::new(Enabled::ALL, self.dice.draw());
            self.view.relist(tick.cluster);
        }
        let changes = self.view.catch_up(tick.now);
        let (believed, mut actions) = (self.view.cluster.clone(), Vec::new());
        let mut turn = Turn::new(&mut self.view.cluster, &changes, tick.now, tick.settings, &mut actions);
        (turn.origin, turn.resync) = (tick.origin, resync);
        engine.step(&mut turn);

        if !actions.is_empty() && self.befalls(self.crash, tick.now) {
            actions.truncate(self.dice.below(actions.len() + 1));
            self.has_crashed = true;
            mishaps.insert(Mishap::Restart);
        }
        let done = self.send(actions, believed, tick, mishaps);
        let (watch_lag, list_lag) = (self.lag(self.watch_lag, tick.now), self.lag(self.list_lag, tick.now));
        if self.view.post_changes(tick, watch_lag) && watch_lag > Span::ZERO {
            mishaps.insert(Mishap::LateWatch);
        }
        if self.view.post_instances(tick, list_lag) && list_lag > watch_lag {
            mishaps.insert(Mishap::LateInstanceList);
        }
        done
    }

    /// `believed` is the view as it was before the first of the actions.
    fn send(
        &mut self,
        actions: Vec<Action>,
        mut believed: Cluster,
        tick: &mut Tick,
        mishaps: &mut BTreeSet<Mishap>,
    ) -> Vec<Action> {
        let mut done = Vec::new();
        for action in actions {
            if matches!(action, Action::Report(_)) {
                done.push(action);
                continue;
            }
            let fate = self.fate_of(&action, &believed, tick, mishaps);
            action.apply(&mut believed, tick.now);
            if fate != Fate::Failed {
                action.apply(tick.cluster, tick.now);
                done.push(action.clone());
            }
            // A cloud's client asks again when it hears nothing.
            if fate == Fate::Unknown && matches!(action, Action::Pool(PoolAction::Launch { .. })) {
                done.push(action.clone());
            }
            self.view.ledger.enter(action, fate, tick.now);
        }
        done
    }

    fn fate_of(&mut self, action: &Action, believed: &Cluster, tick: &Tick, mishaps: &mut BTreeSet<Mishap>) -> Fate {
        if self.view.ledger.holds_back(action, believed) {
            return Fate::Failed;
        }
        let (fate, mishap) = match ledger::refusal(action, believed, tick.cluster) {
            Some(refusal) => (Fate::Failed, refusal),
            None if self.befalls(self.loss, tick.now) => (Fate::Failed, Mishap::DroppedRequest),
            None if self.befalls(self.loss, tick.now) => (Fate::Unknown, Mishap::LostReply),
            None => return Fate::Done,
        };
        mishaps.insert(mishap);
        fate
    }

    fn befalls(&mut self, chance: f64, now: Time) -> bool {
        now < self.until && self.dice.chance(chance)
    }

    fn lag(&mut self, longest: Span, now: Time) -> Span {
        if self.befalls(0.7, now) { up_to(&mut self.dice, longest) } else { Span::ZERO }
    }
}

/// In whole seconds, so that news often comes in the same instant as a timer.
fn up_to(dice: &mut Rng, longest: Span) -> Span {
    Span::seconds(dice.below(longest.as_seconds() as usize + 1) as i64)
}
