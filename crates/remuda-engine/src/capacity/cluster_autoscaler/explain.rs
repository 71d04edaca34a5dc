//! Why a node cannot be drained or scaled down, and why no pool grows for a pod.

use std::fmt;

use derive_more::Display;
use remuda_model::{Cluster, Node, NodeId, PodId, PodKey, Sym, Time, WorkloadKey, count_of};

use super::scale_up;
use crate::Settings;
use crate::capacity::karpenter::{Obstacle, Prospect};
use crate::capacity::node_index::NodeIndex;
use crate::capacity::packing::rescheduling::{Need, Rescheduling};
use crate::capacity::removal::blockers::{Allowances, Hold, Judge, Utilization, must_leave};
use crate::capacity::{Protection, WhyNot};
use crate::drain::{self, Blocker, Loss};

const HOURS_A_MONTH: f64 = 730.0;

/// `Display` gives the answer in a sentence or two.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeExplanation {
    pub node: Sym,
    pub pool: Option<Sym>,
    pub utilization: Utilization,
    /// Why scale-down would keep it, whatever its pods say.
    pub keeps: Vec<Keep>,
    /// Its unfinished pods, by name.
    pub pods: Vec<PodExplanation>,
    /// What removing it would save, if its instance type has a price.
    pub usd_per_hour: Option<f64>,
    /// For a node of Karpenter's.
    pub prospect: Option<Prospect>,
}

#[derive(Clone, Debug, PartialEq, Display)]
pub enum Keep {
    #[display("it is in no pool")]
    NoPool,
    #[display("pool {_0} is fixed in size")]
    PoolFixed(Sym),
    #[display("pool {pool} is at its minimum of {min}")]
    PoolAtMinimum { pool: Sym, min: u32 },
    #[display("the settings turn scale-down off")]
    ScaleDownOff,
    #[display("{_0}")]
    Protected(Protection),
    #[display("{_0}")]
    Busy(Utilization),
    /// This pending pod would need it once it was empty.
    #[display("{}", Need::Awaited(_0.clone()))]
    Awaited(PodKey),
    #[display("{_0}")]
    Karpenter(Obstacle),
}

/// `Display` reads on from the pod's name.
#[derive(Clone, Debug, PartialEq)]
pub struct PodExplanation {
    pub pod: PodKey,
    pub workload: Option<WorkloadKey>,
    /// A DaemonSet's pod or a mirror pod, which a drain leaves and which ends with the node.
    pub stays: bool,
    /// What would refuse its eviction now.
    pub blocks_drain: Option<Blocker>,
    /// The worst that a drain would lose by evicting it.
    loss: Option<Loss>,
    pub blocks_scale_down: Option<Hold>,
    /// Where its replacement would go. `None` also for a pod that needs no room.
    pub moves_to: Option<Sym>,
    /// That is this node, whose cordon it tolerates. Only a played drain can tell.
    pub comes_back: bool,
    /// Its replacement would fit on no other node.
    pub is_stranded: bool,
    /// Karpenter would launch one for it instead.
    pub needs_new_node: bool,
}

/// Judges the node by itself, against the cluster as it is. `None` if the node is gone.
pub(crate) fn explain_node(cluster: &Cluster, settings: &Settings, id: NodeId, now: Time) -> Option<NodeExplanation> {
    let (node, judge) = (cluster.node(id)?, Judge { cluster, settings: &settings.autoscaler, now });
    let utilization = judge.utilization(id, node);
    let mut rescheduling = Rescheduling::new(judge, Some(id));
    let before = rescheduling.trial.clone();
    let moves = rescheduling.force_out(id, &[]);
    let all_fit = !moves.is_empty() && moves.iter().all(|(_, to)| to.is_some());
    let awaited = all_fit.then(|| rescheduling.awaited_by(before, id, &moves)).flatten();
    let explain = |(pod_id, pod)| {
        let moved = moves.iter().find(|(moved, _)| *moved == pod_id).map(|(_, to)| *to);
        let (is_taken, is_stranded) = (drain::takes(cluster, pod), moved == Some(None));
        let top = cluster.workload(cluster.top_owner(pod.owner));
        let hold = judge.hold(pod, Some(&mut Allowances::default()));
        let destination = moved.flatten().filter(|_| !Loss::BarePod.befalls(cluster, pod));
        PodExplanation {
            pod: pod.key(),
            workload: top.map(|top| top.key).filter(|key| !key.is_lone_pod()),
            stays: !must_leave(cluster, pod),
            blocks_drain: Blocker::of(cluster, pod_id).filter(|_| is_taken),
            loss: [Loss::BarePod, Loss::EmptyDirData].into_iter().find(|loss| is_taken && loss.befalls(cluster, pod)),
            blocks_scale_down: hold.or(is_stranded.then_some(Hold::NoRoom)),
            moves_to: destination.and_then(|to| Some(cluster.node(to)?.name)),
            comes_back: false,
            is_stranded,
            needs_new_node: false,
        }
    };
    let mut pods: Vec<PodExplanation> =
        cluster.tenants(id).filter(|(_, pod)| !pod.is_finished()).map(explain).collect();
    pods.sort_by(|one, other| one.pod.cmp(&other.pod));
    Some(NodeExplanation {
        node: node.name,
        pool: node.pool,
        utilization,
        keeps: keeps(judge, (id, node), utilization).chain(awaited.map(Keep::Awaited)).collect(),
        pods,
        prospect: None,
        usd_per_hour: cluster.price_of(node, &cluster.instance_types()),
    })
}

