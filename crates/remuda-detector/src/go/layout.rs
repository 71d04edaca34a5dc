//! Go's time layouts, such as `Jan _2 15:04:05`.

use jiff::civil::{Date, DateTime};
use jiff::tz::{Offset, TimeZone};
use jiff::{Timestamp, ZonedDateTime};

const MONTHS: &str = "January February March April May June July August September October November December";
const WEEKDAYS: &str = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday";

#[derive(Clone, Debug)]
pub struct Layout(Vec<Part>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    Literal(char),
    /// With its least and most digits.
    Number(Unit, usize, usize),
    /// A number of up to this many digits, which spaces may pad.
    Padded(Unit, usize),
    /// With how many letters of the name are written.
    MonthName(usize),
    WeekdayName(usize),
    /// The words for before and after noon.
    Half(&'static str, &'static str),
    /// `.000`, with exactly so many digits, or `.999`, with any or none.
    Fraction(Option<usize>),
    /// As the layout writes it.
    Offset(&'static str),
    ZoneName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unit {
    Year,
    ShortYear,
    Month,
    Day,
    DayOfYear,
    Hour,
    ClockHour,
    Minute,
    Second,
}

/// Where one starts another, the longer comes first.
const PARTS: [(&str, Part); 23] = [
    ("January", Part::MonthName(usize::MAX)),
    ("Jan", Part::MonthName(3)),
    ("Monday", Part::WeekdayName(usize::MAX)),
    ("Mon", Part::WeekdayName(3)),
    ("MST", Part::ZoneName),
    ("PM", Part::Half("AM", "PM")),
    ("pm", Part::Half("am", "pm")),
    ("2006", Part::Number(Unit::Year, 4, 4)),
    ("002", Part::Number(Unit::DayOfYear, 3, 3)),
    ("__2", Part::Padded(Unit::DayOfYear, 3)),
    ("_2", Part::Padded(Unit::Day, 2)),
    ("01", Part::Number(Unit::Month, 2, 2)),
    ("02", Part::Number(Unit::Day, 2, 2)),
    ("03", Part::Number(Unit::ClockHour, 2, 2)),
    ("04", Part::Number(Unit::Minute, 2, 2)),
    ("05", Part::Number(Unit::Second, 2, 2)),
    ("06", Part::Number(Unit::ShortYear, 2, 2)),
    ("15", Part::Number(Unit::Hour, 1, 2)),
    ("1", Part::Number(Unit::Month, 1, 2)),
    ("2", Part::Number(Unit::Day, 1, 2)),
    ("3", Part::Number(Unit::ClockHour, 1, 2)),
    ("4", Part::Number(Unit::Minute, 1, 2)),
    ("5", Part::Number(Unit::Second, 1, 2)),
];
const OFFSETS: [&str; 10] =
    ["-070000", "-07:00:00", "-0700", "-07:00", "-07", "Z070000", "Z07:00:00", "Z0700", "Z07:00", "Z07"];

impl Layout {
    pub fn new(mut layout: &str) -> Layout {
        let mut parts = Vec::new();
        while let Some((length, part)) = first_part(layout) {
            parts.push(part);
            layout = &layout[length..];
        }
        parts.dedup_by(|next, last| next == last && *last == Part::Literal(' '));
        Layout(parts)
    }

    /// `now` gives the zone and the year, where the text has none.
    pub fn parse(&self, text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
        let mut reader = Reader { rest: text, ..Reader::default() };
        for (at, part) in self.0.iter().enumerate() {
            reader.read(*part)?;
            let next = self.0[at + 1..].iter().find(|next| !matches!(next, Part::Literal(_)));
            // Seconds may have a fraction that the layout does not mention.
            if matches!(part, Part::Number(Unit::Second, ..)) && !matches!(next, Some(Part::Fraction(_))) {
                reader.read(Part::Fraction(None))?;
            }
        }
        reader.rest.is_empty().then(|| reader.timestamp(now))?
    }
}

fn first_part(layout: &str) -> Option<(usize, Part)> {
    let first = layout.chars().next()?;
    let begins_word = |word: &str| {
        matches!(word, "Jan" | "Mon") && layout[word.len()..].starts_with(|next: char| next.is_ascii_lowercase())
    };
    let offsets = OFFSETS.into_iter().map(|word| (word, Part::Offset(word)));
    let known = PARTS.into_iter().chain(offsets).find(|(word, _)| layout.starts_with(word) && !begins_word(word));
    let known = known.filter(|_| !layout.starts_with("_2006")).map(|(word, part)| (word.len(), part));
    let fraction = || {
        let after = layout.strip_prefix(['.', ','])?;
        let digits = &after[..count_digits(after)];
        let is_all = |wanted| !digits.is_empty() && digits.bytes().all(|digit| digit == wanted);
        (is_all(b'0') || is_all(b'9')).then(|| (digits.len() + 1, Part::Fraction(is_all(b'0').then_some(digits.len()))))
    };
    Some(known.or_else(fraction).unwrap_or((first.len_utf8(), Part::Literal(first))))
}

fn count_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    numbers: [Option<i32>; 9],
    nanoseconds: i32,
    is_afternoon: Option<bool>,
    offset: Option<i32>,
    zone_name: Option<&'a str>,
}

impl Reader<'_> {
    fn read(&mut self, part: Part) -> Option<()> {
        match part {
            Part::Literal(' ') if self.rest.is_empty() => {}
            Part::Literal(' ') => self.rest = self.rest.strip_prefix(' ')?.trim_start_matches(' '),
            Part::Literal(character) => self.rest = self.rest.strip_prefix(character)?,
            Part::Number(unit, least, most) => self.numbers[unit as usize] = Some(self.number(least, most)?),
            Part::Padded(unit, most) => {
                (1..most).for_each(|_| self.rest = self.rest.strip_prefix(' ').unwrap_or(self.rest));
                self.read(Part::Number(unit, 1, most))?;
            }
            Part::MonthName(letters) => self.numbers[Unit::Month as usize] = Some(self.name(MONTHS, letters)?),
            Part::WeekdayName(letters) => _ = self.name(WEEKDAYS, letters)?,
            Part::Half(before, after) => {
                self.is_afternoon = Some(self.rest.starts_with(after));
                self.rest = self.rest.strip_prefix(before).or(self.rest.strip_prefix(after))?;
            }
            Part::Fraction(exactly) => {
                let Some(after) = self.rest.strip_prefix(['.', ',']).filter(|after| count_digits(after) > 0) else {
                    return exactly.is_none().then_some(());
                };
                let length = exactly.unwrap_or(count_digits(after));
                let digits = after[..count_digits(after)].get(..length)?.bytes().chain(std::iter::repeat(b'0'));
                self.nanoseconds = digits.take(9).fold(0, |sum, digit| sum * 10 + i32::from(digit - b'0'));
                self.rest = &after[length..];
            }
            Part::Offset(form) => self.offset = Some(self.offset(form)?),
            Part::ZoneName if self.rest.starts_with(['+', '-']) => self.offset = Some(self.offset("-07")?),
            Part::ZoneName => {
                let (name, rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_alphabetic).count());
                self.zone_name = Some((3..=5).contains(&name.len()).then_some(name)?);
                self.rest = rest;
            }
        }
        Some(())
    }

    fn number(&mut self, least: usize, most: usize) -> Option<i32> {
        let (digits, rest) = self.rest.split_at(count_digits(self.rest).min(most));
        self.rest = rest;
        digits.parse().ok().filter(|_| digits.len() >= least)
    }

    /// Counts from 1.
    fn name(&mut self, names: &str, letters: usize) -> Option<i32> {
        names.split(' ').zip(1..).find_map(|(name, number)| {
            let name = name.get(..letters).unwrap_or(name);
            let (start, rest) = self.rest.split_at_checked(name.len())?;
            self.rest = start.eq_ignore_ascii_case(name).then_some(rest)?;
            Some(number)
        })
    }

    /// In seconds east of Greenwich.
    fn offset(&mut self, form: &str) -> Option<i32> {
        let sign = match self.rest.bytes().next()? {
            b'Z' if form.starts_with('Z') => 0,
            b'+' => 1,
            b'-' => -1,
            _ => return None,
        };
        self.rest = &self.rest[1..];
        let pairs = if sign == 0 { 0 } else { form.bytes().filter(u8::is_ascii_digit).count() / 2 };
        let mut seconds = 0;
        for (scale, most) in [(3600, 24), (60, 60), (1, 60)].into_iter().take(pairs) {
            if scale < 3600 && form.contains(':') {
                self.read(Part::Literal(':'))?;
            }
            seconds += scale * self.number(2, 2).filter(|number| *number <= most)?;
        }
        Some(sign * seconds)
    }

    fn timestamp(&self, now: &ZonedDateTime) -> Option<Timestamp> {
        let civil = self.civil(now)?;
        let local = || now.time_zone().to_ambiguous_timestamp(civil).compatible().ok();
        match (self.offset, self.zone_name) {
            (Some(seconds), _) => Offset::from_seconds(seconds).ok()?.to_timestamp(civil).ok(),
            (None, Some(name)) => offset_named(name, now.time_zone(), local()?).to_timestamp(civil).ok(),
            (None, None) => local(),
        }
    }

    fn civil(&self, now: &ZonedDateTime) -> Option<DateTime> {
        let number = |unit: Unit| self.numbers[unit as usize];
        let small = |unit, default| number(unit).map_or(default, |number| number as i8);
        let month = small(Unit::Month, 1);
        let short_year = number(Unit::ShortYear).map(|year| year + if year >= 69 { 1900 } else { 2000 });
        // Otherwise a restart would take last year's faults for news. A month counts as 31 days, and the slack is for
        // that and for clocks that differ.
        let days_ahead = i16::from(month - now.month()) * 31 + i16::from(small(Unit::Day, 1) - now.day());
        let implied_year = now.year() - i16::from(days_ahead > 5);
        let year = number(Unit::Year).or(short_year).map_or(implied_year, |year| year as i16);
        let date = Date::new(year, month, small(Unit::Day, 1)).ok()?;
        let date = number(Unit::DayOfYear).map_or(Ok(date), |day| date.with().day_of_year(day as i16).build()).ok()?;
        let hour = match (small(Unit::Hour, small(Unit::ClockHour, 0)), self.is_afternoon) {
            _ if small(Unit::ClockHour, 0) > 12 => return None,
            (hour @ ..12, Some(true)) => hour + 12,
            (12, Some(false)) => 0,
            (hour, _) => hour,
        };
        let time = jiff::civil::Time::new(hour, small(Unit::Minute, 0), small(Unit::Second, 0), self.nanoseconds);
        Some(date.to_datetime(time.ok()?))
    }
}

/// As in Go, a name that the local zone does not use means UTC.
fn offset_named(name: &str, zone: &TimeZone, near: Timestamp) -> Offset {
    const HALF_A_YEAR: i64 = 183 * 86_400;
    let times = [0, HALF_A_YEAR].into_iter().filter_map(|shift| Timestamp::from_second(near.as_second() + shift).ok());
    let named = times.map(|time| zone.to_offset_info(time)).find(|info| info.abbreviation() == name);
    named.map_or(Offset::UTC, |info| info.offset())
}
