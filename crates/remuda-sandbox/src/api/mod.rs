//! From a request to its reply.

mod access;
mod decode;
mod delete;
mod discovery;
mod filter;
#[cfg(test)]
mod fuzz;
mod list;
mod metrics;
mod pods;
mod render;
mod request;
mod scale;
#[cfg(test)]
mod tests;
mod tokens;
mod watch;
mod write;

use std::sync::Arc;

use serde_json::Value;

pub(crate) use self::list::Pages;
pub(crate) use self::request::{Chunks, Content, Reply, Request};
pub(crate) use self::watch::Watcher;
use crate::backend::Via;
use crate::catalog::{Api, Catalog};
use crate::json::Json;
use crate::resource::Resource;
use crate::state::{Shared, State};
use crate::status::Status;
use crate::store::{Doc, Store};

/// A request for a resource. The parts that its path lacks are empty.
struct Call<'a> {
    request: &'a Request,
    api: Arc<Api>,
    namespace: &'a str,
    name: &'a str,
    subresource: &'a str,
}

pub(crate) fn answer(request: &Request, shared: &Shared) -> Reply {
    let reply = route(request, shared).unwrap_or_else(Reply::from);
    Reply { warnings: request.warnings.take(), ..reply }
}

fn route(request: &Request, shared: &Shared) -> Result<Reply, Status> {
    let path: Vec<&str> = request.path.iter().map(String::as_str).collect();
    if let Some(account) = &request.account {
        access::confine(account, request, &shared.peek().store)?;
    }
    let (api_version, rest) = match path.as_slice() {
        [probe @ ("healthz" | "livez" | "readyz"), ..] => {
            let text =
                if request.names("verbose") { format!("[+]ping ok\n{probe} check passed\n") } else { "ok".into() };
            return Ok(Reply::bytes("text/plain; charset=utf-8", text.into()));
        }
        ["remuda", "v1", route @ ..] => {
            let command = |state: &mut State| {
                state.backend.command(request.method(), &route.join("/"), &request.body, &mut state.store)
            };
            return Ok(Reply::json(200, &shared.with(command)?));
        }
        ["api", version, rest @ ..] if !rest.is_empty() => (version.to_string(), rest),
        ["apis", group, version, rest @ ..] if !rest.is_empty() => (format!("{group}/{version}"), rest),
        _ => {
            let catalog = shared.peek().catalog.clone();
            return discovery::answer(request, &path, &catalog);
        }
    };
    shared.with(|state| Call::new(request, &api_version, rest, &state.catalog)?.answer(state))
}

