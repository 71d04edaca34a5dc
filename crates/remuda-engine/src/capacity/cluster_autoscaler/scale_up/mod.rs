//! Buys nodes for the pods that fit neither on those that are there nor on those that are coming.

mod balance;
mod expander;
mod offer;
mod packings;
mod pending;
mod purchases;
pub(super) mod totals;
mod upstream;

use std::collections::BTreeMap;

use remuda_model::{Cluster, IdMap, NodeId, Pod, PodId, Pool, Resources, Sym, Time, stable_hash};

use self::offer::Offer;
use self::packings::Packings;
use self::pending::BySelector;
use crate::capacity::machine_counts::{MachineCounts, outage, young_and_unready};
use crate::capacity::node_index::{NodeIndex, missing_resource};
use crate::capacity::packing::rescheduling::{forget_evicted_siblings, without_leavers};
use crate::capacity::packing::trial::{Run, Trial, by_size, might_suit};
use crate::capacity::pool_update::PoolUpdate;
use crate::capacity::removal::blockers::Judge;
use crate::capacity::{Passed, PoolReport, WhyNot};
use crate::{Turn, sorted_keys};

/// A scale-up says why it passed over this many pools, and counts the rest.
const MOST_LOSERS: usize = 20;

#[derive(Clone, Debug, Default)]
pub(crate) struct ScaleUp {
    seed: u64,
    /// The pods that have been told why no pool grows for them.
    answered: IdMap<Pod, ()>,
    packings: Packings,
}

/// A pool, with how many nodes it may add now.
struct Prospect<'a> {
    pool: &'a Pool,
    counts: MachineCounts<'a>,
    headroom: Result<u32, WhyNot>,
}

impl ScaleUp {
    pub(crate) fn new(seed: u64) -> ScaleUp {
        ScaleUp { seed, ..ScaleUp::default() }
    }

    /// Returns when to scan again, if nothing changes before.
    pub(crate) fn scan(&mut self, turn: &mut Turn, node_index: &NodeIndex) -> Option<Time> {
        let judge = Judge { cluster: turn.cluster(), settings: &turn.settings.autoscaler, now: turn.now };
        let unbound = Vec::from_iter(judge.cluster.unbound_pods());
        let settled = purchases::settle(judge.cluster, node_index, &unbound);
        let (runs, mut wake) = pending::ripe(judge, unbound);
        settled.into_iter().for_each(|update| update.commit(turn));
        let judge = Judge { cluster: turn.cluster(), settings: &turn.settings.autoscaler, now: turn.now };
        let (expendable, mut runs): (Vec<_>, Vec<_>) =
            runs.into_iter().partition(|run| run.shape.priority() < judge.settings.expendable_cutoff);
        let mut reports = self.dismiss(judge, expendable);
        let mut updates = Vec::new();
        if runs.is_empty() {
            self.packings = Packings::default();
        } else {
            let believed = judge.settings.is_upstream().then(|| upstream::as_believed(judge, node_index));
            let judge = Judge { cluster: believed.as_ref().unwrap_or(judge.cluster), ..judge };
            let prospects = prospects(judge, node_index);
            let starting = prospects.iter().flat_map(|prospect| prospect.counts.starting());
            let overdue = starting.map(|(_, node)| node.created + judge.settings.max_provision_time);
            wake = overdue.filter(|moment| judge.now < *moment).chain(wake).min();
            if purchases::are_open(judge.cluster)
                || runs.iter().any(|run| self.is_worth_a_trial(judge, run, &prospects))
            {
                let trial = with_what_is_coming(judge, &prospects, &mut runs);
                updates = self.check_purchases(node_index, &trial, &runs);
                if updates.is_empty() {
                    updates = self.buy(turn.cluster(), node_index, &prospects, &trial, &runs);
                }
                if updates.is_empty() {
                    reports.extend(self.answer(&prospects, &trial, runs));
                }
            }
        }
        updates.into_iter().for_each(|update| update.commit(turn));
        reports.into_iter().for_each(|report| turn.report(report));
        wake
    }

