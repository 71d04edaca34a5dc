//! The flags that stand for the commonest steps of a scenario.

use clap::Args;
use remuda_engine::drain::DrainOptions;
use remuda_model::Span;
use remuda_sim::scenario::{NodeStep, Nodes};
use remuda_sim::{Scenario, Step};

#[derive(Clone, Debug, Default, Args)]
pub(crate) struct FaultArgs {
    /// This node falls silent at time 0. Repeat it for more
    #[arg(long, value_name = "NODE", value_delimiter = ',')]
    pub(crate) fail: Vec<String>,
    /// Every node of this zone falls silent at time 0
    #[arg(long, value_name = "ZONE", value_delimiter = ',')]
    pub(crate) fail_zone: Vec<String>,
    /// This node is drained at time 0, as by kubectl drain
    #[arg(long, value_name = "NODE", value_delimiter = ',')]
    pub(crate) drain: Vec<String>,
    /// How long to run, such as 15m. Default: until nothing more can happen
    #[arg(long, value_name = "D")]
    pub(crate) duration: Option<Span>,
}

impl FaultArgs {
    pub(crate) fn add_to(&self, mut scenario: Scenario) -> Scenario {
        let node = |name: &String| Nodes::Node(name.trim_start_matches("node/").into());
        let zones = self.fail_zone.iter().map(|zone| Nodes::Zone(zone.as_str().into()));
        let failures = self.fail.iter().map(node).chain(zones);
        let failures = failures.map(|nodes| Step::on(nodes, NodeStep::Fail { pods_keep_running: false }));
        let drains = self.drain.iter().map(|name| Step::on(node(name), NodeStep::Drain(DrainOptions::default())));
        scenario.steps.extend(failures.chain(drains).map(|step| (Span::ZERO, step)));
        scenario.is_duration_a_limit = self.duration.is_some_and(|end| scenario.duration.is_none_or(|own| end < own));
        scenario.duration = self.duration.or(scenario.duration);
        scenario
    }
}
