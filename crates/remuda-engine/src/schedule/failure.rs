//! What becomes of a pod that fits nowhere: kube-scheduler's message, and its attempt at preemption.

use std::borrow::Cow;
use std::fmt;
use std::ops::ControlFlow;

use remuda_model::{Cause, Cluster, NodeId, Pod};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::fit::Overlay;
use super::plugins::NodeAffinity;
use super::plugins::VolumeConflict::{NoVolume, VolumeElsewhere};
use super::preemption::{Preemption, Search, Setback};
use super::{Fit, Reason, Rejection};

const NO_VICTIMS: &str = "No preemption victims found for incoming pod";

pub(super) type Reasons = SmallVec<[Rejection; 2]>;

/// `Display` gives the text of kube-scheduler's FailedScheduling event.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unschedulable {
    /// The nodes, counted by their reasons.
    pub reasons: String,
    /// Why preemption does not help, if it was considered and does not.
    preemption: Option<String>,
}

impl fmt::Display for Unschedulable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.preemption {
            Some(outlook) => write!(f, "{} no new claims to deallocate, preemption: {outlook}", self.reasons),
            None => f.write_str(&self.reasons),
        }
    }
}

pub(super) struct Failure {
    pub(super) message: Unschedulable,
    pub(super) recourse: Recourse,
}

pub(super) enum Recourse {
    Preempt(Preemption),
    /// Its earlier victims are still stopping.
    Wait,
    None,
}

/// The text of the FailedScheduling event that a pod which fits nowhere would get now.
pub(super) fn failure_message(cluster: &Cluster, pod: &Pod) -> Unschedulable {
    diagnose(cluster, pod, &Fit::new(cluster, pod), &Search::EXHAUSTIVE).message
}

/// The part of that which counts the nodes by their reasons. `None` if the pod is refused before any node is asked.
pub fn reasons_by_node(cluster: &Cluster, pod: &Pod) -> Option<String> {
    let (nodes, fit) = (cluster.node_count(), Fit::new(cluster, pod));
    (nodes > 0 && fit.refusal.is_none()).then(|| survey(cluster, &fit).0.sentence(nodes))
}

pub(super) fn diagnose(cluster: &Cluster, pod: &Pod, fit: &Fit, search: &Search) -> Failure {
    let nodes = cluster.node_count();
    let failure = |reasons, preemption, recourse| Failure { message: Unschedulable { reasons, preemption }, recourse };
    if nodes == 0 {
        return failure("no nodes available to schedule pods".into(), None, Recourse::None);
    }
    if let Some(refusal) = fit.refusal {
        let reasons = match refusal {
            Rejection::Unreadable(refusal) => format!("0/{nodes} nodes are available: {refusal}."),
            // The odd ending is upstream's.
            _ => format!("0/{nodes} nodes are available: {}. not found", refusal.upstream_message()),
        };
        return failure(reasons, None, Recourse::None);
    }
    let (tally, curable) = survey(cluster, fit);
    let (recourse, outlook) = if pod.shape.spec.never_preempts {
        (Recourse::None, "not eligible due to preemptionPolicy=Never.".into())
    } else if awaits_victims(cluster, pod, &curable) {
        (Recourse::Wait, "not eligible due to a terminating pod on the nominated node.".into())
    } else if cluster.lowest_priority().is_none_or(|lowest| lowest >= pod.shape.priority()) {
        let mut tally = tally_setbacks(&[], nodes - curable.len());
        tally.add(NO_VICTIMS.into(), curable.len());
        (Recourse::None, tally.sentence(nodes))
    } else {
        match search.run(cluster, fit, &curable.nodes(cluster)) {
            Ok(preemption) => return failure(tally.sentence(nodes), None, Recourse::Preempt(preemption)),
            Err(setbacks) => (Recourse::None, tally_setbacks(&setbacks, nodes).sentence(nodes)),
        }
    };
    failure(tally.sentence(nodes), Some(outlook), recourse)
}

/// The nodes that preemption might cure.
enum Curable {
    Listed(Vec<usize>),
    /// Each node's kind, whether each kind is curable, and how many nodes that makes. Mostly only that is needed.
    ByKind(Vec<u32>, Vec<bool>, usize),
}

impl Curable {
    fn len(&self) -> usize {
        match self {
            Curable::Listed(nodes) => nodes.len(),
            Curable::ByKind(.., count) => *count,
        }
    }

    fn nodes(&self, cluster: &Cluster) -> Vec<NodeId> {
        let id = |node: usize| Some(cluster.node_at(node)?.0);
        match self {
            Curable::Listed(nodes) => nodes.iter().copied().filter_map(id).collect(),
            Curable::ByKind(kinds, is_curable, _) => {
                (0..kinds.len()).filter(|node| is_curable[kinds[*node] as usize]).filter_map(id).collect()
            }
        }
    }
}

