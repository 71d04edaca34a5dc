//! Times as documents write them.

use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use remuda_model::Time;

pub(crate) fn wall() -> Time {
    Time(SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64))
}

/// The year 1. Clients cannot read a time before it.
const FIRST_SECOND: i64 = -62_135_596_800;

/// RFC 3339, in whole seconds.
pub(crate) fn stamp(time: Time) -> String {
    let instant = Timestamp::from_second(time.0.div_euclid(1000).max(FIRST_SECOND)).unwrap_or(Timestamp::MAX);
    instant.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// RFC 3339, in microseconds, as Leases have it.
pub(crate) fn micro_stamp(time: Time) -> String {
    format!("{:.6}", Timestamp::from_millisecond(time.0.max(FIRST_SECOND * 1000)).unwrap_or(Timestamp::MAX))
}

pub(crate) fn parse(text: &str) -> Option<Time> {
    text.parse::<Timestamp>().ok().map(|instant| Time(instant.as_millisecond()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_year_always_has_four_digits() {
        assert_eq!(stamp(Time(i64::MIN)), "0001-01-01T00:00:00Z");
        assert!(micro_stamp(Time(i64::MIN)).starts_with("0001-") && stamp(Time(i64::MAX)).starts_with("9999-"));
    }
}
