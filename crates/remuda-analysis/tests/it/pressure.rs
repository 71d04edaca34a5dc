//! A kubelet evicts pods when its node runs short, and the kernel kills containers above their limit.

use remuda_engine::pressure::{Level, PressureSettings, Signal};
use remuda_model::Span;
use serde_json::{Value, json};

use crate::kubelet::{SCALE_TO_ONE, container, node, play, pod, web, when};
use crate::{matching, rehearse, times, workload};

/// Bare pods on one node, each with the fields of its spec.
fn pods(specs: &[(&str, &str)]) -> String {
    specs.iter().fold(node("worker-1", "a"), |cluster, (name, spec)| cluster + &pod(name, spec))
}

fn requesting(requests: &str, priority: i32) -> String {
    format!("priority: {priority}, {}", container(&format!("resources: {{requests: {{{requests}}}}}")))
}

fn usage(at: &str, pod: &str, fields: &str) -> String {
    format!("{{at: {at}, usage: {{pod: default/{pod}, {fields}}}}}")
}

fn signal(at: &str, name: &str, value: &str) -> String {
    format!("{{at: {at}, signal: {{node: worker-1, name: {name}, value: {value}}}}}")
}

fn evictions(outcome: &Value) -> Vec<&Value> {
    matching(outcome, "timeline", json!({"event": "PodEvicted", "by": "pressure"}))
}

fn evicted(outcome: &Value) -> Vec<&str> {
    evictions(outcome).iter().map(|event| event["pod"].as_str().unwrap().trim_start_matches("default/")).collect()
}

/// Whether any field of an event has the text.
fn says(event: &Value, text: &str) -> bool {
    event.as_object().unwrap().values().any(|field| field.as_str().is_some_and(|field| field.contains(text)))
}

fn turns(outcome: &Value, condition: &str, status: &str) -> Vec<f64> {
    times(outcome, json!({"event": "NodeCondition", "type": condition, "status": status}))
}

#[test]
fn each_signal_has_its_threshold_and_its_condition() {
    let cases = [
        ("memory.available", "100Mi", "99Mi", "", "MemoryPressure"),
        ("nodefs.available", "10%", "9%", "", "DiskPressure"),
        ("nodefs.inodesFree", "5%", "4%", "", "DiskPressure"),
        ("imagefs.available", "15%", "14%", "", "DiskPressure"),
        ("imagefs.inodesFree", "5%", "4%", "", "DiskPressure"),
        ("containerfs.available", "10%", "9%", "", "DiskPressure"),
        ("containerfs.available", "15%", "14%", "diskLayout: separate-imagefs", "DiskPressure"),
        ("containerfs.inodesFree", "5%", "4%", "", "DiskPressure"),
        ("pid.available", "1000", "999", "evictionHard: {pid.available: 1k}", "PIDPressure"),
    ];
    for (name, at_threshold, below, settings, condition) in cases {
        let steps = [signal("10s", name, at_threshold), signal("55s", name, below), signal("2m", name, "null")];
        let outcome = play(&pods(&[("one", &container(""))]), settings, &steps.each_ref().map(String::as_str));
        assert_eq!(when(&outcome, "PodEvicted"), [60.0], "{name}");
        assert_eq!(turns(&outcome, condition, "True"), [68.0], "{name}: at worst it trails the eviction by 8s");
        assert_eq!(turns(&outcome, condition, "False"), [410.0], "{name}: 5m after the last pass that met it");
    }
}

#[test]
fn naming_one_hard_threshold_drops_the_defaults() {
    let cases = [
        ("", true),
        ("evictionHard: {memory.available: 1Gi}", false),
        ("evictionHard: {memory.available: 1Gi}, mergeDefaultEvictionSettings: true", true),
        ("evictionHard: {nodefs.available: 0%}, mergeDefaultEvictionSettings: true", false),
        ("evictionHard: {nodefs.available: 100%}", false),
        ("evictionHard: 'memory.available<1Gi,nodefs.available<6Gi'", true),
        ("evictionHard: 'memory.available<1Gi,nodefs.available<4Gi'", false),
    ];
    for (settings, evicts) in cases {
        let outcome = play(&pods(&[("one", &container(""))]), settings, &[&signal("1m", "nodefs.available", "5%")]);
        assert_eq!(evicted(&outcome).len(), usize::from(evicts), "{settings}");
    }
}

