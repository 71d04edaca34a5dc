//! What each write waits for. It was decided on a view that showed earlier writes as done, so it goes after those that
//! it rests on, and falls with any of them.

use std::cmp::Reverse;

use remuda_model::{Cluster, Key, PodId, Shape, Span, Sym, Time, Volume};
use rustc_hash::FxHashMap;

use super::{Decision, Ledger, Object, Target, View, Write};
use crate::Action;
use crate::capacity::PoolAction;

/// After this long, a write that still waits for others is dropped and decided again.
pub(super) const LONGEST_WAIT: Span = Span::seconds(30);
/// kube-scheduler's own limit.
const LONGEST_WAIT_FOR_VOLUMES: Span = Span::minutes(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct WriteId(u64);

/// Ordered so that the greatest of several decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Readiness {
    Ready,
    BlockedUntil(Reverse<Time>),
    Doomed,
}

impl Readiness {
    fn blocked_until(deadline: Time, now: Time) -> Readiness {
        if now < deadline { Readiness::BlockedUntil(Reverse(deadline)) } else { Readiness::Doomed }
    }
}

/// The writes that are neither done nor dropped.
#[derive(Clone, Debug, Default)]
pub(super) struct OpenWrites {
    links: FxHashMap<WriteId, Links>,
    issued: u64,
}

#[derive(Clone, Debug)]
struct Links {
    /// `None` once one of them is dropped.
    prerequisites: Option<Vec<WriteId>>,
    dependents: Vec<WriteId>,
}

impl OpenWrites {
    pub(super) fn add(&mut self, prerequisites: Vec<WriteId>) -> WriteId {
        self.issued += 1;
        let id = WriteId(self.issued);
        for earlier in &prerequisites {
            self.links.entry(*earlier).and_modify(|links| links.dependents.push(id));
        }
        self.links.insert(id, Links { prerequisites: Some(prerequisites), dependents: Vec::new() });
        id
    }

    pub(super) fn contains(&self, id: WriteId) -> bool {
        self.links.contains_key(&id)
    }

    pub(super) fn finish(&mut self, id: WriteId) {
        self.links.remove(&id);
    }

    pub(super) fn abandon(&mut self, id: WriteId) {
        for dependent in self.links.remove(&id).map(|links| links.dependents).unwrap_or_default() {
            self.links.entry(dependent).and_modify(|links| links.prerequisites = None);
        }
    }

    pub(super) fn readiness<N>(&self, write: &Write<N>, now: Time) -> Readiness {
        match self.links.get(&write.id).and_then(|links| links.prerequisites.as_ref()) {
            None => Readiness::Doomed,
            Some(earlier) if earlier.iter().any(|id| self.contains(*id)) => {
                Readiness::blocked_until(write.decided + LONGEST_WAIT, now)
            }
            Some(_) => Readiness::Ready,
        }
    }
}

impl<O: Object, N: Clone> Ledger<O, N> {
    /// A taint goes before the deletions that it causes, a cordon before evictions, a removal before what takes its
    /// room or ends its machine, and a pool's intent before anything that carries it out.
    pub(super) fn open_write(
        &mut self,
        action: &Action,
        target: &Target,
        step: &Decision<impl View>,
    ) -> Option<WriteId> {
        let (node, mut earlier) = (step.node(action), Vec::new());
        if let Some(node) = node.filter(|_| !matches!(target, Target::Node(_))) {
            earlier.extend(self.writes_to(&Target::Node(node)).map(|write| write.id));
            match *action {
                Action::Bind { pod, .. } => earlier.extend(self.before_bind(&step.before.pod(pod)?.shape, node)),
                Action::Pool(_) => earlier.extend(self.removals_on(node, step.view.cluster())),
                _ => {}
            }
        }
        let pool = match action {
            Action::Pool(PoolAction::Record { .. }) => None,
            Action::Pool(PoolAction::Release { pool }) => {
                earlier.extend(self.ask_for_empty_list(*pool, step));
                None
            }
            Action::Pool(call) => Some(call.pool()),
            _ => node.and_then(|node| step.before.node_named(node)?.pool).filter(|_| step.by_autoscaler),
        };
        if let Some(pool) = pool {
            earlier.extend(self.writes_to(&Target::Pool(step.view.pool_key(pool))).last().map(|write| write.id));
        }
        let id = self.open.add(earlier);
        if let (Some(node), Some(pod)) = (node, action.removed_pod())
            && step.view.cluster().pod(pod).is_none()
        {
            self.vanished.push((id, node, step.before.pod(pod)?.shape.clone()));
        }
        Some(id)
    }

