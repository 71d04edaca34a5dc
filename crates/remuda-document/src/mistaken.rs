//! What people hand over in place of documents, by mistake.

use crate::chatter::{is_usual, without_program};
use crate::diagnostic::Diagnostic;

const AGAIN_AS_YAML: &str = "run kubectl get with -o yaml";
const FETCH_RAW: &str = "check the address that it was downloaded from; on GitHub, take the raw file";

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

/// What a message that quotes the user's text gives away about how that text came to be wrong.
pub(crate) fn likely_cause(message: &str) -> Option<&'static str> {
    let has = |signs: &[&str]| signs.iter().any(|sign| message.contains(sign));
    if has(&["${", "{{", "$(", "<%", "<no value>"]) && !message.contains("unrendered") {
        Some("this looks like an unrendered template; fill it in first")
    } else if has(&["\"@{", "\"System.Object[]", "\"System.Collections."]) {
        Some("PowerShell's ConvertTo-Json cut this off; give it -Depth 100")
    } else if has(&["\u{201c}", "\u{201d}", "\u{2018}", "\u{2019}"]) && !message.contains("curly") {
        Some("these are curly quotes; type plain ones in their place")
    } else {
        None
    }
}
