//! Gathers the trials of all targets and seeds into cases and findings.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;
use remuda_model::{Key, WorkloadKey};

use super::Figures;
use super::open_doubts::OpenDoubts;
use super::rank::{Outward, Rank, Routes};
use super::trial::{Observation, Target, Trial};
use super::{Case, Casualty, Finding, Problem};
use crate::advice::spare::Spares;
use crate::advice::{Counsel, Known};
use crate::doubt::Used;
use crate::outcome::TroubleBefore;
use remuda_model::{Doubt, Scope, Severity};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Findings {
    /// By target.
    pub cases: Vec<Worst>,
    pub findings: Vec<Tracked>,
    pub known: Known,
    places: HashMap<(Problem, WorkloadKey, Option<Key>), usize>,
    /// Of all the trials.
    pub used: Used,
    pub open_doubts: OpenDoubts,
}

/// A target's trial under the seed that did the most harm.
pub(super) struct Worst {
    pub seed: u64,
    pub trial: Trial,
    pub is_crowded: bool,
    pub wants_spares: bool,
    pub spares: Option<Spares>,
}

pub(super) struct Tracked {
    /// The worst that was seen of it, and the seed and target that gave that.
    pub seen: Observation,
    pub seed: u64,
    pub target: usize,
    pub targets: BTreeSet<usize>,
    last_seed: u64,
    seeds: u32,
    /// It shows only at a worst placement, which no remedy can be tried on.
    pub is_crowded: bool,
    outward: Option<Outward>,
    pub wants_remedy: bool,
    pub counsel: Option<Box<Counsel>>,
    /// Of any case that shows it, one for each topic.
    unsure: Vec<Doubt>,
}

impl Findings {
    /// One trial for each target.
    pub(super) fn take(&mut self, seed: u64, trials: Vec<Trial>) {
        for (target, trial) in trials.into_iter().enumerate() {
            trial.observations.iter().for_each(|seen| self.note(seed, target, seen, &trial.unsure));
            self.used.add(&trial.used);
            self.known.add(&trial);
            trial.unsure.iter().for_each(|doubt| self.open_doubts.add(doubt));
            let new = Worst { seed, trial, is_crowded: false, wants_spares: false, spares: None };
            match self.cases.get_mut(target) {
                Some(held) if new.badness() > held.badness() => *held = new,
                Some(_) => {}
                None => self.cases.push(new),
            }
        }
    }

    /// A trial at a worst placement. It adds findings, and leaves those of the pods' real places as they are.
    pub(super) fn take_crowded(&mut self, seed: u64, target: usize, trial: Trial) {
        for seen in &trial.observations {
            let key = (seen.problem, seen.workload, seen.budget);
            if self.places.get(&key).is_none_or(|at| self.findings[*at].is_crowded) {
                self.note(seed, target, seen, &trial.unsure);
                self.findings[self.places[&key]].is_crowded = true;
            }
        }
        self.used.add(&trial.used);
        trial.unsure.iter().for_each(|doubt| self.open_doubts.add(doubt));
        let new = Worst { seed, trial, is_crowded: true, wants_spares: false, spares: None };
        if new.badness() > self.cases[target].badness() {
            self.cases[target] = new;
        }
    }

    pub(super) fn has_outage(&self, workload: WorkloadKey) -> bool {
        self.places.contains_key(&(Problem::Outage, workload, None))
    }

    fn note(&mut self, seed: u64, target: usize, seen: &Observation, unsure: &[Doubt]) {
        let next = self.findings.len();
        let at = *self.places.entry((seen.problem, seen.workload, seen.budget)).or_insert(next);
        if at == next {
            let (seen, targets) = (seen.clone(), BTreeSet::new());
            self.findings.push(Tracked {
                seen,
                seed,
                target,
                targets,
                last_seed: seed,
                seeds: 1,
                is_crowded: false,
                wants_remedy: false,
                outward: None,
                counsel: None,
                unsure: Vec::new(),
            });
        }
        let tracked = &mut self.findings[at];
        tracked.targets.insert(target);
        for doubt in unsure.iter().filter(|doubt| is_about(doubt, seen.workload)) {
            if tracked.unsure.iter().all(|known| known.topic != doubt.topic) {
                tracked.unsure.push(doubt.clone());
            }
        }
        tracked.seeds += u32::from(std::mem::replace(&mut tracked.last_seed, seed) != seed);
        if seen.figures.badness() > tracked.seen.figures.badness() {
            (tracked.seen, tracked.seed, tracked.target) = (seen.clone(), seed, target);
        }
    }

    pub(super) fn cases_cut_short(&self) -> usize {
        self.cases.iter().filter(|case| case.trial.is_cut_short).count()
    }

    /// Puts the worst findings first. No more trials can be taken.
    pub(super) fn sort(&mut self, routes: &Routes) {
        self.places.clear();
        self.findings.par_iter_mut().for_each(|tracked| tracked.outward = routes.outward(tracked.seen.workload));
        self.findings.sort_by_cached_key(|Tracked { seen, seeds, is_crowded, outward, .. }| {
            let is_minor = seen.problem.severity() <= Severity::Degraded;
            (is_minor, *is_crowded, seen.rank(*outward), Reverse((*seeds, seen.figures.badness())), seen.order())
        });
    }

    pub(super) fn finish(self, targets: &[Target]) -> (Vec<Case>, Vec<Finding>) {
        let findings: Vec<Finding> = self.findings.into_iter().map(|tracked| tracked.report(targets)).collect();
        let by_subject: FxHashMap<_, _> =
            findings.iter().map(|it| ((it.problem, it.workload, it.budget), it)).collect();
        let mut cases: Vec<_> = self.cases.into_iter().zip(targets).collect();
        cases.sort_by_cached_key(|(case, _)| Reverse(case.badness()));
        let finding_of = |seen: &Observation| by_subject[&(seen.problem, seen.workload, seen.budget)];
        let cases = cases.into_par_iter().map(|(case, target)| case.report(target, &finding_of)).collect();
        (cases, findings)
    }
}

