//! The deadlines that were met only if a `preStop` hook of unknown length was short.

use std::collections::BTreeMap;

use remuda_engine::drain::DrainState;
use remuda_model::{Doubt, Severity, Span, Sym, Time, When, WorkloadKey};
use remuda_sim::record::Delay;
use remuda_sim::{DrainStatus, Guesses, OpenHook, World};
use rustc_hash::FxHashMap;

use super::as_doubts;
use crate::outcome::WorkloadOutcome;

/// A run's hooks, by workload.
pub(crate) struct Hooks<'a> {
    world: &'a World,
    by_workload: BTreeMap<WorkloadKey, Vec<&'a OpenHook>>,
}

impl<'a> Hooks<'a> {
    pub(crate) fn of(world: &'a World) -> Hooks<'a> {
        let mut by_workload = BTreeMap::<_, Vec<_>>::new();
        world.view().open_hooks().for_each(|hook| by_workload.entry(hook.workload).or_default().push(hook));
        Hooks { world, by_workload }
    }

    /// Those of drains and of profiles' `maxDown`, which bear on every answer about them.
    pub(super) fn note_deadlines(&self, guesses: &mut Guesses) {
        self.note_drains(|drain| drain.gives_up, "before the drain times out", guesses);
        let cluster = self.world.cluster();
        let bounded = self.by_workload.keys().filter_map(|key| cluster.workload_id(key));
        let bounded = bounded.filter(|id| cluster.profile_of(*id).max_down.is_some());
        for workload in bounded.filter_map(|id| WorkloadOutcome::of(self.world, id)) {
            let (down, is_outage) = (workload.down_seconds.0, workload.harm.as_ref().is_some_and(|harm| harm.outage));
            if is_outage && workload.max_down.is_some_and(|most| down < most && most <= down + self.delay(&workload)) {
                guesses.note(OpenHook::guess(When::Leaving, Severity::Outage, "within its maxDown"), workload.workload);
            }
        }
    }

    /// That the drains which completed would have done so by the end of the run.
    pub(crate) fn doubt_drains_by(&self, end: Time) -> Option<Doubt> {
        let mut guesses = Guesses::default();
        self.note_drains(|_| Some(end), "before the run does", &mut guesses);
        as_doubts(&guesses).next()
    }

    /// That a workload which recovered within a time would have done so.
    pub(crate) fn doubt_recovery(&self, workload: &WorkloadOutcome, within: Span) -> Option<Doubt> {
        let after = workload.recovered_after?.0;
        (after <= within && after + self.delay(workload) > within).then_some(())?;
        let mut guesses = Guesses::default();
        let deadline = format!("in time for it to recover within {within}");
        guesses.note(OpenHook::guess(When::Leaving, Severity::Degraded, &deadline), workload.workload);
        as_doubts(&guesses).next()
    }

    fn note_drains(&self, deadline: impl Fn(&DrainStatus) -> Option<Time>, words: &str, guesses: &mut Guesses) {
        if self.by_workload.is_empty() {
            return;
        }
        let mut by_node = FxHashMap::<Sym, Vec<&OpenHook>>::default();
        self.by_workload.values().flatten().for_each(|hook| by_node.entry(hook.node).or_default().push(hook));
        for drain in self.world.drains().filter(|drain| drain.state == DrainState::Done) {
            let Some((deadline, ended)) = deadline(&drain).zip(drain.ended) else { continue };
            let is_waited_for = |hook: &&&OpenHook| hook.since <= ended && hook.played_end >= drain.started;
            let hooks = by_node.get(&drain.node).into_iter().flatten().filter(is_waited_for);
            for hook in hooks.filter(|hook| hook.workload.kind != "DaemonSet") {
                // A budget may have held its eviction back for the successors of those before it.
                let is_before =
                    |other: &OpenHook| other.is_awaited && (drain.started..hook.since).contains(&other.since);
                if hook.latest_end + self.slack_in_turn(hook.workload, is_before) > deadline {
                    guesses.note(OpenHook::guess(When::Drained, Severity::Stuck, words), hook.workload);
                }
            }
        }
    }

    /// How much later its pods could have come back.
    fn delay(&self, workload: &WorkloadOutcome) -> Span {
        let Some(harm) = &workload.harm else { return Span::ZERO };
        let lacked_room = harm.recovery.iter().any(|share| share.cause == Delay::NoRoom);
        let began = self.world.origin() + harm.at.0;
        self.slack_in_turn(workload.workload, |hook| (hook.is_awaited || lacked_room) && hook.played_end >= began)
    }

    /// Hooks that began together run side by side. The others are taken to have waited for each other.
    fn slack_in_turn(&self, workload: WorkloadKey, counts: impl Fn(&OpenHook) -> bool) -> Span {
        let mut by_start = BTreeMap::<Time, Span>::new();
        for hook in self.by_workload.get(&workload).into_iter().flatten().filter(|hook| counts(hook)) {
            let slack = by_start.entry(hook.since).or_default();
            *slack = hook.slack().max(*slack);
        }
        by_start.into_values().fold(Span::ZERO, |sum, slack| sum + slack)
    }
}
