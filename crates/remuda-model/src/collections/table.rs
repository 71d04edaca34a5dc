//! Rows under dense ids.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use super::cow_vec::CowVec;

/// Names one row for ever. A later row may reuse the index but not the generation, so an id does a UID's job.
pub struct Id<T> {
    index: u32,
    generation: u32,
    row: PhantomData<fn() -> T>,
}

impl<T> Id<T> {
    /// Names no row. It fills a field until the row is known.
    pub(crate) const NONE: Self = Id { index: u32::MAX, generation: 0, row: PhantomData };

    fn new(index: usize, generation: u32) -> Self {
        Id { index: index as u32, generation, row: PhantomData }
    }

    /// A small number for side tables. It is reused once the row is gone.
    #[inline]
    pub fn index(self) -> usize {
        self.index as usize
    }

    fn key(self) -> (u32, u32) {
        (self.index, self.generation)
    }
}

// Deriving these would demand the same of `T`.
impl<T> Copy for Id<T> {}
impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> Eq for Id<T> {}
impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}
impl<T> Ord for Id<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}
impl<T> PartialOrd for Id<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}.{}", self.index, self.generation)
    }
}

/// Values under the ids of rows of `K`. Cheap to clone; a value stored for a row that is gone never shows under its
/// successor's id. Controllers keep what they know of each pod or node in one.
#[derive(Clone, Debug)]
pub struct IdMap<K, V> {
    slots: CowVec<Option<(Id<K>, V)>>,
}

impl<K, V: Clone> Default for IdMap<K, V> {
    fn default() -> Self {
        IdMap { slots: CowVec::default() }
    }
}

impl<K, V: Clone> IdMap<K, V> {
    #[inline]
    pub fn get(&self, id: Id<K>) -> Option<&V> {
        self.slots.get(id.index())?.as_ref().filter(|(held, _)| *held == id).map(|(_, value)| value)
    }

    #[inline]
    pub fn get_mut(&mut self, id: Id<K>) -> Option<&mut V> {
        self.get(id)?;
        self.slots.entry(id.index()).as_mut().map(|(_, value)| value)
    }

    pub fn get_or_insert_with(&mut self, id: Id<K>, make: impl FnOnce() -> V) -> &mut V {
        let slot = self.slots.entry(id.index());
        slot.take_if(|(held, _)| *held != id);
        &mut slot.get_or_insert_with(|| (id, make())).1
    }

    pub fn insert(&mut self, id: Id<K>, value: V) {
        *self.slots.entry(id.index()) = Some((id, value));
    }

    pub fn remove(&mut self, id: Id<K>) -> Option<V> {
        self.get(id)?;
        self.slots.entry(id.index()).take().map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id<K>, &V)> {
        self.slots.iter().filter_map(|slot| slot.as_ref().map(|(id, value)| (*id, value)))
    }

    #[inline]
    pub(crate) fn at(&self, index: usize) -> Option<(Id<K>, &V)> {
        self.slots.get(index)?.as_ref().map(|(id, value)| (*id, value))
    }
}

/// An [`IdMap`] that hands out the ids.
#[derive(Clone, Debug)]
pub(crate) struct Table<K, V> {
    pub(crate) rows: IdMap<K, V>,
    vacated: imbl::Vector<Id<K>>,
    slots: usize,
}

impl<K, V: Clone> Default for Table<K, V> {
    fn default() -> Self {
        Table { rows: IdMap::default(), vacated: imbl::Vector::new(), slots: 0 }
    }
}

impl<K, V: Clone> Table<K, V> {
    pub(crate) fn add(&mut self, value: V) -> Id<K> {
        let id = match self.vacated.pop_front() {
            Some(old) => Id::new(old.index(), old.generation.wrapping_add(1)),
            None => {
                self.slots += 1;
                Id::new(self.slots - 1, 0)
            }
        };
        self.rows.insert(id, value);
        id
    }

    pub(crate) fn remove(&mut self, id: Id<K>) -> Option<V> {
        let value = self.rows.remove(id)?;
        self.vacated.push_back(id);
        Some(value)
    }

    pub(crate) fn len(&self) -> usize {
        self.slots - self.vacated.len()
    }
}
