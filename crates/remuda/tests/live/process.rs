//! Running the binary.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};

use serde_json::Value as Json;
use tempfile::NamedTempFile;

use crate::wait_for;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_remuda");

/// It finds no cluster or proxy but those that the test names. `REMUDA_UNDER_TEST` names another build to run.
pub(crate) fn remuda(line: &str) -> Command {
    let mut command = Command::new(std::env::var_os("REMUDA_UNDER_TEST").unwrap_or(BINARY.into()));
    command.args(line.split_whitespace()).env_clear().env("HOME", "/nonexistent");
    command
}

/// The exit status and standard error of a command that must fail.
pub(crate) fn refusal(line: &str) -> (i32, String) {
    let output = remuda(line).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

pub(crate) fn signal(name: &str, pid: &str) {
    assert!(Command::new("bash").args(["-c", r#"kill -s "$0" "$1""#, name, pid]).status().unwrap().success());
}

/// `remuda controller` or `remuda agent`. Dropping it is `kill -9`.
pub(crate) struct Controller {
    child: Child,
    log: NamedTempFile,
}

impl Controller {
    pub(crate) fn start(kubeconfig: &str, flags: &str) -> Controller {
        Controller::spawn(&mut remuda(&format!("controller --kubeconfig {kubeconfig} --listen 127.0.0.1:0 {flags}")))
    }

    pub(crate) fn spawn(command: &mut Command) -> Controller {
        let log = NamedTempFile::new().unwrap();
        Controller { child: command.stderr(log.reopen().unwrap()).spawn().unwrap(), log }
    }

    pub(crate) fn log(&self) -> Vec<Json> {
        let text = std::fs::read_to_string(self.log.path()).unwrap();
        let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole.map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not a log entry: {line}"))).collect()
    }

    /// The entries whose message starts so.
    pub(crate) fn said(&self, start: &str) -> Vec<Json> {
        self.log().into_iter().filter(|entry| entry["message"].as_str().unwrap().starts_with(start)).collect()
    }

    #[track_caller]
    pub(crate) fn wait_to_say(&self, start: &str) -> Json {
        wait_for(&format!("it says {start:?}"), || self.said(start).into_iter().next())
    }

    /// The status and body.
    pub(crate) fn get(&self, path: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(self.wait_to_say("serving")["address"].as_str().unwrap()).unwrap();
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
    }

    /// Whether it leads, with a current view.
    pub(crate) fn is_acting(&self) -> bool {
        self.get("/readyz") == (200, "ok\n".into())
    }

    pub(crate) fn signal(&self, name: &str) {
        signal(name, &self.child.id().to_string());
    }

    /// Its exit status and standard error, once it ends by itself.
    pub(crate) fn wait_to_end(&mut self) -> (Option<i32>, String) {
        let status = wait_for("it ends", || self.child.try_wait().unwrap());
        (status.code(), std::fs::read_to_string(self.log.path()).unwrap())
    }

    /// Sends SIGTERM, and returns the exit status.
    pub(crate) fn stop(&mut self) -> Option<i32> {
        self.signal("TERM");
        wait_for("it stops", || self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Controller {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        // Shown only if the test fails.
        eprintln!(
            "--- controller {}\n{}",
            self.child.id(),
            std::fs::read_to_string(self.log.path()).unwrap_or_default()
        );
    }
}

/// Of replicas, the one that acts, and then the others.
pub(crate) fn leader_first<const N: usize>(mut replicas: [Controller; N]) -> [Controller; N] {
    let leader = wait_for("a replica leads", || replicas.iter().position(Controller::is_acting));
    replicas.swap(0, leader);
    replicas
}
