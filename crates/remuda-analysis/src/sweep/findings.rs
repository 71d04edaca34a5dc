//! Gathers the trials of all targets and seeds into cases and findings.

use remuda_model::ClusterService;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;
use remuda_model::{Key, WorkloadKey};

use super::Figures;
use super::open_doubts::OpenDoubts;
use super::placement::Placement;
use super::trial::{Observation, Target, Trial};
use super::{Case, Casualty, Finding, Problem, Progress, Remedy};
use crate::advice::remedy;
use crate::advice::spare::{self, Spares};
use crate::doubt::Used;
use crate::outcome::TroubleBefore;
use remuda_model::{Doubt, Scope, Severity};

#[derive(Default)]
pub(super) struct Findings {
    /// By target.
    cases: Vec<Worst>,
    findings: Vec<Tracked>,
    places: HashMap<(Problem, WorkloadKey, Option<Key>), usize>,
    /// Of all the trials.
    pub used: Used,
    pub open_doubts: OpenDoubts,
}

/// A target's trial under the seed that did the most harm.
struct Worst {
    seed: u64,
    trial: Trial,
    is_crowded: bool,
    wants_spares: bool,
    spares: Option<Spares>,
}

struct Tracked {
    /// The worst that was seen of it, and the seed and target that gave that.
    seen: Observation,
    seed: u64,
    target: usize,
    targets: BTreeSet<usize>,
    last_seed: u64,
    seeds: u32,
    /// It shows only at a worst placement, which no remedy can be tried on.
    is_crowded: bool,
    wants_remedy: bool,
    remedy: Option<Remedy>,
    /// Of any case that shows it, one for each topic.
    unsure: Vec<Doubt>,
}

