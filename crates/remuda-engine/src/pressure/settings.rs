//! The kubelet's eviction settings, and the thresholds that follow from them.

use std::collections::BTreeMap;
use std::str::FromStr;

use remuda_document::{Diagnostic, Value};
use remuda_model::{Span, names};
use serde_json::json;

use super::{DiskLayout, Filesystem, Level, ShutdownGroup, Signal, Threshold, amount};
use crate::settings::{SettingValue, refusal, settings, words};

const DEFAULT_HARD: [(Signal, Level); 5] = [
    (Signal::MemoryAvailable, Level::Amount(100 << 20)),
    (Signal::NodeFsAvailable, Level::Percent(10.0)),
    (Signal::NodeFsInodesFree, Level::Percent(5.0)),
    (Signal::ImageFsAvailable, Level::Percent(15.0)),
    (Signal::ImageFsInodesFree, Level::Percent(5.0)),
];

settings! {
    /// When a kubelet evicts pods.
    pub struct PressureSettings {
        /// Hard eviction thresholds. Setting one drops every default, and 0% or 100% disables one. Default: memory
        /// 100Mi, nodefs 10%, imagefs 15%, inodes 5%.
        "evictionHard" => hard: Option<BySignal<Level>> = None,
        /// Keep the default thresholds that `evictionHard` does not name. Default: false.
        "mergeDefaultEvictionSettings" => merge_defaults: bool = false,
        /// Soft eviction thresholds. Default: none.
        "evictionSoft" => soft: BySignal<Level> = BySignal::default(),
        /// How long each soft threshold must be met. Each needs an entry. Default: none.
        "evictionSoftGracePeriod" => soft_grace: BySignal<Span> = BySignal::default(),
        /// The longest grace period in a soft eviction, in seconds. A pod always gets 1. Default: 0.
        "evictionMaxPodGracePeriod" => max_pod_grace: i32 = 0,
        /// How far above its threshold each signal must rise before evictions stop. Default: 0.
        "evictionMinimumReclaim" => minimum_reclaim: BySignal<Level> = BySignal::default(),
        /// How long a pressure condition stays after the shortage ends. Default: 5m.
        "evictionPressureTransitionPeriod" => transition_period: Span = Span::minutes(5),
        /// Notice a memory shortage at once, instead of within 10s. Default: false.
        "kernelMemcgNotification" => memcg_notification: bool = false,
        /// How often a kubelet reports its pressure conditions. Default: 10s.
        "nodeStatusUpdateFrequency" => status_period: Span = Span::seconds(10),
        /// Evict pods that exceed an ephemeral-storage limit or an emptyDir's `sizeLimit`. Default: true.
        "localStorageCapacityIsolation" => storage_limits: bool = true,
        /// How often a kubelet measures emptyDir volumes, and so how late it notices a write. Default: 1m.
        "volumeStatsAggPeriod" => volume_stats_period: Span = Span::minutes(1),
        /// `separate-imagefs` puts images and writable layers on a second, equal disk. `split-imagefs` puts only images
        /// there. Default: single.
        "diskLayout" => layout: DiskLayout = DiskLayout::Single,
        /// Reserved for the kubelet and runtime. Only `memory` counts, and allocatable is not changed. Default: implied
        /// by allocatable.
        "kubeReserved" => kube_reserved: Reserved = Reserved::default(),
        /// Reserved for the system, in the same way as `kubeReserved`. Default: implied by allocatable.
        "systemReserved" => system_reserved: Reserved = Reserved::default(),
        /// With `pods`, the hard memory threshold also applies to allocatable memory. Default: pods.
        "enforceNodeAllocatable" => enforced: Enforced = Enforced { pods: true },
        /// How long the kubelet delays a shutdown to stop its pods. 0s turns graceful shutdown off. Default: 0s.
        "shutdownGracePeriod" => shutdown_grace: Span = Span::ZERO,
        /// The last part of `shutdownGracePeriod`, which is kept for critical pods. Default: 0s.
        "shutdownGracePeriodCriticalPods" => shutdown_grace_critical: Span = Span::ZERO,
        /// A list of `priority` and `shutdownGracePeriodSeconds`, in place of the two above. Default: none.
        "shutdownGracePeriodByPodPriority" => shutdown_by_priority: Vec<ShutdownGroup> = Vec::new(),
    }
}

