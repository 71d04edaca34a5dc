//! The cluster's workloads, and who owns what.

use std::ops::Deref;
use std::sync::Arc;

use super::{Cluster, Cohort, CohortId, Tally};
use crate::{Change, Pod, PodId, Rules, Workload, WorkloadId, WorkloadKey};

/// Owners that name each other in a ring are followed only this far.
const DEEPEST_OWNER: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct WorkloadRow {
    workload: Workload,
    children: Vec<WorkloadId>,
    pub(super) cohorts: Vec<CohortId>,
}

struct HeldWorkload(Arc<WorkloadRow>);

impl Deref for HeldWorkload {
    type Target = Workload;

    #[inline]
    fn deref(&self) -> &Workload {
        &self.0.workload
    }
}

impl Cluster {
    #[inline]
    pub fn workload(&self, id: WorkloadId) -> Option<&Workload> {
        self.workloads.rows.get(id).map(|row| &row.workload)
    }

    /// It stays as it is now while the cluster changes, and costs no copy.
    pub fn held_workload(&self, id: WorkloadId) -> Option<impl Deref<Target = Workload> + use<>> {
        self.workloads.rows.get(id).cloned().map(HeldWorkload)
    }

    pub fn workload_id(&self, key: &WorkloadKey) -> Option<WorkloadId> {
        self.workload_keys.get(key).copied()
    }

    /// As people write it, with its kind in any case.
    pub fn workload_called(&self, wanted: WorkloadKey) -> Option<WorkloadId> {
        let is_it = |key: WorkloadKey| {
            (key.namespace, key.name) == (wanted.namespace, wanted.name) && key.kind.eq_ignore_ascii_case(&wanted.kind)
        };
        self.workload_id(&wanted)
            .or_else(|| self.workloads().find(|(_, workload)| is_it(workload.key)).map(|(id, _)| id))
    }

    /// At every level: Deployments, their ReplicaSets, and the workloads of lone pods.
    pub fn workloads(&self) -> impl Iterator<Item = (WorkloadId, &Workload)> {
        self.workloads.rows.iter().map(|(id, row)| (id, &row.workload))
    }

    pub fn daemon_sets(&self) -> impl Iterator<Item = (WorkloadId, &Workload)> {
        self.daemon_sets.iter().filter_map(|id| Some((*id, self.workload(*id)?)))
    }

    /// The rules of a pod's own controller. Those of a bare pod, if that is gone.
    #[inline]
    pub fn rules_of(&self, pod: &Pod) -> &Rules {
        self.workload(pod.owner).map_or(&Rules::Bare, |owner| &owner.rules)
    }

    /// The topmost owner, which may be the workload itself.
    pub fn top_owner(&self, id: WorkloadId) -> WorkloadId {
        let above = |id: &WorkloadId| self.workload(*id)?.owner.filter(|owner| self.workload(*owner).is_some());
        std::iter::successors(Some(id), above).take(DEEPEST_OWNER).last().unwrap_or(id)
    }

    /// Whether a Deployment decides how many pods it has.
    pub fn is_scaled_from_above(&self, workload: &Workload) -> bool {
        let owner = workload.owner.and_then(|id| self.workload(id));
        owner.is_some_and(|owner| matches!(owner.rules, Rules::Deployment { .. }))
    }

    pub fn children(&self, id: WorkloadId) -> &[WorkloadId] {
        self.workloads.rows.get(id).map_or(&[], |row| &row.children)
    }

    /// A workload, and all that it owns directly or not.
    pub fn family(&self, id: WorkloadId) -> Vec<WorkloadId> {
        let (mut family, mut next) = (Vec::with_capacity(4), 0);
        family.push(id);
        while let Some(parent) = family.get(next) {
            family.extend(self.children(*parent).iter().filter(|child| **child != id));
            next += 1;
        }
        family
    }

    /// The cohorts that it owns directly.
    pub fn cohorts_of(&self, id: WorkloadId) -> impl Iterator<Item = &Cohort> {
        self.workloads.rows.get(id).into_iter().flat_map(|row| &row.cohorts).filter_map(|cohort| self.cohort(*cohort))
    }

    /// The pods that it owns directly.
    pub fn pods_of(&self, id: WorkloadId) -> impl Iterator<Item = (PodId, &Pod)> {
        let members = self.cohorts_of(id).flat_map(|cohort| &cohort.members);
        members.filter_map(|member| Some((member.pod, self.pod(member.pod)?)))
    }

    /// Counts the pods that it owns directly, without visiting them.
    pub fn tally(&self, id: WorkloadId) -> Tally {
        let mut tally = Tally::default();
        self.cohorts_of(id).for_each(|cohort| tally += cohort.tally);
        tally
    }

    /// Whether an owner is known only from its pods though others of its kind and namespace were seen, so that it was
    /// not merely left out of an export.
    pub fn is_missing(&self, id: WorkloadId) -> bool {
        let is_implied = |id| self.workload(id).is_none_or(|owner| owner.implied);
        let is_listed = |key: WorkloadKey| self.kinds_seen.contains(&(key.namespace, key.kind));
        self.workload(id).is_none_or(|owner| owner.implied && is_listed(owner.key) && is_implied(self.top_owner(id)))
    }

    /// Adds a workload, or replaces the one with its key.
    pub fn set_workload(&mut self, workload: Workload) -> WorkloadId {
        if let Some(id) = self.workload_id(&workload.key) {
            self.update_workload(id, |held| *held = workload);
            return id;
        }
        let row = WorkloadRow { workload: workload.clone(), children: Vec::new(), cohorts: Vec::new() };
        let id = self.workloads.add(Arc::new(row));
        self.workload_keys.insert(workload.key, id);
        self.link(id, None, Some(&workload));
        id
    }

    /// The key cannot be edited.
    pub fn update_workload(&mut self, id: WorkloadId, edit: impl FnOnce(&mut Workload)) {
        let Some(old) = self.workload(id).cloned() else { return };
        let mut new = old.clone();
        edit(&mut new);
        new.key = old.key;
        if new != old {
            self.link(id, Some(&old), Some(&new));
            self.edit_row(id, |row| row.workload = new);
        }
    }

    /// Takes only this row away. Its pods and children are left without an owner, so deal with them first.
    pub fn remove_workload(&mut self, id: WorkloadId) {
        if let Some(row) = self.workloads.remove(id) {
            self.workload_keys.remove(&row.workload.key);
            self.link(id, Some(&row.workload), None);
        }
    }

    pub(super) fn edit_row(&mut self, id: WorkloadId, edit: impl FnOnce(&mut WorkloadRow)) {
        if let Some(row) = self.workloads.rows.get_mut(id) {
            edit(Arc::make_mut(row));
        }
    }

    fn link(&mut self, id: WorkloadId, old: Option<&Workload>, new: Option<&Workload>) {
        let (was, is) = (old.and_then(|old| old.owner), new.and_then(|new| new.owner));
        if was != is {
            if let Some(owner) = was {
                self.edit_row(owner, |row| row.children.retain(|child| *child != id));
            }
            if let Some(owner) = is {
                self.edit_row(owner, |row| row.children.push(id));
            }
        }
        if new.is_some_and(|new| matches!(new.rules, Rules::DaemonSet { .. })) {
            self.daemon_sets.insert(id);
        } else {
            self.daemon_sets.remove(&id);
        }
        let kind = new.filter(|new| !new.implied).map(|new| (new.key.namespace, new.key.kind));
        if let Some(kind) = kind.filter(|kind| !self.kinds_seen.contains(kind)) {
            self.kinds_seen.insert(kind);
        }
        self.changes.push(Change::Workload(id));
    }
}
