//! Tries the likely changes for a finding on a copy of the world, and keeps the one that works.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use remuda_model::{
    BudgetLimit, CommandLine, CountOrPercent, Key, Rules, Span, Tally, Workload, WorkloadId, check_label_key,
    check_label_value, names,
};

use super::measure::Measure;
use super::spare::Spares;
use super::trial::{Sign, Target};
use super::{Each, Fault, Figures, Patch, Problem, Remedy, Severity, Stage};
use crate::World;
use crate::outcome::Delay;
use crate::scenario::NodeStep;

/// A change moves pods, so it is judged on the targets that then hold the most of them, and not only on the old one.
const TARGETS_RETRIED: usize = 3;
const LONGEST_ROLLOUT: Span = Span::hours(1);
/// How long a person is taken to need to make sure that a machine is off.
const TIME_TO_RESPOND: Span = Span::minutes(2);
const OUT_OF_SERVICE: &str = "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute";
/// Rolling more pods than this to even them out is no likely answer to a broken budget.
const MOST_PODS_TO_RESPREAD: u32 = 50;

struct Patient<'a> {
    id: WorkloadId,
    workload: &'a Workload,
    sign: &'a Sign,
    targets: &'a [Target],
    worst_target: &'a Target,
}

impl Stage<'_> {
    pub(super) fn find_remedy(
        &self,
        sign: &Sign,
        targets: &[Target],
        worst: usize,
        spares: Option<&Spares>,
    ) -> Option<Remedy> {
        let id = self.world.workload_named(&sign.workload)?;
        let patient =
            Patient { id, workload: self.world.cluster().workload(id)?, sign, targets, worst_target: &targets[worst] };
        let candidates = self.candidates(&patient, spares);
        let possible = candidates.iter().filter(|measures| measures.iter().all(|measure| patient.can_take(measure)));
        let more_replicas = possible.clone().flatten().find(|measure| matches!(measure, Measure::Replicas(_)));
        let last_resort = more_replicas.into_iter().filter_map(|replicas| self.try_with_room(&patient, replicas));
        let mut lesser = Vec::new();
        for remedy in possible.filter_map(|measures| self.try_out(&patient, measures)).chain(last_resort) {
            if remedy.cures && remedy.verdict_after <= sign.problem.severity() {
                return Some(remedy);
            }
            lesser.extend((remedy.cures || remedy.after.badness() < sign.figures.badness()).then_some(remedy));
        }
        lesser.into_iter().min_by_key(|remedy| (!remedy.cures, remedy.after.badness()))
    }

    /// The least change first.
    fn candidates<'a>(&self, patient: &Patient, spares: Option<&'a Spares>) -> Vec<Vec<Measure<'a>>> {
        let (workload, sign) = (patient.workload, patient.sign);
        let budget = sign.budget.as_deref().and_then(|name| name.split_once('/'));
        let budget = budget.map(|(namespace, name)| Key { namespace: namespace.into(), name: name.into() });
        let limit = budget.and_then(|key| self.world.cluster().budget(key)?.limit);
        let spread = match self.plan.each {
            Each::Node => Some(Measure::Spread(names::HOSTNAME)),
            Each::Zone => Some(Measure::Spread(names::ZONE)),
            Each::Pool => None,
        };
        let most_lost = self.busiest(&self.world, patient).first().map_or(1, |(_, pods)| *pods);
        let more = |needed: u32| Measure::Replicas(needed.max(workload.replicas.saturating_add(1)));
        let counted =
            if let Some(BudgetLimit::MinAvailable(CountOrPercent::Count(pods))) = limit { Some(pods) } else { None };
        let quicker =
            sign.recovery.iter().any(|share| share.cause == Delay::Toleration).then_some(Measure::ShortToleration);
        let (spares, quorum) = (spares.map(Measure::Spares), workload.quorum.unwrap_or(1).max(1));
        let lists: Vec<Vec<Option<Measure>>> = match sign.problem {
            Problem::Outage => vec![
                vec![if workload.replicas > quorum { spread.clone() } else { Some(more(quorum.saturating_add(1))) }],
                vec![Some(more(quorum.saturating_add(most_lost))), spread],
                vec![quicker],
            ],
            Problem::DrainHangs => vec![
                vec![counted.map(|pods| more(pods.saturating_add(1)))],
                vec![spares],
                vec![budget.map(Measure::AlwaysAllowUnhealthy)],
                vec![budget.map(|key| Measure::MaxUnavailable(key, 1))],
                vec![Some(more(2)), budget.map(|key| Measure::MaxUnavailable(key, 1))],
                vec![budget.map(|key| Measure::MaxUnavailable(key, most_lost.max(2)))],
            ],
            Problem::NoRoom => {
                let is_held_back =
                    workload.template.spec.spread.iter().any(|constraint| constraint.hard && !constraint.honors_taints);
                let skip = is_held_back.then_some(Measure::SkipDeadDomains);
                vec![vec![skip.clone()], vec![spares.clone()], vec![skip, spares]]
            }
            Problem::NeverRecovers => {
                let response = (self.plan.fault == Fault::Fail).then_some(Measure::OutOfService);
                let lingers = sign.recovery.iter().all(|share| share.cause != Delay::Toleration);
                vec![vec![lingers.then_some(Measure::ShortToleration)], vec![response.clone()], vec![spares, response]]
            }
            Problem::BudgetBroken => vec![
                vec![counted.map(|pods| more(pods.saturating_add(most_lost)))],
                vec![spread.filter(|_| most_lost > 1 && workload.replicas <= MOST_PODS_TO_RESPREAD)],
                vec![budget.map(|key| Measure::MaxUnavailable(key, most_lost))],
            ],
            Problem::Degraded => vec![vec![quicker]],
        };
        lists.into_iter().filter_map(|measures| measures.into_iter().collect()).collect()
    }

    /// More replicas, with whatever nodes they need.
    fn try_with_room(&self, patient: &Patient, replicas: &Measure) -> Option<Remedy> {
        let spares = self.find_spares(patient.worst_target, |cluster| replicas.apply(cluster, patient.id))?;
        self.try_out(patient, &[replicas.clone(), Measure::Spares(&spares)])
    }

    fn try_out(&self, patient: &Patient, measures: &[Measure]) -> Option<Remedy> {
        let start = self.treated(patient, measures)?;
        let signs = self.retry(&start, patient, measures);
        let patches: Vec<_> = measures.iter().filter_map(|measure| measure.patch(patient.workload)).collect();
        let response = is_response(measures).then(|| out_of_service_command(&start, patient.worst_target));
        let summaries: Vec<_> = measures.iter().map(|measure| measure.summary(patient.workload)).collect();
        let worst = signs.iter().map(|sign| sign.figures).max_by_key(Figures::badness);
        Some(Remedy {
            summary: summaries.join(", and ").into(),
            cures: !signs.iter().any(|sign| patient.still_suffers(sign)),
            commands: patches.iter().map(Patch::command).chain(response).collect(),
            patches,
            after: worst.unwrap_or_else(|| Figures::unharmed(tally(&start, patient.id).healthy)),
            verdict_after: signs.iter().map(|sign| sign.problem.severity()).max().unwrap_or(Severity::Safe),
        })
    }

    /// The world once the change has rolled out. `None` if it never does.
    fn treated(&self, patient: &Patient, measures: &[Measure]) -> Option<World> {
        let mut world = self.world.clone();
        world.edit(|cluster, _| measures.iter().for_each(|measure| measure.apply(cluster, patient.id)));
        await_rollout(&mut world, patient.id);
        world.forget_harm();
        let added = world.cluster().workload(patient.id)?.replicas.saturating_sub(patient.workload.replicas);
        let (before, after) = (tally(&self.world, patient.id), tally(&world, patient.id));
        (after.healthy >= before.healthy + added && after.active <= before.active + added).then_some(world)
    }

    /// What the workload suffers with the change.
    fn retry(&self, start: &World, patient: &Patient, measures: &[Measure]) -> Vec<Sign> {
        let mut targets = vec![patient.worst_target];
        // Spare nodes are chosen for one loss, and an answer to a loss moves nothing beforehand.
        if !is_response(measures) && !measures.iter().any(|measure| matches!(measure, Measure::Spares(_))) {
            let others = self.busiest(start, patient).into_iter().map(|(target, _)| target);
            targets.extend(others.filter(|target| target.name != patient.worst_target.name).take(TARGETS_RETRIED));
        }
        let play = |target: &Target| match is_response(measures) {
            true => self.play_then(start, target, |world| declare_out_of_service(world, target)).0,
            false => self.play(start, target).0,
        };
        let signs = targets.into_iter().flat_map(|target| play(target).signs);
        signs.filter(|sign| sign.workload == patient.sign.workload).collect()
    }

    /// The targets that hold the workload's pods, with how many, the most first.
    fn busiest<'a>(&self, world: &World, patient: &Patient<'a>) -> Vec<(&'a Target, u32)> {
        let (cluster, mut counts) = (world.cluster(), BTreeMap::new());
        let members = cluster
            .family(patient.id)
            .into_iter()
            .flat_map(|id| cluster.cohorts_of(id))
            .flat_map(|cohort| &cohort.members);
        for name in members.filter_map(|member| self.plan.each.of(cluster.node_at(member.host? as usize)?.1)) {
            *counts.entry(name).or_insert(0) += 1;
        }
        let target = |name| {
            patient.targets.binary_search_by_key(&name, |target| target.name).ok().map(|at| &patient.targets[at])
        };
        let mut busiest: Vec<_> = counts.into_iter().filter_map(|(name, pods)| Some((target(name)?, pods))).collect();
        busiest.sort_by_key(|(_, pods)| Reverse(*pods));
        busiest
    }
}

