//! Things to try that no run has tried.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use remuda_engine::drain::{Blocker, Reason};
use remuda_model::{BudgetLimit, Cause, CommandLine, CountOrPercent, Sym, name_a_few};
use remuda_sim::record::{Hindrance, Obstacle};

use crate::Outcome;
use crate::outcome::{WorkloadOutcome, by_name};

fn out_of_service(node: &str) -> String {
    format!("once the machine is surely off, taint {node} node.kubernetes.io/out-of-service:NoExecute")
}

pub fn for_blocker(blocker: &Blocker) -> String {
    let budget = blocker.budget.unwrap_or_default();
    match &blocker.reason {
        Reason::ManyBudgets(_) => "narrow the budgets' selectors, so that each pod is under only one".into(),
        Reason::NoLimit => format!("give budget {budget} a minAvailable or a maxUnavailable"),
        Reason::NoScale { .. } => format!("give budget {budget} a whole number as minAvailable instead"),
        Reason::NoSlack { limit: BudgetLimit::MinAvailable(CountOrPercent::Count(least)), .. } => {
            format!("run at least {} replicas, or lower minAvailable in budget {budget}", u64::from(*least) + 1)
        }
        Reason::NoSlack { .. } => format!("give budget {budget} maxUnavailable: 1 instead"),
        Reason::Unplaced { pods, .. } => format!("add a node on which {} can run", name_a_few(pods)),
        Reason::Unready { pods, .. } if pods.contains(&blocker.pod) => {
            format!("set unhealthyPodEvictionPolicy: AlwaysAllow in budget {budget}")
        }
        Reason::Unready { pods, .. } => format!("get {} Ready first", name_a_few(pods)),
        Reason::Missing { .. } => format!("bring the workload under budget {budget} back to its full size first"),
        Reason::Spared { loss, node } => loss.advice(*node),
        Reason::Terminating { .. } => out_of_service("it"),
    }
}

pub(crate) fn for_hindrance(hindrance: &Hindrance) -> Option<String> {
    Some(match hindrance.obstacle {
        Obstacle::StuckTerminating => out_of_service("it"),
        Obstacle::VolumeHeld { holder, is_silent: Some(true) } => out_of_service(&holder),
        Obstacle::VolumeHeld { is_silent: Some(false), .. } => {
            "give each pod a claim of its own, or use the strategy Recreate".into()
        }
        Obstacle::NoRoom(_) => "add a node that it fits on, or let a pool grow".into(),
        Obstacle::Gated => "remove its gates".into(),
        Obstacle::TaintBraked => {
            "once the machines are surely off, taint them node.kubernetes.io/out-of-service:NoExecute".into()
        }
        Obstacle::ToleratesForever => {
            "give its toleration of node.kubernetes.io/unreachable a tolerationSeconds".into()
        }
        Obstacle::TiedToNode => format!("bring {} back, or delete its Node", hindrance.node?),
        Obstacle::BarePod => "run it from a Deployment or a Job".into(),
        Obstacle::JobFailed(_) => {
            "raise its backoffLimit, or give it a podFailurePolicy that ignores DisruptionTarget".into()
        }
        Obstacle::OomKilled => "raise its memory limit".into(),
        Obstacle::VolumeHeld { .. } | Obstacle::NotCreated(_) | Obstacle::Crashing(_) | Obstacle::Unfinished(_) => {
            return None;
        }
    })
}

pub(crate) fn for_loop(cause: Option<&Cause>, node: &str) -> String {
    match cause {
        Some(Cause::Taint { taint, tolerated: Some(_) }) => {
            format!("also taint the node {}:NoSchedule, or drop the toleration", taint.key)
        }
        Some(Cause::Taint { .. }) => "remove nodeName from its template, or tolerate the taint".into(),
        Some(Cause::Pressure { .. }) => "raise its requests and limits to what it uses".into(),
        Some(Cause::Preemption { .. }) => "add room, or raise its priority".into(),
        Some(Cause::Rejected { .. }) => {
            "keep its pods off that node: remove nodeName, or the toleration that lets them in".into()
        }
        Some(Cause::ScaleDown) => {
            format!("loosen its budget, or annotate {node} cluster-autoscaler.kubernetes.io/scale-down-disabled=true")
        }
        Some(Cause::NodeGone) => "remove nodeName from its template".into(),
        _ => "raise its memory limit above what it uses".into(),
    }
}

/// Each thing to try, once, with all that it is for.
pub fn for_outcome(outcome: &Outcome) -> Vec<String> {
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
