//! The flags that stand for the commonest steps of a scenario.

use std::path::Path;

use clap::Args;
use remuda_engine::drain::DrainOptions;
use remuda_model::Span;
use remuda_sim::scenario::{NodeStep, Nodes};
use remuda_sim::{Scenario, Step};

use crate::failure::Failure;
use crate::input::read_scenario;

#[derive(Clone, Debug, Args)]
pub(crate) struct Faults {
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
}

impl Faults {
    /// The scenario at `path`, or an empty one, with these steps added.
    pub(crate) fn scenario(&self, path: Option<&Path>) -> Result<Scenario, Failure> {
        let mut scenario = read_scenario(path)?;
        let node = |name: &String| Nodes::Node(name.trim_start_matches("node/").into());
        let zones = self.fail_zone.iter().map(|zone| Nodes::Zone(zone.as_str().into()));
        let failures = self.fail.iter().map(node).chain(zones);
        let failures = failures.map(|nodes| Step::on(nodes, NodeStep::Fail { pods_keep_running: false }));
        let drains = self.drain.iter().map(|name| Step::on(node(name), NodeStep::Drain(DrainOptions::default())));
        scenario.steps.extend(failures.chain(drains).map(|step| (Span::ZERO, step)));
        scenario.duration = self.duration.or(scenario.duration);
        Ok(scenario)
    }
}
