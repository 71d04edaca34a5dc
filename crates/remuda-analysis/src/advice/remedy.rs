//! The likely fixes for a finding, of which the least that works is kept.

use remuda_model::{
    BudgetLimit, CountOrPercent, Fix, FixTarget, Rules, Selector, SpreadConstraint, check_label_key, check_label_value,
    names,
};

use remuda_sim::record::Delay;

use super::spare::{self, Spares};
use super::verifier::{Search, verify_survival};
use crate::sweep::placement::Placement;
use crate::sweep::trial::{Observation, Target};
use crate::sweep::{Each, Fault, Problem, Remedy};

/// Rolling more pods than this to even them out is no likely answer to a broken budget.
const MOST_PODS_TO_RESPREAD: u32 = 50;

pub(crate) fn find(
    placement: &Placement,
    seen: &Observation,
    targets: &[Target],
    worst: usize,
    spares: Option<&Spares>,
) -> Option<Remedy> {
    let cluster = placement.world.cluster();
    let id = cluster.workload_id(&seen.workload)?;
    let search =
        Search { placement, id, workload: cluster.workload(id)?, seen, targets, worst_target: &targets[worst] };
    let mut candidates = search.candidates(spares);
    candidates.retain(|fixes| fixes.iter().all(|fix| search.can_take(fix)));
    let more_replicas = candidates.iter().flatten().filter(|fix| matches!(fix, Fix::Replicas { .. })).take(1);
    let last_resort = more_replicas.filter_map(|replicas| search.with_room(replicas));
    let mut lesser = Vec::new();
    for remedy in candidates.iter().cloned().chain(last_resort).filter_map(|fixes| verify_survival(&search, &fixes)) {
        if remedy.cures && remedy.verdict_after <= seen.problem.severity() {
            return Some(remedy);
        }
        if remedy.cures || remedy.after.badness() < seen.figures.badness() {
            lesser.push(remedy);
        }
    }
    lesser.into_iter().min_by_key(|remedy| (!remedy.cures, remedy.after.badness()))
}

impl Search<'_> {
    /// The least change first.
    fn candidates(&self, spares: Option<&Spares>) -> Vec<Vec<Fix>> {
        let (Search { workload, seen, .. }, Placement { world, options, .. }) = (self, self.placement);
        let budget = seen.budget;
        let limit = budget.and_then(|key| world.cluster().budget(key)?.limit);
        let spread = match options.each {
            Each::Node => Some(self.spread(names::HOSTNAME)),
            Each::Zone => Some(self.spread(names::ZONE)),
            Each::Pool => None,
        };
        let most_lost = self.busiest(world).first().map_or(1, |(_, pods)| *pods);
        let has_state = workload.key.kind == "StatefulSet";
        let more = |needed: u32| Fix::Replicas { count: needed.max(workload.replicas.saturating_add(1)), has_state };
        let counted =
            if let Some(BudgetLimit::MinAvailable(CountOrPercent::Count(pods))) = limit { Some(pods) } else { None };
        let quicker =
            seen.recovery.iter().any(|share| share.cause == Delay::Toleration).then_some(Fix::ShortToleration);
        let (spares, quorum) =
            (spares.map(Spares::as_fix), workload.profile().quorum(workload.replicas).unwrap_or(1).max(1));
        let lists: Vec<Vec<Option<Fix>>> = match seen.problem {
            Problem::Outage => vec![
                vec![if workload.replicas > quorum { spread.clone() } else { Some(more(quorum.saturating_add(1))) }],
                vec![Some(more(quorum.saturating_add(most_lost))), spread],
                vec![quicker],
            ],
            Problem::DrainHangs => vec![
                vec![counted.map(|pods| more(pods.saturating_add(1)))],
                vec![spares],
                vec![budget.map(Fix::AlwaysAllowUnhealthy)],
                vec![budget.map(|key| Fix::MaxUnavailable(key, 1))],
                vec![Some(more(2)), budget.map(|key| Fix::MaxUnavailable(key, 1))],
                vec![budget.map(|key| Fix::MaxUnavailable(key, most_lost.max(2)))],
            ],
            Problem::NoRoom => {
                let is_held_back =
                    workload.template.spec.spread.iter().any(|constraint| constraint.hard && !constraint.honors_taints);
                let skip = is_held_back.then_some(Fix::SkipDeadDomains);
                vec![vec![skip.clone()], vec![spares.clone()], vec![skip, spares]]
            }
            Problem::NeverRecovers => {
                let response = (options.fault == Fault::Fail).then(|| self.out_of_service());
                let lingers = seen.recovery.iter().all(|share| share.cause != Delay::Toleration);
                vec![vec![lingers.then_some(Fix::ShortToleration)], vec![response.clone()], vec![spares, response]]
            }
            Problem::BudgetBroken => vec![
                vec![counted.map(|pods| more(pods.saturating_add(most_lost)))],
                vec![spread.filter(|_| most_lost > 1 && workload.replicas <= MOST_PODS_TO_RESPREAD)],
                vec![budget.map(|key| Fix::MaxUnavailable(key, most_lost))],
            ],
            Problem::Degraded => vec![vec![quicker]],
            Problem::NeverStarts => Vec::new(),
        };
        lists.into_iter().filter_map(|fixes| fixes.into_iter().collect()).collect()
    }

    fn spread(&self, key: &str) -> Fix {
        // Or the pods of the old template would count, and leave the new ones uneven.
        let revision = (self.workload.key.kind == "Deployment").then(|| names::POD_TEMPLATE_HASH.into());
        Fix::Spread(SpreadConstraint {
            topology_key: key.into(),
            max_skew: 1,
            hard: true,
            selector: Some(Selector::of(&self.workload.template.labels)),
            honors_taints: true,
            match_label_keys: revision.into_iter().collect(),
            ..SpreadConstraint::default()
        })
    }

    /// A zone or pool is named by the label that its nodes have it from, unless a selector would misread that.
    fn out_of_service(&self) -> Fix {
        let (target, cluster) = (self.worst_target, self.placement.world.cluster());
        let node =
            target.nodes.first().and_then(|name| cluster.node_named(*name)).filter(|_| target.each != Each::Node);
        let label = node.and_then(|node| node.labels.iter().filter(|(_, value)| *value == target.name).last());
        let label = label.filter(|(key, value)| check_label_key(key).is_ok() && check_label_value(value).is_ok());
        Fix::OutOfService { nodes: target.nodes.clone(), label }
    }

    /// More replicas, with whatever nodes they need.
    fn with_room(&self, replicas: &Fix) -> Option<Vec<Fix>> {
        let spares = spare::find(self.placement, self.worst_target, |cluster| {
            replicas.apply(cluster, FixTarget::Workload(self.id))
        })?;
        Some(vec![replicas.clone(), spares.as_fix()])
    }

    fn can_take(&self, fix: &Fix) -> bool {
        let rolls = matches!(self.workload.rules, Rules::Deployment { .. } | Rules::StatefulSet(_));
        match fix {
            // Their custom resources have other fields than a StatefulSet's.
            Fix::Replicas { .. } | Fix::Spread(_) | Fix::SkipDeadDomains | Fix::ShortToleration
                if matches!(self.workload.rules, Rules::StatefulSet(_)) && self.workload.operator().is_some() =>
            {
                false
            }
            Fix::Replicas { .. } => !self.workload.implied && (rolls || self.workload.rules == Rules::ReplicaSet),
            Fix::Spread(_) | Fix::SkipDeadDomains | Fix::ShortToleration => !self.workload.implied && rolls,
            _ => true,
        }
    }
}
