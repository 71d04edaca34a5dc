//! The Job controller.

use imbl::OrdSet;
use remuda_model::{
    Cause, Cluster, JobEnd, JobRules, OnDisruption, Phase, Pod, PodId, RestartPolicy, Rules, Span, Status, Time,
    Workload, WorkloadId,
};

use super::agenda::{Errand, last_seen};
use super::visit::Visit;
use super::{Trouble, replica_set};

/// The controller gathers changes to pods for this long before it makes more.
const GATHERING: Span = Span::seconds(1);
const FIRST_BACK_OFF: Span = Span::seconds(10);
const LONGEST_BACK_OFF: Span = Span::minutes(10);

#[derive(Clone, Debug, Default)]
pub(super) struct Job {
    /// The pods whose end has yet to be counted. Kubernetes marks them with a finalizer.
    uncounted: OrdSet<PodId>,
    /// `None` while it is suspended.
    started: Option<Time>,
    failures_in_a_row: u32,
    last_failure: Time,
    /// When it last counted a pod's end.
    last_count: Option<Time>,
}

pub(super) fn desired(cluster: &Cluster, id: WorkloadId, workload: &Workload, rules: &JobRules) -> u32 {
    match rules.completions {
        _ if rules.end.is_some() || rules.suspended => 0,
        Some(completions) => completions.saturating_sub(rules.succeeded).min(workload.replicas),
        // The first success of a work queue means that the work has run out.
        None if rules.succeeded > 0 => cluster.tally(id).active,
        None => workload.replicas,
    }
}

impl Job {
    /// The Job's status has counted the pods that have ended so far.
    pub(super) fn meet(visit: &Visit, rules: &JobRules) -> Job {
        let pods = || visit.cluster().pods_of(visit.id);
        Job {
            uncounted: pods().filter(|(_, pod)| !has_ended(pod, rules)).map(|(id, _)| id).collect(),
            started: pods().map(|(_, pod)| pod.created).min(),
            ..Job::default()
        }
    }

    pub(super) fn reconcile(&mut self, visit: &mut Visit, mut rules: JobRules, errand: &Errand) {
        if rules.end.is_some() {
            return;
        }
        let forbidden = self.count_ends(visit, &mut rules, errand).then_some(Trouble::PodFailurePolicy);
        let failure =
            forbidden.or_else(|| out_of_retries(visit, &rules, errand)).or_else(|| self.overdue(visit, &rules));
        let active = visit.cluster().tally(visit.id).active;
        if failure.is_some() {
            (rules.end, rules.failed) = (Some(JobEnd::Failed), rules.failed.saturating_add(active));
            replica_set::shed_pods(visit, active);
            visit.set_trouble(failure);
        } else if active == 0 && rules.succeeded >= rules.completions.unwrap_or(1) {
            rules.end = Some(JobEnd::Complete);
        } else {
            self.resize(visit, &rules);
        }
        rules.ended = rules.end.map(|_| visit.now());
        if visit.workload.rules != Rules::Job(rules) {
            visit.tick.cluster.update_workload(visit.id, |workload| workload.rules = Rules::Job(rules));
        }
    }

    /// Returns whether the `podFailurePolicy` fails the Job for one of them.
    fn count_ends(&mut self, visit: &Visit, rules: &mut JobRules, errand: &Errand) -> bool {
        let mut forbidden = false;
        for change in &errand.pods {
            let Some(pod) = last_seen(visit.cluster(), change) else { continue };
            let is_gone = visit.cluster().pod(change.id).is_none();
            if !(is_gone || has_ended(pod, rules)) || self.uncounted.remove(&change.id).is_none() {
                continue;
            }
            // The pods that the Job itself gives up count for nothing.
            let cause = pod.leaving.as_ref().map(|leaving| &leaving.cause);
            if cause == Some(&Cause::Owner) {
                continue;
            }
            self.last_count = Some(visit.now());
            if pod.phase == Phase::Succeeded {
                (rules.succeeded, self.failures_in_a_row) = (rules.succeeded.saturating_add(1), 0);
                continue;
            }
            self.failures_in_a_row = self.failures_in_a_row.saturating_add(1);
            self.last_failure = self.last_failure.max(failure_time(visit, pod, is_gone));
            let verdict = if cause.is_some_and(is_disruption) { rules.on_disruption } else { OnDisruption::Count };
            rules.failed = rules.failed.saturating_add(u32::from(verdict != OnDisruption::Ignore));
            forbidden |= verdict == OnDisruption::FailJob;
        }
        forbidden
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
        }
        if active > wanted {
            replica_set::shed_pods(visit, active - wanted);
        } else if missing > 0 && self.next_attempt().is_none_or(|time| visit.reached(time)) {
            self.uncounted.extend(replica_set::add_pods(visit, missing));
        }
    }

    fn next_attempt(&self) -> Option<Time> {
        let doublings = self.failures_in_a_row.checked_sub(1);
        let back_off = doublings.map(|doublings| FIRST_BACK_OFF.times(1 << doublings.min(16)).min(LONGEST_BACK_OFF));
        back_off.map(|wait| self.last_failure + wait).max(self.last_count.map(|time| time + GATHERING))
    }
}

fn has_ended(pod: &Pod, rules: &JobRules) -> bool {
    pod.is_finished() || (pod.is_terminating() && !rules.replaces_only_failed)
}

/// Whether it gives the pod the condition DisruptionTarget.
fn is_disruption(cause: &Cause) -> bool {
    cause.evictor().is_some()
}

/// When its containers ended, if its kubelet has said so, or else when it stopped being Ready. So a pod on a dead node
/// has often served its back-off by the time that it is evicted.
fn failure_time(visit: &Visit, pod: &Pod, is_gone: bool) -> Time {
    let node = pod.node.and_then(|name| visit.cluster().node_named(name));
    let reported = (is_gone || pod.is_finished()) && node.is_some_and(|node| node.ready() != Status::Unknown);
    if !reported && !pod.ready && pod.phase != Phase::Pending { pod.ready_changed } else { visit.now() }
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
