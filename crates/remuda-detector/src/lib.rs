//! node-problem-detector's monitors, and what their rules find in a log. The agent and the simulator both run them.
//!
//! Internal to Remuda: nothing here is a stable API.

mod config;
mod filelog;
mod go;
mod kmsg;
mod matcher;
mod window;

pub use self::config::{Check, Declared, FileFormat, Kind, LogConfig, LogKind, Monitor, PluginConfig, Problem};
pub use self::filelog::FileLines;
pub use self::go::{Layout, quoted};
pub use self::kmsg::KernelRecord;
pub use self::matcher::Matcher;

pub const KERNEL_LOG: &str = "/dev/kmsg";
