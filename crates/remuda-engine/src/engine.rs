//! All the controllers, as one value.

use remuda_model::Time;

use crate::Turn;
use crate::capacity::Autoscaler;
use crate::lifecycle::NodeLifecycle;
use crate::node_repair::NodeRepair;
use crate::schedule::Scheduler;
use crate::taint_eviction::TaintEviction;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Enabled {
    pub scheduler: bool,
    pub node_lifecycle: bool,
    pub taint_eviction: bool,
    pub node_repair: bool,
    pub autoscaler: bool,
}

impl Enabled {
    pub const ALL: Enabled =
        Enabled { scheduler: true, node_lifecycle: true, taint_eviction: true, node_repair: true, autoscaler: true };
}

/// Holds nothing that it cannot rebuild from the cluster, so a restart is a new `Engine` and a resync.
#[derive(Clone, Debug)]
pub struct Engine {
    pub node_lifecycle: Option<NodeLifecycle>,
    pub taint_eviction: Option<TaintEviction>,
    pub node_repair: Option<NodeRepair>,
    pub scheduler: Option<Scheduler>,
    pub autoscaler: Option<Autoscaler>,
}

impl Engine {
    pub fn new(enabled: Enabled, seed: u64) -> Engine {
        Engine {
            node_lifecycle: enabled.node_lifecycle.then(NodeLifecycle::default),
            taint_eviction: enabled.taint_eviction.then(TaintEviction::default),
            node_repair: enabled.node_repair.then(NodeRepair::default),
            scheduler: enabled.scheduler.then(|| Scheduler::new(seed)),
            autoscaler: enabled.autoscaler.then(|| Autoscaler::new(seed)),
        }
    }

    pub fn step(&mut self, turn: &mut Turn) {
        self.node_lifecycle.iter_mut().for_each(|controller| controller.step(turn));
        self.taint_eviction.iter_mut().for_each(|controller| controller.step(turn));
        self.node_repair.iter_mut().for_each(|controller| controller.step(turn));
        self.scheduler.iter_mut().for_each(|controller| controller.step(turn));
        self.autoscaler.iter_mut().for_each(|controller| controller.step(turn));
    }

    pub fn next_wake(&self) -> Option<Time> {
        let wakes = [
            self.node_lifecycle.as_ref().and_then(NodeLifecycle::next_wake),
            self.taint_eviction.as_ref().and_then(TaintEviction::next_wake),
            self.node_repair.as_ref().and_then(NodeRepair::next_wake),
            self.scheduler.as_ref().and_then(Scheduler::next_wake),
            self.autoscaler.as_ref().and_then(Autoscaler::next_wake),
        ];
        wakes.into_iter().flatten().min()
    }
}
