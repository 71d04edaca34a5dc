//! Claims get volumes, and volumes move between nodes. The waits are those seen on Kubernetes 1.34.

use serde_json::{Value, json};

use crate::kubelet::{SCALE_TO_ONE, container, node, play, web, when};
use crate::{matching, times};

const INSTANT: &str = "podStartup: 0s, podShutdown: 0s, volumeAttach: 0s, volumeDetach: 0s";
const FAIL: &str = "{at: 10s, fail: {node: worker-1}}";
const DELETE: &str = "{at: 2m, delete: {pod: default/old}}";
const FORCE: &str = "{at: 2m, delete: {pod: default/old, force: true}}";
const CORDON: &str = "{at: 0s, cordon: {node: worker-1}}";
const OUT_OF_SERVICE: &str =
    "{at: 190s, taint: {node: worker-1, taint: 'node.kubernetes.io/out-of-service:NoExecute'}}";
const RUNNING: &str = "running: {}";

fn mounts_data() -> String {
    format!("volumes: [{{name: data, persistentVolumeClaim: {{claimName: data}}}}], {}", container(""))
}

fn claim(mode: &str, fields: &str) -> String {
    format!(
        "---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{name: data}}
spec: {{storageClassName: disk, accessModes: [{mode}], resources: {{requests: {{storage: 10Gi}}}}, {fields}}}
"
    )
}

fn class(provisioner: &str, fields: &str) -> String {
    format!(
        "---\n{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: disk}}, provisioner: {provisioner}, {fields}}}\n"
    )
}

fn volume(name: &str, mode: &str, size: &str, fields: &str) -> String {
    let spec = format!("storageClassName: disk, accessModes: [{mode}], capacity: {{storage: {size}}}, {fields}");
    format!("---\n{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: {name}}}, spec: {{{spec}}}}}\n")
}

/// The pod `old` of a ReplicaSet has a volume on worker-1. Its container is in `state`.
fn volume_in_use(mode: &str, state: &str) -> String {
    let old = format!(
        "---
apiVersion: v1
kind: Pod
metadata: {{name: old, labels: {{app: web}}, ownerReferences: [{{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: u, controller: true}}]}}
spec: {{nodeName: worker-1, {}}}
status: {{phase: Running, containerStatuses: [{{name: main, state: {{{state}}}}}]}}
",
        mounts_data()
    );
    let source = "csi: {driver: disk.example.com, volumeHandle: a}, claimRef: {namespace: default, name: data}";
    let storage = class("disk.example.com", "") + &volume("pv", mode, "10Gi", source) + &claim(mode, "volumeName: pv");
    node("worker-1", "a") + &node("worker-2", "a") + &storage + &web("ReplicaSet", "replicas: 1", &mounts_data()) + &old
}

fn ready_on_worker_2(outcome: &Value) -> Option<f64> {
    times(outcome, json!({"event": "PodReady", "node": "worker-2"})).first().copied()
}

#[test]
fn a_replacement_waits_until_the_old_node_lets_go_or_is_overruled() {
    let recover = "{at: 200s, recover: {node: worker-1}}";
    let (early_force, early_delete) = (FORCE.replace("2m", "20s"), DELETE.replace("2m", "20s"));
    let cases: [(_, &[&str], _); 10] = [
        ("a healthy node", &[CORDON, DELETE], Some(120.0)),
        ("a working node that is not Ready", &["{at: 10s, notReady: {node: worker-1}}", DELETE], Some(120.0)),
        ("silent, and the pod stays Terminating", &[FAIL, DELETE], None),
        ("silent, and evicted by its taint", &[FAIL], None),
        ("silent, and the pod is forced", &[FAIL, FORCE], Some(480.0)),
        ("forced while the node still looks Ready", &[CORDON, FAIL, &early_force], Some(380.0)),
        ("out of service once the pod is gone", &[FAIL, FORCE, OUT_OF_SERVICE], Some(190.0)),
        ("recovery stops a running clock", &[FAIL, FORCE, recover], Some(200.0)),
        ("recovery with no clock", &[CORDON, FAIL, &early_delete, recover], Some(200.0)),
        ("deleting the Node leaves the clock be", &[FAIL, FORCE, "{at: 3m, delete: {node: worker-1}}"], Some(480.0)),
    ];
    for (case, steps, ready_at) in cases {
        assert_eq!(
            ready_on_worker_2(&play(&volume_in_use("ReadWriteOnce", RUNNING), INSTANT, steps)),
            ready_at,
            "{case}"
        );
    }
}

