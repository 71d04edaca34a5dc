//! What `size` found, and its nodes as manifests.

use std::collections::BTreeMap;
use std::io::{self, Write};

use remuda_analysis::size::{KeptFor, Size, Survive};
use remuda_model::{Node, Resources, Severity, Sym, count_of, name_a_few};
use serde_json::json;

use super::brief::{Brief, Item, Part};
use super::text::Tone;
use super::text::words::{agree, short_workload};

pub(crate) fn brief(size: &Size) -> Brief {
    let is_unsure = size.unsure.iter().any(|doubt| doubt.worst >= Severity::Stuck);
    let tone = match size.is_met() {
        false => Tone::Bad,
        true if is_unsure || !size.unhelped.is_empty() => Tone::Wary,
        true => Tone::Good,
    };
    let mut headline = match size.asked_to_remove {
        Some(asked) => of_removal(size, asked, is_unsure),
        None => of_layout(size, is_unsure),
    };
    if let count @ 1.. = size.unhelped.len() {
        headline += &format!(" No layout can save {}.", count_of(count, "workload"));
    }
    let remarks = |tone, label, lines| Part::Remarks { tone, label, lines };
    let mut parts = vec![
        if size.asked_to_remove.is_some() { removals(size) } else { layout(size) },
        Part::Items { title: "Beyond the help of any layout".into(), items: unhelped(size) },
        remarks(Tone::Plain, "cost", cost(size)),
        remarks(Tone::Plain, "swept", proof(size)),
        remarks(Tone::Plain, "kept", kept(size)),
    ];
    parts.extend(Part::doubts(&size.doubts));
    Brief { tone, headline, parts }
}

fn of_layout(size: &Size, is_unsure: bool) -> String {
    let nodes = count_of(size.nodes, "node")
        + &size.usd_per_hour.map(|it| format!(" at {} an hour", usd(it))).unwrap_or_default();
    if !size.no_room.is_empty() {
        return format!(
            "No layout was found: the last one tried, {nodes}, leaves {} without room.",
            without_room(size)
        );
    }
    let (run, survive) = match is_unsure {
        true => ("may run", "survive"),
        false => (agree(size.nodes, "runs", "run"), agree(size.nodes, "survives", "survive")),
    };
    let pods = if size.unhelped.is_empty() { "every pod" } else { "the pods" };
    let survival = loss(size.survive).map(|loss| format!(" and {survive} {loss}")).unwrap_or_default();
    let today = match (size.current_nodes, size.current_usd_per_hour) {
        (Some(nodes), Some(bill)) => format!(", against {nodes} at {} today", usd(bill)),
        (Some(nodes), None) => format!(", against {nodes} today"),
        (None, _) => String::new(),
    };
    format!("{nodes} {run} {pods}{survival}{today}.")
}

fn of_removal(size: &Size, asked: usize, is_unsure: bool) -> String {
    let goal = loss(size.survive).map_or("run every pod".into(), |loss| format!("survive {loss}"));
    let saved = size.remove.iter().map(|it| it.usd_per_hour).sum::<Option<f64>>();
    let saving = saved.map(|saved| format!(", which saves {} an hour", usd(saved))).unwrap_or_default();
    let (names, can) = (name_a_few(size.remove.iter().map(|it| it.node)), if is_unsure { "may" } else { "can" });
    match size.remove.len() {
        _ if !size.no_room.is_empty() => {
            format!(
                "No node can go: the cluster does not {goal} as it is, for want of room for {}.",
                without_room(size)
            )
        }
        0 => format!("No node can go, if the rest are to {goal}."),
        count if count < asked => {
            format!("Only {count} of the {asked} nodes {can} go, if the rest are to {goal}: {names}{saving}.")
        }
        _ => format!("{names} {can} go{saving}, and the {} left {can} still {goal}.", count_of(size.nodes, "node")),
    }
}

fn loss(survive: Survive) -> Option<String> {
    (survive != Survive::None).then(|| format!("the loss of any {survive}"))
}

fn without_room(size: &Size) -> String {
    name_a_few(size.no_room.iter().copied().map(short_workload))
}

fn usd(amount: f64) -> String {
    if amount < 1.0 { format!("${amount:.3}") } else { format!("${amount:.2}") }
}

fn cell(name: Option<Sym>) -> String {
    name.unwrap_or_default().to_string()
}

