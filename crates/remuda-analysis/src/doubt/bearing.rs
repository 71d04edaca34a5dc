//! Which doubts a run came to rest on, and for which workloads.

use std::collections::BTreeSet;

use remuda_engine::Report;
use remuda_engine::drain::DrainReport;
use remuda_model::{Doubt, DoubtKind, Scope, Severity, When, WorkloadKey};
use remuda_sim::World;
use remuda_sim::record::{Event, PodFact};
use rustc_hash::FxHashSet;

use crate::filter::Chosen;
use crate::outcome::{DrainOutcome, WorkloadOutcome};

/// The topmost owners that each thing befell.
#[derive(Default)]
pub(crate) struct Bearing {
    touched: FxHashSet<WorkloadKey>,
    leaving: FxHashSet<WorkloadKey>,
    evicted: FxHashSet<WorkloadKey>,
    replaced: FxHashSet<WorkloadKey>,
    unplaced: FxHashSet<WorkloadKey>,
    /// A drain waited for their budget, and so for their new pods.
    awaited: FxHashSet<WorkloadKey>,
}

/// What an expectation asks about.
#[derive(Clone, Copy)]
pub(crate) enum Question {
    Workload(WorkloadKey),
    Drains,
    /// Where all the pods end up.
    Placement,
}

impl Bearing {
    /// Of all but the first `skipped` entries of the timeline.
    pub(crate) fn of<'a>(
        world: &World,
        skipped: usize,
        harmed: impl Iterator<Item = &'a WorkloadOutcome>,
        drains: &[DrainOutcome],
    ) -> Bearing {
        let mut bearing = Bearing::default();
        world.record().timeline.entries.iter().skip(skipped).for_each(|(_, event)| bearing.note(event));
        let blockers = drains.iter().flat_map(|drain| &drain.blockers).filter_map(|blocker| blocker.workload);
        bearing.awaited.extend(blockers);
        bearing.leaving.extend(&bearing.awaited);
        bearing.evicted.extend(&bearing.awaited);
        // A DaemonSet's pod comes and goes with its node, which is no news.
        let moved = bearing.leaving.iter().chain(&bearing.replaced).chain(&bearing.unplaced);
        bearing.touched = moved.copied().filter(|key| key.kind != "DaemonSet").collect();
        bearing.touched.extend(world.loaded());
        for workload in harmed.filter(|workload| !workload.is_tied_to_node()) {
            bearing.touched.insert(workload.workload);
            bearing.replaced.insert(workload.workload);
        }
        bearing
    }

    fn note(&mut self, event: &Event) {
        let Some(key) = event.workload() else { return };
        match event {
            Event::Pod(_, PodFact::Created) => _ = self.replaced.insert(key),
            Event::Pod(_, PodFact::Unschedulable(_)) => _ = self.unplaced.insert(key),
            Event::Pod(_, PodFact::Leaving(leaving)) => {
                self.leaving.insert(key);
                self.evicted.extend(leaving.cause.is_eviction().then_some(key));
            }
            Event::Engine(report, _) if matches!(**report, Report::Drain(DrainReport::EvictionBlocked { .. })) => {
                self.awaited.insert(key);
            }
            _ => {}
        }
    }

    fn befell(&self, when: When) -> &FxHashSet<WorkloadKey> {
        match when {
            When::Always | When::Spared => &self.touched,
            When::Leaving | When::Drained => &self.leaving,
            When::Evicted => &self.evicted,
            When::Replaced => &self.replaced,
            When::Unplaced => &self.unplaced,
        }
    }

    pub(super) fn has_touched(&self, key: WorkloadKey) -> bool {
        self.touched.contains(&key)
    }

    /// The doubt, cut down to the chosen workloads for which it came to matter. `None` if it did for none.
    pub(super) fn narrow(&self, doubt: &Doubt, chosen: &Chosen) -> Option<Doubt> {
        let befallen = self.befell(doubt.when);
        let counts = |key: &WorkloadKey| befallen.contains(key) && self.has_touched(*key) && chosen.judges(*key);
        let keys: BTreeSet<WorkloadKey> = match &doubt.scope {
            _ if doubt.worst == Severity::Safe => return None,
            Scope::Unseen(_) => return None,
            Scope::Cluster if doubt.when == When::Always => return Some(doubt.clone()),
            Scope::Cluster => befallen.iter().copied().filter(counts).collect(),
            Scope::Workloads(keys) => keys.iter().copied().filter(counts).collect(),
        };
        let Doubt { kind, topic, when, worst, ref text, .. } = *doubt;
        (!keys.is_empty()).then(|| Doubt {
            kind,
            topic,
            when,
            worst,
            text: text.clone(),
            scope: Scope::Workloads(Vec::from_iter(keys)),
        })
    }

    /// Whether the answer rests on a doubt that has been narrowed.
    pub(crate) fn rests_on(&self, question: Question, doubt: &Doubt) -> bool {
        let is_of_new_pods = matches!(doubt.when, When::Replaced | When::Unplaced);
        match (question, &doubt.scope) {
            _ if doubt.when == When::Drained => matches!(question, Question::Drains),
            (Question::Workload(key), Scope::Workloads(keys)) => keys.contains(&key),
            _ if doubt.kind == DoubtKind::UnclearGoal => false,
            (Question::Drains, Scope::Workloads(keys)) if is_of_new_pods => {
                keys.iter().any(|key| self.awaited.contains(key))
            }
            (Question::Drains, Scope::Workloads(keys)) => keys.iter().any(|key| self.evicted.contains(key)),
            _ => true,
        }
    }
}
