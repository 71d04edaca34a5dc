//! The labels by which each of Karpenter's providers describes an instance type.

use crate::{CloudProvider, InstanceType, Labels, Sym, names};

/// Which Karpenter a NodePool is for, by the group of its node class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Flavor {
    #[default]
    Aws,
    EksAutoMode,
    Azure,
    Gcp,
    /// Its machines are not known, so those of AWS stand in.
    Other,
}

const AWS_LABELS: &str = "instance-category instance-family instance-generation instance-size instance-cpu \
    instance-memory instance-cpu-manufacturer instance-hypervisor instance-local-nvme instance-capability-flex \
    instance-gpu-count instance-gpu-manufacturer instance-gpu-name instance-accelerator-manufacturer";
const AZURE_LABELS: &str = "sku-name sku-family sku-version sku-cpu sku-memory sku-gpu-count";
const GCP_LABELS: &str =
    "instance-category instance-family instance-generation instance-cpu instance-memory instance-gpu-count";

/// By how a family's name begins. Of two, the first counts.
const GPU_NAMES: [(&str, &str); 12] = [
    ("g4dn", "t4"),
    ("g4ad", "radeon-pro-v520"),
    ("g5g", "t4g"),
    ("g5", "a10g"),
    ("g6e", "l40s"),
    ("g6", "l4"),
    ("gr6", "l4"),
    ("p3", "v100"),
    ("p4d", "a100"),
    ("p5e", "h200"),
    ("p5", "h100"),
    ("p6-b200", "b200"),
];
const XEN_FAMILIES: &str = "c1 c3 c4 d2 f1 g2 g3 g3s h1 i2 i3 m1 m2 m3 m4 p2 p3 r3 r4 t1 t2 x1 x1e";

impl Flavor {
    pub(crate) fn of_group(group: &str) -> Flavor {
        let known = [Flavor::Aws, Flavor::EksAutoMode, Flavor::Azure, Flavor::Gcp];
        known.into_iter().find(|flavor| flavor.group() == group).unwrap_or(Flavor::Other)
    }

    /// Also the prefix of its labels.
    pub fn group(self) -> &'static str {
        match self {
            Flavor::Aws | Flavor::Other => "karpenter.k8s.aws",
            Flavor::EksAutoMode => "eks.amazonaws.com",
            Flavor::Azure => "karpenter.azure.com",
            Flavor::Gcp => "karpenter.k8s.gcp",
        }
    }

    pub fn provider(self) -> CloudProvider {
        match self {
            Flavor::Aws | Flavor::EksAutoMode | Flavor::Other => CloudProvider::Aws,
            Flavor::Azure => CloudProvider::Azure,
            Flavor::Gcp => CloudProvider::Gcp,
        }
    }

    /// Whether the key is one of those that [`Flavor::labels_of`] gives, to the types that have it.
    pub fn describes_type(self, key: &str) -> bool {
        let known = match self.provider() {
            CloudProvider::Aws => AWS_LABELS,
            CloudProvider::Azure => AZURE_LABELS,
            CloudProvider::Gcp => GCP_LABELS,
        };
        [names::INSTANCE_TYPE, names::BETA_INSTANCE_TYPE, names::ARCH, names::BETA_ARCH].contains(&key)
            || self.own_name(key).is_some_and(|name| known.split(' ').any(|known| known == name))
    }

    /// Whether the provider would give a node this label, from facts that Remuda does not have.
    pub fn is_beyond_catalog(self, key: &str) -> bool {
        let is_of_machine =
            |name: &str| ["instance-", "sku-", "capacity-reservation"].iter().any(|it| name.starts_with(it));
        self.own_name(key).is_some_and(is_of_machine) && !self.describes_type(key)
    }

    pub fn labels_of(self, machine: &InstanceType) -> Labels {
        let own = match self.provider() {
            CloudProvider::Aws => aws_labels(machine),
            CloudProvider::Azure => azure_labels(machine),
            CloudProvider::Gcp => gcp_labels(machine),
        };
        let own = own.into_iter().filter(|(_, value)| !value.is_empty());
        let own = own.map(|(name, value)| (Sym::from(format!("{}/{name}", self.group())), Sym::from(value)));
        let usual = [
            (names::INSTANCE_TYPE, machine.name),
            (names::BETA_INSTANCE_TYPE, machine.name),
            (names::ARCH, machine.architecture),
            (names::BETA_ARCH, machine.architecture),
        ];
        own.chain(usual.map(|(key, value)| (key.into(), value))).collect()
    }

    fn own_name(self, key: &str) -> Option<&str> {
        key.strip_prefix(self.group())?.strip_prefix('/')
    }
}

