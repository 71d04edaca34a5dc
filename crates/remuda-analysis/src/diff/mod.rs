//! What a change of manifests does to resilience and cost. It is rolled out, and both sides are swept.

mod compare;
mod edit;
mod reach;
mod rollout;
mod rules;

use remuda_document::Diagnostic;
use remuda_load::Loaded;
use remuda_model::read::Object;
use remuda_model::{Doubt, Scope, Severity, Span, When, WorkloadKey};
use remuda_sim::World;
use rustc_hash::FxHashSet;
use serde::Serialize;

use self::compare::Sides;
use self::edit::Edit;
pub use self::rollout::{Rollout, RolloutState};
use crate::sweep::open_doubts::OpenDoubts;
use crate::sweep::{self, Change, Each, Fault, Finding, Focus, OpenDoubt, Options, Progress};
use crate::{Doubts, Setup};

const LOSSES: [(Each, Fault); 3] = [(Each::Node, Fault::Fail), (Each::Zone, Fault::Fail), (Each::Node, Fault::Drain)];
/// The nodes that a change leaves idle have gone by then.
const SCALE_DOWN_HORIZON: Span = Span::hours(2);
/// In a larger cluster, the loss of a zone takes too long to be played again for each remedy.
const MOST_PODS_FOR_ZONE_REMEDIES: usize = 20_000;

pub struct Request {
    /// The cluster with the old manifests in it.
    pub before: Setup,
    pub old: Vec<Object>,
    pub new: Vec<Object>,
    pub worst_placement: bool,
    pub remedies: bool,
    /// Plays the cases that the change cannot touch, too.
    pub plays_every_case: bool,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    /// How many objects are made, changed or deleted.
    pub objects_changed: usize,
    /// The stuck ones first.
    pub rollouts: Vec<Rollout>,
    /// What is new or worse comes first, by what it hurts.
    pub findings: Vec<Difference>,
    pub exposed: Vec<ExposureChange>,
    pub usd_per_hour: BothSides<Option<f64>>,
    pub nodes: BothSides<usize>,
    #[serde(flatten)]
    pub doubts: Doubts,
    /// What a gate cannot pass.
    #[serde(rename = "doubts")]
    pub open_doubts: Vec<OpenDoubt>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct BothSides<T> {
    pub before: T,
    pub after: T,
}

/// A finding as it is after the change or, if it is fixed, as it was before.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub each: Each,
    pub event: Fault,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Clone, Debug, Serialize)]
pub struct ExposureChange {
    pub workload: WorkloadKey,
    pub each: Each,
    pub change: Change,
}

impl Difference {
    pub fn is_regression(&self) -> bool {
        matches!(self.finding.change, Some(Change::New | Change::Worse))
    }
}

/// Gives the cluster before the change what only a load with the new manifests shows: their doubts and their lines, and
/// the nodes that would be made for them.
pub fn prepare(before: &mut Loaded, after: Loaded) {
    let is_new = |doubt: &Doubt| doubt.worst > Severity::Safe && before.doubts.iter().all(|old| old.text != doubt.text);
    before.doubts.extend(Vec::from_iter(after.doubts.into_iter().filter(is_new)));
    before.context = after.context;
    for (_, node) in after.cluster.nodes().filter(|_| !before.has_real_nodes) {
        let old = before.cluster.node_named(node.name).unwrap_or(node);
        let (small, large) = if old.allocatable.cpu < node.allocatable.cpu { (old, node) } else { (node, old) };
        let labels = small.labels.iter().chain(large.labels.iter()).collect();
        before.cluster.set_node(remuda_model::Node { labels, ..large.clone() });
    }
    before.cluster.take_changes();
}

