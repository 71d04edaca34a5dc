//! The pods that a scale-up is for, in runs of like pods.

use std::collections::BTreeMap;
use std::sync::Arc;

use remuda_model::{Node, Pod, PodId, Rules, Span, Sym, Time, names};
use rustc_hash::FxHashMap;

use crate::capacity::packing::trial::Run;
use crate::capacity::removal::blockers::Judge;

/// Pods come in bursts, so the first of one waits this long for the rest.
const BURST: Span = Span::seconds(2);
const GPU_BURST: Span = Span::seconds(30);
/// Lengthens `newPodScaleUpDelay` for one pod.
const OWN_DELAY: &str = "cluster-autoscaler.kubernetes.io/pod-scale-up-delay";

/// Of the unbound pods, those that the scheduler gave up on and that are old enough, and when more will be.
pub(super) fn ripe(judge: Judge, mut pods: Vec<(PodId, &Pod)>) -> (Vec<Run>, Option<Time>) {
    let (cluster, mut runs) = (judge.cluster, BTreeMap::new());
    pods.retain(|(_, pod)| pod.unschedulable && pod.nominated.is_none());
    let (mut burst_ends, mut gpu_burst_ends, mut ripens) = (None, None, None);
    let note =
        |earliest: &mut Option<Time>, moment: Time| *earliest = Some(earliest.map_or(moment, |it| it.min(moment)));
    let are_alike = |one: &Pod, other: &Pod| Arc::ptr_eq(&one.shape, &other.shape) && one.owner == other.owner;
    for like in pods.chunk_by(|one, other| are_alike(one.1, other.1)) {
        let (first, sample @ Pod { shape, .. }) = like[0];
        if matches!(cluster.rules_of(sample), Rules::DaemonSet { .. }) {
            continue;
        }
        let own_delay = shape.annotations.get(OWN_DELAY).and_then(|delay| delay.parse().ok());
        let delay = judge.settings.new_pod_delay.max(own_delay.unwrap_or(Span::ZERO));
        let has_gpu = shape.demand.requests.get(names::GPU) > 0;
        let run =
            runs.entry(cluster.cohort_of(first)).or_insert_with(|| Run { shape: shape.clone(), pods: Vec::new() });
        for (id, pod) in like {
            if judge.now < pod.created + delay {
                note(&mut ripens, pod.created + delay);
                continue;
            }
            run.pods.push(*id);
            note(&mut burst_ends, pod.created + BURST);
            if has_gpu {
                note(&mut gpu_burst_ends, pod.created + GPU_BURST);
            }
        }
    }
    if let Some(end) = burst_ends.max(gpu_burst_ends).filter(|end| judge.now < *end) {
        return (Vec::new(), Some(end));
    }
    runs.values_mut().for_each(|run| run.pods.reverse());
    (runs.into_values().filter(|run| !run.pods.is_empty()).collect(), ripens)
}

/// The indexes of runs by a label that they select, so that a team's pool is not tried for the pods of every other.
#[derive(Default)]
pub(super) struct BySelector {
    selecting: FxHashMap<(Sym, Sym), Vec<usize>>,
    others: Vec<usize>,
}

impl BySelector {
    pub(super) fn of(runs: &[Run]) -> BySelector {
        let labels =
            |run: &Run| run.shape.spec.node_selector.iter().filter(|(key, _)| *key != names::HOSTNAME).collect();
        let labels: Vec<Vec<(Sym, Sym)>> = runs.iter().map(labels).collect();
        let (mut uses, mut index) = (FxHashMap::<_, u32>::default(), BySelector::default());
        labels.iter().flatten().for_each(|label| *uses.entry(*label).or_default() += 1);
        for (run, labels) in labels.iter().enumerate() {
            match labels.iter().min_by_key(|label| uses[*label]) {
                Some(rarest) => index.selecting.entry(*rarest).or_default().push(run),
                None => index.others.push(run),
            }
        }
        index
    }

    /// In order, all that could select one of the nodes, and perhaps more.
    pub(super) fn open_to<'a>(&self, nodes: impl Iterator<Item = &'a Node>) -> Vec<usize> {
        let labels = nodes.take_while(|_| !self.selecting.is_empty()).flat_map(|node| node.labels.iter());
        let mut found: Vec<&Vec<usize>> = labels.filter_map(|label| self.selecting.get(&label)).collect();
        found.sort_unstable_by_key(|runs| runs[0]);
        found.dedup_by_key(|runs| runs[0]);
        let mut runs: Vec<usize> = found.into_iter().flatten().chain(&self.others).copied().collect();
        runs.sort_unstable();
        runs
    }
}
