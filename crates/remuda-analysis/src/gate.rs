//! Whether an answer lets a check pass. Every command that can exit with 1 asks here.

use std::collections::HashSet;
use std::io::BufReader;
use std::path::Path;

use remuda_document::Diagnostic;
use remuda_model::Severity;
use serde::Deserialize;
use serde_json::error::Category;

use crate::outcome::{ExpectationOutcome, Verdict};
use crate::sweep::{Finding, Sweep};

#[derive(Clone, Copy, Debug)]
pub struct Gate {
    /// The mildest verdict that fails.
    pub threshold: Severity,
    /// An answer is taken as it is, whatever it could be at worst.
    pub allows_doubt: bool,
}

/// What a gate needs to know of an answer.
pub struct Standing {
    sure: Severity,
    at_worst: Severity,
}

impl Gate {
    pub fn for_expectations(allows_doubt: bool) -> Gate {
        Gate { threshold: Severity::Degraded, allows_doubt }
    }

    pub fn fails(self, answer: impl Into<Standing>) -> bool {
        let Standing { sure, at_worst } = answer.into();
        sure >= self.threshold || !self.allows_doubt && at_worst >= self.threshold
    }
}

impl From<&ExpectationOutcome> for Standing {
    fn from(expectation: &ExpectationOutcome) -> Standing {
        let sure = if expectation.result == Verdict::Fail { Severity::Outage } else { Severity::Safe };
        Standing { sure, at_worst: expectation.at_worst }
    }
}

impl From<&Finding> for Standing {
    fn from(finding: &Finding) -> Standing {
        let sure = if finding.known { Severity::Safe } else { finding.verdict };
        Standing { sure, at_worst: sure }
    }
}

/// The result of an earlier sweep.
#[derive(Deserialize)]
pub struct Baseline {
    findings: HashSet<Known>,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Known {
    id: String,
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
        sweep
            .findings
            .iter_mut()
            .for_each(|finding| finding.known = self.findings.contains(&Known { id: finding.id.clone() }));
    }
}
