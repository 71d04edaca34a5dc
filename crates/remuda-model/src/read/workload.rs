//! What all the controllers of pods have in common.

use crate::Profile;
use std::sync::Arc;

use remuda_document::{Diagnostic, Value};

use super::check::{Check, kept_annotations};
use super::fields::{Fields, OF_POD_SPEC, OF_WORKLOAD_SPEC};
use super::fingerprint::unredacted_fingerprint;
use super::metadata::{METADATA, Metadata};
use super::pod_spec::{WholeSpec, pod_spec};
use super::selectors::selector;
use super::{Sharing, WorkloadObject, rules};
use crate::{Labels, MOST_PODS, RestartPolicy, Rules, Selector, Sym, Template, Workload, WorkloadKey};

const JOB_NAME: &str = "batch.kubernetes.io/job-name";

static TEMPLATE: Fields = Fields::closed("metadata spec").with_strays(&[
    (OF_POD_SPEC, "in template.spec"),
    ("labels annotations", "in template.metadata"),
    (OF_WORKLOAD_SPEC, "beside template"),
]);

pub(super) fn workload(
    check: &mut Check,
    object: Value,
    metadata: &Metadata,
    (kind, api_version): (&str, Option<&str>),
    sharing: &Sharing,
) -> WorkloadObject {
    let spec = check.section(object, "spec", rules::fields_of(kind));
    let key = WorkloadKey { namespace: metadata.namespace, kind: kind.into(), name: metadata.name() };
    let mut workload = Workload::new(key, rules::read(check, object, key, api_version), metadata.created);
    let given_replicas = match workload.rules {
        Rules::DaemonSet { .. } => None,
        Rules::Job(_) => replicas(check, spec.get("parallelism")),
        _ => replicas(check, spec.get("replicas")),
    };
    workload.replicas = given_replicas.unwrap_or(1);
    workload.labels = check.labels(metadata.value.get("labels"));
    workload.min_ready = check.seconds(spec.get("minReadySeconds")).unwrap_or_default();
    workload.annotations = profile_annotations(check, metadata.value);
    profile_annotations(check, spec.get("template").get("metadata"));
    if spec.get("template").get("spec").exists() {
        let mut template = template(check, object, key, sharing);
        workload.selector = own_selector(check, spec, key, api_version, &mut template.labels);
        workload.template = Arc::new(template);
    } else if check.faults.is_empty() {
        let fault = Diagnostic::error(format!("{kind} {} has no spec.template.spec", key.name)).at(spec.key_place());
        check.report(|| fault.hint(PATCH_HINT));
    }
    let status = object.get("status");
    let is_observed = status.get("observedGeneration").as_i64() >= metadata.value.get("generation").as_i64();
    let rollout = metadata.annotation("deployment.kubernetes.io/revision").text().map(Sym::from);
    let owner = metadata.owner(check);
    workload.is_controlled = owner.is_some();
    WorkloadObject {
        owner,
        exported: check.exported,
        sets_replicas: given_replicas.is_some(),
        current_label: current_label(kind, metadata, status),
        rollout: rollout.filter(|_| check.exported && is_observed && spec.get("paused").as_bool() != Some(true)),
        workload,
    }
}

const PATCH_HINT: &str = "if this file is a kustomize patch, render its folder with -k in place of -f";

/// The limit is a rehearsal's, so the loader holds exports to it.
pub(super) fn replicas(check: &mut Check, value: Value) -> Option<u32> {
    let count: u64 = check.integer(value)?;
    if count > MOST_PODS.into() {
        check.refuse(value, format!("{count} is more than Remuda's limit of {MOST_PODS} pods"));
    }
    Some(count.min(i32::MAX as u64) as u32)
}

fn template(check: &mut Check, workload: Value, owner: WorkloadKey, sharing: &Sharing) -> Template {
    let value = workload.get("spec").get("template");
    check.fields(value, &TEMPLATE);
    let metadata = check.section(value, "metadata", &METADATA);
    let WholeSpec { spec, claims, ephemeral_claims, node_name, gated } =
        pod_spec(check, value.get("spec"), owner.namespace);
    let policy = value.get("spec").get("restartPolicy");
    match (owner.kind == "Job", spec.restart_policy == RestartPolicy::Always) {
        (true, true) => check.refuse(policy, "a Job's pods need the restartPolicy OnFailure or Never"),
        (false, false) => check.refuse(policy, format!("a {}'s pods need the restartPolicy Always", owner.kind)),
        _ => {}
    }
    Template {
        labels: check.labels(metadata.get("labels")),
        annotations: kept_annotations(metadata),
        spec: sharing.spec(spec),
        claims,
        ephemeral_claims,
        node_name,
        gated,
        flags: value.get("spec").get("containers").items().find_map(super::controller_flags),
        finalizer: super::pod::finalizers(metadata).foreign,
        fingerprint: unredacted_fingerprint(workload),
    }
}

/// With its old defaults. A Job's pods also get the labels that tie them to it.
fn own_selector(
    check: &mut Check,
    spec: Value,
    key: WorkloadKey,
    api_version: Option<&str>,
    labels: &mut Labels,
) -> Selector {
    let value = spec.get("selector");
    let is_old_kind = key.kind == "ReplicationController";
    let faults_before = check.faults.len();
    let given = if is_old_kind {
        Some(Selector::of(&check.labels(value))).filter(|selector| !selector.is_empty())
    } else {
        selector(check, value)
    };
    let selector = match given {
        Some(given) => given,
        None if key.kind == "Job" => {
            *labels = labels.with("job-name", key.name).with(JOB_NAME, key.name);
            Selector::of(&Labels::default().with(JOB_NAME, key.name))
        }
        None if is_old_kind || api_version.is_none_or(|version| version.ends_with("/v1beta1")) => Selector::of(labels),
        None => {
            let fault = Diagnostic::error(format!("{} {} has no spec.selector", key.kind, key.name));
            check.report(|| fault.at(spec.key_place()).hint(PATCH_HINT));
            return Selector::default();
        }
    };
    if check.faults.len() > faults_before {
        return selector;
    }
    if selector.is_empty() {
        check.refuse(value, "the selector is empty, so it would take every pod of the namespace");
    } else if let Some(unmet) = selector.0.iter().find(|wanted| !wanted.matches(labels) && !check.exported) {
        check.refuse(value, format!("selects {unmet}, which the template's labels do not match"));
    }
    selector
}

fn current_label(kind: &str, metadata: &Metadata, status: Value) -> Option<(Sym, Sym)> {
    let (label, value) = match kind {
        "StatefulSet" => ("controller-revision-hash", status.get("updateRevision")),
        // After a rollback, pods of an earlier generation are up to date again.
        "DaemonSet"
            if status.get("updatedNumberScheduled").as_i64() < status.get("currentNumberScheduled").as_i64() =>
        {
            ("pod-template-generation", metadata.annotation("deprecated.daemonset.template.generation"))
        }
        _ => return None,
    };
    Some((label.into(), Sym::passing(value.text()?)))
}

/// Those that are fields of a profile, checked.
pub(super) fn profile_annotations(check: &mut Check, metadata: Value) -> Labels {
    let given = metadata.get("annotations").entries().filter(|(key, _)| Profile::ANNOTATIONS.contains(key));
    let sound = given.filter_map(|(key, value)| {
        let (text, mut profile) = (value.text()?, Profile::NONE);
        profile.set(key, text).map_err(|why| check.for_verdicts(|check| check.fail(value, why))).ok()?;
        Some((key, text))
    });
    sound.collect()
}
