//! `explain --pending --fold -o json`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::manifests::{deployment, node, nodes};
use crate::run::{Folder, column, files_under, items, one, remuda};

/// Those on which the real kube-scheduler was recorded.
pub(crate) fn recorded_clusters() -> Vec<PathBuf> {
    let mut files = files_under("conformance/scheduling");
    files.retain(|file| file.ends_with("cluster.json"));
    files.sort();
    files
}

fn fold(cluster: &str, flags: &str) -> Value {
    let folder = Folder::with(&[("cluster.yaml", cluster)]);
    folder.remuda(&format!("explain --pending --fold -f cluster.yaml -o json {flags}")).json()["groups"].take()
}

fn pod(name: &str, labels: &str, cpu: u32, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Pod, metadata: {{name: {name}, labels: {{{labels}}}}},
  spec: {{containers: [{{name: main, image: app, resources: {{requests: {{cpu: {cpu}}}}}}}], {spec}}}}}\n"
    )
}

fn many_nodes(count: usize) -> String {
    (0..count).map(|number| node(&format!("b{number:03}"), "")).collect()
}

#[test]
fn like_pods_come_together_and_nodes_are_counted_by_reason() {
    // Each node has 2 CPUs. All but the last of zone b have given one away.
    let tenants: String = (0..11).map(|at| pod(&format!("t{at}"), "", 1, &format!("nodeName: b{at:03}"))).collect();
    let cluster = node("a1", "unschedulable: true") + &many_nodes(12) + &tenants;
    let cluster = cluster + &deployment("big", 4, "").replace("cpu: '1'", "cpu: '3'");
    let big = one(&fold(&cluster, ""), json!({"workload": "default/Deployment/big"}));
    assert_eq!((items(&big["pods"]).len(), &big["feasible"]), (4, &json!({"count": 0, "nodes": []})));
    assert_eq!(column(&big["rejected"], "count")[..2], [13, 1]);
    let cpu = one(&big["rejected"], json!({"plugin": "NodeResourcesFit"}));
    assert_eq!((items(&cpu["nodes"]).len(), &cpu["nearest"]["node"]), (10, &json!("a1")));
    assert_eq!(one(&big["rejected"], json!({"plugin": "NodeUnschedulable"}))["nodes"], json!(["a1"]));
    assert_eq!(items(&fold(&cluster, "-v")[0]["rejected"][0]["nodes"]).len(), 13);
}

#[test]
fn labels_part_pods_only_where_a_rule_selects_them() {
    let waiting: String = (0..4).map(|index| pod(&format!("p{index}"), &format!("index: '{index}'"), 1, "")).collect();
    let cluster = nodes(&["a1"]) + &waiting + &pod("unlabelled", "", 1, "");
    let sizes_beside = |requirement: &str| {
        let term =
            format!("{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchExpressions: [{requirement}]}}}}");
        let rule =
            format!("affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}");
        let groups = fold(&(cluster.clone() + &pod("shy", "", 0, &format!("nodeName: a1, {rule}"))), "");
        let size = |group: &Value| (items(&group["pods"]).len(), group["feasible"]["count"].as_u64().unwrap());
        items(&groups).iter().map(size).collect::<Vec<_>>()
    };
    assert_eq!(sizes_beside("{key: other, operator: Exists}"), [(5, 1)]);
    assert_eq!(sizes_beside("{key: index, operator: Exists}"), [(4, 0), (1, 1)]);
    assert_eq!(sizes_beside("{key: index, operator: In, values: ['2']}"), [(4, 1), (1, 0)]);
    assert_eq!(sizes_beside("{key: index, operator: NotIn, values: ['2']}"), [(4, 0), (1, 1)]);
}

/// The conformance check holds that one to kube-scheduler.
#[test]
fn it_says_of_each_pod_what_the_unfolded_form_does() {
    let name = |node: &Value| node.as_str().unwrap().to_owned();
    for cluster in recorded_clusters() {
        let line = format!("explain --pending -f {} -o json", cluster.display());
        let (unfolded, folded) = (remuda(&line).json(), remuda(&format!("{line} --fold -v")).json());
        for pod in items(&unfolded["pods"]) {
            let holds_it = |group: &&Value| items(&group["pods"]).contains(&pod["pod"]);
            let [group] = items(&folded["groups"]).iter().filter(holds_it).collect::<Vec<_>>()[..] else { panic!() };
            let feasible: BTreeSet<_> = items(&group["feasible"]["nodes"]).iter().map(name).collect();
            assert_eq!(feasible, pod["feasible"].as_object().unwrap().keys().cloned().collect(), "{line}");
            let (mut by_reason, mut by_node) = (BTreeSet::new(), BTreeSet::new());
            for reason in items(&group["rejected"]) {
                by_reason.extend(items(&reason["nodes"]).iter().map(|node| (name(node), name(&reason["plugin"]))));
            }
            for (node, reasons) in pod["rejected"].as_object().unwrap() {
                by_node.extend(column(reasons, "plugin").into_iter().map(|plugin| (node.clone(), name(plugin))));
            }
            assert_eq!(by_reason, by_node, "{line}");
            for field in ["gated", "message", "preemption", "pools"] {
                assert_eq!(group[field], pod[field], "{line}: {field}");
            }
        }
    }
}

#[test]
fn a_large_unfolded_answer_points_to_the_folded_one() {
    let complaint = |replicas, flags: &str| {
        // Nobody reads the answer, so it ends early. The warning comes before it.
        let folder = Folder::with(&[("cluster.yaml", &(many_nodes(100) + &deployment("web", replicas, "")))]);
        let mut command = folder.command(&format!("explain --pending -f cluster.yaml -o json {flags}"));
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        crate::run::Run::of(command.stdout(writer)).exits(0).err
    };
    // The nodes hold 200 of the pods.
    assert!(complaint(1200, "").contains("--fold"));
    assert_eq!((complaint(1200, "--fold"), complaint(210, "")), Default::default());
    remuda("explain pod/db-0 -n shop -f examples/shop --fold").exits(2).complains(&["--fold"]);
}
