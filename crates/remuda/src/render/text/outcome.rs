//! One rehearsal.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use remuda_analysis::advice::next_steps;
use remuda_analysis::outcome::{DrainEnd, DrainOutcome, PoolOutcome, Seconds, TroubleBefore, Verdict, WorkloadOutcome};
use remuda_analysis::{Doubts, Outcome};
use remuda_model::name_a_few;
use remuda_sim::Ending;

use super::headline::{course, headline};
use super::words::{agree, short_workload};
use super::{Page, Tone, advice, timeline};

pub(crate) fn render(page: &mut Page, outcome: &Outcome) {
    let (tone, answer) = headline(outcome);
    page.line(tone, &answer);
    page.gap();
    render_harm(page, outcome);
    page.gap();
    timeline::render(page, outcome);
    page.gap();
    page.table(
        ["POOL", "NODES", "STATE", "NODE HOURS", "COST", "NEVER REQUESTED"],
        20,
        outcome.pools.iter().map(pool_row).collect(),
    );
    page.gap();
    render_consequences(page, outcome);
    render_trouble_before(page, &outcome.trouble_before);
    advice::render_remedies(page, &outcome.advice);
    advice::render_decisions(page, outcome.decisions());
    page.labelled(Tone::Good, "next", 2, next_steps(outcome));
    page.gap();
    for expectation in &outcome.expectations {
        let (tone, label) = match expectation.result {
            Verdict::Pass => (Tone::Good, "pass"),
            Verdict::Fail => (Tone::Bad, "FAIL"),
            Verdict::Inconclusive => (Tone::Wary, "unsure"),
        };
        page.labelled(tone, label, 1, [format!("{}: {}", expectation.expectation, expectation.message)]);
    }
    page.gap();
    render_notes(page, &outcome.doubts);
}

pub(crate) fn worst_first(outcome: &Outcome) -> Vec<&WorkloadOutcome> {
    let mut harmed: Vec<&WorkloadOutcome> = outcome.harmed().collect();
    harmed.sort_by_key(|workload| {
        let outage = workload.harm.as_ref().is_some_and(|harm| harm.outage);
        (!outage, workload.recovered_after.is_some(), Reverse(workload.recovered_after))
    });
    harmed
}

fn render_harm(page: &mut Page, outcome: &Outcome) {
    let rows = worst_first(outcome).into_iter().filter_map(|workload| harm_row(workload, outcome.is_final())).collect();
    page.table(["WORKLOAD", "SERVING", "DOWN", "BACK AFTER", "WHY"], 20, rows);
    let tied = outcome
        .workloads
        .iter()
        .chain(&outcome.lone_pods)
        .filter(|workload| workload.harm.is_some() && workload.is_tied_to_node());
    let tied: Vec<String> = tied.map(|workload| short_workload(workload.workload)).collect();
    if !tied.is_empty() {
        let lose = agree(tied.len(), "loses only the pod that belongs", "lose only the pods that belong");
        page.line(Tone::Quiet, &format!("{} {lose} to the node.", name_a_few(&tied)));
    }
}

pub(crate) fn harm_row(workload: &WorkloadOutcome, settled: bool) -> Option<(Tone, [String; 5])> {
    let harm = workload.harm.as_ref()?;
    let down = match (harm.outage, harm.down_at_end) {
        (false, _) => String::new(),
        (true, true) if settled => "for good".into(),
        (true, true) => format!("{}+", workload.down_seconds),
        (true, false) => workload.down_seconds.to_string(),
    };
    let back = workload
        .recovered_after
        .map_or_else(|| if settled { "never" } else { "not yet" }.into(), |after| after.to_string());
    let why = harm.cause();
    let (fewest, wanted) = low_point(workload, harm.at);
    let serving = format!("{fewest} of {wanted}");
    Some((
        if harm.outage { Tone::Bad } else { Tone::Wary },
        [short_workload(workload.workload), serving, down, back, why],
    ))
}

/// The fewest pods that served, and of how many. For one that was scaled, those are the figures of its first harm.
fn low_point(workload: &WorkloadOutcome, harmed_at: Seconds) -> (u32, u32) {
    let (before, since) = workload
        .serving_over_time
        .split_at(workload.serving_over_time.iter().position(|(at, _)| *at >= harmed_at).unwrap_or(0));
    match (before.last(), since.first()) {
        (Some((_, had)), Some((_, left))) if left < had && workload.min_serving >= workload.wanted() => (*left, *had),
        _ => (workload.min_serving, workload.wanted()),
    }
}

