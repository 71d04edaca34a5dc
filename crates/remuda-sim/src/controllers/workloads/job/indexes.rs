//! The indexes of an Indexed Job: which pod has which, and how often each has failed.

use imbl::OrdMap;
use remuda_model::{JobRules, Pod, PodId, Time};

use super::back_off::Failures;
use crate::controllers::workloads::batch::{Batch, generate_name};
use crate::controllers::workloads::visit::Visit;

const COUNTED_FAILURES: &str = "batch.kubernetes.io/job-index-failure-count";
const IGNORED_FAILURES: &str = "batch.kubernetes.io/job-index-ignored-failure-count";

/// Kept only under `backoffLimitPerIndex`. Kubernetes hands it from each pod to the next, in annotations.
#[derive(Clone, Debug, Default)]
pub(super) struct Retries(OrdMap<u32, (u32, Failures)>);

impl Retries {
    /// The failures before that of this pod which count against the limit.
    pub(super) fn counted(&self, index: u32, pod: &Pod) -> u32 {
        self.known(index, pod).0
    }

    pub(super) fn note_failure(&mut self, index: u32, pod: &Pod, counts: bool, at: Time) {
        let (counted, mut failures) = self.known(index, pod);
        failures.note(at);
        self.0.insert(index, (counted.saturating_add(counts.into()), failures));
    }

    /// The pod that failed last has only now stopped.
    pub(super) fn postpone(&mut self, index: u32, now: Time) {
        if let Some((_, failures)) = self.0.get_mut(&index) {
            failures.last = now;
        }
    }

    pub(super) fn next_attempt(&self, index: u32) -> Option<Time> {
        self.0.get(&index)?.1.next_attempt()
    }

    fn known(&self, index: u32, pod: &Pod) -> (u32, Failures) {
        self.0.get(&index).copied().unwrap_or_else(|| {
            let noted = |key| pod.shape.annotations.get(key).and_then(|count| count.parse::<u32>().ok()).unwrap_or(0);
            let counted = noted(COUNTED_FAILURES);
            (counted, Failures { all: counted.saturating_add(noted(IGNORED_FAILURES)), ..Failures::default() })
        })
    }
}

/// A pod that is written by hand may show it only in its name.
pub(super) fn index_of(pod: &Pod, job: &str) -> Option<u32> {
    let given = pod.shape.annotations.get(JobRules::INDEX).or(pod.shape.labels.get(JobRules::INDEX));
    let named = || pod.name.strip_prefix(job)?.split('-').nth(1);
    given.map(|index| index.as_str()).or_else(named)?.parse().ok()
}

/// Makes a pod for each index, if it may just now.
pub(super) fn add_pods(visit: &mut Visit, indexes: Vec<u32>) -> Vec<(PodId, Option<u32>)> {
    let Some(batch) = Batch::open(visit, &visit.workload.template, indexes.len() as u32) else { return Vec::new() };
    let add = |index: u32| {
        let name = generate_name(visit, &format!("-{index}-"));
        let pod = batch.pod(visit, name, &[(JobRules::INDEX.into(), index.to_string().into())], &[])?;
        Some((visit.tick.cluster.add_pod(pod), Some(index)))
    };
    indexes.into_iter().map_while(add).collect()
}
