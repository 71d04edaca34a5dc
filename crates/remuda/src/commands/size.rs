//! `remuda size`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use remuda_analysis::Gate;
use remuda_analysis::size::{self, Options, Survive};
use remuda_document::Diagnostic;
use remuda_model::Severity;
use remuda_sim::Scenario;

use super::report::{Bar, Question, Report};
use crate::failure::{Failure, Status, complain};
use crate::input::{Input, Scope};
use crate::origin::Origin;
use crate::{output, render};

/// Find the cheapest nodes that run everything, and survive the loss of any node or zone
#[derive(Debug, Args)]
#[command(
    after_help = "\
Examples:
  remuda size -f examples/shop
  remuda size -f manifests/ --survive zone --types 'm6i.*,c6i.*' --write nodes.yaml
  remuda size --live --remove 2",
    mut_arg("zones", |arg| arg.help("Spread the nodes over this many zones. Default: those of each pool, or 3"))
)]
pub(super) struct Size {
    /// The loss after which every pod must find room again
    #[arg(long, value_name = "LOSS", default_value = "node")]
    survive: SurviveArg,
    /// The instance types to choose from, such as m6i.xlarge,c6i.*. Default: those that each pool has
    #[arg(long, value_name = "GLOBS", value_delimiter = ',')]
    types: Vec<String>,
    /// Pick this many of the cluster's nodes to do without, and exit with 1 if there are not so many
    #[arg(long, value_name = "N", conflicts_with = "types", value_parser = clap::value_parser!(u32).range(1..))]
    remove: Option<u32>,
    /// Let --remove pass on what is only unsure
    #[arg(long)]
    allow_unmodelled: bool,
    /// Also save the nodes as manifests
    #[arg(long, value_name = "FILE")]
    write: Option<PathBuf>,
    #[command(flatten)]
    report: Report,
    /// Show long lists whole
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum SurviveArg {
    /// Every pod runs, with nothing to spare
    None,
    /// Any one node
    Node,
    /// Any one zone
    Zone,
}

impl Size {
    pub(super) fn run(mut self) -> Result<Status, Failure> {
        let origin = Origin::of::<Size>(&self.input, &Scenario::default());
        let options = self.options()?;
        let setup =
            self.input.load(&Scenario::default(), &Scope { namespace: None, selector: None, verbose: false })?;
        complain(&setup.loaded.warnings);
        let found = size::run(&setup, &options, &Bar::new())?;
        if let Some(path) = &self.write {
            output::save(path, |out| render::size::write_nodes(out, &found.manifests))?;
        }
        let question = Question { command: "size", origin, nodes: found.nodes };
        self.report.write(&question, &found, &render::size::brief(&found), self.verbose)?;

        let gate = Gate { threshold: Severity::Stuck, allows_doubt: self.allow_unmodelled || self.remove.is_none() };
        let doubt = found.unsure.iter().find(|doubt| found.is_met() && gate.fails(*doubt));
        if let Some(doubt) = doubt {
            let fault = Diagnostic::error(format!("it is unsure that the nodes can go: {}", doubt.text));
            complain(&[fault.hint("--allow-unmodelled lets it pass")]);
        }
        Ok(if found.is_met() && doubt.is_none() { Status::Fine } else { Status::Unmet })
    }

    /// With `--nodes`, the flags of the input describe today's cluster. Without it they describe the answer.
    fn options(&mut self) -> Result<Options, Diagnostic> {
        let mut options = Options {
            survive: match self.survive {
                SurviveArg::None => Survive::None,
                SurviveArg::Node => Survive::Node,
                SurviveArg::Zone => Survive::Zone,
            },
            types: self.types.iter().map(|glob| glob.trim().to_owned()).collect(),
            zones: None,
            remove: self.remove.map(|count| count as usize),
        };
        if self.input.nodes.is_none() {
            options.zones = self.input.zones.take();
            options.types.extend(self.input.instance_type.take());
        }
        if options.remove.is_some() && (options.zones.is_some() || !options.types.is_empty()) {
            let fault =
                Diagnostic::error("--remove keeps the other nodes as they are, in their zones and of their types");
            return Err(fault.hint("leave out --zones and --instance-type"));
        }
        Ok(options)
    }
}
