//! `remuda explain`.

use std::path::PathBuf;

use clap::{ArgAction, ArgGroup, Args};
use remuda_document::Diagnostic;

use super::Format;
use super::report::Bar;
use crate::failure::{Failure, Status, complain, warn};
use crate::faults::FaultArgs;
use crate::input::{Input, Scope, read_scenario};
use crate::output;
use crate::render::json::AnswerJson;
use crate::render::text;
use crate::render::text::Page;
use remuda_analysis::explain::{Answer, Folded, Scene};
use remuda_model::{Kind, count_of};

/// From this many pairs of a pod and a node, the JSON that is not folded has 10 MB or so.
const MANY_PAIRS: usize = 100_000;

/// Why a pod waits or was ended, what holds a node or a pool, and what a workload survives
#[derive(Debug, Args)]
#[command(group = ArgGroup::new("subject").required(true), arg_required_else_help = true, after_help = "\
Examples:
  remuda explain --pending -f export.yaml
  remuda explain --pending -f export.yaml --fail worker-1
  remuda explain --pending -f export.yaml --fold -o json
  remuda explain pod/db-0 -n shop -f examples/shop
  remuda explain node/worker-1 -f examples/shop
  remuda explain deploy/web -n shop -f examples/shop
  remuda explain pool/general --live
  remuda explain pod/webapp --after examples/broken-disk/pending.yaml")]
pub(super) struct Explain {
    /// pod/NAME, node/NAME, pool/NAME, or a workload such as deploy/NAME. As with kubectl, a space does for the slash
    #[arg(group = "subject", num_args = 1..=2, action = ArgAction::Set)]
    target: Vec<String>,
    /// Every unbound pod, each judged alone. Its JSON has every node for every pod, unless you add --fold
    #[arg(long, group = "subject")]
    pending: bool,
    /// In JSON, put like pods together and count the nodes by reason, as the text does. -v names every node
    #[arg(long, conflicts_with = "target")]
    fold: bool,
    /// Play this scenario first, and explain the cluster as it ends
    #[arg(long, value_name = "SCENARIO")]
    after: Option<PathBuf>,
    #[command(flatten)]
    faults: FaultArgs,
    #[arg(short, long, value_name = "FORMAT", default_value = "text", help = "The form of the result")]
    output: Format,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    scope: Scope,
}

impl Explain {
    pub(super) fn run(self) -> Result<Status, Failure> {
        let mut scene = self.scene()?;
        let answer = if self.pending { scene.pending() } else { ask(&mut scene, &self.target.join("/"))? };
        match self.output {
            Format::Json if self.fold => output::print_json(&Folded::of(&scene, answer.pods(), self.scope.verbose))?,
            Format::Json => {
                warn_of_size(answer.pods().len(), scene.cluster.node_count());
                output::print_json(&AnswerJson::of(&scene, &answer))?
            }
            Format::Text => {
                let mut page = Page::for_stdout(self.scope.verbose);
                text::explain::render(&mut page, &scene, &answer);
                output::print_page(&page)?;
            }
        }
        Ok(Status::Fine)
    }

    fn scene(&self) -> Result<Scene, Failure> {
        let scenario = self.faults.add_to(read_scenario(self.after.as_deref())?);
        let setup = self.input.load(&scenario, &self.scope)?;
        if self.after.is_none() && scenario.steps.is_empty() && scenario.duration.is_none() {
            complain(&setup.loaded.warnings);
            return Ok(Scene::as_loaded(setup));
        }
        let mut world = setup.into_world();
        let outcome = remuda_analysis::play(&mut world, &scenario, &self.scope.filter())?;
        warn(&outcome.warnings);
        Ok(Scene::after(&world, &outcome, self.scope.filter()))
    }
}

fn warn_of_size(pods: usize, nodes: usize) {
    if pods > 1 && pods.saturating_mul(nodes) >= MANY_PAIRS {
        let size = format!("the JSON will be large: it has {} for each of {pods} pods", count_of(nodes, "node"));
        complain(&[Diagnostic::warning(size).hint("--fold puts like pods together, and counts the nodes by reason")]);
    }
}

fn ask(scene: &mut Scene, target: &str) -> Result<Answer, Diagnostic> {
    let is_node = |kind: &str| ["node", "nodes", "no"].contains(&&*kind.to_lowercase());
    let kind = target.rsplit('/').nth(1).and_then(Kind::called);
    let names_workload = kind.is_some_and(|kind| kind != Kind::Pod);
    match target.split_once('/') {
        Some((kind, name)) if is_node(kind) => scene.node(name),
        Some((kind, name)) if ["pool", "pools", "nodepool", "nodepools"].contains(&&*kind.to_lowercase()) => {
            scene.pool(name)
        }
        // A namespace may be called `jobs`.
        Some(_) if names_workload => {
            scene.workload(target, &Bar::new()).or_else(|none| scene.pod(target).or(Err(none)))
        }
        Some(_) => scene.pod(target),
        None => scene.pod(target).or_else(|no_pod| scene.node(target).or(Err(no_pod))),
    }
}
