//! Delete and deletecollection.

use serde_json::{Value, json};

use super::filter::Filter;
use super::{Call, Reply, decode};
use crate::backend::Via;
use crate::json::Json;
use crate::resource::Resource;
use crate::state::{DeleteOptions, State, check_preconditions};
use crate::status::{Cause, Status};

const OPTIONS: &str = "apimachinery.pkg.apis.meta.v1.DeleteOptions";

/// From a body's DeleteOptions, or else from the query.
pub(super) fn options<'a>(call: &'a Call<'_>, body: &'a Value) -> Result<DeleteOptions<'a>, Status> {
    const POLICIES: [&str; 3] = ["Foreground", "Background", "Orphan"];
    let policy = match (body.text("propagationPolicy"), body.at("orphanDependents").as_bool()) {
        ("", Some(true)) => "Orphan",
        ("", Some(false)) => "Background",
        ("", None) => call.request.choice("propagationPolicy", &POLICIES)?,
        (policy, _) if POLICIES.contains(&policy) => policy,
        (other, _) => {
            return Err(call.request.bad_option(Cause::unsupported("propagationPolicy", &other.into(), &POLICIES)));
        }
    };
    let in_query = call.request.parameter("gracePeriodSeconds").parse().ok();
    let dry_run = call.is_dry_run()? || !body.list("dryRun").is_empty();
    Ok(DeleteOptions { policy, grace: body.at("gracePeriodSeconds").as_i64().or(in_query), dry_run })
}

pub(super) fn one(call: &Call<'_>, state: &mut State) -> Result<Reply, Status> {
    let (resource, body) = (call.api.resource, decode::typed(call.request, OPTIONS)?);
    if resource == Resource::NAMESPACES && matches!(call.name, "default" | "kube-system" | "kube-public") {
        return Err(Status::forbidden(resource, call.name, "this namespace may not be deleted"));
    }
    if resource == Resource::PRIORITY_CLASSES && remuda_model::system_priority(call.name).is_some() {
        return Err(Status::forbidden(resource, call.name, "this is a system priority class and cannot be deleted"));
    }
    let doc = call.stored(&state.store)?;
    check_preconditions(&doc, body.at("preconditions"))?;
    state.backend.judge(Via::Delete, &doc)?;
    let (last, gone) = state.delete(&doc, options(call, &body)?, Via::Delete);
    if !gone || matches!(resource, Resource::PODS | Resource::SERVICES | Resource::CLAIMS | Resource::VOLUMES) {
        return Ok(Reply::json(200, &call.view(last)));
    }
    let details = json!({"name": call.name, "group": call.api.group(), "kind": resource.plural(), "uid": doc.uid});
    let status = json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", "details": details});
    Ok(Reply::json(200, &status))
}

pub(super) fn all(call: &Call<'_>, state: &mut State) -> Result<Reply, Status> {
    let (filter, body) = (Filter::of(call)?, decode::typed(call.request, OPTIONS)?);
    let (options, docs) = (options(call, &body)?, state.store.snapshot(call.api.resource));
    let mut items = Vec::new();
    for listed in filter.select(&docs, None) {
        if let Some(doc) = state.store.get(listed.resource, &listed.key).cloned() {
            state.backend.judge(Via::Delete, &doc)?;
            items.push(call.view(state.delete(&doc, options, Via::Delete).0));
        }
    }
    let (kind, metadata) =
        (format!("{}List", call.api.kind), json!({"resourceVersion": state.store.version().to_string()}));
    let list = json!({"kind": kind, "apiVersion": call.api.api_version, "metadata": metadata, "items": items});
    Ok(Reply::json(200, &list))
}
