//! Internal to Remuda: the engine against a real API server, and snapshots of one.

mod api;
pub mod clock;
mod driver;
mod health;
mod logs;
mod metrics;
mod node_api;
pub mod provider;
mod snapshot;

use remuda_document::Diagnostic;

pub use api::{ApiError, Connection};
pub use driver::{Options, run_controllers, stop_signal};
pub use health::{Answer, serve_pages};
pub use logs::start_logs;
pub use node_api::NodeApi;
pub use snapshot::{Audience, Snapshot};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The flags or the kubeconfig are at fault.
    Usage(Diagnostic),
    /// The job could not be done: the cluster is out of reach, or a port is taken.
    Unable(Diagnostic),
}

/// One thread does it all, since the work is waiting.
pub fn block_on<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Failure::Unable(Diagnostic::error(format!("cannot start: {error}"))))?;
    let outcome = runtime.block_on(work);
    // A lookup of a name or a credential plugin may still be blocking.
    runtime.shutdown_background();
    outcome
}
