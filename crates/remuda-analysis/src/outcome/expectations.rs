//! Holds an outcome to a scenario's expectations.

use std::cmp::Reverse;

use crate::doubt::{Bearing, Grounds, Hooks, Question};
use remuda_document::Diagnostic;
use remuda_model::When;
use remuda_model::{Doubt, DoubtKind, Scope, Severity, WorkloadId, WorkloadKey, count_of, name_a_few};
use remuda_sim::scenario::{Expectation, Named, Promise, WorkloadName};
use remuda_sim::{Ending, World};
use schemars::JsonSchema;
use serde::Serialize;

use super::{DrainEnd, Outcome, WorkloadOutcome};
use crate::filter::Chosen;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ExpectationOutcome {
    /// In words: `shop/Deployment/web keeps at least 2 pods serving`.
    pub expectation: String,
    pub workload: Option<WorkloadKey>,
    pub result: Verdict,
    /// What was found, with the figures.
    pub message: String,
    /// What the doubt that it rests on could mean.
    #[serde(skip)]
    pub(crate) at_worst: Severity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Pass,
    Fail,
    /// It rests on unmodelled input.
    Inconclusive,
}

/// What was expected in words, whether it holds, and what was found.
type Check = (String, bool, String);

/// A workload that is topmost, or was before it was deleted.
pub(super) fn find(world: &World, name: &Named<WorkloadName>) -> Result<WorkloadId, Diagnostic> {
    let key = name.name.key(world.namespace());
    let once = || world.record().health.tracks().filter(|(_, track)| track.key == key).map(|(id, _)| id).last();
    let id = name.find(world.cluster(), world.namespace()).or_else(|fault| once().ok_or(fault))?;
    match world.view().top_key(id).filter(|_| world.cluster().top_owner(id) != id) {
        Some(top) => Err(Diagnostic::error(format!("{key} belongs to {top}"))
            .at(name.place.clone())
            .hint("only a topmost owner is judged, so name that")),
        None => Ok(id),
    }
}

pub(super) fn judge(
    world: &World,
    outcome: &mut Outcome,
    expect: &[Expectation],
    chosen: &Chosen,
    (grounds, bearing): (&Grounds, &Bearing),
) {
    let (hooks, mut of_deadlines, mut left_out) = (Hooks::of(world), Vec::new(), 0);
    for expectation in expect {
        let of_deadline = doubt_deadline(world, outcome, &hooks, expectation);
        let asks_of_drains = matches!(expectation, Expectation::DrainCompletes(_));
        let (workload, (expectation, holds, found)) = match expectation {
            Expectation::Workload(name, promise) => {
                match find(world, name).ok().and_then(|id| WorkloadOutcome::of(world, id)) {
                    Some(it) if !chosen.includes(it.workload) => {
                        left_out += 1;
                        continue;
                    }
                    Some(it) => {
                        (Some(it.workload), of_workload(&it, *promise, outcome.never_starts.contains(&it.workload)))
                    }
                    None => {
                        let key = name.name.key(world.namespace());
                        (Some(key), (promised(key, *promise), false, "there is no such workload".into()))
                    }
                }
            }
            Expectation::DrainCompletes(wanted) => (None, of_drains(world, outcome, *wanted)),
            Expectation::NoPending(wanted) => (None, of_pending(outcome, *wanted)),
            Expectation::MaxNodes(most) => (None, of_nodes(world, *most as usize)),
        };
        let question =
            workload.map_or(if asks_of_drains { Question::Drains } else { Question::Placement }, Question::Workload);
        // What is unclear about a workload itself makes any answer about it or its pods so, whatever befell it.
        let of_itself = grounds.of_input().iter().filter(|doubt| {
            !asks_of_drains && doubt.when == When::Always && matches!(doubt.scope, Scope::Workloads(_))
        });
        let doubts = outcome.unsure.iter().chain(of_itself).filter(|doubt| doubt.worst > Severity::Safe);
        let doubt = doubts
            .filter(|doubt| bearing.rests_on(question, doubt))
            .chain(&of_deadline)
            .min_by_key(|doubt| Reverse(doubt.worst));
        let (result, message) = match doubt {
            Some(Doubt { kind: DoubtKind::CutShort, text, .. }) => {
                (Verdict::Inconclusive, format!("{found}, but {text}"))
            }
            Some(Doubt { text, .. }) => {
                (Verdict::Inconclusive, format!("{found}, but that rests on unmodelled input: {text}"))
            }
            None => (if holds { Verdict::Pass } else { Verdict::Fail }, found),
        };
        let at_worst = doubt.map_or(Severity::Safe, |doubt| doubt.worst);
        outcome.expectations.push(ExpectationOutcome { expectation, workload, result, message, at_worst });
        of_deadlines.extend(of_deadline.filter(|doubt| !of_deadlines.contains(doubt)));
    }
    outcome.doubts.0.extend_from_slice(&of_deadlines);
    outcome.unsure.extend(of_deadlines);
    if left_out > 0 {
        outcome.warnings.push(format!("-n or -l leaves {} unjudged", count_of(left_out, "expectation")));
    }
}

