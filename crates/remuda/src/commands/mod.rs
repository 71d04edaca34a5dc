//! One module for each command, with its flags.

mod agent;
mod controller;
mod crds;
mod diff;
mod explain;
mod report;
mod sandbox;
mod schema;
mod simulate;
mod size;
mod snapshot;
mod sweep;
mod tips;
mod upgrade;

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};

use crate::failure::{Failure, Status};
use crate::output;

/// Rehearse what a dead node, a taint, a drain or a scale-down does to Kubernetes workloads.
#[derive(Debug, Parser)]
#[command(
    name = "remuda",
    version,
    max_term_width = 120,
    after_help = "\
Examples:
  remuda simulate -f manifests/ --fail worker-1
  remuda sweep --live --event drain
  remuda explain --pending --live
  remuda sandbox --nodes 3 -- bash

Exit status: 0 fine, 1 an expectation or threshold was not met, 2 bad input or usage, 3 could not do the job."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Simulate(simulate::Simulate),
    Sweep(sweep::Sweep),
    Diff(diff::Diff),
    Upgrade(upgrade::Upgrade),
    Size(size::Size),
    #[command(visible_alias = "why")]
    Explain(explain::Explain),
    Snapshot(snapshot::TakeSnapshot),
    Sandbox(sandbox::Sandbox),
    Controller(controller::Controller),
    Agent(agent::Agent),
    Crds(crds::Crds),
    Schema(schema::Schema),
    /// Print the completion script for a shell
    #[command(after_help = "\
Examples:
  source <(remuda completions bash)
  remuda completions fish > ~/.config/fish/completions/remuda.fish")]
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

/// Does what the process's arguments say.
pub(crate) fn run() -> Result<Status, Failure> {
    Cli::try_parse().unwrap_or_else(|error| tips::with_tip(error).exit()).run()
}

impl Cli {
    fn run(self) -> Result<Status, Failure> {
        match self.command {
            Command::Simulate(command) => command.run(),
            Command::Sweep(command) => command.run(),
            Command::Diff(command) => command.run(),
            Command::Upgrade(command) => command.run(),
            Command::Size(command) => command.run(),
            Command::Explain(command) => command.run(),
            Command::Snapshot(command) => command.run(),
            Command::Sandbox(command) => command.run(),
            Command::Controller(command) => command.run(),
            Command::Agent(command) => command.run(),
            Command::Crds(command) => command.run(),
            Command::Schema(command) => command.run(),
            Command::Completions { shell } => {
                // Its generator panics if a write fails, as on a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "remuda", &mut script);
                output::print(|out| out.write_all(&script)).map(|()| Status::Fine)
            }
        }
    }
}
