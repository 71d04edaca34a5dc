//! Sums that every layout must reach. Each row says that the nodes which some pods may use, less those that are lost,
//! have as much of something as those pods take. The cheapest fractional nodes that meet all are the lower bound.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use remuda_model::{Resources, Sym, WorkloadId, names};
use rustc_hash::FxHashMap;

use super::needs::{Need, amounts, how_many_fit, keeps_apart};
use super::offers::Market;
use super::{Survive, simplex};

/// Only so many sizes of pod are counted one by one, the largest first.
const MOST_SIZES: usize = 24;
/// Where every node takes more pods of a size than this, the sums of resources say as much.
const FEW_TO_A_NODE: i64 = 8;
/// The higher, the more the tightest row alone decides a layout's strain.
const STEEPNESS: i32 = 8;
const SLACK: f64 = 1e-9;

pub(super) struct Cover {
    rows: Vec<Row>,
    loses_node: bool,
    /// Of the offers' weights.
    pub lower_bound: f64,
    /// The fractional layout that weighs that much.
    pub ideal: Vec<f64>,
}

struct Row {
    /// What one node of each offer gives.
    supply: Vec<f64>,
    demand: f64,
    /// What is likely to be left over on each node, in pieces too small to use.
    waste: f64,
}

pub(super) enum Standing {
    /// By this sum of shares of the rows' demands.
    Short(f64),
    /// With this strain. The lower it is, the likelier the scheduler is to find every pod a place.
    Enough(f64),
}

/// Pods that are alike to the sums, in one case.
struct Class<'a> {
    need: &'a Need,
    allowed: Vec<bool>,
    pods: u64,
}

/// The offers, and then the kept nodes.
struct Sites<'a> {
    zones: Vec<Option<Sym>>,
    free: Vec<&'a Resources>,
    offers: usize,
}

impl Cover {
    pub(super) fn of(needs: &[Need], market: &Market, survive: Survive) -> Cover {
        let sites = Sites {
            zones: market.offers.iter().map(|it| it.zone()).chain(market.kept.iter().map(|it| it.zone())).collect(),
            free: market.offers.iter().map(|offer| &offer.free).chain(&market.kept_free).collect(),
            offers: market.offers.len(),
        };
        let zones: BTreeSet<Sym> = sites.zones.iter().flatten().copied().collect();
        let lost = [None].into_iter().chain(zones.into_iter().filter(|_| survive == Survive::Zone).map(Some));
        let mut rows: BTreeMap<Vec<i64>, (f64, f64)> = BTreeMap::new();
        for lost in lost {
            let mut add = |mut supply: Vec<i64>, demand: f64, waste: f64| {
                let demand = demand - supply.drain(sites.offers..).map(|it| it as f64).sum::<f64>();
                if demand > 0.0 && supply.iter().any(|amount| *amount > 0) {
                    let row = rows.entry(supply).or_default();
                    *row = (row.0.max(demand), row.1.max(waste));
                }
            };
            add(sites.zones.iter().map(|zone| i64::from(lost.is_none() || *zone != lost)).collect(), 1.0, 0.0);
            let classes = sites.classes(needs, lost);
            sites.add_sums(&classes, &mut add);
            sites.add_counts(&classes, &mut add);
            sites.add_loners(&classes, survive == Survive::Node || lost.is_some(), &mut add);
        }
        let row = |(supply, (demand, waste)): (Vec<i64>, _)| Row {
            supply: supply.into_iter().map(|amount| amount as f64).collect(),
            demand,
            waste,
        };
        let (rows, loses_node): (Vec<Row>, _) = (rows.into_iter().map(row).collect(), survive == Survive::Node);
        let shares = rows.iter().map(|row| {
            let least = row.supply.iter().copied().filter(|amount| *amount > 0.0).reduce(f64::min);
            let demand = row.demand + least.filter(|_| loses_node).unwrap_or(0.0);
            row.supply.iter().map(|amount| amount / demand).collect()
        });
        let weights: Vec<f64> = market.offers.iter().map(|offer| offer.weight).collect();
        let (lower_bound, ideal) = simplex::cheapest_cover(&shares.collect::<Vec<_>>(), &weights);
        Cover { rows, loses_node, lower_bound, ideal }
    }

