//! Finds the objects in a document: lists are flattened, and each object is given its kind.

use crate::diagnostic::Diagnostic;
use crate::mistaken;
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
    /// It has a `continue` token, so the API server had more.
    pub(crate) is_page: bool,
}

/// The kind of a stand-in that follows the items of a list which is only a page of a longer one.
pub const LIST_GOES_ON: &str = "ListGoesOn";

impl ListType {
    pub(crate) fn of(list: Value<'_>) -> ListType {
        let field = |key| word(list, key).map(str::to_owned);
        ListType {
            kind: field("kind"),
            api_version: field("apiVersion"),
            is_page: word(list.get("metadata"), "continue").is_some(),
        }
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.kind.is_some() && self.api_version.is_some()
    }

    pub(crate) fn or(self, other: ListType) -> ListType {
        ListType {
            kind: self.kind.or(other.kind),
            api_version: self.api_version.or(other.api_version),
            is_page: self.is_page || other.is_page,
        }
    }

    fn of_items(&self) -> Option<(&str, Option<&str>)> {
        let kind = self.kind.as_deref()?.strip_suffix("List").filter(|kind| !kind.is_empty())?;
        Some((kind, self.api_version.as_deref()))
    }
}

/// Visits the objects in a whole document.
pub fn in_document(root: Value<'_>, visit: &mut impl FnMut(Object<'_>)) -> Result<(), Diagnostic> {
    match fault_of(root) {
        Some(fault) => return Err(fault),
        None => in_item(root, None, visit),
    }
    Ok(())
}

/// Why a document that is valid YAML or JSON is still not what was meant.
fn fault_of(root: Value<'_>) -> Option<Diagnostic> {
    let kind = word(root, "kind");
    let ends_with_items = || root.entries().last().is_some_and(|(key, items)| key == "items" && items.is_list());
    let fault = match kind {
        None if root.text().is_some() => Diagnostic::error("expected an object here, but this is plain text")
            .hint("if it is kubectl's table or list of names, run the command again with -o yaml"),
        None if root.get("apiVersion").exists() && ends_with_items() => {
            return Some(list_cut_off().at(root.get("items").key_place()));
        }
        Some("Status") if word(root, "status") == Some("Failure") => {
            let message = word(root, "message").unwrap_or("it gave no reason");
            Diagnostic::error(format!("the API server sent an error here, so the export is incomplete: {message}"))
        }
        Some("Table") if root.get("columnDefinitions").exists() => mistaken::table(),
        _ if is_fragment(root, kind) => {
            let lacking = if kind.is_some() { "name" } else { "kind or name" };
            Diagnostic::error(format!("this is only part of an object: it has no {lacking}"))
                .hint("check whether the file is cut off, or has a stray --- or ... line")
        }
        _ => return None,
    };
    Some(fault.at(root.place()))
}

/// It has only keys that an object starts with, and too few to be one.
fn is_fragment(root: Value<'_>, kind: Option<&str>) -> bool {
    let has_only = |keys: &[&str]| root.entries().all(|(key, _)| keys.contains(&key));
    let has_version = root.get("apiVersion").exists();
    match kind {
        Some(_) => has_version && has_only(&["apiVersion", "kind"]) && identify(root, None).is_some(),
        None => {
            (has_version || root.get("spec").is_map() || root.get("status").is_map())
                && has_only(&["apiVersion", "kind", "metadata", "spec", "status"])
                && identify(root, None).is_none()
        }
    }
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
        let list = ListType::of(value);
        in_item(items, Some(&list), visit);
        if list.is_page {
            visit(Object { value, kind: Some(LIST_GOES_ON), api_version: None });
        }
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
