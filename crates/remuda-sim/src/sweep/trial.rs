//! One case: a fault, played on a clone, and what came of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use remuda_document::Diagnostic;
use remuda_engine::drain::DrainOptions;
use remuda_model::{Cluster, Node, Span, Sym, Time};

use super::{Each, Fault, Figures, Problem, Severity, Stage};
use crate::outcome::{DrainEnd, Obstacle, Seconds, Share, WorkloadOutcome};
use crate::scenario::{NodeStep, Nodes};
use crate::{Step, World};

#[derive(Clone, Debug)]
pub(super) struct Target {
    pub(super) each: Each,
    pub(super) name: Sym,
    pub(super) zone: Option<Sym>,
    pub(super) nodes: Vec<Sym>,
}

impl Target {
    /// By name.
    pub(super) fn all(cluster: &Cluster, each: Each) -> Result<Vec<Target>, Diagnostic> {
        let mut targets: BTreeMap<Sym, Target> = BTreeMap::new();
        for (node, name) in cluster.nodes().filter_map(|(_, node)| Some((node, each.of(node)?))) {
            let target = targets.entry(name).or_insert(Target { each, name, zone: node.zone(), nodes: Vec::new() });
            target.zone = target.zone.filter(|zone| node.zone() == Some(*zone));
            target.nodes.push(node.name);
        }
        let hint = match each {
            Each::Node => "give the nodes with -f, or make some with --nodes",
            Each::Zone => {
                "nodes get their zone from the label topology.kubernetes.io/zone, or from --nodes N --zones Z"
            }
            Each::Pool => "nodes get their pool from the label remuda.dev/pool, or the like label of their cloud",
        };
        match targets.is_empty() {
            true => Err(Diagnostic::error(format!("the cluster has no {} to lose", each.name())).hint(hint)),
            false => Ok(targets.into_values().collect()),
        }
    }

    pub(super) fn step(&self, step: NodeStep) -> Step {
        let nodes = match self.each {
            Each::Node => Nodes::Node(self.name),
            Each::Zone => Nodes::Zone(self.name),
            Each::Pool => Nodes::Pool(self.name),
        };
        Step::on(nodes, step)
    }

    /// The busiest of its nodes, as a target of its own.
    pub(super) fn first_node(&self, cluster: &Cluster) -> Target {
        let pods = |name: &&Sym| cluster.node_id(**name).map(|id| cluster.pods_on(id).len());
        let name = self.nodes.iter().max_by_key(pods).copied().unwrap_or(self.name);
        Target { each: Each::Node, name, zone: self.zone, nodes: vec![name] }
    }
}

