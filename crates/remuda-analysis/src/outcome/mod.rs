//! What a rehearsal found. It serialises as `simulate -o json`.

mod cluster_outages;
mod consequences;
mod drains;
mod expectations;
mod never_starts;
mod over_time;
mod pools;
mod state;
mod stuck;
mod timeline;
mod values;
mod warnings;
mod workloads;

use remuda_document::Diagnostic;
use remuda_sim::scenario::Expectation;
use remuda_sim::{Ending, Scenario, World};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;

pub use self::cluster_outages::ClusterOutage;
pub use self::consequences::{BrokenBudget, Loop};
pub use self::drains::{BlockerKind, DrainBlocker, DrainEnd, DrainOutcome};
pub use self::expectations::{ExpectationOutcome, Verdict};
pub(crate) use self::never_starts::{is_unstarted, never_started};
pub use self::over_time::Series;
pub use self::pools::PoolOutcome;
pub use self::state::{NodeOutcome, PodOutcome};
pub use self::stuck::{Obstacle, Stuck};
pub use self::timeline::Entry;
pub use self::values::Seconds;
pub(crate) use self::values::by_name;
pub use self::workloads::{Harm, Share, TroubleBefore, WorkloadOutcome};
use crate::advice::{Advice, Adviser};
use crate::doubt::{Bearing, Grounds, as_sentences, cut_short};
use crate::{Doubts, Filter};
use remuda_model::{Doubt, Sym, WorkloadKey};

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    /// In causal order.
    pub timeline: Vec<Entry>,
    /// The final state, by name.
    pub pods: Vec<PodOutcome>,
    /// The final state, by name.
    pub nodes: Vec<NodeOutcome>,
    /// Every topmost owner of pods, by name.
    pub workloads: Vec<WorkloadOutcome>,
    /// The bare and static pods that were harmed, each as `namespace/Pod/name`.
    pub lone_pods: Vec<WorkloadOutcome>,
    /// The cluster's own services that were down, the most vital first.
    pub cluster_outages: Vec<ClusterOutage>,
    pub pools: Vec<PoolOutcome>,
    /// In a run with no steps, the pools that keep idle nodes which their pods pin, each with how many.
    #[serde(skip)]
    pub pinned_pools: Vec<(Sym, usize)>,
    /// What was short of pods already, and is not the doing of any fault.
    pub trouble_before: Vec<TroubleBefore>,
    /// Of those, the manifests whose pods never all start.
    pub never_starts: Vec<WorkloadKey>,
    pub drains: Vec<DrainOutcome>,
    pub broken_budgets: Vec<BrokenBudget>,
    pub loops: Vec<Loop>,
    /// For what went down or is stuck, the worst first.
    pub advice: Vec<Advice>,
    pub expectations: Vec<ExpectationOutcome>,
    #[serde(flatten)]
    pub doubts: Doubts,
    /// The doubts that what befell the workloads rests on.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_sentences")]
    #[schemars(with = "Vec<String>")]
    pub unsure: Vec<Doubt>,
    /// What `-n` and `-l` narrowed it to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub narrowed_to: Option<String>,
    pub warnings: Vec<String>,
    /// Nothing more would happen, however long the run went on.
    pub settled: bool,
    #[serde(with = "EndingJson")]
    pub ended_by: Ending,
    pub ended_at: Seconds,
    /// When the first fault struck. A drain counts.
    pub first_fault_at: Option<Seconds>,
}

/// Why a run ended.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[serde(remote = "Ending")]
#[schemars(rename = "Ending")]
enum EndingJson {
    /// Nothing more could happen.
    Settled,
    /// The scenario's `duration` was over.
    Duration,
    /// All that was left was a loop, which `loops` names.
    Loop,
    /// All that was left was a drain that can never end, which `drains` names.
    BlockedDrain,
    /// It reached the limit on virtual time.
    TimeLimit,
    /// It reached the limit on events.
    EventLimit,
}

/// As [`play`], and then tries changes for what went wrong.
pub fn rehearse(world: &mut World, scenario: &Scenario, filter: &Filter) -> Result<Outcome, Vec<Diagnostic>> {
    let adviser = Adviser::new(world, &scenario.steps, scenario.duration);
    let mut outcome = play(world, scenario, filter)?;
    adviser.advise(world, &mut outcome, filter);
    Ok(outcome)
}

/// Plays a scenario's steps, runs to its end and judges the outcome.
pub fn play(world: &mut World, scenario: &Scenario, filter: &Filter) -> Result<Outcome, Vec<Diagnostic>> {
    let end = scenario.duration.map(|duration| world.now() + duration);
    let mut faults = world.play_steps(&scenario.steps, scenario.duration);
    for expectation in &scenario.expect {
        if let Expectation::Workload(name, _) = expectation
            && !world.is_halted()
        {
            faults.extend(expectations::find(world, name).err());
        }
    }
    faults.dedup();
    if !faults.is_empty() {
        return Err(faults);
    }
    let ending = world.run_until(end);
    Outcome::of(world, ending, scenario, filter).map_err(|fault| vec![fault])
}

