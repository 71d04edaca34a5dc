//! From documents to the model's objects.

use remuda_document::Document;
use remuda_model::read::{self, Fault, Object};
use remuda_model::{Cluster, Kind, PoolPriorities, Purpose, Rules, Workload, WorkloadKey};
use serde_json::Value;

use crate::json::Json;
use crate::resource::Resource;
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
pub(super) fn as_stored(document: &Value) -> Result<Object, Vec<Fault>> {
    read::object(Some(document.text("kind")), Some(document.text("apiVersion")), Document::from_json(document).root())
}

/// Reads a document as one that a user wrote. Only a Node brings its own status.
pub(super) fn as_written(document: &Value) -> Result<Object, Vec<Fault>> {
    let mut bare = document.clone();
    let is_node = document.text("kind") == "Node";
    let status = if is_node { "status.nodeInfo.osImage" } else { "status" };
    bare.unset_all(&["metadata.resourceVersion", "metadata.managedFields", status]);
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
