//! Label sets.

use std::sync::Arc;

use crate::Sym;

/// Keys and values, sorted by key. Also holds the few annotations that Remuda acts on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels(Arc<[(Sym, Sym)]>);

impl Labels {
    /// Takes a [`Sym`], which is faster, or a `&str`.
    #[inline]
    pub fn get<K>(&self, key: K) -> Option<Sym>
    where
        Sym: PartialEq<K>,
    {
        self.0.iter().find(|(held, _)| *held == key).map(|(_, value)| *value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Sym, Sym)> + '_ {
        self.0.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn includes(&self, wanted: &Labels) -> bool {
        wanted.0.iter().all(|pair| self.0.contains(pair))
    }

    pub fn with(&self, key: impl Into<Sym>, value: impl Into<Sym>) -> Labels {
        self.iter().chain([(key.into(), value.into())]).collect()
    }

    pub fn without(&self, key: &str) -> Labels {
        self.iter().filter(|(held, _)| *held != key).collect()
    }
}

/// Of two values for one key, the last counts.
impl<K: Into<Sym>, V: Into<Sym>> FromIterator<(K, V)> for Labels {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Labels {
        let mut pairs: Vec<(Sym, Sym)> = pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        pairs.reverse();
        pairs.sort_by_key(|(key, _)| *key);
        pairs.dedup_by_key(|(key, _)| *key);
        Labels(pairs.into())
    }
}
