//! Seeded faults between the engine and the cluster. The writes go through the live driver's own ledger.

mod server;
mod view;

use std::collections::BTreeSet;

use remuda_engine::capacity::PoolAction;
use remuda_engine::in_flight::{self, Decision, Failure, Reply, RequestId};
use remuda_engine::{Action, Enabled, Engine, Turn};
use remuda_model::{Cluster, Rng, Span, Time};
use remuda_sim::{Driver, Tick, World};

use self::server::Row;
use self::view::LateView;

const LONGEST_REQUEST_LAG: Span = Span::seconds(2);
const LONGEST_WATCH_LAG: Span = Span::seconds(12);
const LONGEST_LIST_LAG: Span = Span::seconds(40);

type Ledger = in_flight::Ledger<Row, ()>;

/// Something that the engine had to put up with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fault {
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
struct FaultInjector {
    injected: BTreeSet<Fault>,
    rng: Rng,
    /// From then on nothing new goes wrong.
    until: Time,
    now: Time,
    request_lag: Span,
    watch_lag: Span,
    list_lag: Span,
    /// The chance that a request is dropped, and again that its reply is lost.
    loss: f64,
    /// The chance of a restart in a turn that acts.
    crash: f64,
    has_crashed: bool,
    view: LateView,
    ledger: Ledger,
    /// Each with when it reaches the API server. They overtake each other.
    in_transit: Vec<(Time, RequestId)>,
}

/// For this long, the engine meets each kind of [`Fault`], as the seed chooses.
pub(crate) fn inject_faults(world: &mut World, seed: u64, length: Span) {
    world.set_driver(FaultInjector::new(seed, world.cluster(), world.now(), world.now() + length));
}

/// The kinds that have happened.
pub(crate) fn injected_faults(world: &World) -> BTreeSet<Fault> {
    world.driver::<FaultInjector>().map(|injector| injector.injected.clone()).unwrap_or_default()
}

impl FaultInjector {
    fn new(seed: u64, truth: &Cluster, now: Time, until: Time) -> FaultInjector {
        let mut rng = Rng::new(seed, "faults");
        FaultInjector {
            injected: BTreeSet::new(),
            request_lag: up_to(&mut rng, LONGEST_REQUEST_LAG),
            watch_lag: up_to(&mut rng, LONGEST_WATCH_LAG),
            list_lag: up_to(&mut rng, LONGEST_LIST_LAG),
            loss: [0.02, 0.1, 0.25][rng.below(3)],
            crash: [0.0, 0.03, 0.2][rng.below(3)],
            rng,
            until,
            now,
            has_crashed: false,
            view: LateView::of(truth),
            ledger: Ledger::default(),
            in_transit: Vec::new(),
        }
    }
}

impl Driver for FaultInjector {
    fn boxed_clone(&self) -> Box<dyn Driver> {
        Box::new(self.clone())
    }

    fn is_over(&self, now: Time) -> bool {
        self.until <= now && self.next_wake().is_none()
    }

    fn next_wake(&self) -> Option<Time> {
        if self.has_crashed || !self.view.changes.is_empty() {
            return Some(self.now);
        }
        let request = self.in_transit.iter().map(|(arrival, _)| *arrival).min();
        [request, self.view.next_arrival(), self.ledger.next_wake()].into_iter().flatten().min()
    }

    fn step(&mut self, engine: &mut Engine, tick: &mut Tick) -> Vec<Action> {
        self.now = tick.now;
        let resync = std::mem::take(&mut self.has_crashed);
        if resync {
            (*engine, self.ledger) = (Engine::new(Enabled::ALL, self.rng.draw()), Ledger::default());
            self.in_transit.clear();
            self.view.relist(tick.cluster);
        }
        self.view.catch_up(&mut self.ledger, self.now);
        let mut done = self.decide(engine, tick, resync);
        self.has_crashed = self.ledger.has_queue() && self.strikes(self.crash, Fault::Restart);
        while self.send(tick.cluster, &mut done) && !self.has_crashed {}

        let (watch_lag, list_lag) = (self.lag(self.watch_lag), self.lag(self.list_lag));
        if self.view.post_changes(tick, self.now + watch_lag) && watch_lag > Span::ZERO {
            self.injected.insert(Fault::LateWatch);
        }
        if self.view.post_instances(tick, self.now + list_lag, &self.ledger) && list_lag > watch_lag {
            self.injected.insert(Fault::LateInstanceList);
        }
        done
    }
}

