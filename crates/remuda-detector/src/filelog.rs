//! Takes a line of a log file apart.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use regex::{CaptureLocations, Regex};
use remuda_model::Time;

use crate::config::FileFormat;

pub struct FileLines {
    format: FileFormat,
    zone: TimeZone,
    timestamp_groups: CaptureLocations,
    message_groups: CaptureLocations,
    /// In a busy log, most lines share their stamp with the one before.
    last_stamp: Option<(String, Time)>,
}

impl FileLines {
    pub fn new(format: &FileFormat) -> FileLines {
        FileLines {
            format: format.clone(),
            zone: TimeZone::system(),
            timestamp_groups: format.timestamp.capture_locations(),
            message_groups: format.message.capture_locations(),
            last_stamp: None,
        }
    }

    pub fn is_skipped(&self, line: &str) -> bool {
        line.is_empty() || self.format.skipped.iter().any(|text| line.contains(text))
    }

    pub fn time(&mut self, line: &str) -> Option<Time> {
        let stamp = last_group(&self.format.timestamp, &mut self.timestamp_groups, line)?;
        if self.last_stamp.as_ref().is_none_or(|(last, _)| last != stamp) {
            let time = self.format.layout.parse(stamp, &Timestamp::now().to_zoned_datetime(self.zone.clone()))?;
            self.last_stamp = Some((stamp.into(), Time(time.as_millisecond())));
        }
        self.last_stamp.as_ref().map(|(_, time)| *time)
    }

    pub fn message<'a>(&mut self, line: &'a str) -> Option<&'a str> {
        last_group(&self.format.message, &mut self.message_groups, line)
    }
}

/// Without groups, the whole match.
fn last_group<'a>(pattern: &Regex, groups: &mut CaptureLocations, line: &'a str) -> Option<&'a str> {
    pattern.captures_read(groups, line)?;
    Some(groups.get(groups.len() - 1).map_or("", |(start, end)| &line[start..end]))
}
