//! Following a log file.

use std::io::Write;

use serde_json::json;

use crate::rig::{Rig, conditions, messages, news, seconds_ago, stamped};

const NONE: [&str; 0] = [];

#[test]
fn a_log_is_followed_from_its_absence_through_a_rename() {
    let rig = Rig::new();
    let mut looking = rig.follow(&rig.filelog(json!({})));
    looking.catch_up();
    assert!(looking.sight().warnings[0].contains("No such file"));
    assert!(looking.metrics().lines().any(|line| line.starts_with("remuda_log_readable") && line.ends_with(" 0")));

    rig.append("log", stamped(&["fan1 is slow"]) + &format!("{} fan2 is", seconds_ago(0)));
    assert_eq!(news(&mut looking), ["fan1 is slow"]);
    rig.append("log", " slow\n");
    rig.rename("log", "log.1");
    assert_eq!(news(&mut looking), ["fan2 is slow"]);

    // The writer has not yet been told of the new file.
    rig.write("log", "");
    assert_eq!(news(&mut looking), NONE);
    rig.append("log.1", stamped(&["fan3 is slow"]));
    rig.append("log", stamped(&["fan4 is slow"]));
    assert_eq!(news(&mut looking), ["fan3 is slow", "fan4 is slow"]);

    std::fs::remove_file(rig.path("log")).unwrap();
    rig.append("log", stamped(&["fan5 is slow"]));
    assert_eq!(news(&mut looking), ["fan5 is slow"]);
}

#[test]
fn a_log_that_is_truncated_is_read_from_its_start() {
    let rig = Rig::new();
    let mut writer = std::fs::File::create(rig.path("log")).unwrap();
    let mut looking = rig.follow(&rig.filelog(json!({})));
    // Shorter than before, just as long, and longer.
    let contents: [&[&str]; 4] =
        [&["fan1 is slow", "fan2 is slow"], &["fan3 is slow"], &["fan4 is slow"], &["fan5 is slow", "fan6 is slow"]];
    for lines in contents {
        rig.write("log", stamped(lines));
        assert_eq!(news(&mut looking), lines);
    }
    // One that does not append carries on where it was, after a hole.
    writer.write_all(stamped(&["filler"; 3000]).as_bytes()).unwrap();
    assert_eq!(news(&mut looking), NONE);
    writer.set_len(0).unwrap();
    writer.write_all(stamped(&["fan7 is slow"]).as_bytes()).unwrap();
    assert_eq!(news(&mut looking), ["fan7 is slow"]);
}

#[test]
fn huge_and_broken_lines_cost_no_other_line() {
    let rig = Rig::new();
    rig.append("log", b"\xff\xfe no time\n\n");
    rig.append("log", [format!("{} fan1 is slow ", seconds_ago(0)).as_bytes(), b"\xff\0!\n"].concat());
    rig.append("log", stamped(&[&format!("{} fan2 stopped", "é".repeat(2 << 20))]));
    rig.append("log", stamped(&["fan3 is slow"]).trim_end());
    let sight = rig.look(&rig.filelog(json!({})));
    let found = messages(&sight);
    assert_eq!([&found[0], &found[2]], ["fan1 is slow \u{fffd}\0!", "fan3 is slow"]);
    assert!(conditions(&sight)[0].starts_with("FanProblem True FanStopped: éé") && found[1].len() < 5000);
    assert!(sight.warnings[0].contains("no time") && sight.warnings[0].contains("timestampFormat"));
}

#[test]
fn the_last_group_is_the_message_and_the_stamp_is_local() {
    let rig = Rig::new();
    let now = jiff::tz::TimeZone::system().to_datetime(seconds_ago(0)).strftime("%b %e %H:%M:%S");
    rig.write("log", format!("{now} host kernel: [12.5] fan1 is slow\n{now} host sshd: fan2 is slow\n"));
    for (message, expected) in [(r"(kernel): \[.*\] (.*)", "fan1 is slow"), ("sshd.*", "sshd: fan2 is slow")] {
        let format = json!({"timestamp": "^.{15}", "message": message, "timestampFormat": "Jan _2 15:04:05"});
        assert_eq!(messages(&rig.look(&rig.filelog(json!({"pluginConfig": format})))), [expected]);
    }
}

#[test]
fn a_folder_in_place_of_a_log_is_a_warning() {
    let rig = Rig::new();
    rig.write("log/file", "");
    assert!(rig.look(&rig.filelog(json!({}))).warnings[0].contains("Is a directory"));
}

#[test]
fn a_new_reason_does_not_move_the_time_of_the_transition() {
    let rule =
        |reason: &str| json!({"type": "permanent", "condition": "FanProblem", "reason": reason, "pattern": reason});
    let (rig, first) = (Rig::new(), crate::rig::seconds_ago(200));
    let line = |time: jiff::Timestamp, text: &str| format!("{} {text}\n", time.strftime("%Y-%m-%dT%H:%M:%SZ"));
    rig.write("log", line(first, "Stuck") + &line(crate::rig::seconds_ago(100), "Burnt"));
    let sight = rig.look(&rig.filelog(json!({"rules": [rule("Stuck"), rule("Burnt")]})));
    assert_eq!((&*sight.conditions[0].reason, sight.conditions[0].since.0), ("Burnt", first.as_second() * 1000));
}
