//! The commands that act on a running sandbox.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use remuda_document::{Diagnostic, printable};
use remuda_model::{Span, count_of};
use remuda_sandbox::{Remote, RemoteError, Script};

use crate::failure::Failure;
use crate::output;

const HINT: &str = "set KUBECONFIG to the file that `remuda sandbox` wrote, or name it with --kubeconfig";

#[derive(Debug, Subcommand)]
pub(super) enum Control {
    /// A node falls silent
    #[command(after_help = "Example:\n  remuda sandbox fail worker-2")]
    Fail(OnNode),
    /// A node's kubelet reports Ready=False
    #[command(after_help = "Example:\n  remuda sandbox not-ready worker-2")]
    NotReady(OnNode),
    /// A node's machine is gone for good, and the cloud deletes its Node
    #[command(after_help = "Example:\n  remuda sandbox terminate worker-2")]
    Terminate(OnNode),
    /// A node works again, and conditions that were patched into its status or raised by its log end
    #[command(after_help = "Example:\n  remuda sandbox recover worker-2")]
    Recover(OnNode),
    /// Move the clock forward, playing all that is due
    #[command(after_help = "Example:\n  remuda sandbox advance 6m")]
    Advance {
        /// Such as 90s or 1h30m
        #[arg(value_name = "D")]
        by: Span,
        #[command(flatten)]
        target: Target,
    },
    /// Stop the clock. What takes no time still happens
    #[command(after_help = "Example:\n  remuda sandbox pause")]
    Pause(Target),
    /// Start the clock again
    #[command(after_help = "Example:\n  remuda sandbox resume")]
    Resume(Target),
    /// Play the steps of a scenario, each at its time from now
    #[command(after_help = "Example:\n  remuda sandbox play examples/silent-node/defaults.yaml")]
    Play {
        /// A Scenario file
        scenario: PathBuf,
        #[command(flatten)]
        target: Target,
    },
    /// Take one step of a scenario
    #[command(after_help = "Example:\n  remuda sandbox step 'usage: {pod: default/web-0, memory: 3Gi}'")]
    Step {
        /// An entry of a scenario's steps
        yaml: String,
        #[command(flatten)]
        target: Target,
    },
}

#[derive(Debug, Args)]
pub(super) struct OnNode {
    /// The node's name
    node: String,
    #[command(flatten)]
    target: Target,
}

#[derive(Debug, Args)]
pub(super) struct Target {
    /// The sandbox's kubeconfig. Default: $KUBECONFIG, and never ~/.kube/config
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

impl Control {
    pub(super) fn run(self) -> Result<(), Failure> {
        let said = match self {
            Control::Fail(node) => node.strike("fail", "has fallen silent")?,
            Control::NotReady(node) => node.strike("notReady", "reports that it is not ready")?,
            Control::Terminate(node) => node.strike("terminate", "is terminated")?,
            Control::Recover(node) => node.strike("recover", "is told to recover")?,
            Control::Advance { by, target } => format!("advanced by {by}, to {}", whole(target.open()?.advance(by)?)),
            Control::Pause(target) => format!("paused at {}", whole(target.open()?.set_paused(true)?)),
            Control::Resume(target) => format!("resumed at {}", whole(target.open()?.set_paused(false)?)),
            Control::Play { scenario, target } => target.play(&Script::of_scenario(&scenario)?)?,
            Control::Step { yaml, target } => target.play(&Script::of_step(&yaml)?)?,
        };
        output::print(|out| writeln!(out, "{}", printable(&said)))
    }
}

fn whole(elapsed: Span) -> Span {
    Span::seconds(elapsed.0 / 1000)
}

impl OnNode {
    fn strike(&self, step: &str, outcome: &str) -> Result<String, Failure> {
        self.target.open()?.play(&Script::on_node(step, &self.node))?;
        Ok(format!("node/{} {outcome}", self.node.trim_start_matches("node/")))
    }
}

impl Target {
    fn open(&self) -> Result<Remote, Failure> {
        // Of a list of files, kubectl takes the current context from the first.
        let listed =
            || std::env::split_paths(&std::env::var_os("KUBECONFIG")?).find(|path| !path.as_os_str().is_empty());
        let path =
            self.kubeconfig.clone().or_else(listed).ok_or(Diagnostic::error("no sandbox is named").hint(HINT))?;
        let text = std::fs::read_to_string(&path)
            .map_err(|why| Diagnostic::error(format!("cannot read {}: {why}", path.display())).hint(HINT))?;
        Ok(Remote::open(&text, &path)?)
    }

    fn play(&self, script: &Script) -> Result<String, Failure> {
        Ok(match self.open()?.play(script)? {
            0 => "done".into(),
            waiting => format!("{} to come", count_of(waiting, "step")),
        })
    }
}

impl From<RemoteError> for Failure {
    fn from(fault: RemoteError) -> Failure {
        match fault {
            RemoteError::NotASandbox(why) => Diagnostic::error(why).hint(HINT).into(),
            RemoteError::Refused(why) => Diagnostic::error(why).into(),
            RemoteError::Unreachable(why) => Failure::Unable(Diagnostic::error(why)),
        }
    }
}
