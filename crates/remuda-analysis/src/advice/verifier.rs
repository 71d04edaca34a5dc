//! Tries fixes on a copy of the cluster. It alone makes the [`Suggestion`]s and [`Remedy`]s that readers are given.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use remuda_engine::schedule::Fit;
use remuda_model::{Cluster, Fix, FixTarget, Patch, PodId, Severity, Span, Sym, Tally, Workload, WorkloadId};
use remuda_sim::World;
use remuda_sim::scenario::NodeStep;

use crate::sweep::placement::Placement;
use crate::sweep::trial::{Observation, Target};
use crate::sweep::{Figures, Remedy};

/// A change moves pods, so it is judged on the targets that then hold the most of them, and not only on the old one.
const TARGETS_RETRIED: usize = 3;
const LONGEST_ROLLOUT: Span = Span::hours(1);
/// How long a person is taken to need to make sure that a machine is off.
const TIME_TO_RESPOND: Span = Span::minutes(2);

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Suggestion {
    /// All are needed.
    pub fixes: Vec<Fix>,
    /// A node that the pod would then fit, unless that is a node to be added.
    pub node: Option<Sym>,
}

/// The finding that a remedy is sought for.
pub(super) struct Search<'a> {
    pub placement: &'a Placement<'a>,
    pub id: WorkloadId,
    pub workload: &'a Workload,
    pub seen: &'a Observation,
    pub targets: &'a [Target],
    pub worst_target: &'a Target,
}

impl<'a> Search<'a> {
    /// The targets that hold the workload's pods, with how many, the most first.
    pub(super) fn busiest(&self, world: &World) -> Vec<(&'a Target, u32)> {
        let (cluster, mut counts) = (world.cluster(), BTreeMap::new());
        let members = cluster
            .family(self.id)
            .into_iter()
            .flat_map(|id| cluster.cohorts_of(id))
            .flat_map(|cohort| &cohort.members);
        for name in
            members.filter_map(|member| self.placement.options.each.of(cluster.node_at(member.host? as usize)?.1))
        {
            *counts.entry(name).or_insert(0) += 1;
        }
        let target =
            |name| self.targets.binary_search_by_key(&name, |target| target.name).ok().map(|at| &self.targets[at]);
        let mut busiest: Vec<_> = counts.into_iter().filter_map(|(name, pods)| Some((target(name)?, pods))).collect();
        busiest.sort_by_key(|(_, pods)| Reverse(*pods));
        busiest
    }
}

/// `None` unless the pod then fits the node.
pub(super) fn verify_fit(cluster: &Cluster, pod: PodId, fixes: Vec<Fix>, node: Sym) -> Option<Suggestion> {
    let mut trial = cluster.clone();
    apply(&fixes, &mut trial, FixTarget::Pod(pod));
    Fit::new(&trial, trial.pod(pod)?).check(&trial, trial.node_id(node)?).ok()?;
    Some(Suggestion { fixes, node: cluster.node_id(node).map(|_| node) })
}

/// Rolls the fixes out, and plays the failure again. `None` if they never roll out.
pub(super) fn verify_survival(search: &Search, fixes: &[Fix]) -> Option<Remedy> {
    let start = rolled_out(search, fixes)?;
    let after = play_again(search, &start, fixes);
    let patches: Vec<_> = fixes.iter().filter_map(|fix| fix.patch(search.workload)).collect();
    let worst = after.iter().map(|seen| seen.figures).max_by_key(Figures::badness);
    Some(Remedy {
        summary: fixes.iter().map(Fix::to_string).collect::<Vec<_>>().join(", and ").into(),
        cures: !after.iter().any(|seen| seen.is_like(search.seen)),
        commands: patches.iter().map(Patch::command).chain(fixes.iter().filter_map(Fix::command)).collect(),
        patches,
        after: worst.unwrap_or_else(|| Figures::unharmed(tally(&start, search.id).healthy)),
        verdict_after: after.iter().map(|seen| seen.problem.severity()).max().unwrap_or(Severity::Safe),
    })
}

fn apply(fixes: &[Fix], cluster: &mut Cluster, target: FixTarget) {
    fixes.iter().for_each(|fix| fix.apply(cluster, target));
}

fn rolled_out(&Search { placement, id, workload, .. }: &Search, fixes: &[Fix]) -> Option<World> {
    let mut world = placement.world.clone();
    world.edit(|cluster, _| apply(fixes, cluster, FixTarget::Workload(id)));
    // Time passes only for as long as the workload is changing, since the rest of the cluster should stay as it was.
    world.advance_while(world.now() + LONGEST_ROLLOUT, |world| {
        let pods = tally(world, id);
        pods.terminating > 0 || pods.healthy < pods.active || pods.active > world.view().desired(id)
    });
    world.start_afresh();
    let added = world.cluster().workload(id)?.replicas.saturating_sub(workload.replicas);
    let (before, after) = (tally(&placement.world, id), tally(&world, id));
    (after.healthy >= before.healthy + added && after.active <= before.active + added).then_some(world)
}

/// What the workload suffers with the fixes.
fn play_again(search: &Search, start: &World, fixes: &[Fix]) -> Vec<Observation> {
    let is_response = fixes.iter().any(|fix| matches!(fix, Fix::OutOfService { .. }));
    let mut targets = vec![search.worst_target];
    // Spare nodes are chosen for one loss, and an answer to a loss moves nothing beforehand.
    if !is_response && !fixes.iter().any(|fix| matches!(fix, Fix::AddNodes { .. })) {
        let others = search.busiest(start).into_iter().map(|(target, _)| target);
        targets.extend(others.filter(|target| target.name != search.worst_target.name).take(TARGETS_RETRIED));
    }
    let play = |target: &Target| {
        let respond = |world: &mut World| {
            if is_response {
                declare_out_of_service(world, target)
            }
        };
        search.placement.play_then(start, target, respond).0.observations
    };
    targets.into_iter().flat_map(play).filter(|seen| seen.workload == search.seen.workload).collect()
}

fn tally(world: &World, id: WorkloadId) -> Tally {
    let mut sum = Tally::default();
    world.cluster().family(id).into_iter().for_each(|member| sum += world.cluster().tally(member));
    sum
}

fn declare_out_of_service(world: &mut World, target: &Target) {
    world.advance_to(world.now() + TIME_TO_RESPOND);
    if let Ok(edit) = Fix::OUT_OF_SERVICE.parse() {
        // It is refused only if the nodes are gone, and then they need no taint.
        let _ = world.play(&target.step(NodeStep::Taint(edit, Fix::OUT_OF_SERVICE.into())));
    }
}