#[test]
fn the_ranking_decides_who_goes_first_and_says_why() {
    let (memory, disk) = ("memory: 2Gi", "ephemeral-storage: 2Gi");
    let cases = [
        (
            "memory.available",
            [(memory, 9, "memory: 3Gi"), (memory, 0, "memory: 2Gi")],
            "no other pod that can be evicted is above",
        ),
        (
            "memory.available",
            [(memory, 0, "memory: 3Gi"), (memory, 9, "memory: 9Gi")],
            "its priority of 0 is below the 9",
        ),
        ("memory.available", [(memory, 0, "memory: 5Gi"), ("", 0, "memory: 2Gi")], "further above its request"),
        ("memory.available", [(memory, 0, "memory: 1Gi"), ("memory: 8Gi", 0, "memory: 4Gi")], "nearer its request"),
        (
            "nodefs.available",
            [(disk, 9, "ephemeralStorage: 3Gi"), (disk, 0, "ephemeralStorage: 1Gi")],
            "above its request of 2Gi",
        ),
        ("nodefs.inodesFree", [("", 0, "inodes: 0"), ("", 9, "inodes: 5000")], "It uses 10 inodes, and its priority"),
        ("nodefs.inodesFree", [("", 0, "inodes: 1"), (disk, 0, "inodes: 5000")], "less its storage request"),
        ("pid.available", [("", 0, "pids: 1"), ("", 9, "pids: 900")], "its priority of 0"),
        ("pid.available", [("", 0, "pids: 900"), ("", 0, "pids: 1")], "It runs 900 processes"),
    ];
    for (name, [first, second], why) in cases {
        // Their names would put them the other way round.
        let cluster = pods(&[("z", &requesting(first.0, first.1)), ("a", &requesting(second.0, second.1))]);
        let steps = [usage("0s", "z", first.2), usage("0s", "a", second.2), signal("1m", name, "0")];
        let outcome = play(&cluster, &format!("evictionHard: {{{name}: 1%}}"), &steps.each_ref().map(String::as_str));
        assert_eq!(evicted(&outcome), ["z", "a"], "{name}: {why}");
        assert!(says(evictions(&outcome)[0], why), "{why}: {}", evictions(&outcome)[0]);
    }
}

#[test]
fn an_eviction_has_the_kubelets_message_and_spares_critical_pods() {
    let critical = format!("priorityClassName: system-node-critical, {}", container(""));
    let cluster = pods(&[("hog", &requesting("memory: 1Gi", 0)), ("dns", &critical)]);
    let outcome = play(&cluster, "", &[&usage("0s", "hog", "memory: 3Gi"), &signal("1m", "memory.available", "50Mi")]);
    let message = "The node was low on resource: memory. Threshold quantity: 100Mi, available: 50Mi. \
                   Container main was using 3Gi, request is 1Gi, has larger consumption of memory.";
    assert_eq!(evicted(&outcome), ["hog"]);
    assert!(says(evictions(&outcome)[0], message), "{}", evictions(&outcome)[0]);
    assert_eq!(matching(&outcome, "pods", json!({"pod": "default/hog", "phase": "Failed"})).len(), 1);
}