#[test]
fn the_clock_starts_when_the_collector_removes_the_pod() {
    for (steps, wait) in [([FAIL, OUT_OF_SERVICE], 0.0), ([FAIL, "{at: 2m, delete: {node: worker-1}}"], 360.0)] {
        let outcome = play(&volume_in_use("ReadWriteOnce", RUNNING), INSTANT, &steps);
        assert_eq!(ready_on_worker_2(&outcome), Some(when(&outcome, "PodDeleted")[0] + wait), "{steps:?}");
    }
}

#[test]
fn the_volume_and_the_settings_decide_the_wait() {
    let once = volume_in_use("ReadWriteOnce", RUNNING);
    let no_attach = "---\n{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disk.example.com}, spec: {attachRequired: false}}";
    let waiting = volume_in_use("ReadWriteOnce", "waiting: {reason: ContainerCreating}");
    let never = format!("{INSTANT}, disableForceDetachOnTimeout: true");
    let cases: [(_, _, &str, &[&str], _); 9] = [
        ("ReadWriteMany", volume_in_use("ReadWriteMany", RUNNING), INSTANT, &[FAIL, DELETE], Some(120.0)),
        ("ReadOnlyMany", volume_in_use("ReadOnlyMany", RUNNING), INSTANT, &[FAIL, DELETE], Some(120.0)),
        ("a driver that does not attach", once.clone() + no_attach, INSTANT, &[FAIL, DELETE], Some(120.0)),
        ("ReadWriteOncePod", volume_in_use("ReadWriteOncePod", RUNNING), INSTANT, &[FAIL, FORCE], Some(480.0)),
        (
            "no container was running",
            waiting,
            "podStartup: 20s, volumeAttach: 0s, volumeDetach: 0s",
            &[FAIL, DELETE],
            Some(500.0),
        ),
        ("no forced detach", once.clone(), &never, &[FAIL, FORCE], None),
        ("but for out-of-service", once.clone(), &never, &[FAIL, FORCE, OUT_OF_SERVICE], Some(190.0)),
        ("2s to stop, 10s, 10s and 5s to start", once.clone(), "", &[CORDON, DELETE], Some(147.0)),
        ("the cloud's delays", once, "volumeDetach: 1m, volumeAttach: 30s", &[CORDON, DELETE], Some(217.0)),
    ];
    for (case, cluster, settings, steps, ready_at) in cases {
        assert_eq!(ready_on_worker_2(&play(&cluster, settings, steps)), ready_at, "{case}");
    }
}

#[test]
fn a_node_that_looks_ready_is_never_overruled() {
    let settings = format!("{INSTANT}, nodeMonitorGracePeriod: 10m");
    let outcome = play(&volume_in_use("ReadWriteOnce", RUNNING), &settings, &[CORDON, FAIL, FORCE]);
    let unknown_at = times(&outcome, json!({"type": "Ready", "status": "Unknown"}))[0];
    assert!(unknown_at > 120.0 + 360.0);
    assert_eq!(ready_on_worker_2(&outcome), Some(unknown_at));
}

#[test]
fn a_replacement_on_the_same_node_shares_the_attachment() {
    let outcome = play(&volume_in_use("ReadWriteOnce", RUNNING), "", &["{at: 0s, cordon: {node: worker-2}}", DELETE]);
    assert_eq!(when(&outcome, "PodReady"), [125.0]);
}

#[test]
fn the_timeline_names_the_node_that_holds_the_volume() {
    let outcome = play(&volume_in_use("ReadWriteOnce", RUNNING), "", &[FAIL, DELETE]);
    let notices = matching(&outcome, "timeline", json!({"reason": "MultiAttach", "node": "worker-2", "at": 120}));
    assert!(matches!(notices[..], [notice] if notice["message"].as_str().unwrap().contains("worker-1")), "{notices:?}");
}

#[test]
fn a_detach_frees_a_place_under_the_attach_limit() {
    let limit = "---\n{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: worker-1}, spec: {drivers: [{name: disk.example.com, nodeID: a, allocatable: {count: 1}}]}}\n";
    let other = claim("ReadWriteOnce", "") + &web("Deployment", "replicas: 0", &mounts_data());
    let cluster = volume_in_use("ReadWriteOnce", RUNNING)
        + limit
        + &other.replace("ame: data", "ame: other").replace("web", "next");
    let steps = [
        "{at: 0s, cordon: {node: worker-2}}",
        &SCALE_TO_ONE.replace("web", "next"),
        "{at: 1m, scale: {workload: default/ReplicaSet/web, replicas: 0}}",
    ];
    assert_eq!(when(&play(&cluster, "", &steps), "PodScheduled"), [72.0], "2s to stop and 10s to detach");
}

