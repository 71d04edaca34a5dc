//! The flags that say which of the agent's rules a `log` step meets.

use std::path::{Path, PathBuf};

use clap::Args;
use remuda_detector::{KERNEL_LOG, Monitor};
use remuda_document::Diagnostic;

use crate::failure::{Failure, complain};

#[derive(Debug, Args)]
#[command(next_help_heading = "For log steps")]
pub(crate) struct MonitorArgs {
    /// A log monitor's file, as the agent takes it, in place of the built-in kernel rules. Repeat it for more
    #[arg(long = "monitor", value_name = "FILE")]
    monitors: Vec<PathBuf>,
    /// Apply the built-in kernel rules even though monitors are given
    #[arg(long)]
    kernel_rules: bool,
}

impl MonitorArgs {
    /// `None` leaves the built-in rules. Warnings are printed.
    pub(crate) fn load(&self) -> Result<Option<Vec<Monitor>>, Failure> {
        if self.monitors.is_empty() {
            return Ok(None);
        }
        let (kernel_log, mut faults) = (self.kernel_rules.then_some(Path::new(KERNEL_LOG)), Vec::new());
        let monitors =
            Monitor::load_all(&self.monitors, kernel_log, |file| Monitor::load_for_rehearsal(file, &mut faults));
        if faults.iter().any(Diagnostic::is_error) {
            return Err(faults.into());
        }
        complain(&faults);
        Ok(Some(monitors))
    }
}
