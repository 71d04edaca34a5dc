//! The one line that answers the question.

use super::cluster_outage;
use remuda_sim::Ending;
use std::collections::BTreeSet;

use remuda_analysis::Outcome;
use remuda_analysis::outcome::{DrainEnd, PoolOutcome, Verdict, WorkloadOutcome};
use remuda_engine::Report;
use remuda_engine::capacity::PoolReport;
use remuda_engine::node_repair::RepairReport;
use remuda_model::{Cause, Span, Sym, WorkloadKey, count_of, name_a_few};
use remuda_sim::Step;
use remuda_sim::record::{Delay, Event, PodFact};
use remuda_sim::scenario::NodeStep;

use super::Tone;
use super::words::{agree, opening, short_workload};

const MOST_POOLS_NAMED: usize = 2;

/// Tells whether a workload was short of pods before any harm.
pub(super) fn troubled(outcome: &Outcome) -> impl Fn(Option<WorkloadKey>) -> bool {
    let troubled: BTreeSet<_> = outcome.trouble_before.iter().map(|before| before.workload).collect();
    move |workload| workload.is_some_and(|key| troubled.contains(&key))
}

/// A sentence of the headline.
type Remark = (Tone, String);

pub(crate) fn headline(outcome: &Outcome) -> (Tone, String) {
    let is_final = matches!(outcome.ended_by, Ending::Settled | Ending::BlockedDrain);
    let outages = outcome.cluster_outages.iter().map(|outage| (Tone::Bad, cluster_outage::sentence(outage, is_final)));
    let mut remarks: Vec<Remark> = unmet(outcome).into_iter().chain(outages).chain(remarks(outcome)).collect();
    if !outcome.never_starts.is_empty() {
        let names = name_a_few(outcome.never_starts.iter().copied().map(short_workload));
        let pods = agree(outcome.never_starts.len(), "its pods", "their pods");
        remarks.push((Tone::Bad, format!("{names} cannot start all {pods}.")));
    }
    remarks.extend(outcome.unsure.first().map(|doubt| (Tone::Wary, format!("It may end otherwise: {}.", doubt.text))));
    let worst = [Tone::Bad, Tone::Wary].into_iter().find(|worst| remarks.iter().any(|(tone, _)| tone == worst));
    let text = remarks.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join(" ");
    (worst.unwrap_or(Tone::Good), opening(outcome.narrowed_to.as_deref()) + &text)
}

/// The expectations are the scenario's own question, so one that is not met comes first.
fn unmet(outcome: &Outcome) -> Option<Remark> {
    let all = outcome.expectations.len();
    let count = |verdict| outcome.expectations.iter().filter(|it| it.result == verdict).count();
    let (tone, count, verbs) = match (count(Verdict::Fail), count(Verdict::Inconclusive)) {
        (0, 0) => return None,
        (0, unsure) => (Tone::Wary, unsure, ("may not hold", "may not hold")),
        (failed, _) => (Tone::Bad, failed, ("fails", "fail")),
    };
    let which = if all == 1 { "The expectation".into() } else { format!("{count} of {all} expectations") };
    Some((tone, format!("{which} {}.", agree(count, verbs.0, verbs.1))))
}

fn remarks(outcome: &Outcome) -> Vec<Remark> {
    let harmed: Vec<&WorkloadOutcome> = outcome.harmed().collect();
    let mut doings: Vec<Remark> =
        [drains, rolls, rules, pressure, resizes, abandoned].iter().flat_map(|remarks| remarks(outcome)).collect();
    let is_played = events(outcome).any(|event| event.step().is_some());
    if !is_played && harmed.is_empty() && doings.is_empty() && outcome.loops.is_empty() {
        return vec![at_rest(outcome)];
    }
    // A fault leads, since its harm is the question. Otherwise the question is what came of the steps.
    let fallback = if is_played { "This scenario" } else { "Left alone, the cluster" };
    let subject = fault(outcome).or_else(|| doings.is_empty().then(|| fallback.into()));
    let mut remarks = if subject.is_none() { std::mem::take(&mut doings) } else { Vec::new() };
    remarks.push(harm(outcome, subject, &harmed));
    remarks.extend(recovery(outcome, &harmed));
    remarks.extend(doings);
    remarks.extend(loose_ends(outcome, harmed.is_empty()));
    remarks
}

