//! Holds an outcome to a scenario's expectations.

use remuda_document::Diagnostic;
use remuda_model::{Note, NoteKind, Phase, WorkloadId, WorkloadKey, count_of, name_a_few};

use super::build::Chosen;
use super::{DrainEnd, Ending, ExpectationOutcome, Outcome, Verdict, WorkloadOutcome};
use crate::World;
use crate::scenario::{Expectation, Named, Promise, WorkloadName};

/// What was expected in words, whether it holds, and what was found.
type Finding = (String, bool, String);

impl World {
    /// A workload that is topmost, or was before it was deleted.
    pub(crate) fn find_expected(&self, name: &Named<WorkloadName>) -> Result<WorkloadId, Diagnostic> {
        let once = |fault| self.recorder.health.once_named(name.name.key(self.namespace)).ok_or(fault);
        let id = name.find(&self.cluster, self.namespace).or_else(once)?;
        match self.top_key(id).filter(|_| self.cluster.top_owner(id) != id) {
            Some(top) => Err(Diagnostic::error(format!("{} belongs to {top}", name.name.key(self.namespace)))
                .at(name.place.clone())
                .hint("only a topmost owner is judged, so name that")),
            None => Ok(id),
        }
    }

    pub(super) fn judge(&self, outcome: &mut Outcome, expect: &[Expectation], notes: &[Note], chosen: &Chosen) {
        let mut left_out = 0;
        for expectation in expect {
            let (key, (expectation, holds, found)) = match expectation {
                Expectation::Workload(name, promise) => match self.expected_workload(name) {
                    Some((key, _)) if !chosen.includes(key) => {
                        left_out += 1;
                        continue;
                    }
                    Some((key, workload)) => (Some(key), of_workload(&workload, *promise)),
                    None => {
                        let key = name.name.key(self.namespace);
                        (Some(key), (promised(&key.to_string(), *promise), false, "there is no such workload".into()))
                    }
                },
                Expectation::DrainCompletes(wanted) => (None, self.of_drains(outcome, *wanted)),
                Expectation::NoPending(wanted) => (None, of_pending(outcome, *wanted)),
                Expectation::MaxNodes(most) => (None, self.of_nodes(*most as usize)),
            };
            let (result, message) = match (doubt(outcome.ended_by, notes, key), holds) {
                (Some(doubt), _) => (Verdict::Inconclusive, format!("{found}, but {doubt}")),
                (None, true) => (Verdict::Pass, found),
                (None, false) => (Verdict::Fail, found),
            };
            let workload = key.map(|key| key.to_string().into());
            outcome.expectations.push(ExpectationOutcome { expectation, workload, result, message });
        }
        if left_out > 0 {
            outcome.warnings.push(format!("-n or -l leaves {} unjudged", count_of(left_out, "expectation")));
        }
    }

    fn expected_workload(&self, name: &Named<WorkloadName>) -> Option<(WorkloadKey, WorkloadOutcome)> {
        let (id, health) = (self.find_expected(name).ok()?, &self.recorder.health);
        health.key_of(id).zip(health.outcome(&self.scene(), id))
    }

    fn of_drains(&self, outcome: &Outcome, wanted: bool) -> Finding {
        let expectation = if wanted { "every drain completes" } else { "a drain does not complete" }.to_owned();
        let drains = outcome.drains.iter().filter(|drain| drain.state != DrainEnd::Completed).map(|drain| {
            let why = drain.blockers.first().map(|blocker| format!(": {}", blocker.reason)).unwrap_or_default();
            format!("the drain of {} {}{why}", drain.node, ended(drain.state))
        });
        let rolls = outcome.pools.iter().filter_map(|pool| Some((pool.pool, pool.roll.as_ref()?)));
        let open_rolls = rolls.clone().filter(|(_, roll)| roll.took.is_none()).map(|(pool, roll)| {
            let why = roll.stuck.first().map(|snag| format!(": {}", snag.reason)).unwrap_or_default();
            format!("the roll of pool {pool} has {} left{why}", count_of(roll.nodes_left as usize, "node"))
        });
        match (drains.chain(open_rolls).next(), self.recorder.timeline.drains_finished) {
            (Some(failure), _) => (expectation, !wanted, failure),
            (None, 0) if rolls.count() == 0 => (expectation, false, "no node was drained".into()),
            (None, 0) => (expectation, wanted, "the roll had no pod to evict".into()),
            (None, finished) => (expectation, wanted, format!("{} completed", count_of(finished, "drain"))),
        }
    }

    fn of_nodes(&self, most: usize) -> Finding {
        let reached = self.recorder.most_nodes;
        let expectation = format!("the cluster has at most {}", count_of(most, "node"));
        (expectation, reached <= most, format!("it reached {}", count_of(reached, "node")))
    }
}

fn doubt(ended_by: Ending, notes: &[Note], workload: Option<WorkloadKey>) -> Option<String> {
    let bears = |note: &&Note| match (&note.about, workload) {
        _ if note.kind == NoteKind::Assumption => false,
        (Some(about), Some(workload)) => about.contains(&workload),
        _ => note.kind == NoteKind::Unmodelled,
    };
    match notes.iter().find(bears) {
        Some(note) => Some(format!("that rests on unmodelled input: {}", note.text)),
        None => (ended_by == Ending::EventLimit).then(|| "the run was cut short by the limit on events".into()),
    }
}

fn promised(name: &str, promise: Promise) -> String {
    match promise {
        Promise::MinServing(least) => format!("{name} keeps at least {} serving", count_of(least as usize, "pod")),
        Promise::MinReady(least) => format!("{name} keeps at least {} Ready", count_of(least as usize, "pod")),
        Promise::RecoversWithin(time) => format!("{name} recovers within {time}"),
    }
}

fn of_workload(workload: &WorkloadOutcome, promise: Promise) -> Finding {
    let lowest = |count: u32, least: u32| (count >= least, format!("its lowest was {count}"));
    let stuck = workload.harm.as_ref().and_then(|harm| harm.stuck.as_ref());
    let (holds, found) = match (promise, workload.recovered_after) {
        (Promise::MinServing(least), _) => lowest(workload.min_serving, least),
        (Promise::MinReady(least), _) => lowest(workload.min_ready, least),
        (Promise::RecoversWithin(_), _) if workload.harm.is_none() => (true, "it was not harmed".into()),
        (Promise::RecoversWithin(time), Some(after)) => (after.0 <= time, format!("it recovered after {after}")),
        (Promise::RecoversWithin(_), None) => {
            (false, format!("it did not recover{}", stuck.map(|why| format!(": {}", why.message)).unwrap_or_default()))
        }
    };
    (promised(&workload.workload, promise), holds, found)
}

fn of_pending(outcome: &Outcome, wanted: bool) -> Finding {
    let pending = outcome.pods.iter().filter(|pod| pod.phase == Phase::Pending.name() && !pod.terminating);
    let pending: Vec<_> = pending.map(|pod| &pod.pod).collect();
    let found = match pending.len() {
        0 => "none is".to_owned(),
        1 => format!("{} is Pending", pending[0]),
        _ => format!("{} are Pending", name_a_few(&pending)),
    };
    let expectation = format!("{} pod is Pending at the end", if wanted { "no" } else { "a" });
    (expectation, pending.is_empty() == wanted, found)
}

fn ended(state: DrainEnd) -> &'static str {
    match state {
        DrainEnd::Completed => "completed",
        DrainEnd::Running => "had not ended",
        DrainEnd::Blocked => "can never end",
        DrainEnd::TimedOut => "timed out",
        DrainEnd::Failed => "failed",
    }
}