    /// `headroom` is the share by which each row must exceed its demand.
    pub(super) fn standing(&self, layout: &[u32], headroom: f64) -> Standing {
        let used = layout.iter().enumerate().filter(|(_, count)| **count > 0);
        let used: Vec<(usize, f64)> = used.map(|(offer, count)| (offer, f64::from(*count))).collect();
        let (mut short, mut strain) = (0.0, 0.0);
        for row in &self.rows {
            let usable = |amount: f64| (amount - row.waste).max(amount / 4.0);
            let (mut supply, mut likely, mut largest) = (0.0, 0.0, 0.0_f64);
            for (offer, count) in &used {
                let amount = row.supply[*offer];
                (supply, likely, largest) =
                    (supply + amount * count, likely + usable(amount) * count, largest.max(amount));
            }
            if self.loses_node {
                (supply, likely) = (supply - largest, likely - usable(largest));
            }
            short += (1.0 - supply / (row.demand * (1.0 + headroom))).max(0.0);
            strain += (row.demand / likely.max(SLACK)).powi(STEEPNESS);
        }
        if short > SLACK { Standing::Short(short) } else { Standing::Enough(strain) }
    }

    pub(super) fn strain(&self, layout: &[u32], headroom: f64) -> Option<f64> {
        match self.standing(layout, headroom) {
            Standing::Enough(strain) => Some(strain),
            Standing::Short(_) => None,
        }
    }
}

