//! What kubectl, Helm and shells print around documents. It has no grammar and no library, so it is known by its lines.

const MESSAGE_OPENINGS: [&str; 25] = [
    "Warning: ",
    "WARNING: ",
    "warning: ",
    "Flag --",
    "No resources found",
    "Cluster info dumped to ",
    "Kubeconfig user entry ",
    "To learn more, ",
    // Helm and Helmfile.
    "Release \"",
    "Pulled: ",
    "Digest: sha256:",
    "level=DEBUG ",
    "level=INFO ",
    "level=WARN ",
    "Hang tight while ",
    "Getting updates for ",
    "...Successfully got an update ",
    "Update Complete. ",
    "Deleting outdated charts",
    "Building dependency release=",
    "Templating release=",
    // ssh -t and script.
    "Connection to ",
    "Shared connection to ",
    "Script started on ",
    "Script done on ",
];
const PROGRAMS: [&str; 7] = ["kubectl", "k", "oc", "helm", "helmfile", "kustomize", "cat"];

/// Picks out the lines of a file that belong to no document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Chatter {
    #[default]
    Outside,
    /// A container's log in the output of `kubectl cluster-info dump`.
    Log,
    /// The chart's values in the output of `helm install --dry-run --debug`.
    Values,
    /// The free text that ends the output of `helm install --dry-run`.
    Notes,
    /// Just after a `---` in those notes, which may be an underline or the start of further manifests.
    NotesAfterDashes,
    /// The trace that Windows PowerShell adds to a program's first line of standard error.
    Trace,
}

impl Chatter {
    /// Says whether the file's next line is to be left out.
    #[inline]
    pub(crate) fn claims(&mut self, line: &str) -> bool {
        (*self != Chatter::Outside || !line.starts_with([' ', '-']) && !is_usual(line)) && self.claims_closely(line)
    }

    fn claims_closely(&mut self, line: &str) -> bool {
        let bare = line.trim_end();
        match self {
            Chatter::Outside if line.starts_with("==== START logs for ") => *self = Chatter::Log,
            Chatter::Outside if opens_notes(line) => *self = Chatter::Notes,
            Chatter::Outside if bare == "COMPUTED VALUES:" => *self = Chatter::Values,
            Chatter::Outside if bare == "USER-SUPPLIED VALUES:" => *self = Chatter::Values,
            Chatter::Outside if line.starts_with("At ") && line.contains(" char:") => *self = Chatter::Trace,
            Chatter::Outside => return is_message(without_program(bare)) || is_prompt(bare),
            // A log without a final line break runs into its end marker.
            Chatter::Log if line.contains("==== END logs for ") => *self = Chatter::Outside,
            Chatter::Log => {}
            Chatter::Values if matches!(bare, "HOOKS:" | "MANIFEST:" | "---") => return self.ends_before(line),
            Chatter::Values => {}
            Chatter::Trace if line.contains("+ FullyQualifiedErrorId") => *self = Chatter::Outside,
            Chatter::Trace if bare.is_empty() || line.starts_with([' ', '+']) => {}
            Chatter::Trace => return self.ends_before(line),
            Chatter::Notes | Chatter::NotesAfterDashes if bare == "---" => {
                *self = Chatter::NotesAfterDashes;
                return false;
            }
            Chatter::NotesAfterDashes
                if ["apiVersion:", "kind:", "# Source: "].iter().any(|start| line.starts_with(start)) =>
            {
                return self.ends_before(line);
            }
            Chatter::NotesAfterDashes if bare.is_empty() || line.starts_with('#') => {}
            Chatter::Notes | Chatter::NotesAfterDashes => *self = Chatter::Notes,
        }
        true
    }

    fn ends_before(&mut self, line: &str) -> bool {
        *self = Chatter::Outside;
        self.claims(line)
    }
}

/// Most unindented lines are one of these, and need no closer look.
pub(crate) fn is_usual(line: &str) -> bool {
    ["- ", "---\n", "apiVersion:", "kind:", "metadata:", "spec:", "status:"].iter().any(|start| line.starts_with(start))
}

pub(crate) fn opens_notes(line: &str) -> bool {
    line.starts_with("NOTES:") || line.starts_with("# Source: ") && line.trim_end().ends_with("/NOTES.txt")
}

/// Windows PowerShell writes `kubectl : ` before a program's standard error.
pub(crate) fn without_program(line: &str) -> &str {
    line.split_once(" : ").filter(|(program, _)| is_program(program)).map_or(line, |(_, message)| message)
}

fn is_program(word: &str) -> bool {
    PROGRAMS.contains(&word.strip_suffix(".exe").unwrap_or(word))
}

fn is_message(line: &str) -> bool {
    let is_klog = ["I0000 ", "W0000 ", "E0000 "].iter().any(|form| starts_like(line, form));
    let is_go_log = starts_like(line, "0000/00/00 00:00:00 ")
        || line
            .split_once(".go:")
            .is_some_and(|(file, rest)| file.bytes().all(|byte| byte.is_ascii_lowercase()) && starts_like(rest, "0"));
    let is_helm_fetching = line.starts_with("Saving ") && line.ends_with(" charts")
        || line.starts_with("Downloading ") && line.contains(" from repo ");
    // DOS ends a file with Ctrl-Z.
    matches!(line, "MANIFEST:" | "\u{1a}")
        || is_klog
        || is_go_log
        || is_helm_fetching
        || MESSAGE_OPENINGS.iter().any(|opening| line.starts_with(opening))
}

/// In `form`, 0 stands for any digit.
fn starts_like(line: &str, form: &str) -> bool {
    let is_like = |(found, wanted): (u8, u8)| if wanted == b'0' { found.is_ascii_digit() } else { found == wanted };
    line.len() >= form.len() && line.bytes().zip(form.bytes()).all(is_like)
}

/// A shell's prompt, alone or with the command that printed the documents.
fn is_prompt(line: &str) -> bool {
    let is_command = |(prompt, command): (&str, &str)| {
        !prompt.contains(": ") && command.split_once(' ').is_some_and(|(program, _)| is_program(program))
    };
    let is_alone = line.strip_suffix('$').is_some_and(|prompt| prompt.is_empty() || prompt.contains('@'));
    !line.starts_with(['"', '\'', '{'])
        && (is_alone && !line.contains(": ")
            || ["$ ", "> ", "+ ", "% ", "\u{276f} "].iter().any(|end| line.split_once(*end).is_some_and(is_command)))
}
