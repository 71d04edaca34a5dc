//! The one error.

use std::fmt;

use crate::failure::Failure;

/// Why a job was not done. It displays as on the command line: each fault, its place, and what to try.
pub struct Error(Failure);

impl Error {
    /// Not `From`, which would make the internal types public.
    pub(super) fn new(failure: impl Into<Failure>) -> Error {
        Error(failure.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.faults().iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
    }
}

/// The same as `Display`, so that it reads well when `main` returns it.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
