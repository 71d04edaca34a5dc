//! The words for a rehearsed upgrade: go or no-go, the plans, the blockers, and what the best plan does to workloads.

use std::collections::BTreeSet;

use remuda_analysis::upgrade::{Blocker, Crowded, Plan, Provider, State, Suffering, Upgrade};
use remuda_model::{Severity, count_of, joined, name_a_few};

use super::brief::{Brief, Item, Part};
use super::text::words::{agree, capital, opening, short_workload};
use super::text::{Tone, cluster_outage, risks};
use super::told::Advice;

pub(crate) fn brief(upgrade: &Upgrade, verbose: bool) -> Brief {
    let badness = |plan: &&Plan| (plan.state, is_unsure(plan), hurt(plan).count(), plan.took_seconds);
    let Some(best) = upgrade.plans.iter().min_by_key(badness) else {
        return Brief { tone: Tone::Plain, headline: "There is no plan.".into(), parts: Vec::new() };
    };
    let at_surge = if upgrade.plans.len() > 1 { format!(" at a surge of {}", best.surge) } else { String::new() };
    let remarks = |tone, label, lines| Part::Remarks { tone, label, lines };
    let mut parts = vec![
        plans(upgrade),
        Part::Items {
            title: "Blockers".into(),
            items: upgrade.blockers.iter().map(|it| blocker(upgrade, it)).collect(),
        },
        Part::Items { title: format!("Workloads that suffer{at_surge}"), items: hurt(best).map(suffering).collect() },
        remarks(Tone::Plain, "short", short_of_pods(best, verbose)),
        remarks(Tone::Wary, "data", data_at_risk(upgrade, best, verbose)),
        remarks(Tone::Wary, "luck", luck(upgrade)),
        remarks(Tone::Wary, "before", trouble_before(upgrade)),
        remarks(Tone::Quiet, "pools", pools(best)),
    ];
    parts.extend(Part::doubts(&upgrade.doubts));
    parts.push(remarks(Tone::Wary, "crowded", best.crowded.iter().map(crowded).collect()));
    Brief { tone: tone(best), headline: headline(upgrade, best), parts }
}

fn is_unsure(plan: &Plan) -> bool {
    plan.at_worst >= Severity::Stuck
}

fn hurt(plan: &Plan) -> impl Iterator<Item = &Suffering> {
    plan.workloads.iter().filter(|it| it.verdict > Severity::Degraded)
}

fn tone(plan: &Plan) -> Tone {
    match plan.state {
        State::Completes if hurt(plan).next().is_none() && plan.unsure.is_empty() => Tone::Good,
        State::Completes => Tone::Wary,
        _ => Tone::Bad,
    }
}

fn headline(upgrade: &Upgrade, plan: &Plan) -> String {
    let answer = match plan.state {
        State::Completes if is_unsure(plan) => "Unsure",
        State::Completes if tone(plan) == Tone::Good => "Go",
        State::Completes => "Go, with care",
        _ => "No-go",
    };
    let differ = upgrade.plans.iter().any(|other| other.state != plan.state);
    let answer =
        if differ && answer != "No-go" { format!("{answer}, at a surge of {}", plan.surge) } else { answer.into() };
    let providers = BTreeSet::from_iter(plan.pools.iter().map(|pool| pool.provider));
    let providers = joined(providers.iter().map(Provider::to_string).collect(), "and");
    let took = plan.took_seconds.map(|took| took.to_string()).unwrap_or_default();
    let node = plan.stopped_at.map(|node| format!(" at {node}")).unwrap_or_default();
    let verb = |sure, unsure| if is_unsure(plan) { unsure } else { sure };
    let end = match plan.state {
        State::Completes => format!("{} in {took}", verb("completes", "may complete")),
        State::Forced => format!("{} only by force, in {took}", verb("ends", "may end")),
        State::Fails => format!("{}{node}, after {took}", verb("fails", "may fail")),
        State::Hangs => format!("{}{node}", verb("hangs", "may hang")),
    };
    let mut sentences =
        vec![format!("{answer}: the upgrade of {} by {providers} {end}.", count_of(upgrade.nodes, "node"))];
    sentences.extend(plan.cluster_outages.iter().map(|outage| cluster_outage::sentence(outage, true)));
    if let (count @ 1.., false) = (upgrade.blockers.len(), plan.state == State::Completes) {
        sentences.push(format!("It has {}.", count_of(count, "blocker")));
    }
    sentences.extend(harm(upgrade, plan));
    sentences.extend(plan.unsure.first().map(|doubt| format!("That is unsure: {}.", doubt.text)));
    sentences.join(" ")
}

fn harm(upgrade: &Upgrade, plan: &Plan) -> Option<String> {
    let (back, lost): (Vec<&Suffering>, Vec<_>) = hurt(plan).partition(|it| it.recovers);
    let clause = |count: usize, one, many| {
        (count > 0).then(|| format!("{} {}", count_of(count, "workload"), agree(count, one, many)))
    };
    let clauses = [
        clause(lost.len(), "never gets its pods back", "never get their pods back"),
        clause(back.len(), "goes down for a while", "go down for a while"),
    ];
    let words = match joined(clauses.into_iter().flatten().collect(), "and") {
        words if !words.is_empty() => words,
        _ if plan.state != State::Completes && upgrade.narrowed_to.is_none() => return None,
        _ => "no workload goes down".into(),
    };
    Some(format!("{}.", capital(&(opening(upgrade.narrowed_to.as_deref()) + &words))))
}

