//! Whether the view can be trusted.

use std::time::{Duration, Instant};

use remuda_model::Span;
use rustc_hash::FxHashMap;

use crate::api::{Kind, Pace};
use crate::clock::duration;

pub(super) struct Freshness {
    patience: Duration,
    /// `None` before a kind's first whole list, and from a break until the next proof.
    current_as_of: FxHashMap<Kind, Option<Instant>>,
}

/// A stall is noticed within three tenths of the grace period, so before it could make any node seem silent.
pub(super) fn pace(grace: Option<Span>) -> Pace {
    let seconds = (grace.map_or(50, |grace| duration(grace).as_secs()) / 10).clamp(1, 5);
    Pace { round: Duration::from_secs(seconds), patience: Duration::from_secs(seconds * 3) }
}

impl Freshness {
    pub(super) fn new(kinds: &[Kind], pace: Pace) -> Freshness {
        Freshness { patience: pace.patience, current_as_of: kinds.iter().map(|kind| (*kind, None)).collect() }
    }

    pub(super) fn set(&mut self, kind: Kind, as_of: Option<Instant>) {
        self.current_as_of.insert(kind, as_of);
    }

    /// Pools may live elsewhere, and only the autoscaler needs them.
    pub(super) fn of_cluster(&self) -> bool {
        self.current_as_of.keys().all(|kind| *kind == Kind::AWSNodePool || self.of(*kind))
    }

    pub(super) fn of(&self, kind: Kind) -> bool {
        self.current_as_of.get(&kind).copied().flatten().is_some_and(|as_of| as_of.elapsed() < self.patience)
    }
}