fn events(outcome: &Outcome) -> impl Iterator<Item = &Event> + Clone {
    outcome.timeline.iter().map(|entry| &entry.event)
}

fn reports(outcome: &Outcome) -> impl Iterator<Item = &Report> {
    events(outcome).filter_map(Event::report)
}

fn is_down(workload: &WorkloadOutcome) -> bool {
    workload.harm.as_ref().is_some_and(|harm| harm.outage)
}

fn harm(outcome: &Outcome, subject: Option<String>, harmed: &[&WorkloadOutcome]) -> Remark {
    let all = outcome.workloads.len() + outcome.lone_pods.iter().filter(|pod| !pod.is_tied_to_node()).count();
    let down = harmed.iter().filter(|workload| is_down(workload)).count();
    let short = harmed.len() - down;
    let some = |count: usize| match harmed {
        [only] => short_workload(only.workload),
        _ => format!("{count} of {}", count_of(all, "workload")),
    };
    let (go, are) = (agree(down, "goes", "go"), agree(short, "is", "are"));
    let text = match (subject, down, short) {
        (Some(subject), 0, 0) => format!("{subject} harms no workload."),
        (Some(subject), 0, _) => format!("{subject} takes nothing down, but leaves {} short of pods.", some(short)),
        (Some(subject), _, 0) => format!("{subject} takes down {}.", some(down)),
        (Some(subject), ..) => format!("{subject} takes down {}, and leaves {short} short of pods.", some(down)),
        (None, 0, 0) => "No workload is harmed.".into(),
        (None, 0, _) => format!("Nothing goes down, but {} {are} short of pods.", some(short)),
        (None, _, 0) => format!("{} {go} down.", some(down)),
        (None, ..) => format!("{} {go} down, and {short} {are} short of pods.", some(down)),
    };
    let tone = match (down, short) {
        (0, 0) => Tone::Good,
        (0, _) => Tone::Wary,
        _ => Tone::Bad,
    };
    (tone, text)
}

fn recovery(outcome: &Outcome, harmed: &[&WorkloadOutcome]) -> Option<Remark> {
    let lost = harmed.iter().filter(|workload| workload.recovered_after.is_none()).count();
    if lost > 0 {
        let who = if harmed.len() == 1 { "It".into() } else { lost.to_string() };
        return Some(match outcome.is_final() {
            true => (Tone::Bad, format!("{who} never {}.", agree(lost, "recovers", "recover"))),
            false => (Tone::Wary, format!("{who} {} not back after {}.", agree(lost, "is", "are"), outcome.ended_at)),
        });
    }
    let slowest = harmed.iter().filter_map(|workload| workload.recovered_after).max()?.0;
    let longest = harmed.iter().map(|workload| time_short(workload)).max()?;
    let text = match (harmed.len(), longest == slowest) {
        (count, true) => format!("{} back after {slowest}.", agree(count, "It is", "All are")),
        (1, false) => format!("That lasts {longest} in all."),
        (_, false) => format!("For each, that lasts at most {longest} in all."),
    };
    Some((Tone::Good, text))
}

/// Its time to recover, less the spells in which it had all its pods.
fn time_short(workload: &WorkloadOutcome) -> Span {
    let shares = workload.harm.iter().flat_map(|harm| &harm.recovery);
    Span(shares.filter(|share| share.cause != Delay::StillServing).map(|share| share.seconds.0.0).sum())
}

fn loose_ends(outcome: &Outcome, is_unharmed: bool) -> Vec<Remark> {
    let mut remarks = Vec::new();
    if !outcome.loops.is_empty() {
        let looping = name_a_few(outcome.loops.iter().map(|found| short_workload(found.workload)));
        remarks.push((Tone::Bad, format!("{looping} {} caught in a loop.", agree(outcome.loops.len(), "is", "are"))));
    }
    let waiting = outcome.pods.iter().filter(|pod| pod.message.is_some() && !pod.is_ignored);
    let troubled = troubled(outcome);
    let pending = waiting.filter(|pod| !troubled(pod.workload)).count();
    if is_unharmed && pending > 0 {
        remarks.push((Tone::Wary, format!("{} {} nowhere.", count_of(pending, "pod"), agree(pending, "fits", "fit"))));
    }
    remarks
}

