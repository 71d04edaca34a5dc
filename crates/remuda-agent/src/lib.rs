//! Internal to Remuda: watches one machine for problems and pressure.

mod board;
mod conditions;
mod config;
mod events;
mod go;
mod logs;
mod look;
mod metrics;
mod plugins;
mod pressure;
mod report;
mod watch;

use remuda_engine::pressure::PressureSettings;

pub use self::board::{Condition, Status};
pub use self::config::Monitor;
pub use self::events::{Event, Outbox, Series};
pub use self::go::Layout;
pub use self::logs::{Flow, KernelRecord, Lines};
pub use self::look::{Looking, Sight, look};
pub use self::pressure::{Machine, Pass, PressureWatch, first_to_go, rounded};
pub use self::report::Reporting;
pub use self::watch::{Listener, watch};

pub const KERNEL_LOG: &str = "/dev/kmsg";

/// What to watch.
#[derive(Clone, Debug)]
pub struct Options {
    pub monitors: Vec<Monitor>,
    pub machine: Machine,
    pub settings: PressureSettings,
}
