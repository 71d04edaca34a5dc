//! Why Karpenter keeps a node, why it launches nothing for a pod, and how a NodePool stands.

use std::fmt;

use remuda_model::karpenter::{BudgetReason, NodePool};
use remuda_model::{Cluster, NodeId, PodId, PoolState, Sym, Time, name_a_few};

use super::disruption::candidates::{self, Allowances};
use super::disruption::{self, consolidation};
use super::offerings::Menus;
use super::report::{Drift, Machine, Obstacle};
use super::scheduling::Survey;
use super::{KarpenterSettings, pods};
use crate::capacity::{Hold, Keep, NodeExplanation, WhyNot};

/// What Karpenter would do with one of its nodes. `Display` gives a sentence or two.
#[derive(Clone, Debug, PartialEq)]
pub struct Prospect {
    /// What it would launch in the node's place, or the first reason why it does not consolidate it.
    consolidation: Result<Option<Machine>, Obstacle>,
    /// With what it would launch, or why it does not.
    drift: Option<(Drift, Result<Vec<Machine>, Obstacle>)>,
}

/// Puts Karpenter's reasons in the place of Cluster Autoscaler's, if the node is Karpenter's. It is judged by itself.
pub(crate) fn explain_node(
    cluster: &Cluster,
    settings: &KarpenterSettings,
    id: NodeId,
    now: Time,
    into: &mut NodeExplanation,
) {
    if cluster.claim_of_node(into.node).is_none() {
        return;
    }
    let menus = Menus::of(cluster, settings);
    let (mut survey, _) = disruption::survey(cluster, &menus, settings, now);
    let all = candidates::all(&survey);
    let Some(it) = all.iter().find(|it| it.id == id) else { return };
    let mut obstacles: Vec<Obstacle> = it.obstacles(now).collect();
    if it.claim.departure.is_none() && !Allowances::of(&all, it.reason(), now).allows(it) {
        obstacles.push(Obstacle::Budget(it.reason()));
    }
    let launch = if it.is_empty() { Ok(None) } else { consolidation::consolidate(&mut survey, &[it], &all) };
    obstacles.extend(launch.as_ref().err().cloned());
    let drift = it.drift(cluster, &menus.all[it.menu]).map(|drift| {
        let launches =
            disruption::replacements_for(&mut survey, it, &all, &Allowances::of(&all, BudgetReason::Drifted, now));
        (drift, launches.map(|launches| launches.iter().map(|launch| Machine::of(&launch.template.node)).collect()))
    });
    let solution = survey.solve(&it.pods, &[id], false);
    let needs_new_node = |id: PodId| solution.drafts.iter().any(|draft| draft.pods.contains(&id));
    for explained in &mut into.pods {
        let Some((id, pod)) = cluster.pod_id(&explained.pod).and_then(|id| Some((id, cluster.pod(id)?))) else {
            continue;
        };
        explained.needs_new_node = explained.is_stranded && needs_new_node(id);
        explained.is_stranded &= !explained.needs_new_node;
        explained.blocks_scale_down = match pods::budget_obstacle(cluster, pod) {
            _ if pods::is_protected(pod, now) => Some(Hold::DoNotDisrupt),
            Some(Obstacle::PodBudget(_, budget)) => Some(Hold::Budget(budget)),
            Some(_) => Some(Hold::ManyBudgets),
            None => solution.failed.iter().any(|run| run.contains(&id)).then_some(Hold::NoRoom),
        };
    }
    let replacement = launch.ok().flatten().map(|launch| Machine::of(&launch.template.node));
    into.prospect = Some(Prospect { consolidation: obstacles.first().cloned().map_or(Ok(replacement), Err), drift });
    into.keeps = obstacles.into_iter().map(Keep::Karpenter).collect();
}

/// For each NodePool, why it would launch nothing for an unbound pod, or `None` if it would.
pub(crate) fn explain_launch(
    cluster: &Cluster,
    settings: &KarpenterSettings,
    pod: PodId,
    now: Time,
) -> Vec<(Sym, Option<WhyNot>)> {
    if cluster.node_pools().next().is_none() {
        return Vec::new();
    }
    let menus = Menus::of(cluster, settings);
    let verdict = |at: usize| {
        let mut survey = Survey::of(cluster, &menus, settings, now);
        let solution = survey.solve_with_pool(pod, at);
        let misfit = solution.failed.first().and_then(|_| survey.misfit(pod, at, &solution));
        (menus.all[at].pool.name, misfit.map(WhyNot::Karpenter))
    };
    (0..menus.all.len()).map(verdict).collect()
}

/// With why it keeps a node that should go.
pub fn node_pool_state(cluster: &Cluster, pool: &NodePool, now: Time) -> (PoolState, Option<String>) {
    let mut busy: Vec<_> = cluster
        .node_claims()
        .filter(|it| it.pool == pool.name && (!it.is_initialized || it.departure.is_some()))
        .collect();
    busy.sort_by_key(|claim| claim.name);
    let waits_for = busy.iter().filter(|claim| claim.deleted().is_some()).find_map(|claim| {
        let tenants = cluster.tenants(cluster.node_id(claim.node?)?).map(|(_, pod)| pod);
        let why = tenants.filter(|pod| pods::is_drained(cluster, pod)).find_map(|pod| {
            pods::is_protected(pod, now)
                .then(|| Obstacle::DoNotDisrupt(pod.key()))
                .or_else(|| pods::budget_obstacle(cluster, pod))
        })?;
        Some(format!("{} stays, since {why}", claim.node?))
    });
    (if busy.is_empty() { PoolState::Provisioned } else { PoolState::Resizing }, waits_for)
}

impl fmt::Display for Prospect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.consolidation {
            Ok(None) => write!(f, "It is not needed, and Karpenter would remove it.")?,
            Ok(Some(machine)) => write!(f, "Karpenter would replace it with a cheaper {machine}.")?,
            Err(obstacle) => write!(f, "Karpenter does not consolidate it: {obstacle}.")?,
        }
        match &self.drift {
            Some((drift, Ok(machines))) if machines.is_empty() => {
                write!(f, " It has drifted, since {drift}, and would be removed.")
            }
            Some((drift, Ok(machines))) => {
                write!(f, " It has drifted, since {drift}, and would give way to {}.", name_a_few(machines))
            }
            Some((drift, Err(obstacle))) => write!(f, " It has drifted, since {drift}, but {obstacle}."),
            None => Ok(()),
        }
    }
}
