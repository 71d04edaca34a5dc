//! Gathers the trials of all targets and seeds into cases and findings.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use super::spare::Spares;
use super::trial::{Sign, Target, Trial};
use super::{Case, Casualty, Finding, Problem, Progress, Remedy, Stage};

#[derive(Default)]
pub(super) struct Ledger {
    /// By target.
    cases: Vec<Worst>,
    findings: Vec<Tracked>,
    places: HashMap<(Problem, Arc<str>, Option<String>), usize>,
}

/// A target's trial under the seed that did the most harm.
struct Worst {
    seed: u64,
    trial: Trial,
    wants_spares: bool,
    spares: Option<Spares>,
}

struct Tracked {
    /// The worst sign of it, and the seed and target that gave that.
    sign: Sign,
    seed: u64,
    target: usize,
    targets: BTreeSet<usize>,
    last_seed: u64,
    seeds: u32,
    wants_remedy: bool,
    remedy: Option<Remedy>,
}

impl Ledger {
    /// One trial for each target.
    pub(super) fn take(&mut self, seed: u64, trials: Vec<Trial>) {
        for (target, trial) in trials.into_iter().enumerate() {
            trial.signs.iter().for_each(|sign| self.note(seed, target, sign));
            let new = Worst { seed, trial, wants_spares: false, spares: None };
            match self.cases.get_mut(target) {
                Some(held) if new.badness() > held.badness() => *held = new,
                Some(_) => {}
                None => self.cases.push(new),
            }
        }
    }

    fn note(&mut self, seed: u64, target: usize, sign: &Sign) {
        let next = self.findings.len();
        let at = *self.places.entry((sign.problem, sign.workload.clone(), sign.budget.clone())).or_insert(next);
        if at == next {
            let (sign, targets) = (sign.clone(), BTreeSet::new());
            self.findings.push(Tracked {
                sign,
                seed,
                target,
                targets,
                last_seed: seed,
                seeds: 1,
                wants_remedy: false,
                remedy: None,
            });
        }
        let tracked = &mut self.findings[at];
        tracked.targets.insert(target);
        tracked.seeds += u32::from(std::mem::replace(&mut tracked.last_seed, seed) != seed);
        if sign.figures.badness() > tracked.sign.figures.badness() {
            (tracked.sign, tracked.seed, tracked.target) = (sign.clone(), seed, target);
        }
    }

    /// Puts the worst findings first. No more trials can be taken.
    pub(super) fn sort(&mut self) {
        self.places.clear();
        self.findings.sort_by_cached_key(|Tracked { sign, seeds, .. }| {
            (sign.problem, Reverse((*seeds, sign.figures.badness())), sign.workload.clone(), sign.budget.clone())
        });
    }

    /// Chooses what gets a remedy: `most` findings and as many cases. Gives the number of lasting findings left out.
    pub(super) fn limit_remedies(&mut self, most: usize, most_if_degraded: usize) -> usize {
        for (at, tracked) in self.findings.iter_mut().enumerate().take(most) {
            tracked.wants_remedy = tracked.sign.problem != Problem::Degraded || at < most_if_degraded;
        }
        let mut homeless: Vec<_> = self.cases.iter_mut().filter(|case| case.trial.homeless_pods > 0).collect();
        homeless.sort_by_key(|case| Reverse(case.trial.homeless_pods));
        // Even where each case is huge, every zone gets its answer.
        homeless.into_iter().take(most.max(8)).for_each(|case| case.wants_spares = true);
        self.findings.iter().skip(most).filter(|tracked| tracked.sign.problem != Problem::Degraded).count()
    }

    fn work(&self) -> impl Iterator<Item = u64> {
        let cases = self.cases.iter().filter(|case| case.wants_spares).map(|case| case.seed);
        cases.chain(self.findings.iter().filter(|tracked| tracked.wants_remedy).map(|tracked| tracked.seed))
    }

    pub(super) fn work_left(&self) -> usize {
        self.work().count()
    }

    pub(super) fn seeds_with_work(&self) -> BTreeSet<u64> {
        self.work().collect()
    }

