//! What each node has free, in one array.

use super::Cluster;
use crate::{Demand, Stamp};

/// The numbers that the scheduler reads for every node, in one cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(64))]
pub struct Room {
    pub cpu: i64,
    pub memory: i64,
    pub requested_cpu: i64,
    pub requested_memory: i64,
    pub scored_cpu: i64,
    pub scored_memory: i64,
    pub free_storage: i64,
    pub free_pods: i64,
}

impl Room {
    /// How many neighbours share a stamp.
    pub const STAMPED_TOGETHER: usize = 16;

    /// Counts a pod in for a `sign` of 1, and out for -1.
    pub fn add(&mut self, demand: &Demand, sign: i64) {
        let change = |amount: &mut i64, by: i64| *amount = amount.saturating_add(by * sign);
        change(&mut self.requested_cpu, demand.requests.cpu);
        change(&mut self.requested_memory, demand.requests.memory);
        change(&mut self.scored_cpu, demand.scored_cpu);
        change(&mut self.scored_memory, demand.scored_memory);
        change(&mut self.free_storage, -demand.requests.ephemeral_storage);
        change(&mut self.free_pods, -1);
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Rooms {
    all: Vec<Room>,
    stamps: Vec<Stamp>,
}

impl Rooms {
    pub(super) fn edit(&mut self, node: usize) -> &mut Room {
        while self.all.len() <= node {
            self.restamp(self.all.len());
            self.all.push(Room::default());
        }
        self.restamp(node);
        &mut self.all[node]
    }

    fn restamp(&mut self, node: usize) {
        match self.stamps.get_mut(node / Room::STAMPED_TOGETHER) {
            Some(stamp) => *stamp = Stamp::fresh(),
            None => self.stamps.push(Stamp::fresh()),
        }
    }
}

impl Cluster {
    /// By node index, with an entry for every index that a node has or had.
    #[inline]
    pub fn rooms(&self) -> &[Room] {
        &self.rooms.all
    }

    /// One for each [`Room::STAMPED_TOGETHER`] of [`Cluster::rooms`].
    pub fn room_stamps(&self) -> &[Stamp] {
        &self.rooms.stamps
    }
}
