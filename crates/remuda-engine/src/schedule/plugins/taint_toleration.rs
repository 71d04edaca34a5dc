//! NodeUnschedulable and TaintToleration.

use remuda_model::{Effect, Node, PodSpec, Taint, names};

use super::{FULL_SCORE, Flow, PASS, Reject};
use crate::schedule::Rejection;

pub(crate) fn filter(spec: &PodSpec, node: &Node, reject: &mut impl Reject) -> Flow {
    let is_barred = node.cordoned && !spec.tolerates(&Taint::new(names::UNSCHEDULABLE, Effect::NoSchedule));
    if is_barred {
        reject(Rejection::Cordoned)?;
    }
    // The cordon's own taint would only say the same again.
    for taint in untolerated(spec, node).filter(|taint| !(is_barred && taint.key == names::UNSCHEDULABLE)) {
        reject(Rejection::Untolerated(*taint))?;
    }
    PASS
}

pub(crate) fn untolerated<'a>(spec: &'a PodSpec, node: &'a Node) -> impl Iterator<Item = &'a Taint> {
    node.taints().filter(|taint| taint.is_hard() && !spec.tolerates(taint))
}

pub(crate) fn raw_score(spec: &PodSpec, node: &Node) -> i64 {
    node.taints().filter(|taint| !taint.is_hard() && !spec.tolerates(taint)).count() as i64
}

pub(crate) fn score(raw: i64, most: i64) -> i64 {
    FULL_SCORE - (FULL_SCORE * raw).checked_div(most).unwrap_or(0)
}
