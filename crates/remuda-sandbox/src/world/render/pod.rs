//! Pods: made from their owner's template, kept up to date, and let go.

use remuda_model::{Finalizers, JobRules, Phase, Pod, PodId, RestartPolicy, Rules, Time, Workload, WorkloadId, names};
use serde_json::{Value, json};

use super::{add_labels, controlled_by, write_admitted};
use crate::json::Json;
use crate::kinds;
use crate::resource::Resource;
use crate::store::{Doc, Store};
use crate::world::events::say;
use crate::world::{Bridge, read};

const OWNERS: &str = "metadata.ownerReferences";

pub(in crate::world) fn finish_pod(pod: &mut Pod, phase: Phase, now: Time) {
    pod.set_ready(false, now);
    (pod.phase, pod.containers_running) = (phase, false);
}

impl Bridge {
    pub(in crate::world) fn render_pod(&mut self, id: PodId, store: &mut Store) {
        let Some(pod) = self.world.cluster().pod(id) else { return };
        let (held, is_shown) = (store.get(Resource::PODS, &pod.key()), self.shown.get(id).is_some());
        let mut document = match held {
            Some(doc) if is_shown => doc.value(),
            // A finalizer holds its namesake.
            Some(_) => return,
            None => self.new_pod(pod, store),
        };
        let was_bound = document.has("spec.nodeName") || !is_shown && self.names_its_node(pod);
        let was_started = document.text("status.phase") != "Pending";
        self.dress_pod(id, pod, &mut document, store);
        let is_hook = document.at("metadata.annotations").get("helm.sh/hook").is_some();
        let containers: Vec<String> =
            document.list("spec.containers").iter().map(|it| it.text("name").to_owned()).collect();
        let doc = store.put(Resource::PODS, document);
        if !is_shown {
            self.report_of_owner(pod.owner, true, &pod.name, store);
            self.make_own_claims(pod, &doc, store);
        }
        if let Some(node) = pod.node.filter(|_| !was_bound) {
            let message = format!("Successfully assigned {} to {node}", pod.key());
            say(store, Some(doc.reference()), names::DEFAULT_SCHEDULER, "Scheduled", &message);
        }
        for name in containers.iter().filter(|_| !was_started && pod.started.is_some()) {
            say(store, Some(doc.reference()), "kubelet", "Started", &format!("Started container {name}"));
        }
        // Helm waits for a hook that is a bare pod to end, as it does for a Job.
        let is_bare = *self.world.cluster().rules_of(pod) == Rules::Bare;
        if is_hook && is_bare && pod.is_healthy() && pod.shape.spec.restart_policy != RestartPolicy::Always {
            self.world.write(|cluster, now| cluster.update_pod(id, |pod| finish_pod(pod, Phase::Succeeded, now)));
        }
        self.shown.insert(id, ());
    }

    /// Watchers see it terminate before it goes.
    pub(in crate::world) fn release_pod(&mut self, id: PodId, last: &Pod, store: &mut Store) {
        let key = last.key();
        let Some(doc) = self.shown.remove(id).and_then(|()| store.get(Resource::PODS, &key)).cloned() else { return };
        self.keep_as_pattern(last.owner, &doc);
        let mut document = doc.value();
        self.dress_pod(id, last, &mut document, store);
        store.put(Resource::PODS, document);
        store.release(Resource::PODS, &key);
    }

    pub(in crate::world) fn keep_as_pattern(&mut self, owner: WorkloadId, doc: &Doc) {
        if self.world.cluster().workload(owner).is_some_and(|owner| owner.implied || owner.rules == Rules::Static) {
            self.patterns.insert(owner, doc.clone());
        }
    }

    /// Brings a pod's document up to date.
    pub(in crate::world) fn dress_pod(&self, id: PodId, pod: &Pod, document: &mut Value, store: &Store) {
        document.fill("metadata.creationTimestamp", self.stamp(pod.created));
        document.set("spec.nodeName", pod.node.map(|node| node.as_str()));
        if let Some(leaving) = pod.leaving.as_ref().filter(|_| pod.is_terminating()) {
            document.fill("metadata.deletionTimestamp", self.stamp(leaving.since + leaving.grace));
            document.fill("metadata.deletionGracePeriodSeconds", leaving.grace.0 / 1000);
        }
        write_finalizers(pod, document);
        self.write_owner(pod, document, store);
        self.write_pod_status(id, pod, document);
        // Kubernetes writes this even when it is null.
        document.list_mut("status.conditions").iter_mut().for_each(|condition| _ = condition.slot("lastProbeTime"));
    }

    /// Follows an adoption or a release.
    fn write_owner(&self, pod: &Pod, document: &mut Value, store: &Store) {
        let Some(owner) = self.world.cluster().workload(pod.owner) else { return };
        let named = document.list(OWNERS).iter().position(|it| it.flag("controller"));
        match (named, &owner.rules) {
            (None, Rules::ReplicaSet | Rules::StatefulSet(_) | Rules::DaemonSet { .. }) => {
                if let Some(doc) = self.doc_of(owner, store) {
                    document.push(OWNERS, controlled_by(doc));
                }
            }
            (Some(place), Rules::Bare)
                if matches!(document.list(OWNERS)[place].text("kind"), "ReplicaSet" | "ReplicationController") =>
            {
                let mut owners = document.list(OWNERS).to_vec();
                owners.remove(place);
                document.set_list(OWNERS, owners);
            }
            _ => {}
        }
    }

