//! What a change does, for a terminal or a pull request.

use remuda_analysis::diff::{BothSides, Diff, Difference, Rollout, RolloutState};
use remuda_analysis::sweep::{Change, Problem};
use remuda_model::{Severity, count_of, joined, name_a_few};

use super::brief::{Brief, Item, Part};
use super::text::Tone;
use super::text::sweep::{harm, subject, tone};
use super::text::words::{agree, short_workload};
use super::told::{Advice, grouped};

/// One problem of one workload, in each sweep that shows it.
type Told<'a> = Vec<&'a Difference>;

pub(crate) fn brief(diff: &Diff, is_failing: bool) -> Brief {
    let told = grouped(diff.findings.iter(), |it| (it.finding.workload, it.finding.problem, it.is_regression()));
    let (worse, better): (Vec<Told>, Vec<Told>) =
        told.into_iter().map(|(_, told)| told).partition(|it| it[0].is_regression());
    let is_grave = |told: &Told| told[0].finding.verdict > Severity::Degraded;
    let ((grave, mild), better): ((Vec<_>, Vec<_>), Vec<_>) =
        (worse.into_iter().partition(is_grave), better.into_iter().filter(is_grave).collect());
    let (stuck, completed): (Vec<&Rollout>, Vec<_>) =
        diff.rollouts.iter().partition(|it| it.state == RolloutState::Stuck);
    // That it stays down is part of its outage.
    let is_down =
        |key| grave.iter().any(|it| (it[0].finding.workload, it[0].finding.problem) == (key, Problem::Outage));
    let is_news =
        |told: &&Told| told[0].finding.problem != Problem::NeverRecovers || !is_down(told[0].finding.workload);
    let is_told = |told: &&Told| grave.iter().all(|other| other[0].finding.workload != told[0].finding.workload);
    let remarks = |tone, label, lines: Vec<String>| Part::Remarks { tone, label, lines };
    let mut parts = vec![
        Part::Items { title: "Rollouts that never end".into(), items: stuck.iter().copied().map(stuck_item).collect() },
        Part::Items { title: "New or worse".into(), items: grave.iter().filter(is_news).map(item).collect() },
        remarks(Tone::Good, "fixed", better.iter().map(improvement).collect()),
        remarks(Tone::Wary, "exposed", exposed(diff, Change::New, "no rule keeps its pods from sharing a")),
        remarks(Tone::Good, "spread", exposed(diff, Change::Fixed, "its pods can no longer all share a")),
        remarks(
            Tone::Wary,
            "down",
            completed
                .iter()
                .filter(|it| it.down_seconds.0.0 > 0)
                .map(|it| format!("{} is down for {} while it rolls out", short_workload(it.workload), it.down_seconds))
                .collect(),
        ),
        remarks(Tone::Quiet, "minor", mild.iter().filter(is_told).map(minor).collect()),
        remarks(Tone::Plain, "rollout", Vec::from_iter(rollouts(&completed))),
    ];
    parts.extend(Part::doubts(&diff.doubts));
    let is_wary =
        !grave.is_empty() || !diff.open_doubts.is_empty() || diff.exposed.iter().any(|it| it.change == Change::New);
    let tone = if is_failing {
        Tone::Bad
    } else if is_wary {
        Tone::Wary
    } else {
        Tone::Good
    };
    Brief { tone, headline: headline(diff, &stuck, &grave, &better), parts }
}

fn headline(diff: &Diff, stuck: &[&Rollout], grave: &[Told], better: &[Told]) -> String {
    let names = |told: &[Told]| {
        name_a_few(grouped(told.iter(), |it| it[0].finding.workload).into_iter().map(|(key, _)| short_workload(key)))
    };
    let harms = [
        (!stuck.is_empty()).then(|| {
            format!("never finishes rolling out {}", name_a_few(stuck.iter().map(|it| short_workload(it.workload))))
        }),
        (!grave.is_empty()).then(|| format!("weakens {}", names(grave))),
    ];
    let harms: Vec<String> = harms.into_iter().flatten().collect();
    let exposed = grouped(diff.exposed.iter().filter(|it| it.change == Change::New), |it| it.workload).len();
    let answer = match diff.open_doubts.first() {
        _ if !harms.is_empty() => format!("Not safe: this change {}.", joined(harms, "and")),
        Some(doubt) => format!("Unsure: no harm shows, but {}.", doubt.message),
        None if diff.objects_changed == 0 => return "Safe: nothing changes that bears on resilience or cost.".into(),
        None if exposed > 0 => format!(
            "Safe for now: no failure does more harm, but {} {} only by luck.",
            count_of(exposed, "workload"),
            agree(exposed, "survives", "survive")
        ),
        None => "Safe: this change adds no weak spot.".into(),
    };
    let gain = if better.is_empty() { String::new() } else { format!(" It strengthens {}.", names(better)) };
    let cost = if diff.nodes.after == 0 { String::new() } else { format!(" {}", cost(diff)) };
    format!("{answer}{gain}{cost}")
}

