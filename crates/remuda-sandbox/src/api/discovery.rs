//! What the server says of itself: its version, groups, resources and OpenAPI.

use std::cmp::Reverse;

use serde_json::{Map, Value, json};

use super::{Reply, Request};
use crate::catalog::{Api, Catalog};
use crate::json::Json;
use crate::schema::openapi;
use crate::status::Status;

/// The release whose API is served.
pub(crate) const KUBERNETES_VERSION: &str = "v1.34.3";
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
/// A short name or plural that several groups have means that of the first.
const FIRST_GROUPS: [&str; 6] = ["", "apiregistration.k8s.io", "apps", "events.k8s.io", "autoscaling", "batch"];

struct Group<'a> {
    name: &'a str,
    /// The preferred one first. None is empty.
    versions: Vec<Vec<&'a Api>>,
}

pub(super) fn answer(request: &Request, path: &[&str], catalog: &Catalog) -> Result<Reply, Status> {
    if request.method() != "GET" {
        return Err(Status::not_allowed());
    }
    let groups = groups(catalog);
    let (core, named) = groups.split_at(1);
    let versions = || groups.iter().flat_map(|group| &group.versions);
    let at = |root: &[&str]| versions().find(|apis| apis[0].root() == root.join("/")).ok_or_else(Status::no_such_path);
    let document = match path {
        ["api" | "apis"] if request.header("accept").contains("v=v2;as=APIGroupDiscoveryList") => {
            let items: Value = if path == ["api"] { core } else { named }.iter().map(aggregated).collect();
            let list = json!({"kind": "APIGroupDiscoveryList", "apiVersion": "apidiscovery.k8s.io/v2", "metadata": {}, "items": items});
            return Ok(Reply { media_type: AGGREGATED, ..Reply::json(200, &list) });
        }
        [] => json!({"paths": ["/api", "/apis", "/healthz", "/livez", "/openapi/v3", "/readyz", "/version"]}),
        ["version"] => json!({
            "major": "1", "minor": KUBERNETES_VERSION.split('.').nth(1), "gitVersion": format!("{KUBERNETES_VERSION}+remuda"),
            "gitCommit": "", "gitTreeState": "", "buildDate": "", "goVersion": "", "compiler": "", "platform": "linux/amd64",
        }),
        ["api"] => json!({"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": []}),
        ["apis"] => {
            json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": named.iter().map(api_group).collect::<Value>()})
        }
        ["apis", name] => api_group(named.iter().find(|group| group.name == *name).ok_or_else(Status::no_such_path)?),
        // The empty protobuf document: clients then validate nothing themselves, and use version 3.
        ["openapi", "v2"] if request.header("accept").contains("protobuf") => {
            return Ok(Reply::bytes("application/octet-stream", Vec::new()));
        }
        ["openapi", "v2"] => {
            json!({"swagger": "2.0", "info": {"title": "Kubernetes", "version": KUBERNETES_VERSION}, "paths": {}})
        }
        ["openapi", "v3"] => {
            let entry = |root: String| (root.clone(), json!({"serverRelativeURL": format!("/openapi/v3/{root}")}));
            json!({"paths": versions().map(|apis| entry(apis[0].root())).collect::<Map<_, _>>()})
        }
        ["openapi", "v3", root @ ..] => openapi::document(at(root)?.iter().copied()),
        root => resource_list(at(root)?),
    };
    Ok(Reply::json(200, &document))
}

fn groups(catalog: &Catalog) -> Vec<Group<'_>> {
    let mut apis: Vec<&Api> = catalog.all().map(AsRef::as_ref).collect();
    apis.sort_by_cached_key(|&api| {
        let rank = FIRST_GROUPS.iter().position(|first| *first == api.group()).unwrap_or(FIRST_GROUPS.len());
        let is_built_in =
            catalog.all().find(|other| other.group() == api.group()).is_some_and(|it| it.custom.is_none());
        (rank, !is_built_in, api.group(), Reverse(maturity(api.version())), api.version())
    });
    let groups = apis.chunk_by(|a, b| a.group() == b.group()).map(|apis| Group {
        name: apis[0].group(),
        versions: apis.chunk_by(|a, b| a.version() == b.version()).map(<[_]>::to_vec).collect(),
    });
    groups.collect()
}

