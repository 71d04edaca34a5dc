//! `remuda sweep`.

use std::collections::HashMap;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use remuda_analysis::sweep::{self, Each, Fault, Options, Progress, SEEDS};
use remuda_analysis::{Baseline, Gate};
use remuda_document::Diagnostic;
use remuda_model::{Severity, Span, Sym};
use remuda_sim::Scenario;

use crate::failure::{Failure, Status, complain};
use crate::input::{Input, Scope};
use crate::render::{html, junit, markdown};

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
    /// How it is lost
    #[arg(long, default_value = "fail")]
    event: EventArg,
    /// Do not try changes that might cure each finding
    #[arg(long)]
    no_remedies: bool,
    /// Try this many placements of the pods, counting up from --seed
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(SEEDS))]
    seeds: u32,
    /// How long to run each case. Default: until nothing more can happen
    #[arg(long, value_name = "D")]
    duration: Option<Span>,
    /// Exit with 1 if any finding is this bad or worse
    #[arg(long, value_name = "VERDICT")]
    fail_on: Option<VerdictArg>,
    /// An earlier result in JSON. Fail only on findings that it does not have: of any verdict, or as --fail-on says
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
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
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum EventArg {
    /// It falls silent, and its Node stays
    Fail,
    /// The machine is ended, and the cloud deletes its Node
    Terminate,
    /// As by kubectl drain
    Drain,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum VerdictArg {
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
}

impl Sweep {
    pub(super) fn run(self) -> Result<Status, Failure> {
        let baseline = self.baseline.as_deref().map(Baseline::read).transpose()?;
        let setup = self.input.load(&Scenario::default(), &self.scope)?;
        complain(&setup.loaded.warnings);
        let bar = Bar::new();
        let found = sweep::run(&setup, &self.options(), &bar);
        bar.0.finish_and_clear();
        let mut found = found?;
        if let Some(baseline) = baseline {
            baseline.mark_known(&mut found);
        }
        if let Some(path) = &self.junit {
            output::save(path, |out| junit::write(out, "remuda sweep", &self.as_tests(&found)))?;
        }
        if let Some(path) = &self.html {
            output::save(path, |out| html::write_sweep(out, &found))?;
        }
        self.print(&found)?;
        let failing = self.threshold().map_or(0, |least| failures(&found, least).count());
        if failing > 0 {
            let new = if self.baseline.is_some() { "new finding" } else { "finding" };
            complain(&[Diagnostic::error(format!("the sweep fails on {}", remuda_model::count_of(failing, new)))]);
        }
        Ok(if failing > 0 { Status::Unmet } else { Status::Fine })
    }

    fn options(&self) -> Options {
        Options {
            each: match self.each {
                EachArg::Node => Each::Node,
                EachArg::Zone => Each::Zone,
                EachArg::Pool => Each::Pool,
            },
            fault: match self.event {
                EventArg::Fail => Fault::Fail,
                EventArg::Terminate => Fault::Terminate,
                EventArg::Drain => Fault::Drain,
            },
            remedies: !self.no_remedies,
            seeds: self.seeds,
            duration: self.duration,
        }
    }

    /// The mildest verdict that fails, if the sweep is a gate.
    fn threshold(&self) -> Option<Severity> {
        match self.fail_on {
            Some(VerdictArg::Outage) => Some(Severity::Outage),
            Some(VerdictArg::Stuck) => Some(Severity::Stuck),
            Some(VerdictArg::Degraded) => Some(Severity::Degraded),
            None => self.baseline.as_ref().map(|_| Severity::Degraded),
        }
    }

    /// A test for each case. Where the sweep is no gate, what does not mend itself is a failure.
    fn as_tests(&self, found: &sweep::Sweep) -> Vec<junit::Test> {
        let least = self.threshold().unwrap_or(Severity::Stuck);
        let mut faults: HashMap<Sym, Vec<String>> = HashMap::new();
        for finding in failures(found, least) {
            let line = format!("{}: {}: {}", text::sweep::subject(finding), text::sweep::harm(finding), finding.cause);
            finding.targets.iter().for_each(|target| faults.entry(*target).or_default().push(line.clone()));
        }
        let test = |case: &sweep::Case| junit::Test {
            name: format!("{} {} {}", found.event.gerund(), found.each, case.target),
            failure: faults.remove(&case.target).map(|lines| (format!("{}: {}", case.verdict, lines[0]), lines)),
        };
        found.cases.iter().map(test).collect()
    }

    fn print(&self, found: &sweep::Sweep) -> Result<(), Failure> {
        match self.output {
            Format::Json => output::print_json(found),
            Format::Markdown => output::print(|out| out.write_all(markdown::render(found).as_bytes())),
            Format::Text => {
                let mut page = Page::for_stdout(self.scope.verbose);
                text::sweep::render(&mut page, found);
                output::print_page(&page)
            }
        }
    }
}

fn failures(found: &sweep::Sweep, threshold: Severity) -> impl Iterator<Item = &sweep::Finding> {
    found.findings.iter().filter(move |finding| Gate { threshold, allows_doubt: false }.fails(*finding))
}

/// It draws only on a terminal.
struct Bar(ProgressBar);

impl Bar {
    fn new() -> Bar {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Bar(ProgressBar::no_length().with_style(style))
    }
}

impl Progress for Bar {
    fn begin(&self, what: &'static str, count: usize) {
        self.0.reset();
        self.0.set_length(count as u64);
        self.0.set_message(what);
    }

    fn advance(&self) {
        self.0.inc(1);
    }
}
