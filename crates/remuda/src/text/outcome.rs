//! One rehearsal.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use remuda_model::{Span, count_of, name_a_few};
use remuda_sim::Outcome;
use remuda_sim::outcome::{
    DrainEnd, DrainOutcome, Ending, Happening, PoolOutcome, TroubleBefore, Verdict, WorkloadOutcome, without_preemption,
};

use super::headline::{harmed, headline};
use super::words::{agree, bare_name, short_workload};
use super::{Page, Tone, timeline};

pub(crate) fn render(page: &mut Page, outcome: &Outcome) {
    let (tone, answer) = headline(outcome);
    page.line(tone, &answer);
    page.gap();
    render_harm(page, outcome);
    page.gap();
    timeline::render(page, &outcome.timeline);
    page.gap();
    page.table(
        ["POOL", "NODES", "STATE", "NODE HOURS", "COST", "NEVER REQUESTED"],
        20,
        outcome.pools.iter().map(pool_row).collect(),
    );
    page.gap();
    render_consequences(page, outcome);
    render_trouble_before(page, &outcome.trouble_before);
    page.labelled(Tone::Good, "try", 8, hints(outcome));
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
    render_notes(page, &outcome.assumptions, &outcome.unmodelled);
}

fn render_harm(page: &mut Page, outcome: &Outcome) {
    let mut harmed: Vec<&WorkloadOutcome> = harmed(outcome).collect();
    harmed.sort_by_key(|workload| {
        let outage = workload.harm.as_ref().is_some_and(|harm| harm.outage);
        (!outage, workload.recovered_after.is_some(), Reverse(workload.recovered_after))
    });
    let rows = harmed.into_iter().filter_map(|workload| harm_row(workload, outcome.settled)).collect();
    page.table(["WORKLOAD", "SERVING", "DOWN", "BACK AFTER", "WHY"], 20, rows);
    let tied = outcome
        .workloads
        .iter()
        .chain(&outcome.lone_pods)
        .filter(|workload| workload.harm.is_some() && workload.is_tied_to_node());
    let tied: Vec<String> = tied.map(|workload| short_workload(&workload.workload)).collect();
    if !tied.is_empty() {
        let lose = agree(tied.len(), "loses only the pod that belongs", "lose only the pods that belong");
        page.line(Tone::Quiet, &format!("{} {lose} to the node.", name_a_few(&tied)));
    }
}

fn harm_row(workload: &WorkloadOutcome, settled: bool) -> Option<(Tone, [String; 5])> {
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
    let serving = format!("{} of {}", workload.min_serving, workload.wanted());
    Some((
        if harm.outage { Tone::Bad } else { Tone::Wary },
        [short_workload(&workload.workload), serving, down, back, why],
    ))
}

fn pool_row(pool: &PoolOutcome) -> (Tone, [String; 6]) {
    let sizes = pool.sizes.iter().map(|size| size.nodes);
    let (first, peak) = (sizes.clone().next().unwrap_or(0), sizes.max().unwrap_or(0));
    let mut course = vec![first, peak, pool.nodes];
    course.dedup();
    let course = course.iter().map(u32::to_string).collect::<Vec<_>>().join(" to ");
    let cost = match (pool.usd, pool.usd_per_hour) {
        (Some(usd), Some(rate)) => format!("${usd:.2}, now ${rate:.2} an hour"),
        _ => "no price".into(),
    };
    let idle = format!("{:.0}%", pool.unrequested_share * 100.0);
    let tone = if pool.reason.is_some() { Tone::Bad } else { Tone::Plain };
    (tone, [pool.pool.into(), course, pool.state.into(), format!("{:.1}", pool.node_hours), cost, idle])
}

