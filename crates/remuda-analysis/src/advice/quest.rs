//! Tries the likely fixes of each finding in turn, and keeps the least that works.
//!
//! A trial costs as much as the cluster is large. So the worst findings get trials of their own, and the rest share
//! theirs wherever no fix can be of use to another finding.

use rayon::prelude::*;
use remuda_model::Fix;
use remuda_sim::record::Delay;

use super::bench::{Bench, Counsel, Search, Want};
use super::limits::Withheld;
use super::verifier::{Offer, Verdict, verify_side_by_side, verify_survival};
use crate::sweep::Problem;

/// Divided by the cluster's pods, how many findings have all their trials to themselves.
const PODS_IN_OWN_TRIALS: usize = 15_000;
/// More replicas for more workloads than this would often run out of room together.
const MOST_SIDE_BY_SIDE: usize = 100;

struct Quest<'a> {
    search: Search<'a>,
    candidates: Vec<Vec<Fix>>,
    tried: usize,
    cure: Option<Offer>,
    lesser: Vec<Offer>,
    withheld: Vec<Withheld>,
}

/// What the fixes that share a trial have in common.
#[derive(PartialEq)]
enum Company<'a> {
    /// Each changes one workload or its budget, and can only leave less room for the others.
    Apart,
    /// They add the same nodes and nothing else, so their trials would be the same.
    Spares(&'a [Fix]),
}

impl Bench<'_> {
    /// For wants in the order of their ranks. `on_done` hears of each.
    pub(crate) fn advise(&self, wants: &[Want], on_done: impl Fn() + Sync) -> Vec<Counsel> {
        let mut quests = Vec::from_iter(wants.iter().map(|want| Quest::new(self, want)));
        let alone = PODS_IN_OWN_TRIALS / self.placement.world.cluster().pod_count().max(1);
        if self.placement.steps.is_none() {
            share_trials(&mut Vec::from_iter(quests.iter_mut().skip(alone).flatten()));
        }
        let finish = |quest: Option<Quest>| quest.map(Quest::finish).unwrap_or_default();
        quests.into_par_iter().with_max_len(1).map(finish).inspect(|_| on_done()).collect()
    }
}

/// Goes on until each is cured, or its next fixes must be tried alone.
fn share_trials(quests: &mut [&mut Quest]) {
    loop {
        let mut groups: Vec<(Company, Vec<usize>)> = Vec::new();
        for (at, quest, company) in quests.iter().enumerate().filter_map(|(at, it)| Some((at, it, it.company()?))) {
            let admits = |(other, members): &&mut (Company, Vec<usize>)| {
                *other == company
                    && members.len() < MOST_SIDE_BY_SIDE
                    && members.iter().all(|member| quests[*member].is_apart_from(quest))
            };
            match groups.iter_mut().find(admits) {
                Some((_, members)) => members.push(at),
                None => groups.push((company, vec![at])),
            }
        }
        let verify = |(_, members): &(Company, Vec<usize>)| {
            let tries =
                members.iter().map(|at| (&quests[*at].search, quests[*at].candidates[quests[*at].tried].clone()));
            Vec::from_iter(members.iter().copied().zip(verify_side_by_side(&Vec::from_iter(tries))))
        };
        let verdicts: Vec<(usize, Verdict)> = groups.par_iter().with_max_len(1).flat_map_iter(verify).collect();
        if verdicts.is_empty() {
            return;
        }
        verdicts.into_iter().for_each(|(at, verdict)| quests[at].note(verdict));
    }
}

impl<'a> Quest<'a> {
    fn new(bench: &'a Bench<'a>, want: &'a Want) -> Option<Quest<'a>> {
        let search = Search::new(bench, want)?;
        let candidates = search.candidates(&want.spares);
        Some(Quest { search, candidates, tried: 0, cure: None, lesser: Vec::new(), withheld: Vec::new() })
    }

    /// `None` if its next fixes must be tried alone, or there are none.
    fn company(&self) -> Option<Company<'_>> {
        let fixes = self.candidates.get(self.tried).filter(|_| self.cure.is_none())?;
        let Search { seen, workload, .. } = &self.search;
        let is_its_own = |fix: &Fix| {
            matches!(fix, Fix::Replicas { .. } | Fix::Spread(_) | Fix::ShortToleration | Fix::MaxUnavailable(..))
        };
        let waits_for_no_other = |cause| {
            use Delay::*;
            matches!(cause, Noticing | WaitingForTaint | Toleration | PodCollector | Stopping | Starting | StillServing)
        };
        let stands_alone = matches!(seen.problem, Problem::Outage | Problem::BudgetBroken | Problem::Degraded)
            && (seen.service, seen.obstacle) == (None, None)
            && seen.recovery.iter().all(|share| waits_for_no_other(share.cause))
            && workload.profile().needs.is_none()
            && workload.profile().provides.is_none()
            && workload.template.spec.affinity.required.is_empty();
        match fixes[..] {
            [Fix::AddNodes { .. }] if seen.problem == Problem::NoRoom => Some(Company::Spares(fixes)),
            _ => (stands_alone && fixes.iter().all(is_its_own)).then_some(Company::Apart),
        }
    }

    fn is_apart_from(&self, other: &Quest) -> bool {
        let (own, other) = (self.search.seen, other.search.seen);
        own.workload != other.workload && (own.budget.is_none() || own.budget != other.budget)
    }

    fn note(&mut self, verdict: Verdict) {
        self.tried += 1;
        match verdict {
            Ok(offer) if offer.remedy.cures && offer.remedy.verdict_after <= self.search.seen.problem.severity() => {
                self.cure = Some(offer);
            }
            Ok(offer) => self.lesser.push(offer),
            Err(why) => self.withheld.extend(why),
        }
    }

    /// Tries what is left, and then more replicas with the nodes that they need.
    fn finish(mut self) -> Counsel {
        let candidates = std::mem::take(&mut self.candidates);
        let more_replicas = candidates.iter().filter(|fixes| matches!(fixes[..], [Fix::Replicas { .. }, ..])).take(2);
        let left = candidates[self.tried..].iter().map(|fixes| (fixes, false));
        for (fixes, adds_room) in left.chain(more_replicas.map(|fixes| (fixes, true))) {
            if self.cure.is_none()
                && let Some(fixes) = if adds_room { self.search.with_room(fixes) } else { Some(fixes.clone()) }
            {
                self.note(verify_survival(&self.search, fixes));
            }
        }
        let withheld = match self.search.seen.problem {
            _ if self.cure.is_some() => None,
            Problem::DrainHangs => self.withheld.into_iter().min(),
            // A budget that breaks is only told of, and no drain waits for it.
            Problem::BudgetBroken => None,
            _ => self.withheld.into_iter().next(),
        };
        let lesser = self.lesser.into_iter().min_by_key(|offer| (!offer.remedy.cures, offer.remedy.after.badness()));
        Counsel { offer: self.cure.or(lesser), withheld }
    }
}