pub(crate) fn pool_row(pool: &PoolOutcome) -> (Tone, [String; 6]) {
    let course = course(pool).iter().map(u32::to_string).collect::<Vec<_>>().join(" to ");
    let cost = match (pool.usd, pool.usd_per_hour) {
        (Some(..0.005), Some(rate)) => format!("${rate:.2} an hour"),
        (Some(usd), Some(rate)) => format!("${usd:.2}, now ${rate:.2} an hour"),
        _ => "no price".into(),
    };
    let is_unused = pool.nodes == 0 && pool.node_hours == 0.0;
    let idle = if is_unused { String::new() } else { format!("{:.0}%", pool.unrequested_share * 100.0) };
    let tone = if pool.reason.is_some() { Tone::Bad } else { Tone::Plain };
    (tone, [pool.pool.to_string(), course, pool.state.into(), format!("{:.1}", pool.node_hours), cost, idle])
}

fn render_consequences(page: &mut Page, outcome: &Outcome) {
    // The headline and the timeline say all there is to say of a drain that completes.
    let drains = outcome.drains.iter().filter(|drain| drain.state != DrainEnd::Completed);
    page.labelled(Tone::Wary, "drain", 10, drains.flat_map(drain_lines));
    page.labelled(Tone::Wary, "roll", 10, outcome.pools.iter().flat_map(roll_lines));
    page.labelled(
        Tone::Bad,
        "pool",
        5,
        outcome.pools.iter().filter_map(|pool| Some(format!("{}: {}", pool.pool, pool.reason.as_ref()?))),
    );
    // Each ends with the same lesson, which is given once.
    let broken = outcome
        .broken_budgets
        .iter()
        .enumerate()
        .map(|(at, it)| if at > 0 { &it.summary } else { &it.message }.clone());
    page.labelled(Tone::Wary, "budget", 5, broken);
    page.labelled(Tone::Bad, "loop", 5, outcome.loops.iter().map(|found| found.message.clone()));
    let is_new =
        |workload: &&WorkloadOutcome| outcome.trouble_before.iter().all(|before| before.workload != workload.workload);
    let short = outcome.workloads.iter().filter(|workload| workload.shortfall.is_some()).filter(is_new).filter_map(
        |workload| {
            let why = &workload.shortfall.as_ref()?.message;
            Some(format!(
                "{} ends with {} of {} serving: {why}",
                short_workload(workload.workload),
                workload.serving,
                workload.desired
            ))
        },
    );
    page.labelled(Tone::Wary, "short", 5, short);
    let limit = match outcome.ended_by {
        Ending::TimeLimit => Some("time"),
        Ending::EventLimit => Some("events"),
        _ => None,
    };
    page.labelled(
        Tone::Bad,
        "limit",
        1,
        limit.map(|limit| format!("the run met the limit on {limit} at {}, unsettled", outcome.ended_at)),
    );
}

fn drain_lines(drain: &DrainOutcome) -> Vec<String> {
    let took = drain.took().unwrap_or_default();
    let state = match drain.state {
        DrainEnd::Completed => format!("completes in {took}"),
        DrainEnd::Running => "is still under way".into(),
        DrainEnd::Blocked => "can never complete".into(),
        DrainEnd::TimedOut => format!("times out after {took}, and stays cordoned"),
        DrainEnd::Failed => "fails, and stays cordoned".into(),
    };
    // One pod speaks for all that its budget holds.
    let mut budgets = BTreeSet::new();
    let blockers =
        drain.blockers.iter().filter(|held| held.budget.as_ref().is_none_or(|budget| budgets.insert(budget)));
    match drain.blockers.is_empty() {
        true => vec![format!("{} {state}", drain.node)],
        false => blockers.map(|blocker| format!("{} {state}: {}", drain.node, blocker.message)).collect(),
    }
}

fn roll_lines(pool: &PoolOutcome) -> impl Iterator<Item = String> {
    let snags = pool.roll.iter().flat_map(|roll| &roll.stuck);
    snags.map(|snag| format!("pool {} waits for {}: {}", pool.pool, snag.node, snag.reason))
}

pub(super) fn render_trouble_before(page: &mut Page, trouble: &[TroubleBefore]) {
    let line = |before: &TroubleBefore| {
        let (name, why) = (short_workload(before.workload), &before.reason.message);
        format!("{name} had {} of {} serving already: {why}", before.serving, before.desired)
    };
    page.labelled(Tone::Wary, "before", 5, trouble.iter().map(line));
}

pub(crate) fn render_notes(page: &mut Page, doubts: &Doubts) {
    page.labelled(Tone::Wary, "unsure", 8, doubts.unmodelled());
    page.labelled(Tone::Quiet, "note", 12, doubts.assumptions());
}
