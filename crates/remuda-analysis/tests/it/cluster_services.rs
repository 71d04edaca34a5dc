//! The cluster's own services, where they run on the nodes that are lost.

use serde_json::{Value, json};

use crate::pinned::{deployment, nodes, service};
use crate::{matching, rehearse, times, workload};

const WEB: &str = "default/Deployment/web";

/// `cp1` and on, each with these static pods.
fn control_plane(count: u32, components: &[&str]) -> String {
    let node = |number| {
        let pod = |name| {
            format!(
                "---\n{{apiVersion: v1, kind: Pod, metadata: {{name: {name}-cp{number}, namespace: kube-system, \
                 annotations: {{kubernetes.io/config.mirror: x}}}}, spec: {{nodeName: cp{number}, containers: [{{name: main}}]}}}}\n"
            )
        };
        format!(
            "---\n{{apiVersion: v1, kind: Node, metadata: {{name: cp{number}, labels: {{node-role.kubernetes.io/control-plane: ''}}}}, \
             spec: {{taints: [{{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}}]}}}}\n{}",
            components.iter().map(pod).collect::<String>()
        )
    };
    (1..=count).map(node).collect()
}

fn play(plane: &str, steps: &str) -> Value {
    let spec = format!("{{steps: [{steps}], expect: [{{workload: deploy/web, recoversWithin: 1h}}]}}");
    rehearse(&(nodes(2) + &deployment("web", "web", &[1, 2]) + plane), &spec)
}

#[test]
fn the_control_plane_needs_one_api_server_and_a_majority_of_etcd() {
    let two_lost = "{fail: {node: cp1}}, {fail: {node: cp2}}";
    let cases = [
        ("stacked", control_plane(3, &["etcd", "kube-apiserver"]), two_lost, Some("etcd")),
        ("known only by role", control_plane(3, &[]), two_lost, Some("etcd")),
        ("five members", control_plane(5, &["etcd", "kube-apiserver"]), two_lost, None),
        ("etcd is elsewhere", control_plane(3, &["kube-apiserver"]), two_lost, None),
        ("the only one", control_plane(1, &["kube-apiserver"]), "{terminate: {node: cp1}}", Some("kube-apiserver")),
        ("its pods run on", control_plane(1, &["etcd"]), "{fail: {node: cp1, podsKeepRunning: true}}", None),
        ("a drain leaves static pods", control_plane(1, &["etcd"]), "{drain: {node: cp1}}", None),
    ];
    for (case, plane, steps, down) in cases {
        let outcome = play(&plane, steps);
        let wanted = down.map_or(Value::Null, |part| json!(format!("kube-system/ControlPlane/{part}")));
        assert_eq!(outcome["clusterOutages"][0]["workload"], wanted, "{case}");
    }
}

#[test]
fn a_control_plane_that_comes_back_begins_its_waits_again() {
    let steps = "{fail: {node: n1}}, {at: 2m, fail: {node: cp1}}, {at: 10m, recover: {node: cp1}}";
    let outcome = play(&control_plane(1, &["etcd"]), steps);
    assert_eq!(outcome["clusterOutages"][0]["downSeconds"], 480.0);
    assert_eq!(times(&outcome, json!({"event": "PodEvicted", "workload": WEB})), [900.0]);
    assert_eq!(
        matching(&workload(&outcome, WEB)["harm"], "recovery", json!({"cause": "controlPlane", "seconds": 480})).len(),
        1
    );
}

#[test]
fn nothing_is_asked_of_a_control_plane_that_is_down() {
    let outcome =
        play(&control_plane(1, &[]), "{fail: {node: cp1}}, {at: 1m, drain: {node: n1}}, {at: 1m, cordon: {node: n2}}");
    assert_eq!(outcome["drains"][0]["blockers"][0]["reason"], "controlPlane");
    assert_eq!(outcome["warnings"], json!(["the step at 1m does nothing: the control plane is down"]));
    assert_eq!(workload(&outcome, WEB)["minServing"], 2);
}

#[test]
fn losing_a_member_doubts_only_the_countdowns_that_are_running() {
    let plane = control_plane(3, &["etcd", "kube-controller-manager"]);
    for (at, result) in [("0s", "pass"), ("2m", "inconclusive"), ("10m", "pass")] {
        let outcome = play(&plane, &format!("{{fail: {{node: n1}}}}, {{at: {at}, fail: {{node: cp1}}}}"));
        assert_eq!(outcome["expectations"][0]["result"], result, "{at}");
    }
}

#[test]
fn a_csi_controller_holds_up_only_the_volumes_of_its_own_driver() {
    let disks = "---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: ebs.csi.aws.com, \
        volumeBindingMode: WaitForFirstConsumer}\n\
        ---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: files}, provisioner: efs.csi.aws.com}\n\
        ---\n{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 0, selector: {matchLabels: {app: db}}, \
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db}]}}, \
        volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: disk}}]}}\n";
    // The controller is back after 355 s; then 10 s to attach, and 5 s to start.
    for (controller, ready_at) in [("ebs-csi-controller", 370.0), ("efs-csi-controller", 135.0)] {
        let cluster =
            nodes(2) + disks + &deployment(controller, "registry.k8s.io/sig-storage/csi-provisioner:v5", &[1]);
        let outcome =
            rehearse(&cluster, "{steps: [{fail: {node: n1}}, {at: 2m, scale: {workload: sts/db, replicas: 1}}]}");
        assert_eq!(times(&outcome, json!({"event": "PodReady", "pod": "default/db-0"})), [ready_at], "{controller}");
    }
}

#[test]
fn a_daemon_set_is_down_only_if_it_is_a_way_into_the_cluster() {
    let daemon = "---\n{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: edge}, spec: {selector: {matchLabels: {app: edge}}, \
        template: {metadata: {labels: {app: edge}}, spec: {nodeSelector: {kubernetes.io/hostname: n1}, containers: [{name: edge}]}}}}\n";
    let one = "---\n{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {kubernetes.io/hostname: n1}}}\n";
    for (kind, is_down) in [("NodePort", true), ("LoadBalancer", true), ("ClusterIP", false)] {
        let outcome =
            rehearse(&(nodes(2) + one + daemon + &service("edge", kind)), "{steps: [{terminate: {node: n1}}]}");
        assert_eq!(workload(&outcome, "default/DaemonSet/edge")["harm"]["downAtEnd"], is_down, "{kind}");
    }
}