    fn is_worth_a_trial(&self, judge: Judge, run: &Run, prospects: &[Prospect]) -> bool {
        let open = prospects.iter().filter(|prospect| prospect.headroom.is_ok());
        let mut templates = open.flat_map(|prospect| prospect.pool.templates.iter());
        templates.any(|template| might_suit(&run.shape, &template.node, judge.settings))
            || run.pods.iter().any(|pod| self.answered.get(*pod).is_none())
    }

    /// What it finds is stored first. That change brings the next scan, which may buy from another pool.
    fn check_purchases(&mut self, node_index: &NodeIndex, trial: &Trial, runs: &[Run]) -> Vec<PoolUpdate> {
        let updates: Vec<PoolUpdate> =
            trial.judge.cluster.pools().filter_map(|pool| purchases::check(node_index, trial, runs, pool)).collect();
        // Their last answer may have been that the pool is only backing off.
        let is_given_up =
            |run: &&Run| updates.iter().any(|update| purchases::given_up(&update.pool, &run.shape).is_some());
        for pod in runs.iter().filter(is_given_up).flat_map(|run| &run.pods) {
            self.answered.remove(*pod);
        }
        updates
    }

    fn buy(
        &mut self,
        real: &Cluster,
        node_index: &NodeIndex,
        prospects: &[Prospect],
        trial: &Trial,
        runs: &[Run],
    ) -> Vec<PoolUpdate> {
        let (judge, by_selector) = (trial.judge, BySelector::of(runs));
        let offer = |prospect| Offer::of(prospect, (runs, &by_selector), trial, node_index, &mut self.packings);
        let offers: Vec<Offer> = prospects.iter().filter_map(offer).collect();
        if offers.is_empty() {
            return Vec::new();
        }
        // The lot depends only on what is stored, so that a restart does not draw another.
        let tokens_used: u64 = prospects.iter().map(|prospect| prospect.pool.status.tokens_used).sum();
        let choice = expander::choose(judge, &offers, stable_hash(&(self.seed, tokens_used)));
        let shares = balance::share(&offers, choice.winner, judge.settings);
        let won = &offers[choice.winner];
        let grown = || offers.iter().zip(&shares).filter(|(_, share)| **share > 0);
        let beaten = choice.losers.iter().filter(|it| shares[it.offer] == 0).map(|it| it.in_words(judge, &offers));
        let has_no_offer =
            |it: &&Prospect| offers.binary_search_by_key(&it.pool.name, |offer| offer.pool.name).is_err();
        let unfit = prospects.iter().filter(has_no_offer).flat_map(|it| reasons(it, trial, &won.pods[..1])).flatten();
        let mut losers: Vec<Passed> = beaten.chain(unfit).take(MOST_LOSERS).collect();
        losers.sort_by_key(|loser| loser.pool);
        let more_losers = if losers.len() < MOST_LOSERS { 0 } else { prospects.len() - grown().count() - MOST_LOSERS };
        let pods = sorted_keys(judge.cluster, &won.pods);
        let grow = |(offer, share): (&Offer, &usize)| {
            let mut update = PoolUpdate::of(offer.pool);
            let mut slots = Vec::from_iter(offer.slots().take(*share));
            match judge.settings.is_upstream() {
                true => upstream::as_launched(real, node_index, offer.pool.name, &mut slots),
                false => purchases::note(&mut update, offer, runs, judge.cluster),
            }
            slots.into_iter().for_each(|slot| update.order(slot, true, judge.now));
            let (pool, from) = (offer.pool.name, offer.pool.status.target);
            let to = from + *share as u32;
            (update.pool.status.target, update.pool.status.last_scale_up) = (to, Some(judge.now));
            let (pods, losers) = (pods.clone(), losers.clone());
            update.report(PoolReport::ScaleUp { pool, from, to, pods, losers, more_losers, note: choice.note });
            update
        };
        grown().map(grow).collect()
    }