impl Findings {
    /// One trial for each target.
    pub(super) fn take(&mut self, seed: u64, trials: Vec<Trial>) {
        for (target, trial) in trials.into_iter().enumerate() {
            trial.observations.iter().for_each(|seen| self.note(seed, target, seen, &trial.unsure));
            self.used.add(&trial.used);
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
                remedy: None,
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
    pub(super) fn sort(&mut self) {
        self.places.clear();
        self.findings.sort_by_cached_key(|Tracked { seen, seeds, is_crowded, .. }| {
            let vitality = (seen.service.is_none(), seen.service);
            (seen.problem, *is_crowded, vitality, Reverse((*seeds, seen.figures.badness())), seen.order())
        });
    }

    /// Chooses what gets a remedy: `most` findings and as many cases. Gives the number of lasting findings left out.
    pub(super) fn limit_remedies(&mut self, most: usize, most_if_degraded: usize) -> usize {
        for (at, tracked) in self.findings.iter_mut().filter(|tracked| !tracked.is_crowded).enumerate().take(most) {
            let is_workload = tracked.seen.service != Some(ClusterService::ControlPlane);
            tracked.wants_remedy = is_workload && (tracked.seen.problem != Problem::Degraded || at < most_if_degraded);
        }
        let mut homeless: Vec<_> =
            self.cases.iter_mut().filter(|case| case.trial.homeless_pods > 0 && !case.is_crowded).collect();
        homeless.sort_by_key(|case| Reverse(case.trial.homeless_pods));
        // Even where each case is huge, every zone gets its answer.
        homeless.into_iter().take(most.max(8)).for_each(|case| case.wants_spares = true);
        let in_place = self.findings.iter().filter(|tracked| !tracked.is_crowded);
        in_place.skip(most).filter(|tracked| tracked.seen.problem != Problem::Degraded).count()
    }

    /// The seed of each search for spares or a remedy.
    pub(super) fn work(&self) -> impl Iterator<Item = u64> {
        let cases = self.cases.iter().filter(|case| case.wants_spares).map(|case| case.seed);
        cases.chain(self.findings.iter().filter(|tracked| tracked.wants_remedy).map(|tracked| tracked.seed))
    }

    /// For what was at its worst under this placement's seed.
    pub(super) fn find_remedies(&mut self, placement: &Placement, targets: &[Target], progress: &dyn Progress) {
        let cases =
            self.cases.par_iter_mut().zip(targets).filter(|(case, _)| case.wants_spares && case.seed == placement.seed);
        cases.for_each(|(case, target)| {
            case.spares = spare::find(placement, target, |_| {});
            progress.advance();
        });
        let findings = self.findings.par_iter_mut().with_max_len(1);
        findings.filter(|tracked| tracked.wants_remedy && tracked.seed == placement.seed).for_each(|tracked| {
            let spares = self.cases[tracked.target].spares.as_ref();
            tracked.remedy = remedy::find(placement, &tracked.seen, targets, tracked.target, spares);
            progress.advance();
        });
    }

    pub(super) fn finish(self, targets: &[Target]) -> (Vec<Case>, Vec<Finding>) {
        let with_remedy =
            self.findings.iter().rev().filter_map(|tracked| Some((&tracked.seen, tracked.remedy.as_ref()?)));
        let remedies: HashMap<_, _> =
            with_remedy.map(|(seen, remedy)| ((seen.problem, &seen.workload), &remedy.summary)).collect();
        let mut cases: Vec<_> = self.cases.into_iter().zip(targets).collect();
        cases.sort_by_cached_key(|(case, _)| Reverse(case.badness()));
        let remedy_of =
            |seen: &Observation| remedies.get(&(seen.problem, &seen.workload)).map(|summary| Arc::clone(summary));
        let cases = cases.into_par_iter().map(|(case, target)| case.report(target, &remedy_of)).collect();
        (cases, self.findings.into_iter().map(|tracked| tracked.report(targets)).collect())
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

    fn report(self, target: &Target, remedy_of: &dyn Fn(&Observation) -> Option<Arc<str>>) -> Case {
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
            remedy: remedy_of(seen),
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
            homeless_pods: self.trial.homeless_pods,
            spare_nodes: self.spares.map(|spares| spares.report),
            unsure: self.trial.unsure,
            is_cut_short: self.trial.is_cut_short,
        }
    }
}

impl Tracked {
    fn report(self, targets: &[Target]) -> Finding {
        let Observation { problem, workload, budget, service, figures, cause, recovery } = self.seen;
        let others = self.targets.into_iter().filter(|target| *target != self.target);
        Finding {
            id: format!("{problem}:{workload}{}", budget.map(|budget| format!(":{budget}")).unwrap_or_default()),
            problem,
            verdict: problem.severity(),
            workload,
            budget,
            service,
            targets: [self.target].into_iter().chain(others).map(|target| targets[target].name).collect(),
            seeds: self.seeds,
            at_worst_placement: self.is_crowded,
            figures,
            cause,
            recovery,
            remedy: self.remedy,
            remedies_tried: self.wants_remedy,
            known: false,
            is_worse: false,
            unsure: self.unsure,
        }
    }
}

impl Finding {
    pub(super) fn never_starts(trouble: &TroubleBefore, doubts: &[Doubt], seeds: u32) -> Finding {
        let (problem, workload) = (Problem::NeverStarts, trouble.workload);
        Finding {
            id: format!("{problem}:{workload}"),
            problem,
            verdict: if trouble.serving == 0 { Severity::Outage } else { problem.severity() },
            workload,
            budget: None,
            service: None,
            targets: Vec::new(),
            at_worst_placement: false,
            seeds,
            figures: Figures {
                min_serving: trouble.serving,
                recovered_after: None,
                ..Figures::unharmed(trouble.desired)
            },
            cause: trouble.reason.message.as_str().into(),
            recovery: Vec::new(),
            remedy: None,
            remedies_tried: false,
            known: false,
            is_worse: false,
            unsure: doubts.iter().filter(|doubt| is_about(doubt, workload)).cloned().collect(),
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
