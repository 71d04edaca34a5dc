//! YAML, as Kubernetes reads it.

mod block;
mod events;
mod fault;
mod split;

pub(crate) use split::split;

use crate::batch::Mode;
use crate::diagnostic::Diagnostic;
use crate::document::{Document, Tape};
use crate::mistaken::MIXED_ENCODINGS;
use crate::source::{Origin, Source};
use crate::tree::Tree;

/// Parses documents into consecutive roots.
pub(crate) fn parse(source: &Source, mode: Mode) -> Result<Tree, Diagnostic> {
    // The parser would take this for the end of the text.
    if let Some(at) = memchr::memchr(0, source.text.as_bytes()) {
        let binary = Diagnostic::error("there is binary data here, not YAML").hint(MIXED_ENCODINGS);
        return Err(binary.at(source.place(at..at + 1)));
    }
    block::parse(&source.text, mode).map_or_else(|| events::parse(source, mode), Ok)
}

/// For tests: if the short cut takes the text, what it reads, and what the complete parser does.
pub fn by_both_parsers(text: &str, as_objects: bool) -> Option<[Result<Vec<Document>, Diagnostic>; 2]> {
    let mode = Mode { as_objects, ..Mode::OBJECTS };
    let source = || Source::new(text.to_owned(), Some(Origin::start_of("")));
    let documents = |tree| Tape::new(source(), tree).into_documents();
    Some([Ok(block::parse(text, mode)?), events::parse(&source(), mode)].map(|tree| tree.map(documents)))
}
