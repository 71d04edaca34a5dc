//! Karpenter's objects.

mod node_class;
mod node_pool;

use std::sync::Arc;

use remuda_document::Value;

pub use self::node_class::class_redaction;
use super::check::Check;
use super::metadata::Metadata;
use super::taints::taints;
use super::{Object, UNDATED};
use crate::karpenter::{Departure, Disruption, KarpenterObject, NODE_POOL, NodeClaim};
use crate::{Kind, Span, Sym, Taint};

/// What the definitions give a NodePool or NodeClaim that has no `expireAfter`.
const USUAL_LIFE: Span = Span::hours(720);

pub(super) fn read(
    check: &mut Check,
    (kind, version): (Kind, Option<&str>),
    value: Value,
    metadata: &Metadata,
) -> Object {
    let is_v1 = version.is_none_or(|version| version == kind.api_version());
    Object::Karpenter(match kind {
        Kind::NodePool if is_v1 => KarpenterObject::NodePool(Arc::new(node_pool::read(check, value, metadata))),
        Kind::NodePool | Kind::Provisioner => KarpenterObject::Legacy(metadata.name()),
        Kind::NodeClaim => KarpenterObject::NodeClaim(Arc::new(node_claim(check, value, metadata))),
        _ => KarpenterObject::NodeClass(Arc::new(node_class::read(check, kind, value, metadata))),
    })
}

fn node_claim(check: &mut Check, object: Value, metadata: &Metadata) -> NodeClaim {
    let (spec, status) = (object.get("spec"), object.get("status"));
    let condition = |kind: &str| {
        let mut conditions = status.get("conditions").items();
        conditions.find(|it| it.get("type").text() == Some(kind) && it.get("status").text() == Some("True"))
    };
    let initialized = condition("Initialized").and_then(|it| check.time(it.get("lastTransitionTime")));
    let deleted = check.time(metadata.value.get("deletionTimestamp"));
    NodeClaim {
        name: metadata.name(),
        pool: check.sym(metadata.value.get("labels").get(NODE_POOL)).unwrap_or_default(),
        created: metadata.created,
        node: check.sym(status.get("nodeName")),
        provider_id: check.sym(status.get("providerID")),
        startup_taints: plain_taints(check, spec.get("startupTaints")),
        expire_after: span_or_never(check, spec.get("expireAfter"), USUAL_LIFE),
        termination_grace: check.parsed(spec.get("terminationGracePeriod")),
        recorded_hash: recorded_hash(metadata),
        was_drifted: condition("Drifted").is_some(),
        is_initialized: condition("Initialized").is_some(),
        last_pod_event: check.time(status.get("lastPodEventTime")).or(initialized).unwrap_or(UNDATED),
        departure: deleted.map(|since| Departure { reason: Disruption::Deletion, since, replacements: Vec::new() }),
        ..NodeClaim::default()
    }
}

fn plain_taints(check: &mut Check, list: Value) -> Vec<Taint> {
    taints(check, list).into_iter().map(|(taint, _)| taint).collect()
}

fn span_or_never(check: &mut Check, value: Value, usual: Span) -> Option<Span> {
    (value.text() != Some("Never")).then(|| check.parsed(value).unwrap_or(usual))
}

fn recorded_hash(metadata: &Metadata) -> Option<(Sym, Sym)> {
    let annotation = |key| metadata.annotation(key).text().map(Sym::from);
    annotation("karpenter.sh/nodepool-hash").zip(annotation("karpenter.sh/nodepool-hash-version"))
}