pub fn run(request: Request, progress: &dyn Progress) -> Result<Diff, Diagnostic> {
    let Request { before, old, new, worst_placement, remedies, plays_every_case } = request;
    let start = sweep::started(before.into_world());
    let edit = Edit::between(start.cluster(), &old, &new);
    let (end, rollouts) = edit.roll_out(&start);
    let changed = rules::changed(start.cluster(), end.cluster(), &edit.namespaces());
    // Pods that only got a new image land anew by chance, so they land the same on both sides.
    let (neutral, telling) = edit.split(&changed);
    let (before, after) = match neutral.is_empty() || telling.is_empty() {
        true => (start.clone(), end.clone()),
        false => {
            let before = neutral.roll_out(&start).0;
            let after = telling.roll_out(&before).0;
            (before, after)
        }
    };
    let stuck = rollouts.iter().filter(|it| it.state == RolloutState::Stuck).map(|it| it.workload).collect();
    let sides = Sides { before: &before, after: &after, changed: &changed, stuck: &stuck };
    let (bill_before, bill_after) = (bill(&start), bill(&end));
    let mut diff = Diff {
        objects_changed: edit.len(),
        open_doubts: doubts_of_input(&end, &rollouts),
        rollouts,
        findings: Vec::new(),
        exposed: Vec::new(),
        usd_per_hour: BothSides { before: bill_before.1, after: bill_after.1 },
        nodes: BothSides { before: bill_before.0, after: bill_after.0 },
        doubts: Doubts(end.doubts().to_vec()),
    };
    let is_local = !plays_every_case && !telling.reaches_all();
    let nodes = is_local.then(|| reach::touched_nodes(before.cluster(), after.cluster(), &changed));
    let focus = Focus { nodes: nodes.as_ref(), crowded: Some(&changed), judged: None };
    for (each, fault) in LOSSES.into_iter().filter(|(each, _)| !telling.is_empty() && sides.can_lose(*each)) {
        let options = Options { each, fault, remedies: false, worst_placement, ..Options::default() };
        let sweep = |world| sweep::run_on(world, &options, &focus, progress);
        let (was, is) = rayon::join(|| sweep(&before), || sweep(&after));
        let (was, is) = (was?, is?);
        let mut found = sides.differences(&was, &is);
        if remedies && (each == Each::Node || after.cluster().pod_count() <= MOST_PODS_FOR_ZONE_REMEDIES) {
            advise(&after, options, &mut found, progress)?;
        }
        diff.findings.extend(found);
        diff.exposed.extend(sides.exposures(&was, &is));
        diff.take_doubts(&was, is, &changed);
    }
    diff.findings.sort_by_key(|it| (!it.is_regression(), it.finding.verdict <= Severity::Degraded, it.finding.rank));
    crate::advice::drop_overlaps(diff.findings.iter_mut().map(|it| &mut it.finding));
    Ok(diff)
}

fn advise(
    after: &World,
    options: Options,
    found: &mut [Difference],
    progress: &dyn Progress,
) -> Result<(), Diagnostic> {
    let wants = |it: &Difference| {
        it.is_regression() && it.finding.verdict > Severity::Degraded && !it.finding.at_worst_placement
    };
    let judged: FxHashSet<_> = found.iter().filter(|it| wants(it)).map(|it| it.finding.workload).collect();
    if judged.is_empty() {
        return Ok(());
    }
    let options = Options { remedies: true, worst_placement: false, ..options };
    let advised = sweep::run_on(after, &options, &Focus { judged: Some(&judged), ..Focus::default() }, progress)?;
    for Difference { finding, .. } in found.iter_mut().filter(|it| wants(it)) {
        if let Some(same) = advised.findings.iter().find(|other| other.id == finding.id) {
            (finding.remedy, finding.decision) = (same.remedy.clone(), same.decision.clone());
            finding.remedies_tried = same.remedies_tried;
        }
    }
    Ok(())
}

/// Those that hold even of a change that no case is played for.
fn doubts_of_input(end: &World, rollouts: &[Rollout]) -> Vec<OpenDoubt> {
    let mut open = OpenDoubts::default();
    end.doubts()
        .iter()
        .filter(|it| it.when == When::Always || matches!(it.scope, Scope::Unseen(_)))
        .for_each(|it| open.add(it));
    let bears =
        |it: &OpenDoubt| it.is_unseen || it.subject.is_none_or(|key| rollouts.iter().any(|own| own.workload == key));
    open.finish().into_iter().filter(bears).collect()
}

impl Diff {
    /// A doubt counts if it is about a changed workload, or came with the change.
    fn take_doubts(&mut self, was: &sweep::Sweep, is: sweep::Sweep, changed: &FxHashSet<WorkloadKey>) {
        let held: FxHashSet<String> = self.open_doubts.iter().map(|it| it.id.clone()).collect();
        let old: FxHashSet<&String> = was.open_doubts.iter().map(|it| &it.id).collect();
        let counts = |it: &OpenDoubt| it.subject.is_some_and(|key| changed.contains(&key)) || !old.contains(&it.id);
        self.open_doubts.extend(is.open_doubts.into_iter().filter(|it| counts(it) && !held.contains(&it.id)));
        let is_new = |doubt: &Doubt| self.doubts.0.iter().all(|held| held.text != doubt.text);
        self.doubts.0.extend(Vec::from_iter(is.doubts.0.into_iter().filter(is_new)));
    }
}

/// The nodes and their price, once the autoscaler has had its say.
fn bill(world: &World) -> (usize, Option<f64>) {
    let mut world = world.clone();
    if world.cluster().is_autoscaled() {
        world.advance_to(world.now() + SCALE_DOWN_HORIZON);
    }
    let (cluster, types) = (world.cluster(), world.cluster().instance_types());
    let usd: Option<f64> = cluster.nodes().map(|(_, node)| cluster.price_of(node, &types)).sum();
    (cluster.node_count(), usd.map(|usd| (usd.abs() * 1e4).round() / 1e4))
}