/// An expectation's own deadline makes no other answer unsure.
fn doubt_deadline(world: &World, outcome: &Outcome, hooks: &Hooks, expectation: &Expectation) -> Option<Doubt> {
    let end = (outcome.ended_by == Ending::Duration).then(|| world.now());
    match expectation {
        Expectation::DrainCompletes(_) => hooks.doubt_drains_by(end?),
        Expectation::Workload(name, Promise::RecoversWithin(time)) => {
            hooks.doubt_recovery(&WorkloadOutcome::of(world, find(world, name).ok()?)?, *time)
        }
        _ => None,
    }
}

fn of_drains(world: &World, outcome: &Outcome, wanted: bool) -> Check {
    let expectation = if wanted { "every drain completes" } else { "a drain does not complete" }.to_owned();
    let drains = outcome.drains.iter().filter(|drain| drain.state != DrainEnd::Completed).map(|drain| {
        let why = drain.blockers.first().map(|blocker| format!(": {}", blocker.message)).unwrap_or_default();
        format!("the drain of {} {}{why}", drain.node, ended(drain.state))
    });
    let rolls = outcome.pools.iter().filter_map(|pool| Some((pool.pool, pool.roll.as_ref()?)));
    let open_rolls = rolls.clone().filter(|(_, roll)| roll.took.is_none()).map(|(pool, roll)| {
        let why = roll.stuck.first().map(|snag| format!(": {}", snag.reason)).unwrap_or_default();
        format!("the roll of pool {pool} has {} left{why}", count_of(roll.nodes_left as usize, "node"))
    });
    match (drains.chain(open_rolls).next(), world.record().timeline.drains_finished) {
        (Some(failure), _) => (expectation, !wanted, failure),
        (None, 0) if rolls.count() == 0 => (expectation, false, "no node was drained".into()),
        (None, 0) => (expectation, wanted, "the roll had no pod to evict".into()),
        (None, finished) => (expectation, wanted, format!("{} completed", count_of(finished, "drain"))),
    }
}

fn of_nodes(world: &World, most: usize) -> Check {
    let reached = world.record().most_nodes;
    let expectation = format!("the cluster has at most {}", count_of(most, "node"));
    (expectation, reached <= most, format!("it reached {}", count_of(reached, "node")))
}

fn promised(name: WorkloadKey, promise: Promise) -> String {
    match promise {
        Promise::MinServing(least) => format!("{name} keeps at least {} serving", count_of(least as usize, "pod")),
        Promise::MinReady(least) => format!("{name} keeps at least {} Ready", count_of(least as usize, "pod")),
        Promise::RecoversWithin(time) => format!("{name} recovers within {time}"),
    }
}

fn of_workload(workload: &WorkloadOutcome, promise: Promise, never_starts: bool) -> Check {
    let lowest = |count: u32, least: u32| (count >= least, format!("its lowest was {count}"));
    let stuck = workload.harm.as_ref().and_then(|harm| harm.stuck.as_ref());
    let (holds, found) = match (promise, workload.recovered_after) {
        (Promise::MinServing(least), _) => lowest(workload.min_serving, least),
        (Promise::MinReady(least), _) => lowest(workload.min_ready, least),
        (Promise::RecoversWithin(_), Some(_)) if never_starts => {
            let why = workload.shortfall.as_ref().map(|why| format!(": {}", why.message)).unwrap_or_default();
            (false, format!("its pods never all start{why}"))
        }
        (Promise::RecoversWithin(_), _) if workload.harm.is_none() => (true, "it was not harmed".into()),
        (Promise::RecoversWithin(time), Some(after)) => (after.0 <= time, format!("it recovered after {after}")),
        (Promise::RecoversWithin(_), None) => {
            (false, format!("it did not recover{}", stuck.map(|why| format!(": {}", why.message)).unwrap_or_default()))
        }
    };
    (promised(workload.workload, promise), holds, found)
}

fn of_pending(outcome: &Outcome, wanted: bool) -> Check {
    let pending = outcome.pods.iter().filter(|pod| pod.is_pending() && !pod.is_ignored);
    let pending: Vec<_> = pending.map(|pod| &pod.pod).collect();
    let found = match pending.len() {
        0 => "none is".to_owned(),
        1 => format!("{} is Pending", pending[0]),
        _ => format!("{} are Pending", name_a_few(&pending)),
    };
    let expectation = format!("{} pod is Pending at the end", if wanted { "no" } else { "a" });
    (expectation, pending.is_empty() == wanted, found)
}

fn ended(state: DrainEnd) -> &'static str {
    match state {
        DrainEnd::Completed => "completed",
        DrainEnd::Running => "had not ended",
        DrainEnd::Blocked => "can never end",
        DrainEnd::TimedOut => "timed out",
        DrainEnd::Failed => "failed",
    }
}
