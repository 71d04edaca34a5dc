//! The Deployment controller. It only sizes ReplicaSets, and they see to the pods.

mod progress;
mod sizes;

use std::sync::Arc;

use remuda_model::{Requirement, Rolling, Rules, Span, Template, Workload, WorkloadId, WorkloadKey, names};

use self::progress::Progress;
use self::sizes::{Goal, Set, Sets};
use super::revision::hash_label;
use super::visit::Visit;
use super::{adoption, replica_set};

#[derive(Clone, Debug, Default)]
pub(super) struct Deployment {
    /// The ReplicaSet of its template.
    pub(super) current: Option<WorkloadId>,
    /// What its ReplicaSets were last sized for. Kubernetes keeps this in their annotations.
    sized_for: Option<Goal>,
    /// Only while a rollout is under way.
    progress: Option<Progress>,
}

impl Deployment {
    pub(super) fn meet(visit: &mut Visit) -> Deployment {
        adoption::on_creation(visit);
        Deployment::default()
    }

    pub(super) fn reconcile(&mut self, visit: &mut Visit, rolling: Option<Rolling>, paused: bool, deadline: Span) {
        let goal = Goal::new(visit.workload.replicas, rolling);
        let before = self.sized_for.replace(goal).unwrap_or(goal);
        let mut sets = self.read_sets(visit);
        if paused || before.replicas != goal.replicas {
            sets.scale(goal, before);
            write_sets(visit, &sets);
            sets = self.read_sets(visit);
        }
        if paused {
            self.current = sets.current().map(|set| set.id);
            if let Some(progress) = &mut self.progress {
                progress.since = None;
            }
            return;
        }
        if rolling.is_some() || sets.old_pods_are_gone(visit.cluster()) {
            self.ensure_current(visit, &mut sets);
        }
        match rolling {
            Some(_) => sets.roll(goal),
            None => sets.recreate(goal, visit.cluster()),
        }
        write_sets(visit, &sets);
        self.current = sets.current().map(|set| set.id);
        self.progress = progress::track(self.progress.take(), visit, &sets, deadline);
    }

    fn read_sets(&self, visit: &mut Visit) -> Sets {
        let cluster = visit.cluster();
        let rows = cluster.children(visit.id).iter().filter_map(|id| Some((*id, cluster.workload(*id)?)));
        let mut rows: smallvec::SmallVec<[_; 4]> = rows.collect();
        rows.sort_by_key(|(_, row)| (row.created, row.key.name));
        let fingerprint = visit.workload.template.fingerprint;
        let current = rows.iter().position(|(_, row)| row.template.fingerprint == fingerprint);
        let mut sets = Sets { all: rows.iter().map(|(id, row)| Set::new(*id, row, cluster)).collect(), current };
        drop(rows);
        // Availability costs a look at each pod, and matters only during a rollout.
        if visit.workload.min_ready > Span::ZERO && (self.progress.is_some() || sets.has_old_replicas()) {
            sets.all.iter_mut().for_each(|set| set.available = count_available(visit, set.id));
        }
        sets
    }

    fn ensure_current(&mut self, visit: &mut Visit, sets: &mut Sets) {
        if sets.current.is_none() {
            let row = new_replica_set(visit);
            let id = visit.tick.cluster.set_workload(row);
            sets.current = Some(sets.all.len());
            sets.all.push(Set::empty(id));
            self.progress = (!visit.tick.resting).then(Progress::default);
        }
    }
}

fn count_available(visit: &mut Visit, set: WorkloadId) -> u32 {
    let times: Vec<_> = visit.cluster().pods_of(set).filter_map(|(_, pod)| visit.available_at(pod)).collect();
    times.into_iter().filter(|time| visit.reached(*time)).count() as u32
}

/// Each ReplicaSet acts at once, so that the Deployment never plans on counts that are out of date.
fn write_sets(visit: &mut Visit, sets: &Sets) {
    for set in &sets.all {
        let Some(row) = visit.cluster().workload(set.id).filter(|row| row.replicas != set.replicas) else { continue };
        let workload = &Workload { replicas: set.replicas, ..row.clone() };
        visit.tick.cluster.update_workload(set.id, |row| row.replicas = set.replicas);
        if workload.rules == Rules::ReplicaSet {
            replica_set::reconcile(&mut Visit { tick: visit.tick, common: visit.common, id: set.id, workload });
        }
    }
}

fn new_replica_set(visit: &Visit) -> Workload {
    let (cluster, deployment) = (visit.cluster(), visit.workload);
    let mut number = deployment.template.fingerprint;
    let (key, hash) = loop {
        let hash = hash_label(number);
        let name = format!("{}-{hash}", deployment.key.name).into();
        let key = WorkloadKey { kind: "ReplicaSet".into(), name, ..deployment.key };
        if cluster.workload_id(&key).is_none() {
            break (key, hash);
        }
        number = number.wrapping_add(1);
    };
    let labels = deployment.template.labels.with(names::POD_TEMPLATE_HASH, hash.as_str());
    let mut selector = deployment.selector.clone();
    selector.0.push(Requirement::equals(names::POD_TEMPLATE_HASH, hash));
    let siblings = cluster.children(visit.id).iter().filter_map(|id| cluster.workload(*id));
    Workload {
        owner: Some(visit.id),
        labels: labels.clone(),
        replicas: 0,
        selector,
        template: Arc::new(Template { labels, ..Template::clone(&deployment.template) }),
        min_ready: deployment.min_ready,
        recorded_startup: siblings.chain([deployment]).filter_map(|row| row.recorded_startup).next_back(),
        ..Workload::new(key, Rules::ReplicaSet, visit.now())
    }
}