#[test]
fn a_soft_threshold_waits_and_then_gives_the_pod_time() {
    let soft = "podShutdown: 1h, evictionSoft: 'memory.available<8Gi', evictionSoftGracePeriod: memory.available";
    let cases = [
        ("no time by default", "=90s", 150.0, 151.0),
        ("the maximum", "=90s, evictionMaxPodGracePeriod: 20", 150.0, 170.0),
        ("its own 30s", "=90s, evictionMaxPodGracePeriod: 99", 150.0, 180.0),
        ("the next pass after the period", "=1s", 70.0, 71.0),
        ("a period of 0 makes it hard", "=0s, evictionMaxPodGracePeriod: 20", 60.0, 61.0),
    ];
    for (case, rest, evicted_at, stopped_at) in cases {
        let outcome =
            play(&pods(&[("hog", &container(""))]), &format!("{soft}{rest}"), &[&usage("1m", "hog", "memory: 25Gi")]);
        let reported_at = if evicted_at == 60.0 { 68.0 } else { 60.0 };
        assert_eq!(turns(&outcome, "MemoryPressure", "True"), [reported_at], "{case}");
        assert_eq!(
            (when(&outcome, "PodEvicted"), when(&outcome, "PodNotReady")),
            (vec![evicted_at], vec![stopped_at]),
            "{case}"
        );
    }
}

#[test]
fn the_pods_own_share_of_memory_is_guarded_too() {
    let cases = [
        ("allocatable is 31Gi", "", "31Gi", false),
        ("above it", "", "31800Mi", true),
        ("not enforced", "enforceNodeAllocatable: [none]", "31800Mi", false),
        ("4Gi are reserved", "kubeReserved: {cpu: 1, memory: 3Gi}, systemReserved: memory=1Gi", "28Gi", true),
    ];
    for (case, settings, memory, evicts) in cases {
        let outcome =
            play(&pods(&[("hog", &container(""))]), settings, &[&usage("1m", "hog", &format!("memory: {memory}"))]);
        assert_eq!(evicted(&outcome).len(), usize::from(evicts), "{case}");
    }
}

#[test]
fn images_and_dead_containers_go_before_pods() {
    let (separate, split) = ("diskLayout: separate-imagefs", "diskLayout: split-imagefs");
    let (layers, volume) = ("ephemeralStorage: 60Gi", "volume: cache, ephemeralStorage: 95Gi");
    let cases = [
        ("enough to reclaim", "", "unusedImages: 20Gi, deadContainers: 10Gi", layers, (1, 0)),
        ("too little", "", "unusedImages: 1Gi, ephemeralStorage: 30Gi", layers, (1, 1)),
        (
            "short of the minimum",
            "evictionMinimumReclaim: imagefs.available=30Gi",
            "unusedImages: 30Gi",
            layers,
            (1, 1),
        ),
        ("layers share the images' disk", separate, "unusedImages: 30Gi", layers, (1, 0)),
        ("layers do not", split, "unusedImages: 30Gi", layers, (0, 0)),
        ("nothing on nodefs to reclaim", separate, "unusedImages: 30Gi, deadContainers: 30Gi", volume, (0, 1)),
        ("dead containers on nodefs", split, "deadContainers: 35Gi", layers, (1, 0)),
    ];
    for (case, settings, on_node, in_pod, expected) in cases {
        let cluster = pods(&[("one", &format!("volumes: [{{name: cache, emptyDir: {{}}}}], {}", container("")))]);
        let on_node = format!("{{at: 0s, usage: {{node: worker-1, {on_node}}}}}");
        let outcome = play(&cluster, settings, &[&on_node, &usage("1m", "one", in_pod)]);
        assert_eq!(
            (times(&outcome, json!({"reason": "DiskReclaimed"})).len(), evicted(&outcome).len()),
            expected,
            "{case}"
        );
    }
}

