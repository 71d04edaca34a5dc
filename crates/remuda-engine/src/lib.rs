//! Every decision that Remuda makes, one module for each controller. No async, I/O, clock or unseeded randomness.
//!
//! Internal to Remuda: nothing here is a stable API.

mod action;
pub mod admission;
pub mod capacity;
pub mod daemon;
pub mod drain;
mod engine;
pub mod in_flight;
pub mod lifecycle;
pub mod node_repair;
pub mod pressure;
pub mod schedule;
pub mod settings;
pub mod taint_eviction;
mod turn;

pub use action::{Action, Report};
pub use engine::{Enabled, Engine};
pub use settings::Settings;
pub use turn::Turn;

use action::sorted_keys;