impl Patient<'_> {
    /// One way of being stuck is no cure for another.
    fn still_suffers(&self, after: &Sign) -> bool {
        (after.problem, &after.budget) == (self.sign.problem, &self.sign.budget)
            || [after, self.sign].iter().all(|sign| sign.problem.severity() == Severity::Stuck)
    }

    fn can_take(&self, measure: &Measure) -> bool {
        let rolls = matches!(self.workload.rules, Rules::Deployment { .. } | Rules::StatefulSet(_));
        match measure {
            Measure::Replicas(_) => !self.workload.implied && (rolls || self.workload.rules == Rules::ReplicaSet),
            Measure::Spread(_) | Measure::SkipDeadDomains | Measure::ShortToleration => !self.workload.implied && rolls,
            _ => true,
        }
    }
}

fn tally(world: &World, id: WorkloadId) -> Tally {
    let mut sum = Tally::default();
    world.cluster().family(id).into_iter().for_each(|member| sum += world.cluster().tally(member));
    sum
}

/// Lets time pass only for as long as the workload is changing, since the rest of the cluster should stay as it was.
fn await_rollout(world: &mut World, id: WorkloadId) {
    let limit = world.now() + LONGEST_ROLLOUT;
    let is_changing = |world: &World| {
        let pods = tally(world, id);
        pods.terminating > 0 || pods.healthy < pods.active || pods.active > world.workloads.desired(world.cluster(), id)
    };
    while let Some(wake) =
        world.next_wake().filter(|wake| *wake <= limit && world.halted.is_none() && is_changing(world))
    {
        world.advance_to(wake);
    }
    // The fault then falls at the same point of every controller's period as it did at time 0.
    if world.now() > world.origin() {
        world.advance_to((world.now() + Span(1)).next_tick(world.origin(), Span::minutes(1)));
    }
}

