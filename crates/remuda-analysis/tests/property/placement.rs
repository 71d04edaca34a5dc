//! The hard rules of scheduling, as far as the random workloads use them, with no index and none of the engine's code.

use remuda_model::{
    Cluster, Effect, Key, Node, NodeId, Phase, Pod, PodId, PodTerm, Rules, SpreadConstraint, Taint, names,
};

use crate::protected::SAFE_TO_EVICT;
use crate::{Verdict, demand};

/// Each rule, and whether it must hold under a late view too, since only the engine's own binds could break it.
type Rule = (&'static str, fn(&Seat) -> bool, bool);

const OF_THE_NODE: [Rule; 5] = [
    ("room", has_room, true),
    ("host ports", has_free_ports, true),
    ("taints", |seat| tolerates(seat.pod, seat.node) && is_open(seat.pod, seat.node), false),
    ("node affinity", |seat| seat.pod.shape.spec.selects(seat.node.name, &seat.node.labels), false),
    ("volumes", reaches_volumes, true),
];
const OF_OTHER_PODS: [Rule; 4] = [
    ("ReadWriteOncePod", has_claims_to_itself, true),
    ("anti-affinity", keeps_apart, true),
    ("affinity", has_company, false),
    ("spread", keeps_spread, false),
];

struct Seat<'a> {
    cluster: &'a Cluster,
    pod: &'a Pod,
    node: &'a Node,
    others: Vec<(&'a Pod, &'a Node)>,
}

impl<'a> Seat<'a> {
    fn new(cluster: &'a Cluster, pod: &'a Pod, node: &'a Node) -> Seat<'a> {
        let others =
            cluster.pods().map(|(_, other)| other).filter(|other| !other.is_finished() && other.name != pod.name);
        let others = others.filter_map(|other| Some((other, cluster.node_named(other.node?)?))).collect();
        Seat { cluster, pod, node, others }
    }

    fn neighbours(&self) -> impl Iterator<Item = &'a Pod> + Clone {
        self.others.iter().filter(|(_, host)| host.name == self.node.name).map(|(pod, _)| *pod)
    }
}

pub(crate) fn check_bind(cluster: &Cluster, pod: PodId, node: NodeId, is_late: bool) -> Verdict {
    let (pod, node) = (cluster.pod(pod).unwrap(), cluster.node(node).unwrap());
    demand!(pod.is_unbound() && pod.pinned_to.is_none_or(|name| name == node.name), "{} was not to be bound", pod.name);
    let mut seat = Seat::new(cluster, pod, node);
    // A pod that names its own node may not have been seen yet. The kubelet has the last word on those.
    seat.others.retain(|(other, _)| !is_late || is_scheduled(cluster, other));
    for (name, holds, even_late) in OF_THE_NODE.iter().chain(&OF_OTHER_PODS) {
        demand!(
            is_late && !even_late || holds(&seat),
            "{} is bound to {} against the rule of {name}",
            pod.name,
            node.name
        );
    }
    Ok(())
}

/// A pod that scale-down evicts has an owner to replace it, and another node with room. A DaemonSet's just stops.
pub(crate) fn check_move(cluster: &Cluster, pod: PodId) -> Verdict {
    let pod = cluster.pod(pod).unwrap();
    if matches!(cluster.rules_of(pod), Rules::DaemonSet { .. }) {
        return Ok(());
    }
    let is_safe = pod.shape.annotations.get(SAFE_TO_EVICT).is_some_and(|safe| safe == "true");
    demand!(is_safe || *cluster.rules_of(pod) != Rules::Bare, "scale-down evicts {}, which nothing replaces", pod.name);
    let is_tied = cluster.workload(pod.owner).is_some_and(|owner| owner.template.node_name.is_some());
    demand!(!is_tied, "scale-down evicts {}, whose template names its node", pod.name);
    let mut elsewhere = cluster.nodes().filter(|(_, node)| Some(node.name) != pod.node);
    let has_home = elsewhere.any(|(_, node)| {
        let mut seat = Seat::new(cluster, pod, node);
        seat.others.retain(|(other, _)| other.leaving.is_none());
        OF_THE_NODE.iter().all(|(_, holds, _)| holds(&seat))
    });
    demand!(has_home, "scale-down evicts {}, which fits on no other node", pod.name);
    Ok(())
}

pub(crate) fn fits(cluster: &Cluster, pod: &Pod, node: &Node) -> bool {
    let seat = Seat::new(cluster, pod, node);
    pod.pinned_to.is_none_or(|name| name == node.name)
        && OF_THE_NODE.iter().chain(&OF_OTHER_PODS).all(|(_, holds, _)| holds(&seat))
}

