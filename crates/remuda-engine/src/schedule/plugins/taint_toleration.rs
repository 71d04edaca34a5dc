//! NodeUnschedulable and TaintToleration.

use std::borrow::Cow;

use derive_more::Display;
use remuda_model::{Effect, Fix, Node, PodSpec, Taint, names};

use crate::schedule::filter::{FULL_SCORE, Filter, Flow, PASS, Reason, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
pub enum TaintToleration {
    #[display("cordoned")]
    Cordoned,
    #[display("untolerated taint {_0}")]
    Untolerated(Taint),
}

impl Filter for TaintToleration {
    fn check(spec: &PodSpec, node: &Node, reject: &mut impl FnMut(Self) -> Flow) -> Flow {
        let is_barred = node.cordoned && !spec.tolerates(&Taint::new(names::UNSCHEDULABLE, Effect::NoSchedule));
        if is_barred {
            reject(Self::Cordoned)?;
        }
        // The cordon's own taint would only say the same again.
        for taint in untolerated(spec, node).filter(|taint| !(is_barred && taint.key == names::UNSCHEDULABLE)) {
            reject(Self::Untolerated(*taint))?;
        }
        PASS
    }
}

impl Reason for TaintToleration {
    fn plugin(&self) -> &'static str {
        if *self == Self::Cordoned { "NodeUnschedulable" } else { "TaintToleration" }
    }

    fn upstream_message(&self) -> Cow<'static, str> {
        if *self == Self::Cordoned { "node(s) were unschedulable" } else { "node(s) had untolerated taint(s)" }.into()
    }

    fn cure(&self, site: &Site) -> Option<Fix> {
        match *self {
            Self::Cordoned => Some(Fix::Uncordon { node: site.node.name }),
            // Nobody wants a pod on a sick node, and its controller would put the taint back.
            Self::Untolerated(taint) if taint.is_built_in() => None,
            Self::Untolerated(taint) if site.edits_node => Some(Fix::Untaint { node: site.node.name, taint }),
            Self::Untolerated(taint) => Some(Fix::Tolerate(taint)),
        }
    }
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