impl FaultInjector {
    /// The autoscaler has a step of its own, as it has live. Returns the reports.
    fn decide(&mut self, engine: &mut Engine, tick: &Tick, resync: bool) -> Vec<Action> {
        let (changes, mut reports) = (std::mem::take(&mut self.view.changes), Vec::new());
        let mut scaling = Engine { autoscaler: engine.autoscaler.take(), ..Engine::new(Enabled::default(), 0) };
        for (part, by_autoscaler) in [(&mut *engine, false), (&mut scaling, true)] {
            let (before, mut actions) = (self.view.cluster.clone(), Vec::new());
            let mut turn = Turn::new(&mut self.view.cluster, &changes, tick.now, tick.settings, &mut actions);
            (turn.origin, turn.resync) = (tick.origin, resync);
            part.step(&mut turn);
            let decision = Decision { before: &before, view: &self.view, now: tick.now, by_autoscaler };
            for action in actions {
                match action {
                    Action::Report(_) => reports.push(action),
                    _ => self.ledger.record(action, (), &decision),
                }
            }
        }
        engine.autoscaler = scaling.autoscaler;
        reports
    }

    /// Sends all that may go, and answers what has arrived. Says whether that may have let more go.
    fn send(&mut self, truth: &mut Cluster, done: &mut Vec<Action>) -> bool {
        let now = self.now;
        self.ledger.review(&self.view.cluster, now);
        while let Some(id) = self.ledger.next_request(&self.view.cluster, now) {
            let arrival = now + self.lag(self.request_lag);
            self.in_transit.push((arrival, id));
        }
        while let Some((machine, _)) = self.ledger.next_call(now) {
            if let Some(call) = self.ledger.conclude_call(machine)
                && !self.strikes(self.loss, Fault::DroppedRequest)
            {
                // A cloud's client asks again when it hears nothing.
                let is_launch = matches!(call.action, Action::Pool(PoolAction::Launch { .. }));
                let times = if is_launch && self.strikes(self.loss, Fault::LostReply) { 2 } else { 1 };
                done.extend(std::iter::repeat_n(call.action, times));
            }
        }
        let arrived: Vec<_> = self.in_transit.extract_if(.., |(arrival, _)| *arrival <= now).collect();
        let any_arrived = !arrived.is_empty();
        for (_, id) in arrived {
            let reply = self.answer(&id, truth, done).unwrap_or_else(|failure| Reply::Failed(failure, Span::ZERO));
            if let Reply::Done(Some(row)) = &reply {
                self.view.take_reply(&id.target, row.clone(), &mut self.ledger);
            }
            self.ledger.conclude(id, reply, now);
        }
        self.view.catch_up(&mut self.ledger, now) || any_arrived
    }

    fn answer(&mut self, id: &RequestId, truth: &mut Cluster, done: &mut Vec<Action>) -> Result<Reply<Row>, Failure> {
        if self.strikes(self.loss, Fault::DroppedRequest) {
            return Err([Failure::NoAnswer, Failure::Unavailable][self.rng.below(2)]);
        }
        let request = self.ledger.request(id).ok_or(Failure::Refused)?;
        let stored = request.base.read_again(truth, &id.target).ok_or(Failure::Refused)?;
        let mut row = Some(stored);
        if let Some(first) = request.writes.first().map(|write| &write.action) {
            if let Some(fault) = server::refusal(first, row.as_ref() != Some(request.base), truth) {
                self.injected.insert(fault);
                return Err(if fault == Fault::Conflict { Failure::Conflict } else { Failure::Unavailable });
            }
            for write in request.writes {
                write.action.apply(truth, self.now);
                done.push(write.action.clone());
            }
            let answers_with_object = !matches!(first, Action::Bind { .. }) && first.removed_pod().is_none();
            row = Row::read(truth, &id.target).filter(|_| answers_with_object);
        }
        if self.strikes(self.loss, Fault::LostReply) { Err(Failure::NoAnswer) } else { Ok(Reply::Done(row)) }
    }

    fn strikes(&mut self, chance: f64, fault: Fault) -> bool {
        let strikes = self.now < self.until && self.rng.chance(chance);
        if strikes {
            self.injected.insert(fault);
        }
        strikes
    }

    fn lag(&mut self, longest: Span) -> Span {
        if self.now < self.until && self.rng.chance(0.7) { up_to(&mut self.rng, longest) } else { Span::ZERO }
    }
}

/// In whole seconds, so that news often comes in the same instant as a timer.
fn up_to(rng: &mut Rng, longest: Span) -> Span {
    Span::seconds(rng.below(longest.as_seconds() as usize + 1) as i64)
}
