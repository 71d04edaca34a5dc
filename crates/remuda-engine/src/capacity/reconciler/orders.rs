//! Follows each launch from its token to a started node, or to its failure.

use std::sync::Arc;

use remuda_model::{Backoff, InstanceState, PurchaseState, RemovalReason, Span};

use super::Reconcile;
use super::learning::Awaited;
use crate::capacity::machine_counts::Ordered;
use crate::capacity::{PoolAction, PoolReport};

impl Reconcile<'_> {
    pub(crate) fn follow_orders(&mut self) {
        let (counts, patience) = (self.machine_counts(), self.settings.max_provision_time);
        let (mut failures, mut reason) = (0, Arc::from(""));
        for (token, order) in self.update.pool.status.orders.clone() {
            let ordered = counts.ordered.get(&token).copied();
            let node = ordered.and_then(|ordered| ordered.node);
            let awaited = node.and_then(|(_, node)| self.awaited(token, node));
            let failure = match ordered.map(|ordered| &ordered.instance.state) {
                _ if node.is_some() && awaited.is_none() => None,
                Some(InstanceState::Failed(why)) => Some(why.clone()),
                Some(state) if state.is_off() && node.is_none() => Some("its machine ended before it joined".into()),
                _ if !self.has_come(order.since + patience) => continue,
                _ => match awaited {
                    None => Some(format!("a machine did not join within {patience}").into()),
                    Some(Awaited::Start) => Some(format!("a node did not finish starting within {patience}").into()),
                    Some(Awaited::Resource(name)) => {
                        Some(format!("a node did not show {name} within {patience}; check its device plugin").into())
                    }
                    Some(Awaited::Taint) => None,
                },
            };
            if let Some(member) = node.filter(|_| !matches!(awaited, Some(Awaited::Start))) {
                self.learn(token, member, awaited.is_some());
            }
            self.update.pool.status.orders.remove(&token);
            let Some(why) = failure else { continue };
            (failures, reason) = (failures + 1, why);
            if let Some(Ordered { instance, node: None }) = ordered.filter(|ordered| !ordered.instance.state.is_gone())
            {
                self.update.retire(instance.id, None, RemovalReason::Unregistered, self.now);
            }
            // Its pods are free to try another pool.
            if order.for_pods && node.is_none() {
                let status = &mut self.update.pool.status;
                status.target = status.target.saturating_sub(1).max(self.update.pool.min.min(status.target));
                self.fail_purchases();
            }
        }
        let (orders, arrivals) = (&self.update.pool.status.orders, std::mem::take(&mut self.reconciler.arrivals));
        self.reconciler.arrivals = arrivals.into_iter().filter(|(token, _)| orders.contains_key(token)).collect();
        if failures > 0 {
            self.back_off(failures, reason);
        }
    }

    /// The nodes that did come may have been meant for other pods, so their refusal would prove nothing.
    fn fail_purchases(&mut self) {
        let purchases = &mut self.update.pool.status.purchases;
        for (hash, mut purchase) in purchases.clone() {
            if purchase.state == PurchaseState::Open {
                purchase.state = PurchaseState::Failed;
                purchases.insert(hash, purchase);
            }
        }
    }

    fn back_off(&mut self, machines: u32, reason: Arc<str>) {
        let (settings, now) = (self.settings, self.now);
        let length =
            match self.update.pool.status.backoff.as_ref().filter(|last| now < last.since + settings.backoff_reset) {
                // Machines that were ordered together fail together, and count as one failure.
                Some(last) if now < last.until() => last.length,
                Some(last) => last.length.times(2).min(settings.longest_backoff),
                None => settings.first_backoff,
            };
        let length: Span = length.max(settings.period());
        self.update.pool.status.backoff = Some(Backoff { since: now, length, reason: reason.clone() });
        self.update.report(PoolReport::LaunchFailed { pool: self.update.pool.name, machines, reason, backoff: length });
    }

    /// A machine with no Node and no order gets as long to join as a new one.
    pub(crate) fn end_strays(&mut self) {
        let seen = std::mem::take(&mut self.reconciler.strays);
        for machine in self.machine_counts().strays {
            let since = seen.get(&machine).copied().unwrap_or(self.now);
            if self.update.pool.deleting || self.has_come(since + self.settings.max_provision_time) {
                self.update.retire(machine, None, RemovalReason::Unregistered, self.now);
            } else {
                self.reconciler.strays.insert(machine, since);
            }
        }
    }

    pub(crate) fn launch_orders(&mut self) {
        let (counts, pool) = (self.machine_counts(), self.update.pool.name);
        for (token, order) in self.update.pool.status.orders.clone() {
            self.has_come(order.since + self.settings.max_provision_time.max(Span(1)));
            if !counts.ordered.contains_key(&token) {
                self.ask((token, None), PoolAction::Launch { pool, token, slot: order.slot });
            }
        }
    }
}
