//! Waiting for a signal, or for the command that runs in the sandbox.

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Command;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{self, SignalKind};

pub(super) struct Waiter {
    runtime: Runtime,
    signals: Signals,
}

struct Signals {
    interrupt: unix::Signal,
    terminate: unix::Signal,
    hang_up: unix::Signal,
}

impl Signals {
    async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.interrupt.recv() => Signal::INT,
            _ = self.terminate.recv() => Signal::TERM,
            _ = self.hang_up.recv() => Signal::HUP,
        }
    }
}

impl Waiter {
    /// From now on a signal no longer ends the process at once.
    pub(super) fn new() -> io::Result<Waiter> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let inside = runtime.enter();
        let signals = Signals {
            interrupt: unix::signal(SignalKind::interrupt())?,
            terminate: unix::signal(SignalKind::terminate())?,
            hang_up: unix::signal(SignalKind::hangup())?,
        };
        drop(inside);
        Ok(Waiter { runtime, signals })
    }

    pub(super) fn until_signal(&mut self) {
        self.runtime.block_on(self.signals.next());
    }

    /// Passes signals on to the command, and returns its status as a shell would.
    pub(super) fn run(&mut self, program: &OsStr, arguments: &[OsString], kubeconfig: &Path) -> io::Result<i32> {
        self.runtime.block_on(async {
            let mut child = Command::new(program).args(arguments).env("KUBECONFIG", kubeconfig).spawn()?;
            loop {
                let signal = tokio::select! {
                    status = child.wait() => return status.map(|it| it.code().unwrap_or(128 + it.signal().unwrap_or(0))),
                    signal = self.signals.next() => signal,
                };
                // A terminal has sent its Ctrl-C to the command already, and many take a second one to mean "at once".
                let is_heard = signal == Signal::INT && io::stdin().is_terminal();
                if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)).filter(|_| !is_heard) {
                    let _ = kill_process(pid, signal);
                }
            }
        })
    }
}
