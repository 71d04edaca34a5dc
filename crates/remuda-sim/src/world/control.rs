//! Where the engine meets the cluster. It sees the cluster as it is, and each action takes effect at once.

use remuda_engine::drain::{DrainOptions, Drains};
use remuda_engine::{Action, Enabled, Engine, Turn};
use remuda_model::{NodeId, Time};

use crate::Tick;

#[derive(Clone, Debug)]
pub(crate) struct Control {
    pub engine: Engine,
    /// Those that the user began.
    pub drains: Drains,
}

impl Control {
    pub(super) fn new(enabled: Enabled, seed: u64) -> Control {
        Control { engine: Engine::new(enabled, seed), drains: Drains::default() }
    }

    /// Returns the actions that were taken. Those that concern machines are still to be handed to the cloud.
    pub(super) fn step(&mut self, tick: &mut Tick) -> Vec<Action> {
        take_turn(tick, |turn| {
            self.drains.step(turn);
            self.engine.step(turn);
        })
    }

    pub(super) fn start_drain(&mut self, tick: &mut Tick, node: NodeId, options: DrainOptions) -> Vec<Action> {
        take_turn(tick, |turn| self.drains.start(turn, node, options))
    }

    pub(super) fn next_wake(&self) -> Option<Time> {
        self.engine.next_wake().into_iter().chain(self.drains.next_wake()).min()
    }
}

fn take_turn(tick: &mut Tick, work: impl FnOnce(&mut Turn)) -> Vec<Action> {
    let mut actions = Vec::new();
    let mut turn = Turn::new(tick.cluster, tick.changes, tick.now, tick.settings, &mut actions);
    (turn.origin, turn.resync) = (tick.origin, tick.resync);
    work(&mut turn);
    actions
}