    pub(in crate::world) fn doc_of<'a>(&self, workload: &Workload, store: &'a Store) -> Option<&'a Doc> {
        read::home_of(workload.key).and_then(|(resource, key)| store.get(resource, &key))
    }

    fn names_its_node(&self, pod: &Pod) -> bool {
        self.world.cluster().workload(pod.owner).is_some_and(|owner| owner.template.node_name.is_some())
    }

    fn new_pod(&self, pod: &Pod, store: &Store) -> Value {
        let owner = self.world.cluster().workload(pod.owner).filter(|owner| !owner.implied);
        let mut document = match owner.and_then(|owner| self.doc_of(owner, store)) {
            Some(doc) => from_owner(pod, doc, store),
            None => self.like_a_sibling(pod, store),
        };
        document.set("metadata.name", &*pod.name);
        document.set("metadata.namespace", pod.shape.namespace.as_str());
        add_labels(&mut document, "metadata.labels", &pod.shape.labels);
        if let Some(node) = pod.pinned_to {
            let term = json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [*node]}]});
            let affinity = document.slot("spec.affinity.nodeAffinity");
            affinity.set("requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms", json!([term]));
        }
        write_admitted(document.slot("spec"), &pod.shape.spec);
        kinds::complete(Resource::PODS, &mut document, store);
        document
    }

    /// For an owner that is known only from its pods.
    fn like_a_sibling(&self, pod: &Pod, store: &Store) -> Value {
        let shown = self.world.cluster().pods_of(pod.owner).filter(|(id, _)| self.shown.get(*id).is_some());
        let mut siblings = shown.filter_map(|(_, sibling)| store.get(Resource::PODS, &sibling.key()));
        let Some(pattern) = self.patterns.get(&pod.owner).or_else(|| siblings.next()).map(Doc::value) else {
            let containers = pod.shape.spec.containers.iter().map(|it| json!({"name": *it.name, "image": *it.image}));
            return json!({"spec": {"containers": containers.collect::<Value>()}});
        };
        let mut document = json!({});
        document.copy_all(&["spec", "metadata.annotations", "metadata.generateName", OWNERS], &pattern);
        document
            .set_list("metadata.finalizers", pod.finalizers.foreign.iter().map(|name| name.as_str().into()).collect());
        document.unset("spec.nodeName");
        document
    }
}

/// The world knows only the first of those that are not a Job's, and lifts them together.
fn write_finalizers(pod: &Pod, document: &mut Value) {
    const FINALIZERS: &str = "metadata.finalizers";
    let Finalizers { foreign, job_tracking, are_awaited } = pod.finalizers;
    if are_awaited {
        document.set("metadata.deletionGracePeriodSeconds", 0);
    }
    let is_kept = |name: &&str| match *name {
        Finalizers::JOB_TRACKING => job_tracking,
        "foregroundDeletion" | "orphan" => true,
        _ => foreign.is_some() || !are_awaited,
    };
    let mut names: Vec<&str> = document.texts(FINALIZERS).into_iter().filter(is_kept).collect();
    if job_tracking && !names.contains(&Finalizers::JOB_TRACKING) {
        names.push(Finalizers::JOB_TRACKING);
    }
    let names = names.into_iter().map(Value::from).collect();
    document.set_list(FINALIZERS, names);
}

/// A pod of an Indexed Job learns its index from its host name and its environment.
fn write_index(job: &Doc, index: &str, document: &mut Value) {
    let stem = format!("{}-{index}", job.key.name);
    document.set("metadata.generateName", format!("{stem}-"));
    document.set("spec.hostname", stem);
    document.set_entry("metadata.annotations", JobRules::INDEX, index);
    let source =
        json!({"fieldRef": {"apiVersion": "v1", "fieldPath": format!("metadata.labels['{}']", JobRules::INDEX)}});
    for list in ["spec.initContainers", "spec.containers"] {
        for container in document.list_mut(list) {
            if container.list("env").iter().all(|variable| variable.text("name") != "JOB_COMPLETION_INDEX") {
                container.push("env", json!({"name": "JOB_COMPLETION_INDEX", "valueFrom": source}));
            }
        }
    }
}

fn from_owner(pod: &Pod, owner: &Doc, store: &Store) -> Value {
    let whole = owner.value();
    let revised = super::revision::template_of(pod, owner, store);
    let template = revised.as_ref().unwrap_or(whole.at("spec.template"));
    let mut document = json!({"metadata": {"generateName": format!("{}-", owner.key.name), "ownerReferences": [controlled_by(owner)]}});
    document.copy_all(&["spec", "metadata.labels", "metadata.annotations", "metadata.finalizers"], template);
    document.unset("spec.nodeName");
    if let Some(count) = whole.at("metadata.annotations").get(kinds::TEMPLATE_GENERATION) {
        document.set_entry("metadata.labels", "pod-template-generation", count.clone());
    }
    if let Some(index) = pod.shape.labels.get(JobRules::INDEX).filter(|_| owner.resource == Resource::JOBS) {
        write_index(owner, &index, &mut document);
    }
    if owner.resource == Resource::STATEFUL_SETS {
        document.set("spec.hostname", &*pod.name);
        document.set("spec.subdomain", Some(whole.text("spec.serviceName")).filter(|name| !name.is_empty()));
        document.set_entry("metadata.labels", "statefulset.kubernetes.io/pod-name", &*pod.name);
        let names: Vec<&str> =
            whole.list("spec.volumeClaimTemplates").iter().map(|claim| claim.text("metadata.name")).collect();
        let own = names
            .iter()
            .map(|name| json!({"name": name, "persistentVolumeClaim": {"claimName": format!("{name}-{}", pod.name)}}));
        let others = template.list("spec.volumes").iter().filter(|volume| !names.contains(&volume.text("name")));
        document.set_list("spec.volumes", own.chain(others.cloned()).collect());
    }
    document
}
