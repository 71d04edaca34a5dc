//! `remuda size`, held to arithmetic and to what `sweep` says of the nodes that it writes.

use remuda_model::{InstanceTypes, NodeSetup, Rng};
use serde_json::{Value, json};

use crate::run::{Folder, column, items, matching, one};

const APART: &str = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
                     [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: NAME}}}]}}";
const ZONE_SPREAD: &str = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, \
                           whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: NAME}}}]";

fn workload(kind: &str, name: &str, spec: &str, (millicores, mib): (usize, usize), pod: &str) -> String {
    let resources = format!("resources: {{requests: {{cpu: {millicores}m, memory: {mib}Mi}}}}");
    let pod = format!("{{containers: [{{name: app, image: app, {resources}}}], {}}}", pod.replace("NAME", name));
    let template = format!("template: {{metadata: {{labels: {{app: {name}}}}}, spec: {pod}}}");
    let spec = format!("{{selector: {{matchLabels: {{app: {name}}}}}, {template}, {spec}}}");
    format!("---\n{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {spec}}}\n")
}

fn deployment(name: &str, replicas: usize, size: (usize, usize), pod: &str) -> String {
    workload("Deployment", name, &format!("replicas: {replicas}"), size, pod)
}

/// An m5.xlarge, which holds three pods of 1100m.
fn node(name: &str, zone: char, labels: &str, spec: &str) -> String {
    let usual = format!("node.kubernetes.io/instance-type: m5.xlarge, topology.kubernetes.io/zone: us-east-1{zone}");
    let status = "{capacity: {cpu: 4, memory: 16Gi}, allocatable: {cpu: 3920m, memory: 14Gi}}";
    let metadata = format!("{{name: {name}, labels: {{{usual}, {labels}}}}}");
    format!("---\n{{apiVersion: v1, kind: Node, metadata: {metadata}, spec: {{{spec}}}, status: {status}}}\n")
}

fn nodes_in(layout: &Value) -> u64 {
    column(layout, "count").iter().map(|count| count.as_u64().unwrap()).sum()
}

fn size(input: &str, flags: &str) -> Value {
    Folder::with(&[("in.yaml", input)]).remuda(&format!("size -f in.yaml -o json {flags}")).json()
}

#[test]
fn every_layout_survives_its_own_sweep() {
    for seed in 0..6 {
        let mut rng = Rng::new(seed, "workloads");
        let mut input = workload("DaemonSet", "logs", "", (50 + 100 * rng.below(3), 128), "");
        let each = ["node", "zone"][seed as usize % 2];
        for nth in 0..2 + rng.below(4) {
            let rules = ["", "", APART, if each == "node" { ZONE_SPREAD } else { "" }][rng.below(4)];
            let size = (100 + 100 * rng.below(15), 128 << rng.below(6));
            input += &deployment(&format!("app-{nth}"), 1 + rng.below(5), size, rules);
        }
        let folder = Folder::with(&[("in.yaml", &input)]);
        let found = folder
            .remuda(&format!(
                "size -f in.yaml --survive {each} --types m6i.large,m6i.2xlarge --write nodes.yaml -o json"
            ))
            .json();
        assert_eq!(found["unhelped"], json!([]), "seed {seed}");
        assert!(found["lowerBoundUsdPerHour"].as_f64() <= found["usdPerHour"].as_f64(), "seed {seed}");
        let swept =
            folder.remuda(&format!("sweep -f in.yaml -f nodes.yaml --each {each} --no-remedies -o json")).json();
        assert_eq!(swept["troubleBefore"], json!([]), "seed {seed}");
        assert_eq!(matching(&swept["findings"], json!({"verdict": "stuck"})), json!([]), "seed {seed}");
        assert_eq!(matching(&swept["findings"], json!({"problem": "neverStarts"})), json!([]), "seed {seed}");
        assert_eq!(matching(&swept["cases"], json!({"homelessPods": 0})), swept["cases"], "seed {seed}");
        assert_eq!(json!(items(&swept["cases"]).len()), found["cases"], "seed {seed}");
    }
}

