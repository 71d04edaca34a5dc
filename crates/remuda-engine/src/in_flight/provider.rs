//! Calls to the provider. The engine repeats one until its effect shows, so none is tried again here.

use remuda_model::{Sym, Time};

use super::order::{Readiness, WriteId};
use super::{Decision, Ledger, Object, View, Write};

impl<O: Object, N: Clone> Ledger<O, N> {
    /// The next that may be made, under its machine or token. It stays in flight until [`Ledger::conclude_call`].
    pub fn next_call(&mut self, now: Time) -> Option<(Sym, &Write<N>)> {
        self.waiting_calls.retain(|(_, call)| {
            let is_doomed = self.open.readiness(call, now) == Readiness::Doomed;
            if is_doomed {
                self.open.abandon(call.id);
            }
            !is_doomed
        });
        let at = self.waiting_calls.iter().position(|(_, call)| self.open.readiness(call, now) == Readiness::Ready)?;
        let (machine, call) = self.waiting_calls.remove(at);
        self.open.finish(call.id);
        Some((machine, self.sent_calls.entry(machine).or_insert(call)))
    }

    pub fn conclude_call(&mut self, machine: Sym) -> Option<Write<N>> {
        self.sent_calls.remove(&machine)
    }

    pub fn calls_sent(&self) -> usize {
        self.sent_calls.len()
    }

    pub fn drop_unsent_calls(&mut self) {
        self.waiting_calls.drain(..).for_each(|(_, call)| self.open.abandon(call.id));
    }

    /// The deleted pools that wait for [`Ledger::observe_machines`].
    pub fn pools_to_list(&self) -> impl Iterator<Item = Sym> {
        self.awaited_lists.keys().copied()
    }

    /// A list that was asked for at `asked` has shown all of a pool's machines.
    pub fn observe_machines(&mut self, pool: Sym, has_any: bool, asked: Time) {
        if let Some((id, _)) = self.awaited_lists.get(&pool).copied().filter(|(_, since)| *since <= asked) {
            self.awaited_lists.remove(&pool);
            if has_any { self.open.abandon(id) } else { self.open.finish(id) }
        }
    }

    /// A machine has one call at a time, and of those that wait only the newest counts.
    pub(super) fn add_call(&mut self, machine: Sym, call: Write<N>) {
        if self.sent_calls.contains_key(&machine) {
            return self.open.abandon(call.id);
        }
        for (_, older) in self.waiting_calls.extract_if(.., |(other, _)| *other == machine) {
            self.open.abandon(older.id);
        }
        self.waiting_calls.push((machine, call));
    }

    /// A pool's object is all that leads to its machines, so it goes only after a fresh list shows none.
    pub(super) fn ask_for_empty_list(&mut self, name: Sym, step: &Decision<impl View>) -> Option<WriteId> {
        let pool = step.before.pool(name)?;
        // It never ordered one, and its region may not even exist.
        if pool.spec.is_none() || step.view.cluster().pool_doubt(name).is_some() && pool.status.tokens_used == 0 {
            return None;
        }
        let id = self.open.add(Vec::new());
        if let Some((older, _)) = self.awaited_lists.insert(name, (id, step.now)) {
            self.open.abandon(older);
        }
        Some(id)
    }
}
