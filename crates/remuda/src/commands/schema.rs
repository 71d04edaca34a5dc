//! `remuda schema`.

use clap::{Args, ValueEnum};
use remuda_analysis::Outcome;
use remuda_analysis::explain::Folded;
use remuda_sim::Scenario;
use remuda_sim::scenario::settings_schema;

use crate::failure::{Failure, Status};
use crate::output;

/// Print a JSON Schema, for editors
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  remuda schema scenario > scenario.schema.json")]
pub(super) struct Schema {
    /// What it describes
    subject: Subject,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Subject {
    /// A Scenario file
    Scenario,
    /// A file for --settings
    Settings,
    /// What `remuda simulate -o json` prints
    Outcome,
    /// What `remuda explain --pending --fold -o json` prints
    Pending,
}

impl Schema {
    pub(super) fn run(self) -> Result<Status, Failure> {
        let schema = match self.subject {
            Subject::Scenario => Scenario::schema(),
            Subject::Settings => settings_schema(),
            Subject::Outcome => Outcome::schema(),
            Subject::Pending => Folded::schema(),
        };
        output::print(|out| writeln!(out, "{schema:#}")).map(|()| Status::Fine)
    }
}