/// Every node's reasons.
fn survey(cluster: &Cluster, fit: &Fit) -> (Tally, Curable) {
    let (mut tally, mut asked) = (Tally::default(), 0);
    // For a node that stands for so many. Says whether they are curable.
    let mut ask = |node: usize, like: usize| {
        cluster.node_at(node).is_some_and(|(id, _)| {
            let reasons = reported_reasons(cluster, fit, id, &Overlay::default());
            tally.add_reasons(&reasons, like);
            asked += like;
            reasons.iter().all(|reason| reason.yields_to_preemption())
        })
    };
    let curable = if let Some(named) = &fit.named {
        let nodes = named.iter().filter_map(|name| Some(cluster.node_id(*name)?.index()));
        Curable::Listed(nodes.filter(|node| ask(*node, 1)).collect())
    } else {
        let (kinds, bound) = fit.kinds_by_reasons(cluster);
        let (mut samples, mut sizes) = (vec![0_u32; bound], vec![0_u32; bound]);
        for (kind, node) in kinds.iter().map(|kind| *kind as usize).zip(0..) {
            (samples[kind], sizes[kind]) = (node, sizes[kind] + 1);
        }
        let verdict = |(node, like): (&u32, &u32)| *like > 0 && ask(*node as usize, *like as usize);
        let is_curable: Vec<bool> = samples.iter().zip(&sizes).map(verdict).collect();
        let count = sizes.iter().zip(&is_curable).filter(|(_, is)| **is).map(|(size, _)| *size as usize).sum();
        Curable::ByKind(kinds, is_curable, count)
    };
    tally.add(NodeAffinity::NotNamed.upstream_message(), cluster.node_count() - asked);
    (tally, curable)
}

/// The reasons that kube-scheduler would give for one node: those of the first filter that it fails.
pub(super) fn reported_reasons(cluster: &Cluster, fit: &Fit, node: NodeId, overlay: &Overlay) -> Reasons {
    let mut reasons = Reasons::new();
    let _ = fit.visit(cluster, node, overlay, &mut |rejection| {
        // Two plugins give all their reasons.
        if let (None, _)
        | (Some(Rejection::TooLittle(_)), Rejection::TooLittle(_))
        | (Some(Rejection::VolumeConflict(VolumeElsewhere(_))), Rejection::VolumeConflict(NoVolume(_))) =
            (reasons.first(), rejection)
        {
            reasons.push(rejection);
        }
        match rejection {
            Rejection::TooLittle(_) | Rejection::VolumeConflict(VolumeElsewhere(_)) => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    });
    reasons
}

fn awaits_victims(cluster: &Cluster, pod: &Pod, curable: &Curable) -> bool {
    let is_victim = |other: &Pod| {
        other.shape.priority() < pod.shape.priority()
            && !other.is_finished()
            && other.leaving.as_ref().is_some_and(|leaving| matches!(leaving.cause, Cause::Preemption { .. }))
    };
    let node =
        pod.nominated.and_then(|name| cluster.node_id(name)).filter(|node| curable.nodes(cluster).contains(node));
    node.is_some_and(|node| cluster.tenants(node).any(|(_, other)| is_victim(other)))
}

fn tally_setbacks(setbacks: &[Setback], nodes: usize) -> Tally {
    let mut tally = Tally::default();
    tally.add("Preemption is not helpful for scheduling".into(), nodes - setbacks.len());
    for alike in setbacks.chunk_by(|one, other| one == other) {
        match &alike[0] {
            Setback::NoVictims => tally.add(NO_VICTIMS.into(), alike.len()),
            Setback::Remains(reasons) => tally.add_reasons(reasons, alike.len()),
        }
    }
    tally
}

/// How many nodes gave each reason.
#[derive(Default)]
struct Tally(FxHashMap<Cow<'static, str>, usize>);

impl Tally {
    fn add(&mut self, reason: Cow<'static, str>, nodes: usize) {
        if nodes > 0 {
            *self.0.entry(reason).or_default() += nodes;
        }
    }

    fn add_reasons(&mut self, reasons: &[Rejection], nodes: usize) {
        reasons.iter().for_each(|reason| self.add(reason.upstream_message(), nodes));
    }

    fn sentence(&self, nodes: usize) -> String {
        let mut entries: Vec<String> = self.0.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
        // As text, so 12 comes before 2.
        entries.sort_unstable();
        format!("0/{nodes} nodes are available: {}.", entries.join(", "))
    }
}
