//! The drains that a user began.

use imbl::{OrdSet, Vector};
use remuda_model::{NodeId, Time};

use super::{Drain, DrainOptions, DrainState};
use crate::Turn;

/// Each is a `kubectl drain` of its own, so two of one node run side by side.
#[derive(Clone, Debug, Default)]
pub struct Drains {
    all: Vector<Drain>,
    running: OrdSet<usize>,
}

impl Drains {
    pub fn start(&mut self, turn: &mut Turn, node: NodeId, options: DrainOptions) {
        let mut drain = Drain::start(turn, node, options);
        drain.targets.iter_mut().for_each(|target| target.follow_name(turn.cluster()));
        if drain.state == DrainState::Running {
            self.running.insert(self.all.len());
        }
        self.all.push_back(drain);
    }

    pub fn step(&mut self, turn: &mut Turn) {
        for index in self.running.clone() {
            self.all[index].step(turn);
            if self.all[index].state != DrainState::Running {
                self.running.remove(&index);
            }
        }
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.running.iter().filter_map(|index| self.all[*index].next_wake()).min()
    }

    /// Ended ones too, in the order that they began.
    pub fn iter(&self) -> impl Iterator<Item = &Drain> {
        self.all.iter()
    }
}
