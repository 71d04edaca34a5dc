//! The smallest changes that would let a pod in. Each is tried on a copy of the cluster before it is offered.

use std::mem::discriminant;

use remuda_model::{Cluster, Key, NodeId, Operator, Pod, PodId, Sym, names};

use super::explain::with_pod_unbound;
use super::fix::twin_name;
use super::plugins::inter_pod_affinity::repelling_keys;
use super::{Fit, Fix, Rejection};

const MOST_FIXES: usize = 6;
const MOST_NODES_TRIED: usize = 12;
const MOST_SUGGESTIONS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    /// All are needed.
    pub fixes: Vec<Fix>,
    /// A node that the pod would then fit, unless that is a node to be added.
    pub node: Option<Sym>,
}

/// Whose side of a mismatch gives way.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Pod,
    Node,
}

/// The smallest first. Empty if the pod fits already, or if no edit of it or of a node can help, as with a missing claim.
pub fn suggest(cluster: &Cluster, id: PodId) -> Vec<Suggestion> {
    let cluster = &*with_pod_unbound(cluster, id);
    let Some(pod) = cluster.pod(id) else { return Vec::new() };
    let gates = pod.gated.then_some(Fix::RemoveGates);
    let fit = Fit::new(cluster, pod);
    if let Some((_, node)) = cluster.nodes().find(|(node, _)| fit.check(cluster, *node).is_ok()) {
        return gates.map(|fix| Suggestion { fixes: vec![fix], node: Some(node.name) }).into_iter().collect();
    }
    let mut found = Vec::new();
    for node in promising_nodes(cluster, &fit) {
        found.extend([Side::Pod, Side::Node].into_iter().filter_map(|side| clear_the_way(cluster, id, node, side)));
        found.extend(add_a_node(cluster, id, node));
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
    offered.iter_mut().for_each(|suggestion| suggestion.fixes.extend(gates.clone()));
    offered
}

/// How much a fix asks of its reader. Undoing what keeps a pod off the node that it chose comes before changing its choice.
fn size(fix: &Fix) -> u32 {
    match fix {
        Fix::Uncordon { .. } | Fix::RemoveGates => 10,
        Fix::Tolerate(_) | Fix::RaiseMaxSkew { .. } => 11,
        Fix::Untaint { .. } => 12,
        Fix::LowerRequest { from, to, .. } => 10 + ((from - to) as f64 / *from as f64 * 9.0) as u32,
        Fix::Label { .. } | Fix::SoftenSpread { .. } | Fix::SoftenAffinity | Fix::SoftenAntiAffinity { .. } => 14,
        Fix::AddNode { .. } => 15,
        Fix::DropSelector { .. } | Fix::DropNodeAffinity | Fix::DropHostPort { .. } => 16,
        Fix::DeletePod(_) => 19,
    }
}

/// Of the nodes that fail for the same causes, the one that comes nearest. Those with the fewest causes come first.
fn promising_nodes(cluster: &Cluster, fit: &Fit) -> Vec<NodeId> {
    let judge = |(id, _)| {
        let rejections = fit.rejections(cluster, id);
        let causes: Vec<String> = rejections.iter().map(Rejection::gist).collect();
        (causes.len(), causes, rejections.iter().map(Rejection::shortfall).fold(0, i64::saturating_add), id)
    };
    let mut nodes: Vec<_> = cluster.nodes().map(judge).collect();
    nodes.sort_unstable();
    nodes.dedup_by(|later, first| later.1 == first.1);
    nodes.into_iter().take(MOST_NODES_TRIED).map(|(.., id)| id).collect()
}

/// Takes away one reason after another until the pod fits the node.
fn clear_the_way(cluster: &Cluster, id: PodId, node: NodeId, side: Side) -> Option<Suggestion> {
    let (mut trial, mut fixes) = (cluster.clone(), Vec::new());
    while fixes.len() <= MOST_FIXES {
        let pod = trial.pod(id)?;
        let Err(rejection) = Fit::new(&trial, pod).check(&trial, node) else {
            return Some(Suggestion { fixes, node: Some(trial.node(node)?.name) });
        };
        let fix = fix_for(&trial, pod, node, rejection, side)?;
        fix.apply(&mut trial, id);
        fixes.push(fix);
    }
    None
}

fn add_a_node(cluster: &Cluster, id: PodId, like: NodeId) -> Option<Suggestion> {
    let (mut trial, like) = (cluster.clone(), cluster.node(like)?.name);
    let fix = Fix::AddNode { like };
    fix.apply(&mut trial, id);
    Fit::new(&trial, trial.pod(id)?).check(&trial, trial.node_id(twin_name(like))?).ok()?;
    Some(Suggestion { fixes: vec![fix], node: None })
}

fn fix_for(cluster: &Cluster, pod: &Pod, id: NodeId, rejection: Rejection, side: Side) -> Option<Fix> {
    let node = cluster.node(id)?.name;
    let label =
        |key: Sym, value: Sym| (side == Side::Node && !states_a_fact(key)).then_some(Fix::Label { node, key, value });
    let delete = |other: PodId| Some(Fix::DeletePod(cluster.pod(other)?.key()));
    match rejection {
        Rejection::Cordoned => Some(Fix::Uncordon { node }),
        // Nobody wants a pod on a sick node, and its controller would put the taint back.
        Rejection::Untolerated(taint) if taint.is_built_in() => None,
        Rejection::Untolerated(taint) if side == Side::Node => Some(Fix::Untaint { node, taint }),
        Rejection::Untolerated(taint) => Some(Fix::Tolerate(taint)),
        Rejection::SelectorMismatch { key, wanted } => label(key, wanted).or(Some(Fix::DropSelector { key })),
        Rejection::AffinityMismatch => {
            let wanted = missing_label(cluster, pod, id).and_then(|(key, value)| label(key, value));
            wanted.or(Some(Fix::DropNodeAffinity))
        }
        Rejection::ConflictingNames | Rejection::NotNamed => pod.pinned_to.is_none().then_some(Fix::DropNodeAffinity),
        Rejection::PortTaken(port) => (!pod.shape.spec.host_network).then_some(Fix::DropHostPort { port: port.port }),
        Rejection::TooLittle { resource, wanted, free, .. } => {
            // People write bytes in whole mebibytes.
            let to = if resource != names::CPU && free > 1 << 20 { free >> 20 << 20 } else { free };
            (to > 0).then_some(Fix::LowerRequest { resource, from: wanted, to })
        }
        Rejection::Skew { key, skew, .. } if side == Side::Pod => Some(Fix::RaiseMaxSkew { key, to: skew }),
        Rejection::Skew { key, .. } | Rejection::MissingTopologyLabel(key) => Some(Fix::SoftenSpread { key }),
        Rejection::NoCompanion(_) => Some(Fix::SoftenAffinity),
        Rejection::Avoids(key) => Some(Fix::SoftenAntiAffinity { key }),
        Rejection::Repelled(key) => delete(repeller(cluster, pod, id, key)?),
        Rejection::ClaimInUse(name) => delete(
            cluster.claim_users(Key { namespace: pod.shape.namespace, name }).find(|user| user.host.is_some())?.pod,
        ),
        Rejection::Unreadable(_)
        | Rejection::ClaimMissing(_)
        | Rejection::ClaimDeleting(_)
        | Rejection::ClaimUnbound(_)
        | Rejection::TooManyVolumes { .. }
        | Rejection::VolumeElsewhere(_)
        | Rejection::NoVolume(_)
        | Rejection::WrongVolumeZone(_) => None,
    }
}

/// A node's zone, architecture or name is not changed by relabelling it.
fn states_a_fact(key: Sym) -> bool {
    key.contains("kubernetes.io/") && !key.starts_with("node-role.")
}

/// A label that the pod's first node affinity term wants and the node lacks.
fn missing_label(cluster: &Cluster, pod: &Pod, node: NodeId) -> Option<(Sym, Sym)> {
    let (term, labels) = (pod.shape.spec.required_nodes.as_ref()?.0.first()?, &cluster.node(node)?.labels);
    let unmet = term.labels.0.iter().find(|wanted| !wanted.matches(labels))?;
    let value = unmet.values.first().copied().unwrap_or_default();
    matches!(unmet.operator, Operator::In | Operator::Exists).then_some((unmet.key, value))
}

/// A pod in the node's domain whose anti-affinity keeps this one out.
fn repeller(cluster: &Cluster, pod: &Pod, node: NodeId, key: Sym) -> Option<PodId> {
    let column = cluster.label_column(key)?;
    let hostile = cluster
        .cohorts_minding(&pod.shape)
        .filter(|other| repelling_keys(cluster, &other.shape, &pod.shape).any(|held| held == key));
    let mut members = hostile.flat_map(|cohort| &cohort.members);
    members
        .find(|member| member.host.is_some_and(|host| column.domain(host as usize) == column.domain(node.index())))
        .map(|member| member.pod)
}
