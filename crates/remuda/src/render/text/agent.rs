//! What `remuda agent --once` saw.

use remuda_agent::{Condition, Event, Sight, Status, rounded};
use remuda_engine::pressure::{Reading, Signal};

use super::{Page, Tone};

pub(crate) fn page(sight: &Sight) -> Page {
    let mut page = Page::for_stdout(true);
    let signals = sight.pass.readings.iter().map(|(signal, reading)| signal_row(sight, *signal, *reading));
    page.table(["SIGNAL", "AVAILABLE", "CAPACITY", "EVICTS BELOW"], 0, signals.collect());
    page.gap();
    page.table(["CONDITION", "STATUS", "REASON", "MESSAGE"], 0, sight.conditions.iter().map(condition_row).collect());
    page.gap();
    let repeats = sight.events.chunk_by(|one, next| (&one.reason, &one.message) == (&next.reason, &next.message));
    page.table(["EVENT", "COUNT", "MESSAGE"], 0, repeats.map(event_row).collect());
    if sight.events.is_empty() {
        page.line(Tone::Quiet, "No events.");
    }
    page
}

fn signal_row(sight: &Sight, signal: Signal, reading: Reading) -> (Tone, [String; 4]) {
    let amount = |amount| rounded(signal.shortage(), amount);
    let thresholds = sight.pass.thresholds.iter().map(|(held, _)| held).filter(|held| held.signal == signal);
    let tone = if thresholds.clone().any(|threshold| threshold.is_met(reading)) { Tone::Bad } else { Tone::Plain };
    let levels = thresholds.map(|threshold| match amount(threshold.level.of(reading.capacity)) {
        level if threshold.is_hard() => level,
        level => format!("{level} for {}", threshold.grace),
    });
    let levels = levels.collect::<Vec<_>>().join(", ");
    (tone, [signal.name().into(), amount(reading.available), amount(reading.capacity), levels])
}

fn condition_row(Condition { name, status, reason, message, .. }: &Condition) -> (Tone, [String; 4]) {
    let tone = match status {
        Status::False => Tone::Plain,
        Status::Unknown => Tone::Wary,
        Status::True => Tone::Bad,
    };
    (tone, [name, status.name(), reason, message].map(String::from))
}

fn event_row(repeats: &[Event]) -> (Tone, [String; 3]) {
    let Event { is_warning, reason, message, .. } = &repeats[0];
    (if *is_warning { Tone::Wary } else { Tone::Plain }, [reason.clone(), repeats.len().to_string(), message.clone()])
}
