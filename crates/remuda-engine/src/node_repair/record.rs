//! What node repair has done to a node. It is kept on the node, so that a successor can undo just that.

use derive_more::Display;
use remuda_model::{Node, NodeId, Status, Sym, Taint};

use super::ConditionRule;
use crate::Action;
use crate::capacity::REPLACE;
use crate::drain::Loss;

/// Holds, for instance, `KernelDeadlock=True,taint sick:NoSchedule,cordon`.
const ANNOTATION: &str = "remuda.dev/remedy";

/// A change to a node that can be undone. Prints as the annotation has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub enum Repair {
    #[display("taint {_0}")]
    Taint(Taint),
    #[display("cordon")]
    Cordon,
    #[display("replace")]
    Replace,
    /// Tells the drain, and the autoscaler, that the rule agrees to a loss.
    #[display("{}", _0.field())]
    Allow(Loss),
}

/// A condition and its status. Prints as `KernelDeadlock=True`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[display("{_0}={}", _1.name())]
pub struct ConditionState(pub Sym, pub Status);

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct RepairRecord {
    pub(super) conditions: Vec<ConditionState>,
    pub(super) repairs: Vec<Repair>,
}

impl RepairRecord {
    /// What cannot be read is left out, and so never undone.
    pub(super) fn of(node: &Node) -> RepairRecord {
        let text = node.annotations.get(ANNOTATION).unwrap_or_default();
        let entries = text.split(',');
        RepairRecord {
            conditions: entries.clone().filter_map(ConditionState::read).collect(),
            repairs: entries.filter_map(Repair::read).collect(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.conditions.is_empty() && self.repairs.is_empty()
    }

    pub(super) fn write(&self, node: NodeId) -> Action {
        let entries =
            self.conditions.iter().map(ConditionState::to_string).chain(self.repairs.iter().map(Repair::to_string));
        let value = (!self.is_empty()).then(|| entries.collect::<Vec<_>>().join(",").into());
        Action::Annotate { node, key: ANNOTATION.into(), value }
    }
}

impl ConditionState {
    pub(super) fn of(rule: &ConditionRule) -> ConditionState {
        ConditionState(rule.condition, rule.status)
    }

    fn read(entry: &str) -> Option<ConditionState> {
        let (condition, status) = entry.split_once('=')?;
        Some(ConditionState(condition.into(), status.parse().ok()?))
    }
}

impl Repair {
    pub(super) fn all_of(rule: &ConditionRule, machine_is_off: bool) -> impl Iterator<Item = Repair> {
        let rest = [rule.drain.then_some(Repair::Cordon), rule.replace.then_some(Repair::Replace)];
        let allowed = rule.losses.iter().copied().map(Repair::Allow);
        rule.taints(machine_is_off).map(Repair::Taint).chain(allowed).chain(rest.into_iter().flatten())
    }

    /// A loss is spoken of by the drain, and only if there is one.
    pub(super) fn is_news(&self) -> bool {
        !matches!(self, Repair::Allow(_))
    }

    /// Whether there is no call to do it. A taint of the same key and effect is never overwritten.
    pub(super) fn is_done(self, node: &Node) -> bool {
        match self {
            Repair::Taint(taint) => node.has_taint(&taint.key, Some(taint.effect)),
            Repair::Cordon => node.cordoned,
            Repair::Replace => node.annotations.get(REPLACE).is_some(),
            Repair::Allow(loss) => node.annotations.get(loss.annotation()).is_some(),
        }
    }

    /// Whether a node has room for only one of the two.
    pub(super) fn displaces(self, other: Repair) -> bool {
        match (self, other) {
            (Repair::Taint(one), Repair::Taint(other)) => (one.key, one.effect) == (other.key, other.effect),
            _ => self == other,
        }
    }

    /// Whether it is on the node as it was left.
    pub(super) fn stands(self, node: &Node) -> bool {
        match self {
            Repair::Taint(taint) => node.taints().any(|held| *held == taint),
            _ => self.is_done(node),
        }
    }

    /// Does it, or with `on` false undoes it.
    pub(super) fn action(self, node: NodeId, on: bool) -> Action {
        match self {
            Repair::Taint(taint) if on => Action::EditTaints { node, add: vec![taint], remove: Vec::new() },
            Repair::Taint(taint) => Action::EditTaints { node, add: Vec::new(), remove: vec![taint] },
            Repair::Cordon => Action::Cordon { node, cordoned: on },
            Repair::Replace => Action::Annotate { node, key: REPLACE.into(), value: on.then(|| "true".into()) },
            Repair::Allow(loss) => {
                Action::Annotate { node, key: loss.annotation().into(), value: on.then(|| "true".into()) }
            }
        }
    }

    fn read(entry: &str) -> Option<Repair> {
        match entry {
            "cordon" => Some(Repair::Cordon),
            "replace" => Some(Repair::Replace),
            _ => match entry.strip_prefix("taint ") {
                Some(taint) => taint.parse().ok().map(Repair::Taint),
                None => Loss::ALL.into_iter().find(|loss| loss.field() == entry).map(Repair::Allow),
            },
        }
    }
}
