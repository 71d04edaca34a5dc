//! All that the crate offers to other programs. Each part wraps what the commands use, and decides nothing itself.

mod cluster;
mod error;
mod explanation;
mod simulation;
mod sweep;

pub use self::cluster::{Cluster, Source};
pub use self::error::Error;
pub use self::explanation::{Explanation, PodFit, Subject};
pub use self::simulation::{Faults, Simulation, Workload};
pub use self::sweep::{Case, Each, Event, Sweep, SweepOptions, Verdict};

use std::time::Duration;

use remuda_analysis::outcome::Seconds;
use remuda_model::Span;

fn span(duration: Duration) -> Span {
    Span(duration.as_millis().try_into().unwrap_or(i64::MAX))
}

fn duration(seconds: Seconds) -> Duration {
    Duration::from_millis(seconds.0.0.try_into().unwrap_or(0))
}

fn json(result: &impl serde::Serialize) -> String {
    serde_json::to_string(result).expect("every map of a result has text for its keys")
}
