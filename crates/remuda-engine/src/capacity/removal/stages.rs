//! Takes each machine that is on its way out through its stages. Every stage is safe to repeat.

use remuda_model::{
    Cause, Cluster, Effect, Instance, Node, NodeId, Pod, Removal, RemovalReason, RemovalStage, Span, Status, Sym,
    Taint, Time, names,
};

use super::marks::{self, Mark};
use super::unneeded::Abandonment;
use super::{blockers, evictions};
use crate::capacity::reconciler::Reconcile;
use crate::capacity::{PoolAction, PoolReport, Protection};
use crate::drain::{self, DrainReport, DrainState};

/// A pod that is still there this long after its grace period is cut off with its node.
const LAST_GRACE: Span = Span::seconds(30);
/// How long the Node of a stopped machine is kept for the out-of-service taint to free its pods and volumes.
const FENCING_TIME: Span = Span::minutes(3);

pub(crate) type Member<'a> = (NodeId, &'a Node);

/// The next stage, `None` to stay in this one, or why a scale-down is abandoned.
pub(crate) type Progress = Result<Option<RemovalStage>, Abandonment>;

impl Reconcile<'_> {
    pub(crate) fn advance_removals(&mut self) {
        let removals = self.update.pool.status.removals.clone();
        if removals.is_empty() {
            self.reconciler.refused.clear();
        }
        let mut spare = self.spare_nodes();
        for (machine, removal) in removals {
            self.advance(machine, removal, &mut spare);
        }
        let removals = self.update.pool.status.removals.values();
        let draining: Vec<Sym> = removals
            .filter(|removal| removal.stage == RemovalStage::Draining)
            .filter_map(|removal| removal.node)
            .collect();
        self.reconciler.drains =
            self.reconciler.drains.clone().into_iter().filter(|(name, _)| draining.contains(name)).collect();
    }

    fn advance(&mut self, machine: Sym, mut removal: Removal, spare: &mut u32) {
        let pool = self.update.pool.name;
        let member = self.node_index.node_of(self.cluster, machine);
        let is_in_pool = member.is_some_and(|(_, node)| node.pool == Some(pool));
        let is_ours = |instance: &Instance| instance.pool == Some(pool) && !instance.state.is_gone();
        // A stored removal proves nothing: an earlier run may have taken another's node for the pool's.
        if !is_in_pool && (member.is_some() || !self.cluster.instance(machine).is_some_and(is_ours)) {
            self.update.pool.status.removals.remove(&machine);
            return evictions::finish(&mut self.update.pool.status, machine);
        }
        if let Some(member) = member {
            if self.is_reprieved(member, removal) {
                return self.reprieve(member);
            }
            if removal.stage == RemovalStage::Terminating && !self.may_still_end(member, removal) {
                removal.stage = RemovalStage::Draining;
            }
        }
        while removal.stage != RemovalStage::Terminating {
            let Some(member) = member else {
                (removal.stage, removal.since) = (RemovalStage::Terminating, self.now);
                break;
            };
            match self.progress(member, removal, spare) {
                Ok(Some(RemovalStage::Terminating)) => {
                    removal.stage = RemovalStage::Terminating;
                    self.report_lost_volumes(member.1);
                }
                Ok(Some(stage)) => (removal.stage, removal.since) = (stage, self.now),
                Ok(None) => break,
                Err(abandonment) => return self.abandon(member, abandonment),
            }
        }
        self.update.pool.status.removals.insert(machine, removal);
        if removal.stage == RemovalStage::Terminating {
            let node = member.map(|(id, _)| id);
            self.ask((machine, Some(removal.stage)), PoolAction::Terminate { pool, instance: machine, node });
        }
    }

    /// Whether the provider says that its machine no longer exists, so that there is nothing left to protect.
    pub(crate) fn is_gone(&self, node: &Node) -> bool {
        self.cluster.instance(node.machine()).is_some_and(|instance| instance.state.is_gone())
    }

    /// Why the machine may be neither stopped nor ended now.
    fn protection(&self, (id, node): Member, reason: RemovalReason) -> Option<Protection> {
        let (judge, unreadable) = (self.judge(), self.cluster.unreadable_on(id).map(Protection::Unreadable));
        match reason {
            _ if self.is_gone(node) => None,
            RemovalReason::Roll if self.is_upgrading() => judge.exemption(id).or_else(|| judge.loss_at_stake(id)),
            RemovalReason::Roll => unreadable,
            RemovalReason::Unneeded => judge.protection(id),
            RemovalReason::Excess => judge.exemption(id).or_else(|| judge.loss_at_stake(id)),
            RemovalReason::Replace | RemovalReason::Unregistered => unreadable.or_else(|| judge.loss_at_stake(id)),
        }
    }

    /// A node that could wait for ever is given back once the reason for its removal has passed.
    fn is_reprieved(&self, member @ (id, node): Member, removal: Removal) -> bool {
        let has_passed = || match removal.reason {
            RemovalReason::Replace => !marks::wants_replacing(node) && !self.cluster.machine_is_off(node),
            RemovalReason::Excess => {
                self.machine_counts().size < self.update.pool.limits().1 || self.judge().exemption(id).is_some()
            }
            _ => false,
        };
        removal.stage <= RemovalStage::Draining && self.protection(member, removal.reason).is_some() && has_passed()
    }

    fn reprieve(&mut self, (id, node): Member) {
        self.update.pool.status.removals.remove(&node.machine());
        self.update.then.extend(marks::reopen(id, node));
        self.update.report(PoolReport::Reprieved { pool: self.update.pool.name, node: node.name });
    }

    /// Judged again before each request. The view may have shown an eviction as done that the server then refused.
    fn may_still_end(&self, member @ (id, node): Member, removal: Removal) -> bool {
        let since = Mark::ToBeDeleted.since(node).unwrap_or(removal.since);
        let barrier = match removal.reason {
            RemovalReason::Unneeded => Mark::ToBeDeleted.taint(since),
            _ => Taint::new(names::UNSCHEDULABLE, Effect::NoSchedule),
        };
        let has_stayed = |pod: &Pod| {
            blockers::must_leave(self.cluster, pod)
                && pod.leaving.is_none()
                && !came_back(self.cluster, pod, &barrier, since)
        };
        let runs = node.ready() != Status::Unknown && !self.cluster.machine_is_off(node);
        self.protection(member, removal.reason).is_none()
            && !(runs && self.cluster.tenants(id).any(|(_, pod)| has_stayed(pod)))
    }

    fn report_lost_volumes(&mut self, node: &Node) {
        let volumes = self.cluster.storage().local_volumes(node);
        if !volumes.is_empty() && !self.is_gone(node) {
            self.update.report(DrainReport::LosesVolumes { node: node.name, volumes });
        }
    }

    fn progress(&mut self, member: Member, removal: Removal, spare: &mut u32) -> Progress {
        let (id, node) = member;
        let is_off = self.cluster.machine_is_off(node);
        if removal.stage <= RemovalStage::Drained && removal.reason == RemovalReason::Unneeded {
            return self.scale_down(member, removal);
        }
        if let Some(protection) = self.protection(member, removal.reason) {
            // An upgrade leaves alone the nodes that are exempt, and drains no other before its successor is Ready.
            let is_held = removal.reason == RemovalReason::Roll
                && (self.judge().exemption(id).is_some() || removal.stage == RemovalStage::Waiting && *spare == 0);
            let may_drain =
                !is_held && !is_off && node.ready() != Status::Unknown && self.cluster.unreadable_on(id).is_none();
            if may_drain && removal.stage == RemovalStage::Waiting {
                return Ok(Some(RemovalStage::Draining));
            } else if may_drain && removal.stage == RemovalStage::Draining {
                self.drain(member, removal);
            } else {
                self.reconciler.drains.remove(&node.name);
            }
            self.wait_for(node.name, protection);
            return Ok(None);
        }
        Ok(match (removal.stage, removal.reason) {
            (RemovalStage::Waiting | RemovalStage::Draining, _) if is_off || node.ready() == Status::Unknown => {
                Some(self.last_stage(member))
            }
            (RemovalStage::Waiting, RemovalReason::Roll) if node.is_ready() => spare.checked_sub(1).map(|left| {
                *spare = left;
                RemovalStage::Draining
            }),
            (RemovalStage::Waiting, _) => Some(RemovalStage::Draining),
            (RemovalStage::Draining | RemovalStage::Drained, _) => {
                self.drain(member, removal).then_some(RemovalStage::Terminating)
            }
            (RemovalStage::Stopping, _) if is_off => Some(RemovalStage::Stopped),
            (RemovalStage::Stopping, _) => {
                let (pool, instance) = (self.update.pool.name, node.machine());
                self.ask((instance, Some(removal.stage)), PoolAction::Stop { pool, instance, node: id });
                None
            }
            (RemovalStage::Stopped | RemovalStage::Terminating, _) => {
                let is_fencing = node.has_taint(names::OUT_OF_SERVICE, None) && self.holds_anything(member);
                let wait = if is_fencing { FENCING_TIME } else { self.settings.period() };
                self.has_come(self.next_scan());
                self.has_come(removal.since + wait).then_some(RemovalStage::Terminating)
            }
        })
    }

    /// Nothing can be known of the pods on an unreachable node until its machine is off.
    pub(crate) fn last_stage(&self, member: Member) -> RemovalStage {
        if !member.1.is_ready() && self.holds_anything(member) {
            RemovalStage::Stopping
        } else {
            RemovalStage::Terminating
        }
    }

    fn holds_anything(&self, (id, node): Member) -> bool {
        self.cluster.tenants(id).any(|(_, pod)| blockers::must_leave(self.cluster, pod))
            || self.cluster.storage().attachments.get(&node.name).is_some_and(|volumes| !volumes.is_empty())
    }

    /// Whether every pod has gone, or had its time. Budgets may hold this up for ever.
    fn drain(&mut self, (id, node): Member, Removal { reason, since, .. }: Removal) -> bool {
        let cordon = Taint::new(names::UNSCHEDULABLE, Effect::NoSchedule);
        let drain = self.reconciler.drains.get(&node.name).map(|drain| (drain.state, drain.started));
        let mut pods = self.cluster.tenants(id).filter(|(_, pod)| drain::takes(self.cluster, pod) && pod.is_active());
        let is_held = pods.any(|(_, pod)| drain.is_none() || !came_back(self.cluster, pod, &cordon, since));
        self.update.then.extend(marks::cordon(id, node));
        // An eviction that the server turns down puts its pod back at once, so a drain is not repeated without a pause.
        if is_held
            && drain.is_none_or(|(state, began)| state == DrainState::Done && self.has_come(began + drain::RETRY))
        {
            self.to_drain.push((id, reason));
        }
        !is_held && self.have_pods_stopped(id, since, Span(i64::MAX))
    }

    /// Newer pods that something else is ending are not waited for, since a loop may bring more for ever.
    pub(crate) fn have_pods_stopped(&mut self, node: NodeId, since: Time, most_grace: Span) -> bool {
        let pods = self.cluster.tenants(node).filter(|(_, pod)| blockers::must_leave(self.cluster, pod));
        let awaited = pods.filter_map(|(_, pod)| {
            let told = pod.leaving.as_ref()?;
            (pod.created <= since || matches!(told.cause, Cause::ScaleDown | Cause::Drain)).then_some(told)
        });
        let ends = awaited.map(|told| told.since + told.grace.min(most_grace));
        ends.max().is_none_or(|end| self.has_come(end + LAST_GRACE))
    }
}

/// Whether it ignores the taint that was to keep it away, and has landed since. Evicting it again would never end.
pub(crate) fn came_back(cluster: &Cluster, pod: &Pod, taint: &Taint, since: Time) -> bool {
    let ignores_it = pod.shape.spec.tolerates(taint) || blockers::node_in_template(cluster, pod).is_some();
    ignores_it && pod.bound.is_some_and(|bound| bound >= since) && pod.created >= since
}
