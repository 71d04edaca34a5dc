//! What exported pods show about their workloads: which are current, how fast they start, and whether they work.

use std::collections::BTreeMap;
use std::sync::Arc;

use remuda_model::read::{PodObject, UNDATED, WorkloadObject};
use remuda_model::{
    Cluster, Demand, Doubt, Phase, PodSpec, Rules, Span, Sym, Template, Time, Workload, WorkloadId, admit, names,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::assemble::Input;
use crate::doubts::{self, assume};
use crate::overlay;

/// Beyond its probes' delays, a pod that has been unready for this long is not just starting.
const LONG_UNREADY: Span = Span::minutes(2);

#[derive(Default)]
struct Record<'a> {
    startups: Vec<Span>,
    /// Of its current pods that are bound.
    troubles: Vec<Sym>,
    any_untroubled: bool,
    newest_exported: Option<&'a PodObject>,
}

/// Returns the workloads whose manifests ask for other pods than were exported.
pub(crate) fn learn_from_pods(cluster: &mut Cluster, input: &mut Input, doubts: &mut Vec<Doubt>) -> Vec<WorkloadId> {
    let laid_over = laid_over_pods(cluster, input);
    match_deployments(cluster, &input.workloads, &laid_over);
    set_revisions(cluster, input, &laid_over);
    let mut records: BTreeMap<WorkloadId, Record> = BTreeMap::new();
    for given in
        input.pods().filter(|given| given.pod.is_active() && given.pod.revision != 0 && given.pod.node.is_some())
    {
        let record = records.entry(given.pod.owner).or_default();
        record.startups.extend(given.startup);
        record.troubles.extend(given.trouble);
        record.any_untroubled |= given.trouble.is_none() && given.pod.phase == Phase::Running;
        if given.exported && record.newest_exported.is_none_or(|held| held.pod.created < given.pod.created) {
            record.newest_exported = Some(given);
        }
    }
    let (mut broken, mut resized) = (Vec::new(), Vec::new());
    for (id, mut record) in records {
        record.startups.sort_unstable();
        let median = record.startups.get(record.startups.len() / 2).copied();
        let trouble = record.troubles.first().copied().filter(|_| !record.any_untroubled);
        broken.extend(trouble.map(|_| id));
        if median.is_some() || trouble.is_some() {
            cluster.update_workload(id, |workload| (workload.recorded_startup, workload.broken) = (median, trouble));
            cluster
                .update_workload(cluster.top_owner(id), |top| top.recorded_startup = top.recorded_startup.or(median));
        }
        if let Some(template) = record.newest_exported.and_then(|given| as_admitted(cluster, given)) {
            cluster.update_workload(id, |workload| workload.template = Arc::new(template));
            resized.push(id);
        }
    }
    let text = "pods that were crashing or unable to start stay so, as do new ones from their template";
    assume(doubts, doubts::top_keys(cluster, broken), text);
    let text = "pods request other amounts than their template does, as after a webhook; new pods do likewise";
    assume(doubts, doubts::top_keys(cluster, resized), text);
    laid_over.into_iter().filter(|(id, seen)| seen.differs(cluster, *id)).map(|(id, _)| id).collect()
}

/// What an export shows of a workload that only a manifest gives.
#[derive(Default)]
struct Seen {
    pods: u32,
    /// Some of them may be of the manifest's template.
    is_current: bool,
}

impl Seen {
    fn differs(&self, cluster: &Cluster, id: WorkloadId) -> bool {
        let is_resized = |it: &Workload| it.replicas != self.pods && !it.rules.belongs_to_node();
        !self.is_current || cluster.workload(id).is_some_and(is_resized)
    }
}

fn laid_over_pods(cluster: &Cluster, input: &Input) -> BTreeMap<WorkloadId, Seen> {
    let written =
        input.workloads.iter().filter(|given| !given.exported && !matches!(given.workload.rules, Rules::Job(_)));
    let written: FxHashSet<WorkloadId> = written.filter_map(|given| cluster.workload_id(&given.workload.key)).collect();
    let mut all = BTreeMap::<WorkloadId, Seen>::new();
    for given in input.pods().filter(|given| !written.is_empty() && given.exported && given.pod.is_active()) {
        let id = cluster.top_owner(given.pod.owner);
        let Some(top) = cluster.workload(id).filter(|_| written.contains(&id)) else { continue };
        let set = cluster.workload(given.pod.owner).filter(|owner| !owner.implied && owner.key != top.key);
        let seen = all.entry(id).or_default();
        seen.pods += 1;
        seen.is_current |= match set {
            Some(set) => set.template.fingerprint == top.template.fingerprint,
            None => !overlay::contradicts(&top.template.spec, given),
        };
    }
    all
}

fn is_outdated(laid_over: &BTreeMap<WorkloadId, Seen>, id: WorkloadId) -> bool {
    laid_over.get(&id).is_some_and(|seen| !seen.is_current)
}