fn render_consequences(page: &mut Page, outcome: &Outcome) {
    page.labelled(Tone::Wary, "drain", 10, outcome.drains.iter().flat_map(drain_lines));
    page.labelled(Tone::Wary, "roll", 10, outcome.pools.iter().flat_map(roll_lines));
    page.labelled(
        Tone::Bad,
        "pool",
        5,
        outcome.pools.iter().filter_map(|pool| Some(format!("{}: {}", pool.pool, pool.reason.as_ref()?))),
    );
    page.labelled(Tone::Wary, "budget", 5, outcome.broken_budgets.iter().map(|broken| broken.message.clone()));
    page.labelled(Tone::Bad, "loop", 5, outcome.loops.iter().map(|found| found.message.clone()));
    let is_new =
        |workload: &&WorkloadOutcome| outcome.trouble_before.iter().all(|before| before.workload != workload.workload);
    let short = outcome.workloads.iter().filter(|workload| workload.shortfall.is_some()).filter(is_new).filter_map(
        |workload| {
            let why = without_preemption(&workload.shortfall.as_ref()?.message);
            Some(format!(
                "{} ends with {} of {} serving: {why}",
                short_workload(&workload.workload),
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
    let took = drain.ended_at.map_or(Span::ZERO, |end| end.0 - drain.started_at.0);
    let state = match drain.state {
        DrainEnd::Completed => format!("completes in {took}"),
        DrainEnd::Running => "is still under way".into(),
        DrainEnd::Blocked => "can never complete".into(),
        DrainEnd::TimedOut => format!("times out after {took}, and stays cordoned"),
        DrainEnd::Failed => "fails, and stays cordoned".into(),
    };
    let blockers = drain.blockers.iter().map(|blocker| format!("  {}", blocker.reason));
    [format!("{} {state}", drain.node)].into_iter().chain(blockers).collect()
}

fn roll_lines(pool: &PoolOutcome) -> Vec<String> {
    let Some(roll) = &pool.roll else { return Vec::new() };
    let state = match roll.took {
        Some(seconds) => format!("takes {}", Span((seconds * 1000.0) as i64)),
        None => format!("is unfinished, with {} left", count_of(roll.nodes_left as usize, "old node")),
    };
    let snags = roll.stuck.iter().map(|snag| format!("  on {}: {}", snag.node, snag.reason));
    [format!("replacing the nodes of pool {} {state}", pool.pool)].into_iter().chain(snags).collect()
}

/// Each thing to try, once, with all that it is for.
fn hints(outcome: &Outcome) -> Vec<String> {
    let for_harm = harmed(outcome).filter_map(|workload| {
        let harm = workload.harm.as_ref()?;
        Some((harm.stuck.as_ref()?.hint.as_ref()?, &*workload.workload))
    });
    let blockers = outcome.drains.iter().flat_map(|drain| &drain.blockers);
    let for_drains = blockers.map(|blocker| (&blocker.hint, blocker.workload.as_deref().unwrap_or(&blocker.pod)));
    let for_loops = outcome.loops.iter().map(|found| (&found.hint, &*found.workload));
    let mut subjects: BTreeMap<&String, Vec<&str>> = BTreeMap::new();
    for (hint, workload) in for_harm.chain(for_drains).chain(for_loops) {
        let names = subjects.entry(hint).or_default();
        names.extend(Some(bare_name(workload)).filter(|name| names.last() != Some(name)));
    }
    let mut hints: Vec<String> =
        subjects.into_iter().map(|(hint, names)| format!("{}: {hint}", name_a_few(names))).collect();
    let mends_itself =
        |workload: &&WorkloadOutcome| workload.harm.as_ref().is_some_and(|harm| harm.outage && harm.stuck.is_none());
    let single: Vec<&str> =
        harmed(outcome).filter(mends_itself).map(|workload| bare_name(&workload.workload)).collect();
    if !single.is_empty() {
        hints.push(format!(
            "{}: run a replica somewhere else too. `remuda sweep` tries such changes for you",
            name_a_few(single)
        ));
    }
    if !outcome.timeline.iter().any(|event| matches!(event.what, Happening::Step { .. })) {
        hints.extend(
            outcome
                .nodes
                .first()
                .map(|node| format!("--fail {0}, --drain {0}, or `remuda sweep` for every node in turn", node.node)),
        );
    }
    hints
}

pub(super) fn render_trouble_before(page: &mut Page, trouble: &[TroubleBefore]) {
    let line = |before: &TroubleBefore| {
        let (name, why) = (short_workload(&before.workload), without_preemption(&before.reason.message));
        format!("{name} had {} of {} serving already: {why}", before.serving, before.desired)
    };
    page.labelled(Tone::Wary, "before", 5, trouble.iter().map(line));
}

pub(crate) fn render_notes(page: &mut Page, assumptions: &[String], unmodelled: &[String]) {
    page.labelled(Tone::Wary, "unsure", 8, unmodelled.iter().cloned());
    page.labelled(Tone::Quiet, "note", 12, assumptions.iter().cloned());
}
