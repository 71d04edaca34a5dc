//! The table of interned strings. An entry is never freed, but one whose loans have ended is given another text.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::{Entry, Sym, Text};
use crate::stable_hash;

const SHARDS: usize = 64;
/// Of each shard's vacant entries, this many wait, so that a debug build has time to catch a late use.
const RESTING: usize = 8;

static TABLES: LazyLock<[Mutex<Table>; SHARDS]> = LazyLock::new(|| std::array::from_fn(|_| Mutex::default()));

#[derive(Default)]
struct Table {
    kept: FxHashMap<&'static str, Sym>,
    /// With the number of times that each is borrowed.
    lent: FxHashMap<Arc<str>, (Sym, usize)>,
    /// Oldest first.
    vacant: VecDeque<(Sym, &'static Slot)>,
}

/// The text of an entry that may be used again.
#[derive(Default)]
pub(super) struct Slot {
    text: Mutex<Arc<str>>,
    /// Once this is set, the text stays.
    kept: OnceLock<&'static str>,
    is_vacant: AtomicBool,
}

impl Slot {
    #[cold]
    #[inline(never)]
    pub(super) fn read<T>(&self, read: impl FnOnce(&str) -> T) -> T {
        self.assert_in_use();
        match self.kept.get() {
            Some(text) => read(text),
            None => read(&self.text()),
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn keep(&self) -> &'static str {
        self.assert_in_use();
        self.kept.get_or_init(|| Box::leak(Box::from(&*self.text())))
    }

    #[inline]
    pub(super) fn assert_in_use(&self) {
        debug_assert!(!self.is_vacant.load(Relaxed), "{:?} is used after its last loan has ended", self.text());
    }

    fn text(&self) -> Arc<str> {
        lock(&self.text).clone()
    }
}

/// The table for one text, locked.
pub(super) struct Shard {
    table: MutexGuard<'static, Table>,
    hash: u64,
}

impl Shard {
    pub(super) fn of(text: &str) -> Shard {
        Shard::hashing_to(stable_hash(&text))
    }

    fn hashing_to(hash: u64) -> Shard {
        Shard { table: lock(&TABLES[hash as usize % SHARDS]), hash }
    }

    pub(super) fn find(&self, text: &str) -> Option<Sym> {
        self.table.kept.get(text).copied().or_else(|| Some(self.table.lent.get(text)?.0))
    }

    fn keep(&mut self, text: &str) -> Sym {
        if let Some(sym) = self.table.kept.get(text) {
            return *sym;
        }
        let sym = match self.table.lent.remove(text) {
            Some((sym, _)) => sym,
            None => self.new_entry(Text::Fixed(Box::leak(text.into()))),
        };
        self.table.kept.insert(sym.as_str(), sym);
        sym
    }

    /// Also says whether it must be given back.
    pub(super) fn lend(&mut self, text: &str) -> (Sym, bool) {
        if let Some(sym) = self.table.kept.get(text) {
            return (*sym, false);
        }
        if let Some((sym, borrowings)) = self.table.lent.get_mut(text) {
            *borrowings += 1;
            return (*sym, true);
        }
        let ((sym, slot), text) = (self.vacant_entry(), Arc::<str>::from(text));
        sym.0.hash.store(self.hash, Relaxed);
        *lock(&slot.text) = text.clone();
        slot.is_vacant.store(false, Relaxed);
        self.table.lent.insert(text, (sym, 1));
        (sym, true)
    }

    pub(super) fn take_back(&mut self, text: &str) {
        let Some((sym, borrowings)) = self.table.lent.get_mut(text) else { return };
        *borrowings -= 1;
        if let (sym @ Sym(Entry { text: Text::Reusable(slot), .. }), 0) = (*sym, *borrowings) {
            self.table.lent.remove(text);
            match slot.kept.get() {
                Some(text) => _ = self.table.kept.insert(text, sym),
                None => {
                    slot.is_vacant.store(true, Relaxed);
                    self.table.vacant.push_back((sym, slot));
                }
            }
        }
    }

    fn vacant_entry(&mut self) -> (Sym, &'static Slot) {
        while self.table.vacant.len() > RESTING {
            if let Some(found) = self.table.vacant.pop_front().filter(|(_, slot)| slot.kept.get().is_none()) {
                return found;
            }
        }
        let slot: &'static Slot = Box::leak(Box::default());
        (self.new_entry(Text::Reusable(slot)), slot)
    }

    fn new_entry(&self, text: Text) -> Sym {
        Sym(Box::leak(Box::new(Entry { hash: AtomicU64::new(self.hash), text })))
    }
}

/// The objects of an input repeat a few texts, so each thread remembers the last ones and spares their locks.
pub(super) fn keep(text: &str) -> Sym {
    const RECENT: usize = 1024;
    thread_local!(static KEPT: [Cell<Option<Sym>>; RECENT] = const { [const { Cell::new(None) }; RECENT] });
    let hash = stable_hash(&text);
    KEPT.with(|kept| {
        let slot = &kept[(hash >> 32) as usize % RECENT];
        let sym = slot.get().filter(|sym| *sym == text).unwrap_or_else(|| Shard::hashing_to(hash).keep(text));
        slot.set(Some(sym));
        sym
    })
}

pub(super) fn count() -> usize {
    TABLES.iter().map(lock).map(|table| table.kept.len() + table.lent.len()).sum()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