/// For each pool by name, why it would not grow for an unbound pod, or `None` if it would.
pub(crate) fn explain_scale_up(
    cluster: &Cluster,
    settings: &Settings,
    pod: PodId,
    now: Time,
) -> Vec<(Sym, Option<WhyNot>)> {
    if cluster.pools().next().is_none() {
        return Vec::new();
    }
    let settings = &settings.autoscaler;
    scale_up::verdicts(Judge { cluster, settings, now }, &NodeIndex::of(cluster, settings), pod)
}

fn keeps(judge: Judge, (id, node): (NodeId, &Node), utilization: Utilization) -> impl Iterator<Item = Keep> {
    let by_pool = match node.pool.and_then(|pool| judge.cluster.pool(pool)) {
        None => Some(Keep::NoPool),
        Some(pool) if !pool.is_autoscaled() => Some(Keep::PoolFixed(pool.name)),
        Some(pool) => {
            (pool.status.target <= pool.min).then_some(Keep::PoolAtMinimum { pool: pool.name, min: pool.min })
        }
    };
    let is_off = !judge.settings.scale_down || !node.is_ready() && !judge.settings.scale_down_unready;
    let is_busy = !utilization.is_low();
    let protected = judge.protection(id).map(Keep::Protected);
    [by_pool, is_off.then_some(Keep::ScaleDownOff), protected, is_busy.then_some(Keep::Busy(utilization))]
        .into_iter()
        .flatten()
}

impl NodeExplanation {
    pub fn can_drain(&self) -> bool {
        self.pods.iter().all(|pod| pod.blocks_drain.is_none())
    }

    pub fn can_scale_down(&self) -> bool {
        self.keeps.is_empty() && self.pods.iter().all(|pod| pod.blocks_scale_down.is_none())
    }
}

impl fmt::Display for NodeExplanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |applies: fn(&PodExplanation) -> bool| self.pods.iter().filter(|pod| applies(pod)).count();
        match (count(|pod| pod.blocks_drain.is_some()), count(|pod| pod.is_stranded && pod.loss != Some(Loss::BarePod)))
        {
            (0, 0) => write!(f, "{} can be drained.", self.node)?,
            (0, stranded) => {
                write!(f, "{} can be drained, but that leaves {} Pending.", self.node, count_of(stranded, "pod"))?
            }
            (held, _) => write!(f, "{} cannot be drained now, because of {}.", self.node, count_of(held, "pod"))?,
        }
        match (self.keeps.first(), count(|pod| pod.blocks_scale_down.is_some())) {
            _ if let Some(prospect) = &self.prospect => write!(f, " {prospect}")?,
            (None, 0) => write!(f, " It is not needed, and scale-down would remove it.")?,
            (None, held) => write!(f, " Scale-down keeps it, because of {}.", count_of(held, "pod"))?,
            (Some(keep), _) => write!(f, " Scale-down keeps it: {keep}.")?,
        }
        match self.usd_per_hour.map(|hour| (hour, hour * HOURS_A_MONTH)) {
            Some((hour, month)) => write!(f, " Removing it would save ${hour:.3} an hour, or ${month:.0} a month."),
            None => Ok(()),
        }
    }
}

impl fmt::Display for PodExplanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.blocks_drain, &self.blocks_scale_down, self.moves_to) {
            _ if self.stays => write!(f, "ends with the node"),
            (Some(blocker), ..) => f.write_str(&blocker.predicate()),
            _ if self.comes_back => write!(f, "tolerates a cordon, and would come back to this node"),
            (None, Some(hold), _) => write!(f, "{hold}"),
            (None, None, Some(node)) => write!(f, "would move to {node}"),
            (None, None, None) if self.needs_new_node => write!(f, "would need a new node"),
            (None, None, None) => write!(f, "needs no room elsewhere"),
        }?;
        f.write_str(match self.loss {
            Some(Loss::BarePod) => "; a drain ends it for good",
            Some(Loss::EmptyDirData) => "; a drain deletes its emptyDir data",
            Some(Loss::LocalVolume) | None => "",
        })
    }
}
