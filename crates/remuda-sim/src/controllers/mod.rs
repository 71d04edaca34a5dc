//! Stand-ins for kube-controller-manager's controllers, but for those that the engine has.

pub(crate) mod cloud_native_pg;
pub(crate) mod hpa;
pub(crate) mod pod_gc;
pub(crate) mod quota;
pub(crate) mod volumes;
pub(crate) mod workloads;
