//! Counts the ends of a Job's pods, and then lifts its finalizer from them.

use std::sync::Arc;

use remuda_model::{Cause, FailureAction, JobRules, Phase, Pod, PodEvent, PodId};

use super::back_off::{Failures, failure_time};
use super::{GATHERING, Job, failure, has_ended};
use crate::controllers::workloads::agenda::{Errand, last_seen};
use crate::controllers::workloads::visit::Visit;

impl Job {
    /// Returns whether the `podFailurePolicy` fails the Job for one of them.
    pub(super) fn count_ends(&mut self, visit: &mut Visit, rules: &mut JobRules, errand: &Errand) -> bool {
        let given = std::mem::take(&mut self.given_ends).into_iter();
        let mut ended: Vec<(PodId, Pod)> =
            given.filter_map(|id| Some((id, visit.cluster().pod(id)?.clone()))).collect();
        for change in &errand.pods {
            let Some(pod) = last_seen(visit.cluster(), change) else { continue };
            // While the count is not stored it is made anew, and then from the time at which the pod stopped.
            if let (PodEvent::Finished(_), Some((_, index))) = (&change.what, self.unreleased.get(&change.id))
                && self.is_held_back(visit, *index)
            {
                let at = failure_time(visit, pod, false);
                self.failures.last = self.failures.last.max(at);
                if let Some(index) = index {
                    self.retries.postpone(*index, at);
                }
            }
            if visit.cluster().pod(change.id).is_none() || has_ended(pod, rules) {
                ended.push((change.id, pod.clone()));
            }
        }
        let mut forbidden = false;
        for (id, pod) in ended {
            // The pods that the Job itself gives up count for nothing.
            let counts =
                rules.end.is_none() && pod.leaving.as_ref().is_none_or(|leaving| leaving.cause != Cause::Owner);
            let tracked = self.uncounted.remove(&id);
            tracked.flatten().and_then(|index| self.running.remove(&index));
            match tracked.filter(|_| counts) {
                Some(index) if pod.phase == Phase::Succeeded => {
                    self.has_undone_work |= pod.leaving.as_ref().is_some_and(|leaving| !leaving.cause.deletes());
                    self.count_success(visit, rules, index)
                }
                Some(index) => forbidden |= self.count_failure(visit, rules, (id, &pod), index),
                None => {}
            }
            if !self.unreleased.contains_key(&id) {
                lift(visit, id);
            }
        }
        forbidden
    }

    fn count_success(&mut self, visit: &Visit, rules: &mut JobRules, index: Option<u32>) {
        (self.last_count, self.failures) = (Some(visit.now()), Failures::default());
        if let (Some(indexing), Some(index)) = (&mut rules.indexing, index) {
            if indexing.completed.contains(index) {
                return;
            }
            Arc::make_mut(indexing).completed.insert(index);
        }
        rules.succeeded = rules.succeeded.saturating_add(1);
    }

    fn count_failure(
        &mut self,
        visit: &mut Visit,
        rules: &mut JobRules,
        (id, pod): (PodId, &Pod),
        index: Option<u32>,
    ) -> bool {
        let at = failure_time(visit, pod, visit.cluster().pod(id).is_none());
        let limited = index.zip(rules.indexing.as_ref().and_then(|indexing| indexing.backoff_limit));
        let is_last_try = limited.is_some_and(|(index, limit)| self.retries.counted(index, pod) >= limit);
        let action = failure::judge(visit, rules, pod, rules.failed < rules.backoff_limit && !is_last_try);
        let counts = action != FailureAction::Ignore;
        rules.failed = rules.failed.saturating_add(counts.into());
        let mut retried = None;
        match (limited, &mut rules.indexing) {
            (Some((index, _)), Some(indexing)) if action == FailureAction::FailIndex || counts && is_last_try => {
                Arc::make_mut(indexing).failed.insert(index);
                self.lost_indexes.insert(index);
            }
            (Some((index, _)), _) => {
                self.retries.note_failure(index, pod, counts, at);
                retried = Some(index);
            }
            (None, _) => self.failures.note(at),
        }
        self.last_count = Some(visit.now());
        self.unreleased.insert(id, (visit.now() + GATHERING, retried));
        action == FailureAction::FailJob
    }

    /// The pod of an index that will be tried again keeps the count for its successor. Any other waits for the Job's
    /// status to be stored. While it backs off the controller writes that no pod is active, which the API server
    /// refuses as long as one is Ready.
    fn is_held_back(&self, visit: &Visit, retried: Option<u32>) -> bool {
        self.is_backing_off && visit.cluster().tally(visit.id).healthy > 0
            || retried.is_some_and(|index| !self.running.contains(&index))
    }

    pub(super) fn release(&mut self, visit: &mut Visit, rules: &JobRules) {
        let is_running = rules.end.is_none() && !rules.suspended;
        for (id, (due, retried)) in self.unreleased.clone() {
            // A client that waits for a pod to go must not need the clock to run.
            if visit.common.is_served || !(is_running && self.is_held_back(visit, retried)) && visit.reached(due) {
                self.unreleased.remove(&id);
                lift(visit, id);
            }
        }
    }
}

pub(super) fn lift(visit: &mut Visit, pod: PodId) {
    visit.tick.cluster.edit_finalizers(pod, |finalizers| finalizers.job_tracking = false);
}
