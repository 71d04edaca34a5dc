//! Replaces every node by its provider's rules. The provider is played from outside, as a client of the cluster.

mod blockers;
mod crowding;
mod drift;
mod fixes;
mod groups;
mod machines;
mod provider;
mod report;
mod roll;
mod run;

use rayon::prelude::*;
use remuda_document::Diagnostic;
use remuda_model::{CountOrPercent, Doubt, Severity, Span, Sym, WorkloadKey};
use remuda_sim::World;
use rustc_hash::FxHashSet;

use self::groups::Group;
pub use self::provider::Provider;
use self::provider::Rules;
pub use self::report::{Blocker, Crowded, Plan, PoolPlan, Reason, State, Suffering, Upgrade};
use self::run::{Played, Run};
use crate::Setup;
use crate::doubt::Used;
use crate::sweep::placement::Placement;
use crate::sweep::{self, DataAtRisk, Fault, Progress};

/// A plan ends with its own copy of every pod, so those of a larger cluster are played one after another.
const MOST_PODS_IN_PARALLEL: usize = 20_000;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `None` goes by each node's labels.
    pub provider: Option<Provider>,
    /// One plan for each. With none there is one plan, at each provider's default.
    pub surges: Vec<CountOrPercent>,
    /// The pools to replace. With none, all are.
    pub only: Vec<Sym>,
    /// In place of the provider's own.
    pub drain_timeout: Option<Span>,
    /// A drain that times out is forced, and does not fail.
    pub force: bool,
}

pub fn run(setup: &Setup, options: &Options, progress: &dyn Progress) -> Result<Upgrade, Diagnostic> {
    let setup = &drift::without_consolidation(setup);
    let as_sweep = sweep::Options { fault: Fault::Drain, ..sweep::Options::default() };
    let placement = Placement::new(setup, setup.seed, &as_sweep)?;
    let groups = groups::choose(placement.world.cluster(), options)?;
    let start = placement.with_scale_down(setup);
    let nodes = groups.iter().map(|group| group.nodes.len()).sum();

    let mut seen = FxHashSet::default();
    let given = options.surges.iter().filter(|surge| seen.insert(**surge)).map(|surge| Some(*surge));
    let surges: Vec<_> = given.chain(options.surges.is_empty().then_some(None)).collect();
    progress.begin("nodes", nodes * surges.len());
    let play = |surge: &Option<CountOrPercent>| play(&placement, &start, &groups, *surge, options, progress);
    let played: Vec<Played> = match start.cluster().pod_count() <= MOST_PODS_IN_PARALLEL {
        true => surges.par_iter().map(play).collect(),
        false => surges.iter().map(play).collect(),
    };

    let mut blockers = blockers::gather(&played);
    fixes::seek(&mut blockers, &placement.world, progress);
    let mut used = Used::default();
    played.iter().for_each(|played| used.add(&played.used));
    let mut doubts = placement.doubts(&used, 0);
    doubts.0.extend(groups::doubts(&start, &groups));
    let plans: Vec<Plan> = played.into_iter().map(|played| played.plan).collect();

    let moved = workloads_on(&start, &groups);
    let down = plans.iter().flat_map(|plan| &plan.workloads).filter(|it| it.verdict == Severity::Outage);
    let down: FxHashSet<WorkloadKey> = down.map(|it| it.workload).collect();
    let is_moved = |data: &DataAtRisk| moved.contains(&data.workload);
    Ok(Upgrade {
        nodes,
        workloads_judged: placement.workloads_judged(),
        narrowed_to: setup.filter.narrowing(),
        plans,
        blockers,
        data_at_risk: sweep::data_at_risk::find(&placement).into_iter().filter(is_moved).collect(),
        exposed: placement.exposures(|key| down.contains(&key) || !moved.contains(&key)),
        trouble_before: [placement.never_started.0.clone(), placement.trouble_before()].concat(),
        doubts,
    })
}

/// Karpenter needs no command, so its NodePools go first, all at once. The other pools follow one by one.
fn play(
    placement: &Placement,
    start: &World,
    groups: &[Group],
    surge: Option<CountOrPercent>,
    options: &Options,
    progress: &dyn Progress,
) -> Played {
    let rules: Vec<Rules> = groups.iter().map(|group| Rules::of(start.cluster(), group, surge, options)).collect();
    let pools = groups.iter().zip(&rules).map(|(group, rules)| PoolPlan::of(group, rules)).collect();
    let own_doubts = groups::doubts(start, groups).into_iter().filter(|doubt: &Doubt| doubt.worst > Severity::Safe);
    let mut run = Run::new(placement, start, pools, own_doubts.collect(), progress);
    let drifting: Vec<&Group> = groups.iter().filter(|group| group.drifts).collect();
    drift::replace(&mut run, &drifting, surge);
    run.world.keep_ready_nodes();
    for (group, rules) in groups.iter().zip(rules).filter(|(group, _)| !group.drifts) {
        roll::replace(&mut run, group, rules);
    }
    run.finish()
}

fn workloads_on(world: &World, groups: &[Group]) -> FxHashSet<WorkloadKey> {
    let (cluster, view) = (world.cluster(), world.view());
    let nodes = groups.iter().flat_map(|group| &group.nodes).filter_map(|name| cluster.node_id(*name));
    nodes.flat_map(|node| cluster.tenants(node)).filter_map(|(_, pod)| view.top_key(pod.owner)).collect()
}
