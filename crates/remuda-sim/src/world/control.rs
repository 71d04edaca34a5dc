//! Where the engine meets the cluster. It sees the cluster as it is, and each action takes effect at once, unless a
//! test injects faults.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use remuda_engine::drain::{Drain, DrainOptions, Drains};
use remuda_engine::{Action, Enabled, Engine, Turn};
use remuda_model::{Cluster, NodeId, Time};

use super::World;
use super::faults::{Fault, FaultInjector};
use crate::{Lull, Tick};

#[derive(Clone, Debug)]
pub(crate) struct Control {
    pub engine: Engine,
    /// Those that the user began. They are kubectl's work, so they always see the truth.
    pub drains: Drains,
    injector: Option<Box<FaultInjector>>,
    injected: BTreeSet<Fault>,
    witness: Option<Arc<dyn Witness>>,
}

/// Is shown every turn, for tests.
pub trait Witness: fmt::Debug + Send + Sync {
    /// `before` is the true cluster, on which `actions` then took effect in order.
    fn see(&self, before: &Cluster, actions: &[Action], now: Time);
}

impl World {
    /// For tests: from now until `until`, the engine meets each kind of [`Fault`], as the seed chooses.
    pub fn inject_faults(&mut self, seed: u64, until: Time) {
        self.control.injector = Some(Box::new(FaultInjector::new(seed, &self.cluster, self.now, until)));
    }

    /// The kinds that have happened.
    pub fn injected_faults(&self) -> &BTreeSet<Fault> {
        &self.control.injected
    }

    pub fn set_witness(&mut self, witness: Arc<dyn Witness>) {
        self.control.witness = Some(witness);
    }
}

impl Control {
    pub(super) fn new(enabled: Enabled, seed: u64) -> Control {
        let engine = Engine::new(enabled, seed);
        Control { engine, drains: Drains::default(), injector: None, injected: BTreeSet::new(), witness: None }
    }

    /// Returns the actions that were taken. Those that concern machines are still to be handed to the cloud.
    pub(super) fn step(&mut self, tick: &mut Tick) -> Vec<Action> {
        self.injector.take_if(|injector| injector.is_over(tick.now));
        self.witnessed(tick, |Control { engine, drains, injector, injected, .. }, tick| match injector {
            None => take_turn(tick, |turn| {
                drains.step(turn);
                engine.step(turn);
            }),
            Some(injector) => {
                let actions = [take_turn(tick, |turn| drains.step(turn)), injector.step(engine, tick)].concat();
                injected.append(&mut injector.injected);
                actions
            }
        })
    }

    pub(super) fn start_drain(&mut self, tick: &mut Tick, node: NodeId, options: DrainOptions) -> Vec<Action> {
        self.witnessed(tick, |control, tick| take_turn(tick, |turn| control.drains.start(turn, node, options)))
    }

    /// Each edit of a node's taints is a write of its own, which the controller sees before the next.
    pub(super) fn show_taints(&mut self, tick: &Tick, node: NodeId) {
        if let Some(controller) = self.engine.taint_eviction.as_mut().filter(|_| self.injector.is_none()) {
            controller.see_taints(tick.cluster, node, tick.now);
        }
    }

    pub(super) fn next_wake(&self) -> Option<Time> {
        let arrival = self.injector.as_ref().and_then(|injector| injector.next_wake());
        [self.engine.next_wake(), self.drains.next_wake(), arrival].into_iter().flatten().min()
    }

    /// The scheduler and taint eviction only serve the laps of loops, or the workloads that the record follows.
    pub(super) fn has_plans(&self, lull: &Lull) -> bool {
        let (engine, scaling) = (&self.engine, &lull.settings.autoscaler);
        let scan = scaling.recheck_timeout.max(scaling.new_pod_delay) + scaling.scan_interval;
        let autoscaler =
            engine.autoscaler.as_ref().filter(|it| !lull.outlasts(scan) || it.has_plans(lull.cluster, lull.now));
        let drains_on = !lull.outlasts(Lull::SHORTEST) || self.drains.iter().any(Drain::has_timeout_to_come);
        engine.node_lifecycle.as_ref().is_some_and(|controller| controller.next_wake().is_some())
            || engine.node_repair.as_ref().is_some_and(|controller| controller.next_wake().is_some())
            || autoscaler.is_some_and(|controller| controller.next_wake().is_some())
            || drains_on && self.drains.next_wake().is_some()
    }

    fn witnessed(&mut self, tick: &mut Tick, work: impl FnOnce(&mut Control, &mut Tick) -> Vec<Action>) -> Vec<Action> {
        let before = self.witness.is_some().then(|| tick.cluster.clone());
        let actions = work(self, tick);
        if let (Some(witness), Some(before)) = (&self.witness, &before) {
            witness.see(before, &actions, tick.now);
        }
        actions
    }
}

fn take_turn(tick: &mut Tick, work: impl FnOnce(&mut Turn)) -> Vec<Action> {
    let mut actions = Vec::new();
    let mut turn = Turn::new(tick.cluster, tick.changes, tick.now, tick.settings, &mut actions);
    (turn.origin, turn.resync) = (tick.origin, tick.resync);
    work(&mut turn);
    actions
}
