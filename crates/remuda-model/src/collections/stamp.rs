//! Tells at a glance that two copies of a value are still the same.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

/// A value takes a fresh stamp with each write, and its clones keep it. So equal stamps mean equal values, across all
/// clones and threads, and what was worked out from one holds for the other. No result may depend on a stamp's number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(u64);

/// Each thread draws from a range of its own, so that threads do not contend for one counter.
const RANGE: u64 = 1 << 24;
static RANGES_TAKEN: AtomicU64 = AtomicU64::new(0);

thread_local!(static LAST: Cell<u64> = const { Cell::new(0) });

impl Stamp {
    pub(crate) fn fresh() -> Stamp {
        let last = LAST.get();
        let last = if last.is_multiple_of(RANGE) { RANGES_TAKEN.fetch_add(1, Ordering::Relaxed) * RANGE } else { last };
        LAST.set(last + 1);
        Stamp(last + 1)
    }
}
