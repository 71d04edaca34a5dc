//! What the API server stores, however odd, costs only itself.

use serde_json::{Value as Json, json};

use crate::objects::{condition, host, is_terminating, node, pod, pod_spec, workload};
use crate::plane::Plane;
use crate::process::remuda;
use crate::{wait_for, wait_until};

const SCHEDULER: &str = "--controllers scheduler,taint-eviction --take-over";

#[test]
fn odd_objects_are_read_or_held() {
    let plane = Plane::up(&[], "");
    let controller = plane.controller(SCHEDULER);
    wait_until("it acts", || controller.is_acting());
    odd_conditions_do_not_hide_a_cordon(&plane);
    an_unreadable_node_is_left_as_it_is(&plane);
    a_resized_pod_counts_as_its_status_says(&plane);
    a_deep_pod_breaks_nothing(&plane);
    odd_workloads_are_named_and_the_rest_is_judged(&plane);
    a_snapshot_has_no_volume_handle(&plane);
}

/// It tolerates no cordon, and every other taint that these tests put on.
fn pod_for(node: &str, name: &str, millicpus: u32) -> String {
    let tolerations = "[{key: node.kubernetes.io/not-ready, operator: Exists}, {key: sick, operator: Exists}]";
    let spec =
        format!("schedulerName: remuda, nodeSelector: {{kubernetes.io/hostname: {node}}}, tolerations: {tolerations},");
    pod(name, millicpus, &spec)
}

fn set_status(plane: &Plane, object: &str, status: Json) {
    let patch = plane.write("patch.json", &json!({"status": status}).to_string());
    plane.kubectl(&format!("patch {object} --subresource=status --type=merge --patch-file={patch}"));
}

/// Nodes and pods come through different watches. A pod that needs a node's new label shows that the node's has caught up.
#[track_caller]
fn refusal_after_relabelling(plane: &Plane, node: &str, name: &str, wanted: &str) {
    plane.kubectl(&format!("label node {node} --overwrite kubernetes.io/hostname={name}"));
    plane.create([pod_for(name, name, 100)]);
    wait_until("the pod is refused", || {
        let pod = plane.pod(name).unwrap();
        assert_eq!(host(&pod), None);
        condition(&pod, "PodScheduled")["message"].as_str().is_some_and(|message| message.contains(wanted))
    });
}

#[track_caller]
fn wait_until_bound(plane: &Plane, name: &str) {
    wait_until(&format!("{name} is bound"), || host(&plane.pod(name).unwrap()).is_some());
}

fn odd_conditions_do_not_hide_a_cordon(plane: &Plane) {
    plane.create([node("raid", 4), pod_for("raid", "first", 100)]);
    wait_until_bound(plane, "first");
    let conditions = json!([
        {"type": "Ready", "status": "True"}, {"type": "RaidHealth", "status": "Degraded"}, {"type": "Mute"},
        {"status": "False"},
    ]);
    set_status(plane, "node/raid", json!({"conditions": conditions}));
    plane.kubectl("cordon raid");
    refusal_after_relabelling(plane, "raid", "second", "were unschedulable");
    plane.kubectl("uncordon raid");
    wait_until_bound(plane, "second");
}

fn an_unreadable_node_is_left_as_it_is(plane: &Plane) {
    plane.create([node("vague", 4), pod("tenant", 100, "nodeName: vague,")]);
    set_status(plane, "node/vague", json!({"conditions": [{"type": "Ready", "status": "Degraded"}]}));
    plane.kubectl("taint node vague sick:NoExecute");
    refusal_after_relabelling(plane, "vague", "newcomer", "cannot read");
    assert!(!is_terminating(&plane.pod("tenant").unwrap()));

    set_status(plane, "node/vague", json!({"conditions": [{"type": "Ready", "status": "True"}]}));
    wait_until_bound(plane, "newcomer");
    wait_until("the taint takes effect", || is_terminating(&plane.pod("tenant").unwrap()));
}

fn a_resized_pod_counts_as_its_status_says(plane: &Plane) {
    let holding = |cpus: &str| {
        let container =
            json!({"name": "main", "resources": {"requests": {"cpu": cpus}}, "allocatedResources": {"cpu": "1"}});
        set_status(plane, "pod/shrinking", json!({"phase": "Running", "containerStatuses": [container]}));
    };
    plane.create([node("tight", 4), pod_for("tight", "shrinking", 1000)]);
    wait_until_bound(plane, "shrinking");
    holding("3");
    plane.create([pod_for("tight", "waiting", 2000)]);
    wait_until("the pod is refused", || {
        let pod = plane.pod("waiting").unwrap();
        assert_eq!(host(&pod), None);
        condition(&pod, "PodScheduled")["status"] == "False"
    });
    let explained = plane.remuda(&format!("explain pod/waiting -o json --kubeconfig {}", plane.kubeconfig()));
    assert!(explained.contains("Insufficient cpu"), "{explained}");
    holding("1");
    wait_until_bound(plane, "waiting");
}

