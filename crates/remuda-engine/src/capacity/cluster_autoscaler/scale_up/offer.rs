//! What one pool could do for the pending pods, or why it can do nothing.

use remuda_model::{Learned, NodeTemplate, PodId, Pool, RETRY, RemovalReason, Resources, Shape, Slot};

use super::Prospect;
use super::packings::{Packings, Task};
use super::pending::BySelector;
use super::purchases::given_up;
use crate::capacity::WhyNot;
use crate::capacity::machine_counts::MachineCounts;
use crate::capacity::node_index::NodeIndex;
use crate::capacity::packing::trial::{Run, Trial, by_size};
use crate::capacity::removal::blockers::Judge;
use crate::schedule::Fit;

pub(super) struct Offer<'a> {
    pub(super) pool: &'a Pool,
    pub(super) nodes: Vec<&'a NodeTemplate>,
    pub(super) pods: Vec<PodId>,
    /// The runs that it helps, in order.
    pub(super) runs: Vec<usize>,
    /// By its pods.
    pub(super) requested: Resources,
    /// Whether it would add a node to a zone where every node is unready.
    pub(super) is_risky: bool,
}

impl<'a> Offer<'a> {
    /// `None` if no new node of the pool would take any pod.
    pub(super) fn of(
        prospect: &Prospect<'a>,
        (runs, by_selector): (&[Run], &BySelector),
        trial: &Trial,
        node_index: &NodeIndex,
        packings: &mut Packings,
    ) -> Option<Self> {
        let (pool, headroom, settings) = (prospect.pool, prospect.headroom.clone().ok()?, trial.judge.settings);
        let mut order = by_selector.open_to(pool.templates.iter().map(|template| &template.node));
        order.retain(|index| given_up(pool, &runs[*index].shape).is_none());
        let order =
            Some(by_size(runs, order, &pool.templates.first()?.node.allocatable)).filter(|it| !it.is_empty())?;
        let task = Task { pool, headroom, runs: order.iter().map(|index| &runs[*index]).collect() };
        let packing = packings.of(&task, trial, node_index);
        let nodes: Vec<&NodeTemplate> = packing.nodes.iter().map(|index| &pool.templates[*index]).collect();
        let is_risky = !settings.is_upstream() && nodes.iter().any(|template| node_index.is_down(template.node.zone()));
        let mut offer =
            Offer { pool, nodes, pods: Vec::new(), runs: Vec::new(), requested: Resources::default(), is_risky };
        for (index, taken) in order.into_iter().zip(&packing.taken) {
            let Run { shape, pods } = &runs[index];
            offer.help(index, shape, &pods[pods.len() - taken..]);
        }
        offer.runs.sort_unstable();
        (!offer.nodes.is_empty()).then_some(offer)
    }

