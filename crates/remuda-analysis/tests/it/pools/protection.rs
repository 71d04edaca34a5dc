//! What the autoscaler and condition rules leave alone unless they are told otherwise.

use serde_json::{Value, json};

use super::{apply, bare, budget, deployment, general, messages, node, nodes, resizes, running, scale};
use crate::{matching, rehearse};

const SCRATCH: &str = ", volumes: [{name: scratch, emptyDir: {}}]";
const SICK: &str = "{at: 10s, condition: {node: node-1, type: KernelDeadlock, status: 'True'}}";

fn to_the_end(cluster: &[String], settings: &str, steps: &[&str]) -> Value {
    rehearse(&cluster.concat(), &format!("{{settings: {{{settings}}}, steps: [{}]}}", steps.join(", ")))
}

fn annotated(key: &str, value: &str) -> String {
    format!(", annotations: {{cluster-autoscaler.kubernetes.io/{key}: '{value}'}}")
}

fn annotated_node(name: &str, annotation: &str) -> String {
    node(name, "remuda.dev/pool: general")
        .replace("labels:", &format!("annotations: {{{annotation}: 'true'}}, labels:"))
}

fn volume(source: &str, key: &str, value: &str, more: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: disk}}, spec: {{capacity: {{storage: 1Gi}}, \
         {source}, nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: [{{key: {key}, operator: In, \
         values: [{value}]}}]}}]}}}}{more}}}}}\n"
    )
}

const CLAIMED: &str = ", claimRef: {namespace: default, name: archive}";

fn local_volume() -> String {
    volume("local: {path: /data}", "kubernetes.io/hostname", "node-1", CLAIMED)
}

fn evicted(outcome: &Value) -> Vec<&str> {
    let events = matching(outcome, "timeline", json!({"event": "PodEvicted"}));
    let mut pods: Vec<&str> = events.iter().map(|event| &event["pod"].as_str().unwrap()["default/".len()..]).collect();
    pods.sort();
    pods
}

fn removed(outcome: &Value) -> Vec<&str> {
    let events = matching(outcome, "timeline", json!({"event": "NodeRemoved"}));
    events.iter().map(|event| event["node"].as_str().unwrap()).collect()
}

/// A bare pod, one with data and a stateless one on `node-1`, and room for them elsewhere.
fn mixed() -> Vec<String> {
    vec![
        general(1, 2),
        nodes(1),
        node("other", "disk: hdd"),
        bare("lone", "node-1", "1", "", ""),
        running("cache", "node-1", "1", "", SCRATCH),
        running("web", "node-1", "1", "", ""),
    ]
}

#[test]
fn a_rule_loses_only_what_it_agrees_to() {
    let cases: [(&str, &[&str]); 4] = [
        ("", &["web-a"]),
        (", force: true", &["lone-a", "web-a"]),
        (", deleteEmptyDirData: true", &["cache-a", "web-a"]),
        (", force: true, deleteEmptyDirData: true", &["cache-a", "lone-a", "web-a"]),
    ];
    for (consent, pods) in cases {
        for deed in ["drain", "replace"] {
            let rule = format!(
                "scaleDownEnabled: false, conditionRules: [{{condition: KernelDeadlock, {deed}: true{consent}}}]"
            );
            let (outcome, is_whole) = (to_the_end(&mixed(), &rule, &[SICK]), pods.len() == 3);
            assert_eq!(evicted(&outcome), pods, "{rule}");
            assert_eq!(removed(&outcome).len(), usize::from(is_whole && deed == "replace"), "{rule}");
            assert_eq!(outcome["endedBy"], if is_whole { "settled" } else { "blockedDrain" }, "{rule}");
            assert_eq!(messages(&outcome, json!({"reason": "DrainLeaves"})).len(), 3 - pods.len(), "{rule}");
        }
    }
}