#[test]
fn a_storage_limit_needs_no_shortage() {
    let limited = |name| format!("{{name: {name}, image: app, resources: {{limits: {{ephemeral-storage: 1Gi}}}}}}");
    let volumes = "volumes: [{name: cache, emptyDir: {sizeLimit: 500Mi}}]";
    let cluster = pods(&[("one", &format!("{volumes}, containers: [{}, {}]", limited("main"), limited("side")))]);
    let cases = [
        (
            "volume: cache, ephemeralStorage: 501Mi",
            "",
            Some("Usage of EmptyDir volume \"cache\" exceeds the limit \"500Mi\"."),
        ),
        (
            "ephemeralStorage: 3Gi",
            "",
            Some("Pod ephemeral local storage usage exceeds the total limit of containers 2Gi."),
        ),
        (
            "container: side, ephemeralStorage: 2Gi",
            "",
            Some("Container side exceeded its local ephemeral storage limit \"1Gi\"."),
        ),
        ("container: side, ephemeralStorage: 2Gi", "diskLayout: separate-imagefs", None),
        (
            "container: side, ephemeralStorage: 3Gi",
            "diskLayout: separate-imagefs",
            Some("total limit of containers 2Gi."),
        ),
        ("ephemeralStorage: 2Gi", "", None),
        ("ephemeralStorage: 3Gi", "localStorageCapacityIsolation: false", None),
    ];
    for (fields, settings, message) in cases {
        let outcome = play(&cluster, settings, &[&usage("1m", "one", fields)]);
        assert_eq!(evictions(&outcome).len(), usize::from(message.is_some()), "{fields}");
        assert!(message.is_none_or(|message| says(evictions(&outcome)[0], message)), "{}", evictions(&outcome)[0]);
        assert_eq!(when(&outcome, "NodeCondition"), [0.0; 0], "{fields}");
    }
}

#[test]
fn an_idle_pod_is_above_a_request_of_none() {
    for (name, resource, amount, said) in [
        ("memory.available", "memory", "memory: 1Gi", "was using 344Ki, request is 0"),
        ("nodefs.available", "ephemeral-storage", "ephemeralStorage: 1Gi", "was using 28Ki, request is 0"),
    ] {
        let within = requesting(&format!("{resource}: 2Gi"), 0);
        let cluster = pods(&[("within", &within), ("idle", &requesting("", 1000)), ("modest", &within)]);
        let outcome = play(&cluster, "", &[&usage("0s", "within", amount), &signal("1m", name, "0")]);
        assert_eq!(evicted(&outcome), ["idle", "within", "modest"], "{name}");
        assert!(says(evictions(&outcome)[0], said), "{}", evictions(&outcome)[0]);
    }
}

fn with_cache(empty_dir: &str, fields: &str) -> String {
    format!("volumes: [{{name: cache, emptyDir: {{{empty_dir}}}}}], {}", container(fields))
}

#[test]
fn an_empty_dir_in_memory_holds_no_more_than_its_size() {
    let cases = [("sizeLimit: 1Gi", (1, 0)), ("sizeLimit: 3Gi", (1, 1)), ("", (0, 1))];
    for (size, (full, killed)) in cases {
        let spec = with_cache(&format!("medium: Memory, {size}"), "resources: {limits: {memory: 2Gi}}");
        let steps = [usage("1m", "one", "volume: cache, ephemeralStorage: 40Gi")];
        let outcome = play(&pods(&[("one", &format!("restartPolicy: Never, {spec}"))]), "", &[&steps[0]]);
        let count = |reason| times(&outcome, json!({"reason": reason})).len();
        assert_eq!((count("VolumeFull"), count("OOMKilled"), evicted(&outcome).len()), (full, killed, 0), "{size}");
    }
}

#[test]
fn an_empty_dir_on_disk_is_measured_late() {
    let cluster = pods(&[("one", &with_cache("sizeLimit: 1Gi", ""))]);
    for (at, settings, evicted_at) in [("15s", "", 80.0), ("15s", "volumeStatsAggPeriod: 10s", 30.0), ("0s", "", 0.0)] {
        let outcome = play(&cluster, settings, &[&usage(at, "one", "volume: cache, ephemeralStorage: 2Gi")]);
        assert_eq!((when(&outcome, "PodEvicted"), &outcome["unsure"]), (vec![evicted_at], &Value::Null), "{settings}");
    }
    let step = usage("15s", "one", "volume: cache, ephemeralStorage: 2Gi");
    let early = rehearse(&cluster, &format!("{{duration: 1m, steps: [{step}]}}"));
    assert!(evicted(&early).is_empty() && early["unsure"][0].as_str().unwrap().contains("default/Pod/one"));
}