    fn help(&mut self, run: usize, shape: &Shape, pods: &[PodId]) {
        if !pods.is_empty() {
            self.runs.push(run);
            self.pods.extend(pods.iter().rev());
            self.requested.add(&shape.demand.requests, pods.len() as i64);
        }
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = Slot> {
        self.nodes.iter().map(|template| template.slot())
    }

    pub(super) fn usd_per_hour(&self) -> Option<f64> {
        self.nodes.iter().map(|template| template.usd_per_hour).sum()
    }
}

/// How many nodes a pool may add now. `cluster_room` is the same for all pools together.
pub(super) fn headroom(
    judge: Judge,
    pool: &Pool,
    counts: &MachineCounts,
    cluster_room: &Result<u32, WhyNot>,
) -> Result<u32, WhyNot> {
    let (settings, status, (min, max)) = (judge.settings, &pool.status, pool.limits());
    let surge = status.removals.values().filter(|removal| removal.reason == RemovalReason::Roll).count();
    let taken = status.target.max(counts.size + (status.removals.len() - surge) as u32);
    let stuck = counts.tainted.iter().find(|(_, node)| node.created + settings.max_provision_time <= judge.now);
    let stuck = stuck.filter(|_| !settings.is_upstream());
    if let Some(doubt) = judge.cluster.pool_doubt(pool.name) {
        return Err(WhyNot::InDoubt(doubt.clone()));
    }
    Err(match (cluster_room, &status.backoff, stuck) {
        _ if pool.deleting => WhyNot::Deleting,
        _ if min == max => WhyNot::Fixed(max),
        _ if pool.templates.is_empty() => WhyNot::NoTemplate,
        _ if pool.templates.iter().all(|it| judge.cluster.is_zone_down(it.node.zone())) => WhyNot::ZoneDown,
        _ if taken >= max => WhyNot::AtMaximum(max),
        _ if taken == 0 && !settings.from_zero => WhyNot::AtZero,
        (Err(why), ..) => why.clone(),
        (_, Some(backoff), _) if judge.now < backoff.until() => WhyNot::BackedOff(backoff.reason.clone()),
        (.., Some((_, node))) => WhyNot::StuckStarting(node.name),
        _ if settings.is_too_many_unready(counts.unready, counts.staying) => {
            WhyNot::Unhealthy { unready: counts.unready, nodes: counts.staying }
        }
        (Ok(room), ..) => return Ok((max - taken).min(*room).min(settings.max_nodes_per_scale_up.max(1))),
    })
}

/// For each pod, why no new node of the pool would take it. `None` for a pod that one would take.
pub(super) fn misfits(trial: &Trial, pool: &Pool, pods: &[PodId]) -> Vec<Option<WhyNot>> {
    let reasons = rejections(trial, &pool.templates, pods);
    let as_declared = (pool.registration().is_some() && reasons.iter().any(Option::is_some)).then(|| {
        let mut unlearned = pool.clone();
        unlearned.status.learned = Some(Learned::default());
        rejections(trial, &trial.cluster.templates_for(&unlearned), pods)
    });
    let advice = match pool.learning_spec() {
        Some(_) => format!("; once that is mended, give the pool's annotation {RETRY} a new value"),
        None => String::new(),
    };
    let misfit = |(index, reasons): (usize, Option<String>)| match reasons {
        Some(why) if as_declared.as_ref().is_some_and(|reasons| reasons[index].is_none()) => {
            Some(format!("{why}, as the pool's own nodes have shown{advice}"))
        }
        Some(why) => Some(why),
        None => given_up(pool, &trial.cluster.pod(pods[index])?.shape).map(|why| format!("{why}{advice}")),
    };
    reasons.into_iter().enumerate().map(|pod| misfit(pod).map(|why| WhyNot::DoesNotFit(why.into()))).collect()
}

/// For each pod, the scheduler's reasons against the new node that comes nearest to taking it.
fn rejections(trial: &Trial, templates: &[NodeTemplate], pods: &[PodId]) -> Vec<Option<String>> {
    let mut nearest = vec![None; pods.len()];
    let is_down = |template: &&NodeTemplate| trial.cluster.is_zone_down(template.node.zone());
    let down = templates.iter().find(is_down).and_then(|template| template.node.zone());
    for template in templates.iter().filter(|template| !is_down(template)) {
        let mut trial = trial.clone();
        let node = trial.add_node(template);
        let cluster = &trial.cluster;
        for (pod, nearest) in pods.iter().zip(&mut nearest) {
            let reasons =
                cluster.pod(*pod).map(|pod| Fit::new(cluster, pod).rejections(cluster, node)).unwrap_or_default();
            if nearest.as_ref().is_none_or(|held: &Vec<_>| reasons.len() < held.len()) {
                *nearest = Some(reasons);
            }
        }
    }
    let worded = |reasons: Vec<_>| {
        let clauses = reasons.iter().map(ToString::to_string).chain(down.map(|zone| format!("{zone} is down")));
        clauses.collect::<Vec<_>>().join(", and ")
    };
    nearest.into_iter().map(|reasons| reasons.filter(|reasons| !reasons.is_empty()).map(worded)).collect()
}
