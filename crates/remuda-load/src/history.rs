//! What exported pods show about their workloads: which are current, how fast they start, and whether they work.

use std::sync::Arc;

use remuda_model::read::{PodObject, UNDATED, WorkloadObject};
use remuda_model::{
    Cluster, Demand, Doubt, Phase, PodSpec, Rules, Span, Sym, Template, Time, Workload, WorkloadId, admit, names,
};
use rustc_hash::FxHashMap;

use crate::assemble::Input;
use crate::doubts::{self, assume};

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

pub(crate) fn learn_from_pods(cluster: &mut Cluster, input: &mut Input, doubts: &mut Vec<Doubt>) {
    match_deployments(cluster, &input.workloads);
    set_revisions(cluster, input);
    let mut records: std::collections::BTreeMap<WorkloadId, Record> = Default::default();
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
}

/// Makes the fingerprint of each Deployment's current ReplicaSet its own, so that loading starts no rollout.
fn match_deployments(cluster: &mut Cluster, workloads: &[WorkloadObject]) {
    let rollouts: FxHashMap<_, _> =
        workloads.iter().filter_map(|given| Some((given.workload.key, given.rollout?))).collect();
    let workloads = workloads.iter().map(|given| &given.workload);
    for deployment in workloads.filter(|workload| matches!(workload.rules, Rules::Deployment { .. })) {
        let children = cluster.workload_id(&deployment.key).map_or(&[][..], |id| cluster.children(id));
        let sets = children.iter().filter_map(|id| Some((*id, cluster.workload(*id)?)));
        if sets.clone().any(|(_, set)| set.template.fingerprint == deployment.template.fingerprint) {
            continue;
        }
        let rollout = rollouts.get(&deployment.key);
        let by_number = sets.clone().find(|(_, set)| rollout.is_some() && rollouts.get(&set.key) == rollout);
        let newest_implied = sets.filter(|(_, set)| set.implied).max_by_key(|(_, set)| (set.replicas > 0, set.created));
        if let Some((id, set)) = by_number.or(newest_implied) {
            let hash = set.template.labels.iter().filter(|(key, _)| *key == names::POD_TEMPLATE_HASH);
            let labels = deployment.template.labels.iter().chain(hash).collect();
            let template = Arc::new(Template { labels, ..Template::clone(&deployment.template) });
            cluster.update_workload(id, |set| set.template = template);
        }
    }
}

fn set_revisions(cluster: &Cluster, input: &mut Input) {
    let mark = |given: &WorkloadObject| Some((cluster.workload_id(&given.workload.key)?, given.current_label?));
    let marks: FxHashMap<WorkloadId, (Sym, Sym)> = input.workloads.iter().filter_map(mark).collect();
    for pod in input.pods_mut().map(|given| &mut given.pod) {
        let is_outdated = marks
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
    let probes = pod.shape.spec.containers.iter().map(|container| container.probe_delay).max().unwrap_or_default();
    let is_long_unready = match pod.ready_changed {
        UNDATED => pod.phase == Phase::Running,
        since => exported_at - since > probes + LONG_UNREADY,
    };
    given.trouble.is_some() || node.is_ready() && is_long_unready
}
