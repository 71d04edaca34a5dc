//! A hash map that is cheap to clone, for the large indexes that trials read much and change little.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use triomphe::Arc;

use super::cow::CowMap;

/// Copying a table of this many rows costs no more than patching it.
const SMALL: usize = 16;

/// The entries whose keys have one hash.
type Row<K, V> = SmallVec<[(K, V); 1]>;

/// A flat table, which takes a fraction of the memory and the loads of a [`CowMap`]. It cannot be walked.
///
/// Rows go by hash, so a key that was removed is never looked at again. Its text may have been on [`crate::Loan`].
#[derive(Clone, Debug)]
pub(crate) struct SharedMap<K, V> {
    table: Arc<FxHashMap<u64, Row<K, V>>>,
    /// The rows that were written while the table was shared.
    patch: CowMap<u64, Row<K, V>>,
}

impl<K, V> Default for SharedMap<K, V> {
    fn default() -> Self {
        SharedMap { table: Arc::default(), patch: CowMap::default() }
    }
}

impl<K: Clone + Eq + Hash, V: Clone> SharedMap<K, V> {
    #[inline]
    pub(crate) fn get(&self, key: &K) -> Option<&V> {
        let hash = FxBuildHasher.hash_one(key);
        let patched = if self.patch.is_empty() { None } else { self.patch.get(&hash) };
        patched.or_else(|| self.table.get(&hash))?.iter().find(|(held, _)| held == key).map(|(_, value)| value)
    }

    /// It may be empty though this says no, if it was emptied while shared.
    pub(crate) fn is_surely_empty(&self) -> bool {
        self.table.is_empty() && self.patch.is_empty()
    }

    pub(crate) fn insert(&mut self, key: K, value: V) {
        self.edit_row(FxBuildHasher.hash_one(&key), |row| {
            row.retain(|(held, _)| *held != key);
            row.push((key, value));
        });
    }

    pub(crate) fn remove(&mut self, key: &K) -> Option<V> {
        self.get(key)?;
        let take = |row: &mut Row<K, V>| Some(row.swap_remove(row.iter().position(|(held, _)| held == key)?).1);
        self.edit_row(FxBuildHasher.hash_one(key), take)
    }

    /// A key that has no value is given the default one first.
    pub(crate) fn edit<T>(&mut self, key: K, edit: impl FnOnce(&mut V) -> T) -> T
    where
        V: Default,
    {
        self.edit_row(FxBuildHasher.hash_one(&key), |row| {
            let at = row.iter().position(|(held, _)| *held == key).unwrap_or_else(|| {
                row.push((key, V::default()));
                row.len() - 1
            });
            edit(&mut row[at].1)
        })
    }

    fn edit_row<T>(&mut self, hash: u64, edit: impl FnOnce(&mut Row<K, V>) -> T) -> T {
        if !self.table.is_unique() && self.table.len() > SMALL + 8 * self.patch.len() {
            let held = || self.table.get(&hash).cloned().unwrap_or_default();
            return edit(self.patch.entry(hash).or_insert_with(held));
        }
        let table = Arc::make_mut(&mut self.table);
        if !self.patch.is_empty() {
            for (hash, row) in std::mem::take(&mut self.patch) {
                _ = if row.is_empty() { table.remove(&hash) } else { table.insert(hash, row) };
            }
        }
        let row = table.entry(hash).or_default();
        let result = edit(row);
        if row.is_empty() {
            table.remove(&hash);
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::SharedMap;
    use crate::Rng;

    #[test]
    fn clones_agree_with_plain_maps_under_random_writes() {
        const KEYS: usize = 600;
        let mut rng = Rng::new(1, "writes");
        let mut copies = vec![(SharedMap::<usize, usize>::default(), BTreeMap::new())];
        for round in 0..300 {
            let at = rng.below(copies.len());
            match rng.below(2) {
                0 if copies.len() > 1 => drop(copies.swap_remove(at)),
                _ => copies.push(copies[at].clone()),
            }
            let at = rng.below(copies.len());
            let (map, plain) = &mut copies[at];
            for _ in 0..rng.below(60) {
                let key = rng.below(KEYS);
                match rng.below(3) {
                    0 => assert_eq!(map.remove(&key), plain.remove(&key)),
                    1 => _ = (map.insert(key, round), plain.insert(key, round)),
                    _ => _ = (map.edit(key, |value| *value += 1), *plain.entry(key).or_default() += 1),
                }
            }
            for (map, plain) in &copies {
                assert!((0..KEYS).all(|key| map.get(&key) == plain.get(&key)));
            }
        }
    }
}