impl Worst {
    fn badness(&self) -> impl Ord + use<> {
        let verdict = self.trial.verdict();
        let worst = self.trial.observations.iter().filter(|seen| seen.problem.severity() == verdict);
        (
            verdict,
            !self.trial.cluster_outages.is_empty(),
            worst.clone().count(),
            worst.map(|seen| seen.figures.badness()).max(),
            self.trial.unsure.len(),
        )
    }

    fn report<'a>(self, target: &Target, finding_of: &dyn Fn(&Observation) -> &'a Finding) -> Case {
        let observations = &self.trial.observations;
        let of_workloads = observations.chunk_by(|one, other| one.workload == other.workload);
        // What befell the workload says more than that its budget broke.
        let mut worst: Vec<&Observation> = of_workloads
            .filter_map(|observations| observations.iter().min_by_key(|seen| seen.problem == Problem::BudgetBroken))
            .collect();
        worst.sort_by_key(|seen| Reverse((seen.problem.severity(), seen.figures.badness())));
        let casualty = |seen: &Observation| Casualty {
            workload: seen.workload,
            verdict: seen.problem.severity(),
            figures: seen.figures,
            cause: seen.cause.clone(),
            remedy: finding_of(seen).remedy.as_ref().map(|remedy| remedy.summary.clone()),
            finding: finding_of(seen).id.clone(),
        };
        let broken = observations.iter().filter(|seen| seen.problem == Problem::BudgetBroken);
        Case {
            target: target.name,
            verdict: self.trial.verdict(),
            zone: target.zone,
            nodes: target.nodes.len(),
            seed: self.seed,
            at_worst_placement: self.is_crowded,
            workloads: worst.into_iter().map(casualty).collect(),
            broken_budgets: broken.filter_map(|seen| seen.budget).collect(),
            cluster_outages: self.trial.cluster_outages.clone(),
            drained_after: self.trial.drained_after,
            drain_hangs: observations.iter().any(|seen| seen.problem == Problem::DrainHangs),
            homeless_pods: self.trial.homeless_pods,
            spare_nodes: self.spares.map(|spares| spares.report),
            unsure: self.trial.unsure,
            is_cut_short: self.trial.is_cut_short,
        }
    }
}

impl Tracked {
    pub(super) fn worst_first(&self) -> impl Iterator<Item = usize> {
        [self.target].into_iter().chain(self.targets.iter().copied().filter(|target| *target != self.target))
    }

    fn report(self, targets: &[Target]) -> Finding {
        let targets = self.worst_first().map(|target| targets[target].name).collect();
        let (rank, counsel) = (self.seen.rank(self.outward), self.counsel.map(|it| *it).unwrap_or_default());
        let (remedy, decision) = counsel.finish(&self.seen);
        let Observation { problem, workload, budget, service, figures, cause, recovery, obstacle, .. } = self.seen;
        Finding {
            id: format!("{problem}:{workload}{}", budget.map(|budget| format!(":{budget}")).unwrap_or_default()).into(),
            budget,
            service,
            faces_outward: self.outward.is_some(),
            targets,
            at_worst_placement: self.is_crowded,
            recovery,
            obstacle,
            remedy,
            decision,
            remedies_tried: self.wants_remedy,
            unsure: self.unsure,
            ..Finding::new(problem, workload, figures, cause, self.seeds, rank)
        }
    }
}

impl Finding {
    fn new(
        problem: Problem,
        workload: WorkloadKey,
        figures: Figures,
        cause: Arc<str>,
        seeds: u32,
        rank: Rank,
    ) -> Finding {
        Finding {
            id: Arc::default(),
            problem,
            verdict: problem.severity(),
            workload,
            budget: None,
            service: None,
            faces_outward: false,
            source: None,
            team: None,
            targets: Vec::new(),
            seeds,
            at_worst_placement: false,
            figures,
            cause,
            recovery: Vec::new(),
            obstacle: None,
            remedy: None,
            decision: None,
            remedies_tried: false,
            accepted: None,
            known: false,
            change: None,
            unsure: Vec::new(),
            rank,
        }
    }

    pub(super) fn never_starts(trouble: &TroubleBefore, doubts: &[Doubt], seeds: u32, routes: &Routes) -> Finding {
        let (problem, workload, outward) = (Problem::NeverStarts, trouble.workload, routes.outward(trouble.workload));
        let verdict = if trouble.serving == 0 { Severity::Outage } else { problem.severity() };
        let figures =
            Figures { min_serving: trouble.serving, recovered_after: None, ..Figures::unharmed(trouble.desired) };
        let (cause, rank) = (trouble.reason.message.as_str().into(), Rank::of_unstarted(verdict, outward));
        Finding {
            id: format!("{problem}:{workload}").into(),
            verdict,
            faces_outward: outward.is_some(),
            obstacle: Some(trouble.reason.reason),
            decision: trouble.reason.hint.as_deref().map(Arc::from),
            unsure: doubts.iter().filter(|doubt| is_about(doubt, workload)).cloned().collect(),
            ..Finding::new(problem, workload, figures, cause, seeds, rank)
        }
    }
}

fn is_about(doubt: &Doubt, workload: WorkloadKey) -> bool {
    match &doubt.scope {
        Scope::Workloads(keys) => keys.contains(&workload),
        Scope::Cluster => true,
        Scope::Unseen(_) => false,
    }
}
