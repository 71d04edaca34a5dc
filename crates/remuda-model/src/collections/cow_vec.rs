//! A vector that is cheap to clone, and cheap to change a little once cloned.

use rustc_hash::FxHashMap;
use triomphe::Arc;

const LEAF: usize = 16;
const BRANCH: usize = 64;
/// Enough for the pods of a node and their replacements.
const MOST_PATCHED: usize = 128;
const FILTERED_LEAVES: usize = 128;

type Leaf<T> = [T; LEAF];
type Branch<T> = [Option<Arc<Leaf<T>>>; BRANCH];

/// It grows with default values when written past its end.
///
/// Its depth is fixed, so a read is a few loads. `imbl::Vector` searches its tree for each one.
#[derive(Clone, Debug, Default)]
pub(super) struct CowVec<T> {
    tree: Arc<Vec<Arc<Branch<T>>>>,
    patch: Option<Arc<Patch<T>>>,
}

/// The first writes to a tree that is shared. Copying a path would touch the counts of its 80 neighbours, all over
/// memory and shared with other threads, which was most of the cost of a small trial on a large cluster.
#[derive(Clone, Debug)]
struct Patch<T> {
    values: FxHashMap<usize, T>,
    /// For each leaf, a bit for each of its values that may be here. Leaves share these.
    filter: [u16; FILTERED_LEAVES],
    leaves: usize,
}

impl<T> Patch<T> {
    #[inline]
    fn bits(&self, leaf: usize) -> u16 {
        self.filter[leaf % FILTERED_LEAVES]
    }

    #[inline]
    fn get(&self, index: usize) -> Option<&T> {
        if self.bits(index / LEAF) >> (index % LEAF) & 1 == 0 { None } else { self.values.get(&index) }
    }
}

impl<T: Clone + Default> CowVec<T> {
    /// `None`, or the default value, where nothing was written.
    #[inline]
    pub(super) fn get(&self, index: usize) -> Option<&T> {
        let patched = self.patch.as_ref().and_then(|patch| patch.get(index));
        patched.or_else(|| Some(&leaf_of(&self.tree, index / LEAF)?[index % LEAF]))
    }

    #[inline]
    pub(super) fn entry(&mut self, index: usize) -> &mut T {
        if self.tree.is_unique() || self.patch.as_ref().is_some_and(|patch| patch.values.len() >= MOST_PATCHED) {
            if self.patch.is_some() {
                self.fold_patch();
            }
            return self.entry_in_tree(index);
        }
        let empty = || Arc::new(Patch { values: FxHashMap::default(), filter: [0; FILTERED_LEAVES], leaves: 0 });
        let patch = Arc::make_mut(self.patch.get_or_insert_with(empty));
        patch.filter[index / LEAF % FILTERED_LEAVES] |= 1 << (index % LEAF);
        patch.leaves = patch.leaves.max(index / LEAF + 1);
        let held = || leaf_of(&self.tree, index / LEAF).map(|leaf| leaf[index % LEAF].clone()).unwrap_or_default();
        patch.values.entry(index).or_insert_with(held)
    }

    #[cold]
    fn fold_patch(&mut self) {
        for (index, value) in self.patch.take().into_iter().flat_map(|patch| Arc::unwrap_or_clone(patch).values) {
            *self.entry_in_tree(index) = value;
        }
    }

    #[inline]
    fn entry_in_tree(&mut self, index: usize) -> &mut T {
        let (tree, branch) = (Arc::make_mut(&mut self.tree), index / (LEAF * BRANCH));
        if branch >= tree.len() {
            tree.resize_with(branch + 1, || Arc::new([const { None }; BRANCH]));
        }
        let leaf = Arc::make_mut(&mut tree[branch])[index / LEAF % BRANCH]
            .get_or_insert_with(|| Arc::new(std::array::from_fn(|_| T::default())));
        &mut Arc::make_mut(leaf)[index % LEAF]
    }

    /// Every written value, in order, and some default values between them.
    pub(super) fn iter(&self) -> impl Iterator<Item = &T> {
        let patch = self.patch.as_deref();
        let leaves = (self.tree.len() * BRANCH).max(patch.map_or(0, |patch| patch.leaves));
        let in_use = (0..leaves).filter_map(move |nth| {
            let (leaf, patch) = (leaf_of(&self.tree, nth), patch.filter(|patch| patch.bits(nth) != 0));
            (leaf.is_some() || patch.is_some()).then_some((nth, leaf, patch))
        });
        in_use.flat_map(|(nth, leaf, patch)| {
            (0..LEAF)
                .filter_map(move |at| patch.and_then(|patch| patch.get(nth * LEAF + at)).or(leaf.map(|it| &it[at])))
        })
    }
}

#[inline]
fn leaf_of<T>(tree: &[Arc<Branch<T>>], nth: usize) -> Option<&Leaf<T>> {
    tree.get(nth / BRANCH)?[nth % BRANCH].as_deref()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::CowVec;
    use crate::Rng;

    #[test]
    fn clones_agree_with_plain_maps_under_random_writes() {
        let mut rng = Rng::new(1, "writes");
        let mut copies = vec![(CowVec::<Option<usize>>::default(), BTreeMap::new())];
        for round in 0..300 {
            let at = rng.below(copies.len());
            match rng.below(3) {
                0 if copies.len() > 1 => drop(copies.swap_remove(at)),
                _ => copies.push(copies[at].clone()),
            }
            let at = rng.below(copies.len());
            let (vector, plain) = &mut copies[at];
            for _ in 0..rng.below(100) {
                let index = rng.below(40 * (round + 1));
                assert_eq!(vector.entry(index).replace(round), plain.insert(index, round));
            }
            for (vector, plain) in copies.iter().rev().take(4) {
                assert!(vector.iter().flatten().eq(plain.values()));
                assert!(plain.iter().all(|(index, value)| vector.get(*index) == Some(&Some(*value))));
            }
        }
    }
}
