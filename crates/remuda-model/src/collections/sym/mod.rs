//! Interned strings.
//!
//! The interning crates hash by address, by order of arrival or with keys drawn at start-up. Any of those would let the
//! order of a hash map, and so a result, differ from run to run.

mod interner;
mod loan;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use self::interner::{Shard, Slot};
pub use self::loan::Loan;

/// Compares by pointer, and sorts and hashes as its text. The text is never freed, unless it is on [`Loan`].
#[derive(Clone, Copy)]
pub struct Sym(&'static Entry);

/// The [`Sym`] of a constant, for hot paths. It takes the interner's lock only once.
#[macro_export]
macro_rules! sym {
    ($text:expr) => {{
        static SYM: std::sync::LazyLock<$crate::Sym> = std::sync::LazyLock::new(|| $crate::Sym::from($text));
        *SYM
    }};
}

struct Entry {
    hash: AtomicU64,
    text: Text,
}

enum Text {
    Fixed(&'static str),
    Reusable(&'static Slot),
}

static EMPTY: Entry = Entry { hash: AtomicU64::new(0), text: Text::Fixed("") };

impl Sym {
    /// For what goes away with its object, such as a Job's name or a label's value. It is borrowed if a [`Loan`] is
    /// being made, and otherwise kept like any other.
    pub fn passing(text: &str) -> Sym {
        loan::borrow(text).unwrap_or_else(|| Sym::from(text))
    }

    /// `None` if it is not interned, and so is the name of nothing.
    pub fn find(text: &str) -> Option<Sym> {
        if text.is_empty() { Some(Sym::default()) } else { Shard::of(text).find(text) }
    }

    /// Makes it outlast any loan.
    pub fn keep(self) -> Sym {
        self.as_str();
        self
    }

    /// How many strings are interned now.
    pub fn count() -> usize {
        interner::count()
    }

    /// Keeps it, as dereferencing does. Comparing, hashing and displaying do not.
    #[inline]
    pub fn as_str(&self) -> &'static str {
        match self.0.text {
            Text::Fixed(text) => text,
            Text::Reusable(slot) => slot.keep(),
        }
    }

    #[inline]
    fn read<T>(self, read: impl FnOnce(&str) -> T) -> T {
        match self.0.text {
            Text::Fixed(text) => read(text),
            Text::Reusable(slot) => slot.read(read),
        }
    }
}

impl From<&str> for Sym {
    fn from(text: &str) -> Sym {
        if text.is_empty() { Sym::default() } else { interner::keep(text) }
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
    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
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
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        let other = *other;
        self.read(move |text| text == other)
    }
}

impl Ord for Sym {
    fn cmp(&self, other: &Sym) -> Ordering {
        let other = *other;
        if *self == other { Ordering::Equal } else { self.read(move |own| other.read(move |other| own.cmp(other))) }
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
        if cfg!(debug_assertions)
            && let Text::Reusable(slot) = self.0.text
        {
            slot.assert_in_use();
        }
        state.write_u64(self.0.hash.load(Relaxed));
    }
}

impl fmt::Display for Sym {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.read(|text| fmt::Display::fmt(text, f))
    }
}

impl fmt::Debug for Sym {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.read(|text| fmt::Debug::fmt(text, f))
    }
}
