//! What log rules match and report.

use remuda_agent::{Looking, Status};
use serde_json::json;

use crate::rig::{Rig, conditions, messages, reasons, seconds_ago, stamped};

fn matches(pattern: &str, buffer_size: usize, lines: &[&str]) -> Vec<String> {
    let rig = Rig::new();
    rig.write("log", stamped(lines));
    let rules = json!([{"type": "temporary", "reason": "Found", "pattern": pattern}]);
    messages(&rig.look(&rig.filelog(json!({"rules": rules, "bufferSize": buffer_size}))))
}

#[test]
fn a_pattern_must_reach_the_end_of_the_newest_line() {
    let cases: [(&str, usize, &[&str], &[&str]); 12] = [
        ("disk error", 10, &["a disk error", "disk error in sda"], &["a disk error"]),
        ("disk error .*", 10, &["disk error in sda", "fine"], &["disk error in sda"]),
        // Only the last branch is anchored, so the first fires for as long as it is buffered.
        ("red|blue", 3, &["red sky", "x", "y", "z"], &["red sky"; 3]),
        ("red|blue", 3, &["blue sky", "so blue"], &["so blue"]),
        ("(red|blue)", 3, &["red sky", "x"], &[]),
        ("one.*two", 10, &["one", "two"], &[]),
        ("(?s)one.*two", 10, &["zero", "1 one", "-", "two"], &["1 one\n-\ntwo"]),
        (r"one\ntwo\nthree", 3, &["x", "x", "x", "one", "two", "three"], &["one\ntwo\nthree"]),
        (r"one\ntwo\nthree", 2, &["one", "two", "three"], &[]),
        (r"\ntwo", 10, &["one", "two"], &["two"]),
        ("^boot.*", 10, &["boot 1", "boot 2"], &["boot 1"]),
        ("^boot.*", 1, &["boot 1", "boot 2"], &["boot 1", "boot 2"]),
    ];
    for (pattern, size, lines, expected) in cases {
        assert_eq!(matches(pattern, size, lines), expected, "{pattern} in {lines:?}");
    }
}

/// The answers are those of RE2's syntax, which Go follows.
#[test]
fn patterns_mean_what_they_mean_in_go() {
    let cases = [
        (r"fan\d", "fan7", "fan٣"),
        (r"^\w+", "fan_7", "fän"),
        (r"a\sb", "a\tb", "a\u{a0}b"),
        (r"a\Sb", "a\x0bb", "a b"),
        (r"^[\W]", "é", "e"),
        (r"^[^\d\s]+", "٣é", "a1"),
        (r"\bend", "éend", "bend"),
        (r"\Bend", "bend", "éend"),
        (r"\Q1+(1\E=2", "1+(1=2", "11(1=2"),
        (r"x\Q.*", "x.*", "xyz"),
        (r"{\w+}", "{id}", "id"),
        (r"^a{,2}", "a{,2}", "aa"),
        (r"^a{2}b{1,}c{0,1}", "aab", "ab"),
        (r"\<6\>", "<6>", "6"),
        (r"^[[]x[]]", "[x]", "x"),
        (r"^[a&&b]", "&", "c"),
        (r"^[\w-.]+", "a-b.c", "a,b"),
        (r"^[+--]", ",", "."),
        (r"^[a-]", "-", "b"),
        (r"^[[:upper:]~~]+", "A~", "a"),
        (r"\101\x42\x{43}\ \_", "ABC _", "abc _"),
        (r"^\p{^Greek}\pL", "aβ", "αβ"),
        (r"(?i)error (?P<1st>a)(?P<1st>b)", "ERROR AB", "error ba"),
        (r"a #b", "a #b", "a"),
    ];
    for (pattern, fits, misfits) in cases {
        assert_eq!(matches(pattern, 1, &[fits, misfits]), [fits], "{pattern}");
    }
}

#[test]
fn a_condition_changes_only_with_its_status_or_reason() {
    let rig = Rig::new();
    rig.write("log", "");
    let mut looking = rig.follow(&rig.filelog(json!({})));
    looking.catch_up();
    assert_eq!(conditions(&looking.sight()), ["FanProblem False FansTurn: all fans turn"]);
    assert_eq!(problem_metrics(&looking).iter().filter(|line| line.ends_with(" 0")).count(), 5);

    rig.append("log", stamped(&["fan1 stopped", "fan2 stopped", "fan1 is slow", "fan1 is slow", "all fans turn"]));
    looking.catch_up();
    let sight = looking.sight();
    assert_eq!(conditions(&sight), ["FanProblem True FanStopped: fan1 stopped"]);
    assert_eq!(reasons(&sight), ["FanStopped", "FanSlow", "FanSlow"]);
    assert!(sight.events.iter().all(|event| event.is_warning && event.source == "fan-monitor"));

    rig.append("log", stamped(&["fan2 burns \"hot\"\t\\\x01é"]));
    looking.catch_up();
    let expected =
        r#"Node condition FanProblem is now: True, reason: FanBurns, message: "fan2 burns \"hot\"\t\\\x01é""#;
    assert_eq!(messages(&looking.sight()), [expected]);
    let expected = [
        r#"problem_counter{reason="FanBurns"} 1"#,
        r#"problem_counter{reason="FanSlow"} 2"#,
        r#"problem_counter{reason="FanStopped"} 1"#,
        r#"problem_gauge{reason="FanBurns",type="FanProblem"} 1"#,
        r#"problem_gauge{reason="FanStopped",type="FanProblem"} 0"#,
    ];
    assert_eq!(problem_metrics(&looking), expected);
    assert!(problem_metrics(&rig.follow(&rig.filelog(json!({"metricsReporting": false})))).is_empty());
}

