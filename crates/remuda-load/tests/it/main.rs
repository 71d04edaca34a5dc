//! Loading, in the user's vocabulary: YAML in; a cluster, doubts and errors out.

mod api_server;
mod apply;
mod exports;
mod hooks;
mod mistakes;
mod newer_fields;
mod nodes;
mod objects;
mod odd_exports;
mod owners;
mod volumes;

use std::path::PathBuf;

use remuda_load::{Loaded, Request, load_text};
use remuda_model::{Cluster, Pod, PodKey, Workload};

const CONTAINERS: &str = "containers: [{name: main, image: app}]";
/// Makes an object's metadata that of an export.
const EXPORTED: &str = "resourceVersion: '1'";
const RUNNING: &str = "phase: Running, conditions: [{type: Ready, status: 'True'}]";

fn conformance(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../conformance").join(path)
}

fn documents(objects: &[&str]) -> String {
    objects.iter().map(|object| format!("--- {object}\n")).collect()
}

fn try_load(objects: &[&str], request: &Request) -> Result<Loaded, String> {
    let faults = |faults: Vec<_>| faults.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
    load_text("input.yaml", &documents(objects), request).map_err(faults)
}

fn load(objects: &[&str]) -> Loaded {
    try_load(objects, &Request::default()).unwrap_or_else(|faults| panic!("{faults}"))
}

fn refusal(objects: &[&str]) -> String {
    try_load(objects, &Request::default()).err().unwrap_or_else(|| panic!("{objects:?} was loaded"))
}

fn node(name: &str) -> String {
    format!("{{kind: Node, metadata: {{name: {name}}}, status: {{capacity: {{cpu: 4, memory: 8Gi}}}}}}")
}

/// `spec` may bring its own containers.
fn pod(metadata: &str, spec: &str, status: &str) -> String {
    format!("{{kind: Pod, metadata: {{{metadata}}}, spec: {{{}}}, status: {{{status}}}}}", with_containers(spec))
}

/// Named `web`, and selecting `app=web`.
fn workload(kind: &str, metadata: &str, spec: &str, pod_spec: &str) -> String {
    let template = format!("{{metadata: {{labels: {{app: web}}}}, spec: {{{}}}}}", with_containers(pod_spec));
    let spec = format!("selector: {{matchLabels: {{app: web}}}}, template: {template}, {spec}");
    format!("{{kind: {kind}, metadata: {{name: web, {metadata}}}, spec: {{{spec}}}}}")
}

fn with_containers(spec: &str) -> String {
    if spec.contains("containers:") { spec.into() } else { format!("{CONTAINERS}, {spec}") }
}

fn owned_by(kind: &str, name: &str) -> String {
    format!("ownerReferences: [{{kind: {kind}, name: {name}, uid: same, controller: true}}]")
}

fn pod_named<'a>(cluster: &'a Cluster, name: &str) -> &'a Pod {
    let key = PodKey { namespace: "default".into(), name: name.into() };
    cluster.pod_id(&key).and_then(|id| cluster.pod(id)).unwrap_or_else(|| panic!("no pod {key}"))
}

/// `name` is as `Deployment/web`, with or without a namespace before it.
fn workload_named<'a>(cluster: &'a Cluster, name: &str) -> &'a Workload {
    let mut all = cluster.workloads().map(|(_, workload)| workload);
    all.find(|workload| format!("/{}", workload.key).ends_with(&format!("/{name}")))
        .unwrap_or_else(|| panic!("no {name}"))
}

/// As `ReplicaSet/web-1 < Deployment/web`.
fn owners_of(cluster: &Cluster, pod: &str) -> String {
    let owners =
        std::iter::successors(cluster.workload(pod_named(cluster, pod).owner), |below| cluster.workload(below.owner?));
    owners.map(|owner| format!("{}/{}", owner.key.kind, owner.key.name)).collect::<Vec<_>>().join(" < ")
}

#[track_caller]
fn assert_noted(loaded: &Loaded, words: &[&str]) {
    let says_all = |text: &str| words.iter().all(|word| text.contains(word));
    assert!(loaded.doubts.iter().any(|doubt| says_all(&doubt.text)), "{words:?} is not in {:#?}", loaded.doubts);
}
