//! Fixes that are offered together must work together: two replicas may each fit, and not both.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use remuda_model::{Fix, Severity, WorkloadId};

use super::bench::{Bench, Counsel, Search, Want};
use super::limits::Withheld;
use super::spare;
use super::verifier::{Offer, Stall, apply, play, responds, rolled_out, targets_for, verify_survival};
use crate::sweep::Finding;
use crate::sweep::trial::Trial;

/// No report shows more, and each try of them all plays every target of each.
const MOST_TOGETHER: usize = 100;

/// An offer, with the place of its finding in the ranking.
type Bid<'a> = (usize, &'a Search<'a>, Offer);

impl Bench<'_> {
    /// The worst finding comes first, and keeps its fix. A later one that clashes gets a spread or more nodes, or goes.
    pub(crate) fn reconcile(&self, wants: &[Want], counsels: &mut [Counsel]) {
        let searches: Vec<_> = wants.iter().map(|want| Search::new(self, want)).collect();
        let bid = |at: usize| Some((at, searches[at].as_ref()?, counsels[at].offer.clone()?));
        let bids: Vec<Bid> = (0..wants.len()).filter_map(bid).take(MOST_TOGETHER).collect();
        let (bids, mut left) = harmonized(bids);
        let mut held = Vec::new();
        left.extend(if bids.len() > 1 { self.admit(&mut held, bids) } else { std::mem::replace(&mut held, bids) });
        for (spreads, adds_room) in [(true, false), (false, true), (true, true)] {
            let room = (adds_room && !left.is_empty()).then(|| self.room_for(held.iter().chain(&left))).flatten();
            let stronger = |(at, search, offer): &Bid<'_>| {
                let spread = search.spread_over_targets().filter(|spread| spreads && !offer.fixes.contains(spread));
                (spread.is_some() == spreads && room.is_some() == adds_room).then_some(())?;
                let own = offer.fixes.iter().filter(|fix| !(adds_room && matches!(fix, Fix::AddNodes { .. })));
                let new = verify_survival(search, own.cloned().chain(spread).chain(room.clone()).collect()).ok()?;
                (new.remedy.cures >= offer.remedy.cures).then_some((*at, searches[*at].as_ref()?, new))
            };
            let agrees = |new: &Bid| held.iter().all(|old: &Bid| old.1.id != new.1.id || !is_at_odds(&old.2, &new.2));
            let bids = left.par_iter().filter_map(stronger).filter(agrees).collect();
            self.admit(&mut held, bids);
            left.retain(|(at, ..)| held.iter().all(|(other, ..)| other != at));
        }
        for (at, _, mut offer) in held {
            offer.remedy.tried_together = true;
            counsels[at].offer = Some(offer);
        }
        for (at, ..) in left {
            counsels[at] = Counsel { offer: None, withheld: counsels[at].withheld.take().or(Some(Withheld::Clashes)) };
        }
    }

    /// Adds to `held` as many of `bids` as work beside it, and gives back the rest.
    fn admit<'a>(&self, held: &mut Vec<Bid<'a>>, mut bids: Vec<Bid<'a>>) -> Vec<Bid<'a>> {
        let mut left = Vec::new();
        while !bids.is_empty() {
            let Some(failing) = self.failing(&held.iter().chain(&bids).collect::<Vec<_>>()) else { break };
            let own: Vec<usize> = bids.iter().filter(|bid| failing.contains(&bid.1.id)).map(|bid| bid.0).collect();
            let suspects = if own.is_empty() { bids.iter().map(|bid| bid.0).collect() } else { own };
            // They may only be in each other's way.
            let dropped = &suspects[suspects.len() / 2..];
            left.extend(bids.extract_if(.., |bid| dropped.contains(&bid.0)));
        }
        held.extend(bids);
        left.sort_by_key(|bid| bid.0);
        left
    }

    /// `None` if all work. Else the workloads whose own promise breaks, which are none if only another is harmed.
    fn failing(&self, bids: &[&Bid]) -> Option<BTreeSet<WorkloadId>> {
        let start = match rolled_out(self.placement, &changes(bids.iter().copied())) {
            Ok(start) => start,
            Err(Stall::Own(stalled)) => return Some(stalled.into_iter().collect()),
            Err(Stall::Harms(_)) => return Some(BTreeSet::new()),
        };
        let mut cases = BTreeMap::new();
        for bid @ (_, search, offer) in bids {
            for target in targets_for(search, &start, &offer.fixes) {
                cases.entry((target.name, responds(&offer.fixes))).or_insert((target, Vec::new())).1.push(*bid);
            }
        }
        let is_changed = |key| bids.iter().any(|(_, search, _)| search.seen.workload == key);
        let faults = cases.par_iter().filter_map(|((_, responds), (target, promising))| {
            let trial = play(self.placement, &start, target, *responds);
            let worse =
                bids.iter().filter(|(_, search, _)| self.known.is_worse(search.seen.workload, verdict(&trial, search)));
            let worse = worse.filter(|(_, search, _)| verdict(&trial, search) > Severity::Safe);
            let broken = promising.iter().filter(|bid| !is_kept(bid, &trial));
            let failing: Vec<WorkloadId> = broken.chain(worse).map(|(_, search, _)| search.id).collect();
            (!failing.is_empty() || self.bystander(&trial, is_changed).is_some()).then_some(failing)
        });
        let faults: Vec<_> = faults.collect();
        (!faults.is_empty()).then(|| faults.into_iter().flatten().collect())
    }

    fn room_for<'a>(&self, bids: impl Iterator<Item = &'a Bid<'a>> + Clone) -> Option<Fix> {
        let targets = bids.clone().flat_map(|(_, search, _)| search.targets(&self.placement.world));
        let targets: Vec<_> = targets.map(|it| (it.name, it)).collect::<BTreeMap<_, _>>().into_values().collect();
        let is_change = |fix: &&Fix| !matches!(fix, Fix::AddNodes { .. });
        let fixes: Vec<(_, Vec<Fix>)> = bids
            .map(|(_, search, offer)| (search.id, offer.fixes.iter().filter(is_change).cloned().collect()))
            .collect();
        let changes: Vec<_> = fixes.iter().map(|(id, fixes)| (*id, &fixes[..])).collect();
        Some(spare::find(self.placement, &targets, |cluster| apply(&changes, cluster))?.as_fix())
    }
}

