//! Pools that cannot be obeyed say so, keep their machines, and can be mended or deleted.

use serde_json::{Value as Json, json};

use crate::objects::{name, pool};
use crate::plane::Plane;
use crate::pools::BRISK_AUTOSCALER;
use crate::process::Controller;
use crate::{wait_for, wait_until};

/// Each with a word of the reason.
const BAD_EDITS: [(&str, &str, &str); 4] = [
    ("tags", r#"{"aws:team":"web"}"#, "aws:"),
    ("labels", r#"{"a/b/c":"d"}"#, "a/b/c"),
    ("labels", r#"{"late":"yes"}"#, "labels cannot be changed"),
    ("taints", r#"[{"key":"late","effect":"NoSchedule"}]"#, "taints cannot be changed"),
];

#[test]
fn a_pool_that_cannot_be_obeyed_says_so() {
    let plane = Plane::up(&[], "");
    plane.install_crds();
    plane.create([pool("general", "test", 1, 5)]);
    let mut autoscaler = start(&plane);
    wait_until("the pool has its node", || state(&plane, "default") == "Provisioned");
    bad_edits_are_refused(&plane);
    an_odd_condition_makes_no_stray(&plane, &mut autoscaler);
    a_namesake_shows_error(&plane, &mut autoscaler);
    under_an_old_definition_bad_edits_show_error(&plane, &mut autoscaler);
}

fn start(plane: &Plane) -> Controller {
    let settings = "--set nodeStartup=1s --set maxNodeProvisionTime=60s --set scaleDownUnneededTime=1h";
    let autoscaler = plane.controller(&format!("--controllers autoscaler {BRISK_AUTOSCALER} {settings}"));
    wait_until("it acts", || autoscaler.is_acting());
    autoscaler
}

fn restart(plane: &Plane, autoscaler: &mut Controller) {
    assert_eq!(autoscaler.stop(), Some(0));
    *autoscaler = start(plane);
}

fn status(plane: &Plane, namespace: &str) -> Json {
    plane.get(&format!("/apis/multicloud.cluster.gke.io/v1/namespaces/{namespace}/awsnodepools/general"))["status"]
        .take()
}

fn state(plane: &Plane, namespace: &str) -> Json {
    status(plane, namespace)["state"].take()
}

fn edit(field: &str, value: &str) -> String {
    format!(r#"patch awsnodepool general --type merge -p {{"spec":{{"{field}":{value}}}}}"#)
}

#[track_caller]
fn grow_to(plane: &Plane, nodes: usize) {
    plane.kubectl(&edit("minNodeCount", &nodes.to_string()));
    wait_until("the pool has grown", || {
        let status = status(plane, "default");
        status["state"] == "Provisioned" && status["targetNodeCount"] == nodes
    });
    assert_eq!((plane.machines().len(), plane.unended_machines()), (nodes, nodes));
}

fn bad_edits_are_refused(plane: &Plane) {
    for (field, value, _) in BAD_EDITS {
        let output = plane.command(&edit(field, value)).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("spec.{field}: Invalid value")), "{value}");
    }
}

fn an_odd_condition_makes_no_stray(plane: &Plane, autoscaler: &mut Controller) {
    let (node, odd) = (
        plane.list("nodes").remove(0),
        ["RaidHealth", "Ready"].map(|kind| json!({"type": kind, "status": "Degraded"})),
    );
    plane.kubectl(&format!(
        "patch node {} --subresource=status -p {}",
        name(&node),
        json!({"status": {"conditions": odd}})
    ));
    restart(plane, autoscaler);
    grow_to(plane, 2);
    let ready = json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}});
    plane.kubectl(&format!("patch node {} --subresource=status -p {ready}", name(&node)));
}

/// Its namespace is listed first.
fn a_namesake_shows_error(plane: &Plane, autoscaler: &mut Controller) {
    plane.kubectl("create namespace a-team");
    plane.create([pool("general", "test", 0, 0).replace("name: general", "name: general, namespace: a-team")]);
    wait_until("it shows Error", || state(plane, "a-team") == "Error");
    assert!(status(plane, "a-team")["reason"].as_str().unwrap().contains("namespace default"));
    restart(plane, autoscaler);
    grow_to(plane, 3);
    plane.kubectl("delete awsnodepool general -n a-team");
}

fn under_an_old_definition_bad_edits_show_error(plane: &Plane, autoscaler: &mut Controller) {
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let patch = json!([{"op": "replace", "path": "/spec/versions/0/schema/openAPIV3Schema", "value": schema}]);
    plane.kubectl(&format!("patch crd awsnodepools.multicloud.cluster.gke.io --type json -p {patch}"));
    let spoil = |(field, value, word): (&str, &str, &str)| {
        wait_for("the edit is taken", || {
            plane.command(&edit(field, value)).output().unwrap().status.success().then_some(())
        });
        wait_until("it shows Error", || {
            status(plane, "default")["reason"].as_str().is_some_and(|why| why.contains(word))
        });
    };
    for bad in BAD_EDITS {
        spoil(bad);
        plane.kubectl(&edit(bad.0, "null"));
        wait_until("it is mended", || state(plane, "default") == "Provisioned");
    }

    spoil(BAD_EDITS[0]);
    plane.kubectl(&edit("minNodeCount", "5"));
    restart(plane, autoscaler);
    plane.kubectl("delete awsnodepool general --wait=false");
    wait_until("the pool is gone", || plane.kubectl("get awsnodepools -o name").is_empty());
    assert_eq!((plane.machines().len(), plane.unended_machines()), (3, 0));
}
