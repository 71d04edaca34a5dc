//! Chooses the findings of a sweep that get advice, and seeks it.

use std::cmp::Reverse;

use rayon::prelude::*;
use remuda_model::ClusterService;

use super::findings::{Findings, Tracked};
use super::placement::Placement;
use super::trial::Target;
use super::{Problem, Progress};
use crate::advice::{Bench, Counsel, Want, spare};

/// Trying a remedy plays its cases again several times, so how many are tried depends on how many nodes a case loses.
const NODES_LOST_IN_REMEDIES: usize = 2000;
/// A remedy is tried on every target of its finding. This many are allowed for, on average.
const TARGETS_OF_A_FINDING: usize = 3;
/// Up to this many nodes in all, each remedy is also tried on the targets that have nothing to do with its workload.
const NODES_LOST_IN_FULL_TRIALS: usize = 3000;
/// A workload that recovers by itself gets a remedy only in a result of so few findings that it will be read.
const FINDINGS_READ: usize = 50;
/// Even where each case is huge, every zone is told the nodes that it needs.
const FEWEST_GIVEN_SPARES: usize = 8;

impl Findings {
    /// Gives the number of lasting findings that are left out.
    pub(super) fn choose_remedies(&mut self, nodes: usize) -> usize {
        let most = (NODES_LOST_IN_REMEDIES * self.cases.len() / nodes.max(1)).max(1);
        let (mut trials, mut untried) = (most * TARGETS_OF_A_FINDING, 0);
        for (at, tracked) in self.findings.iter_mut().filter(|tracked| !tracked.is_crowded).enumerate() {
            let (is_passing, cost) = (tracked.seen.problem == Problem::Degraded, tracked.targets.len());
            if tracked.seen.service == Some(ClusterService::ControlPlane) || is_passing && at >= FINDINGS_READ {
                continue;
            }
            tracked.wants_remedy = at < most && cost <= trials;
            trials -= if tracked.wants_remedy { cost } else { 0 };
            untried += usize::from(!tracked.wants_remedy && !is_passing);
        }
        let mut homeless: Vec<_> =
            self.cases.iter_mut().filter(|case| case.trial.homeless_pods > 0 && !case.is_crowded).collect();
        homeless.sort_by_key(|case| Reverse(case.trial.homeless_pods));
        homeless.into_iter().take(most.max(FEWEST_GIVEN_SPARES)).for_each(|case| case.wants_spares = true);
        untried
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
            case.spares = spare::find(placement, std::slice::from_ref(target), |_| {});
            progress.advance();
        });
        let wanted = |tracked: &Tracked| tracked.wants_remedy && tracked.seed == placement.seed;
        // A spare that is lost with its own zone is no answer for that zone, so one set is sought for all the cases.
        let is_shared = |tracked: &Tracked| tracked.targets.len() > 1 && self.cases[tracked.target].spares.is_some();
        let helped = self.cases.iter().zip(targets).filter(|(case, _)| case.spares.is_some());
        let helped: Vec<Target> = helped.map(|(_, target)| target.clone()).collect();
        let is_needed = self.findings.iter().any(|it| wanted(it) && is_shared(it) && it.seen.problem.needs_room());
        let for_all = is_needed.then(|| spare::find(placement, &helped, |_| {})).flatten();
        let bench = self.bench(placement, targets);
        let (places, chosen): (Vec<_>, Vec<_>) = self.findings.iter().enumerate().filter(|(_, it)| wanted(it)).unzip();
        let wants = Vec::from_iter(chosen.into_iter().map(|tracked| {
            let spares = self.cases[tracked.target].spares.iter().chain(for_all.iter().filter(|_| is_shared(tracked)));
            Want { spares: spares.collect(), ..tracked.want() }
        }));
        let found = Vec::from_iter(places.into_iter().zip(bench.advise(&wants, || progress.advance())));
        found.into_iter().for_each(|(at, counsel)| self.findings[at].counsel = Some(counsel.into()));
    }

    pub(super) fn reconcile_remedies(&mut self, placement: &Placement, targets: &[Target]) {
        let mut counsels: Vec<Counsel> =
            self.findings.iter_mut().filter_map(|it| it.counsel.take().map(|it| *it)).collect();
        let wants: Vec<Want> = self.findings.iter().filter(|it| it.wants_remedy).map(Tracked::want).collect();
        self.bench(placement, targets).reconcile(&wants, &mut counsels);
        let advised = self.findings.iter_mut().filter(|tracked| tracked.wants_remedy);
        advised.zip(counsels).for_each(|(tracked, counsel)| tracked.counsel = Some(counsel.into()));
    }

    fn bench<'a>(&'a self, placement: &'a Placement, targets: &'a [Target]) -> Bench<'a> {
        let wanted = self.findings.iter().filter(|tracked| tracked.wants_remedy).count();
        let tries_every_target = wanted * placement.world.cluster().node_count() <= NODES_LOST_IN_FULL_TRIALS;
        Bench { placement, targets, known: &self.known, tries_every_target }
    }
}

impl Tracked {
    fn want(&self) -> Want<'_> {
        Want { seen: &self.seen, targets: self.worst_first().collect(), spares: Vec::new() }
    }
}

impl Problem {
    fn needs_room(self) -> bool {
        matches!(self, Problem::NoRoom | Problem::DrainHangs | Problem::NeverRecovers)
    }
}
