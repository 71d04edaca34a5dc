//! YAML, as Kubernetes reads it.

pub(crate) mod block;
pub(crate) mod events;
mod fault;
mod split;

pub(crate) use split::split;

use crate::batch::Mode;
use crate::diagnostic::Diagnostic;
use crate::mistaken::MIXED_ENCODINGS;
use crate::source::Source;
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
