//! The default resource scores of every node for a pod, remembered from one pod to the next.
//!
//! Pods come in few sizes, and between two of one size few nodes change. That holds across clones of a cluster too, such
//! as the cases of a sweep. So each thread keeps the rooms that it last saw, and scores again only those that differ.

use std::cell::RefCell;

use remuda_model::{Cluster, Demand, Room, Stamp};
use rustc_hash::FxHashMap;

use super::plugins::{node_resources, stop};
use super::room_shares::{RoomShares, UNSURE};

/// In place of the score of a node that is short of pods, CPU, memory or ephemeral storage.
pub(super) const NO_ROOM: u32 = 0;

/// Beyond this many bytes of scores, all are forgotten.
const MOST_BYTES: usize = 8 << 20;
/// What a table takes beside its scores.
const TABLE_BYTES: usize = 128;
/// How many nodes can be estimated in the time that one is scored.
const ESTIMATES_FOR_A_SCORE: usize = 4;

#[derive(Default)]
struct Memory {
    rooms: Vec<Room>,
    shares: RoomShares,
    stamps: Vec<Stamp>,
    /// The nodes whose rooms were seen to change, oldest first, and how many were dropped from the front of that.
    changed: Vec<u32>,
    dropped: usize,
    /// By all of a demand that the filter and the scores read.
    tables: FxHashMap<[i64; 5], Table>,
}

#[derive(Default)]
struct Table {
    scores: Vec<u8>,
    /// How many changes it has taken in.
    seen: Option<usize>,
}

thread_local!(static MEMORY: RefCell<Memory> = RefCell::default());

/// By node index, one more than the scores of NodeResourcesFit and NodeResourcesBalancedAllocation, or [`NO_ROOM`].
pub(super) fn of(cluster: &Cluster, demand: &Demand) -> Vec<u32> {
    MEMORY.with_borrow_mut(|memory| {
        memory.catch_up(cluster);
        memory.scores(demand).iter().map(|score| u32::from(*score)).collect()
    })
}

#[inline(always)]
pub(super) fn has_room(demand: &Demand, room: &Room) -> bool {
    node_resources::filter(&demand.requests, room, |_| 0, &mut stop).is_continue()
}

impl Memory {
    fn catch_up(&mut self, cluster: &Cluster) {
        let (rooms, stamps) = (cluster.rooms(), cluster.room_stamps());
        if self.changed.len() > 2 * rooms.len() {
            self.dropped += self.changed.drain(..self.changed.len() - rooms.len()).len();
        }
        self.changed.extend(self.rooms.len() as u32..rooms.len() as u32);
        self.rooms.resize(rooms.len(), Room::default());
        self.shares.resize(rooms.len());
        self.stamps.resize(stamps.len(), Stamp::default());
        for (chunk, (held, stamp)) in self.stamps.iter_mut().zip(stamps).enumerate().filter(|(_, (a, b))| *a != *b) {
            *held = *stamp;
            for (node, room) in
                rooms.iter().enumerate().skip(chunk * Room::STAMPED_TOGETHER).take(Room::STAMPED_TOGETHER)
            {
                if self.rooms[node] != *room {
                    self.rooms[node] = *room;
                    self.shares.set(node, room);
                    self.changed.push(node as u32);
                }
            }
        }
    }

