//! DefaultPreemption: which pods to delete, on which node, to make room.

use std::cmp::Reverse;

use remuda_model::{Cluster, Key, NodeId, Pod, PodId, Time};
use rustc_hash::FxHashMap;

use super::Fit;
use super::failure::{Reasons, reported_reasons};
use super::fit::Overlay;
use super::plugins::stop;
use crate::budget;

#[derive(Clone, Debug, PartialEq)]
pub struct Preemption {
    pub node: NodeId,
    pub victims: Vec<PodId>,
}

/// Why preemption is no use on one node.
pub(super) enum Setback {
    NoVictims,
    /// With every pod of lower priority gone.
    Remains(Reasons),
}

/// How widely to look.
pub(super) struct Search<'a> {
    /// As upstream, begin at this random node, and stop at a tenth of the nodes or 100 candidates, whichever is more.
    pub(super) sample_from: Option<usize>,
    pub(super) is_spared: &'a dyn Fn(PodId) -> bool,
}

/// The least is the best: fewest broken budgets, then the least important and fewest victims, then the youngest.
type Price = (usize, i32, i64, usize, Reverse<Time>);

impl Search<'_> {
    pub(super) const EXHAUSTIVE: Search<'static> = Search { sample_from: None, is_spared: &|_| false };

    /// Fails with a setback for each of the `curable` nodes.
    pub(super) fn run(&self, cluster: &Cluster, fit: &Fit, curable: &[NodeId]) -> Result<Preemption, Vec<Setback>> {
        if cluster.lowest_priority().is_none_or(|lowest| lowest >= fit.shape.priority()) {
            return Err(curable.iter().map(|_| Setback::NoVictims).collect());
        }
        let enough = self.sample_from.map_or(usize::MAX, |_| (curable.len() / 10).max(100));
        let (before, after) = curable.split_at(self.sample_from.unwrap_or(0) % curable.len().max(1));
        let (mut best, mut candidates, mut setbacks) = (None::<(Price, Preemption)>, 0, Vec::new());
        let mut allowances = Allowances::default();
        for node in after.iter().chain(before) {
            match self.try_node(cluster, fit, *node, &mut allowances) {
                Ok(found) => {
                    candidates += 1;
                    best = best.into_iter().chain([found]).min_by_key(|(price, _)| *price);
                }
                Err(setback) => setbacks.push(setback),
            }
            if candidates >= enough && best.as_ref().is_some_and(|((broken, ..), _)| *broken == 0) {
                break;
            }
        }
        best.map(|(_, preemption)| preemption).ok_or(setbacks)
    }

    /// Takes off every pod of lower priority, then puts back each that still leaves room.
    fn try_node(
        &self,
        cluster: &Cluster,
        fit: &Fit,
        node: NodeId,
        allowances: &mut Allowances,
    ) -> Result<(Price, Preemption), Setback> {
        let is_lesser = |pod: &Pod| pod.shape.priority() < fit.shape.priority() && !pod.is_finished();
        let mut lesser: Vec<_> =
            cluster.tenants(node).filter(|(id, pod)| is_lesser(pod) && !(self.is_spared)(*id)).collect();
        if lesser.is_empty() {
            return Err(Setback::NoVictims);
        }
        let mut overlay = Overlay::default();
        lesser.iter().for_each(|(_, pod)| fit.shift(&mut overlay, cluster, node, &pod.shape, -1));
        let remaining = reported_reasons(cluster, fit, node, &overlay);
        if !remaining.is_empty() {
            return Err(Setback::Remains(remaining));
        }
        lesser.sort_by_key(|(_, pod)| importance(pod));
        let mut spent = FxHashMap::default();
        let mut ranked: Vec<_> =
            lesser.into_iter().map(|(id, pod)| (allowances.is_broken_by(cluster, pod, &mut spent), id, pod)).collect();
        ranked.sort_by_key(|(breaks_budget, ..)| !breaks_budget);
        ranked.retain(|(_, _, pod)| {
            fit.shift(&mut overlay, cluster, node, &pod.shape, 1);
            let must_go = fit.visit(cluster, node, &overlay, &mut stop).is_break();
            if must_go {
                fit.shift(&mut overlay, cluster, node, &pod.shape, -1);
            }
            must_go
        });
        let (Reverse(top), started) =
            ranked.iter().map(|(_, _, pod)| importance(pod)).min().ok_or(Setback::NoVictims)?;
        let broken = ranked.iter().filter(|(breaks_budget, ..)| *breaks_budget).count();
        let sum = ranked.iter().map(|(_, _, pod)| i64::from(pod.shape.priority()) + (1 << 31)).sum();
        let victims = ranked.iter().map(|(_, id, _)| *id).collect();
        Ok(((broken, top, sum, ranked.len(), Reverse(started)), Preemption { node, victims }))
    }
}

/// The least is the most important. A pod that has not started counts as the youngest.
fn importance(pod: &Pod) -> (Reverse<i32>, Time) {
    (Reverse(pod.shape.priority()), pod.started.unwrap_or(Time(i64::MAX)))
}

/// The disruptions that each budget allows, worked out once for all nodes.
#[derive(Default)]
struct Allowances(FxHashMap<Key, u32>);

impl Allowances {
    /// `spent` counts the pods of this node that came before.
    fn is_broken_by(&mut self, cluster: &Cluster, pod: &Pod, spent: &mut FxHashMap<Key, u32>) -> bool {
        let mut is_broken = false;
        for budget in cluster.budgets_over(&pod.shape) {
            // Here, unlike in the Eviction API, neither an empty selector nor a pod without labels matches.
            if pod.shape.labels.is_empty() || budget.selector.as_ref().is_none_or(|selector| selector.is_empty()) {
                continue;
            }
            let counted = || budget.recorded_allowance.unwrap_or_else(|| budget::status(cluster, budget).allowed);
            let spent = spent.entry(budget.key).or_default();
            *spent += 1;
            is_broken |= *spent > *self.0.entry(budget.key).or_insert_with(counted);
        }
        is_broken
    }
}
