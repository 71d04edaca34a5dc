//! What rules a crowd out at a glance. The filters would too, but asking them costs a trial for each node.

use remuda_model::{Cluster, Key, Node, PodId, PodTerm, Shape, SpreadConstraint, Sym, names};
use rustc_hash::FxHashSet;

use super::Crowd;
use crate::sweep::Each;

impl Crowd {
    /// Whether its pods are alike and mind no other pod, so that only room limits how many a node takes.
    pub(super) fn is_plain(&self) -> bool {
        let first = &self.shapes[0];
        let (spec, demand) = (&first.spec, &first.demand);
        self.shapes.iter().all(|shape| shape.claims.is_empty() && shape.spec == *spec)
            && spec.affinity.required.is_empty()
            && spec.anti_affinity.required.is_empty()
            && spec.spread.iter().all(|constraint| !constraint.hard)
            && demand.host_ports.is_empty()
            && demand.requests.other.is_empty()
    }

    pub(super) fn is_held_apart(&self, cluster: &Cluster, each: Each) -> bool {
        // Whether all the nodes of one target have one value of this label.
        let spans =
            |key: Sym| each == Each::Node || each == Each::Zone && [names::ZONE, names::BETA_ZONE].contains(&&*key);
        let shuns = |term: &PodTerm| spans(term.topology_key) && self.shuns_itself(cluster, term);
        let thins =
            |rule: &SpreadConstraint| rule.hard && spans(rule.topology_key) && self.is_too_skewed(cluster, rule);
        let keeps_apart = |shape: &Shape| {
            each == Each::Node && !shape.demand.host_ports.is_empty()
                || shape.spec.anti_affinity.required.iter().any(shuns)
                || shape.spec.spread.iter().any(thins)
        };
        let first = &self.shapes[0];
        self.fatal > 1 && self.shapes.iter().all(|shape| shape.spec == first.spec) && keeps_apart(first)
            || self.is_scattered_by_volumes(cluster, each)
    }

    fn shuns_itself(&self, cluster: &Cluster, term: &PodTerm) -> bool {
        let is_local = term.namespace_selector.is_none()
            && (term.namespaces.is_empty() || term.namespaces.contains(&self.key.namespace));
        // The rule does not hold on a node that lacks its label.
        let is_labelled = self.hosts(cluster).all(|node| node.labels.get(term.topology_key).is_some());
        let selector = term.selector.as_ref().filter(|_| is_local && is_labelled);
        selector.is_some_and(|selector| self.shapes.iter().all(|shape| selector.matches(&shape.labels)))
    }

    /// With the rest of its pods shared out evenly among the other domains that it is in.
    fn is_too_skewed(&self, cluster: &Cluster, rule: &SpreadConstraint) -> bool {
        let Some(selector) = rule.selector.as_ref().filter(|selector| !selector.is_empty()) else { return false };
        let counted = cluster.cohorts_matching(Some(self.key.namespace), selector);
        let counts_only_these = counted.iter().all(|cohort| self.owners.contains(&cohort.owner))
            && counted.iter().map(|cohort| cohort.tally.active as usize).sum::<usize>() == self.pods.len();
        let domains: FxHashSet<Sym> =
            self.hosts(cluster).filter_map(|node| node.labels.get(rule.topology_key)).collect();
        let emptiest = (self.pods.len() - self.fatal).checked_div(domains.len().saturating_sub(1));
        counts_only_these && emptiest.is_some_and(|emptiest| self.fatal > emptiest + rule.max_skew.max(1) as usize)
    }

    fn is_scattered_by_volumes(&self, cluster: &Cluster, each: Each) -> bool {
        let could_gather_by = |node: &Node| {
            let is_beside = |host| cluster.node(host).is_some_and(|host| each.of(host) == each.of(node));
            let mut able =
                self.pods.iter().filter(|(pod, host)| is_beside(*host) || volumes_reach(cluster, *pod, node));
            able.nth(self.fatal - 1).is_some()
        };
        self.shapes.iter().any(|shape| !shape.claims.is_empty()) && !self.hosts(cluster).any(could_gather_by)
    }

    fn hosts<'a>(&'a self, cluster: &'a Cluster) -> impl Iterator<Item = &'a Node> {
        self.pods.iter().filter_map(|(_, host)| cluster.node(*host))
    }
}

pub(super) fn volumes_reach(cluster: &Cluster, pod: PodId, node: &Node) -> bool {
    let Some(shape) = cluster.pod(pod).map(|pod| &pod.shape) else { return false };
    let claims = shape.claims.iter().map(|name| Key { namespace: shape.namespace, name: *name });
    let mut affinities = claims.filter_map(|claim| cluster.storage().bound_volume(claim)?.affinity.as_ref());
    affinities.all(|affinity| affinity.matches(node.name, &node.labels))
}
