//! Stand-ins for the workload controllers of kube-controller-manager, one file for each.

mod adoption;
mod agenda;
mod batch;
mod daemon_set;
mod deployment;
mod finalizers;
mod job;
mod like_for_like;
mod replica_set;
mod requeue;
mod revision;
mod stateful_set;
mod static_pod;
mod throttle;
mod trouble;
mod ttl;
mod visit;

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use remuda_engine::admission;
use remuda_model::{Cause, Cluster, Deadlines, IdMap, Phase, Rng, Rules, Sym, Time, Workload, WorkloadId};

use self::finalizers::Lifter;
pub(crate) use self::finalizers::holds_its_place;
pub use self::trouble::Trouble;

use self::agenda::Errand;
use self::daemon_set::DaemonSet;
use self::deployment::Deployment;
use self::job::Job;
use self::like_for_like::LikeForLike;
use self::stateful_set::StatefulSet;
use self::static_pod::Mirrors;
use self::throttle::Throttle;
use self::visit::Visit;
use crate::{Lull, Part, Tick};

#[derive(Clone, Debug)]
pub(crate) struct Workloads {
    common: Common,
    deployments: IdMap<Workload, Deployment>,
    stateful_sets: IdMap<Workload, Arc<StatefulSet>>,
    daemon_sets: IdMap<Workload, Arc<DaemonSet>>,
    jobs: IdMap<Workload, Arc<Job>>,
    unknown_owners: IdMap<Workload, Arc<LikeForLike>>,
    mirrors: Mirrors,
    lifter: Lifter,
    scope: Option<OrdSet<WorkloadId>>,
    /// Workloads may have been passed over, so the next step looks at them all.
    stale: bool,
}

/// What is kept for workloads of every kind.
#[derive(Clone, Debug)]
struct Common {
    names: Rng,
    timers: Deadlines<WorkloadId>,
    throttles: IdMap<Workload, Throttle>,
    admitted: IdMap<Workload, batch::Admitted>,
    troubles: OrdMap<WorkloadId, Trouble>,
    requeues: OrdMap<WorkloadId, requeue::Requeue>,
    /// The names of the pods that were made at time 0 itself, if `minReadySeconds` applies to them.
    made_at_origin: OrdSet<Arc<str>>,
    /// Only then does a finished Job expire, or a new Deployment, StatefulSet or DaemonSet adopt orphans.
    is_served: bool,
}

impl Part for Workloads {
    fn step(&mut self, tick: &mut Tick) {
        let everything = std::mem::take(&mut self.stale) || tick.resync;
        let agenda = agenda::draw_up(&mut self.common, tick, everything);
        for (id, errand) in &agenda.errands {
            self.reconcile(tick, *id, errand, &agenda.nodes);
        }
        let Common { requeues, troubles, .. } = &mut self.common;
        for id in agenda.errands.keys().filter(|id| !troubles.contains_key(*id)) {
            if requeues.contains_key(id) {
                requeues.remove(id);
            }
        }
        self.mirrors.restore(tick);
        self.lifter.step(tick);
    }

    fn next_wake(&self) -> Option<Time> {
        [self.common.timers.earliest(), self.mirrors.next_wake()].into_iter().flatten().min()
    }

    /// The record tells which workloads wait for a timer of their own.
    fn has_plans(&self, _: &Lull) -> bool {
        false
    }
}

impl Workloads {
    pub(crate) fn new(seed: u64) -> Workloads {
        Workloads {
            common: Common {
                names: Rng::new(seed, "pod names"),
                timers: Deadlines::default(),
                throttles: IdMap::default(),
                admitted: IdMap::default(),
                troubles: OrdMap::new(),
                requeues: OrdMap::new(),
                made_at_origin: OrdSet::new(),
                is_served: false,
            },
            deployments: IdMap::default(),
            stateful_sets: IdMap::default(),
            daemon_sets: IdMap::default(),
            jobs: IdMap::default(),
            unknown_owners: IdMap::default(),
            mirrors: Mirrors::default(),
            lifter: Lifter::default(),
            scope: None,
            stale: true,
        }
    }

    /// From now on the cluster has clients.
    pub(crate) fn serve(&mut self, now: Time) {
        self.common.is_served = true;
        for (id, _) in self.jobs.iter() {
            self.common.timers.set(id, now);
        }
    }

    /// A controller manager that starts looks at every workload at once.
    pub(crate) fn restart(&mut self, now: Time) {
        for id in std::mem::take(&mut self.common.requeues).keys() {
            self.common.timers.set(*id, now);
        }
    }

    /// How many pods a topmost owner wants just now.
    pub(crate) fn desired(&self, cluster: &Cluster, id: WorkloadId) -> u32 {
        if cluster.workload(id).is_some_and(|workload| workload.rules == Rules::Passive) {
            let owned = cluster.children(id).iter().map(|child| self.own_desired(cluster, *child));
            return owned.fold(0, u32::saturating_add);
        }
        self.own_desired(cluster, id)
    }

    /// Reconciles only these workloads and what they own, or all of them again.
    pub(crate) fn limit_to(&mut self, only: Option<&[WorkloadId]>) {
        self.scope = only.map(|ids| ids.iter().copied().collect());
        self.stale = true;
    }

    /// A Deployment's trouble includes that of its ReplicaSets.
    pub(crate) fn trouble(&self, id: WorkloadId) -> Option<Trouble> {
        let below = self.deployments.get(id).and_then(|deployment| deployment.current);
        below.into_iter().chain([id]).find_map(|id| self.common.troubles.get(&id)).cloned()
    }

