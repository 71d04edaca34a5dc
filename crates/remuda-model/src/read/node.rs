//! Nodes.

use remuda_document::Value;

use super::check::{Check, kept_annotations, timestamp};
use super::fields::Fields;
use super::metadata::Metadata;
use super::storage::volume_id;
use super::taints::taints;
use super::{NodeObject, UNDATED};
use crate::{
    Condition, Heartbeat, InstanceTypes, Node, Quantity, ResourceList, Resources, Status, Sym, names, pool_of,
};

/// The kubelet's default.
pub const DEFAULT_MAX_PODS: u32 = 110;

static SPEC: Fields = Fields::open("taints unschedulable providerID", "podCIDR podCIDRs configSource externalID")
    .with_strays(&[("capacity allocatable conditions", "under status"), ("labels", "under metadata")]);
static STATUS: Fields = Fields::open(
    "capacity allocatable conditions images nodeInfo volumesAttached",
    "addresses config daemonEndpoints features phase runtimeHandlers volumesInUse",
)
.with_strays(&[("taints unschedulable", "under spec")]);
static SIZE: Fields = Fields::open("cpu memory pods ephemeral-storage", "");

pub(super) fn node(check: &mut Check, object: Value, metadata: &Metadata) -> NodeObject {
    let (spec, status) = (check.section(object, "spec", &SPEC), check.section(object, "status", &STATUS));
    let labels = check.labels(metadata.value.get("labels"));
    let mut node = Node {
        name: metadata.name(),
        pool: pool_of(&labels),
        labels,
        annotations: kept_annotations(metadata.value),
        taints: taints(check, spec.get("taints")),
        cordoned: check.flag(spec.get("unschedulable")),
        conditions: check.list(status.get("conditions"), condition),
        images: check.list(status.get("images"), image).concat().into(),
        created: metadata.created,
        kubelet_minor: minor_version(status.get("nodeInfo").get("kubeletVersion")),
        provider_id: spec.get("providerID").text().filter(|id| !id.is_empty()).map(Sym::from),
        ..Node::default()
    };
    // A server dates all that it stores, so an export without a date was abridged by hand.
    let is_whole = check.exported && metadata.value.get("creationTimestamp").exists();
    read_size(check, status, is_whole, &mut node);
    if !check.exported {
        stand_in_for_kubelet(&mut node);
    }
    let heartbeats = status.get("conditions").items().filter_map(|item| timestamp(item.get("lastHeartbeatTime")));
    let last_heartbeat = heartbeats.max();
    if let Some(silent) = node.condition(names::READY).filter(|ready| ready.status == Status::Unknown) {
        node.heartbeat = Heartbeat::Last(last_heartbeat.map_or(silent.since, |beat| beat.min(silent.since)));
    }
    let attached = status.get("volumesAttached").items().filter_map(|item| item.get("name").text().map(volume_id));
    NodeObject {
        node,
        attached: attached.collect(),
        last_heartbeat,
        exported: check.exported,
        sets_taints: spec.get("taints").exists(),
    }
}

fn condition(check: &mut Check, value: Value) -> Option<Condition> {
    check.map(value)?;
    let since = check.time(value.get("lastTransitionTime")).unwrap_or(UNDATED);
    if check.exported {
        let kind = check.sym(value.get("type"))?;
        return Some(Condition { kind, status: stored_status(check, kind, value.get("status")), since });
    }
    let (kind, status) = (check.required(value, "type"), check.required(value, "status"));
    Some(Condition { kind: check.sym(kind)?, status: check.parsed(status)?, since })
}

/// The API server stores any text here.
fn stored_status(check: &mut Check, kind: Sym, status: Value) -> Status {
    match status.text().unwrap_or_default().parse() {
        Ok(status) => status,
        // Taken for Unknown, it would cost the node its pods. Kubernetes taints only for that very word, or False.
        Err(fault) if kind == names::READY => {
            check.fail(status, fault);
            Status::True
        }
        Err(_) => Status::Unknown,
    }
}

fn image(_: &mut Check, value: Value) -> Option<Vec<(Sym, i64)>> {
    let size = value.get("sizeBytes").as_i64()?.clamp(0, 1 << 44);
    Some(value.get("names").items().filter_map(|name| Some((Sym::passing(name.text()?), size))).collect())
}

fn minor_version(version: Value) -> Option<u32> {
    version.text()?.split(['.', '-', '+']).nth(1)?.parse().ok()
}

fn read_size(check: &mut Check, status: Value, is_whole: bool, node: &mut Node) {
    let [mut capacity, mut allocatable] = ["capacity", "allocatable"].map(|field| {
        let value = status.get(field);
        if !check.exported {
            check.fields(value, &SIZE);
        }
        if check.exported || value.is_map() { check.amounts(value) } else { ResourceList::default() }
    });
    capacity.merge(&allocatable, |own, _| own);
    if !check.exported || allocatable.is_empty() {
        allocatable.merge(&capacity, |own, _| own);
    }
    if !is_whole && capacity.get(names::PODS).is_none() {
        for list in [&mut capacity, &mut allocatable] {
            list.set(names::PODS.into(), Quantity::of_units(DEFAULT_MAX_PODS.into()));
        }
    }
    (node.capacity, node.allocatable) = (Resources::from(&capacity), Resources::from(&allocatable));
    let catalog = InstanceTypes::built_in();
    if capacity.get(names::CPU).or(capacity.get(names::MEMORY)).is_none()
        && let Some(machine) = node.instance_type().and_then(|name| catalog.get(&name))
    {
        let max_pods = u32::try_from(node.capacity.pods).ok().filter(|pods| *pods > 0).unwrap_or(DEFAULT_MAX_PODS);
        (node.capacity, node.allocatable) = (machine.capacity(max_pods), machine.allocatable(max_pods));
    }
}

/// Adds what a kubelet would have reported for a node that was written by hand.
fn stand_in_for_kubelet(node: &mut Node) {
    if node.condition(names::READY).is_none() {
        node.set_condition(names::READY.into(), Status::True, UNDATED);
    }
    let os = node.labels.get(names::BETA_OS).unwrap_or("linux".into());
    let usual = [(names::HOSTNAME.into(), node.name), (names::OS.into(), os)];
    node.labels = usual.into_iter().chain(node.labels.iter()).collect();
}
