//! Compact typed views of Kubernetes objects, and the indexed [`Cluster`] that holds them.
//!
//! Internal to Remuda: nothing here is a stable API.

mod admission;
mod as_text;
mod cause;
mod cluster;
mod collections;
mod doubt;
mod fix;
mod instance_types;
mod kinds;
pub mod names;
mod objects;
mod prose;
pub mod read;
mod rng;
mod syntax;
mod time;

pub use admission::admit;
pub use cause::Cause;
pub use cluster::apply::{MOST_NODES, MOST_PODS};
pub use cluster::change::{Change, NodeChange, NodeEvent, PodChange, PodEvent};
pub use cluster::{Cluster, Cohort, CohortId, Column, Member, PoolDoubt, Reach, Room, Tally};
pub use collections::cow::{CowMap, CowVec};
pub use collections::deadlines::Deadlines;
pub use collections::sym::Sym;
pub use collections::table::{Id, IdMap};
pub use doubt::{Doubt, DoubtKind, Scope, Severity};
pub use fix::{Fix, FixTarget, Patch};
pub use instance_types::{InstanceType, InstanceTypes};
pub use kinds::{InSnapshot, Kind, Purpose, Subject, group_of};
pub use objects::pool::{learned::*, priorities::*, status::*, template::*, *};
pub use objects::{budget::*, demand::*, labels::*, node::*, pod::*, pod_spec::*, policy::*, resources::*};
pub use objects::{selector::*, storage::*, taint::*, workload::*};
pub use prose::{count_of, joined, name_a_few};
pub use rng::{Rng, stable_hash};
pub use syntax::{CommandLine, LabelEdit, TaintEdit, check_label_key, check_label_value, check_name, shell_line};
pub use time::{Span, Time};
