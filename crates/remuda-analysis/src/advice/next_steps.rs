//! The hints of a whole rehearsal, gathered.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use remuda_model::{CommandLine, Sym, name_a_few};

use crate::outcome::{Outcome, WorkloadOutcome, by_name};

/// Each thing to try, once, with all that it is for.
pub fn next_steps(outcome: &Outcome) -> Vec<String> {
    let for_harm = outcome
        .harmed()
        .filter_map(|it| Some((it.harm.as_ref()?.stuck.as_ref()?.hint.as_ref()?, it.workload.name.as_str())));
    let blockers = outcome.drains.iter().flat_map(|drain| &drain.blockers);
    let for_drains = blockers.map(|it| (&it.hint, it.workload.map_or(&*it.pod.name, |key| key.name.as_str())));
    let for_loops = outcome.loops.iter().map(|found| (&found.hint, found.workload.name.as_str()));
    let mut subjects: BTreeMap<&String, Vec<&str>> = BTreeMap::new();
    for (hint, name) in for_harm.chain(for_drains).chain(for_loops) {
        let names = subjects.entry(hint).or_default();
        if names.last() != Some(&name) {
            names.push(name);
        }
    }
    let mut hints: Vec<String> =
        subjects.into_iter().map(|(hint, names)| format!("{}: {hint}", name_a_few(names))).collect();
    let snags = outcome.pools.iter().flat_map(|pool| &pool.roll).flat_map(|roll| &roll.stuck);
    let budgets = by_name(BTreeSet::from_iter(snags.flat_map(|snag| snag.budget)), |budget| *budget);
    hints.extend(budgets.into_iter().map(|budget| format!("budget {budget}: loosen it, or run more of its pods")));
    hints.extend(more_replicas(outcome));
    if outcome.pods.iter().any(|pod| pod.message.is_some()) {
        hints.push(
            "`remuda explain --pending`, with the same flags or --after SCENARIO, says what would let pods in".into(),
        );
    }
    hints.extend(first_step(outcome));
    hints
}

fn more_replicas(outcome: &Outcome) -> Option<String> {
    let would_help = |it: &&WorkloadOutcome| {
        it.is_service() && it.harm.as_ref().is_some_and(|harm| harm.outage && harm.stuck.is_none())
    };
    let names = name_a_few(outcome.harmed().filter(would_help).map(|it| it.workload.name));
    (!names.is_empty())
        .then(|| format!("{names}: run a replica somewhere else too. `remuda sweep` tries such changes for you"))
}

/// For a run with no steps: something to do to the node with the most pods.
fn first_step(outcome: &Outcome) -> Option<String> {
    if outcome.timeline.iter().any(|entry| entry.event.step().is_some()) {
        return None;
    }
    let mut pods: BTreeMap<Sym, usize> = BTreeMap::new();
    let owned = outcome.pods.iter().filter(|pod| pod.workload.is_some_and(|key| !key.is_lone_pod()));
    owned.filter_map(|pod| pod.node).for_each(|node| *pods.entry(node).or_default() += 1);
    let (node, _) = pods.into_iter().min_by_key(|(_, pods)| Reverse(*pods))?;
    let [fail, drain] = ["--fail", "--drain"].map(|flag| CommandLine::default().option(flag, &node).line());
    Some(format!("{fail}, {drain}, or `remuda sweep` for every node in turn"))
}
