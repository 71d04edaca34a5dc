//! Takes each machine that is on its way out through its stages. Every stage is safe to repeat.

use remuda_model::{
    Cause, Cluster, Effect, Node, NodeId, Pod, Pool, Removal, RemovalReason, Span, Stage, Status, Sym, Taint, Time,
    names,
};

use super::Round;
use crate::autoscale::marks::Mark;
use crate::autoscale::picture::Picture;
use crate::autoscale::{PoolAction, PoolReport, blockers};
use crate::budget::judge_eviction;
use crate::drain::{self, DrainReport, DrainState};
use crate::{Action, Report};

/// A pod that is still there this long after its grace period is cut off with its node.
const LAST_GRACE: Span = Span::seconds(30);
/// How long the Node of a stopped machine is kept for the out-of-service taint to free its pods and volumes.
const FENCING_TIME: Span = Span::minutes(3);

type Member<'a> = (NodeId, &'a Node);

/// The next stage, `None` to stay in this one, or why a scale-down is abandoned.
type Progress = Result<Option<Stage>, String>;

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
        if member.is_none() && self.cluster.instance(machine).is_none_or(|instance| instance.state.is_gone()) {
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
            (Stage::Draining | Stage::Drained, _) => self.drain(member).then_some(Stage::Terminating),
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
    fn last_stage(&self, member: Member) -> Stage {
        if !member.1.is_ready() && self.holds_anything(member) { Stage::Stopping } else { Stage::Terminating }
    }

    fn holds_anything(&self, (id, node): Member) -> bool {
        self.cluster.tenants(id).any(|(_, pod)| blockers::must_leave(self.cluster, pod))
            || self.cluster.storage().attachments.get(&node.name).is_some_and(|volumes| !volumes.is_empty())
    }

    /// Whether every pod has gone, or had its time. Budgets may hold this up for ever.
    fn drain(&mut self, (id, node): Member) -> bool {
        let cordon = Taint::new(names::UNSCHEDULABLE, Effect::NoSchedule);
        let drain = self.keeper.drains.get(&node.name).map(|drain| (drain.state(), drain.started()));
        let mut pods = self.cluster.tenants(id).filter(|(_, pod)| drain::takes(self.cluster, pod) && pod.is_active());
        let is_held =
            pods.any(|(_, pod)| !drain.is_some_and(|(_, started)| came_back(self.cluster, pod, &cordon, started)));
        match drain {
            None | Some((DrainState::Done, _)) if is_held => self.to_drain.push(id),
            _ if !node.cordoned => self.draft.then.push(Action::Cordon { node: id, cordoned: true }),
            _ => {}
        }
        !is_held && self.have_pods_stopped(id, Span(i64::MAX))
    }

    fn have_pods_stopped(&mut self, node: NodeId, most_grace: Span) -> bool {
        let pods = self.cluster.tenants(node).filter(|(_, pod)| blockers::must_leave(self.cluster, pod));
        let ends = pods.filter_map(|(_, pod)| pod.leaving.as_ref()).map(|told| told.since + told.grace.min(most_grace));
        ends.max().is_none_or(|end| self.has_come(end + LAST_GRACE))
    }

    /// Taint, wait, judge again, evict, wait, and judge once more.
    fn scale_down(&mut self, member: Member, removal: Removal) -> Progress {
        let (id, node) = member;
        self.has_come(self.next_scan());
        let is_starting = removal.stage == Stage::Waiting;
        if is_starting && !self.has_come(removal.since + self.settings.delay_after_taint) {
            self.draft.then.extend(Mark::ToBeDeleted.put_on(id, node, removal.since));
            return Ok(None);
        }
        self.judge_again(member, is_starting)?;
        if let Some(taint) = Mark::ToBeDeleted.put_on(id, node, self.now) {
            self.draft.then.push(taint);
            return Ok(None);
        }
        if is_starting {
            return Ok(Some(Stage::Draining));
        }
        let is_clear = self.evict(member, removal)?
            && (node.ready() == Status::Unknown || self.have_pods_stopped(id, self.settings.max_grace()));
        Ok(match removal.stage {
            Stage::Draining if is_clear => Some(Stage::Drained),
            Stage::Drained if is_clear && self.has_come(removal.since + self.settings.period()) => {
                Some(self.last_stage(member))
            }
            _ => None,
        })
    }

    fn judge_again(&self, (id, node): Member, with_budgets: bool) -> Result<(), String> {
        let pool = &self.draft.pool;
        if pool.limits().0 > self.census().staying {
            return Err("its pool would be below its minimum".into());
        }
        if blockers::is_protected(node) {
            return Err("it is now annotated scale-down-disabled".into());
        }
        let mut budgets = blockers::Allowances::default();
        let judge = blockers::Judge { cluster: self.cluster, settings: self.settings, now: self.now };
        if let Some((pod, why)) = judge.first_blocker(id, with_budgets.then_some(&mut budgets)) {
            return Err(format!("{} {why}", pod.key()));
        }
        let has_pods = self.cluster.tenants(id).any(|(_, pod)| judge.needs_a_home(pod));
        if !(has_pods && with_budgets) && self.cluster.unbound_pods().next().is_none() {
            return Ok(());
        }
        let mut picture = Picture::new(judge, Some(id));
        picture.remove(id, &[]).map(drop).map_err(|pod| format!("{pod} fits on no other node"))
    }

    /// Whether no pod is left to evict. One eviction may use up a budget, so pods under the same one take turns.
    fn evict(&mut self, (id, node): Member, removal: Removal) -> Result<bool, String> {
        let taint = Mark::ToBeDeleted.taint(removal.since);
        let began = Mark::ToBeDeleted.since(node).unwrap_or(removal.since);
        let pods = self.cluster.tenants(id).filter(|(_, pod)| {
            blockers::must_leave(self.cluster, pod)
                && pod.leaving.is_none()
                && !came_back(self.cluster, pod, &taint, began)
        });
        let pods: Vec<_> = pods.collect();
        if pods.is_empty() {
            return Ok(true);
        }
        let mut after = self.cluster.clone();
        for (pod_id, pod) in pods {
            match judge_eviction(&after, pod_id) {
                Ok(()) => {
                    let grace = Some(pod.shape.spec.termination_grace.min(self.settings.max_grace()));
                    let action = Action::Evict { pod: pod_id, cause: Cause::ScaleDown, grace };
                    action.apply(&mut after, self.now);
                    self.draft.then.push(action);
                }
                Err(refusal) if self.has_come(removal.since + self.settings.max_eviction_time) => {
                    return Err(format!("{} could not be evicted, since {refusal}", pod.key()));
                }
                Err(refusal) if self.keeper.refused.insert(pod_id).is_none() => {
                    let report = DrainReport::EvictionBlocked {
                        node: node.name,
                        pod: pod.key(),
                        owner: pod.owner,
                        budget: refusal.budget(),
                    };
                    self.draft.then.push(Action::Report(Report::Drain(report)));
                }
                Err(_) => {}
            }
        }
        Ok(false)
    }

    fn abandon(&mut self, (id, node): Member, why: &str) {
        let Pool { name, max, status, .. } = &mut self.draft.pool;
        status.removals.remove(&node.machine());
        status.target = (status.target + 1).min(*max);
        status.last_failed_scale_down = Some(self.now);
        let report = PoolReport::ScaleDownAbandoned { pool: *name, node: node.name, why: why.into() };
        self.draft
            .then
            .extend([Mark::ToBeDeleted, Mark::Candidate].into_iter().filter_map(|mark| mark.take_off(id, node)));
        self.draft.report(report);
    }
}

/// Whether it ignores the taint that was to keep it away, and has landed since. Evicting it again would never end.
fn came_back(cluster: &Cluster, pod: &Pod, taint: &Taint, since: Time) -> bool {
    let ignores_it = pod.shape.spec.tolerates(taint) || blockers::node_in_template(cluster, pod).is_some();
    ignores_it && pod.bound.is_some_and(|bound| bound >= since) && pod.created >= since
}
