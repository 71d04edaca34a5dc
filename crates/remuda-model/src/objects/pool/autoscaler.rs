//! What the input tells of the autoscaler that a cluster already runs.

use std::sync::Arc;

use crate::{Cluster, ProportionalAutoscaler, Sym};

#[derive(Clone, Debug, PartialEq)]
pub enum ControllerFlags {
    /// Each name without its dashes, and its value.
    ClusterAutoscaler(Arc<[(Sym, Sym)]>),
    /// Without an interruption queue it does not hear of spot notices.
    Karpenter {
        has_queue: bool,
        flags: Arc<[(Sym, Sym)]>,
    },
    Proportional(Arc<ProportionalAutoscaler>),
}

/// One of Cluster Autoscaler's node groups, under the cloud's name for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupLimits {
    pub group: Sym,
    pub min: u32,
    pub max: u32,
}

impl ControllerFlags {
    /// Arguments that read back as these.
    pub fn arguments(&self) -> Vec<String> {
        match self {
            ControllerFlags::ClusterAutoscaler(flags) => {
                flags.iter().map(|(name, value)| format!("--{name}={value}")).collect()
            }
            ControllerFlags::Karpenter { has_queue, flags } => {
                let queue = format!("--interruption-queue={}", if *has_queue { "queue" } else { "" });
                [queue].into_iter().chain(flags.iter().map(|(name, value)| format!("--{name}={value}"))).collect()
            }
            ControllerFlags::Proportional(autoscaler) => autoscaler.arguments(),
        }
    }
}

impl GroupLimits {
    pub const CONFIG_MAP: &str = "cluster-autoscaler-status";

    /// As the flag `--nodes` has it: `MIN:MAX:GROUP`.
    pub fn of_flag(value: &str) -> Option<GroupLimits> {
        let mut parts = value.splitn(3, ':');
        let (min, max) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(GroupLimits { group: parts.next()?.into(), min, max })
    }
}

impl Cluster {
    /// Those of the topmost workloads, which it visits.
    pub fn controller_flags(&self) -> impl Iterator<Item = &ControllerFlags> {
        self.workloads().filter(|(_, it)| it.owner.is_none()).filter_map(|(_, it)| it.template.flags.as_ref())
    }

    /// `None` unless Cluster Autoscaler's workload or its status is in the input. It visits every workload.
    pub fn cluster_autoscaler_flags(&self) -> Option<Arc<[(Sym, Sym)]>> {
        let flags = self.controller_flags().find_map(|flags| match flags {
            ControllerFlags::ClusterAutoscaler(flags) => Some(flags.clone()),
            _ => None,
        });
        flags.or_else(|| self.autoscaler_status().map(|_| Arc::default()))
    }
}