#[test]
fn a_provisioned_volume_stays_where_it_was_made() {
    let late = "volumeBindingMode: WaitForFirstConsumer";
    let in_a = "allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [a]}]}]";
    let cases = [
        ("its zone has another node", class("disk.example.com", late), "ReadWriteOnce", "a", true),
        ("its zone has no other node", class("disk.example.com", late), "ReadWriteOnce", "b", false),
        ("a shared one has no zone", class("files.example.com", late), "ReadWriteMany", "b", true),
        ("Immediate, in the allowed zone", class("disk.example.com", in_a), "ReadWriteOnce", "b", false),
        ("on the node's own disk", class("rancher.io/local-path", late), "ReadWriteOnce", "a", false),
    ];
    for (case, class, mode, other_zone, moves) in cases {
        let nodes = node("worker-1", "a") + &node("worker-2", other_zone);
        let cluster = nodes + &class + &claim(mode, "") + &web("Deployment", "replicas: 0", &mounts_data());
        let steps = [
            "{at: 0s, cordon: {node: worker-2}}",
            SCALE_TO_ONE,
            "{at: 1m, uncordon: {node: worker-2}}",
            "{at: 2m, drain: {node: worker-1}}",
        ];
        let outcome = play(&cluster, "", &steps);
        assert_eq!(times(&outcome, json!({"event": "PodReady", "node": "worker-1"})).len(), 1, "{case}");
        assert_eq!(ready_on_worker_2(&outcome).is_some(), moves, "{case}");
    }
}

#[test]
fn an_immediate_claim_takes_the_smallest_volume_that_suits_it() {
    let on = |node: &str| {
        let term = format!("{{matchExpressions: [{{key: kubernetes.io/hostname, operator: In, values: [{node}]}}]}}");
        format!("local: {{path: /data}}, nodeAffinity: {{required: {{nodeSelectorTerms: [{term}]}}}}")
    };
    let promised = format!("{}, claimRef: {{namespace: default, name: data}}", on("worker-1"));
    let cases = [
        ("the smaller", ("50Gi", on("worker-1")), "20Gi", Some("worker-2")),
        ("but large enough", ("50Gi", on("worker-1")), "5Gi", Some("worker-1")),
        ("unless one is promised to it", ("50Gi", promised), "20Gi", Some("worker-1")),
        ("none", ("1Gi", on("worker-1")), "5Gi", None),
    ];
    for (case, (first_size, first), second_size, lands_on) in cases {
        let volumes = volume("one", "ReadWriteOnce", first_size, &first)
            + &volume("two", "ReadWriteOnce", second_size, &on("worker-2"));
        let storage = class("kubernetes.io/no-provisioner", "") + &volumes + &claim("ReadWriteOnce", "");
        let cluster = node("worker-1", "a")
            + &node("worker-2", "a")
            + &storage
            + &web("Deployment", "replicas: 1", &mounts_data());
        assert_eq!(play(&cluster, "", &[])["pods"][0]["node"].as_str(), lands_on, "{case}");
    }
}

#[test]
fn a_deleted_claim_serves_its_pod_and_no_other() {
    let deleted = "metadata: {name: data, deletionTimestamp: '2025-01-01T00:00:00Z'}";
    let outcome =
        play(&volume_in_use("ReadWriteOnce", RUNNING).replace("metadata: {name: data}", deleted), "", &[DELETE]);
    assert_eq!(when(&outcome, "PodDeleted"), [122.0]);
    assert_eq!(when(&outcome, "PodScheduled"), [0.0; 0]);
}

#[test]
fn a_claim_whose_selected_node_is_gone_is_placed_afresh() {
    let selected = claim("ReadWriteOnce", "")
        .replace("{name: data}", "{name: data, annotations: {volume.kubernetes.io/selected-node: gone}}");
    let storage = class("disk.example.com", "volumeBindingMode: WaitForFirstConsumer") + &selected;
    let cluster = node("worker-2", "a") + &storage + &web("Deployment", "replicas: 0", &mounts_data());
    assert_eq!(ready_on_worker_2(&play(&cluster, "", &[SCALE_TO_ONE])), Some(25.0));
}
