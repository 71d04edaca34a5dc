//! The kubelet's rules for a node that runs short of memory, disk or process ids, or that shuts down.
//! Whoever measures, acts.

mod admission;
mod configuration;
mod layout;
mod limits;
mod monitor;
mod rank;
mod settings;
mod shutdown;
mod signal;
mod stats;

use remuda_model::Span;

pub use self::admission::admission_refusal;
pub use self::layout::{Content, DiskLayout};
pub use self::limits::{MemoryBreach, StorageBreach};
pub use self::monitor::{Monitor, Threshold};
pub use self::rank::{Ranking, eviction_message};
pub use self::settings::{BySignal, Enforced, PressureSettings, Reserved};
pub use self::shutdown::ShutdownGroup;
pub use self::signal::{Filesystem, Level, Reading, Shortage, Signal, amount};
pub use self::stats::{Consumption, PodStats, Tenant};

/// From one pass to the next, unless the first evicted a pod.
pub const PASS_PERIOD: Span = Span::seconds(10);

/// What a pod gets to stop in, for a hard threshold or a storage limit.
pub const SHORTEST_GRACE: Span = Span::seconds(1);