fn problem_metrics(looking: &Looking) -> Vec<String> {
    looking.metrics().lines().filter(|line| line.starts_with("problem_")).map(String::from).collect()
}

#[test]
fn several_rules_fire_in_order_with_the_time_of_the_first_line() {
    let (rig, first) = (Rig::new(), seconds_ago(100));
    rig.write("log", format!("{first} smoke\n{}", stamped(&["noise, ignore", "fire"])));
    let rules = json!([
        {"type": "temporary", "reason": "Fire", "pattern": "fire", "patternGeneratedMessageSuffix": "call 112"},
        {"type": "permanent", "condition": "FanProblem", "reason": "Both", "pattern": r"smoke\nfire"},
    ]);
    let sight = rig.look(&rig.filelog(json!({"rules": rules, "skipList": ["ignore"]})));
    assert_eq!((reasons(&sight), &*messages(&sight)[0]), (vec!["Fire", "Both"], "fire; call 112"));
    assert_eq!(sight.conditions[0].since.0, first.as_millisecond());
}

#[test]
fn lines_from_before_the_lookback_or_the_boot_are_dropped() {
    let rig = Rig::new();
    rig.write("log", [7200, 3000, 1200, 30].map(|age| format!("{} fan{age} is slow\n", seconds_ago(age))).concat());
    for (lookback, delay, kept) in [("", "", 0), ("10m", "", 1), ("30m", "", 2), ("24h", "", 3), ("24h", "20m", 2)] {
        let sight = rig.look(&rig.filelog(json!({"lookback": lookback, "delay": delay})));
        assert_eq!(sight.events.len(), kept, "lookback {lookback}, delay {delay}");
    }
}

#[test]
fn of_two_monitors_with_one_condition_the_worse_counts() {
    let rig = Rig::new();
    rig.write("log", stamped(&["fan1 stopped"]));
    let [quiet, loud] = [json!({"rules": []}), json!({})].map(|more| rig.load(&rig.filelog(more)).0.unwrap());
    let sight = remuda_agent::look(&rig.options(vec![quiet.clone(), loud, quiet])).unwrap();
    assert_eq!(sight.conditions.iter().map(|held| held.status).collect::<Vec<_>>(), [Status::True]);
}

#[test]
fn a_faulty_file_says_what_is_wrong_and_where() {
    let rule = |rule| json!({"rules": [rule]});
    let pattern = |pattern| rule(json!({"type": "temporary", "reason": "R", "pattern": pattern}));
    let plugin = |rule, options| json!({"plugin": "custom", "rules": [rule], "pluginConfig": options});
    let check =
        |more: &str| serde_json::from_str::<serde_json::Value>(&format!(r#"{{"path": "/bin/sh", {more}}}"#)).unwrap();
    let cases = [
        (json!({"plugin": "kmesg"}), "did you mean \"kmsg\"?"),
        (json!({"lookback": "five"}), "lookback must be a duration"),
        (json!({"bufferSize": -1}), "bufferSize must be a whole number"),
        (json!({"rules": {}}), "rules must be a list"),
        (json!({"logPath": null}), "logPath is missing"),
        (json!({"plugin": "journald"}), "source is missing"),
        (json!({"conditions": [{"type": "Ready"}], "rules": []}), "the kubelet's condition"),
        (pattern("(a"), "unclosed group"),
        (pattern("[a"), "no closing ]"),
        (pattern("a(?!b)"), "cannot look ahead"),
        (pattern(r"(a)\1"), r"have no \1"),
        (rule(json!({"type": "temporay", "pattern": "a"})), "did you mean \"temporary\"?"),
        (plugin(json!({"type": "temporary", "path": "/no/such/check"}), json!({})), "the program /no/such/check"),
        (plugin(json!({"type": "temporary"}), json!({})), "path is missing"),
        (plugin(check(r#""type": "permanent", "condition": "Fan""#), json!({})), "\"Fan\" is not declared"),
        (plugin(check(r#""type": "temporary", "timeout": "6s""#), json!({})), "longer than the monitor's, which is 5s"),
        (plugin(check(r#""type": "temporary""#), json!({"concurrency": 0})), "1 or more"),
        (plugin(check(r#""type": "temporary""#), json!({"invoke_interval": "0s"})), "longer than 0s"),
    ];
    let rig = Rig::new();
    for (more, expected) in cases {
        let (monitor, faults) = rig.load(&rig.filelog(more));
        assert!(monitor.is_none() && faults.len() == 1 && faults[0].place().is_some(), "{expected}: {faults:?}");
        assert!(faults[0].to_string().contains(expected), "{}", faults[0]);
    }
}

#[test]
fn what_node_problem_detector_accepts_is_accepted() {
    let rig = Rig::new();
    let undeclared = json!([{"type": "permanent", "condition": "Other", "reason": "R", "pattern": "a"}]);
    let cases = [
        (json!({"Plugin": "kmsg", "LOOKBACK": "1m", "comment": "mine", "conditions": null}), true, None),
        (json!({"plugin": "kmsg", "lookbak": "1m"}), true, Some("has no effect")),
        (json!({"plugin": "kmsg", "rules": undeclared}), true, Some("is not declared")),
        (json!({"invokeInterval": "60s", "cpu": {"metricsConfigs": {}}}), false, Some("system statistics")),
    ];
    for (config, watches, warning) in cases {
        let (monitor, faults) = rig.load(&config);
        assert_eq!((monitor.is_some(), faults.len()), (watches, warning.iter().count()), "{config}");
        assert!(faults.iter().all(|fault| !fault.is_error() && fault.message().contains(warning.unwrap())));
    }
}
