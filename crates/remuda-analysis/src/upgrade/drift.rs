//! Karpenter's upgrade: every node of a NodePool drifts, and Karpenter does the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use remuda_engine::Report;
use remuda_engine::capacity::PoolReport;
use remuda_engine::capacity::karpenter::{Decision, Obstacle};
use remuda_engine::drain::DrainReport;
use remuda_model::karpenter::{BudgetReason, DisruptionBudget, KarpenterObject, NodePool};
use remuda_model::read::Object;
use remuda_model::{Cluster, CountOrPercent, PodKey, Span, Sym};
use remuda_sim::World;
use remuda_sim::record::{Event, PodRef};

use super::blockers::{self, Snag};
use super::groups::Group;
use super::run::Run;
use super::{Provider, Reason, State};
use crate::Setup;
use crate::outcome::BlockerKind;

/// What consolidation evicts is no part of an upgrade.
pub(super) fn without_consolidation(setup: &Setup) -> Setup {
    let mut setup = setup.clone();
    for name in Vec::from_iter(setup.loaded.cluster.node_pools().map(|pool| pool.name)) {
        edit(&mut setup.loaded.cluster, name, |pool| pool.consolidate_after = None);
    }
    setup
}

/// The tightest of those that always hold for drift.
pub(super) fn budget_of(pool: &NodePool) -> CountOrPercent {
    let is_for_drift = |it: &&DisruptionBudget| it.reasons.is_empty() || it.reasons.contains(&BudgetReason::Drifted);
    let budgets = pool.budgets.iter().filter(is_for_drift).filter(|budget| budget.window.is_none());
    budgets.map(|budget| budget.nodes).min_by_key(|nodes| nodes.rounded_up(100)).unwrap_or(CountOrPercent::Percent(100))
}

/// A `surge` takes the place of the budgets that have no schedule.
pub(super) fn replace(run: &mut Run, groups: &[&Group], surge: Option<CountOrPercent>) {
    if groups.is_empty() {
        return;
    }
    let drift = |pool: &mut NodePool| {
        pool.template_hash = pool.template_hash.wrapping_add(1);
        if let Some(nodes) = surge {
            pool.budgets.retain(|budget| budget.window.is_some());
            pool.budgets.push(DisruptionBudget { nodes, reasons: Vec::new(), window: None });
        }
    };
    run.edit(|cluster, _| groups.iter().for_each(|group| edit(cluster, group.name, drift)));
    let left = groups.iter().flat_map(|group| &group.nodes).copied().collect();
    let mut watch = Watch { left, held: BTreeMap::new(), refused: BTreeMap::new() };
    loop {
        run.take_news().iter().for_each(|event| watch.hear(run, event));
        if watch.left.is_empty() || run.world.is_halted() || !run.wait(None) {
            break;
        }
    }
    let mut hanging: Vec<_> = watch.left.iter().map(|node| (*node, watch.snags_on(&run.world, *node))).collect();
    // The rest only wait for the budget that those have used up.
    hanging.sort_by_key(|(_, snags)| snags.is_empty());
    for (node, snags) in hanging {
        run.note_stop(State::Hangs, node, Provider::Karpenter, None, snags);
    }
}

fn edit(cluster: &mut Cluster, name: Sym, change: impl Fn(&mut NodePool)) {
    if let Some(mut pool) = cluster.node_pool(name).cloned() {
        change(Arc::make_mut(&mut pool));
        cluster.store(&Object::Karpenter(KarpenterObject::NodePool(pool)));
    }
}

struct Watch {
    /// The old nodes that are still there.
    left: BTreeSet<Sym>,
    /// The pods that a drain has waited for, each with its node's `terminationGracePeriod`.
    held: BTreeMap<PodKey, (Snag, Option<Span>)>,
    /// Why Karpenter would not begin on a node.
    refused: BTreeMap<Sym, Obstacle>,
}

