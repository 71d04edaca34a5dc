//! Folds Events, so that a flood of problems makes a trickle of writes and an outage loses no count.

use std::time::{Duration, Instant};

use remuda_model::Time;

/// For one source and reason. Further messages share one Event, as with client-go.
const MOST_MESSAGES: usize = 10;
const COMBINED: &str = "(combined from similar events): ";
/// A repeat that comes later than this is a new Event.
const MEMORY: Duration = Duration::from_secs(600);
/// The time between writes of one Event doubles from the first to the second.
const GAPS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(60)];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub source: String,
    pub is_warning: bool,
    pub reason: String,
    pub message: String,
    pub time: Time,
}

/// An Event with its repeats.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Series {
    pub id: u64,
    pub latest: Event,
    pub first_time: Time,
    pub count: u64,
    /// The count that the cluster has. It is 0 until the Event exists there.
    pub written: u64,
    is_combined: bool,
    last_added: Instant,
    due: Instant,
    gap: Duration,
}

#[derive(Debug, Default)]
pub struct Outbox {
    all: Vec<Series>,
    last_id: u64,
}

impl Outbox {
    /// Returns whether this gives the writer something new to do.
    pub fn add(&mut self, mut event: Event, now: Instant) -> bool {
        self.all.retain(|series| series.written < series.count || now - series.last_added < MEMORY);
        let is_alike = |held: &Event, event: &Event| {
            (&held.reason, &held.source, held.is_warning) == (&event.reason, &event.source, event.is_warning)
        };
        let alike = self.all.iter().filter(|series| !series.is_combined && is_alike(&series.latest, &event));
        let is_combined = alike.clone().count() >= MOST_MESSAGES
            && alike.clone().all(|series| series.latest.message != event.message);
        if is_combined {
            event.message.insert_str(0, COMBINED);
        }
        let is_home = |series: &&mut Series| {
            let is_same = if is_combined { series.is_combined } else { series.latest.message == event.message };
            is_same && is_alike(&series.latest, &event)
        };
        if let Some(series) = self.all.iter_mut().find(is_home) {
            (series.latest, series.last_added, series.count) = (event, now, series.count + 1);
            return series.count == series.written + 1;
        }
        // Only here, so that the log is not flooded either.
        tracing::info!(source = event.source, reason = event.reason, detail = event.message, "event");
        self.last_id += 1;
        self.all.push(Series {
            id: self.last_id,
            first_time: event.time,
            latest: event,
            count: 1,
            written: 0,
            is_combined,
            last_added: now,
            due: now,
            gap: GAPS[0],
        });
        true
    }

    /// What to write next, and from when.
    pub fn next(&self) -> Option<(Instant, Series)> {
        let waiting = self.all.iter().filter(|series| series.written < series.count);
        waiting.min_by_key(|series| series.due).map(|series| (series.due, series.clone()))
    }

    /// `sent` came from [`Outbox::next`].
    pub fn mark_written(&mut self, sent: &Series, now: Instant) {
        if let Some(series) = self.all.iter_mut().find(|series| series.id == sent.id) {
            (series.written, series.due) = (sent.count, now + series.gap);
            series.gap = (series.gap * 2).min(GAPS[1]);
        }
    }
}
