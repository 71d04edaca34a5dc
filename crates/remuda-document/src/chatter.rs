//! What kubectl and Helm print around documents, and what people hand over in place of them.

use crate::diagnostic::Diagnostic;

const MESSAGE_OPENINGS: [&str; 9] = [
    "Warning: ",
    "WARNING: ",
    "warning: ",
    "Flag --",
    "No resources found",
    "Cluster info dumped to ",
    "Release \"",
    "Pulled: ",
    "Digest: sha256:",
];

/// Picks out the lines of a file that belong to no document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Chatter {
    #[default]
    Outside,
    /// A container's log in the output of `kubectl cluster-info dump`.
    Log,
    /// The free text that ends the output of `helm install --dry-run`.
    Notes,
    /// Just after a `---` in those notes, which may be an underline or the start of further manifests.
    NotesAfterDashes,
}

impl Chatter {
    /// Says whether the file's next line is to be left out.
    #[inline]
    pub(crate) fn claims(&mut self, line: &str) -> bool {
        match self {
            Chatter::Outside if line.starts_with([' ', '-']) => return false,
            Chatter::Outside if line.starts_with("==== START logs for ") => *self = Chatter::Log,
            Chatter::Outside if line.trim_end() == "NOTES:" => *self = Chatter::Notes,
            Chatter::Outside => return is_message(line),
            // A log without a final line break runs into its end marker.
            Chatter::Log if line.contains("==== END logs for ") => *self = Chatter::Outside,
            Chatter::Log => {}
            Chatter::Notes | Chatter::NotesAfterDashes if line.trim_end() == "---" => {
                *self = Chatter::NotesAfterDashes;
                return false;
            }
            Chatter::NotesAfterDashes if ["apiVersion:", "kind:"].iter().any(|key| line.starts_with(key)) => {
                *self = Chatter::Outside;
                return false;
            }
            Chatter::NotesAfterDashes if line.starts_with("# Source: ") => *self = Chatter::Outside,
            Chatter::NotesAfterDashes if line.trim().is_empty() || line.starts_with('#') => {}
            Chatter::Notes | Chatter::NotesAfterDashes => *self = Chatter::Notes,
        }
        true
    }
}

fn is_message(line: &str) -> bool {
    let is_klog = matches!(line.as_bytes(), [b'I' | b'W' | b'E', a, b, c, d, b' ', ..]
        if [a, b, c, d].iter().all(|digit| digit.is_ascii_digit()));
    let is_go_log = line.split_once(".go:").is_some_and(|(file, rest)| {
        file.bytes().all(|byte| byte.is_ascii_lowercase()) && rest.starts_with(|next: char| next.is_ascii_digit())
    });
    is_klog
        || is_go_log
        || line.trim_end() == "MANIFEST:"
        || MESSAGE_OPENINGS.iter().any(|opening| line.starts_with(opening))
}

/// Recognises an unindented line that shows the file is not the export it was meant to be.
pub(crate) fn wrong_output(line: &str) -> Option<Diagnostic> {
    let is_table = ["NAME  ", "NAMESPACE  ", "NAME\t", "NAMESPACE\t"].iter().any(|heading| line.starts_with(heading))
        && !line.contains(':');
    if is_table {
        let table = Diagnostic::error("this is a kubectl table, not YAML or JSON");
        return Some(table.hint("run the kubectl command again with -o yaml"));
    }
    if line.starts_with("```") {
        return Some(Diagnostic::error("this is a Markdown code fence, not YAML or JSON").hint("delete the ``` lines"));
    }
    line.starts_with("Error from server").then(|| {
        Diagnostic::error("kubectl wrote an error here, so the export is incomplete")
            .hint("mend the cause and export again, or delete this line to go on without those objects")
    })
}

/// Names the template syntax in a line that did not parse.
pub(crate) fn unrendered_template(line: &str) -> Option<Diagnostic> {
    if line.contains("{{") {
        let template = Diagnostic::error("this is an unrendered template: {{ }} is still in it");
        return Some(template.hint("render it first, for example with helm template"));
    }
    line.contains("${").then(|| {
        Diagnostic::error("this is an unrendered template: a ${VARIABLE} is still in it")
            .hint("fill it in first, for example with envsubst")
    })
}