impl Each {
    /// The name of the target that a node belongs to.
    pub(super) fn of(self, node: &Node) -> Option<Sym> {
        match self {
            Each::Node => Some(node.name),
            Each::Zone => node.zone(),
            Each::Pool => node.pool,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Trial {
    /// By workload, the worst problem of each first.
    pub(super) signs: Vec<Sign>,
    pub(super) drained_after: Option<Seconds>,
    pub(super) homeless_pods: usize,
}

/// One problem of one workload, in one case.
#[derive(Clone, Debug)]
pub(super) struct Sign {
    pub(super) problem: Problem,
    pub(super) workload: Arc<str>,
    pub(super) budget: Option<String>,
    pub(super) figures: Figures,
    pub(super) cause: Arc<str>,
    pub(super) recovery: Vec<Share>,
}

impl Trial {
    pub(super) fn verdict(&self) -> Severity {
        self.signs.iter().map(|sign| sign.problem.severity()).max().unwrap_or_default()
    }
}

impl Figures {
    /// The greater, the worse.
    pub(super) fn badness(&self) -> impl Ord + use<> {
        let never = Seconds(Span(i64::MAX));
        // The downtime of what never recovers tells only when its run ended.
        let (recovered, down) = self.recovered_after.map_or((never, never), |after| (after, self.down_seconds));
        (recovered, down, self.desired.saturating_sub(self.min_serving))
    }

    pub(super) fn unharmed(desired: u32) -> Figures {
        Figures {
            desired,
            min_serving: desired,
            down_seconds: Seconds::default(),
            recovered_after: Some(Seconds::default()),
        }
    }
}

impl Stage<'_> {
    /// Gives the world as it ends, too.
    pub(super) fn play(&self, start: &World, target: &Target) -> (Trial, World) {
        self.play_then(start, target, |_| {})
    }

    /// `respond` may act once the fault has struck.
    pub(super) fn play_then(&self, start: &World, target: &Target, respond: impl FnOnce(&mut World)) -> (Trial, World) {
        let mut world = start.clone();
        let step = match self.plan.fault {
            Fault::Fail => NodeStep::Fail { pods_keep_running: false },
            Fault::Terminate => NodeStep::Terminate,
            Fault::Drain => NodeStep::Drain(DrainOptions::default()),
        };
        // It is refused only if the target has no node left, and then there is nothing to lose.
        let _ = world.play(&target.step(step));
        respond(&mut world);
        self.plan.run_out(&mut world, start.now());
        (self.examine(start, &world), world)
    }

    fn examine(&self, start: &World, world: &World) -> Trial {
        let harmed = world.harmed();
        let by_the_fault = harmed.iter().filter(|workload| !self.was_doomed(workload));
        let mut signs: Vec<Sign> = by_the_fault.flat_map(|workload| signs_of_harm(workload, start)).collect();
        let figures_of = |name: &str| {
            let found = harmed.binary_search_by(|workload| (*workload.workload).cmp(name)).ok();
            match found {
                Some(at) => figures(&harmed[at], start),
                // It lost no pod, but may never have had them all.
                None => world.outcome_of(name).map_or(Figures::unharmed(0), |workload| figures(&workload, start)),
            }
        };
        let sign = |problem, pod: &str, workload: &Option<Arc<str>>, budget, cause: &str| {
            let workload = workload.clone().unwrap_or_else(|| pod.replacen('/', "/Pod/", 1).into());
            Sign {
                problem,
                figures: figures_of(&workload),
                workload,
                budget,
                cause: cause.into(),
                recovery: Vec::new(),
            }
        };
        for broken in world.broken_budgets().filter(|broken| !self.broken_anyway.contains(&broken.budget)) {
            let cause = format!("{} healthy, of the {} that it asks for", broken.min_healthy, broken.desired_healthy);
            signs.push(sign(Problem::BudgetBroken, &broken.pod, &broken.workload, Some(broken.budget.clone()), &cause));
        }
        let drains = world.drains();
        for blocker in
            drains.iter().filter(|drain| drain.state != DrainEnd::Completed).flat_map(|drain| &drain.blockers)
        {
            signs.push(sign(
                Problem::DrainHangs,
                &blocker.pod,
                &blocker.workload,
                blocker.budget.clone(),
                &blocker.reason,
            ));
        }
        signs.retain(|sign| self.reports(&sign.workload));
        signs.sort_by(|one, other| {
            (&one.workload, one.problem, &one.budget).cmp(&(&other.workload, other.problem, &other.budget))
        });
        signs.dedup_by(|one, other| {
            (&one.workload, one.problem, &one.budget) == (&other.workload, other.problem, &other.budget)
        });
        let took = drains
            .iter()
            .map(|drain| Some(drain.ended_at?.0 - drain.started_at.0).filter(|_| drain.state == DrainEnd::Completed));
        Trial {
            signs,
            drained_after: took.collect::<Option<Vec<_>>>().and_then(|spans| spans.into_iter().max()).map(Seconds),
            homeless_pods: super::spare::homeless(start.cluster(), world.cluster()).count(),
        }
    }
}

fn signs_of_harm(workload: &WorkloadOutcome, start: &World) -> Vec<Sign> {
    let Some(harm) = workload.harm.as_ref().filter(|_| !workload.is_tied_to_node()) else { return Vec::new() };
    let lasting = harm.stuck.as_ref().and_then(|stuck| match stuck.reason {
        Obstacle::NoRoom => Some(Problem::NoRoom),
        Obstacle::Unfinished => None,
        _ => Some(Problem::NeverRecovers),
    });
    // Neither a lone pod nor a Job is a service to be out. What matters of them is whether they come back.
    let outage = (harm.outage && !matches!(workload.kind(), "Pod" | "Job" | "CronJob")).then_some(Problem::Outage);
    let passing = (outage.is_none() && lasting.is_none()).then_some(Problem::Degraded);
    let (figures, cause): (_, Arc<str>) = (figures(workload, start), harm.cause().into());
    let sign = |problem| Sign {
        problem,
        workload: workload.workload.clone(),
        budget: None,
        figures,
        cause: cause.clone(),
        recovery: harm.recovery.clone(),
    };
    [outage, lasting, passing].into_iter().flatten().map(sign).collect()
}

/// Of the time since `start`, which a remedy's own rollout came before.
fn figures(workload: &WorkloadOutcome, start: &World) -> Figures {
    let since = |at: Time| Seconds(at - start.origin());
    let counts = workload.serving_over_time.iter().filter(|(at, _)| *at >= since(start.now()));
    Figures {
        desired: workload.wanted(),
        min_serving: counts.map(|(_, serving)| *serving).min().unwrap_or(workload.min_serving),
        down_seconds: workload.down_seconds,
        recovered_after: workload.recovered_after,
    }
}
