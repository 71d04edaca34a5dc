//! Trials on a copy of the cluster: pending pods onto new nodes, and the pods of removed nodes onto the rest.

pub(crate) mod daemons;
pub(crate) mod rescheduling;
pub(crate) mod trial;
