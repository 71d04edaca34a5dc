//! A control plane that is down answers no request.

use remuda_model::Cluster;

use super::{Refusal, Request};

pub(super) fn judge(cluster: &Cluster, _: Request) -> Result<(), Refusal> {
    if cluster.unavailable().control_plane { Err(Refusal::ControlPlane) } else { Ok(()) }
}