    pub(crate) fn latest_revision(&self, id: WorkloadId) -> Option<Sym> {
        let of_daemons = || self.daemon_sets.get(id).map(|set| &set.revisions);
        let revisions = self.stateful_sets.get(id).map(|set| &set.revisions).or_else(of_daemons)?;
        revisions.latest.labels.get(revision::REVISION_LABEL)
    }

    pub(crate) fn note_drain(&self, tick: &mut Tick, node: Sym) {
        self.lifter.note_drain(tick, node);
    }

    /// The workload is in a loop, so at least a second must pass between its replacements.
    pub(crate) fn slow_down(&mut self, id: WorkloadId) {
        self.common.throttles.get_or_insert_with(id, Throttle::default).is_slow = true;
    }

    fn own_desired(&self, cluster: &Cluster, id: WorkloadId) -> u32 {
        let Some(workload) = cluster.workload(id) else { return 0 };
        match &workload.rules {
            Rules::DaemonSet { .. } => {
                daemon_set::desired(self.daemon_sets.get(id).map(Arc::as_ref), cluster, workload)
            }
            Rules::Job(rules) => job::desired(cluster, id, workload, rules),
            Rules::Bare => u32::from(cluster.pods_of(id).all(|(_, pod)| pod.phase != Phase::Succeeded)),
            Rules::Static => u32::from(self.mirrors.has_node(cluster, id)),
            Rules::Passive => 0,
            _ => workload.replicas,
        }
    }

    fn reconcile(&mut self, tick: &mut Tick, id: WorkloadId, errand: &Errand, nodes: &[Sym]) {
        self.common.timers.cancel(id);
        let Some(workload) = tick.cluster.held_workload(id) else { return self.forget(id) };
        let in_scope = self.covers(tick.cluster, id, &workload);
        let visit = &mut Visit { tick, common: &mut self.common, id, workload: &workload };
        // What is known of a workload is noted at first sight, in scope or not, before any step can edit it.
        match &workload.rules {
            Rules::Deployment { rolling, paused, progress_deadline } => {
                let deployment = self.deployments.get_or_insert_with(id, || Deployment::meet(visit));
                if in_scope {
                    deployment.reconcile(visit, *rolling, *paused, *progress_deadline);
                }
            }
            Rules::StatefulSet(rules) => {
                let set = self.stateful_sets.get_or_insert_with(id, || Arc::new(StatefulSet::meet(visit)));
                if in_scope {
                    Arc::make_mut(set).reconcile(visit, rules, errand);
                }
            }
            Rules::DaemonSet { rolling } => {
                let set = self.daemon_sets.get_or_insert_with(id, || Arc::new(DaemonSet::meet(visit)));
                if in_scope {
                    Arc::make_mut(set).reconcile(visit, *rolling, errand, nodes);
                }
            }
            Rules::Job(rules) => {
                let job = self.jobs.get_or_insert_with(id, || Arc::new(Job::meet(visit, rules)));
                if in_scope {
                    Arc::make_mut(job).reconcile(visit, rules.clone(), errand);
                    ttl::expire(visit, rules);
                }
            }
            Rules::LikeForLike { keeps_names } => {
                let meet = || Arc::new(LikeForLike::meet(visit, *keeps_names));
                let owner = self.unknown_owners.get_or_insert_with(id, meet);
                if in_scope {
                    Arc::make_mut(owner).reconcile(visit, *keeps_names, errand);
                }
            }
            Rules::ReplicaSet if in_scope => {
                adoption::claim_pods(visit, errand);
                replica_set::reconcile(visit);
            }
            Rules::Static => self.mirrors.notice(errand, visit.now()),
            Rules::ReplicaSet | Rules::Passive | Rules::Bare => {}
        }
    }

    fn covers(&self, cluster: &Cluster, id: WorkloadId, workload: &Workload) -> bool {
        let family = || [Some(id), workload.owner, Some(cluster.top_owner(id))].into_iter().flatten();
        self.scope.as_ref().is_none_or(|scope| family().any(|id| scope.contains(&id)))
    }

    fn forget(&mut self, id: WorkloadId) {
        self.common.throttles.remove(id);
        self.common.admitted.remove(id);
        self.common.troubles.remove(&id);
        self.deployments.remove(id);
        self.stateful_sets.remove(id);
        self.daemon_sets.remove(id);
        self.jobs.remove(id);
        self.unknown_owners.remove(id);
    }
}

/// Deletes a workload, and in the background all that it owns, as `kubectl delete` does.
pub(crate) fn delete(tick: &mut Tick, id: WorkloadId) {
    for member in tick.cluster.family(id).into_iter().rev() {
        for pod in tick.cluster.pods_of(member).map(|(pod, _)| pod).collect::<Vec<_>>() {
            // A pod that may not be deleted outlives its owner.
            let _ = admission::delete(tick.cluster, pod, Cause::Deleted, None, tick.now);
        }
        tick.cluster.remove_workload(member);
    }
}

/// Looking first spares a clone the copy that changing nothing would make.
fn file_under<T: Clone + Ord>(set: &mut OrdSet<T>, item: T, belongs: bool) {
    match (set.contains(&item), belongs) {
        (false, true) => set.insert(item),
        (true, false) => set.remove(&item),
        _ => None,
    };
}
