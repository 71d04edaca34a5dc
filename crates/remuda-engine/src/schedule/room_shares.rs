//! Estimates the default resource scores of all nodes at once, with no division and no branch, so that the compiler
//! takes several nodes in one instruction. A score is a whole number, so an estimate is exact unless it is near an edge.

use remuda_model::{Demand, Room};

/// In place of a score that must be worked out exactly.
pub(super) const UNSURE: u8 = u8::MAX;
/// Ten times what rounding can add up to, in amounts of at most 100.
const MARGIN: f32 = 5e-4;
/// Adding this to a small amount rounds it to a whole number, which is then in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;

#[derive(Default)]
pub(super) struct RoomShares {
    cpu: Shares,
    memory: Shares,
}

/// Of one resource, by node index, in percent of the node's allocatable amount.
#[derive(Default)]
struct Shares {
    of_a_unit: Vec<f32>,
    /// As NodeResourcesFit scores it.
    free: Vec<f32>,
    /// Infinite for a node that is left to the exact scores.
    requested: Vec<f32>,
}

impl RoomShares {
    pub(super) fn resize(&mut self, nodes: usize) {
        for Shares { of_a_unit, free, requested } in [&mut self.cpu, &mut self.memory] {
            of_a_unit.resize(nodes, 0.0);
            free.resize(nodes, 0.0);
            requested.resize(nodes, f32::INFINITY);
        }
    }

    pub(super) fn set(&mut self, node: usize, room: &Room) {
        let amounts =
            [(room.cpu, room.scored_cpu, room.requested_cpu), (room.memory, room.scored_memory, room.requested_memory)];
        for (shares, (all, scored, requested)) in [&mut self.cpu, &mut self.memory].into_iter().zip(amounts) {
            let is_plain = all > 0 && scored >= 0 && requested >= 0 && room.free_pods > 0;
            let percent = 100.0 / all.max(1) as f64;
            shares.of_a_unit[node] = percent as f32;
            shares.free[node] = (all.saturating_sub(scored) as f64 * percent) as f32;
            shares.requested[node] = if is_plain { (requested as f64 * percent) as f32 } else { f32::INFINITY };
        }
    }

    /// Writes one more than each node's score, or [`UNSURE`]. So it is for every node that is short of pods, CPU or memory.
    pub(super) fn estimate(&self, demand: &Demand, scores: &mut [u8]) {
        let (scored_cpu, scored_memory) = (demand.scored_cpu as f32, demand.scored_memory as f32);
        let (wanted_cpu, wanted_memory) = (demand.requests.cpu as f32, demand.requests.memory as f32);
        let balance_mask = if wanted_cpu == 0.0 && wanted_memory == 0.0 { 0 } else { u32::MAX };
        let nodes = scores.len();
        let (cpu_units, cpu_free, cpu_requested) = self.cpu.first(nodes);
        let (memory_units, memory_free, memory_requested) = self.memory.first(nodes);
        for node in 0..nodes {
            let cpu = cpu_requested[node] + wanted_cpu * cpu_units[node];
            let memory = memory_requested[node] + wanted_memory * memory_units[node];
            let (free_cpu, cpu_is_sure) = floor(cpu_free[node] - scored_cpu * cpu_units[node]);
            let (free_memory, memory_is_sure) = floor(memory_free[node] - scored_memory * memory_units[node]);
            let (balance, balance_is_sure) = floor(100.0 - (cpu - memory).abs() * 0.5);
            let has_room = (cpu < 100.0 - MARGIN) & (memory < 100.0 - MARGIN);
            let is_sure = has_room & cpu_is_sure & memory_is_sure & (balance_is_sure | (balance_mask == 0));
            let score = 1 + (free_cpu + free_memory) / 2 + (balance & balance_mask);
            scores[node] = if is_sure { score } else { UNSURE.into() } as u8;
        }
    }
}

impl Shares {
    fn first(&self, nodes: usize) -> (&[f32], &[f32], &[f32]) {
        (&self.of_a_unit[..nodes], &self.free[..nodes], &self.requested[..nodes])
    }
}

/// Of an amount up to 100, and whether that is beyond doubt.
#[inline(always)]
fn floor(amount: f32) -> (u32, bool) {
    let rounded = amount - 0.5 + ROUNDER;
    let is_sure = (amount > 0.0) & ((amount - 0.5 - (rounded - ROUNDER)).abs() < 0.5 - MARGIN);
    (rounded.to_bits() & 0x7f, is_sure)
}
