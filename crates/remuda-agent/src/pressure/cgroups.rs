//! Control groups, in either version. A group is named by its path below the root.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use remuda_engine::pressure::Shortage;

use super::machine::{labelled, number, read};

/// Where the cgroupfs and systemd drivers keep the pods, and the same below kind's `--cgroup-root`.
const PODS: [&str; 4] = ["kubepods", "kubepods.slice", "kubelet/kubepods", "kubelet.slice/kubelet-kubepods.slice"];

pub(super) struct Cgroups {
    is_unified: bool,
    memory: PathBuf,
    pids: PathBuf,
}

impl Cgroups {
    pub(super) fn at(root: &Path) -> Cgroups {
        let is_unified = root.join("cgroup.controllers").exists();
        let [memory, pids] = ["memory", "pids"].map(|name| if is_unified { root.to_owned() } else { root.join(name) });
        Cgroups { is_unified, memory, pids }
    }

    pub(super) fn working_set(&self, group: &Path) -> io::Result<i64> {
        let file = |name| self.memory.join(group).join(name);
        let stat = |label| read(&file("memory.stat"), |text| labelled(text, label));
        let (usage, inactive) = match self.is_unified {
            false => (number(&file("memory.usage_in_bytes"))?, stat("total_inactive_file")?),
            true if file("memory.current").exists() => (number(&file("memory.current"))?, stat("inactive_file")?),
            true => (stat("anon")?.saturating_add(stat("file")?), stat("inactive_file")?),
        };
        Ok(usage.saturating_sub(inactive).max(0))
    }

    pub(super) fn memory_limit(&self, group: &Path) -> Option<i64> {
        let name = if self.is_unified { "memory.max" } else { "memory.limit_in_bytes" };
        number(&self.memory.join(group).join(name)).ok()
    }

    /// Groups know nothing of disk space and inodes.
    pub(super) fn usage(&self, group: &Path, shortage: Shortage) -> Option<i64> {
        match shortage {
            Shortage::Memory => self.working_set(group).ok(),
            Shortage::Pids => number(&self.pids.join(group).join("pids.current")).ok(),
            Shortage::DiskSpace | Shortage::Inodes => None,
        }
    }

    pub(super) fn of_all_pods(&self) -> Option<PathBuf> {
        PODS.into_iter().map(PathBuf::from).find(|group| self.memory.join(group).is_dir())
    }

    /// By UID. Guaranteed pods are right below the group of all, and the others below that of their class.
    pub(super) fn of_each_pod(&self) -> HashMap<String, PathBuf> {
        let upper = self.of_all_pods().map(|all| self.children(&all)).unwrap_or_default();
        let classes = upper.iter().filter(|group| pod_uid(group).is_none());
        let groups = classes.flat_map(|class| self.children(class)).chain(upper.iter().cloned());
        groups.filter_map(|group| Some((pod_uid(&group)?, group))).collect()
    }

    fn children(&self, group: &Path) -> Vec<PathBuf> {
        let Ok(entries) = self.memory.join(group).read_dir() else { return Vec::new() };
        let folders = entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.map(|entry| group.join(entry.file_name())).collect()
    }
}

/// From `pod<uid>`, or from `kubepods-burstable-pod<uid>.slice`, where the dashes of the UID are underscores.
fn pod_uid(group: &Path) -> Option<String> {
    let name = group.file_name()?.to_str()?;
    let uid = name.strip_prefix("pod").or_else(|| Some(name.strip_suffix(".slice")?.rsplit_once("-pod")?.1))?;
    Some(uid.replace('_', "-"))
}
