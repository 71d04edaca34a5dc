//! Dates the NoExecute taints that have no `timeAdded`, as those of `kubectl taint` do not, so that a toleration's
//! countdown outlasts a restart. A date may be late, but never early.

use remuda_document::Value;
use remuda_model::read::timestamp;
use remuda_model::{Effect, Node, Span, Time};

/// Every taint of the node was there by then. The API server notes, to the second, when each writer last changed any
/// field of its own, and the list of taints is one field.
pub(crate) fn last_written(node: Value) -> Option<Time> {
    let writers = node.get("metadata").get("managedFields").items();
    let of_taints = writers.filter(|writer| writer.get("fieldsV1").get("f:spec").get("f:taints").exists());
    of_taints.filter_map(|writer| timestamp(writer.get("time"))).max().map(|time| time + Span::seconds(1))
}

/// `held` is the node as the view had it, whose dates stand.
pub(crate) fn date(node: &mut Node, held: Option<&Node>, written: Option<Time>, now: Time) {
    let undated = node.taints.iter_mut().filter(|(taint, added)| taint.effect == Effect::NoExecute && added.is_none());
    for (taint, added) in undated {
        let known = held.and_then(|held| held.taints.iter().find(|(other, _)| other == taint)?.1);
        *added = Some(known.or(written).map_or(now, |time| time.min(now)));
    }
}
