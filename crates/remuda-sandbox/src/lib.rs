//! A Kubernetes API server over documents in memory, and the simulated world behind it.
//!
//! Internal to Remuda: nothing here is a stable API.

mod api;
mod backend;
mod catalog;
mod clock;
mod json;
mod kinds;
mod limits;
mod patch;
mod resource;
mod schema;
#[cfg(test)]
mod seeds;
mod server;
mod state;
mod status;
mod store;
mod table;
mod token;
mod world;

pub use server::Server;
pub use world::{Remote, RemoteError, Sandbox, Script};
