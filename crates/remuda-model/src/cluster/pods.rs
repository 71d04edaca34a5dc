//! The cluster's pods.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Cluster, CohortId, Member};
use crate::{Cause, Change, Finalizers, Leaving, NodeId, Pod, PodChange, PodEvent, PodId, PodKey, Span, Sym, Time};

#[derive(Clone, Debug)]
pub(super) struct PodRow {
    pod: Pod,
    cohort: CohortId,
    /// Its place among the cohort's members.
    seat: u32,
    host: Option<NodeId>,
}

impl Cluster {
    #[inline]
    pub fn pod(&self, id: PodId) -> Option<&Pod> {
        self.pods.rows.get(id).map(|row| &row.pod)
    }

    pub fn pod_id(&self, key: &PodKey) -> Option<PodId> {
        self.pod_names.get(key).copied()
    }

    pub fn pods(&self) -> impl Iterator<Item = (PodId, &Pod)> {
        self.pods.rows.iter().map(|(id, row)| (id, &row.pod))
    }

    pub fn pod_count(&self) -> usize {
        self.pods.len()
    }

    /// [`Cluster::pods_on`], with the rows.
    pub fn tenants(&self, node: NodeId) -> impl Iterator<Item = (PodId, &Pod)> {
        self.pods_on(node).iter().filter_map(|id| Some((*id, self.pod(*id)?)))
    }

    /// The node that a pod is bound to, unless that Node is gone.
    #[inline]
    pub fn host(&self, pod: PodId) -> Option<NodeId> {
        self.pods.rows.get(pod)?.host
    }

    #[inline]
    pub fn cohort_of(&self, pod: PodId) -> Option<CohortId> {
        self.pods.rows.get(pod).map(|row| row.cohort)
    }

    /// The pods that wait for a scheduler.
    pub fn unbound_pods(&self) -> impl Iterator<Item = (PodId, &Pod)> {
        self.unbound.iter().filter_map(|id| Some((*id, self.pod(*id)?)))
    }

    /// The unbound pods that are nominated to a node.
    pub fn nominated_pods(&self) -> impl Iterator<Item = (PodId, &Pod)> {
        self.nominated.iter().filter_map(|id| Some((*id, self.pod(*id)?)))
    }

    /// Pods bound to a name that no Node has, under that name.
    pub fn stranded_pods(&self) -> impl Iterator<Item = (Sym, &[PodId])> {
        self.stranded.iter().map(|(name, pods)| (*name, pods.as_slice()))
    }

    /// The pods bound to this name, if no Node has it.
    pub fn stranded_on(&self, name: Sym) -> &[PodId] {
        self.stranded.get(&name).map_or(&[], Vec::as_slice)
    }

    /// A pod that already has the name is removed first.
    pub fn add_pod(&mut self, mut pod: Pod) -> PodId {
        let key = pod.key();
        if let Some(namesake) = self.pod_id(&key) {
            self.remove_pod(namesake);
        }
        let cohort = self.cohort_for(&mut pod);
        let host = pod.node.and_then(|name| self.node_id(name));
        let id = self.pods.add(PodRow { pod: pod.clone(), cohort, seat: 0, host });
        self.pod_names.insert(key, id);
        let seat = self.cohorts.join(cohort, Member::of(id, &pod, host), &pod);
        self.move_seat(id, seat);
        self.move_in(id, &pod, host);
        self.update_waiting(id, None, Some(&pod));
        self.note_pod(id, &pod, PodEvent::Added);
        id
    }

    /// The name and namespace cannot be edited.
    pub fn update_pod(&mut self, id: PodId, edit: impl FnOnce(&mut Pod)) {
        let Some(old) = self.pods.rows.get(id).cloned() else { return };
        let mut pod = old.pod.clone();
        edit(&mut pod);
        if pod != old.pod {
            for event in differences(&old.pod, &pod) {
                self.note_pod(id, &pod, event);
            }
            self.replace_pod(id, &old, pod);
        }
    }