fn cost(diff: &Diff) -> String {
    let BothSides { before, after } = diff.nodes;
    let nodes =
        if before == after { count_of(after, "node") } else { format!("{before} to {}", count_of(after, "node")) };
    match (diff.usd_per_hour.before, diff.usd_per_hour.after) {
        (Some(before), Some(after)) if before == after => format!("The cost stays ${after:.2} an hour, on {nodes}."),
        (Some(before), Some(after)) => {
            format!("The cost goes from ${before:.2} to ${after:.2} an hour, and from {nodes}.")
        }
        _ if before == after => format!("It stays on {nodes}."),
        _ => format!("It goes from {nodes}."),
    }
}

/// `on losing a node or a zone, or draining a node`.
fn occasion(told: &Told) -> String {
    let ways = grouped(told.iter(), |it| it.event.gerund()).into_iter().map(|(gerund, cases)| {
        format!(
            "{gerund} {}",
            joined(
                grouped(cases.into_iter(), |it| format!("a {}", it.each)).into_iter().map(|it| it.0).collect(),
                "or"
            )
        )
    });
    let place = if told.iter().all(|it| it.finding.at_worst_placement) { ", at its worst placement" } else { "" };
    match told[0].finding.problem {
        Problem::NeverStarts => "with no failure at all".into(),
        _ => format!("on {}{place}", ways.collect::<Vec<_>>().join(", or ")),
    }
}

fn item(told: &Told) -> Item {
    let finding = &told[0].finding;
    let marks = [
        (finding.change == Some(Change::Worse)).then(|| " (worse)".into()),
        finding.accepted.as_ref().map(|why| format!(" (accepted: {why})")),
    ];
    let source = finding.source.iter().filter(|source| source.is_telling()).map(|source| ("where", source.to_string()));
    let advised = told.iter().map(|it| &it.finding).find(|it| it.remedy.is_some()).unwrap_or(finding);
    Item {
        tone: tone(finding.verdict),
        name: subject(finding) + &marks.into_iter().flatten().collect::<String>(),
        occasion: occasion(told),
        text: format!("{}: {}", harm(finding), finding.cause),
        details: source.chain(finding.unsure.iter().map(|doubt| ("unsure", doubt.text.clone()))).collect(),
        advice: Advice::on(advised),
    }
}

fn stuck_item(rollout: &Rollout) -> Item {
    let (name, text) = (short_workload(rollout.workload), rollout.message.clone().unwrap_or_default());
    Item { tone: Tone::Bad, name, occasion: String::new(), text, details: Vec::new(), advice: Vec::new() }
}

fn improvement(told: &Told) -> String {
    let finding = &told[0].finding;
    let gain = match finding.problem {
        _ if finding.change == Some(Change::Better) => &format!("fares better ({})", harm(finding)),
        Problem::NeverStarts => return format!("{} now starts", subject(finding)),
        Problem::Outage => "no longer goes down",
        Problem::DrainHangs => "no longer holds up the drain",
        _ => "now gets its pods back",
    };
    format!("{} {gain} {}", subject(finding), occasion(told))
}

fn minor(told: &Told) -> String {
    let broken = if told[0].finding.problem == Problem::BudgetBroken { "the budget breaks, with " } else { "" };
    format!("{} {}: {broken}{}", subject(&told[0].finding), occasion(told), harm(&told[0].finding))
}

fn exposed(diff: &Diff, change: Change, words: &str) -> Vec<String> {
    let workloads = grouped(diff.exposed.iter().filter(|it| it.change == change), |it| it.workload).into_iter();
    let places = |all: Vec<&remuda_analysis::diff::ExposureChange>| {
        joined(all.iter().map(|it| it.each.to_string()).collect(), "or")
    };
    workloads.map(|(key, all)| format!("{}: {words} {}", short_workload(key), places(all))).collect()
}

fn rollouts(completed: &[&Rollout]) -> Option<String> {
    let longest = completed.iter().filter_map(|rollout| rollout.seconds).max()?;
    let names = name_a_few(completed.iter().map(|rollout| short_workload(rollout.workload)));
    Some(format!("{names} {} within {longest}", agree(completed.len(), "completes", "complete")))
}
