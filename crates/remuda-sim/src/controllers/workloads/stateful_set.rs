//! The StatefulSet controller.

use std::ops::Range;
use std::sync::Arc;

use imbl::OrdSet;
use remuda_model::{Deadlines, Pod, PodId, PodKey, StatefulRules, Sym, Template};

use super::agenda::Errand;
use super::batch::{self, Batch};
use super::revision::Revisions;
use super::visit::Visit;

const POD_NAME_LABEL: &str = "statefulset.kubernetes.io/pod-name";
const POD_INDEX_LABEL: &str = "apps.kubernetes.io/pod-index";

/// Ordinals are filed by what they need, so that one pod's change costs one look.
#[derive(Clone, Debug, Default)]
pub(super) struct StatefulSet {
    pub(super) revisions: Revisions,
    /// The template that every pod last had. Pods below the partition are made from it.
    settled: Arc<Template>,
    wanted: Range<u32>,
    /// Wanted, and with no pod or a finished one.
    vacant: OrdSet<u32>,
    /// Wanted, and with no available pod.
    unavailable: OrdSet<u32>,
    /// Wanted, and with a pod of an earlier template.
    outdated: OrdSet<u32>,
    /// Not wanted, and with a pod.
    condemned: OrdSet<u32>,
    /// Ready, but not yet for `minReadySeconds`.
    maturing: Deadlines<u32>,
}

impl StatefulSet {
    pub(super) fn meet(visit: &mut Visit) -> StatefulSet {
        super::adoption::on_creation(visit);
        let revisions = Revisions::new(visit, true);
        StatefulSet { settled: revisions.latest.clone(), revisions, ..StatefulSet::default() }
    }

    pub(super) fn reconcile(&mut self, visit: &mut Visit, rules: &StatefulRules, errand: &Errand) {
        let missing = (visit.workload.replicas as usize).saturating_sub(self.wanted.len());
        if missing > 0 && !batch::has_room(visit, missing as u32) {
            return;
        }
        if errand.survey || missing > 0 {
            self.survey(visit, rules);
        }
        let changed = errand.pods.iter().filter_map(|change| ordinal_of(visit, &change.name));
        changed.for_each(|ordinal| self.file(visit, ordinal));
        while let Some(ordinal) = self.maturing.pop_due(visit.now()) {
            self.file(visit, ordinal);
        }
        if self.vacant.is_empty() {
            visit.set_trouble(None);
        }
        if rules.parallel {
            self.scale_at_once(visit, rules);
            self.update(visit, rules);
        } else if !self.scale_in_order(visit, rules) {
            self.update(visit, rules);
        }
        if self.outdated.is_empty() && self.unavailable.is_empty() {
            self.settled = self.revisions.latest.clone();
        }
        if let Some(time) = self.maturing.earliest() {
            visit.wake_at(time);
        }
    }

    fn survey(&mut self, visit: &Visit, rules: &StatefulRules) {
        let (revisions, settled) = (Revisions::new(visit, true), self.settled.clone());
        let wanted = rules.first_ordinal..rules.first_ordinal.saturating_add(visit.workload.replicas);
        *self = StatefulSet { revisions, settled, wanted: wanted.clone(), ..StatefulSet::default() };
        let present = visit.cluster().pods_of(visit.id).filter_map(|(_, pod)| ordinal_of(visit, &pod.name));
        let surplus = present.filter(|ordinal| !wanted.contains(ordinal));
        wanted.clone().chain(surplus).for_each(|ordinal| self.file(visit, ordinal));
    }

    fn file(&mut self, visit: &Visit, ordinal: u32) {
        let pod = own_pod(visit, ordinal).map(|(_, pod)| pod);
        let wanted = self.wanted.contains(&ordinal);
        let files = [
            (&mut self.vacant, wanted && pod.is_none_or(Pod::is_finished)),
            (&mut self.unavailable, wanted && !pod.is_some_and(|pod| visit.is_available(pod))),
            (&mut self.outdated, wanted && pod.is_some_and(|pod| !self.revisions.is_latest(pod))),
            (&mut self.condemned, !wanted && pod.is_some()),
        ];
        files.into_iter().for_each(|(set, belongs)| super::file_under(set, ordinal, belongs));
        match pod.and_then(|pod| visit.available_at(pod)).filter(|time| *time > visit.now()) {
            Some(time) => self.maturing.set(ordinal, time),
            None => self.maturing.cancel(ordinal),
        }
    }