#[test]
fn a_neighbour_of_a_volume_that_has_just_filled_the_disk_is_only_unsurely_spared() {
    let cluster = pods(&[("hog", &with_cache("", ""))]) + &web("Deployment", "replicas: 1", &container(""));
    let own = "{at: 0s, usage: {workload: deploy/web, ephemeralStorage: 1Gi}}";
    for (filled_at, result) in [("0s", "pass"), ("5m", "inconclusive")] {
        let fill = usage(filled_at, "hog", "volume: cache, ephemeralStorage: 60Gi");
        let steps = format!("[{own}, {fill}, {{at: 5m, usage: {{node: worker-1, ephemeralStorage: 30Gi}}}}]");
        let outcome =
            rehearse(&cluster, &format!("{{steps: {steps}, expect: [{{workload: deploy/web, minServing: 1}}]}}"));
        assert_eq!((evicted(&outcome), &outcome["expectations"][0]["result"]), (vec!["hog"], &json!(result)));
    }
}

#[test]
fn a_replacement_that_beats_the_taint_makes_its_answer_unsure() {
    let soft = "evictionSoft: {memory.available: 1Gi}, evictionSoftGracePeriod: {memory.available: 30s}";
    let tolerant = "tolerations: [{key: node.kubernetes.io/memory-pressure}], ";
    let cases = [
        ("a hard threshold", "", "", "0", &[61.0][..], "inconclusive"),
        ("the taint is no bar", "", tolerant, "0", &[61.0], "pass"),
        ("a soft one is reported long before", soft, "", "500Mi", &[], "fail"),
    ];
    for (case, settings, tolerations, level, bound_at, result) in cases {
        let spec = format!("{tolerations}{}", container("resources: {requests: {memory: 1Gi}}"));
        let cluster = node("worker-1", "a") + &web("Deployment", "replicas: 1", &spec);
        let relief = if settings.is_empty() { "61s" } else { "91s" };
        let steps = [signal("1m", "memory.available", level), signal(relief, "memory.available", "null")].join(", ");
        let expect = "[{workload: deploy/web, recoversWithin: 1m}]";
        let outcome = rehearse(
            &cluster,
            &format!("{{duration: 3m, settings: {{{settings}}}, steps: [{steps}], expect: {expect}}}"),
        );
        assert_eq!(when(&outcome, "PodScheduled"), bound_at, "{case}");
        assert_eq!(outcome["expectations"][0]["result"], result, "{case}");
    }
}

#[test]
fn an_evicted_pod_of_a_job_may_count_as_a_success() {
    let soft = "evictionSoft: {memory.available: 1Gi}, evictionSoftGracePeriod: {memory.available: 10s}, \
                evictionMaxPodGracePeriod: 30";
    let cluster = node("worker-1", "a") + &web("Job", "", &format!("restartPolicy: Never, {}", container("")));
    for (settings, level, phase, stuck) in
        [("", "0", "Failed", Value::Null), (soft, "500Mi", "Succeeded", json!("jobFailed"))]
    {
        let steps = [signal("1m", "memory.available", level), signal("75s", "memory.available", "null")].join(", ");
        let expect = "[{workload: job/web, recoversWithin: 10m}]";
        let outcome = rehearse(&cluster, &format!("{{settings: {{{settings}}}, steps: [{steps}], expect: {expect}}}"));
        assert_eq!(matching(&outcome, "pods", json!({"phase": phase})).len(), 1, "{phase}");
        assert_eq!(workload(&outcome, "default/Job/web")["harm"]["stuck"]["reason"], stuck, "{phase}");
        assert_eq!(outcome["expectations"][0]["result"], "inconclusive", "{phase}");
    }
}

#[test]
fn an_eviction_for_a_pods_own_limit_is_no_disruption() {
    let policy =
        "backoffLimit: 0, podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}";
    let spec = format!("restartPolicy: Never, {}", container("resources: {limits: {ephemeral-storage: 1Gi}}"));
    let cluster = node("worker-1", "a") + &web("Job", policy, &spec);
    let own_limit = ["{at: 1m, usage: {workload: job/web, ephemeralStorage: 2Gi}}".to_owned()];
    let shortage = [signal("1m", "memory.available", "0"), signal("61s", "memory.available", "null")];
    for (steps, made) in [(own_limit.join(", "), 0), (shortage.join(", "), 1)] {
        assert_eq!(when(&play(&cluster, "", &[&steps]), "PodCreated").len(), made, "{steps}");
    }
}