#[test]
fn what_lets_scale_down_take_a_pod_lets_a_rule_take_it_too() {
    let cases = [
        (annotated("safe-to-evict", "true"), SCRATCH, ""),
        (annotated("safe-to-evict-local-volumes", "scratch"), SCRATCH, ""),
        (String::new(), ", volumes: [{name: scratch, emptyDir: {medium: Memory}}]", ""),
        (String::new(), SCRATCH, "skipNodesWithLocalStorage: false,"),
    ];
    for (metadata, volumes, setting) in cases {
        let cluster = [nodes(2), running("cache", "node-1", "1", &metadata, volumes)];
        let settings = format!("{setting} conditionRules: [{{condition: KernelDeadlock, drain: true}}]");
        assert_eq!(evicted(&to_the_end(&cluster, &settings, &[SICK])), ["cache-a"], "{metadata}{volumes}{setting}");
    }
}

#[test]
fn a_node_that_waits_to_be_replaced_is_given_back_when_it_recovers() {
    let rule = "scaleDownEnabled: false, conditionRules: [{condition: KernelDeadlock, replace: true}]";
    let outcome = to_the_end(&mixed(), rule, &[SICK, &SICK.replace("10s", "10m").replace("True", "False")]);
    assert_eq!((&outcome["endedBy"], removed(&outcome)), (&json!("settled"), vec![]));
    assert_eq!(matching(&outcome, "nodes", json!({"node": "node-1"}))[0]["taints"], json!([]));
}

#[test]
fn a_deleted_pool_waits_for_its_bare_pod_and_its_data() {
    let delete = "{delete: {pool: general}}";
    let outcome = to_the_end(&mixed(), "", &[delete]);
    assert_eq!((evicted(&outcome), removed(&outcome)), (vec!["web-a"], vec![]));
    let blockers = outcome["drains"][0]["blockers"].as_array().unwrap();
    assert_eq!(blockers.iter().map(|it| &it["pod"]).collect::<Vec<_>>(), ["default/cache-a", "default/lone-a"]);

    let by_hand = ["lone-a", "cache-a"].map(|pod| format!("{{at: 1h, delete: {{pod: default/{pod}}}}}"));
    assert_eq!(removed(&to_the_end(&mixed(), "", &[delete, &by_hand[0], &by_hand[1]])), ["node-1"]);
}

#[test]
fn a_roll_goes_on_and_says_what_is_lost() {
    let outcome =
        to_the_end(&[mixed().concat(), local_volume()], "scaleDownEnabled: false", &["{roll: {pool: general}}"]);
    assert_eq!((evicted(&outcome), removed(&outcome)), (vec!["cache-a", "lone-a", "web-a"], vec!["node-1"]));
    let warnings = outcome["warnings"].to_string();
    for lost in ["default/lone-a", "emptyDir data of default/cache-a", "local data in disk"] {
        assert!(warnings.contains(lost), "{lost}: {warnings}");
    }
}

#[test]
fn a_lower_maximum_takes_an_unprotected_node_or_waits() {
    let protections = [
        annotated_node("node-1", "cluster-autoscaler.kubernetes.io/scale-down-disabled"),
        nodes(1) + &running("job", "node-1", "100m", &annotated("safe-to-evict", "false"), ""),
        nodes(1) + &bare("lone", "node-1", "100m", "", ""),
        nodes(1) + &local_volume(),
    ];
    for protected in protections {
        // The other node is the fuller, so it would otherwise be kept.
        let other = node("node-2", "remuda.dev/pool: general") + &running("web", "node-2", "3", "", "");
        let cluster = [general(2, 2), protected.clone(), other];
        for max in [1, 0] {
            let (_file, step) = apply("1m", &general(max, max));
            let outcome = to_the_end(&cluster, "", &[&step]);
            assert_eq!((evicted(&outcome), removed(&outcome)), (vec!["web-a"], vec!["node-2"]), "{protected}");
            let waits = messages(&outcome, json!({"reason": "RemovalWaits"}));
            assert_eq!(waits.len(), 1 - max as usize, "{protected}");
            assert!(waits.iter().all(|why| why.contains("node-1 stays")), "{waits:?}");
        }
    }
}

