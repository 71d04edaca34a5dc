//! What the API server knows about particular kinds: their defaults, first status and rules.

mod charge;
mod defaults;
mod prepare;
mod rules;
mod service;
mod view;
mod warnings;

use remuda_model::Selector;
use serde_json::Value;

pub(crate) use self::charge::{charge, charges_in};
pub(crate) use self::defaults::add_defaults;
pub(crate) use self::prepare::{TEMPLATE_GENERATION, finish, prepare, qos_class};
pub(crate) use self::rules::validate;
pub(crate) use self::view::View;
pub(crate) use self::warnings::{deprecation, warnings};
use crate::backend::Via;
use crate::catalog::{self, Api};
use crate::json::Json;
use crate::resource::Resource;
use crate::schema::conform;
use crate::store::{Doc, Store};

/// Gives a built-in document what a client's create would: `kind`, `apiVersion`, defaults, canonical spelling, a first
/// status and generation, a cluster IP. What it has is kept, and nothing is validated. It costs a few times a `put`.
///
/// A CustomResourceDefinition that is completed and put is established, and its kind is served from then on.
pub(crate) fn complete(resource: Resource, document: &mut Value, store: &Store) {
    let Some(api) = catalog::built_in(resource) else { return };
    document.set("apiVersion", api.api_version.as_str());
    document.set("kind", api.kind.as_str());
    let mut completed = document.clone();
    if conform(&api.schema, &mut completed).is_ok() {
        add_defaults(&api.schema, &mut completed);
        prepare(resource, None, &mut completed, store);
        finish(api, None, &mut completed);
        if conform(&api.schema, &mut completed).is_ok() {
            *document = completed;
        }
    }
}

impl Store {
    pub(crate) fn put_complete(&mut self, resource: Resource, mut document: Value) -> Doc {
        complete(resource, &mut document, self);
        self.put(resource, document)
    }

    /// Names, completes and stores a document, unless there is one of that name.
    pub(crate) fn provide(&mut self, resource: Resource, namespace: &str, name: &str, mut document: Value) {
        if self.find(resource, namespace, name).is_none() {
            document.set("metadata.name", name);
            document.set("metadata.namespace", namespace);
            self.put_complete(resource, document);
        }
    }
}

/// The parts that a subresource may write.
fn writable(api: &Api, via: Via) -> &'static [&'static str] {
    match via {
        Via::Status if matches!(api.resource, Resource::PODS | Resource::NODES) => {
            &["status", "metadata.annotations", "metadata.labels"]
        }
        Via::Status if api.custom.is_none() => &["status", "metadata.annotations"],
        Via::Status => &["status"],
        Via::EphemeralContainers => &["spec.ephemeralContainers"],
        Via::Resize => &["spec.containers", "spec.initContainers"],
        Via::Finalize => &["spec.finalizers"],
        _ => &[],
    }
}

/// Undoes what a write may not change: the status, or through a subresource all else. A new `old` has no uid.
pub(crate) fn confine(api: &Api, via: Via, old: &Value, mut document: Value) -> Value {
    const IDENTITY: [&str; 6] =
        ["apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.uid", "metadata.resourceVersion"];
    if let writable @ [_, ..] = writable(api, via) {
        let mut confined = old.clone();
        writable.iter().chain(&IDENTITY).for_each(|path| confined.copy(path, &document));
        return confined;
    }
    if api.has_subresource("status") {
        document.copy("status", old);
    }
    if api.resource == Resource::NAMESPACES && old.has("metadata.uid") {
        document.copy("spec.finalizers", old);
    }
    document
}

/// Only a new Node keeps the status that it is sent with. Nobody owns that status, so no later apply withdraws it.
pub(crate) fn first_status(api: &Api, is_new: bool, document: &Value) -> Option<Value> {
    document.get("status").filter(|_| is_new && api.resource == Resource::NODES).cloned()
}

/// A LabelSelector, unless it is malformed.
pub(crate) fn selector(written: &Value) -> Option<Selector> {
    crate::table::selector_text(written).parse().ok()
}
