//! Whether the view can be trusted.

use std::time::{Duration, Instant};

use remuda_model::Span;
use rustc_hash::FxHashMap;

use crate::api::{Kind, WatchTiming};
use crate::clock::duration;

pub(crate) struct Freshness {
    patience: Duration,
    /// `None` before a kind's first whole list, and from a break until the next proof.
    current_as_of: FxHashMap<Kind, Option<Instant>>,
}

/// A stall is noticed within three tenths of the grace period, so before it could make any node seem silent.
pub(crate) fn watch_timing(grace: Option<Span>) -> WatchTiming {
    let seconds = (grace.map_or(50, |grace| duration(grace).as_secs()) / 10).clamp(1, 5);
    WatchTiming { round: Duration::from_secs(seconds), patience: Duration::from_secs(seconds * 3) }
}

impl Freshness {
    pub(crate) fn new(kinds: &[Kind], timing: WatchTiming) -> Freshness {
        Freshness { patience: timing.patience, current_as_of: kinds.iter().map(|kind| (*kind, None)).collect() }
    }

    pub(crate) fn set(&mut self, kind: Kind, as_of: Option<Instant>) {
        self.current_as_of.insert(kind, as_of);
    }

    /// Pools may live elsewhere, and only the autoscaler needs them.
    pub(crate) fn of_cluster(&self) -> bool {
        self.current_as_of.keys().all(|kind| *kind == Kind::AWSNodePool || self.of(*kind))
    }

    pub(crate) fn of(&self, kind: Kind) -> bool {
        self.current_as_of.get(&kind).copied().flatten().is_some_and(|as_of| as_of.elapsed() < self.patience)
    }
}
