//! A Kubernetes API server over documents in memory, and the simulated world behind it.
//!
//! Internal to Remuda: nothing here is a stable API.

mod backend;
mod clock;
mod json;
mod resource;
mod status;
mod store;