    /// Deletes a pod as the API server does: a bound one that has not finished terminates, and any other goes at once,
    /// unless it has finalizers.
    /// `grace` replaces its own grace period. A pod that is terminating already is left as it is.
    pub fn delete_pod(&mut self, id: PodId, cause: Cause, grace: Option<Span>, now: Time) {
        let Some(pod) = self.pod(id) else { return };
        let lingers = pod.node.is_some() && !pod.is_finished();
        let goes_at_once = pod.is_finished() && pod.finalizers.is_empty();
        if !pod.is_terminating() && !goes_at_once {
            let grace = grace.unwrap_or(pod.shape.spec.termination_grace);
            self.update_pod(id, |pod| pod.leaving = Some(Arc::new(Leaving { since: now, grace, cause })));
        }
        // A grace period of zero, even the pod's own, does not wait for the kubelet.
        if !lingers || self.pod(id).and_then(|pod| pod.leaving.as_ref()).is_some_and(|told| told.grace <= Span::ZERO) {
            self.release_pod(id);
        }
    }

    /// Ends the grace period of a pod that is terminating. It goes at once, or when its finalizers are lifted.
    pub fn release_pod(&mut self, id: PodId) {
        if self.pod(id).is_some_and(|pod| pod.finalizers.is_empty()) {
            self.remove_pod(id);
        } else {
            self.update_pod(id, |pod| pod.finalizers.are_awaited = true);
        }
    }

    /// A pod that waited only for them goes with the last.
    pub fn edit_finalizers(&mut self, id: PodId, edit: impl FnOnce(&mut Finalizers)) {
        self.update_pod(id, |pod| edit(&mut pod.finalizers));
        if self.pod(id).is_some_and(|pod| pod.finalizers.are_awaited) {
            self.release_pod(id);
        }
    }

    /// Takes the object away at once, whatever its finalizers.
    pub fn remove_pod(&mut self, id: PodId) {
        let Some(row) = self.pods.remove(id) else { return };
        self.pod_names.remove(&row.pod.key());
        self.leave_cohort(&row);
        self.move_out(id, &row.pod, row.host);
        self.update_waiting(id, Some(&row.pod), None);
        self.note_pod(id, &row.pod, PodEvent::Removed(Box::new(row.pod.clone())));
    }

    /// Looks again for the node that a pod is bound to.
    pub(super) fn rehouse(&mut self, id: PodId) {
        if let Some(row) = self.pods.rows.get(id).cloned() {
            self.replace_pod(id, &row, row.pod.clone());
        }
    }

    fn replace_pod(&mut self, id: PodId, old: &PodRow, mut pod: Pod) {
        let host = pod.node.and_then(|name| self.node_id(name));
        let member = Member::of(id, &pod, host);
        let regrouped = (&pod.shape, pod.owner) != (&old.pod.shape, old.pod.owner);
        let (cohort, seat) = if regrouped {
            self.leave_cohort(old);
            let cohort = self.cohort_for(&mut pod);
            (cohort, self.cohorts.join(cohort, member, &pod))
        } else {
            self.cohorts.update(old.cohort, old.seat, member, &old.pod, &pod);
            (old.cohort, old.seat)
        };
        if regrouped || (host, pod.node, pod.is_finished()) != (old.host, old.pod.node, old.pod.is_finished()) {
            self.move_out(id, &old.pod, old.host);
            self.move_in(id, &pod, host);
        }
        self.update_waiting(id, Some(&old.pod), Some(&pod));
        self.pods.rows.insert(id, PodRow { pod, cohort, seat, host });
    }

    /// Also swaps the pod's shape for the cohort's equal one, so that only one is kept.
    fn cohort_for(&mut self, pod: &mut Pod) -> CohortId {
        let (id, is_new) = self.cohorts.find_or_add(pod);
        if is_new {
            self.edit_row(pod.owner, |owner| owner.cohorts.push(id));
        } else if let Some(cohort) = self.cohorts.get(id).filter(|cohort| !Arc::ptr_eq(&cohort.shape, &pod.shape)) {
            pod.shape = cohort.shape.clone();
        }
        id
    }

