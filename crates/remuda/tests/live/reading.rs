//! Snapshots, and rehearsals on a live cluster.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;

use serde_json::Value as Json;

use crate::objects::{host, node, pod_spec, workload};
use crate::plane::{Plane, WITHOUT_NODE_CONTROLLERS, succeeded};
use crate::process::{BINARY, refusal, remuda};
use crate::wait_until;

/// More than a page holds.
const MANY: usize = 520;

#[test]
fn a_snapshot_keeps_no_secret_and_rehearses_as_the_cluster_does() {
    let plane = Plane::up(&["scheduler", "controller-manager"], WITHOUT_NODE_CONTROLLERS);
    let spec =
        pod_spec(100, "").replace("image: pause", "image: pause, args: [hunter2], env: [{name: KEY, value: hunter2}]");
    let web = workload("Deployment", "web", 4, &spec);
    plane.create([
        &node("worker-1", 4),
        &node("worker-2", 4),
        &web,
        "{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: hunter2}}",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: key}, data: {key: hunter2}}",
        "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web, annotations: {note: hunter2}},
          spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}}",
    ]);
    plane.create((0..MANY).map(|n| {
        format!("{{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {{name: class-{n}}}, value: {n}}}")
    }));
    let bound = || plane.pods_of("web").iter().filter_map(host).count();
    wait_until("the pods are bound", || bound() == 4);
    // With no kubelets this rollout stalls, between two templates that differ only in what a snapshot leaves out.
    plane.kubectl("set env deployment/web KEY=hunter3");
    wait_until("the rollout has stalled", || {
        let status = &plane.get("/apis/apps/v1/namespaces/default/deployments/web")["status"];
        status["updatedReplicas"] == 2 && status["replicas"] == 5 && bound() == 6
    });

    let (live, file) = (format!("--kubeconfig {}", plane.kubeconfig()), plane.write("saved.json", "old"));
    plane.remuda(&format!("snapshot {file} {live}"));
    let saved = plane.read("saved.json");
    assert!(!saved.contains("hunter") && !saved.contains("\"Secret\"") && !saved.contains("\"ConfigMap\""));
    assert_eq!(saved.matches("\"class-").count(), MANY);
    assert_eq!(serde_json::from_str::<Json>(&saved).unwrap()["kind"], "List");

    let kinds = "nodes,namespaces,priorityclasses,services,pdb,deployments,replicasets,pods";
    let export = plane.write("export.json", &plane.kubectl(&format!("get {kinds} -A -o json")));
    for command in ["simulate --drain worker-1", "sweep", "explain node/worker-1"] {
        let [of_export, of_snapshot, of_cluster] =
            [format!("-f {export}"), format!("-f {file}"), live.clone()].map(|input| {
                without_sources(serde_json::from_str(&plane.remuda(&format!("{command} -o json {input}"))).unwrap())
            });
        assert_eq!(of_snapshot, of_export, "{command}");
        assert_eq!(of_cluster, of_export, "{command}");
    }

    std::os::unix::fs::symlink(BINARY, plane.file("kubectl-remuda")).unwrap();
    let as_plugin = succeeded(plane.command("remuda sweep -o json").env("PATH", plane.file("")).output());
    assert_eq!(as_plugin, plane.remuda(&format!("sweep -o json {live}")));

    hidden_kinds_are_admitted(&plane);
    credentials_may_come_from_a_program(&plane);
    a_proxy_is_used_as_kubectl_uses_it(&plane);
    assert_eq!(plane.writes(), Vec::<Json>::new());
}

/// Each input has its own file and lines.
fn without_sources(answer: Json) -> Json {
    match answer {
        Json::Array(items) => items.into_iter().map(without_sources).collect(),
        Json::Object(fields) => fields
            .into_iter()
            .filter(|(name, _)| name != "source")
            .map(|(name, it)| (name, without_sources(it)))
            .collect(),
        other => other,
    }
}

fn hidden_kinds_are_admitted(plane: &Plane) {
    plane.kubectl("create clusterrole viewer --verb=list --resource=nodes,pods,deployments,replicasets");
    plane.kubectl("create clusterrolebinding viewer --clusterrole=viewer --user=viewer");
    plane.wait_until_allowed("list nodes --as viewer");
    let config =
        plane.write("as-viewer", &plane.read("kubeconfig").replace("token: admin", "token: admin, as: viewer"));
    let loss = "RBAC hides the cluster's poddisruptionbudgets, so a drain or scale-down that a budget would block";

    let file = plane.file("partial.json");
    let output =
        remuda(&format!("snapshot {file}")).env("KUBECONFIG", format!("/nonexistent:{config}")).output().unwrap();
    let warnings = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && warnings.contains(loss) && !warnings.contains("nodepools"), "{warnings}");
    for input in [format!("-f {file}"), format!("--kubeconfig {config}")] {
        let outcome: Json =
            serde_json::from_str(&plane.remuda(&format!("simulate --drain worker-1 -o json {input}"))).unwrap();
        assert!(outcome["unmodelled"].to_string().contains(loss), "{input}: {}", outcome["unmodelled"]);
    }
}

