//! The cluster as the engine sees it, and how what the API server says gets into it.

pub(super) mod freshness;
mod loans;
mod namesakes;
pub(super) mod owners;
pub(super) mod pool_status;
pub(super) mod seen;
#[cfg(test)]
mod stored;
mod taint_times;
pub(super) mod targets;
mod unreadable;
pub(super) mod versions;

use remuda_model::read::{NodeObject, Object, PodObject, UNDATED, date};
use remuda_model::{Cluster, Heartbeat, Key, Pod, PodKey, Pool, Purpose, Sym, Time, WorkloadKey};
use rustc_hash::FxHashMap;

use self::loans::Loans;
pub(crate) use self::namesakes::NamesakeWrites;
use self::namesakes::{Namesakes, PoolObject};
use self::seen::{Row, Seen};
use self::unreadable::Unreadable;
use self::versions::Versions;
use super::machines::labels::OwedLabels;
use super::machines::ownership::Ownership;
use crate::api::{Kind, Subject};

#[derive(Default)]
pub(crate) struct View {
    pub(crate) cluster: Cluster,
    pub(crate) versions: Versions,
    /// By node. `None` unless leases are watched: without them every node would seem silent.
    pub(crate) heartbeats: Option<FxHashMap<Sym, HeartbeatTimes>>,
    /// A dry run stores no status, so the one in the view is all that there is.
    pub(crate) keeps_pool_status: bool,
    /// Only taint eviction needs to know when a taint came.
    pub(crate) dates_taints: bool,
    pub(crate) ownership: Ownership,
    pub(crate) owed_labels: OwedLabels,
    pub(crate) loans: Loans,
    unreadable: Unreadable,
    namesakes: Namesakes,
    /// By pool: its object, and that object's finalizers.
    pool_homes: FxHashMap<Sym, (Subject, Vec<String>)>,
    /// By VolumeAttachment: its node and volume.
    attachments: FxHashMap<Subject, (Sym, Sym)>,
}

/// A node's own clock is not trusted. A heartbeat is any change in the times that it reports, and counts from when
/// that was seen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HeartbeatTimes {
    pub(crate) of_lease: Option<Time>,
    of_status: Option<Time>,
    heard: Time,
}

impl View {
    pub(crate) fn pool_home(&self, pool: Sym) -> Option<&(Subject, Vec<String>)> {
        self.pool_homes.get(&pool)
    }

    /// They count at once, since the next write to the pool depends on them.
    pub(crate) fn note_finalizers(&mut self, subject: &Subject, finalizers: &[String]) {
        if let Some((_, held)) = self.pool_homes.get_mut(&subject.interned().name).filter(|(home, _)| home == subject) {
            *held = finalizers.to_vec();
        }
    }

    /// Faults and heartbeats count at once, even for an object whose other changes are held back.
    pub(crate) fn listen(&mut self, seen: &Seen, now: Time) {
        self.unreadable.note(&mut self.cluster, seen);
        let kind = seen.subject.kind;
        let Some(heartbeats) = self.heartbeats.as_mut().filter(|_| matches!(kind, Kind::Node | Kind::Lease)) else {
            return;
        };
        let name = seen.subject.interned().name;
        if matches!(seen.row, Row::Gone) {
            // A lease may be renewed once more after its Node has gone.
            if kind == Kind::Node || self.versions.uid(&Subject::node(name)).is_none() {
                heartbeats.remove(&name);
            }
            return;
        }
        let times = heartbeats.entry(name).or_insert(HeartbeatTimes { of_lease: None, of_status: None, heard: now });
        let last = if kind == Kind::Lease { &mut times.of_lease } else { &mut times.of_status };
        if std::mem::replace(last, seen.beat) != seen.beat {
            times.heard = now;
            if let Some(id) = self.cluster.node_id(name) {
                self.cluster.update_node(id, |node| node.heartbeat = Heartbeat::Last(now));
            }
        }
    }

    /// Makes the view show just this of the object.
    pub(crate) fn adopt(&mut self, Seen { subject, row, taints_written, loan, .. }: Seen, now: Time) {
        if loan.is_some() || matches!(row, Row::Gone) {
            self.loans.set(&subject, loan);
        }
        match row {
            Row::Object(Object::Pod(given)) => self.adopt_pod(&subject, *given, now),
            Row::Object(Object::Node(given)) => self.adopt_node(&given, taints_written, now),
            Row::Object(Object::Workload(given)) => {
                self.loans.share(&subject, owners::set_workload(&mut self.cluster, *given))
            }
            Row::Object(Object::Attachment(_, ends)) => self.set_attachment(subject, ends),
            Row::Object(other) => self.cluster.store(&other),
            Row::Pool(pool, finalizers) => self.claim_name(PoolObject { subject, pool: *pool, finalizers }),
            Row::Ignored if subject.kind != Kind::AWSNodePool => {}
            Row::Ignored | Row::Gone => self.remove(subject),
        }
    }

    /// Lets a pod that still waits come as a new one, so that the scheduler starts over with it.
    pub(crate) fn forget_if_unbound(&mut self, subject: &Subject) {
        let id = (subject.kind == Kind::Pod).then(|| self.cluster.pod_id(&subject.key)).flatten();
        if id.and_then(|id| self.cluster.pod(id)).is_some_and(Pod::is_unbound) {
            self.remove_pod(&subject.key);
        }
    }

