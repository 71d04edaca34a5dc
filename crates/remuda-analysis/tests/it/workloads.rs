//! The workload controllers and the pod collector. Recordings of the real ones are in `conformance/lifecycle`; these
//! cases add what takes time, and what only a simulator meets.

use std::io::Write;

use serde_json::{Value, json};

use crate::{matching, rehearse, times, workload};

const RESOURCES: &str = "{cpu: 8, memory: 32Gi, pods: 110}";

fn nodes(count: u32) -> String {
    let node = |n| {
        format!(
            "---\napiVersion: v1\nkind: Node\nmetadata: {{name: worker-{n}, labels: {{kubernetes.io/hostname: worker-{n}}}}}\n\
             status: {{capacity: {RESOURCES}, allocatable: {RESOURCES}, conditions: [{{type: Ready, status: 'True'}}]}}\n"
        )
    };
    (1..=count).map(node).collect()
}

/// A workload named `web`. `spec` and `pod` are further fields of its spec and of its pods'.
fn web(kind: &str, image: &str, spec: &str, pod: &str) -> String {
    let (group, selector) =
        if kind == "Job" { ("batch", "") } else { ("apps", "selector: {matchLabels: {app: web}},") };
    format!(
        "---\napiVersion: {group}/v1\nkind: {kind}\nmetadata: {{name: web}}\nspec: {{{selector} template: \
         {{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: c, image: '{image}'}}], {pod}}}}}, {spec}}}\n"
    )
}

/// A running pod, as an export has it.
fn exported(name: &str, node: &str, owner: &str, metadata: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: Pod\nmetadata: {{name: {name}, labels: {{app: web}}, \
         ownerReferences: [{{uid: u, controller: true, {owner}}}], {metadata}}}\n\
         spec: {{nodeName: {node}, containers: [{{name: c, image: 'web:1'}}]}}\n\
         status: {{phase: Running, conditions: [{{type: Ready, status: 'True'}}]}}\n"
    )
}

/// Pods take 10 s to start and 3 s to stop. Each of `updates` is applied at its time, before the other steps of that time.
fn play(cluster: &str, updates: &[(u32, String)], steps: &str) -> Value {
    play_with("", cluster, updates, steps)
}

fn play_with(settings: &str, cluster: &str, updates: &[(u32, String)], steps: &str) -> Value {
    let mut files = Vec::new();
    let mut applies = String::new();
    for (at, manifest) in updates {
        let mut file = tempfile::Builder::new().suffix(".yaml").tempfile().unwrap();
        file.write_all(manifest.as_bytes()).unwrap();
        applies += &format!("{{at: {at}s, apply: {{file: {}}}}}, ", json!(file.path()));
        files.push(file);
    }
    let settings = format!("{{podStartup: 10s, podShutdown: 3s, {settings}}}");
    rehearse(cluster, &format!("{{duration: 20m, settings: {settings}, steps: [{applies}{steps}]}}"))
}

fn when(outcome: &Value, event: &str) -> Vec<u32> {
    times(outcome, json!({"event": event})).into_iter().map(|at| at as u32).collect()
}

/// As `web-0@10`, for pods whose names are not generated.
fn who_and_when(outcome: &Value, event: &str) -> String {
    let events = matching(outcome, "timeline", json!({"event": event})).into_iter();
    let word = |event: &Value| format!("{}@{}", &event["pod"].as_str().unwrap()[8..], event["at"].as_f64().unwrap());
    events.map(word).collect::<Vec<_>>().join(" ")
}

fn count(outcome: &Value, pattern: Value) -> usize {
    matching(outcome, "pods", pattern).len()
}

const NOWHERE: &str = "nodeSelector: {disk: none}";

