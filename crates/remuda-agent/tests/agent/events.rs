//! How Events are folded, on a made-up clock.

use std::time::{Duration, Instant};

use remuda_agent::{Event, Outbox, Series};
use remuda_model::Time;

fn event(reason: &str, message: String) -> Event {
    Event { source: "test".into(), is_warning: true, reason: reason.into(), message, time: Time(0) }
}

fn write_due(outbox: &mut Outbox, now: Instant) -> Vec<Series> {
    let next = || {
        let (_, series) = outbox.next().filter(|(due, _)| *due <= now)?;
        outbox.mark_written(&series, now);
        Some(series)
    };
    std::iter::from_fn(next).collect()
}

#[test]
fn a_flood_makes_few_writes_and_holds_up_no_other_reason() {
    let (mut outbox, start, mut writes) = (Outbox::default(), Instant::now(), Vec::new());
    for tenth in 0..3000 {
        let now = start + Duration::from_millis(100 * tenth);
        outbox.add(event("Flood", format!("line {tenth}")), now);
        writes.extend(write_due(&mut outbox, now));
    }
    // Ten of their own, and the combined one after 0, 1, 3, 7, 15, 31, 63, 123, 183 and 243 seconds.
    assert_eq!(writes.len(), 20);
    let now = start + Duration::from_secs(300);
    outbox.add(event("Rare", "once".into()), now);
    assert_eq!(write_due(&mut outbox, now)[0].latest.reason, "Rare");
    let last = write_due(&mut outbox, now + Duration::from_secs(60)).pop().unwrap();
    assert_eq!((last.count, &*last.latest.message), (2990, "(combined from similar events): line 2999"));
}

#[test]
fn repeats_are_counted_through_an_outage_and_forgotten_after_a_quiet_time() {
    let (mut outbox, start) = (Outbox::default(), Instant::now());
    let hour = |hour: u64| start + Duration::from_secs(3600 * hour);
    (0..3).for_each(|at| _ = outbox.add(event("Slow", "fan".into()), hour(at)));
    let first = write_due(&mut outbox, hour(2));
    outbox.add(event("Slow", "fan".into()), hour(3));
    let second = write_due(&mut outbox, hour(3));
    assert_eq!([&first[0], &second[0]].map(|series| (series.count, series.written)), [(3, 0), (1, 0)]);
}