fn drains(outcome: &Outcome) -> Vec<Remark> {
    let stuck = outcome.drains.iter().filter(|drain| !matches!(drain.state, DrainEnd::Completed | DrainEnd::Running));
    let of = |nodes: &[Sym]| format!("The {} of {}", agree(nodes.len(), "drain", "drains"), name_a_few(nodes));
    let stuck: Vec<Sym> = stuck.map(|drain| drain.node).collect();
    if !stuck.is_empty() {
        return vec![(Tone::Bad, format!("{} never {}.", of(&stuck), agree(stuck.len(), "completes", "complete")))];
    }
    let nodes: Vec<Sym> = outcome.drains.iter().map(|drain| drain.node).collect();
    let times: Option<Vec<Span>> = outcome.drains.iter().map(|drain| drain.took()).collect();
    match times.map(|times| times.into_iter().max()) {
        Some(None) => Vec::new(),
        Some(Some(Span::ZERO)) => {
            vec![(Tone::Good, format!("{} {} done at once.", of(&nodes), agree(nodes.len(), "is", "are")))]
        }
        Some(Some(took)) => {
            vec![(Tone::Good, format!("{} {} {took}.", of(&nodes), agree(nodes.len(), "takes", "take up to")))]
        }
        None => vec![(Tone::Wary, format!("{} {} not finished.", of(&nodes), agree(nodes.len(), "has", "have")))],
    }
}

fn rolls(outcome: &Outcome) -> Vec<Remark> {
    let remark = |pool: &PoolOutcome| {
        let roll = pool.roll.as_ref()?;
        let left = count_of(roll.nodes_left as usize, "old node");
        let (tone, end) = match (roll.took, roll.stuck.first()) {
            (Some(took), _) => (Tone::Good, format!("takes {took}")),
            (None, Some(snag)) => (Tone::Bad, format!("sticks at {}, with {left} left", snag.node)),
            (None, None) => (Tone::Wary, format!("has not finished, with {left} left")),
        };
        Some((tone, format!("The roll of pool {} {end}.", pool.pool)))
    };
    outcome.pools.iter().filter_map(remark).collect()
}

fn rules(outcome: &Outcome) -> Vec<Remark> {
    let (mut acted, mut undone, mut is_stopped) = (BTreeSet::new(), BTreeSet::new(), false);
    for report in reports(outcome) {
        match report {
            Report::Repair(RepairReport::Acted { node, .. }) => _ = acted.insert(node),
            Report::Repair(RepairReport::Undid { node, .. }) => _ = undone.insert(node),
            Report::Repair(RepairReport::Stopped { .. }) => is_stopped = true,
            Report::Repair(RepairReport::Resumed { .. }) => is_stopped = false,
            _ => {}
        }
    }
    let (tone, end) = match (acted.is_empty(), is_stopped) {
        (true, false) => return Vec::new(),
        (true, true) => return vec![(Tone::Wary, "Condition rules do nothing, since too many nodes are sick.".into())],
        (false, true) => (Tone::Wary, ", and then stop, since too many nodes are sick"),
        (false, false) => (Tone::Good, if undone == acted { ", and undo that on recovery" } else { "" }),
    };
    vec![(tone, format!("Condition rules act on {}{end}.", name_a_few(&acted)))]
}

fn pressure(outcome: &Outcome) -> Vec<Remark> {
    let evicted = |for_own_limit: bool| {
        let is_it = |cause: &Cause| matches!(cause, Cause::Pressure { is_for_own_limit, .. } if *is_for_own_limit == for_own_limit);
        let evictions =
            events(outcome).filter(|it| matches!(it, Event::Pod(_, PodFact::Leaving(why)) if is_it(&why.cause)));
        Some(evictions.count()).filter(|count| *count > 0).map(|count| count_of(count, "pod"))
    };
    let by_node = evicted(false).map(|pods| format!("Node pressure evicts {pods}."));
    let by_limit = evicted(true).map(|pods| format!("Storage limits evict {pods}."));
    by_node.into_iter().chain(by_limit).map(|remark| (Tone::Wary, remark)).collect()
}

