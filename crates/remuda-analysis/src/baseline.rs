//! The result of an earlier sweep, which says what a gate already knows.

use std::collections::{HashMap, HashSet};
use std::io::BufReader;
use std::path::Path;

use remuda_document::Diagnostic;
use remuda_model::Severity;
use serde::{Deserialize, Deserializer};
use serde_json::error::Category;
use serde_json::{Value, json};

use crate::sweep::{Change, Finding, Fixed, Problem, Sweep};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Baseline {
    each: Option<Value>,
    event: Option<Value>,
    narrowed_to: Option<String>,
    findings: Vec<KnownFinding>,
    #[serde(default)]
    doubts: Vec<KnownDoubt>,
}

/// One that was cut down to its id by hand is known however bad it gets.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct KnownFinding {
    id: String,
    workload: Option<String>,
    verdict: Option<Severity>,
    down_seconds: Option<f64>,
    /// `Some(None)` is never.
    #[serde(default, deserialize_with = "given")]
    recovered_after: Option<Option<f64>>,
}

#[derive(Deserialize)]
struct KnownDoubt {
    id: String,
    worst: Option<Severity>,
}

fn given<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<f64>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Baseline, Diagnostic> {
        let refusal = |why: String| {
            Diagnostic::error(format!("cannot use {} as a baseline: {why}", path.display()))
                .hint("make one with: remuda sweep ... -o json > baseline.json")
        };
        // A large result is too much for the document reader, so it is streamed.
        let text = BufReader::new(remuda_document::open_text(path)?);
        serde_json::from_reader(text).map_err(|error| match error.classify() {
            Category::Eof => refusal(format!("it is empty or cut off at line {}", error.line().max(1))),
            Category::Syntax => refusal(format!("it is not JSON: {error}")),
            Category::Data => refusal(format!("it is not the result of a sweep: {error}")),
            Category::Io => refusal(error.to_string()),
        })
    }

    pub fn mark_known(&self, sweep: &mut Sweep) {
        let findings: HashMap<_, _> = self.findings.iter().map(|known| (&*known.id, known)).collect();
        let mut worst_before: HashMap<&str, Option<Severity>> = HashMap::new();
        for (workload, verdict) in self.findings.iter().filter_map(|it| Some((it.workload.as_deref()?, it.verdict))) {
            worst_before.entry(workload).and_modify(|worst| *worst = verdict.max(*worst)).or_insert(verdict);
        }
        for finding in &mut sweep.findings {
            let before = || worst_before.get(&*finding.workload.to_string()).copied().flatten();
            finding.change = match findings.get(&*finding.id) {
                Some(known) => known.is_milder_than(finding).then_some(Change::Worse),
                // What is left of a cured outage.
                None if finding.problem == Problem::Degraded && before() > Some(Severity::Degraded) => {
                    Some(Change::Better)
                }
                None => Some(Change::New),
            };
            finding.known = matches!(finding.change, None | Some(Change::Better));
        }
        sweep.fixed = Some(self.fixed(sweep));
        let doubts: HashMap<_, _> = self.doubts.iter().map(|known| (&known.id, known.worst)).collect();
        for doubt in &mut sweep.open_doubts {
            doubt.known = doubts.get(&doubt.id).is_some_and(|worst| worst.is_none_or(|worst| worst >= doubt.worst));
        }
    }

    /// A finding is not fixed because another question was asked, or because one as bad took its place.
    fn fixed(&self, sweep: &Sweep) -> Vec<Fixed> {
        let agrees = |then: &Option<Value>, now: Value| then.as_ref().is_none_or(|then| *then == now);
        if !(agrees(&self.each, json!(sweep.each)) && agrees(&self.event, json!(sweep.event)))
            || self.narrowed_to != sweep.narrowed_to
        {
            return Vec::new();
        }
        let ids: HashSet<&str> = sweep.findings.iter().map(|finding| &*finding.id).collect();
        let mut new: HashMap<String, Severity> = HashMap::new();
        for finding in sweep.findings.iter().filter(|finding| finding.change == Some(Change::New)) {
            let worst = new.entry(finding.workload.to_string()).or_default();
            *worst = finding.verdict.max(*worst);
        }
        let is_replaced = |known: &KnownFinding| {
            known
                .workload
                .as_ref()
                .and_then(|workload| new.get(workload))
                .is_some_and(|now| Some(*now) >= known.verdict)
        };
        let gone = self.findings.iter().filter(|known| !ids.contains(&*known.id) && !is_replaced(known));
        gone.map(|known| Fixed { id: known.id.clone() }).collect()
    }
}

impl KnownFinding {
    fn is_milder_than(&self, finding: &Finding) -> bool {
        let figures = &finding.figures;
        let is_never = figures.recovered_after.is_none() && !figures.is_cut_short;
        let down = figures.down_seconds.0.as_seconds();
        // The downtime of what never recovered tells only when its run ended.
        let has_doubled = |before: f64| self.recovered_after != Some(None) && down > before && down >= 2.0 * before;
        self.verdict.is_some_and(|verdict| verdict < finding.verdict)
            || is_never && self.recovered_after.flatten().is_some()
            || self.down_seconds.is_some_and(has_doubled)
    }
}
