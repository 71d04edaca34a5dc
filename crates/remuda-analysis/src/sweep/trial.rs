//! One case: a fault, played on a clone, and what came of it.

use crate::outcome::ClusterOutage;
use remuda_model::ClusterService;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use remuda_document::Diagnostic;
use remuda_engine::capacity::roll_progress;
use remuda_engine::drain::{Blocker, DrainOptions};
use remuda_model::{CapacityType, Cluster, Key, Node, Pod, PodId, Severity, Span, Sym, WorkloadKey, names};
use remuda_sim::scenario::{NodeStep, Nodes};
use remuda_sim::{Ending, Step, World};

use super::minimum::AtMinimum;
use super::placement::{Placement, harmed};
use super::{Each, Fault, Figures, Problem};

use crate::advice::decision;
use crate::doubt::{Bearing, Used, cut_short};
use crate::outcome::{DrainEnd, DrainOutcome, Obstacle, Seconds, Share, WorkloadOutcome};
use remuda_model::Doubt;

#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub each: Each,
    pub name: Sym,
    pub zone: Option<Sym>,
    pub nodes: Vec<Sym>,
}

impl Target {
    /// By name.
    pub(crate) fn all(cluster: &Cluster, each: Each) -> Result<Vec<Target>, Diagnostic> {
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
            Each::CapacityType => "give the nodes with -f, or make some with --nodes",
            Each::Label(key) => &format!("no node has the label {key}"),
            Each::Pool => "nodes get their pool from the label remuda.dev/pool, or the like label of their cloud",
        };
        match targets.is_empty() {
            true => Err(Diagnostic::error(format!("the cluster has no {each} to lose")).hint(hint)),
            false => Ok(targets.into_values().collect()),
        }
    }

    /// A cloud reclaims only spot nodes, so where there are any, the others are left out of each target.
    pub(crate) fn keep_spot_nodes(targets: &mut [Target], cluster: &Cluster) -> Option<Doubt> {
        let is_spot = |node: &Node| node.capacity_type() == CapacityType::Spot;
        let spot = cluster.nodes().filter(|(_, node)| is_spot(node)).count();
        (1..cluster.node_count()).contains(&spot).then(|| {
            targets.iter_mut().for_each(|it| it.nodes.retain(|name| cluster.node_named(*name).is_some_and(is_spot)));
            Doubt::assumption("only spot nodes are interrupted; --event terminate loses the others too")
        })
    }

    pub(crate) fn step(&self, step: NodeStep) -> Step {
        let nodes = match self.each {
            _ if matches!(step, NodeStep::Interrupt { .. }) => Nodes::Listed(self.nodes.clone()),
            Each::Label(key) if key == names::ZONE || key == names::BETA_ZONE => Nodes::Zone(self.name),
            Each::CapacityType | Each::Label(_) => Nodes::Listed(self.nodes.clone()),
            Each::Node => Nodes::Node(self.name),
            Each::Zone => Nodes::Zone(self.name),
            Each::Pool => Nodes::Pool(self.name),
        };
        Step::on(nodes, step)
    }
}

