//! The scale subresource.

use serde_json::{Value, json};

use super::{Call, Reply, decode, write};
use crate::catalog::Api;
use crate::json::Json;
use crate::schema::{Schema, conform};
use crate::state::State;
use crate::status::{Cause, Status};
use crate::table::{Table, selector_text};

const SCALE: &str = "api.autoscaling.v1.Scale";

pub(super) fn answer(call: &Call<'_>, state: &mut State) -> Result<Reply, Status> {
    let old = call.stored(&state.store)?;
    let mut document = call.normal(&old);
    let (current, schema) = (scale_of(&call.api, &document), Schema::named(SCALE));
    let mut wanted = match call.verb() {
        "update" => decode::object(call.request, &schema)?,
        "patch" => write::patched(call, current, &schema)?,
        _ if call.request.header("accept").contains("as=Table") => {
            let table = Table::of_kind("Scale");
            let rows = json!([{"cells": table.cells(&current, state.store.now), "object": current}]);
            let table = json!({"kind": "Table", "apiVersion": "meta.k8s.io/v1", "columnDefinitions": table.definitions(), "rows": rows});
            return Ok(Reply::json(200, &table));
        }
        _ => return Ok(Reply::json(200, &current)),
    };
    conform(&schema, &mut wanted).map_err(Status::bad_request)?;
    call.check_names(&mut wanted)?;
    if wanted.int("spec.replicas") < 0 {
        let cause = Cause::invalid("spec.replicas", wanted.at("spec.replicas"), "must be greater than or equal to 0");
        return Err(Status::invalid(&wanted, &[cause]));
    }
    document.set(path(&call.api, "specReplicasPath", "spec.replicas"), wanted.int("spec.replicas"));
    document.copy("metadata.resourceVersion", &wanted);
    let stored = write::edit(call, state, Some(&old), decode::shallow(document)?)?;
    Ok(Reply::json(200, &scale_of(&call.api, &stored)))
}

fn path<'a>(api: &'a Api, key: &str, built_in: &'a str) -> &'a str {
    api.custom.as_ref().map_or(built_in, |custom| custom.scale.text(key))
}

fn scale_of(api: &Api, document: &Value) -> Value {
    let selector = match &api.custom {
        Some(custom) => document.text(custom.scale.text("labelSelectorPath")).to_owned(),
        None => selector_text(document.at("spec.selector")),
    };
    let mut scale = json!({
        "kind": "Scale", "apiVersion": "autoscaling/v1", "spec": {},
        "status": {"replicas": document.int(path(api, "statusReplicasPath", "status.replicas"))},
    });
    scale
        .set("spec.replicas", Some(document.int(path(api, "specReplicasPath", "spec.replicas"))).filter(|it| *it != 0));
    scale.set("status.selector", Some(selector).filter(|selector| !selector.is_empty()));
    let identity = ["name", "namespace", "uid", "resourceVersion", "creationTimestamp"];
    scale.slot("metadata").copy_all(&identity, document.at("metadata"));
    scale
}
