//! Collections whose clones share storage until one of them writes, so that a whole cluster forks in microseconds.

use imbl::OrdSet;
use rustc_hash::FxBuildHasher;
use triomphe::Arc;

/// A hash map that is cheap to clone. Its order is arbitrary but the same in every run.
pub type CowMap<K, V> = imbl::GenericHashMap<K, V, FxBuildHasher, imbl::shared_ptr::DefaultSharedPtr>;

/// Drops a set that becomes empty, so that a long-running index does not grow.
pub(crate) fn remove_from<K: Clone + Eq + std::hash::Hash, T: Clone + Ord>(
    sets: &mut CowMap<K, OrdSet<T>>,
    key: &K,
    member: &T,
) {
    if let Some(set) = sets.get_mut(key) {
        set.remove(member);
        if set.is_empty() {
            sets.remove(key);
        }
    }
}

const LEAF: usize = 16;
const BRANCH: usize = 64;

type Leaf<T> = Arc<[T; LEAF]>;

/// A vector that is cheap to clone, and grows with default values when written past its end.
///
/// Its depth is fixed, so a read is three loads. `imbl::Vector` searches its tree for each one.
#[derive(Clone, Debug, Default)]
pub struct CowVec<T> {
    branches: Vec<Arc<[Option<Leaf<T>>; BRANCH]>>,
}

impl<T: Clone + Default> CowVec<T> {
    /// `None`, or the default value, where nothing was written.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&T> {
        let leaf = self.branches.get(index / (LEAF * BRANCH))?[index / LEAF % BRANCH].as_ref()?;
        Some(&leaf[index % LEAF])
    }

    #[inline]
    pub fn entry(&mut self, index: usize) -> &mut T {
        let branch = index / (LEAF * BRANCH);
        if branch >= self.branches.len() {
            self.branches.resize_with(branch + 1, || Arc::new([const { None }; BRANCH]));
        }
        let leaf = Arc::make_mut(&mut self.branches[branch])[index / LEAF % BRANCH]
            .get_or_insert_with(|| Arc::new(std::array::from_fn(|_| T::default())));
        &mut Arc::make_mut(leaf)[index % LEAF]
    }

    /// Every written value with its index, in order, and some default values between them.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        let leaves = self.branches.iter().flat_map(|branch| branch.iter()).enumerate();
        leaves.filter_map(|(n, leaf)| Some((n * LEAF..).zip(leaf.as_ref()?.iter()))).flatten()
    }
}
