//! `remuda sweep`.

use remuda_model::count_of;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use remuda_analysis::sweep::{self, Each, Fault, GroupBy, Options, SEEDS};
use remuda_analysis::{Baseline, Gate};
use remuda_document::Diagnostic;
use remuda_model::{Severity, Span, Sym};
use remuda_sim::Scenario;

use super::report::Bar;
use crate::failure::{Failure, Status, complain};
use crate::input::{Input, Scope};
use crate::render::told::Entry;
use crate::render::{html, junit, markdown, sarif};

use crate::output;
use crate::render::text;
use crate::render::text::Page;

/// Lose each node, zone or pool in turn, and rank the harm
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  remuda sweep -f examples/shop
  remuda sweep -f export.yaml --event drain
  remuda sweep -f manifests/ --nodes 9 --zones 3 --each zone --seeds 5
  remuda sweep -f manifests/ --fail-on outage --baseline known.json --junit sweep.xml")]
pub(super) struct Sweep {
    /// What to lose in each case
    #[arg(long, default_value = "node")]
    each: EachArg,
    /// Lose together the nodes that share a value of this label
    #[arg(long, value_name = "KEY", conflicts_with = "each")]
    each_label: Option<String>,
    /// How it is lost
    #[arg(long, default_value = "fail")]
    event: EventArg,
    /// Do not try changes that might cure each finding
    #[arg(long)]
    no_remedies: bool,
    /// Try this many placements of the pods, counting up from --seed
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(SEEDS))]
    seeds: u32,
    /// Where the pods are taken to be
    #[arg(long, default_value = "current")]
    placement: PlacementArg,
    /// How long to run each case. Default: until nothing more can happen
    #[arg(long, value_name = "D")]
    duration: Option<Span>,
    /// Exit with 1 if any finding is this bad or worse
    #[arg(long, value_name = "VERDICT")]
    fail_on: Option<VerdictArg>,
    /// An earlier result in JSON. Fail only on findings that are new or worse: of any verdict, or as --fail-on says
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Give each owner a section of the report
    #[arg(long, value_name = "OWNER")]
    group_by: Option<GroupArg>,
    /// Let a gate pass on what is only unsure
    #[arg(long)]
    allow_unmodelled: bool,
    #[arg(short, long, value_name = "FORMAT", default_value = "text", help = "The form of the result")]
    output: Format,
    /// Also write the cases as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write a report with a map of the cases, as one HTML file that needs no network
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    scope: Scope,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum EachArg {
    Node,
    Zone,
    Pool,
    /// All spot nodes together, and all the others
    CapacityType,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum EventArg {
    /// It falls silent, and its Node stays
    Fail,
    /// The machine is ended, and the cloud deletes its Node
    Terminate,
    /// As by kubectl drain
    Drain,
    /// A spot notice, and two minutes later as terminate
    Interrupt,
    /// It powers off in good order. With shutdownGracePeriod its kubelet ends its pods first
    Shutdown,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(super) enum PlacementArg {
    /// Where they are, or where the scheduler puts them
    Current,
    /// Also as close together as each workload's hard rules and size allow
    Worst,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(super) enum VerdictArg {
    /// A workload stops serving, or falls below its quorum
    Outage,
    /// A drain never ends, or pods never come back
    Stuck,
    /// A workload is short of pods, and recovers by itself
    Degraded,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    /// For code scanning, which shows findings on the lines of a pull request
    Sarif,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum GroupArg {
    /// As each workload's profile names it
    Team,
    Namespace,
}

impl From<VerdictArg> for Severity {
    fn from(verdict: VerdictArg) -> Severity {
        match verdict {
            VerdictArg::Outage => Severity::Outage,
            VerdictArg::Stuck => Severity::Stuck,
            VerdictArg::Degraded => Severity::Degraded,
        }
    }
}

impl Sweep {
    pub(super) fn run(self) -> Result<Status, Failure> {
        let baseline = self.baseline.as_deref().map(Baseline::read).transpose()?;
        let setup = self.input.load(&Scenario::default(), &self.scope)?;
        complain(&setup.loaded.warnings);
        let mut found = sweep::run(&setup, &self.options(), &Bar::new())?;
        if let Some(baseline) = baseline {
            baseline.mark_known(&mut found);
        }
        if let Some(path) = &self.junit {
            output::save(path, |out| junit::write(out, "remuda sweep", &self.as_tests(&found)))?;
        }
        if let Some(path) = &self.html {
            let origin = crate::origin::Origin::of::<Sweep>(&self.input, &Scenario::default());
            output::save(path, |out| html::write_sweep(out, &origin, &setup, &found))?;
        }
        self.print(&found)?;
        let Some(gate) = self.threshold().map(|threshold| self.gate(threshold)) else { return Ok(Status::Fine) };
        Gate::can_judge(&found)?;
        let findings = found.findings.iter().filter(|finding| gate.fails(*finding)).count();
        let doubts = failing_doubts(&found, gate);
        if findings > 0 {
            let noun = if self.baseline.is_some() { "new or worse finding" } else { "finding" };
            complain(&[Diagnostic::error(format!("the sweep fails on {}", count_of(findings, noun)))]);
        } else if let Some(first) = doubts.first() {
            let fault = format!("the sweep is unsure, and fails on {}: {first}", count_of(doubts.len(), "doubt"));
            complain(&[Diagnostic::error(fault).hint("--allow-unmodelled, or a baseline that holds it, lets it pass")]);
        }
        Ok(if findings + doubts.len() > 0 { Status::Unmet } else { Status::Fine })
    }

    fn gate(&self, threshold: Severity) -> Gate {
        Gate { threshold, allows_doubt: self.allow_unmodelled }
    }

    fn options(&self) -> Options {
        Options {
            each: match self.each {
                _ if let Some(key) = &self.each_label => Each::Label(key.as_str().into()),
                EachArg::CapacityType => Each::CapacityType,
                EachArg::Node => Each::Node,
                EachArg::Zone => Each::Zone,
                EachArg::Pool => Each::Pool,
            },
            fault: match self.event {
                EventArg::Fail => Fault::Fail,
                EventArg::Terminate => Fault::Terminate,
                EventArg::Drain => Fault::Drain,
                EventArg::Interrupt => Fault::Interrupt,
                EventArg::Shutdown => Fault::Shutdown,
            },
            remedies: !self.no_remedies,
            seeds: self.seeds,
            duration: self.duration,
            worst_placement: self.placement == PlacementArg::Worst,
            group_by: self.group_by.map(|owner| match owner {
                GroupArg::Team => GroupBy::Team,
                GroupArg::Namespace => GroupBy::Namespace,
            }),
        }
    }

    /// The mildest verdict that fails, if the sweep is a gate.
    fn threshold(&self) -> Option<Severity> {
        self.fail_on.map(Severity::from).or(self.baseline.as_ref().map(|_| Severity::Degraded))
    }

    /// A test for each case. Where the sweep is no gate, what does not mend itself is a failure.
    fn as_tests(&self, found: &sweep::Sweep) -> Vec<junit::Test> {
        let gate = self.gate(self.threshold().unwrap_or(Severity::Stuck));
        let mut faults: HashMap<Sym, Vec<String>> = HashMap::new();
        let mut at_rest = Vec::new();
        for finding in found.findings.iter().filter(|finding| gate.fails(*finding)) {
            let entry = Entry::alone(found, finding);
            let first = format!("{}: {}: {}", entry.name(), entry.harm, entry.cause);
            let lines: Vec<String> = [first].into_iter().chain(entry.lines().map(|line| format!("  {line}"))).collect();
            finding.targets.iter().for_each(|target| faults.entry(*target).or_default().extend_from_slice(&lines));
            at_rest.extend(lines.into_iter().filter(|_| finding.targets.is_empty()));
        }
        let test = |case: &sweep::Case| junit::Test {
            name: format!("{} {} {}", found.event.gerund(), found.each, case.target),
            failure: faults.remove(&case.target).map(|lines| (format!("{}: {}", case.verdict, lines[0]), lines)),
        };
        let mut tests: Vec<_> = found.cases.iter().map(test).collect();
        let unjudged = Vec::from_iter(Gate::can_judge(found).err().map(|fault| fault.message().to_owned()));
        let doubts = failing_doubts(found, gate).into_iter().map(str::to_owned).collect();
        for (name, lines) in
            [("every manifest starts", at_rest), ("there is a workload", unjudged), ("the answer is sure", doubts)]
        {
            if let Some(first) = lines.first().cloned() {
                tests.push(junit::Test { name: name.into(), failure: Some((first, lines)) });
            }
        }
        tests
    }

    fn print(&self, found: &sweep::Sweep) -> Result<(), Failure> {
        match self.output {
            Format::Json => output::print_json(found),
            Format::Sarif => output::print_json(&sarif::render(
                found,
                self.threshold().unwrap_or(Severity::Stuck).min(Severity::Stuck),
            )),
            Format::Markdown => output::print(|out| out.write_all(markdown::render(found).as_bytes())),
            Format::Text => {
                let mut page = Page::for_stdout(self.scope.verbose);
                text::sweep::render(&mut page, found);
                output::print_page(&page)
            }
        }
    }
}

/// Their sentences, each once.
fn failing_doubts(found: &sweep::Sweep, gate: Gate) -> Vec<&str> {
    let failing = found.open_doubts.iter().filter(|doubt| gate.fails(*doubt));
    BTreeSet::from_iter(failing.map(|doubt| &*doubt.message)).into_iter().collect()
}
