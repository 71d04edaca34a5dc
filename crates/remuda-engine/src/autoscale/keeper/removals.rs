//! Takes each machine that is on its way out through its stages. Every stage is safe to repeat.

use remuda_model::{
    Cause, Cluster, Effect, Node, NodeId, Pod, Removal, RemovalReason, Span, Stage, Status, Sym, Taint, Time, names,
};

use super::Round;
use crate::Action;
use crate::autoscale::{PoolAction, blockers};
use crate::drain::{self, DrainState};

/// A pod that is still there this long after its grace period is cut off with its node.
const LAST_GRACE: Span = Span::seconds(30);
/// How long the Node of a stopped machine is kept for the out-of-service taint to free its pods and volumes.
const FENCING_TIME: Span = Span::minutes(3);

pub(super) type Member<'a> = (NodeId, &'a Node);

/// The next stage, `None` to stay in this one, or why a scale-down is abandoned.
pub(super) type Progress = Result<Option<Stage>, String>;

impl Round<'_> {
    pub(super) fn advance_removals(&mut self) {
        let removals = self.draft.pool.status.removals.clone();
        if removals.is_empty() {
            self.keeper.refused.clear();
        }
        let mut spare = self.spare_nodes();
        for (machine, removal) in removals {
            self.advance(machine, removal, &mut spare);
        }
        let removals = self.draft.pool.status.removals.values();
        let draining: Vec<Sym> =
            removals.filter(|removal| removal.stage == Stage::Draining).filter_map(|removal| removal.node).collect();
        self.keeper.drains =
            self.keeper.drains.clone().into_iter().filter(|(name, _)| draining.contains(name)).collect();
    }

    fn advance(&mut self, machine: Sym, mut removal: Removal, spare: &mut u32) {
        let pool = self.draft.pool.name;
        let member = self.roster.node_of(self.cluster, machine);
        let is_in_pool = member.is_some_and(|(_, node)| node.pool == Some(pool));
        if !is_in_pool && self.cluster.instance(machine).is_none_or(|instance| instance.state.is_gone()) {
            self.draft.pool.status.removals.remove(&machine);
            return;
        }
        while removal.stage != Stage::Terminating {
            match member.map_or(Ok(Some(Stage::Terminating)), |member| self.progress(member, removal, spare)) {
                Ok(Some(stage)) => (removal.stage, removal.since) = (stage, self.now),
                Ok(None) => break,
                Err(why) => return member.into_iter().for_each(|member| self.abandon(member, &why)),
            }
        }
        self.draft.pool.status.removals.insert(machine, removal);
        if removal.stage == Stage::Terminating {
            let node = member.map(|(id, _)| id);
            self.ask((machine, Some(removal.stage)), PoolAction::Terminate { pool, instance: machine, node });
        }
    }

    fn progress(&mut self, member: Member, removal: Removal, spare: &mut u32) -> Progress {
        let (id, node) = member;
        let is_off = self.cluster.machine_is_off(node);
        Ok(match (removal.stage, removal.reason) {
            (Stage::Waiting | Stage::Draining | Stage::Drained, RemovalReason::Unneeded) => {
                return self.scale_down(member, removal);
            }
            (Stage::Waiting | Stage::Draining, _) if is_off || node.ready() == Status::Unknown => {
                Some(self.last_stage(member))
            }
            (Stage::Waiting, RemovalReason::Roll) if node.is_ready() => spare.checked_sub(1).map(|left| {
                *spare = left;
                Stage::Draining
            }),
            (Stage::Waiting, _) => Some(Stage::Draining),
            (Stage::Draining | Stage::Drained, _) => self.drain(member, removal.since).then_some(Stage::Terminating),
            (Stage::Stopping, _) if is_off => Some(Stage::Stopped),
            (Stage::Stopping, _) => {
                let (pool, instance) = (self.draft.pool.name, node.machine());
                self.ask((instance, Some(removal.stage)), PoolAction::Stop { pool, instance, node: id });
                None
            }
            (Stage::Stopped | Stage::Terminating, _) => {
                let is_fencing = node.has_taint(names::OUT_OF_SERVICE, None) && self.holds_anything(member);
                let wait = if is_fencing { FENCING_TIME } else { self.settings.period() };
                self.has_come(self.next_scan());
                self.has_come(removal.since + wait).then_some(Stage::Terminating)
            }
        })
    }

    /// Nothing can be known of the pods on an unreachable node until its machine is off.
    pub(super) fn last_stage(&self, member: Member) -> Stage {
        if !member.1.is_ready() && self.holds_anything(member) { Stage::Stopping } else { Stage::Terminating }
    }

    fn holds_anything(&self, (id, node): Member) -> bool {
        self.cluster.tenants(id).any(|(_, pod)| blockers::must_leave(self.cluster, pod))
            || self.cluster.storage().attachments.get(&node.name).is_some_and(|volumes| !volumes.is_empty())
    }

    /// Whether every pod has gone, or had its time. Budgets may hold this up for ever.
    fn drain(&mut self, (id, node): Member, since: Time) -> bool {
        let cordon = Taint::new(names::UNSCHEDULABLE, Effect::NoSchedule);
        let drain = self.keeper.drains.get(&node.name).map(|drain| drain.state());
        let mut pods = self.cluster.tenants(id).filter(|(_, pod)| drain::takes(self.cluster, pod) && pod.is_active());
        let is_held = pods.any(|(_, pod)| drain.is_none() || !came_back(self.cluster, pod, &cordon, since));
        match drain {
            None | Some(DrainState::Done) if is_held => self.to_drain.push(id),
            _ if !node.cordoned => self.draft.then.push(Action::Cordon { node: id, cordoned: true }),
            _ => {}
        }
        !is_held && self.have_pods_stopped(id, since, Span(i64::MAX))
    }

    /// Newer pods that something else is ending are not waited for, since a loop may bring more for ever.
    pub(super) fn have_pods_stopped(&mut self, node: NodeId, since: Time, most_grace: Span) -> bool {
        let pods = self.cluster.tenants(node).filter(|(_, pod)| blockers::must_leave(self.cluster, pod));
        let awaited = pods.filter_map(|(_, pod)| {
            pod.leaving
                .as_ref()
                .filter(|told| pod.created <= since || matches!(told.cause, Cause::ScaleDown | Cause::Drain))
        });
        let ends = awaited.map(|told| told.since + told.grace.min(most_grace));
        ends.max().is_none_or(|end| self.has_come(end + LAST_GRACE))
    }
}

/// Whether it ignores the taint that was to keep it away, and has landed since. Evicting it again would never end.
pub(super) fn came_back(cluster: &Cluster, pod: &Pod, taint: &Taint, since: Time) -> bool {
    let ignores_it = pod.shape.spec.tolerates(taint) || blockers::node_in_template(cluster, pod).is_some();
    ignores_it && pod.bound.is_some_and(|bound| bound >= since) && pod.created >= since
}
