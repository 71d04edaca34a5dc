//! Gives every pod and workload its owner, and stands in for the owners that are missing.

use std::sync::Arc;

use remuda_model::read::defaults::DAEMON_SET_ROLLING;
use remuda_model::read::{PodObject, WorkloadObject};
use remuda_model::{
    Cluster, Doubt, JobEnd, JobRules, Labels, NodeSelector, NodeTerm, Operator, Phase, PodSpec, Requirement, Rules,
    Selector, Sym, Template, Time, Workload, WorkloadId, WorkloadKey, names,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::assemble::Input;
use crate::doubts::{self, assume};

pub(crate) fn add_workloads(cluster: &mut Cluster, input: &mut Input, start: Time, doubts: &mut Vec<Doubt>) {
    for given in &input.workloads {
        let Workload { key, replicas, .. } = given.workload;
        // The autoscaler of a manifest has acted before time 0.
        let autoscaler = cluster.autoscaler_of(key).filter(|_| !given.exported);
        cluster.set_workload(Workload {
            replicas: autoscaler.map_or(replicas, |it| it.within_limits(replicas)),
            ..given.workload.clone()
        });
    }
    adopt_orphans(input);
    imply_owners_of_pods(cluster, input);
    let mut children: FxHashMap<WorkloadKey, u32> = FxHashMap::default();
    input.workloads.iter().filter_map(|given| given.owner).for_each(|owner| *children.entry(owner).or_default() += 1);
    for WorkloadObject { workload, owner, .. } in &input.workloads {
        // An operator's Deployments and DaemonSets each do a job of their own, and none serves for another.
        let is_a_part =
            |owner: &WorkloadKey| matches!(&*workload.key.kind, "Deployment" | "DaemonSet") && children[owner] > 1;
        link(cluster, workload.key, owner.filter(|owner| !is_a_part(owner)), start);
    }
    for given in input.pods_mut() {
        let owner = given.owner.and_then(|key| cluster.workload_id(&key));
        given.pod.owner = owner.unwrap_or_else(|| cluster.set_workload(given.lone_workload(given.pod.created)));
    }
    for key in &input.cron_jobs {
        if let Some(id) =
            cluster.workload_id(&WorkloadKey { namespace: key.namespace, kind: "CronJob".into(), name: key.name })
        {
            cluster.update_workload(id, |cron_job| cron_job.implied = false);
        }
    }
    doubt_implied(cluster, doubts);
}

/// Between two exported objects, the controller has had its chance.
fn adopt_orphans(input: &mut Input) {
    let mut by_namespace: FxHashMap<Sym, Vec<(WorkloadKey, Selector, bool)>> = FxHashMap::default();
    for WorkloadObject { workload, exported, .. } in &input.workloads {
        by_namespace.entry(workload.key.namespace).or_default().push((
            workload.key,
            workload.selector.clone(),
            *exported,
        ));
    }
    let any_is_new = input.workloads.iter().any(|given| !given.exported);
    let adopter = |namespace: Sym, labels: &Labels, exported: bool, takes: &dyn Fn(WorkloadKey) -> bool| {
        let mut candidates = by_namespace.get(&namespace).filter(|_| any_is_new || !exported)?.iter();
        let found =
            candidates.find(|(key, selector, old)| !(exported && *old) && selector.matches(labels) && takes(*key));
        found.map(|(key, ..)| *key)
    };
    for given in
        input.workloads.iter_mut().filter(|given| given.owner.is_none() && given.workload.key.kind == "ReplicaSet")
    {
        let Workload { key, labels, .. } = &given.workload;
        given.owner = adopter(key.namespace, labels, given.exported, &|key| key.kind == "Deployment");
    }
    for given in input.pods_mut() {
        let pod = &given.pod;
        given.owner = match given.owner {
            // A pod that owns others, as a Spark driver does, is not known to replace them.
            Some(key) if key.is_lone_pod() => None,
            // Only a file written by hand leaves out the ReplicaSet.
            Some(key) if key.kind == "Deployment" => {
                Some(WorkloadKey::new(&key.namespace, "ReplicaSet", &format!("{}-{UNHASHED}", key.name)))
            }
            None if !given.is_static && pod.is_active() => {
                adopter(pod.shape.namespace, &pod.shape.labels, given.exported, &|key| {
                    key.kind != "Deployment" && (key.kind != "StatefulSet" || has_ordinal(&pod.name, key.name))
                })
            }
            named => named,
        };
    }
}

const UNHASHED: &str = "pods";

fn has_ordinal(pod: &str, owner: Sym) -> bool {
    pod.rsplit_once('-').is_some_and(|(stem, ordinal)| owner == stem && ordinal.parse::<u32>().is_ok())
}

fn imply_owners_of_pods(cluster: &mut Cluster, input: &Input) {
    let mut orphans: std::collections::BTreeMap<WorkloadKey, Vec<&PodObject>> = Default::default();
    for given in input.pods() {
        if let Some(key) = given.owner.filter(|key| cluster.workload_id(key).is_none()) {
            orphans.entry(key).or_default().push(given);
        }
    }
    for (key, pods) in orphans {
        let workload = implied_by(key, &pods);
        let (above, created) = (deployment_named_by(&workload), workload.created);
        cluster.set_workload(workload);
        link(cluster, key, above, created);
    }
}

fn implied_by(key: WorkloadKey, pods: &[&PodObject]) -> Workload {
    let sample = pods.iter().max_by_key(|given| (given.pod.is_active(), given.pod.created)).unwrap_or(&pods[0]);
    let count = |wanted: fn(&PodObject) -> bool| pods.iter().filter(|given| wanted(given)).count() as u32;
    let active = count(|given| given.pod.is_active());
    let rules = match key.kind.as_str() {
        "ReplicaSet" | "ReplicationController" => Rules::ReplicaSet,
        "DaemonSet" => Rules::DaemonSet { rolling: Some(DAEMON_SET_ROLLING) },
        "Job" => {
            let succeeded = count(|given| given.pod.phase == Phase::Succeeded);
            let end = (active == 0).then_some(if succeeded > 0 { JobEnd::Complete } else { JobEnd::Failed });
            Rules::Job(JobRules {
                completions: Some(active + succeeded),
                backoff_limit: 6,
                succeeded,
                end,
                ..JobRules::default()
            })
        }
        kind => Rules::LikeForLike {
            keeps_names: matches!(kind, "StatefulSet" | "StrimziPodSet")
                || pods.iter().all(|given| has_ordinal(&given.pod.name, key.name)),
        },
    };
    // A pod that keeps its name is wanted back, and has no successor yet.
    let replicas = match rules {
        Rules::LikeForLike { keeps_names: true } => count(|given| !given.pod.is_finished()),
        _ => active,
    };
    let all_have = |name: Sym, value| pods.iter().all(|given| given.pod.shape.labels.get(name) == Some(value));
    let shared: Labels = sample.pod.shape.labels.iter().filter(|(name, value)| all_have(*name, *value)).collect();
    let created = pods.iter().map(|given| given.pod.created).fold(sample.pod.created, Time::min);
    Workload {
        replicas,
        selector: Selector::of(&shared),
        labels: shared,
        template: Arc::new(sample.template()),
        implied: true,
        ..Workload::new(key, rules, created)
    }
}

/// A Deployment names its ReplicaSets after itself and their template's hash.
fn deployment_named_by(set: &Workload) -> Option<WorkloadKey> {
    let (stem, suffix) = set.key.name.rsplit_once('-').filter(|_| set.key.kind == "ReplicaSet")?;
    let is_hash =
        suffix == UNHASHED || set.template.labels.get(names::POD_TEMPLATE_HASH).is_some_and(|hash| hash == suffix);
    is_hash.then(|| WorkloadKey::new(&set.key.namespace, "Deployment", stem))
}

/// Only a Deployment, or a kind that Remuda does not play, can be above another workload. So there are no rings.
fn link(cluster: &mut Cluster, child: WorkloadKey, owner: Option<WorkloadKey>, created: Time) {
    const LEAVES: [&str; 7] = ["Pod", "Node", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job"];
    let can_own = |owner: &WorkloadKey| {
        !LEAVES.contains(&&*owner.kind) && (owner.kind != "Deployment" || child.kind == "ReplicaSet")
    };
    let (Some(id), Some(key)) = (cluster.workload_id(&child), owner.filter(can_own)) else { return };
    let owner = cluster.workload_id(&key).or_else(|| {
        let Workload { selector, template, labels, annotations, .. } = cluster.workload(id)?.clone();
        let passive = Workload::new(key, Rules::Passive, created);
        Some(cluster.set_workload(Workload { selector, template, labels, annotations, implied: true, ..passive }))
    });
    cluster.update_workload(id, |child| child.owner = owner);
}

/// A DaemonSet's node affinity does not show in its pods, so one that is missing is kept off the nodes that lack them.
pub(crate) fn confine_implied_daemons(cluster: &mut Cluster, input: &Input) {
    let implied = cluster.daemon_sets().filter(|(_, set)| set.implied);
    let mut hosts: FxHashMap<WorkloadId, FxHashSet<Sym>> = implied.map(|(id, _)| (id, FxHashSet::default())).collect();
    for pod in input.pods().map(|given| &given.pod) {
        if let Some(hosts) = hosts.get_mut(&pod.owner) {
            hosts.extend(pod.node.or(pod.pinned_to));
        }
    }
    for (id, hosts) in hosts {
        let Some(template) = cluster.workload(id).map(|set| set.template.clone()) else { continue };
        let lacking = cluster
            .nodes()
            .filter(|(_, node)| !hosts.contains(&node.name) && template.spec.selects(node.name, &node.labels));
        let values: Vec<Sym> = lacking.map(|(_, node)| node.name).collect();
        if values.is_empty() {
            continue;
        }
        let elsewhere = Requirement { key: "metadata.name".into(), operator: Operator::NotIn, values };
        let mut terms = template.spec.required_nodes.clone().map_or(vec![NodeTerm::default()], |required| required.0);
        terms.iter_mut().for_each(|term| term.names.push(elsewhere.clone()));
        let spec = Arc::new(PodSpec { required_nodes: Some(NodeSelector(terms)), ..PodSpec::clone(&template.spec) });
        cluster.update_workload(id, |set| set.template = Arc::new(Template { spec, ..Template::clone(&template) }));
    }
}

fn doubt_implied(cluster: &Cluster, doubts: &mut Vec<Doubt>) {
    let implied = |wanted: fn(&Workload) -> bool| {
        let found = cluster
            .workloads()
            .filter(move |(_, workload)| workload.implied && workload.operator().is_none() && wanted(workload));
        found.map(|(id, _)| id)
    };
    let of_pods = implied(|workload| workload.rules != Rules::Passive && workload.replicas > 0);
    // A ReplicaSet that was left out is no loss beside its Deployment.
    let is_covered = |id: &WorkloadId| cluster.workload(cluster.top_owner(*id)).is_some_and(|top| !top.implied);
    let text = "pods whose owner is missing or of an unknown kind are replaced like for like";
    assume(doubts, doubts::top_keys(cluster, of_pods.filter(|id| !is_covered(id))), text);
    let has_given_child = |id: &WorkloadId| {
        cluster.children(*id).iter().any(|child| cluster.workload(*child).is_some_and(|child| !child.implied))
    };
    let above = implied(|workload| workload.rules == Rules::Passive).filter(has_given_child);
    let text = "owners that are missing or of an unknown kind leave their workloads as they are";
    assume(doubts, doubts::top_keys(cluster, above), text);
}
