//! A `log` step meets the agent's rules, and what they find meets the condition rules.

use serde_json::{Value, json};

use crate::run::{Folder, Run, column, matching, times};

const WEB: &str = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3, selector: \
    {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: a, image: a}]}}}}";
const FANS: &str = r#"{"plugin": "filelog", "logPath": "/var/log/syslog", "source": "fans", "skipList": ["drill"],
    "pluginConfig": {"timestamp": "^.{15}", "timestampFormat": "Jan _2 15:04:05", "message": "fand: (.*)"},
    "conditions": [{"type": "FanProblem"}],
    "rules": [{"type": "permanent", "condition": "FanProblem", "reason": "FanStopped", "pattern": "fan\\d+ stopped"},
              {"type": "temporary", "reason": "Overheats", "pattern": "too warm\\ntoo hot"}]}"#;
const CHECKS: &str = r#"{"plugin": "custom", "rules": [{"type": "temporary", "path": "/only/on/nodes"}]}"#;
const HUNG: &str = "task containerd:812 blocked for more than 120 seconds.";

fn log(at: &str, line: &str) -> String {
    format!("{{at: {at}, log: {{node: worker-1, line: {line:?}}}}}")
}

fn simulate(steps: &[&str], flags: &str) -> Run {
    let rule = "{condition: KernelDeadlock, for: 1m, taint: 'example.com/sick:NoSchedule', drain: true}";
    let scenario = format!(
        "{{apiVersion: remuda.dev/v1, kind: Scenario, spec: {{cluster: [web.yaml], nodes: 3, \
         settings: {{conditionRules: [{rule}]}}, steps: [{}]}}}}",
        steps.join(", ")
    );
    let files = [("web.yaml", WEB), ("fans.json", FANS), ("checks.json", CHECKS), ("scenario.yaml", &scenario)];
    Folder::with(&files).remuda(&format!("simulate scenario.yaml -o json {flags}"))
}

fn turns(outcome: &Value, condition: &str, status: &str) -> Vec<f64> {
    times(outcome, json!({"event": "NodeCondition", "type": condition, "status": status}))
}

#[test]
fn a_line_becomes_a_condition_then_a_taint_and_a_drain() {
    let outcome = simulate(&[&log("10s", HUNG)], "").json();
    assert_eq!(turns(&outcome, "KernelDeadlock", "True"), [10.0]);
    assert_eq!(times(&outcome, json!({"event": "TaintAdded", "taint": "example.com/sick:NoSchedule"})), [70.0]);
    assert_eq!(times(&outcome, json!({"event": "PodEvicted", "node": "worker-1"})), [70.0]);
}

#[test]
fn each_monitor_reads_the_line_as_its_own_log_holds_it() {
    let record = format!("3,812,5000000,-;{HUNG}");
    let (fans, both) = ("--monitor fans.json", "--monitor fans.json --kernel-rules");
    let cases: [(&str, _, &[&str]); 10] = [
        (&record, "", &["TaskHung", "ContainerdHung"]),
        ("eth0: link is up", "", &["NoRuleMatches"]),
        (HUNG, fans, &["NoRuleMatches"]),
        (HUNG, both, &["TaskHung", "ContainerdHung"]),
        ("Mar  3 10:00:00 host fand: fan2 stopped", fans, &["FanStopped"]),
        ("Mar  3 10:00:00 host other: fan2 stopped", fans, &["NoRuleMatches"]),
        ("Mar  3 10:00:00 host fand: drill: fan2 stopped", fans, &["NoRuleMatches"]),
        ("Mar  3 10:00:00 host fand: fan2 stopped briefly", fans, &["NoRuleMatches"]),
        ("fan2 stopped", fans, &["LogFormatUntried", "FanStopped"]),
        ("Mar  3 10:00:00 host fand: too warm\nMar  3 10:00:01 host fand: too hot", fans, &["Overheats"]),
    ];
    for (line, flags, reasons) in cases {
        let outcome = simulate(&[&log("10s", line)], flags).json();
        let notices = matching(&outcome["timeline"], json!({"event": "Notice", "at": 10.0}));
        assert_eq!(column(&notices, "reason"), reasons, "{line} with {flags:?}");
    }
}

#[test]
fn a_pattern_may_span_the_lines_of_several_steps() {
    let outcome = simulate(&[&log("1s", "too warm"), &log("2s", "too hot")], "--monitor fans.json").json();
    assert_eq!(times(&outcome, json!({"reason": "Overheats"})), [2.0]);
}

#[test]
fn the_agent_needs_its_machine_but_no_kubelet_and_a_fault_stands_until_a_reboot() {
    let recover = "{at: 30s, recover: {node: worker-1}}";
    let cases: [(&[&str], &[f64], &[f64]); 3] = [
        (&["{at: 20s, reboot: {node: worker-1, for: 10s}}"], &[10.0], &[30.0]),
        (&["{at: 5s, fail: {node: worker-1, podsKeepRunning: true}}", recover], &[10.0], &[]),
        (&["{at: 5s, fail: {node: worker-1}}", recover], &[], &[]),
    ];
    for (steps, raised, cleared) in cases {
        let outcome = simulate(&[&[log("10s", HUNG).as_str()], steps].concat(), "").json();
        assert_eq!(turns(&outcome, "KernelDeadlock", "True"), raised, "{steps:?}");
        assert_eq!(turns(&outcome, "KernelDeadlock", "False"), cleared, "{steps:?}");
    }
}

#[test]
fn what_cannot_be_rehearsed_is_said() {
    simulate(&[&log("0s", HUNG)], "--monitor checks.json").exits(0).complains(&["checks.json runs programs"]);
    simulate(&[&log("0s", HUNG)], "--monitor web.yaml").exits(2).complains(&["is not a monitor's configuration"]);
    simulate(&["{log: {node: worker-1, line: a, source: fan}}"], "--monitor fans.json")
        .exits(2)
        .complains(&["only fans"]);
    simulate(&["{log: {node: worker-1, line: {BUG: oops}}}"], "").exits(2).complains(&["in quotes"]);
}