    fn scale_at_once(&mut self, visit: &mut Visit, rules: &StatefulRules) {
        self.fill(visit, rules, self.vacant.iter().copied().collect());
        for ordinal in self.condemned.clone().into_iter().rev() {
            self.delete(visit, ordinal);
        }
    }

    /// Acts on, or waits for, one pod. Returns whether there was such a pod.
    fn scale_in_order(&mut self, visit: &mut Visit, rules: &StatefulRules) -> bool {
        if let Some(lowest) = self.unavailable.get_min().copied() {
            self.fill(visit, rules, if self.vacant.contains(&lowest) { vec![lowest] } else { Vec::new() });
            return true;
        }
        let Some(highest) = self.condemned.get_max().copied() else { return false };
        let is_sick = |ordinal: &u32| own_pod(visit, *ordinal).is_some_and(|(_, pod)| !visit.is_available(pod));
        if !is_sick(&highest) || !self.condemned.range(..highest).any(is_sick) {
            self.delete(visit, highest);
        }
        true
    }

    /// One pod at a time from the top, with Parallel too, and only while every pod above it is available.
    fn update(&mut self, visit: &mut Visit, rules: &StatefulRules) {
        if let Some(highest) = self.outdated.get_max().copied()
            && rules.partition.is_some()
            && !is_held_back(rules, highest)
            && self.unavailable.get_max().is_none_or(|unavailable| *unavailable <= highest)
        {
            self.delete(visit, highest);
        }
    }

    fn fill(&mut self, visit: &mut Visit, rules: &StatefulRules, ordinals: Vec<u32>) {
        let (held, current): (Vec<u32>, Vec<u32>) = ordinals.into_iter().partition(|at| is_held_back(rules, *at));
        for (template, mut ordinals) in [(self.settled.clone(), held), (self.revisions.latest.clone(), current)] {
            // A finished pod makes way. One that is not the set's own keeps the name.
            ordinals.iter().for_each(|ordinal| self.delete(visit, *ordinal));
            ordinals.retain(|ordinal| visit.cluster().pod_id(&key_of(visit, *ordinal)).is_none());
            let Some(batch) = Batch::open(visit, &template, ordinals.len() as u32) else { continue };
            for ordinal in ordinals {
                let name = key_of(visit, ordinal).name;
                let labels = [(POD_NAME_LABEL, Sym::from(&*name)), (POD_INDEX_LABEL, ordinal.to_string().into())];
                let labels = labels.map(|(key, value)| (key.into(), value));
                let Some(pod) = batch.pod(visit, name, &labels, &rules.claim_templates) else { return };
                visit.tick.cluster.add_pod(pod);
                self.file(visit, ordinal);
            }
        }
    }

    fn delete(&mut self, visit: &mut Visit, ordinal: u32) {
        if let Some((id, _)) = own_pod(visit, ordinal) {
            visit.delete(id);
            self.file(visit, ordinal);
        }
    }
}

/// The partition counts from the first ordinal.
fn is_held_back(rules: &StatefulRules, ordinal: u32) -> bool {
    rules.partition.is_some_and(|partition| ordinal < rules.first_ordinal.saturating_add(partition))
}

fn key_of(visit: &Visit, ordinal: u32) -> PodKey {
    let key = visit.workload.key;
    PodKey { namespace: key.namespace, name: format!("{}-{ordinal}", key.name).into() }
}

pub(super) fn ordinal_of(visit: &Visit, pod: &str) -> Option<u32> {
    pod.strip_prefix(visit.workload.key.name.as_str())?.strip_prefix('-')?.parse().ok()
}

fn own_pod<'a>(visit: &'a Visit, ordinal: u32) -> Option<(PodId, &'a Pod)> {
    let id = visit.cluster().pod_id(&key_of(visit, ordinal))?;
    visit.cluster().pod(id).filter(|pod| pod.owner == visit.id).map(|pod| (id, pod))
}