    fn leave_cohort(&mut self, row: &PodRow) {
        if let Some(moved) = self.cohorts.leave(row.cohort, row.seat, &row.pod) {
            self.move_seat(moved, row.seat);
        }
        if self.cohorts.get(row.cohort).is_none() {
            self.edit_row(row.pod.owner, |owner| owner.cohorts.retain(|id| *id != row.cohort));
        }
    }

    fn move_seat(&mut self, id: PodId, seat: u32) {
        if let Some(row) = self.pods.rows.get_mut(id) {
            row.seat = seat;
        }
    }

    fn move_in(&mut self, id: PodId, pod: &Pod, host: Option<NodeId>) {
        match (host, pod.node) {
            (Some(host), _) => {
                Arc::make_mut(self.tenancies.get_or_insert_with(host, Arc::default)).pods.push(id);
                if !pod.is_finished() {
                    self.charge(host, &pod.shape, 1);
                }
            }
            (None, Some(name)) => self.stranded.entry(name).or_default().push(id),
            (None, None) => {}
        }
    }

    fn move_out(&mut self, id: PodId, pod: &Pod, host: Option<NodeId>) {
        match (host, pod.node) {
            (Some(host), _) => {
                Arc::make_mut(self.tenancies.get_or_insert_with(host, Arc::default)).pods.retain(|held| *held != id);
                if !pod.is_finished() {
                    self.charge(host, &pod.shape, -1);
                }
            }
            (None, Some(name)) => {
                let pods = self.stranded.entry(name).or_default();
                pods.retain(|held| *held != id);
                if pods.is_empty() {
                    self.stranded.remove(&name);
                }
            }
            (None, None) => {}
        }
    }

    fn update_waiting(&mut self, id: PodId, old: Option<&Pod>, new: Option<&Pod>) {
        let is_nominated = |pod: &Pod| pod.is_unbound() && pod.nominated.is_some();
        let sets = [
            (&mut self.unbound, old.is_some_and(Pod::is_unbound), new.is_some_and(Pod::is_unbound)),
            (&mut self.nominated, old.is_some_and(is_nominated), new.is_some_and(is_nominated)),
        ];
        for (set, was, is) in sets {
            match (was, is) {
                (false, true) => set.insert(id),
                (true, false) => set.remove(&id),
                _ => None,
            };
        }
    }

    pub(super) fn note_pod(&mut self, id: PodId, pod: &Pod, what: PodEvent) {
        let (name, shape) = (pod.name.clone(), pod.shape.clone());
        self.changes.push(Change::Pod(PodChange { id, name, shape, owner: pod.owner, node: pod.node, what }));
    }
}

fn differences(old: &Pod, new: &Pod) -> SmallVec<[PodEvent; 2]> {
    let mut events = SmallVec::new();
    if (&old.shape, old.owner, old.gated) != (&new.shape, new.owner, new.gated)
        || old.node.is_some() && old.node != new.node
    {
        events.push(PodEvent::Edited(old.owner));
    }
    if new.node.is_some() && new.node != old.node {
        events.push(PodEvent::Bound);
    }
    if let Some(node) = old.nominated.filter(|node| new.nominated != Some(*node) && new.node != Some(*node)) {
        events.push(PodEvent::Unnominated(node));
    }
    if new.unschedulable && !old.unschedulable {
        events.push(PodEvent::Unschedulable);
    }
    if let Some(leaving) = new.leaving.as_ref().filter(|_| old.leaving.is_none()) {
        events.push(PodEvent::Leaving(leaving.clone()));
    }
    if new.ready != old.ready {
        events.push(if new.ready { PodEvent::Ready } else { PodEvent::NotReady });
    }
    if new.is_finished() && !old.is_finished() {
        events.push(PodEvent::Finished(new.phase));
    }
    if events.is_empty() {
        events.push(PodEvent::Status);
    }
    events
}