/// `m`, `7` and `i-flex` of `m7i-flex`.
fn parts_of(family: &str) -> (&str, &str, &str) {
    let (category, rest) = family.split_at(family.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(family.len()));
    // As in `u-6tb1`.
    let rest = rest.strip_prefix('-').and_then(|rest| rest.split_once("tb")).map_or(rest, |(_, rest)| rest);
    let (generation, suffix) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    (category, generation, suffix)
}

fn if_any(count: u32) -> String {
    if count > 0 { count.to_string() } else { String::new() }
}

fn aws_labels(machine: &InstanceType) -> Vec<(&'static str, String)> {
    let (family, size) = machine.name.split_once('.').unwrap_or((&machine.name, ""));
    let (category, generation, suffix) = parts_of(family);
    let is_amd =
        suffix.starts_with('a') || ["g5", "g6", "g6e", "g6f", "gr6", "gr6f", "p5", "p5e", "inf2"].contains(&family);
    let maker = match () {
        () if machine.architecture == "arm64" => "aws",
        () if is_amd => "amd",
        () => "intel",
    };
    let hypervisor = match () {
        () if size.contains("metal") => "",
        () if XEN_FAMILIES.split(' ').any(|xen| xen == family) => "xen",
        () => "nitro",
    };
    let has_gpus = machine.gpus > 0;
    let gpu_maker = machine.gpu_resource().split('.').next().filter(|_| has_gpus);
    let gpu_name = GPU_NAMES.iter().find(|(start, _)| has_gpus && family.starts_with(start)).map(|(_, name)| *name);
    let disk_gb = machine.local_disk_gib.map_or(0, |gib| (f64::from(gib) * 1.073_741_824).round() as u32);
    vec![
        ("instance-category", category.into()),
        ("instance-family", family.into()),
        ("instance-generation", generation.into()),
        ("instance-size", size.into()),
        ("instance-cpu", machine.vcpu.to_string()),
        ("instance-memory", machine.memory_mib.to_string()),
        ("instance-cpu-manufacturer", maker.into()),
        ("instance-hypervisor", hypervisor.into()),
        ("instance-local-nvme", if_any(disk_gb)),
        ("instance-capability-flex", family.contains("-flex").to_string()),
        ("instance-gpu-count", if_any(machine.gpus)),
        ("instance-gpu-manufacturer", gpu_maker.unwrap_or_default().into()),
        ("instance-gpu-name", gpu_name.unwrap_or_default().into()),
        ("instance-accelerator-manufacturer", if matches!(category, "inf" | "trn") { "aws" } else { "" }.into()),
    ]
}

fn azure_labels(machine: &InstanceType) -> Vec<(&'static str, String)> {
    let size = machine.name.strip_prefix("Standard_").unwrap_or(&machine.name);
    vec![
        ("sku-name", machine.name.to_string()),
        ("sku-family", size.chars().take(1).collect()),
        ("sku-version", size.rsplit_once("_v").map_or("1", |(_, version)| version).into()),
        ("sku-cpu", machine.vcpu.to_string()),
        ("sku-memory", machine.memory_mib.to_string()),
        ("sku-gpu-count", machine.gpus.to_string()),
    ]
}

fn gcp_labels(machine: &InstanceType) -> Vec<(&'static str, String)> {
    let family = machine.name.split('-').next().unwrap_or_default();
    let (category, generation, _) = parts_of(family);
    vec![
        ("instance-category", category.into()),
        ("instance-family", family.into()),
        ("instance-generation", generation.into()),
        ("instance-cpu", machine.vcpu.to_string()),
        ("instance-memory", machine.memory_mib.to_string()),
        ("instance-gpu-count", if_any(machine.gpus)),
    ]
}
