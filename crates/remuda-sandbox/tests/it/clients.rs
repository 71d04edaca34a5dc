//! A shell in which the pinned kubectl and helm reach one server, and no other.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use remuda_sandbox::Server;
use tempfile::TempDir;

pub(crate) static ROOT: LazyLock<PathBuf> = LazyLock::new(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));

static PROGRAMS: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = ROOT.join(".tools/k8s/bin");
    if !["kubectl", "helm"].iter().all(|program| folder.join(program).exists()) {
        assert!(Command::new(ROOT.join("scripts/install-tools")).status().unwrap().success());
    }
    folder
});

pub(crate) struct Shell {
    pub(crate) home: TempDir,
    pub(crate) server: Option<Server>,
}

impl Shell {
    /// For a server that will write `kubeconfig` in its home.
    pub(crate) fn unconnected() -> Shell {
        Shell { home: TempDir::new().unwrap(), server: None }
    }

    pub(crate) fn storing() -> Shell {
        let (shell, server) = (Shell::unconnected(), Server::storing(([127, 0, 0, 1], 0).into()).unwrap());
        server.write_kubeconfig(&shell.kubeconfig()).unwrap();
        Shell { server: Some(server), ..shell }
    }

    pub(crate) fn kubeconfig(&self) -> PathBuf {
        self.home.path().join("kubeconfig")
    }

    /// What a line of bash prints on both streams, and then its exit status unless that is 0.
    pub(crate) fn run(&self, line: &str) -> String {
        let output = Command::new("bash")
            .args(["-c", &format!("exec 2>&1\n{line}")])
            .env_clear()
            .env("PATH", format!("{}:{}", PROGRAMS.display(), std::env::var("PATH").unwrap()))
            .env("HOME", self.home.path())
            .env("KUBECONFIG", self.kubeconfig())
            .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/transcripts/files"))
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        let exit = if output.status.success() { String::new() } else { format!("\n[{}]", output.status) };
        format!("{}{exit}", text.trim_end()).trim_start_matches('\n').to_owned()
    }

    /// Runs lines that must succeed.
    pub(crate) fn given(&self, lines: &str) {
        let output = self.run(&format!("set -e\n{lines}"));
        assert!(!output.ends_with(']'), "{lines}\n{output}");
    }
}
