//! A sweep as SARIF 2.1.0, so that its findings show on the lines of a pull request.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use remuda_analysis::sweep::{Change, Finding, Problem, Sweep};
use remuda_model::{Severity, Source};
use serde_json::{Value, json};

use super::told::{Entry, grouped};

const IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// With the findings that are at least `mildest`, and any broken budget.
pub(crate) fn render(sweep: &Sweep, mildest: Severity) -> Value {
    let shown = || sweep.findings.iter().filter(|it| it.verdict >= mildest || it.problem == Problem::BudgetBroken);
    let rule = |(problem, _): (Problem, _)| json!({"id": problem, "shortDescription": {"text": problem.title()}});
    let rules: Value = grouped(shown(), |finding| finding.problem).into_iter().map(rule).collect();
    let doubts = grouped(sweep.open_doubts.iter(), |doubt| &doubt.message).into_iter();
    let doubts: Value = doubts.map(|(text, _)| json!({"level": "warning", "message": message(text)})).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Remuda", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": doubts}],
            "results": shown().map(|finding| result(sweep, finding)).collect::<Value>(),
        }],
    })
}

fn result(sweep: &Sweep, finding: &Finding) -> Value {
    let entry = Entry::alone(sweep, finding);
    let first = format!("{}, {}: {}: {}", entry.name(), entry.occasion, entry.harm, entry.cause);
    let mut location = json!({"logicalLocations": [{"fullyQualifiedName": finding.workload, "kind": "resource"}]});
    if let Some(place) = finding.source.as_ref().and_then(place) {
        location["physicalLocation"] = place;
    }
    let mut result = json!({
        "ruleId": finding.problem,
        "level": if finding.verdict > Severity::Degraded { "error" } else { "warning" },
        "message": message(&[first].into_iter().chain(entry.lines()).collect::<Vec<_>>().join("\n")),
        "locations": [location],
        "partialFingerprints": {"finding/v1": finding.id},
    });
    if sweep.fixed.is_some() {
        let state = finding.change.map_or("unchanged", |change| if change == Change::New { "new" } else { "updated" });
        result["baselineState"] = state.into();
    }
    if let Some(reason) = &finding.accepted {
        result["suppressions"] = json!([{"kind": "external", "justification": reason}]);
    }
    result
}

/// What was piped in from Helm has no file but its template, whose lines are not those that were read.
fn place(source: &Source) -> Option<Value> {
    let (path, line) = if source.is_file() { (&*source.file, source.line) } else { (source.template.as_deref()?, 1) };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(path.trim_start_matches("./"), IN_A_PATH));
    Some(json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line}}))
}

/// In a message, brackets make a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]")})
}