impl Outcome {
    /// Looks at everything. Fails if the filter admits nothing.
    pub fn of(world: &World, ended_by: Ending, scenario: &Scenario, filter: &Filter) -> Result<Outcome, Diagnostic> {
        let (chosen, view, record) = (filter.choose(world)?, world.view(), world.record());
        let tops = view.cluster.workloads().map(|(id, _)| id).filter(|id| view.cluster.top_owner(*id) == *id);
        let events =
            record.timeline.entries.iter().filter(|(_, event)| event.workload().is_none_or(|key| chosen.includes(key)));
        let budgets = record.budgets.iter().filter(|broken| chosen.includes(broken.workload));
        let loops = world.loops().into_iter().filter(|found| chosen.includes(found.key));
        let was_short = |key: &WorkloadKey| {
            let track = view.cluster.workload_id(key).and_then(|id| record.health.track(id));
            chosen.judges(*key) && track.is_some_and(|track| track.trouble_before.is_some())
        };
        let list_events = || {
            let mut timeline = Vec::with_capacity(if chosen.is_all() { record.timeline.entries.len() } else { 0 });
            timeline.extend(events.map(|(at, event)| Entry { at: Seconds::at(&view, *at), event: event.clone() }));
            timeline
        };
        let judge_workloads = || WorkloadOutcome::among(world, tops, |key| !key.is_lone_pod() && chosen.includes(key));
        let ((timeline, workloads), pods) =
            rayon::join(|| (list_events(), judge_workloads()), || PodOutcome::all(&view, &chosen));
        let mut outcome = Outcome {
            timeline,
            pods,
            nodes: NodeOutcome::all(view.cluster),
            workloads,
            lone_pods: WorkloadOutcome::among(world, record.health.harmed(), |key| {
                key.is_lone_pod() && chosen.includes(key)
            }),
            cluster_outages: ClusterOutage::all(world).collect(),
            pools: world.costs().map(|(pool, account)| PoolOutcome::of(&view, pool, &account)).collect(),
            trouble_before: by_name(
                TroubleBefore::all(world).filter(|trouble| chosen.judges(trouble.workload)),
                |trouble| trouble.workload,
            ),
            never_starts: by_name(never_started(world).map(|it| it.workload).filter(was_short), |key| *key),
            drains: DrainOutcome::all(world),
            broken_budgets: budgets.map(|broken| BrokenBudget::of(&view, broken)).collect(),
            loops: by_name(loops.map(|found| Loop::of(&view, &found)), |found| found.workload),
            advice: Vec::new(),
            pinned_pools: if scenario.steps.is_empty() { crate::explain::pinned_pools(world) } else { Vec::new() },
            expectations: Vec::new(),
            doubts: Doubts::default(),
            unsure: Vec::new(),
            narrowed_to: filter.narrowing(),
            warnings: warnings::of(world, ended_by, &chosen),
            settled: world.is_settled(),
            ended_by,
            ended_at: Seconds::at(&view, view.now),
            first_fault_at: record.health.first_fault().map(|at| Seconds::at(&view, at)),
        };
        let (grounds, bearing) =
            (Grounds::of(world, &chosen), Bearing::of(world, 0, outcome.harmed(), &outcome.drains));
        let (used, unsure) = grounds.weigh(world, &outcome.drains, &chosen, || &bearing);
        (outcome.doubts, outcome.unsure) = (grounds.doubts(&used), unsure);
        // A scenario's own duration is the span that it asks about.
        if ended_by != Ending::Duration || scenario.is_duration_a_limit {
            outcome.unsure.extend(cut_short(world, ended_by, outcome.harmed(), &outcome.drains));
        }
        expectations::judge(world, &mut outcome, &scenario.expect, &chosen, (&grounds, &bearing));
        Ok(outcome)
    }

    /// The workloads and lone pods that lost a pod, but for those that are ignored or only go with their node.
    pub fn harmed(&self) -> impl Iterator<Item = &WorkloadOutcome> {
        self.workloads
            .iter()
            .chain(&self.lone_pods)
            .filter(|workload| workload.harm.is_some() && !workload.is_tied_to_node() && !workload.ignored)
    }

    /// Whether what has not recovered never will. A drain that waits for ever changes nothing.
    pub fn is_final(&self) -> bool {
        self.settled || self.ended_by == Ending::BlockedDrain
    }

    /// As JSON Schema.
    pub fn schema() -> serde_json::Value {
        SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<Outcome>().to_value()
    }
}
