//! The newest version that is known of each object, which tells news from echoes and finds what a list lacks.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::seen::{Row, Seen};
use crate::api::{Kind, Subject};

#[derive(Default)]
pub(crate) struct Versions(FxHashMap<Subject, Version>);

struct Version {
    uid: Arc<str>,
    version: u64,
    /// A list is under way, and has not brought it yet.
    is_missed: bool,
}

impl Versions {
    pub(crate) fn uid(&self, subject: &Subject) -> Option<&Arc<str>> {
        self.0.get(subject).map(|known| &known.uid)
    }

    /// The known version of an object, with this row.
    pub(crate) fn with_row(&self, subject: &Subject, row: Row) -> Option<Seen> {
        let Version { uid, version, .. } = self.0.get(subject)?;
        Some(Seen {
            subject: subject.clone(),
            uid: uid.clone(),
            version: *version,
            beat: None,
            taints_written: None,
            row,
            fault: None,
            loan: None,
        })
    }

    pub(crate) fn begin_list(&mut self, kind: Kind) {
        self.0.iter_mut().filter(|(subject, _)| subject.kind == kind).for_each(|(_, known)| known.is_missed = true);
    }

    pub(crate) fn note_listed(&mut self, subject: &Subject) {
        if let Some(known) = self.0.get_mut(subject) {
            known.is_missed = false;
        }
    }

    /// The deletions that a whole list implies.
    pub(crate) fn end_list(&self, kind: Kind) -> Vec<Seen> {
        let missed = self.0.iter().filter(|(subject, known)| subject.kind == kind && known.is_missed);
        missed.filter_map(|(subject, _)| self.with_row(subject, Row::Gone)).collect()
    }

    /// What is new in it: nothing, itself, or first the end of an older object of its name.
    pub(crate) fn admit(&mut self, seen: Seen) -> [Option<Seen>; 2] {
        let is_gone = matches!(seen.row, Row::Gone);
        let mut namesake = None;
        if let Some(known) = self.0.get(&seen.subject) {
            if seen.version < known.version || seen.version == known.version && !is_gone {
                return [None, None];
            }
            if known.uid != seen.uid {
                namesake = self.with_row(&seen.subject, Row::Gone);
            }
        }
        if is_gone {
            self.0.remove(&seen.subject);
        } else {
            let is_missed = self.0.get(&seen.subject).is_some_and(|known| known.is_missed);
            self.0.insert(seen.subject.clone(), Version { uid: seen.uid.clone(), version: seen.version, is_missed });
        }
        [namesake, Some(seen)]
    }
}
