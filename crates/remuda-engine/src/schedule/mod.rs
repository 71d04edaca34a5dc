//! kube-scheduler 1.34's default plugins.
//!
//! [`Fit`] is the one answer to "does this pod fit here", and `Scorer` the one answer to "how well". `Ranking` asks
//! them about one node of each kind rather than about every node, and is what makes a run of like pods fast.

mod counter;
mod explain;
mod failure;
mod filter;
mod fit;
mod news;
mod partition;
mod parts;
mod placer;
mod plugins;
mod preemption;
mod queue;
mod ranking;
mod review;
mod room_scores;
mod room_shares;
mod scheduler;
mod score;
mod watchers;

pub use self::explain::{Explanation, explain, with_pod_unbound};
pub use self::failure::{Unschedulable, reasons_by_node};
pub use self::filter::{Reason, Site};
pub use self::fit::{Fit, kubelet_refusal};
pub use self::placer::Placer;
pub use self::plugins::Rejection;
pub use self::preemption::Preemption;
pub use self::scheduler::{Scheduler, Serves};
pub use self::score::Score;
