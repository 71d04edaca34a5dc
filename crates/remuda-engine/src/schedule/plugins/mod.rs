//! One rule to a file, under upstream's name, with the changes that merit a retry beside it.

pub(super) mod image_locality;
pub(super) mod inter_pod_affinity;
pub(super) mod node_affinity;
pub(super) mod node_ports;
pub(super) mod node_resources;
pub(super) mod taint_toleration;
pub(super) mod topology_spread;
pub(super) mod volume_binding;
pub(super) mod volume_limits;

use std::ops::ControlFlow;

use super::Rejection;

/// Whether to look for more reasons.
pub(crate) type Flow = ControlFlow<()>;

/// Where a filter sends each reason as it finds it, so that one body serves for "does it fit" and for "why not".
pub(crate) trait Reject: FnMut(Rejection) -> Flow {}

impl<F: FnMut(Rejection) -> Flow> Reject for F {}

pub(super) const PASS: Flow = ControlFlow::Continue(());

/// The best score that a plugin gives, before its weight.
pub(super) const FULL_SCORE: i64 = 100;

/// For a caller that wants no reasons.
pub(super) fn stop(_: Rejection) -> Flow {
    ControlFlow::Break(())
}
