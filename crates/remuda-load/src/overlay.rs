//! Manifests that are laid over an export. The export is loaded as it runs, and they are then applied to it.

use std::sync::Arc;

use remuda_document::Value;
use remuda_model::read::{Object, PodObject, WorkloadObject, fingerprint};
use remuda_model::{Cluster, Container, Doubt, PodSpec, Role, Rules, Scope, Template, Time, Workload, WorkloadId};

use crate::assemble::Input;

const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

/// Whether a manifest updates an export, as opposed to taking its place. A Job is deleted and made again.
pub(crate) fn updates(old: &Object, new: &Object) -> bool {
    if let (Object::Karpenter(old), Object::Karpenter(new)) = (old, new) {
        return old.is_exported() && !new.is_exported();
    }
    matches!((old, new), (Object::Workload(old), Object::Workload(new))
        if old.exported && !new.exported && !matches!(new.workload.rules, Rules::Job(_)))
}

/// The fingerprint that a template had before `kubectl rollout restart`, whose mark no manifest has or removes.
pub(crate) fn before_restart(workload: Value) -> Option<u64> {
    let template = workload.get("spec").get("template");
    template.get("metadata").get("annotations").get(RESTARTED_AT).text()?;
    let mut json = template.to_json();
    json.pointer_mut("/metadata/annotations")?.as_object_mut()?.remove(RESTARTED_AT);
    Some(fingerprint(remuda_document::parse("template", &json.to_string()).ok()?.first()?.root()))
}

/// Whether a running pod shows that it was not made from a template. Admission only adds to what a template says.
pub(crate) fn contradicts(template: &PodSpec, given: &PodObject) -> bool {
    let pod = &given.pod.shape.spec;
    let runs = |wanted: &Container| {
        pod.containers.iter().any(|own| {
            // A mirror or a pull-through cache changes what comes before the image's own name.
            (own.name, own.image.rsplit('/').next()) == (wanted.name, wanted.image.rsplit('/').next())
                && (given.is_edited
                    || wanted.requests.iter().all(|(name, amount)| own.requests.get(&name) == Some(amount)))
        })
    };
    let hard_rules = |spec: &PodSpec| {
        let spread = spec.spread.iter().filter(|rule| rule.hard).map(|rule| (rule.topology_key, Some(rule.max_skew)));
        let terms = spec.affinity.required.iter().chain(&spec.anti_affinity.required);
        spread.chain(terms.map(|term| (term.topology_key, None))).collect::<Vec<_>>()
    };
    !template.containers.iter().all(runs)
        || !pod.node_selector.includes(&template.node_selector)
        || given.pod.pinned_to.is_none() && template.required_nodes != pod.required_nodes
        || hard_rules(template) != hard_rules(pod)
}

/// Applies the manifests, once the export's pods are in the cluster. Returns the workloads that have something to roll out.
pub(crate) fn apply(cluster: &mut Cluster, input: &Input, now: Time, doubts: &mut Vec<Doubt>) -> Vec<WorkloadId> {
    let mut changed = Vec::new();
    for manifest in &input.updates {
        let key = manifest.workload.key;
        let Some((id, old)) = cluster.workload_id(&key).and_then(|id| Some((id, cluster.workload(id)?.clone()))) else {
            continue;
        };
        let mut manifest = manifest.clone();
        if let Ok(at) =
            input.workloads.binary_search_by_key(&(key.kind, key), |it| (it.workload.key.kind, it.workload.key))
        {
            keep_injected(cluster, (id, &input.workloads[at].workload), &mut manifest);
        }
        if input.before_restart.get(&key) == Some(&manifest.workload.template.fingerprint) {
            manifest.workload.template = old.template.clone();
        }
        if let Err(fault) = cluster.apply(&Object::Workload(Box::new(manifest)), now) {
            let text = format!("a manifest would be refused, so what runs is judged in its place: {fault}");
            doubts.push(Doubt::unmodelled(
                "refusedManifest",
                text,
                Scope::Workloads(Vec::from_iter(crate::doubts::top_keys(cluster, [id]))),
            ));
        }
        cluster.update_workload(id, |new| new.is_controlled = old.is_controlled);
        let asked = |workload: &Workload| (workload.template.fingerprint, workload.replicas);
        changed.extend((cluster.workload(id).map(asked) != Some(asked(&old))).then(|| cluster.top_owner(id)));
    }
    changed
}

/// The sidecars that something injected into the running pods will be injected into the new ones too.
fn keep_injected(cluster: &Cluster, (id, export): (WorkloadId, &Workload), manifest: &mut WorkloadObject) {
    let mut family = cluster.family(id).into_iter().filter_map(|member| cluster.workload(member));
    let Some(running) = family.rfind(|it| it.template.fingerprint == export.template.fingerprint) else {
        return;
    };
    let new = &mut manifest.workload.template;
    let is_written = |template: &Template, name| template.spec.containers.iter().any(|own| own.name == name);
    let injected = running
        .template
        .spec
        .containers
        .iter()
        .filter(|container| !is_written(&export.template, container.name) && !is_written(new, container.name));
    let injected: Vec<Container> = injected.cloned().collect();
    if !injected.is_empty() {
        let containers = &mut Arc::make_mut(&mut Arc::make_mut(new).spec).containers;
        containers.extend(injected);
        containers.sort_by_key(|container| container.role == Role::Main);
    }
}
