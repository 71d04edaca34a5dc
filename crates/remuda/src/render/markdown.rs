//! A sweep as a summary for a pull request or a CI job.

use std::fmt::Write;

use remuda_analysis::sweep::{Finding, Problem, Sweep};
use remuda_document::printable;
use remuda_model::shell_line;

use crate::render::text::risks;
use crate::render::text::sweep::{degraded_summary, harm, headline, occasion, promise, spare_nodes, subject};
use crate::render::text::words::short_workload;

/// Of each problem. A comment on a pull request holds only so much.
const FINDINGS_SHOWN: usize = 20;

pub(crate) fn render(sweep: &Sweep) -> String {
    let mut page = format!("## Remuda sweep\n\n**{}**\n", escape(&headline(sweep)));
    for findings in sweep.findings.chunk_by(|a, b| a.problem == b.problem) {
        let _ = write!(page, "\n### {} ({})\n\n", findings[0].problem.title(), findings.len());
        match findings[0].problem {
            Problem::Degraded => _ = writeln!(page, "{}", escape(&degraded_summary(findings))),
            _ => table(&mut page, sweep, findings),
        }
    }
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

fn table(page: &mut String, sweep: &Sweep, findings: &[Finding]) {
    let shown = &findings[..findings.len().min(FINDINGS_SHOWN)];
    page.push_str("| workload | when | harm | cause | remedy |\n| --- | --- | --- | --- | --- |\n");
    for finding in shown {
        let name = format!("{}{}", subject(finding), if finding.known { " (in the baseline)" } else { "" });
        let remedy = finding.remedy.as_ref().map(promise).unwrap_or_default();
        let unsure = finding.unsure.iter().map(|doubt| format!(". Unsure: {}", doubt.text));
        let cause = finding.cause.to_string() + &unsure.collect::<String>();
        let cells = [name, occasion(sweep, finding), harm(finding), cause, remedy];
        let _ = writeln!(page, "| {} |", cells.map(|cell| escape(&cell)).join(" | "));
    }
    if findings.len() > shown.len() {
        let _ = writeln!(page, "\n{} more are in the JSON result.", findings.len() - shown.len());
    }
    let commands: Vec<_> =
        shown.iter().flat_map(|finding| &finding.remedy).flat_map(|remedy| &remedy.commands).collect();
    if !commands.is_empty() {
        // Each line starts with the program's name, so none can close the fence.
        let lines: Vec<String> = commands.iter().map(|words| shell_line(words)).collect();
        let _ = write!(page, "\n```sh\n{}\n```\n", lines.join("\n"));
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
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        if r"\`*_[]<>|#~&@$!".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
