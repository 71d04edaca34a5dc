//! `remuda explain`.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use remuda_engine::{Settings, autoscale, schedule};
use remuda_model::{Cluster, Note, NoteKind, Pod, PodId, Time, count_of};
use remuda_sim::World;
use remuda_sim::scenario::{Named, Nodes, PodName};
use serde::Serialize;

use super::Format;
use crate::failure::{Failure, Status, complain, warn};
use crate::faults::Faults;
use crate::input::{Input, Scope};
use crate::report::explain::{NodeJson, PodJson, PodsJson, WithNotes};
use crate::text::explain::PodAnswer;
use crate::text::{Page, Tone};
use crate::{output, text};

/// How many kinds of pending pod the text explains, unless it is verbose.
const KINDS_SHOWN: usize = 20;

/// Why a pod fits or not on each node; why a node cannot be drained or scaled down
#[derive(Debug, Args)]
#[command(group = ArgGroup::new("subject").required(true), after_help = "\
Examples:
  remuda explain --pending -f export.yaml
  remuda explain --pending -f export.yaml --fail worker-1
  remuda explain pod/db-0 -n shop -f examples/shop
  remuda explain node/worker-1 -f examples/shop
  remuda explain pod/webapp --after examples/broken-disk/pending.yaml")]
pub(super) struct Explain {
    /// pod/NAME or node/NAME
    #[arg(group = "subject")]
    target: Option<String>,
    /// Every unbound pod, each judged alone
    #[arg(long, group = "subject")]
    pending: bool,
    /// Play this scenario first, and explain the cluster as it ends
    #[arg(long, value_name = "SCENARIO")]
    after: Option<PathBuf>,
    #[command(flatten)]
    faults: Faults,
    #[arg(short, long, value_name = "FORMAT", default_value = "text", help = "The form of the result")]
    output: Format,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    scope: Scope,
}

struct Scene {
    cluster: Cluster,
    settings: Settings,
    now: Time,
    assumptions: Vec<String>,
    unmodelled: Vec<String>,
}

impl Explain {
    pub(super) fn run(self) -> Result<Status, Failure> {
        let scene = self.scene()?;
        match self.target.as_deref().map(|target| (target, node_name(target))) {
            Some((_, Some(node))) => self.explain_node(&scene, node),
            Some((pod, None)) => {
                let name: PodName = pod.parse().map_err(remuda_document::Diagnostic::error)?;
                self.explain_pods(
                    &scene,
                    &[Named::from(name).find(&scene.cluster, self.scope.default_namespace().into())?],
                )
            }
            None => self.explain_pods(&scene, &self.pending_pods(&scene.cluster)),
        }
        .map(|()| Status::Fine)
    }

    fn scene(&self) -> Result<Scene, Failure> {
        let scenario = self.faults.scenario(self.after.as_deref())?;
        if self.after.is_some() || !scenario.steps.is_empty() || scenario.duration.is_some() {
            let mut world = self.input.world(&scenario, &self.scope)?;
            let outcome = world.rehearse(&scenario, &self.scope.filter())?;
            warn(&outcome.warnings);
            let (cluster, settings, now) = (world.cluster().clone(), world.settings().clone(), world.now());
            return Ok(Scene {
                cluster,
                settings,
                now,
                assumptions: outcome.assumptions,
                unmodelled: outcome.unmodelled,
            });
        }
        let (loaded, settings) = self.input.load(&scenario)?;
        complain(&loaded.warnings);
        let texts = |kind: NoteKind| {
            loaded.notes.iter().filter(|note| note.kind == kind).map(|note: &Note| note.text.clone()).collect()
        };
        let cluster = World::for_explaining(&loaded, &settings, self.input.seed);
        Ok(Scene {
            cluster,
            settings,
            now: loaded.start,
            assumptions: texts(NoteKind::Assumption),
            unmodelled: texts(NoteKind::Unmodelled),
        })
    }

