//! The page of a sweep.

use crate::render::text::cluster_outage;
use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, Write};
use std::sync::Arc;

use remuda_analysis::sweep::{Case, Each, Fault, Finding, Sweep};
use remuda_model::{CommandLine, Severity, WorkloadKey, name_a_few, shell_line};
use serde_json::{Value, json};

use super::{Report, listing, shares};
use crate::render::text::Page;
use crate::render::text::sweep::{figures, harm, headline, headline_tone, promise, render, spare_nodes, subject};
use crate::render::text::words::short_workload;

/// Of each problem. The cases still name every workload.
const FINDINGS_KEPT: usize = 500;

/// Thousands of cases name the same few things, so each is written once and then known by its place.
struct Table<T> {
    places: HashMap<T, usize>,
    rows: Vec<Value>,
}

impl<T: Eq + Hash> Table<T> {
    fn new() -> Table<T> {
        Table { places: HashMap::new(), rows: Vec::new() }
    }

    fn place(&mut self, key: T, row: impl FnOnce(&T) -> Value) -> usize {
        *self.places.entry(key).or_insert_with_key(|key| {
            self.rows.push(row(key));
            self.rows.len() - 1
        })
    }
}

/// A workload's verdict, figures, cause and remedy.
type Fate = (Severity, String, Arc<str>, Option<Arc<str>>);

pub(crate) fn write_sweep(out: &mut dyn Write, sweep: &Sweep) -> io::Result<()> {
    let mut text = Page::new(false);
    render(&mut text, sweep);
    let (mut workloads, mut fates) = (Table::new(), Table::new());
    let cases: Value = sweep.cases.iter().map(|found| case(sweep, found, &mut workloads, &mut fates)).collect();
    let problems = sweep.findings.chunk_by(|a, b| a.problem == b.problem).map(|findings| {
        json!({
            "title": findings[0].problem.title(),
            "verdict": findings[0].verdict,
            "findings": listing(findings.iter(), FINDINGS_KEPT, |found| finding(sweep, found)),
        })
    });
    let data = json!({
        "each": sweep.each,
        "gerund": sweep.event.gerund(),
        "cases": cases,
        "workloads": workloads.rows,
        "fates": fates.rows,
        "problems": problems.collect::<Value>(),
    });
    let tone = headline_tone(sweep);
    Report { origin: "sweep", tone, headline: &headline(sweep), text: &text, script: include_str!("sweep.js"), data }
        .write(out)
}

fn case(sweep: &Sweep, case: &Case, workloads: &mut Table<WorkloadKey>, fates: &mut Table<Fate>) -> Value {
    let casualties = case.workloads.iter().map(|harmed| {
        let fate = (harmed.verdict, figures(&harmed.figures), harmed.cause.clone(), harmed.remedy.clone());
        let workload = workloads.place(harmed.workload, |key| short_workload(*key).into());
        json!([workload, fates.place(fate, |fate| json!(fate))])
    });
    let casualties: Value = casualties.collect();
    json!([case.target, case.zone, case.verdict, case.nodes, casualties, notes(sweep, case), replay(sweep, case)])
}

fn notes(sweep: &Sweep, case: &Case) -> Vec<String> {
    let homeless = || {
        let pods = remuda_model::count_of(case.homeless_pods, "pod");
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

fn finding(sweep: &Sweep, finding: &Finding) -> Value {
    let remedy = finding.remedy.as_ref().map(|remedy| {
        let commands: Vec<String> = remedy.commands.iter().map(|words| shell_line(words)).collect();
        json!({"cures": remedy.cures, "promise": promise(remedy), "commands": commands})
    });
    json!({
        "name": subject(finding),
        "known": finding.known,
        "occasion": crate::render::told::Entry::alone(sweep, finding).occasion,
        "worst": finding.targets.first(),
        "harm": harm(finding),
        "cause": finding.cause,
        "recoveryShares": shares(finding.figures.recovered_after.map_or(&[], |_| &finding.recovery)),
        "remedy": remedy,
    })
}
