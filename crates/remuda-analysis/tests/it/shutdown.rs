//! A machine powers off in good order, and perhaps comes back.

use remuda_engine::pressure::PressureSettings;
use remuda_model::Span;
use serde_json::{Value, json};

use crate::kubelet::{container, node, play, pod, web, when};
use crate::{matching, times, try_rehearse, workload};

const SHUTDOWN: &str = "{at: 10s, shutdown: {node: worker-1}}";
const GRACEFUL: &str = "shutdownGracePeriod: 30s, shutdownGracePeriodCriticalPods: 10s";

fn sleeper(name: &str, priority: i32, seconds: u32, fields: &str) -> String {
    let hook = format!("lifecycle: {{preStop: {{sleep: {{seconds: {seconds}}}}}}}");
    pod(name, &format!("priority: {priority}, {fields} {}", container(&hook)))
}

/// When each of the pods was told to stop, and when it had.
fn stops<const N: usize>(outcome: &Value, pods: [&str; N]) -> [(f64, f64); N] {
    pods.map(|name| {
        let at = |event| times(outcome, json!({"event": event, "pod": format!("default/{name}")}))[0];
        (at("PodEvicted"), at("PodFailed"))
    })
}

fn powered_off(outcome: &Value) -> Vec<f64> {
    times(outcome, json!({"reason": "PoweredOff"}))
}

/// Two nodes, and a workload whose one pod is on worker-1.
fn one_replica(kind: &str, spec: &str) -> String {
    let prefers = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: \
                   {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-1]}]}}]}}";
    node("worker-1", "a") + &node("worker-2", "a") + &web(kind, "", &format!("{prefers}, {spec} {}", container("")))
}

#[test]
fn critical_pods_go_last_and_each_group_has_its_share() {
    let critical = 2_000_000_000;
    let cases = [
        ("all are quick", [3, 0], "", [(10.0, 15.0), (15.0, 17.0)]),
        ("both are cut off", [28, 28], "", [(10.0, 30.0), (30.0, 40.0)]),
        ("its own grace period is shorter", [8, 0], "terminationGracePeriodSeconds: 8,", [(10.0, 18.0), (18.0, 20.0)]),
    ];
    for (case, [plain, dns], fields, expected) in cases {
        let cluster =
            node("worker-1", "a") + &sleeper("dns", critical, dns, "") + &sleeper("plain", 1000, plain, fields);
        let outcome = play(&cluster, GRACEFUL, &[SHUTDOWN]);
        assert_eq!(stops(&outcome, ["plain", "dns"]), expected, "{case}");
        assert_eq!(powered_off(&outcome), [expected[1].1], "{case}");
        assert_eq!(times(&outcome, json!({"type": "Ready", "status": "False"})), [10.0], "{case}");
    }
}

#[test]
fn a_pod_goes_with_the_highest_priority_that_it_reaches() {
    let settings = "shutdownGracePeriodByPodPriority: [{priority: 1000, shutdownGracePeriodSeconds: 7}, \
                    {priority: 100, shutdownGracePeriodSeconds: 99}, {priority: 0, shutdownGracePeriodSeconds: 5}]";
    let pods = [("below", -5), ("low", 99), ("at", 1000), ("above", 5000)];
    let cluster =
        pods.iter().fold(node("worker-1", "a"), |all, (name, priority)| all + &sleeper(name, *priority, 20, ""));
    let outcome = play(&cluster, settings, &[SHUTDOWN]);
    assert_eq!(stops(&outcome, pods.map(|(name, _)| name)), [(10.0, 15.0), (10.0, 15.0), (15.0, 22.0), (15.0, 22.0)]);
}

#[test]
fn only_a_working_kubelet_with_a_grace_period_gets_its_pods_replaced_at_once() {
    let stopped = "{at: 10s, fail: {node: worker-1, podsKeepRunning: true}}";
    let cases: [(_, &[&str], _); 3] = [
        (GRACEFUL, &[SHUTDOWN], json!(7)),
        ("", &[SHUTDOWN], Value::Null),
        (GRACEFUL, &[stopped, SHUTDOWN], Value::Null),
    ];
    for (settings, steps, recovered) in cases {
        let outcome = play(&one_replica("StatefulSet", ""), settings, steps);
        let after = workload(&outcome, "default/StatefulSet/web")["recoveredAfter"].as_f64();
        assert_eq!(after, recovered.as_f64(), "{settings} {steps:?}");
    }
}

