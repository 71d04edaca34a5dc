//! A cluster in memory, on a virtual clock: the engine, with stand-ins for the rest of Kubernetes and for the cloud.
//!
//! Internal to Remuda: nothing here is a stable API.

mod cloud;
mod controllers;
mod guesses;
mod kubelet;
pub mod limits;
mod machines;
mod part;
mod profiles;
pub mod record;
pub mod scenario;
mod services;
mod view;
mod world;

pub use controllers::hpa::{Load, Scaled};
pub use controllers::workloads::Trouble;
pub use guesses::{Guess, Guesses};
pub use kubelet::{Detection, KubeletEvent, KubeletReport, OomKill, OpenHook};
pub use part::Tick;
pub(crate) use part::{Lull, Part};
pub use scenario::{Scenario, Step};
pub use services::ClusterOutage;
pub use view::View;
pub use world::{DrainStatus, Driver, Ending, Witness, World};
