//! Why a pool does not shrink or grow, and what lifting each blocker would save.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use remuda_document::{Diagnostic, nearest};
use remuda_engine::capacity::{self, Keep, NodeExplanation};
use remuda_model::{Cluster, Fix, FixTarget, Labels, Shape, Span, Sym, Template, WorkloadKey, name_a_few};
use remuda_sim::World;
use serde::Serialize;

use super::{Answer, Scene};

/// A pool that can shrink has done so by then.
const HORIZON: Span = Span::hours(6);
/// The emptiest come first.
const MOST_NODES_ASKED: usize = 300;
const MOST_BLOCKERS_TRIED: usize = 20;
const MOST_PENDING_ASKED: usize = 200;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolAnswer {
    pub pool: Sym,
    pub nodes: usize,
    pub min: u32,
    pub max: u32,
    pub usd_per_hour: Option<f64>,
    /// How many it has once it has been left alone for some hours.
    pub settles_at: usize,
    /// Nodes that are idle enough to go, and that their pods keep.
    pub pinned_nodes: usize,
    /// The dearest first.
    pub blockers: Vec<PoolBlocker>,
    /// With all of those lifted at once.
    pub nodes_freed_by_all: usize,
    /// Each other reason for keeping nodes, with those nodes.
    pub kept: BTreeMap<String, Vec<Sym>>,
    /// Each reason for not growing, with the pending pods that it holds for.
    pub does_not_grow: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolBlocker {
    pub workload: WorkloadKey,
    /// It reads on from the name of a pod.
    pub reason: String,
    pub nodes: Vec<Sym>,
    /// What came of a run with it lifted. `None` if that was not tried.
    pub nodes_freed: Option<usize>,
    pub usd_per_hour: Option<f64>,
}

impl Scene {
    pub fn pool(&self, name: &str) -> Result<Answer, Diagnostic> {
        let world = self.world();
        let (cluster, settings) = (world.cluster(), world.view().settings);
        let pool = Sym::from(name);
        let limits =
            cluster.pool(pool).map(|it| it.limits()).or(cluster.node_pool(pool).map(|it| (0, it.most_nodes())));
        let (min, max) = limits.ok_or_else(|| no_pool(cluster, name))?;
        let explained = emptiest(&world, pool, |_| true);
        let (mut blockers, mut kept) = (BTreeMap::<WorkloadKey, PoolBlocker>::new(), BTreeMap::<_, Vec<Sym>>::new());
        for node in &explained {
            // The share differs from node to node.
            let reason = |keep: &Keep| {
                if let Keep::Busy(_) = keep { "it is too busy to be removed".into() } else { keep.to_string() }
            };
            node.keeps.first().into_iter().for_each(|keep| kept.entry(reason(keep)).or_default().push(node.node));
            for (pod, hold) in
                node.pods.iter().filter(|_| is_pinned(node)).filter_map(|it| Some((it, it.blocks_scale_down.as_ref()?)))
            {
                let workload =
                    pod.workload.unwrap_or_else(|| WorkloadKey::new(&pod.pod.namespace, "Pod", &pod.pod.name));
                let new = || PoolBlocker {
                    workload,
                    reason: hold.to_string(),
                    nodes: Vec::new(),
                    nodes_freed: None,
                    usd_per_hour: None,
                };
                let nodes = &mut blockers.entry(workload).or_insert_with(new).nodes;
                nodes.extend((nodes.last() != Some(&node.node)).then_some(node.node));
            }
        }
        let mut blockers: Vec<PoolBlocker> = blockers.into_values().collect();
        blockers.sort_by_key(|blocker| Reverse(blocker.nodes.len()));
        let (settles_at, usual_usd) = settled(&world, pool, &[]);
        blockers.par_iter_mut().take(MOST_BLOCKERS_TRIED).for_each(|blocker| {
            let (nodes, usd) = settled(&world, pool, &[blocker.workload]);
            blocker.nodes_freed = Some(settles_at.saturating_sub(nodes));
            blocker.usd_per_hour = usual_usd.zip(usd).map(|(before, after)| rounded((before - after).max(0.0)));
        });
        blockers.sort_by_key(|it| Reverse((it.usd_per_hour.map(|usd| (usd * 1e4) as u64), it.nodes_freed)));
        let all: Vec<WorkloadKey> = blockers.iter().map(|blocker| blocker.workload).collect();
        let mut does_not_grow = BTreeMap::<_, Vec<String>>::new();
        for (id, pod) in cluster.unbound_pods().filter(|(_, pod)| pod.unschedulable).take(MOST_PENDING_ASKED) {
            let verdicts = capacity::explain_scale_up(cluster, settings, id, world.now());
            let why = verdicts.into_iter().find(|(other, _)| *other == pool).and_then(|(_, why)| why);
            why.into_iter()
                .for_each(|why| does_not_grow.entry(why.to_string()).or_default().push(pod.key().to_string()));
        }
        let (nodes, usd_per_hour) = size(cluster, pool);
        Ok(Answer::Pool(PoolAnswer {
            pool,
            nodes,
            min,
            max,
            usd_per_hour,
            settles_at,
            pinned_nodes: explained.iter().filter(|node| is_pinned(node)).count(),
            nodes_freed_by_all: if all.is_empty() {
                0
            } else {
                settles_at.saturating_sub(settled(&world, pool, &all).0)
            },
            blockers,
            kept,
            does_not_grow,
        }))
    }
}

/// Each pool that keeps idle nodes for their pods' sake, with how many.
pub(crate) fn pinned_pools(world: &World) -> Vec<(Sym, usize)> {
    let pools = world.cluster().pools().filter(|pool| pool.is_autoscaled() && pool.status.target > pool.min);
    let is_idle = |id| capacity::is_nearly_idle(world.cluster(), world.view().settings, id, world.now());
    let pinned = |name| emptiest(world, name, is_idle).iter().filter(|node| is_pinned(node)).count();
    pools.map(|pool| (pool.name, pinned(pool.name))).filter(|(_, nodes)| *nodes > 0).collect()
}

/// A node whose pods merely fit nowhere else is in use.
fn is_pinned(node: &NodeExplanation) -> bool {
    node.keeps.is_empty() && node.pods.iter().any(|pod| pod.blocks_scale_down.is_some() && !pod.is_stranded)
}

fn emptiest(world: &World, pool: Sym, is_asked: impl Fn(remuda_model::NodeId) -> bool) -> Vec<NodeExplanation> {
    let (cluster, settings) = (world.cluster(), world.view().settings);
    let mut nodes: Vec<_> = cluster.nodes().filter(|(_, node)| node.pool == Some(pool)).collect();
    nodes.sort_by_key(|(id, node)| {
        (cluster.requested(*id).map_or(0, |it| it.cpu.saturating_mul(1000) / node.allocatable.cpu.max(1)), node.name)
    });
    nodes.truncate(MOST_NODES_ASKED);
    nodes.retain(|(id, _)| is_asked(*id));
    let now = world.now();
    nodes.into_par_iter().filter_map(|(id, _)| capacity::explain_node(cluster, settings, id, now)).collect()
}

fn settled(start: &World, pool: Sym, lifted: &[WorkloadKey]) -> (usize, Option<f64>) {
    let mut world = start.clone();
    world.edit(|cluster, _| lifted.iter().for_each(|key| lift(cluster, *key)));
    world.advance_to(world.now() + HORIZON);
    size(world.cluster(), pool)
}

fn size(cluster: &Cluster, pool: Sym) -> (usize, Option<f64>) {
    let (nodes, types) = (|| cluster.nodes().filter(|(_, node)| node.pool == Some(pool)), cluster.instance_types());
    (nodes().count(), nodes().map(|(_, node)| cluster.price_of(node, &types)).sum::<Option<f64>>().map(rounded))
}

/// Marks its pods as safe to evict, and lets each of their budgets give up one.
fn lift(cluster: &mut Cluster, key: WorkloadKey) {
    let free = |old: &Labels| {
        old.without("karpenter.sh/do-not-disrupt").with("cluster-autoscaler.kubernetes.io/safe-to-evict", "true")
    };
    for id in cluster.workload_id(&key).map(|id| cluster.family(id)).unwrap_or_default() {
        cluster.update_workload(id, |workload| {
            workload.template = Arc::new(Template {
                annotations: free(&workload.template.annotations),
                ..Template::clone(&workload.template)
            })
        });
        for (pod, shape) in Vec::from_iter(cluster.pods_of(id).map(|(id, pod)| (id, pod.shape.clone()))) {
            let Shape { namespace, labels, annotations, spec, claims, .. } = &*shape;
            cluster.update_pod(pod, |pod| {
                pod.shape = Shape::new(*namespace, labels.clone(), free(annotations), spec.clone(), claims.clone())
            });
            let budgets: Vec<_> = cluster.budgets_over(&shape).iter().map(|budget| budget.key).collect();
            budgets
                .into_iter()
                .for_each(|budget| Fix::MaxUnavailable(budget, 1).apply(cluster, FixTarget::Workload(id)));
        }
    }
}

fn no_pool(cluster: &Cluster, name: &str) -> Diagnostic {
    let names: Vec<Sym> = cluster.pool_names().collect();
    Diagnostic::error(format!("no pool is named {name:?}")).hint(match nearest(name, names.iter().map(Sym::as_str)) {
        Some(likely) => format!("did you mean {likely:?}?"),
        None if names.is_empty() => {
            "a pool is found from its nodes' labels, and --pool NAME=MIN:MAX lets it scale".into()
        }
        None => format!("the pools are {}", name_a_few(&names)),
    })
}

fn rounded(usd: f64) -> f64 {
    (usd.abs() * 1e4).round() / 1e4
}