#[test]
fn a_kubelet_under_pressure_turns_new_pods_away() {
    let (best_effort, burstable) = (container(""), container("resources: {requests: {cpu: 1}}"));
    let tolerant = format!("tolerations: [{{operator: Exists}}], {best_effort}");
    let critical = format!("priorityClassName: system-cluster-critical, {best_effort}");
    let cases = [
        ("memory.available", &best_effort, false),
        ("memory.available", &burstable, true),
        ("memory.available", &tolerant, true),
        ("nodefs.available", &tolerant, false),
        ("nodefs.available", &critical, true),
        ("pid.available", &burstable, false),
    ];
    for (name, spec, is_admitted) in cases {
        let cluster = node("worker-1", "a") + &web("Deployment", "replicas: 0", &format!("nodeName: worker-1, {spec}"));
        let settings = format!("evictionSoft: {{{name}: 50%}}, evictionSoftGracePeriod: {{{name}: 1h}}");
        let steps = format!("{}, {SCALE_TO_ONE}", signal("0s", name, "40%"));
        let outcome = rehearse(&cluster, &format!("{{duration: 1m, settings: {{{settings}}}, steps: [{steps}]}}"));
        assert_eq!(when(&outcome, "PodReady").len(), usize::from(is_admitted), "{name}: {spec}");
    }
}

#[test]
fn a_daemon_set_is_refused_until_the_transition_period_is_over() {
    let cluster = node("worker-1", "a") + &web("DaemonSet", "", &container(""));
    let steps = [signal("10s", "nodefs.available", "1%"), signal("20s", "nodefs.available", "null")].join(", ");
    let outcome = rehearse(&cluster, &format!("steps: [{steps}]"));
    assert_eq!(turns(&outcome, "DiskPressure", "False"), [320.0], "last met at 12s, on the pass after the eviction");
    assert!(matches!(when(&outcome, "PodReady")[..], [at] if at > 320.0));
    assert_eq!(outcome["settled"], true);
}

#[test]
fn a_condition_step_evicts_nothing_and_neither_does_a_silent_node() {
    let condition = "{at: 10s, condition: {node: worker-1, type: MemoryPressure, status: 'True'}}";
    let silent = "{at: 10s, fail: {node: worker-1, podsKeepRunning: true}}";
    let short = signal("20s", "memory.available", "0");
    let cases: [(&[&str], &[f64]); 2] =
        [(&[condition], &[]), (&[silent, &short, "{at: 95s, recover: {node: worker-1}}"], &[100.0])];
    for (steps, evicted_at) in cases {
        assert_eq!(when(&play(&pods(&[("one", &container(""))]), "", steps), "PodEvicted"), evicted_at, "{steps:?}");
    }
}

#[test]
fn a_container_above_its_memory_limit_is_killed_and_backs_off() {
    let limited = container("resources: {limits: {memory: 1Gi}}");
    let (above, within) = (usage("100s", "one", "memory: 2Gi"), |at| usage(at, "one", "memory: 1Gi"));
    let (soon, late) = (within("115s"), within("20m"));
    // Back-offs of 0, 10, 20, 40, 80 and 160s, and each new container takes 5s to start.
    let all = [100.0, 105.0, 120.0, 145.0, 190.0, 275.0, 440.0];
    let cases: [(_, _, &[&str], &[f64], &[f64], _); 4] = [
        ("for ever", "Always", &[&above], &all, &[], "Running"),
        ("until it needs less", "Always", &[&above, &soon], &all[..2], &[120.0], "Running"),
        ("by then every 5m", "OnFailure", &[&above, &late], &all, &[440.0 + 3.0 * 305.0], "Running"),
        ("once", "Never", &[&above, &soon], &all[..1], &[], "Failed"),
    ];
    for (case, policy, steps, killed_at, ready_at, phase) in cases {
        let outcome = play(&pods(&[("one", &format!("restartPolicy: {policy}, {limited}"))]), "", steps);
        assert_eq!(times(&outcome, json!({"reason": "OOMKilled"})), killed_at, "{case}");
        assert_eq!(when(&outcome, "PodReady"), ready_at, "{case}");
        assert_eq!((when(&outcome, "PodEvicted").len(), &outcome["pods"][0]["phase"]), (0, &json!(phase)), "{case}");
    }
}