/// `v2` is above `v1`, which is above `v2beta1`, which is above `v2alpha2`.
fn maturity(version: &str) -> Option<(u8, u32, u32)> {
    let numbers = version.strip_prefix('v')?;
    let staged =
        [(0, "alpha"), (1, "beta")].into_iter().find_map(|(rank, word)| Some((rank, numbers.split_once(word)?)));
    let (stage, (major, minor)) = staged.unwrap_or((2, (numbers, "0")));
    Some((stage, major.parse().ok()?, minor.parse().ok()?))
}

fn api_group(group: &Group<'_>) -> Value {
    let version = |apis: &Vec<&Api>| json!({"groupVersion": apis[0].api_version, "version": apis[0].version()});
    let versions: Value = group.versions.iter().map(version).collect();
    json!({"kind": "APIGroup", "apiVersion": "v1", "name": group.name, "preferredVersion": versions[0], "versions": versions})
}

/// The kind that a subresource speaks, and its verbs.
fn subresource(api: &Api, name: &str) -> (Value, &'static [&'static str]) {
    let kind = |group: &str, version: &str, kind: &str| json!({"group": group, "version": version, "kind": kind});
    let own = kind(api.group(), api.version(), &api.kind);
    match name {
        "scale" => (kind("autoscaling", "v1", "Scale"), &["get", "patch", "update"]),
        "eviction" => (kind("policy", "v1", "Eviction"), &["create"]),
        "binding" => (kind("", "v1", "Binding"), &["create"]),
        "token" => (kind("authentication.k8s.io", "v1", "TokenRequest"), &["create"]),
        "exec" | "attach" | "portforward" | "proxy" => (own, &["create", "get"]),
        "log" => (own, &["get"]),
        "finalize" => (own, &["update"]),
        _ => (own, &["get", "patch", "update"]),
    }
}

fn resource_list(apis: &[&Api]) -> Value {
    let mut list = json!({"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": apis[0].api_version});
    for api in apis {
        let main = json!({
            "name": api.plural(), "singularName": api.singular, "namespaced": api.namespaced, "kind": api.kind,
            "verbs": api.verbs, "shortNames": api.short_names, "categories": api.categories,
        });
        list.push("resources", main);
        for name in &api.subresources {
            let (mut entry, verbs) = subresource(api, name);
            entry.set("name", format!("{}/{name}", api.plural()));
            entry.set("singularName", "");
            entry.set("namespaced", api.namespaced);
            entry.set("verbs", verbs);
            list.push("resources", entry);
        }
    }
    list
}

fn aggregated(group: &Group<'_>) -> Value {
    let resource = |api: &&Api| {
        let subresources = api.subresources.iter().map(|name| {
            let (kind, verbs) = subresource(api, name);
            json!({"subresource": name, "responseKind": kind, "verbs": verbs})
        });
        json!({
            "resource": api.plural(), "singularResource": api.singular, "verbs": api.verbs,
            "responseKind": {"group": api.group(), "version": api.version(), "kind": api.kind},
            "scope": if api.namespaced { "Namespaced" } else { "Cluster" },
            "shortNames": api.short_names, "categories": api.categories, "subresources": subresources.collect::<Value>(),
        })
    };
    let version = |apis: &Vec<&Api>| json!({"version": apis[0].version(), "resources": apis.iter().map(resource).collect::<Value>(), "freshness": "Current"});
    json!({"metadata": {"name": group.name}, "versions": group.versions.iter().map(version).collect::<Value>()})
}
