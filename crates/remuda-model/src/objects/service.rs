//! Services.

use crate::Labels;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Service {
    /// With none, its endpoints are not pods that Remuda can find.
    pub selector: Labels,
    /// Traffic from outside the cluster comes in by it: it is a LoadBalancer or a NodePort.
    pub is_exposed: bool,
}
