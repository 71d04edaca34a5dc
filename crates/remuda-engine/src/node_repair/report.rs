//! What node repair says.

use std::fmt;

use remuda_model::{Sym, count_of, name_a_few};
use strum::IntoStaticStr;

use super::{ConditionState, Repair};

/// Converts into the reason of its Event.
#[derive(Clone, Debug, PartialEq, IntoStaticStr)]
pub enum RepairReport {
    /// A drain, if there is one, speaks for itself.
    #[strum(serialize = "RemedyApplied")]
    Acted { node: Sym, conditions: Vec<ConditionState>, repairs: Vec<Repair> },
    #[strum(serialize = "RemedyUndone")]
    Undid { node: Sym, repairs: Vec<Repair> },
    /// The node waits, since the rules are at work on `limit` others.
    #[strum(serialize = "RemedyHeld")]
    Held { node: Sym, conditions: Vec<ConditionState>, limit: usize },
    #[strum(serialize = "RemedyStopped")]
    Stopped { sick: usize, nodes: usize },
    #[strum(serialize = "RemedyResumed")]
    Resumed { sick: usize, nodes: usize },
}

impl RepairReport {
    pub fn node(&self) -> Option<Sym> {
        match self {
            RepairReport::Acted { node, .. } | RepairReport::Undid { node, .. } | RepairReport::Held { node, .. } => {
                Some(*node)
            }
            RepairReport::Stopped { .. } | RepairReport::Resumed { .. } => None,
        }
    }
}

impl fmt::Display for RepairReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            RepairReport::Acted { node, conditions, repairs } => {
                let repairs = repairs.iter().filter_map(|repair| match repair {
                    Repair::Taint(taint) => Some(format!("taints it {taint}")),
                    Repair::Cordon => Some("cordons it".into()),
                    Repair::Replace => Some("asks for its replacement".into()),
                    Repair::Allow(_) => None,
                });
                write!(f, "{node} has {}, so a condition rule {}", name_a_few(conditions), name_a_few(repairs))
            }
            RepairReport::Undid { node, repairs } => {
                let repairs = repairs.iter().filter_map(|repair| match repair {
                    Repair::Taint(taint) => Some(format!("removes the taint {taint}")),
                    Repair::Cordon => Some("uncordons it".into()),
                    Repair::Replace => Some("no longer asks for its replacement".into()),
                    Repair::Allow(_) => None,
                });
                write!(f, "the condition of {node} has cleared, so its rule {}", name_a_few(repairs))
            }
            RepairReport::Held { node, conditions, limit } => write!(
                f,
                "{node} has {} and waits: condition rules act on at most {} at once (remedyMaxNodes)",
                name_a_few(conditions),
                count_of(*limit, "node")
            ),
            RepairReport::Stopped { sick, nodes } => write!(
                f,
                "condition rules stop: with {sick} of {nodes} nodes sick, the detector is the likelier fault \
                 (remedyStopThreshold)"
            ),
            RepairReport::Resumed { sick, nodes } => {
                write!(f, "condition rules resume, with {sick} of {nodes} nodes sick")
            }
        }
    }
}
