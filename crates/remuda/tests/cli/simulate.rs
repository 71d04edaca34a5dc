//! What `simulate` reads, and how it ends.

use std::io::{Read, Write};
use std::process::Stdio;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use crate::manifests::{deployment, hostile_cluster, node, nodes, scenario};
use crate::run::{Folder, Run, column, remuda, times};

const FAIL_A1: &str = "steps: [{fail: {node: a1}}]";

/// One replica of `web` on each of two nodes.
fn cluster() -> String {
    nodes(&["a1", "b1"]) + &deployment("web", 2, "")
}

#[test]
fn the_exit_status_says_what_went_wrong() {
    let expecting = |pods| scenario(&format!("{FAIL_A1}, expect: [{{workload: deploy/web, minServing: {pods}}}]"));
    let folder = Folder::with(&[
        ("cluster.yaml", &cluster()),
        ("met.yaml", &expecting(1)),
        ("unmet.yaml", &expecting(2)),
        ("empty.yaml", ""),
    ]);
    let cases = [
        ("met.yaml -f cluster.yaml", 0, "pass"),
        ("-f cluster.yaml --fail a1 --fail b1", 0, "takes down"),
        ("unmet.yaml -f cluster.yaml", 1, "FAIL    default/Deployment/web keeps at least 2 pods serving"),
        ("-f cluster.yaml --fail a2", 2, "no node is named \"a2\""),
        ("-f missing.yaml", 2, "missing.yaml"),
        ("-f empty.yaml", 2, "error"),
        ("-f cluster.yaml --no-such-flag", 2, "--no-such-flag"),
        ("-f cluster.yaml --set nodeMonitorGracePeriod=soon", 2, "soon"),
        ("met.yaml -f cluster.yaml --junit no/such/folder.xml", 3, "cannot write no/such/folder.xml"),
    ];
    for (flags, status, phrase) in cases {
        let run = folder.remuda(&format!("simulate {flags}")).exits(status);
        let run = if status < 2 { run.says(&[phrase]) } else { run.complains(&[phrase]) };
        assert_eq!(run.out.is_empty(), status >= 2, "{flags}");
    }
}

#[test]
fn an_expectation_that_rests_on_unmodelled_input_is_inconclusive() {
    let cluster = nodes(&["a1", "b1"]) + &deployment("web", 2, "resourceClaims: [{name: gpu, resourceClaimName: gpu}]");
    let expecting = scenario(&format!("{FAIL_A1}, expect: [{{workload: deploy/web, minServing: 1}}]"));
    let folder = Folder::with(&[("cluster.yaml", &cluster), ("test.yaml", &expecting)]);
    folder.remuda("simulate test.yaml -f cluster.yaml").exits(1).says(&["unsure", "resourceClaims"]);
    let outcome = folder.remuda("simulate test.yaml -f cluster.yaml --allow-unmodelled -o json").json();
    assert_eq!(column(&outcome["expectations"], "result"), ["inconclusive"]);
}

#[test]
fn a_namespace_or_selector_narrows_the_report_and_not_the_simulation() {
    let other = deployment("db", 2, "").replace("namespace: default", "namespace: data");
    let folder = Folder::with(&[("cluster.yaml", &(cluster() + &other))]);
    for (flags, workload) in [("-n data", "data/Deployment/db"), ("-l app=web", "default/Deployment/web")] {
        let outcome = folder.remuda(&format!("simulate -f cluster.yaml --fail a1 -o json {flags}")).json();
        assert_eq!(column(&outcome["workloads"], "workload"), [workload]);
        // The workload that is left out still fills the other node.
        assert_eq!(outcome["workloads"][0]["harm"]["stuck"]["reason"], "noRoom", "{flags}");
    }
}

#[test]
fn set_wins_over_a_settings_file_which_wins_over_the_scenario() {
    let folder = Folder::with(&[
        ("cluster.yaml", &cluster()),
        ("test.yaml", &scenario(&format!("{FAIL_A1}, settings: {{nodeMonitorGracePeriod: 40s}}"))),
        ("settings.yaml", "nodeMonitorGracePeriod: 30s"),
    ]);
    let cases = [
        ("", 40.0),
        ("--settings settings.yaml", 30.0),
        ("--set nodeMonitorGracePeriod=20s --settings settings.yaml", 20.0),
    ];
    for (flags, unknown_at) in cases {
        let outcome = folder.remuda(&format!("simulate test.yaml -f cluster.yaml -o json {flags}")).json();
        assert_eq!(times(&outcome, json!({"type": "Ready", "status": "Unknown"})), [unknown_at], "{flags}");
    }
    let misspelt = folder.remuda("simulate -f cluster.yaml --set nodeMonitorGracePerod=20s");
    misspelt.exits(2).complains(&["nodeMonitorGracePeriod"]);
}

#[test]
fn a_kubelet_configuration_sets_the_eviction_thresholds() {
    let kubelet = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\ncgroupDriver: systemd\n\
                   evictionHard: {memory.available: 2Gi}";
    let steps = scenario("duration: 5s, steps: [{signal: {node: a1, name: memory.available, value: 1Gi}}]");
    let folder = Folder::with(&[("cluster.yaml", &cluster()), ("kubelet.yaml", kubelet), ("test.yaml", &steps)]);
    for (flags, evictions) in [("", 0), ("--settings kubelet.yaml", 1)] {
        let outcome = folder.remuda(&format!("simulate test.yaml -f cluster.yaml -o json {flags}")).json();
        assert_eq!(times(&outcome, json!({"by": "pressure", "at": 0.0})).len(), evictions, "{flags}");
    }
}

