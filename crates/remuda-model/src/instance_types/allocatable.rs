//! What a real node of a type offers to pods, by the rules of EKS, GKE or AKS.

use super::{CloudProvider, InstanceType, MI};
use crate::read::DEFAULT_MAX_PODS;
use crate::{Node, Resources, Sym, Time, names};

const GI: i64 = 1 << 30;

/// How a node is set up. What is left out is as the provider has it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeSetup {
    pub max_pods: Option<u32>,
    pub pods_per_core: Option<u32>,
    /// An EKS managed node group caps the pod limit at 110, or at 250 above 30 vCPUs.
    pub is_managed: bool,
    /// Its network interfaces take prefixes, so that addresses do not limit its pods.
    pub has_prefixes: bool,
    pub disk_gib: Option<u32>,
    pub kube_reserved: Reserved,
    pub system_reserved: Reserved,
    /// The hard thresholds `memory.available` and `nodefs.available`.
    pub memory_threshold: Option<Threshold>,
    pub disk_threshold: Option<Threshold>,
}

/// In millicores and bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reserved {
    pub cpu: Option<i64>,
    pub memory: Option<i64>,
    pub ephemeral_storage: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Threshold {
    Bytes(i64),
    Percent(f64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct NodeSize {
    pub capacity: Resources,
    pub allocatable: Resources,
}

impl Threshold {
    fn of(self, capacity: i64) -> i64 {
        match self {
            Threshold::Bytes(bytes) => bytes,
            Threshold::Percent(percent) => (capacity as f64 * percent / 100.0).ceil() as i64,
        }
    }
}

impl InstanceType {
    /// As [`InstanceType::node`], with the size of a real one.
    pub fn real_node(&self, name: Sym, zone: Sym, region: Sym, setup: &NodeSetup, now: Time) -> Node {
        let NodeSize { capacity, allocatable } = self.real_size(setup);
        Node { capacity, allocatable, ..self.node(name, zone, region, 0, now) }
    }

    /// What the kernel and the file system keep is fitted to published nodes. A type of no known provider is as on EKS.
    pub fn real_size(&self, setup: &NodeSetup) -> NodeSize {
        let (nominal, disk) = (i64::from(self.memory_mib), self.disk(setup));
        let (memory_mib, usable_disk) = match self.provider {
            Some(CloudProvider::Gcp) => ((nominal - 32) * 978 / 1000, disk / 10_000 * 9425),
            Some(CloudProvider::Azure) => ((nominal - 32) * 978 / 1000, disk / 10_000 * 9677),
            Some(CloudProvider::Aws) | None => ((nominal - 64) * 96 / 100, disk / 10_000 * 9962),
        };
        self.size_with(memory_mib.max(0) * MI, usable_disk, setup)
    }

    /// What Karpenter takes a node to be until it has seen one. Its default `memory_overhead` is 0.075.
    pub fn estimated_size(&self, setup: &NodeSetup, memory_overhead: f64) -> NodeSize {
        let nominal = i64::from(self.memory_mib) - if self.architecture == "arm64" { 64 } else { 0 };
        let memory_mib = nominal - (nominal as f64 * memory_overhead).ceil() as i64;
        self.size_with(memory_mib.max(0) * MI, self.disk(setup), setup)
    }

    /// For a node that reports this much memory and disk, in bytes.
    pub fn size_with(&self, memory: i64, disk: i64, setup: &NodeSetup) -> NodeSize {
        let (pods, usual) = (self.pod_limit(setup), self.usual_reserve(memory, setup));
        let gpus = (self.gpus > 0).then(|| (self.gpu_resource().into(), self.gpus.into()));
        let capacity = Resources {
            cpu: i64::from(self.vcpu) * 1000,
            memory,
            ephemeral_storage: disk,
            pods: pods.into(),
            other: gpus.into_iter().collect(),
        };
        let left = |all: i64, of: fn(&Reserved) -> Option<i64>, threshold: i64| {
            let kept = [of(&setup.kube_reserved).or(of(&usual)), of(&setup.system_reserved), Some(threshold)];
            kept.into_iter().flatten().fold(all, i64::saturating_sub).max(0)
        };
        let memory_threshold = setup.memory_threshold.unwrap_or(Threshold::Bytes(100 * MI)).of(memory);
        let disk_threshold = setup.disk_threshold.unwrap_or(Threshold::Percent(10.0)).of(disk);
        let allocatable = Resources {
            cpu: left(capacity.cpu, |reserved| reserved.cpu, 0),
            memory: left(memory, |reserved| reserved.memory, memory_threshold),
            ephemeral_storage: left(disk, |reserved| reserved.ephemeral_storage, disk_threshold),
            ..capacity.clone()
        };
        NodeSize { capacity, allocatable }
    }

    pub fn pod_limit(&self, setup: &NodeSetup) -> u32 {
        let cap = if self.vcpu > 30 { 250 } else { DEFAULT_MAX_PODS };
        let usual = match (self.provider, self.max_pods) {
            (Some(CloudProvider::Aws), _) if setup.has_prefixes => cap,
            (_, Some(addresses)) if setup.is_managed => addresses.min(cap),
            (_, Some(addresses)) => addresses,
            (Some(CloudProvider::Azure), None) => 250,
            (_, None) => DEFAULT_MAX_PODS,
        };
        let by_cores = setup.pods_per_core.filter(|pods| *pods > 0).map(|pods| pods.saturating_mul(self.vcpu));
        setup.max_pods.unwrap_or(usual).min(by_cores.unwrap_or(u32::MAX))
    }

    /// The extended resource that its GPUs show as.
    pub fn gpu_resource(&self) -> &'static str {
        match self.name.split('.').next() {
            Some("g4ad") => "amd.com/gpu",
            Some("dl1") => "habana.ai/gaudi",
            _ => names::GPU,
        }
    }

    fn disk(&self, setup: &NodeSetup) -> i64 {
        let by_cores = [(64, 1024), (16, 512), (8, 256)].into_iter().find(|(cores, _)| self.vcpu >= *cores);
        let usual = match self.provider {
            Some(CloudProvider::Gcp) => 100,
            Some(CloudProvider::Azure) => {
                self.local_disk_gib.filter(|gib| *gib >= 128).unwrap_or(by_cores.map_or(128, |(_, gib)| gib))
            }
            Some(CloudProvider::Aws) | None => 20,
        };
        i64::from(setup.disk_gib.unwrap_or(usual)) * GI
    }

    fn usual_reserve(&self, memory: i64, setup: &NodeSetup) -> Reserved {
        let (cores, pods, disk) = (i64::from(self.vcpu), i64::from(self.pod_limit(setup)), self.disk(setup));
        let (cpu, memory, disk) = match self.provider {
            Some(CloudProvider::Gcp) => {
                let shares_cores = ["e2-micro", "e2-small", "e2-medium"].contains(&self.name.as_str());
                let cpu = if shares_cores { 1060 } else { self.tapered_cpu_reserve() };
                (cpu, gke_memory_reserve(memory), (disk / 2).min(disk * 35 / 100 + 6 * GI).min(100 * GI))
            }
            Some(CloudProvider::Azure) => {
                let cpu = 60 + 40 * (cores - 1).clamp(0, 1) + 20 * (cores - 2).clamp(0, 2) + 10 * (cores - 4).max(0);
                (cpu, ((50 + 20 * pods) * MI).min(i64::from(self.memory_mib) * MI / 4), 0)
            }
            Some(CloudProvider::Aws) | None => (self.tapered_cpu_reserve(), (255 + 11 * pods) * MI, GI),
        };
        Reserved { cpu: Some(cpu), memory: Some(memory), ephemeral_storage: Some(disk) }
    }

    /// 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest.
    pub(super) fn tapered_cpu_reserve(&self) -> i64 {
        let cores = i64::from(self.vcpu);
        60 + 10 * (cores - 1).clamp(0, 1) + 5 * (cores - 2).clamp(0, 2) + 5 * (cores - 4).max(0) / 2
    }
}

fn gke_memory_reserve(memory: i64) -> i64 {
    // From and to, in GiB, and the percentage of that part.
    let brackets = [(0, 4, 25), (4, 8, 20), (8, 16, 10), (16, 128, 6), (128, 1 << 24, 2)];
    let parts = brackets.map(|(from, to, percent)| (memory.min(to * GI) - from * GI).max(0) * percent / 100);
    if memory < GI { 255 * MI } else { parts.iter().sum::<i64>() / MI * MI }
}
