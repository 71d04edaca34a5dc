//! Structured logs, on standard error.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// One line for each entry: a JSON object, or text with `key=value` fields.
pub fn start_logs(as_json: bool) {
    // Complaining about a closed standard error, on standard error, would panic.
    let lines =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    // Libraries repeat themselves for each connection, and their errors reach this log anyway.
    let own = tracing_subscriber::registry().with(Targets::new().with_target("remuda", Level::INFO));
    let _ = if as_json { own.with(lines.json().flatten_event(true)).try_init() } else { own.with(lines).try_init() };
}
