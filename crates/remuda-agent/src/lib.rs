//! Internal to Remuda: watches one machine for problems and pressure.

mod board;
mod conditions;
mod events;
mod logs;
mod look;
mod metrics;
mod plugins;
mod pressure;
mod report;
mod watch;

pub use remuda_detector::{KERNEL_LOG, KernelRecord, Layout, Monitor};
use remuda_engine::pressure::PressureSettings;

pub use self::board::{Condition, Status};
pub use self::events::{Event, Outbox, Series};
pub use self::logs::{Flow, Lines};
pub use self::look::{Looking, Sight, look};
pub use self::pressure::{Machine, Pass, PressureWatch, first_to_go, rounded};
pub use self::report::Reporting;
pub use self::watch::{Listener, watch};

/// What to watch.
#[derive(Clone, Debug)]
pub struct Options {
    pub monitors: Vec<Monitor>,
    pub machine: Machine,
    pub settings: PressureSettings,
}
