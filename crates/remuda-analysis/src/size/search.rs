//! Finds a layout that passes its sweep, and then tries cheaper ones for as long as the budget lasts.

use remuda_document::Diagnostic;
use remuda_model::MOST_NODES;

use super::Layout;
use super::cover::Cover;
use super::homeless::Lack;
use super::needs::{how_many_fit, keeps_apart};
use super::offers::Market;
use super::proof::{Proof, Prover};
use super::propose::Proposer;
use super::stage::Stage;

/// The first layout may cost this much of the bound. On a large input it is the only one that there is time to sweep.
const FIRST_CEILING: f64 = 1.13;
const GROWTH: f64 = 1.15;
const MOST_GROWTHS: usize = 60;
const MOST_REPAIRS: u32 = 10;
/// How far from the best layout towards the bound the next may cost. Each failure makes the next step shorter.
const STRIDES: [f64; 4] = [0.5, 0.25, 0.1, 0.0];
const LEAST_SAVING: f64 = 0.002;
/// Annealing can miss, so it has this many goes at the last stride.
const MOST_MISSES: usize = 2;

pub(super) fn cheapest(stage: &Stage, prover: &Prover, cover: &Cover, pods: u64) -> Result<Proof, Diagnostic> {
    let market = prover.market;
    let mut proposer = Proposer::new(market, cover, pods, stage.setup.seed);
    let (mut layout, mut best) = first_to_pass(stage, prover, cover, &mut proposer)?;
    let (budget, mut spent, mut stride) = (best.budget(), best.work, 0);
    let today = market.today();
    let mut today =
        (market.weight(&today) < market.weight(&layout) && cover.strain(&today, 0.0).is_some()).then_some(today);
    while best.holds() && (today.is_some() || spent + best.work <= budget) && stride < STRIDES.len() + MOST_MISSES - 1 {
        let (weight, last) = (market.weight(&layout), STRIDES.len() - 1);
        let saving = (STRIDES[stride.min(last)] * (weight - cover.lower_bound)).max(LEAST_SAVING * weight);
        let Some(next) = today.take().or_else(|| proposer.under(weight - saving, Some(&layout))) else {
            stride += 1;
            continue;
        };
        let proof = prover.sweep(stage, &next)?;
        spent += proof.work;
        proposer.note(&next, proof.holds());
        if proof.is_as_good_as(&best) && market.weight(&next) < weight {
            (layout, best, stride) = (next, proof, stride.min(last).saturating_sub(1));
        } else {
            stride = (stride + 1).min(last);
        }
    }
    Ok(best)
}

/// Or the last that was tried, if none does.
fn first_to_pass(
    stage: &Stage,
    prover: &Prover,
    cover: &Cover,
    proposer: &mut Proposer,
) -> Result<(Layout, Proof), Diagnostic> {
    let market = prover.market;
    let from = |proposer: &mut Proposer, ceiling: f64| {
        let ceilings = std::iter::successors(Some(ceiling), |ceiling| Some(ceiling * GROWTH));
        ceilings.take(MOST_GROWTHS).find_map(|ceiling| proposer.under(ceiling, None))
    };
    let mut layout = from(proposer, cover.lower_bound * FIRST_CEILING).unwrap_or_else(|| market.today());
    let mut repairs = 0;
    loop {
        if layout.iter().map(|count| u64::from(*count)).sum::<u64>() > MOST_NODES.into() {
            let fault = Diagnostic::error(format!("the workloads need more than Remuda's limit of {MOST_NODES} nodes"));
            return Err(fault.hint("allow larger ones with --types"));
        }
        let proof = prover.sweep(stage, &layout)?;
        proposer.note(&layout, proof.holds());
        if proof.holds() || repairs == MOST_REPAIRS {
            return Ok((layout, proof));
        }
        repairs += 1;
        // New nodes move every pod, so a repair can lay bare another lack. Later ones are more generous.
        layout = match topped_up(market, &layout, &proof.lacks, repairs.div_ceil(2)) {
            more if more != layout => more,
            _ => from(proposer, market.weight(&layout) * GROWTH.powi(2)).unwrap_or(layout),
        };
    }
}

/// With the nodes that the worst case lacked, `times` over.
fn topped_up(market: &Market, layout: &[u32], cases: &[Vec<Lack>], times: u32) -> Layout {
    let is_used = |offer: usize| market.kinds[market.offers[offer].kind].iter().any(|like| layout[*like] > 0);
    let mut most = vec![0.0_f64; layout.len()];
    for lacks in cases {
        let mut wanted = vec![0.0; layout.len()];
        for lack in lacks {
            let share = |offer: usize| match keeps_apart(&lack.shape) {
                true => 1.0,
                false => 1.0 / how_many_fit(&lack.shape.demand.requests, &market.offers[offer].free).max(1) as f64,
            };
            let rank = |offer: usize| {
                let price = market.offers[offer].weight * if is_used(offer) { share(offer) } else { 1.0 };
                (!is_used(offer), price.to_bits(), layout[offer] + wanted[offer] as u32)
            };
            if let Some(offer) = lack.offers.iter().copied().min_by_key(|offer| rank(*offer)) {
                wanted[offer] += share(offer) * lack.pods as f64;
            }
        }
        most.iter_mut().zip(wanted).for_each(|(most, wanted)| *most = most.max(wanted));
    }
    layout.iter().zip(most).map(|(count, more)| count + more.ceil() as u32 * times).collect()
}
