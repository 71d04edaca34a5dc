//! What a result admits to.

use crate::WorkloadKey;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub kind: NoteKind,
    /// One sentence for all like cases, with a count and a few names.
    pub text: String,
    /// The topmost workloads whose results rest on it, which may be none. `None` if any result may.
    pub about: Option<Vec<WorkloadKey>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoteKind {
    /// The input does not say, and Remuda took the likely answer.
    Assumption,
    /// The input says something that Remuda cannot play, so an expectation that rests on it is inconclusive.
    Unmodelled,
    /// The same for the expectations of the workloads that it is about. What happens in the cluster is not in doubt.
    UnclearGoal,
}

impl NoteKind {
    /// The list of a result that it goes in.
    pub fn listed_as(self) -> NoteKind {
        if self == NoteKind::UnclearGoal { NoteKind::Unmodelled } else { self }
    }
}

impl Note {
    pub fn assumption(text: impl Into<String>) -> Note {
        Note { kind: NoteKind::Assumption, text: text.into(), about: None }
    }

    pub fn unmodelled(text: impl Into<String>, about: Option<Vec<WorkloadKey>>) -> Note {
        Note { kind: NoteKind::Unmodelled, text: text.into(), about }
    }
}

/// `a`, `a and b`, `a, b and c`, or `a, b, c and 4 more`.
pub fn name_a_few<T: ToString>(names: impl IntoIterator<Item = T>) -> String {
    let mut names = names.into_iter();
    let mut shown: Vec<String> = names.by_ref().take(3).map(|name| name.to_string()).collect();
    match names.count() {
        0 => {}
        more => shown.push(format!("{more} more")),
    }
    match shown.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => shown.concat(),
    }
}

/// `1 pod`, `2 pods`.
pub fn count_of(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
