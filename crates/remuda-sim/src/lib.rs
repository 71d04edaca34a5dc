//! A cluster in memory, on a virtual clock: the engine, with stand-ins for the rest of Kubernetes and for the cloud.
//!
//! Internal to Remuda: nothing here is a stable API.

mod cloud;
mod collector;
mod cost;
mod kubelet;
pub mod limits;
mod machines;
pub mod outcome;
mod record;
mod rehearsal;
pub mod scenario;
pub mod sweep;
mod tick;
mod volumes;
mod workloads;
mod world;

pub use outcome::{Filter, Outcome};
pub use rehearsal::rehearse_text;
pub use scenario::{Scenario, Step};
pub(crate) use tick::Tick;
pub use world::{Fault, Witness, World};
