//! The scheduler, on an API server with no other controller.

use serde_json::Value as Json;

use crate::objects::{condition, host, is_terminating, name, node, pod};
use crate::plane::Plane;
use crate::process::leader_first;
use crate::{wait_for, wait_until};

const OURS: &str = "schedulerName: remuda,";

fn bound(plane: &Plane, name: &str) -> Option<String> {
    host(&plane.pod(name)?).map(String::from)
}

fn has_event(plane: &Plane, name: &str, reason: &str) -> bool {
    !plane.list(&format!("events?fieldSelector=involvedObject.name={name},reason={reason}")).is_empty()
}

#[test]
fn it_binds_preempts_and_waits_for_volumes() {
    let plane = Plane::up(&[], "");
    plane.create([
        node("worker-1", 2),
        pod("small", 1500, OURS),
        pod("huge", 9000, OURS),
        pod("foreign", 100, ""),
        pod("unmodelled", 100, &format!("{OURS} resourceClaims: [{{name: gpu, resourceClaimName: gpu}}],")),
    ]);
    a_dry_run_only_talks(&plane);

    let mut scheduler = plane.controller("--controllers scheduler");
    assert_eq!(wait_for("small is bound", || bound(&plane, "small")), "worker-1");
    wait_until("the Events are written", || {
        has_event(&plane, "small", "Scheduled")
            && ["huge", "unmodelled"].iter().all(|pod| has_event(&plane, pod, "FailedScheduling"))
    });
    let verdict = condition(&plane.pod("huge").unwrap(), "PodScheduled").clone();
    assert_eq!((&verdict["status"], &verdict["reason"]), (&"False".into(), &"Unschedulable".into()));
    assert!(
        verdict["message"].as_str().unwrap().starts_with("0/1 nodes are available: 1 Insufficient cpu."),
        "{verdict}"
    );

    it_preempts(&plane);
    it_waits_for_a_new_volume(&plane);
    it_promises_a_volume_that_exists(&plane);
    assert_eq!(["foreign", "unmodelled", "huge"].map(|pod| bound(&plane, pod)), [None, None, None]);

    assert_eq!(scheduler.get("/healthz").0, 200);
    wait_until("it counts four binds", || {
        scheduler.get("/metrics").1.contains(r#"remuda_actions_total{action="bind",outcome="done"} 4"#)
    });
    assert_eq!(scheduler.stop(), Some(0));
    let lease = plane.get("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/remuda-scheduler-remuda");
    assert_eq!(lease["spec"]["holderIdentity"], "");

    replicas_take_turns(&plane);
}

fn a_dry_run_only_talks(plane: &Plane) {
    let mut dry_run =
        plane.controller("--controllers scheduler,node-lifecycle,taint-eviction,remedy --take-over --dry-run");
    assert_eq!(dry_run.wait_to_say("would bind default/small to worker-1")["cause"], "it is the best node that fits");
    // News of the pod undoes the bind in its view, so it decides the same again.
    plane.kubectl("label pod small seen=again");
    plane.create([pod("later", 9001, OURS)]);
    dry_run.wait_to_say("would mark default/later unschedulable");
    assert_eq!(dry_run.stop(), Some(0));
    assert_eq!(dry_run.said("would bind").len(), 1);
    assert_eq!(dry_run.said("would taint worker-1 node.kubernetes.io/not-ready:NoSchedule-").len(), 1);
    assert_eq!(plane.writes(), Vec::<Json>::new());
}

fn it_preempts(plane: &Plane) {
    plane.kubectl("create priorityclass high --value=100");
    let urgent = pod("urgent", 1000, &format!("{OURS} priorityClassName: high,"));
    wait_until("admission knows the class", || {
        plane.try_with_input("create -f -", &format!("---\n{urgent}")).status.success()
    });
    let victim = wait_for("small is told to stop", || plane.pod("small").filter(is_terminating));
    assert_eq!(condition(&victim, "DisruptionTarget")["reason"], "PreemptionByScheduler");
    wait_until("urgent is nominated", || plane.pod("urgent").unwrap()["status"]["nominatedNodeName"] == "worker-1");
    assert_eq!(bound(plane, "urgent"), None);
    plane.kubectl("delete pod small --force");
    wait_for("urgent is bound", || bound(plane, "urgent"));
}

/// A class, a claim of it and a pod that mounts the claim, all of one name.
fn consumer(name: &str, provisioner: &str) -> [String; 3] {
    let class = format!(
        "{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: {name}}}, provisioner: {provisioner},
          volumeBindingMode: WaitForFirstConsumer}}"
    );
    let claim = format!(
        "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {name}}},
          spec: {{storageClassName: {name}, accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}}"
    );
    [
        class,
        claim,
        pod(name, 100, &format!("{OURS} volumes: [{{name: data, persistentVolumeClaim: {{claimName: {name}}}}}],")),
    ]
}

