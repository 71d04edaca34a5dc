//! The node agent, with only the chart's rights.

mod relay;
mod reporters;

use std::io::Write;

use serde_json::{Value as Json, json};

use crate::objects::{condition, node, pod};
use crate::plane::Plane;
use crate::process::{Controller, remuda};
use crate::{wait_for, wait_until};

fn append(plane: &Plane, lines: impl IntoIterator<Item = impl AsRef<str>>) {
    let now = jiff::Timestamp::now();
    let text: String = lines.into_iter().map(|line| format!("{now} {}\n", line.as_ref())).collect();
    let log = std::fs::File::options().create(true).append(true).open(plane.file("fans.log"));
    log.unwrap().write_all(text.as_bytes()).unwrap();
}

/// As flags. The plugin fails while the file `late` exists, and hangs while `stuck` does.
fn monitors(plane: &Plane) -> String {
    let fans = json!({
        "plugin": "filelog", "logPath": plane.file("fans.log"), "lookback": "1h", "source": "fan-monitor",
        "pluginConfig": {"timestamp": r"^\S+", "message": " (.*)", "timestampFormat": "2006-01-02T15:04:05Z07:00"},
        "conditions": [{"type": "FanProblem", "reason": "FansTurn", "message": "all fans turn"}],
        "rules": [
            {"type": "temporary", "reason": "FanSlow", "pattern": r"fan\d+ is slow"},
            {"type": "permanent", "condition": "FanProblem", "reason": "FanStopped", "pattern": r"fan\d+ stopped"},
        ],
    });
    let script = format!("cd {}; while [ -e stuck ]; do sleep 1; done; echo late; ! [ -e late ]", plane.file(""));
    let clock = json!({
        "plugin": "custom", "source": "clock-monitor", "pluginConfig": {"invoke_interval": "1h", "timeout": "3s"},
        "conditions": [{"type": "ClockProblem", "reason": "ClockIsRight", "message": "on time"}],
        "rules": [{
            "type": "permanent", "condition": "ClockProblem", "reason": "ClockIsLate",
            "path": "/bin/sh", "args": ["-c", script], "invoke_interval": "300ms",
        }],
    });
    let [fans, clock] =
        [("fans.json", fans), ("clock.json", clock)].map(|(name, it)| plane.write(name, &it.to_string()));
    format!("--config.system-log-monitor={fans} --config.custom-plugin-monitor={clock}")
}

/// As flags: 1000Mi of memory of which 120Mi is left, and a pod that uses 300Mi.
fn short_machine(plane: &Plane, pod_uid: &str) -> String {
    let pod = format!("cgroup/kubepods/burstable/pod{pod_uid}");
    std::fs::create_dir_all(plane.file(&pod)).unwrap();
    std::fs::create_dir(plane.file("proc")).unwrap();
    plane.write("proc/uptime", "9000.00 0.00");
    plane.write("proc/meminfo", "MemTotal: 1024000 kB");
    plane.write("cgroup/cgroup.controllers", "memory");
    for (group, mebibytes) in [("cgroup", 880), (&*pod, 300)] {
        plane.write(&format!("{group}/memory.stat"), &format!("anon {}\nfile 0\ninactive_file 0", mebibytes << 20));
    }
    let settings = plane.write("kubelet.yaml", "{kind: KubeletConfiguration, evictionHard: {memory.available: 100Mi}}");
    format!("--proc {} --cgroup {} --settings {settings}", plane.file("proc"), plane.file("cgroup"))
}

#[test]
fn it_reports_problems_and_pressure_and_outlasts_the_api_server() {
    let plane = Plane::up(&[], "");
    plane.create([node("worker-1", 2), pod("web", 100, "nodeName: worker-1,"), pod("far", 100, "nodeName: worker-2,")]);
    let look = || plane.get("nodes/worker-1");
    let ready = condition(&look(), "Ready").clone();
    let machine = short_machine(&plane, plane.pod("web").unwrap()["metadata"]["uid"].as_str().unwrap());
    let flags = format!("--kubeconfig {} {} {machine}", plane.agent_account(), monitors(&plane));
    let mut command = remuda(&format!("agent --logtostderr --listen 127.0.0.1:0 {flags}"));
    let mut agent = Controller::spawn(command.env("NODE_NAME", "worker-1").env("PATH", "/usr/bin:/bin"));

    let becomes = |kind: &str, status: &str, reason: &str| {
        let is_so = |held: &Json| held["status"] == status && held["reason"] == reason;
        wait_for(&format!("{kind} is {status}"), || Some(condition(&look(), kind).clone()).filter(is_so))
    };
    let events = |reason: &str| plane.list(&format!("events?fieldSelector=reason={reason}"));
    let first_event = |reason: &str| wait_for(&format!("{reason} is written"), || events(reason).pop());
    becomes("FanProblem", "Unknown", "LogNotRead");
    plane.write("fans.log", "");
    becomes("FanProblem", "False", "FansTurn");
    let warning = "memory.available is 120Mi of 1000Mi, near the hard eviction threshold of 100Mi. \
                   First to go: default/web (uses 300Mi, requests 0).";
    assert_eq!(first_event("EvictionThresholdNear")["message"], warning);

    plane.write("late", "");
    assert_eq!(becomes("ClockProblem", "True", "ClockIsLate")["message"], "late");
    plane.write("stuck", "");
    becomes("ClockProblem", "Unknown", "ClockIsRight");
    ["late", "stuck"].iter().for_each(|name| std::fs::remove_file(plane.file(name)).unwrap());
    becomes("ClockProblem", "False", "ClockIsRight");
    assert_eq!(first_event("ClockIsRight")["type"], "Normal");

    plane.restart_api_server(|| {
        append(&plane, (0..5000).map(|fan| format!("fan{fan} is slow")).chain(["fan2 stopped".into()]));
        agent.wait_to_say("cannot report the conditions");
        assert!(agent.get("/metrics").1.contains("\nproblem_counter{reason=\"FanSlow\"} 5000\n"));
    });
    assert_eq!(becomes("FanProblem", "True", "FanStopped")["message"], "fan2 stopped");
    let event = first_event("FanStopped");
    assert_eq!(
        event["message"],
        r#"Node condition FanProblem is now: True, reason: FanStopped, message: "fan2 stopped""#
    );
    assert_eq!(event["source"], json!({"component": "fan-monitor", "host": "worker-1"}));
    assert!(plane.kubectl("describe node worker-1").contains("Warning  FanStopped"));

    let counted = || events("FanSlow").iter().map(|event| event["count"].as_u64().unwrap()).sum::<u64>();
    wait_until("every repeat is counted", || counted() == 5000);
    append(&plane, ["fan0 is slow"]);
    wait_until("a later one is added", || counted() == 5001);
    assert_eq!(events("FanSlow").len(), 11);
    plane.kubectl("delete events --field-selector reason=FanSlow");
    append(&plane, ["fan0 is slow"]);
    wait_until("an Event that expired is made again", || counted() == 3);

    let metrics = agent.get("/metrics").1;
    assert!(metrics.contains("\nproblem_gauge{reason=\"FanStopped\",type=\"FanProblem\"} 1\n"), "{metrics}");
    assert!(metrics.contains("\nremuda_signal_available{signal=\"memory.available\"} 125829120\n"), "{metrics}");
    assert_eq!((agent.get("/healthz").0, agent.stop()), (200, Some(0)));
    assert!(ready["status"] == "True" && *condition(&look(), "Ready") == ready);
    assert!(plane.writes().iter().all(|write| write["objectRef"]["resource"] != "pods"));
}
