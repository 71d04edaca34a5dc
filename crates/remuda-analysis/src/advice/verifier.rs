//! Tries fixes on a copy of the cluster. It alone makes the [`Suggestion`]s and [`Remedy`]s that readers are given.

use rayon::prelude::*;
use remuda_engine::schedule::Fit;
use remuda_model::{Cluster, Fix, FixTarget, Key, Patch, PodId, Severity, Span, Sym, Tally, WorkloadId, WorkloadKey};
use remuda_sim::scenario::{NodeStep, Nodes};
use remuda_sim::{Step, World};
use rustc_hash::FxHashSet;

use super::bench::Search;
use super::limits::{Withheld, allows_for_pod};
use crate::sweep::placement::{Placement, harmed};
use crate::sweep::trial::{Observation, Target, Trial};
use crate::sweep::{Figures, Problem, Remedy};

const PLAYED_AT_ONCE: usize = 16;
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

/// A remedy, with the fixes that it was tried with.
#[derive(Clone)]
pub(super) struct Offer {
    pub fixes: Vec<Fix>,
    pub remedy: Remedy,
}

pub(super) enum Stall {
    /// These never get the pods that they were given.
    Own(Vec<WorkloadId>),
    /// Their new pods take the place of this workload's.
    Harms(WorkloadKey),
}

/// `None` unless the fixes may be advised, and the pod then fits the node.
pub(super) fn verify_fit(cluster: &Cluster, pod: PodId, fixes: Vec<Fix>, node: Sym) -> Option<Suggestion> {
    fixes.iter().all(|fix| allows_for_pod(cluster, fix)).then_some(())?;
    let mut trial = cluster.clone();
    fixes.iter().for_each(|fix| fix.apply(&mut trial, FixTarget::Pod(pod)));
    Fit::new(&trial, trial.pod(pod)?).check(&trial, trial.node_id(node)?).ok()?;
    Some(Suggestion { fixes, node: cluster.node_id(node).map(|_| node) })
}

pub(super) type Verdict = Result<Offer, Option<Withheld>>;

/// Rolls the fixes out, and plays the failures again. `Err(None)` if they are of no help.
pub(super) fn verify_survival(search: &Search, fixes: Vec<Fix>) -> Verdict {
    verify_side_by_side(&[(search, fixes)]).remove(0)
}

/// The same for several workloads in the same runs, so none of the fixes may be of use to another's finding. Where
/// something goes wrong that cannot be laid to one of them, each half is tried again.
pub(super) fn verify_side_by_side(tries: &[(&Search, Vec<Fix>)]) -> Vec<Verdict> {
    let refusals = Vec::from_iter(tries.iter().map(|(search, fixes)| search.allows(fixes).err()));
    let allowed = Vec::from_iter(tries.iter().zip(&refusals).filter(|(_, why)| why.is_none()).map(|(it, _)| it));
    let mut verdicts = verify_allowed(&allowed).into_iter();
    refusals.into_iter().filter_map(|why| why.map(Err).or_else(|| verdicts.next())).collect()
}

fn verify_allowed(tries: &[&(&Search, Vec<Fix>)]) -> Vec<Verdict> {
    match play_side_by_side(tries) {
        Ok(verdicts) => verdicts,
        Err(why) if tries.len() == 1 => vec![Err(why)],
        Err(_) => {
            let (first, second) = tries.split_at(tries.len() / 2);
            let (mut first, second) = rayon::join(|| verify_allowed(first), || verify_allowed(second));
            first.extend(second);
            first
        }
    }
}

