//! Figures over time that only charts need, so they are worked out from the timeline when asked for.

use std::collections::{BTreeMap, HashMap};

use remuda_model::read::Object;
use remuda_model::{Cluster, Node, NodeEvent, Sym, WorkloadKey};
use remuda_sim::record::{Event, PodFact};
use remuda_sim::{Step, World};

use super::{Outcome, Seconds};

/// Each value holds from its time until the next. The first is that of time 0.
pub type Series<T> = Vec<(Seconds, T)>;

/// Prices are added up in millionths of a dollar, so that taking a node away leaves no residue.
const MILLION: f64 = 1e6;

/// Only the last value of an instant counts.
fn note<T: PartialEq>(series: &mut Series<T>, at: Seconds, value: T) {
    series.pop_if(|(since, _)| *since == at);
    if series.last().is_none_or(|(_, last)| *last != value) {
        series.push((at, value));
    }
}

impl Outcome {
    /// What each pool costs an hour, if all its nodes have a price. `None` stands for those pools together.
    pub fn cost_over_time(&self, end: &Cluster) -> BTreeMap<Option<Sym>, Series<f64>> {
        let (types, mut joined) = (end.instance_types(), HashMap::new());
        let mut changes = Vec::new();
        let mut charge = |node: &Node, from: Option<Seconds>, to: Option<Seconds>| {
            let price = (end.price_of(node, &types).unwrap_or(0.0) * MILLION).round() as i64;
            changes.push((from.unwrap_or_default(), node.pool, price));
            changes.extend(to.map(|to| (to, node.pool, -price)));
        };
        for entry in &self.timeline {
            let Event::Node(change) = &entry.event else { continue };
            match &change.what {
                NodeEvent::Added => _ = joined.insert(change.name, entry.at),
                NodeEvent::Removed(node) => charge(node, joined.remove(&change.name), Some(entry.at)),
                _ => {}
            }
        }
        end.nodes().for_each(|(_, node)| charge(node, joined.get(&node.name).copied(), None));
        changes.sort_by_key(|(at, ..)| *at);

        let priced = self.pools.iter().filter(|pool| pool.usd.is_some()).map(|pool| Some(pool.pool));
        let mut costs: BTreeMap<_, Series<i64>> =
            priced.chain([None]).map(|pool| (pool, vec![(Seconds::default(), 0)])).collect();
        for (at, pool, change) in changes {
            if pool.is_none() || !costs.contains_key(&pool) {
                continue;
            }
            for pool in [pool, None] {
                let series = costs.entry(pool).or_default();
                note(series, at, series.last().map_or(0, |(_, rate)| *rate).saturating_add(change));
            }
        }
        let in_dollars =
            |series: Series<i64>| series.into_iter().map(|(at, rate)| (at, rate as f64 / MILLION)).collect();
        costs.into_iter().map(|(pool, series)| (pool, in_dollars(series))).collect()
    }

    /// The pods that were wanted of each workload that was scaled. A DaemonSet is, as its nodes come and go.
    pub fn wanted_over_time(&self, start: &Cluster, end: &World) -> HashMap<WorkloadKey, Series<u32>> {
        let at_first = |key: WorkloadKey| {
            let id = start.workload_id(&key)?;
            let pods = || start.pods_of(id).filter(|(_, pod)| pod.is_active()).count() as u32;
            Some(if key.kind == "DaemonSet" { pods() } else { start.workload(id)?.replicas })
        };
        let mut wanted: HashMap<WorkloadKey, Series<u32>> = HashMap::new();
        for entry in &self.timeline {
            let mut change = |key: WorkloadKey, to: &dyn Fn(u32) -> u32| {
                let series =
                    wanted.entry(key).or_insert_with(|| vec![(Seconds::default(), at_first(key).unwrap_or(0))]);
                note(series, entry.at, to(series.last().map_or(0, |(_, pods)| *pods)));
            };
            let daemon_set = entry.event.workload().filter(|key| key.kind == "DaemonSet");
            match (&entry.event, daemon_set) {
                (Event::Scaled(scaled), _) => change(scaled.workload, &|_| scaled.to),
                (Event::Pod(_, PodFact::Created), Some(key)) => change(key, &|pods| pods + 1),
                (Event::Pod(_, PodFact::Deleted), Some(key)) => change(key, &|pods| pods.saturating_sub(1)),
                (Event::Step(taken), _) => {
                    replicas_set(&taken.step, end.namespace()).into_iter().for_each(|(key, to)| change(key, &|_| to))
                }
                _ => {}
            }
        }
        wanted
    }
}

fn replicas_set(step: &Step, namespace: Sym) -> Vec<(WorkloadKey, u32)> {
    let of_manifest = |object: &Object| match object {
        Object::Workload(it)
            if it.sets_replicas && !matches!(&*it.workload.key.kind, "DaemonSet" | "Job" | "CronJob") =>
        {
            Some((it.workload.key, it.workload.replicas))
        }
        _ => None,
    };
    match step {
        Step::Scale { workload, replicas } => vec![(workload.name.key(namespace), *replicas)],
        Step::DeleteWorkload(workload) => vec![(workload.name.key(namespace), 0)],
        Step::Apply { objects, .. } => objects.iter().filter_map(of_manifest).collect(),
        _ => Vec::new(),
    }
}
