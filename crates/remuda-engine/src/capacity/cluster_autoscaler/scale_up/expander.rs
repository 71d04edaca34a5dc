//! Chooses among the pools that could help.

use remuda_model::{PoolPriorities, Resources, count_of, names, stable_hash};

use super::offer::Offer;
use crate::capacity::removal::blockers::Judge;
use crate::capacity::{Expander, Passed, WhyNot};

/// What the price expander takes work to be worth, in dollars an hour. Only the ratios matter.
const CPU_WORTH: f64 = 0.033174;
const GIB_WORTH: f64 = 0.004446;
const GPU_WORTH: f64 = 0.7;
/// The worth of half a CPU and 500Mi, added to both sides so that tiny pods do not swing the ratio.
const BALLAST: f64 = 0.5 * CPU_WORTH + 500.0 / 1024.0 * GIB_WORTH;

pub(super) struct Choice {
    pub(super) winner: usize,
    pub(super) losers: Vec<Passed>,
    pub(super) note: Option<&'static str>,
}

/// A pool in a zone that is down loses to any other. The last tie goes by `luck`.
pub(super) fn choose(judge: Judge, offers: &[Offer], luck: u64) -> Choice {
    let priorities = judge.settings.priorities.as_ref().or(judge.cluster.pool_priorities());
    let mut contest = Contest { offers, left: (0..offers.len()).collect(), losers: Vec::new() };
    let mut note = None;
    contest.keep_least("health", |offer| match offer.is_risky {
        true => (1.0, "a zone that is down".into()),
        false => (0.0, "a zone that is up".into()),
    });
    for mut expander in judge.settings.expanders.0.iter().copied() {
        let is_contested = contest.left.len() > 1;
        if expander == Expander::Price && contest.left.iter().any(|index| offers[*index].usd_per_hour().is_none()) {
            expander = Expander::LeastWaste;
            note = is_contested.then_some("chosen by least waste, since not every pool has a price").or(note);
        }
        if expander == Expander::Priority && priorities.is_none() && is_contested {
            note = Some("the priority expander has neither its ConfigMap nor expanderPriorities");
        }
        contest.keep_least(expander.into(), |offer| measure(expander, offer, priorities, luck));
    }
    contest.keep_least("a tie", |offer| measure(Expander::Random, offer, None, luck));
    Choice { winner: contest.left[0], losers: contest.losers, note }
}

struct Contest<'a> {
    offers: &'a [Offer<'a>],
    left: Vec<usize>,
    losers: Vec<Passed>,
}

impl Contest<'_> {
    fn keep_least(&mut self, expander: &'static str, measure: impl Fn(&Offer) -> (f64, String)) {
        let measured: Vec<(usize, (f64, String))> =
            self.left.iter().map(|index| (*index, measure(&self.offers[*index]))).collect();
        let Some((_, (least, best))) = measured.iter().min_by(|one, other| one.1.0.total_cmp(&other.1.0)) else {
            return;
        };
        self.left.clear();
        for (index, (amount, words)) in &measured {
            if *amount <= least + 1e-9 {
                self.left.push(*index);
            } else {
                let detail = if words == best { words.clone() } else { format!("{words}, against {best}") };
                let why = WhyNot::Lost { expander, detail: detail.into() };
                self.losers.push(Passed { pool: self.offers[*index].pool.name, why });
            }
        }
    }
}

/// Less is better.
fn measure(expander: Expander, offer: &Offer, priorities: Option<&PoolPriorities>, luck: u64) -> (f64, String) {
    let (pods, nodes) = (offer.pods.len(), offer.nodes.len());
    match expander {
        Expander::Price => {
            let price = offer.usd_per_hour().unwrap_or_default();
            let ratio = (price + BALLAST) / (worth(&offer.requested) + BALLAST);
            (ratio, format!("${price:.3} an hour for {}", count_of(pods, "pod")))
        }
        Expander::LeastWaste => {
            let unused = |of: fn(&Resources) -> i64| {
                let capacity: f64 = offer.nodes.iter().map(|template| of(&template.node.capacity) as f64).sum();
                1.0 - of(&offer.requested) as f64 / capacity.max(1.0)
            };
            let (cpu, memory) = (unused(|amounts| amounts.cpu), unused(|amounts| amounts.memory));
            (cpu + memory, format!("{:.0}% of CPU and {:.0}% of memory unused", cpu * 100.0, memory * 100.0))
        }
        Expander::MostPods => (-(pods as f64), count_of(pods, "pod")),
        Expander::LeastNodes => (nodes as f64, count_of(nodes, "node")),
        Expander::Priority => match priorities.and_then(|priorities| priorities.of(&offer.pool.name)) {
            Some(priority) => (-(priority as f64), format!("priority {priority}")),
            None => (f64::MAX, "no priority".into()),
        },
        Expander::Random => (stable_hash(&(luck, offer.pool.name)) as f64, "drawn by lot".into()),
    }
}

fn worth(requests: &Resources) -> f64 {
    requests.cpu as f64 / 1000.0 * CPU_WORTH
        + requests.memory as f64 / f64::from(1 << 30) * GIB_WORTH
        + requests.get(names::GPU) as f64 * GPU_WORTH
}
