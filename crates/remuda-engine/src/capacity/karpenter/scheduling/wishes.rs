//! What a pod asks of a node. Karpenter first takes its preferences for requirements, and gives them up one by one.

use std::cmp::Reverse;
use std::sync::Arc;

use remuda_model::{Cluster, Key, NodeSelector, Operator, PodSpec, Requirement, Selector, Shape, Weighted, names};

/// What is left of a pod's spec at one step of giving up.
#[derive(Clone, Debug)]
pub(super) struct Wishes<'a> {
    /// Its `nodeSelector`, and one term of its required node affinity.
    pub(super) required: Vec<Requirement>,
    pub(super) preferred: Vec<&'a [Requirement]>,
    pub(super) affinity: Vec<&'a remuda_model::PodTerm>,
    pub(super) anti_affinity: Vec<&'a remuda_model::PodTerm>,
    pub(super) spread: Vec<&'a remuda_model::SpreadConstraint>,
    pub(super) tolerates_soft_taints: bool,
}

/// The ways to meet `nodeSelector` and required node affinity. A term that names nodes is no way to a new one.
pub(crate) fn node_terms(spec: &PodSpec) -> Vec<Vec<Requirement>> {
    all_of(vec![Selector::of(&spec.node_selector).0], spec.required_nodes.as_ref())
}

fn all_of(ways: Vec<Vec<Requirement>>, selector: Option<&NodeSelector>) -> Vec<Vec<Requirement>> {
    /// Each of a pod's volumes may multiply the ways.
    const MOST_WAYS: usize = 64;
    let Some(selector) = selector else { return ways };
    let terms = || selector.0.iter().filter(|term| term.names.is_empty() && !term.labels.is_empty());
    ways.iter().flat_map(|way| terms().map(move |term| [&way[..], &term.labels.0].concat())).take(MOST_WAYS).collect()
}

/// The ways for a new node to reach all of a pod's volumes. There are none if a claim is missing or cannot be bound.
pub(super) fn volume_terms(cluster: &Cluster, shape: &Shape) -> Vec<Vec<Requirement>> {
    let (storage, mut ways) = (cluster.storage(), vec![Vec::new()]);
    for name in &shape.claims {
        let claim = storage.claims.get(&Key { namespace: shape.namespace, name: *name }).filter(|it| !it.deleting);
        let Some(claim) = claim else { return Vec::new() };
        let Some(volume) = claim.volume else {
            let class = storage.class_of(claim).filter(|it| it.waits_for_consumer && it.provisioner.is_some());
            let Some(class) = class.filter(|_| !claim.stays_pending) else { return Vec::new() };
            ways = all_of(ways, class.allowed_topologies.as_ref());
            continue;
        };
        let Some(volume) = storage.volume(volume) else { continue };
        ways = all_of(ways, volume.affinity.as_ref());
        if let Some(zones) = volume.labels.get(names::ZONE).or(volume.labels.get(names::BETA_ZONE)) {
            let values = zones.split("__").map(Into::into).collect();
            let in_zone = Requirement { key: names::ZONE.into(), operator: Operator::In, values };
            ways.iter_mut().for_each(|way| way.push(in_zone.clone()));
        }
    }
    ways
}

impl<'a> Wishes<'a> {
    /// From the most demanding on. Each term of required node affinity is tried with all the preferences, and only
    /// the last without them.
    pub(super) fn steps(
        shape: &'a Arc<Shape>,
        heeds_preferences: bool,
        pools_have_soft_taints: bool,
    ) -> Vec<Wishes<'a>> {
        fn by_weight<T>(terms: &[Weighted<T>], heeded: bool) -> Vec<&T> {
            let mut terms: Vec<_> = terms.iter().filter(|_| heeded).collect();
            terms.sort_by_key(|it| Reverse(it.weight));
            terms.into_iter().map(|it| &it.term).collect()
        }
        let spec = &shape.spec;
        let [affinity, anti_affinity] = [&spec.affinity, &spec.anti_affinity]
            .map(|rules| rules.required.iter().chain(by_weight(&rules.preferred, heeds_preferences)).collect());
        let all = Wishes {
            required: Vec::new(),
            preferred: by_weight(&spec.preferred_nodes, heeds_preferences).iter().map(|it| &it.labels.0[..]).collect(),
            affinity,
            anti_affinity,
            spread: spec.spread.iter().filter(|it| it.hard || heeds_preferences).collect(),
            tolerates_soft_taints: false,
        };
        let mut steps: Vec<Wishes> =
            node_terms(spec).into_iter().map(|required| Wishes { required, ..all.clone() }).collect();
        while let Some(next) = steps.last().and_then(|last| last.relaxed(spec, pools_have_soft_taints)) {
            steps.push(next);
        }
        steps
    }

    fn relaxed(&self, spec: &PodSpec, pools_have_soft_taints: bool) -> Option<Wishes<'a>> {
        let mut next = self.clone();
        if self.affinity.len() > spec.affinity.required.len() {
            next.affinity.remove(spec.affinity.required.len());
        } else if self.anti_affinity.len() > spec.anti_affinity.required.len() {
            next.anti_affinity.remove(spec.anti_affinity.required.len());
        } else if !self.preferred.is_empty() {
            next.preferred.remove(0);
        } else if let Some(soft) = self.spread.iter().position(|constraint| !constraint.hard) {
            next.spread.remove(soft);
        } else if pools_have_soft_taints && !self.tolerates_soft_taints {
            next.tolerates_soft_taints = true;
        } else {
            return None;
        }
        Some(next)
    }

    /// Of the preferred terms, only the heaviest counts.
    pub(super) fn of_node(&self) -> Vec<Requirement> {
        [&self.required[..], self.preferred.first().copied().unwrap_or_default()].concat()
    }
}
