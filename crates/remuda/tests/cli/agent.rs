//! `remuda agent --once`, and its flags.
#![cfg(target_os = "linux")]

use serde_json::json;

use crate::run::{Folder, Run, column, matching};

/// The real disk must add no Event.
const ONCE: &str = "agent --once --set evictionHard={} --kmsg kmsg";

fn folder() -> Folder {
    let fans = json!({
        "plugin": "filelog", "logPath": "fans.log", "lookback": "1m",
        "pluginConfig": {"timestamp": "^.{15}", "message": "fans: (.*)", "timestampFormat": "Jan _2 15:04:05"},
        "conditions": [{"type": "FanProblem", "reason": "FansTurn", "message": "all fans turn"}],
        "rules": [{"type": "temporary", "reason": "FanSlow", "pattern": "fan1 is slow.*"}],
    });
    let check = |path| json!({"plugin": "custom", "rules": [{"type": "temporary", "reason": "Late", "path": path}]});
    Folder::with(&[
        ("fans.json", &fans.to_string()),
        ("clock.json", &check("/bin/false").to_string()),
        ("lacking.json", &check("/opt/no-such/health-checker").to_string()),
        ("stats.json", r#"{"disk": {"metricsConfigs": {}}}"#),
        ("kmsg", "3,1,999999999999999,-;EXT4-fs (sda1): Remounting filesystem read-only\n"),
    ])
}

#[test]
fn with_no_monitor_the_kernel_rules_apply() {
    let seen = folder().remuda(&format!("{ONCE} -o json")).json();
    let expected = json!([{
        "type": "ReadonlyFilesystem", "status": "True", "reason": "FilesystemIsReadOnly",
        "message": "EXT4-fs (sda1): Remounting filesystem read-only",
    }]);
    assert_eq!(matching(&seen["conditions"], json!({"status": "True"})), expected);
    let signals = seen["signals"].as_object().unwrap();
    assert!(
        signals.len() == 8 && signals.values().all(|signal| signal["value"].is_u64() && signal["capacity"].is_u64())
    );
    Folder::with(&[])
        .remuda(ONCE)
        .exits(0)
        .says(&["Unknown", "LogNotRead", "No events."])
        .complains(&["cannot read kmsg"]);
}

#[test]
fn node_problem_detectors_flags_are_taken_and_logs_are_in_local_time() {
    let (folder, zone) = (folder(), jiff::tz::offset(-7));
    let now = zone.to_datetime(jiff::Timestamp::now()).strftime("%b %e %H:%M:%S");
    folder.write("fans.log", format!("{now} fans: fan1 is slow\x1b[2J\n"));
    let line = format!(
        "{ONCE} --logtostderr --alsologtostderr=false --v=2 --stderrthreshold=0 --kube-api-qps=5 --hostname-override=a \
         --prometheus-address=127.0.0.1 --prometheus-port=0 --config.system-log-monitor=fans.json,fans.json \
         --config.custom-plugin-monitor=clock.json --config.system-stats-monitor=stats.json"
    );
    let run = |more| Run::of(folder.command(&format!("{line} {more}")).env("TZ", "MST7"));
    let seen = run("-o json").complains(&["stats.json asks for system statistics"]).json();
    let events = json!([{"reason": "FanSlow", "message": "fan1 is slow\x1b[2J"}, {"reason": "Late", "message": ""}]);
    assert_eq!((&seen["events"], column(&seen["conditions"], "type")), (&events, vec![&json!("FanProblem")]));
    run("--kernel-rules").says(&["KernelDeadlock", "FanProblem", r"fan1 is slow\u{1b}[2J"]);
}

#[test]
fn bad_usage_says_what_to_do() {
    let cases = [
        ("agent", "give --node NAME"),
        ("agent --node ../pods", "is not a valid name"),
        ("agent --node a --apiserver-override http://127.0.0.1:1", "--kubeconfig"),
        ("agent --once --monitor none.json", "none.json"),
        ("agent --once --monitor lacking.json", "cannot find the program /opt/no-such/health-checker"),
        ("agent --once --nodefs nowhere", "--nodefs nowhere"),
    ];
    for (line, phrase) in cases {
        folder().remuda(line).exits(2).complains(&[phrase]);
    }
}

#[test]
fn what_a_monitor_and_the_kernel_rules_both_find_counts_once() {
    let folder = folder();
    let rule = json!({"type": "temporary", "reason": "OOMKilling", "pattern": r"Killed process \d+ \(java.*"});
    folder
        .write("own.json", json!({"plugin": "kmsg", "logPath": "kmsg", "lookback": "5m", "rules": [rule]}).to_string());
    folder
        .write("kmsg", "3,1,999999999999999,-;Killed process 1 (java)\n3,2,999999999999999,-;Killed process 2 (go)\n");
    let seen = folder.remuda(&format!("{ONCE} --kernel-rules --monitor own.json -o json")).json();
    assert_eq!(column(&seen["events"], "message"), ["Killed process 2 (go)", "Killed process 1 (java)"]);
}

#[test]
fn the_thresholds_are_those_in_the_kubelets_folder() {
    let folder = folder();
    folder.write("kubelet/config.yaml", "{kind: KubeletConfiguration, evictionHard: {memory.available: 123Mi}}");
    folder.remuda("agent --once --kmsg kmsg --nodefs kubelet").exits(0).says(&["123Mi"]);
}