#[test]
fn standard_input_and_gzip_give_what_a_file_gives() {
    let folder = Folder::with(&[("cluster.yaml", &cluster())]);
    let mut zipped = GzEncoder::new(Vec::new(), Compression::default());
    zipped.write_all(cluster().as_bytes()).unwrap();
    folder.write("cluster.yaml.gz", zipped.finish().unwrap());
    let wanted = folder.remuda("simulate -f cluster.yaml --fail a1").exits(0).says(&["1 of 2"]).out;
    assert_eq!(folder.remuda("simulate -f cluster.yaml.gz --fail a1").exits(0).out, wanted);
    for file in ["cluster.yaml", "cluster.yaml.gz"] {
        assert_eq!(folder.remuda_reading(file, "simulate -f - --fail a1").exits(0).out, wanted, "{file}");
    }
}

#[test]
fn the_same_seed_gives_the_same_bytes() {
    for command in ["simulate --fail-zone us-east-1a", "simulate --drain worker-1 -o json", "sweep -o json"] {
        let with_seed = |seed: u32| remuda(&format!("{command} -f examples/shop --seed {seed}")).exits(0).out;
        assert_eq!(with_seed(7), with_seed(7), "{command}");
        assert_ne!(with_seed(7), with_seed(8), "{command}");
    }
}

#[test]
fn a_misspelt_field_is_an_error_with_its_place_and_the_likely_word() {
    let web = deployment("web", 1, "tolerations: [{operator: Exists, effect: NoExecute, toleranceSeconds: 60}]");
    let line = 1 + web.lines().position(|line| line.contains("toleranceSeconds")).unwrap();
    let folder = Folder::with(&[("web.yaml", &web)]);
    folder.remuda("simulate -f web.yaml").exits(2).complains(&[&format!("web.yaml:{line}:"), "tolerationSeconds"]);
}

#[test]
fn control_characters_in_names_do_not_reach_the_terminal() {
    let faulty = hostile_cluster().replace("name: web-1", "name: \"\\e[2J\" # \x1b[2J");
    let folder = Folder::with(&[("cluster.yaml", &hostile_cluster()), ("faulty.yaml", &faulty)]);
    let cases = [
        ("simulate -f cluster.yaml", 0),
        ("explain pod/web-1 -f cluster.yaml", 0),
        ("simulate -f cluster.yaml -o json", 0),
        ("sweep -f cluster.yaml", 0),
        ("sweep -f cluster.yaml -o markdown", 0),
        ("simulate -f faulty.yaml", 2),
    ];
    for (line, status) in cases {
        // With colour off, escapes are stripped on the way out, which would hide the fault.
        let run = Run::of(folder.command(line).env("CLICOLOR_FORCE", "1")).exits(status);
        let said = run.out + &run.err;
        assert!(said.contains("2J"), "{line} does not show the name:\n{said}");
        assert!(["\x1b[2J", "\x1b]", "\x07", "\n# "].iter().all(|code| !said.contains(code)), "{line}: {said:?}");
    }
}

#[test]
fn a_reader_that_goes_away_is_no_fault() {
    // Either result is far more than a pipe holds.
    let many: String = (0..1000).map(|at| deployment(&format!("{}-{at}", "web".repeat(15)), 1, "")).collect();
    let folder = Folder::with(&[("many.yaml", &(nodes(&["a1"]) + &many))]);
    for flags in ["-o json", "--verbose"] {
        let mut command = folder.command(&format!("simulate -f many.yaml {flags}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(Run::from(child.wait_with_output().unwrap()).exits(0).err, "", "{flags}");
    }
}

#[test]
fn a_pod_that_waited_already_is_not_blamed_on_the_drain() {
    let stuck = deployment("stuck", 1, "nodeSelector: {disk: ssd}");
    let folder = Folder::with(&[("cluster.yaml", &(nodes(&["a1", "b1"]) + &stuck))]);
    let run = folder.remuda("simulate -f cluster.yaml --drain a1").exits(0).says(&["had 0 of 1 serving already"]);
    assert_eq!(
        run.out.lines().next(),
        Some("The drain of a1 is done at once. No workload is harmed. default/deploy/stuck cannot start all its pods.")
    );
}

#[test]
fn a_local_volume_that_is_made_at_once_is_not_put_on_a_tainted_node() {
    let storage = "---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: k8s.io/minikube-hostpath}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
";
    let db = deployment("db", 1, "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]");
    let nodes = node("a1", "taints: [{key: node-role.kubernetes.io/master, effect: NoSchedule}]") + &node("a2", "");
    let folder = Folder::with(&[("cluster.yaml", &(nodes + storage + &db))]);
    assert_eq!(column(&folder.remuda("simulate -f cluster.yaml -o json").json()["pods"], "node"), ["a2"]);
}

#[test]
fn the_taints_of_a_lost_zone_read_as_one_line() {
    // One node is tainted when all turn Unknown at 50 s, and one more every 10 s.
    let folder = Folder::with(&[("cluster.yaml", &nodes(&["a1", "a2", "a3", "a4", "a5", "a6", "b1"]))]);
    let text = folder.remuda("simulate -f cluster.yaml --fail-zone a").exits(0).out;
    assert!(text.contains("1:00  5 nodes are tainted unreachable:NoExecute, one by one until 1:40\n"), "{text}");
}
