//! Collections whose clones share storage until one of them writes, so that a whole cluster forks in microseconds.

use imbl::OrdSet;
use rustc_hash::FxBuildHasher;

use super::shared_map::SharedMap;

/// A hash map that is cheap to clone. Its order is arbitrary but the same in every run.
pub type CowMap<K, V> = imbl::GenericHashMap<K, V, FxBuildHasher, imbl::shared_ptr::DefaultSharedPtr>;

/// Drops a set that becomes empty, so that a long-running index does not grow.
pub(crate) fn remove_from<K: Clone + Eq + std::hash::Hash, T: Clone + Ord>(
    sets: &mut SharedMap<K, OrdSet<T>>,
    key: &K,
    member: &T,
) {
    let is_left_empty = |set: &mut OrdSet<T>| {
        set.remove(member);
        set.is_empty()
    };
    if sets.edit(key.clone(), is_left_empty) {
        sets.remove(key);
    }
}

/// Most such sets hold one item, and walking a set allocates.
pub(crate) fn append<T: Copy + Ord>(list: &mut impl Extend<T>, set: &OrdSet<T>) {
    match set.len() {
        0 | 1 => list.extend(set.get_min().copied()),
        _ => list.extend(set.iter().copied()),
    }
}
