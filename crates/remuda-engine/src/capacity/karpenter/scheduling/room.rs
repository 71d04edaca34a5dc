//! What the free room tells of a consolidation before its pods are placed.

use std::rc::Rc;

use remuda_model::{NodeId, PodId};

use super::survey::{Survey, amounts};

pub(super) fn has_room(free: &[i64; 4], size: &[i64; 4]) -> bool {
    (0..4).fold(true, |all, at| all & ((size[at] == 0) | (size[at] <= free[at])))
}

fn how_many_fit(free: &[i64; 4], size: &[i64; 4]) -> i64 {
    let by_resource = free.iter().zip(size).filter(|(_, wanted)| **wanted > 0).map(|(free, wanted)| free / wanted);
    by_resource.min().unwrap_or(i64::MAX).max(0)
}

impl Survey<'_> {
    /// In order, all the hosts that a solution could find room on for a pod of this size.
    pub(super) fn roomy_hosts(&mut self, size: [i64; 4]) -> Rc<[usize]> {
        let free = &self.ledger.free;
        let find = || (0..free.len()).filter(|host| has_room(&free[*host], &size)).collect();
        self.roomy.entry(size).or_insert_with(find).clone()
    }

    /// False only if no consolidation can hold these pods on the other nodes and one machine that costs less than `usd`.
    /// `sizes` are in order, each with a number of pods.
    pub(crate) fn could_hold_for_less(&mut self, sizes: &[([i64; 4], i64)], without: &[NodeId], usd: f64) -> bool {
        let (mut unheld, mut needs_machine) = ([0_i64; 4], false);
        for alike in sizes.chunk_by(|one, other| one.0 == other.0) {
            let (size, mut left) = (alike[0].0, alike.iter().map(|(_, count)| count).sum::<i64>());
            for at in self.roomy_hosts(size).iter() {
                let host = &self.hosts[*at];
                if host.is_initialized && !host.is_settling && host.id.is_none_or(|id| !without.contains(&id)) {
                    left -= how_many_fit(&self.ledger.free[*at], &size).min(left);
                }
                if left == 0 {
                    break;
                }
            }
            needs_machine |= left > 0;
            unheld = std::array::from_fn(|at| unheld[at].saturating_add(size[at].saturating_mul(left)));
        }
        let mut open = self.menus.all.iter().zip(&self.launchable);
        !needs_machine || open.any(|(menu, choice)| choice.as_ref().is_some_and(|it| menu.sells(it, unheld, usd)))
    }

    /// True only if a consolidation would send one of these pods to a node that has not started.
    pub(crate) fn would_await_a_node(&mut self, mut pods: impl Iterator<Item = PodId>) -> bool {
        let is_any_starting = self.hosts.last().is_some_and(|host| !host.is_initialized);
        is_any_starting && pods.any(|pod| self.awaits_a_node_alone(pod) == Some(true))
    }

    /// With no rule about other pods, those can change its place only by taking its room on that node.
    fn awaits_a_node_alone(&mut self, id: PodId) -> Option<bool> {
        let cohort = self.cluster.cohort_of(id)?;
        if let Some(known) = self.awaiting.get(&cohort) {
            return Some(*known);
        }
        let pod = self.cluster.pod(id)?;
        let roomy = self.roomy_hosts(amounts(&pod.shape.demand.requests));
        let first = roomy.iter().map(|at| &self.hosts[*at]).find(|host| !host.is_settling);
        let awaits = first.is_some_and(|host| !host.is_initialized)
            && matches!(&self.needs_of(cohort, pod).attempts[..], [only] if only.rules.is_empty())
            && {
                let solution = self.solve(&[id], &[], true);
                self.moves(&solution).next().is_some()
            };
        self.awaiting.insert(cohort, awaits);
        Some(awaits)
    }
}
