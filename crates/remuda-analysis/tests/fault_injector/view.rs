//! What the engine believes: the cluster of a while ago, but for what replies have shown and what is in flight.

use std::collections::VecDeque;

use remuda_engine::in_flight::{self, Target};
use remuda_model::{Change, Cluster, Instance, PodChange, PodEvent, Time};
use remuda_sim::Tick;
use rustc_hash::FxHashMap;

use super::Ledger;
use super::server::Row;

#[derive(Clone, Debug, Default)]
pub(super) struct LateView {
    pub(super) cluster: Cluster,
    /// Those that the engine has yet to hear of, beside the cluster's own.
    pub(super) changes: Vec<Change>,
    /// As far as the watch has come.
    watched: Cluster,
    /// Each with when it arrives, and its changes since the one before.
    snapshots: VecDeque<(Time, Cluster, Vec<Change>)>,
    /// How many of the true cluster's untaken changes are posted already.
    changes_posted: usize,
    /// Rows from replies, each with the count of snapshots that must arrive before the watch has passed it.
    replied: FxHashMap<Target, (usize, Row)>,
    /// With when each arrives and was asked for. The provider has a lag of its own, which a restart does not cure.
    lists: VecDeque<(Time, Time, Vec<Instance>)>,
    listed: Vec<Instance>,
}

impl in_flight::View for LateView {
    type Object = Row;

    fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    fn recall(&self, before: &Cluster, target: &Target) -> Option<Row> {
        Row::read(before, target)
    }
}

impl LateView {
    pub(super) fn of(truth: &Cluster) -> LateView {
        let listed = truth.instances().cloned().collect();
        LateView { cluster: truth.clone(), watched: truth.clone(), listed, ..LateView::default() }
    }

    pub(super) fn next_arrival(&self) -> Option<Time> {
        [self.snapshots.front().map(|it| it.0), self.lists.front().map(|it| it.0)].into_iter().flatten().min()
    }

    /// Starts from the truth, as a new process does.
    pub(super) fn relist(&mut self, truth: &Cluster) {
        let (lists, listed) = (std::mem::take(&mut self.lists), std::mem::take(&mut self.listed));
        *self = LateView { lists, listed, changes_posted: self.changes_posted, ..LateView::of(truth) };
        show_instances(&self.listed, &mut self.cluster);
        self.cluster.take_changes();
    }

    /// Sends the truth on its way, if there is anything new in it.
    pub(super) fn post_changes(&mut self, tick: &Tick, arrival: Time) -> bool {
        let mut cluster = tick.cluster.clone();
        let unposted = tick.changes.iter().skip(self.changes_posted).cloned();
        let changes: Vec<Change> = unposted.chain(cluster.take_changes()).collect();
        self.changes_posted = tick.cluster.changes().len();
        let is_news = !changes.is_empty();
        if is_news {
            self.snapshots.push_back((arrival, cluster, changes));
        }
        is_news
    }

    pub(super) fn post_instances(&mut self, tick: &Tick, arrival: Time, ledger: &Ledger) -> bool {
        let is_news = !tick.cluster.instances().eq(self.lists.back().map_or(&self.listed, |(.., list)| list));
        if is_news || self.lists.is_empty() && ledger.pools_to_list().next().is_some() {
            self.lists.push_back((arrival, tick.now, tick.cluster.instances().cloned().collect()));
        }
        is_news
    }

    pub(super) fn take_reply(&mut self, target: &Target, row: Row, ledger: &mut Ledger) {
        self.replied.insert(target.clone(), (self.snapshots.len() + 1, row.clone()));
        ledger.observe(target, row);
    }

    /// Takes in what has arrived or settled, and says whether there was any.
    pub(super) fn catch_up(&mut self, ledger: &mut Ledger, now: Time) -> bool {
        let mut touched: Vec<Target> = self.replied.keys().cloned().collect();
        self.changes.extend(self.cluster.take_changes());
        let waiting = self.snapshots.len() + self.lists.len();
        while let Some((_, snapshot, changes)) = self.snapshots.pop_front_if(|(arrival, ..)| *arrival <= now) {
            self.watched = snapshot;
            self.changes.extend(changes);
            self.replied.retain(|_, (snapshots, _)| {
                *snapshots -= 1;
                *snapshots > 0
            });
            let held = ledger.held().filter(|(target, _)| !self.replied.contains_key(target));
            let news = held.map(|(target, row)| (target.clone(), row.read_again(&self.watched, target)));
            for (target, row) in news.collect::<Vec<_>>() {
                match row {
                    Some(row) => _ = ledger.observe(&target, row),
                    None => ledger.observe_deletion(&target),
                }
            }
        }
        while let Some((_, asked, list)) = self.lists.pop_front_if(|(arrival, ..)| *arrival <= now) {
            for pool in ledger.pools_to_list().collect::<Vec<_>>() {
                let has_any = list.iter().any(|instance| instance.pool == Some(pool) && !instance.state.is_gone());
                ledger.observe_machines(pool, has_any, asked);
            }
            self.listed = list;
        }
        let settled = ledger.take_settled();
        let is_news = !settled.is_empty() || self.snapshots.len() + self.lists.len() < waiting;
        if is_news {
            touched.extend(settled.into_iter().map(|settled| settled.target));
            self.rebuild(ledger, &touched);
        }
        is_news
    }

    /// The view is made anew from the watch's snapshot, so that its ids stay those of the true cluster.
    fn rebuild(&mut self, ledger: &Ledger, touched: &[Target]) {
        let mut old = std::mem::replace(&mut self.cluster, self.watched.clone());
        self.replied.values().for_each(|(_, row)| row.clone().store(&mut self.cluster));
        for (target, latest) in ledger.held() {
            match (Row::read(&old, target), latest) {
                (Some(assumed), _) => assumed.store(&mut self.cluster),
                (None, Row::Pod(id, _)) => self.cluster.remove_pod(*id),
                (None, Row::Pool(pool)) => self.cluster.remove_pool(pool.name),
                (None, _) => {}
            }
        }
        show_instances(&self.listed, &mut self.cluster);
        self.cluster.take_changes();
        // The same edits of the old view make the changes.
        show_instances(&self.listed, &mut old);
        for target in touched {
            match Row::read(&self.cluster, target) {
                Some(Row::Pod(id, pod)) if old.pod(id).is_none() => {
                    let (name, shape, what) = (pod.name, pod.shape, PodEvent::Added);
                    self.changes.push(Change::Pod(PodChange {
                        id,
                        name,
                        shape,
                        owner: pod.owner,
                        node: pod.node,
                        what,
                    }));
                }
                Some(row) if Row::read(&old, target).as_ref() != Some(&row) => row.store(&mut old),
                _ => {}
            }
        }
        self.changes.extend(old.take_changes());
    }
}

fn show_instances(listed: &[Instance], cluster: &mut Cluster) {
    let shown = cluster.instances().map(|instance| instance.id);
    for id in shown.filter(|id| listed.iter().all(|listed| listed.id != *id)).collect::<Vec<_>>() {
        cluster.remove_instance(id);
    }
    listed.iter().for_each(|instance| cluster.set_instance(instance.clone()));
}
