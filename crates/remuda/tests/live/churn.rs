//! The controller forgets what has left the cluster.

use crate::objects::{host, node, pod_spec};
use crate::plane::Plane;
use crate::process::Controller;
use crate::{wait_for, wait_until};

const TASKS: usize = 25;
const ROUNDS: usize = 6;

/// A Job with its pod, a bare pod that must join that one, a Service, a claim and a volume. No other task has any of
/// their names, label values or images.
fn task(name: &str) -> [String; 6] {
    let labels = format!("labels: {{task: {name}-label}}");
    let selector = format!("{{matchExpressions: [{{key: task, operator: In, values: [{name}-label]}}]}}");
    let term = format!("{{topologyKey: kubernetes.io/hostname, labelSelector: {selector}}}");
    let together = format!("affinity: {{podAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}");
    let spec = pod_spec(10, &format!("schedulerName: remuda, restartPolicy: Never, {together},"))
        .replace("name: main, image: pause", &format!("name: {name}-step, image: {name}-image"));
    let owner =
        format!("ownerReferences: [{{apiVersion: batch/v1, kind: Job, name: {name}, uid: u, controller: true}}]");
    let object = |version: &str, kind: &str, metadata: String, spec: &str| {
        format!("{{apiVersion: {version}, kind: {kind}, metadata: {{name: {metadata}}}, spec: {spec}}}")
    };
    let service = format!("{{clusterIP: None, selector: {{task: {name}-label}}}}");
    let (modes, size) = ("accessModes: [ReadWriteOnce]", "{storage: 1Gi}");
    let claim = format!("{{{modes}, resources: {{requests: {size}}}, volumeName: {name}-volume}}");
    let volume = format!("{{{modes}, capacity: {size}, csi: {{driver: example.com, volumeHandle: {name}-handle}}}}");
    [
        object("batch/v1", "Job", name.into(), &format!("{{template: {{metadata: {{{labels}}}, spec: {spec}}}}}")),
        object("v1", "Pod", format!("{name}-0, {labels}, {owner}"), &spec),
        object("v1", "Pod", format!("{name}-bare, {labels}"), &spec),
        object("v1", "Service", format!("{name}-service"), &service),
        object("v1", "PersistentVolumeClaim", format!("{name}-claim"), &claim),
        object("v1", "PersistentVolume", format!("{name}-volume"), &volume),
    ]
}

fn gauge(controller: &Controller, name: &str) -> usize {
    let (_, metrics) = controller.get("/metrics");
    metrics.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')).unwrap().parse().unwrap()
}

fn come_and_go(plane: &Plane, controller: &Controller, round: usize) {
    plane.create((0..TASKS).flat_map(|number| task(&format!("task-{round}-{number}"))));
    let pods =
        wait_for("all are bound", || Some(plane.list("pods")).filter(|pods| pods.iter().all(|it| host(it).is_some())));
    // They are listed by name. Later rounds are judged with entries that held the strings of earlier ones.
    assert!(pods.len() == 2 * TASKS && pods.chunks(2).all(|pair| host(&pair[0]) == host(&pair[1])));
    let options = plane.write("options.json", r#"{"gracePeriodSeconds": 0, "propagationPolicy": "Background"}"#);
    for path in [
        "/apis/batch/v1/namespaces/default/jobs",
        "/api/v1/namespaces/default/services",
        "/api/v1/namespaces/default/persistentvolumeclaims",
        "/api/v1/persistentvolumes",
        "/api/v1/namespaces/default/pods",
    ] {
        plane.kubectl(&format!("delete --raw {path} -f {options}"));
    }
    wait_until("its view has no pod", || gauge(controller, "remuda_pods") == 0);
}

#[test]
fn names_and_labels_go_with_their_objects() {
    let plane = Plane::with_server_flags(&[], "", "--disable-admission-plugins StorageObjectInUseProtection");
    plane.install_crds();
    plane.create([node("worker-1", 2), node("worker-2", 2), node("worker-3", 2)]);
    let controller = plane.controller("--controllers scheduler,autoscaler --provider simulated");
    come_and_go(&plane, &controller, 0);
    let after_one = gauge(&controller, "remuda_interned_strings");
    (1..ROUNDS).for_each(|round| come_and_go(&plane, &controller, round));
    // Just one string that stayed for each task would be five times this.
    wait_until("it holds no more strings", || gauge(&controller, "remuda_interned_strings") < after_one + TASKS);
}
