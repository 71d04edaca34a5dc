//! The engine's time, and times as the API writes them.

use std::time::{Duration, Instant};

use remuda_model::{Span, Time};

/// Starts at the time of day and then runs steadily, so that setting the system's clock fires no timer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock {
    pub(crate) origin: Time,
    began: Instant,
}

impl Clock {
    pub(crate) fn start() -> Clock {
        Clock { origin: time_of_day(), began: Instant::now() }
    }

    pub(crate) fn now(&self) -> Time {
        self.origin + Span(self.began.elapsed().as_millis() as i64)
    }
}

pub fn time_of_day() -> Time {
    Time(jiff::Timestamp::now().as_millisecond())
}

/// Zero for a negative span.
pub fn duration(span: Span) -> Duration {
    Duration::from_millis(span.0.try_into().unwrap_or(0))
}

/// RFC 3339, to the second.
pub fn stamp(time: Time) -> String {
    format!("{:.0}", timestamp(time))
}

/// With the six decimals that a Lease demands.
pub(crate) fn fine_stamp(time: Time) -> String {
    format!("{:.6}", timestamp(time))
}

fn timestamp(time: Time) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(time.0).unwrap_or_default()
}
