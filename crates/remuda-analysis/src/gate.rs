//! Whether an answer lets a check pass. Every command that can exit with 1 asks here.

use remuda_document::Diagnostic;
use remuda_model::{Doubt, Severity};

use crate::diff::Difference;
use crate::outcome::{ExpectationOutcome, Verdict};
use crate::sweep::{Finding, OpenDoubt, Sweep};
use crate::upgrade::{Plan, State};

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

    /// Refuses a sweep that has shown nothing to be safe.
    pub fn can_judge(sweep: &Sweep) -> Result<(), Diagnostic> {
        let fault = || {
            Diagnostic::error("there is no workload to judge, so the sweep cannot pass")
                .hint("give what runs: the output of `helm template`, a kustomize folder with -k, or an export")
        };
        if sweep.workloads_judged == 0 { Err(fault()) } else { Ok(()) }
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
        let sure = if finding.known || finding.accepted.is_some() { Severity::Safe } else { finding.verdict };
        Standing { sure, at_worst: sure }
    }
}

impl From<&Difference> for Standing {
    fn from(difference: &Difference) -> Standing {
        let safe = Standing { sure: Severity::Safe, at_worst: Severity::Safe };
        if difference.is_regression() { Standing::from(&difference.finding) } else { safe }
    }
}

impl From<&Plan> for Standing {
    fn from(plan: &Plan) -> Standing {
        let sure = if plan.state == State::Completes { Severity::Safe } else { Severity::Stuck };
        Standing { sure, at_worst: plan.at_worst }
    }
}

impl From<&OpenDoubt> for Standing {
    fn from(doubt: &OpenDoubt) -> Standing {
        Standing { sure: Severity::Safe, at_worst: if doubt.known { Severity::Safe } else { doubt.worst } }
    }
}

impl From<&Doubt> for Standing {
    fn from(doubt: &Doubt) -> Standing {
        Standing { sure: Severity::Safe, at_worst: doubt.worst }
    }
}
