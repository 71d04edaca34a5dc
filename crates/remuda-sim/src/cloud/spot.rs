//! Spot notices: who drains a node that is to be reclaimed, and when its machine goes.

use imbl::OrdMap;
use remuda_engine::admission::{Request, judge};
use remuda_engine::drain;
use remuda_model::karpenter::{Disruption, NODE_POOL};
use remuda_model::{
    Cause, Cluster, ControllerFlags, Deadlines, Node, NodeId, Pod, PodId, Rules, Severity, Span, Time, WorkloadId,
    names, program,
};

use crate::{Guess, Part, Tick};

/// How often a refused eviction is asked for again.
const RETRY: Span = Span::seconds(5);
/// What GKE's kubelet gives ordinary pods on a spot node.
const GKE_GRACE: Span = Span::seconds(15);

#[derive(Clone, Debug, Default)]
pub(crate) struct Spot {
    ends: Deadlines<NodeId>,
    drainers: OrdMap<NodeId, Drainer>,
    tries: Deadlines<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Drainer {
    Karpenter,
    /// EKS launches another node meanwhile, and AKS does not.
    ManagedGroup {
        launches: bool,
    },
    Handler,
    /// GKE's stops the pods itself, and asks no budget.
    Kubelet,
}

impl Part for Spot {
    fn step(&mut self, tick: &mut Tick) {
        while let Some(node) = self.tries.pop_due(tick.now) {
            if let Some(drainer) = self.drainers.get(&node)
                && !evict(tick, node, *drainer)
            {
                self.tries.set(node, tick.now + RETRY);
            }
        }
    }

    fn next_wake(&self) -> Option<Time> {
        [self.ends.earliest(), self.tries.earliest()].into_iter().flatten().min()
    }
}

impl Spot {
    pub(crate) fn give_notice(&mut self, tick: &mut Tick, nodes: &[NodeId], notice: Span) {
        let listeners = Listeners::of(tick.cluster);
        let can_write = !tick.cluster.unavailable().control_plane && notice > Span::ZERO;
        for &id in nodes {
            let Some(node) = tick.cluster.node(id) else { continue };
            let (end, claim) = (tick.now + notice, tick.cluster.claim_of_node(node.name).map(|claim| claim.name));
            self.ends.set(id, self.ends.get(id).map_or(end, |earlier| earlier.min(end)));
            let Some(drainer) = listeners.drainer(tick.cluster, id, node).filter(|_| can_write) else { continue };
            if drainer == Drainer::Karpenter && listeners.has_queue.is_none() && !is_run_by_cloud(node) {
                guess_queue(tick, id, nodes);
            }
            tick.cluster.update_node(id, |node| {
                node.cordoned = true;
                if matches!(drainer, Drainer::Karpenter | Drainer::ManagedGroup { launches: true }) {
                    node.annotations = node.annotations.with(names::SPOT_NOTICE, "true");
                }
            });
            if let Some(claim) = claim.filter(|_| drainer == Drainer::Karpenter) {
                tick.cluster.delete_node_claim(claim, Disruption::Interruption, tick.now);
            }
            self.drainers.insert(id, drainer);
            self.tries.set(id, tick.now);
        }
    }

    /// The nodes whose notice has run out.
    pub(crate) fn take_due(&mut self, now: Time) -> Vec<NodeId> {
        let due = Vec::from_iter(std::iter::from_fn(|| self.ends.pop_due(now)));
        for node in &due {
            self.drainers.remove(node);
            self.tries.cancel(*node);
        }
        due
    }
}

/// What runs in the cluster that could hear of a notice.
struct Listeners {
    /// `None` if Karpenter's controller is not in the input, or does not show how it is run.
    has_queue: Option<bool>,
    is_karpenter_down: bool,
    handlers: Vec<WorkloadId>,
}

impl Listeners {
    /// Visits every workload.
    fn of(cluster: &Cluster) -> Listeners {
        let mut listeners = Listeners { has_queue: None, is_karpenter_down: false, handlers: Vec::new() };
        for (id, workload) in cluster.workloads() {
            let mut programs =
                workload.template.spec.containers.iter().map(|container| program(container.image.as_str()));
            if programs
                .any(|name| name.ends_with("termination-handler") || name.ends_with("termination-notice-handler"))
            {
                listeners.handlers.push(id);
            }
            if let (Some(ControllerFlags::Karpenter { has_queue, .. }), None) =
                (&workload.template.flags, workload.owner)
            {
                listeners.has_queue = Some(*has_queue);
                listeners.is_karpenter_down = cluster.family(id).into_iter().all(|it| cluster.tally(it).healthy == 0);
            }
        }
        listeners
    }

