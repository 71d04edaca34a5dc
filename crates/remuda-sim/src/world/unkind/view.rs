//! What the engine believes: the cluster of a while ago, with its own later actions on top.

use std::collections::VecDeque;

use remuda_model::{Change, Cluster, Instance, Span, Time};

use super::ledger::Ledger;
use crate::Tick;

#[derive(Clone, Debug)]
pub(super) struct View {
    pub(super) cluster: Cluster,
    pub(super) ledger: Ledger,
    watch: VecDeque<(Time, Snapshot)>,
    /// How many of the true cluster's untaken changes are posted already.
    changes_posted: usize,
    /// The provider's list has a lag of its own, which a restart does not cure.
    lists: VecDeque<(Time, Vec<Instance>)>,
    listed: Vec<Instance>,
}

#[derive(Clone, Debug)]
struct Snapshot {
    cluster: Cluster,
    /// Since the snapshot before.
    changes: Vec<Change>,
    /// How many more of the ledger's entries it shows the fate of.
    settles: usize,
}

impl View {
    pub(super) fn of(truth: &Cluster) -> View {
        View {
            cluster: truth.clone(),
            ledger: Ledger::default(),
            watch: VecDeque::new(),
            changes_posted: 0,
            lists: VecDeque::new(),
            listed: truth.instances().cloned().collect(),
        }
    }

    pub(super) fn next_arrival(&self) -> Option<Time> {
        self.watch.front().map(|(due, _)| *due).into_iter().chain(self.lists.front().map(|(due, _)| *due)).min()
    }

    /// Starts from the truth, as a new process does.
    pub(super) fn relist(&mut self, truth: &Cluster) {
        (self.cluster, self.ledger) = (truth.clone(), Ledger::default());
        self.watch.clear();
        self.show_instances();
        self.cluster.take_changes();
    }

    /// Sends the truth on its way, if there is anything new in it or any action to answer.
    pub(super) fn post_changes(&mut self, tick: &Tick, lag: Span) -> bool {
        let mut cluster = tick.cluster.clone();
        let unposted = tick.changes.iter().skip(self.changes_posted).cloned();
        let changes: Vec<Change> = unposted.chain(cluster.take_changes()).collect();
        self.changes_posted = tick.cluster.changes().len();
        let settles = self.ledger.len() - self.watch.iter().map(|(_, snapshot)| snapshot.settles).sum::<usize>();
        let is_news = !changes.is_empty() || settles > 0;
        self.watch.extend(is_news.then_some((tick.now + lag, Snapshot { cluster, changes, settles })));
        is_news
    }

    pub(super) fn post_instances(&mut self, tick: &Tick, lag: Span) -> bool {
        let is_news = !tick.cluster.instances().eq(self.lists.back().map_or(&self.listed, |(_, list)| list));
        self.lists.extend(is_news.then(|| (tick.now + lag, tick.cluster.instances().cloned().collect())));
        is_news
    }

    /// Takes in what has arrived, in order. Returns the changes since the last turn, the engine's own included.
    pub(super) fn catch_up(&mut self, now: Time) -> Vec<Change> {
        let mut changes = self.cluster.take_changes();
        while let Some((_, snapshot)) = self.watch.pop_front_if(|(due, _)| *due <= now) {
            let before = std::mem::replace(&mut self.cluster, snapshot.cluster);
            changes.extend(snapshot.changes);
            changes.extend(self.ledger.settle(snapshot.settles, before, &mut self.cluster));
            self.show_instances();
            self.cluster.take_changes();
        }
        while let Some((_, list)) = self.lists.pop_front_if(|(due, _)| *due <= now) {
            self.listed = list;
            self.show_instances();
        }
        changes.extend(self.cluster.take_changes());
        changes
    }

    fn show_instances(&mut self) {
        let shown = self.cluster.instances().map(|instance| instance.id);
        let unlisted: Vec<_> = shown.filter(|id| self.listed.iter().all(|listed| listed.id != *id)).collect();
        unlisted.into_iter().for_each(|id| self.cluster.remove_instance(id));
        self.listed.iter().for_each(|instance| self.cluster.set_instance(instance.clone()));
    }
}
