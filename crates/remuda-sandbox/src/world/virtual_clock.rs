//! How virtual time follows real time, and how the times in documents stay near the real ones.

use std::time::{Duration, Instant};

use remuda_model::{Span, Time};

use super::Bridge;
use crate::backend::Backend;
use crate::clock;
use crate::store::Store;

/// A fast clock moves every timestamp back this often, and the more seldom the more pods there are.
const SHORTEST_RESPITE: f64 = 10.0;
const PODS_PER_SECOND_OF_RESPITE: f64 = 500.0;

pub(super) struct VirtualClock {
    pub(super) speed: f64,
    pub(super) paused: bool,
    since: (Instant, Time),
}

impl VirtualClock {
    pub(super) fn new(now: Time, speed: f64) -> VirtualClock {
        VirtualClock { speed, paused: false, since: (Instant::now(), now) }
    }

    /// Goes on from this virtual time.
    pub(super) fn set(&mut self, now: Time) {
        self.since = (Instant::now(), now);
    }

    /// What the world's clock should show.
    pub(super) fn due(&self) -> Time {
        let (real, time) = self.since;
        if self.paused { time } else { time + Span((real.elapsed().as_secs_f64() * self.speed * 1000.0) as i64) }
    }

    /// The real time until a virtual one.
    pub(super) fn wait_for(&self, time: Time) -> Option<Duration> {
        let seconds = (time - self.due()).as_seconds().max(0.0) / self.speed;
        Duration::try_from_secs_f64(seconds + 0.001).ok().filter(|_| !self.paused)
    }
}

impl Bridge {
    /// Moves every timestamp, so that the present in documents is `lag` behind the real one. `kubectl describe` and
    /// k9s count ages on their own clock.
    pub(super) fn align_clock(&mut self, store: &mut Store, lag: Span) {
        let by = Span::seconds((clock::wall() - lag - self.now()).0.div_euclid(1000));
        if by != Span::ZERO {
            store.shift_times(by);
            self.offset += by;
            store.now = self.now();
        }
    }

    pub(super) fn keep_out_of_the_future(&mut self, store: &mut Store) {
        if self.now() > clock::wall() + Span::seconds(1) {
            let respite = SHORTEST_RESPITE + self.world.cluster().pod_count() as f64 / PODS_PER_SECOND_OF_RESPITE;
            self.align_clock(store, Span::seconds(((self.clock.speed - 1.0).max(0.0) * respite) as i64));
        }
    }
}
