//! VolumeRestrictions and NodeVolumeLimits: who else holds a pod's claims, and how many volumes a node can attach.

use std::borrow::Cow;

use derive_more::Display;
use remuda_model::{Cluster, Fix, Key, Node, NodeId, Pod, Shape, Storage, Sym};

use crate::schedule::filter::{Filter, Flow, PASS, Reason, Site};
use crate::schedule::news::News;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
pub enum VolumeLimit {
    #[display("claim {_0} is ReadWriteOncePod, and another pod has it")]
    ClaimInUse(Sym),
    #[display("can attach only {limit} volumes of {driver}")]
    TooManyVolumes { driver: Sym, limit: u32 },
}

impl Filter for VolumeLimit {
    /// When a pod that shares one of its claims goes.
    fn retries_on(news: &News, _: &Cluster, waiting: &Shape) -> bool {
        let shares_claim = |other: &Shape| waiting.claims.iter().any(|claim| other.claims.contains(claim));
        news.moved.iter().any(|other| waiting.namespace == other.namespace && shares_claim(other))
    }
}

impl Reason for VolumeLimit {
    fn plugin(&self) -> &'static str {
        if let Self::ClaimInUse(_) = self { "VolumeRestrictions" } else { "NodeVolumeLimits" }
    }

    fn upstream_message(&self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::ClaimInUse(_) => {
                "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by \
                 another pod"
            }
            Self::TooManyVolumes { .. } => "node(s) exceed max volume count",
        })
    }

    fn yields_to_preemption(&self) -> bool {
        true
    }

    fn cure(&self, Site { cluster, pod, .. }: &Site) -> Option<Fix> {
        let Self::ClaimInUse(name) = *self else { return None };
        let holder =
            cluster.claim_users(Key { namespace: pod.shape.namespace, name }).find(|user| user.host.is_some())?;
        Some(Fix::DeletePod(cluster.pod(holder.pod)?.key()))
    }
}

/// The claims that a trial mounts on a node, with 1, or takes off it, with -1.
pub(crate) type Shift = Vec<(Key, i32)>;

#[derive(Clone, Debug, Default)]
pub(crate) struct VolumeLimits {
    /// Its ReadWriteOncePod claims, and how many bound pods have each.
    exclusive: Vec<(Key, i32)>,
    /// Its claims that need attaching, with their drivers.
    attached: Vec<(Key, Sym)>,
}

impl VolumeLimits {
    pub(crate) fn new(cluster: &Cluster, shape: &Shape) -> VolumeLimits {
        let storage = cluster.storage();
        let is_exclusive = |key: &Key| storage.claims.get(key).is_some_and(|claim| claim.modes.once_pod);
        let holders = |key: Key| (key, cluster.claim_users(key).filter(|user| user.host.is_some()).count() as i32);
        let limited = claims(shape).filter(|_| !storage.attach_limits.is_empty());
        VolumeLimits {
            exclusive: claims(shape).filter(is_exclusive).map(holders).collect(),
            attached: limited.filter_map(|key| Some((key, driver(storage, key)?))).collect(),
        }
    }

    pub(crate) fn applies(&self) -> bool {
        !self.exclusive.is_empty() || !self.attached.is_empty()
    }

    pub(crate) fn shift(&self, shift: &mut Shift, other: &Shape, sign: i32) {
        if self.applies() {
            shift.extend(claims(other).map(|key| (key, sign)));
        }
    }

    pub(crate) fn count_bound(&mut self, other: &Shape) {
        for (key, holders) in &mut self.exclusive {
            *holders += i32::from(claims(other).any(|claim| claim == *key));
        }
    }

    pub(crate) fn filter(
        &self,
        cluster: &Cluster,
        (id, node): (NodeId, &Node),
        shift: &[(Key, i32)],
        reject: &mut impl FnMut(VolumeLimit) -> Flow,
    ) -> Flow {
        for (key, holders) in &self.exclusive {
            // A quirk of 1.34: a trial goes by the claim's name alone, whatever the namespace of the pod that it moves.
            let namesakes = shift.iter().filter(|(held, _)| held.name == key.name);
            if holders + namesakes.map(|(_, count)| count).sum::<i32>() > 0 {
                reject(VolumeLimit::ClaimInUse(key.name))?;
            }
        }
        let storage = cluster.storage();
        let limits = storage.attach_limits.get(&node.name).filter(|_| !self.attached.is_empty());
        for &(driver, limit) in limits.into_iter().flatten() {
            let attachments = storage.attachments.get(&node.name).map_or(&[][..], Vec::as_slice);
            // Most nodes are far from the limit, and their pods need no visit.
            let at_most = self.attached.len() + cluster.claim_mounts(id) + attachments.len() + shift.len();
            if at_most > limit as usize && self.exceeds(cluster, id, attachments, shift, (driver, limit)) {
                reject(VolumeLimit::TooManyVolumes { driver, limit })?;
            }
        }
        PASS
    }

    fn exceeds(
        &self,
        cluster: &Cluster,
        node: NodeId,
        attachments: &[Sym],
        shift: &[(Key, i32)],
        (wanted, limit): (Sym, u32),
    ) -> bool {
        let storage = cluster.storage();
        let tenants = cluster.tenants(node).map(|(_, pod)| pod).filter(|pod: &&Pod| !pod.is_finished());
        let mounts: Shift =
            tenants.flat_map(|pod| claims(&pod.shape)).map(|key| (key, 1)).chain(shift.iter().copied()).collect();
        let mut held: Vec<Key> = mounts.iter().map(|(key, _)| *key).collect();
        held.sort_unstable();
        held.dedup();
        held.retain(|key| net(&mounts, *key) > 0 && driver(storage, *key) == Some(wanted));
        let attached = attachments.iter().filter_map(|name| storage.volume(*name));
        let unused = attached
            .filter(|volume| volume.driver == Some(wanted) && !volume.claim.is_some_and(|key| held.contains(&key)));
        let new = self.attached.iter().filter(|(key, driver)| *driver == wanted && !held.contains(key)).count();
        new > 0 && new + held.len() + unused.count() > limit as usize
    }
}

fn claims(shape: &Shape) -> impl Iterator<Item = Key> {
    shape.claims.iter().map(|name| Key { namespace: shape.namespace, name: *name })
}

fn net(mounts: &[(Key, i32)], key: Key) -> i32 {
    mounts.iter().filter(|(held, _)| *held == key).map(|(_, count)| count).sum()
}

/// That of its volume or, until it has one, of its class.
fn driver(storage: &Storage, key: Key) -> Option<Sym> {
    match storage.bound_volume(key) {
        Some(volume) => volume.driver,
        None => storage.class_of(storage.claims.get(&key)?)?.provisioner,
    }
}
