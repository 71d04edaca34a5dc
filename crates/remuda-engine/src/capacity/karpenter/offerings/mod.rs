//! What each NodePool can launch.

mod build;
mod choice;
mod ladder;
mod launch;

use std::sync::{Arc, OnceLock};

use remuda_model::karpenter::{CAPACITY_TYPE, NodePool, SPOT_SHARE};
use remuda_model::{CapacityType, HostPort, InstanceType, Labels, NodeSize, Requirement, Resources, Sym};
use rustc_hash::FxHashMap;

pub(super) use self::build::Menus;
pub(super) use self::choice::Choice;
use self::ladder::Ladder;
pub(super) use self::launch::Launch;
use super::scheduling::{amounts, limits_of, share_of};

/// The first axes of every menu. The others are the pool's own labels.
pub(super) const TYPES: usize = 0;
pub(super) const ZONES: usize = 1;
const CAPACITY_TYPES: usize = 2;

/// A node of the pool has the labels of one member of each axis.
#[derive(Debug)]
pub(super) struct Menu {
    pub(super) pool: Arc<NodePool>,
    /// The members of the axis [`TYPES`], cheapest first.
    pub(super) offerings: Vec<Offering>,
    axes: Vec<Vec<Labels>>,
    axis_of: FxHashMap<Sym, usize>,
    /// All that the pool's requirements allow. `None` if that is nothing.
    pub(super) allowed: Option<Choice>,
    /// The labels that the provider sets from facts that are not known here. Any value of theirs is taken to exist.
    unknown: Vec<Sym>,
    by_room: OnceLock<[Ladder; 4]>,
    by_limit: OnceLock<Vec<Ladder>>,
    by_price: OnceLock<Ladder>,
}

#[derive(Debug)]
pub(super) struct Offering {
    pub(super) machine: InstanceType,
    pub(super) size: NodeSize,
    /// What Karpenter expects to be left for pods, once the DaemonSets have theirs.
    pub(super) room: Resources,
    pub(super) daemon_ports: Vec<HostPort>,
}

/// By which Karpenter chooses. It is 0 for a type that has no price.
pub(super) fn price_of(machine: &InstanceType, bought: CapacityType) -> f64 {
    machine.price(bought).or(machine.usd_per_hour.map(|price| price * SPOT_SHARE)).unwrap_or(0.0)
}

impl Menu {
    /// By each of the [`amounts`] that a type has for pods.
    pub(super) fn by_room(&self) -> &[Ladder; 4] {
        let ladder = |at: usize| Ladder::of(self.offerings.iter().map(|it| amounts(&it.room)[at]));
        self.by_room.get_or_init(|| std::array::from_fn(ladder))
    }

    /// By what a type takes of each of the pool's [`limits_of`].
    pub(super) fn by_limit(&self) -> &[Ladder] {
        let ladder = |(limit, _)| Ladder::of(self.offerings.iter().map(|it| share_of(&it.size.capacity, limit)));
        self.by_limit.get_or_init(|| limits_of(&self.pool).into_iter().map(ladder).collect())
    }

    /// Whether any type of a choice has room for these [`amounts`] and, bought in any way, costs no more than `usd`.
    pub(super) fn sells(&self, choice: &Choice, wanted: [i64; 4], usd: f64) -> bool {
        let whole = |usd: f64| (usd * 1e12) as i64;
        let ways = || self.allowed.iter().flat_map(|it| it.axes[CAPACITY_TYPES].iter()).map(|it| self.bought_as(it));
        let least = |it: &Offering| ways().map(|bought| whole(price_of(&it.machine, bought))).min().unwrap_or(0);
        let mut types = choice.axes[TYPES].clone();
        self.by_price.get_or_init(|| Ladder::of(self.offerings.iter().map(least))).keep_at_most(&mut types, whole(usd));
        self.by_room().iter().zip(wanted).for_each(|(ladder, wanted)| ladder.keep_at_least(&mut types, wanted));
        !types.is_empty()
    }

    /// Leaves of a choice what meets a requirement, and says whether that is anything.
    pub(super) fn narrow(&self, choice: &mut Choice, wanted: &Requirement) -> bool {
        match self.axis(wanted.key) {
            Some(axis) => {
                choice.axes[axis].retain(|member| wanted.matches(&self.axes[axis][member]));
                !choice.axes[axis].is_empty()
            }
            None if self.is_free(choice, wanted.key) => choice.require(wanted),
            None => wanted.accepts(None),
        }
    }

    /// All that the pool allows and that meets the requirements, or else the first of them that cannot be met.
    pub(super) fn meeting<'a>(
        &self,
        wanted: impl IntoIterator<Item = &'a Requirement>,
    ) -> Result<Choice, Option<&'a Requirement>> {
        let mut choice = self.allowed.clone().ok_or(None)?;
        match wanted.into_iter().find(|wanted| !self.narrow(&mut choice, wanted)) {
            Some(unmet) => Err(Some(unmet)),
            None => Ok(choice),
        }
    }

    /// The values that a label may still take.
    pub(super) fn values(&self, choice: &Choice, key: Sym) -> Vec<Sym> {
        let mut values: Vec<Sym> = match self.axis(key) {
            Some(axis) => choice.axes[axis].iter().filter_map(|member| self.axes[axis][member].get(key)).collect(),
            None if self.is_free(choice, key) => choice.free_values(key).flatten().collect(),
            None => Vec::new(),
        };
        values.sort_unstable();
        values.dedup();
        values
    }

    /// The first `minValues` that a choice falls short of. Only the types count, since a pod may well fix its zone.
    pub(super) fn lacks_variety(&self, choice: &Choice) -> Option<(Sym, u32)> {
        let of_types = self.pool.min_values.iter().filter(|(key, _)| self.axis(*key) == Some(TYPES));
        of_types.copied().find(|(key, least)| {
            let mut seen = Vec::new();
            !choice.axes[TYPES].iter().filter_map(|member| self.axes[TYPES][member].get(*key)).any(|value| {
                if !seen.contains(&value) {
                    seen.push(value);
                }
                seen.len() >= *least as usize
            })
        })
    }

    /// Spot, wherever that is open.
    pub(super) fn capacity_type(&self, choice: &Choice) -> CapacityType {
        choice.axes[CAPACITY_TYPES].iter().next().map(|member| self.bought_as(member)).unwrap_or_default()
    }

    fn bought_as(&self, member: usize) -> CapacityType {
        self.axes[CAPACITY_TYPES][member].get(CAPACITY_TYPE).and_then(|it| it.parse().ok()).unwrap_or_default()
    }

    pub(super) fn offers(&self, instance_type: Sym) -> bool {
        self.offerings.iter().any(|offering| offering.machine.name == instance_type)
    }

    pub(super) fn zone(&self, member: usize) -> Option<Sym> {
        self.axes[ZONES][member].get(remuda_model::names::ZONE)
    }

    /// Whether the provider gives every node this label, so that a node without it was only written by hand.
    pub(super) fn is_well_known(&self, key: Sym) -> bool {
        self.axis(key).is_some_and(|axis| axis <= build::SYSTEM) || self.unknown.contains(&key)
    }

    fn axis(&self, key: Sym) -> Option<usize> {
        self.axis_of.get(&key).copied().or_else(|| self.pool.flavor.describes_type(&key).then_some(TYPES))
    }

    fn is_free(&self, choice: &Choice, key: Sym) -> bool {
        self.unknown.contains(&key)
            || self.pool.flavor.is_beyond_catalog(&key)
            || choice.free.iter().any(|it| it.key == key)
    }
}
