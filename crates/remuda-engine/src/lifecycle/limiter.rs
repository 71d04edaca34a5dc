//! The pace at which one zone's nodes get a NoExecute taint.

use remuda_model::{Span, Time};

/// A token bucket that holds one token.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limiter {
    /// `None` is a rate of zero.
    pub(super) interval: Option<Span>,
    refilled: Time,
    /// How many of the next tokens go to waste. A count, so that nothing has to wake for them.
    forfeits: u32,
}

impl Limiter {
    pub(super) fn new(rate: f64) -> Limiter {
        Limiter { interval: interval_of(rate), refilled: Time(i64::MIN), forfeits: 0 }
    }

    /// When there will be a token to take.
    pub(super) fn next_token(&self) -> Option<Time> {
        Some(self.refilled + self.interval?.times(self.forfeits.into()))
    }

    pub(super) fn take(&mut self, now: Time) {
        (self.refilled, self.forfeits) = (now + self.interval.unwrap_or_default(), 0);
    }

    /// Lets one more token go to waste.
    pub(super) fn forfeit(&mut self, now: Time) {
        self.catch_up(now);
        (self.refilled, self.forfeits) = (self.refilled.max(now), self.forfeits + 1);
    }

    /// A bucket that was empty, as a stopped one is, takes a whole new interval to fill.
    pub(super) fn set_rate(&mut self, rate: f64, now: Time) {
        let interval = interval_of(rate);
        if interval != self.interval {
            self.catch_up(now);
            if self.interval.is_none() || self.refilled > now {
                self.refilled = now + interval.unwrap_or_default();
            }
            self.interval = interval;
        }
    }

    fn catch_up(&mut self, now: Time) {
        while let Some(interval) = self.interval.filter(|_| self.forfeits > 0 && self.refilled <= now) {
            (self.refilled, self.forfeits) = (self.refilled + interval, self.forfeits - 1);
        }
    }
}

fn interval_of(rate: f64) -> Option<Span> {
    (rate > 0.0).then(|| Span((1000.0 / rate).round() as i64))
}