#[test]
fn a_strategy_sets_the_pace_of_a_rollout() {
    let limits =
        |surge: &str, less: &str| format!("strategy: {{rollingUpdate: {{maxSurge: {surge}, maxUnavailable: {less}}}}}");
    let cases = [
        ("25% each way moves two at a time", String::new(), vec![10, 10, 20, 20], 3),
        ("surge only", limits("1", "0"), vec![10, 20, 30, 40], 4),
        ("no surge", limits("0", "1"), vec![10, 20, 30, 40], 3),
        ("a surge of 26% rounds up to two", limits("26%", "0"), vec![10, 10, 20, 20], 4),
        ("49% unavailable rounds down to one", limits("0", "49%"), vec![10, 20, 30, 40], 3),
        ("each must be Ready for 5 s", limits("1", "0") + ", minReadySeconds: 5", vec![10, 25, 40, 55], 4),
        ("Recreate waits for the old to be gone", "strategy: {type: Recreate}".into(), vec![13; 4], 0),
    ];
    for (case, strategy, created, min_ready) in cases {
        let version = |image| web("Deployment", image, &format!("replicas: 4, {strategy}"), "");
        let outcome = play(&(nodes(2) + &version("web:1")), &[(10, version("web:2"))], "");
        assert_eq!(when(&outcome, "PodCreated"), created, "{case}");
        assert_eq!(workload(&outcome, "default/Deployment/web")["minReady"], min_ready, "{case}");
        assert_eq!((count(&outcome, json!({})), when(&outcome, "PodDeleted").len()), (4, 4), "{case}");
    }
}

#[test]
fn a_paused_deployment_scales_but_rolls_only_once_resumed() {
    let version = |image, spec| web("Deployment", image, spec, "");
    let updates =
        [(10, version("web:2", "replicas: 2, paused: true")), (60, version("web:2", "replicas: 2, paused: false"))];
    let outcome = play(&(nodes(1) + &version("web:1", "replicas: 1")), &updates, "");
    assert_eq!(when(&outcome, "PodCreated"), [10, 60, 70]);
}

/// The figures are those of "Proportional scaling" in the Kubernetes documentation of Deployments.
#[test]
fn a_stuck_rollout_is_scaled_in_proportion() {
    let spec = "replicas: 10, strategy: {rollingUpdate: {maxSurge: 3, maxUnavailable: 2}}";
    let cluster = nodes(2) + &web("Deployment", "web:1", spec, "");
    for (replicas, old, new) in [(10, 8, 5), (15, 11, 7), (0, 0, 0)] {
        let scale = format!("{{at: 60s, scale: {{workload: default/Deployment/web, replicas: {replicas}}}}}");
        let outcome = play(&cluster, &[(10, web("Deployment", "web:2", spec, NOWHERE))], &scale);
        assert_eq!((count(&outcome, json!({"ready": true})), count(&outcome, json!({"node": null}))), (old, new));
    }
}

#[test]
fn a_rollout_that_gets_no_further_passes_its_deadline() {
    let version = |pod| web("Deployment", "web:1", "replicas: 4, progressDeadlineSeconds: 120", pod);
    let label = "{at: 300s, label: {node: worker-1, label: disk=none}}";
    for (case, steps, is_late) in [("stuck", "", true), ("freed later", label, false)] {
        let outcome = play(&(nodes(1) + &version("")), &[(10, version(NOWHERE))], steps);
        assert_eq!(outcome["warnings"].to_string().contains("ProgressDeadlineExceeded"), is_late, "{case}");
    }
}

#[test]
fn deleting_a_workload_takes_its_pods() {
    for (kind, pod) in [("Deployment", ""), ("StatefulSet", ""), ("DaemonSet", ""), ("Job", "restartPolicy: Never")] {
        let delete = format!("{{at: 10s, delete: {{workload: default/{kind}/web}}}}");
        let outcome = play(&(nodes(1) + &web(kind, "web:1", "", pod)), &[], &delete);
        assert_eq!((when(&outcome, "PodDeleted"), count(&outcome, json!({}))), (vec![13], 0), "{kind}");
    }
}

#[test]
fn a_stateful_set_exported_in_the_middle_of_an_update_goes_on() {
    let pod = |name, revision: &str| {
        let pod = exported(name, "worker-1", "apiVersion: apps/v1, kind: StatefulSet, name: web", "");
        pod.replace("{app: web}", &format!("{{app: web, controller-revision-hash: {revision}}}"))
    };
    let set = web("StatefulSet", "web:2", "replicas: 2", "") + "status: {updateRevision: web-new}\n";
    for (revision, created) in [("web-old", "web-0@3"), ("web-new", "")] {
        let outcome = play(&(nodes(1) + &set + &pod("web-0", revision) + &pod("web-1", "web-new")), &[], "");
        assert_eq!(who_and_when(&outcome, "PodCreated"), created, "{revision}");
    }
}