    /// Keeps of the runs the pods that have had no answer, and takes them as answered.
    fn unanswered(&mut self, mut runs: Vec<Run>) -> Vec<Run> {
        runs.iter_mut().for_each(|run| run.pods.retain(|pod| self.answered.get(*pod).is_none()));
        runs.retain(|run| !run.pods.is_empty());
        runs.iter().flat_map(|run| &run.pods).for_each(|pod| self.answered.insert(*pod, ()));
        runs
    }

    fn dismiss(&mut self, judge: Judge, runs: Vec<Run>) -> Vec<PoolReport> {
        let why = WhyNot::Expendable(judge.settings.expendable_cutoff);
        let pools = || judge.cluster.pools().map(|pool| Passed { pool: pool.name, why: why.clone() }).collect();
        let report = |run: Run| PoolReport::NoScaleUp { pods: sorted_keys(judge.cluster, &run.pods), pools: pools() };
        self.unanswered(runs).into_iter().map(report).collect()
    }

    fn answer(&mut self, prospects: &[Prospect], trial: &Trial, runs: Vec<Run>) -> Vec<PoolReport> {
        let runs = self.unanswered(runs);
        if runs.is_empty() {
            return Vec::new();
        }
        let samples: Vec<PodId> = runs.iter().map(|run| run.pods[0]).collect();
        let by_pool: Vec<_> = prospects.iter().map(|prospect| reasons(prospect, trial, &samples)).collect();
        let report = |(index, run): (usize, &Run)| PoolReport::NoScaleUp {
            pods: sorted_keys(&trial.cluster, &run.pods),
            pools: by_pool.iter().filter_map(|reasons| reasons[index].clone()).collect(),
        };
        runs.iter().enumerate().map(report).collect()
    }
}

/// For each pool in turn, why it would not grow for a pending pod by itself, or `None` if it would.
pub(crate) fn verdicts(judge: Judge, node_index: &NodeIndex, pod: PodId) -> Vec<(Sym, Option<WhyNot>)> {
    let believed = judge.settings.is_upstream().then(|| upstream::as_believed(judge, node_index));
    let judge = Judge { cluster: believed.as_ref().unwrap_or(judge.cluster), ..judge };
    let trial = Trial::new(without_leavers(judge, None).0, judge);
    let expendable = judge.cluster.pod(pod).is_some_and(|pod| judge.is_expendable(pod));
    let verdict = |prospect: &Prospect| match expendable {
        true => Some(WhyNot::Expendable(judge.settings.expendable_cutoff)),
        false => reasons(prospect, &trial, &[pod]).pop().flatten().map(|passed| passed.why),
    };
    prospects(judge, node_index).iter().map(|prospect| (prospect.pool.name, verdict(prospect))).collect()
}

/// A pod that would not fit is told so even by a pool that is full, since raising its maximum would not help.
fn reasons(prospect: &Prospect, trial: &Trial, pods: &[PodId]) -> Vec<Option<Passed>> {
    let misfits = match prospect.headroom {
        Err(WhyNot::Fixed(_) | WhyNot::Deleting) => vec![None; pods.len()],
        _ => offer::misfits(trial, prospect.pool, pods),
    };
    let passed = |misfit: Option<WhyNot>| {
        Some(Passed { pool: prospect.pool.name, why: misfit.or(prospect.headroom.clone().err())? })
    };
    misfits.into_iter().map(passed).collect()
}

