//! The small languages of kubectl and of manifests: quantities, taints, labels, selectors and commands.

mod command;
mod edits;
mod quantity;
mod schedule;
mod selector;
mod words;
mod workload_name;

pub use command::{CommandLine, shell_line};
pub use edits::{LabelEdit, TaintEdit};
pub use schedule::Schedule;
pub use words::{check_label_key, check_label_value, check_name};

pub use workload_name::WorkloadName;
