//! Interned strings.
//!
//! The interning crates hash by address, by order of arrival or with keys drawn at start-up. Any of those would let the
//! order of a hash map, and so a result, differ from run to run.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::stable_hash;

/// Compares by pointer, and sorts and hashes as its text. The text is never freed, so use it for what repeats.
#[derive(Clone, Copy, derive_more::Display)]
#[display("{}", _0.text)]
pub struct Sym(&'static Entry);

struct Entry {
    hash: u64,
    text: &'static str,
}

const SHARDS: usize = 64;
static EMPTY: Entry = Entry { hash: 0, text: "" };
static INTERNED: LazyLock<[Mutex<FxHashMap<&'static str, Sym>>; SHARDS]> =
    LazyLock::new(|| std::array::from_fn(|_| Mutex::default()));

impl Sym {
    pub fn as_str(&self) -> &'static str {
        self.0.text
    }
}

impl From<&str> for Sym {
    fn from(text: &str) -> Sym {
        if text.is_empty() {
            return Sym::default();
        }
        let hash = stable_hash(&text);
        let mut shard = INTERNED[hash as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner);
        shard.get(text).copied().unwrap_or_else(|| {
            let sym = Sym(Box::leak(Box::new(Entry { hash, text: Box::leak(text.into()) })));
            shard.insert(sym.as_str(), sym);
            sym
        })
    }
}

impl From<String> for Sym {
    fn from(text: String) -> Sym {
        Sym::from(text.as_str())
    }
}

impl Default for Sym {
    fn default() -> Sym {
        Sym(&EMPTY)
    }
}

impl Deref for Sym {
    type Target = str;
    fn deref(&self) -> &str {
        self.0.text
    }
}

impl Eq for Sym {}
impl PartialEq for Sym {
    #[inline]
    fn eq(&self, other: &Sym) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl PartialEq<&str> for Sym {
    fn eq(&self, other: &&str) -> bool {
        self.0.text == *other
    }
}

impl Ord for Sym {
    fn cmp(&self, other: &Sym) -> Ordering {
        if self == other { Ordering::Equal } else { self.0.text.cmp(other.0.text) }
    }
}

impl PartialOrd for Sym {
    fn partial_cmp(&self, other: &Sym) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Sym {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl fmt::Debug for Sym {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.0.text, f)
    }
}
