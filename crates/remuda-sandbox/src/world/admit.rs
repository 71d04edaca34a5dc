//! Admission: the model and the engine judge what a client writes, and what a pod is given goes into its document.

use std::sync::Arc;

use remuda_engine::admission::{self, Refusal, Request};
use remuda_model::read::{Object, PodObject};
use remuda_model::{Cluster, Quantity, Shape, Time};
use serde_json::Value;

use super::causes::cause;
use super::read::{self, POOLS};
use super::render::{self, CLAIM_PROTECTION, VOLUME_PROTECTION, protect};
use crate::backend::{Via, Write};
use crate::json::Json;
use crate::kinds;
use crate::resource::Resource;
use crate::status::Status;
use crate::store::{Doc, Store};

const MANY_BUDGETS: &str =
    "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.";
const INGRESS_CLASSES: Resource = Resource("ingressclasses.networking.k8s.io");

pub(super) fn judge(cluster: &Cluster, write: &Write<'_>, document: &mut Value, store: &Store) -> Result<(), Status> {
    let Write { resource, via, old } = *write;
    let name = document.text("metadata.name").to_owned();
    let forbidden = |why: String| Status::forbidden(resource, &name, why);
    match (resource, old) {
        (Resource::CLAIMS, None) => protect(document, CLAIM_PROTECTION),
        (Resource::CLAIMS, Some(old)) => judge_growth(old, document, store).map_err(forbidden)?,
        (Resource::VOLUMES, None) => protect(document, VOLUME_PROTECTION),
        (Resource::INGRESSES, None) => give_ingress_class(document, store),
        (Resource::PRIORITY_CLASSES, _) => judge_default_priority(document, store).map_err(forbidden)?,
        _ => {}
    }
    ask_the_model(cluster, write, document, store)?;
    let namespace = document.text("metadata.namespace");
    let is_rationed = store.list(Resource::QUOTAS, Some(namespace)).next().is_some();
    if old.is_none()
        && is_rationed
        && resource != Resource::PODS
        && kinds::validate(resource, via, old, document).is_empty()
    {
        let (charge, used) = (&kinds::charge(resource, || document.clone()), &kinds::charges_in(namespace, store));
        ask_the_engine(cluster, Request::CreateOther { namespace: namespace.into(), charge, used }, resource, &name)?;
    }
    Ok(())
}

pub(super) fn ask_the_engine(
    cluster: &Cluster,
    request: Request,
    resource: Resource,
    name: &str,
) -> Result<(), Status> {
    admission::judge(cluster, request).map_err(|refusal| match refusal {
        Refusal::Budget { budget, status } => Status::budget_violated(format!(
            "The disruption budget {} needs {} healthy pods and has {} currently",
            budget.name, status.desired_healthy, status.healthy
        )),
        Refusal::ManyBudgets(_) => Status::new(500, "", MANY_BUDGETS),
        Refusal::Webhook { .. } => Status::new(500, "InternalError", format!("Internal error occurred: {refusal}")),
        Refusal::ControlPlane => Status::new(503, "ServiceUnavailable", refusal.to_string()),
        other => Status::forbidden(resource, name, other),
    })
}

fn judge_growth(old: &Value, claim: &Value, store: &Store) -> Result<(), String> {
    let size = |claim: &Value| claim.text("spec.resources.requests.storage").parse::<Quantity>().ok();
    let class = store.find(Resource::STORAGE_CLASSES, "", old.text("spec.storageClassName"));
    let may_grow = || class.is_some_and(|class| class.value().flag("allowVolumeExpansion"));
    if size(claim) > size(old) && old.text("status.phase") == "Bound" && !may_grow() {
        let why = "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must \
                   support resize";
        return Err(why.into());
    }
    Ok(())
}

fn give_ingress_class(ingress: &mut Value, store: &Store) {
    let is_default =
        |class: &&Doc| class.metadata()["annotations"]["ingressclass.kubernetes.io/is-default-class"] == "true";
    if ingress.at("metadata.annotations").get("kubernetes.io/ingress.class").is_none() {
        let newest = store.list(INGRESS_CLASSES, None).filter(is_default).max_by_key(|class| class.created);
        ingress.fill("spec.ingressClassName", newest.map(|class| &*class.key.name));
    }
}

