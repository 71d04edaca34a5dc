//! Lets like pods share one spec and one shape as they are read, on any thread.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::{Labels, PodSpec, Shape, Sym, stable_hash};

const SHARDS: usize = 16;

/// Holds on to all that it has seen, so keep it only for the length of one load.
#[derive(Default)]
pub struct Sharing {
    /// That of the objects that name none, if it is not `default`.
    pub(super) namespace: Option<Sym>,
    specs: Shards<PodSpec>,
    shapes: Shards<Shape>,
}

/// By hash. Of two values with one hash, only the first is shared.
type Shards<T> = [Mutex<FxHashMap<u64, Arc<T>>>; SHARDS];

fn shard_of<T>(shards: &Shards<T>, hash: u64) -> MutexGuard<'_, FxHashMap<u64, Arc<T>>> {
    shards[(hash >> 32) as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner)
}

impl Sharing {
    pub fn in_namespace(namespace: Option<Sym>) -> Sharing {
        Sharing { namespace, ..Sharing::default() }
    }

    pub(super) fn spec(&self, spec: PodSpec) -> Arc<PodSpec> {
        let hash = stable_hash(&spec);
        let mut shard = shard_of(&self.specs, hash);
        match shard.get(&hash) {
            Some(held) if **held == spec => held.clone(),
            Some(_) => Arc::new(spec),
            None => shard.entry(hash).or_insert(Arc::new(spec)).clone(),
        }
    }

    pub(super) fn shape(
        &self,
        namespace: Sym,
        labels: Labels,
        annotations: Labels,
        spec: PodSpec,
        claims: Vec<Sym>,
    ) -> Arc<Shape> {
        let spec = self.spec(spec);
        let hash = stable_hash(&(namespace, &labels, &annotations, Arc::as_ptr(&spec), &claims));
        let is_same = |held: &Shape| {
            (held.namespace, &held.labels, &held.annotations, &held.spec, &held.claims)
                == (namespace, &labels, &annotations, &spec, &claims)
        };
        let mut shard = shard_of(&self.shapes, hash);
        match shard.get(&hash) {
            Some(held) if is_same(held) => held.clone(),
            Some(_) => Shape::new(namespace, labels, annotations, spec, claims),
            None => shard.entry(hash).or_insert(Shape::new(namespace, labels, annotations, spec, claims)).clone(),
        }
    }
}
