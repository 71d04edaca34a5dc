//! The catalog of machine sizes and prices, and the nodes that they make.

mod table;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use crate::{Node, Resources, Status, Sym, Time, names};

const MI: i64 = 1 << 20;
const DISK: i64 = 100 << 30;

/// Its `Default` is the built-in catalog.
#[derive(Clone, Debug, PartialEq)]
pub struct InstanceTypes(BTreeMap<&'static str, InstanceType>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InstanceType {
    pub name: Sym,
    pub vcpu: u32,
    /// Nominal. A node reports less.
    pub memory_mib: u32,
    pub gpus: u32,
    pub architecture: Sym,
    pub usd_per_hour: Option<f64>,
}

impl Default for InstanceTypes {
    fn default() -> InstanceTypes {
        InstanceTypes::clone(&InstanceTypes::built_in())
    }
}

impl InstanceTypes {
    pub fn built_in() -> Arc<InstanceTypes> {
        static CATALOG: LazyLock<Arc<InstanceTypes>> = LazyLock::new(|| {
            let catalog = InstanceTypes(BTreeMap::new()).with_overrides(include_str!("ec2.csv"));
            Arc::new(catalog.expect("the built-in catalog is well formed"))
        });
        CATALOG.clone()
    }

    pub fn get(&self, name: &str) -> Option<&InstanceType> {
        self.0.get(name)
    }

    /// By name.
    pub fn iter(&self) -> impl Iterator<Item = &InstanceType> {
        self.0.values()
    }

    /// The name that `name` is most likely a slip for.
    pub fn nearest(&self, name: &str) -> Option<&'static str> {
        remuda_document::nearest(name, self.0.keys().copied())
    }

    /// Adds or replaces the types in a table with the columns of the built-in one, in any order. A column that is left
    /// out keeps its value, so `instance_type,usd_per_hour` is enough to change prices.
    pub fn with_overrides(&self, table: &str) -> Result<InstanceTypes, String> {
        let mut catalog = self.clone();
        catalog.0.extend(table::read(table, self)?);
        Ok(catalog)
    }
}

impl InstanceType {
    /// A Ready node with the labels that a kubelet and a cloud give it. An empty zone or region gives no label.
    pub fn node(
        &self,
        name: impl Into<Sym>,
        zone: impl Into<Sym>,
        region: impl Into<Sym>,
        max_pods: u32,
        now: Time,
    ) -> Node {
        let name = name.into();
        // In the order of `TWINS`.
        let values = ["linux".into(), self.architecture, self.name, zone.into(), region.into()];
        let labels = names::TWINS.into_iter().zip(values).flat_map(|(keys, value)| keys.map(|key| (key, value)));
        let mut node = Node {
            name,
            labels: labels.filter(|(_, value)| !value.is_empty()).chain([(names::HOSTNAME, name)]).collect(),
            capacity: self.capacity(max_pods),
            allocatable: self.allocatable(max_pods),
            created: now,
            ..Node::default()
        };
        node.set_condition(names::READY.into(), Status::True, now);
        node
    }

    /// The kernel keeps about 4% of the memory.
    pub fn capacity(&self, max_pods: u32) -> Resources {
        Resources {
            cpu: i64::from(self.vcpu) * 1000,
            memory: i64::from(self.memory_mib) * 96 / 100 * MI,
            ephemeral_storage: DISK,
            pods: max_pods.into(),
            other: (self.gpus > 0).then(|| (names::GPU.into(), self.gpus.into())).into_iter().collect(),
        }
    }

    /// Less what EKS reserves for the kubelet and for eviction, but never more than 6% of the memory.
    pub fn allocatable(&self, max_pods: u32) -> Resources {
        let capacity = self.capacity(max_pods);
        let cores = i64::from(self.vcpu);
        let reserved_cpu = 60 + 10 * (cores - 1).clamp(0, 1) + 5 * (cores - 2).clamp(0, 2) + 5 * (cores - 4).max(0) / 2;
        let reserved_mib = (355 + 11 * capacity.pods).min(i64::from(self.memory_mib) * 6 / 100);
        Resources {
            cpu: capacity.cpu - reserved_cpu,
            memory: capacity.memory - reserved_mib * MI,
            ephemeral_storage: DISK / 10 * 9,
            ..capacity
        }
    }
}
