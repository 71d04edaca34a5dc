//! What scales a workload: a HorizontalPodAutoscaler, or a KEDA ScaledObject, which makes one.

use crate::{CountOrPercent, Key, Kind, Quantity, Span, Sym, Workload, WorkloadKey};

#[derive(Clone, Debug, PartialEq)]
pub struct Autoscaler {
    /// `HorizontalPodAutoscaler`, `ScaledObject`, or `Deployment` for a cluster-proportional-autoscaler.
    pub kind: Kind,
    pub key: Key,
    pub target: WorkloadKey,
    /// Its limits while the workload has any replica.
    pub min: u32,
    pub max: u32,
    /// A workload with no replicas is left so. Only KEDA starts one, where it has a minimum and no idle count.
    pub leaves_zero: bool,
    /// It leaves the replicas as they are during a run, and no patch of its limits would change them.
    pub is_paused: bool,
    /// It is the HorizontalPodAutoscaler that KEDA made for a ScaledObject.
    pub is_kedas: bool,
    pub is_exported: bool,
    pub metrics: Vec<Metric>,
    pub behavior: Option<Behavior>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Metric {
    /// Of whole pods, or of one container in each.
    Resource { resource: Sym, container: Option<Sym>, target: MetricTarget },
    /// One that does not follow from what the pods use, such as the length of a queue.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MetricTarget {
    /// A percentage of the requests.
    Utilization(u32),
    AverageValue(Quantity),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Behavior {
    pub up: ScalingRules,
    pub down: ScalingRules,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ScalingRules {
    /// This and the tolerance are the controller manager's own where they are not given.
    pub window: Option<Span>,
    pub tolerance: Option<f64>,
    pub select: SelectPolicy,
    /// How many pods may come or go, and in what period.
    pub policies: Vec<(CountOrPercent, Span)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelectPolicy {
    Max,
    Min,
    Disabled,
}

impl Autoscaler {
    /// The replicas that it brings a workload to, whatever its metrics say.
    pub fn within_limits(&self, replicas: u32) -> u32 {
        if self.is_paused || replicas == 0 && self.leaves_zero {
            replicas
        } else {
            replicas.max(self.min).min(self.max)
        }
    }

    /// The same for a workload, if that is a change.
    pub fn corrects(&self, workload: &Workload) -> Option<u32> {
        Some(self.within_limits(workload.replicas))
            .filter(|it| *it != workload.replicas && workload.rules.has_replicas())
    }

    /// The fewest replicas that it may leave a workload that has so many now, short of none.
    pub fn floor(&self, replicas: u32) -> u32 {
        let never_shrinks = self.behavior.as_ref().is_some_and(|it| it.down.select == SelectPolicy::Disabled);
        if self.is_paused || never_shrinks { replicas } else { self.min.min(replicas) }
    }
}