/// A roll's surge and a replaced node are no news.
fn resizes(outcome: &Outcome) -> Vec<Remark> {
    let scaled = reports(outcome).filter_map(|report| match report {
        Report::Pool(PoolReport::ScaleUp { pool, .. } | PoolReport::ScaleDown { pool, .. }) => Some(*pool),
        _ => None,
    });
    let scaled: BTreeSet<Sym> = scaled.collect();
    if scaled.len() > MOST_POOLS_NAMED {
        return vec![(Tone::Good, format!("{} pools change in size.", scaled.len()))];
    }
    let remark = |pool: &PoolOutcome| {
        let nodes = |count: u32| count_of(count as usize, "node");
        let course = match course(pool)[..] {
            [from, to] => format!("{} from {from} to {}", if to > from { "grows" } else { "shrinks" }, nodes(to)),
            [from, peak, to] => format!("grows from {from} to {}, and shrinks to {to}", nodes(peak)),
            _ => return None,
        };
        Some((Tone::Good, format!("Pool {} {course}.", pool.pool)))
    };
    outcome.pools.iter().filter(|pool| scaled.contains(&pool.pool)).filter_map(remark).collect()
}

/// The nodes that scale-down gave up on, and that are still there.
fn abandoned(outcome: &Outcome) -> Vec<Remark> {
    let tried = reports(outcome).filter_map(|report| match report {
        Report::Pool(PoolReport::ScaleDownAbandoned { node, .. }) => Some(*node),
        _ => None,
    });
    let tried: BTreeSet<Sym> = tried.collect();
    let kept: Vec<Sym> = outcome.nodes.iter().map(|node| node.node).filter(|node| tried.contains(node)).collect();
    if kept.is_empty() {
        return Vec::new();
    }
    vec![(Tone::Wary, format!("The autoscaler gives up removing {}.", name_a_few(&kept)))]
}

/// Its size at the start, at its largest and at the end, without repeats.
pub(super) fn course(pool: &PoolOutcome) -> Vec<u32> {
    let sizes = pool.sizes.iter().map(|size| size.nodes);
    let mut course = vec![sizes.clone().next().unwrap_or(0), sizes.max().unwrap_or(0), pool.nodes];
    course.dedup();
    course
}

/// What was done to nodes, as the subject of a sentence, if that was all of one kind.
fn fault(outcome: &Outcome) -> Option<String> {
    let steps = events(outcome)
        .filter_map(Event::step)
        .filter(|taken| !matches!(taken.step, Step::OnNodes(_, NodeStep::Recover) | Step::StockOut { .. }));
    let verbs: BTreeSet<_> = steps.clone().map(|taken| taken.on_nodes().and_then(verb)).collect();
    let nodes: BTreeSet<Sym> = steps.flat_map(|taken| taken.nodes.iter().copied()).collect();
    let verb = (*verbs.first()?).filter(|_| verbs.len() == 1 && !nodes.is_empty())?;
    Some(format!("{verb} {}", place(outcome, &nodes)))
}

fn verb(step: &NodeStep) -> Option<&'static str> {
    match step {
        NodeStep::Fail { .. } | NodeStep::Terminate | NodeStep::Interrupt { .. } => Some("Losing"),
        NodeStep::Shutdown => Some("Shutting down"),
        NodeStep::Reboot { .. } => Some("Rebooting"),
        NodeStep::Taint(..) => Some("Tainting"),
        _ => None,
    }
}

/// The nodes by name, or their zone if they are all of it.
fn place(outcome: &Outcome, nodes: &BTreeSet<Sym>) -> String {
    let zone = outcome.nodes.iter().find(|node| nodes.contains(&node.node)).and_then(|node| node.zone);
    let is_whole = outcome.nodes.iter().all(|node| nodes.contains(&node.node) == (node.zone == zone));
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
    if let Some((pool, idle)) = outcome.pinned_pools.first() {
        let idle = format!("{} {} idle, but pinned by pods", count_of(*idle, "node"), agree(*idle, "is", "are"));
        return (
            Tone::Wary,
            format!("Pool {pool} cannot shrink: {idle}. `remuda explain pool/{pool}` names them. {running}."),
        );
    }
    match outcome.trouble_before.len() {
        0 => (Tone::Good, format!("Nothing was done to the cluster. {running}.")),
        short => {
            let short = format!("{} {} short of pods", count_of(short, "workload"), agree(short, "is", "are"));
            (Tone::Wary, format!("Nothing was done to the cluster. {running}, and {short}."))
        }
    }
}
