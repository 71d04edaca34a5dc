//! VolumeBinding and VolumeZone: where a pod's volumes are, or can be had.

use std::borrow::Cow;

use derive_more::Display;
use remuda_model::{Claim, Cluster, Key, Node, NodeSelector, PodId, Shape, Storage, Sym, Volume, names};

use crate::Action;
use crate::schedule::filter::{Filter, Flow, PASS, Reason};
use crate::schedule::news::News;
use crate::schedule::partition::Partition;

/// Each with its claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
pub enum VolumeConflict {
    #[display("claim {_0} does not exist")]
    ClaimMissing(Sym),
    #[display("claim {_0} is being deleted")]
    ClaimDeleting(Sym),
    /// The claim binds by itself, and has not.
    #[display("claim {_0} has no volume yet")]
    ClaimUnbound(Sym),
    #[display("cannot reach the volume of claim {_0}")]
    VolumeElsewhere(Sym),
    #[display("no volume for claim {_0} can be had here")]
    NoVolume(Sym),
    #[display("not in the zone of the volume of claim {_0}")]
    WrongVolumeZone(Sym),
}

impl Filter for VolumeConflict {
    /// Any claim's detachment or release may make room for another's volume.
    fn retries_on(news: &News, _: &Cluster, waiting: &Shape) -> bool {
        news.storage_changed && !waiting.claims.is_empty()
    }
}

impl Reason for VolumeConflict {
    fn plugin(&self) -> &'static str {
        match self {
            Self::ClaimMissing(_) => "VolumeRestrictions",
            Self::WrongVolumeZone(_) => "VolumeZone",
            _ => "VolumeBinding",
        }
    }

    fn upstream_message(&self) -> Cow<'static, str> {
        match self {
            Self::ClaimMissing(claim) => format!("persistentvolumeclaim {claim:?} not found").into(),
            Self::ClaimDeleting(claim) => format!("persistentvolumeclaim {claim:?} is being deleted").into(),
            Self::ClaimUnbound(_) => "pod has unbound immediate PersistentVolumeClaims".into(),
            Self::VolumeElsewhere(_) => "node(s) didn't match PersistentVolume's node affinity".into(),
            Self::NoVolume(_) => "node(s) didn't find available persistent volumes to bind".into(),
            Self::WrongVolumeZone(_) => "node(s) had no available volume zone".into(),
        }
    }
}

/// Each zone or region label of a volume, and the label that stands in for it on a node.
const ZONE_LABELS: [(&str, &str); 4] = [
    (names::BETA_ZONE, names::ZONE),
    (names::BETA_REGION, names::REGION),
    (names::ZONE, names::ZONE),
    (names::REGION, names::REGION),
];

#[derive(Clone, Debug, Default)]
pub(crate) struct VolumeBinding {
    /// Each under its claim's name.
    bound: Vec<(Sym, Volume)>,
    /// Smallest first, which is the order in which they choose.
    waiting: Vec<Waiting>,
}

/// A WaitForFirstConsumer claim with no volume yet.
#[derive(Clone, Debug)]
struct Waiting {
    claim: Claim,
    /// The volumes that it could take, smallest first.
    offers: Vec<(Sym, Option<NodeSelector>)>,
    can_provision: bool,
    allowed_topologies: Option<NodeSelector>,
}

impl VolumeBinding {
    /// Fails with the reason that kube-scheduler gives before it looks at any node.
    pub(crate) fn new(storage: &Storage, shape: &Shape) -> Result<VolumeBinding, VolumeConflict> {
        let find = |name: &Sym| storage.claims.get(&Key { namespace: shape.namespace, name: *name });
        let claims = shape.claims.iter().map(|name| find(name).ok_or(VolumeConflict::ClaimMissing(*name)));
        let claims: Vec<&Claim> = claims.collect::<Result<_, _>>()?;
        if let Some(claim) = claims.iter().find(|claim| claim.deleting) {
            return Err(VolumeConflict::ClaimDeleting(claim.key.name));
        }
        let mut binding = VolumeBinding::default();
        for claim in claims {
            let name = claim.key.name;
            match claim.volume {
                // A volume that was left out of an export holds its pod to nothing that we know of.
                Some(volume) => binding.bound.extend(storage.volume(volume).map(|found| (name, found.clone()))),
                None => binding.waiting.push(Waiting::new(storage, claim).ok_or(VolumeConflict::ClaimUnbound(name))?),
            }
        }
        binding.waiting.sort_by_key(|waiting| waiting.claim.bytes);
        Ok(binding)
    }

