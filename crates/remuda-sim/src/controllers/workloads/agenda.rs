//! Turns what changed into the workloads to look at.

use std::collections::{BTreeMap, BTreeSet};

use remuda_model::{Change, Cluster, NodeEvent, Pod, PodChange, PodEvent, Rules, Sym, WorkloadId};
use rustc_hash::FxHashSet;

use super::throttle::Throttle;
use super::{Common, batch};
use crate::Tick;

#[derive(Default)]
pub(super) struct Agenda<'a> {
    pub errands: BTreeMap<WorkloadId, Errand<'a>>,
    /// The nodes that came, went, or changed their labels or taints.
    pub nodes: Vec<Sym>,
}

/// Why one workload is looked at. With neither reason, its timer ran out or something that it owns changed.
#[derive(Default)]
pub(super) struct Errand<'a> {
    /// The workload itself may have changed, so what is remembered of it must be worked out again.
    pub survey: bool,
    pub pods: Vec<&'a PodChange>,
}

pub(super) fn draw_up<'a>(common: &mut Common, tick: &mut Tick<'a>, everything: bool) -> Agenda<'a> {
    let mut agenda = Agenda::default();
    if everything {
        let surveys = tick.cluster.workloads().map(|(id, _)| (id, Errand { survey: true, pods: Vec::new() }));
        agenda.errands = surveys.collect();
    }
    // The clock of a sandbox may stand still, so there a controller is told when the cause has gone.
    if common.is_served && tick.changes.iter().any(|change| matches!(change, Change::Policies | Change::Admission(_))) {
        common.requeues.clear();
    }
    for change in tick.changes {
        if let Change::Pod(PodChange { owner: id, .. }) | Change::Workload(id) = change
            && common.requeues.contains_key(id)
            && let Some(requeue) = common.requeues.get_mut(id)
        {
            requeue.prompted = Some(tick.now);
        }
        match change {
            Change::Pod(change) => agenda.note_pod(common, tick, change),
            Change::Workload(id) => agenda.errand(*id).survey = true,
            Change::Node(change) if bears_on_daemons(&change.what) => agenda.nodes.push(change.name),
            Change::Policies => common.troubles.keys().for_each(|id| agenda.errand(*id).survey = true),
            Change::Admission(namespaces) => {
                let is_selected = |namespace| tick.cluster.selects_namespace(namespaces, namespace);
                troubled_in(common, tick.cluster, is_selected).for_each(|id| agenda.errand(id).survey = true);
            }
            _ => {}
        }
    }
    while let Some(id) = common.timers.pop_due(tick.now) {
        agenda.errand(id);
    }
    if !everything {
        agenda.add_adopters(tick.cluster);
    }
    agenda.add_rationed(common, tick);
    agenda.add_daemon_sets(tick.cluster);
    agenda.add_deployments(tick.cluster);
    agenda
}

fn troubled_in(
    common: &Common,
    cluster: &Cluster,
    is_wanted: impl Fn(Sym) -> bool,
) -> impl Iterator<Item = WorkloadId> {
    common.troubles.keys().copied().filter(move |id| cluster.workload(*id).is_none_or(|it| is_wanted(it.key.namespace)))
}

/// The pod as it is now, or as it was when this change removed it.
pub(super) fn last_seen<'a>(cluster: &'a Cluster, change: &'a PodChange) -> Option<&'a Pod> {
    match &change.what {
        PodEvent::Removed(pod) => Some(pod),
        _ => cluster.pod(change.id),
    }
}

fn bears_on_daemons(event: &NodeEvent) -> bool {
    use NodeEvent::*;
    matches!(event, Added | Removed(_) | Labels | TaintAdded(_) | TaintRemoved(_))
}

impl<'a> Agenda<'a> {
    fn errand(&mut self, id: WorkloadId) -> &mut Errand<'a> {
        self.errands.entry(id).or_default()
    }

    fn note_pod(&mut self, common: &mut Common, tick: &mut Tick, change: &'a PodChange) {
        match &change.what {
            PodEvent::Bound | PodEvent::Unschedulable | PodEvent::Unnominated(_) => return,
            PodEvent::Edited(before) => self.errand(*before).survey = true,
            PodEvent::Removed(pod) => batch::drop_ephemeral_claims(tick.cluster, pod),
            _ => {}
        }
        // A kubelet may have refused a new pod already, in a change that is yet to come.
        let new_pod = last_seen(tick.cluster, change).filter(|pod| pod.created == tick.now);
        if let Some(leaving) = new_pod.and_then(|pod| pod.leaving.as_ref()) {
            common.throttles.get_or_insert_with(change.owner, Throttle::default).note_loss(tick, &leaving.cause);
        }
        self.errand(change.owner).pods.push(change);
    }

    /// A bare pod that is new or relabelled may match a ReplicaSet. That is rare enough to look at them all.
    fn add_adopters(&mut self, cluster: &Cluster) {
        let surveyed =
            self.errands.iter().filter(|(_, errand)| errand.survey).filter_map(|(id, _)| cluster.workload(*id));
        let namespaces: BTreeSet<Sym> =
            surveyed.filter(|row| row.rules == Rules::Bare).map(|row| row.key.namespace).collect();
        if !namespaces.is_empty() {
            let sets = cluster.workloads().filter(|(_, row)| row.rules == Rules::ReplicaSet);
            sets.filter(|(_, set)| namespaces.contains(&set.key.namespace))
                .for_each(|(id, _)| self.errand(id).survey = true);
        }
    }

    /// A pod that ends or goes may leave room in a quota.
    fn add_rationed(&mut self, common: &Common, tick: &Tick) {
        let freed = |change: &Change| match change {
            Change::Pod(PodChange { what: PodEvent::Finished(_) | PodEvent::Removed(_), shape, .. }) => {
                Some(shape.namespace)
            }
            _ => None,
        };
        if !tick.cluster.policies().quotas.is_empty() {
            let namespaces: FxHashSet<Sym> = tick.changes.iter().filter_map(freed).collect();
            if !namespaces.is_empty() {
                troubled_in(common, tick.cluster, |it| namespaces.contains(&it)).for_each(|id| _ = self.errand(id));
            }
        }
    }

    fn add_daemon_sets(&mut self, cluster: &Cluster) {
        self.nodes.sort_unstable();
        self.nodes.dedup();
        if !self.nodes.is_empty() {
            for (id, _) in cluster.daemon_sets() {
                self.errand(id);
            }
        }
    }

    fn add_deployments(&mut self, cluster: &Cluster) {
        let owners = self.errands.keys().filter_map(|id| cluster.workload(*id)?.owner);
        let is_deployment = |id: &WorkloadId| {
            cluster.workload(*id).is_some_and(|owner| matches!(owner.rules, Rules::Deployment { .. }))
        };
        for id in owners.filter(is_deployment).collect::<Vec<_>>() {
            self.errand(id);
        }
    }
}
