//! A world that is served to clients: it runs for as long as it is wanted, and tells what changed.

use remuda_engine::Settings;
use remuda_engine::schedule::Serves;
use remuda_load::Loaded;
use remuda_model::{Change, Cluster, Time, names};

use super::World;
use super::control::Control;
use crate::record::{CostMeter, Event, Record};

/// What the record keeps for an outcome grows with every change, and a served world never has an outcome.
const CHANGES_BETWEEN_FRESH_RECORDS: usize = 100_000;

#[derive(Clone, Debug, Default)]
pub(super) struct Tap {
    pub(super) changes: Vec<Change>,
    since_fresh_record: usize,
}

impl Control {
    pub(super) fn serving(mut self, serves: Serves) -> Control {
        if let Some(scheduler) = &mut self.engine.scheduler {
            scheduler.serves = serves;
        }
        self
    }
}

impl World {
    /// As [`World::new`], but a pod that names another scheduler is left for it, and changes are kept for
    /// [`World::take_news`].
    pub fn served(loaded: Loaded, settings: Settings, seed: u64) -> World {
        let mut world = World::scheduling(loaded, settings, seed, Serves::Named(names::DEFAULT_SCHEDULER.into()));
        world.parts.workloads.serve(world.now);
        World { tap: Some(Tap::default()), ..world }
    }

    /// As [`World::edit`], but no controller sees it before [`World::take_news`], so that many writes can be as one.
    pub fn write<T>(&mut self, write: impl FnOnce(&mut Cluster, Time) -> T) -> T {
        write(&mut self.cluster, self.now)
    }

    /// Lets the instant settle, and takes all that has happened since the last call. A limit that was met is lifted.
    pub fn take_news(&mut self) -> (Vec<Change>, Vec<Event>) {
        self.halted = None;
        if !self.cluster.changes().is_empty() {
            self.settle();
        }
        let events = std::mem::take(&mut self.record.timeline.entries).into_iter().map(|(_, event)| event).collect();
        let tap = self.tap.get_or_insert_default();
        let changes = std::mem::take(&mut tap.changes);
        tap.since_fresh_record += changes.len();
        if tap.since_fresh_record > CHANGES_BETWEEN_FRESH_RECORDS && self.cluster.changes().is_empty() {
            tap.since_fresh_record = 0;
            self.parts.kubelets.forget_hooks();
            self.cost = CostMeter::new(&self.cluster, self.now);
            self.record = Record::new(&self.view());
        }
        self.halted = None;
        (changes, events)
    }
}
