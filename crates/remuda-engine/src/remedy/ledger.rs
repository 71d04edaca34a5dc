//! What the remedy controller has done to a node. It is kept on the node, so that a successor can undo just that.

use std::fmt;

use remuda_model::{Node, NodeId, Status, Sym, Taint};

use super::ConditionRule;
use crate::Action;
use crate::autoscale::REPLACE;
use crate::drain::Loss;

/// Holds, for instance, `KernelDeadlock=True,taint sick:NoSchedule,cordon`.
const ANNOTATION: &str = "remuda.dev/remedy";

/// A change to a node that can be undone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed {
    Taint(Taint),
    Cordon,
    Replace,
    /// Tells the drain, and the autoscaler, that the rule agrees to a loss.
    Allow(Loss),
}

/// A condition and its status. Prints as `KernelDeadlock=True`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symptom(pub Sym, pub Status);

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Ledger {
    pub(super) symptoms: Vec<Symptom>,
    pub(super) deeds: Vec<Deed>,
}

impl Ledger {
    /// What cannot be read is left out, and so never undone.
    pub(super) fn of(node: &Node) -> Ledger {
        let text = node.annotations.get(ANNOTATION).unwrap_or_default();
        let entries = text.split(',');
        Ledger {
            symptoms: entries.clone().filter_map(Symptom::read).collect(),
            deeds: entries.filter_map(Deed::read).collect(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.symptoms.is_empty() && self.deeds.is_empty()
    }

    pub(super) fn write(&self, node: NodeId) -> Action {
        let entries = self.symptoms.iter().map(Symptom::to_string).chain(self.deeds.iter().map(Deed::to_string));
        let value = (!self.is_empty()).then(|| entries.collect::<Vec<_>>().join(",").into());
        Action::Annotate { node, key: ANNOTATION.into(), value }
    }
}

impl Symptom {
    pub(super) fn of(rule: &ConditionRule) -> Symptom {
        Symptom(rule.condition, rule.status)
    }

    fn read(entry: &str) -> Option<Symptom> {
        let (condition, status) = entry.split_once('=')?;
        Some(Symptom(condition.into(), status.parse().ok()?))
    }
}

impl Deed {
    pub(super) fn all_of(rule: &ConditionRule, machine_is_off: bool) -> impl Iterator<Item = Deed> {
        let rest = [rule.drain.then_some(Deed::Cordon), rule.replace.then_some(Deed::Replace)];
        let allowed = rule.losses.iter().copied().map(Deed::Allow);
        rule.taints(machine_is_off).map(Deed::Taint).chain(allowed).chain(rest.into_iter().flatten())
    }

    /// A loss is spoken of by the drain, and only if there is one.
    pub(super) fn is_news(&self) -> bool {
        !matches!(self, Deed::Allow(_))
    }

    /// Whether there is no call to do it. A taint of the same key and effect is never overwritten.
    pub(super) fn is_done(self, node: &Node) -> bool {
        match self {
            Deed::Taint(taint) => node.has_taint(&taint.key, Some(taint.effect)),
            Deed::Cordon => node.cordoned,
            Deed::Replace => node.annotations.get(REPLACE).is_some(),
            Deed::Allow(loss) => node.annotations.get(loss.annotation()).is_some(),
        }
    }

    /// Whether a node has room for only one of the two.
    pub(super) fn displaces(self, other: Deed) -> bool {
        match (self, other) {
            (Deed::Taint(one), Deed::Taint(other)) => (one.key, one.effect) == (other.key, other.effect),
            _ => self == other,
        }
    }

    /// Whether it is on the node as it was left.
    pub(super) fn stands(self, node: &Node) -> bool {
        match self {
            Deed::Taint(taint) => node.taints().any(|held| *held == taint),
            _ => self.is_done(node),
        }
    }

    /// Does it, or with `on` false undoes it.
    pub(super) fn action(self, node: NodeId, on: bool) -> Action {
        match self {
            Deed::Taint(taint) if on => Action::EditTaints { node, add: vec![taint], remove: Vec::new() },
            Deed::Taint(taint) => Action::EditTaints { node, add: Vec::new(), remove: vec![taint] },
            Deed::Cordon => Action::Cordon { node, cordoned: on },
            Deed::Replace => Action::Annotate { node, key: REPLACE.into(), value: on.then(|| "true".into()) },
            Deed::Allow(loss) => {
                Action::Annotate { node, key: loss.annotation().into(), value: on.then(|| "true".into()) }
            }
        }
    }

    fn read(entry: &str) -> Option<Deed> {
        match entry {
            "cordon" => Some(Deed::Cordon),
            "replace" => Some(Deed::Replace),
            _ => match entry.strip_prefix("taint ") {
                Some(taint) => taint.parse().ok().map(Deed::Taint),
                None => Loss::ALL.into_iter().find(|loss| loss.field() == entry).map(Deed::Allow),
            },
        }
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.0, self.1.name())
    }
}

/// As the annotation has it.
impl fmt::Display for Deed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Deed::Taint(taint) => write!(f, "taint {taint}"),
            Deed::Cordon => f.write_str("cordon"),
            Deed::Replace => f.write_str("replace"),
            Deed::Allow(loss) => f.write_str(loss.field()),
        }
    }
}