/// Gives a workload's offers one value for each field, and gives back those that do not work with it.
fn harmonized(bids: Vec<Bid>) -> (Vec<Bid>, Vec<Bid>) {
    let (mut agreed, mut left) = (Vec::new(), Vec::new());
    for (at, search, offer) in &bids {
        let all = || bids.iter().filter(|other| other.1.id == search.id).flat_map(|other| &other.2.fixes);
        let furthest =
            |own| all().fold(own, |best: &Fix, other| if other.outdoes(best) { other } else { best }).clone();
        let fixes: Vec<Fix> = offer.fixes.iter().map(furthest).collect();
        let new = if fixes == offer.fixes { Some(offer.clone()) } else { verify_survival(search, fixes).ok() };
        match new {
            Some(new) => agreed.push((*at, *search, new)),
            None => left.push((*at, *search, offer.clone())),
        }
    }
    (agreed, left)
}

fn is_at_odds(one: &Offer, other: &Offer) -> bool {
    one.fixes.iter().any(|fix| other.fixes.iter().any(|theirs| fix.outdoes(theirs) || theirs.outdoes(fix)))
}

/// For findings of several sweeps. Of the remedies that patch the same field, only the one with the most replicas stays.
pub(crate) fn drop_overlaps<'a>(findings: impl Iterator<Item = &'a mut Finding>) {
    let mut findings: Vec<&mut Finding> = findings.collect();
    findings.sort_by_key(|finding| Reverse(finding.remedy.as_ref().map(|remedy| remedy.after.desired)));
    let mut patched = BTreeSet::new();
    for finding in findings {
        let patches = finding.remedy.iter().flat_map(|remedy| &remedy.patches);
        let fields: Vec<_> = patches
            .flat_map(|it| {
                let fields = it.patch.pointer("/spec/template/spec").unwrap_or(&it.patch["spec"]).as_object();
                fields
                    .into_iter()
                    .flat_map(|fields| fields.keys())
                    .map(|field| (it.kind, it.namespace, it.name, field.clone()))
            })
            .collect();
        match fields.iter().any(|field| patched.contains(field)) {
            true => (finding.remedy, finding.remedies_tried) = (None, false),
            false => patched.extend(fields),
        }
    }
}

fn changes<'a>(bids: impl Iterator<Item = &'a Bid<'a>>) -> Vec<(WorkloadId, &'a [Fix])> {
    bids.map(|(_, search, offer)| (search.id, &offer.fixes[..])).collect()
}

fn verdict(trial: &Trial, search: &Search) -> Severity {
    let own = trial.observations.iter().filter(|seen| seen.workload == search.seen.workload);
    own.map(|seen| seen.problem.severity()).max().unwrap_or_default()
}

fn is_kept((_, search, Offer { remedy, .. }): &Bid, trial: &Trial) -> bool {
    let mut own = trial.observations.iter().filter(|seen| seen.workload == search.seen.workload);
    let is_back = remedy.cures && own.any(|seen| seen.is_like(search.seen));
    !is_back && verdict(trial, search) <= remedy.verdict_after.max(Severity::Degraded)
}