fn volume(name: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: {name}}}, spec: {{storageClassName: {name},
          accessModes: [ReadWriteOnce], capacity: {{storage: 1Gi}}, csi: {{driver: disk.example, volumeHandle: {name}}}}}}}"
    )
}

/// Does the volume controller's part. Only then may the pod be bound.
fn complete_binding(plane: &Plane, name: &str) {
    assert_eq!(bound(plane, name), None);
    let done = r#""metadata":{"annotations":{"pv.kubernetes.io/bind-completed":"yes"}}"#;
    plane.kubectl(&format!(r#"patch pvc {name} -p {{{done},"spec":{{"volumeName":"{name}"}}}}"#));
    wait_for("the pod is bound", || bound(plane, name));
}

fn it_waits_for_a_new_volume(plane: &Plane) {
    plane.create(consumer("made", "disk.example"));
    wait_until("a node is selected", || {
        let claim = plane.get("namespaces/default/persistentvolumeclaims/made");
        claim["metadata"]["annotations"]["volume.kubernetes.io/selected-node"] == "worker-1"
    });
    plane.create([volume("made")]);
    complete_binding(plane, "made");
}

fn it_promises_a_volume_that_exists(plane: &Plane) {
    plane.create([volume("local")].into_iter().chain(consumer("local", "kubernetes.io/no-provisioner")));
    wait_until("the volume is promised", || {
        plane.get("persistentvolumes/local")["spec"]["claimRef"]["name"] == "local"
    });
    complete_binding(plane, "local");
}

/// Ten nodes of 2 CPUs hold 40 pods of 500m, and worker-1 has room for one more.
fn replicas_take_turns(plane: &Plane) {
    let [leader, other] = leader_first(
        [1, 2].map(|seed| plane.controller(&format!("--controllers scheduler --lease-duration 6s --seed {seed}"))),
    );
    plane.create((2..=11).map(|n| node(&format!("worker-{n}"), 2)));
    let batch = |from: usize| plane.create((from..from + 30).map(|n| pod(&format!("many-{n}"), 500, OURS)));
    let count = |wanted: fn(&Json) -> bool| {
        plane.list("pods").iter().filter(|pod| name(pod).starts_with("many-") && wanted(pod)).count()
    };
    batch(0);
    wait_until("the first pods are bound", || count(|pod| host(pod).is_some()) == 30);

    // A frozen leader wakes with work to do, and a view in which there is room for it.
    let [frozen, successor] = leader_first([leader, other]);
    frozen.signal("STOP");
    batch(30);
    wait_until("the other replica has filled the nodes", || {
        count(|pod| host(pod).is_some()) == 41 && count(|pod| condition(pod, "PodScheduled")["status"] == "False") == 19
    });
    let binds_asked = || plane.writes().iter().filter(|write| write["objectRef"]["subresource"] == "binding").count();
    let before = binds_asked();
    frozen.signal("CONT");
    wait_until("the old leader stands by", || frozen.get("/readyz").1 == "standing by\n");
    assert_eq!(binds_asked(), before);
    assert!(successor.said("bind default/many-").len() >= 11);
    plane.assert_no_node_is_overbooked();
}