    /// The writes to a pod's claims, and the removals of pods that would keep it off the node if they stayed.
    fn before_bind(&self, shape: &Shape, node: Sym) -> Vec<WriteId> {
        let repels = |shape: &Shape| !shape.spec.anti_affinity.required.is_empty();
        let shares_claim = |other: &Shape| other.claims.iter().any(|claim| shape.claims.contains(claim));
        let in_the_way = (self.vanished.iter())
            .filter(|(_, host, other)| *host == node || repels(shape) || repels(other) || shares_claim(other));
        let claims = shape.claims.iter().map(|name| Target::Claim(Key { namespace: shape.namespace, name: *name }));
        let of_claims = claims.flat_map(|claim| self.writes_to(&claim)).map(|write| write.id);
        in_the_way.map(|(id, ..)| *id).chain(of_claims).collect()
    }

    /// The server may yet refuse an eviction that the view shows as done, and then the machine must not end.
    fn removals_on(&self, node: Sym, view: &Cluster) -> Vec<WriteId> {
        let pods = view.node_id(node).map(|id| view.pods_on(id)).unwrap_or_default();
        let writes = pods.iter().filter_map(|id| view.pod(*id)).flat_map(|pod| self.writes_to(&Target::Pod(pod.key())));
        let vanished = self.vanished.iter().filter(|(_, host, _)| *host == node).map(|(id, ..)| *id);
        writes.filter(|write| write.action.removed_pod().is_some()).map(|write| write.id).chain(vanished).collect()
    }

    /// Whether an object's next request may be sent. That for a node carries all its writes.
    pub(super) fn readiness(&self, target: &Target, view: &Cluster, now: Time) -> Readiness {
        let Some(entry) = self.entries.get(target) else { return Readiness::Doomed };
        let of_volumes = |write: &Write<N>| {
            let blocked = Readiness::blocked_until(write.decided + LONGEST_WAIT_FOR_VOLUMES, now);
            match (&write.action, entry.latest.claim()) {
                (Action::Bind { pod, .. }, _) => self.have_volumes(*pod, view, blocked),
                (Action::BindVolume { .. }, Some(claim)) if claim.volume.is_none() => blocked,
                _ => Readiness::Ready,
            }
        };
        let carried = entry.writes.iter().take(if matches!(target, Target::Node(_)) { usize::MAX } else { 1 });
        carried.map(|write| self.open.readiness(write, now).max(of_volumes(write))).max().unwrap_or(Readiness::Doomed)
    }

    fn have_volumes(&self, pod: PodId, view: &Cluster, blocked: Readiness) -> Readiness {
        let Some(pod) = view.pod(pod) else { return Readiness::Doomed };
        let Some(node) = pod.node.and_then(|name| view.node(view.node_id(name)?)) else { return Readiness::Doomed };
        // It may have been provisioned for an earlier choice of node.
        let of_volume = |volume: &Volume| match &volume.affinity {
            Some(affinity) if !affinity.matches(node.name, &node.labels) => Readiness::Doomed,
            _ => Readiness::Ready,
        };
        let of_claim = |name: &Sym| {
            let key = Key { namespace: pod.shape.namespace, name: *name };
            match view.storage().claims.get(&key) {
                Some(_) if self.entries.contains_key(&Target::Claim(key)) => blocked,
                Some(claim) if claim.volume.is_some() => view.storage().bound_volume(key).map_or(blocked, of_volume),
                Some(claim) if claim.selected_node == pod.node => blocked,
                // A provisioner that cannot serve the node takes its name off the claim.
                _ => Readiness::Doomed,
            }
        };
        pod.shape.claims.iter().map(of_claim).max().unwrap_or(Readiness::Ready)
    }
}

/// Moves the writes that go in one request to the front, and counts them.
pub(super) fn batch<N>(target: &Target, writes: &mut [Write<N>]) -> usize {
    // A node's status has a request of its own, and its taints follow from that.
    if let Some(at) = writes.iter().position(|write| matches!(write.action, Action::MarkNodeUnknown { .. })) {
        writes[..=at].rotate_right(1);
        return 1;
    }
    let is_record = |write: &&Write<N>| matches!(write.action, Action::Pool(PoolAction::Record { .. }));
    if matches!(target, Target::Node(_)) { writes.len() } else { writes.iter().take_while(is_record).count().max(1) }
}
