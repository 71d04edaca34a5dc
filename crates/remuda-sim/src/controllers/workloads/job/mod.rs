//! The Job controller.

mod back_off;
mod count;
mod failure;
mod indexes;

use imbl::{OrdMap, OrdSet};
use remuda_model::{
    Cluster, IndexSet, Indexing, JobEnd, JobRules, Pod, PodId, RestartPolicy, Rules, Span, Time, Workload, WorkloadId,
};

use self::back_off::Failures;
use self::indexes::{Retries, index_of};
use super::agenda::Errand;
use super::visit::Visit;
use super::{Trouble, replica_set};

/// The controller gathers changes to pods for this long before it acts on them.
const GATHERING: Span = Span::seconds(1);

#[derive(Clone, Debug, Default)]
pub(super) struct Job {
    /// The pods whose end has yet to be counted, each with its index.
    uncounted: OrdMap<PodId, Option<u32>>,
    /// Their indexes.
    running: OrdSet<u32>,
    /// Those of them that had ended when they were exported.
    given_ends: Vec<PodId>,
    /// The failed pods that still have its finalizer, each with the earliest time to lift it and the index to retry.
    unreleased: OrdMap<PodId, (Time, Option<u32>)>,
    /// `None` while it is suspended.
    started: Option<Time>,
    failures: Failures,
    retries: Retries,
    /// It lacks pods, and may make none of them yet.
    is_backing_off: bool,
    /// Those that failed during this run.
    lost_indexes: IndexSet,
    /// It counted as a success a pod that its kubelet had stopped.
    has_undone_work: bool,
    /// When it last counted a pod's end.
    last_count: Option<Time>,
}

pub(super) fn desired(cluster: &Cluster, id: WorkloadId, workload: &Workload, rules: &JobRules) -> u32 {
    match rules.remaining() {
        _ if rules.end.is_some() || rules.suspended => 0,
        Some(remaining) => remaining.min(workload.replicas),
        // The first success of a work queue means that the work has run out.
        None if rules.succeeded > 0 => cluster.tally(id).active,
        None => workload.replicas,
    }
}

impl Job {
    /// The Job's status has counted the pods that have ended and lost its finalizer. A pod that runs has the
    /// finalizer, even where the input leaves it out.
    pub(super) fn meet(visit: &mut Visit, rules: &JobRules) -> Job {
        let pods = || visit.cluster().pods_of(visit.id);
        let mut job = Job { started: pods().map(|(_, pod)| pod.created).min(), ..Job::default() };
        let tracked: Vec<_> = pods().filter(|(_, pod)| pod.finalizers.job_tracking || !has_ended(pod, rules)).collect();
        job.given_ends.extend(tracked.iter().filter(|(_, pod)| has_ended(pod, rules)).map(|(id, _)| *id));
        let index = |pod| rules.indexing.as_ref().and_then(|_| index_of(pod, &visit.workload.key.name));
        job.track(tracked.into_iter().map(|(id, pod)| (id, index(pod))));
        for id in job.uncounted.keys() {
            visit.tick.cluster.edit_finalizers(*id, |finalizers| finalizers.job_tracking = true);
        }
        job
    }

    pub(super) fn reconcile(&mut self, visit: &mut Visit, mut rules: JobRules, errand: &Errand) {
        let forbidden = self.count_ends(visit, &mut rules, errand).then_some(Trouble::PodFailurePolicy);
        self.is_backing_off = false;
        if rules.end.is_none() {
            let failure =
                forbidden.or_else(|| out_of_retries(visit, &rules, errand)).or_else(|| self.overdue(visit, &rules));
            let failure = failure.or_else(|| out_of_indexes(&rules));
            self.advance(visit, &mut rules, failure);
            rules.ended = rules.end.map(|_| visit.now());
        }
        self.release(visit, &rules);
        let rules = Rules::Job(rules);
        if visit.workload.rules != rules {
            visit.tick.cluster.update_workload(visit.id, |workload| workload.rules = rules);
        }
    }

