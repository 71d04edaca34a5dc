//! How a command ends.

use std::io::{self, Write};
use std::process::ExitCode;

use remuda_document::Diagnostic;

/// Whether expectations and thresholds were met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Fine,
    Unmet,
}

#[derive(Debug)]
pub(crate) enum Failure {
    BadInput(Vec<Diagnostic>),
    /// The input was sound, but the job could not be done.
    Unable(Diagnostic),
}

impl Failure {
    pub(crate) fn faults(&self) -> &[Diagnostic] {
        match self {
            Failure::BadInput(faults) => faults,
            Failure::Unable(fault) => std::slice::from_ref(fault),
        }
    }
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(faults: Vec<Diagnostic>) -> Failure {
        Failure::BadInput(faults)
    }
}

impl From<Diagnostic> for Failure {
    fn from(fault: Diagnostic) -> Failure {
        Failure::BadInput(vec![fault])
    }
}

/// Reports a failure, and gives the exit status.
pub(crate) fn conclude(ending: Result<Status, Failure>) -> ExitCode {
    ExitCode::from(match ending.inspect_err(|failure| complain(failure.faults())) {
        Ok(Status::Fine) => 0,
        Ok(Status::Unmet) => 1,
        Err(Failure::BadInput(_)) => 2,
        Err(Failure::Unable(_)) => 3,
    })
}

pub(crate) fn warn(warnings: &[String]) {
    complain(&warnings.iter().map(Diagnostic::warning).collect::<Vec<_>>());
}

/// Prints errors and warnings to standard error.
pub(crate) fn complain(diagnostics: &[Diagnostic]) {
    let mut stderr = io::stderr().lock();
    for diagnostic in diagnostics {
        // One write, so that the output of a pipeline cannot land in the middle of it. With standard error closed there
        // is nobody left to tell.
        let _ = stderr.write_all(format!("{diagnostic}\n").as_bytes());
    }
}
