//! `--remove`: the dearest of today's nodes that the cluster can do without.

use std::cmp::Reverse;

use remuda_document::Diagnostic;
use remuda_model::{Cluster, Rules, Sym};

use super::Layout;
use super::cover::Cover;
use super::offers::Market;
use super::proof::{Proof, Prover};
use super::stage::Stage;
use crate::Setup;

/// Where the choices that only just meet the sums fail, those with this much to spare are tried.
const HEADROOMS: [f64; 3] = [0.05, 0.12, 0.3];
const MOST_STEPS: usize = 20_000;
const MOST_CHOICES: u64 = 60;

struct Chooser<'a> {
    market: &'a Market,
    cover: &'a Cover,
    /// For each offer, the nodes that may go, in the order in which they would.
    spare: Vec<Vec<Sym>>,
    /// The offers that have any, the dearest first.
    order: Vec<usize>,
}

/// The sweep of what is left, and the nodes that go. They are fewer than `count` if no more can.
pub(super) fn choose(
    setup: &Setup,
    prover: &Prover,
    cover: &Cover,
    count: usize,
) -> Result<(Proof, Vec<Sym>), Diagnostic> {
    let chooser = Chooser::new(&setup.loaded.cluster, prover.market, cover);
    let today = prover.sweep(&Stage::without(setup, &[]), &[])?;
    let most_choices = (today.budget() / today.work).min(MOST_CHOICES) as usize;
    let attempt = |count: usize| {
        for left in chooser.choices(count, most_choices) {
            let going = chooser.going(&left);
            let proof = prover.sweep(&Stage::without(setup, &going), &[])?;
            if proof.is_as_good_as(&today) {
                return Ok(Some((proof, going)));
            }
        }
        Ok::<_, Diagnostic>(None)
    };
    let (mut possible, mut found) = (0, None);
    let mut impossible = if today.holds() { count.min(chooser.spare.iter().map(Vec::len).sum()) + 1 } else { 1 };
    let mut next = impossible - 1;
    while next > possible {
        match attempt(next)? {
            Some(more) => (possible, found) = (next, Some(more)),
            None => impossible = next,
        }
        next = possible.midpoint(impossible);
    }
    Ok(found.unwrap_or((today, Vec::new())))
}

impl<'a> Chooser<'a> {
    fn new(cluster: &Cluster, market: &'a Market, cover: &'a Cover) -> Chooser<'a> {
        let spare_of = |names: &[Sym]| {
            let nodes = names.iter().filter_map(|name| Some((cluster.node_id(*name)?, cluster.node_named(*name)?)));
            // Nothing would make a bare pod again.
            let holds_bare_pod =
                |id| cluster.tenants(id).any(|(_, pod)| pod.is_active() && *cluster.rules_of(pod) == Rules::Bare);
            let mut nodes: Vec<_> = nodes.filter(|(id, _)| !holds_bare_pod(*id)).collect();
            nodes.sort_by_key(|(id, node)| (node.is_schedulable(), cluster.requested(*id).map(|it| it.cpu), node.name));
            nodes.into_iter().map(|(_, node)| node.name).collect::<Vec<Sym>>()
        };
        let spare: Vec<Vec<Sym>> = market.offers.iter().map(|offer| spare_of(&offer.today)).collect();
        let mut order: Vec<usize> = (0..spare.len()).filter(|offer| !spare[*offer].is_empty()).collect();
        order.sort_by_key(|offer| Reverse(market.offers[*offer].weight.to_bits()));
        Chooser { market, cover, spare, order }
    }

    fn going(&self, left: &[u32]) -> Vec<Sym> {
        let taken =
            |offer: &usize| &self.spare[*offer][..self.market.offers[*offer].today.len() - left[*offer] as usize];
        self.order.iter().flat_map(taken).copied().collect()
    }

    /// What could be left once `count` nodes are gone, the cheapest first.
    fn choices(&self, count: usize, most: usize) -> Vec<Layout> {
        let mut choices = self.cheapest(count, 0.0);
        choices.truncate(most);
        choices.extend(HEADROOMS.iter().filter_map(|headroom| self.cheapest(count, *headroom).into_iter().next()));
        choices.extend([true, false].into_iter().filter_map(|minds_price| self.one_by_one(count, minds_price)));
        self.sort(&mut choices);
        choices.dedup();
        choices
    }

    fn sort(&self, choices: &mut [Layout]) {
        choices.sort_by_cached_key(|left| {
            (
                (self.market.weight(left) * 1e6).round() as u64,
                self.cover.strain(left, 0.0).map(f64::to_bits),
                left.clone(),
            )
        });
    }

    fn cheapest(&self, count: usize, headroom: f64) -> Vec<Layout> {
        let (mut found, mut steps) = (Vec::new(), MOST_STEPS);
        self.descend(&mut self.market.today(), &self.order, (count, headroom), &mut steps, &mut found);
        self.sort(&mut found);
        found
    }

    fn descend(
        &self,
        left: &mut Layout,
        offers: &[usize],
        goal: (usize, f64),
        steps: &mut usize,
        found: &mut Vec<Layout>,
    ) {
        let ((count, headroom), Some((offer, rest))) = (goal, offers.split_first()) else { return };
        let elsewhere: usize = rest.iter().map(|offer| self.spare[*offer].len()).sum();
        for taken in (count.saturating_sub(elsewhere)..=count.min(self.spare[*offer].len())).rev() {
            let Some(fewer) = steps.checked_sub(1) else { return };
            *steps = fewer;
            left[*offer] -= taken as u32;
            match self.cover.strain(left, headroom) {
                Some(_) if taken == count => found.push(left.clone()),
                Some(_) => self.descend(left, rest, (count - taken, headroom), steps, found),
                None => {}
            }
            left[*offer] += taken as u32;
        }
    }

    /// Takes the node that adds the least strain, for each dollar or outright, which keeps pools and zones in balance.
    fn one_by_one(&self, count: usize, minds_price: bool) -> Option<Layout> {
        let (today, mut left) = (self.market.today(), self.market.today());
        for _ in 0..count {
            let now = self.cover.strain(&left, 0.0)?;
            let open = self
                .order
                .iter()
                .filter(|offer| ((today[**offer] - left[**offer]) as usize) < self.spare[**offer].len());
            let harms = open.filter_map(|offer| {
                let mut fewer = left.clone();
                fewer[*offer] -= 1;
                let saving = if minds_price { self.market.offers[*offer].weight.powi(2) } else { 1.0 };
                Some(((self.cover.strain(&fewer, 0.0)? - now) / saving, fewer))
            });
            left = harms.min_by(|one, other| one.0.total_cmp(&other.0))?.1;
        }
        Some(left)
    }
}
