//! A shell in which `remuda` and the pinned clients reach one sandbox, and nothing else.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub(crate) static ROOT: LazyLock<PathBuf> = LazyLock::new(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));

static PATH: LazyLock<String> = LazyLock::new(|| {
    let programs = ROOT.join(".tools/k8s/bin");
    if !["kubectl", "helm", "k9s", "kube-scheduler"].iter().all(|program| programs.join(program).exists()) {
        assert!(Command::new(ROOT.join("scripts/install-tools")).status().unwrap().success());
    }
    let own = Path::new(env!("CARGO_BIN_EXE_remuda")).parent().unwrap();
    format!("{}:{}:{}", own.display(), programs.display(), std::env::var("PATH").unwrap())
});

const PATIENCE: Duration = Duration::from_secs(90);

/// `look` gives what it sees instead, for the message.
#[track_caller]
pub(crate) fn wait_for<T>(mut look: impl FnMut() -> Result<T, String>) -> T {
    let began = Instant::now();
    loop {
        match look() {
            Ok(found) => return found,
            Err(seen) => assert!(began.elapsed() < PATIENCE, "gave up waiting, and saw:\n{seen}"),
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// Its home is a new folder, and it works in `folder`, which at first is the top of the repository.
pub(crate) struct Shell {
    pub(crate) home: TempDir,
    pub(crate) folder: PathBuf,
}

impl Shell {
    pub(crate) fn new() -> Shell {
        Shell { home: TempDir::new().unwrap(), folder: ROOT.clone() }
    }

    fn command(&self, line: &str) -> Command {
        let (mut command, home) = (Command::new("bash"), self.home.path());
        command.args(["-c", &format!("exec 2>&1\n{line}")]).current_dir(&self.folder).stdin(Stdio::null()).env_clear();
        command.env("PATH", &*PATH).env("HOME", home).env("TMPDIR", home).env("KUBECONFIG", home.join("kubeconfig"));
        command
    }

    /// The exit status, and what it printed on both streams.
    pub(crate) fn run(&self, line: &str) -> (i32, String) {
        let output = self.command(line).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }

    #[track_caller]
    pub(crate) fn given(&self, lines: &str) -> String {
        let (status, output) = self.run(&format!("set -e\n{lines}"));
        assert_eq!(status, 0, "{lines}\n{output}");
        output
    }

    /// Starts one program.
    pub(crate) fn spawn(&self, line: &str) -> Running {
        let log = tempfile::NamedTempFile::new().unwrap();
        let child =
            self.command(&format!("exec {line}")).stdin(Stdio::piped()).stdout(log.reopen().unwrap()).spawn().unwrap();
        Running { child, log }
    }
}

/// Dropping it is `kill -9`.
pub(crate) struct Running {
    pub(crate) child: Child,
    log: tempfile::NamedTempFile,
}

impl Running {
    pub(crate) fn output(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap()).into_owned()
    }

    /// Runs of white space count as one space.
    #[track_caller]
    pub(crate) fn wait_to_say(&self, text: &str) {
        wait_for(|| {
            let output = self.output();
            output.split_whitespace().collect::<Vec<_>>().join(" ").contains(text).then_some(()).ok_or(output)
        });
    }

    #[track_caller]
    pub(crate) fn wait_to_end(&mut self) -> Option<i32> {
        wait_for(|| self.child.try_wait().unwrap().ok_or_else(|| self.output())).code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub(crate) struct Sandbox {
    _server: Running,
    pub(crate) shell: Shell,
}

impl Sandbox {
    pub(crate) fn start(flags: &str) -> Sandbox {
        let shell = Shell::new();
        let server = shell.spawn(&format!("remuda sandbox --write-kubeconfig \"$KUBECONFIG\" {flags}"));
        server.wait_to_say("export KUBECONFIG=");
        Sandbox { _server: server, shell }
    }

    pub(crate) fn paused(flags: &str) -> Sandbox {
        let sandbox = Sandbox::start(flags);
        sandbox.shell.given("remuda sandbox pause");
        sandbox
    }
}
