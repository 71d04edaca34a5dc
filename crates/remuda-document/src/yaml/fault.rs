//! Says why some YAML did not parse, in terms of what probably happened to the file.

use granit_parser::{ErrorKind, ScanError};

use crate::diagnostic::Diagnostic;
use crate::source::{Source, line_around};
use crate::words::is_zero_width;
use crate::{limits, mistaken};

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
        _ if is_bad_separator(line_around(text, at)) => {
            invalid.hint("documents are separated by exactly ---, at the start of a line of its own")
        }
        _ => match stray_line(text, at) {
            Some(start) => return unless_template(source, stray(), start),
            None => invalid,
        },
    };
    unless_template(source, diagnostic, at)
}

fn is_bad_separator(line: &str) -> bool {
    line.trim_end() != "---" && (line.trim_end().ends_with("--") || line.starts_with('\u{2014}'))
}

/// The start of an unindented line with no key, at `at` or just above it.
fn stray_line(text: &str, at: usize) -> Option<usize> {
    let is_stray = |line: &str| {
        line.starts_with(|first: char| first.is_alphanumeric() || !first.is_ascii() || first == '$')
            && !line.contains(": ")
            && !line.trim_end().ends_with(':')
    };
    lines_up_from(text, at).take(2).find(|(_, line)| is_stray(line)).map(|(start, _)| start)
}

fn stray() -> Diagnostic {
    Diagnostic::error("invalid YAML: this line is not a key, an item or a comment")
        .hint("if a program printed it, delete it; if it is a key, put a colon and a space after it")
}

/// The line that `at` is in and those above it, each with its start.
fn lines_up_from(text: &str, at: usize) -> impl Iterator<Item = (usize, &str)> {
    let line_end = text[at..].find('\n').map_or(text.len(), |length| at + length);
    text[..line_end].rsplit('\n').scan(line_end + 1, |start, line| {
        *start -= line.len() + 1;
        Some((*start, line))
    })
}

/// Web pages and chat programs slip such characters in, and a key with one is another key.
pub(super) fn of_unquoted_key(key: &str) -> Option<Diagnostic> {
    if key.is_ascii() {
        return None;
    }
    let name = match key {
        _ if key.contains(is_zero_width) => "an invisible character",
        _ if key.trim() != key => "a no-break space",
        _ if key.starts_with(['\u{2018}', '\u{201c}']) => "curly quotes",
        _ => return None,
    };
    Some(Diagnostic::error(format!("the key {key:?} has {name} in it")).hint("type it again, in plain characters"))
}

/// Places `diagnostic`, unless template syntax there explains the fault better.
pub(super) fn unless_template(source: &Source, diagnostic: Diagnostic, at: usize) -> Diagnostic {
    for (distance, (start, line)) in lines_up_from(&source.text, at).take(TEMPLATE_REACH_LINES).enumerate() {
        let Some((opening, template)) = mistaken::unrendered_template(line) else { continue };
        if line[..opening].trim().is_empty() || (distance == 0 && !line[..opening].contains(['"', '\''])) {
            return template.at(source.place(start + opening..start + opening + 2));
        }
    }
    diagnostic.at(source.place(at..at + 1))
}

/// With "the last key wins", the first object would be lost without a word.
pub(super) fn objects_run_together() -> Diagnostic {
    Diagnostic::error("a second object starts inside this document").hint("put a line with --- between the two")
}
