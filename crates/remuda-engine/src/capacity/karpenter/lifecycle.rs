//! Follows each claim from its launch to an initialized node, and from its choice for disruption to its end.

use remuda_model::karpenter::{Departure, Disruption, NodeClaim, disrupted_taint};
use remuda_model::{Instance, Node, NodeId, Span, Time};

use super::report::Decision;
use super::{ClaimAction, store, tell};
use crate::capacity::PoolAction;
use crate::capacity::node_index::BIRTH_TAINTS;
use crate::{Action, Turn};

const REGISTRATION_TIME: Span = Span::minutes(15);
/// How long nodes wait for their replacements before they are given back.
const REPLACEMENT_TIME: Span = Span::minutes(10);

/// Gives a node that has joined its claim.
pub(super) fn register(turn: &mut Turn, id: NodeId) {
    let cluster = turn.cluster();
    let Some(node) = cluster.node(id) else { return };
    let launched = cluster.instance(node.machine()).and_then(|instance| cluster.node_claim(instance.token?));
    let claim = match launched {
        Some(claim) if claim.node.is_some() => None,
        Some(claim) => {
            Some(NodeClaim { launch: None, node: Some(node.name), provider_id: node.provider_id, ..claim.clone() })
        }
        None => cluster.claim_for(id, None, turn.now),
    };
    if let Some(claim) = claim {
        store(turn, claim);
    }
}

/// Drops a claim whose machine will not come. Otherwise it says when to give up.
pub(super) fn await_node(turn: &mut Turn, claim: &NodeClaim, instance: Option<&Instance>) -> Option<Time> {
    let deadline = claim.created + REGISTRATION_TIME;
    if claim.departure.is_none() && turn.now < deadline && !instance.is_some_and(|it| it.state.is_off()) {
        return Some(deadline);
    }
    if claim.departure.is_none() {
        tell(turn, claim.pool, Decision::LaunchFailed { claim: claim.name });
    }
    if let Some(instance) = instance.filter(|instance| !instance.state.is_gone()) {
        turn.act(Action::Pool(PoolAction::Terminate { pool: claim.pool, instance: instance.id, node: None }));
    }
    turn.act(Action::NodeClaim(ClaimAction::Remove(claim.name)));
    None
}

pub(super) fn has_started(node: &Node, claim: &NodeClaim) -> bool {
    node.is_ready()
        && node.taints().all(|taint| !claim.startup_taints.contains(taint) && !BIRTH_TAINTS.contains(&&*taint.key))
}

/// A node has the taint for just as long as it is on its way out.
pub(super) fn keep_taint(turn: &mut Turn, node: NodeId, is_leaving: bool) {
    let taint = disrupted_taint();
    if turn.cluster().node(node).is_some_and(|node| node.has_taint(&taint.key, None) != is_leaving) {
        let (add, remove) = if is_leaving { (vec![taint], Vec::new()) } else { (Vec::new(), vec![taint]) };
        turn.act(Action::EditTaints { node, add, remove });
    }
}

/// Starts the drain of a node whose replacements are initialized, or gives it back. Otherwise it says when to give up.
pub(super) fn await_replacements(
    turn: &mut Turn,
    claim: &NodeClaim,
    departure: &Departure,
    node: NodeId,
) -> Option<Time> {
    let (cluster, deadline) = (turn.cluster(), departure.since + REPLACEMENT_TIME);
    let replacements =
        || departure.replacements.iter().map(|name| cluster.node_claim(*name).filter(|it| it.departure.is_none()));
    if replacements().all(|it| it.is_some_and(|it| it.is_initialized)) {
        store(turn, claim.deleted_for(departure.reason, turn.now));
    } else if deadline <= turn.now || replacements().any(|it| it.is_none()) {
        tell(turn, claim.pool, Decision::DisruptionAbandoned { node: claim.node.unwrap_or(claim.name) });
        store(turn, NodeClaim { departure: None, ..claim.clone() });
        keep_taint(turn, node, false);
    } else {
        return Some(deadline);
    }
    None
}

/// No budget holds this back, and no replacement is waited for.
pub(super) fn delete(turn: &mut Turn, claim: &NodeClaim, reason: Disruption, why: super::report::Motive) {
    if claim.deleted().is_none() {
        let nodes = vec![claim.node.unwrap_or(claim.name)];
        tell(turn, claim.pool, Decision::Disrupts { nodes, why, replacements: Vec::new() });
        store(turn, claim.deleted_for(reason, turn.now));
    }
}
