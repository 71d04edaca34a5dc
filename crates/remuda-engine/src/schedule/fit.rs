//! The one answer to "does this pod fit here".

use std::ops::ControlFlow;
use std::sync::Arc;

use remuda_model::{Cluster, Effect, HostPort, Node, NodeId, Pod, PodId, Resources, Room, Shape, Sym};
use rustc_hash::FxHashMap;

use super::counter::Counter;
use super::filter::{Filter, Flow, PASS};
use super::partition::Partition;
use super::parts::Subparts;
use super::plugins::inter_pod_affinity::{self, RequiredAffinity};
use super::plugins::topology_spread::{self, HardSpread};
use super::plugins::volume_binding::VolumeBinding;
use super::plugins::volume_limits::{self, VolumeLimits};
use super::plugins::{
    self, NodeAffinity, Rejection, TaintToleration, Unreadable, node_affinity, node_ports, node_resources, stop,
    taint_toleration, tell,
};
use super::room_scores::{self, NO_ROOM};

/// Up to this many nodes that have changed are each judged alone, before all are sorted into parts again.
pub(super) const MOST_STRAYS: usize = 8;

/// One pod's filters, with what they need to know of the cluster as it was when this was made.
#[derive(Clone, Debug)]
pub struct Fit {
    pub(super) shape: Arc<Shape>,
    /// Why it fits nowhere, whatever the nodes are.
    pub(super) refusal: Option<Rejection>,
    /// The only nodes that could do, if its node affinity names them.
    pub(super) named: Option<Vec<Sym>>,
    pub(super) volumes: VolumeBinding,
    limits: VolumeLimits,
    spread: HardSpread,
    affinity: RequiredAffinity,
    /// The pods of no lower priority that are nominated to each node.
    nominees: FxHashMap<NodeId, Vec<Arc<Shape>>>,
    /// The nodes that an unreadable object closes, with its name.
    closed: FxHashMap<NodeId, Sym>,
}

/// Pods added to one node or taken off it, for a trial that leaves the cluster alone.
#[derive(Clone, Debug, Default)]
pub(super) struct Overlay {
    requests: Resources,
    ports: Vec<(HostPort, i32)>,
    claims: volume_limits::Shift,
    spread: topology_spread::Shift,
    affinity: inter_pod_affinity::Shift,
}

impl Fit {
    /// The pod need not be in the cluster. If it is, it should be unbound, or it competes with itself.
    pub fn new(cluster: &Cluster, pod: &Pod) -> Fit {
        Fit::counting(cluster, pod, HardSpread::new(cluster, pod), RequiredAffinity::new(cluster, &pod.shape))
    }

    /// Whether a pod counts the same pods as this one, and is counted by the same: all that tells them apart is their
    /// claims, and labels that no rule looks at. So it is with the pods of a StatefulSet or an Indexed Job.
    pub(super) fn counts_as(&self, cluster: &Cluster, pod: &Pod) -> bool {
        let (own, other) = (&self.shape, &pod.shape);
        let agrees = |(key, _)| own.labels.get(key) == other.labels.get(key) || !cluster.is_in_a_pod_term(key);
        (own.namespace, &own.spec) == (other.namespace, &other.spec)
            && own.labels.iter().chain(other.labels.iter()).all(agrees)
            && self.spread.counts_as(cluster, pod)
    }

    /// For a pod of which [`Fit::counts_as`] holds, without counting again.
    pub(super) fn handed_to(self, cluster: &Cluster, pod: &Pod) -> Fit {
        Fit::counting(cluster, pod, self.spread, self.affinity)
    }