#[test]
fn a_rollback_goes_back_to_the_old_replica_set() {
    let version = |pod| web("Deployment", "web:1", "replicas: 4", pod);
    let outcome = play(&(nodes(2) + &version("")), &[(10, version(NOWHERE)), (60, version(""))], "");
    // The stuck pods are not available, so they go at once, and only the one old pod that was given up is made again.
    assert_eq!(when(&outcome, "PodCreated"), [10, 10, 60]);
    let pods = matching(&outcome, "pods", json!({"ready": true}));
    let sets: Vec<_> = pods.iter().map(|pod| pod["pod"].as_str().unwrap().rsplit_once('-').unwrap().0).collect();
    assert_eq!(sets, [sets[0]; 4]);
    assert_eq!(count(&outcome, json!({})), 4);
}

#[test]
fn a_rollout_is_not_held_up_by_old_pods_that_never_ran() {
    let version = |pod| web("Deployment", "web:1", "replicas: 4", pod);
    let outcome = play(&(nodes(2) + &version(NOWHERE)), &[(10, version(""))], "");
    assert_eq!(when(&outcome, "PodCreated"), [10, 10, 20, 20]);
    assert_eq!((count(&outcome, json!({"ready": true})), count(&outcome, json!({}))), (4, 4));
}

#[test]
fn an_export_starts_no_rollout_of_its_own() {
    let deployment = web("Deployment", "web:1", "replicas: 2", "");
    let owner = "ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: u, controller: true}]";
    let redacted = web("ReplicaSet", "REDACTED", "replicas: 2", "")
        .replace("{name: web}", &format!("{{name: web-7d4b9c, {owner}}}"));
    let pod = |name, node| {
        let pod = exported(name, node, "apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c", "");
        pod.replace("{app: web}", "{app: web, pod-template-hash: 7d4b9c}")
    };
    let pods = pod("web-7d4b9c-aaaaa", "worker-1") + &pod("web-7d4b9c-bbbbb", "worker-2");
    for (case, set) in [("its ReplicaSet is left out", ""), ("its ReplicaSet differs", &redacted)] {
        let cluster = nodes(2) + &deployment + set + &pods;
        let outcome = play(&cluster, &[], "{at: 10s, delete: {pod: default/web-7d4b9c-aaaaa}}");
        assert_eq!(when(&outcome, "PodCreated"), [10], "{case}");
        assert_eq!(count(&outcome, json!({"pod": "default/web-7d4b9c-*", "ready": true})), 2, "{case}");

        let outcome = play(&cluster, &[(10, web("Deployment", "web:2", "replicas: 2", ""))], "");
        assert_eq!(when(&outcome, "PodCreated"), [10, 20], "{case}");
        assert_eq!(count(&outcome, json!({"pod": "default/web-7d4b9c-*"})), 0, "{case}");
    }
}

#[test]
fn a_manifest_laid_over_an_older_replica_set_is_rolled_out() {
    let owner = "ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: u, controller: true}]";
    let metadata = format!("{{name: web-7d4b9c, creationTimestamp: '2025-01-01T00:00:00Z', {owner}}}");
    let set = web("ReplicaSet", "web:1", "replicas: 1", "").replace("{name: web}", &metadata);
    let owner = "apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c";
    let pod = exported("web-7d4b9c-aaaaa", "worker-1", owner, "creationTimestamp: '2025-02-01T00:00:00Z'");
    let outcome = play(&(nodes(1) + &set + &pod + &web("Deployment", "web:2", "replicas: 1", "")), &[], "");
    assert_eq!(
        (when(&outcome, "PodCreated"), who_and_when(&outcome, "PodDeleted")),
        (vec![0], "web-7d4b9c-aaaaa@13".into())
    );
}

#[test]
fn a_rollout_at_time_0_finds_the_old_pods_available_but_waits_for_the_new() {
    let version = |image| web("DaemonSet", image, "minReadySeconds: 30", "");
    let outcome = play(&(nodes(2) + &version("web:1")), &[(0, version("web:2"))], "");
    assert_eq!(when(&outcome, "PodCreated"), [3, 46]);
}

