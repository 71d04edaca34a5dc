//! `remuda simulate`.

use std::path::PathBuf;

use clap::Args;
use remuda_analysis::outcome::ExpectationOutcome;
use remuda_analysis::{Gate, Outcome};

use super::Format;
use crate::failure::{Failure, Status, warn};
use crate::faults::FaultArgs;
use crate::input::{Input, Scope, read_scenario};
use crate::monitors::MonitorArgs;
use crate::origin::Origin;
use crate::output;
use crate::render::text;
use crate::render::text::Page;
use crate::render::{html, junit};

/// Play events on a cluster in virtual time
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  remuda simulate -f examples/shop --fail worker-2
  remuda simulate -f export.yaml --drain node-7
  helm template my-chart | remuda simulate -f - --nodes 6 --zones 3 --fail-zone us-east-1a
  remuda simulate examples/silent-node/defaults.yaml -o json")]
pub(super) struct Simulate {
    /// A Scenario file, with steps and expectations
    scenario: Option<PathBuf>,
    #[command(flatten)]
    faults: FaultArgs,
    /// Pass an expectation that is inconclusive because it rests on unmodelled input
    #[arg(long)]
    allow_unmodelled: bool,
    #[arg(short, long, value_name = "FORMAT", default_value = "text", help = "The form of the result")]
    output: Format,
    /// Also write the expectations as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write a report with charts, as one HTML file that needs no network
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    monitors: MonitorArgs,
}

impl Simulate {
    pub(super) fn run(self) -> Result<Status, Failure> {
        let scenario = self.faults.add_to(read_scenario(self.scenario.as_deref())?);
        let monitors = self.monitors.load()?;
        let mut world = self.input.load(&scenario, &self.scope)?.into_world();
        if let Some(monitors) = monitors {
            world.set_monitors(monitors);
        }
        let report = self.html.as_ref().map(|path| (path, world.cluster().clone()));
        let outcome = remuda_analysis::rehearse(&mut world, &scenario, &self.scope.filter())?;
        warn(&outcome.warnings);
        if let Some(path) = &self.junit {
            let tests: Vec<_> = outcome.expectations.iter().map(|expectation| self.as_test(expectation)).collect();
            output::save(path, |out| junit::write(out, scenario.name.as_deref().unwrap_or("remuda simulate"), &tests))?;
        }
        if let Some((path, start)) = report {
            let origin = Origin::of::<Simulate>(&self.input, &scenario);
            let run = html::Run { name: scenario.name.as_deref(), start: &start, end: &world, outcome: &outcome };
            output::save(path, |out| html::write_outcome(out, &origin, run))?;
        }
        self.print(&outcome)?;
        let is_met = outcome.expectations.iter().all(|expectation| self.accepts(expectation));
        // The process is about to end, and freeing 150,000 pods one by one would only delay that.
        std::mem::forget((world, outcome));
        Ok(if is_met { Status::Fine } else { Status::Unmet })
    }

    fn accepts(&self, expectation: &ExpectationOutcome) -> bool {
        !Gate::for_expectations(self.allow_unmodelled).fails(expectation)
    }

    fn as_test(&self, expectation: &ExpectationOutcome) -> junit::Test {
        let failure = (!self.accepts(expectation)).then(|| (expectation.message.clone(), Vec::new()));
        junit::Test { name: expectation.expectation.clone(), failure }
    }

    fn print(&self, outcome: &Outcome) -> Result<(), Failure> {
        if self.output == Format::Json {
            return output::print_json(outcome);
        }
        let mut page = Page::for_stdout(self.scope.verbose);
        text::outcome::render(&mut page, outcome);
        output::print_page(&page)
    }
}
