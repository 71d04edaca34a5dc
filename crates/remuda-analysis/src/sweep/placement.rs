//! One placement of the pods, with what would befall it even if nothing failed.

use remuda_model::ClusterService;
use remuda_model::{Severity, When};
use std::collections::{BTreeMap, HashSet};

use remuda_document::Diagnostic;
use remuda_model::{Doubt, DoubtKind, Key, Scope, Span, WorkloadKey, count_of};
use remuda_sim::{Ending, Step, World};

use super::{Fault, Options};
use crate::doubt::{Grounds, Used, as_doubts};
use crate::filter::Chosen;
use crate::outcome::{Obstacle, Stuck, TroubleBefore, WorkloadOutcome, by_name};
use crate::outcome::{is_unstarted, never_started};
use crate::{Doubts, Filter, Setup};
use remuda_sim::Guesses;

/// A scale-down that was coming anyway has begun by then.
const SCALE_DOWN_HORIZON: Span = Span::hours(2);
/// Pods that will start have by then.
const START_HORIZON: Span = Span::hours(1);

pub(crate) struct Placement<'a> {
    pub options: &'a Options,
    pub seed: u64,
    pub world: World,
    /// A scenario's, which are played in place of a target's loss.
    pub steps: Option<&'a [(Span, Step)]>,
    pub(crate) chosen: Chosen,
    pub(crate) grounds: Grounds,
    /// The harm that comes with no failure, as from a countdown that was running when the cluster was exported.
    doomed: BTreeMap<WorkloadKey, WorkloadOutcome>,
    pub(super) broken_anyway: HashSet<Key>,
    pub(super) down_anyway: Vec<(ClusterService, WorkloadKey)>,
    holds_scale_down: bool,
    /// The manifests whose pods cannot all start, and what was taken for granted in finding that.
    pub(crate) never_started: (Vec<TroubleBefore>, Guesses),
}

