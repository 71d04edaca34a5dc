//! Measures the eviction signals as the kubelet does.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use remuda_engine::pressure::{DiskLayout, Filesystem, Reading, Shortage, Signal};
use remuda_model::{Span, Time};

use super::cgroups::Cgroups;

/// Where to look.
#[derive(Clone, Debug)]
pub struct Machine {
    pub proc: PathBuf,
    pub cgroup: PathBuf,
    pub nodefs: PathBuf,
    /// By default on the disk of `nodefs`.
    pub imagefs: Option<PathBuf>,
    /// By default where the disk layout has it.
    pub containerfs: Option<PathBuf>,
}

impl Machine {
    pub(crate) fn boot_time(&self, now: Time) -> io::Result<Time> {
        let uptime = read(&self.proc.join("uptime"), |text| text.split_whitespace().next()?.parse::<f64>().ok())?;
        Ok(now - Span((uptime * 1000.0) as i64))
    }

    /// Like the kubelet, tells the layout from the disks, unless the settings name another than the default.
    pub(crate) fn layout(&self, named: DiskLayout) -> DiskLayout {
        let disk = |path: &Path| path.metadata().ok().map(|found| found.dev());
        let is_with_node = |path: &Option<PathBuf>| path.as_deref().map(|path| disk(path) == disk(&self.nodefs));
        match (named, is_with_node(&self.imagefs), is_with_node(&self.containerfs)) {
            (DiskLayout::Single, Some(false), Some(true)) => DiskLayout::SplitImageFs,
            (DiskLayout::Single, Some(false), _) => DiskLayout::SeparateImageFs,
            _ => named,
        }
    }

    /// `None` for the pods' share of memory, on a machine that has no pods.
    pub(crate) fn read(&self, signal: Signal, layout: DiskLayout) -> io::Result<Option<Reading>> {
        match (signal, signal.filesystem()) {
            (_, Some(filesystem)) => disk(self.folder(filesystem, layout), signal.shortage()).map(Some),
            (Signal::PidAvailable, _) => self.pids().map(Some),
            (Signal::MemoryAvailable, _) => self.memory().map(Some),
            _ => Ok(self.pods_memory()),
        }
    }

    fn folder(&self, filesystem: Filesystem, layout: DiskLayout) -> &Path {
        match filesystem {
            Filesystem::Node => &self.nodefs,
            Filesystem::Image => self.imagefs.as_ref().unwrap_or(&self.nodefs),
            Filesystem::Container => {
                self.containerfs.as_deref().unwrap_or(self.folder(layout.container_home(), layout))
            }
        }
    }

    fn memory_capacity(&self) -> io::Result<i64> {
        read(&self.proc.join("meminfo"), |text| labelled(text, "MemTotal:")?.checked_mul(1024))
    }

    fn memory(&self) -> io::Result<Reading> {
        let (capacity, cgroups) = (self.memory_capacity()?, Cgroups::at(&self.cgroup));
        Ok(left(capacity, cgroups.working_set(Path::new(""))?))
    }

    fn pods_memory(&self) -> Option<Reading> {
        let cgroups = Cgroups::at(&self.cgroup);
        let pods = cgroups.of_all_pods()?;
        let capacity = self.memory_capacity().ok()?.min(cgroups.memory_limit(&pods).unwrap_or(i64::MAX));
        Some(left(capacity, cgroups.working_set(&pods).ok()?))
    }

    fn pids(&self) -> io::Result<Reading> {
        let limit = |name| number(&self.proc.join("sys/kernel").join(name));
        let capacity = limit("pid_max")?.min(limit("threads-max").unwrap_or(i64::MAX));
        let tasks = |text: &str| text.split_once('/')?.1.split_whitespace().next()?.parse().ok();
        Ok(left(capacity, read(&self.proc.join("loadavg"), tasks)?))
    }
}

fn left(capacity: i64, used: i64) -> Reading {
    Reading { available: capacity.saturating_sub(used).max(0), capacity }
}

fn disk(path: &Path, shortage: Shortage) -> io::Result<Reading> {
    let found = rustix::fs::statvfs(path).map_err(|error| about(path, &error))?;
    let amounts = match shortage {
        Shortage::Inodes => [found.f_ffree, found.f_files],
        _ => [found.f_bavail, found.f_blocks].map(|blocks| blocks.saturating_mul(found.f_frsize)),
    };
    let [available, capacity] = amounts.map(|amount| amount.try_into().unwrap_or(i64::MAX));
    Ok(Reading { available, capacity })
}

pub(super) fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Option<T>) -> io::Result<T> {
    let text = std::fs::read_to_string(path).map_err(|error| about(path, &error))?;
    parse(&text).ok_or_else(|| about(path, &"it is not as Linux writes it"))
}

pub(super) fn number(path: &Path) -> io::Result<i64> {
    read(path, |text| text.trim().parse().ok())
}

/// The number on the line that starts with this word.
pub(super) fn labelled(text: &str, label: &str) -> Option<i64> {
    let mut lines = text.lines().map(str::split_whitespace);
    lines.find_map(|mut words| words.next().filter(|first| *first == label).and(words.next()))?.parse().ok()
}

fn about(path: &Path, error: &dyn std::fmt::Display) -> io::Error {
    io::Error::other(format!("{}: {error}", path.display()))
}
