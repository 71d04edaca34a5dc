//! Typed answers from a simulated cluster: what came of a scenario, of each failure in turn, and why things are as they
//! are. It sees a `World` only through its view and its record. An answer serialises as its command's JSON.
//!
//! Internal to Remuda: nothing here is a stable API.

pub mod advice;
mod baseline;
pub mod diff;
mod doubt;
pub mod explain;
mod filter;
mod gate;
pub mod outcome;
mod setup;
pub mod size;
pub mod sweep;
pub mod upgrade;

pub use baseline::Baseline;
pub use doubt::Doubts;
pub use filter::Filter;
pub use gate::Gate;
pub use outcome::{Outcome, play, rehearse};
pub use setup::Setup;