/// Where all pods are of one size, a layout holds them if its nodes' places add up, whatever the scheduler prefers.
#[test]
fn on_small_inputs_it_is_within_5_percent_of_an_exhaustive_search() {
    let (catalog, names) = (InstanceTypes::built_in(), ["c5.large", "m5.xlarge", "c5.2xlarge"]);
    for seed in 0..12 {
        let mut rng = Rng::new(seed, "one size");
        let (pods, cpu, mib) = (3 + rng.below(12), 400 + 100 * rng.below(14), 512 << rng.below(3));
        let types = names.map(|name| {
            let listed = catalog.get(name).unwrap();
            let room = listed.real_size(&NodeSetup::default()).allocatable;
            ((room.cpu as usize / cpu).min((room.memory >> 20) as usize / mib), listed.usd_per_hour.unwrap())
        });
        let layouts =
            (0..16 * 16 * 16).map(|code| [code % 16, code / 16 % 16, code / 256]).map(|counts: [usize; 3]| {
                let used = || types.iter().zip(counts).filter(|(_, count)| *count > 0);
                let places: usize = used().map(|((places, _), count)| places * count).sum();
                let largest = used().map(|((places, _), _)| *places).max().unwrap_or(0);
                (places, largest, used().map(|((_, price), count)| price * count as f64).sum::<f64>())
            });
        let layouts: Vec<_> = layouts.collect();
        let cheapest = |wanted: usize, loses_node: bool| {
            let enough =
                layouts.iter().filter(|(places, largest, _)| places - usize::from(loses_node) * largest >= wanted);
            enough.map(|(.., price)| *price).fold(f64::INFINITY, f64::min)
        };
        let (survive, best) = match seed % 3 {
            0 => ("none", cheapest(pods, false)),
            1 => ("node", cheapest(pods, true)),
            _ => {
                let holding: Vec<f64> = (0..=pods).map(|places| cheapest(places, false)).collect();
                // The two smallest of three zones must hold every pod.
                let split = |least: usize| holding[least] + 2.0 * holding[pods - least];
                ("zone", (0..=pods / 2).map(split).fold(f64::INFINITY, f64::min))
            }
        };
        let found =
            size(&deployment("app", pods, (cpu, mib), ""), &format!("--survive {survive} --types {}", names.join(",")));
        let (price, bound) = (found["usdPerHour"].as_f64().unwrap(), found["lowerBoundUsdPerHour"].as_f64().unwrap());
        assert!((best - 1e-3..=best * 1.05).contains(&price) && bound <= best + 1e-3, "seed {seed}: {best}, {found}");
    }
}

#[test]
fn nodes_in_no_pool_are_grouped_by_type_labels_and_taints() {
    let tainted = "taints: [{key: team, value: data, effect: NoSchedule}]";
    let plain: String = (1..=5).map(|nth| node(&format!("plain-{nth}"), 'a', "", "")).collect();
    let data: String = (1..=4).map(|nth| node(&format!("data-{nth}"), 'b', "team: data", tainted)).collect();
    let choosy = "nodeSelector: {team: data}, tolerations: [{key: team, operator: Exists}]";
    let workloads = deployment("web", 6, (1100, 512), "") + &deployment("store", 2, (1100, 512), choosy);
    let folder = Folder::with(&[("today.yaml", &(plain + &data)), ("apps.yaml", &workloads)]);
    let found = folder.remuda("size -f today.yaml -f apps.yaml --write nodes.yaml -o json").json();
    assert_eq!(one(&found["layout"], json!({"zone": "us-east-1a"}))["count"], 3);
    assert_eq!(one(&found["layout"], json!({"zone": "us-east-1b"}))["count"], 2);
    assert_eq!((&found["usdPerHour"], &found["currentUsdPerHour"]), (&json!(0.96), &json!(1.728)));
    assert_eq!(folder.read("nodes.yaml").matches("effect: NoSchedule").count(), 2);
    folder.remuda("sweep -f nodes.yaml -f apps.yaml --no-remedies --fail-on stuck").exits(0);
    let text = folder.remuda("size -f today.yaml -f apps.yaml").exits(0).out;
    assert!(text.starts_with("5 nodes at $0.960 an hour run every pod and survive the loss of any node"), "{text}");
}

