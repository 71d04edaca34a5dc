//! Tries changes for each blocker, on a drain of its nodes with their successors in place.

use std::collections::BTreeSet;

use rayon::prelude::*;
use remuda_engine::drain::DrainOptions;
use remuda_model::read::{NodeObject, Object};
use remuda_model::{Node, Span, Sym};
use remuda_sim::scenario::{NodeStep, Nodes};
use remuda_sim::{Step, World};

use super::{Blocker, Provider, Reason, machines};
use crate::advice::{self, Advice};
use crate::outcome::{BlockerKind, DrainEnd, DrainOutcome};
use crate::sweep::Progress;

/// The fixes of one trial are tried together. A run that is much larger gets no advice.
const MOST_NODES_IN_A_TRIAL: usize = 8;
/// Each trial looks once at the whole cluster.
const MOST_PODS_IN_TRIALS: usize = 2_000_000;

struct Trial {
    blockers: Vec<usize>,
    nodes: BTreeSet<Sym>,
    provider: Provider,
    drain_timeout: Option<Span>,
}

pub(super) fn seek(blockers: &mut [Blocker], start: &World, progress: &dyn Progress) {
    let mut trials = plan(blockers, start);
    trials.truncate((MOST_PODS_IN_TRIALS / start.cluster().pod_count().max(1)).max(1));
    progress.begin("fixes", trials.len());
    let advise = |trial: &Trial| {
        let advice = advice::for_drains(start, &steps(start, &trial.nodes, trial.provider, trial.drain_timeout));
        let advised: Vec<_> = trial.blockers.iter().map(|at| (*at, advised(&blockers[*at], &advice, start))).collect();
        progress.advance();
        advised
    };
    let advised: Vec<(usize, Blocker)> = trials.par_iter().flat_map_iter(advise).collect();
    advised.into_iter().for_each(|(at, blocker)| blockers[at] = blocker);
}

fn plan(blockers: &[Blocker], start: &World) -> Vec<Trial> {
    let mut trials: Vec<Trial> = Vec::new();
    for (at, blocker) in blockers.iter().enumerate().filter(|(_, it)| matches!(it.reason, Reason::Drain(_))) {
        let nodes: BTreeSet<Sym> = hosts(blocker, start).into_iter().take(MOST_NODES_IN_A_TRIAL).collect();
        let (provider, drain_timeout) = (blocker.provider, blocker.drain_timeout_seconds.map(|it| it.0));
        let takes_it = |trial: &&mut Trial| {
            (trial.provider, trial.drain_timeout) == (provider, drain_timeout)
                && trial.nodes.union(&nodes).count() <= MOST_NODES_IN_A_TRIAL
        };
        match trials.last_mut().filter(takes_it) {
            _ if nodes.is_empty() => {}
            Some(trial) => {
                trial.blockers.push(at);
                trial.nodes.extend(nodes);
            }
            None => trials.push(Trial { blockers: vec![at], nodes, provider, drain_timeout }),
        }
    }
    trials
}

/// Those of its nodes that have its pods at the start or, if they all came there later, those that do.
fn hosts(blocker: &Blocker, start: &World) -> BTreeSet<Sym> {
    let cluster = start.cluster();
    let family = blocker.workload.and_then(|key| cluster.workload_id(&key)).map(|id| cluster.family(id));
    let pods = family.into_iter().flatten().flat_map(|id| cluster.pods_of(id));
    let all: BTreeSet<Sym> = pods.filter_map(|(_, pod)| pod.node).collect();
    let named: BTreeSet<Sym> = blocker.nodes.iter().copied().filter(|node| all.contains(node)).collect();
    if named.is_empty() { all } else { named }
}

/// The successors come as steps, so that a fix cannot count on their room before the upgrade.
fn steps(start: &World, nodes: &BTreeSet<Sym>, provider: Provider, timeout: Option<Span>) -> Vec<(Span, Step)> {
    let cluster = start.cluster();
    let successor = |old: &Sym| {
        let template = machines::successor(cluster, cluster.node_id(*old)?, provider)?;
        let node = Node { pool: None, ..template.make(machines::successor_name(cluster, *old), start.now()) };
        Some(Object::Node(Box::new(NodeObject {
            node,
            attached: Vec::new(),
            last_heartbeat: None,
            exported: false,
            sets_taints: true,
        })))
    };
    let launch =
        Step::Apply { file: "the surge".to_owned().into(), objects: nodes.iter().filter_map(successor).collect() };
    let drain =
        |node: &Sym| Step::on(Nodes::Node(*node), NodeStep::Drain(DrainOptions { timeout, ..Default::default() }));
    [launch].into_iter().chain(nodes.iter().map(drain)).map(|step| (Span::ZERO, step)).collect()
}

fn advised(blocker: &Blocker, advice: &[Advice], start: &World) -> Blocker {
    let own = advice.iter().find(|advice| Some(advice.workload) == blocker.workload);
    let remedy = own.and_then(|advice| advice.remedy.clone());
    let decision = match remedy.as_ref().is_some_and(|remedy| remedy.cures) {
        true => None,
        false => too_slow(blocker, start)
            .or_else(|| Some(own?.decision.as_ref()?.to_string()))
            .or_else(|| blocker.decision.clone()),
    };
    Blocker { remedy, decision, ..blocker.clone() }
}

/// For a drain that only ran out of time: how long it takes when it has no limit, and no other runs beside it.
fn too_slow(blocker: &Blocker, start: &World) -> Option<String> {
    let is_a_wait = matches!(blocker.reason, Reason::Drain(BlockerKind::Budget | BlockerKind::Terminating));
    let timeout = blocker.drain_timeout_seconds.filter(|_| is_a_wait)?.0;
    let node = hosts(blocker, start).into_iter().find(|node| blocker.nodes.contains(node))?;
    let mut world = start.clone();
    world.play_steps(&steps(start, &[node].into(), blocker.provider, None), None);
    world.run();
    let drain = DrainOutcome::all(&world).into_iter().find(|it| it.node == node && it.state == DrainEnd::Completed)?;
    let took = drain.took()?;
    let choice = match blocker.provider {
        _ if took < timeout => {
            "It is late only beside other drains, so use a smaller surge, or let its pods start sooner"
        }
        Provider::Aks | Provider::Kubectl => "Raise the drain timeout above that",
        Provider::Karpenter => "Raise the NodePool's terminationGracePeriod above that",
        Provider::Eks | Provider::Gke => "Drain it yourself first, or let its pods start and stop sooner",
    };
    Some(format!("tried alone and with no time limit, the drain of {node} ends after {took}. {choice}"))
}
