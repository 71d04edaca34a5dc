//! The likely fixes for a finding.

use remuda_model::{
    BudgetLimit, CapacityType, CountOrPercent, Fix, MinServing, Selector, SpreadConstraint, Sym, check_label_key,
    check_label_value, names,
};
use remuda_sim::record::Delay;

use super::bench::Search;
use super::data::keeps_data;
use super::spare::{self, Spares};
use super::verifier::apply;
use crate::outcome::Obstacle;
use crate::sweep::trial::Target;
use crate::sweep::{Each, Problem};

/// Rolling more pods than this to even them out is no likely answer to a broken budget.
const MOST_PODS_TO_RESPREAD: u32 = 50;
/// With an even number of members, a quorum stands no more losses than with one fewer.
const QUORUM_SIZES: [u32; 2] = [3, 5];

impl Search<'_> {
    /// The least change first.
    pub(super) fn candidates(&self, spares: &[&Spares]) -> Vec<Vec<Fix>> {
        let (Search { workload, seen, .. }, world) = (self, &self.bench.placement.world);
        let (budget, spread) = (seen.budget, self.spread_over_targets());
        let limit = budget.and_then(|key| world.cluster().budget(key)?.limit);
        let most_lost = self.bench.busiest(world, self.id).first().map_or(1, |(_, pods)| *pods);
        let counted =
            if let Some(BudgetLimit::MinAvailable(CountOrPercent::Count(pods))) = limit { Some(pods) } else { None };
        let quicker =
            seen.recovery.iter().any(|share| share.cause == Delay::Toleration).then_some(Fix::ShortToleration);
        let with_spares = |other: &[Option<Fix>]| -> Vec<Vec<Option<Fix>>> {
            spares.iter().map(|spares| [&[Some(spares.as_fix())], other].concat()).collect()
        };
        let lists: Vec<Vec<Option<Fix>>> = match seen.problem {
            Problem::Outage => {
                let has_enough = self.stands(self.fewest_replicas(), 1);
                vec![
                    vec![if has_enough { spread.clone() } else { self.more(0, 1) }],
                    vec![self.more(0, 1).filter(|_| !has_enough), spread.clone()],
                    vec![
                        self.more(0, most_lost).filter(|more| has_enough || Some(more) != self.more(0, 1).as_ref()),
                        spread,
                    ],
                    vec![quicker],
                ]
            }
            Problem::DrainHangs => {
                let loosen = |pods| budget.map(|key| Fix::MaxUnavailable(key, pods));
                let more = vec![vec![counted.and_then(|pods| self.more(pods.saturating_add(1), 1))]];
                let looser = vec![
                    vec![budget.map(Fix::AlwaysAllowUnhealthy)],
                    vec![loosen(1)],
                    vec![self.more(2, 1), loosen(1)],
                    vec![loosen(most_lost.max(2))],
                ];
                [more, with_spares(&[]), looser].concat()
            }
            Problem::NoRoom => {
                let is_held_back =
                    workload.template.spec.spread.iter().any(|constraint| constraint.hard && !constraint.honors_taints);
                let skip = is_held_back.then_some(Fix::SkipDeadDomains);
                [vec![vec![skip.clone()]], with_spares(&[]), with_spares(&[skip])].concat()
            }
            Problem::NeverRecovers => {
                let response = self.named().next().and_then(|target| self.out_of_service(target));
                // While the cluster itself holds a pod back, only the restart would help, by moving it out of the way.
                let is_held_back =
                    matches!(seen.obstacle, Some(Obstacle::ControlPlane | Obstacle::Webhook | Obstacle::Quota));
                let lingers = !is_held_back && seen.recovery.iter().all(|share| share.cause != Delay::Toleration);
                let alone = vec![vec![lingers.then_some(Fix::ShortToleration)], vec![response.clone()]];
                [alone, with_spares(&[response])].concat()
            }
            Problem::BudgetBroken => vec![
                vec![counted.and_then(|pods| self.more(pods.saturating_add(most_lost), 1))],
                vec![spread.filter(|_| most_lost > 1 && workload.replicas <= MOST_PODS_TO_RESPREAD)],
                vec![budget.map(|key| Fix::MaxUnavailable(key, most_lost))],
            ],
            Problem::Degraded => vec![vec![quicker]],
            Problem::NeverStarts => Vec::new(),
        };
        lists.into_iter().filter_map(|fixes| fixes.into_iter().collect()).collect()
    }

    /// Its replicas, or the fewest that its autoscaler may leave it.
    fn fewest_replicas(&self) -> u32 {
        let autoscaler = self.bench.placement.world.cluster().autoscaler_of(self.workload.key);
        let is_tried_there = self.seen.is_at_minimum;
        autoscaler.filter(|_| is_tried_there).map_or(self.workload.replicas, |it| it.floor(self.workload.replicas))
    }

    /// Whether so many replicas still serve after losing `lost`.
    fn stands(&self, replicas: u32, lost: u32) -> bool {
        replicas.saturating_sub(lost) >= self.workload.profile().quorum(replicas).unwrap_or(1).max(1)
    }

    /// More replicas, and `at_least` so many, that stand the loss of `lost`.
    fn more(&self, at_least: u32, lost: u32) -> Option<Fix> {
        let (cluster, from) =
            (self.bench.placement.world.cluster(), at_least.max(self.fewest_replicas().saturating_add(1)));
        let is_quorum = self.workload.profile().min_serving == Some(MinServing::Majority);
        let mut sizes =
            (from..from.saturating_add(lost.saturating_mul(10))).filter(|it| !is_quorum || QUORUM_SIZES.contains(it));
        Some(Fix::Replicas {
            count: sizes.find(|count| self.stands(*count, lost))?,
            are_members: (is_quorum || keeps_data(cluster, self.id)) && self.workload.operator().is_none(),
            autoscaler: cluster.autoscaler_of(self.workload.key).cloned(),
        })
    }

    pub(super) fn spread_over_targets(&self) -> Option<Fix> {
        match self.bench.placement.options.each {
            Each::Node => Some(self.spread(names::HOSTNAME)),
            Each::Zone => Some(self.spread(names::ZONE)),
            Each::Label(key) => Some(self.spread(&key)),
            Each::CapacityType => {
                let mut nodes = self.bench.placement.world.cluster().nodes();
                nodes.find_map(|(_, node)| CapacityType::key_in(&node.labels)).map(|key| self.spread(key))
            }
            Each::Pool => None,
        }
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

    /// Only for machines that are off. A zone or pool is named by its nodes' label, unless a selector would misread that.
    fn out_of_service(&self, target: &Target) -> Option<Fix> {
        let placement = self.bench.placement;
        let node = placement.world.cluster().node_named(*target.nodes.first()?).filter(|_| target.each != Each::Node);
        let label = node.and_then(|node| node.labels.iter().filter(|(_, value)| *value == target.name).last());
        let label = label.filter(|(key, value)| check_label_key(key).is_ok() && check_label_value(value).is_ok());
        placement.turns_targets_off().then(|| Fix::OutOfService { nodes: target.nodes.clone(), label })
    }

    /// The command that answers the loss of this target.
    pub(super) fn response_to(&self, target: &Target) -> Option<(Sym, Vec<String>)> {
        Some((target.name, self.out_of_service(target)?.command()?))
    }

    /// The fixes, with whatever nodes they need.
    pub(super) fn with_room(&self, fixes: &[Fix]) -> Option<Vec<Fix>> {
        self.allows(fixes).ok()?;
        let (placement, changes) = (self.bench.placement, [(self.id, fixes)]);
        let spares = spare::find(placement, &self.targets(&placement.world), |cluster| apply(&changes, cluster))?;
        Some([fixes, &[spares.as_fix()]].concat())
    }
}
