//! The one line that answers the question.

use std::collections::BTreeSet;

use remuda_model::{count_of, name_a_few};
use remuda_sim::Outcome;
use remuda_sim::outcome::{DrainEnd, Happening, WorkloadOutcome};

use super::Tone;
use super::words::{agree, short_workload};

/// Those that the reader should hear of, lone pods included.
pub(super) fn harmed(outcome: &Outcome) -> impl Iterator<Item = &WorkloadOutcome> {
    outcome
        .workloads
        .iter()
        .chain(&outcome.lone_pods)
        .filter(|workload| workload.harm.is_some() && !workload.is_tied_to_node())
}

pub(crate) fn headline(outcome: &Outcome) -> (Tone, String) {
    let all = count_of(
        outcome.workloads.len() + outcome.lone_pods.iter().filter(|pod| !pod.is_tied_to_node()).count(),
        "workload",
    );
    let harmed: Vec<&WorkloadOutcome> = harmed(outcome).collect();
    let down = harmed.iter().filter(|workload| workload.harm.as_ref().is_some_and(|harm| harm.outage)).count();
    let Some(subject) = subject(outcome).or_else(|| (!harmed.is_empty()).then(|| "Left alone, the cluster".into()))
    else {
        return at_rest(outcome);
    };
    let (mut tone, mut text) = match (down, harmed.len() - down) {
        (0, 0) => (Tone::Good, format!("{subject} harms no workload.")),
        (0, short) => (Tone::Wary, format!("{subject} takes nothing down, but leaves {short} of {all} short of pods.")),
        (down, 0) => (Tone::Bad, format!("{subject} takes down {down} of {all}.")),
        (down, short) => {
            (Tone::Bad, format!("{subject} takes down {down} of {all}, and leaves {short} short of pods."))
        }
    };
    let stuck_drains =
        outcome.drains.iter().filter(|drain| !matches!(drain.state, DrainEnd::Completed | DrainEnd::Running));
    let stuck_drains: Vec<&str> = stuck_drains.map(|drain| drain.node).collect();
    if !stuck_drains.is_empty() {
        let drains = agree(stuck_drains.len(), "drain", "drains");
        let stuck = format!(
            "The {drains} of {} never {}.",
            name_a_few(&stuck_drains),
            agree(stuck_drains.len(), "completes", "complete")
        );
        (tone, text) = (Tone::Bad, if harmed.is_empty() { stuck } else { format!("{stuck} {text}") });
    }
    let lost = harmed.iter().filter(|workload| workload.recovered_after.is_none()).count();
    let slowest = harmed.iter().filter_map(|workload| workload.recovered_after).max();
    match (lost, slowest) {
        (0, None) => {}
        (0, Some(after)) => text += &format!(" {} back after {after}.", agree(harmed.len(), "It is", "All are")),
        (lost, _) if outcome.settled => {
            (tone, text) = (Tone::Bad, format!("{text} {lost} never {}.", agree(lost, "recovers", "recover")))
        }
        (lost, _) => {
            text += &format!(" {lost} {} not recovered after {}.", agree(lost, "has", "have"), outcome.ended_at)
        }
    }
    if !outcome.loops.is_empty() {
        let looping = name_a_few(outcome.loops.iter().map(|found| short_workload(&found.workload)));
        (tone, text) =
            (Tone::Bad, format!("{text} {looping} {} caught in a loop.", agree(outcome.loops.len(), "is", "are")));
    }
    let pending = outcome.pods.iter().filter(|pod| pod.message.is_some()).count();
    if harmed.is_empty() && pending > 0 {
        tone = if tone == Tone::Good { Tone::Wary } else { tone };
        text += &format!(" {} {} nowhere.", count_of(pending, "pod"), agree(pending, "fits", "fit"));
    }
    (tone, text)
}

/// What was done, as the subject of a sentence.
fn subject(outcome: &Outcome) -> Option<String> {
    let steps = outcome.timeline.iter().filter_map(|event| match &event.what {
        Happening::Step { step, nodes, .. } => Some((*step, nodes)),
        _ => None,
    });
    let verbs: BTreeSet<_> = steps.clone().map(|(step, _)| verb(step)).collect();
    let nodes: BTreeSet<&str> = steps.flat_map(|(_, nodes)| nodes.iter().copied()).collect();
    match verbs.first()? {
        Some(verb) if verbs.len() == 1 && !nodes.is_empty() => Some(format!("{verb} {}", place(outcome, &nodes))),
        _ => Some("This scenario".into()),
    }
}

fn verb(step: &str) -> Option<&'static str> {
    match step {
        "fail" | "terminate" => Some("Losing"),
        "drain" => Some("Draining"),
        "taint" => Some("Tainting"),
        _ => None,
    }
}

/// The nodes by name, or their zone if they are all of it.
fn place(outcome: &Outcome, nodes: &BTreeSet<&str>) -> String {
    let zone = outcome.nodes.iter().find(|node| nodes.contains(node.node)).and_then(|node| node.zone);
    let is_whole = outcome.nodes.iter().all(|node| nodes.contains(node.node) == (node.zone == zone));
    match zone.filter(|_| is_whole && nodes.len() > 1) {
        Some(zone) => format!("zone {zone} ({})", count_of(nodes.len(), "node")),
        None => name_a_few(nodes),
    }
}

fn at_rest(outcome: &Outcome) -> (Tone, String) {
    let ready = outcome.pods.iter().filter(|pod| pod.ready).count();
    let running = format!(
        "{} {} on {}",
        count_of(ready, "pod"),
        agree(ready, "runs", "run"),
        count_of(outcome.nodes.len(), "node")
    );
    match outcome.trouble_before.len() {
        0 => (Tone::Good, format!("Nothing was done to the cluster. {running}.")),
        short => {
            let short = format!("{} {} short of pods", count_of(short, "workload"), agree(short, "is", "are"));
            (Tone::Wary, format!("Nothing was done to the cluster. {running}, and {short}."))
        }
    }
}
