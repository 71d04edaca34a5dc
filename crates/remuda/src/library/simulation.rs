//! One rehearsal: what is done, and what came of it.

use std::fmt;
use std::time::Duration;

use remuda_analysis::Outcome;
use remuda_analysis::outcome::WorkloadOutcome;
use remuda_sim::{Scenario, World};

use super::{Error, Explanation, Subject, duration, json, span};
use crate::faults::FaultArgs;
use crate::render::text::{self, Page};
use remuda_analysis::Setup;
use remuda_analysis::explain::Scene;
use remuda_analysis::{Filter, Gate};

/// What strikes at time 0. For other steps and times, give the [`Source`](super::Source) a scenario.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Faults(pub(super) FaultArgs);

impl Faults {
    /// None at all.
    pub fn new() -> Faults {
        Faults::default()
    }

    /// This node falls silent. As `--fail`.
    pub fn fail(mut self, node: &str) -> Faults {
        self.0.fail.push(node.into());
        self
    }

    /// Every node of this zone falls silent. As `--fail-zone`.
    pub fn fail_zone(mut self, zone: &str) -> Faults {
        self.0.fail_zone.push(zone.into());
        self
    }

    /// This node is drained. As `--drain`.
    pub fn drain(mut self, node: &str) -> Faults {
        self.0.drain.push(node.into());
        self
    }

    /// How long to run, in virtual time. Default: until nothing more can happen. As `--duration`.
    pub fn duration(mut self, duration: Duration) -> Faults {
        self.0.duration = Some(span(duration));
        self
    }
}

/// What a rehearsal found. It displays as the text of `remuda simulate`.
pub struct Simulation {
    outcome: Outcome,
    world: World,
    filter: Filter,
}

/// How one workload fared.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Workload {
    /// Such as `shop/Deployment/web`.
    pub name: String,
    /// The pods that it wants at the end.
    pub desired: u32,
    /// The fewest pods that served at any time.
    pub min_serving: u32,
    /// The time for which no pod served, or fewer than its quorum.
    pub down: Duration,
    /// From the first fault until it has its pods back: zero if it was not harmed, and `None` if that never happened.
    pub recovered_after: Option<Duration>,
}

impl Simulation {
    pub(super) fn of(setup: Setup, scenario: &Scenario) -> Result<Simulation, Error> {
        let filter = setup.filter.clone();
        let mut world = setup.into_world();
        let outcome = remuda_analysis::rehearse(&mut world, scenario, &filter).map_err(Error::new)?;
        Ok(Simulation { outcome, world, filter })
    }

    /// The answer in one line, for a person.
    pub fn headline(&self) -> String {
        text::headline::headline(&self.outcome).1
    }

    /// Every topmost owner of pods, by name.
    pub fn workloads(&self) -> Vec<Workload> {
        let workload = |found: &WorkloadOutcome| Workload {
            name: found.workload.to_string(),
            desired: found.desired,
            min_serving: found.min_serving,
            down: duration(found.down_seconds),
            recovered_after: found.recovered_after.map(duration),
        };
        self.outcome.workloads.iter().map(workload).collect()
    }

    /// Whether each of the scenario's expectations passed. One that rests on unmodelled input did not.
    pub fn meets_expectations(&self) -> bool {
        self.outcome.expectations.iter().all(|expectation| !Gate::for_expectations(false).fails(expectation))
    }

    /// Explains the cluster as the rehearsal left it. As `remuda explain --after`.
    ///
    /// # Errors
    /// If there is no such pod or node by then.
    pub fn explain(&self, subject: Subject<'_>) -> Result<Explanation, Error> {
        Explanation::of(Scene::after(&self.world, &self.outcome, self.filter.clone()), subject)
    }

    /// All of it, as `remuda simulate -o json` prints it.
    pub fn to_json(&self) -> String {
        json(&self.outcome)
    }
}

impl fmt::Display for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut page = Page::default();
        text::outcome::render(&mut page, &self.outcome);
        page.fmt(f)
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation").field("headline", &self.headline()).finish_non_exhaustive()
    }
}