fn play_side_by_side(tries: &[&(&Search, Vec<Fix>)]) -> Result<Vec<Verdict>, Option<Withheld>> {
    let Some((Search { bench, .. }, first_fixes)) = tries.first() else { return Ok(Vec::new()) };
    let changes = Vec::from_iter(tries.iter().map(|(search, fixes)| (search.id, &fixes[..])));
    let start = rolled_out(bench.placement, &changes).map_err(|stall| match stall {
        Stall::Harms(other) => Some(Withheld::Harms(other)),
        Stall::Own(_) => None,
    })?;
    let mut names = FxHashSet::default();
    let mut targets = Vec::from_iter(tries.iter().flat_map(|(search, fixes)| targets_for(search, &start, fixes)));
    targets.retain(|target| names.insert(target.name));
    let changed: FxHashSet<WorkloadKey> = tries.iter().map(|(search, _)| search.seen.workload).collect();
    // What each shows after its fixes, for as long as those still help.
    let mut shown: Vec<Option<Vec<Observation>>> = vec![Some(Vec::new()); tries.len()];
    // One alone mostly fails on its first target, if at all.
    for targets in targets.chunks(if tries.len() == 1 { 1 } else { PLAYED_AT_ONCE }) {
        let play = |target| play(bench.placement, &start, target, responds(first_fixes));
        for trial in targets.par_iter().map(play).collect::<Vec<_>>() {
            for ((search, fixes), shown) in tries.iter().zip(&mut shown) {
                shown.take_if(|after| {
                    after.extend(trial.observations.iter().filter(|it| it.workload == search.seen.workload).cloned());
                    !helps(search.seen, after) || is_inconclusive(search, fixes, &trial)
                });
            }
            if shown.iter().all(Option::is_none) {
                return Ok(tries.iter().map(|_| Err(None)).collect());
            }
            if let Some(other) = bench.bystander(&trial, |key| changed.contains(&key)) {
                return Err(Some(Withheld::Harms(other)));
            }
        }
    }
    let verdict = |((search, fixes), after): (&&(&Search, Vec<Fix>), Option<Vec<Observation>>)| {
        offer(search, fixes.clone(), &start, &targets, &after.ok_or(None)?)
    };
    Ok(tries.iter().zip(shown).map(verdict).collect())
}

/// For fixes that helped on every target. `after` is what the workload still showed there.
fn offer(search: &Search, fixes: Vec<Fix>, start: &World, targets: &[Target], after: &[Observation]) -> Verdict {
    let Search { bench, seen, .. } = search;
    let verdict_after = after.iter().map(|seen| seen.problem.severity()).max().unwrap_or(Severity::Safe);
    if verdict_after > Severity::Safe && bench.known.is_worse(seen.workload, verdict_after) {
        return Err(
            (seen.problem == Problem::DrainHangs && verdict_after == Severity::Outage).then_some(Withheld::Downtime)
        );
    }
    let patches: Vec<_> =
        fixes.iter().filter_map(|fix| fix.patch(search.workload)).map(|it| located(it, start)).collect();
    let remedy = Remedy {
        summary: fixes.iter().map(Fix::to_string).collect::<Vec<_>>().join(", and ").into(),
        cures: !after.iter().any(|other| other.is_like(seen)),
        commands: patches.iter().map(Patch::command).chain(fixes.iter().filter_map(Fix::command)).collect(),
        patches,
        after: worst(after).unwrap_or_else(|| Figures::unharmed(tally(start, search.id).healthy)),
        verdict_after,
        restarts_pods: fixes.iter().any(Fix::restarts_pods),
        spare_nodes: fixes.iter().map(|fix| if let Fix::AddNodes { nodes, .. } = fix { nodes.len() } else { 0 }).sum(),
        tried_on: targets.len(),
        tried_together: false,
        responses: targets.iter().filter(|_| responds(&fixes)).filter_map(|it| search.response_to(it)).collect(),
    };
    Ok(Offer { fixes, remedy })
}

/// Whether they hold an answer to a loss, which moves nothing beforehand.
pub(super) fn responds(fixes: &[Fix]) -> bool {
    fixes.iter().any(|fix| matches!(fix, Fix::OutOfService { .. }))
}

pub(super) fn targets_for(search: &Search, start: &World, fixes: &[Fix]) -> Vec<Target> {
    if responds(fixes) { search.named().cloned().collect() } else { search.targets(start) }
}

fn helps(seen: &Observation, after: &[Observation]) -> bool {
    !after.iter().any(|other| other.is_like(seen))
        || worst(after).is_some_and(|it| it.badness() < seen.figures.badness())
}

