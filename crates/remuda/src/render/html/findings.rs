//! A sweep's findings, as `told` words them, and tied to the cases that show them.

use std::collections::HashMap;

use remuda_analysis::sweep::{Casualty, Finding, Sweep};
use remuda_model::{Sym, WorkloadKey};
use serde_json::{Value, json};

use super::table::Table;
use super::{places, shares};
use crate::render::told::{self, Entry};

/// Of the entries that matter most.
const WORST_LISTED: usize = 5;

pub(super) struct Findings<'a> {
    sweep: &'a Sweep,
    place_of: HashMap<&'a str, usize>,
    /// The places of a workload's findings in one case.
    shown_by: HashMap<(Sym, WorkloadKey), Vec<usize>>,
    pub(super) commands: Table<Vec<String>>,
}

impl<'a> Findings<'a> {
    pub(super) fn of(sweep: &'a Sweep) -> Findings<'a> {
        let (mut place_of, mut shown_by) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for (place, finding) in sweep.findings.iter().enumerate() {
            place_of.insert(&*finding.id, place);
            finding
                .targets
                .iter()
                .for_each(|target| shown_by.entry((*target, finding.workload)).or_default().push(place));
        }
        Findings { sweep, place_of, shown_by, commands: Table::new() }
    }

    /// Each as its id, its workload and its cases.
    pub(super) fn rows(&self, mut workload: impl FnMut(WorkloadKey) -> usize) -> Value {
        let case_of: HashMap<Sym, usize> = self.sweep.cases.iter().map(|case| case.target).zip(0..).collect();
        let row = |finding: &Finding| {
            let cases = Vec::from_iter(finding.targets.iter().filter_map(|target| case_of.get(target)));
            json!([finding.id, workload(finding.workload), cases])
        };
        self.sweep.findings.iter().map(row).collect()
    }

    pub(super) fn sections(&mut self) -> Value {
        let sections = told::sections(self.sweep);
        let section = |section: told::Section| {
            let entries: Value = section.entries.iter().map(|entry| self.entry(entry)).collect();
            json!({"title": section.heading(), "entries": entries})
        };
        sections.into_iter().map(section).collect()
    }

    pub(super) fn worst(&self) -> Value {
        let row =
            |it: &Entry| json!([it.findings[0].id, it.verdict, it.name(), format!("{}, {}", it.harm, it.occasion)]);
        told::worst(self.sweep, WORST_LISTED).iter().map(row).collect()
    }

    /// Its findings in this case, the worst first. One whose commands name a node comes with those for this case's.
    pub(super) fn of_casualty(&mut self, harmed: &Casualty, target: Sym) -> Vec<Value> {
        let mut found = self.shown_by.remove(&(target, harmed.workload)).unwrap_or_default();
        let sweep = self.sweep;
        found.sort_by_key(|place| *sweep.findings[*place].id != *harmed.finding);
        let row = |place: usize| {
            let own = sweep.findings[place].remedy.as_ref().map(|it| (&it.commands, it.commands_for(target)));
            match own.filter(|(general, own)| *general != own) {
                Some((_, own)) => json!([place, places(&own, &mut self.commands)]),
                None => json!(place),
            }
        };
        found.into_iter().map(row).collect()
    }

    fn entry(&mut self, entry: &Entry) -> Value {
        let lead = entry.findings[0];
        let advice: Value = entry.advice.iter().map(|advice| self.advice(advice, entry)).collect();
        json!({
            "findings": Vec::from_iter(entry.findings.iter().map(|finding| self.place_of[&*finding.id])),
            "verdict": entry.verdict,
            "subject": entry.subject,
            "marks": entry.marks,
            "occasion": entry.occasion,
            "harm": entry.harm,
            "cause": entry.cause,
            "shares": shares(lead.figures.recovered_after.map_or(&[], |_| &lead.recovery)),
            // The page has its own list of all the workloads, which is never cut short.
            "details": Vec::from_iter(entry.details.iter().filter(|(label, _)| *label != "all")),
            "advice": advice,
        })
    }

    /// Its `parts` say what it asks of each finding, for a reader who is after one workload.
    fn advice(&mut self, advice: &told::Advice, entry: &Entry) -> Value {
        let part = |finding: &&Finding| {
            let remedy = finding.remedy.as_ref().filter(|it| !it.commands.is_empty())?;
            (Some(&remedy.summary) == advice.summary.as_ref()).then(|| {
                let alone = super::advice(&told::Advice::of(advice.label, &[remedy]), &mut self.commands);
                json!([self.place_of[&*finding.id], alone])
            })
        };
        let parts: Value = entry.findings.iter().filter_map(part).collect();
        let mut whole = super::advice(advice, &mut self.commands);
        whole["parts"] = parts;
        whole
    }
}
