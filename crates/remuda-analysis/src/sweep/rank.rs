//! The order of findings, by what they hurt.

use std::cmp::Reverse;

use remuda_model::{ClusterService, Labels, Severity, Span, Sym, WorkloadKey};
use remuda_sim::World;
use rustc_hash::FxHashMap;

use super::trial::Observation;
use super::{Figures, Problem};
use crate::outcome::Seconds;

/// An outage that is shorter is a restart, and matters less than a drain that hangs.
const RESTART: Span = Span::minutes(1);

/// How traffic from outside the cluster reaches a workload. The greater, the more of it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outward {
    /// An Ingress or a route leads to its Service.
    Routed,
    /// Its Service is a LoadBalancer or a NodePort.
    Exposed,
    /// It carries the traffic of others, as an ingress controller does.
    Gateway,
}

/// The selectors of the Services that routes lead to, by namespace.
pub(super) struct Routes<'a>(&'a World, FxHashMap<Sym, Vec<&'a Labels>>);

impl Routes<'_> {
    pub(super) fn of(world: &World) -> Routes<'_> {
        let mut selectors: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for key in world.context().routed_services() {
            let selector = world.cluster().service(key).map(|service| &service.selector);
            selectors.entry(key.namespace).or_default().extend(selector.filter(|it| !it.is_empty()));
        }
        Routes(world, selectors)
    }

    pub(super) fn outward(&self, key: WorkloadKey) -> Option<Outward> {
        let cluster = self.0.cluster();
        let id = cluster.workload_id(&key)?;
        if let Some(faces_outward) = cluster.profile_of(id).faces_outward {
            return faces_outward.then_some(Outward::Gateway);
        }
        let way_in = |labels: &Labels| {
            let is_routed = || self.1.get(&key.namespace).is_some_and(|all| all.iter().any(|it| labels.includes(it)));
            let is_exposed = cluster.services_over(key.namespace, labels).any(|service| service.is_exposed);
            is_exposed.then_some(Outward::Exposed).or_else(|| is_routed().then_some(Outward::Routed))
        };
        let members = cluster.family(id).into_iter().filter_map(|id| cluster.workload(id));
        members.filter_map(|member| way_in(&member.template.labels)).max()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    Service(ClusterService),
    OutwardOutage,
    /// It is down for good, or a drain hangs.
    Endless,
    OutwardRestart,
    Outage,
    /// It serves on, but never with all its pods.
    Short,
    BudgetBroken,
    Degraded,
}

/// The less, the sooner a reader should see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(Tier, Reverse<Option<Outward>>, Problem, Reverse<Seconds>);

impl Rank {
    pub(super) fn of_unstarted(verdict: Severity, outward: Option<Outward>) -> Rank {
        let tier = match (verdict, outward) {
            (Severity::Outage, Some(_)) => Tier::OutwardOutage,
            (Severity::Outage, None) => Tier::Endless,
            _ => Tier::Short,
        };
        Rank(tier, Reverse(outward), Problem::NeverStarts, Reverse(Seconds::default()))
    }
}

impl Observation {
    pub(crate) fn rank(&self, outward: Option<Outward>) -> Rank {
        let Figures { down_seconds, is_cut_short, .. } = self.figures;
        let is_endless = self.is_down_at_end && !is_cut_short;
        let down = if is_endless { Seconds(Span(i64::MAX)) } else { down_seconds };
        let tier = match (self.service, self.problem, outward) {
            (Some(service), ..) => Tier::Service(service),
            (_, Problem::Outage, Some(_)) if down.0 >= RESTART => Tier::OutwardOutage,
            (_, Problem::Outage, Some(_)) => Tier::OutwardRestart,
            (_, Problem::Outage, None) if !is_endless => Tier::Outage,
            (_, Problem::Outage | Problem::DrainHangs, _) => Tier::Endless,
            (_, Problem::BudgetBroken, _) => Tier::BudgetBroken,
            (_, Problem::Degraded, _) => Tier::Degraded,
            (_, Problem::NeverStarts | Problem::NoRoom | Problem::NeverRecovers, _) => Tier::Short,
        };
        Rank(tier, Reverse(outward), self.problem, Reverse(down))
    }
}