impl Sites<'_> {
    /// The pods that must have room once a zone is lost, or with none lost. Those that no layout can save are left out.
    fn classes<'a>(&self, needs: &'a [Need], lost: Option<Sym>) -> Vec<Class<'a>> {
        let mut totals: FxHashMap<WorkloadId, u64> = FxHashMap::default();
        needs.iter().for_each(|need| *totals.entry(need.workload).or_default() += need.pods);
        let mut classes = Vec::new();
        for need in needs {
            let mut add = |pods: u64, only: Option<Sym>| {
                let is_open =
                    |zone: &Option<Sym>| (lost.is_none() || *zone != lost) && (only.is_none() || *zone == only);
                let allowed: Vec<bool> =
                    need.allowed.iter().zip(&self.zones).map(|it| *it.0 && is_open(it.1)).collect();
                classes.extend((pods > 0 && allowed.contains(&true)).then_some(Class { need, allowed, pods }));
            };
            let zones = self.zones.iter().zip(&need.allowed).filter_map(|(zone, allowed)| zone.filter(|_| *allowed));
            let zones: BTreeSet<Sym> = zones.collect();
            let (count, is_hit) = (zones.len() as u64, lost.is_some_and(|zone| zones.contains(&zone)));
            let (total, mut pods, mut stays) = (totals[&need.workload], need.pods, need.gets_zonal_volume);
            if count > 0 && need.shuns_its_like_by_zone() {
                pods = pods * total.min(count - u64::from(is_hit)) / total;
                stays = false;
            } else if let Some(skew) = need.skew_by(names::ZONE).filter(|_| count > 1) {
                let in_each = pods.saturating_sub((count - 1) * skew).div_ceil(count);
                zones.iter().for_each(|zone| add(in_each, Some(*zone)));
                pods -= in_each * count;
                stays |= total > (count - 1) * skew;
            }
            add(if stays && is_hit { pods * (count - 1) / count } else { pods }, None);
        }
        classes
    }

    fn supply(&self, allowed: &[bool], of: impl Fn(&Resources) -> i64) -> Vec<i64> {
        self.free.iter().zip(allowed).map(|(free, allowed)| if *allowed { of(free).max(0) } else { 0 }).collect()
    }

    /// For each set of nodes that some pods are held to, each resource of all the pods that are held within it.
    fn add_sums(&self, classes: &[Class], add: &mut impl FnMut(Vec<i64>, f64, f64)) {
        let mut by_set: BTreeMap<&[bool], BTreeMap<&str, (f64, f64)>> = BTreeMap::new();
        for class in classes {
            let sums = by_set.entry(&class.allowed).or_default();
            for (name, amount) in amounts(class.need.requests()) {
                let (sum, squares) = sums.entry(name).or_default();
                let all = amount as f64 * class.pods as f64;
                (*sum, *squares) = (*sum + all, *squares + all * amount as f64);
            }
        }
        let union_in = |only: Option<Sym>| {
            let is_inside =
                |set: &[bool]| set.iter().zip(&self.zones).all(|it| !it.0 || only.is_none() || *it.1 == only);
            let inside: Vec<&[bool]> = by_set.keys().copied().filter(|set| is_inside(set)).collect();
            (0..self.zones.len()).map(|site| inside.iter().any(|set| set[site])).collect::<Vec<bool>>()
        };
        let zones: BTreeSet<Option<Sym>> = self.zones.iter().copied().chain([None]).collect();
        let sets: BTreeSet<Vec<bool>> =
            by_set.keys().map(|set| set.to_vec()).chain(zones.into_iter().map(union_in)).collect();
        for set in sets {
            let mut totals: BTreeMap<&str, (f64, f64)> = BTreeMap::new();
            for (name, (sum, squares)) in by_set.iter().filter(|it| is_within(it.0, &set)).flat_map(|it| it.1) {
                let total = totals.entry(name).or_default();
                *total = (total.0 + sum, total.1 + squares);
            }
            for (name, (sum, squares)) in totals {
                add(self.supply(&set, |free| free.get(name)), sum, squares / sum);
            }
        }
    }

    /// For each large size of pod, how many are at least that large, against how many of it each node takes.
    fn add_counts(&self, classes: &[Class], add: &mut impl FnMut(Vec<i64>, f64, f64)) {
        let mut sizes: FxHashMap<(&[bool], &Resources), u64> = FxHashMap::default();
        for class in classes {
            *sizes.entry((&class.allowed, class.need.requests())).or_default() += class.pods;
        }
        let mut large = Vec::new();
        for (allowed, requests) in sizes.keys() {
            let supply = self.supply(allowed, |free| how_many_fit(requests, free));
            if supply.iter().any(|count| (1..=FEW_TO_A_NODE).contains(count)) {
                large.push((supply, *allowed, *requests));
            }
        }
        large.sort_by_key(|(supply, allowed, size)| {
            (supply.iter().max().copied(), Reverse((size.cpu, size.memory)), *allowed)
        });
        for (supply, allowed, requests) in large.into_iter().take(MOST_SIZES) {
            let is_no_smaller = |other: &Resources| amounts(requests).all(|(name, amount)| other.get(name) >= amount);
            let like = sizes.iter().filter(|((set, other), _)| is_within(set, allowed) && is_no_smaller(other));
            add(supply, like.map(|(_, pods)| *pods as f64).sum(), 0.0);
        }
    }

    /// For each workload of which a node takes only so many pods, whatever its size.
    fn add_loners(&self, classes: &[Class], has_dead_node: bool, add: &mut impl FnMut(Vec<i64>, f64, f64)) {
        let mut loners: BTreeMap<(WorkloadId, u64), (Vec<bool>, u64)> = BTreeMap::new();
        for Class { need, allowed, pods } in classes {
            // A dead node counts as holding none, so a replacement needs a node with fewer than the skew.
            let by_skew = need.skew_by(names::HOSTNAME).filter(|_| has_dead_node).map(|skew| 2 * skew - 1);
            if let Some(most) = keeps_apart(&need.shape).then_some(1).or(by_skew) {
                add(self.supply(allowed, |_| most as i64), *pods as f64, 0.0);
                let (anywhere, all) = loners.entry((need.workload, most)).or_insert((allowed.clone(), 0));
                anywhere.iter_mut().zip(allowed).for_each(|(anywhere, here)| *anywhere |= here);
                *all += pods;
            }
        }
        for ((_, most), (allowed, pods)) in loners {
            add(self.supply(&allowed, |_| most as i64), pods as f64, 0.0);
        }
    }
}

fn is_within(inner: &[bool], outer: &[bool]) -> bool {
    inner.iter().zip(outer).all(|(inner, outer)| !inner || *outer)
}
