//! Workloads that survive by luck, and data that a moved pod leaves behind. Each pod asks for one of a node's two CPUs.

use serde_json::{Value, json};

use crate::manifests::{budget, deployment, nodes};
use crate::run::{Folder, items, matching, one};

const WEB: &str = "default/Deployment/web";
const HOST: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";

fn folder(manifests: &str) -> Folder {
    Folder::with(&[("all.yaml", &(nodes(&["a1", "a2", "b1", "b2", "c1", "c2"]) + manifests))])
}

fn sweep(manifests: &str, flags: &str) -> Value {
    folder(manifests).remuda(&format!("sweep -f all.yaml {flags} -o json")).json()
}

fn apart(key: &str) -> String {
    let term = format!("{{topologyKey: {key}, labelSelector: {{matchLabels: {{app: web}}}}}}");
    format!("affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}")
}

fn spread(key: &str, skew: u32, action: &str) -> String {
    let rule = format!("topologyKey: {key}, maxSkew: {skew}, whenUnsatisfiable: {action}");
    format!("topologySpreadConstraints: [{{{rule}, labelSelector: {{matchLabels: {{app: web}}}}}}]")
}

fn with_majority(workload: &str) -> String {
    workload.replace("namespace: default,", "namespace: default, annotations: {remuda.dev/min-serving: '2'},")
}

fn with_disks(provisioner: &str) -> String {
    let claims = "volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: disk}}]\n  replicas:";
    let class = format!(
        "{{kind: StorageClass, metadata: {{name: disk}}, volumeBindingMode: WaitForFirstConsumer, provisioner: {provisioner}}}"
    );
    let set = deployment("web", 2, &spread(ZONE, 1, "ScheduleAnyway")).replace("Deployment", "StatefulSet");
    format!("{}---\n{class}\n", set.replace("replicas:", claims))
}

#[test]
fn a_workload_is_exposed_if_its_rules_and_sizes_let_one_loss_take_it_down() {
    // Whether it is exposed to the loss of a node, and to that of a zone.
    let cases = [
        (deployment("web", 2, ""), [true, true]),
        (deployment("web", 3, ""), [false, true]),
        (deployment("web", 5, ""), [false, false]),
        (with_majority(&deployment("web", 3, "")), [true, true]),
        (deployment("web", 2, &apart(HOST)), [false, true]),
        (with_majority(&deployment("web", 3, &apart(ZONE))), [false, false]),
        (deployment("web", 2, &spread(ZONE, 1, "ScheduleAnyway")), [true, true]),
        (deployment("web", 2, &spread(ZONE, 1, "DoNotSchedule")), [false, false]),
        (deployment("web", 2, &spread(ZONE, 2, "DoNotSchedule")), [true, true]),
        (deployment("web", 2, &spread(HOST, 1, "DoNotSchedule")), [false, true]),
        (with_disks("ebs.csi.aws.com"), [false, false]),
        (with_disks("driver.longhorn.io"), [true, true]),
    ];
    for (manifests, expected) in cases {
        for (each, is_exposed) in ["node", "zone"].into_iter().zip(expected) {
            let outages = |result: &Value| items(&matching(&result["findings"], json!({"problem": "outage"}))).len();
            let plain = sweep(&manifests, &format!("--each {each} --no-remedies"));
            let exposed = items(&matching(&plain["exposed"], json!({"each": each}))).len();
            assert_eq!((exposed, outages(&plain)), (is_exposed.into(), 0), "{each}: {manifests}");
            let worst = sweep(&manifests, &format!("--each {each} --placement worst"));
            assert_eq!(outages(&worst), usize::from(is_exposed), "{each}, at worst: {manifests}");
        }
    }
}

#[test]
fn what_is_down_already_is_a_finding_and_what_a_budget_keeps_is_not_exposed_to_a_drain() {
    let pinned = deployment("web", 2, &format!("nodeSelector: {{{HOST}: a1}}"));
    assert_eq!(sweep(&pinned, "")["exposed"], json!([]));
    let web = deployment("web", 2, "");
    assert_eq!(sweep(&web, "--event drain")["exposed"], json!([{"workload": WEB, "each": "node"}]));
    assert_eq!(sweep(&(web + &budget("web", "maxUnavailable: 1")), "--event drain")["exposed"], json!([]));
}

#[test]
fn the_worst_placement_is_played_for_each_of_several_that_want_the_same_room() {
    // No node has room for two of these workloads.
    let manifests: String = ["web", "api", "cart"].map(|name| deployment(name, 2, "")).concat();
    let result = sweep(&manifests, "--placement worst");
    assert_eq!(items(&result["exposed"]).len(), 3);
    for name in ["web", "api", "cart"] {
        let finding = one(&result["findings"], json!({"id": format!("outage:default/Deployment/{name}")}));
        // 50s to notice, the toleration of 5m, and 5s to start.
        assert_eq!((&finding["downSeconds"], &finding["atWorstPlacement"]), (&json!(355.0), &json!(true)));
    }
    let folder = folder(&manifests);
    folder.remuda("sweep -f all.yaml --fail-on outage").exits(0).says(&["survive only by luck", "--placement worst"]);
    folder.remuda("sweep -f all.yaml --placement worst --fail-on outage").exits(1).says(&["at its worst placement"]);
}

#[test]
fn profiles_say_what_has_a_quorum_is_ignored_or_is_a_store() {
    let with = |annotation: &str, workload: String| {
        workload
            .replace("namespace: default,", &format!("namespace: default, annotations: {{remuda.dev/{annotation}}},"))
    };
    let exposed = |manifests: String| items(&sweep(&manifests, "--no-remedies")["exposed"]).len();
    assert_eq!(exposed(with("min-serving: majority", deployment("web", 3, ""))), 1);
    assert_eq!(exposed(with("ignore: 'true'", deployment("web", 2, "")) + &deployment("api", 1, "")), 0);
    let plain = deployment("web", 1, "volumes: [{name: files, emptyDir: {}}]");
    for (manifests, expected) in [(with("store: 'true'", plain.clone()), true), (plain, false)] {
        assert_eq!(sweep(&manifests, "--no-remedies")["dataAtRisk"][0]["looksLikeStore"], expected);
    }
}

#[test]
fn data_that_stays_behind_is_listed_and_a_stores_comes_first() {
    let manifests = [
        deployment("api", 1, "volumes: [{name: tmp, emptyDir: {}}, {name: key, secret: {secretName: key}}]"),
        deployment("db", 1, "volumes: [{name: db-data, hostPath: {path: /data}}]"),
        deployment("logs", 1, "volumes: [{name: data, emptyDir: {}}]")
            .replace("Deployment", "DaemonSet")
            .replace("  replicas: 1\n", ""),
        with_disks("rancher.io/local-path"),
    ];
    let manifests = manifests.concat().replace("cpu: '1'", "cpu: 100m");
    let expected = json!([
        {"workload": "default/Deployment/db", "volume": "db-data", "kind": "hostPath", "looksLikeStore": true},
        {"workload": "default/StatefulSet/web", "volume": "data", "kind": "local", "looksLikeStore": true},
        {"workload": "default/Deployment/api", "volume": "tmp", "kind": "emptyDir", "looksLikeStore": false},
    ]);
    assert_eq!(sweep(&manifests, "--no-remedies")["dataAtRisk"], expected);
    for format in ["text", "markdown"] {
        let run = folder(&manifests).remuda(&format!("sweep -f all.yaml --event drain --no-remedies -o {format}"));
        run.says(&["the hostPath db-data", "kubectl drain refuses the pods of 1 workload"]);
    }
}
