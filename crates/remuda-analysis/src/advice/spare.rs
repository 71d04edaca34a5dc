//! How many more nodes would give a failure's pods somewhere to go.

use std::collections::{BTreeMap, HashSet};

use remuda_engine::schedule::{Fit, Placer};
use remuda_model::{Cluster, Fix, Node, PodId, Sym, Time};
use remuda_sim::World;
use rustc_hash::FxHashMap;

use crate::sweep::placement::Placement;
use crate::sweep::trial::{Target, homeless};
use crate::sweep::{Each, SpareKind, SpareNodes};

/// An estimate leaves out DaemonSets and the order in which pods come, so it is tried and topped up this often.
const MOST_ATTEMPTS: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Spares {
    nodes: Vec<Node>,
    pub(crate) report: SpareNodes,
}

impl Spares {
    pub(super) fn as_fix(&self) -> Fix {
        Fix::AddNodes { nodes: self.nodes[..].into(), summary: self.report.summary() }
    }
}

/// The nodes to add, each with the existing node that it is like.
#[derive(Default)]
struct Order {
    nodes: Vec<(Sym, Node)>,
    by_model: FxHashMap<Sym, usize>,
    by_zone: FxHashMap<Option<Sym>, usize>,
}

impl Order {
    fn push(&mut self, model: Sym, node: Node) {
        *self.by_model.entry(model).or_default() += 1;
        *self.by_zone.entry(node.zone()).or_default() += 1;
        self.nodes.push((model, node));
    }
}

/// For each of the targets, with the cluster as `change` leaves it. `None` if no number of nodes would help.
pub(crate) fn find(placement: &Placement, targets: &[Target], change: impl Fn(&mut Cluster)) -> Option<Spares> {
    let (mut order, mut still_homeless) = (Order::default(), 0);
    for target in targets {
        let models = models(placement.world.cluster(), target);
        for attempt in 0.. {
            let mut start = placement.world.clone();
            start.edit(|cluster, _| {
                order.nodes.iter().for_each(|(_, node)| _ = cluster.set_node(node.clone()));
                change(cluster);
            });
            let (trial, end) = placement.play(&start, target);
            if attempt == MOST_ATTEMPTS || !top_up(&mut order, &models, &placement.world, &end) {
                still_homeless = trial.homeless_pods.max(still_homeless);
                break;
            }
        }
    }
    (!order.nodes.is_empty()).then(|| spares(placement.world.cluster(), order.nodes, still_homeless))
}

/// One healthy node of each kind that outlives the failure, the cheapest first. For one node, its own kind will do.
fn models<'a>(cluster: &'a Cluster, target: &Target) -> Vec<&'a Node> {
    let outlives = |node: &&Node| target.each == Each::Node || target.each.of(node) != Some(target.name);
    let healthy = cluster.nodes().map(|(_, node)| node).filter(|node| node.is_schedulable()).filter(outlives);
    let mut seen = HashSet::new();
    let kind =
        |node: &Node| (node.zone(), node.pool, node.instance_type(), node.labels.iter().count(), node.taints.clone());
    let mut models: Vec<&Node> = healthy.filter(|node| seen.insert(kind(node))).collect();
    let types = cluster.instance_types();
    let price_per_cpu =
        |node: &Node| cluster.price_of(node, &types).unwrap_or(0.0) / node.allocatable.cpu.max(1) as f64;
    models.sort_by(|one, other| price_per_cpu(one).total_cmp(&price_per_cpu(other)));
    models
}

/// Adds a node for each homeless pod that fits none of those added so far. False if it adds none.
fn top_up(order: &mut Order, models: &[&Node], start: &World, end: &World) -> bool {
    let mut pods: Vec<_> = homeless(start.cluster(), end.cluster()).collect();
    pods.sort_by_key(|(id, pod)| (std::cmp::Reverse(pod.shape.demand.requests.cpu), end.cluster().cohort_of(*id)));
    let (mut trial, mut placer, before) = (end.cluster().clone(), Placer::new(0), order.nodes.len());
    let mut hopeless = None;
    for (id, _) in pods {
        if hopeless == trial.cohort_of(id) || placer.place(&mut trial, id, end.now()).is_some() {
            continue;
        }
        match node_for(&trial, id, models, order, start.now()) {
            Some((model, node)) => {
                trial.set_node(node.clone());
                placer.place(&mut trial, id, end.now());
                order.push(model, node);
            }
            None => hopeless = trial.cohort_of(id),
        }
    }
    order.nodes.len() > before
}

/// A new node that the pod would fit, in the zone that has had the fewest.
fn node_for(cluster: &Cluster, pod: PodId, models: &[&Node], order: &Order, now: Time) -> Option<(Sym, Node)> {
    let mut models = models.to_vec();
    models.sort_by_cached_key(|model| order.by_zone.get(&model.zone()).copied().unwrap_or(0));
    models.into_iter().find_map(|model| {
        // Two remedies that each keep one like this model mean the same node.
        let nth = order.by_model.get(&model.name).unwrap_or(&0) + 1;
        let node = Node { created: now, ..model.healthy_twin(format!("spare-{nth}-{}", model.name).into()) };
        let mut trial = cluster.clone();
        let id = trial.set_node(node.clone());
        Fit::new(&trial, trial.pod(pod)?).check(&trial, id).is_ok().then_some((model.name, node))
    })
}

fn spares(cluster: &Cluster, order: Vec<(Sym, Node)>, still_homeless: usize) -> Spares {
    let (types, mut like) = (cluster.instance_types(), BTreeMap::new());
    for (model, node) in &order {
        let (instance_type, zone) = (node.instance_type(), node.zone());
        like.entry(*model).or_insert(SpareKind { node: *model, count: 0, instance_type, zone }).count += 1;
    }
    let prices = order.iter().map(|(model, _)| cluster.price_of(cluster.node_named(*model)?, &types));
    let usd_per_hour = prices.sum::<Option<f64>>().map(|usd| (usd * 1e4).round() / 1e4);
    let report =
        SpareNodes { count: order.len() as u32, like: like.into_values().collect(), usd_per_hour, still_homeless };
    Spares { nodes: order.into_iter().map(|(_, node)| node).collect(), report }
}