    /// For what was at its worst under this stage's seed.
    pub(super) fn find_remedies(&mut self, stage: &Stage, targets: &[Target], progress: &dyn Progress) {
        let cases =
            self.cases.par_iter_mut().zip(targets).filter(|(case, _)| case.wants_spares && case.seed == stage.seed);
        cases.for_each(|(case, target)| {
            case.spares = stage.find_spares(target, |_| {});
            progress.advance();
        });
        let findings = self.findings.par_iter_mut().with_max_len(1);
        findings.filter(|tracked| tracked.wants_remedy && tracked.seed == stage.seed).for_each(|tracked| {
            let spares = self.cases[tracked.target].spares.as_ref();
            tracked.remedy = stage.find_remedy(&tracked.sign, targets, tracked.target, spares);
            progress.advance();
        });
    }

    pub(super) fn finish(self, targets: &[Target]) -> (Vec<Case>, Vec<Finding>) {
        let with_remedy =
            self.findings.iter().rev().filter_map(|tracked| Some((&tracked.sign, tracked.remedy.as_ref()?)));
        let remedies: HashMap<_, _> =
            with_remedy.map(|(sign, remedy)| ((sign.problem, &sign.workload), &remedy.summary)).collect();
        let mut cases: Vec<_> = self.cases.into_iter().zip(targets).collect();
        cases.sort_by_cached_key(|(case, _)| Reverse(case.badness()));
        let remedy_of = |sign: &Sign| remedies.get(&(sign.problem, &sign.workload)).map(|summary| Arc::clone(summary));
        let cases = cases.into_par_iter().map(|(case, target)| case.report(target, &remedy_of)).collect();
        (cases, self.findings.into_iter().map(|tracked| tracked.report(targets)).collect())
    }
}

impl Worst {
    fn badness(&self) -> impl Ord + use<> {
        let verdict = self.trial.verdict();
        let worst = self.trial.signs.iter().filter(|sign| sign.problem.severity() == verdict);
        (verdict, worst.clone().count(), worst.map(|sign| sign.figures.badness()).max())
    }

    fn report(self, target: &Target, remedy_of: &dyn Fn(&Sign) -> Option<Arc<str>>) -> Case {
        let signs = &self.trial.signs;
        let of_workloads = signs.chunk_by(|one, other| one.workload == other.workload);
        // What befell the workload says more than that its budget broke.
        let mut worst: Vec<&Sign> = of_workloads
            .filter_map(|signs| signs.iter().min_by_key(|sign| sign.problem == Problem::BudgetBroken))
            .collect();
        worst.sort_by_key(|sign| Reverse((sign.problem.severity(), sign.figures.badness())));
        let casualty = |sign: &Sign| Casualty {
            workload: sign.workload.clone(),
            verdict: sign.problem.severity(),
            figures: sign.figures,
            cause: sign.cause.clone(),
            remedy: remedy_of(sign),
        };
        let broken = signs.iter().filter(|sign| sign.problem == Problem::BudgetBroken);
        Case {
            target: target.name.as_str(),
            verdict: self.trial.verdict(),
            zone: target.zone.map(|zone| zone.as_str()),
            nodes: target.nodes.len(),
            seed: self.seed,
            workloads: worst.into_iter().map(casualty).collect(),
            broken_budgets: broken.filter_map(|sign| sign.budget.clone()).collect(),
            drained_after: self.trial.drained_after,
            homeless_pods: self.trial.homeless_pods,
            spare_nodes: self.spares.map(|spares| spares.report),
        }
    }
}

impl Tracked {
    fn report(self, targets: &[Target]) -> Finding {
        let Sign { problem, workload, budget, figures, cause, recovery } = self.sign;
        let others = self.targets.into_iter().filter(|target| *target != self.target);
        Finding {
            id: [problem.name(), &workload].into_iter().chain(budget.as_deref()).collect::<Vec<_>>().join(":"),
            problem,
            verdict: problem.severity(),
            workload,
            budget,
            targets: [self.target].into_iter().chain(others).map(|target| targets[target].name.as_str()).collect(),
            seeds: self.seeds,
            figures,
            cause,
            recovery,
            remedy: self.remedy,
            remedies_tried: self.wants_remedy,
            known: false,
        }
    }
}
