//! DefaultPreemption: which pods to delete, on which node, to make room.

use std::cmp::Reverse;
use std::sync::Arc;

use remuda_model::{Budget, Cluster, Key, NodeId, Pod, PodId, Shape, Time};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::failure::{Reasons, reported_reasons};
use super::fit::Overlay;
use super::plugins::stop;
use super::{Fit, Rejection};
use crate::admission::budget;

/// Upstream takes this many too, or a tenth of the nodes where that is more.
const ENOUGH_CANDIDATES: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub struct Preemption {
    pub node: NodeId,
    pub victims: Vec<PodId>,
}

/// Why preemption is no use on one node.
#[derive(PartialEq)]
pub(super) enum Setback {
    NoVictims,
    /// With every pod of lower priority gone.
    Remains(Reasons),
}

/// How widely to look.
pub(super) struct Search<'a> {
    /// As upstream, begin at this random node and stop at [`ENOUGH_CANDIDATES`].
    pub(super) sample_from: Option<usize>,
    pub(super) is_spared: &'a dyn Fn(PodId) -> bool,
}

/// The least is the best: fewest broken budgets, then the least important and fewest victims, then the youngest.
type Price = (usize, i32, i64, usize, Reverse<Time>);

impl Search<'_> {
    pub(super) const EXHAUSTIVE: Search<'static> = Search { sample_from: None, is_spared: &|_| false };

    /// Fails with a setback for each of the `curable` nodes.
    pub(super) fn run(&self, cluster: &Cluster, fit: &Fit, curable: &[NodeId]) -> Result<Preemption, Vec<Setback>> {
        let enough = self.sample_from.map_or(usize::MAX, |_| ENOUGH_CANDIDATES);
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
        // Where no victim can mend the topology, the rest need not be tried once it is the reason that remains.
        let is_futile = !fit.counts_lesser_pods() && !fit.keeps_topology(node.index());
        let (mut overlay, mut lesser) = (Overlay::default(), Vec::new());
        for (id, pod) in cluster.tenants(node).filter(|(id, pod)| is_lesser(pod) && !(self.is_spared)(*id)) {
            fit.shift(&mut overlay, cluster, node, &pod.shape, -1);
            let remaining = is_futile.then(|| reported_reasons(cluster, fit, node, &overlay));
            if let Some(remaining) = remaining.filter(|reasons| reasons.first().is_some_and(is_of_topology)) {
                return Err(Setback::Remains(remaining));
            }
            lesser.push((id, pod));
        }
        if lesser.is_empty() {
            return Err(Setback::NoVictims);
        }
        let remaining = reported_reasons(cluster, fit, node, &overlay);
        if !remaining.is_empty() {
            return Err(Setback::Remains(remaining));
        }
        lesser.sort_by_key(|(_, pod)| importance(pod));
        let mut spent = Vec::new();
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

/// The budgets over each shape and the disruptions that they allow, worked out once for all nodes.
#[derive(Default)]
struct Allowances(FxHashMap<*const Shape, SmallVec<[(Key, u32); 1]>>);

impl Allowances {
    /// `spent` lists a budget once for each of this node's pods that came before.
    fn is_broken_by(&mut self, cluster: &Cluster, pod: &Pod, spent: &mut Vec<Key>) -> bool {
        let budgets = self.0.entry(Arc::as_ptr(&pod.shape)).or_insert_with(|| allowances_over(cluster, &pod.shape));
        spent.extend(budgets.iter().map(|(key, _)| key));
        budgets.iter().any(|(key, allowed)| spent.iter().filter(|held| *held == key).count() > *allowed as usize)
    }
}

fn allowances_over(cluster: &Cluster, shape: &Shape) -> SmallVec<[(Key, u32); 1]> {
    // Here, unlike in the Eviction API, neither an empty selector nor a pod without labels matches.
    let matches = |budget: &&Budget| {
        !shape.labels.is_empty() && budget.selector.as_ref().is_some_and(|selector| !selector.is_empty())
    };
    let allowed =
        |budget: &Budget| budget.recorded_allowance.unwrap_or_else(|| budget::status(cluster, budget).allowed);
    cluster.budgets_over(shape).into_iter().filter(matches).map(|budget| (budget.key, allowed(budget))).collect()
}

/// Whether it comes from the pods of a whole domain. These are the last that a node is checked for.
fn is_of_topology(rejection: &Rejection) -> bool {
    matches!(rejection, Rejection::TopologySpread(_) | Rejection::InterPodAffinity(_))
}