fn plans(upgrade: &Upgrade) -> Part {
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".into());
    let row = |plan: &Plan| {
        let cells = vec![
            plan.surge.clone(),
            plan.state.to_string(),
            or_dash(plan.took_seconds.map(|took| took.to_string())),
            format!("{} of {}", plan.nodes_replaced, upgrade.nodes),
            plan.peak_nodes.to_string(),
            or_dash(plan.extra_usd.map(|usd| format!("${usd:.2}"))),
            hurt(plan).count().to_string(),
        ];
        (tone(plan), cells)
    };
    let header = vec!["SURGE", "STATE", "TIME", "REPLACED", "PEAK NODES", "EXTRA COST", "WORKLOADS HURT"];
    Part::Table { header, rows: upgrade.plans.iter().map(row).collect() }
}

fn blocker(upgrade: &Upgrade, blocker: &Blocker) -> Item {
    let subject =
        blocker.workload.map(short_workload).into_iter().chain(blocker.budget.map(|it| format!("budget {it}")));
    let name = Some(subject.collect::<Vec<_>>().join(", ")).filter(|name| !name.is_empty());
    let (provider, timeout) = (blocker.provider, blocker.drain_timeout_seconds);
    let after = timeout.map(|timeout| format!(" after {timeout}")).unwrap_or_default();
    let end = match blocker.state {
        State::Forced => format!("{provider} forces it{after}"),
        State::Fails => format!("{provider} gives up{after}"),
        State::Hangs | State::Completes => format!("{provider} waits for ever"),
    };
    let is_of_some = blocker.surges.len() < upgrade.plans.len();
    let surges = is_of_some.then(|| format!(", at a surge of {}", joined(blocker.surges.clone(), "or")));
    let tried = blocker.remedy.iter().map(|remedy| Advice::of(if remedy.cures { "fix" } else { "ease" }, &[remedy]));
    Item {
        tone: Tone::Bad,
        name: name.unwrap_or_else(|| provider.to_string()),
        occasion: format!("on {}{}", name_a_few(&blocker.nodes), surges.unwrap_or_default()),
        text: format!("{end}: {}", blocker.message),
        details: Vec::new(),
        advice: tried.chain(blocker.decision.as_deref().map(Advice::decide)).collect(),
    }
}

fn suffering(it: &Suffering) -> Item {
    let how_long = match it.recovers {
        true => format!("down for {}", it.down_seconds),
        false => "and never has all its pods again".into(),
    };
    let cause = it.cause.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default();
    Item {
        tone: Tone::Bad,
        name: short_workload(it.workload),
        occasion: String::new(),
        text: format!("{} of {} serving, {how_long}{cause}", it.min_serving, it.desired),
        details: Vec::new(),
        advice: it.decision.as_deref().map(Advice::decide).into_iter().collect(),
    }
}

fn short_of_pods(plan: &Plan, verbose: bool) -> Vec<String> {
    let short = plan.workloads.iter().filter(|it| it.verdict <= Severity::Degraded);
    let mut short: Vec<&Suffering> = short.collect();
    short.sort_by_key(|it| u64::from(it.min_serving) * 1000 / u64::from(it.desired.max(1)));
    let each = short.iter().map(|it| format!("{} ({} of {})", short_workload(it.workload), it.min_serving, it.desired));
    match short.len() {
        0 => Vec::new(),
        _ if verbose => each.collect(),
        count => vec![format!("{} {} short of pods for a while", name_a_few(each), agree(count, "is", "are"))],
    }
}

fn data_at_risk(upgrade: &Upgrade, plan: &Plan, verbose: bool) -> Vec<String> {
    let uses_kubectl = plan.pools.iter().any(|pool| pool.provider == Provider::Kubectl);
    let refusal = risks::refusal_by_kubectl(&upgrade.data_at_risk).filter(|_| uses_kubectl);
    risks::volumes(&upgrade.data_at_risk, verbose).into_iter().chain(refusal).collect()
}

fn luck(upgrade: &Upgrade) -> Vec<String> {
    let (count, names) =
        (upgrade.exposed.len(), name_a_few(upgrade.exposed.iter().map(|it| short_workload(it.workload))));
    let (stay, their) = (agree(count, "stays", "stay"), agree(count, "its", "their"));
    let why = format!("no budget or spread rule keeps one drain from taking too many of {their} pods");
    Vec::from_iter((count > 0).then(|| format!("{names} {stay} up only by luck: {why}")))
}

fn trouble_before(upgrade: &Upgrade) -> Vec<String> {
    let line = |it: &remuda_analysis::outcome::TroubleBefore| {
        format!("{} has {} of {} serving: {}", short_workload(it.workload), it.serving, it.desired, it.reason.message)
    };
    upgrade.trouble_before.iter().map(line).collect()
}

/// Only where there are several, in the order in which they go.
fn pools(plan: &Plan) -> Vec<String> {
    let each = plan.pools.iter().filter(|_| plan.pools.len() > 1);
    each.map(|it| format!("{}: {} by {}, at a surge of {}", it.pool, count_of(it.nodes, "node"), it.provider, it.surge))
        .collect()
}

fn crowded(it: &Crowded) -> String {
    let share =
        if it.pods == it.serving { format!("all {}", it.pods) } else { format!("{} of its {}", it.pods, it.serving) };
    let before = if it.was_before { ", as crowded as it was before" } else { "" };
    format!("{} is left with {share} pods on the {} {}{before}", short_workload(it.workload), it.each, it.target)
}