#[test]
fn a_volume_is_let_go_of_before_the_power_goes() {
    let storage = "--- {kind: PersistentVolume, apiVersion: v1, metadata: {name: disk}, spec: {capacity: {storage: 1Gi}, \
        accessModes: [ReadWriteOnce], csi: {driver: ebs.csi.aws.com, volumeHandle: a}, claimRef: {namespace: default, name: data}}}
--- {kind: PersistentVolumeClaim, apiVersion: v1, metadata: {name: data}, spec: {volumeName: disk, \
        accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    let cluster =
        one_replica("StatefulSet", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}],") + storage;
    // It stops, is detached and attached in 10s each, and starts in 5s.
    for (slow, stop) in [("", 2.0), (", podShutdown: 1h", 20.0)] {
        let outcome = play(&cluster, &format!("{GRACEFUL}{slow}"), &[SHUTDOWN]);
        assert_eq!(workload(&outcome, "default/StatefulSet/web")["recoveredAfter"], stop + 25.0, "{slow}");
    }
}

#[test]
fn a_pod_that_is_terminating_has_no_more_than_its_groups_time() {
    let cluster = node("worker-1", "a") + &sleeper("slow", 0, 500, "terminationGracePeriodSeconds: 600,");
    for at in ["5s", "10s"] {
        let outcome = play(&cluster, GRACEFUL, &[&format!("{{at: {at}, delete: {{pod: slow}}}}"), SHUTDOWN]);
        assert_eq!((when(&outcome, "PodDeleted"), powered_off(&outcome)), (vec![30.0], vec![30.0]), "{at}");
    }
}

#[test]
fn a_kubelet_that_is_shutting_down_admits_nothing() {
    let tolerant = format!("tolerations: [{{operator: Exists}}], {}", container(""));
    let cluster = node("worker-1", "a") + &sleeper("slow", 0, 15, "") + &web("DaemonSet", "", &tolerant);
    let outcome = play(&cluster, GRACEFUL, &[SHUTDOWN]);
    assert!(!matching(&outcome, "timeline", json!({"event": "PodRejected", "message": "NodeShutdown: *"})).is_empty());
    assert_eq!((when(&outcome, "PodReady"), powered_off(&outcome)), (vec![], vec![27.0]));
}

#[test]
fn a_reboot_ends_at_its_time_unless_something_else_befalls_the_machine() {
    let reboot = |lasts| format!("{{at: 10s, reboot: {{node: worker-1, for: {lasts}}}}}");
    let cases: [(_, _, &[&str], &[f64]); 5] = [
        ("", reboot("2m"), &[], &[130.0]),
        (GRACEFUL, reboot("2m"), &[], &[130.0]),
        (GRACEFUL, reboot("0s"), &[], &[12.0]),
        (GRACEFUL, reboot("2m"), &["{at: 11s, fail: {node: worker-1}}"], &[]),
        (GRACEFUL, reboot("2m"), &["{at: 1m, terminate: {node: worker-1}}"], &[]),
    ];
    for (settings, reboot, more, ready_at) in cases {
        let outcome = play(&one_replica("Deployment", ""), settings, &[&[reboot.as_str()], more].concat());
        assert_eq!(
            times(&outcome, json!({"type": "Ready", "status": "True"})),
            ready_at,
            "{settings} {reboot} {more:?}"
        );
    }
}

#[test]
fn a_bare_pod_survives_a_reboot_only_if_its_kubelet_does_not_end_it() {
    for (settings, phase) in [("", "Running"), (GRACEFUL, "Failed")] {
        let cluster = node("worker-1", "a") + &pod("one", &container(""));
        let outcome = play(&cluster, settings, &["{reboot: {node: worker-1, for: 2m}}"]);
        assert_eq!(outcome["pods"][0]["phase"], phase);
    }
}

#[test]
fn what_a_kubelet_would_not_start_with_is_refused() {
    let by_priority = "shutdownGracePeriodByPodPriority: [{priority: 0, shutdownGracePeriodSeconds: 5}]";
    let cases = [
        ("settings: {shutdownGracePeriodCriticalPods: 10s}".to_owned(), "is a part of the second"),
        ("settings: {shutdownGracePeriod: 500ms}".to_owned(), "under a second"),
        (format!("settings: {{shutdownGracePeriod: 5s, {by_priority}}}"), "keep the list, or"),
        ("settings: {shutdownGracePeriodByPodPriority: [{priorty: 1}]}".to_owned(), "did you mean \"priority\""),
        ("steps: [{reboot: {node: worker-1}}]".to_owned(), "needs \"for\""),
    ];
    for (spec, wanted) in cases {
        let faults = try_rehearse(&node("worker-1", "a"), &spec).err().unwrap_or_default();
        assert!(faults.iter().any(|fault| fault.to_string().contains(wanted)), "{spec}: {faults:?}");
    }
}

#[test]
fn a_kubelet_configuration_gives_the_periods() {
    let cases = [
        ("shutdownGracePeriod: 0s, shutdownGracePeriodCriticalPods: 0s, volumeStatsAggPeriod: 0s", None, 0),
        (GRACEFUL, Some(30), 0),
        (
            "shutdownGracePeriodByPodPriority: [{shutdownGracePeriodSeconds: 5}, {priority: 9, shutdownGracePeriodSeconds: 6}]",
            Some(11),
            0,
        ),
        ("shutdownGracePerod: 30s", None, 1),
    ];
    for (fields, seconds, faults) in cases {
        let documents =
            remuda_document::parse("kubelet.yaml", &format!("{{kind: KubeletConfiguration, {fields}}}")).unwrap();
        let mut settings = PressureSettings::default();
        assert_eq!(settings.read_kubelet_configuration(documents[0].root()).len(), faults, "{fields}");
        assert_eq!(settings.longest_shutdown(), seconds.map(Span::seconds), "{fields}");
        assert_eq!(settings.volume_stats_period, Span::minutes(1), "{fields}");
    }
}