fn judge_default_priority(class: &Value, store: &Store) -> Result<(), String> {
    let is_rival =
        |other: &&Doc| *other.key.name != *class.text("metadata.name") && other.value().flag("globalDefault");
    match store.list(Resource::PRIORITY_CLASSES, None).find(is_rival).filter(|_| class.flag("globalDefault")) {
        Some(other) => {
            Err(format!("PriorityClass {} is already marked as default. Only one default can exist", other.key.name))
        }
        None => Ok(()),
    }
}

fn ask_the_model(cluster: &Cluster, write: &Write<'_>, document: &mut Value, store: &Store) -> Result<(), Status> {
    let Write { resource, via, old } = *write;
    let name = document.text("metadata.name").to_owned();
    let is_same = |path: &str| old.is_some_and(|old| old.at(path) == document.at(path));
    let is_node_status = resource == Resource::NODES && via == Via::Status;
    if read::held_as(resource, &name).is_none() || is_same("spec") && is_same("data") && !is_node_status {
        return Ok(());
    }
    // The server's own rules have the words of Kubernetes, so they go first.
    if !kinds::validate(resource, via, old.filter(|_| resource != Resource::PODS), document).is_empty() {
        return Ok(());
    }
    // What was loaded with faults, such as redacted words, can still be edited.
    let was_faulty = || old.is_some_and(|old| read::as_written(old).is_err());
    let read =
        read::as_written(document).or_else(|faults| if was_faulty() { read::as_stored(document) } else { Err(faults) });
    let mut object = read.map_err(|faults| {
        Status::invalid(document, &faults.iter().map(|fault| cause(fault, document)).collect::<Vec<_>>())
    })?;
    let forbidden = |why: String| Status::forbidden(resource, &name, why);
    match &object {
        Object::Pod(given) if old.is_some() => {
            render::write_tolerations(document.slot("spec"), &given.admitted(cluster.policies()).0.spec);
            return Ok(());
        }
        Object::Pod(given) => {
            let shape = admit_pod(cluster, given, document).map_err(forbidden)?;
            ask_the_engine(cluster, Request::Create(&shape), resource, &name)?;
        }
        Object::Claim(claim) if old.is_none() => {
            let class = cluster.storage().class_of(claim).map(|class| class.name.as_str());
            if !document.has("spec.storageClassName") {
                document.set("spec.storageClassName", class);
            }
        }
        Object::Pools(_) if old.is_none() => {
            let namespace = document.text("metadata.namespace");
            if let Some(other) =
                store.list(POOLS, None).find(|it| *it.key.name == name && it.key.namespace != namespace)
            {
                return Err(forbidden(format!("the namespace {} has a pool of this name", other.key.namespace)));
            }
        }
        _ => {}
    }
    read::keep_fixed_parts(cluster, &mut object, old, document).map_err(forbidden)?;
    let mut trial = cluster.clone();
    // The store refuses a second pod of one name, in its own words.
    if let Object::Pod(given) = &object
        && let Some(namesake) = trial.pod_id(&given.pod.key())
    {
        trial.remove_pod(namesake);
    }
    trial.apply(&object, Time::default()).map_err(forbidden)
}

fn admit_pod(cluster: &Cluster, given: &PodObject, document: &mut Value) -> Result<Arc<Shape>, String> {
    let (policies, spec) = (cluster.policies(), &given.pod.shape.spec);
    if let Some(class) = spec.priority_class.filter(|class| policies.priority_class(*class).is_none()) {
        return Err(format!("no PriorityClass with name {class} was found"));
    }
    if let Some(class) = spec.runtime_class.filter(|class| !policies.runtime_classes.contains_key(class)) {
        return Err(format!("pod rejected: RuntimeClass {:?} not found", class.as_str()));
    }
    let (shape, verdict) = given.admitted(policies);
    verdict?;
    render::write_admitted(document.slot("spec"), &shape.spec);
    Ok(shape)
}
