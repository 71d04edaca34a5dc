//! Every failure in turn: which to try, and what came of them.

use std::fmt;
use std::time::Duration;

use remuda_analysis::sweep::{self, Fault, Options};
use remuda_model::Severity;

use super::{Error, json, span};
use crate::render::text::{self, Page};
use remuda_analysis::Setup;

/// What each case loses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Each {
    /// One node.
    #[default]
    Node,
    /// All the nodes of one zone.
    Zone,
    /// All the nodes of one pool.
    Pool,
    /// All spot nodes, or all the others.
    CapacityType,
}

/// How it is lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// It falls silent, and its Node stays.
    #[default]
    Fail,
    /// The machine is ended, and the cloud deletes its Node.
    Terminate,
    /// As by `kubectl drain`.
    Drain,
    /// A spot notice, and two minutes later as [`Event::Terminate`].
    Interrupt,
    /// It powers off in good order. With the setting `shutdownGracePeriod` its kubelet ends its pods first.
    Shutdown,
}

/// How bad a loss is. A worse verdict is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// No workload is harmed.
    Safe,
    /// A workload is short of pods, and recovers by itself.
    Degraded,
    /// A drain never ends, or pods never come back.
    Stuck,
    /// A workload stops serving, or falls below its quorum.
    Outage,
}

/// Which failures to try. At first, as `remuda sweep` with no flags: each node fails, and remedies are tried.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SweepOptions(Options);

impl SweepOptions {
    /// The defaults.
    pub fn new() -> SweepOptions {
        SweepOptions::default()
    }

    /// What to lose in each case. As `--each`.
    pub fn each(mut self, each: Each) -> SweepOptions {
        self.0.each = match each {
            Each::Node => sweep::Each::Node,
            Each::Zone => sweep::Each::Zone,
            Each::Pool => sweep::Each::Pool,
            Each::CapacityType => sweep::Each::CapacityType,
        };
        self
    }

    /// Loses together the nodes that share a value of this label. As `--each-label`.
    pub fn each_label(mut self, key: &str) -> SweepOptions {
        self.0.each = sweep::Each::Label(key.into());
        self
    }

    /// How it is lost. As `--event`.
    pub fn event(mut self, event: Event) -> SweepOptions {
        self.0.fault = match event {
            Event::Fail => Fault::Fail,
            Event::Terminate => Fault::Terminate,
            Event::Drain => Fault::Drain,
            Event::Interrupt => Fault::Interrupt,
            Event::Shutdown => Fault::Shutdown,
        };
        self
    }

    /// Whether to try changes that might cure each finding. `false` is `--no-remedies`.
    pub fn remedies(mut self, are_tried: bool) -> SweepOptions {
        self.0.remedies = are_tried;
        self
    }

    /// Tries this many placements of the pods, from 1 to 1,000. As `--seeds`.
    pub fn seeds(mut self, count: u32) -> SweepOptions {
        self.0.seeds = count;
        self
    }

    /// Whether to judge each [exposed](Sweep::exposed) workload where its pods could be. `true` is `--placement worst`.
    pub fn worst_placement(mut self, is_played: bool) -> SweepOptions {
        self.0.worst_placement = is_played;
        self
    }

    /// How long to run each case, in virtual time. Default: until nothing more can happen. As `--duration`.
    pub fn duration(mut self, duration: Duration) -> SweepOptions {
        self.0.duration = Some(span(duration));
        self
    }
}

/// What a sweep found. It displays as the text of `remuda sweep`.
pub struct Sweep(sweep::Sweep);

/// The loss of one node, zone or pool.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Case {
    /// Its name.
    pub target: String,
    /// The worst that its loss does.
    pub verdict: Verdict,
    /// The workloads that it harms, or that hold up its drain, the worst first.
    pub workloads: Vec<String>,
    /// What its verdict rests on that Remuda cannot know or play. It is empty for a verdict that is sure.
    pub unsure: Vec<String>,
}

impl Sweep {
    pub(super) fn of(setup: &Setup, SweepOptions(options): &SweepOptions) -> Result<Sweep, Error> {
        sweep::run(setup, options, &()).map(Sweep).map_err(Error::new)
    }

    /// The answer in one line, for a person.
    pub fn headline(&self) -> String {
        text::sweep::headline(&self.0)
    }

    /// One for each target, the worst first.
    pub fn cases(&self) -> Vec<Case> {
        let case = |found: &sweep::Case| Case {
            target: found.target.to_string(),
            verdict: match found.verdict {
                Severity::Safe => Verdict::Safe,
                Severity::Degraded => Verdict::Degraded,
                Severity::Stuck => Verdict::Stuck,
                Severity::Outage => Verdict::Outage,
            },
            workloads: found.workloads.iter().map(|casualty| casualty.workload.to_string()).collect(),
            unsure: found.unsure.iter().map(|doubt| doubt.text.clone()).collect(),
        };
        self.0.cases.iter().map(case).collect()
    }

    /// The workloads that survive where their pods are, but whose rules allow a placement that one loss takes down.
    pub fn exposed(&self) -> Vec<String> {
        self.0.exposed.iter().map(|exposure| exposure.workload.to_string()).collect()
    }

    /// Each workload and volume whose data a moved pod leaves behind. Those that look like a store's come first.
    pub fn data_at_risk(&self) -> Vec<(String, String)> {
        self.0.data_at_risk.iter().map(|data| (data.workload.to_string(), data.volume.to_string())).collect()
    }

    /// All of it, as `remuda sweep -o json` prints it.
    pub fn to_json(&self) -> String {
        json(&self.0)
    }
}

impl fmt::Display for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut page = Page::default();
        text::sweep::render(&mut page, &self.0);
        page.fmt(f)
    }
}

impl fmt::Debug for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sweep").field("headline", &self.headline()).finish_non_exhaustive()
    }
}