    fn counting(cluster: &Cluster, pod: &Pod, spread: HardSpread, affinity: RequiredAffinity) -> Fit {
        let shape = &pod.shape;
        let named = node_affinity::named_nodes(pod);
        let volumes = VolumeBinding::new(cluster.storage(), shape);
        let conflict = named.as_ref().is_some_and(Vec::is_empty).then_some(NodeAffinity::ConflictingNames.into());
        let unreadable = cluster.unreadable_need(pod).map(|object| Unreadable(object).into());
        let mut nominees: FxHashMap<NodeId, Vec<Arc<Shape>>> = FxHashMap::default();
        for (_, other) in cluster.nominated_pods() {
            let node = other.nominated.and_then(|name| cluster.node_id(name));
            if let Some(node) = node.filter(|_| other.shape.priority() >= shape.priority() && other.key() != pod.key())
            {
                nominees.entry(node).or_default().push(other.shape.clone());
            }
        }
        Fit {
            shape: shape.clone(),
            refusal: unreadable.or(conflict).or(volumes.as_ref().err().map(|conflict| (*conflict).into())),
            named,
            volumes: volumes.unwrap_or_default(),
            limits: VolumeLimits::new(cluster, shape),
            spread,
            affinity,
            nominees,
            closed: cluster.closed_nodes().collect(),
        }
    }

    /// Fails with the first reason, in kube-scheduler's order. No pod fits a node that is gone.
    pub fn check(&self, cluster: &Cluster, node: NodeId) -> Result<(), Rejection> {
        let mut verdict = Ok(());
        let _ = self.visit(cluster, node, &Overlay::default(), &mut |rejection| {
            verdict = Err(rejection);
            ControlFlow::Break(())
        });
        verdict
    }

    /// Every reason, in kube-scheduler's order.
    pub fn rejections(&self, cluster: &Cluster, node: NodeId) -> Vec<Rejection> {
        let mut found = Vec::new();
        let _ = self.visit(cluster, node, &Overlay::default(), &mut |rejection| {
            found.push(rejection);
            PASS
        });
        found
    }

    /// Whether a node reaches the pod's volumes, and can attach them. One that is still to come has no `id`. The pod may
    /// be bound, as one that is about to move is.
    pub(crate) fn has_volumes_on(&self, cluster: &Cluster, id: Option<NodeId>, node: &Node) -> bool {
        let mut is_full = |limit| {
            if matches!(limit, volume_limits::VolumeLimit::ClaimInUse(_)) { PASS } else { ControlFlow::Break(()) }
        };
        self.refusal.is_none()
            && self.volumes.filter(node, &mut stop).is_continue()
            && id.is_none_or(|id| self.limits.filter(cluster, (id, node), &[], &mut is_full).is_continue())
    }

    /// Takes note of one more pod that has been bound. Any other change to the cluster needs a new `Fit`.
    pub fn count_bound(&mut self, cluster: &Cluster, pod: PodId) {
        if let (Some(other), Some(node)) = (cluster.pod(pod), cluster.host(pod)) {
            self.limits.count_bound(&other.shape);
            self.spread.count_bound(cluster, &other.shape, node.index());
            self.affinity.count(cluster, &other.shape, std::iter::once(node.index()));
        }
    }

    /// Puts a pod of the shape `other` on the node for a `sign` of 1, and takes one off for -1.
    pub(super) fn shift(&self, overlay: &mut Overlay, cluster: &Cluster, node: NodeId, other: &Shape, sign: i32) {
        overlay.requests.add(&other.demand.requests, sign.into());
        overlay.ports.extend(other.demand.host_ports.iter().map(|port| (*port, sign)));
        self.limits.shift(&mut overlay.claims, other, sign);
        self.spread.shift(&mut overlay.spread, cluster, other, node.index(), sign);
        self.affinity.shift(&mut overlay.affinity, cluster, other, node.index(), sign);
    }

    /// A pod must fit both with the node's nominees, who may come, and without them, who may not.
    pub(super) fn visit(
        &self,
        cluster: &Cluster,
        node: NodeId,
        overlay: &Overlay,
        reject: &mut impl FnMut(Rejection) -> Flow,
    ) -> Flow {
        if let Some(nominees) = self.nominees.get(&node) {
            let (mut crowded, mut refused) = (overlay.clone(), false);
            nominees.iter().for_each(|other| self.shift(&mut crowded, cluster, node, other, 1));
            self.visit_filters(cluster, node, &crowded, &mut |rejection| {
                refused = true;
                reject(rejection)
            })?;
            if refused {
                return PASS;
            }
        }
        self.visit_filters(cluster, node, overlay, reject)
    }

