//! Finds a target that can hold a crowd, and moves pods there as the scheduler's filters allow.

use std::cmp::Reverse;

use remuda_engine::schedule::Fit;
use remuda_model::{Cluster, Node, NodeId, PodId, Resources, Room, Shape, stable_hash};
use rustc_hash::FxHashMap;

use super::Crowd;
use super::bounds::volumes_reach;
use crate::sweep::Each;
use crate::sweep::trial::Target;

/// Of the targets that have room and suit a workload with rules between pods, so many are tried.
const MOST_TRIALS: usize = 16;

/// The nodes of each target.
pub(super) struct Sites {
    pub(super) each: Each,
    nodes: Vec<Vec<NodeId>>,
    /// By the node's index.
    target_of: Vec<Option<usize>>,
}

pub(super) type Moves = Vec<(PodId, NodeId)>;

impl Sites {
    pub(super) fn of(cluster: &Cluster, targets: &[Target], each: Each) -> Sites {
        let ids = |target: &Target| target.nodes.iter().filter_map(|name| cluster.node_id(*name)).collect();
        let (nodes, mut target_of): (Vec<Vec<NodeId>>, _) =
            (targets.iter().map(ids).collect(), vec![None; cluster.rooms().len()]);
        for (target, nodes) in nodes.iter().enumerate() {
            nodes.iter().for_each(|node| target_of[node.index()] = Some(target));
        }
        Sites { each, nodes, target_of }
    }

    pub(super) fn size(&self, target: usize) -> usize {
        self.nodes[target].len()
    }

    /// How many of the crowd's pods each target has.
    fn held(&self, crowd: &Crowd) -> FxHashMap<usize, usize> {
        let mut held = FxHashMap::default();
        let targets = crowd.pods.iter().filter_map(|(_, host)| self.target_of[host.index()]);
        targets.for_each(|target| *held.entry(target).or_insert(0) += 1);
        held
    }

    /// Other pods stay where they are, so the crowd has the room that is free.
    pub(super) fn find(&self, cluster: &Cluster, crowd: &Crowd) -> Option<usize> {
        let held = self.held(crowd);
        // Its loss has been played as it is, and was survived.
        if held.values().any(|pods| *pods >= crowd.fatal) || crowd.is_held_apart(cluster, self.each) {
            return None;
        }
        let mut hosting: Vec<(usize, usize)> = held.iter().map(|(target, pods)| (*target, *pods)).collect();
        // Each workload starts elsewhere, so that few of them ask for the same room.
        let (count, first) = (self.nodes.len(), stable_hash(&crowd.key) as usize % self.nodes.len());
        hosting.sort_unstable_by_key(|(target, pods)| (Reverse(*pods), (target + count - first) % count));
        let candidates = hosting.into_iter().chain((first..count).chain(0..first).map(|target| (target, 0)));
        let smallest =
            crowd.shapes.iter().min_by_key(|shape| (shape.demand.requests.cpu, shape.demand.requests.memory))?;
        let has_room = |(target, held): (usize, usize), admits: &dyn Fn(NodeId) -> bool| {
            let mut lacking = crowd.fatal - held;
            let seats = |node: &NodeId| seats(&cluster.rooms()[node.index()], &smallest.demand.requests);
            let is_alone = self.nodes[target].len() == 1;
            self.nodes[target].iter().any(|node| {
                let seats = seats(node);
                if seats >= if is_alone { lacking } else { 1 } && admits(*node) {
                    lacking = lacking.saturating_sub(seats);
                }
                lacking == 0
            })
        };
        if crowd.is_plain() {
            let fit = Fit::new(cluster, cluster.pod(crowd.pods[0].0)?);
            let mut roomy = candidates.filter(|it| has_room(*it, &|node| fit.check(cluster, node).is_ok()));
            return roomy.next().map(|(target, _)| target);
        }
        let suits = |node: NodeId| cluster.node(node).is_some_and(|node| welcomes(node, smallest));
        let untried = candidates.filter(|(target, pods)| *pods > 0 || !held.contains_key(target));
        let mut likely = untried.filter(|it| has_room(*it, &suits)).map(|(target, _)| target).take(MOST_TRIALS);
        likely.find(|target| self.gather(&mut cluster.clone(), crowd, *target).is_some())
    }

    /// Moves pods until the target has the crowd. If it cannot, `cluster` is of no further use.
    pub(super) fn gather(&self, cluster: &mut Cluster, crowd: &Crowd, target: usize) -> Option<Moves> {
        let (mut held, nodes) = (self.held(crowd), &self.nodes[target]);
        let lacking = crowd.fatal.saturating_sub(held.get(&target).copied().unwrap_or(0));
        let origin = |host: &NodeId| self.target_of[host.index()];
        let mut away: Vec<(usize, PodId)> = Vec::new();
        for (pod, host) in crowd.pods.iter().filter(|(_, host)| origin(host) != Some(target)) {
            // Taking each pod from the fullest target keeps the skew as low as it can be.
            let left = origin(host)
                .and_then(|origin| held.get_mut(&origin))
                .map_or(0, |left| std::mem::replace(left, *left - 1));
            away.push((left, *pod));
        }
        away.sort_by_key(|(left, _)| Reverse(*left));
        let (mut moves, mut next, mut spare) = (Moves::new(), 0, away.len().checked_sub(lacking)?);
        for (_, pod) in away {
            if moves.len() == lacking {
                break;
            }
            match shift(cluster, pod, (next..nodes.len()).chain(0..next), nodes) {
                Some(at) => {
                    moves.push((pod, nodes[at]));
                    next = at;
                }
                None => spare = spare.checked_sub(1)?,
            }
        }
        Some(moves)
    }
}

/// Binds a pod anew to the first of some `nodes` that its filters accept, and gives that one's place.
fn shift(cluster: &mut Cluster, pod: PodId, order: impl Iterator<Item = usize>, nodes: &[NodeId]) -> Option<usize> {
    let home = cluster.pod(pod)?.node;
    let is_reached = |at: &usize| cluster.node(nodes[*at]).is_some_and(|node| volumes_reach(cluster, pod, node));
    let mut order = order.peekable();
    while order.next_if(|at| !is_reached(at)).is_some() {}
    order.peek()?;
    cluster.update_pod(pod, |pod| pod.node = None);
    let fit = Fit::new(cluster, cluster.pod(pod)?);
    let found = order.find(|at| fit.check(cluster, nodes[*at]).is_ok());
    let node = found.and_then(|at| cluster.node(nodes[at])).map(|node| node.name).or(home);
    cluster.update_pod(pod, |pod| pod.node = node);
    cluster.take_changes();
    found
}

/// How many more such pods a node has room for.
fn seats(room: &Room, wanted: &Resources) -> usize {
    let amounts = [
        (room.cpu - room.requested_cpu, wanted.cpu),
        (room.memory - room.requested_memory, wanted.memory),
        (room.free_storage, wanted.ephemeral_storage),
    ];
    let fitting = amounts.into_iter().filter_map(|(free, wanted)| free.checked_div(wanted));
    fitting.fold(room.free_pods, i64::min).max(0) as usize
}

fn welcomes(node: &Node, shape: &Shape) -> bool {
    !node.cordoned
        && shape.spec.selects(node.name, &node.labels)
        && node.taints().all(|taint| !taint.is_hard() || shape.spec.tolerates(taint))
}