impl<'a> Call<'a> {
    fn new(request: &'a Request, api_version: &str, path: &[&'a str], catalog: &Catalog) -> Result<Call<'a>, Status> {
        let (namespace, path) = match path {
            ["namespaces", _, "status" | "finalize"] => ("", path),
            ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (*namespace, rest),
            _ => ("", path),
        };
        let [plural, name, subresource] = [0, 1, 2].map(|index| path.get(index).copied().unwrap_or_default());
        let api = catalog.find(api_version, plural).ok_or_else(Status::no_such_path)?.clone();
        let is_scoped_rightly = if namespace.is_empty() { !api.namespaced || name.is_empty() } else { api.namespaced };
        let is_known = subresource.is_empty() || api.has_subresource(subresource);
        if !is_scoped_rightly || !is_known || (path.len() > 3 && subresource != "proxy") {
            return Err(Status::no_such_path());
        }
        Ok(Call { request, api, namespace, name, subresource })
    }

    fn verb(&self) -> &'static str {
        match (self.request.method(), self.name.is_empty()) {
            ("GET", _) if self.request.flag("watch") && self.subresource.is_empty() => "watch",
            ("GET", true) => "list",
            ("GET", false) => "get",
            ("POST", collection) if collection == self.subresource.is_empty() => "create",
            ("PUT", false) => "update",
            ("PATCH", false) => "patch",
            ("DELETE", true) => "deletecollection",
            ("DELETE", false) => "delete",
            _ => "",
        }
    }

    fn answer(&self, state: &mut State) -> Result<Reply, Status> {
        let verb = self.verb();
        let spans_namespaces = self.api.namespaced && self.namespace.is_empty();
        if !self.api.verbs.iter().any(|each| each == verb) || (spans_namespaces && !matches!(verb, "list" | "watch")) {
            return Err(Status::not_allowed());
        }
        access::authorize(self, &state.store)?;
        if let Some(warning) = self.api.deprecation() {
            self.request.warn(warning);
        }
        match (verb, self.subresource) {
            _ if self.api.group() == "metrics.k8s.io" => metrics::answer(self, state),
            _ if self.api.kind.ends_with("Review") && self.api.custom.is_none() => access::review(self, state),
            ("create", "token") => tokens::issue(self, state),
            (_, "exec" | "attach" | "log" | "portforward" | "proxy") => {
                self.stored(&state.store)?;
                Err(cannot_work(self.subresource))
            }
            ("create", "binding") => pods::bind(self, state),
            ("create", "") if self.api.resource == Resource("bindings") => pods::bind(self, state),
            ("create", "eviction") => pods::evict(self, state),
            (_, "binding" | "eviction") => Err(Status::not_allowed()),
            ("get" | "update" | "patch", "scale") => scale::answer(self, state),
            ("get", _) => list::get(self, state),
            ("list", _) => list::list(self, state),
            ("watch", _) => watch::start(self, state),
            ("create", "") => write::create(self, state),
            ("update", _) => write::update(self, state),
            ("patch", _) => write::patch(self, state),
            ("delete", "") => delete::one(self, state),
            ("deletecollection", _) => delete::all(self, state),
            _ => Err(Status::not_allowed()),
        }
    }

    fn via(&self) -> Via {
        match self.subresource {
            "status" | "approval" => Via::Status,
            "scale" => Via::Scale,
            "ephemeralcontainers" => Via::EphemeralContainers,
            "resize" => Via::Resize,
            "finalize" => Via::Finalize,
            _ => Via::Object,
        }
    }

    /// The namespace, or `None` for all.
    fn scope(&self) -> Option<&'a str> {
        Some(self.namespace).filter(|namespace| !namespace.is_empty())
    }

    fn stored(&self, store: &Store) -> Result<Doc, Status> {
        let doc = store.find(self.api.resource, self.namespace, self.name);
        doc.cloned().ok_or_else(|| Status::not_found(Resource::named(self.api.plural(), self.api.group()), self.name))
    }

    /// A stored document in the version that was asked for.
    fn view(&self, document: Value) -> Value {
        render::view(&self.api, document)
    }

    fn is_dry_run(&self) -> Result<bool, Status> {
        self.request.choice("dryRun", &["All"]).map(|choice| !choice.is_empty())
    }

    /// Makes the names in a body agree with those in the path.
    fn check_names(&self, document: &mut Value) -> Result<(), Status> {
        let (name, namespace) = (document.text("metadata.name"), document.text("metadata.namespace"));
        if !self.name.is_empty() && name != self.name {
            let message = format!("the name of the object ({name}) does not match the name on the URL ({})", self.name);
            return Err(Status::bad_request(message));
        }
        if self.api.namespaced && !namespace.is_empty() && namespace != self.namespace {
            let message = "the namespace of the provided object does not match the namespace sent on the request";
            return Err(Status::bad_request(message));
        }
        document.set("metadata.namespace", self.scope());
        Ok(())
    }
}

fn cannot_work(subresource: &str) -> Status {
    Status::bad_request(match subresource {
        "log" => "pods in a Remuda sandbox are simulated and run no containers, so they have no logs",
        "exec" | "attach" => {
            "pods in a Remuda sandbox are simulated and run no containers, so there is nothing to enter"
        }
        _ => "a Remuda sandbox is simulated and runs no containers, so nothing listens on any port",
    })
}
