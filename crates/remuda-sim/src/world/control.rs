//! Where the engine meets the cluster. It sees the cluster as it is, and each action takes effect at once, unless a
//! test puts a [`Driver`] between them.

use remuda_engine::admission::{Request, judge};
use remuda_engine::taint_eviction::TaintEviction;
use std::any::Any;
use std::fmt;
use std::sync::Arc;

use remuda_engine::capacity::karpenter::Karpenter;
use remuda_engine::drain::{Drain, DrainOptions, Drains};
use remuda_engine::{Action, Enabled, Engine, Turn};
use remuda_model::{Cluster, NodeId, Time};

use super::World;
use crate::{Lull, Tick};

#[derive(Clone, Debug)]
pub(crate) struct Control {
    pub engine: Engine,
    /// The controllers that are down with the pods or nodes that run them.
    stopped: Engine,
    must_resync: bool,
    were_taints_refused: bool,
    /// Those that the user began. They are kubectl's work, so they always see the truth.
    pub drains: Drains,
    /// It is not Remuda's to run live, so it too always sees the truth.
    pub karpenter: Option<Karpenter>,
    driver: Option<Box<dyn Driver>>,
    witness: Option<Arc<dyn Witness>>,
}

/// Is shown every turn, for tests.
pub trait Witness: fmt::Debug + Send + Sync {
    /// `before` is the true cluster, on which `actions` then took effect in order.
    fn see(&self, before: &Cluster, actions: &[Action], now: Time);
}

/// Gives the engine its view and carries out its actions, so that a test can inject faults.
pub trait Driver: Any + fmt::Debug + Send + Sync {
    /// Returns the actions that reached the true cluster, or are to reach the cloud.
    fn step(&mut self, engine: &mut Engine, tick: &mut Tick) -> Vec<Action>;
    fn next_wake(&self) -> Option<Time>;
    /// From then on the engine sees the true cluster again, with no resync.
    fn is_over(&self, now: Time) -> bool;
    fn boxed_clone(&self) -> Box<dyn Driver>;
}

impl Clone for Box<dyn Driver> {
    fn clone(&self) -> Self {
        self.boxed_clone()
    }
}

impl World {
    pub fn set_driver(&mut self, driver: impl Driver) {
        self.control.driver = Some(Box::new(driver));
    }

    pub fn driver<T: Driver>(&self) -> Option<&T> {
        (self.control.driver.as_deref()? as &dyn Any).downcast_ref()
    }

    pub fn set_witness(&mut self, witness: Arc<dyn Witness>) {
        self.control.witness = Some(witness);
    }
}

impl Control {
    pub(super) fn new(enabled: Enabled, seed: u64) -> Control {
        let engine = Engine::new(enabled, seed);
        let stopped = Engine::new(Enabled::default(), seed);
        let karpenter = enabled.autoscaler.then(Karpenter::default);
        Control {
            engine,
            stopped,
            karpenter,
            must_resync: false,
            were_taints_refused: false,
            drains: Drains::default(),
            driver: None,
            witness: None,
        }
    }

    /// Returns the actions that were taken. Those that concern machines are still to be handed to the cloud.
    pub(super) fn step(&mut self, tick: &mut Tick) -> Vec<Action> {
        self.follow_outages(tick.cluster);
        tick.resync |= std::mem::take(&mut self.must_resync);
        self.witnessed(tick, |Control { engine, drains, karpenter, driver, .. }, tick| match driver {
            Some(driver) if !driver.is_over(tick.now) => {
                let of_users = take_turn(tick, |turn| drains.step(turn));
                let of_engine = driver.step(engine, tick);
                [of_users, of_engine, take_turn(tick, |turn| karpenter.iter_mut().for_each(|it| it.step(turn)))]
                    .concat()
            }
            _ => take_turn(tick, |turn| {
                drains.step(turn);
                engine.step(turn);
                karpenter.iter_mut().for_each(|it| it.step(turn));
            }),
        })
    }

    fn follow_outages(&mut self, cluster: &Cluster) {
        fn run_if<T>(runs: bool, running: &mut Option<T>, stopped: &mut Option<T>) -> bool {
            let starts = runs && stopped.is_some();
            if starts || !runs && running.is_some() {
                std::mem::swap(running, stopped);
            }
            starts
        }
        let (Control { engine, stopped, must_resync, were_taints_refused, .. }, down) = (self, cluster.unavailable());
        let (is_up, may_taint) = (!down.control_plane, judge(cluster, Request::UpdateNode).is_ok());
        let may_mark = judge(cluster, Request::UpdateNodeStatus).is_ok();
        *must_resync |= (std::mem::replace(were_taints_refused, !may_taint) && may_taint)
            | run_if(may_mark, &mut engine.node_lifecycle, &mut stopped.node_lifecycle)
            | run_if(is_up, &mut engine.taint_eviction, &mut stopped.taint_eviction)
            | run_if(may_taint, &mut engine.node_repair, &mut stopped.node_repair)
            | run_if(is_up, &mut engine.scheduler, &mut stopped.scheduler)
            | run_if(may_taint && !down.autoscaler, &mut engine.autoscaler, &mut stopped.autoscaler);
    }

    /// Those of kube-controller-manager lose what they held in memory.
    pub(super) fn restart_manager(&mut self, tick: &Tick) {
        for engine in [&mut self.engine, &mut self.stopped] {
            engine.node_lifecycle.iter_mut().for_each(|controller| *controller = Default::default());
            engine.taint_eviction.iter_mut().for_each(|it| *it = TaintEviction::forgetful(tick.cluster, tick.now));
        }
        self.must_resync = true;
    }

    pub(super) fn start_drain(&mut self, tick: &mut Tick, node: NodeId, options: DrainOptions) -> Vec<Action> {
        self.witnessed(tick, |control, tick| take_turn(tick, |turn| control.drains.start(turn, node, options)))
    }

    /// Each edit of a node's taints is a write of its own, which the controller sees before the next.
    pub(super) fn show_taints(&mut self, tick: &Tick, node: NodeId) {
        let sees_truth = self.driver.as_ref().is_none_or(|driver| driver.is_over(tick.now));
        if let Some(controller) = self.engine.taint_eviction.as_mut().filter(|_| sees_truth) {
            controller.see_taints(tick.cluster, node, tick.now);
        }
    }

    pub(super) fn next_wake(&self) -> Option<Time> {
        let arrival = self.driver.as_ref().and_then(|driver| driver.next_wake());
        let karpenter = self.karpenter.as_ref().and_then(Karpenter::next_wake);
        [self.engine.next_wake(), self.drains.next_wake(), karpenter, arrival].into_iter().flatten().min()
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
            || self.karpenter.as_ref().is_some_and(Karpenter::has_plans)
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
