//! What `explain` says of a workload, of a pool, and of a pod that was ended.

use remuda_analysis::explain::{Loss, PoolAnswer, PoolBlocker, WorkloadAnswer};
use remuda_analysis::sweep::{Fault, Finding};
use remuda_load::{Fate, FateKind};
use remuda_model::{PodKey, Severity, count_of, joined, name_a_few};

use super::brief::{Brief, Item, Part};
use super::text::Tone;
use super::text::sweep::{figures, harm, subject, tone};
use super::text::words::{agree, capital, short_workload};
use super::told::{Advice, grouped};

pub(crate) fn fate(pod: &PodKey, Fate { kind, message, container }: &Fate) -> String {
    let said = message.as_ref().map_or(".".into(), |message| format!(": {message}"));
    match (kind, container) {
        (FateKind::Evicted, _) => format!("{pod} was evicted{said}"),
        (FateKind::Preempted, _) => format!("{pod} was preempted{said}"),
        (FateKind::OomKilled, Some(name)) => format!("{pod} was OOM-killed: its container {name} ran out of memory."),
        (FateKind::OomKilled, None) => format!("{pod} was OOM-killed."),
    }
}

pub(crate) fn workload(answer: &WorkloadAnswer) -> Brief {
    let or_none = |name: Option<remuda_model::Sym>| name.map(|name| name.to_string()).unwrap_or_default();
    let pods = answer.pods.iter().map(|it| {
        let state = if it.ready {
            ""
        } else if it.node.is_some() {
            "not Ready"
        } else {
            "Pending"
        };
        (
            if it.ready { Tone::Plain } else { Tone::Wary },
            vec![it.pod.name.to_string(), or_none(it.node), or_none(it.zone), state.into()],
        )
    });
    let losses = answer.losses.iter().map(|loss| {
        let outcome = if loss.drain_hangs { "the drain never ends".into() } else { figures(&loss.figures) };
        (
            tone(loss.verdict),
            vec![
                format!("{} {}", loss.event.gerund(), loss.target),
                loss.verdict.to_string(),
                outcome,
                loss.cause.to_string(),
            ],
        )
    });
    let item = |finding: &Finding| Item {
        tone: tone(finding.verdict),
        name: subject(finding),
        occasion: finding.targets.first().map(|target| format!("without {target}")).unwrap_or_default(),
        text: harm(finding),
        details: finding
            .source
            .iter()
            .filter(|it| it.is_telling())
            .map(|source| ("where", source.to_string()))
            .collect(),
        advice: Advice::on(finding),
    };
    let exposed = answer.exposed.iter().map(|each| format!("its rules let one {each} hold too many of its pods"));
    let parts = vec![
        Part::Table { header: vec!["POD", "NODE", "ZONE", "STATE"], rows: pods.collect() },
        Part::Table { header: vec!["ON", "VERDICT", "WHAT HAPPENS", "WHY"], rows: losses.collect() },
        Part::Items {
            title: "What would help".into(),
            items: answer.findings.iter().map(item).filter(|it| !it.advice.is_empty()).collect(),
        },
        Part::Remarks { tone: Tone::Wary, label: "exposed", lines: exposed.collect() },
        Part::Remarks { tone: Tone::Wary, label: "short", lines: Vec::from_iter(answer.trouble.clone()) },
    ];
    let worst = answer.losses.first().map_or(Severity::Safe, |loss| loss.verdict);
    Brief {
        tone: if answer.serving < answer.desired { Tone::Bad } else { tone(worst) },
        headline: standing(answer),
        parts,
    }
}