fn worst(observations: &[Observation]) -> Option<Figures> {
    observations.iter().map(|seen| seen.figures).max_by_key(Figures::badness)
}

/// A harm that does not show may only have been missed.
fn is_inconclusive(Search { bench, seen, .. }: &Search, fixes: &[Fix], trial: &Trial) -> bool {
    let mut own = trial.observations.iter().filter(|other| other.workload == seen.workload).peekable();
    // Steps name their nodes, so a pod that is made anew may be out of their way by chance.
    let has_dodged = bench.placement.steps.is_some() && fixes.contains(&Fix::ShortToleration) && own.peek().is_none();
    let is_open = match seen.problem {
        Problem::DrainHangs => trial.drained_after.is_none(),
        _ => seen.problem.severity() == Severity::Stuck && own.any(|other| other.figures.recovered_after.is_none()),
    };
    trial.has_misstep || has_dodged || trial.is_cut_short && is_open
}

fn located(patch: Patch, world: &World) -> Patch {
    let source = world.context().source(patch.kind, Key { namespace: patch.namespace, name: patch.name });
    Patch { source: source.cloned(), ..patch }
}

/// The world once each workload has its fixes.
pub(super) fn rolled_out(placement: &Placement, changes: &[(WorkloadId, &[Fix])]) -> Result<World, Stall> {
    let (before, mut world) = (&placement.world, placement.world.clone());
    world.edit(|cluster, _| apply(changes, cluster));
    let ids = || changes.iter().map(|(id, _)| *id);
    // Time passes only for as long as the workloads are changing, since the rest of the cluster should stay as it was.
    world.advance_while(world.now() + LONGEST_ROLLOUT, |world| {
        ids().any(|id| {
            let pods = tally(world, id);
            pods.terminating > 0 || pods.healthy < pods.active || pods.active > world.view().desired(id)
        })
    });
    let is_changed = |key| before.cluster().workload_id(&key).is_some_and(|id| ids().any(|own| own == id));
    let displaced = harmed(&world).find(|it| !it.ignored && !is_changed(it.workload) && !placement.was_doomed(it));
    world.start_afresh();
    let replicas = |world: &World, id| world.cluster().workload(id).map_or(0, |workload| workload.replicas);
    let stalls = |id: &WorkloadId| {
        let added = replicas(&world, *id).saturating_sub(replicas(before, *id));
        let (before, after) = (tally(before, *id), tally(&world, *id));
        after.healthy < before.healthy + added || after.active > before.active + added
    };
    match (ids().filter(stalls).collect::<Vec<_>>(), displaced) {
        (stalled, _) if !stalled.is_empty() => Err(Stall::Own(stalled)),
        (_, Some(other)) => Err(Stall::Harms(other.workload)),
        _ => Ok(world),
    }
}

pub(super) fn apply(changes: &[(WorkloadId, &[Fix])], cluster: &mut Cluster) {
    for (id, fixes) in changes {
        fixes.iter().for_each(|fix| fix.apply(cluster, FixTarget::Workload(*id)));
    }
}

pub(super) fn play(placement: &Placement, start: &World, target: &Target, responds: bool) -> Trial {
    let respond = |world: &mut World| {
        let Some(edit) = Fix::OUT_OF_SERVICE.parse().ok().filter(|_| responds) else { return };
        let taint = NodeStep::Taint(edit, Fix::OUT_OF_SERVICE.into());
        let steps = match placement.steps {
            Some(_) => target.nodes.iter().map(|node| Step::on(Nodes::Node(*node), taint.clone())).collect(),
            None => vec![target.step(taint)],
        };
        world.advance_to(world.now() + TIME_TO_RESPOND);
        // One is refused only if its nodes are gone, and then they need no taint.
        steps.iter().for_each(|step| _ = world.play(step));
    };
    placement.play_then(start, target, respond).0
}

fn tally(world: &World, id: WorkloadId) -> Tally {
    let mut sum = Tally::default();
    world.cluster().family(id).into_iter().for_each(|member| sum += world.cluster().tally(member));
    sum
}
