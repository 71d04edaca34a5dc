//! A sweep as a summary for a pull request or a CI job.

use std::fmt::Write;

use remuda_analysis::sweep::Sweep;
use remuda_document::printable;
use remuda_model::shell_line;

use super::told::{self, Entry, grouped};
use crate::render::text::risks;
use crate::render::text::sweep::{degraded_summary, headline, spare_nodes};
use crate::render::text::words::short_workload;

/// Of each section. A comment on a pull request holds only so much.
const FINDINGS_SHOWN: usize = 20;
const WORST_LISTED: usize = 5;

pub(crate) fn render(sweep: &Sweep) -> String {
    let mut page = format!("## Remuda sweep\n\n**{}**\n", escape(&headline(sweep)));
    told::against_baseline(sweep).iter().for_each(|line| _ = write!(page, "\n{line}\n"));
    let worst = told::worst(sweep, WORST_LISTED);
    for (nth, entry) in worst.iter().enumerate().filter(|_| worst.len() > 2) {
        let line = escape(&format!("{}: {}, {}", entry.name(), entry.harm, entry.occasion));
        let _ = writeln!(page, "{}{}. {line}", if nth == 0 { "\n" } else { "" }, nth + 1);
    }
    for section in told::sections(sweep) {
        let _ = write!(page, "\n### {}\n", escape(&section.heading()));
        let (passing, lasting): (Vec<_>, Vec<_>) = section.entries.iter().partition(|entry| entry.is_passing());
        if !lasting.is_empty() {
            table(&mut page, &lasting);
        }
        if !passing.is_empty() {
            let findings = passing.iter().flat_map(|entry| entry.leads.iter().copied());
            let _ = write!(page, "\n{}\n", escape(&degraded_summary(findings)));
        }
    }
    list(&mut page, "Fixed", told::fixed(sweep).into_iter());
    list(&mut page, "Spare nodes", sweep.cases.iter().filter_map(|case| spare_nodes(sweep, case)));
    list(&mut page, "Exposed", risks::exposed(sweep, false).into_iter());
    list(&mut page, "Data at risk", risks::data_at_risk(sweep, false).into_iter().chain(risks::drain_refusal(sweep)));
    let trouble = sweep.trouble_before.iter();
    list(
        &mut page,
        "Trouble from before",
        trouble.map(|was| format!("{}: {}", short_workload(was.workload), was.reason.message)),
    );
    list(&mut page, "Not modelled", sweep.doubts.unmodelled());
    list(&mut page, "Assumptions", sweep.doubts.assumptions());
    page
}

fn table(page: &mut String, entries: &[&Entry]) {
    let shown = &entries[..entries.len().min(FINDINGS_SHOWN)];
    page.push_str("\n| workload | when | harm | cause | advice |\n| --- | --- | --- | --- | --- |\n");
    let labelled = |label: &str, text: &str| format!("**{label}** {}", escape(text));
    for entry in shown {
        let details = entry.details.iter().map(|(label, text)| labelled(label, text));
        let cause: Vec<String> = [escape(&entry.cause)].into_iter().chain(details).collect();
        let advice: Vec<String> = entry.advice.iter().map(|advice| labelled(advice.label, &advice.text)).collect();
        let cells = [
            escape(&entry.name()),
            escape(&entry.occasion),
            escape(&entry.harm),
            cause.join("<br>"),
            advice.join("<br>"),
        ];
        let _ = writeln!(page, "| {} |", cells.join(" | "));
    }
    if entries.len() > shown.len() {
        let _ = writeln!(page, "\n{} more are in the JSON result.", entries.len() - shown.len());
    }
    let advice = || shown.iter().flat_map(|entry| &entry.advice);
    let commands =
        grouped(advice().flat_map(|advice| advice.commands.iter().take(FINDINGS_SHOWN)), |words| shell_line(words));
    fenced(page, "sh", &commands.into_iter().map(|(line, _)| line + "\n").collect::<String>());
    fenced(page, "yaml", &advice().filter_map(|advice| advice.yaml.as_deref()).collect::<Vec<_>>().join("---\n"));
}

/// The fence is longer than all the backticks within, so that none can close it.
pub(super) fn fenced(page: &mut String, language: &str, lines: &str) {
    let fence = "`".repeat(lines.split(|character| character != '`').map(str::len).fold(2, usize::max) + 1);
    if !lines.is_empty() {
        let _ = write!(page, "\n{fence}{language}\n{lines}{fence}\n");
    }
}

fn list(page: &mut String, title: &str, items: impl Iterator<Item = String>) {
    let items: Vec<String> = items.collect();
    if !items.is_empty() {
        let _ = write!(page, "\n### {title}\n\n");
        items.iter().take(FINDINGS_SHOWN).for_each(|item| _ = writeln!(page, "- {}", escape(item)));
        if items.len() > FINDINGS_SHOWN {
            let _ = writeln!(page, "- and {} more", items.len() - FINDINGS_SHOWN);
        }
    }
}

/// Keeps names from becoming links, markup, mentions or new cells.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        if r"\`*_[]<>|#~&@$!".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
