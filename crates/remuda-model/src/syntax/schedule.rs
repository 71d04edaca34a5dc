//! Cron schedules, as CronJobs and Karpenter's disruption budgets take them.
//!
//! By hand, since the cron crates read other grammars, and a refusal must have the API server's words.

use std::str::FromStr;

use jiff::tz::Offset;

use crate::{Span, Time};

const NAMED: [(&str, &str); 7] = [
    ("@yearly", "0 0 1 1 *"),
    ("@annually", "0 0 1 1 *"),
    ("@monthly", "0 0 1 * *"),
    ("@weekly", "0 0 * * 0"),
    ("@daily", "0 0 * * *"),
    ("@midnight", "0 0 * * *"),
    ("@hourly", "0 * * * *"),
];
/// Each field's least and greatest number, and the names of its numbers.
const FIELDS: [(usize, usize, &str); 5] = [
    (0, 59, ""),
    (0, 23, ""),
    (1, 31, ""),
    (1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    (0, 6, "sun mon tue wed thu fri sat"),
];
/// Set in a field that was written as `*`.
const STAR: u64 = 1 << 63;
const MINUTES_A_DAY: i64 = 24 * 60;

/// A bit for each minute, hour, day, month and weekday.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schedule([u64; 5]);

impl Schedule {
    /// In UTC. `None` if it does not come within five years.
    pub fn next_after(&self, time: Time) -> Option<Time> {
        let first = time.0.div_euclid(Span::minutes(1).0) + 1;
        let today = first.div_euclid(MINUTES_A_DAY);
        let days = (today..today + 5 * 366).filter(|day| self.has_day(*day));
        let mut minutes = days.flat_map(|day| (0..MINUTES_A_DAY).map(move |minute| (day, minute)));
        let (day, minute) = minutes.find(|(day, minute)| {
            day * MINUTES_A_DAY + minute >= first && self.has(0, minute % 60) && self.has(1, minute / 60)
        })?;
        Some(Time(0) + Span::minutes(day * MINUTES_A_DAY + minute))
    }

    fn has(&self, field: usize, number: i64) -> bool {
        self.0[field] >> number & 1 == 1
    }

    /// Where both the day of the month and the weekday are narrowed, either will do.
    fn has_day(&self, day: i64) -> bool {
        let Ok(midnight) = jiff::Timestamp::from_second(day * MINUTES_A_DAY * 60) else { return false };
        let date = Offset::UTC.to_datetime(midnight).date();
        let (by_date, by_weekday) =
            (self.has(2, date.day().into()), self.has(4, date.weekday().to_sunday_zero_offset().into()));
        let needs_both = (self.0[2] | self.0[4]) & STAR != 0;
        self.has(3, date.month().into()) && if needs_both { by_date && by_weekday } else { by_date || by_weekday }
    }
}

impl FromStr for Schedule {
    type Err = String;

    fn from_str(text: &str) -> Result<Schedule, String> {
        let named = NAMED.iter().find(|(name, _)| *name == text.trim());
        let fields: Vec<&str> = named.map_or(text, |(_, spelt)| spelt).split_whitespace().collect();
        if named.is_none() && text.starts_with('@') {
            return Err(format!("unrecognized descriptor: {text}"));
        }
        if fields.len() != FIELDS.len() {
            return Err(format!("expected exactly 5 fields, found {}: [{}]", fields.len(), fields.join(" ")));
        }
        let mut schedule = Schedule([0; 5]);
        for (at, field) in fields.iter().enumerate() {
            for text in field.split(',').filter(|range| !range.is_empty()) {
                schedule.0[at] |= range(text, FIELDS[at])?;
            }
        }
        Ok(schedule)
    }
}

fn range(text: &str, (least, most, names): (usize, usize, &str)) -> Result<u64, String> {
    let number = |word: &str| {
        let named = names.split_whitespace().position(|name| name.eq_ignore_ascii_case(word));
        let refusal = || format!("failed to parse int from {word}: strconv.Atoi: parsing {word:?}: invalid syntax");
        named.map(|index| index + least).or(word.parse().ok()).ok_or_else(refusal)
    };
    let (range, step) = text.split_once('/').unwrap_or((text, "1"));
    let (first, last, star) = match range.split_once('-') {
        _ if range.starts_with(['*', '?']) => (least, most, STAR),
        Some((first, last)) => (number(first)?, number(last)?, 0),
        None if text.contains('/') => (number(range)?, most, 0),
        None => (number(range)?, number(range)?, 0),
    };
    match number(step)? {
        _ if first < least => Err(format!("beginning of range ({first}) below minimum ({least}): {text}")),
        _ if last > most => Err(format!("end of range ({last}) above maximum ({most}): {text}")),
        _ if first > last => Err(format!("beginning of range ({first}) beyond end of range ({last}): {text}")),
        0 => Err(format!("step of range should be a positive number: {text}")),
        step => Ok((first..=last).step_by(step).fold(if step == 1 { star } else { 0 }, |bits, at| bits | 1 << at)),
    }
}
