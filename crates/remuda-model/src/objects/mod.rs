//! Compact rows for Kubernetes objects, with only the fields that Remuda acts on.

pub(crate) mod autoscaler;
pub(crate) mod budget;
pub(crate) mod capacity_type;
pub(crate) mod demand;
pub(crate) mod finalizers;
pub(crate) mod index_set;
pub(crate) mod job;
pub mod karpenter;
pub(crate) mod labels;
pub(crate) mod node;
pub(crate) mod operator;
pub(crate) mod pod;
pub(crate) mod pod_spec;
pub(crate) mod policy;
pub(crate) mod pool;
pub(crate) mod proportional;
pub(crate) mod resources;
pub(crate) mod scheduler;
pub(crate) mod selector;
pub(crate) mod service;
pub(crate) mod storage;
pub(crate) mod taint;
pub(crate) mod webhook;
pub(crate) mod workload;