fn credentials_may_come_from_a_program(plane: &Plane) {
    let version = "client.authentication.k8s.io/v1";
    let credential =
        format!(r#"{{"apiVersion": "{version}", "kind": "ExecCredential", "status": {{"token": "admin"}}}}"#);
    let file = plane.write("credential.json", &credential);
    let exec = format!("exec: {{apiVersion: {version}, command: /bin/cat, args: ['{file}'], interactiveMode: Never}}");
    let config = plane.write("by-exec", &plane.read("kubeconfig").replace("token: admin", &exec));
    assert!(plane.remuda(&format!("snapshot --kubeconfig {config}")).contains("worker-1"));

    // This server takes no certificates, so any pair will do, and the first request is the last.
    let runs_for = |expiry: &str| {
        let status = serde_json::json!({
            "clientCertificateData": plane.read("certs/apiserver.crt"), "clientKeyData": plane.read("certs/apiserver.key"),
            "expirationTimestamp": expiry,
        });
        plane.write("credential.json", &credential.replace(r#"{"token": "admin"}"#, &status.to_string()));
        let counted = format!("/bin/sh, args: [-c, 'echo >> {}; /bin/cat {file}']", plane.write("runs", ""));
        let text = plane.read("by-exec").replace(&format!("/bin/cat, args: ['{file}']"), &counted);
        let (_, said) = refusal(&format!("snapshot --kubeconfig {}", plane.write("by-certificate", &text)));
        assert!(said.contains("system:anonymous"), "{said}");
        plane.read("runs").len()
    };
    assert!(runs_for("2020-01-01T00:00:00Z") > runs_for("2999-01-01T00:00:00Z"), "an expired certificate was kept");
}

/// Both addresses are this control plane's, but only the first counts as loopback.
fn a_proxy_is_used_as_kubectl_uses_it(plane: &Plane) {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", proxy.local_addr().unwrap());
    let snapshot = |config: &str| remuda(&format!("snapshot --kubeconfig {config}")).env("HTTPS_PROXY", &url).output();
    let asked = std::thread::spawn(move || BufReader::new(proxy.accept().unwrap().0).lines().next().unwrap().unwrap());
    succeeded(snapshot(&plane.kubeconfig()));
    let elsewhere = plane.write("by-proxy", &plane.read("kubeconfig").replace("127.0.0.1", "0.0.0.0"));
    assert_eq!(snapshot(&elsewhere).unwrap().status.code(), Some(3));
    assert_eq!(asked.join().unwrap(), format!("CONNECT 0.0.0.0:{} HTTP/1.1", plane.port()));
}

#[test]
fn a_snapshot_brings_cluster_autoscalers_flags_and_limits_and_no_more() {
    let plane = Plane::up(&[], WITHOUT_NODE_CONTROLLERS);
    let container =
        "image: cluster-autoscaler, command: [./cluster-autoscaler, --max-nodes-total=7, --cloud-config=hunter2]";
    let proportional = r#"image: cluster-proportional-autoscaler, args: [--target=deployment/dns, --configmap=hunter2,
        '--default-params={"linear": {"nodesPerReplica": 16, "note": "hunter2"}}']"#;
    let status = "{nodeGroups: [{name: hunter2/general, health: {minSize: 1, maxSize: 9}, \
            scaleUp: {backoffInfo: {errorMessage: hunter2}}}]}";
    plane.create([
        node("worker-1", 4),
        workload("Deployment", "scaler", 1, &pod_spec(100, "").replace("image: pause", container)),
        workload("Deployment", "sizer", 1, &pod_spec(100, "").replace("image: pause", proportional)),
        format!(
            "{{apiVersion: v1, kind: ConfigMap, \
            metadata: {{name: cluster-autoscaler-status}}, data: {{status: '{status}'}}}}"
        ),
    ]);
    plane.kubectl("label node worker-1 remuda.dev/pool=general");
    let file = plane.write("saved.json", "");
    plane.remuda(&format!("snapshot {file} --kubeconfig {}", plane.kubeconfig()));
    let saved = plane.read("saved.json");
    assert!(saved.contains("--max-nodes-total=7") && !saved.contains("hunter"), "{saved}");
    assert!(saved.contains("--target=deployment/dns") && saved.contains("nodesPerReplica"), "{saved}");
    let outcome: Json =
        serde_json::from_str(&plane.remuda(&format!("simulate -f {file} --duration 1s -o json"))).unwrap();
    assert_eq!(outcome["pools"][0]["max"], 9);
}
