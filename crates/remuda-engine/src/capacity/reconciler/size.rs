//! Brings a pool's target within its limits, and its machines to its target.

use remuda_model::{NodeId, RemovalReason};

use super::Reconcile;
use crate::capacity::machine_counts::ZoneCounts;
use crate::capacity::removal::marks::{self, Mark};
use crate::capacity::{PoolReport, Protection};

impl Reconcile<'_> {
    /// Takes up requests for replacement, and clears the taints that a crash left behind.
    pub(crate) fn heed_marks(&mut self) {
        for id in self.node_index.pool_nodes(self.update.pool.name).notable {
            let Some(node) = self.cluster.node(id) else { continue };
            let pool = &self.update.pool;
            if pool.status.removals.contains_key(&node.machine()) {
                continue;
            }
            let is_due = marks::wants_replacing(node) || !node.is_ready() && self.cluster.machine_is_off(node);
            if let Some(object) = self.cluster.unreadable_on(id).filter(|_| !self.is_gone(node)) {
                if is_due {
                    self.wait_for(node.name, Protection::Unreadable(object));
                }
            } else if is_due {
                self.retire_node(id, RemovalReason::Replace);
            } else if !pool.limits_assumed {
                let candidacy = Mark::Candidate.take_off(id, node).filter(|_| !pool.is_autoscaled());
                self.update.then.extend(candidacy.into_iter().chain(marks::reopen(id, node)));
            }
        }
    }

    pub(crate) fn retire_node(&mut self, id: NodeId, reason: RemovalReason) {
        let Some(node) = self.cluster.node(id) else { return };
        if let Some(token) = self.cluster.instance(node.machine()).and_then(|instance| instance.token) {
            self.update.pool.status.orders.remove(&token);
        }
        if reason != RemovalReason::Excess {
            self.reconciler.note_loss(node.slot());
        }
        self.update.retire(node.machine(), Some(node.name), reason, self.now);
    }

    pub(crate) fn settle_target(&mut self) {
        let (size, pool) = (self.machine_counts().size, &mut self.update.pool);
        // Someone else added nodes. With orders open, it may only be that a node shows before its instance.
        if pool.status.orders.is_empty() && size > pool.status.target && !pool.deleting {
            let most = if pool.limits_assumed || pool.status.state.is_none() { size } else { pool.max };
            pool.status.target = size.min(most).max(pool.status.target);
        }
        let (from, (min, max)) = (pool.status.target, pool.limits());
        let must_grow = self.settings.enforce_minimum || pool.spec.is_some();
        let to = from.min(max).max(if must_grow { min } else { 0 });
        pool.status.target = to;
        let pool = pool.name;
        if to > from {
            let (pods, losers) = (Vec::new(), Vec::new());
            self.update.report(PoolReport::ScaleUp { pool, from, to, pods, losers, more_losers: 0, note: None });
        } else if to < from {
            self.update.report(PoolReport::ScaleDown { pool, from, to, nodes: Vec::new() });
        }
    }

    /// Machines that have not joined go first, then nodes that lose nothing by it: the unready, and then those with
    /// the least on them. An exempt node is never taken.
    pub(crate) fn shed_excess(&mut self) {
        let (counts, status) = (self.machine_counts(), self.update.pool.status.clone());
        if counts.size <= status.target || counts.ordered.len() < status.orders.len() {
            return;
        }
        let mut excess = (counts.size - status.target) as usize;
        let unjoined = status.orders.keys().rev().filter_map(|token| counts.ordered.get_key_value(token));
        let unjoined = unjoined
            .filter(|(_, ordered)| ordered.node.is_none())
            .map(|(token, ordered)| (Some(token), ordered.instance.id));
        for (token, machine) in unjoined.chain(counts.strays.iter().map(|machine| (None, *machine))).take(excess) {
            if let Some(token) = token {
                self.update.pool.status.orders.remove(token);
            }
            self.update.retire(machine, None, RemovalReason::Unregistered, self.now);
            excess -= 1;
        }
        let mut nodes: Vec<_> =
            self.members().filter(|(_, node)| !status.removals.contains_key(&node.machine())).collect();
        let judge = self.judge();
        nodes.sort_by_cached_key(|(id, node)| {
            let cost = (judge.exemption(*id).is_some(), judge.loss_at_stake(*id).is_some());
            (cost, node.is_ready(), self.cluster.rooms()[id.index()].scored_cpu, node.name)
        });
        for (id, node) in nodes.into_iter().take(excess) {
            match judge.exemption(id).filter(|_| !self.is_gone(node)) {
                Some(exemption) => self.wait_for(node.name, exemption),
                None => self.retire_node(id, RemovalReason::Excess),
            }
        }
    }

    /// Machines on their way out count against the maximum until they are gone. Only a roll may surge past it.
    pub(crate) fn fill_vacancies(&mut self) {
        let size = self.machine_counts().size;
        let pool = &self.update.pool;
        let lacking = pool.status.target.saturating_sub(size);
        let ceiling = match self.roll_limits() {
            Some(limits) => pool.status.target.saturating_add(limits.surge),
            None => pool.limits().1,
        };
        let machines = lacking.min(ceiling.saturating_sub(size + pool.status.removals.len() as u32));
        let vacancies = &mut self.reconciler.vacancies;
        *vacancies = vacancies.skip(vacancies.len().saturating_sub(lacking as usize));
        if machines == 0 || pool.templates.is_empty() || self.is_backed_off() {
            return;
        }
        let templates = self.update.pool.templates.clone();
        let mut zones = ZoneCounts::of(self.node_index, &self.update.pool);
        let notable = self.node_index.pool_nodes(self.update.pool.name).notable.into_iter();
        let noticed = notable.filter_map(|id| self.cluster.node(id)).filter(|node| marks::has_spot_notice(node));
        noticed.for_each(|node| zones.remove(node.zone()));
        let (mut replacements, mut unfilled) = (0, imbl::Vector::new());
        for _ in 0..machines {
            let vacancy = self.reconciler.vacancies.pop_front();
            let like = vacancy.and_then(|slot| self.update.pool.template(slot)).map(|template| template.slot());
            let best = || zones.rank(self.cluster, self.node_index, &templates).first().map(|at| templates[*at].slot());
            let slot = match like {
                Some(slot) if !self.cluster.is_zone_down(slot.zone) => Some(slot),
                Some(_) if self.update.pool.is_zonal() => None,
                _ => best(),
            };
            let Some(slot) = slot else {
                unfilled.extend(vacancy);
                continue;
            };
            zones.add(slot.zone);
            self.update.order(slot, false, self.now);
            replacements += u32::from(vacancy.is_some());
        }
        self.reconciler.vacancies.append(unfilled);
        if replacements > 0 {
            self.update.report(PoolReport::Replacing { pool: self.update.pool.name, machines: replacements });
        }
    }
}
