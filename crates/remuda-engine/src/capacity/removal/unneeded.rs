//! The stages of a scale-down, which alone among removals is judged again and may be abandoned.

use std::fmt::Display;

use remuda_model::{Cause, Pod, PodId, Pool, Removal, RemovalStage, Status, Time, WorkloadId};

use super::marks::{self, Mark};
use super::stages::{Member, Progress, came_back};
use super::{blockers, evictions};
use crate::Action;
use crate::admission::{self, Request};
use crate::capacity::PoolReport;
use crate::capacity::packing::rescheduling::Rescheduling;
use crate::capacity::reconciler::Reconcile;
use crate::drain::DrainReport;

/// Why a scale-down is abandoned.
pub(crate) struct Abandonment {
    why: String,
    /// The owner of a pod whose eviction was refused.
    refused: Option<WorkloadId>,
}

impl Reconcile<'_> {
    /// Taint, wait, judge again, evict, wait, and judge once more.
    pub(crate) fn scale_down(&mut self, member: Member, removal: Removal) -> Progress {
        let (id, node) = member;
        self.has_come(self.next_scan());
        let is_starting = removal.stage == RemovalStage::Waiting;
        if is_starting && !self.has_come(removal.since + self.settings.delay_after_taint) {
            self.update.then.extend(marks::close(id, node, removal.since, self.settings.cordons));
            return Ok(None);
        }
        if is_starting || !self.settings.is_upstream() {
            self.judge_again(member, is_starting).map_err(|why| Abandonment { why, refused: None })?;
        }
        let closing = marks::close(id, node, self.now, self.settings.cordons);
        if !closing.is_empty() {
            self.update.then.extend(closing);
            return Ok(None);
        }
        if is_starting {
            return Ok(Some(RemovalStage::Draining));
        }
        let began = Mark::ToBeDeleted.since(node).unwrap_or(removal.since);
        let is_clear = self.evict(member, removal, began)?
            && (node.ready() == Status::Unknown || self.have_pods_stopped(id, began, self.settings.max_grace()));
        if is_clear && self.settings.is_upstream() && removal.stage == RemovalStage::Draining && node.is_ready() {
            let is_evicted = |pod: &Pod| pod.leaving.as_ref().is_some_and(|told| told.cause == Cause::ScaleDown);
            let mut pods = self.cluster.tenants(id).map(|(_, pod)| pod);
            if let Some(pod) = pods.find(|pod| blockers::must_leave(self.cluster, pod) && is_evicted(pod)) {
                return Err(Abandonment { why: format!("{} did not stop in time", pod.key()), refused: None });
            }
        }
        Ok(match removal.stage {
            RemovalStage::Draining if is_clear => Some(RemovalStage::Drained),
            RemovalStage::Drained if is_clear && self.has_come(removal.since + self.settings.period()) => {
                Some(self.last_stage(member))
            }
            _ => None,
        })
    }

    fn judge_again(&self, (id, node): Member, with_budgets: bool) -> Result<(), String> {
        let pool = &self.update.pool;
        if pool.limits().0 > self.machine_counts().staying {
            return Err("its pool would be below its minimum".into());
        }
        if let Some(protection) = self.judge().protection(id).filter(|_| !self.is_gone(node)) {
            return Err(protection.to_string());
        }
        let mut budgets = blockers::Allowances::default();
        let judge = self.judge();
        if let Some((pod, why)) = judge.first_blocker(id, with_budgets.then_some(&mut budgets)) {
            return Err(format!("{} {why}", pod.key()));
        }
        let has_pods = self.cluster.tenants(id).any(|(_, pod)| judge.needs_a_home(pod));
        if self.settings.is_upstream() || !(has_pods && with_budgets) && self.cluster.unbound_pods().next().is_none() {
            return Ok(());
        }
        let mut rescheduling = Rescheduling::new(judge, Some(id));
        rescheduling.remove(id, &[]).map(drop).map_err(|need| need.to_string())
    }

    /// Whether no pod is left to evict. One eviction may use up a budget, so pods under the same one take turns.
    fn evict(&mut self, (id, node): Member, removal: Removal, began: Time) -> Result<bool, Abandonment> {
        let taint = Mark::ToBeDeleted.taint(removal.since);
        let (cluster, machine) = (self.cluster, node.machine());
        let has_begun = evictions::have_begun(&self.update.pool.status, machine);
        let is_due = |(_, pod): &(PodId, &Pod)| {
            !pod.is_finished() && pod.leaving.is_none() && !came_back(cluster, pod, &taint, began)
        };
        let mut pods: Vec<_> =
            cluster.tenants(id).filter(|(_, pod)| blockers::must_leave(cluster, pod)).filter(is_due).collect();
        // While one cannot go at all, evicting the others would gain nothing.
        let is_refused = |(pod, _): &(PodId, &Pod)| admission::judge(cluster, Request::Evict(*pod)).is_err();
        if !has_begun && !self.settings.is_upstream() && pods.iter().any(is_refused) {
            pods.retain(is_refused);
        } else if !has_begun
            && (!pods.is_empty() || (removal.stage, removal.since) == (RemovalStage::Draining, self.now))
        {
            pods.extend(self.judge().daemons_to_evict(id).filter(is_due));
        }
        if pods.is_empty() {
            return Ok(true);
        }
        let (mut after, patience) = (cluster.clone(), self.settings.max_eviction_time);
        // Another node's evictions of this turn draw on the same budgets.
        let earlier = self.update.then.iter().filter(|action| matches!(action, Action::Evict { .. }));
        earlier.for_each(|action| action.apply(&mut after, self.now));
        for (pod_id, pod) in pods {
            let refused = |why: &dyn Display| Abandonment {
                why: format!("{} could not be evicted, since {why}", pod.key()),
                refused: Some(pod.owner),
            };
            match admission::judge(&after, Request::Evict(pod_id)) {
                Ok(()) => {
                    if blockers::must_leave(cluster, pod) {
                        let asked = evictions::note(&mut self.update.pool.status, cluster, pod, machine, self.now);
                        if asked < self.now && asked + patience <= self.now {
                            return Err(refused(&"the API server keeps refusing"));
                        }
                    }
                    let grace = Some(pod.shape.spec.termination_grace.min(self.settings.max_grace()));
                    let action = Action::Evict { pod: pod_id, cause: Cause::ScaleDown, grace };
                    action.apply(&mut after, self.now);
                    self.update.then.push(action);
                }
                // A DaemonSet's pod is asked once, and holds nothing up.
                Err(_) if !blockers::must_leave(cluster, pod) => {}
                Err(refusal) if self.has_come(removal.since + patience) => return Err(refused(&refusal)),
                Err(refusal) if self.reconciler.refused.insert(pod_id).is_none() => {
                    let (node, budget) = (node.name, refusal.budget().unwrap_or_default());
                    self.update.report(DrainReport::EvictionBlocked { node, pod: pod.key(), owner: pod.owner, budget });
                }
                Err(_) => {}
            }
        }
        Ok(false)
    }

    pub(crate) fn abandon(&mut self, (id, node): Member, Abandonment { why, refused }: Abandonment) {
        let Pool { name, max, status, .. } = &mut self.update.pool;
        status.removals.remove(&node.machine());
        evictions::abandon(status, self.cluster, node.machine(), self.now);
        status.target = (status.target + 1).min(*max);
        status.last_failed_scale_down = Some(self.now);
        let report = PoolReport::ScaleDownAbandoned { pool: *name, node: node.name, why: why.into(), refused };
        self.update.then.extend(marks::reopen(id, node).into_iter().chain(Mark::Candidate.take_off(id, node)));
        if self.settings.is_upstream() && self.settings.cordons && node.cordoned {
            self.update.then.push(Action::Cordon { node: id, cordoned: false });
        }
        self.update.report(report);
    }
}