    fn drainer(&self, cluster: &Cluster, id: NodeId, node: &Node) -> Option<Drainer> {
        let has = |key: &str| node.labels.get(key).is_some();
        // A DaemonSet's pod hears only of its own node, and a Deployment's of all, through a queue.
        let hears = |handler: &WorkloadId| match cluster.workload(*handler).map(|it| &it.rules) {
            Some(Rules::DaemonSet { .. }) => {
                cluster.tenants(id).any(|(_, pod)| pod.owner == *handler && pod.is_healthy())
            }
            _ => cluster.tally(*handler).healthy > 0,
        };
        let karpenter_hears = is_run_by_cloud(node) || self.has_queue != Some(false) && !self.is_karpenter_down;
        match () {
            () if has(NODE_POOL) && karpenter_hears => Some(Drainer::Karpenter),
            () if has("eks.amazonaws.com/nodegroup") => Some(Drainer::ManagedGroup { launches: true }),
            () if has("kubernetes.azure.com/agentpool") => Some(Drainer::ManagedGroup { launches: false }),
            () if self.handlers.iter().any(hears) => Some(Drainer::Handler),
            () if has("cloud.google.com/gke-nodepool") => Some(Drainer::Kubelet),
            () => None,
        }
    }
}

/// EKS Auto Mode's Karpenter is no workload of the cluster, and always hears.
fn is_run_by_cloud(node: &Node) -> bool {
    node.labels.get("eks.amazonaws.com/compute-type").is_some_and(|kind| kind == "auto")
}

/// Whether none is left to evict.
fn evict(tick: &mut Tick, node: NodeId, drainer: Drainer) -> bool {
    let is_due = |pod: &Pod| drain::takes(tick.cluster, pod) && pod.leaving.is_none();
    let is_kept = |pod: &Pod| {
        drainer == Drainer::Karpenter
            && pod.shape.annotations.get("karpenter.sh/do-not-disrupt").is_some_and(|it| it == "true")
    };
    let pods = tick.cluster.tenants(node).filter(|(_, pod)| is_due(pod) && !is_kept(pod));
    let pods: Vec<(PodId, Span)> = pods.map(|(id, pod)| (id, pod.shape.spec.termination_grace)).collect();
    let mut is_done = true;
    for (pod, grace) in pods {
        if drainer == Drainer::Kubelet {
            tick.cluster.delete_pod(pod, Cause::Interruption, Some(grace.min(GKE_GRACE)), tick.now);
        } else if judge(tick.cluster, Request::Evict(pod)).is_ok() {
            tick.cluster.delete_pod(pod, Cause::Interruption, None, tick.now);
        } else {
            is_done = false;
        }
    }
    is_done
}

/// Undrained, a workload is down if every pod of it is on a node that goes, or if it needs a quorum.
fn guess_queue(tick: &mut Tick, node: NodeId, going: &[NodeId]) {
    let text = "Karpenter is taken to drain a spot node, which it does only with an interruption queue; its Deployment would tell";
    let cluster = &*tick.cluster;
    let worst = |owner: WorkloadId| {
        let mut hosts =
            cluster.pods_of(owner).filter(|(_, pod)| pod.is_healthy()).filter_map(|(id, _)| cluster.host(id));
        let survives = hosts.any(|host| !going.contains(&host)) && cluster.profile_of(owner).min_serving.is_none();
        (owner, if survives { Severity::Degraded } else { Severity::Outage })
    };
    let moved = cluster.tenants(node).filter(|(_, pod)| drain::takes(cluster, pod));
    for (owner, worst) in Vec::from_iter(moved.map(|(_, pod)| worst(pod.owner))) {
        tick.guess(owner, Guess::of_leaving("interruptionQueue", worst, text));
    }
}
