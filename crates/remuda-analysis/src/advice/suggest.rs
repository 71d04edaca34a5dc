//! The smallest changes that would let a pod in.

use std::mem::discriminant;

use remuda_engine::schedule::{Fit, Rejection, Site, with_pod_unbound};
use remuda_model::{Cluster, Fix, FixTarget, NodeId, PodId, Sym};
use rustc_hash::FxHashMap;

use super::verifier::{Suggestion, verify_fit};

const MOST_FIXES: usize = 6;
const MOST_NODES_TRIED: usize = 12;
const MOST_SUGGESTIONS: usize = 3;

/// The smallest first. Empty if the pod fits already, or if no edit of it or of a node can help, as with a missing claim.
pub fn suggest(cluster: &Cluster, id: PodId) -> Vec<Suggestion> {
    let cluster = &*with_pod_unbound(cluster, id);
    let Some(pod) = cluster.pod(id) else { return Vec::new() };
    let gates = Vec::from_iter(pod.gated.then_some(Fix::RemoveGates));
    let verify = |(fixes, node): (Vec<Fix>, Sym)| verify_fit(cluster, id, [fixes, gates.clone()].concat(), node);
    let fit = Fit::new(cluster, pod);
    if let Some((_, node)) = cluster.nodes().find(|(node, _)| fit.check(cluster, *node).is_ok()) {
        return Vec::from_iter(verify((Vec::new(), node.name)).filter(|_| pod.gated));
    }
    let mut found = Vec::new();
    for (node, like) in promising_nodes(cluster, &fit) {
        let cleared = [false, true]
            .into_iter()
            .filter_map(|edits_node| Some((clear_the_way(cluster, id, node, edits_node)?, like)));
        found.extend(cleared.chain([(vec![new_node(cluster, id, like)], Fix::twin_name(like))]).filter_map(verify));
    }
    // A tainted node counts as a domain with no pods, which holds back all the others.
    if pod.shape.spec.spread.iter().any(|constraint| constraint.hard && !constraint.honors_taints) {
        let mut trial = cluster.clone();
        Fix::SkipDeadDomains.apply(&mut trial, FixTarget::Pod(id));
        let fit = trial.pod(id).map(|pod| Fit::new(&trial, pod));
        let node = trial.nodes().find(|(node, _)| fit.as_ref().is_some_and(|fit| fit.check(&trial, *node).is_ok()));
        found.extend(node.and_then(|(_, node)| verify((vec![Fix::SkipDeadDomains], node.name))));
    }
    found.sort_by_key(|suggestion| (suggestion.fixes.iter().map(size).sum::<u32>(), suggestion.fixes.len()));
    let mut offered: Vec<Suggestion> = Vec::new();
    let kinds = |suggestion: &Suggestion| suggestion.fixes.iter().map(discriminant).collect::<Vec<_>>();
    for suggestion in found {
        // A runner-up is worth reading only if it is another idea, and no longer.
        if offered.iter().all(|other| kinds(other) != kinds(&suggestion) && suggestion.fixes.len() <= other.fixes.len())
        {
            offered.push(suggestion);
        }
    }
    offered.truncate(MOST_SUGGESTIONS);

    offered
}

/// One like an existing node, and bigger where even an empty one has too little for the pod.
fn new_node(cluster: &Cluster, id: PodId, like: Sym) -> Fix {
    let (mut trial, same) = (cluster.clone(), Fix::AddNode { like });
    same.apply(&mut trial, FixTarget::Pod(id));
    let cures = trial.node_id(Fix::twin_name(like)).and_then(|twin| clear_the_way(&trial, id, twin, false));
    let lack = |fix| if let Fix::LowerRequest { resource, from, .. } = fix { Some((resource, from)) } else { None };
    let room: Vec<_> = cures.into_iter().flatten().filter_map(lack).collect();
    if room.is_empty() { same } else { Fix::AddBiggerNode { like, room } }
}

/// How much a fix asks of its reader. Undoing what keeps a pod off the node that it chose comes before changing its choice.
fn size(fix: &Fix) -> u32 {
    match fix {
        Fix::Uncordon { .. } | Fix::RemoveGates | Fix::SkipDeadDomains => 10,
        Fix::Tolerate(_) | Fix::RaiseMaxSkew { .. } => 11,
        Fix::Untaint { .. } => 12,
        Fix::LowerRequest { from, to, .. } => 10 + ((from - to) as f64 / *from as f64 * 9.0) as u32,
        Fix::Label { .. } | Fix::SoftenSpread { .. } | Fix::SoftenAffinity | Fix::SoftenAntiAffinity { .. } => 14,
        Fix::AddNode { .. } => 15,
        Fix::AddBiggerNode { .. } => 17,
        Fix::DropSelector { .. } | Fix::DropNodeAffinity | Fix::DropHostPort { .. } => 16,
        _ => 19,
    }
}

/// Of the nodes that fail for the same causes, the one that comes nearest. Those with the fewest causes come first.
fn promising_nodes(cluster: &Cluster, fit: &Fit) -> Vec<(NodeId, Sym)> {
    let mut firsts = FxHashMap::default();
    for (id, node) in cluster.nodes() {
        firsts.entry(fit.rejections(cluster, id)).or_insert((id, node.name));
    }
    let judge = |(rejections, node): (Vec<Rejection>, (NodeId, Sym))| {
        let causes: Vec<String> = rejections.iter().map(|reason| reason.gist()).collect();
        let shortfall = rejections.iter().map(|reason| reason.shortfall()).fold(0, i64::saturating_add);
        (causes.len(), causes, shortfall, node)
    };
    let mut nodes: Vec<_> = firsts.into_iter().map(judge).collect();
    nodes.sort_unstable();
    nodes.dedup_by(|later, first| later.1 == first.1);
    nodes.into_iter().take(MOST_NODES_TRIED).map(|(.., node)| node).collect()
}

/// Takes away one reason after another until the pod fits the node.
fn clear_the_way(cluster: &Cluster, id: PodId, node: NodeId, edits_node: bool) -> Option<Vec<Fix>> {
    let (mut trial, mut fixes) = (cluster.clone(), Vec::new());
    while fixes.len() <= MOST_FIXES {
        let pod = trial.pod(id)?;
        let Err(rejection) = Fit::new(&trial, pod).check(&trial, node) else { return Some(fixes) };
        let fix = rejection.cure(&Site { cluster: &trial, pod, id: node, node: trial.node(node)?, edits_node })?;
        fix.apply(&mut trial, FixTarget::Pod(id));
        fixes.push(fix);
    }
    None
}
