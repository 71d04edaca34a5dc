//! What a kubelet knows of one pod's consumption.

use remuda_model::{Pod, Sym};

use super::{Content, DiskLayout, Shortage, Signal};

pub(super) const CRITICAL_PRIORITY: i32 = 2_000_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Consumption {
    /// The working set.
    pub memory: i64,
    /// On disk. For a container, its writable layer.
    pub bytes: i64,
    pub inodes: i64,
    pub pids: i64,
}

impl Consumption {
    pub fn of(&self, shortage: Shortage) -> i64 {
        match shortage {
            Shortage::Memory => self.memory,
            Shortage::DiskSpace => self.bytes,
            Shortage::Inodes => self.inodes,
            Shortage::Pids => self.pids,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PodStats {
    pub containers: Vec<(Sym, Consumption)>,
    /// By the name of each emptyDir.
    pub volumes: Vec<(Sym, Consumption)>,
    /// Its containers' logs, which share the volumes' disk.
    pub logs: Consumption,
    /// What is not known to be any one container's or volume's.
    pub rest: Consumption,
}

impl PodStats {
    pub fn total(&self, shortage: Shortage) -> i64 {
        self.in_containers(shortage).saturating_add(self.beside_containers(shortage))
    }

    /// What the pod takes from a signal.
    pub fn against(&self, signal: Signal, layout: DiskLayout) -> i64 {
        let shortage = signal.shortage();
        let counted = |content, amount| match signal.filesystem() {
            Some(filesystem) if !layout.holds(filesystem, content) => 0,
            _ => amount,
        };
        let in_containers: i64 = counted(Content::WritableLayers, self.in_containers(shortage));
        in_containers.saturating_add(counted(Content::Volumes, self.beside_containers(shortage)))
    }

    pub fn container(&self, name: Sym) -> Consumption {
        part(&self.containers, name)
    }

    pub fn volume(&self, name: Sym) -> Consumption {
        part(&self.volumes, name)
    }

    fn in_containers(&self, shortage: Shortage) -> i64 {
        sum(&self.containers, shortage).saturating_add(self.rest.of(shortage))
    }

    fn beside_containers(&self, shortage: Shortage) -> i64 {
        sum(&self.volumes, shortage).saturating_add(self.logs.of(shortage))
    }
}

fn sum(parts: &[(Sym, Consumption)], shortage: Shortage) -> i64 {
    parts.iter().map(|(_, used)| used.of(shortage)).fold(0, i64::saturating_add)
}

fn part(parts: &[(Sym, Consumption)], name: Sym) -> Consumption {
    parts.iter().find(|(held, _)| *held == name).map(|(_, used)| *used).unwrap_or_default()
}

/// An unfinished pod, as its kubelet sees it.
#[derive(Clone, Debug)]
pub struct Tenant<'a> {
    pub pod: &'a Pod,
    pub is_static: bool,
    /// `None` until its containers have started.
    pub stats: Option<PodStats>,
}

impl Tenant<'_> {
    /// A critical pod is always admitted, and never evicted.
    pub(crate) fn is_critical(&self) -> bool {
        self.is_static || self.pod.shape.priority() >= CRITICAL_PRIORITY
    }
}