#[test]
fn a_new_pod_inherits_its_workloads_usage_but_not_its_namesakes() {
    let nodes = node("worker-1", "a") + &node("worker-2", "a");
    let cluster = nodes + &web("StatefulSet", "replicas: 1, serviceName: web", &container(""));
    for (target, evictions, ready) in [("pod: default/web-0", 1, 1), ("workload: default/StatefulSet/web", 2, 0)] {
        let outcome =
            rehearse(&cluster, &format!("{{duration: 4m, steps: [{{at: 1m, usage: {{{target}, memory: 32Gi}}}}]}}"));
        assert_eq!(evicted(&outcome).len(), evictions, "{target}");
        assert_eq!(workload(&outcome, "default/StatefulSet/web")["ready"], ready, "{target}");
    }
}

#[test]
fn bad_settings_and_steps_are_explained() {
    let step = |step: &str| format!("steps: [{{at: 0s, {step}}}]");
    let cases = [
        ("settings: {evictionHard: {memory.availble: 1Gi}}".into(), "did you mean \"memory.available\""),
        ("settings: {evictionHard: {memory.available: 120%}}".into(), "from 0% to 100%"),
        ("settings: {evictionHard: {memory.available: -1Gi}}".into(), "neither an amount"),
        ("settings: {evictionHard: memory.available>1Gi}".into(), "a flag's text"),
        ("settings: {evictionSoft: {memory.available: 1Gi}}".into(), "has no grace period"),
        ("settings: {diskLayout: two}".into(), "single, separate-imagefs or split-imagefs"),
        (step("signal: {node: worker-1, name: disk, value: 1%}"), "the signals are memory.available"),
        (step("signal: {node: worker-1, name: pid.available}"), "or a percentage"),
        (step("usage: {pod: default/one}"), "names no amount"),
        (step("usage: {pod: default/one, memory: lots}"), "an amount such as"),
        (step("usage: {pod: default/one, unusedImages: 1Gi}"), "is for a node"),
        (step("usage: {pod: default/one, container: mian, memory: 1Gi}"), "it has main"),
    ];
    for (spec, wanted) in cases {
        let faults = crate::try_rehearse(&pods(&[("one", &container(""))]), &spec).err().unwrap_or_default();
        assert!(faults.iter().any(|fault| fault.to_string().contains(wanted)), "{spec}: {faults:?}");
    }
}

#[test]
fn a_kubelet_configuration_is_read_in_each_of_its_forms() {
    let file = "apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: false}}
evictionPressureTransitionPeriod: 0s
enforceNodeAllocatable: []
evictionHard:
  memory.available: 750Mi
";
    let configz = r#"{"kubeletconfig": {"maxPods": 110, "enforceNodeAllocatable": ["none"], "evictionHard": {"memory.available": "750Mi"}}}"#;
    let config_map = format!("kind: ConfigMap\ndata:\n  kubelet: |\n    {}", file.replace('\n', "\n    "));
    for text in [file, configz, &config_map] {
        let (documents, mut settings) =
            (remuda_document::parse("kubelet.yaml", text).unwrap(), PressureSettings::default());
        assert!(PressureSettings::is_kubelet_configuration(documents[0].root()), "{text}");
        assert_eq!(settings.read_kubelet_configuration(documents[0].root()), [], "{text}");
        let thresholds: Vec<_> =
            settings.thresholds().iter().map(|threshold| (threshold.signal, threshold.level)).collect();
        assert_eq!(thresholds, [(Signal::MemoryAvailable, Level::Amount(750 << 20))], "{text}");
        assert_eq!(settings.transition_period, Span::minutes(5), "{text}");
    }
}