impl Watch {
    fn hear(&mut self, run: &mut Run, event: &Event) {
        match (event, event.report()) {
            (Event::Node(removed), _) if self.left.remove(&removed.name) => run.note_replaced(),
            (Event::Pod(overdue, _), _) if let Some((snag, grace)) = self.held.remove(&overdue.key) => {
                run.note_forced(Provider::Karpenter, grace, vec![snag]);
            }
            (Event::Pod(overdue, _), _) => {
                let grace = overdue.node.and_then(|node| run.world.cluster().claim_of_node(node)?.termination_grace);
                run.note_forced(Provider::Karpenter, grace, Vec::from_iter(never_asked(&run.world, overdue)));
            }
            (_, Some(Report::Drain(DrainReport::EvictionBlocked { pod, .. }))) => self.note_held(&run.world, pod),
            (_, Some(Report::Pool(PoolReport::Karpenter { decision, .. }))) => match &**decision {
                Decision::Waits { why: Obstacle::DoNotDisrupt(pod) | Obstacle::ManyBudgets(pod), .. } => {
                    self.note_held(&run.world, pod);
                }
                Decision::Blocked { node, why } => _ = self.refused.insert(*node, why.clone()),
                _ => {}
            },
            _ => {}
        }
    }

    fn note_held(&mut self, world: &World, pod: &PodKey) {
        if let Some(snag) = world.cluster().pod_id(pod).and_then(|id| blockers::for_karpenter(world, id)) {
            let grace = world.cluster().claim_of_node(snag.node).and_then(|claim| claim.termination_grace);
            self.held.insert(pod.clone(), (snag, grace));
        }
    }

    fn snags_on(&self, world: &World, node: Sym) -> Vec<Snag> {
        let cluster = world.cluster();
        let Some(id) = cluster.node_id(node) else { return Vec::new() };
        let of_pods = cluster.tenants(id).filter_map(|(pod, _)| blockers::for_karpenter(world, pod));
        let mut snags: Vec<Snag> = blockers::protection_of_node(cluster, id).into_iter().chain(of_pods).collect();
        snags.extend(self.refused.get(&node).and_then(|why| refusal(world, node, why)));
        snags
    }
}

/// A pod whose own grace period is the longer is deleted at once, whatever its budget says.
fn never_asked(world: &World, pod: &PodRef) -> Option<Snag> {
    let budget = world.record().budgets.iter().find(|broken| broken.pod == pod.key)?.budget;
    Some(Snag {
        node: pod.node?,
        workload: pod.workload,
        budget: Some(budget),
        reason: Reason::Drain(BlockerKind::Budget),
        message: format!("{} is deleted past budget {budget}, so that it has its grace period to stop", pod.key),
        hint: "raise the NodePool's terminationGracePeriod well above the pod's own".into(),
    })
}

/// `None` for what the node's pods tell by themselves, and for what has passed.
fn refusal(world: &World, node: Sym, why: &Obstacle) -> Option<Snag> {
    let cluster = world.cluster();
    let pool = cluster.claim_of_node(node).filter(|claim| claim.departure.is_none())?.pool;
    let is_spent = || cluster.node_claims().any(|claim| claim.pool == pool && claim.departure.is_some());
    let (workload, reason, hint) = match why {
        Obstacle::Stranded(pod) => {
            let owner = cluster.pod(cluster.pod_id(pod)?)?.owner;
            let hint = format!("raise the limits of NodePool {pool}, or let it launch a node that the pod fits");
            (world.view().top_key(owner), Reason::NoRoom, hint)
        }
        Obstacle::Budget(_) if !is_spent() => {
            (None, Reason::NodePool, format!("give NodePool {pool} budgets that let a node go for the reason Drifted"))
        }
        Obstacle::Static => {
            (None, Reason::NodePool, format!("raise limits.nodes of NodePool {pool} above its replicas"))
        }
        _ => return None,
    };
    Some(Snag { node, workload, budget: None, reason, message: format!("{node} stays, since {why}"), hint })
}
