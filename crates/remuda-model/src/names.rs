//! Label keys, taint keys and condition types that Kubernetes gives a meaning to.

pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const REGION: &str = "topology.kubernetes.io/region";
pub const BETA_ZONE: &str = "failure-domain.beta.kubernetes.io/zone";
pub const BETA_REGION: &str = "failure-domain.beta.kubernetes.io/region";
pub const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";
pub const BETA_INSTANCE_TYPE: &str = "beta.kubernetes.io/instance-type";
pub const OS: &str = "kubernetes.io/os";
pub const BETA_OS: &str = "beta.kubernetes.io/os";
pub const ARCH: &str = "kubernetes.io/arch";
pub const BETA_ARCH: &str = "beta.kubernetes.io/arch";
/// The labels that a kubelet sets in both their current and their beta form.
pub const TWINS: [[&str; 2]; 5] =
    [[OS, BETA_OS], [ARCH, BETA_ARCH], [INSTANCE_TYPE, BETA_INSTANCE_TYPE], [ZONE, BETA_ZONE], [REGION, BETA_REGION]];
pub(crate) const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";
pub const POD_TEMPLATE_HASH: &str = "pod-template-hash";
pub const POOL: &str = "remuda.dev/pool";
/// An annotation of a simulated node whose group has heard that it is to be reclaimed, and launches another.
pub const SPOT_NOTICE: &str = "remuda.dev/spot-notice";

pub const NOT_READY: &str = "node.kubernetes.io/not-ready";
pub const UNREACHABLE: &str = "node.kubernetes.io/unreachable";
pub const UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";
pub const OUT_OF_SERVICE: &str = "node.kubernetes.io/out-of-service";
pub const MEMORY_PRESSURE_TAINT: &str = "node.kubernetes.io/memory-pressure";
pub const DISK_PRESSURE_TAINT: &str = "node.kubernetes.io/disk-pressure";
pub const PID_PRESSURE_TAINT: &str = "node.kubernetes.io/pid-pressure";
pub const NETWORK_UNAVAILABLE_TAINT: &str = "node.kubernetes.io/network-unavailable";

pub const READY: &str = "Ready";
pub const MEMORY_PRESSURE: &str = "MemoryPressure";
pub const DISK_PRESSURE: &str = "DiskPressure";
pub const PID_PRESSURE: &str = "PIDPressure";
pub const NETWORK_UNAVAILABLE: &str = "NetworkUnavailable";

pub const CPU: &str = "cpu";
pub const MEMORY: &str = "memory";
pub const EPHEMERAL_STORAGE: &str = "ephemeral-storage";
pub const PODS: &str = "pods";
pub const GPU: &str = "nvidia.com/gpu";

pub const DEFAULT_SCHEDULER: &str = "default-scheduler";
