//! What is left to say of a rehearsal beside its advice.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use remuda_model::{CommandLine, Sym, WorkloadKey};

use crate::outcome::Outcome;

impl Outcome {
    /// What each workload's owner must decide. A run that was too large to be given advice has these too.
    pub fn decisions(&self) -> Vec<(WorkloadKey, &str)> {
        let of_harm =
            self.harmed().filter_map(|it| Some((it.workload, it.harm.as_ref()?.stuck.as_ref()?.hint.as_deref()?)));
        let blockers = self.drains.iter().flat_map(|drain| &drain.blockers);
        let alone = |pod: &remuda_model::PodKey| WorkloadKey::new(&pod.namespace, "Pod", &pod.name);
        let of_drains = blockers.map(|it| (it.workload.unwrap_or_else(|| alone(&it.pod)), &*it.hint));
        let untried = of_harm.chain(of_drains).filter(|(key, _)| self.advice.iter().all(|it| it.workload != *key));
        let advised = self.advice.iter().filter_map(|it| Some((it.workload, it.decision.as_deref()?)));
        advised.chain(untried).chain(self.loops.iter().map(|found| (found.workload, &*found.hint))).collect()
    }
}

/// Other commands that would tell more.
pub fn next_steps(outcome: &Outcome) -> Vec<String> {
    let has_pending = outcome.pods.iter().any(|pod| pod.message.is_some());
    let explain = "`remuda explain --pending`, with the same flags or --after SCENARIO, says what would let pods in";
    has_pending.then(|| explain.to_owned()).into_iter().chain(first_step(outcome)).collect()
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