    fn pending_pods(&self, cluster: &Cluster) -> Vec<PodId> {
        let is_chosen = |pod: &Pod| {
            self.scope.namespace.as_deref().is_none_or(|namespace| pod.shape.namespace == namespace)
                && self.scope.selector.as_ref().is_none_or(|selector| selector.matches(&pod.shape.labels))
        };
        let by_name: BTreeMap<_, _> =
            cluster.unbound_pods().filter(|(_, pod)| is_chosen(pod)).map(|(id, pod)| (pod.key(), id)).collect();
        by_name.into_values().collect()
    }

    fn explain_pods(&self, scene: &Scene, pods: &[PodId]) -> Result<(), Failure> {
        let cluster = &scene.cluster;
        if self.output == Format::Json {
            return scene
                .print_json(PodsJson { pods: pods.iter().filter_map(|id| scene.answer(*id)).map(PodJson::of) });
        }
        let mut page = Page::new(self.scope.verbose);
        if self.pending {
            let verb = text::words::agree(pods.len(), "is", "are");
            page.line(
                if pods.is_empty() { Tone::Good } else { Tone::Strong },
                &format!("{} {verb} pending.", count_of(pods.len(), "pod")),
            );
        }
        let (kinds, more) = page.shorten(kinds_of(cluster, pods), KINDS_SHOWN);
        for (pod, alike) in kinds {
            scene.answer(pod).iter().for_each(|answer| text::explain::render_pod(&mut page, answer, alike));
        }
        page.gap();
        more.into_iter().for_each(|more| page.line(Tone::Quiet, &more));
        scene.print_page(page)
    }

    fn explain_node(&self, scene: &Scene, name: &str) -> Result<(), Failure> {
        let found = Named::from(Nodes::Node(name.into())).find(&scene.cluster)?;
        let explained =
            found.first().and_then(|id| autoscale::explain_node(&scene.cluster, &scene.settings, *id, scene.now));
        let Some(node) = explained else { return Ok(()) };
        if self.output == Format::Json {
            return scene.print_json(NodeJson::of(&node));
        }
        let mut page = Page::new(self.scope.verbose);
        text::explain::render_node(&mut page, &node);
        scene.print_page(page)
    }
}

impl Scene {
    fn answer(&self, id: PodId) -> Option<PodAnswer> {
        let pod = schedule::explain(&self.cluster, id)?;
        let waits = pod.feasible.is_empty() && pod.node.is_none();
        let pools = waits.then(|| autoscale::explain_scale_up(&self.cluster, &self.settings, id, self.now));
        Some(PodAnswer { pod, suggestions: schedule::suggest(&self.cluster, id), pools: pools.unwrap_or_default() })
    }

    fn print_json(&self, answer: impl Serialize) -> Result<(), Failure> {
        output::print_json(&WithNotes { answer, assumptions: &self.assumptions, unmodelled: &self.unmodelled })
    }

    fn print_page(&self, mut page: Page) -> Result<(), Failure> {
        page.gap();
        text::outcome::render_notes(&mut page, &self.assumptions, &self.unmodelled);
        output::print_page(&page)
    }
}

fn node_name(target: &str) -> Option<&str> {
    target
        .split_once('/')
        .filter(|(kind, _)| ["node", "nodes", "no"].contains(&&*kind.to_lowercase()))
        .map(|(_, name)| name)
}

/// The first of each set of pods that must get the same answer, and how many more there are.
fn kinds_of(cluster: &Cluster, pods: &[PodId]) -> Vec<(PodId, usize)> {
    let (mut kinds, mut places) = (Vec::<(PodId, usize)>::new(), HashMap::new());
    for (id, pod) in pods.iter().filter_map(|id| Some((*id, cluster.pod(*id)?))) {
        let at = *places.entry((cluster.cohort_of(id), pod.pinned_to, pod.nominated, pod.gated)).or_insert(kinds.len());
        match kinds.get_mut(at) {
            Some((_, alike)) => *alike += 1,
            None => kinds.push((id, 0)),
        }
    }
    kinds
}