fn a_deep_pod_breaks_nothing(plane: &Plane) {
    plane.create([node("roomy", 4), pod("deep", 100, "nodeName: roomy,")]);
    let fields = format!("{}{{}}{}", r#"{"f:a":"#.repeat(140), "}".repeat(140));
    let entry = format!(
        r#"{{"manager":"deep","operation":"Update","apiVersion":"v1","fieldsType":"FieldsV1","fieldsV1":{fields}}}"#
    );
    // So long a key takes kubectl's YAML off the short cut.
    let annotations = json!({format!("{}.io/a", "a".repeat(150)): "\u{0}\u{1b}[0m\u{85}\u{feff}\"\\ \n\n: #"});
    let patch = format!(r#"{{"metadata":{{"annotations":{annotations},"managedFields":[{entry}]}}}}"#);
    plane.kubectl(&format!("patch pod deep --type=merge --patch-file={}", plane.write("patch.json", &patch)));
    plane.create([pod_for("roomy", "later", 100)]);
    wait_until_bound(plane, "later");

    let mut inputs = vec![format!("--kubeconfig {}", plane.kubeconfig())];
    for form in ["json", "yaml"] {
        let export = plane.kubectl(&format!("get nodes,pods -o {form} --show-managed-fields"));
        assert!(export.matches("f:a").count() >= 140);
        inputs.push(format!("-f {}", plane.write(&format!("export.{form}"), &export)));
    }
    for input in inputs {
        assert!(plane.remuda(&format!("explain pod/deep {input}")).contains("roomy"), "{input}");
    }
    // The answers to the writes that delete it are as deep.
    plane.kubectl("taint node roomy sick:NoExecute");
    wait_for("the deep pod is deleted", || {
        let time = plane.kubectl("get pod deep -o jsonpath={.metadata.deletionTimestamp}");
        (!time.is_empty()).then_some(())
    });
}

fn odd_workloads_are_named_and_the_rest_is_judged(plane: &Plane) {
    let spec = pod_spec(100, "");
    let job = format!(
        "{{apiVersion: batch/v1, kind: Job, metadata: {{name: flood}},
          spec: {{parallelism: 2147483647, template: {{spec: {}}}}}}}",
        pod_spec(100, "restartPolicy: Never,")
    );
    plane.create([workload("Deployment", "api", 1, &spec), workload("Deployment", "cart", 1, &spec), job]);
    plane.kubectl("annotate deployment api remuda.dev/min-serving=two");
    let expect = "[{workload: deploy/api, minReady: 0}, {workload: deploy/cart, minReady: 0}]";
    let scenario = format!("apiVersion: remuda.dev/v1\nkind: Scenario\nspec: {{duration: 1s, expect: {expect}}}");
    let line =
        format!("simulate {} -o json --kubeconfig {}", plane.write("scenario.yaml", &scenario), plane.kubeconfig());
    let output = remuda(&line).output().unwrap();
    let outcome: Json = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!([0, 1].map(|at| &outcome["expectations"][at]["result"]), ["inconclusive", "pass"]);
    let unmodelled = outcome["unmodelled"].to_string();
    for word in ["default/Deployment/api", "min-serving", "default/Job/flood", "parallelism"] {
        assert!(unmodelled.contains(word), "{unmodelled}");
    }

    let found = plane.remuda(&format!("sweep --no-remedies -o json --kubeconfig {}", plane.kubeconfig()));
    assert!(found.contains("<live>") && !found.contains("/dev/fd"), "{found}");
}

fn a_snapshot_has_no_volume_handle(plane: &Plane) {
    plane
        .create(["{apiVersion: v1, kind: PersistentVolume, metadata: {name: shared}, spec: {capacity: {storage: 1Gi},
        accessModes: [ReadWriteMany], csi: {driver: nfs.csi.k8s.io, volumeHandle: 'filer.example.com#payroll#'}}}"]);
    let snapshot = plane.remuda(&format!("snapshot --kubeconfig {}", plane.kubeconfig()));
    assert!(snapshot.contains("nfs.csi.k8s.io") && !snapshot.contains("filer") && !snapshot.contains("payroll"));
}
