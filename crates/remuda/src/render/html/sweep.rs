//! The page of a sweep.

use std::collections::HashMap;
use std::io::{self, Write};

use remuda_analysis::Setup;
use remuda_analysis::sweep::{Case, Casualty, Each, Fault, Sweep};
use remuda_model::{Cluster, CommandLine, Sym, WorkloadKey, count_of, name_a_few, shell_line};
use serde_json::{Value, json};

use super::Report;
use super::findings::Findings;
use super::table::Table;
use crate::origin::Origin;
use crate::render::text::sweep::{figures, headline, headline_tone, render, spare_nodes};
use crate::render::text::words::short_workload;
use crate::render::text::{Page, cluster_outage};
use crate::render::told;

pub(crate) fn write_sweep(out: &mut dyn Write, origin: &Origin, setup: &Setup, sweep: &Sweep) -> io::Result<()> {
    let mut text = Page::new(false);
    render(&mut text, sweep);
    let cluster = &setup.loaded.cluster;
    let (mut names, mut fates, mut findings) = (Table::new(), Table::new(), Findings::of(sweep));
    let mut workload = |key: WorkloadKey| names.place(key, |key| short_workload(*key).into());
    let mut members = members(cluster, sweep.each);
    let case = |case: &Case| {
        let casualty = |harmed: &Casualty| {
            let fate = fates.place((harmed.verdict, figures(&harmed.figures), harmed.cause.clone()), |it| json!(it));
            json!([workload(harmed.workload), fate, findings.of_casualty(harmed, case.target)])
        };
        let casualties: Value = case.workloads.iter().map(casualty).collect();
        let (notes, replay) = (notes(sweep, case), replay(sweep, case));
        let members = members.remove(&case.target).unwrap_or_default();
        json!([case.target, case.zone, case.verdict, case.nodes, casualties, notes, replay, members, case.drain_hangs])
    };
    let cases: Value = sweep.cases.iter().map(case).collect();
    let (rows, sections) = (findings.rows(&mut workload), findings.sections());
    // Without the unharmed, a search for one would find another whose name is longer.
    reported(setup).for_each(|key| _ = workload(key));
    let data = json!({
        "each": sweep.each.to_string(),
        "gerund": sweep.event.gerund(),
        "simulate": shell_line(&[&["remuda".into(), "simulate".into()], &origin.input_flags[..]].concat()),
        "readsStdin": origin.reads_stdin,
        "againstBaseline": told::against_baseline(sweep),
        "cases": cases,
        "findings": rows,
        "sections": sections,
        "worst": findings.worst(),
        "workloads": names.rows,
        "fates": fates.rows,
        "commands": findings.commands.rows,
    });
    let (nodes, workloads) = (count_of(cluster.node_count(), "node"), count_of(sweep.workloads_judged, "workload"));
    Report {
        title: "sweep",
        origin,
        narrowed_to: sweep.narrowed_to.as_deref(),
        size: format!("{nodes}, with {workloads} judged"),
        tone: headline_tone(sweep),
        headline: &headline(sweep),
        text: &text,
        script: concat!(include_str!("cases.js"), include_str!("findings.js"), include_str!("sweep.js")),
        data,
    }
    .write(out)
}

/// The topmost workloads that `-n` and `-l` leave.
fn reported(Setup { loaded, filter, .. }: &Setup) -> impl Iterator<Item = WorkloadKey> {
    let tops = loaded.cluster.workloads().filter(|(id, _)| loaded.cluster.top_owner(*id) == *id);
    tops.filter(|(_, it)| filter.admits(it.key, Some(it), None)).map(|(_, it)| it.key)
}

/// The nodes of each zone or pool, so that a search for one finds its case.
fn members(cluster: &Cluster, each: Each) -> HashMap<Sym, Vec<Sym>> {
    let mut members: HashMap<Sym, Vec<Sym>> = HashMap::new();
    for (_, node) in cluster.nodes() {
        let target = if each == Each::Zone { node.zone() } else { node.pool.filter(|_| each == Each::Pool) };
        if let Some(target) = target {
            members.entry(target).or_default().push(node.name);
        }
    }
    members
}

fn notes(sweep: &Sweep, case: &Case) -> Vec<String> {
    let homeless = || {
        let pods = count_of(case.homeless_pods, "pod");
        (case.homeless_pods > 0).then(|| format!("it leaves {pods} with nowhere to go"))
    };
    let budgets = (!case.broken_budgets.is_empty()).then(|| name_a_few(&case.broken_budgets));
    let notes = [
        case.drained_after.map(|took| format!("the drain completes in {took}")),
        budgets.map(|budgets| format!("budgets that break: {budgets}")),
        spare_nodes(sweep, case).or_else(homeless),
    ];
    let outages = case.cluster_outages.iter().map(|outage| cluster_outage::sentence(outage, !case.is_cut_short));
    outages
        .chain(notes.into_iter().flatten())
        .chain(case.unsure.iter().map(|doubt| format!("unsure: {}", doubt.text)))
        .collect()
}

/// The flags with which `simulate` gives this case, where it has such flags.
fn replay(sweep: &Sweep, case: &Case) -> Option<String> {
    let flag = match (sweep.event, sweep.each) {
        _ if case.at_worst_placement => return None,
        (Fault::Fail, Each::Node) => "--fail",
        (Fault::Fail, Each::Zone) => "--fail-zone",
        (Fault::Drain, Each::Node) => "--drain",
        _ => return None,
    };
    Some(CommandLine::default().option(flag, &case.target).option("--seed", &case.seed.to_string()).line())
}
