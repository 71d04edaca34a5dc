//! Chooses nodes to disrupt: the empty ones, then those that have drifted, then those that are underused.
//!
//! One choice is made at a time. One for consolidation is made again after a wait, and only then acted on.

pub(super) mod candidates;
pub(super) mod consolidation;

use std::collections::BTreeMap;

use imbl::OrdSet;
use remuda_model::karpenter::{BudgetReason, Departure, Disruption, NodeClaim};
use remuda_model::{Cluster, NodeId, Span, Sym, Time};

use self::candidates::{Allowances, Candidate};
use super::offerings::{Launch, Menus};
use super::report::{Decision, Machine, Motive, Obstacle};
use super::scheduling::Survey;
use super::{KarpenterSettings, POLL, pods, provisioning, store, tell};
use crate::Turn;
use crate::capacity::PoolReport;

const VALIDATION_WAIT: Span = Span::seconds(15);
/// After this many consolidations with no new low in what the nodes cost, the next would only go round again.
const MOST_FRUITLESS: u32 = 12;

#[derive(Clone, Debug, Default)]
pub(super) struct Disruptor {
    pub(super) due: Option<Time>,
    /// When a budget's window or a pod's `do-not-disrupt` ends.
    pub(super) calendar: Option<Time>,
    last_look: Option<Time>,
    /// What was chosen, and waits to be chosen again.
    proposal: Option<(BudgetReason, Vec<NodeId>)>,
    /// The least that the nodes have cost at a consolidation since anyone changed anything, and how many came since.
    lowest: Option<(f64, u32)>,
    /// The drifted nodes that have been reported as blocked.
    told: OrdSet<NodeId>,
}

struct Command {
    claims: Vec<NodeClaim>,
    why: Motive,
    launches: Vec<Launch>,
}

/// With the pods that need room placed first, and whether every one of them has a node or can get none.
pub(super) fn survey<'a>(
    cluster: &'a Cluster,
    menus: &'a Menus,
    settings: &'a KarpenterSettings,
    now: Time,
) -> (Survey<'a>, bool) {
    let mut survey = Survey::of(cluster, menus, settings, now);
    let solution = survey.solve(&pods::in_need(cluster, now), &[], false);
    let is_stranded = |run: &Vec<_>| run.iter().any(|pod| cluster.host(*pod).is_some());
    let is_calm = solution.drafts.is_empty() && !solution.failed.iter().any(is_stranded);
    survey.keep(solution);
    (survey, is_calm)
}

impl Disruptor {
    /// At the next poll that has not had its look.
    pub(super) fn note_change(&mut self, turn: &Turn) {
        if self.proposal.is_none() {
            let poll =
                self.last_look.map_or(turn.now, |last| turn.now.max(last + Span(1))).next_tick(turn.origin, POLL);
            self.due = Some(self.due.map_or(poll, |due| due.min(poll)));
        }
    }

    pub(super) fn note_edit(&mut self) {
        self.lowest = None;
    }

    pub(super) fn has_proposal(&self) -> bool {
        self.proposal.is_some()
    }

    pub(super) fn look(&mut self, turn: &mut Turn, menus: &Menus) {
        let (now, mut decisions) = (turn.now, Vec::new());
        (self.due, self.calendar, self.last_look) = (None, None, Some(now));
        let (mut survey, is_calm) = survey(turn.cluster(), menus, &turn.settings.karpenter, now);
        let all = candidates::all(&survey);
        let confirmed =
            self.proposal.take().and_then(|(reason, nodes)| confirm(&mut survey, &all, reason, &nodes, is_calm));
        if matches!(confirmed, Some(Command { why: Motive::Underutilized(_), .. })) && self.count_round(&all) {
            decisions.extend(all.first().map(|it| (it.pool.name, Decision::ConsolidationCircles)));
        }
        let command = confirmed.or_else(|| self.choose(&mut survey, &all, is_calm, &mut decisions));
        drop((all, survey));
        decisions.into_iter().for_each(|(pool, decision)| tell(turn, pool, decision));
        if let Some(command) = command {
            command.start(turn);
            self.due = Some(now);
        }
    }

    /// Says whether this is the last round that is played.
    fn count_round(&mut self, all: &[Candidate]) -> bool {
        let cost: f64 = all.iter().filter(|it| it.claim.departure.is_none()).map(|it| it.price).sum();
        let fruitless =
            self.lowest.filter(|(lowest, _)| cost > lowest - 1e-9).map(|(lowest, rounds)| (lowest, rounds + 1));
        self.lowest.insert(fruitless.unwrap_or((cost, 0))).1 == MOST_FRUITLESS
    }

    /// Drift is acted on at once. Anything else becomes the proposal.
    fn choose(
        &mut self,
        survey: &mut Survey,
        all: &[Candidate],
        is_calm: bool,
        told: &mut Vec<(Sym, Decision)>,
    ) -> Option<Command> {
        let now = survey.now;
        let ripe = |reason| all.iter().filter(move |it| it.reason() == reason && it.obstacles(now).next().is_none());
        let mut allowances = Allowances::of(all, BudgetReason::Empty, now);
        let empty: Vec<&Candidate> = ripe(BudgetReason::Empty).filter(|it| allowances.spend(it)).collect();
        let mut chosen = Some((BudgetReason::Empty, empty)).filter(|(_, nodes)| !nodes.is_empty());
        if chosen.is_none() && is_calm {
            if let Some(command) = self.replace_drifted(survey, all, told) {
                return Some(command);
            }
            let circles = self.lowest.is_some_and(|(_, rounds)| rounds >= MOST_FRUITLESS);
            let (reason, ripe) =
                (BudgetReason::Underutilized, Vec::from_iter(ripe(BudgetReason::Underutilized).filter(|_| !circles)));
            chosen = consolidation::choose(survey, &ripe, all, Allowances::of(all, reason, now))
                .map(|nodes| (reason, nodes));
        }
        self.proposal = chosen.map(|(reason, nodes)| (reason, nodes.iter().map(|it| it.id).collect()));
        let ripening = all.iter().filter_map(Candidate::ripe_at).filter(|ripe| now < *ripe).min();
        // Nodes that ripen within one poll are looked at together.
        self.due =
            if self.proposal.is_some() { Some(now + VALIDATION_WAIT) } else { ripening.map(|it| it.max(now + POLL)) };
        let windows = survey.menus.all.iter().filter_map(|menu| menu.pool.next_window_end(now));
        self.calendar =
            all.iter().filter_map(|it| it.protected_until).chain(windows).filter(|it| *it < Time(i64::MAX)).min();
        None
    }

