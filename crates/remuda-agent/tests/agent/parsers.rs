//! Time layouts, kernel records and lines: known answers, and random input.

use fastrand::Rng;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use remuda_agent::{Flow, KernelRecord, Layout, Lines};
use serde_json::json;

use crate::rig::Rig;

fn in_berlin(time: &str) -> ZonedDateTime {
    time.parse::<Timestamp>().unwrap().to_zoned_datetime(TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap())
}

fn jumble(random: &mut Rng, pieces: &str) -> String {
    let pieces: Vec<&str> = pieces.split('~').collect();
    (0..random.usize(..10)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

#[test]
fn layouts_are_read_as_go_reads_them() {
    let cases = [
        ("Jan _2 15:04:05", "Feb  3 04:05:06", Some("2025-02-03T03:05:06Z")),
        ("Jan _2 15:04:05", "jul 13 4:05:06.25", Some("2025-07-13T02:05:06.25Z")),
        ("Jan  2 15:04:05", "Feb 13 04:05:06", Some("2025-02-13T03:05:06Z")),
        ("Jan _2 15:04:05", "Feb 30 04:05:06", None),
        ("Jan _2 15:04:05", "Feb  3 24:05:06", None),
        ("Jan _2 15:04:05", "Feb  3 04:05:06 x", None),
        ("2006-01-02T15:04:05Z07:00", "2024-02-29T10:00:00Z", Some("2024-02-29T10:00:00Z")),
        ("2006-01-02T15:04:05.999999999-07:00", "2024-03-01T10:00:00.1234-02:30", Some("2024-03-01T12:30:00.1234Z")),
        ("2006-01-02T15:04:05.999999999-07:00", "2024-03-01T10:00:00+01:00", Some("2024-03-01T09:00:00Z")),
        ("2006-01-02T15:04:05-07:00", "2024-03-01T10:00:00Z", None),
        ("2006-01-02 15:04:05,000", "2024-03-01 10:00:00,500", Some("2024-03-01T09:00:00.5Z")),
        ("2006-01-02 15:04:05.000", "2024-03-01 10:00:00", None),
        ("2006-01-02", "2024-3-01", None),
        ("2006.01.02", "2024.03.01", Some("2024-02-29T23:00:00Z")),
        ("0102 15:04:05.000000", "0301 10:00:00.000001", Some("2025-03-01T09:00:00.000001Z")),
        ("02/Jan/2006:15:04:05 -0700", "01/Mar/2024:10:00:00 +0530", Some("2024-03-01T04:30:00Z")),
        ("Monday, 02-Jan-06 15:04:05 MST", "Friday, 01-Mar-24 10:00:00 CET", Some("2024-03-01T09:00:00Z")),
        ("Mon Jan _2 15:04:05 MST 2006", "Mon Jul  1 10:00:00 UTC 2024", Some("2024-07-01T10:00:00Z")),
        ("Mon Jan _2 15:04:05 MST 2006", "Mon Jul  1 10:00:00 CET 2024", Some("2024-07-01T09:00:00Z")),
        ("1/2/06 3:04PM", "3/1/99 12:30AM", Some("1999-02-28T23:30:00Z")),
        ("January 2 2006 03pm", "March 1 2024 01pm", Some("2024-03-01T12:00:00Z")),
        ("Month_2006 002", "Month_2024 060", Some("2024-02-28T23:00:00Z")),
    ];
    let now = in_berlin("2025-08-01T00:00:00Z");
    for (layout, text, expected) in cases {
        assert_eq!(
            Layout::new(layout).parse(text, &now),
            expected.map(|time| time.parse().unwrap()),
            "{layout}: {text}"
        );
    }
    let new_year = Layout::new("Jan _2 15:04:05").parse("Dec 31 23:59:00", &in_berlin("2026-01-01T00:00:00Z"));
    assert_eq!(new_year, "2025-12-31T22:59:00Z".parse().ok());
    let in_february = |text| Layout::new("Jan _2 15:04:05").parse(text, &in_berlin("2026-02-28T12:00:00Z"));
    assert_eq!(in_february("Nov  2 01:00:00"), "2025-11-02T00:00:00Z".parse().ok());
    assert_eq!(in_february("Mar  1 01:00:00"), "2026-03-01T00:00:00Z".parse().ok());
}

#[test]
fn a_time_that_another_library_wrote_is_read_back() {
    let forms = [
        ("2006-01-02T15:04:05.999999999Z07:00", "%Y-%m-%dT%H:%M:%S%.f%:z"),
        ("Mon Jan _2 15:04:05 MST 2006", "%a %b %e %H:%M:%S%.f %Z %Y"),
        ("Monday January 2 06 3:4:5 PM -0700", "%A %B %-d %y %-I:%-M:%-S%.f %p %z"),
        ("2006 __2 150405.000 -07", "%Y %_j %H%M%S%.3f %:::z"),
    ];
    let (mut random, now) = (Rng::with_seed(2), in_berlin("2025-08-01T00:00:00Z"));
    for (layout, format) in forms {
        for _ in 0..500 {
            let time = Timestamp::from_millisecond(random.i64(0..3_000_000_000_000)).unwrap();
            let text = time.to_zoned_datetime(now.time_zone().clone()).strftime(format).to_string();
            assert_eq!(Layout::new(layout).parse(&text, &now), Some(time), "{layout}: {text}");
        }
    }
}

#[test]
fn no_layout_pattern_or_record_panics() {
    let (mut random, now, rig) = (Rng::with_seed(3), in_berlin("2025-08-01T00:00:00Z"), Rig::new());
    let (mut times, mut records, mut patterns) = (0, 0, 0);
    for _ in 0..20_000 {
        let layout =
            Layout::new(&jumble(&mut random, "2006~06~Jan~Mon~_2~002~1~3~15~05~.000~.9~PM~MST~Z07:00~-07~ ~é"));
        let text = jumble(&mut random, "9999~0000~1~12~31~99~Jan~Mo~.~PM~CET~Z~+24:60~-~ ~é");
        times += layout.parse(&text, &now).iter().count();
        let line = jumble(&mut random, r"1,2,3~1,2,3;~,~;~99999999999999999999~\x~\xc3~\~4~é~ ");
        records += KernelRecord::parse(&line).iter().count();
    }
    for _ in 0..1000 {
        let pattern = jumble(&mut random, r"a~é~[~]~[:~:]~^~-~\~\Q~\E~\x~\p~\0~{~}~2~,~(~(?~)~P<~>~i~*");
        let rules = json!([{"type": "temporary", "pattern": pattern}]);
        patterns += rig.load(&json!({"plugin": "kmsg", "rules": rules})).0.iter().count();
    }
    // Otherwise the input would never get past the first check.
    assert!(times > 100 && records > 1000 && patterns > 100, "{times} {records} {patterns}");
}

#[test]
fn records_come_back_as_the_kernel_was_given_them_however_they_are_cut() {
    let mut random = Rng::with_seed(4);
    for _ in 0..300 {
        let texts: Vec<String> = (0..10).map(|_| format!("<{}>", jumble(&mut random, r"a~ ~;~,~\~x41~é~🔥"))).collect();
        let escape =
            |byte: u8| if byte >= 127 || byte == b'\\' { format!(r"\x{byte:02x}") } else { char::from(byte).into() };
        let record = |(at, text): (usize, &String)| {
            format!(
                "6,{at},{at}000,-;{}\n{}",
                text.bytes().map(escape).collect::<String>(),
                " KEY=1,2,3;x\n".repeat(at % 3)
            )
        };
        let stream: String = texts.iter().enumerate().map(record).collect();
        let (mut lines, mut read) = (Lines::default(), Vec::new());
        let mut take = |line: &[u8]| {
            let record = KernelRecord::parse(str::from_utf8(line).unwrap());
            read.extend(record.map(|record| (record.sequence, record.microseconds, record.text.into_owned())));
        };
        for piece in stream.as_bytes().chunks(random.usize(1..100)) {
            assert_eq!(lines.read(piece, &mut take).unwrap(), Flow::Running);
        }
        assert_eq!(read, (0..).zip(texts).map(|(at, text)| (at, at * 1000, text)).collect::<Vec<_>>());
    }
}
