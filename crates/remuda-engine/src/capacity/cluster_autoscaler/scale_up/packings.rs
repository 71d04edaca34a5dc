//! Packs pending pods onto new nodes of one pool.
//!
//! A scan buys from one pool only, so the next scan would pack all the others just as this one did. Where nothing but
//! the new nodes can bear on a packing, it is kept with all that it rests on, and stands while that is the same.

use std::sync::Arc;

use remuda_model::{Cluster, NodeTemplate, Pool, Shape, Sym};
use rustc_hash::FxHashMap;

use crate::capacity::machine_counts::ZoneCounts;
use crate::capacity::node_index::NodeIndex;
use crate::capacity::packing::daemons::Daemons;
use crate::capacity::packing::trial::{Run, Trial};

#[derive(Debug, Default)]
pub(super) struct Packing {
    /// The index of the template of each new node.
    pub(super) nodes: Vec<usize>,
    /// How many pods of each run it takes.
    pub(super) taken: Vec<usize>,
}

/// What is to be packed, and onto what.
pub(super) struct Task<'a> {
    pub(super) pool: &'a Pool,
    pub(super) headroom: u32,
    /// In the order of their turns.
    pub(super) runs: Vec<&'a Run>,
}

/// By pool.
#[derive(Clone, Debug, Default)]
pub(super) struct Packings(FxHashMap<Sym, (Arc<Grounds>, Arc<Packing>)>);

#[derive(Debug)]
struct Grounds {
    templates: Arc<[NodeTemplate]>,
    headroom: u32,
    /// For each template: whether its zone can launch, whether that has Ready nodes, and the pool's machines there.
    zones: Vec<(bool, bool, u32)>,
    runs: Vec<(Arc<Shape>, usize)>,
    daemons: Daemons,
}

impl PartialEq for Grounds {
    fn eq(&self, other: &Grounds) -> bool {
        Arc::ptr_eq(&self.templates, &other.templates)
            && (self.headroom, &self.zones, &self.runs) == (other.headroom, &other.zones, &other.runs)
            && self.daemons == other.daemons
    }
}

impl Packings {
    pub(super) fn of(&mut self, task: &Task, trial: &Trial, node_index: &NodeIndex) -> Arc<Packing> {
        let (cluster, zones) = (&trial.cluster, ZoneCounts::of(node_index, task.pool));
        let mut shapes = task.runs.iter().map(|run| &run.shape).chain(trial.daemons.shapes());
        if trial.judge.settings.is_upstream() || !shapes.all(|shape| is_judged_by_node_alone(cluster, shape)) {
            return Arc::new(pack(task, trial.clone(), node_index, zones));
        }
        let standing = |zone| (cluster.is_zone_down(zone), node_index.is_down(zone), zones.count(zone));
        let grounds = Grounds {
            templates: task.pool.templates.clone(),
            headroom: task.headroom,
            zones: task.pool.templates.iter().map(|template| standing(template.node.zone())).collect(),
            runs: task.runs.iter().map(|run| (run.shape.clone(), run.pods.len())).collect(),
            daemons: trial.daemons.clone(),
        };
        if let Some((_, packing)) = self.0.get(&task.pool.name).filter(|(held, _)| **held == grounds) {
            return packing.clone();
        }
        let packing = Arc::new(pack(task, trial.clone(), node_index, zones));
        self.0.insert(task.pool.name, (Arc::new(grounds), packing.clone()));
        packing
    }
}

fn pack(
    Task { pool, headroom, runs }: &Task,
    mut trial: Trial,
    node_index: &NodeIndex,
    mut zones: ZoneCounts,
) -> Packing {
    let (mut packing, mut opened) = (Packing::default(), Vec::new());
    for whole in runs {
        let mut run = Run::clone(whole);
        trial.fill(&mut run, &opened);
        while !run.pods.is_empty() && opened.len() < *headroom as usize {
            let mut ranked = zones.rank(trial.judge.cluster, node_index, &pool.templates).into_iter();
            let Some(index) = ranked.find(|at| trial.open(&mut run, &pool.templates[*at], &mut opened)) else { break };
            zones.add(pool.templates[index].node.zone());
            packing.nodes.push(index);
        }
        packing.taken.push(whole.pods.len() - run.pods.len());
    }
    packing
}

/// Whether no pod or volume elsewhere has a say in where such a pod fits.
fn is_judged_by_node_alone(cluster: &Cluster, shape: &Shape) -> bool {
    let spec = &shape.spec;
    let default_spread = cluster.scheduler_of(spec).and_then(|profile| profile.default_spread.as_deref());
    shape.claims.is_empty()
        && spec.affinity.required.is_empty()
        && spec.anti_affinity.required.is_empty()
        && spec.spread.iter().chain(default_spread.into_iter().flatten()).all(|constraint| !constraint.hard)
        && cluster.cohorts_minding(shape).all(|other| other.shape.spec.anti_affinity.required.is_empty())
        && !cluster.has_unreadable()
}
