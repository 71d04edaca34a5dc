//! Positions in files.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::source::Origin;
use crate::words::printable;

/// A file and a line, cheap enough to keep for every object. Shown as `file:line`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    file: Option<Arc<String>>,
    line: u32,
}

impl Location {
    pub(crate) fn new(file: Arc<String>, line: usize) -> Location {
        Location { file: Some(file), line: u32::try_from(line).unwrap_or(u32::MAX) }
    }

    /// `None` for a document that did not come from a file.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref().map(String::as_str)
    }

    pub fn line(&self) -> usize {
        self.line as usize
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.file() {
            Some(file) => write!(f, "{}:{}", printable(file), self.line),
            None => f.write_str("(no file)"),
        }
    }
}

/// A stretch of one line of a file, with the text around it. Shown as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    file: Arc<String>,
    line: usize,
    column: usize,
    excerpt: String,
    marked: Range<usize>,
}

impl Place {
    pub(crate) fn new(origin: Origin, excerpt: String, marked: Range<usize>) -> Place {
        Place { file: origin.file, line: origin.line, column: origin.column, excerpt, marked }
    }

    pub fn file(&self) -> &str {
        &self.file
    }

    /// Counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Counted in characters, from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// In characters, as far as [`Place::source_line`] goes.
    pub fn length(&self) -> usize {
        self.excerpt[self.marked.clone()].chars().count()
    }

    /// The line as written; a huge one is clipped around the column.
    pub fn source_line(&self) -> &str {
        &self.excerpt
    }

    pub fn location(&self) -> Location {
        Location::new(self.file.clone(), self.line)
    }

    /// The source line before, at and after the place.
    pub(crate) fn parts(&self) -> [&str; 3] {
        [&self.excerpt[..self.marked.start], &self.excerpt[self.marked.clone()], &self.excerpt[self.marked.end..]]
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", printable(&self.file), self.line, self.column)
    }
}
