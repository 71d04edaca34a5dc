//! Journal files that systemd wrote. `tests/journals/make` says what is in them.

use std::io::Read;

use serde_json::{Value as Json, json};

use crate::rig::{Rig, conditions, fans, messages, news, seconds_ago};

const FIRST_ENTRY: i64 = 1_704_067_200;

fn journal(name: &str) -> Vec<u8> {
    let file = std::fs::File::open(format!("{}/tests/journals/{name}.journal.gz", env!("CARGO_MANIFEST_DIR")));
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(file.unwrap()).read_to_end(&mut bytes).unwrap();
    bytes
}

/// It looks back to this many seconds after the first entry.
fn config(rig: &Rig, from: i64) -> Json {
    rig.write("proc/uptime", format!("{}.00 0.00\n", seconds_ago(0).as_second()));
    let lookback = format!("{}s", seconds_ago(0).as_second() - FIRST_ENTRY - from);
    let kind = json!({"plugin": "journald", "logPath": rig.path("journal"), "pluginConfig": {"source": "fans"}});
    fans(kind, json!({"lookback": lookback}))
}

fn long() -> String {
    format!("fan3 is slow{}", " very".repeat(200))
}

/// systemd 252 reads LZ4 but writes only zstd, so this compresses the long message as the format's description says.
fn with_lz4(mut bytes: Vec<u8>) -> Vec<u8> {
    let field = format!("MESSAGE={}", long());
    let at = memchr::memmem::find(&bytes, field.as_bytes()).unwrap();
    let payload = [&(field.len() as u64).to_le_bytes()[..], &lz4_flex::block::compress(field.as_bytes())].concat();
    bytes[at..][..payload.len()].copy_from_slice(&payload);
    bytes[at - 56..][..8].copy_from_slice(&(64 + payload.len() as u64).to_le_bytes());
    (bytes[at - 63], bytes[12]) = (2, bytes[12] | 2);
    bytes
}

#[test]
fn one_programs_messages_are_read_from_the_lookback_on() {
    for bytes in [journal("compact"), journal("regular"), with_lz4(journal("regular"))] {
        let rig = Rig::new();
        rig.write("journal/0123/system.journal", bytes);
        let all = ["fan1 is slow", "fan2 is slow", &long(), "fan2 is slow"];
        for (from, expected) in [(-1800, &all[..]), (1800, &all[1..]), (7200, &[])] {
            assert_eq!(messages(&rig.look(&config(&rig, from))), expected);
        }
    }
}

#[test]
fn files_are_merged_and_followed_through_a_rotation() {
    let rig = Rig::new();
    let mut looking = rig.follow(&config(&rig, 1800));
    looking.catch_up();
    assert!(looking.sight().warnings[0].starts_with("cannot read the journal"));

    rig.write("journal/system.journal", journal("compact"));
    rig.write("journal/user-1000.journal", journal("user"));
    assert_eq!(news(&mut looking), ["fan2 is slow", &long(), "fan6 is slow", "fan2 is slow"]);

    // It gets one more entry, and is marked as archived.
    let mut later = journal("compact-later");
    later[16] = 2;
    rig.write("journal/system.journal", later);
    rig.rename("journal/system.journal", "journal/system@1.journal");
    rig.write("journal/system.journal", journal("next"));
    assert_eq!(news(&mut looking)[1..], ["fan5 is slow"]);
    assert_eq!(conditions(&looking.sight()), ["FanProblem True FanStopped: fan4 stopped"]);
    assert!(news(&mut looking).is_empty());
}

#[test]
fn a_damaged_file_costs_no_other_file() {
    let (rig, sound) = (Rig::new(), journal("compact"));
    rig.write("journal/next.journal", journal("next"));
    let used = sound.iter().rposition(|byte| *byte != 0).unwrap();
    let objects = memchr::memmem::find(&sound, b"_BOOT_ID=").unwrap() - 72;
    let options = rig.options_for(&config(&rig, -1800));
    let (mut random, mut warned) = (fastrand::Rng::with_seed(1), 0);
    for case in 0..60 {
        let mut bytes =
            sound[..if case % 4 == 0 { random.usize(objects..used) } else { used + 4096 }.min(sound.len())].to_vec();
        let end = bytes.len();
        (0..100).for_each(|_| bytes[random.usize(objects..end)] = random.u8(..));
        bytes[random.usize(..208)] = random.u8(..);
        rig.write("journal/damaged.journal", bytes);
        let mut looking = remuda_agent::Looking::new(&options);
        looking.catch_up();
        let sight = looking.sight();
        assert!(messages(&sight).contains(&"fan5 is slow".into()), "case {case}");
        warned += usize::from(sight.warnings.iter().any(|warning| warning.contains("damaged.journal")));
    }
    assert!(warned > 30, "{warned}");
}

#[test]
fn a_file_that_journald_set_aside_is_no_fault() {
    let rig = Rig::new();
    rig.write("journal/0123/system.journal", journal("compact"));
    rig.write("journal/0123/system@0005.journal~", "");
    let sight = rig.look(&config(&rig, -1800));
    assert_eq!(messages(&sight).len(), 4);
    assert!(!sight.warnings.iter().any(|warning| warning.contains("journal")), "{:?}", sight.warnings);
}
