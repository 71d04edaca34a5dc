//! Claims, volumes and classes that are there, and those that are not.

use remuda_model::{Key, Sym};

use crate::*;

const MOUNT: &str = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";

fn claim(metadata: &str, spec: &str) -> String {
    format!("{{kind: PersistentVolumeClaim, metadata: {{{metadata}}}, spec: {{{spec}}}}}")
}

fn data() -> Key {
    Key { namespace: "default".into(), name: "data".into() }
}

#[test]
fn a_missing_claim_follows_its_pod_unless_it_is_plainly_missing() {
    let cases = [("nodeName: a,", "", 0), ("nodeName: a,", "other", 0), ("", "", 0), ("", "other", 1)];
    for (binding, other, kept) in cases {
        let other = if other.is_empty() { node("b") } else { claim("name: other", "") };
        let loaded = load(&[
            &node("a"),
            &other,
            &workload("Deployment", "", "", MOUNT),
            &pod("name: p", &format!("{binding} {MOUNT}"), ""),
        ]);
        let template = &workload_named(&loaded.cluster, "Deployment/web").template;
        assert_eq!(
            (pod_named(&loaded.cluster, "p").shape.claims.len(), template.claims.len()),
            (kept, kept),
            "{binding} {other}"
        );
        assert_eq!(loaded.doubts.iter().any(|doubt| doubt.text.contains("kubectl get pvc")), kept == 0);
    }
}

#[test]
fn a_stateful_set_exported_without_its_claims_makes_no_new_ones() {
    let set = workload("StatefulSet", "", "volumeClaimTemplates: [{metadata: {name: data}}]", "");
    let running = pod(
        "name: web-0, labels: {app: web}",
        &format!("nodeName: a, {}", MOUNT.replace("Name: data", "Name: data-web-0")),
        "",
    );
    let templates = |objects: &[&str]| workload_named(&load(objects).cluster, "web").claim_templates().count();
    assert_eq!((templates(&[&set]), templates(&[&set, &running])), (1, 0));
}

#[test]
fn a_class_is_assumed_only_for_a_new_claim_that_nothing_else_serves() {
    let volume = "{kind: PersistentVolume, metadata: {name: v}, spec: {storageClassName: fast}}";
    let exported = format!("name: data, {EXPORTED}");
    let cases = [
        (claim("name: data", "storageClassName: fast"), node("a"), true),
        (claim("name: data", ""), node("a"), true),
        (claim("name: data", "storageClassName: ''"), node("a"), false),
        (claim("name: data", "storageClassName: fast"), volume.into(), false),
        (claim(&exported, "storageClassName: fast"), node("a"), false),
    ];
    for (claim, other, assumed) in cases {
        let cluster = load(&[&claim, &other]).cluster;
        let held = &cluster.storage().claims[&data()];
        assert_eq!(cluster.storage().class_of(held).is_some_and(|class| class.waits_for_consumer), assumed, "{claim}");
        assert_eq!(held.stays_pending, claim.contains(EXPORTED));
    }
    let class = "{kind: StorageClass, metadata: {name: fast}, provisioner: a, volumeBindingMode: WaitForFirstConsumer}";
    assert!(
        !load(&[&claim(&exported, "storageClassName: fast"), class]).cluster.storage().claims[&data()].stays_pending
    );
}

#[test]
fn a_binding_that_one_side_names_is_completed() {
    let volume = |spec| format!("{{kind: PersistentVolume, metadata: {{name: v}}, spec: {{{spec}}}}}");
    for (claim_spec, other) in
        [("volumeName: v", volume("")), ("", volume("claimRef: {name: data}")), ("volumeName: v", node("a"))]
    {
        let cluster = load(&[&claim("name: data", claim_spec), &other]).cluster;
        assert_eq!(cluster.storage().bound_volume(data()).and_then(|volume| volume.claim), Some(data()), "{other}");
    }
}

#[test]
fn attachments_and_limits_come_from_nodes_and_drivers() {
    let cluster = load(&[
        "{kind: Node, metadata: {name: a}, status: {volumesAttached: [{name: 'kubernetes.io/csi/ebs.csi.aws.com^vol-1'}]}}",
        "{kind: PersistentVolume, metadata: {name: old}, spec: {awsElasticBlockStore: {volumeID: 'aws://us-east-1a/vol-1'}}}",
        "{kind: VolumeAttachment, metadata: {name: x}, spec: {nodeName: a, source: {persistentVolumeName: new}}}",
        "{kind: CSINode, metadata: {name: a}, spec: {drivers: [{name: ebs.csi.aws.com, allocatable: {count: 25}}, {name: efs}]}}",
        "{kind: CSIDriver, metadata: {name: efs}, spec: {attachRequired: false}}",
    ]).cluster;
    let (storage, a) = (cluster.storage(), Sym::from("a"));
    assert_eq!(storage.attachments[&a], ["new", "old"]);
    assert_eq!(storage.attach_limits[&a], [(storage.volume("old".into()).unwrap().driver.unwrap(), 25)]);
    assert!(storage.unattached_drivers.contains(&Sym::from("efs")));
}