    fn scores(&mut self, demand: &Demand) -> &[u8] {
        if self.tables.len() * (self.rooms.len() + TABLE_BYTES) > MOST_BYTES {
            self.tables.clear();
        }
        let Demand { requests, scored_cpu, scored_memory, .. } = demand;
        let key = [requests.cpu, requests.memory, requests.ephemeral_storage, *scored_cpu, *scored_memory];
        let table = self.tables.entry(key).or_default();
        let score = |room: &Room| match has_room(demand, room) {
            true => {
                let balance = node_resources::balanced_allocation(demand, room).unwrap_or(0);
                (1 + node_resources::least_allocated(demand, room) + balance) as u8
            }
            false => 0,
        };
        let unseen = table.seen.and_then(|seen| self.changed.get(seen.checked_sub(self.dropped)?..));
        match unseen.filter(|unseen| unseen.len() * ESTIMATES_FOR_A_SCORE < self.rooms.len()) {
            Some(unseen) => {
                table.scores.resize(self.rooms.len(), 0);
                for node in unseen.iter().map(|node| *node as usize).filter(|node| *node < self.rooms.len()) {
                    table.scores[node] = score(&self.rooms[node]);
                }
            }
            None => {
                table.scores.resize(self.rooms.len(), 0);
                self.shares.estimate(demand, &mut table.scores);
                let blocks = table.scores.chunks_mut(16).zip(self.rooms.chunks(16));
                for (scores, rooms) in
                    blocks.filter(|(scores, _)| scores.iter().fold(false, |any, it| any | (*it == UNSURE)))
                {
                    scores
                        .iter_mut()
                        .zip(rooms)
                        .filter(|(held, _)| **held == UNSURE)
                        .for_each(|(held, room)| *held = score(room));
                }
                if requests.ephemeral_storage > 0 {
                    let short = table
                        .scores
                        .iter_mut()
                        .zip(&self.rooms)
                        .filter(|(_, it)| it.free_storage < requests.ephemeral_storage);
                    short.for_each(|(held, _)| *held = 0);
                }
            }
        }
        table.seen = Some(self.dropped + self.changed.len());
        &table.scores
    }
}

#[cfg(test)]
mod tests {
    use remuda_model::{Demand, Resources, Rng, Room};

    use super::{Memory, has_room, node_resources};

    #[test]
    fn estimated_scores_are_those_of_the_plugins() {
        let mut rng = Rng::new(1, "rooms");
        // Round amounts put many scores on the very edge between two whole numbers.
        for (cpu_step, memory_step) in [(1, 1), (50, 1 << 20), (500, 1 << 29), (1000, 4 << 30)] {
            let mut amounts = |most_cpu: i64| {
                let mut draw = |most: i64, step: i64| rng.below((most / step) as usize + 1) as i64 * step;
                (draw(most_cpu, cpu_step), draw(most_cpu << 22, memory_step))
            };
            let mut memory = Memory::default();
            for free_pods in (0..2000).map(|nth| nth % 50) {
                let ((cpu, memory_bytes), (requested_cpu, requested_memory)) = (amounts(64_000), amounts(24_000));
                let (more_cpu, more_memory) = amounts(1000);
                let (scored_cpu, scored_memory) = (requested_cpu + more_cpu, requested_memory + more_memory);
                let free_storage = free_pods * 7 % 50;
                memory.rooms.push(Room {
                    cpu,
                    memory: memory_bytes,
                    requested_cpu,
                    requested_memory,
                    scored_cpu,
                    scored_memory,
                    free_storage,
                    free_pods,
                });
            }
            memory.shares.resize(memory.rooms.len());
            memory.rooms.iter().enumerate().for_each(|(node, room)| memory.shares.set(node, room));
            for nth in 0..100 {
                let (cpu, bytes) = if nth == 0 { (0, 0) } else { amounts(8000) };
                let requests = Resources { cpu, memory: bytes, ephemeral_storage: nth % 3, ..Resources::default() };
                let demand = Demand {
                    requests,
                    scored_cpu: cpu.max(100),
                    scored_memory: bytes.max(200 << 20),
                    ..Demand::default()
                };
                let exact = |room: &Room| {
                    let balance = node_resources::balanced_allocation(&demand, room).unwrap_or(0);
                    has_room(&demand, room).then(|| node_resources::least_allocated(&demand, room) + balance)
                };
                let expected = Vec::from_iter(memory.rooms.iter().map(|room| exact(room).map_or(0, |it| it as u8 + 1)));
                assert_eq!(memory.scores(&demand), expected);
            }
        }
    }
}
