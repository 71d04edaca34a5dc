//! What became of each file.

use super::inputs::Found;
use crate::diagnostic::Diagnostic;

/// What [`read_objects`](crate::read_objects) met besides the objects.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReadReport {
    /// Of every file that was met, whatever became of it.
    pub names: Vec<String>,
    /// The files that were read to their end, with or without objects.
    pub files: usize,
    /// Those that held none: Helm values, kustomizations, empty lists.
    pub files_without_objects: usize,
    /// A warning for each file in a folder or archive that could not be read.
    pub unreadable: Vec<Diagnostic>,
    /// Paths named directly that could not be read, and too many objects.
    pub errors: Vec<Diagnostic>,
}

impl ReadReport {
    pub(super) fn record(&mut self, found: Found, delivered: usize, fault: Option<Diagnostic>) {
        match (fault, found) {
            (None, _) => {
                self.files += 1;
                self.files_without_objects += usize::from(delivered == 0);
            }
            (Some(fault), Found::Named) => self.errors.push(fault),
            (Some(fault), Found::InFolder) => {
                let message = match delivered {
                    0 => format!("{}; the file was skipped", fault.message()),
                    1 => format!("{}; only the file's first object was read", fault.message()),
                    _ => format!("{}; only the file's first {delivered} objects were read", fault.message()),
                };
                self.unreadable.push(fault.with_message(message).into_warning());
            }
        }
    }
}