#[test]
fn only_a_claimed_volume_on_its_own_disks_blocks_a_scale_down() {
    let csi = "csi: {driver: example.com, volumeHandle: a}";
    let labelled =
        node("node-1", "remuda.dev/pool: general, lvm/node: node-1, rack: r1, topology.kubernetes.io/zone: a");
    let cases = [
        (labelled.clone() + &local_volume(), true),
        (labelled.clone() + &volume(csi, "lvm/node", "node-1", CLAIMED), true),
        (labelled.clone() + &volume("local: {path: /data}", "rack", "r1", CLAIMED), true),
        (labelled.clone() + &volume("local: {path: /data}", "kubernetes.io/hostname", "node-1", ""), false),
        (labelled.clone() + &volume(csi, "topology.kubernetes.io/zone", "a", CLAIMED), false),
        (labelled + &volume(csi, "rack", "r1", CLAIMED), false),
        (annotated_node("node-1", "remuda.dev/delete-local-volumes") + &local_volume(), false),
    ];
    for (cluster, is_kept) in cases {
        assert_eq!(removed(&to_the_end(&[general(0, 1), cluster.clone()], "", &[])).is_empty(), is_kept, "{cluster}");
    }
}

#[test]
fn no_pod_is_evicted_from_a_node_that_a_pending_pod_would_then_need() {
    let cluster = [
        general(1, 2),
        nodes(2),
        bare("base", "node-1", "2200m", "", ""),
        running("small", "node-2", "1500m", "", ""),
        deployment("big", 0, "3", ""),
    ];
    let outcome = to_the_end(&cluster, "", &[&scale("1s", "big", 1)]);
    assert_eq!((&outcome["endedBy"], resizes(&outcome, "ScaleDown")), (&json!("settled"), vec![]));
    let outcome = to_the_end(&cluster, "", &[&scale("1s", "big", 1), &scale("2h", "big", 0)]);
    assert_eq!(removed(&outcome), ["node-2"]);
}

#[test]
fn no_pod_is_evicted_beside_one_that_cannot_be() {
    let stuck = running("stuck", "node-1", "200m", &annotated("safe-to-evict", "true"), "")
        + &budget("stuck", "minAvailable: 1");
    let cluster =
        [general(0, 1), nodes(1), node("other", "disk: hdd"), stuck, running("web", "node-1", "200m", "", "")];
    let outcome = to_the_end(&cluster, "", &[]);
    assert_eq!((evicted(&outcome), &outcome["loops"][0]["by"]), (vec![], &json!("scale-down")));
}

/// A replacement takes five minutes to turn Ready, so the budget refuses the second eviction for longer than two.
#[test]
fn a_workload_that_was_evicted_in_vain_is_left_until_something_changes() {
    let other = node("other", "disk: hdd")
        .replace("status:", "spec: {taints: [{key: last, effect: PreferNoSchedule}]}, status:");
    let web = deployment("web", 3, "100m", "") + &budget("web", "maxUnavailable: 1");
    let cluster = [general(0, 1), nodes(1), other, web, deployment("idle", 0, "3", ", nodeSelector: {disk: hdd}")];
    let outcome = to_the_end(&cluster, "podStartup: 5m", &[]);
    assert_eq!((&outcome["endedBy"], evicted(&outcome).len()), (&json!("settled"), 1));

    // Abandoned at about 12m. The change comes sooner than an hour after that, so the hour counts.
    let outcome = to_the_end(&cluster, "podStartup: 5m", &[&scale("20m", "idle", 1)]);
    let times = crate::times(&outcome, json!({"event": "PodEvicted"}));
    assert!(times.len() == 2 && times[1] > times[0] + 3600.0, "{times:?}");
}
