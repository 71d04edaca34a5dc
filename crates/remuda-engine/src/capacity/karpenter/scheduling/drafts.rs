//! The machines that a solution would launch. Each pod that one takes narrows what it may be.

use remuda_model::{HostPort, Operator, PodId, Requirement, Resources, Shape, Sym};

use super::solver::{Solution, Solver, Try};
use super::survey::{Survey, amounts};
use super::topology::Domain;
use crate::capacity::karpenter::offerings::{Choice, Menu, Offering, TYPES};
use crate::capacity::karpenter::report::Misfit;

#[derive(Clone, Debug, Default)]
pub(crate) struct Draft {
    pub(crate) menu: usize,
    pub(crate) choice: Choice,
    pub(crate) pods: Vec<PodId>,
    requests: Resources,
    ports: Vec<HostPort>,
    /// The most of each resource that any of its types has left, for a quick refusal.
    spare: [i64; 4],
    /// It takes what variety it can get, since its first pod could not meet `minValues`.
    waives_min_values: bool,
    /// The serial of the last try that it refused for good.
    refused: u32,
}

impl Offering {
    fn has_extended(&self, requests: &Resources, ports: &[HostPort]) -> bool {
        requests.other.iter().all(|(name, amount)| *amount <= self.room.get(name))
            && !ports.iter().any(|port| self.daemon_ports.iter().any(|held| held.conflicts_with(port)))
    }
}

impl Draft {
    /// What it could still be with one more pod, before any topology.
    fn with_pod(&self, menu: &Menu, suited: &Choice, shape: &Shape) -> Option<Choice> {
        let (mut requests, ports) = (self.requests.clone(), &shape.demand.host_ports);
        if ports.iter().any(|port| self.ports.iter().any(|held| held.conflicts_with(port))) {
            return None;
        }
        requests.add(&shape.demand.requests, 1);
        let mut choice = self.choice.and(suited)?;
        for (ladder, wanted) in menu.by_room().iter().zip(amounts(&requests)) {
            ladder.keep_at_least(&mut choice.axes[TYPES], wanted);
        }
        if !shape.demand.requests.other.is_empty() || !ports.is_empty() {
            choice.axes[TYPES].retain(|kind| menu.offerings[kind].has_extended(&requests, ports));
        }
        (!choice.axes[TYPES].is_empty()).then_some(choice)
    }
}

/// The types that would not take the pool past a limit, or else the limit that leaves none.
fn within_limits(menu: &Menu, mut choice: Choice, headroom: &[(Sym, i64)]) -> Result<Choice, Sym> {
    for ((limit, left), ladder) in headroom.iter().zip(menu.by_limit()) {
        ladder.keep_at_most(&mut choice.axes[TYPES], *left);
        if choice.axes[TYPES].is_empty() {
            return Err(*limit);
        }
    }
    Ok(choice)
}

impl Solver<'_, '_> {
    pub(super) fn place_on_draft(&mut self, turn: &Try) -> bool {
        let wanted = amounts(&turn.needs.shape.demand.requests);
        for place in 0..self.order.len() {
            let (at, draft) = (self.order[place], &self.solution.drafts[self.order[place]]);
            if draft.refused == turn.serial || (0..4).any(|it| wanted[it] > draft.spare[it]) {
                continue;
            }
            match self.narrowed(turn, draft, at) {
                Ok(choice) => {
                    self.add_pod(turn, at, choice);
                    let size = |at: &usize| self.solution.drafts[*at].pods.len();
                    let fewer = self.order[place + 1..].partition_point(|other| size(other) < size(&at));
                    self.order[place..=place + fewer].rotate_left(1);
                    return true;
                }
                Err(Refusal::ForGood) => self.solution.drafts[at].refused = turn.serial,
                Err(Refusal::ForNow) => {}
            }
        }
        false
    }

    pub(super) fn place_on_new(&mut self, turn: &Try) -> bool {
        let (survey, at) = (self.survey, self.solution.drafts.len());
        for (index, menu) in survey.menus.all.iter().enumerate().filter(|(_, menu)| menu.pool.replicas.is_none()) {
            let open = survey.launchable[index].as_ref();
            let open = open.filter(|_| !turn.needs.choices(turn.attempt, index, menu).is_empty()).cloned();
            let Some(Ok(choice)) = open.map(|it| within_limits(menu, it, &self.solution.ledger.headroom[index])) else {
                continue;
            };
            let mut draft = Draft {
                menu: index,
                choice,
                waives_min_values: survey.settings.relaxes_min_values,
                ..Draft::default()
            };
            let Ok(choice) = self.narrowed(turn, &draft, at) else { continue };
            draft.waives_min_values = menu.lacks_variety(&choice).is_some();
            // Its type is not settled, so it counts against the limits as the largest that it could be.
            for ((_, left), ladder) in self.solution.ledger.headroom[index].iter_mut().zip(menu.by_limit()) {
                *left -= ladder.most(&choice.axes[TYPES]);
            }
            self.solution.drafts.push(draft);
            self.add_pod(turn, at, choice);
            self.order.insert(0, at);
            return true;
        }
        false
    }

