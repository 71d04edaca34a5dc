//! Finds the layout under a price that the sums make likeliest to pass, by simulated annealing.

use std::collections::{BTreeMap, BTreeSet};

use remuda_model::{Rng, Sym};

use super::Layout;
use super::cover::{Cover, Standing};
use super::offers::Market;

const STEPS: usize = 1200;
/// Scores are logarithms of strain, and these are added to them.
const SHORT: f64 = 1000.0;
const FAILED_BEFORE: f64 = 1.5;
const TRIED: f64 = 6.0;
const UNEVEN: f64 = 0.5;

pub(super) struct Proposer<'a> {
    market: &'a Market,
    cover: &'a Cover,
    rng: Rng,
    /// The offers of each zone.
    zones: Vec<Vec<usize>>,
    zone_of: Vec<usize>,
    most_nodes: u32,
    /// Each as its zones' contents, whichever zone has which.
    tried: BTreeSet<Vec<Vec<(usize, u32)>>>,
    /// Each as how many of each kind.
    failed: Vec<Vec<u32>>,
}

impl<'a> Proposer<'a> {
    pub(super) fn new(market: &'a Market, cover: &'a Cover, pods: u64, seed: u64) -> Proposer<'a> {
        let mut by_zone: BTreeMap<Option<Sym>, Vec<usize>> = BTreeMap::new();
        market.offers.iter().enumerate().for_each(|(nth, offer)| by_zone.entry(offer.zone()).or_default().push(nth));
        let zone_of = market.offers.iter().map(|offer| by_zone.range(..offer.zone()).count()).collect();
        let most_nodes = (2 * pods + 2 * market.offers.len() as u64).min(remuda_model::MOST_NODES.into()) as u32;
        let (rng, zones) = (Rng::new(seed, "layouts"), by_zone.into_values().collect());
        Proposer { market, cover, rng, zones, zone_of, most_nodes, tried: BTreeSet::new(), failed: Vec::new() }
    }

    pub(super) fn note(&mut self, layout: &[u32], has_passed: bool) {
        self.tried.insert(self.contents(layout));
        if !has_passed {
            self.failed.push(self.kinds(layout));
        }
    }

    /// One that meets the sums, weighs no more than `ceiling` and has not been tried. Every other time it keeps to the
    /// kinds of node of `near`, which have passed a sweep, since the sums can favour kinds that never do.
    pub(super) fn under(&mut self, ceiling: f64, near: Option<&[u32]>) -> Option<Layout> {
        let close = near.filter(|_| self.tried.len().is_multiple_of(2)).and_then(|_| self.anneal(ceiling, near, true));
        close.or_else(|| self.anneal(ceiling, near, false))
    }

    fn anneal(&mut self, ceiling: f64, near: Option<&[u32]>, keeps_kinds: bool) -> Option<Layout> {
        let near = near.map(|layout| layout.iter().map(|count| f64::from(*count)).collect());
        let shapes =
            [self.evened(&self.cover.ideal), self.cover.ideal.clone()].into_iter().filter(|_| !keeps_kinds).chain(near);
        let starts = shapes.map(|shape| self.scaled(&shape, ceiling)).map(|layout| (self.score(&layout), layout));
        let ((mut score, _), mut layout) = starts.min_by(|one, other| one.0.0.total_cmp(&other.0.0))?;
        let mut best = self.score(&layout).1.then(|| (score, layout.clone()));
        let heat = 4.0 / f64::from(layout.iter().sum::<u32>().max(4));
        for step in (0..STEPS).rev().filter(|_| !self.market.offers.is_empty()) {
            let next = self.changed(&layout, ceiling, keeps_kinds);
            let (next_score, is_fit) = self.score(&next);
            if is_fit && best.as_ref().is_none_or(|(best, _)| next_score < *best) {
                best = Some((next_score, next.clone()));
            }
            if next_score <= score
                || self.rng.chance(((score - next_score) * STEPS as f64 / (heat * step as f64)).exp())
            {
                (score, layout) = (next_score, next);
            }
        }
        best.map(|(_, layout)| layout)
    }

    /// The lower the better, and whether it may be proposed.
    fn score(&self, layout: &[u32]) -> (f64, bool) {
        let strain = match self.cover.standing(layout, 0.0) {
            Standing::Short(by) => return (SHORT + by, false),
            Standing::Enough(strain) => strain.max(f64::MIN_POSITIVE),
        };
        let kinds = self.kinds(layout);
        let failures = self.failed.iter().filter(|failed| failed.iter().zip(&kinds).all(|(more, less)| more >= less));
        let failures = failures.take(3).count() as f64;
        let (sizes, is_tried) = (self.zone_sizes(layout), self.tried.contains(&self.contents(layout)));
        let spread = sizes.iter().max().zip(sizes.iter().min()).map_or(0, |(most, least)| most - least);
        let unevenness = f64::from(spread) / f64::from(sizes.iter().sum::<u32>().max(1));
        (strain.ln() + FAILED_BEFORE * failures + TRIED * f64::from(is_tried) + UNEVEN * unevenness, !is_tried)
    }

    /// Takes some nodes away, and spends what that frees on others.
    fn changed(&mut self, layout: &[u32], ceiling: f64, keeps_kinds: bool) -> Layout {
        let (market, mut next) = (self.market, layout.to_vec());
        let used: Vec<usize> = (0..layout.len()).filter(|offer| layout[*offer] > 0).collect();
        for _ in 0..(1 + self.rng.below(3)).min(3 * used.len()) {
            let offer = used[self.rng.below(used.len())];
            if self.rng.chance(0.5) {
                next[offer] = next[offer].saturating_sub(1);
            } else {
                let parts = if self.rng.chance(0.5) { 1 } else { 2 << self.rng.below(7) };
                market.kinds[market.offers[offer].kind]
                    .iter()
                    .for_each(|like| next[*like] -= next[*like].div_ceil(parts));
            }
        }
        for _ in 0..self.rng.below(5) {
            let (left, is_familiar) = (ceiling - market.weight(&next), keeps_kinds || self.rng.chance(0.4));
            let is_used = |offer: usize| used.iter().any(|it| market.offers[*it].kind == market.offers[offer].kind);
            let affordable =
                (0..layout.len()).filter(|it| market.offers[*it].weight <= left && (!is_familiar || is_used(*it)));
            let affordable: Vec<usize> = affordable.collect();
            let room = self.most_nodes.saturating_sub(next.iter().sum());
            if affordable.is_empty() || room == 0 {
                continue;
            }
            let offer = affordable[self.rng.below(affordable.len())];
            let most = ((left / market.offers[offer].weight) as u32).clamp(1, room);
            let count = if self.rng.chance(0.6) { most } else { 1 + self.rng.below(most as usize) as u32 };
            if self.rng.chance(0.2) {
                next[offer] += count;
            } else {
                self.deal(&mut next, &market.kinds[market.offers[offer].kind], count);
            }
        }
        next
    }

    /// Evenly, and what is left over to the zones with the fewest nodes.
    fn deal(&self, layout: &mut [u32], offers: &[usize], count: u32) {
        let (sizes, mut offers, hands) = (self.zone_sizes(layout), offers.to_vec(), offers.len() as u32);
        offers.sort_by_key(|offer| sizes[self.zone_of[*offer]]);
        offers
            .into_iter()
            .zip(0..)
            .for_each(|(offer, nth)| layout[offer] += count / hands + u32::from(nth < count % hands));
    }

    fn evened(&self, shape: &[f64]) -> Vec<f64> {
        let mean = |like: &[usize]| like.iter().map(|offer| shape[*offer]).sum::<f64>() / like.len() as f64;
        self.market.offers.iter().map(|offer| mean(&self.market.kinds[offer.kind])).collect()
    }

    fn scaled(&self, shape: &[f64], ceiling: f64) -> Layout {
        let weight: f64 = shape.iter().zip(&self.market.offers).map(|(count, offer)| count * offer.weight).sum();
        shape.iter().map(|count| (count * ceiling / weight.max(f64::MIN_POSITIVE)) as u32).collect()
    }

    fn zone_sizes(&self, layout: &[u32]) -> Vec<u32> {
        self.zones.iter().map(|offers| offers.iter().map(|offer| layout[*offer]).sum()).collect()
    }

    fn kinds(&self, layout: &[u32]) -> Vec<u32> {
        self.market.kinds.iter().map(|offers| offers.iter().map(|offer| layout[*offer]).sum()).collect()
    }

    fn contents(&self, layout: &[u32]) -> Vec<Vec<(usize, u32)>> {
        let of_zone = |offers: &Vec<usize>| {
            offers.iter().filter(|it| layout[**it] > 0).map(|it| (self.market.offers[*it].kind, layout[*it])).collect()
        };
        let mut zones: Vec<Vec<(usize, u32)>> = self.zones.iter().map(of_zone).collect();
        zones.sort();
        zones
    }
}
