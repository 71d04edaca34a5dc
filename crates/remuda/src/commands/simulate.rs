//! `remuda simulate`.

use std::path::PathBuf;

use clap::Args;
use remuda_engine::drain::DrainOptions;
use remuda_model::Span;
use remuda_sim::outcome::{ExpectationOutcome, Verdict};
use remuda_sim::scenario::{NodeStep, Nodes};
use remuda_sim::{Outcome, Step};

use super::Format;
use crate::failure::{Failure, Status, warn};
use crate::input::{Input, Scope, read_scenario};
use crate::report::junit;
use crate::text::Page;
use crate::{output, text};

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
    /// This node falls silent at time 0. Repeat it for more
    #[arg(long, value_name = "NODE")]
    fail: Vec<String>,
    /// Every node of this zone falls silent at time 0
    #[arg(long, value_name = "ZONE")]
    fail_zone: Vec<String>,
    /// This node is drained at time 0, as by kubectl drain
    #[arg(long, value_name = "NODE")]
    drain: Vec<String>,
    /// How long to run, such as 15m. Default: until nothing more can happen
    #[arg(long, value_name = "D")]
    duration: Option<Span>,
    /// Pass an expectation that is inconclusive because it rests on unmodelled input
    #[arg(long)]
    allow_unmodelled: bool,
    #[arg(short, long, value_name = "FORMAT", default_value = "text", help = "The form of the result")]
    output: Format,
    /// Also write the expectations as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    scope: Scope,
}

impl Simulate {
    pub(super) fn run(self) -> Result<Status, Failure> {
        let mut scenario = read_scenario(self.scenario.as_deref())?;
        scenario.steps.extend(self.steps().map(|step| (Span::ZERO, step)));
        scenario.duration = self.duration.or(scenario.duration);
        let mut world = self.input.world(&scenario, &self.scope)?;
        let outcome = world.rehearse(&scenario, &self.scope.filter())?;
        warn(&outcome.warnings);
        if let Some(path) = &self.junit {
            let tests: Vec<_> = outcome.expectations.iter().map(|expectation| self.as_test(expectation)).collect();
            output::save(path, |out| junit::write(out, scenario.name.as_deref().unwrap_or("remuda simulate"), &tests))?;
        }
        self.print(&outcome)?;
        let is_met = outcome.expectations.iter().all(|expectation| self.accepts(expectation));
        // The process is about to end, and freeing 150,000 pods one by one would only delay that.
        std::mem::forget((world, outcome));
        Ok(if is_met { Status::Fine } else { Status::Unmet })
    }

    fn steps(&self) -> impl Iterator<Item = Step> {
        let node = |name: &String| Nodes::Node(name.trim_start_matches("node/").into());
        let failing =
            self.fail.iter().map(node).chain(self.fail_zone.iter().map(|zone| Nodes::Zone(zone.as_str().into())));
        let failures = failing.map(|nodes| Step::on(nodes, NodeStep::Fail { pods_keep_running: false }));
        failures
            .chain(self.drain.iter().map(node).map(|nodes| Step::on(nodes, NodeStep::Drain(DrainOptions::default()))))
    }

    fn accepts(&self, expectation: &ExpectationOutcome) -> bool {
        expectation.result == Verdict::Pass || expectation.result == Verdict::Inconclusive && self.allow_unmodelled
    }

    fn as_test(&self, expectation: &ExpectationOutcome) -> junit::Test {
        let failure = (!self.accepts(expectation)).then(|| (expectation.message.clone(), Vec::new()));
        junit::Test { name: expectation.expectation.clone(), failure }
    }

    fn print(&self, outcome: &Outcome) -> Result<(), Failure> {
        if self.output == Format::Json {
            return output::print_json(outcome);
        }
        let mut page = Page::new(self.scope.verbose);
        text::outcome::render(&mut page, outcome);
        output::print_page(&page)
    }
}