#[test]
fn a_replica_set_adopts_the_bare_pods_that_it_selects() {
    let bare = |app: &str| {
        let spec = "{containers: [{name: c, image: 'web:1'}]}";
        format!("---\napiVersion: v1\nkind: Pod\nmetadata: {{name: solo, labels: {{app: {app}}}}}\nspec: {spec}\n")
    };
    let (set, deployment) =
        (web("ReplicaSet", "web:1", "replicas: 2", ""), web("Deployment", "web:1", "replicas: 2", ""));
    let cases = [
        ("there first, it counts as a replica", bare("web") + &set, None, 2, Some(json!("default/ReplicaSet/web"))),
        ("coming later, it is one too many", set.clone(), Some(bare("web")), 2, None),
        ("other labels", bare("db") + &set, None, 3, Some(json!(null))),
        ("relabelled, it is let go and replaced", bare("web") + &set, Some(bare("db")), 3, Some(json!(null))),
        ("a Deployment also selects by its hash", bare("web") + &deployment, None, 3, Some(json!(null))),
    ];
    for (case, manifests, update, pods, owner) in cases {
        let outcome = play(&(nodes(1) + &manifests), update.map(|update| (10, update)).as_slice(), "");
        let solo = matching(&outcome, "pods", json!({"pod": "default/solo"}));
        assert_eq!(
            (count(&outcome, json!({})), solo.first().map(|pod| pod["workload"].clone())),
            (pods, owner),
            "{case}"
        );
        assert_eq!(outcome["troubleBefore"], json!([]), "{case}");
    }
}

#[test]
fn generated_names_are_unique_and_fit_a_label() {
    let long = "w".repeat(70);
    let set = web("ReplicaSet", "web:1", "replicas: 200", "").replace("{name: web}", &format!("{{name: {long}}}"));
    let outcome = play(&(nodes(2) + &set), &[], "");
    let pods = matching(&outcome, "pods", json!({"ready": true}));
    assert_eq!(pods.len(), 200);
    for pod in pods {
        let suffix = pod["pod"].as_str().unwrap().strip_prefix(&format!("default/{}", &long[..58])).unwrap();
        assert!(suffix.len() == 5 && !suffix.contains(|c| "aeiouy013-".contains(c)), "{suffix}");
    }
}

#[test]
fn a_stateful_set_keeps_to_its_ordinals() {
    let cases = [
        ("in order", "replicas: 1", 3, "web-1@10 web-2@20", ""),
        ("Ready for 5 s each", "replicas: 1, minReadySeconds: 5", 3, "web-1@10 web-2@25", ""),
        ("in parallel", "replicas: 1, podManagementPolicy: Parallel", 3, "web-1@10 web-2@10", ""),
        ("from a first ordinal", "replicas: 1, ordinals: {start: 5}", 2, "web-6@10", ""),
        ("down in order", "replicas: 3", 1, "", "web-2@13 web-1@16"),
    ];
    for (case, spec, replicas, created, deleted) in cases {
        let scale = format!("{{at: 10s, scale: {{workload: default/StatefulSet/web, replicas: {replicas}}}}}");
        let outcome = play(&(nodes(2) + &web("StatefulSet", "web:1", spec, "")), &[], &scale);
        assert_eq!(who_and_when(&outcome, "PodCreated"), created, "{case}");
        assert_eq!(who_and_when(&outcome, "PodDeleted"), deleted, "{case}");
    }
}

#[test]
fn a_stateful_set_updates_from_the_top_down_to_its_partition() {
    let cases = [
        ("all", "", "web-2@13 web-1@26 web-0@39"),
        ("Parallel is no faster", "podManagementPolicy: Parallel", "web-2@13 web-1@26 web-0@39"),
        ("a partition", "updateStrategy: {rollingUpdate: {partition: 2}}", "web-2@13"),
        ("OnDelete", "updateStrategy: {type: OnDelete}", ""),
    ];
    for (case, spec, created) in cases {
        let version = |image| web("StatefulSet", image, &format!("replicas: 3, {spec}"), "");
        let outcome = play(&(nodes(2) + &version("web:1")), &[(10, version("web:2"))], "");
        assert_eq!(who_and_when(&outcome, "PodCreated"), created, "{case}");
    }
}

#[test]
fn a_pod_below_the_partition_comes_back_as_it_was() {
    let version =
        |pod| web("StatefulSet", "web:1", "replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}", pod);
    let outcome =
        play(&(nodes(1) + &version("")), &[(10, version(NOWHERE))], "{at: 60s, delete: {pod: default/web-0}}");
    assert_eq!(who_and_when(&outcome, "PodReady"), "web-0@73");
}

