//! Whether some nodes can be done without, or replaced by one that is cheaper.

use remuda_model::karpenter::ConsolidationPolicy;
use remuda_model::{CapacityType, NodeId, PodId};
use smallvec::SmallVec;

use super::candidates::{Allowances, Candidate};
use crate::capacity::karpenter::offerings::{Launch, TYPES, price_of};
use crate::capacity::karpenter::pods;
use crate::capacity::karpenter::report::Obstacle;
use crate::capacity::karpenter::scheduling::{Draft, Solution, Survey};

/// With fewer cheaper types than this, one spot node would be traded for the next likeliest to be taken back.
const SPOT_TYPES: usize = 15;
const MOST_AT_ONCE: usize = 100;
/// Under the policy Balanced, a move must save this share of the pool's cost for each share of its disruption.
const BALANCE: f64 = 0.5;

/// Where the pods of these nodes would go, if all have somewhere that has started or is still to be launched.
pub(crate) fn simulate(survey: &mut Survey, nodes: &[&Candidate], spares_settling: bool) -> Result<Solution, Obstacle> {
    let (cluster, now) = (survey.cluster, survey.now);
    let moves = |id: &PodId| cluster.pod(*id).is_some_and(|pod| pods::will_move(cluster, pod, now));
    let pods: Vec<PodId> =
        nodes.iter().flat_map(|it| it.pods.iter().copied().filter(|id| it.of_pods.is_none() || moves(id))).collect();
    let solution = survey.solve(&pods, &nodes.iter().map(|it| it.id).collect::<Vec<NodeId>>(), spares_settling);
    if let Some(pod) = solution.failed.first().and_then(|run| cluster.pod(run[0])) {
        return Err(Obstacle::Stranded(pod.key()));
    }
    let early = survey.moves(&solution).find(|(.., is_initialized)| !is_initialized);
    match early.and_then(|(pod, host, _)| Some(Obstacle::AwaitsNode(cluster.pod(pod)?.key(), host))) {
        Some(obstacle) => Err(obstacle),
        None => Ok(solution),
    }
}

/// The replacement, if one is needed. `all` has every node of every pool.
pub(crate) fn consolidate(
    survey: &mut Survey,
    nodes: &[&Candidate],
    all: &[Candidate],
) -> Result<Option<Launch>, Obstacle> {
    let mut drafts = simulate(survey, nodes, true)?.drafts;
    if drafts.len() > 1 {
        return Err(Obstacle::NeedsSeveral(drafts.len()));
    }
    drafts.iter_mut().try_for_each(|draft| keep_cheaper(survey, draft, nodes))?;
    let launch = survey.launches(drafts).pop();
    if is_worth_it(nodes, launch.as_ref(), all) { Ok(launch) } else { Err(Obstacle::NotWorthIt) }
}

fn keep_cheaper(survey: &Survey, draft: &mut Draft, nodes: &[&Candidate]) -> Result<(), Obstacle> {
    let menu = &survey.menus.all[draft.menu];
    let bought = menu.capacity_type(&draft.choice);
    let is_spot_for_spot = bought == CapacityType::Spot && nodes.iter().all(|it| it.node.capacity_type() == bought);
    if is_spot_for_spot && !survey.settings.spot_to_spot {
        return Err(Obstacle::SpotToSpotOff);
    }
    let types = &mut draft.choice.axes[TYPES];
    let mut keep_below = |most: f64| {
        types.retain(|kind| price_of(&menu.offerings[kind].machine, bought) < most - 1e-9);
        types.iter().map(|kind| menu.offerings[kind].machine.name).collect::<Vec<_>>()
    };
    let mut cheaper = keep_below(nodes.iter().map(|it| it.price).sum());
    // To replace several nodes with the like of one of them is only to remove the others.
    let alike = nodes
        .iter()
        .filter(|it| nodes.len() > 1 && it.node.instance_type().is_some_and(|kind| cheaper.contains(&kind)));
    if let Some(most) = alike.map(|it| it.price).reduce(f64::min) {
        cheaper = keep_below(most);
    }
    match menu.lacks_variety(&draft.choice) {
        _ if cheaper.is_empty() => Err(Obstacle::NothingCheaper),
        Some((key, _)) if !survey.settings.relaxes_min_values => Err(Obstacle::MinValues(key)),
        _ if is_spot_for_spot && nodes.len() == 1 && cheaper.len() < SPOT_TYPES => {
            Err(Obstacle::FewSpotTypes(cheaper.len()))
        }
        _ => Ok(()),
    }
}

fn is_worth_it(nodes: &[&Candidate], launch: Option<&Launch>, all: &[Candidate]) -> bool {
    let price: f64 = nodes.iter().map(|it| it.price).sum();
    let saved_share = 1.0 - launch.map_or(0.0, |launch| launch.price) / price;
    nodes.iter().filter(|it| it.pool.policy == ConsolidationPolicy::Balanced).all(|balanced| {
        let sum = |(price, disruption), it: &Candidate| match it.menu == balanced.menu {
            true => (price + it.price, disruption + it.disruption),
            false => (price, disruption),
        };
        let (own, whole): ((f64, f64), (f64, f64)) =
            (nodes.iter().copied().fold((0.0, 0.0), sum), all.iter().fold((0.0, 0.0), sum));
        saved_share * own.0 / whole.0 >= BALANCE * own.1 / whole.1 - 1e-9
    })
}

/// The most of the first nodes that can go together, or else the first that can go alone.
pub(super) fn choose<'a, 'b>(
    survey: &mut Survey,
    ripe: &[&'a Candidate<'b>],
    all: &[Candidate],
    mut allowances: Allowances,
) -> Option<Vec<&'a Candidate<'b>>> {
    let allowed: Vec<&Candidate> = ripe.iter().copied().filter(|it| allowances.allows(it)).collect();
    let first: Vec<&Candidate> =
        allowed.iter().copied().filter(|it| allowances.spend(it)).take(MOST_AT_ONCE + 1).collect();
    let (mut least, mut most, mut found) = (2, first.len(), None);
    while least <= most {
        let count = (least + most) / 2;
        match can_go(survey, &first[..count], all) {
            true => (found, least) = (Some(first[..count].to_vec()), count + 1),
            false => most = count - 1,
        }
    }
    found.or_else(|| allowed.into_iter().find(|it| can_go(survey, &[it], all)).map(|it| vec![it]))
}

/// Most nodes of a packed cluster can be ruled out for far less than it costs to place their pods.
fn can_go(survey: &mut Survey, nodes: &[&Candidate], all: &[Candidate]) -> bool {
    let mut sizes = SmallVec::<[_; 32]>::from_iter(nodes.iter().flat_map(|it| &it.sizes).copied());
    sizes.sort_unstable();
    let ids = SmallVec::<[NodeId; 1]>::from_iter(nodes.iter().map(|it| it.id));
    let is_hopeless = !survey.could_hold_for_less(&sizes, &ids, nodes.iter().map(|it| it.price).sum::<f64>() - 1e-9)
        || survey.would_await_a_node(nodes.iter().flat_map(|it| it.pods.iter().rev()).copied());
    debug_assert!(!is_hopeless || consolidate(survey, nodes, all).is_err(), "a short cut changed a decision");
    !is_hopeless && consolidate(survey, nodes, all).is_ok()
}
