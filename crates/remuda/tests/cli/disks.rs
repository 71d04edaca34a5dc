//! How far a new volume reaches, by its provisioner's documentation.

use serde_json::{Value, json};

use crate::manifests::{nodes, scenario};
use crate::run::{Folder, one};

const DATABASE: &str = "---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: disk, accessModes: [ReadWriteOnce]}}]
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: main, image: app}]
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 100, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a1]}]}}
";

/// The database starts on a1, and the drains come a quarter of an hour apart.
fn after_draining(class: &str, drained: &[&str]) -> Value {
    let class = format!(
        "---\n{{kind: StorageClass, metadata: {{name: disk}}, volumeBindingMode: WaitForFirstConsumer, {class}}}"
    );
    let steps = drained.iter().enumerate().map(|(nth, node)| format!("{{at: {}m, drain: {{node: {node}}}}}", nth * 15));
    let folder = Folder::with(&[
        ("cluster.yaml", &(nodes(&["a1", "a2", "b1", "c1"]) + DATABASE + &class)),
        ("drains.yaml", &scenario(&format!("steps: [{}]", steps.collect::<Vec<_>>().join(", ")))),
    ]);
    folder.remuda("simulate drains.yaml -f cluster.yaml -o json").json()
}

#[test]
fn a_pod_moves_as_far_as_its_volume_reaches() {
    let allowed = "allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [a, b]}]}]";
    // How many of a1, a2 and b1 can be drained before the pod is stranded.
    let cases = [
        ("provisioner: rancher.io/local-path", 0),
        ("provisioner: driver.longhorn.io, parameters: {dataLocality: strict-local}", 0),
        ("provisioner: ebs.csi.aws.com", 1),
        ("provisioner: pd.csi.storage.gke.io, parameters: {type: pd-ssd}", 1),
        ("provisioner: disk.csi.azure.com, parameters: {skuName: Premium_LRS}", 1),
        ("provisioner: kubernetes.io/gce-pd, parameters: {replication-type: regional-pd}", 2),
        ("provisioner: pd.csi.storage.gke.io, parameters: {type: hyperdisk-balanced-high-availability}", 2),
        (&format!("provisioner: disk.csi.azure.com, parameters: {{skuName: Premium_ZRS}}, {allowed}"), 2),
        ("provisioner: disk.csi.azure.com, parameters: {skuname: StandardSSD_ZRS}", 3),
        ("provisioner: efs.csi.aws.com", 3),
        ("provisioner: cluster.local/nfs-subdir-external-provisioner", 3),
        ("provisioner: rook-ceph.rbd.csi.ceph.com", 3),
        ("provisioner: driver.longhorn.io", 3),
        ("provisioner: pxd.portworx.com, parameters: {repl: '3'}", 3),
    ];
    for (class, survived) in cases {
        let runs = |count: &usize| {
            let result = after_draining(class, &["a1", "a2", "b1"][..*count]);
            !one(&result["pods"], json!({"pod": "default/db-0"}))["node"].is_null()
        };
        assert_eq!((1..=3).take_while(runs).count(), survived, "{class}");
    }
}

#[test]
fn an_unknown_reach_is_doubted_only_where_it_moves_or_strands_a_pod() {
    let cases = [
        ("provisioner: disk.example.com", &["b1"][..], None),
        ("provisioner: disk.example.com", &["a1"], Some("may be tied to its node")),
        ("provisioner: disk.example.com", &["a2", "a1"], Some("may reach other zones")),
        ("provisioner: disk.example.com", &["a2", "b1", "c1", "a1"], None),
        ("provisioner: ebs.csi.aws.com", &["a1", "a2"], None),
    ];
    for (class, drained, doubt) in cases {
        let said = after_draining(class, drained).to_string();
        let doubts = ["may be tied to its node", "may reach other zones"];
        assert_eq!(doubts.into_iter().find(|words| said.contains(words)), doubt, "{class}, {drained:?}");
    }
}