    /// The first that can go, of the empty ones and then of the oldest.
    fn replace_drifted(
        &mut self,
        survey: &mut Survey,
        all: &[Candidate],
        told: &mut Vec<(Sym, Decision)>,
    ) -> Option<Command> {
        let (cluster, menus) = (survey.cluster, survey.menus);
        let staying = all.iter().filter(|it| it.claim.departure.is_none() && it.claim.is_initialized);
        let mut drifted: Vec<_> =
            staying.filter_map(|it| Some((it, it.drift(cluster, &menus.all[it.menu])?))).collect();
        drifted.sort_by_key(|(it, _)| (!it.pods.is_empty(), it.claim.created, it.id));
        let allowances = Allowances::of(all, BudgetReason::Drifted, survey.now);
        let is_busy = all.iter().any(|it| it.claim.departure.is_some());
        for (it, drift) in drifted {
            match replacements_for(survey, it, all, &allowances) {
                Ok(launches) => {
                    return Some(Command { claims: vec![it.claim.clone()], why: Motive::Drifted(drift), launches });
                }
                Err(why) if !is_busy && self.told.insert(it.id).is_none() => {
                    told.push((it.pool.name, Decision::Blocked { node: it.node.name, why }));
                }
                Err(_) => {}
            }
        }
        None
    }
}

/// What to launch for a drifted node, whatever it costs.
pub(super) fn replacements_for(
    survey: &mut Survey,
    it: &Candidate,
    all: &[Candidate],
    allowances: &Allowances,
) -> Result<Vec<Launch>, Obstacle> {
    if let Some(obstacle) = it.of_node.clone().or(it.of_pods.clone().filter(|_| it.claim.termination_grace.is_none())) {
        return Err(obstacle);
    }
    if !allowances.allows(it) {
        return Err(Obstacle::Budget(BudgetReason::Drifted));
    }
    let drafts = match it.pool.replicas {
        Some(_) => {
            let has_room = (all.iter().filter(|other| other.menu == it.menu).count() as u32) < it.pool.most_nodes();
            vec![survey.static_draft(it.menu).filter(|_| has_room).ok_or(Obstacle::Static)?]
        }
        None => consolidation::simulate(survey, &[it], false)?.drafts,
    };
    Ok(survey.launches(drafts))
}

fn confirm(
    survey: &mut Survey,
    all: &[Candidate],
    reason: BudgetReason,
    nodes: &[NodeId],
    is_calm: bool,
) -> Option<Command> {
    let (now, types) = (survey.now, survey.cluster.instance_types());
    let mut allowances = Allowances::of(all, reason, now);
    let is_still_ripe =
        |it: &&Candidate| nodes.contains(&it.id) && it.reason() == reason && it.obstacles(now).next().is_none();
    let valid: Vec<&Candidate> = all.iter().filter(is_still_ripe).filter(|it| allowances.spend(it)).collect();
    let claims = valid.iter().map(|it| it.claim.clone()).collect();
    if reason == BudgetReason::Empty {
        return (!valid.is_empty()).then_some(Command { claims, why: Motive::Empty, launches: Vec::new() });
    }
    if valid.len() < nodes.len() || !is_calm {
        return None;
    }
    let launch = consolidation::consolidate(survey, &valid, all).ok()?;
    let before: Option<f64> = valid.iter().map(|it| survey.cluster.price_of(it.node, &types)).sum();
    let after = launch.as_ref().map_or(Some(0.0), |launch| launch.template.usd_per_hour);
    let why = Motive::Underutilized(before.zip(after).map(|(before, after)| before - after));
    Some(Command { claims, why, launches: Vec::from_iter(launch) })
}

impl Command {
    fn start(self, turn: &mut Turn) {
        let Command { claims, why, launches } = self;
        let reason = if matches!(why, Motive::Drifted(_)) { Disruption::Drift } else { Disruption::Consolidation };
        let nodes = claims.iter().filter_map(|claim| claim.node).collect();
        let replacements = launches.iter().map(|launch| Machine::of(&launch.template.node)).collect();
        tell(turn, claims[0].pool, Decision::Disrupts { nodes, why, replacements });
        let mut by_pool: BTreeMap<Sym, Vec<Sym>> = BTreeMap::new();
        for claim in claims.iter().filter(|_| launches.is_empty()) {
            by_pool.entry(claim.pool).or_default().extend(claim.node);
        }
        for (pool, nodes) in by_pool {
            let from = provisioning::size_of(turn.cluster(), pool);
            turn.report(PoolReport::ScaleDown { pool, from, to: from - nodes.len() as u32, nodes });
        }
        let replacements: Vec<Sym> = launches.iter().map(|launch| provisioning::start(turn, launch)).collect();
        let departure = Some(Departure { reason, since: turn.now, replacements });
        claims.into_iter().for_each(|claim| store(turn, NodeClaim { departure: departure.clone(), ..claim }));
    }
}
