//! The stages of a scale-down, which alone among removals is judged again and may be abandoned.

use remuda_model::{Cause, Pod, PodId, Pool, Removal, Stage, Status, Time};

use super::Round;
use super::removals::{Member, Progress, came_back};
use crate::autoscale::marks::{self, Mark};
use crate::autoscale::picture::Picture;
use crate::autoscale::{PoolReport, blockers};
use crate::budget::judge_eviction;
use crate::drain::DrainReport;
use crate::{Action, Report};

impl<'a> Round<'a> {
    /// Taint, wait, judge again, evict, wait, and judge once more.
    pub(super) fn scale_down(&mut self, member: Member, removal: Removal) -> Progress {
        let (id, node) = member;
        self.has_come(self.next_scan());
        let is_starting = removal.stage == Stage::Waiting;
        if is_starting && !self.has_come(removal.since + self.settings.delay_after_taint) {
            self.draft.then.extend(marks::close(id, node, removal.since, self.settings.cordons));
            return Ok(None);
        }
        self.judge_again(member, is_starting)?;
        let closing = marks::close(id, node, self.now, self.settings.cordons);
        if !closing.is_empty() {
            self.draft.then.extend(closing);
            return Ok(None);
        }
        if is_starting {
            return Ok(Some(Stage::Draining));
        }
        let began = Mark::ToBeDeleted.since(node).unwrap_or(removal.since);
        let is_clear = self.evict(member, removal, began)?
            && (node.ready() == Status::Unknown || self.have_pods_stopped(id, began, self.settings.max_grace()));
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
        let judge = self.judge();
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
    fn evict(&mut self, (id, node): Member, removal: Removal, began: Time) -> Result<bool, String> {
        let taint = Mark::ToBeDeleted.taint(removal.since);
        let (cluster, is_first_look) = (self.cluster, (removal.stage, removal.since) == (Stage::Draining, self.now));
        let is_due = |(_, pod): &(PodId, &Pod)| {
            !pod.is_finished() && pod.leaving.is_none() && !came_back(cluster, pod, &taint, began)
        };
        let pods = cluster.tenants(id).filter(|(_, pod)| blockers::must_leave(cluster, pod));
        let daemons = self.judge().daemons_to_evict(id).filter(|_| is_first_look);
        let pods: Vec<_> = pods.chain(daemons).filter(is_due).collect();
        if pods.is_empty() {
            return Ok(true);
        }
        let mut after = cluster.clone();
        for (pod_id, pod) in pods {
            match judge_eviction(&after, pod_id) {
                Ok(()) => {
                    let grace = Some(pod.shape.spec.termination_grace.min(self.settings.max_grace()));
                    let action = Action::Evict { pod: pod_id, cause: Cause::ScaleDown, grace };
                    action.apply(&mut after, self.now);
                    self.draft.then.push(action);
                }
                // A DaemonSet's pod is asked once, and holds nothing up.
                Err(_) if !blockers::must_leave(cluster, pod) => {}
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

    fn judge(&self) -> blockers::Judge<'a> {
        blockers::Judge { cluster: self.cluster, settings: self.settings, now: self.now }
    }

    pub(super) fn abandon(&mut self, (id, node): Member, why: &str) {
        let Pool { name, max, status, .. } = &mut self.draft.pool;
        status.removals.remove(&node.machine());
        status.target = (status.target + 1).min(*max);
        status.last_failed_scale_down = Some(self.now);
        let report = PoolReport::ScaleDownAbandoned { pool: *name, node: node.name, why: why.into() };
        self.draft.then.extend(marks::reopen(id, node).into_iter().chain(Mark::Candidate.take_off(id, node)));
        self.draft.report(report);
    }
}
