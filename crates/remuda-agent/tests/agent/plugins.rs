//! Custom plugins, which here are shell commands.

use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use crate::rig::{Rig, conditions, fans, messages};

fn rule(kind: &str, script: &str) -> Json {
    json!({"type": kind, "condition": "FanProblem", "reason": "FanStopped", "path": "/bin/sh", "args": ["-c", script]})
}

fn config(rules: Vec<Json>, mut options: Json) -> Json {
    options.as_object_mut().unwrap().entry("timeout").or_insert("100s".into());
    fans(json!({"plugin": "custom", "pluginConfig": options}), json!({"rules": rules}))
}

#[test]
fn the_exit_status_decides_the_condition() {
    let cases = [
        ("echo fine", "False FansTurn: all fans turn", None),
        ("echo '  fan1 is still  '; echo noise >&2; exit 1", "True FanStopped: fan1 is still", Some("fan1 is still")),
        ("echo no sensor; exit 2", "Unknown FansTurn: no sensor", Some("no sensor")),
        ("echo dying; kill -9 $$", "Unknown FansTurn: dying", Some("dying")),
        ("yes aé | tr -d '\n' | head -c 3000000; exit 1", "True FanStopped: aéaéaéaéaéaéa", Some("aéaéaéaéaéaéa")),
    ];
    for (script, condition, event) in cases {
        let rules = vec![rule("temporary", script), rule("permanent", script)];
        let sight = Rig::new().look(&config(rules, json!({"max_output_length": 20})));
        assert_eq!(conditions(&sight), [format!("FanProblem {condition}")]);
        assert_eq!(
            (sight.events.len(), sight.events.first().map(|first| &*first.message)),
            (2 * event.iter().count(), event)
        );
        assert!(sight.events.iter().skip(1).all(|change| change.is_warning == condition.starts_with("True")));
    }
}

#[test]
fn a_condition_recovers_and_follows_its_message_only_if_asked() {
    let rules = || ["echo a; exit 1", "echo b; exit 1", "true"].map(|script| rule("permanent", script)).to_vec();
    let change = |rest: &str| format!("Node condition FanProblem is now: {rest}");
    let [a, b] = ["a", "b"].map(|text| change(&format!("True, reason: FanStopped, message: \"{text}\"")));
    let over = change("False, reason: FansTurn, message: \"all fans turn\"");
    for (follows, expected) in [(false, vec![&*a, &over]), (true, vec![&*a, &b, &over])] {
        let options = json!({"enable_message_change_based_condition_update": follows});
        assert_eq!(messages(&Rig::new().look(&config(rules(), options))), expected);
    }
}

#[test]
fn a_condition_is_not_reported_until_it_is_checked() {
    for options in [json!({}), json!({"skip_initial_status": true})] {
        let (rig, config) = (Rig::new(), config(vec![rule("permanent", "true")], options));
        assert_eq!((rig.follow(&config).sight().conditions.len(), rig.look(&config).conditions.len()), (0, 1));
    }
}

#[test]
fn a_check_does_not_clear_the_problem_of_another() {
    let mut other = rule("permanent", "true");
    other["reason"] = "FanBurns".into();
    let sight = Rig::new().look(&config(vec![rule("permanent", "echo still; exit 1"), other], json!({})));
    assert_eq!(conditions(&sight), ["FanProblem True FanStopped: still"]);
}

#[test]
fn a_program_that_cannot_start_is_unknown() {
    let (rig, mut rule) = (Rig::new(), rule("permanent", ""));
    rule["path"] = json!(rig.write("not-executable", ""));
    let sight = rig.look(&config(vec![rule], json!({})));
    assert_eq!(
        conditions(&sight),
        ["FanProblem Unknown FansTurn: Error in starting plugin. Please check the error log"]
    );
    assert!(sight.warnings[0].contains("Permission denied"));
}

#[test]
fn a_hanging_plugin_is_killed_with_its_children() {
    let timed_out = r#"Unknown FansTurn: Timeout when running plugin "/bin/sh": state - signal: killed. output - "hm""#;
    for (ending, expected) in [("wait", timed_out), ("exit 1", "True FanStopped: hm")] {
        let rig = Rig::new();
        let script = format!("trap '' TERM; sleep 600 & echo $! >{}; echo hm; {ending}", rig.path("pid").display());
        let mut rule = rule("permanent", &script);
        rule["timeout"] = "3s".into();
        assert_eq!(conditions(&rig.look(&config(vec![rule], json!({})))), [format!("FanProblem {expected}")]);
        let stat = format!("/proc/{}/stat", std::fs::read_to_string(rig.path("pid")).unwrap().trim());
        let began = Instant::now();
        while std::fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z ")) {
            assert!(began.elapsed() < Duration::from_secs(100), "its child lives on");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

#[test]
fn as_many_run_at_once_as_concurrency_says() {
    let rig = Rig::new();
    let trace = rig.write("trace", "").display().to_string();
    // None ends before two have begun, so too few at once would time out.
    let script = format!(
        "echo + >>{trace}; until [ $(grep -c + {trace}) -ge 2 ]; do sleep 0.02; done; sleep 0.1; echo - >>{trace}"
    );
    assert!(rig.look(&config(vec![rule("temporary", &script); 5], json!({"concurrency": 2}))).events.is_empty());
    let trace = std::fs::read_to_string(trace).unwrap();
    let running = trace.lines().scan(0, |running, mark| {
        *running += if mark == "+" { 1 } else { -1 };
        Some(*running)
    });
    assert_eq!((running.max(), trace.lines().count()), (Some(2), 10));
}
