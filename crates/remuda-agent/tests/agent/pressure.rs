//! The eviction signals, on made-up machines and on this one.

use std::process::Command;

use remuda_agent::{Machine, Pass, PressureWatch, first_to_go};
use remuda_document::Document;
use remuda_engine::pressure::{PressureSettings, Signal};
use remuda_model::{Span, Time};
use serde_json::{Value as Json, json};

use crate::rig::Rig;

const MI: i64 = 1 << 20;

/// It has 4000Mi of memory and 30,000 process ids, of which 700 are taken.
fn machine(is_unified: bool) -> Rig {
    let rig = Rig::new();
    rig.write(
        "proc/meminfo",
        "MemTotal:        4096000 kB\nMemFree:            1000 kB\nMemAvailable:       2000 kB\n",
    );
    rig.write("proc/loadavg", "0.10 0.20 0.30 3/700 12345\n");
    rig.write("proc/sys/kernel/pid_max", "4194304\n");
    rig.write("proc/sys/kernel/threads-max", "30000\n");
    if is_unified {
        rig.write("cgroup/cgroup.controllers", "memory pids\n");
    }
    set_usage(&rig, "", 1000, 0);
    rig
}

/// Besides its working set, in mebibytes, the group has 500Mi of inactive files.
fn set_usage(rig: &Rig, group: &str, working_set: i64, tasks: i64) {
    let (usage, inactive) = ((working_set + 500) * MI, 500 * MI);
    if rig.path("cgroup/cgroup.controllers").exists() {
        let stat = format!("anon {}\nfile {}\nfile_mapped 7\ninactive_file {inactive}\n", usage - 600 * MI, 600 * MI);
        rig.write(&format!("cgroup/{group}/memory.stat"), stat);
        if !group.is_empty() {
            rig.write(&format!("cgroup/{group}/memory.current"), format!("{usage}\n"));
            rig.write(&format!("cgroup/{group}/pids.current"), format!("{tasks}\n"));
        }
    } else {
        rig.write(
            &format!("cgroup/memory/{group}/memory.stat"),
            format!("inactive_file 7\ntotal_inactive_file {inactive}\n"),
        );
        rig.write(&format!("cgroup/memory/{group}/memory.usage_in_bytes"), format!("{usage}\n"));
        rig.write(&format!("cgroup/pids/{group}/pids.current"), format!("{tasks}\n"));
    }
}

fn watch(machine: &Machine, mut configuration: Json) -> PressureWatch {
    configuration["kind"] = "KubeletConfiguration".into();
    let mut settings = PressureSettings::default();
    assert_eq!(settings.read_kubelet_configuration(Document::from_json(&configuration).root()), []);
    PressureWatch::new(machine, &settings)
}

fn reading(pass: &Pass, signal: Signal) -> Option<[i64; 2]> {
    pass.readings.iter().find(|(held, _)| *held == signal).map(|(_, reading)| [reading.available, reading.capacity])
}

#[test]
fn memory_and_process_ids_are_read_on_both_versions_of_cgroups() {
    for (is_unified, limit) in [(false, "memory/kubepods/memory.limit_in_bytes"), (true, "kubepods/memory.max")] {
        let rig = machine(is_unified);
        set_usage(&rig, "kubepods", 800, 0);
        rig.write(&format!("cgroup/{limit}"), format!("{}\n", 3500 * MI));
        let pass = watch(&rig.machine(), json!({})).pass(Time(0));
        assert_eq!(reading(&pass, Signal::MemoryAvailable), Some([3000 * MI, 4000 * MI]));
        assert_eq!(reading(&pass, Signal::AllocatableMemoryAvailable), Some([2700 * MI, 3500 * MI]));
        assert_eq!(reading(&pass, Signal::PidAvailable), Some([29_300, 30_000]));
        assert_eq!((pass.readings.len(), pass.troubles.len()), (9, 0));

        set_usage(&rig, "", -100, 0);
        let pass = watch(&rig.machine(), json!({})).pass(Time(0));
        assert_eq!(reading(&pass, Signal::MemoryAvailable), Some([4000 * MI; 2]));
    }
}

#[test]
fn a_signal_that_cannot_be_read_is_left_out_and_named_once() {
    let rig = machine(true);
    rig.write("proc/loadavg", "nonsense");
    let mut watch = watch(&rig.machine(), json!({}));
    let pass = watch.pass(Time(0));
    assert!(pass.readings.len() == 7 && pass.troubles[0].starts_with("cannot measure pid.available"));
    assert!(watch.pass(Time(1)).troubles.is_empty());
}