    fn adopt_pod(&mut self, subject: &Subject, mut given: PodObject, now: Time) {
        date(&mut given.pod.created, now);
        if given.pod.ready_changed == UNDATED {
            given.pod.ready_changed = given.pod.created;
        }
        let named = given.owner.filter(|key| !key.is_lone_pod()).and_then(|key| self.cluster.workload_id(&key));
        let owner = named.unwrap_or_else(|| {
            let made = owners::make_owner(&mut self.cluster, &given);
            self.loans.share(subject, made);
            made
        });
        // The API server alone says when a pod is gone, so the view need not foresee what finalizers will do.
        let mut pod = Pod { owner, finalizers: Default::default(), ..given.pod };
        let Some(id) = self.cluster.pod_id(&pod.key()) else {
            self.cluster.add_pod(pod);
            return owners::count_pods(&mut self.cluster, owner);
        };
        let mut old_owner = owner;
        self.cluster.update_pod(id, |held| {
            // Only the view knows why it was told to stop.
            pod.leaving = pod.leaving.take().map(|told| held.leaving.clone().unwrap_or(told));
            old_owner = held.owner;
            *held = pod;
        });
        if old_owner != owner {
            owners::count_pods(&mut self.cluster, owner);
            owners::release(&mut self.cluster, old_owner);
        }
    }

    fn remove_pod(&mut self, key: &PodKey) {
        let found = self.cluster.pod_id(key).and_then(|id| Some((id, self.cluster.pod(id)?.owner)));
        if let Some((id, owner)) = found {
            self.cluster.remove_pod(id);
            owners::release(&mut self.cluster, owner);
        }
    }

    fn adopt_node(&mut self, given: &NodeObject, taints_written: Option<Time>, now: Time) {
        let mut node = given.dated(now);
        if self.dates_taints {
            let held = self.cluster.node_named(node.name);
            taint_times::date(&mut node, held, taints_written, now);
        }
        self.ownership.admit(&self.cluster, &mut node);
        self.owed_labels.assume(&self.cluster, &mut node);
        if let Some(heartbeats) = &self.heartbeats {
            node.heartbeat = Heartbeat::Last(heartbeats.get(&node.name).map_or(now, |times| times.heard));
        }
        self.cluster.set_node(node);
    }

    fn claim_name(&mut self, new: PoolObject) {
        let name = new.pool.name;
        if let Some((subject, finalizers)) = self.pool_home(name).filter(|(home, _)| *home != new.subject).cloned() {
            let holder = self.cluster.pool(name).map(|pool| PoolObject { subject, pool: pool.clone(), finalizers });
            let Some(loser) = holder.filter(|holder| new.rank() < holder.rank()) else {
                return self.namesakes.insert(new);
            };
            self.namesakes.insert(loser);
            self.cluster.remove_pool(name);
        }
        self.namesakes.remove(&new.subject);
        self.adopt_pool(new);
    }

    fn adopt_pool(&mut self, PoolObject { subject, pool: given, finalizers }: PoolObject) {
        self.pool_homes.insert(given.name, (subject, finalizers));
        let Pool { name, deleting, created, .. } = given;
        let held = self.cluster.pool(name).filter(|_| self.keeps_pool_status);
        let status = held.unwrap_or(&given).status.clone();
        self.cluster.apply_pool(given, created);
        self.cluster.update_pool(name, |pool| (pool.status, pool.deleting) = (status, deleting));
    }

    fn set_attachment(&mut self, subject: Subject, ends: Option<(Sym, Sym)>) {
        let old = self.attachments.remove(&subject);
        if let Some(ends) = ends {
            self.attachments.insert(subject, ends);
        }
        if old != ends {
            self.cluster.update_storage(None, |storage| {
                if let Some((attached, volume)) =
                    old.and_then(|old| Some((storage.attachments.get_mut(&old.0)?, old.1)))
                {
                    attached.retain(|held| *held != volume);
                }
                if let Some((node, _)) = old.filter(|old| storage.attachments.get(&old.0).is_some_and(Vec::is_empty)) {
                    storage.attachments.remove(&node);
                }
                if let Some((node, volume)) = ends {
                    storage.record_attachment(node, volume);
                }
            });
        }
    }

    fn remove(&mut self, subject: Subject) {
        if subject.kind == Kind::Pod {
            return self.remove_pod(&subject.key);
        }
        let (cluster, Some(key @ Key { namespace, name })) = (&mut self.cluster, subject.known()) else { return };
        match subject.kind {
            Kind::VolumeAttachment => self.set_attachment(subject, None),
            Kind::AWSNodePool if self.pool_homes.get(&name).is_some_and(|(home, _)| *home == subject) => {
                self.pool_homes.remove(&name);
                cluster.remove_pool(name);
                if let Some(heir) = self.namesakes.take_heir(name) {
                    self.adopt_pool(heir);
                }
            }
            Kind::AWSNodePool => self.namesakes.remove(&subject),
            kind if kind.purpose() == Purpose::Workload => {
                owners::remove_workload(cluster, WorkloadKey { namespace, kind: kind.name().into(), name })
            }
            kind => cluster.remove(kind, key),
        }
    }
}