/// Makes the fingerprint of each Deployment's current ReplicaSet its own, so that loading starts no rollout.
fn match_deployments(cluster: &mut Cluster, workloads: &[WorkloadObject], laid_over: &BTreeMap<WorkloadId, Seen>) {
    let rollouts: FxHashMap<_, _> =
        workloads.iter().filter_map(|given| Some((given.workload.key, given.rollout?))).collect();
    let workloads = workloads.iter().map(|given| &given.workload);
    for deployment in workloads.filter(|workload| matches!(workload.rules, Rules::Deployment { .. })) {
        let Some(id) = cluster.workload_id(&deployment.key).filter(|id| !is_outdated(laid_over, *id)) else { continue };
        let sets = cluster.children(id).iter().filter_map(|id| Some((*id, cluster.workload(*id)?)));
        if sets.clone().any(|(_, set)| set.template.fingerprint == deployment.template.fingerprint) {
            continue;
        }
        let rollout = rollouts.get(&deployment.key);
        let by_number = sets.clone().find(|(_, set)| rollout.is_some() && rollouts.get(&set.key) == rollout);
        let is_paused = matches!(deployment.rules, Rules::Deployment { paused: true, .. });
        let newest = sets.clone().max_by_key(|(_, set)| (set.replicas > 0, set.created));
        let newest = newest.filter(|(_, set)| !is_paused && deployment.created <= set.created).map(|(id, _)| id);
        let newest_implied = sets.filter(|(_, set)| set.implied).max_by_key(|(_, set)| (set.replicas > 0, set.created));
        if let Some((id, set)) = by_number.or(newest_implied) {
            let hash = set.template.labels.iter().filter(|(key, _)| *key == names::POD_TEMPLATE_HASH);
            let labels = deployment.template.labels.iter().chain(hash).collect();
            let template = Arc::new(Template { labels, ..Template::clone(&deployment.template) });
            cluster.update_workload(id, |set| set.template = template);
        } else if let Some(id) = newest {
            // A running Deployment has a ReplicaSet of its template, so redaction has hidden that they are alike.
            let fingerprint = deployment.template.fingerprint;
            cluster.update_workload(id, |set| Arc::make_mut(&mut set.template).fingerprint = fingerprint);
        }
    }
}

fn set_revisions(cluster: &Cluster, input: &mut Input, laid_over: &BTreeMap<WorkloadId, Seen>) {
    let mark = |given: &WorkloadObject| Some((cluster.workload_id(&given.workload.key)?, given.current_label?));
    let marks: FxHashMap<WorkloadId, (Sym, Sym)> = input.workloads.iter().filter_map(mark).collect();
    for pod in input.pods_mut().map(|given| &mut given.pod) {
        let is_outdated = is_outdated(laid_over, pod.owner)
            || marks
                .get(&pod.owner)
                .is_some_and(|(key, current)| pod.shape.labels.get(*key).is_some_and(|own| own != *current));
        pod.revision =
            cluster.workload(pod.owner).filter(|_| !is_outdated).map_or(0, |owner| owner.template.fingerprint);
    }
}

/// Its owner's template with the pod's containers, if something that is not in the input changed what they request: an
/// injected sidecar, a LimitRange, a vertical autoscaler.
fn as_admitted(cluster: &Cluster, given: &PodObject) -> Option<Template> {
    let Workload { key, template, .. } =
        cluster.workload(given.pod.owner).filter(|owner| !owner.implied && !owner.key.is_lone_pod())?;
    let expected = admit(cluster, key.namespace, template).ok()?;
    let mut actual = given.pod.shape.spec.unresized();
    for wanted in &expected.spec.containers {
        let own = actual.containers.iter_mut().find(|own| own.name == wanted.name)?;
        // A resize in place dies with its pod.
        if given.is_edited || given.pod.shape.spec.is_resized() {
            own.requests.merge(&wanted.requests, |_, wanted| wanted);
            own.limits.merge(&wanted.limits, |_, wanted| wanted);
        }
    }
    (expected.demand.requests != Demand::of(&actual).requests).then(|| {
        let spec = PodSpec { containers: actual.containers, ..PodSpec::clone(&template.spec) };
        Template { spec: Arc::new(spec), ..Template::clone(template) }
    })
}

/// Whether a pod will not become Ready by waiting. On a node that is not Ready, being unready is the node's doing.
pub(crate) fn is_stuck(cluster: &Cluster, given: &PodObject, exported_at: Time) -> bool {
    let pod = &given.pod;
    let Some(node) = pod.node.filter(|_| !pod.ready && pod.is_active()).and_then(|name| cluster.node_named(name))
    else {
        return false;
    };
    let probes = pod.shape.spec.probe_delay();
    let is_long_unready = match pod.ready_changed {
        UNDATED => pod.phase == Phase::Running,
        since => exported_at - since > probes + LONG_UNREADY,
    };
    given.trouble.is_some() || node.is_ready() && is_long_unready
}
