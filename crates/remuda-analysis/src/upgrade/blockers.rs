//! What keeps a node from being emptied, gathered over all the nodes and plans.

use std::collections::BTreeMap;

use remuda_engine::drain;
use remuda_model::karpenter::DO_NOT_DISRUPT;
use remuda_model::{Cluster, Key, NodeId, Pod, PodId, Span, Sym, WorkloadKey};
use remuda_sim::World;

use super::run::Played;
use super::{Blocker, Provider, Reason, State};
use crate::outcome::{BlockerKind, DrainBlocker, Seconds};

/// A pod that was told to stop so lately is on its way, and is not why a drain ran out of time.
const STOPPING: Span = Span::minutes(1);

/// One thing in the way on one node.
#[derive(Clone, Debug)]
pub(super) struct Snag {
    pub node: Sym,
    pub workload: Option<WorkloadKey>,
    pub budget: Option<Key>,
    pub reason: Reason,
    pub message: String,
    pub hint: String,
}

/// A snag, with what the provider did about it.
pub(super) struct Encounter {
    pub snag: Snag,
    pub state: State,
    pub provider: Provider,
    pub drain_timeout: Option<Span>,
}

/// What holds a node whose drain has not ended.
pub(super) fn on(world: &World, id: NodeId) -> Vec<Snag> {
    let cluster = world.cluster();
    let Some(node) = cluster.node(id).map(|node| node.name) else { return Vec::new() };
    let pods: Vec<(PodId, &Pod)> = cluster.tenants(id).filter(|(_, pod)| drain::takes(cluster, pod)).collect();
    let is_on_its_way = |pod: &Pod| pod.leaving.as_ref().is_some_and(|told| world.now() - told.since < STOPPING);
    let held = |(id, _): &(PodId, &Pod)| Some(of_drain(world, node, drain::Blocker::of(cluster, *id)?));
    let mut snags: Vec<Snag> = pods.iter().filter(|(_, pod)| !is_on_its_way(pod)).filter_map(held).collect();
    if snags.is_empty() {
        // The error that ended it may have passed since.
        let last = world.drains().filter(|drain| drain.node == node).last();
        let errors = last.into_iter().flat_map(|drain| drain.blockers);
        let errors = errors.filter(|blocker| matches!(blocker.reason, drain::Reason::Unanswered(_)));
        snags.extend(errors.map(|blocker| of_drain(world, node, blocker)));
    }
    if snags.is_empty() {
        snags.extend(pods.iter().filter_map(|pod| came_back(world, id, pod.1).or_else(|| held(pod))));
    }
    snags
}

fn of_drain(world: &World, node: Sym, blocker: drain::Blocker) -> Snag {
    let DrainBlocker { workload, budget, kind, message, hint, .. } = DrainBlocker::of(world, blocker);
    Snag { node, workload, budget, reason: Reason::Drain(kind), message, hint }
}

fn came_back(world: &World, node: NodeId, pod: &Pod) -> Option<Snag> {
    let node = world.cluster().node(node).filter(|_| pod.created > world.origin())?;
    let is_pinned = world.cluster().workload(pod.owner).is_some_and(|owner| owner.template.node_name.is_some());
    (is_pinned || node.taints().all(|taint| !taint.is_hard() || pod.shape.spec.tolerates(taint))).then(|| Snag {
        node: node.name,
        workload: world.view().top_key(pod.owner),
        budget: None,
        reason: Reason::ComesBack,
        message: format!("each pod that is evicted from {} is replaced there, in spite of the cordon", node.name),
        hint: match is_pinned {
            true => "remove nodeName from its template".into(),
            false => "narrow its tolerations, so that they leave out node.kubernetes.io/unschedulable".into(),
        },
    })
}

/// What asks Karpenter to leave a node alone for good.
pub(super) fn protections(world: &World, node: NodeId) -> Vec<Snag> {
    let is_for_good =
        |(_, pod): &(PodId, &Pod)| pod.shape.annotations.get(DO_NOT_DISRUPT).is_some_and(|it| it == "true");
    let pods = world.cluster().tenants(node).filter(is_for_good).filter_map(|(_, pod)| protection_of_pod(world, pod));
    protection_of_node(world.cluster(), node).into_iter().chain(pods).collect()
}

pub(super) fn protection_of_node(cluster: &Cluster, id: NodeId) -> Option<Snag> {
    let node = cluster.node(id).filter(|node| node.annotations.get(DO_NOT_DISRUPT).is_some_and(|it| it == "true"))?;
    Some(Snag {
        node: node.name,
        workload: None,
        budget: None,
        reason: Reason::DoNotDisrupt,
        message: format!("{} is annotated {DO_NOT_DISRUPT}", node.name),
        hint: "take the annotation off, or replace the node yourself".into(),
    })
}

/// The annotation may also give a time from the pod's start.
fn protection_of_pod(world: &World, pod: &Pod) -> Option<Snag> {
    let value = pod.shape.annotations.get(DO_NOT_DISRUPT).filter(|_| pod.is_active())?;
    let lasts = |length: Span| pod.started.is_none_or(|start| world.now() < start + length);
    (value == "true" || value.parse().is_ok_and(lasts)).then_some(())?;
    Some(Snag {
        node: pod.node?,
        workload: world.view().top_key(pod.owner),
        budget: None,
        reason: Reason::DoNotDisrupt,
        message: format!("{} is annotated {DO_NOT_DISRUPT}", pod.key()),
        hint: "choose when it may be interrupted, and take the annotation off or delete the pod then".into(),
    })
}

pub(super) fn for_karpenter(world: &World, id: PodId) -> Option<Snag> {
    let (cluster, pod) = (world.cluster(), world.cluster().pod(id)?);
    protection_of_pod(world, pod).or_else(|| {
        let blocker = drain::takes(cluster, pod).then(|| drain::Blocker::of(cluster, id))??;
        Some(of_drain(world, pod.node?, blocker))
    })
}

/// One for each workload, budget and reason, in the order in which they were met.
pub(super) fn gather(played: &[Played]) -> Vec<Blocker> {
    let (mut blockers, mut places) = (Vec::<Blocker>::new(), BTreeMap::new());
    for Played { plan, encounters, .. } in played {
        for encounter @ Encounter { snag, .. } in encounters {
            let at = *places.entry((snag.workload, snag.budget, snag.reason.to_string())).or_insert(blockers.len());
            if at == blockers.len() {
                blockers.push(Blocker::of(encounter));
            }
            let blocker = &mut blockers[at];
            blocker.nodes.push(snag.node);
            if !blocker.surges.contains(&plan.surge) {
                blocker.surges.push(plan.surge.clone());
            }
        }
    }
    for blocker in &mut blockers {
        blocker.nodes.sort_unstable();
        blocker.nodes.dedup();
    }
    blockers
}

impl Blocker {
    fn of(Encounter { snag, state, provider, drain_timeout }: &Encounter) -> Blocker {
        let keep_machines = "Its disks stay if the machines are upgraded in place: --provider kubectl --surge 0";
        Blocker {
            workload: snag.workload,
            budget: snag.budget,
            reason: snag.reason,
            nodes: Vec::new(),
            surges: Vec::new(),
            provider: *provider,
            state: *state,
            drain_timeout_seconds: drain_timeout.map(Seconds),
            message: snag.message.clone(),
            remedy: None,
            decision: Some(match snag.reason {
                Reason::Drain(BlockerKind::DataLost) => format!("{}. {keep_machines}", snag.hint),
                _ => snag.hint.clone(),
            }),
        }
    }
}
