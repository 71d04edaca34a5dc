//! Compact typed views of Kubernetes objects, and the indexed [`Cluster`] that holds them.
//!
//! Internal to Remuda: nothing here is a stable API.

mod budget;
mod cause;
mod change;
mod cluster;
mod cow;
mod deadlines;
mod demand;
mod labels;
pub mod names;
mod node;
mod note;
mod pod;
mod pod_spec;
mod policy;
mod pool;
mod resources;
mod rng;
mod selector;
mod storage;
mod sym;
mod table;
mod taint;
mod time;
mod workload;

pub use budget::*;
pub use cause::*;
pub use change::*;
pub use cluster::*;
pub use cow::*;
pub use deadlines::*;
pub use demand::*;
pub use labels::*;
pub use node::*;
pub use note::*;
pub use pod::*;
pub use pod_spec::*;
pub use policy::*;
pub use pool::*;
pub use resources::*;
pub use rng::*;
pub use selector::*;
pub use storage::*;
pub use sym::*;
pub use table::*;
pub use taint::*;
pub use time::*;
pub use workload::*;