#[test]
fn a_stateful_set_replaces_a_pod_that_its_kubelet_evicted() {
    let limited = "resources: {limits: {ephemeral-storage: 1Gi}}, image:";
    let set = web("StatefulSet", "web:1", "replicas: 1", "").replace("image:", limited);
    let cluster = nodes(1).replace("pods: 110", "pods: 110, ephemeral-storage: 100Gi") + &set;
    let outcome = play(&cluster, &[], "{at: 10s, usage: {pod: default/web-0, ephemeralStorage: 2Gi}}");
    assert_eq!(when(&outcome, "PodEvicted").len(), 1);
    assert_eq!((count(&outcome, json!({})), count(&outcome, json!({"pod": "default/web-0", "ready": true}))), (1, 1));
}

#[test]
fn a_claim_from_a_template_outlives_its_pod_and_an_ephemeral_one_does_not() {
    let class = "---\napiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: zonal}\n\
                 provisioner: ebs.csi.aws.com\nvolumeBindingMode: WaitForFirstConsumer\n";
    let claim = "spec: {storageClassName: zonal, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
    let lasting = format!("volumeClaimTemplates: [{{metadata: {{name: data}}, {claim}}}]");
    let ephemeral = format!("volumes: [{{name: data, ephemeral: {{volumeClaimTemplate: {{{claim}}}}}}}]");
    let zoned = nodes(2)
        .replace("hostname: worker-1", "hostname: worker-1, topology.kubernetes.io/zone: a, first: 'yes'")
        .replace("hostname: worker-2", "hostname: worker-2, topology.kubernetes.io/zone: b");
    let steps = "{at: 10s, label: {node: worker-1, label: first-}}, {at: 10s, label: {node: worker-2, label: first=yes}}, \
                 {at: 20s, delete: {pod: default/web-0}}";
    for (spec, volumes, node) in [(lasting.as_str(), "", json!(null)), ("", ephemeral.as_str(), json!("worker-2"))] {
        let set = web("StatefulSet", "web:1", spec, &format!("nodeSelector: {{first: 'yes'}}, {volumes}"));
        let outcome = play(&(zoned.clone() + class + &set), &[], steps);
        assert_eq!(count(&outcome, json!({"node": node, "ready": !node.is_null()})), 1, "{spec}{volumes}");
    }
}

#[test]
fn a_daemon_set_updates_within_its_limits() {
    let cases = [
        ("one node at a time", "", vec![13, 26, 39], 2),
        ("34% rounds up to two", "updateStrategy: {rollingUpdate: {maxUnavailable: 34%}}", vec![13, 13, 26], 1),
        ("Ready for 5 s each", "minReadySeconds: 5", vec![13, 31, 49], 2),
        ("a surge", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}", vec![10, 20, 30], 3),
        ("OnDelete", "updateStrategy: {type: OnDelete}", vec![], 3),
    ];
    for (case, spec, created, min_ready) in cases {
        let version = |image| web("DaemonSet", image, spec, "");
        let outcome = play(&(nodes(3) + &version("web:1")), &[(10, version("web:2"))], "");
        assert_eq!(when(&outcome, "PodCreated"), created, "{case}");
        assert_eq!(workload(&outcome, "default/DaemonSet/web")["minReady"], min_ready, "{case}");
        assert_eq!(count(&outcome, json!({})), 3, "{case}");
    }
}

#[test]
fn a_daemon_set_follows_taints() {
    let taint = |at: u32, taint: &str| format!("{{at: {at}s, taint: {{node: worker-1, taint: '{taint}'}}}}, ");
    let cases = [
        ("NoSchedule leaves the pod, but wants none", taint(10, "a:NoSchedule"), 1, 2),
        ("NoExecute removes it", taint(10, "a:NoExecute"), 1, 1),
        ("it comes back once the taint goes", taint(10, "a:NoExecute") + &taint(60, "a-"), 2, 2),
        ("a cordon is tolerated", "{at: 10s, cordon: {node: worker-1}}".into(), 2, 2),
    ];
    for (case, steps, desired, ready) in cases {
        let outcome = play(&(nodes(2) + &web("DaemonSet", "web:1", "", "")), &[], &steps);
        let set = workload(&outcome, "default/DaemonSet/web");
        assert_eq!((&set["desired"], &set["ready"]), (&json!(desired), &json!(ready)), "{case}");
    }
}

