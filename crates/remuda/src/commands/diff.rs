//! `remuda diff`.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use clap::Args;
use remuda_analysis::diff::{self, RolloutState};
use remuda_analysis::{Filter, Gate, Setup};
use remuda_document::Diagnostic;
use remuda_engine::Settings;
use remuda_load::Request;
use remuda_model::{Sym, count_of};
use remuda_sim::Scenario;
use tempfile::NamedTempFile;

use super::report::{Bar, Question, Report};
use super::sweep::{PlacementArg, VerdictArg};
use crate::failure::{Failure, Status, complain};
use crate::input::Input;
use crate::origin::Origin;
use crate::render;

/// What a change of manifests does to resilience and cost
#[derive(Debug, Args)]
#[command(
    override_usage = "remuda diff [OPTIONS] [OLD] <NEW>",
    after_help = "\
Examples:
  remuda diff main/deploy branch/deploy --nodes 6
  helm template ./chart | remuda diff - --live -n shop
  remuda diff main/overlays/prod overlays/prod -f snapshot.json -o markdown"
)]
pub(super) struct Diff {
    /// Each a file, a folder, a kustomize folder or - for standard input. What only OLD has is deleted
    #[arg(value_name = "MANIFESTS", num_args = 1..=2, required = true)]
    sides: Vec<PathBuf>,
    /// The namespace of the objects that name none
    #[arg(short, long, value_name = "NS")]
    namespace: Option<String>,
    /// Exit with 1 if a new or worse finding is this bad or worse. A stuck rollout always does
    #[arg(long, value_name = "VERDICT", default_value = "stuck")]
    fail_on: VerdictArg,
    /// Where the pods are taken to be
    #[arg(long, default_value = "current")]
    placement: PlacementArg,
    /// Do not try changes that might cure each finding
    #[arg(long)]
    no_remedies: bool,
    /// Let it pass on what is only unsure
    #[arg(long)]
    allow_unmodelled: bool,
    /// Show long lists whole
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    report: Report,
    #[command(flatten)]
    input: Input,
}

impl Diff {
    pub(super) fn run(self) -> Result<Status, Failure> {
        let found = diff::run(self.request()?, &Bar::new())?;
        let gate = Gate { threshold: self.fail_on.into(), allows_doubt: self.allow_unmodelled };
        let stuck = found.rollouts.iter().filter(|rollout| rollout.state == RolloutState::Stuck).count();
        let failing = found.findings.iter().filter(|difference| gate.fails(*difference));
        let findings = BTreeSet::from_iter(failing.map(|difference| &difference.finding.id)).len();
        let doubt = found.open_doubts.iter().find(|doubt| gate.fails(*doubt));
        let fault = match (stuck, findings, doubt) {
            (1.., ..) => Some(Diagnostic::error(format!("the diff fails on {}", count_of(stuck, "stuck rollout")))),
            (_, 1.., _) => {
                Some(Diagnostic::error(format!("the diff fails on {}", count_of(findings, "new or worse finding"))))
            }
            (.., doubt) => doubt.map(|doubt| {
                Diagnostic::error(format!("the diff is unsure: {}", doubt.message))
                    .hint("--allow-unmodelled lets it pass")
            }),
        };
        let mut origin = Origin::of::<Diff>(&self.input, &Scenario::default());
        let sides = Vec::from_iter(self.sides.iter().map(|path| path.display().to_string())).join(" to ");
        origin.input = if origin.input.is_empty() { sides } else { format!("{sides}, on {}", origin.input) };
        let question = Question { command: "diff", origin, nodes: found.nodes.after };
        self.report.write(&question, &found, &render::diff::brief(&found, fault.is_some()), self.verbose)?;
        complain(fault.as_slice());
        Ok(if fault.is_some() { Status::Unmet } else { Status::Fine })
    }

    fn request(&self) -> Result<diff::Request, Failure> {
        let (settings, warnings) = self.input.settings(&Scenario::default(), Settings::default())?;
        let namespace = self.namespace.as_deref().map(Sym::from);
        let mut cluster = Request { namespace, ..self.input.request(&Scenario::default(), &settings, true)? };
        let mut sides = self.sides.clone();
        let copies = spool(cluster.paths.iter_mut().chain(&mut sides))?;
        cluster.piped = copies.iter().map(|file| file.path().into()).collect();
        let (new, old) = (sides.pop(), sides.pop());
        let alone = Request { namespace, piped: cluster.piped.clone(), ..Request::default() };
        let objects = |side: &Option<PathBuf>| remuda_load::read_objects(&with(&alone, side.as_deref()));
        let ((old_objects, _), (new_objects, of_new)) = (objects(&old)?, objects(&new)?);
        if old_objects.is_empty() && new_objects.is_empty() {
            // It says what was given in their place.
            remuda_load::load(&with(&alone, new.as_deref()))?;
        }
        let mut before = remuda_load::load(&with(&cluster, old.as_deref()))?;
        let after = remuda_load::load(&with(&cluster, new.as_deref()))?;
        // That the manifests differ from the cluster is the point, and no cause for a warning.
        let of_cluster = after.warnings.iter().filter(|it| before.warnings.contains(it) && !of_new.contains(it));
        complain(&Vec::from_iter(warnings.iter().chain(of_cluster).chain(&of_new).cloned()));
        diff::prepare(&mut before, after);
        Ok(diff::Request {
            before: Setup::new(before, settings, self.input.seed, Filter::default()),
            old: old_objects,
            new: new_objects,
            worst_placement: self.placement == PlacementArg::Worst,
            remedies: !self.no_remedies,
            plays_every_case: false,
        })
    }
}

fn with(request: &Request, side: Option<&Path>) -> Request {
    let mut request = request.clone();
    request.paths.extend(side.map(PathBuf::from));
    request.kustomized.extend(side.filter(|path| remuda_load::is_kustomization(path)).map(PathBuf::from));
    request
}

fn spool<'a>(paths: impl Iterator<Item = &'a mut PathBuf>) -> Result<Vec<NamedTempFile>, Diagnostic> {
    let is_stdin = |path: &Path| path.as_os_str() == "-";
    let is_pipe = |path: &Path| is_stdin(path) || path.metadata().is_ok_and(|it| it.file_type().is_fifo());
    let pipes: Vec<&mut PathBuf> = paths.filter(|path| is_pipe(path)).collect();
    if pipes.iter().filter(|path| is_stdin(path)).count() > 1 {
        return Err(Diagnostic::error("standard input is named twice").hint("give one side as a file"));
    }
    let copy = |path: &Path| {
        let mut pipe: Box<dyn Read> = if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut file = NamedTempFile::new()?;
        io::copy(&mut pipe, &mut file).map(|_| file)
    };
    let replace = |path: &mut PathBuf| {
        let file = copy(path).map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))?;
        *path = file.path().into();
        Ok(file)
    };
    pipes.into_iter().map(replace).collect()
}