#[test]
fn it_warns_before_a_threshold_and_again_when_it_is_crossed() {
    let rig = machine(true);
    let mut watch = watch(&rig.machine(), json!({"evictionHard": {"memory.available": "100Mi"}}));
    // The margin is 5% of 4000Mi, so it warns below 300Mi and is at ease again from 500Mi.
    let steps = [
        (0, 300, None),
        (1, 299, Some("Near: memory.available is 299Mi of 3.9Gi, near the hard eviction threshold of 100Mi.")),
        (2, 499, None),
        (3, 100, None),
        (4, 99, Some("Crossed: memory.available is 99Mi of 3.9Gi, below the hard eviction threshold of 100Mi.")),
        (5, 150, None),
        (6, 99, None),
        (34, 99, Some("Crossed")),
        (35, 500, None),
        (36, 200, Some("Near")),
    ];
    for (minute, available, expected) in steps {
        set_usage(&rig, "", 4000 - available, 0);
        let pass = watch.pass(Time(0) + Span::minutes(minute));
        let said: Vec<String> =
            pass.alerts.iter().map(|(_, event)| format!("{}: {}", event.reason, event.message)).collect();
        assert_eq!(said.len(), expected.iter().count(), "minute {minute}: {said:?}");
        assert!(expected.is_none_or(|start| said[0].starts_with(&format!("EvictionThreshold{start}"))), "{said:?}");
        assert_eq!(pass.conditions.is_empty(), minute < 4);
    }
}

#[test]
fn the_pods_that_would_go_first_are_named_under_either_driver() {
    let pod = |name: &str, request: &str, priority: i64, phase: &str| {
        let container = json!({"name": "main", "image": "app", "resources": {"requests": {"memory": request}}});
        json!({
            "metadata": {"name": name, "namespace": "shop", "uid": format!("uid-{name}")},
            "spec": {"priority": priority, "containers": [container]}, "status": {"phase": phase},
        })
    };
    let pods = Document::from_json(&json!({"items": [
        pod("large", "2Gi", 0, "Running"), pod("vital", "0", 2_000_000_000, "Running"), pod("done", "0", 0, "Succeeded"),
        pod("precious", "100Mi", 10, "Running"), pod("greedy", "100Mi", 0, "Running"),
    ]}));
    let slices = "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-poduid_";
    for (is_unified, start, end) in
        [(false, "kubepods/burstable/poduid-", ""), (true, "kubepods/poduid-", ""), (true, slices, ".slice")]
    {
        let rig = machine(is_unified);
        let named = |signal| first_to_go(pods.root(), &rig.path("cgroup"), signal);
        assert_eq!(named(Signal::MemoryAvailable), None);
        for (name, memory, tasks) in [("large", 1536, 9), ("vital", 900, 99), ("precious", 800, 50), ("greedy", 200, 3)]
        {
            set_usage(&rig, &format!("{start}{name}{end}"), memory, tasks);
        }
        let by_memory = "First to go: shop/greedy (uses 200Mi, requests 100Mi), \
                         shop/precious (uses 800Mi, requests 100Mi), shop/large (uses 1.5Gi, requests 2Gi).";
        assert_eq!(named(Signal::MemoryAvailable).unwrap(), by_memory);
        let by_tasks = "First to go: shop/large (9 tasks), shop/greedy (3 tasks), shop/precious (50 tasks).";
        assert_eq!(named(Signal::PidAvailable).unwrap(), by_tasks);
        assert_eq!(named(Signal::NodeFsAvailable), None);
    }
}

fn numbers<const N: usize>(script: &str) -> [i64; N] {
    let output = String::from_utf8(Command::new("sh").args(["-c", script]).output().unwrap().stdout).unwrap();
    output.split_whitespace().map(|word| word.parse().unwrap()).collect::<Vec<_>>().try_into().unwrap()
}

/// Other programs change these amounts all the time, so the two are compared until they were taken at a quiet moment.
#[test]
#[cfg(target_os = "linux")]
fn the_signals_of_this_machine_agree_with_df_and_proc() {
    let [proc, cgroup, nodefs, imagefs] = ["/proc", "/sys/fs/cgroup", "/", "/dev"].map(Into::into);
    let mut watch = watch(&Machine { proc, cgroup, nodefs, imagefs: Some(imagefs), containerfs: None }, json!({}));
    let df = |columns, path| format!("df -B1 --output={columns} {path} | tail -1");
    let pids = "most=$(cat /proc/sys/kernel/pid_max /proc/sys/kernel/threads-max | sort -n | head -1)
                echo $((most - $(cut -d/ -f2 /proc/loadavg | cut -d' ' -f1))) $most";
    let cases = [
        (Signal::NodeFsAvailable, df("avail,size", "/"), 16 * MI),
        (Signal::NodeFsInodesFree, df("iavail,itotal", "/"), 50),
        (Signal::ImageFsAvailable, df("avail,size", "/dev"), MI),
        (Signal::ImageFsInodesFree, df("iavail,itotal", "/dev"), 5),
        (Signal::ContainerFsAvailable, df("avail,size", "/dev"), MI),
        (Signal::ContainerFsInodesFree, df("iavail,itotal", "/dev"), 5),
        (Signal::PidAvailable, pids.into(), 20),
    ];
    for (signal, script, slack) in cases {
        let agrees = |_| {
            let ([available, capacity], ours) = (numbers(&script), reading(&watch.pass(Time(0)), signal).unwrap());
            assert_eq!(ours[1], capacity, "{signal}");
            (ours[0] - available).abs() <= slack
        };
        assert!((0..200).any(agrees), "{signal}");
    }
    let [total] = numbers("grep MemTotal /proc/meminfo | tr -dc 0-9");
    let [available, capacity] = reading(&watch.pass(Time(0)), Signal::MemoryAvailable).unwrap();
    assert!(capacity == total * 1024 && (1..capacity).contains(&available));
}
