//! What a pod takes from its node.

use std::ops::Add;

use crate::{Container, HostPort, PodSpec, Quantity, ResourceList, Resources, Role, names};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    /// Its `pods` is 1.
    pub requests: Resources,
    /// As NodeResourcesFit scores them, where a container's missing request counts as 100m or 200Mi.
    pub scored_cpu: i64,
    pub scored_memory: i64,
    pub host_ports: Vec<HostPort>,
}

impl Demand {
    pub fn of(spec: &PodSpec) -> Demand {
        let assumed: ResourceList =
            [(names::CPU.into(), Quantity(100)), (names::MEMORY.into(), Quantity::of_units(200 << 20))]
                .into_iter()
                .collect();
        let taken = |container: &Container| container.held.as_ref().unwrap_or(&container.requests).clone();
        let requests = spec.total(&spec.requests, taken);
        let scored = spec.total(&spec.requests, |container| {
            let mut requests = taken(container);
            requests.merge(&assumed, |given, _| given);
            requests
        });
        let scored = Resources::from(&scored);
        let lasting = spec.containers.iter().filter(|container| container.role != Role::Init);
        Demand {
            requests: Resources { pods: 1, ..Resources::from(&requests) },
            scored_cpu: scored.cpu,
            scored_memory: scored.memory,
            host_ports: lasting.flat_map(|container| container.host_ports.iter().copied()).collect(),
        }
    }
}

impl PodSpec {
    /// The most that the containers hold at one time, overridden by `pod_level`, plus overhead.
    pub fn total(&self, pod_level: &ResourceList, of: impl Fn(&Container) -> ResourceList) -> ResourceList {
        let (mut lasting, mut peak) = (ResourceList::default(), ResourceList::default());
        for container in &self.containers {
            let mut own = of(container);
            if container.role == Role::Init {
                own.merge(&lasting, Add::add);
                peak.merge(&own, Ord::max);
            } else {
                lasting.merge(&own, Add::add);
            }
        }
        peak.merge(&lasting, Ord::max);
        peak.merge(pod_level, |_, pod_level| pod_level);
        peak.merge(&self.overhead, Add::add);
        peak
    }

    /// Whether its QoS class is BestEffort.
    pub fn is_best_effort(&self) -> bool {
        let containers = self.containers.iter().flat_map(|container| [&container.requests, &container.limits]);
        containers
            .chain([&self.requests, &self.limits])
            .all(|list| [names::CPU, names::MEMORY].iter().all(|name| list.get(name).unwrap_or_default().0 == 0))
    }
}
