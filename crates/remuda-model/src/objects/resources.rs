//! Amounts of CPU, memory and other resources. Arithmetic saturates.

use std::ops::Add;

use crate::{Sym, names};

/// A quantity in thousandths, which is as fine as the API server stores a resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity(pub i128);

impl Quantity {
    pub const fn of_units(units: i64) -> Quantity {
        Quantity(units as i128 * 1000)
    }

    pub fn millis(self) -> i64 {
        self.0.clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    /// Rounded up.
    pub fn units(self) -> i64 {
        Quantity(self.0.saturating_add(999).div_euclid(1000)).millis()
    }

    /// As [`exact_amount`] writes it.
    pub fn exactly(self, resource: &str) -> String {
        exact_amount(resource, if resource == names::CPU { self.millis() } else { self.units() })
    }
}

impl Add for Quantity {
    type Output = Quantity;
    fn add(self, other: Quantity) -> Quantity {
        Quantity(self.0.saturating_add(other.0))
    }
}

/// Quantities by resource name, as written in a spec, where missing and zero differ. Sorted by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ResourceList(Vec<(Sym, Quantity)>);

impl ResourceList {
    pub fn get(&self, name: &str) -> Option<Quantity> {
        self.iter().find(|(held, _)| *held == name).map(|(_, quantity)| quantity)
    }

    pub fn set(&mut self, name: Sym, quantity: Quantity) {
        match self.0.binary_search_by_key(&name, |(held, _)| *held) {
            Ok(at) => self.0[at].1 = quantity,
            Err(at) => self.0.insert(at, (name, quantity)),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Sym, Quantity)> + '_ {
        self.0.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes each of `other`'s quantities, through `combine(ours, theirs)` where both have the resource.
    pub fn merge(&mut self, other: &ResourceList, combine: impl Fn(Quantity, Quantity) -> Quantity) {
        for (name, theirs) in other.iter() {
            self.set(name, self.get(&name).map_or(theirs, |ours| combine(ours, theirs)));
        }
    }
}

impl FromIterator<(Sym, Quantity)> for ResourceList {
    fn from_iter<I: IntoIterator<Item = (Sym, Quantity)>>(entries: I) -> ResourceList {
        let mut list = ResourceList::default();
        entries.into_iter().for_each(|(name, quantity)| list.set(name, quantity));
        list
    }
}

/// Amounts as the scheduler counts them: CPU in thousandths, and all else in whole units.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resources {
    pub cpu: i64,
    pub memory: i64,
    pub ephemeral_storage: i64,
    pub pods: i64,
    /// Extended resources and huge pages.
    pub other: Vec<(Sym, i64)>,
}

impl Resources {
    /// No single amount is larger, so that the sum over a node's pods cannot overflow.
    pub const MOST: i64 = 1 << 56;

    pub fn get(&self, name: &str) -> i64 {
        match name {
            names::CPU => self.cpu,
            names::MEMORY => self.memory,
            names::EPHEMERAL_STORAGE => self.ephemeral_storage,
            names::PODS => self.pods,
            _ => self.other.iter().find(|(held, _)| *held == name).map_or(0, |(_, amount)| *amount),
        }
    }

    /// Each resource with its amount, as a quantity.
    pub fn quantities(&self) -> impl Iterator<Item = (&str, String)> {
        let usual = [names::MEMORY, names::EPHEMERAL_STORAGE, names::PODS].map(|name| (name, self.get(name)));
        let counted = usual.into_iter().chain(self.other.iter().map(|(name, amount)| (name.as_str(), *amount)));
        let cpu = (names::CPU, format!("{}m", self.cpu));
        [cpu].into_iter().chain(counted.map(|(name, amount)| (name, amount.to_string())))
    }

    /// Takes from `shown` each extended resource that it has none of.
    pub fn fill_in(&mut self, shown: &Resources) {
        for &(name, amount) in &shown.other {
            if amount > 0 && self.get(&name) == 0 {
                self.other.retain(|(held, _)| *held != name);
                self.other.push((name, amount));
                self.other.sort();
            }
        }
    }

    /// Adds `other` once for a `sign` of 1, and takes it away for -1.
    pub fn add(&mut self, other: &Resources, sign: i64) {
        let change = |amount: &mut i64, by: i64| *amount = amount.saturating_add(by.saturating_mul(sign));
        change(&mut self.cpu, other.cpu);
        change(&mut self.memory, other.memory);
        change(&mut self.ephemeral_storage, other.ephemeral_storage);
        change(&mut self.pods, other.pods);
        for &(name, by) in &other.other {
            match self.other.iter_mut().find(|(held, _)| *held == name) {
                Some((_, amount)) => change(amount, by),
                None => self.other.push((name, by.saturating_mul(sign))),
            }
        }
    }
}

impl From<&ResourceList> for Resources {
    fn from(list: &ResourceList) -> Resources {
        let mut resources = Resources::default();
        for (name, quantity) in list.iter() {
            let units = quantity.units().clamp(0, Resources::MOST);
            match name.as_str() {
                names::CPU => resources.cpu = quantity.millis().clamp(0, Resources::MOST),
                names::MEMORY => resources.memory = units,
                names::EPHEMERAL_STORAGE => resources.ephemeral_storage = units,
                names::PODS => resources.pods = units,
                _ => resources.other.push((name, units)),
            }
        }
        resources
    }
}

/// A count such as `maxUnavailable`, which may be a percentage of some total.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, derive_more::Display)]
pub enum CountOrPercent {
    Count(u32),
    #[display("{_0}%")]
    Percent(u32),
}

impl CountOrPercent {
    pub fn rounded_up(self, total: u32) -> u32 {
        self.of(total, 99)
    }

    pub fn rounded_down(self, total: u32) -> u32 {
        self.of(total, 0)
    }

    fn of(self, total: u32, bias: u64) -> u32 {
        match self {
            CountOrPercent::Count(count) => count,
            CountOrPercent::Percent(percent) => {
                u32::try_from((u64::from(total) * u64::from(percent) + bias) / 100).unwrap_or(u32::MAX)
            }
        }
    }
}

/// Writes an amount of [`Resources`] as people write it in a manifest: `250m`, `4`, `1536Mi`. Bytes that are no whole
/// number of mebibytes are rounded down.
pub fn format_amount(resource: &str, amount: i64) -> String {
    const MI: i64 = 1 << 20;
    match resource {
        names::CPU if amount % 1000 == 0 => (amount / 1000).to_string(),
        names::CPU => format!("{amount}m"),
        _ if !is_bytes(resource) || amount < MI => amount.to_string(),
        _ if amount / MI % 1024 == 0 => format!("{}Gi", amount / MI / 1024),
        _ => format!("{}Mi", amount / MI),
    }
}

/// The same with nothing rounded off.
pub fn exact_amount(resource: &str, amount: i64) -> String {
    let divides = |(bits, _): &(u32, &str)| is_bytes(resource) && amount != 0 && amount % (1 << bits) == 0;
    let unit = [(40, "Ti"), (30, "Gi"), (20, "Mi"), (10, "Ki")].into_iter().find(divides);
    match unit {
        Some((bits, unit)) => format!("{}{unit}", amount >> bits),
        None if is_bytes(resource) => amount.to_string(),
        None => format_amount(resource, amount),
    }
}

fn is_bytes(resource: &str) -> bool {
    matches!(resource, names::MEMORY | names::EPHEMERAL_STORAGE) || resource.starts_with("hugepages-")
}
