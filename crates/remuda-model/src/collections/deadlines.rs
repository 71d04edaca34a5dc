//! Timers.

use std::hash::Hash;

use imbl::OrdSet;

use crate::{CowMap, Time};

/// At most one deadline for each key. Cheap to clone. Keys that fall due together come out in their own order.
#[derive(Clone, Debug)]
pub struct Deadlines<K: Ord> {
    by_key: CowMap<K, Time>,
    by_time: OrdSet<(Time, K)>,
}

impl<K: Ord> Default for Deadlines<K> {
    fn default() -> Self {
        Deadlines { by_key: CowMap::default(), by_time: OrdSet::new() }
    }
}

impl<K: Copy + Ord + Hash> Deadlines<K> {
    pub fn get(&self, key: K) -> Option<Time> {
        self.by_key.get(&key).copied()
    }

    pub fn set(&mut self, key: K, due: Time) {
        self.cancel(key);
        self.by_key.insert(key, due);
        self.by_time.insert((due, key));
    }

    pub fn cancel(&mut self, key: K) {
        // Looking first spares a clone the copy that removing nothing would make.
        if let Some(due) = self.get(key) {
            self.by_key.remove(&key);
            self.by_time.remove(&(due, key));
        }
    }

    pub fn earliest(&self) -> Option<Time> {
        self.by_time.get_min().map(|(due, _)| *due)
    }

    pub fn pop_due(&mut self, now: Time) -> Option<K> {
        let (_, key) = *self.by_time.get_min().filter(|(due, _)| *due <= now)?;
        self.cancel(key);
        Some(key)
    }
}