    pub(crate) fn filter(&self, node: &Node, reject: &mut impl FnMut(VolumeConflict) -> Flow) -> Flow {
        for (claim, _) in self.bound.iter().filter(|(_, volume)| !reaches(node, &volume.affinity)) {
            reject(VolumeConflict::VolumeElsewhere(*claim))?;
        }
        if let Err(claim) = self.plan(node) {
            reject(VolumeConflict::NoVolume(claim))?;
        }
        for (claim, _) in self.bound.iter().filter(|(_, volume)| !is_in_zone_of(node, volume)) {
            reject(VolumeConflict::WrongVolumeZone(*claim))?;
        }
        PASS
    }

    /// By all that the filter can see.
    pub(crate) fn split(&self, partition: &mut Partition, cluster: &Cluster) {
        if self.waiting.iter().any(|waiting| waiting.claim.selected_node.is_some() || !waiting.offers.is_empty()) {
            return partition.isolate();
        }
        let affinities = self.bound.iter().filter_map(|(_, volume)| volume.affinity.as_ref());
        let allowed = self.waiting.iter().filter_map(|waiting| waiting.allowed_topologies.as_ref());
        partition.split_by_terms(cluster, affinities.chain(allowed).flat_map(|selector| &selector.0));
        if self.bound.iter().any(|(_, volume)| ZONE_LABELS.iter().any(|(key, _)| volume.labels.get(*key).is_some())) {
            ZONE_LABELS.iter().for_each(|(key, _)| partition.split_by_label(cluster, Sym::from(*key)));
        }
    }

    /// Everything that putting the pod on a feasible node takes. A live driver holds the last until the volumes exist.
    pub(crate) fn actions(&self, cluster: &Cluster, pod: PodId, node: usize) -> impl Iterator<Item = Action> + use<> {
        let found = cluster.node_at(node);
        let volumes = found.and_then(|(_, node)| self.plan(node).ok()).unwrap_or_default();
        volumes.into_iter().chain(found.map(|(node, _)| Action::Bind { pod, node }))
    }

    /// What each waiting claim would get on a node, or else the claim that would get nothing.
    fn plan(&self, node: &Node) -> Result<Vec<Action>, Sym> {
        let mut plan = Vec::new();
        for waiting in &self.waiting {
            let claim = waiting.claim.key;
            let is_taken = |name: Sym| {
                plan.iter().any(|step| matches!(step, Action::BindVolume { volume, .. } if *volume == name))
            };
            let offer = waiting.offers.iter().find(|(name, affinity)| reaches(node, affinity) && !is_taken(*name));
            let provisions = waiting.can_provision && reaches(node, &waiting.allowed_topologies);
            match (waiting.claim.selected_node, offer) {
                (Some(selected), _) if selected == node.name && provisions => {}
                (None, Some((volume, _))) => plan.push(Action::BindVolume { claim, volume: *volume }),
                (None, None) if provisions => plan.push(Action::SelectNode { claim, node: Some(node.name) }),
                _ => return Err(claim.name),
            }
        }
        Ok(plan)
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.waiting.is_empty()
    }
}

impl Waiting {
    fn new(storage: &Storage, claim: &Claim) -> Option<Waiting> {
        let class = storage.class_of(claim).filter(|class| class.waits_for_consumer && !claim.stays_pending)?;
        let mut offers: Vec<&Volume> =
            storage.unclaimed_volumes().filter(|volume| volume.suits(claim, Some(class.name))).collect();
        offers.sort_by_key(|volume| volume.bytes);
        Some(Waiting {
            claim: claim.clone(),
            offers: offers.into_iter().map(|volume| (volume.name, volume.affinity.clone())).collect(),
            can_provision: class.provisioner.is_some(),
            allowed_topologies: class.allowed_topologies.clone(),
        })
    }
}

fn reaches(node: &Node, affinity: &Option<NodeSelector>) -> bool {
    affinity.as_ref().is_none_or(|affinity| affinity.matches(node.name, &node.labels))
}

fn is_in_zone_of(node: &Node, volume: &Volume) -> bool {
    let agrees = |(key, stand_in): &(&str, &str)| {
        let held = || node.labels.get(*key).or_else(|| node.labels.get(*stand_in));
        volume
            .labels
            .get(*key)
            .is_none_or(|zones| held().is_some_and(|held| zones.split("__").any(|zone| held == zone.trim())))
    };
    ZONE_LABELS.iter().all(agrees) || ZONE_LABELS.iter().all(|(key, _)| node.labels.get(*key).is_none())
}