fn standing(WorkloadAnswer { workload, desired, serving, pods, losses, .. }: &WorkloadAnswer) -> String {
    let [nodes, zones] = [pods.iter().flat_map(|it| it.node).collect(), pods.iter().flat_map(|it| it.zone).collect()]
        .map(|names: std::collections::BTreeSet<_>| names.len());
    let zones = if zones > 0 { format!(" in {}", count_of(zones, "zone")) } else { String::new() };
    let sentence = |applies: &dyn Fn(&Loss) -> bool, effect: &str| {
        let ways = grouped(losses.iter().filter(|loss| applies(loss)), |loss| loss.event.gerund());
        let ways: Vec<String> = ways.into_iter().map(|(gerund, all)| format!("{gerund} {}", any_of(&all))).collect();
        (!ways.is_empty()).then(|| format!(" {} {effect}.", capital(&joined(ways, "or"))))
    };
    let effects = [
        sentence(&|loss| loss.verdict == Severity::Outage, "takes it down"),
        sentence(&|loss| loss.drain_hangs && loss.event == Fault::Drain, "hangs on it"),
        sentence(&|loss| loss.verdict == Severity::Stuck && !loss.drain_hangs, "leaves it short for good"),
    ];
    let effects: String = effects.into_iter().flatten().collect();
    let effects =
        if effects.is_empty() && *serving > 0 { " It serves through the loss of any one of those." } else { &effects };
    format!(
        "{} has {serving} of {desired} pods serving, on {}{zones}.{effects}",
        short_workload(*workload),
        count_of(nodes, "node")
    )
}

pub(crate) fn pool(answer: &PoolAnswer) -> Brief {
    let PoolAnswer { pool, nodes, min, max, settles_at, pinned_nodes, blockers, .. } = answer;
    let price = answer.usd_per_hour.map(|usd| format!(", at ${usd:.2} an hour")).unwrap_or_default();
    let course = match settles_at.cmp(nodes) {
        std::cmp::Ordering::Less => format!("shrinks by itself to {settles_at}"),
        std::cmp::Ordering::Greater => format!("grows by itself to {settles_at}"),
        _ if answer.does_not_grow.is_empty() => "does not shrink".into(),
        _ => "does not grow for its pending pods".into(),
    };
    let pinned = (*pinned_nodes > 0).then(|| {
        let names = name_a_few(blockers.iter().map(|blocker| short_workload(blocker.workload)));
        format!(
            " {} {} idle, but pinned by {names}.",
            count_of(*pinned_nodes, "node"),
            agree(*pinned_nodes, "is", "are")
        )
    });
    let together = (blockers.len() > 1)
        .then(|| format!("lifting all of them frees {}", count_of(answer.nodes_freed_by_all, "node")));
    let kept = answer.kept.iter().map(|(why, nodes)| format!("{}: {why}", name_a_few(nodes)));
    let pending =
        answer.does_not_grow.iter().map(|(why, pods)| format!("it would not grow for {}: {why}", name_a_few(pods)));
    Brief {
        tone: if *pinned_nodes > 0 || !answer.does_not_grow.is_empty() { Tone::Wary } else { Tone::Good },
        headline: format!(
            "Pool {pool} has {} (from {min} to {max}){price}, and {course}.{}",
            count_of(*nodes, "node"),
            pinned.unwrap_or_default()
        ),
        parts: vec![
            Part::Table {
                header: vec!["WORKLOAD", "PINS", "IF LIFTED", "SAVES", "WHY"],
                rows: blockers.iter().map(blocker_row).collect(),
            },
            Part::Remarks { tone: Tone::Good, label: "all", lines: Vec::from_iter(together) },
            Part::Remarks { tone: Tone::Plain, label: "kept", lines: kept.collect() },
            Part::Remarks { tone: Tone::Wary, label: "pending", lines: pending.collect() },
        ],
    }
}

fn blocker_row(blocker: &PoolBlocker) -> (Tone, Vec<String>) {
    let freed =
        blocker.nodes_freed.map_or("not tried".into(), |nodes| format!("{nodes} {}", agree(nodes, "goes", "go")));
    let saved = blocker.usd_per_hour.map(|usd| format!("${usd:.2} an hour")).unwrap_or_default();
    (
        Tone::Wary,
        vec![
            short_workload(blocker.workload),
            count_of(blocker.nodes.len(), "node"),
            freed,
            saved,
            format!("its pod {}", blocker.reason),
        ],
    )
}

fn any_of(losses: &[&Loss]) -> String {
    match losses.len() {
        many @ 4.. => format!("any of {many} places"),
        _ => joined(losses.iter().map(|loss| loss.target.to_string()).collect(), "or"),
    }
}
