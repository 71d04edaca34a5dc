//! Says why some YAML did not parse, in terms of what probably happened to the file.

use granit_parser::{ErrorKind, ScanError};

use crate::chatter;
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::source::{Source, line_around};

/// A template's `{{ if }}` can pass for YAML and break a line this much further on.
const TEMPLATE_REACH_LINES: usize = 4;

pub(super) fn of_scan(source: &Source, error: &ScanError) -> Diagnostic {
    let text = &source.text;
    let at = error
        .marker()
        .byte_offset()
        .unwrap_or_else(|| text.char_indices().nth(error.marker().index()).map_or(text.len(), |(offset, _)| offset));
    let at = match error.kind() {
        ErrorKind::TabInPlainScalar => at + text[at..].find('\t').unwrap_or_default(),
        _ => at,
    };
    let at = text.floor_char_boundary(at.min(text.trim_end().len()));
    let is_unfinished = match error.kind() {
        ErrorKind::UnclosedQuotedScalar
        | ErrorKind::UnclosedFlowCollection { .. }
        | ErrorKind::UnexpectedEofFlowSequence
        | ErrorKind::UnexpectedEofFlowMapping
        | ErrorKind::UnexpectedEofImplicitFlowMapping
        | ErrorKind::UnexpectedEof => true,
        ErrorKind::SimpleKeyExpected => !text[at..].contains('\n'),
        _ => false,
    };
    let invalid = Diagnostic::error(format!("invalid YAML: {}", error.info()));
    let diagnostic = match error.kind() {
        ErrorKind::RecursionLimitExceeded => limits::too_deep(),
        _ if is_unfinished && !text.ends_with('\n') => {
            Diagnostic::error(format!("the file looks cut off: {}", error.info())).hint("export or copy it again")
        }
        _ if is_unfinished => invalid.hint("close it, or check whether the file is cut off"),
        _ if line_around(text, at).trim_start_matches(' ').starts_with('\t') => {
            invalid.hint("indent with spaces, not tabs")
        }
        _ if text[..at].rsplit('\n').take(2).any(|line| line.contains('\u{a0}')) => {
            invalid.hint("this line or the one above has a no-break space; type an ordinary one in its place")
        }
        _ => invalid,
    };
    unless_template(source, diagnostic, at)
}

/// Places `diagnostic`, unless template syntax there explains the fault better.
pub(super) fn unless_template(source: &Source, diagnostic: Diagnostic, at: usize) -> Diagnostic {
    let text = &source.text;
    let line_end = text[at..].find('\n').map_or(text.len(), |length| at + length);
    let mut start = line_end + 1;
    for (distance, line) in text[..line_end].rsplit('\n').take(TEMPLATE_REACH_LINES).enumerate() {
        start -= line.len() + 1;
        let Some(opening) = line.find("{{").or_else(|| line.find("${")) else { continue };
        let is_suspect = line[..opening].trim().is_empty() || (distance == 0 && !line[..opening].contains(['"', '\'']));
        if let Some(template) = chatter::unrendered_template(line).filter(|_| is_suspect) {
            return template.at(source.place(start + opening..start + opening + 2));
        }
    }
    diagnostic.at(source.place(at..at + 1))
}

/// With "the last key wins", the first object would be lost without a word.
pub(super) fn objects_run_together() -> Diagnostic {
    Diagnostic::error("a second object starts inside this document").hint("put a line with --- between the two")
}