impl PressureSettings {
    /// The longest that a kubelet waits on a signal before it acts.
    pub fn longest_wait(&self) -> Span {
        self.soft_grace.0.values().copied().fold(self.transition_period, Span::max)
    }

    pub fn check(&self) -> Vec<Diagnostic> {
        let graceless =
            self.soft.0.iter().filter(|(signal, level)| is_on(**level) && self.soft_grace.get(**signal).is_none());
        let fault = |(signal, _)| {
            Diagnostic::error(format!("the soft threshold of {signal} has no grace period")).hint(format!(
                "add `evictionSoftGracePeriod: {{{signal}: 1m30s}}`; a kubelet does not start without it"
            ))
        };
        graceless.map(fault).chain(self.check_shutdown()).collect()
    }

    /// Memory first, and a signal's hard threshold before its soft one.
    pub fn thresholds(&self) -> Vec<Threshold> {
        let signals = Signal::ALL.into_iter().chain(self.enforced.pods.then_some(Signal::AllocatableMemoryAvailable));
        let mut thresholds = Vec::new();
        for signal in signals {
            let source = self.source_of(signal);
            let minimum_reclaim = self.minimum_reclaim.get(source).unwrap_or(Level::Amount(0));
            let soft = self.soft.get(source).zip(self.soft_grace.get(source));
            let soft = soft.filter(|_| signal != Signal::AllocatableMemoryAvailable);
            let levels = self.hard_level(source).map(|level| (level, Span::ZERO)).into_iter().chain(soft);
            let levels = levels.filter(|(level, _)| is_on(*level));
            thresholds.extend(levels.map(|(level, grace)| Threshold { signal, level, grace, minimum_reclaim }));
        }
        thresholds.sort_by_key(|threshold| threshold.signal);
        thresholds
    }

    /// The memory that all of a node's pods may use together.
    pub fn pods_memory_limit(&self, capacity: i64, allocatable: i64) -> i64 {
        let reserved = [self.kube_reserved, self.system_reserved].into_iter().filter_map(|reserved| reserved.memory);
        match reserved.reduce(i64::saturating_add) {
            Some(reserved) => (capacity - reserved).max(0),
            // A kubelet takes the hard threshold out of what it publishes as allocatable, but not out of the limit.
            None => {
                let hard = self.hard_level(Signal::MemoryAvailable).filter(|level| is_on(*level));
                allocatable.saturating_add(hard.map_or(0, |level| level.of(capacity))).min(capacity)
            }
        }
    }

    /// How long a pod that is evicted for this threshold gets to stop.
    pub fn pod_grace(&self, threshold: &Threshold, own: Span) -> Span {
        let allowed = if threshold.is_hard() { Span::ZERO } else { own.min(Span::seconds(self.max_pod_grace.into())) };
        allowed.max(super::SHORTEST_GRACE)
    }

    fn hard_level(&self, signal: Signal) -> Option<Level> {
        let default = DEFAULT_HARD.into_iter().find(|(held, _)| *held == signal).map(|(_, level)| level);
        match &self.hard {
            Some(given) => given.get(signal).or(default.filter(|_| self.merge_defaults)),
            None => default,
        }
    }

    /// The signal whose settings this one follows. A kubelet ignores those given for containerfs.
    fn source_of(&self, signal: Signal) -> Signal {
        match (signal, self.layout.container_home()) {
            (Signal::AllocatableMemoryAvailable, _) => Signal::MemoryAvailable,
            (Signal::ContainerFsAvailable, Filesystem::Image) => Signal::ImageFsAvailable,
            (Signal::ContainerFsAvailable, _) => Signal::NodeFsAvailable,
            (Signal::ContainerFsInodesFree, Filesystem::Image) => Signal::ImageFsInodesFree,
            (Signal::ContainerFsInodesFree, _) => Signal::NodeFsInodesFree,
            _ => signal,
        }
    }
}

