//! Karpenter's own scheduling, by which it decides what to launch and which nodes it can do without.
//!
//! It is not kube-scheduler's. It packs first fit, largest pods first, and a machine that is still to be launched keeps
//! every type and zone open that its pods allow. So it keeps its own counts, and leaves the cluster alone.

mod drafts;
mod needs;
mod room;
mod solver;
mod survey;
mod topology;
mod wishes;

pub(super) use self::drafts::Draft;
pub(super) use self::solver::Solution;
pub(super) use self::survey::Survey;
pub(super) use self::survey::{amounts, limits_of, share_of};
pub(super) use self::wishes::node_terms;
