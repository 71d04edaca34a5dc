//! Renders kustomize folders with the `kubectl` or `kustomize` on PATH.

use std::fs::File;
use std::io::{self, ErrorKind, Seek};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use remuda_document::Diagnostic;

/// The names that kustomize looks for.
pub(crate) const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// Each program with its subcommand, in the order in which they are tried.
const RENDERERS: [(&str, &str); 2] = [("kubectl", "kustomize"), ("kustomize", "build")];

/// The output may hold Secrets, so its file has no name, and is gone however the process ends.
pub(crate) struct Rendering(File);

impl Rendering {
    pub(crate) fn of(folder: &Path) -> Result<Rendering, Diagnostic> {
        check(folder)?;
        let cannot = |why: String| Diagnostic::error(format!("cannot render {}: {why}", folder.display()));
        let mut file = tempfile::tempfile().map_err(|error| cannot(format!("no temporary file: {error}")))?;
        for (program, subcommand) in RENDERERS {
            let output = match run(program, subcommand, folder, &file) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                ran => ran.map_err(|error| cannot(format!("{program} did not start: {error}")))?,
            };
            if !output.status.success() {
                let said = String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
                let why = if said.is_empty() { output.status.to_string() } else { said };
                let hint = "if it needs flags such as --enable-helm, run kustomize yourself and pipe it to `-f -`";
                return Err(cannot(format!("`{program} {subcommand}` failed: {why}")).hint(hint));
            }
            file.rewind().map_err(|error| cannot(error.to_string()))?;
            return Ok(Rendering(file));
        }
        Err(cannot("neither kubectl nor kustomize is on PATH".into())
            .hint("install one of them, or render the folder elsewhere and give the result with -f"))
    }

    /// Good for as long as this lives.
    pub(crate) fn path(&self) -> PathBuf {
        format!("/dev/fd/{}", self.0.as_raw_fd()).into()
    }
}

/// What stands for the file of a folder's rendered objects.
pub(crate) fn alias(folder: &Path) -> String {
    format!("<kustomize {}>", folder.display())
}

pub(crate) fn file_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

fn check(folder: &Path) -> Result<(), Diagnostic> {
    let (fault, hint) = match folder {
        _ if file_in(folder).is_some() => return Ok(()),
        _ if folder.is_dir() => ("it has no kustomization.yaml", "plain manifests are given with -f"),
        _ if folder.exists() => ("it is not a folder", "give -k the folder that holds the kustomization.yaml"),
        _ => ("there is no such folder", "give -k a folder on this machine that holds a kustomization.yaml"),
    };
    Err(Diagnostic::error(format!("cannot render {}: {fault}", folder.display())).hint(hint))
}

fn run(program: &str, subcommand: &str, folder: &Path, into: &File) -> io::Result<Output> {
    // After `./`, no name is taken for a flag or a URL.
    let folder = Path::new(".").join(folder);
    Command::new(program).arg(subcommand).arg(folder).stdin(Stdio::null()).stdout(into.try_clone()?).output()
}
