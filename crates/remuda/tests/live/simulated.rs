//! The simulated provider beside real nodes.

use serde_json::{Value as Json, json};

use crate::objects::{condition, host, is_ready, name, node, pod, pod_spec, pool, workload};
use crate::plane::{Plane, WITHOUT_NODE_CONTROLLERS};
use crate::pools::BRISK_AUTOSCALER;
use crate::process::Controller;
use crate::{wait_for, wait_until};

const TOLERATES_ALL: &str = "tolerations: [{operator: Exists}],";

#[test]
fn simulated_machines_and_real_nodes_keep_apart() {
    let plane = Plane::up(&["scheduler", "controller-manager"], WITHOUT_NODE_CONTROLLERS);
    plane.install_crds();
    real_pods_leave_simulated_nodes_when_a_real_node_joins(&plane);
    beside_a_real_node_only_a_pod_that_asks_for_it_is_simulated(&plane);
    a_pool_has_only_the_nodes_of_its_own_machines(&plane);
    the_node_of_a_machine_that_vanished_is_replaced(&plane);
}

fn real_pods_leave_simulated_nodes_when_a_real_node_joins(plane: &Plane) {
    let mut first = autoscaler(plane);
    plane.create([pool("trial", "test", 1, 1)]);
    let simulated = only_node(plane, "trial");
    plane.create([workload("Deployment", "web", 2, &pod_spec(100, TOLERATES_ALL)), pod("bare", 100, "")]);
    let bare_runs = || is_ready(&plane.pod("bare").unwrap());
    wait_until("the pods run", || plane.ready_pods("web") == 2 && bare_runs());

    plane.create([node("real", 2)]);
    let has_moved = || plane.pods_of("web").iter().filter(|pod| host(pod) == Some("real")).count() == 2;
    wait_until("the pods are off the simulated node", || has_moved() && !bare_runs());
    assert_eq!(plane.ready_pods("web"), 0);

    // As the first release left it.
    first.stop();
    plane.kubectl(&format!(r#"patch node {simulated} -p {{"spec":{{"taints":[]}}}}"#));
    plane.kubectl(&format!(
        r#"patch node {simulated} --subresource status -p {{"status":{{"allocatable":{{"pods":"110"}}}}}}"#
    ));
    plane.kubectl(
        r#"patch pod bare --subresource status -p {"status":{"conditions":[{"type":"Ready","status":"True"}]}}"#,
    );
    let mut second = autoscaler(plane);
    wait_until("the pod is no longer Ready", || !bare_runs());
    assert_nothing_lands(plane, "trial");
    second.stop();
}

fn beside_a_real_node_only_a_pod_that_asks_for_it_is_simulated(plane: &Plane) {
    let mut autoscaler = autoscaler(plane);
    let taint = "taints: [{key: remuda.dev/simulated, effect: NoSchedule}], instanceType";
    let open = pool("open", "test", 1, 1).replace("instanceType", taint);
    plane.create([node("another", 2), pool("late", "test", 1, 1), open]);
    only_node(plane, "late");
    assert_nothing_lands(plane, "late");

    only_node(plane, "open");
    let there = "nodeSelector: {remuda.dev/pool: open},";
    plane.create([pod("careless", 100, &format!("{there} {TOLERATES_ALL}"))]);
    wait_until("it is bound", || host(&plane.pod("careless").unwrap()).is_some());
    plane.create([pod(
        "asks",
        100,
        &format!("{there} tolerations: [{{key: remuda.dev/simulated, operator: Exists}}],"),
    )]);
    wait_until("the pod that asks runs", || is_ready(&plane.pod("asks").unwrap()));
    assert!(!is_ready(&plane.pod("careless").unwrap()));
    autoscaler.stop();
}

fn a_pool_has_only_the_nodes_of_its_own_machines(plane: &Plane) {
    let foreign = ["managed", "labelled", "sick", "leaving", "pretender"];
    let labelled = |name: &str, key: &str| node(name, 2).replace("labels: {", &format!("labels: {{{key}: general, "));
    plane.create([labelled("managed", "eks.amazonaws.com/nodegroup"), pool("general", "test", 1, 2)]);
    plane.create(foreign[1..].iter().map(|name| labelled(name, "remuda.dev/pool")));
    plane.create(foreign.map(|name| pod(&format!("on-{name}"), 100, &format!("nodeName: {name},"))));
    // As a condition rule with `replace` would.
    plane.kubectl("annotate node sick remuda.dev/replace=true");
    let since = jiff::Timestamp::now().to_string();
    let removal =
        json!({"instance": "leaving", "node": "leaving", "reason": "Excess", "stage": "Draining", "since": since});
    let status = json!({"status": {"targetNodeCount": 1, "intent": {"revision": 1, "removals": [removal]}}});
    plane.kubectl(&format!("patch awsnodepool general --subresource status --type merge -p {status}"));
    let assert_untouched = || {
        let is_theirs = |write: &&Json| {
            let object = write["objectRef"]["name"].as_str().unwrap_or_default();
            foreign.contains(&object.trim_start_matches("on-"))
        };
        assert_eq!(plane.writes().iter().find(is_theirs), None);
    };

    let mut autoscaler = autoscaler(plane);
    wait_until("the pool has a node of its own", || {
        assert_untouched();
        plane.pool_status("general")["state"] == "Provisioned"
    });
    let [machine] = &machines_of(plane, "general")[..] else { panic!("not one machine") };
    plane.kubectl(&format!("patch node pretender -p {}", json!({"spec": {"providerID": machine["data"]["instance"]}})));
    plane.kubectl("delete awsnodepool general --wait=false");
    wait_until("the pool is gone", || !plane.kubectl("get awsnodepools -o name").contains("general"));
    assert_untouched();
    assert!(plane.list("nodes").iter().all(|node| machine["data"]["node"] != name(node)));
    autoscaler.stop();
}

/// Only the Node itself still shows that it was the pool's.
fn the_node_of_a_machine_that_vanished_is_replaced(plane: &Plane) {
    let mut first = autoscaler(plane);
    plane.create([pool("lossy", "test", 1, 1)]);
    let lost = only_node(plane, "lossy");
    let has_receipt =
        || plane.get(&format!("nodes/{lost}"))["metadata"]["annotations"]["remuda.dev/listed-in"].is_string();
    wait_until("the node is marked", has_receipt);
    first.stop();
    plane.kubectl("delete configmaps --all-namespaces -l remuda.dev/pool=lossy");
    let silent = r#"{"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}"#;
    plane.kubectl(&format!("patch node {lost} --subresource status -p {silent}"));

    let _second = autoscaler(plane);
    wait_until("the node is deleted", || plane.list("nodes").iter().all(|node| name(node) != lost));
    only_node(plane, "lossy");
    assert_eq!(machines_of(plane, "lossy").len(), 1);
}

fn autoscaler(plane: &Plane) -> Controller {
    plane.controller(&format!("--controllers autoscaler {BRISK_AUTOSCALER} --set nodeStartup=0s"))
}

fn machines_of(plane: &Plane, pool: &str) -> Vec<Json> {
    plane.list(&format!("configmaps?labelSelector=remuda.dev/simulated-machine,remuda.dev/pool={pool}"))
}

#[track_caller]
fn only_node(plane: &Plane, pool: &str) -> String {
    wait_for(&format!("{pool} has its node"), || {
        let [machine] = &machines_of(plane, pool)[..] else { return None };
        let is_there = machine["data"]["state"] == "running" && plane.pool_status(pool)["state"] == "Provisioned";
        is_there.then(|| machine["data"]["node"].as_str().unwrap().into())
    })
}

/// Not even pods that tolerate every taint, and can go nowhere else.
#[track_caller]
fn assert_nothing_lands(plane: &Plane, pool: &str) {
    let spec = pod_spec(10, &format!("nodeSelector: {{remuda.dev/pool: {pool}}}, {TOLERATES_ALL}"));
    plane.create([workload("Deployment", pool, 1, &spec), workload("DaemonSet", pool, 1, &spec)]);
    let is_judged = |pod: &Json| !condition(pod, "PodScheduled").is_null();
    let pods = wait_for("both are judged", || {
        Some(plane.pods_of(pool)).filter(|pods| pods.len() == 2 && pods.iter().all(is_judged))
    });
    assert_eq!(pods.iter().find_map(host), None);
}
