//! What the remedy controller says.

use std::fmt;

use remuda_model::{Sym, count_of, name_a_few};

use super::{Deed, Symptom};

#[derive(Clone, Debug, PartialEq)]
pub enum RemedyReport {
    /// A drain, if there is one, speaks for itself.
    Acted {
        node: Sym,
        symptoms: Vec<Symptom>,
        deeds: Vec<Deed>,
    },
    Undid {
        node: Sym,
        deeds: Vec<Deed>,
    },
    /// The node waits, since the rules are at work on `limit` others.
    Held {
        node: Sym,
        symptoms: Vec<Symptom>,
        limit: usize,
    },
    Stopped {
        sick: usize,
        nodes: usize,
    },
    Resumed {
        sick: usize,
        nodes: usize,
    },
}

impl RemedyReport {
    /// One word, as an Event has.
    pub fn reason(&self) -> &'static str {
        match self {
            RemedyReport::Acted { .. } => "RemedyApplied",
            RemedyReport::Undid { .. } => "RemedyUndone",
            RemedyReport::Held { .. } => "RemedyHeld",
            RemedyReport::Stopped { .. } => "RemedyStopped",
            RemedyReport::Resumed { .. } => "RemedyResumed",
        }
    }

    pub fn node(&self) -> Option<Sym> {
        match self {
            RemedyReport::Acted { node, .. } | RemedyReport::Undid { node, .. } | RemedyReport::Held { node, .. } => {
                Some(*node)
            }
            RemedyReport::Stopped { .. } | RemedyReport::Resumed { .. } => None,
        }
    }
}

impl fmt::Display for RemedyReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            RemedyReport::Acted { node, symptoms, deeds } => {
                let deeds = deeds.iter().filter_map(|deed| match deed {
                    Deed::Taint(taint) => Some(format!("taints it {taint}")),
                    Deed::Cordon => Some("cordons it".into()),
                    Deed::Replace => Some("asks for its replacement".into()),
                    Deed::Allow(_) => None,
                });
                write!(f, "{node} has {}, so a condition rule {}", name_a_few(symptoms), name_a_few(deeds))
            }
            RemedyReport::Undid { node, deeds } => {
                let deeds = deeds.iter().filter_map(|deed| match deed {
                    Deed::Taint(taint) => Some(format!("removes the taint {taint}")),
                    Deed::Cordon => Some("uncordons it".into()),
                    Deed::Replace => Some("no longer asks for its replacement".into()),
                    Deed::Allow(_) => None,
                });
                write!(f, "the condition of {node} has cleared, so its rule {}", name_a_few(deeds))
            }
            RemedyReport::Held { node, symptoms, limit } => write!(
                f,
                "{node} has {} and waits: condition rules act on at most {} at once (remedyMaxNodes)",
                name_a_few(symptoms),
                count_of(*limit, "node")
            ),
            RemedyReport::Stopped { sick, nodes } => write!(
                f,
                "condition rules stop: with {sick} of {nodes} nodes sick, the detector is the likelier fault \
                 (remedyStopThreshold)"
            ),
            RemedyReport::Resumed { sick, nodes } => {
                write!(f, "condition rules resume, with {sick} of {nodes} nodes sick")
            }
        }
    }
}
