//! Rehearse what a dead node, a taint, a drain or a scale-down does to Kubernetes workloads.
//!
//! This is the library front of the `remuda` command. Load a [`Cluster`] from a [`Source`], then
//! [simulate](Cluster::simulate), [explain](Cluster::explain) or [sweep](Cluster::sweep) it.
//!
//! ```
//! use remuda::{Faults, Source, Subject, SweepOptions, Verdict};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
//! let shop = Source::new().path("examples/shop").load()?;
//!
//! // Which node can the shop least afford to lose?
//! let cases = shop.sweep(&SweepOptions::new().remedies(false))?.cases();
//! let worst = &cases[0];
//! assert_eq!(worst.verdict, Verdict::Outage);
//!
//! // What happens when it dies?
//! let simulation = shop.simulate(&Faults::new().fail(&worst.target))?;
//! println!("{}", simulation.headline());
//! assert!(simulation.workloads().iter().any(|workload| !workload.down.is_zero()));
//!
//! // Are any pods left with nowhere to go?
//! for pod in simulation.explain(Subject::Pending)?.pods() {
//!     println!("{}: {}", pod.pod, pod.message.unwrap_or_default());
//! }
//! # Ok(())
//! # }
//! ```
//!
//! Each result gives its main facts as values, all of them as the command's JSON through `to_json`, and the command's
//! text through `Display`. The JSON may gain fields. Text is for people, and its wording may change.
//!
//! Nothing here prints, or reaches a network. Names and labels are kept for the life of the process, so a service that
//! loads ever new clusters should run the command instead.

#![warn(missing_docs)]

mod commands;
mod failure;
mod faults;
mod files;
mod input;
mod library;
mod live_input;
mod monitors;
mod origin;
mod output;
mod render;
mod settings;

pub use self::library::{
    Case, Cluster, Each, Error, Event, Explanation, Faults, PodFit, Simulation, Source, Subject, Sweep, SweepOptions,
    Verdict, Workload,
};

/// The body of this package's own binary, and no part of the API.
#[doc(hidden)]
pub fn __main() -> std::process::ExitCode {
    // The pool would otherwise start with a thread for each core, whatever the cap on memory.
    let threads = remuda_document::limits::threads();
    if std::thread::available_parallelism().is_ok_and(|cores| cores.get() > threads) {
        let _ = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
    }
    failure::conclude(commands::run())
}