impl Each {
    /// The name of the target that a node belongs to.
    pub(crate) fn of(self, node: &Node) -> Option<Sym> {
        match self {
            Each::Node => Some(node.name),
            Each::Zone => node.zone(),
            Each::Pool => node.pool,
            Each::CapacityType => Some(node.capacity_type().name().into()),
            Each::Label(key) => node.labels.get(key),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Trial {
    /// By workload, the worst problem of each first.
    pub observations: Vec<Observation>,
    pub drained_after: Option<Seconds>,
    pub homeless_pods: usize,
    pub cluster_outages: Vec<ClusterOutage>,
    pub used: Used,
    pub unsure: Vec<Doubt>,
    pub is_cut_short: bool,
    /// A step was refused, so this is not the run that was asked for.
    pub has_misstep: bool,
    /// The problems of workloads that `-n` or `-l` leaves out. No fix may add to them.
    pub unjudged: Vec<(WorkloadKey, Problem)>,
}

/// One problem of one workload, in one case.
#[derive(Clone, Debug)]
pub(crate) struct Observation {
    pub problem: Problem,
    pub workload: WorkloadKey,
    pub budget: Option<Key>,
    /// The cluster's own service that is down with it.
    pub service: Option<ClusterService>,
    pub figures: Figures,
    pub cause: Arc<str>,
    pub recovery: Vec<Share>,
    /// What it is stuck on, and what its owner must decide about that.
    pub obstacle: Option<Obstacle>,
    pub decision: Option<Arc<str>>,
    pub is_down_at_end: bool,
    /// It shows only once autoscaled workloads have shrunk.
    pub is_at_minimum: bool,
}

impl Observation {
    fn new(problem: Problem, workload: WorkloadKey, figures: Figures, cause: Arc<str>) -> Observation {
        Observation {
            problem,
            workload,
            budget: None,
            service: None,
            figures,
            cause,
            recovery: Vec::new(),
            obstacle: None,
            decision: None,
            is_down_at_end: false,
            is_at_minimum: false,
        }
    }

    /// One way of being stuck is no cure for another.
    pub(crate) fn is_like(&self, other: &Observation) -> bool {
        (self.problem, self.budget) == (other.problem, other.budget)
            || [self, other].iter().all(|seen| seen.problem.severity() == Severity::Stuck)
    }

    /// In the order of the names as they print.
    pub(super) fn order(&self) -> (String, Problem, Option<String>) {
        (self.workload.to_string(), self.problem, self.budget.map(|budget| budget.to_string()))
    }
}

impl Trial {
    /// Of all workloads, judged or not.
    pub(crate) fn problems(&self) -> impl Iterator<Item = (WorkloadKey, Problem)> {
        self.observations.iter().map(|seen| (seen.workload, seen.problem)).chain(self.unjudged.iter().copied())
    }

    pub(crate) fn verdict(&self) -> Severity {
        self.observations.iter().map(|seen| seen.problem.severity()).max().unwrap_or_default()
    }
}

impl Figures {
    /// The greater, the worse.
    pub(crate) fn badness(&self) -> impl Ord + use<> {
        let never = Seconds(Span(i64::MAX));
        // The downtime of what never recovers tells only when its run ended.
        let (recovered, down) = self.recovered_after.map_or((never, never), |after| (after, self.down_seconds));
        (recovered, down, self.desired.saturating_sub(self.min_serving))
    }

    pub(crate) fn unharmed(desired: u32) -> Figures {
        Figures {
            desired,
            min_serving: desired,
            down_seconds: Seconds::default(),
            recovered_after: Some(Seconds::default()),
            is_cut_short: false,
        }
    }
}

impl Placement<'_> {
    /// Gives the world as it ends, too.
    pub(crate) fn play(&self, start: &World, target: &Target) -> (Trial, World) {
        self.play_then(start, target, |_| {})
    }

    /// `respond` may act once the fault has struck.
    pub(crate) fn play_then(&self, start: &World, target: &Target, respond: impl FnOnce(&mut World)) -> (Trial, World) {
        let (mut trial, world) = self.play_once(start, target, respond);
        if let Some(minimum) = (self.options.fault == Fault::Drain).then(|| AtMinimum::of(start, target)).flatten() {
            minimum.add(&mut trial, self.play_once(&minimum.world, target, |_| {}).0);
        }
        (trial, world)
    }

    fn play_once(&self, start: &World, target: &Target, respond: impl FnOnce(&mut World)) -> (Trial, World) {
        let mut world = start.clone();
        let step = match self.options.fault {
            Fault::Fail => NodeStep::Fail { pods_keep_running: false },
            Fault::Terminate => NodeStep::Terminate,
            Fault::Interrupt => NodeStep::Interrupt { notice: NodeStep::USUAL_NOTICE },
            Fault::Shutdown => NodeStep::Shutdown,
            Fault::Drain => NodeStep::Drain(DrainOptions::default()),
        };
        let has_misstep = match self.steps {
            Some(steps) => !world.play_steps(steps, self.options.duration).is_empty(),
            // It is refused only if the target has no node left, and then there is nothing to lose.
            None => world.play(&target.step(step)).is_err(),
        };
        respond(&mut world);
        let ending = self.options.run_out(&mut world, start);
        (Trial { has_misstep, ..self.examine(start, &world, ending) }, world)
    }

    pub(crate) fn examine(&self, start: &World, world: &World, ending: Ending) -> Trial {
        let harmed: BTreeMap<_, _> = harmed(world).map(|workload| (workload.workload, workload)).collect();
        let by_the_fault = || harmed.values().filter(|workload| !self.was_doomed(workload));
        let drains = DrainOutcome::all(world);
        let cut_short = cut_short(world, ending, by_the_fault(), &drains);
        let is_cut_short = cut_short.is_some();
        let mut observations: Vec<_> =
            by_the_fault().flat_map(|workload| observations_of(workload, start, is_cut_short)).collect();
        let mut observe = |problem, workload: WorkloadKey, budget, cause: &str, decision: Option<&str>| {
            // One that lost no pod may never have had them all.
            let unharmed =
                || Some(figures(&WorkloadOutcome::of(world, world.cluster().workload_id(&workload)?)?, start));
            let figures =
                harmed.get(&workload).map(|it| figures(it, start)).or_else(unharmed).unwrap_or(Figures::unharmed(0));
            let decision = decision.map(Arc::from);
            observations.push(Observation {
                budget,
                decision,
                ..Observation::new(problem, workload, figures, cause.into())
            });
        };
        for broken in world.record().budgets.iter().filter(|broken| !self.broken_anyway.contains(&broken.budget)) {
            let cause = format!("{} healthy, of the {} that it asks for", broken.min_healthy, broken.desired_healthy);
            observe(Problem::BudgetBroken, broken.workload, Some(broken.budget), &cause, None);
        }
        let hangs = |drain: &&DrainOutcome| {
            drain.state != DrainEnd::Completed && !(is_cut_short && drain.state == DrainEnd::Running)
        };
        for blocker in drains.iter().filter(hangs).flat_map(|drain| &drain.blockers) {
            let alone = || WorkloadKey::new(&blocker.pod.namespace, "Pod", &blocker.pod.name);
            observe(
                Problem::DrainHangs,
                blocker.workload.unwrap_or_else(alone),
                blocker.budget,
                &blocker.message,
                Some(&blocker.hint),
            );
        }
        for (workload, blocker) in self.steps.into_iter().flat_map(|_| holding_rolls(world.cluster())) {
            observe(
                Problem::DrainHangs,
                workload,
                blocker.budget,
                &blocker.to_string(),
                Some(&decision::for_blocker(&blocker)),
            );
        }
        let unjudged = observations.extract_if(.., |seen| !self.chosen.judges(seen.workload));
        let unjudged =
            unjudged.filter(|seen| !self.chosen.ignores(seen.workload)).map(|it| (it.workload, it.problem)).collect();
        let is_new = |outage: &ClusterOutage| !self.down_anyway.contains(&(outage.service, outage.workload));
        let cluster_outages: Vec<_> = ClusterOutage::all(world).filter(is_new).collect();
        cluster_outages.iter().for_each(|outage| note_outage(&mut observations, outage, (start, world), is_cut_short));
        observations.sort_by_cached_key(Observation::order);
        observations.dedup_by_key(|seen| (seen.workload, seen.problem, seen.budget));
        let took = drains.iter().map(|drain| drain.took().filter(|_| drain.state == DrainEnd::Completed));
        let (bearing, before) = (OnceCell::new(), start.record().timeline.entries.len());
        let bearing = || bearing.get_or_init(|| Bearing::of(world, before, by_the_fault(), &drains));
        let (used, mut unsure) = self.grounds.weigh(world, &drains, &self.chosen, bearing);
        unsure.extend(cut_short);
        Trial {
            observations,
            drained_after: took.collect::<Option<Vec<_>>>().and_then(|spans| spans.into_iter().max()).map(Seconds),
            homeless_pods: homeless(start.cluster(), world.cluster()).count(),
            cluster_outages,
            used,
            unsure,
            is_cut_short,
            has_misstep: false,
            unjudged,
        }
    }
}

/// The pods whose budgets keep a pool's roll from going on, each with its topmost owner.
fn holding_rolls(cluster: &Cluster) -> impl Iterator<Item = (WorkloadKey, Blocker)> {
    let snags = cluster.pools().filter_map(|pool| roll_progress(cluster, pool)).flat_map(|roll| roll.snags);
    let blockers =
        snags.filter_map(|snag| Blocker::of(cluster, cluster.pod_id(&snag.pod.filter(|_| snag.budget.is_some())?)?));
    blockers.filter_map(|blocker| Some((cluster.workload(cluster.top_owner(blocker.owner))?.key, blocker)))
}

fn observations_of(workload: &WorkloadOutcome, start: &World, is_cut_short: bool) -> Vec<Observation> {
    let Some(harm) = workload.harm.as_ref().filter(|_| !workload.is_tied_to_node()) else { return Vec::new() };
    let lasting = harm.stuck.as_ref().and_then(|stuck| match stuck.reason {
        Obstacle::NoRoom => Some(Problem::NoRoom),
        Obstacle::Unfinished if is_cut_short => None,
        _ => Some(Problem::NeverRecovers),
    });

    let is_tolerated = workload.max_down.is_some_and(|most| !harm.down_at_end && workload.down_seconds.0 < most);
    let outage = (harm.outage && workload.is_service() && !is_tolerated).then_some(Problem::Outage);
    let passing = (outage.is_none() && lasting.is_none()).then_some(Problem::Degraded);
    let (figures, cause): (_, Arc<str>) = (Figures { is_cut_short, ..figures(workload, start) }, harm.cause().into());
    let decision = harm.stuck.as_ref().and_then(|stuck| stuck.hint.as_deref()).map(Arc::from);
    let seen = |problem| Observation {
        recovery: harm.recovery.clone(),
        obstacle: harm.stuck.as_ref().map(|stuck| stuck.reason),
        decision: decision.clone(),
        is_down_at_end: harm.down_at_end,
        ..Observation::new(problem, workload.workload, figures, cause.clone())
    };
    [outage, lasting, passing].into_iter().flatten().map(seen).collect()
}

/// It hurts every workload, so it is a finding whatever the sweep was narrowed to.
fn note_outage(
    observations: &mut Vec<Observation>,
    outage: &ClusterOutage,
    (start, end): (&World, &World),
    is_cut_short: bool,
) {
    let ClusterOutage { service, workload, down_seconds, .. } = *outage;
    if let Some(seen) =
        observations.iter_mut().find(|seen| (seen.problem, seen.workload) == (Problem::Outage, workload))
    {
        seen.service.get_or_insert(service);
        return;
    }
    let outcome = end.cluster().workload_id(&workload).and_then(|id| WorkloadOutcome::of(end, id));
    let harm = outcome.as_ref().and_then(|outcome| outcome.harm.as_ref());
    let cause = match harm {
        Some(harm) => harm.cause(),
        None if service == ClusterService::ControlPlane => format!("too few nodes are left that run {}", workload.name),
        None => "none of its pods serves".into(),
    };
    let figures = Figures {
        min_serving: 0,
        down_seconds: down_seconds.unwrap_or(Seconds(end.now() - start.now())),
        recovered_after: down_seconds,
        is_cut_short,
        ..Figures::unharmed(outcome.as_ref().map_or(0, WorkloadOutcome::wanted))
    };
    observations.push(Observation {
        service: Some(service),
        recovery: harm.map(|harm| harm.recovery.clone()).unwrap_or_default(),
        decision: (service == ClusterService::ControlPlane).then(|| decision::CONTROL_PLANE.into()),
        is_down_at_end: down_seconds.is_none(),
        ..Observation::new(Problem::Outage, workload, figures, cause.into())
    });
}

/// Of the time since `start`, which a remedy's own rollout came before.
fn figures(workload: &WorkloadOutcome, start: &World) -> Figures {
    let since = Seconds(start.now() - start.origin());
    let counts = workload.serving_over_time.iter().filter(|(at, _)| *at >= since);
    Figures {
        desired: workload.wanted(),
        min_serving: counts.map(|(_, serving)| *serving).min().unwrap_or(workload.min_serving),
        down_seconds: workload.down_seconds,
        recovered_after: workload.recovered_after,
        is_cut_short: false,
    }
}

/// The pods that fit nowhere at the end, and did not exist at the start.
pub(crate) fn homeless<'a>(start: &'a Cluster, end: &'a Cluster) -> impl Iterator<Item = (PodId, &'a Pod)> {
    end.unbound_pods().filter(|(id, pod)| {
        pod.unschedulable
            && pod.pinned_to.is_none()
            && start.pod(*id).is_none()
            && !end.profile_of(pod.owner).is_ignored()
    })
}