fn is_response(measures: &[Measure]) -> bool {
    measures.iter().any(|measure| matches!(measure, Measure::OutOfService))
}

/// A zone or pool is named by the label that its nodes have it from, unless a selector would read that as something else.
fn out_of_service_command(world: &World, target: &Target) -> Vec<String> {
    let node =
        target.nodes.first().and_then(|name| world.cluster().node_named(*name)).filter(|_| target.each != Each::Node);
    let label = node.and_then(|node| node.labels.iter().filter(|(_, value)| *value == target.name).last());
    let command = CommandLine::kubectl("taint").operand("node");
    let command = match label.filter(|(key, value)| check_label_key(key).and(check_label_value(value)).is_ok()) {
        Some((key, value)) => command.option("--selector", &format!("{key}={value}")),
        None => target.nodes.iter().fold(command, |command, node| command.operand(node)),
    };
    command.operand(OUT_OF_SERVICE).words()
}

fn declare_out_of_service(world: &mut World, target: &Target) {
    world.advance_to(world.now() + TIME_TO_RESPOND);
    if let Ok(edit) = OUT_OF_SERVICE.parse() {
        // It is refused only if the nodes are gone, and then they need no taint.
        let _ = world.play(&target.step(NodeStep::Taint(edit, OUT_OF_SERVICE.into())));
    }
}
