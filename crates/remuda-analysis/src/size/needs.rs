//! The pods that need room, in classes, each with the nodes that would take it.

use std::collections::BTreeSet;
use std::sync::Arc;

use remuda_document::Diagnostic;
use remuda_engine::schedule::{Fit, Rejection};
use remuda_load::Loaded;
use remuda_model::{Cluster, NodeId, Pod, PodTerm, Resources, Rules, Shape, Sym, WorkloadId, admit, names};

use super::offers::Market;
use super::stage::Stage;

/// Like pods of one workload.
pub(super) struct Need {
    pub workload: WorkloadId,
    pub shape: Arc<Shape>,
    pub pods: u64,
    /// Which of the offers, and then of the kept nodes, an empty node of would take one.
    pub allowed: Vec<bool>,
    /// Each pod gets a volume in the zone where it first lands.
    pub gets_zonal_volume: bool,
}

pub(super) fn of(loaded: &Loaded, stage: &Stage, market: &Market) -> Result<Vec<Need>, Diagnostic> {
    let mut cluster = stage.setup.loaded.cluster.clone();
    let probes = market.offers.iter().enumerate().map(|(nth, offer)| offer.probe(nth));
    let nodes: Vec<NodeId> = probes.chain(market.kept.iter().cloned()).map(|node| cluster.set_node(node)).collect();
    if cluster.pod_count() == 0 && cluster.workloads().all(|(_, workload)| workload.wanted_pods(1) == 0) {
        let hint = "give what runs: the output of `helm template`, a kustomize folder with -k, or an export";
        return Err(Diagnostic::error("there is no workload to find nodes for").hint(hint));
    }
    let manifests: BTreeSet<WorkloadId> = loaded.manifests.iter().copied().collect();
    let mut needs = Vec::new();
    for (id, workload) in cluster.workloads().filter(|(_, workload)| !workload.rules.belongs_to_node()) {
        let top = cluster.top_owner(id);
        let mut add = |shape: Arc<Shape>, pods: u64, has_new_claims: bool| {
            if pods > 0 && !is_placeholder(&shape) {
                let allowed = allowed(&cluster, &Pod::new("any", shape.clone(), id, loaded.start), &nodes);
                needs.push(Need { workload: top, shape, pods, allowed, gets_zonal_volume: has_new_claims });
            }
        };
        if !manifests.contains(&top) || workload.key.is_lone_pod() {
            for cohort in cluster.cohorts_of(id) {
                let waits = |pod| cluster.pod(pod).is_some_and(|pod| pod.is_unbound() && !pod.gated);
                add(cohort.shape.clone(), cohort.members.iter().filter(|it| waits(it.pod)).count() as u64, false);
            }
        } else if !cluster.is_scaled_from_above(workload)
            && !workload.template.gated
            && workload.template.node_name.is_none()
            && let Ok(shape) = admit(&cluster, workload.key.namespace, &workload.template)
        {
            let family = cluster.family(id).into_iter().flat_map(|member| cluster.pods_of(member));
            let staying = family.filter(|(_, pod)| pod.is_active() && pod.node.is_some()).count() as u64;
            let has_claims =
                matches!(workload.rules, Rules::StatefulSet(_)) && workload.claim_templates().next().is_some();
            let has_claims = has_claims || !shape.claims.is_empty();
            add(shape, workload.wanted_pods(1).saturating_sub(staying), has_claims);
        }
    }
    needs.retain(|need| need.allowed.contains(&true));
    Ok(needs)
}

/// Any pod may preempt it, so the sums leave it out. A sweep still asks room for it, unless its profile ignores it.
fn is_placeholder(shape: &Shape) -> bool {
    shape.priority() < 0 && shape.spec.containers.iter().all(|it| remuda_model::program(&it.image) == "pause")
}

fn allowed(cluster: &Cluster, pod: &Pod, nodes: &[NodeId]) -> Vec<bool> {
    let fit = Fit::new(cluster, pod);
    let rests_on_others = |it: &Rejection| matches!(it, Rejection::TopologySpread(_) | Rejection::InterPodAffinity(_));
    // Those two filters come last.
    nodes.iter().map(|node| fit.check(cluster, *node).err().as_ref().is_none_or(rests_on_others)).collect()
}

impl Need {
    pub(super) fn requests(&self) -> &Resources {
        &self.shape.demand.requests
    }

    pub(super) fn shuns_its_like_by_zone(&self) -> bool {
        shuns_its_like(&self.shape, names::ZONE)
    }

    /// The `maxSkew` of a hard spread over its own pods, which goes on counting a domain whose nodes are dead.
    pub(super) fn skew_by(&self, key: &str) -> Option<u64> {
        let own = self.shape.spec.spread.iter().filter(|it| {
            let counts_itself = it.selector.as_ref().is_some_and(|selector| selector.matches(&self.shape.labels));
            it.hard && !it.honors_taints && it.topology_key == key && counts_itself
        });
        own.map(|it| it.max_skew.max(1) as u64).min()
    }
}

/// Whether a node takes only one of them.
pub(super) fn keeps_apart(shape: &Shape) -> bool {
    !shape.demand.host_ports.is_empty() || shuns_its_like(shape, names::HOSTNAME)
}

fn shuns_its_like(shape: &Shape, key: &str) -> bool {
    let is_own_namespace = |term: &PodTerm| {
        term.namespaces.contains(&shape.namespace)
            || term.namespace_selector.as_ref().map_or(term.namespaces.is_empty(), |selector| selector.is_empty())
    };
    let terms =
        shape.spec.anti_affinity.required.iter().filter(|term| term.topology_key == key && is_own_namespace(term));
    terms.filter_map(|term| term.selector.as_ref()).any(|selector| selector.matches(&shape.labels))
}

/// Each resource that is asked for, with its amount.
pub(super) fn amounts(requests: &Resources) -> impl Iterator<Item = (&'static str, i64)> {
    let usual =
        [names::CPU, names::MEMORY, names::EPHEMERAL_STORAGE, names::PODS].map(|name| (name, requests.get(name)));
    let other = requests.other.iter().map(|(name, amount): &(Sym, i64)| (name.as_str(), *amount));
    usual.into_iter().chain(other).filter(|(_, amount)| *amount > 0)
}

pub(super) fn how_many_fit(requests: &Resources, free: &Resources) -> i64 {
    amounts(requests).map(|(name, amount)| free.get(name).max(0) / amount).min().unwrap_or(0)
}