fn is_on(level: Level) -> bool {
    level != Level::Percent(0.0) && level != Level::Percent(100.0)
}

/// Read from a map, or from a flag's `memory.available<1Gi,nodefs.available<10%`.
#[derive(Clone, Debug, PartialEq)]
pub struct BySignal<T>(BTreeMap<Signal, T>);

impl<T> Default for BySignal<T> {
    fn default() -> Self {
        BySignal(BTreeMap::new())
    }
}

impl<T: Copy> BySignal<T> {
    fn get(&self, signal: Signal) -> Option<T> {
        self.0.get(&signal).copied()
    }
}

impl<T: SettingValue + FromStr<Err = String>> SettingValue for BySignal<T> {
    fn read(value: Value) -> Result<Self, Diagnostic> {
        let entry = |(name, text, at): (&str, &str, Value)| {
            let signal = name.parse().map_err(|why: String| Diagnostic::error(why).at(at.key_place()))?;
            Ok((signal, text.parse().map_err(|why: String| Diagnostic::error(why).at(at.place()))?))
        };
        pairs(value, "a map from signals to values")?.into_iter().map(entry).collect::<Result<_, _>>().map(BySignal)
    }

    fn schema() -> serde_json::Value {
        let names = Signal::ALL.map(Signal::name);
        json!({"type": ["object", "string"], "propertyNames": {"enum": names}, "additionalProperties": T::schema()})
    }
}

/// Read from a map of resources, or from a flag's `cpu=100m,memory=1Gi`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reserved {
    memory: Option<i64>,
}

impl SettingValue for Reserved {
    fn read(value: Value) -> Result<Reserved, Diagnostic> {
        let memory =
            pairs(value, "a map from resources to amounts")?.into_iter().rfind(|(name, ..)| *name == names::MEMORY);
        let bytes = |(_, text, at)| amount(text).ok_or_else(|| refusal(at, "an amount of memory such as 1Gi"));
        Ok(Reserved { memory: memory.map(bytes).transpose()? })
    }

    fn schema() -> serde_json::Value {
        json!({"type": ["object", "string"], "additionalProperties": Level::schema()})
    }
}

/// Read from a list, or from a flag's `pods,kube-reserved`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Enforced {
    pods: bool,
}

impl SettingValue for Enforced {
    fn read(value: Value) -> Result<Enforced, Diagnostic> {
        let is_known = |level: &&str| {
            matches!(
                level.trim_end_matches("-compressible"),
                "" | "none" | "pods" | "kube-reserved" | "system-reserved"
            )
        };
        let levels = words(value).filter(|levels| levels.iter().all(is_known));
        let levels = levels.ok_or_else(|| refusal(value, "a list of none, pods, kube-reserved and system-reserved"))?;
        Ok(Enforced { pods: levels.contains(&"pods") })
    }

    fn schema() -> serde_json::Value {
        json!({"type": ["array", "string"], "items": {"type": "string"}})
    }
}

/// The names and values of a map or of a flag's text, each with where it was written.
fn pairs<'a>(value: Value<'a>, wanted: &str) -> Result<Vec<(&'a str, &'a str, Value<'a>)>, Diagnostic> {
    if value.is_map() {
        let given = value.entries().filter(|(_, at)| at.exists());
        let pair =
            |(name, at): (&'a str, Value<'a>)| Ok((name, at.text().ok_or_else(|| refusal(at, "one value"))?, at));
        return given.map(pair).collect();
    }
    let refuse = || refusal(value, &format!("{wanted}, or a flag's text such as a<1,b<2 or a=1,b=2"));
    let parts = value.as_str().ok_or_else(refuse)?.split(',').filter(|part| !part.trim().is_empty());
    let pair = |part: &'a str| part.split_once(['<', '=']).map(|(name, text)| (name.trim(), text.trim(), value));
    parts.map(|part| pair(part).ok_or_else(refuse)).collect()
}
