//! Names, labels, annotations, owners and finalizers.

use serde_json::Value;

use super::field::Field;
use super::names::Form;
use crate::json::Json;
use crate::resource::Resource;
use crate::status::Cause;

const MOST_ANNOTATION_BYTES: usize = 256 << 10;

pub(super) fn check(resource: Resource, old: Option<&Value>, metadata: &Field<'_>) {
    let form = match (resource, resource.group()) {
        (Resource::NAMESPACES | Resource::STATEFUL_SETS, _) => Form::Label,
        (Resource::SERVICES, _) => Form::Service,
        (Resource::EVENTS | Resource::BUDGETS | Resource("ipaddresses.networking.k8s.io"), _)
        | (_, "rbac.authorization.k8s.io" | "certificates.k8s.io" | "apiregistration.k8s.io") => Form::Segment,
        _ => Form::Subdomain,
    };
    if old.is_none() {
        metadata.at("name").require("name or generateName is required").spelt_as(form);
    }
    metadata.at("labels").labels();
    check_annotations(&metadata.at("annotations"));
    for owner in metadata.value.list("ownerReferences") {
        for key in ["apiVersion", "kind", "name", "uid"].into_iter().filter(|key| owner.text(key).is_empty()) {
            let path = format!("metadata.ownerReferences.{key}");
            metadata.report(Cause::invalid(path, &owner[key], "must not be empty"));
        }
    }
    let held = old.map_or(&[][..], |old| old.list("metadata.finalizers"));
    let added: Vec<Field> =
        metadata.at("finalizers").items().into_iter().filter(|it| !held.contains(it.value)).collect();
    for finalizer in added.iter().filter(|_| resource.group().is_empty()) {
        let is_standard = matches!(finalizer.text(), "kubernetes" | "orphan" | "foregroundDeletion");
        let why = "name is neither a standard finalizer name nor is it fully qualified";
        finalizer.refuse_if(!is_standard && !finalizer.text().contains('/'), why);
    }
    let names = added.iter().map(|it| it.value.to_string()).collect::<Vec<_>>().join(", ");
    let is_late = !added.is_empty() && old.is_some_and(|old| old.has("metadata.deletionTimestamp"));
    let why = "no new finalizers can be added if the object is being deleted";
    metadata.at("finalizers").forbid_if(is_late, &format!("{why}, found new finalizers []string{{{names}}}"));
}

pub(super) fn check_annotations(annotations: &Field<'_>) {
    let entries = || annotations.value.entries("");
    entries().for_each(|(key, _)| annotations.check(Form::LabelKey, &key.to_lowercase()));
    if entries().map(|(key, value)| key.len() + value.text("").len()).sum::<usize>() > MOST_ANNOTATION_BYTES {
        annotations.report(Cause::too_long(&annotations.path, MOST_ANNOTATION_BYTES));
    }
}