impl<'a> Placement<'a> {
    pub(crate) fn new(setup: &Setup, seed: u64, options: &'a Options) -> Result<Placement<'a>, Diagnostic> {
        let world = Setup { seed, ..setup.clone() }.into_world();
        let chosen = setup.filter.choose(&world)?;
        Ok(Placement::of(world, chosen, seed, options))
    }

    pub(super) fn of(mut world: World, chosen: Chosen, seed: u64, options: &'a Options) -> Placement<'a> {
        let_manifests_start(&mut world);
        let grounds = Grounds::of(&world, &chosen);
        let holds_scale_down = would_scale_down(world.clone());
        if holds_scale_down {
            world.keep_ready_nodes();
        }
        let mut untouched = world.clone();
        options.run_out(&mut untouched, &world);
        let doomed = harmed(&untouched).map(|harmed| (harmed.workload, harmed)).collect();
        let broken_anyway = untouched.record().budgets.iter().map(|broken| broken.budget).collect();
        let down_anyway = untouched.cluster_outages().map(|outage| (outage.service, outage.workload)).collect();
        let never_started = unstarted(&untouched, &chosen);
        Placement {
            options,
            seed,
            steps: None,
            world,
            chosen,
            grounds,
            doomed,
            broken_anyway,
            down_anyway,
            holds_scale_down,
            never_started,
        }
    }

    pub(crate) fn for_steps(
        world: World,
        steps: &'a [(Span, Step)],
        filter: &Filter,
        options: &'a Options,
    ) -> Result<Placement<'a>, Diagnostic> {
        let chosen = filter.choose(&world)?;
        Ok(Placement {
            options,
            seed: 0,
            steps: Some(steps),
            grounds: Grounds::of(&world, &chosen),
            world,
            chosen,
            doomed: BTreeMap::new(),
            broken_anyway: HashSet::new(),
            down_anyway: Vec::new(),
            holds_scale_down: false,
            never_started: Default::default(),
        })
    }

    /// Its world, with nothing held back that the autoscalers would do.
    pub(crate) fn with_scale_down(&self, setup: &Setup) -> World {
        if !self.holds_scale_down {
            return self.world.clone();
        }
        let mut world = Setup { seed: self.seed, ..setup.clone() }.into_world();
        let_manifests_start(&mut world);
        world
    }

    /// Whether a target's machines are off in its case, while their Nodes stay. Steps have only such nodes as a target.
    pub(crate) fn turns_targets_off(&self) -> bool {
        self.steps.is_some() || matches!(self.options.fault, Fault::Fail | Fault::Shutdown)
    }

    /// Whether a workload would have fared no better with no failure.
    pub(crate) fn was_doomed(&self, harmed: &WorkloadOutcome) -> bool {
        self.doomed.get(&harmed.workload).is_some_and(|anyway| {
            let no_later = |anyway| harmed.recovered_after.is_some_and(|after| after <= anyway);
            harmed.min_serving >= anyway.min_serving && anyway.recovered_after.is_none_or(no_later)
        })
    }

    /// By name.
    pub(crate) fn trouble_before(&self) -> Vec<TroubleBefore> {
        let coming = self.doomed.values().filter(|doomed| !doomed.is_tied_to_node()).filter_map(trouble_to_come);
        let all: BTreeMap<_, _> =
            coming.chain(TroubleBefore::all(&self.world)).map(|trouble| (trouble.workload, trouble)).collect();
        let is_finding = |key| self.never_started.0.iter().any(|it| it.workload == key);
        let is_listed = |it: &TroubleBefore| self.chosen.judges(it.workload) && !is_finding(it.workload);
        by_name(all.into_values().filter(is_listed), |trouble| trouble.workload)
    }

    /// With what any case used, and the number of cases that were cut short.
    pub(crate) fn doubts(&self, used: &Used, cut_short: usize) -> Doubts {
        let Doubts(mut doubts) = self.grounds.doubts(used);
        if self.holds_scale_down {
            doubts.push(Doubt::assumption("the autoscaler would remove idle nodes even if none failed; each case leaves that out, as `simulate` does not"));
        }
        if cut_short > 0 {
            let limit =
                self.options.duration.map_or("a limit on time or events".into(), |end| format!("--duration {end}"));
            let text = format!("{limit} cut {} short, with more still to happen", count_of(cut_short, "case"));
            doubts.insert(0, Doubt::new(DoubtKind::CutShort, "cutShort", Scope::Cluster, text));
        }
        Doubts(doubts)
    }

    /// Those that could be why a manifest seems never to start.
    pub(super) fn doubts_of_starting(&self) -> Vec<Doubt> {
        let of_input =
            self.grounds.of_input().iter().filter(|doubt| !matches!(doubt.when, When::Leaving | When::Evicted));
        of_input.cloned().chain(as_doubts(&self.never_started.1)).filter(|doubt| doubt.worst > Severity::Safe).collect()
    }

    /// How many workloads have pods, or should have.
    pub(crate) fn workloads_judged(&self) -> usize {
        let tracks = self.world.record().health.tracks();
        tracks.filter(|(_, track)| track.wanted > 0 && self.chosen.judges(track.key)).count()
    }
}

impl Options {
    /// Runs a case that began as `start` to its end.
    pub(super) fn run_out(&self, world: &mut World, start: &World) -> Ending {
        world.run_until(self.duration.map(|duration| start.now() + duration))
    }
}

pub(crate) fn started(mut world: World) -> World {
    let_manifests_start(&mut world);
    world
}

/// A failure can harm only pods that run, so those that wait for a pool to grow are given the time.
fn let_manifests_start(world: &mut World) {
    let mut coming: Vec<_> = world.manifests().iter().copied().filter(|id| is_unstarted(world, *id)).collect();
    if coming.is_empty() {
        return;
    }
    let (mut later, latest) = (world.clone(), world.now() + START_HORIZON);
    later.advance_to(latest);
    let serving = |world: &World, id| world.record().health.track(id).map_or(0, |track| track.serving);
    // A rollout gets further while as many pods serve.
    let is_behind = |world: &World, id| {
        serving(world, id) < serving(&later, id) || is_unstarted(world, id) && !is_unstarted(&later, id)
    };
    coming.retain(|id| is_behind(world, *id));
    if !coming.is_empty() {
        world.advance_while(latest, |world| coming.iter().any(|id| is_behind(world, *id)));
        world.start_afresh();
    }
}

fn unstarted(untouched: &World, chosen: &Chosen) -> (Vec<TroubleBefore>, Guesses) {
    let found = by_name(never_started(untouched).filter(|it| chosen.judges(it.workload)), |it| it.workload);
    let mut guesses = Guesses::default();
    for (guess, keys) in untouched.guesses().iter() {
        found.iter().filter(|it| keys.contains(&it.workload)).for_each(|it| guesses.note(guess.clone(), it.workload));
    }
    (found, guesses)
}

pub(crate) fn harmed(world: &World) -> impl Iterator<Item = WorkloadOutcome> {
    world.record().health.harmed().filter_map(|id| WorkloadOutcome::of(world, id))
}

fn would_scale_down(mut world: World) -> bool {
    let (nodes, start) = (world.cluster().node_count(), world.now());
    // Karpenter may replace a node, which leaves as many.
    let has_begun = |world: &World| {
        let mut departures = world.cluster().node_claims().filter_map(|claim| claim.departure.as_ref());
        world.cluster().node_count() < nodes || departures.any(|it| it.since >= start)
    };
    if world.cluster().is_autoscaled() || world.cluster().has_karpenter() {
        world.advance_while(start + SCALE_DOWN_HORIZON, |world| !has_begun(world));
    }
    has_begun(&world)
}

fn trouble_to_come(doomed: &WorkloadOutcome) -> Option<TroubleBefore> {
    let harm = doomed.harm.as_ref()?;
    let message = format!("it loses a pod after {} even if nothing fails: {}", harm.at, harm.cause());
    let passing =
        Stuck { reason: Obstacle::Unfinished, pod: None, node: None, volume: None, message: String::new(), hint: None };
    let reason = Stuck { message, ..harm.stuck.clone().unwrap_or(passing) };
    Some(TroubleBefore { workload: doomed.workload, desired: doomed.wanted(), serving: doomed.min_serving, reason })
}
