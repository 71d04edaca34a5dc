//! Create, update and patch: one path from a document to the store.

use serde_json::{Value, json};

use super::access::User;
use super::decode::{self, normalize};
use super::{Call, Reply};
use crate::backend::{Via, Write};
use crate::json::Json;
use crate::limits::LARGEST_BODY;
use crate::patch::apply::Apply;
use crate::patch::ownership::{self, Manager};
use crate::resource::Resource;
use crate::schema::{self, Schema, custom};
use crate::state::State;
use crate::status::{Cause, Status};
use crate::store::{self, Doc, Store};
use crate::{catalog, clock, kinds, patch};

/// The parts of the metadata that only the server sets.
const SERVERS_OWN: [&str; 6] =
    ["uid", "creationTimestamp", "generation", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink"];

pub(super) fn create(call: &Call<'_>, state: &mut State) -> Result<Reply, Status> {
    let mut document = call.body()?;
    if call.api.resource == Resource("certificatesigningrequests.certificates.k8s.io") {
        let requester = User::of(call.request).to_json();
        document.slot("spec").copy_all(&["username", "groups"], &requester);
    }
    Ok(Reply::json(201, &edit(call, state, None, document)?))
}

pub(super) fn update(call: &Call<'_>, state: &mut State) -> Result<Reply, Status> {
    let mut document = call.body()?;
    let old = match call.stored(&state.store) {
        Err(_) if matches!(call.api.resource, Resource::LEASES | Resource::EVENTS | Resource::ENDPOINTS) => {
            document.unset("metadata.resourceVersion");
            return Ok(Reply::json(201, &edit(call, state, None, document)?));
        }
        found => found?,
    };
    if call.api.custom.is_some() && !document.has("metadata.resourceVersion") {
        let cause = Cause::invalid("metadata.resourceVersion", &json!(0), "must be specified for an update");
        return Err(Status::invalid(&document, &[cause]));
    }
    Ok(Reply::json(200, &edit(call, state, Some(&old), document)?))
}

pub(super) fn patch(call: &Call<'_>, state: &mut State) -> Result<Reply, Status> {
    if !call.api.patch_types().contains(&call.request.media_type()) {
        return Err(decode::unsupported_media(call.api.patch_types()));
    }
    if call.request.media_type() == patch::APPLY {
        return apply(call, state);
    }
    let old = call.stored(&state.store)?;
    let mut document = patched(call, call.view(old.value()), &call.api.schema)?;
    call.accept(&mut document, |why| {
        let patch = String::from_utf8_lossy(&call.request.body);
        Status::invalid(&json!({}), &[Cause::invalid("patch", &patch.as_ref().into(), &why)])
    })?;
    Ok(Reply::json(200, &edit(call, state, Some(&old), document)?))
}

/// Carries out the patch in the request. An apply counts as a merge.
pub(super) fn patched(call: &Call<'_>, mut document: Value, schema: &Schema) -> Result<Value, Status> {
    match call.request.media_type() {
        patch::JSON => patch::json_patch(&mut document, decode::json_body(call.request)?)?,
        patch::APPLY => json_patch::merge(&mut document, &decode::object(call.request, schema)?),
        media_type @ (patch::MERGE | patch::STRATEGIC) => match decode::json_body(call.request)? {
            body if !body.is_object() => return Err(Status::bad_request("error decoding patch: it is not an object")),
            body if media_type == patch::MERGE => json_patch::merge(&mut document, &body),
            body => patch::strategic_merge(&mut document, &body, schema).map_err(|why| Status::new(500, "", why))?,
        },
        _ => return Err(decode::unsupported_media(call.api.patch_types())),
    }
    decode::shallow(document)
}

fn apply(call: &Call<'_>, state: &mut State) -> Result<Reply, Status> {
    let (api, request) = (&call.api, call.request);
    if request.parameter("fieldManager").is_empty() {
        return Err(request.bad_option(Cause::required("fieldManager", "is required for apply patch")));
    }
    let old = if call.via() == Via::Object { call.stored(&state.store).ok() } else { Some(call.stored(&state.store)?) };
    let mut intent = decode::object(request, &api.schema)?;
    if !intent.unset("metadata.managedFields").is_null() {
        return Err(Status::bad_request("metadata.managedFields must be nil"));
    }
    intent.fill("metadata.name", call.name);
    call.check_kind(&mut intent)?;
    call.check_names(&mut intent)?;
    let refusal = |why: String| {
        let object = format!("{}/{}; {}/{}, Kind={}", call.namespace, call.name, api.group(), api.version(), api.kind);
        Status::new(500, "", format!("failed to create typed patch object ({object}): {why}"))
    };
    let mut whole = intent.clone();
    if let Some(unknown) = normalize(api, &mut whole).map_err(refusal)?.first() {
        return Err(refusal(format!(".{unknown}: field not declared in schema")));
    }
    intent = kinds::confine(api, call.via(), &json!({}), intent);
    let live = old.as_ref().map_or_else(|| json!({}), |old| call.normal(old));
    let apply = Apply { schema: &api.schema, manager: call.manager(&state.store), force: request.flag("force") };
    let mut document = apply.run(&live, &intent, |merged| normalize(api, merged).map(drop).map_err(refusal))?;
    if let Some(status) = kinds::first_status(api, old.is_none(), &whole) {
        document.set("status", status);
    }
    let stored = save(call, state, old.as_ref().map(|doc| (doc, live)), document)?;
    Ok(Reply::json(if old.is_some() { 200 } else { 201 }, &stored))
}

/// Writes a document, whose writer comes to own what it changed. Returns what was stored.
pub(super) fn edit(call: &Call<'_>, state: &mut State, old: Option<&Doc>, document: Value) -> Result<Value, Status> {
    let old = old.map(|doc| (doc, call.normal(doc)));
    let mut empty = json!({});
    if call.api.custom.is_none() {
        schema::conform(&call.api.schema, &mut empty).map_err(Status::internal)?;
    }
    let before = old.as_ref().map_or(&empty, |(_, value)| value);
    let first_status = kinds::first_status(&call.api, old.is_none(), &document);
    let mut document = kinds::confine(&call.api, call.via(), before, document);
    ownership::record_update(before, &mut document, &call.api.schema, &call.manager(&state.store));
    if let Some(status) = first_status {
        document.set("status", status);
    }
    save(call, state, old, document)
}

fn save(call: &Call<'_>, state: &mut State, old: Option<(&Doc, Value)>, document: Value) -> Result<Value, Status> {
    let (resource, via, dry_run) = (call.api.resource, call.via(), call.is_dry_run()?);
    let mut document = call.api.view.store(document);
    let (old_doc, old) = old.map(|(doc, value)| (doc, call.api.view.store(value))).unzip();
    match &old {
        Some(old) => continue_metadata(resource, old, &mut document)?,
        None => begin_metadata(call, &mut document, &state.store)?,
    }
    let mut causes = kinds::prepare(resource, old.as_ref(), &mut document, &state.store);
    state.backend.admit(&Write { resource, via, old: old.as_ref() }, &mut document, &state.store)?;
    if let Some(custom) = &call.api.custom {
        custom::validate(&custom.schema, &document, "", &mut causes);
    } else if let Some(stored) = catalog::built_in(resource) {
        schema::conform(&stored.schema, &mut document).map_err(Status::internal)?;
    }
    kinds::finish(&call.api, old.as_ref(), &mut document);
    causes.extend(kinds::validate(resource, via, old.as_ref(), &document));
    if !causes.is_empty() {
        return Err(Status::invalid(&document, &causes));
    }
    kinds::warnings(resource, old.as_ref(), &document).iter().for_each(|warning| call.request.warn(warning));
    if old.is_none() && state.store.get(resource, &document.key()).is_some() {
        return Err(Status::already_exists(resource, document.text("metadata.name")));
    }
    if document.to_string().len() > LARGEST_BODY {
        return Err(Status::too_large(format!("limit is {LARGEST_BODY}")));
    }
    if let Some(doc) = old_doc.filter(|_| old.is_some_and(|old| ownership::same_but_for_times(&old, &document))) {
        return Ok(call.view(doc.value()));
    }
    if !dry_run && let Some(stored) = state.commit(resource, via, document.clone()) {
        document.set("metadata.resourceVersion", stored.version.to_string());
    }
    Ok(call.view(document))
}

fn begin_metadata(call: &Call<'_>, document: &mut Value, store: &Store) -> Result<(), Status> {
    let resource = call.api.resource;
    let metadata = document.slot("metadata");
    metadata.unset_all(&SERVERS_OWN);
    metadata.set("uid", store::new_uid());
    metadata.set("creationTimestamp", clock::stamp(store.now));
    let prefix: String = metadata.text("generateName").chars().take(58).collect();
    while !prefix.is_empty() && !metadata.has("name") {
        let name = format!("{prefix}{}", store::suffix(store::random().draw()));
        metadata.set("name", store.find(resource, call.namespace, &name).is_none().then_some(name));
    }
    if let Some(namespace) = call.scope() {
        let found = store.find(Resource::NAMESPACES, "", namespace);
        if found.ok_or_else(|| Status::not_found(Resource::NAMESPACES, namespace))?.deleting {
            let why = format!("unable to create new content in namespace {namespace} because it is being terminated");
            let message = format!("namespace {namespace} is being terminated");
            let cause = Cause { reason: "NamespaceTerminating", field: "metadata.namespace".to_owned(), message };
            return Err(Status::forbidden(resource, metadata.text("name"), why).because(&[cause]));
        }
    }
    if store.find(Resource::DEFINITIONS, "", resource.0).is_some_and(|definition| definition.deleting) {
        let message = "create not allowed while custom resource definition is terminating";
        return Err(Status::new(405, "MethodNotAllowed", message));
    }
    // A saved copy can be made again under another name, as upstream allows for custom resources.
    if !matches!(metadata.unset("resourceVersion").text(""), "" | "0")
        && call.api.custom.is_none()
        && !call.is_dry_run()?
    {
        return Err(Status::new(500, "", "resourceVersion should not be set on objects to be created"));
    }
    Ok(())
}

fn continue_metadata(resource: Resource, old: &Value, document: &mut Value) -> Result<(), Status> {
    let (old, metadata) = (old.at("metadata"), document.slot("metadata"));
    metadata.fill("resourceVersion", old.text("resourceVersion"));
    metadata.fill("uid", old.text("uid"));
    let conflict = |why: &str| Err(Status::conflict(resource, old.text("name"), why));
    if metadata.text("uid") != old.text("uid") {
        let (wanted, held) = (metadata.text("uid"), old.text("uid"));
        return conflict(&format!("Precondition failed: UID in precondition: {wanted}, UID in object meta: {held}"));
    }
    if metadata.text("resourceVersion") != old.text("resourceVersion") {
        return conflict("the object has been modified; please apply your changes to the latest version and try again");
    }
    metadata.copy_all(&SERVERS_OWN, old);
    Ok(())
}

impl Call<'_> {
    /// A stored document as the client's own would be spelt. The backend's writes may lack defaults.
    pub(super) fn normal(&self, doc: &Doc) -> Value {
        let mut document = self.view(doc.value());
        if normalize(&self.api, &mut document).is_ok() { document } else { self.view(doc.value()) }
    }

    fn manager(&self, store: &Store) -> Manager<'_> {
        let program = self.request.header("user-agent").split('/').next().unwrap_or_default();
        let name = [self.request.parameter("fieldManager"), program].into_iter().find(|name| !name.is_empty());
        Manager {
            name: name.unwrap_or("unknown"),
            api_version: &self.api.api_version,
            subresource: self.subresource,
            time: clock::stamp(store.now),
        }
    }
}
