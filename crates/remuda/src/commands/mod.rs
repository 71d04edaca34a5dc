//! One module for each command, with its flags.

mod controller;
mod crds;
mod explain;
mod sandbox;
mod schema;
mod simulate;
mod snapshot;
mod sweep;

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
  kubectl get all,nodes,pdb,pvc,pv,storageclass,priorityclass -A -o yaml | remuda sweep -f -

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
    #[command(visible_alias = "why")]
    Explain(explain::Explain),
    Snapshot(snapshot::TakeSnapshot),
    Sandbox(sandbox::Sandbox),
    Controller(controller::Controller),
    Crds(crds::Crds),
    Schema(schema::Schema),
    /// Print the completion script for a shell
    #[command(after_help = "Example:\n  source <(remuda completions bash)")]
    Completions {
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
    Cli::parse().run()
}

impl Cli {
    fn run(self) -> Result<Status, Failure> {
        match self.command {
            Command::Simulate(command) => command.run(),
            Command::Sweep(command) => command.run(),
            Command::Explain(command) => command.run(),
            Command::Snapshot(command) => command.run(),
            Command::Sandbox(command) => command.run(),
            Command::Controller(command) => command.run(),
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