    fn visit_filters(
        &self,
        cluster: &Cluster,
        id: NodeId,
        overlay: &Overlay,
        reject: &mut impl FnMut(Rejection) -> Flow,
    ) -> Flow {
        let Some(node) = cluster.node(id) else { return reject(NodeAffinity::NotNamed.into()) };
        if let Some(refusal) = self.refusal {
            reject(refusal)?;
        }
        if self.named.as_ref().is_some_and(|named| !named.is_empty() && !named.contains(&node.name)) {
            return reject(NodeAffinity::NotNamed.into());
        }
        if let Some(object) = self.closed.get(&id) {
            return reject(Unreadable(*object).into());
        }
        plugins::check_node(&self.shape.spec, node, reject)?;
        filter_room(&self.shape, cluster, (id, node), overlay, reject)?;
        self.limits.filter(cluster, (id, node), &overlay.claims, &mut tell(reject))?;
        self.volumes.filter(node, &mut tell(reject))?;
        self.spread.filter(id.index(), &overlay.spread, &mut tell(reject))?;
        self.affinity.filter(id.index(), &overlay.affinity, &mut tell(reject))
    }
}

/// The same filters in three groups, by what each depends on, for [`super::ranking`].
impl Fit {
    /// Those that depend only on what the node is.
    pub(super) fn suits(&self, node: &Node) -> bool {
        is_welcome(&self.shape, node) && self.volumes.filter(node, &mut stop).is_continue()
    }

    /// Into parts on which [`Fit::suits`] agrees, as do the taint and node affinity scores.
    pub(super) fn partition(&self, cluster: &Cluster) -> Partition {
        let mut partition = Partition::default();
        plugins::split(&mut partition, cluster, &self.shape.spec);
        self.volumes.split(&mut partition, cluster);
        partition
    }

    /// By node index, a number that is equal only where kube-scheduler would turn nodes down in the same words, and a
    /// bound on those numbers.
    pub(super) fn kinds_by_reasons(&self, cluster: &Cluster) -> (Vec<u32>, usize) {
        let mut partition = self.partition(cluster);
        self.counters().for_each(|counter| counter.split(&mut partition, cluster));
        let ((parts, strays), rooms) = (partition.parts(cluster, MOST_STRAYS), cluster.rooms());
        let (mut kinds, mut subparts) = (parts.of_node.clone(), Subparts::new(&parts, self.counters()));
        kinds.resize(rooms.len(), 0);
        for node in subparts.touched_nodes().into_iter().flatten().map(|node| *node as usize) {
            kinds[node] = subparts.by_sums(node, parts.of_node.get(node).copied().unwrap_or(0));
        }
        let (wanted, scores) = (&self.shape.demand.requests, room_scores::of(cluster, &self.shape.demand));
        let mut alone =
            Vec::from_iter(strays.iter().map(|node| *node as usize).chain(self.loners().map(NodeId::index)));
        kinds.iter_mut().for_each(|kind| *kind *= node_resources::SHORTAGES);
        let (mut short, mut count) = (vec![0_u32; rooms.len()], 0);
        for (score, node) in scores.iter().zip(0..) {
            short[count] = node;
            count += usize::from(*score == NO_ROOM);
        }
        for node in short[..count].iter().map(|node| *node as usize) {
            kinds[node] += node_resources::shortages(wanted, &rooms[node]);
            alone.extend((wanted.ephemeral_storage > rooms[node].free_storage.max(0)).then_some(node));
        }
        if self.has_rare_needs() {
            alone.extend((0..rooms.len()).filter(|node| !self.has_room(cluster, *node)));
        }
        let mut bound = subparts.bound().max(1) * node_resources::SHORTAGES as usize;
        for node in alone.into_iter().filter(|node| *node < rooms.len()) {
            (kinds[node], bound) = (bound as u32, bound + 1);
        }
        (kinds, bound)
    }

    /// Whether the going of pods of a lower priority could change what [`Fit::keeps_topology`] says.
    pub(super) fn counts_lesser_pods(&self) -> bool {
        self.spread.lowest_priority().min(self.affinity.lowest_priority) < self.shape.priority()
    }

