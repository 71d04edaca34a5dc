//! From documents to the model's objects, and from the model's refusals to those of the API server.

use remuda_document::{Diagnostic, Document};
use remuda_model::read::{self, Object};
use remuda_model::{Cluster, Effect, Kind, PoolPriorities, Purpose, Rules, Workload, WorkloadKey};
use serde_json::Value;

use crate::json::Json;
use crate::resource::Resource;
use crate::status::Cause;
use crate::store::Key;

pub(super) const POOLS: Resource = Resource("awsnodepools.multicloud.cluster.gke.io");
pub(super) const REVISIONS: Resource = Resource("controllerrevisions.apps");

pub(super) fn is_workload(resource: Resource) -> bool {
    resource.kind().is_some_and(|kind| kind.purpose() == Purpose::Workload)
}

/// The kind of a document that the world holds too. It attaches volumes for itself.
pub(super) fn held_as(resource: Resource, name: &str) -> Option<Kind> {
    resource.kind().filter(|kind| match kind {
        Kind::ConfigMap => name == PoolPriorities::CONFIG_MAP,
        Kind::VolumeAttachment => false,
        _ => matches!(kind.purpose(), Purpose::Workload | Purpose::Held),
    })
}

/// Where a workload's document is, if it is of a kind that has one.
pub(super) fn home_of(key: WorkloadKey) -> Option<(Resource, Key)> {
    let kind = Kind::find(|kind| kind.purpose() == Purpose::Workload && key.kind == kind.name())?;
    Some((Resource::named(kind.plural(), kind.group()), Key::new(&key.namespace, &key.name)))
}

/// Reads a document as one that an API server holds, which is refused for little.
pub(super) fn as_stored(document: &Value) -> Result<Object, Vec<Diagnostic>> {
    read::object(Some(document.text("kind")), Some(document.text("apiVersion")), Document::from_json(document).root())
}

/// Reads a document as one that a user wrote. Only a Node brings its own status.
pub(super) fn as_written(document: &Value) -> Result<Object, Vec<Diagnostic>> {
    let mut bare = document.clone();
    let is_node = document.text("kind") == "Node";
    for path in [
        "metadata.resourceVersion",
        "metadata.managedFields",
        if is_node { "status.nodeInfo.osImage" } else { "status" },
    ] {
        bare.unset(path);
    }
    let mut object = as_stored(&bare)?;
    if let Object::Node(given) = &mut object {
        given.node.heartbeat = Default::default();
    }
    Ok(object)
}

/// What a write to a workload leaves alone, or may not change, stays as the world has it, however it is spelt.
pub(super) fn keep_fixed_parts(
    cluster: &Cluster,
    object: &mut Object,
    old: Option<&Value>,
    new: &Value,
) -> Result<(), String> {
    let (Object::Workload(given), Some(old)) = (object, old) else { return Ok(()) };
    let Some(held) = cluster.workload_id(&given.workload.key).and_then(|id| cluster.workload(id)) else {
        return Ok(());
    };
    let [before, after] = [old, new].map(|it| read::fingerprint(Document::from_json(it.at("spec.template")).root()));
    if held.implied {
        given.workload = Workload { replicas: given.workload.replicas, ..held.clone() };
        let why = "it was not in the input and is known only from its pods, so its template cannot be changed";
        return if before == after { Ok(()) } else { Err(why.into()) };
    }
    if held.key.kind != "ReplicationController" {
        given.workload.selector = held.selector.clone();
    }
    if before == after || matches!(held.rules, Rules::Job(_)) {
        given.workload.template = held.template.clone();
    }
    Ok(())
}

/// The model says `PATH: why`. The API server blames other fields for some faults of taints and tolerations.
pub(super) fn cause(fault: &Diagnostic, document: &Value) -> Cause {
    if let Some((holder, key)) = fault.message().split_once(" has no \"").filter(|(path, _)| !path.contains(' ')) {
        let holder = holder.replacen("spec.taints", "metadata.taints", 1);
        let why = if key.starts_with("topologyKey") { "can not be empty" } else { "" };
        return Cause::required(format!("{holder}.{}", key.trim_end_matches('"')), why);
    }
    let named = fault.message().split_once(": ").filter(|(path, _)| !path.contains(' '));
    let (path, why) = named.unwrap_or(("spec", fault.message()));
    let why = fault.hint_text().map_or_else(|| why.to_owned(), |hint| format!("{why}; {hint}"));
    let at = |path: &str| {
        let pointer = format!("/{}", path.replace(['.', '['], "/").replace(']', ""));
        document.pointer(&pointer).filter(|value| !value.is_object()).cloned().unwrap_or_else(|| "".into())
    };
    let (item, field) = path.rsplit_once("].").map_or((path, ""), |(item, field)| (&path[..=item.len()], field));
    let (is_toleration, is_taint) = (item.contains(".tolerations["), item.starts_with("spec.taints["));
    let blamed = if is_taint { path.replacen("spec", "metadata", 1) } else { path.to_owned() };
    let invalid =
        |field: &str, shown: &str, why| Cause::invalid(format!("{item}.{field}"), &at(&format!("{item}.{shown}")), why);
    match field {
        "effect" if is_taint || is_toleration => Cause::unsupported(blamed, &at(path), &Effect::ALL.map(Effect::name)),
        "operator" if is_toleration => Cause::unsupported(blamed, &at(path), &["Equal", "Exists"]),
        "key" if is_taint && why.contains("only one") => {
            Cause::duplicate(item.replacen("spec", "metadata", 1), &at(path))
        }
        "value" if is_toleration && why.contains("Exists") => {
            invalid("operator", "value", "value must be empty when `operator` is 'Exists'")
        }
        "tolerationSeconds" if is_toleration && why.contains("NoExecute") => {
            invalid("effect", "effect", "effect must be 'NoExecute' when `tolerationSeconds` is set")
        }
        "" if is_toleration && why.contains("without a key") => invalid(
            "operator",
            "operator",
            "operator must be Exists when `key` is empty, which means \"match all values and all keys\"",
        ),
        "operator" if why.contains("at least one of values") => {
            Cause::required(format!("{item}.values"), "must be specified when `operator` is 'In' or 'NotIn'")
        }
        "weight" => invalid("weight", "weight", "must be in the range 1-100"),
        "maxSkew" => invalid("maxSkew", "maxSkew", "must be greater than zero"),
        _ if why.contains("one of nodeSelectorTerms") => {
            Cause::required(format!("{path}.nodeSelectorTerms"), "must have at least one node selector term")
        }
        _ if named.is_none() => Cause::forbidden(blamed, &why),
        _ => Cause::invalid(blamed, &at(path), &why),
    }
}