#[test]
fn a_stateful_set_has_room_beside_its_volume_but_no_help_for_a_lost_zone() {
    let claim = "{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    let db = workload("StatefulSet", "db", &format!("replicas: 1, volumeClaimTemplates: [{claim}]"), (1100, 512), "");
    let found = size(&db, "--types m5.large");
    assert_eq!((column(&found["layout"], "count"), &found["unhelped"]), (vec![&json!(2)], &json!([])));
    let found = size(&db, "--types m5.large --survive zone");
    assert_eq!(
        found["unhelped"],
        json!([{"workload": "default/StatefulSet/db", "message": "its volume is in one zone"}])
    );
}

#[test]
fn a_pod_that_fits_no_type_is_unhelped_and_the_rest_are_sized() {
    let found =
        size(&(deployment("huge", 1, (9000, 512), "") + &deployment("web", 3, (1100, 512), "")), "--types m5.xlarge");
    assert_eq!(column(&found["unhelped"], "workload"), ["default/Deployment/huge"]);
    assert_eq!(nodes_in(&found["layout"]), 2);
}

#[test]
fn the_control_plane_and_nodes_that_pods_name_are_never_removed() {
    let control_plane = "taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]";
    let input = node("control", 'a', "node-role.kubernetes.io/control-plane: ''", control_plane)
        + &["named", "spare-1", "spare-2"].map(|name| node(name, 'a', "", "")).concat()
        + &deployment("pinned", 1, (100, 64), "nodeSelector: {kubernetes.io/hostname: named}");
    let folder = Folder::with(&[("in.yaml", &input)]);
    let run = folder.remuda("size -f in.yaml --survive none --remove 3 -o json").exits(1);
    let found: Value = serde_json::from_str(&run.out).unwrap();
    assert_eq!(column(&found["remove"], "node"), ["spare-1", "spare-2"]);
    assert_eq!(column(&found["kept"], "reason"), ["controlPlane", "namedByPod"]);
}

#[test]
fn a_question_that_has_no_answer_is_refused() {
    let folder =
        Folder::with(&[("apps.yaml", &deployment("web", 2, (100, 64), "")), ("node.yaml", &node("one", 'a', "", ""))]);
    for (flags, fault) in [
        ("-f apps.yaml --types m5.xlarg", "did you mean \"m5.xlarge\""),
        ("-f apps.yaml --remove 1", "the input has none"),
        ("-f apps.yaml -f node.yaml --survive zone", "fewer than two zones"),
        ("-f apps.yaml --zones 0", "--zones must be from 1"),
        ("-f node.yaml", "there is no workload"),
    ] {
        folder.remuda(&format!("size {flags}")).exits(2).complains(&[fault]);
    }
    let found = folder.remuda("size -f apps.yaml -f node.yaml --survive zone --zones 2 -o json").json();
    assert_eq!(column(&found["layout"], "zone"), ["us-east-1a", "us-east-1b"]);
}

#[test]
fn pods_need_room_beside_the_only_control_plane_node() {
    // Its loss stops every replacement, which must not pass for a layout that has room for them.
    let static_pod = "---\n{apiVersion: v1, kind: Pod, metadata: {name: kube-apiserver-a1, namespace: kube-system, \
        labels: {component: kube-apiserver, tier: control-plane}, annotations: {kubernetes.io/config.mirror: x}}, \
        spec: {nodeName: a1, containers: [{name: kube-apiserver, image: kube-apiserver}]}}\n";
    let master = crate::manifests::node("a1", "")
        .replace("  labels:", "  labels:\n    node-role.kubernetes.io/control-plane: ''");
    let cluster =
        master + &crate::manifests::nodes(&["a2", "a3"]) + static_pod + &crate::manifests::deployment("web", 1, "");
    let found = Folder::with(&[("cluster.yaml", &cluster)]).remuda("size -f cluster.yaml -o json").json();
    assert_eq!(found["nodes"], 2, "{found:#}");
}
