//! kube-scheduler 1.34's default profile.
//!
//! [`Fit`] is the one answer to "does this pod fit here", and `Scorer` the one answer to "how well". `Ranking` asks
//! them about one node of each kind rather than about every node, and is what makes a run of like pods fast.

mod counter;
mod explain;
mod failure;
mod fit;
mod fix;
mod partition;
mod placer;
mod plugins;
mod preemption;
mod queue;
mod ranking;
mod rejection;
mod review;
mod scheduler;
mod score;
mod suggest;

pub use self::explain::{Explanation, explain};
pub use self::failure::reasons_by_node;
pub use self::fit::{Fit, kubelet_refusal};
pub use self::fix::Fix;
pub use self::placer::Placer;
pub use self::preemption::Preemption;
pub use self::rejection::Rejection;
pub use self::scheduler::{Scheduler, Serves};
pub use self::score::Score;
pub use self::suggest::{Suggestion, suggest};
