//! Finds the objects in a document: lists are flattened, and each object is given its kind.

use crate::diagnostic::Diagnostic;
use crate::value::Value;

/// One object of the input.
#[derive(Clone, Copy, Debug)]
pub struct Object<'a> {
    pub value: Value<'a>,
    /// Its own, else its list's, else the one its `selfLink` implies. Without any, it has a `metadata.name`.
    pub kind: Option<&'a str>,
    /// Its own, else from wherever the kind came.
    pub api_version: Option<&'a str>,
}

/// What a list says about itself.
#[derive(Clone, Debug, Default)]
pub(crate) struct ListType {
    pub(crate) kind: Option<String>,
    pub(crate) api_version: Option<String>,
}

impl ListType {
    pub(crate) fn of(list: Value<'_>) -> ListType {
        let field = |key| word(list, key).map(str::to_owned);
        ListType { kind: field("kind"), api_version: field("apiVersion") }
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.kind.is_some() && self.api_version.is_some()
    }

    pub(crate) fn or(self, other: ListType) -> ListType {
        ListType { kind: self.kind.or(other.kind), api_version: self.api_version.or(other.api_version) }
    }

    fn of_items(&self) -> Option<(&str, Option<&str>)> {
        let kind = self.kind.as_deref()?.strip_suffix("List").filter(|kind| !kind.is_empty())?;
        Some((kind, self.api_version.as_deref()))
    }
}

/// Visits the objects in a whole document.
pub fn in_document(root: Value<'_>, visit: &mut impl FnMut(Object<'_>)) -> Result<(), Diagnostic> {
    if root.text().is_some() {
        return Err(Diagnostic::error("expected an object here, but this is plain text").at(root.place()));
    }
    let ends_with_items = || root.entries().last().is_some_and(|(key, items)| key == "items" && items.is_list());
    if !root.get("kind").exists() && root.get("apiVersion").exists() && ends_with_items() {
        return Err(list_cut_off().at(root.get("items").key_place()));
    }
    in_item(root, None, visit);
    Ok(())
}

/// kubectl writes `kind` after `items`, so its absence gives away a cut that left valid YAML.
pub(crate) fn list_cut_off() -> Diagnostic {
    Diagnostic::error("the file is cut off: this list ends without its \"kind\"")
        .hint("export it again, or add \"kind: List\" if it is complete")
}

/// Visits the objects in an item of `list`. As in kubectl, any map with a list of `items` is a list.
pub(crate) fn in_item(value: Value<'_>, list: Option<&ListType>, visit: &mut impl FnMut(Object<'_>)) {
    let items = value.get("items");
    if value.is_list() {
        value.items().for_each(|item| in_item(item, list, visit));
    } else if items.is_list() {
        in_item(items, Some(&ListType::of(value)), visit);
    } else if let Some(object) = identify(value.as_root(), list) {
        visit(object);
    }
}

fn identify<'a>(value: Value<'a>, list: Option<&'a ListType>) -> Option<Object<'a>> {
    let api_version = word(value, "apiVersion");
    if let Some(kind) = word(value, "kind") {
        return is_object(value, kind, api_version).then_some(Object { value, kind: Some(kind), api_version });
    }
    let metadata = value.get("metadata");
    match list.and_then(ListType::of_items).or_else(|| of_self_link(word(metadata, "selfLink")?)) {
        Some((kind, implied)) if value.is_map() => {
            Some(Object { value, kind: Some(kind), api_version: api_version.or(implied) })
        }
        _ => metadata.get("name").exists().then_some(Object { value, kind: None, api_version }),
    }
}

/// Empty lists, kustomizations and some Helm values have a `kind` too.
fn is_object(value: Value<'_>, kind: &str, api_version: Option<&str>) -> bool {
    if kind.ends_with("List") && !value.get("metadata").get("name").exists() {
        return false;
    }
    match api_version {
        Some(version) => !version.starts_with("kustomize.config.k8s.io/"),
        None => kind != "Kustomization" && (value.get("metadata").is_map() || value.get("spec").is_map()),
    }
}

/// Go clients write an unset kind as the empty string.
fn word<'a>(map: Value<'a>, key: &str) -> Option<&'a str> {
    map.get(key).as_str().filter(|text| !text.is_empty())
}

/// Reads `/api/v1/namespaces/shop/pods/web` or `/apis/apps/v1/deployments/web`.
fn of_self_link(link: &str) -> Option<(&str, Option<&str>)> {
    let (path, version_parts) = match link.strip_prefix("/api/") {
        Some(path) => (path, 1),
        None => (link.strip_prefix("/apis/")?, 2),
    };
    let (version_end, _) = path.match_indices('/').nth(version_parts - 1)?;
    let resource = match path[version_end + 1..].split('/').collect::<Vec<_>>()[..] {
        ["namespaces", _, resource, _, ..] | [resource, ..] => resource,
        [] => return None,
    };
    let kind = KINDS.iter().find(|kind| is_plural_of(resource, kind))?;
    Some((kind, Some(&path[..version_end])))
}

fn is_plural_of(resource: &str, kind: &str) -> bool {
    let stem = kind.strip_suffix('y').unwrap_or(kind);
    resource
        .split_at_checked(stem.len())
        .is_some_and(|(start, ending)| start.eq_ignore_ascii_case(stem) && matches!(ending, "" | "s" | "es" | "ies"))
}

/// A link is in lower case, so the capitals of a kind have to be known.
const KINDS: [&str; 36] = [
    "ClusterRole",
    "ClusterRoleBinding",
    "ConfigMap",
    "ControllerRevision",
    "CronJob",
    "CSIDriver",
    "CSINode",
    "CustomResourceDefinition",
    "DaemonSet",
    "Deployment",
    "Endpoints",
    "EndpointSlice",
    "Event",
    "HorizontalPodAutoscaler",
    "Ingress",
    "Job",
    "Lease",
    "LimitRange",
    "Namespace",
    "NetworkPolicy",
    "Node",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Pod",
    "PodDisruptionBudget",
    "PriorityClass",
    "ReplicaSet",
    "ReplicationController",
    "ResourceQuota",
    "RuntimeClass",
    "Secret",
    "Service",
    "ServiceAccount",
    "StatefulSet",
    "StorageClass",
    "VolumeAttachment",
];
