//! A node's eviction signals: its capacity, less what `usage` steps have put on it.

use std::collections::BTreeMap;

use remuda_engine::pressure::{
    Consumption, Content, Filesystem, Level, PressureSettings, Reading, Shortage, Signal, Tenant,
};
use remuda_model::Node;

use super::{KubeletEvent, Usage};

/// For a node that reports no ephemeral storage.
const ASSUMED_DISK: i64 = 100 << 30;
/// As mkfs.ext4 makes them.
const BYTES_PER_INODE: i64 = 16 << 10;
/// As Linux sets `kernel.threads-max`, which a `kernel.pid_max` of 2²² then caps.
const MEMORY_PER_THREAD: i64 = 128 << 10;
const MOST_PIDS: i64 = 1 << 22;

#[derive(Clone, Debug, Default)]
pub(super) struct Gauges {
    pins: BTreeMap<Signal, Level>,
    /// Outside any pod. Its files are on nodefs.
    pub(super) system: Consumption,
    unused_images: i64,
    dead_containers: i64,
}

impl Gauges {
    pub(super) fn pin(&mut self, signal: Signal, level: Option<Level>) {
        match level {
            Some(level) => self.pins.insert(signal, level),
            None => self.pins.remove(&signal),
        };
    }

    pub(super) fn set(&mut self, usage: &Usage) {
        usage.write(&mut self.system);
        self.unused_images = usage.unused_images.unwrap_or(self.unused_images);
        self.dead_containers = usage.dead_containers.unwrap_or(self.dead_containers);
    }

    pub(super) fn read(
        &self,
        signal: Signal,
        node: &Node,
        tenants: &[Tenant],
        settings: &PressureSettings,
    ) -> Option<Reading> {
        let capacity = capacity(signal, node, settings);
        if let Some(level) = self.pins.get(&signal) {
            return Some(Reading { available: level.of(capacity), capacity });
        }
        // A pinned memory.available speaks for all of the node's memory.
        let is_overruled =
            signal == Signal::AllocatableMemoryAvailable && self.pins.contains_key(&Signal::MemoryAvailable);
        let in_pods = tenants.iter().filter_map(|tenant| Some(tenant.stats.as_ref()?.against(signal, settings.layout)));
        let used = in_pods.fold(self.outside_pods(signal, settings), i64::saturating_add);
        (capacity > 0 && !is_overruled).then_some(Reading { available: (capacity - used).max(0), capacity })
    }

    /// Removes what the kubelet may before it turns to pods. `None` if there is nothing.
    pub(super) fn reclaim(&mut self, filesystem: Filesystem, settings: &PressureSettings) -> Option<KubeletEvent> {
        let take = |content, bytes| if settings.layout.holds(filesystem, content) { std::mem::take(bytes) } else { 0 };
        let dead_containers = take(Content::WritableLayers, &mut self.dead_containers);
        let unused_images = take(Content::Images, &mut self.unused_images);
        (dead_containers > 0 || unused_images > 0).then_some(KubeletEvent::Reclaimed { dead_containers, unused_images })
    }

    fn outside_pods(&self, signal: Signal, settings: &PressureSettings) -> i64 {
        let system = self.system.of(signal.shortage());
        let Some(filesystem) = signal.filesystem() else {
            return if signal == Signal::AllocatableMemoryAvailable { 0 } else { system };
        };
        let bytes = |bytes| if signal.shortage() == Shortage::DiskSpace { bytes } else { 0 };
        let contents = [
            (Content::Volumes, system),
            (Content::WritableLayers, bytes(self.dead_containers)),
            (Content::Images, bytes(self.unused_images)),
        ];
        let held = contents.into_iter().filter(|(content, _)| settings.layout.holds(filesystem, *content));
        held.map(|(_, used)| used).sum()
    }
}

fn capacity(signal: Signal, node: &Node, settings: &PressureSettings) -> i64 {
    let memory = node.capacity.memory.max(node.allocatable.memory);
    let disk = Some(node.capacity.ephemeral_storage.max(node.allocatable.ephemeral_storage)).filter(|bytes| *bytes > 0);
    match signal.shortage() {
        _ if signal == Signal::AllocatableMemoryAvailable => {
            settings.pods_memory_limit(memory, node.allocatable.memory)
        }
        Shortage::Memory => memory,
        Shortage::DiskSpace => disk.unwrap_or(ASSUMED_DISK),
        Shortage::Inodes => disk.unwrap_or(ASSUMED_DISK) / BYTES_PER_INODE,
        Shortage::Pids => (memory / MEMORY_PER_THREAD).min(MOST_PIDS),
    }
}
