//! Whether a node may be removed, and the stages that remove it. A policy only stores which node is to go.

pub(crate) mod blockers;
pub(crate) mod evictions;
pub(crate) mod marks;
pub(crate) mod protection;
pub(crate) mod stages;
mod unneeded;
