//! The catalog of machine sizes and prices, and the nodes that they make.

mod allocatable;
mod built_in;
mod table;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

pub use self::allocatable::{NodeSetup, NodeSize, Reserved, Threshold};
use crate::{CapacityType, Node, Resources, Status, Sym, Time, names};

const MI: i64 = 1 << 20;
const DISK: i64 = 100 << 30;

/// Its `Default` is the built-in catalog.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InstanceTypes {
    overrides: BTreeMap<&'static str, InstanceType>,
    /// The names whose sizes are made up.
    guesses: BTreeSet<Sym>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum CloudProvider {
    Aws,
    Gcp,
    Azure,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InstanceType {
    pub name: Sym,
    /// `None` for a type that a user added without one.
    pub provider: Option<CloudProvider>,
    pub vcpu: u32,
    /// Nominal. A node reports less.
    pub memory_mib: u32,
    pub gpus: u32,
    pub architecture: Sym,
    /// How many pods its network interfaces have addresses for.
    pub max_pods: Option<u32>,
    pub local_disk_gib: Option<u32>,
    /// On demand.
    pub usd_per_hour: Option<f64>,
    pub spot_usd_per_hour: Option<f64>,
}

impl InstanceTypes {
    pub fn built_in() -> Arc<InstanceTypes> {
        static CATALOG: LazyLock<Arc<InstanceTypes>> = LazyLock::new(Arc::default);
        CATALOG.clone()
    }

    /// Azure's labels may give a name in another case.
    pub fn get(&self, name: &str) -> Option<&InstanceType> {
        let exactly = |name: &str| self.overrides.get(name).or_else(|| built_in::get(name));
        let is_azure = name.get(..9).is_some_and(|prefix| prefix.eq_ignore_ascii_case("standard_"));
        let in_any_case = || exactly(built_in::names().find(|known| known.eq_ignore_ascii_case(name))?);
        exactly(name).or_else(|| is_azure.then(in_any_case).flatten())
    }

    /// The built-in ones by name, and then those that were added.
    pub fn iter(&self) -> impl Iterator<Item = &InstanceType> {
        let added = self.overrides.values().filter(|own| built_in::get(&own.name).is_none());
        built_in::all().map(|usual| self.overrides.get(usual.name.as_str()).unwrap_or(usual)).chain(added)
    }

    /// The name that `name` is most likely a slip for.
    pub fn nearest(&self, name: &str) -> Option<&'static str> {
        let names = built_in::names().chain(self.overrides.keys().copied());
        remuda_document::nearest(name, names.filter(|known| *known != name))
    }

    /// Adds or replaces the types in a table with the columns of the built-in one, in any order. A column that is left
    /// out keeps its value, so `instance_type,usd_per_hour` is enough to change prices.
    pub fn with_overrides(&self, table: &str) -> Result<InstanceTypes, String> {
        let mut catalog = self.clone();
        catalog.overrides.extend(table::read(table, self)?);
        Ok(catalog)
    }

    /// A type of an unknown name, as large as a general one of the size that the name ends in.
    pub(crate) fn guess(&self, name: Sym) -> InstanceType {
        let like = name.rsplit_once('.').and_then(|(_, size)| self.get(&format!("m7i.{size}")));
        let (vcpu, memory_mib) = like.map_or((4, 16_384), |like| (like.vcpu, like.memory_mib));
        InstanceType { vcpu, memory_mib, ..InstanceType::named(name) }
    }

    pub(crate) fn is_guess(&self, name: Sym) -> bool {
        self.guesses.contains(&name)
    }

    pub(crate) fn with_guess(&self, guess: InstanceType) -> InstanceTypes {
        let mut catalog = self.clone();
        catalog.overrides.insert(guess.name.as_str(), guess);
        catalog.guesses.insert(guess.name);
        catalog
    }
}

impl InstanceType {
    fn named(name: Sym) -> InstanceType {
        InstanceType {
            name,
            provider: None,
            vcpu: 0,
            memory_mib: 0,
            gpus: 0,
            architecture: "amd64".into(),
            max_pods: None,
            local_disk_gib: None,
            usd_per_hour: None,
            spot_usd_per_hour: None,
        }
    }

    /// In dollars an hour. A spot machine whose own price is not known has none.
    pub fn price(&self, bought: CapacityType) -> Option<f64> {
        match bought {
            CapacityType::OnDemand => self.usd_per_hour,
            CapacityType::Spot => self.spot_usd_per_hour,
        }
    }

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
        let reserved_mib = (355 + 11 * capacity.pods).min(i64::from(self.memory_mib) * 6 / 100);
        Resources {
            cpu: capacity.cpu - self.tapered_cpu_reserve(),
            memory: capacity.memory - reserved_mib * MI,
            ephemeral_storage: DISK / 10 * 9,
            ..capacity
        }
    }
}
