//! When a controller tries again after the API server refused a pod. Nothing tells it that the cause has gone.

use remuda_engine::admission::Refusal;
use remuda_model::{Rules, Span, Time};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Requeue {
    pub first_refused: Time,
    pub refusal: Refusal,
    /// When the workload or one of its pods last changed, which makes its controller look at once.
    pub prompted: Option<Time>,
}

impl Requeue {
    /// The first try at or after `now`. Each wait is twice the last, as its work queue's rate limiter has it.
    pub(super) fn next_try(&self, rules: &Rules, now: Time) -> Time {
        let (mut wait, longest) = match rules {
            Rules::Job(_) => (Span::seconds(1), Span::minutes(1)),
            _ => (Span(5), Span::seconds(1000)),
        };
        let mut time = self.first_refused;
        while time < now && wait < longest {
            (time, wait) = (time + wait, wait.times(2));
        }
        if self.prompted == Some(now) { now } else { now.max(time).next_tick(time, longest) }
    }
}
