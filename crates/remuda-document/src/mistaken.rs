//! What people hand over in place of documents, by mistake.

use crate::chatter::{is_usual, without_program};
use crate::diagnostic::Diagnostic;

const AGAIN_AS_YAML: &str = "run kubectl get with -o yaml";
const FETCH_RAW: &str = "check the address that it was downloaded from; on GitHub, take the raw file";

const UNPACK: &str = "unpack it first; only gzip and tar are read as they are";
const SAVE_AGAIN: &str = "save it as UTF-8";
pub(crate) const MIXED_ENCODINGS: &str = "if PowerShell's >> added to this file, part of it is in UTF-16";
/// A byte-order mark that was read as Windows-1252 and saved again.
const GARBLED_MARK: &str = "\u{ef}\u{bb}\u{bf}";

/// How a line starts, what it then is, and what to try.
const IMPOSTORS: [(&[&str], &str, &str); 9] = [
    (&["Name:    "], "the output of kubectl describe, not YAML or JSON", AGAIN_AS_YAML),
    (&["```"], "a Markdown code fence, not YAML or JSON", "delete the ``` lines"),
    (&["<!DOCTYPE ", "<!doctype ", "<html"], "a web page, not YAML or JSON", FETCH_RAW),
    (&["404: Not Found"], "a web server's error, not YAML or JSON", FETCH_RAW),
    (&["{\\rtf"], "rich text, not YAML or JSON", "save it as plain text"),
    (&["<<<<<<< "], "a merge conflict that was not resolved", "keep one side, and delete the markers"),
    (&["diff -", "--- a/"], "a diff, not YAML or JSON", "give the files themselves"),
    (&["version https://git-lfs."], "a Git LFS pointer, not the file itself", "run git lfs pull"),
    (&["#@ "], "an unrendered template: ytt's annotations are still in it", "render it first, with ytt"),
];
const FAILURE_OPENINGS: [&str; 3] =
    ["Error from server", "The connection to the server ", "Unable to connect to the server"];

/// How a placeholder starts, how it looks, and what fills it in.
const PLACEHOLDERS: [(&str, &str, &str); 4] = [
    ("{{", "{{ }}", "render it first, for example with helm template"),
    ("${", "a ${VARIABLE}", "fill it in first, for example with envsubst"),
    ("{%", "{% %}", "render it first"),
    ("<%", "<% %>", "render it first"),
];

/// Judges a file by its first bytes, as they are and once decoded.
pub(crate) fn check_is_text(name: &str, magic: &[u8], start: &[u8]) -> Result<(), Diagnostic> {
    let (format, hint) = match magic {
        [b'P', b'K', 3, 4, ..] => ("a zip archive", UNPACK),
        [b'B', b'Z', b'h', b'9', ..] => ("compressed with bzip2", UNPACK),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => ("compressed with xz", UNPACK),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("compressed with zstd", UNPACK),
        [b'k', b'8', b's', 0, ..] => ("in Kubernetes' protobuf", "export it again with -o yaml or -o json"),
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => ("in UTF-32", SAVE_AGAIN),
        [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..] => {
            ("probably in UTF-16, but has no byte-order mark", SAVE_AGAIN)
        }
        _ if start.starts_with(GARBLED_MARK.as_bytes()) => (
            "garbled: its byte-order mark was read as Windows-1252",
            "export it again, or delete its first 3 characters",
        ),
        _ => {
            let Some(zero) = memchr::memchr(0, start) else { return Ok(()) };
            let binary = Diagnostic::error(format!("{name} is a binary file, not text"));
            let is_text_so_far = start[..zero].is_ascii() && start[..zero].contains(&b'\n');
            return Err(if is_text_so_far { binary.hint(MIXED_ENCODINGS) } else { binary });
        }
    };
    Err(Diagnostic::error(format!("cannot read {name}: it is {format}")).hint(hint))
}

/// Recognises an unindented line that shows the file is not the export it was meant to be.
#[inline]
pub(crate) fn wrong_output(line: &str) -> Option<Diagnostic> {
    if line.starts_with(' ') { None } else { recognised(line) }
}

fn recognised(line: &str) -> Option<Diagnostic> {
    if is_usual(line) {
        return None;
    }
    let is_heading = |heading: &&str| line.strip_prefix(*heading).is_some_and(|rest| rest.starts_with([' ', '\t']));
    if ["NAME", "NAMESPACE", "LAST SEEN"].iter().any(is_heading) && !line.contains(':') {
        return Some(table());
    }
    if is_failure(without_program(line)) {
        let failure = Diagnostic::error("the command that made this wrote an error here, so the export is incomplete");
        return Some(
            failure.hint("mend the cause and export again, or delete this line to go on without those objects"),
        );
    }
    let (_, what, hint) = IMPOSTORS.iter().find(|(starts, ..)| starts.iter().any(|start| line.starts_with(start)))?;
    Some(Diagnostic::error(format!("this is {what}")).hint(*hint))
}

pub(crate) fn table() -> Diagnostic {
    Diagnostic::error("this is a kubectl table, not YAML or JSON").hint("run the kubectl command again with -o yaml")
}

/// `error: ` and a sentence is valid YAML, and would pass for one more key of the last object.
fn is_failure(line: &str) -> bool {
    let is_sentence = |text: &str| text.starts_with(char::is_alphabetic) && text.split(' ').nth(2).is_some();
    FAILURE_OPENINGS.iter().any(|opening| line.starts_with(opening))
        || line.strip_prefix("error: ").or_else(|| line.strip_prefix("Error: ")).is_some_and(is_sentence)
}

/// Where a template's placeholder starts in text that did not parse, and what to say about it.
pub(crate) fn unrendered_template(text: &str) -> Option<(usize, Diagnostic)> {
    PLACEHOLDERS.iter().find_map(|(start, look, hint)| {
        let at = text.find(*start)?;
        Some((at, Diagnostic::error(format!("this is an unrendered template: {look} is still in it")).hint(*hint)))
    })
}