#[test]
fn a_job_runs_its_completions_so_many_at_a_time() {
    // The first pods run from time 0. Each later one is made 1 s after a success, starts in 10 s and runs for 60 s.
    let cases = [
        ("one by one", "completions: 3", vec![61, 132], 3),
        ("no more than are left", "completions: 3, parallelism: 2", vec![61], 3),
        ("a work queue", "parallelism: 2", vec![], 2),
        ("suspended", "suspend: true", vec![], 0),
        ("cut off by its deadline", "completions: 3, activeDeadlineSeconds: 100", vec![61], 1),
    ];
    for (case, spec, created, succeeded) in cases {
        let outcome =
            play_with("jobRunTime: 60s", &(nodes(1) + &web("Job", "web:1", spec, "restartPolicy: Never")), &[], "");
        assert_eq!(when(&outcome, "PodCreated"), created, "{case}");
        assert_eq!(
            (count(&outcome, json!({"phase": "Succeeded"})), count(&outcome, json!({}))),
            (succeeded, succeeded),
            "{case}"
        );
        assert_eq!(workload(&outcome, "default/Job/web")["desired"], 0, "{case}");
    }
}

#[test]
fn a_job_backs_off_longer_after_each_failure() {
    let ignoring =
        "backoffLimit: 0, podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}";
    let cases = [
        ("10 s, 20 s, 40 s", "", vec![110, 220, 340]),
        ("until the limit is passed", "backoffLimit: 1", vec![110]),
        ("counted from when the pod has stopped", "podReplacementPolicy: Failed", vec![113, 223, 343]),
        ("ignored failures delay it too", ignoring, vec![113, 223, 343]),
    ];
    let blip = |at: u32| {
        let taint = |at: u32, taint| format!("{{at: {at}s, taint: {{node: worker-1, taint: '{taint}'}}}}, ");
        taint(at, "a:NoExecute") + &taint(at + 5, "a-")
    };
    for (case, spec, created) in cases {
        let cluster = nodes(1) + &web("Job", "web:1", spec, "restartPolicy: Never");
        assert_eq!(when(&play(&cluster, &[], &[100, 200, 300].map(blip).concat()), "PodCreated"), created, "{case}");
    }
}

#[test]
fn suspending_a_job_is_no_failure() {
    let job = |suspend| web("Job", "web:1", &format!("backoffLimit: 0, suspend: {suspend}"), "restartPolicy: Never");
    let outcome = play(&(nodes(1) + &job(false)), &[(10, job(true)), (60, job(false))], "");
    assert_eq!((when(&outcome, "PodDeleted"), when(&outcome, "PodCreated")), (vec![13], vec![60]));
}

#[test]
fn a_pod_whose_owner_is_missing_is_replaced_as_its_kind_would() {
    let cases = [
        ("apiVersion: apps/v1, kind: ReplicaSet, name: web", "web-bcdfg", 10, 0),
        ("apiVersion: example.com/v1, kind: Widget, name: web", "web-bcdfg", 10, 0),
        ("apiVersion: apps/v1, kind: StatefulSet, name: web", "web-0", 13, 1),
    ];
    for (owner, name, created, namesakes) in cases {
        let pod = format!("default/{name}");
        let cluster = nodes(2) + &exported(name, "worker-1", owner, "");
        let outcome = play(&cluster, &[], &format!("{{at: 10s, delete: {{pod: {pod}}}}}"));
        assert_eq!(when(&outcome, "PodCreated"), [created], "{owner}");
        assert_eq!(
            (count(&outcome, json!({"ready": true})), count(&outcome, json!({"pod": pod}))),
            (1, namesakes),
            "{owner}"
        );
    }
}

#[test]
fn the_mirror_of_a_static_pod_comes_back_on_its_node() {
    let mirror = "annotations: {kubernetes.io/config.mirror: abc, kubernetes.io/config.source: file}";
    let cluster =
        nodes(2) + &exported("etcd-worker-1", "worker-1", "apiVersion: v1, kind: Node, name: worker-1", mirror);
    let outcome = play(&cluster, &[], "{at: 10s, delete: {pod: default/etcd-worker-1}}");
    assert_eq!(when(&outcome, "PodCreated").len(), 1);
    assert_eq!(count(&outcome, json!({"pod": "default/etcd-worker-1", "node": "worker-1", "ready": true})), 1);
}

