//! What sizing found. It serialises as `size -o json`.

use std::collections::{BTreeMap, BTreeSet};

use remuda_model::{CapacityType, Cluster, Doubt, Node, Sym, WorkloadKey, joined, name_a_few, names};
use serde::Serialize;

use super::groups::Survey;
use super::offers::{Market, USUAL_FAMILIES, price};
use super::proof::Proof;
use super::{Options, Survive};
use crate::doubt::as_sentences;
use crate::outcome::by_name;
use crate::{Doubts, Setup};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Size {
    pub survive: Survive,
    /// Every node, kept ones too. With `--remove`, those that are left.
    pub layout: Vec<Line>,
    pub nodes: usize,
    /// Each price is null if some node has none.
    pub usd_per_hour: Option<f64>,
    /// Null if the input has no nodes.
    pub current_nodes: Option<usize>,
    pub current_usd_per_hour: Option<f64>,
    pub lower_bound_usd_per_hour: Option<f64>,
    /// How many losses the answer was swept with.
    pub cases: usize,
    /// What no layout can save.
    pub unhelped: Vec<Unhelped>,
    /// The workloads that more room would save, and that these nodes leave without. An answer that holds has none.
    pub no_room: Vec<WorkloadKey>,
    /// Those that find room again, but serve nothing until they have.
    pub outages: Vec<WorkloadKey>,
    pub kept: Vec<Kept>,
    pub remove: Vec<Removal>,
    #[serde(skip)]
    pub asked_to_remove: Option<usize>,
    /// The doubts that the answer rests on.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_sentences")]
    pub unsure: Vec<Doubt>,
    #[serde(flatten)]
    pub doubts: Doubts,
    /// The nodes of `layout`, by name.
    #[serde(skip)]
    pub manifests: Vec<Node>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    pub pool: Sym,
    pub instance_type: Option<Sym>,
    pub zone: Option<Sym>,
    pub count: usize,
    /// Of them all.
    pub usd_per_hour: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Unhelped {
    pub workload: WorkloadKey,
    pub message: String,
}

/// A node of today that no other can stand in for.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Kept {
    pub node: Sym,
    pub reason: KeptFor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum KeptFor {
    ControlPlane,
    LocalVolume,
    NamedByPod,
    /// Fargate's, or a virtual kubelet's.
    Virtual,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Removal {
    pub node: Sym,
    pub instance_type: Option<Sym>,
    pub zone: Option<Sym>,
    pub usd_per_hour: Option<f64>,
}

impl Size {
    pub(super) fn of(
        setup: &Setup,
        options: &Options,
        (survey, market): (&Survey, &Market),
        lower_bound: f64,
        proof: Proof,
        going: &[Sym],
    ) -> Size {
        let (cluster, catalog) = (&setup.loaded.cluster, setup.loaded.cluster.instance_types());
        let bill =
            |nodes: &mut dyn Iterator<Item = &Node>| nodes.map(|node| price(node, &catalog)).sum::<Option<f64>>();
        let mut lines: BTreeMap<_, Vec<&Node>> = BTreeMap::new();
        let groups =
            survey.groups.iter().flat_map(|group| group.members.iter().filter_map(|it| Some((it.name?, group.name))));
        let mut pools: BTreeMap<Sym, Sym> = groups.collect();
        pools.extend(survey.kept.iter().map(|kept| (kept.node, "kept".into())).chain(proof.pools.iter().copied()));
        for node in &proof.nodes {
            let pool = node.pool.or(pools.get(&node.name).copied()).unwrap_or_default();
            lines.entry((pool, node.instance_type(), node.zone())).or_default().push(node);
        }
        let line = |((pool, instance_type, zone), nodes): (_, Vec<&Node>)| Line {
            pool,
            instance_type,
            zone,
            count: nodes.len(),
            usd_per_hour: bill(&mut nodes.into_iter()).map(rounded),
        };
        let removal = |node: &Node| Removal {
            node: node.name,
            instance_type: node.instance_type(),
            zone: node.zone(),
            usd_per_hour: price(node, &catalog),
        };
        let are_priced = market.offers.iter().all(|offer| offer.template.usd_per_hour.is_some());
        let lower_bound = bill(&mut market.kept.iter()).filter(|_| are_priced).map(|kept| kept + lower_bound);
        let no_room: BTreeSet<WorkloadKey> = proof.lacks.iter().flatten().map(|lack| lack.workload).collect();
        let mut doubts = proof.doubts.clone();
        doubts.0.extend(assumptions(cluster, options, survey, &proof).into_iter().map(Doubt::assumption));
        let unhelped =
            proof.unhelped.iter().map(|(workload, why)| Unhelped { workload: *workload, message: why.clone() });
        Size {
            survive: options.survive,
            layout: lines.into_iter().map(line).collect(),
            nodes: proof.nodes.len(),
            usd_per_hour: bill(&mut proof.nodes.iter()).map(rounded),
            current_nodes: (!survey.is_made).then(|| cluster.node_count()),
            current_usd_per_hour: bill(&mut cluster.nodes().map(|it| it.1)).filter(|_| !survey.is_made).map(rounded),
            lower_bound_usd_per_hour: lower_bound.map(rounded),
            cases: proof.cases,
            unhelped: by_name(unhelped, |it| it.workload),
            no_room: by_name(no_room, |it| *it),
            outages: by_name(proof.outages.iter().copied().filter(|it| !proof.unhelped.contains_key(it)), |it| *it),
            kept: survey.kept.clone(),
            remove: going.iter().filter_map(|name| cluster.node_named(*name)).map(removal).collect(),
            asked_to_remove: options.remove,
            unsure: proof.unsure,
            doubts,
            manifests: proof.nodes,
        }
    }

    /// Whether the sweep passed, with as many nodes removed as were asked for.
    pub fn is_met(&self) -> bool {
        self.no_room.is_empty() && self.asked_to_remove.is_none_or(|count| self.remove.len() == count)
    }
}

fn rounded(usd: f64) -> f64 {
    (usd * 1e4).round() / 1e4 + 0.0
}

fn assumptions(cluster: &Cluster, options: &Options, survey: &Survey, proof: &Proof) -> Vec<String> {
    let (catalog, today) = (cluster.instance_types(), || cluster.nodes().map(|(_, node)| node));
    let is_spot = |node: &&Node| node.capacity_type() == CapacityType::Spot;
    let spot_share = |nodes: &mut dyn Iterator<Item = &Node>| {
        let (spot, all) = nodes
            .fold((0, 0), |(spot, all), it| (spot + it.capacity.cpu * i64::from(is_spot(&it)), all + it.capacity.cpu));
        100 * spot / all.max(1)
    };
    let (spot_today, spot) = (spot_share(&mut today()), spot_share(&mut proof.nodes.iter()));
    let architecture =
        |node: &Node| node.labels.get(names::ARCH).or_else(|| Some(catalog.get(&node.instance_type()?)?.architecture));
    let known: BTreeSet<Sym> = today().filter_map(architecture).collect();
    let new: BTreeSet<Sym> = proof.nodes.iter().filter_map(architecture).filter(|it| !known.contains(it)).collect();
    let lacks_spot_price = today()
        .chain(&proof.nodes)
        .filter(is_spot)
        .any(|node| price(node, &catalog).is_some() && cluster.price_of(node, &catalog).is_none());
    let fenced: Vec<_> = proof.fenced.iter().filter(|it| !proof.unhelped.contains_key(it)).collect();
    let families = joined(USUAL_FAMILIES.map(String::from).to_vec(), "and");
    let peopled: BTreeSet<Sym> = today().filter_map(|node| node.node_pool()).collect();
    let unused = name_a_few(cluster.node_pools().map(|pool| pool.name).filter(|name| !peopled.contains(name)));
    let all = [
        (!unused.is_empty()).then(|| format!("NodePools that have no nodes today are given none: {unused}")),
        (survey.is_made && options.types.is_empty())
            .then(|| format!("the nodes are chosen from AWS's {families} families, and types that pods ask for (--types chooses others)")),
        (!new.is_empty()).then(|| format!("every image is taken to run on {}, unless its pod selects an architecture", name_a_few(&new))),
        (spot > spot_today).then(|| format!("spot nodes have {spot}% of the CPUs, against {spot_today}% today, and may be taken back together")),
        lacks_spot_price.then(|| "spot nodes count at the price on demand, unless --instance-types gives their spot_usd_per_hour".into()),
        proof.nodes.iter().any(|node| price(node, &catalog).is_none())
            .then(|| "nodes with no known price are compared by their CPU and memory (--instance-types gives prices)".into()),
        cluster.autoscalers().next().is_some()
            .then(|| "autoscaled workloads are sized at the replicas that they have now, and not at their maximum".into()),
        (!fenced.is_empty()).then(|| {
            format!("there is room for the pods that come back only once their dead node is deleted or tainted out of service: {}", name_a_few(fenced))
        }),
        options.remove.map(|_| "the nodes are taken to drain; `remuda sweep --event drain` shows the drains that would hang".into()),
    ];
    all.into_iter().flatten().collect()
}
