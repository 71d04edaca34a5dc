//! `remuda sandbox`.

mod control;
mod wait;

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use clap::Args;
use remuda_document::Diagnostic;
use remuda_sandbox::{Remote, Script, Server};

use self::control::Control;
use self::wait::Waiter;
use crate::failure::{Failure, Status, complain, warn};
use crate::input::{Input, read_scenario};
use crate::monitors::MonitorArgs;
use crate::output;

const SPEEDS: std::ops::RangeInclusive<f64> = 0.001..=10_000.0;

/// Serve an in-memory cluster to kubectl, helm and k9s
#[derive(Debug, Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "\
Examples:
  remuda sandbox --nodes 3 -- bash
  remuda sandbox -f export.yaml --write-kubeconfig sandbox.yaml
  remuda sandbox --nodes 6 -- helm install shop ./chart --wait
  remuda sandbox fail worker-2
  remuda sandbox advance 6m"
)]
pub(super) struct Sandbox {
    #[command(subcommand)]
    control: Option<Control>,
    /// A Scenario file. Its cluster is served, and its steps are played on the clock
    scenario: Option<PathBuf>,
    /// Write the kubeconfig here. Default: a temporary file
    #[arg(long, value_name = "FILE")]
    write_kubeconfig: Option<PathBuf>,
    /// The address and port to serve on. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// How many virtual seconds pass in a real one
    #[arg(long, value_name = "X", default_value = "1", value_parser = speed)]
    speed: f64,
    /// Run this with KUBECONFIG set, then stop and exit with its status
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    monitors: MonitorArgs,
}

fn speed(text: &str) -> Result<f64, String> {
    let speed = text.parse().ok().filter(|speed| SPEEDS.contains(speed));
    speed.ok_or_else(|| format!("expected a number from {} to {}", SPEEDS.start(), SPEEDS.end()))
}

fn unable(what: String, why: std::io::Error) -> Failure {
    Failure::Unable(Diagnostic::error(format!("cannot {what}: {why}")))
}

impl Sandbox {
    pub(super) fn run(self) -> Result<Status, Failure> {
        if let Some(control) = self.control {
            return control.run().map(|()| Status::Fine);
        }
        let server = self.start()?;
        let code = self.attend(&server)?;
        // Freeing a large cluster piece by piece would only delay the end. The system closes the connections.
        std::process::exit(code)
    }

    fn start(&self) -> Result<Server, Failure> {
        let scenario = read_scenario(self.scenario.as_deref())?;
        let script = self.scenario.as_deref().map(Script::of_scenario).transpose()?.unwrap_or_default();
        let (request, settings) = self.input.for_sandbox(&scenario, remuda_sandbox::Sandbox::settings())?;
        let monitors = self.monitors.load()?;
        let mut sandbox = remuda_sandbox::Sandbox::load(&request, settings, self.input.seed, self.speed)?;
        if let Some(monitors) = monitors {
            sandbox.set_monitors(monitors);
        }
        complain(&sandbox.warnings);
        let server = sandbox.serve(self.listen).map_err(|why| unable(format!("listen on {}", self.listen), why))?;
        if !self.listen.ip().is_loopback() {
            warn(&[format!("other machines can reach {}; only the token keeps them out", self.listen)]);
        }
        if !script.is_empty() {
            Remote::open(&server.kubeconfig(), Path::new("")).and_then(|remote| remote.play(&script))?;
        }
        Ok(server)
    }

    /// Returns the exit status. A temporary kubeconfig is gone by then.
    fn attend(&self, server: &Server) -> Result<i32, Failure> {
        let mut waiter = Waiter::new().map_err(|why| unable("listen for signals".into(), why))?;
        let folder;
        let path = match &self.write_kubeconfig {
            Some(path) => path.clone(),
            None => {
                let made = tempfile::Builder::new().prefix("remuda-sandbox-").tempdir();
                folder = made.map_err(|why| unable("make a folder for the kubeconfig".into(), why))?;
                folder.path().join("kubeconfig")
            }
        };
        let written = std::path::absolute(&path).and_then(|path| server.write_kubeconfig(&path).map(|()| path));
        let path = written.map_err(|why| unable(format!("write {}", path.display()), why))?;
        if let [program, arguments @ ..] = &self.command[..] {
            return waiter
                .run(program, arguments, &path)
                .map_err(|why| unable(format!("run {}", program.display()), why));
        }
        let quoted = remuda_model::shell_line(&[path.display().to_string()]);
        output::print(|out| {
            writeln!(out, "# The sandbox is at https://{}. Ctrl-C stops it. In another terminal:", server.address())?;
            writeln!(out, "export KUBECONFIG={quoted}")
        })?;
        waiter.until_signal();
        Ok(0)
    }
}
