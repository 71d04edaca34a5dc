//! One edit of a pool's status, with the actions that may follow only once it is stored.

use std::sync::Arc;

use remuda_model::{Order, Pool, Removal, RemovalReason, RemovalStage, Slot, Sym, Time, stable_hash};

use super::{PoolAction, PoolReport};
use crate::{Action, Report, Turn};

pub(crate) struct PoolUpdate {
    pub(crate) pool: Pool,
    pub(crate) then: Vec<Action>,
}

impl PoolUpdate {
    pub(crate) fn of(pool: &Pool) -> PoolUpdate {
        PoolUpdate { pool: pool.clone(), then: Vec::new() }
    }

    /// Tokens follow from the stored status alone, so a decision that is made twice names the same machines. They sort
    /// by their numbers.
    pub(crate) fn token(&self, number: u64) -> Sym {
        let Pool { name, created, spec, .. } = &self.pool;
        let identity = stable_hash(&(spec.as_ref().and_then(|spec| spec.cluster_name), *name, *created));
        format!("remuda-{identity:016x}-{number:08}").into()
    }

    pub(crate) fn order(&mut self, slot: Slot, for_pods: bool, now: Time) {
        self.pool.status.tokens_used += 1;
        let token = self.token(self.pool.status.tokens_used);
        self.pool.status.orders.insert(token, Order { slot, since: now, for_pods });
    }

    pub(crate) fn retire(&mut self, machine: Sym, node: Option<Sym>, reason: RemovalReason, now: Time) {
        let stage = if node.is_some() { RemovalStage::Waiting } else { RemovalStage::Terminating };
        self.pool.status.removals.insert(machine, Removal { node, reason, stage, since: now });
        if reason != RemovalReason::Unneeded {
            self.report(PoolReport::Retiring { pool: self.pool.name, machine: node.unwrap_or(machine), reason });
        }
    }

    pub(crate) fn report(&mut self, report: impl Into<Report>) {
        self.then.push(Action::Report(report.into()));
    }

    pub(crate) fn commit(self, turn: &mut Turn) {
        let Pool { name, mut status, .. } = self.pool;
        if turn.cluster().pool(name).is_some_and(|held| held.status != status) {
            status.revision += 1;
            turn.act(Action::Pool(PoolAction::Record { pool: name, status: Arc::new(status) }));
        }
        self.then.into_iter().for_each(|action| turn.act(action));
    }
}