    fn narrowed(&self, turn: &Try, draft: &Draft, at: usize) -> Result<Choice, Refusal> {
        let (survey, menu) = (self.survey, &self.survey.menus.all[draft.menu]);
        if !self.may_share(turn, survey.hosts.len() + at) {
            return Err(Refusal::ForGood);
        }
        let mut refusal = Refusal::ForGood;
        for suited in turn.needs.choices(turn.attempt, draft.menu, menu) {
            let Some(mut choice) = draft.with_pod(menu, suited, &turn.needs.shape) else { continue };
            let is_in_domains = turn.allowed.iter().all(|(rule, allowed)| {
                let key = survey.groups[rule.group].key;
                let open = menu.values(&choice, key);
                let value = allowed.iter().find(|value| open.contains(value));
                value.map_or(open.is_empty() && matches!(rule.test, super::topology::Test::Avoid), |it| {
                    pin(menu, &mut choice, key, *it)
                })
            });
            if !is_in_domains {
                refusal = Refusal::ForNow;
            } else if draft.waives_min_values || menu.lacks_variety(&choice).is_none() {
                return Ok(choice);
            }
        }
        Err(refusal)
    }

    fn add_pod(&mut self, turn: &Try, at: usize, mut choice: Choice) {
        let (survey, demand) = (self.survey, &turn.needs.shape.demand);
        let menu = &survey.menus.all[self.solution.drafts[at].menu];
        for (index, group) in turn.counted_by.iter().map(|index| (*index, &survey.groups[*index])) {
            if group.is_by_host {
                self.add_count(index, Domain::Host(survey.hosts.len() + at), 1);
            } else if let Some(value) = menu.values(&choice, group.key).first() {
                // Other pods go by where this one is, so that can no longer be left open.
                pin(menu, &mut choice, group.key, *value);
                self.add_count(index, Domain::Value(*value), 1);
            }
        }
        let draft = &mut self.solution.drafts[at];
        draft.pods.push(turn.pod);
        draft.requests.add(&demand.requests, 1);
        draft.ports.extend(&demand.host_ports);
        let taken = amounts(&draft.requests);
        draft.spare = std::array::from_fn(|it| menu.by_room()[it].most(&choice.axes[TYPES]) - taken[it]);
        draft.choice = choice;
    }
}

enum Refusal {
    ForGood,
    /// Until its like have filled other domains.
    ForNow,
}

fn pin(menu: &Menu, choice: &mut Choice, key: Sym, value: Sym) -> bool {
    menu.narrow(choice, &Requirement { key, operator: Operator::In, values: vec![value] })
}

impl Survey<'_> {
    /// One more machine for a static pool, if the cloud has one.
    pub(crate) fn static_draft(&self, menu: usize) -> Option<Draft> {
        Some(Draft { menu, choice: self.launchable[menu].clone()?, ..Draft::default() })
    }

    /// Why a pool has no machine for a pod that a solution failed to place.
    pub(crate) fn misfit(&mut self, pod: PodId, index: usize, solution: &Solution) -> Option<Misfit> {
        let (cluster, menu) = (self.cluster, &self.menus.all[index]);
        let needs = self.needs_of(cluster.cohort_of(pod)?, cluster.pod(pod)?);
        if menu.pool.replicas.is_some() {
            return Some(Misfit::Static);
        }
        let Some(attempt) = needs.attempts.last() else { return Some(Misfit::NamesNodes) };
        if let Some(taint) = menu.pool.taints.iter().find(|taint| !needs.tolerates(attempt, taint)) {
            return Some(Misfit::Taint(*taint));
        }
        if let Err(unmet) = menu.meeting(&attempt.of_node) {
            return Some(unmet.cloned().map_or(Misfit::NoTypes, Misfit::Requirement));
        }
        let Some(suited) = needs.choices(attempt, index, menu).first() else { return Some(Misfit::Volumes) };
        let empty = Draft { choice: suited.clone(), ..Draft::default() };
        let Some(roomy) = empty.with_pod(menu, suited, &needs.shape) else { return Some(Misfit::TooLarge) };
        let Some(sold) = self.launchable[index].as_ref().and_then(|it| it.and(&roomy)) else {
            return Some(if cluster.is_sold_out(menu.pool.name) { Misfit::SoldOut } else { Misfit::ZoneDown });
        };
        Some(match within_limits(menu, sold, &solution.ledger.headroom[index]).map(|it| menu.lacks_variety(&it)) {
            Err(limit) => Misfit::Limit(limit, menu.pool.limits.get(&limit).map(|amount| amount.exactly(&limit))),
            Ok(Some((key, least))) if !self.settings.relaxes_min_values => Misfit::MinValues(key, least),
            Ok(_) => Misfit::Topology,
        })
    }
}
