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
    /// Those that lost last come first.
    pub(super) losers: Vec<Defeat>,
    pub(super) note: Option<&'static str>,
}

/// Offers are given by index.
pub(super) struct Defeat {
    pub(super) offer: usize,
    by: usize,
    round: Round,
}

#[derive(Clone, Copy)]
enum Round {
    Health,
    Expander(Expander),
    Tie,
}

/// A pool in a zone that is down loses to any other. The last tie goes by `luck`.
pub(super) fn choose(judge: Judge, offers: &[Offer], luck: u64) -> Choice {
    let priorities = priorities(judge);
    let mut contest = Contest { offers, left: (0..offers.len()).collect(), losers: Vec::new() };
    let mut note = None;
    contest.keep_least(Round::Health, |offer| offer.is_risky.into());
    for mut expander in judge.settings.expanders.0.iter().copied() {
        let is_contested = contest.left.len() > 1;
        if expander == Expander::Price && contest.left.iter().any(|index| offers[*index].usd_per_hour().is_none()) {
            expander = Expander::LeastWaste;
            note = is_contested.then_some("chosen by least waste, since not every pool has a price").or(note);
        }
        if expander == Expander::Priority && priorities.is_none() && is_contested {
            note = Some("the priority expander has neither its ConfigMap nor expanderPriorities");
        }
        contest.keep_least(Round::Expander(expander), |offer| measure(expander, offer, priorities, luck));
    }
    contest.keep_least(Round::Tie, |offer| measure(Expander::Random, offer, None, luck));
    contest.losers.reverse();
    Choice { winner: contest.left[0], losers: contest.losers, note }
}

fn priorities<'a>(judge: Judge<'a>) -> Option<&'a PoolPriorities> {
    judge.settings.priorities.as_ref().or(judge.cluster.pool_priorities())
}

struct Contest<'a> {
    offers: &'a [Offer<'a>],
    left: Vec<usize>,
    losers: Vec<Defeat>,
}

impl Contest<'_> {
    fn keep_least(&mut self, round: Round, measure: impl Fn(&Offer) -> f64) {
        let measured: Vec<(usize, f64)> = self.left.drain(..).map(|at| (at, measure(&self.offers[at]))).collect();
        let Some((by, least)) = measured.iter().copied().min_by(|one, other| one.1.total_cmp(&other.1)) else { return };
        for (offer, amount) in measured {
            match amount <= least + 1e-9 {
                true => self.left.push(offer),
                false => self.losers.push(Defeat { offer, by, round }),
            }
        }
    }
}

impl Defeat {
    pub(super) fn in_words(&self, judge: Judge, offers: &[Offer]) -> Passed {
        let describe = |offer: &Offer| match self.round {
            Round::Health => format!("a zone that is {}", if offer.is_risky { "down" } else { "up" }),
            Round::Expander(expander) => describe(expander, offer, priorities(judge)),
            Round::Tie => describe(Expander::Random, offer, None),
        };
        let expander = match self.round {
            Round::Health => "health",
            Round::Expander(expander) => expander.into(),
            Round::Tie => "a tie",
        };
        let (words, best) = (describe(&offers[self.offer]), describe(&offers[self.by]));
        let detail = if words == best { words } else { format!("{words}, against {best}") };
        Passed { pool: offers[self.offer].pool.name, why: WhyNot::Lost { expander, detail: detail.into() } }
    }
}

/// Less is better.
fn measure(expander: Expander, offer: &Offer, priorities: Option<&PoolPriorities>, luck: u64) -> f64 {
    match expander {
        Expander::Price => (offer.usd_per_hour().unwrap_or_default() + BALLAST) / (worth(&offer.requested) + BALLAST),
        Expander::LeastWaste => unused(offer).iter().sum(),
        Expander::MostPods => -(offer.pods.len() as f64),
        Expander::LeastNodes => offer.nodes.len() as f64,
        Expander::Priority => priorities.and_then(|it| it.of(&offer.pool.name)).map_or(f64::MAX, |it| -(it as f64)),
        Expander::Random => stable_hash(&(luck, offer.pool.name)) as f64,
    }
}

fn describe(expander: Expander, offer: &Offer, priorities: Option<&PoolPriorities>) -> String {
    let pods = count_of(offer.pods.len(), "pod");
    match expander {
        Expander::Price => format!("${:.3} an hour for {pods}", offer.usd_per_hour().unwrap_or_default()),
        Expander::LeastWaste => {
            let [cpu, memory] = unused(offer).map(|share| share * 100.0);
            format!("{cpu:.0}% of CPU and {memory:.0}% of memory unused")
        }
        Expander::MostPods => pods,
        Expander::LeastNodes => count_of(offer.nodes.len(), "node"),
        Expander::Priority => match priorities.and_then(|priorities| priorities.of(&offer.pool.name)) {
            Some(priority) => format!("priority {priority}"),
            None => "no priority".into(),
        },
        Expander::Random => "drawn by lot".into(),
    }
}

/// The shares of its nodes' CPU and memory.
fn unused(offer: &Offer) -> [f64; 2] {
    let share = |of: fn(&Resources) -> i64| {
        let capacity: f64 = offer.nodes.iter().map(|template| of(&template.node.capacity) as f64).sum();
        1.0 - of(&offer.requested) as f64 / capacity.max(1.0)
    };
    [share(|amounts| amounts.cpu), share(|amounts| amounts.memory)]
}

fn worth(requests: &Resources) -> f64 {
    requests.cpu as f64 / 1000.0 * CPU_WORTH
        + requests.memory as f64 / f64::from(1 << 30) * GIB_WORTH
        + requests.get(names::GPU) as f64 * GPU_WORTH
}
