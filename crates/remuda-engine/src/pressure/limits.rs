//! A pod's own limits, which hold however much the node has to spare.

use std::fmt;

use remuda_model::{Medium, PodSpec, Quantity, Role, Sym, format_amount, names};

use super::{DiskLayout, PodStats, Shortage, Tenant};

/// A storage limit that a pod has passed. It prints as the kubelet's message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StorageBreach {
    of: Limited,
    used: i64,
    limit: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Limited {
    EmptyDir(Sym),
    Pod,
    Container(Sym),
}

impl StorageBreach {
    /// The first in the kubelet's order.
    pub fn of(tenant: &Tenant, layout: DiskLayout) -> Option<StorageBreach> {
        let stats = tenant.stats.as_ref().filter(|_| !tenant.is_critical())?;
        let spec = &tenant.pod.shape.spec;
        let breach = |of, used, limit: Option<Quantity>| Some(StorageBreach { of, used, limit: passed(used, limit)? });
        let mut empty_dirs = spec.local_volumes.iter().filter(|volume| volume.medium == Medium::EmptyDirOnDisk);
        let empty_dir = empty_dirs.find_map(|volume| {
            breach(Limited::EmptyDir(volume.name), stats.volume(volume.name).bytes, volume.size_limit)
        });
        let limits = spec.total(&spec.limits, |container| container.limits.clone());
        let pod = breach(Limited::Pod, stats.total(Shortage::DiskSpace), limits.get(names::EPHEMERAL_STORAGE));
        empty_dir.or(pod).or_else(|| {
            // Where images have their own disk, the kubelet leaves the writable layer out of this one check.
            let mut containers = spec.containers.iter().filter(|_| layout == DiskLayout::Single);
            containers.find_map(|container| {
                let limit = container.limits.get(names::EPHEMERAL_STORAGE);
                breach(Limited::Container(container.name), stats.container(container.name).bytes, limit)
            })
        })
    }

    /// Why this pod goes.
    pub fn why(&self) -> String {
        let [used, limit] = [self.used, self.limit].map(|bytes| format_amount(names::EPHEMERAL_STORAGE, bytes));
        let subject = match self.of {
            Limited::EmptyDir(name) => format!("Its emptyDir {name}"),
            Limited::Pod => "It".into(),
            Limited::Container(name) => format!("Its container {name}"),
        };
        format!("{subject} holds {used}, above its own limit of {limit}, which needs no shortage on the node")
    }
}

impl fmt::Display for StorageBreach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = Shortage::DiskSpace.quantity(self.limit);
        match self.of {
            Limited::EmptyDir(name) => write!(f, "Usage of EmptyDir volume \"{name}\" exceeds the limit \"{limit}\". "),
            Limited::Pod => {
                write!(f, "Pod ephemeral local storage usage exceeds the total limit of containers {limit}. ")
            }
            Limited::Container(name) => {
                write!(f, "Container {name} exceeded its local ephemeral storage limit \"{limit}\". ")
            }
        }
    }
}

/// A memory limit that was passed. The kernel kills the container, and the kubelet evicts nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryBreach {
    /// `None` where the limit is the whole pod's.
    pub container: Option<Sym>,
    pub used: i64,
    pub limit: i64,
}

impl MemoryBreach {
    pub fn of(spec: &PodSpec, stats: &PodStats) -> Option<MemoryBreach> {
        let breach = |container, used, limit| Some(MemoryBreach { container, used, limit: passed(used, limit)? });
        let lasting = || spec.containers.iter().filter(|container| container.role != Role::Init);
        let own = lasting().find_map(|container| {
            breach(Some(container.name), stats.container(container.name).memory, container.limits.get(names::MEMORY))
        });
        // One container without a limit leaves the pod's cgroup without one.
        let is_limited = spec.limits.get(names::MEMORY).is_some()
            || lasting().all(|container| container.limits.get(names::MEMORY).is_some());
        let limit = spec.total(&spec.limits, |container| container.limits.clone()).get(names::MEMORY);
        own.or(breach(None, stats.total(Shortage::Memory), limit.filter(|_| is_limited)))
    }
}

impl fmt::Display for MemoryBreach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [used, limit] = [self.used, self.limit].map(|bytes| format_amount(names::MEMORY, bytes));
        match self.container {
            Some(name) => write!(f, "its container {name} needs {used} of memory, above its limit of {limit}"),
            None => write!(f, "it needs {used} of memory, above its limit of {limit}"),
        }
    }
}

/// The limit, if there is one and `used` is above it. A limit of zero is none.
fn passed(used: i64, limit: Option<Quantity>) -> Option<i64> {
    limit.map(Quantity::units).filter(|limit| *limit > 0 && used > *limit)
}
