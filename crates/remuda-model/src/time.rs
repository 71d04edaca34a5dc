//! Instants and durations in milliseconds. Arithmetic saturates.

use std::fmt;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;

/// An instant, in milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

/// A duration, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(pub i64);

impl Time {
    /// The first tick at or after this instant, for a loop that ran at `origin` and repeats every `period`.
    pub fn next_tick(self, origin: Time, period: Span) -> Time {
        match (self - origin).0.checked_rem_euclid(period.0) {
            None | Some(0) => self,
            Some(past) => self + Span(period.0 - past),
        }
    }
}

impl Span {
    pub const ZERO: Span = Span(0);

    pub const fn seconds(seconds: i64) -> Span {
        Span(seconds.saturating_mul(1000))
    }

    pub const fn minutes(minutes: i64) -> Span {
        Span(minutes.saturating_mul(60_000))
    }

    pub const fn hours(hours: i64) -> Span {
        Span(hours.saturating_mul(3_600_000))
    }

    pub const fn times(self, factor: i64) -> Span {
        Span(self.0.saturating_mul(factor))
    }

    pub fn as_seconds(self) -> f64 {
        self.0 as f64 / 1000.0
    }
}

impl Add<Span> for Time {
    type Output = Time;
    fn add(self, span: Span) -> Time {
        Time(self.0.saturating_add(span.0))
    }
}

impl Sub<Span> for Time {
    type Output = Time;
    fn sub(self, span: Span) -> Time {
        Time(self.0.saturating_sub(span.0))
    }
}

impl Sub for Time {
    type Output = Span;
    fn sub(self, earlier: Time) -> Span {
        Span(self.0.saturating_sub(earlier.0))
    }
}

impl Add for Span {
    type Output = Span;
    fn add(self, other: Span) -> Span {
        Span(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Span {
    fn add_assign(&mut self, other: Span) {
        *self = *self + other;
    }
}

impl Sub for Span {
    type Output = Span;
    fn sub(self, other: Span) -> Span {
        Span(self.0.saturating_sub(other.0))
    }
}

/// Writes `50s`, `5m`, `6m02s` or `1h30m`.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0 / 1000;
        let text = match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
            (..=0, ..=0, _) => format!("{}s", self.as_seconds()),
            (0, minutes, 0) => format!("{minutes}m"),
            (0, minutes, seconds) => format!("{minutes}m{seconds:02}s"),
            (hours, 0, 0) => format!("{hours}h"),
            (hours, minutes, 0) => format!("{hours}h{minutes:02}m"),
            (hours, minutes, seconds) => format!("{hours}h{minutes:02}m{seconds:02}s"),
        };
        f.pad(&text)
    }
}

/// Reads Go's durations (`1h30m`, `1.5s`, `0`), and also days (`2d`). Never negative.
///
/// By hand, since humantime and jiff read other grammars, with forms such as `5 minutes` that Go refuses.
impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Span, String> {
        const LONGEST: Span = Span::hours(100 * 366 * 24);
        let refusal = || format!("{text:?} is not a duration such as 90s, 5m or 1h30m");
        let mut rest = text.trim().strip_prefix('+').unwrap_or(text.trim());
        if rest == "0" {
            return Ok(Span::ZERO);
        }
        let is_numeral = |c: char| c.is_ascii_digit() || c == '.';
        if rest.parse::<u32>().is_ok() && rest.chars().all(is_numeral) {
            return Err(format!("{}; it needs a unit, as in {rest}s", refusal()));
        }
        let mut millis = 0.0;
        loop {
            let (number, tail) = rest.split_at(rest.find(|c| !is_numeral(c)).ok_or_else(refusal)?);
            let (unit, tail) = tail.split_at(tail.find(is_numeral).unwrap_or(tail.len()));
            let scale = match unit {
                "ns" => 1e-6,
                "us" | "µs" | "μs" => 1e-3,
                "ms" => 1.0,
                "s" => 1e3,
                "m" => 6e4,
                "h" => 3.6e6,
                "d" => 8.64e7,
                _ => return Err(refusal()),
            };
            millis += number.parse::<f64>().map_err(|_| refusal())? * scale;
            if millis > LONGEST.0 as f64 {
                return Err(format!("{text:?} is longer than 100 years"));
            }
            if tail.is_empty() {
                return Ok(Span(millis.round() as i64));
            }
            rest = tail;
        }
    }
}