    /// Whether [`Fit::has_room`] needs more than the node's [`Room`].
    pub(super) fn has_rare_needs(&self) -> bool {
        let demand = &self.shape.demand;
        !demand.host_ports.is_empty() || !demand.requests.other.is_empty() || self.limits.applies()
    }

    /// Those that depend on the node's own pods.
    pub(super) fn has_room(&self, cluster: &Cluster, index: usize) -> bool {
        cluster.node_at(index).is_some_and(|node| {
            has_room(&self.shape, cluster, node) && self.limits.filter(cluster, node, &[], &mut stop).is_continue()
        })
    }

    /// Those that depend on the pods of whole domains. They agree on nodes whose [`Fit::counters`] mark them alike.
    pub(super) fn keeps_topology(&self, node: usize) -> bool {
        self.spread.filter(node, &[], &mut stop).is_continue()
            && self.affinity.filter(node, &[], &mut stop).is_continue()
    }

    pub(super) fn counters(&self) -> impl Iterator<Item = &Counter> {
        self.spread.counters().iter().chain(self.affinity.counters())
    }

    /// These need the whole of [`Fit::check`].
    pub(super) fn loners(&self) -> impl Iterator<Item = NodeId> {
        self.nominees.keys().chain(self.closed.keys()).copied()
    }

    /// Whether binding a pod of this shape changes the answer only through its node's room and the counters.
    pub(super) fn outlasts_a_bind(&self) -> bool {
        self.volumes.is_settled() && !self.limits.applies()
    }
}

/// Whether the node's taints and labels let the pod in.
pub(super) fn is_welcome(shape: &Shape, node: &Node) -> bool {
    plugins::check_node(&shape.spec, node, &mut stop).is_continue()
}

/// Whether the node has the ports and resources.
pub(super) fn has_room(shape: &Shape, cluster: &Cluster, node: (NodeId, &Node)) -> bool {
    filter_room(shape, cluster, node, &Overlay::default(), &mut stop).is_continue()
}

fn filter_room(
    shape: &Shape,
    cluster: &Cluster,
    node: (NodeId, &Node),
    overlay: &Overlay,
    reject: &mut impl FnMut(Rejection) -> Flow,
) -> Flow {
    let (demand, shifted, held) = (&shape.demand, &overlay.requests, &cluster.rooms()[node.0.index()]);
    if !demand.host_ports.is_empty() {
        node_ports::filter(&demand.host_ports, cluster.host_ports(node.0), &overlay.ports, &mut tell(reject))?;
    }
    let room = Room {
        requested_cpu: held.requested_cpu.saturating_add(shifted.cpu).max(0),
        requested_memory: held.requested_memory.saturating_add(shifted.memory).max(0),
        free_storage: held.free_storage.saturating_sub(shifted.ephemeral_storage),
        free_pods: held.free_pods - shifted.pods,
        ..*held
    };
    node_resources::filter(&demand.requests, &room, |resource| node.1.allocatable.get(resource), &mut tell(reject))?;
    node_resources::filter_other(&demand.requests, cluster, node, shifted, &mut tell(reject))
}

/// Why the kubelet would refuse a pod that is bound to its node. Of taints it minds only NoExecute.
pub fn kubelet_refusal(cluster: &Cluster, pod: PodId) -> Option<Rejection> {
    let (shape, id) = (&cluster.pod(pod)?.shape, cluster.host(pod)?);
    let node = cluster.node(id)?;
    let mut without_itself = Overlay::default();
    without_itself.requests.add(&shape.demand.requests, -1);
    without_itself.ports.extend(shape.demand.host_ports.iter().map(|port| (*port, -1)));
    let mut refusal = None;
    let mut reject = |rejection| {
        refusal.get_or_insert(rejection);
        PASS
    };
    let _ = filter_room(shape, cluster, (id, node), &without_itself, &mut reject);
    let _ = NodeAffinity::check(&shape.spec, node, &mut tell(&mut reject));
    let evicting = || taint_toleration::untolerated(&shape.spec, node).find(|taint| taint.effect == Effect::NoExecute);
    refusal.or_else(|| evicting().map(|taint| TaintToleration::Untolerated(*taint).into()))
}
