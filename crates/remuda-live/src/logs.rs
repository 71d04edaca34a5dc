//! Structured logs, on standard error.

use tracing::Level;

/// One line for each entry: a JSON object, or text with `key=value` fields.
pub fn start_logs(as_json: bool) {
    let logs = tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(Level::INFO).with_target(false);
    // Complaining about a closed standard error, on standard error, would panic.
    let logs = logs.log_internal_errors(false);
    let _ = if as_json { logs.json().flatten_event(true).try_init() } else { logs.try_init() };
}