#[test]
fn a_workload_that_can_have_no_pods_says_why_and_settles() {
    let range = "---\napiVersion: v1\nkind: LimitRange\nmetadata: {name: small}\nspec: {limits: [{type: Container, max: {cpu: 1}}]}\n";
    let greedy = web("Deployment", "web:1", "", "").replace("image:", "resources: {limits: {cpu: 2}}, image:");
    let outcome = play(&(nodes(1) + range + &greedy), &[], "");
    assert_eq!((count(&outcome, json!({})), &outcome["settled"]), (0, &json!(true)));
    let reason = &outcome["troubleBefore"][0]["reason"];
    assert!(reason["message"].as_str().is_some_and(|message| message.contains("LimitRange default/small")), "{reason}");

    let outcome = play(&(nodes(1) + range + &greedy), &[(10, range.replace("cpu: 1", "cpu: 2"))], "");
    assert_eq!(when(&outcome, "PodCreated"), [10]);
}

#[test]
fn pods_that_their_kubelet_refuses_are_not_replaced_in_no_time() {
    let cases = [
        ("ReplicaSet", "", [10, 11, 13, 17]),
        ("StatefulSet", "", [10, 11, 13, 17]),
        ("Job", "restartPolicy: Never", [10, 20, 40, 80]),
    ];
    for (kind, policy, attempts) in cases {
        let misplaced = web(kind, "web:1", "", &format!("nodeName: worker-1, {NOWHERE}, {policy}"));
        let created = when(&play(&nodes(1), &[(10, misplaced)], ""), "PodCreated");
        assert_eq!(created[..4], attempts, "{kind}");
    }
}

#[test]
fn the_collector_waits_out_its_quarantine() {
    // It looks every 20 s. The first look that misses the Node starts 40 s of quarantine.
    for (deleted, collected) in [(1, 60), (19, 60), (21, 80)] {
        let cluster = nodes(1) + &web("ReplicaSet", "web:1", "", "");
        let outcome = play(&cluster, &[], &format!("{{at: {deleted}s, delete: {{node: worker-1}}}}"));
        assert_eq!(times(&outcome, json!({"event": "PodEvicted", "by": "gc"})), [f64::from(collected)], "{deleted}");
        assert_eq!((when(&outcome, "PodDeleted"), when(&outcome, "PodCreated")), (vec![collected], vec![collected]));
    }
}

#[test]
fn a_node_that_returns_in_time_keeps_its_pods() {
    let cluster = nodes(1) + &web("ReplicaSet", "web:1", "", "");
    let outcome = play(&cluster, &[(50, nodes(1))], "{at: 10s, delete: {node: worker-1}}");
    assert_eq!(when(&outcome, "PodDeleted"), [0; 0]);
    assert_eq!(count(&outcome, json!({"node": "worker-1"})), 1);
}

#[test]
fn out_of_service_frees_only_terminating_pods_of_a_node_that_is_not_ready() {
    let taint = "{at: 110s, taint: {node: worker-1, taint: 'node.kubernetes.io/out-of-service:NoSchedule'}}";
    let cluster = nodes(1) + &web("StatefulSet", "web:1", "", "");
    let cases = [
        ("terminating already", "{at: 10s, fail: {node: worker-1}}, {at: 20s, delete: {pod: default/web-0}}", 120),
        ("terminating later", "{at: 10s, fail: {node: worker-1}}, {at: 150s, delete: {pod: default/web-0}}", 160),
        (
            "still Ready until 150 s",
            "{at: 100s, fail: {node: worker-1}}, {at: 105s, delete: {pod: default/web-0}}",
            160,
        ),
    ];
    for (case, steps, collected) in cases {
        let outcome = play(&cluster, &[], &format!("{steps}, {taint}"));
        assert_eq!(when(&outcome, "PodDeleted"), [collected], "{case}");
        assert_eq!(when(&outcome, "PodEvicted"), [0; 0], "{case}");
    }
}

#[test]
fn the_collector_keeps_12500_finished_pods() {
    let pod = |n: u32| {
        let created = if n == 7 { "2025-01-01T00:00:00Z" } else { "2025-02-01T00:00:00Z" };
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": format!("done-{n}"), "creationTimestamp": created},
            "spec": {"nodeName": "worker-1", "containers": [{"name": "c", "image": "web:1"}]}, "status": {"phase": "Succeeded"}})
    };
    let pods = json!({"apiVersion": "v1", "kind": "List", "items": (0..12_501).map(pod).collect::<Vec<_>>()});
    let outcome = play(&format!("{}---\n{pods}\n", nodes(1)), &[], "");
    assert_eq!(who_and_when(&outcome, "PodDeleted"), "done-7@20");
}