fn layout(size: &Size) -> Part {
    let rows = size.layout.iter().map(|it| {
        let price = it.usd_per_hour.map(usd).unwrap_or_default();
        (Tone::Plain, vec![it.pool.to_string(), cell(it.instance_type), cell(it.zone), it.count.to_string(), price])
    });
    Part::Table { header: vec!["POOL", "TYPE", "ZONE", "NODES", "AN HOUR"], rows: rows.collect() }
}

fn removals(size: &Size) -> Part {
    let rows = size.remove.iter().map(|it| {
        let price = it.usd_per_hour.map(usd).unwrap_or_default();
        (Tone::Plain, vec![it.node.to_string(), cell(it.instance_type), cell(it.zone), price])
    });
    Part::Table { header: vec!["REMOVE", "TYPE", "ZONE", "AN HOUR"], rows: rows.collect() }
}

/// Those with one reason are folded together.
fn unhelped(size: &Size) -> Vec<Item> {
    let mut by_reason: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    size.unhelped.iter().for_each(|it| by_reason.entry(&it.message).or_default().push(short_workload(it.workload)));
    let item = |(text, names): (&str, Vec<String>)| Item {
        tone: Tone::Wary,
        name: name_a_few(names),
        occasion: String::new(),
        text: text.into(),
        details: Vec::new(),
        advice: Vec::new(),
    };
    by_reason.into_iter().map(item).collect()
}

fn cost(size: &Size) -> Vec<String> {
    let (Some(bill), true) = (size.usd_per_hour, size.no_room.is_empty()) else { return Vec::new() };
    let today = size.current_usd_per_hour.map(|today| match today - bill {
        saved if saved > 0.0 => format!("{} an hour less than today's {}", usd(saved), usd(today)),
        saved if saved < 0.0 => format!("{} an hour more than today's {}", usd(-saved), usd(today)),
        _ => format!("the same as today's {} an hour", usd(today)),
    });
    let bound = size.lower_bound_usd_per_hour.filter(|bound| *bound > 0.0 && size.asked_to_remove.is_none());
    let bound = bound
        .map(|bound| format!("{:.0}% above the lower bound of {} an hour", 100.0 * (bill / bound - 1.0), usd(bound)));
    today.into_iter().chain(bound).collect()
}

fn proof(size: &Size) -> Vec<String> {
    let cases =
        format!("each of {} was lost in turn, with no autoscaler", count_of(size.cases, &size.survive.to_string()));
    let outages = format!(
        "{} {} room again but {} down until then, which `remuda sweep` has advice for: {}",
        count_of(size.outages.len(), "workload"),
        agree(size.outages.len(), "finds", "find"),
        agree(size.outages.len(), "is", "are"),
        name_a_few(size.outages.iter().copied().map(short_workload)),
    );
    let lines = [(size.cases > 0).then_some(cases), (!size.outages.is_empty()).then_some(outages)];
    lines.into_iter().flatten().filter(|_| size.no_room.is_empty()).collect()
}

fn kept(size: &Size) -> Vec<String> {
    let mut by_reason: BTreeMap<KeptFor, Vec<Sym>> = BTreeMap::new();
    size.kept.iter().for_each(|kept| by_reason.entry(kept.reason).or_default().push(kept.node));
    let line = |(reason, nodes): (KeptFor, Vec<Sym>)| {
        let why = match reason {
            KeptFor::ControlPlane => "for the control plane",
            KeptFor::LocalVolume => "for the data on local volumes",
            KeptFor::NamedByPod => "for pods that select a node by name",
            KeptFor::Virtual => "as virtual nodes",
        };
        format!("{}, {why}", name_a_few(nodes))
    };
    by_reason.into_iter().map(line).collect()
}

pub(crate) fn write_nodes(out: &mut dyn Write, nodes: &[Node]) -> io::Result<()> {
    let amounts = |size: &Resources| json!(size.quantities().collect::<BTreeMap<_, _>>());
    for node in nodes {
        let taints = node.taints().map(|it| json!({"key": it.key, "value": it.value, "effect": it.effect.name()}));
        let manifest = json!({
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": node.name, "labels": node.labels.iter().collect::<BTreeMap<_, _>>()},
            "spec": {"taints": taints.collect::<Vec<_>>(), "unschedulable": node.cordoned},
            "status": {"capacity": amounts(&node.capacity), "allocatable": amounts(&node.allocatable)},
        });
        write!(out, "---\n{}", serde_saphyr::to_string(&manifest).map_err(io::Error::other)?)?;
    }
    Ok(())
}