fn prospects<'a>(judge: Judge<'a>, node_index: &NodeIndex) -> Vec<Prospect<'a>> {
    let cluster = judge.cluster;
    let counted: Vec<_> =
        cluster.pools().map(|pool| (pool, MachineCounts::of(cluster, node_index, pool, judge.settings))).collect();
    let coming: u32 =
        counted.iter().map(|(pool, counts)| pool.status.target.max(counts.size).saturating_sub(counts.staying)).sum();
    let spare = match judge.settings.max_nodes_total {
        0 => u32::MAX,
        most => most.saturating_sub(cluster.node_count() as u32 + coming),
    };
    let cluster_room = match outage(judge, node_index) {
        Some(health) => Err(WhyNot::Halted { unready: health.unready, nodes: health.nodes }),
        None if spare == 0 => Err(WhyNot::ClusterAtMaximum(judge.settings.max_nodes_total)),
        None => Ok(spare),
    };
    let totals = totals::Totals::of(judge);
    let prospect = |(pool, mut counts): (&'a Pool, MachineCounts<'a>)| {
        counts.unready -= counts.unready.min(young_and_unready(judge, node_index, pool));
        let room = totals
            .zip(pool.templates.first())
            .map_or(u32::MAX, |(totals, it)| totals.room_for(&it.node, judge.settings));
        let headroom = offer::headroom(judge, pool, &counts, &cluster_room);
        let headroom =
            headroom.and_then(|nodes| if room == 0 { Err(WhyNot::TotalsReached) } else { Ok(nodes.min(room)) });
        Prospect { headroom, pool, counts }
    };
    counted.into_iter().map(prospect).collect()
}

/// Takes out of the runs every pod that fits on a node that is there or on its way. Those on their way are packed
/// as they were when they were ordered, so that the same pods need no more of them now.
fn with_what_is_coming<'a>(judge: Judge<'a>, prospects: &[Prospect], runs: &mut Vec<Run>) -> Trial<'a> {
    let (mut cluster, _) = without_leavers(judge, None);
    runs.iter().for_each(|run| forget_evicted_siblings(&mut cluster, run.pods[0]));
    let mut trial = Trial::new(cluster, judge);
    for run in runs.iter_mut() {
        trial.schedule(run);
    }
    let batches = add_upcoming(judge, prospects, &mut trial);
    let (mut has_placed, by_selector) = (!batches.is_empty(), BySelector::of(runs));
    while std::mem::take(&mut has_placed) {
        for Batch { pool, size, nodes } in &batches {
            let open = by_selector.open_to(nodes.iter().filter_map(|id| trial.cluster.node(*id)));
            for index in by_size(runs, open, size) {
                if purchases::given_up(pool, &runs[index].shape).is_none() {
                    has_placed |= trial.fill(&mut runs[index], nodes);
                }
            }
        }
        for run in runs.iter_mut().filter(|run| run.minds_others()) {
            has_placed |= trial.schedule(run);
        }
    }
    runs.retain(|run| !run.pods.is_empty());
    trial
}

/// The nodes of one scale-up.
struct Batch<'a> {
    pool: &'a Pool,
    /// What its pods were sorted by.
    size: &'a Resources,
    nodes: Vec<NodeId>,
}

/// The oldest first.
fn add_upcoming<'a>(judge: Judge, prospects: &[Prospect<'a>], trial: &mut Trial) -> Vec<Batch<'a>> {
    let mut batches = BTreeMap::new();
    for Prospect { pool, counts, .. } in prospects {
        let Some(size) = pool.templates.first().map(|template| &template.node.allocatable) else { continue };
        let mut add = |since: Time, node: NodeId| {
            let new = || Batch { pool, size, nodes: Vec::new() };
            batches.entry((since, pool.name)).or_insert_with(new).nodes.push(node);
        };
        for (token, order) in &pool.status.orders {
            if let Some((node, _)) = counts.ordered.get(token).and_then(|ordered| ordered.node) {
                match pool.template(order.slot).filter(|_| pool.learning_spec().is_some()) {
                    Some(template) => trial.start_as(node, template),
                    None => trial.start(node),
                }
                add(order.since, node);
            } else if let Some(template) = pool.template(order.slot) {
                add(order.since, trial.add_node(template));
            }
        }
        let starting = counts.starting();
        for (id, node) in starting.filter(|(_, node)| judge.now < node.created + judge.settings.max_provision_time) {
            if let Some(template) = pool.template(node.slot()).filter(|_| missing_resource(pool, node).is_some()) {
                trial.equip(*id, template);
            }
            trial.start(*id);
            add(node.created, *id);
        }
    }
    batches.into_values().collect()
}