/// The simulated kubelet trusts the scheduler, whose view under faults may lack a pod that names its own node.
pub(crate) fn no_node_runs_too_much(cluster: &Cluster, has_faults: bool) -> Verdict {
    for (id, node) in cluster.nodes() {
        let running =
            cluster.tenants(id).map(|(_, pod)| pod).filter(|pod| pod.phase == Phase::Running && pod.leaving.is_none());
        let running: Vec<&Pod> = running.filter(|pod| !has_faults || is_scheduled(cluster, pod)).collect();
        for resource in [names::PODS, names::CPU, names::MEMORY] {
            demand!(holds(node, resource, running.iter().copied()), "{} is overbooked in {resource}", node.name);
        }
    }
    Ok(())
}

fn is_scheduled(cluster: &Cluster, pod: &Pod) -> bool {
    cluster.workload(pod.owner).is_some_and(|owner| owner.template.node_name.is_none())
}

fn holds<'a>(node: &Node, resource: &str, pods: impl Iterator<Item = &'a Pod>) -> bool {
    pods.map(|pod| pod.shape.demand.requests.get(resource)).sum::<i64>() <= node.allocatable.get(resource)
}

fn has_room(seat: &Seat) -> bool {
    let mut wanted = [names::PODS, names::CPU, names::MEMORY].into_iter();
    wanted.all(|resource| {
        seat.pod.shape.demand.requests.get(resource) == 0
            || holds(seat.node, resource, seat.neighbours().chain([seat.pod]))
    })
}

/// There is only one port.
fn has_free_ports(seat: &Seat) -> bool {
    let listens = |pod: &Pod| !pod.shape.demand.host_ports.is_empty();
    !(listens(seat.pod) && seat.neighbours().any(listens))
}

fn tolerates(pod: &Pod, node: &Node) -> bool {
    node.taints().all(|taint| taint.effect == Effect::PreferNoSchedule || pod.shape.spec.tolerates(taint))
}

fn is_open(pod: &Pod, node: &Node) -> bool {
    !node.cordoned || pod.shape.spec.tolerates(&Taint::new(names::UNSCHEDULABLE, Effect::NoSchedule))
}

fn claims(pod: &Pod) -> impl Iterator<Item = Key> {
    pod.shape.claims.iter().map(|name| Key { namespace: pod.shape.namespace, name: *name })
}

fn reaches_volumes(Seat { cluster, pod, node, .. }: &Seat) -> bool {
    claims(pod).all(|key| match cluster.storage().bound_volume(key) {
        Some(volume) => volume.affinity.as_ref().is_none_or(|affinity| affinity.matches(node.name, &node.labels)),
        None => cluster.storage().claims.get(&key).is_some_and(|claim| claim.selected_node == Some(node.name)),
    })
}

fn has_claims_to_itself(seat: &Seat) -> bool {
    let is_exclusive = |key: &Key| seat.cluster.storage().claims.get(key).is_some_and(|claim| claim.modes.once_pod);
    let is_shared = |key: Key| seat.others.iter().any(|(other, _)| other.shape.claims.contains(&key.name));
    !claims(seat.pod).filter(is_exclusive).any(is_shared)
}

fn is_about(term: &PodTerm, pod: &Pod) -> bool {
    term.selector.as_ref().unwrap().matches(&pod.shape.labels)
}

/// Every node has both topology keys.
fn is_near(term: &PodTerm, one: &Node, other: &Node) -> bool {
    one.labels.get(term.topology_key) == other.labels.get(term.topology_key)
}

fn keeps_apart(seat: &Seat) -> bool {
    let repels = |holder: &Pod, other: &Pod, host: &Node| {
        holder
            .shape
            .spec
            .anti_affinity
            .required
            .iter()
            .any(|term| is_about(term, other) && is_near(term, seat.node, host))
    };
    !seat.others.iter().any(|(other, host)| repels(seat.pod, other, host) || repels(other, seat.pod, host))
}

fn has_company(seat: &Seat) -> bool {
    seat.pod.shape.spec.affinity.required.iter().all(|term| {
        let mut company = seat.others.iter().filter(|(other, _)| is_about(term, other)).peekable();
        let is_first = company.peek().is_none() && is_about(term, seat.pod);
        is_first || company.any(|(_, host)| is_near(term, seat.node, host))
    })
}

fn keeps_spread(seat: &Seat) -> bool {
    let keeps = |rule: &SpreadConstraint| {
        let counts = |node: &Node| {
            seat.pod.shape.spec.selects(node.name, &node.labels)
                && seat.pod.pinned_to.is_none_or(|name| name == node.name)
                && (!rule.honors_taints || tolerates(seat.pod, node))
        };
        let beside = |node: &Node| {
            let near = seat.others.iter().filter(|(_, host)| {
                counts(host) && host.labels.get(rule.topology_key) == node.labels.get(rule.topology_key)
            });
            near.filter(|(pod, _)| !pod.is_terminating() && rule.selector.as_ref().unwrap().matches(&pod.shape.labels))
                .count()
        };
        let least = seat.cluster.nodes().filter(|(_, node)| counts(node)).map(|(_, node)| beside(node)).min();
        beside(seat.node) < least.unwrap_or(0) + rule.max_skew as usize
    };
    seat.pod.shape.spec.spread.iter().filter(|rule| rule.hard).all(keeps)
}