    fn advance(&mut self, visit: &mut Visit, rules: &mut JobRules, failure: Option<Trouble>) {
        let active = visit.cluster().tally(visit.id).active;
        let is_done = active == 0 && rules.succeeded >= rules.completions.unwrap_or(1)
            || rules.indexing.as_deref().is_some_and(Indexing::meets_success_policy);
        if failure.is_some() || is_done {
            rules.end = Some(if failure.is_some() { JobEnd::Failed } else { JobEnd::Complete });
            rules.failed = rules.failed.saturating_add(if failure.is_some() { active } else { 0 });
            replica_set::shed_pods(visit, active);
            self.uncounted.keys().for_each(|id| count::lift(visit, *id));
            return visit.set_trouble(failure.or(self.has_undone_work.then_some(Trouble::WorkUndone)));
        }
        self.resize(visit, rules);
        if !self.lost_indexes.is_empty() {
            visit.set_trouble(Some(Trouble::FailedIndexes(self.lost_indexes.clone())));
        } else if self.has_undone_work {
            visit.set_trouble(Some(Trouble::WorkUndone));
        }
    }

    fn track(&mut self, pods: impl IntoIterator<Item = (PodId, Option<u32>)>) {
        for (id, index) in pods {
            self.uncounted.insert(id, index);
            self.running.extend(index);
        }
    }

    fn overdue(&mut self, visit: &mut Visit, rules: &JobRules) -> Option<Trouble> {
        let now = visit.now();
        self.started = self.started.or(Some(now)).filter(|_| !rules.suspended);
        let deadline = rules.active_deadline.filter(|_| !visit.tick.resting)?;
        visit.reached(self.started? + deadline).then_some(Trouble::ActiveDeadlineExceeded(deadline))
    }

    fn resize(&mut self, visit: &mut Visit, rules: &JobRules) {
        let wanted = desired(visit.cluster(), visit.id, visit.workload, rules);
        let active = visit.cluster().tally(visit.id).active;
        // A pod holds its place until its end is counted, since that decides whether and when another is made.
        let missing = wanted.saturating_sub(active.max(self.uncounted.len() as u32));
        if missing == 0 {
            visit.set_trouble(None);
            if active > wanted {
                replica_set::shed_pods(visit, active - wanted);
            }
            return;
        }
        self.is_backing_off = self.failures.next_attempt().is_some_and(|time| !visit.reached(time));
        if self.is_backing_off {
            return;
        }
        let indexes = rules.indexing.as_ref().map(|indexing| {
            let open = indexing.open(rules.completions.unwrap_or(0)).filter(|index| !self.running.contains(index));
            let is_due = |index: &u32| self.retries.next_attempt(*index).is_none_or(|time| visit.reached(time));
            open.take(missing as usize).filter(is_due).collect::<Vec<_>>()
        });
        self.is_backing_off = indexes.as_ref().is_some_and(Vec::is_empty);
        if self.last_count.is_none_or(|time| visit.reached(time + GATHERING)) {
            self.track(match indexes {
                Some(indexes) => indexes::add_pods(visit, indexes),
                None => replica_set::add_pods(visit, missing).into_iter().map(|id| (id, None)).collect(),
            });
        }
    }
}

fn has_ended(pod: &Pod, rules: &JobRules) -> bool {
    pod.is_finished() || (pod.is_terminating() && !rules.replaces_only_failed)
}

/// With `restartPolicy: OnFailure`, the restarts of its containers count too.
fn out_of_retries(visit: &Visit, rules: &JobRules, errand: &Errand) -> Option<Trouble> {
    let cluster = visit.cluster();
    let has_restarted = || errand.pods.iter().filter_map(|change| cluster.pod(change.id)).any(|pod| pod.restarts > 0);
    let restarts = || {
        let active = cluster.pods_of(visit.id).filter(|(_, pod)| pod.is_active());
        active.map(|(_, pod)| pod.restarts).fold(0, u32::saturating_add)
    };
    let limit = rules.backoff_limit;
    let restarts_in_place = visit.workload.template.spec.restart_policy == RestartPolicy::OnFailure;
    let exceeded = rules.failed > limit || (restarts_in_place && has_restarted() && restarts() >= limit.max(1));
    exceeded.then_some(Trouble::BackoffLimitExceeded { limit })
}

fn out_of_indexes(rules: &JobRules) -> Option<Trouble> {
    let Indexing { failed, max_failed, .. } = rules.indexing.as_deref().filter(|it| !it.failed.is_empty())?;
    match *max_failed {
        Some(limit) if failed.len() > limit => Some(Trouble::MaxFailedIndexesExceeded { limit }),
        _ => (rules.remaining() == Some(0)).then(|| Trouble::FailedIndexes(failed.clone())),
    }
}
