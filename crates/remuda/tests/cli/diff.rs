//! `remuda diff`, and the script behind its GitHub Action and its pre-commit hook.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::manifests::deployment;
use crate::run::{Folder, Run, one, repository};

#[test]
fn a_rollout_with_no_room_to_surge_is_stuck_and_one_that_recreates_is_down() {
    let apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
        [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}";
    let old = deployment("web", 3, apart)
        + &deployment("db", 1, "").replace("  replicas:", "  strategy: {type: Recreate}\n  replicas:");
    let folder = Folder::with(&[("old.yaml", &old), ("new.yaml", &old.replace("image: app", "image: app:2"))]);
    // Of three replicas none may be unavailable, and the fourth pod finds no fourth node.
    let run = folder.remuda_reading("new.yaml", "diff old.yaml - --nodes 3 -o markdown --html diff.html").exits(1);
    let comment = run.says(&["never finishes rolling out default/deploy/web", "anti-affinity"]).out;
    assert!(comment.lines().count() < 30 && folder.read("diff.html").contains("never finishes"), "{comment}");
    let found = folder.remuda("diff old.yaml new.yaml --nodes 4 -o json").json();
    // The old pod stops serving at once, and is gone after 2 s. The new one takes 5 s to start.
    assert_eq!(one(&found["rollouts"], json!({"workload": "default/Deployment/db"}))["downSeconds"], 7.0);
}

#[test]
fn a_change_that_was_never_rendered_is_not_called_safe() {
    let release = |version| {
        format!(
            "{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: shop}}, spec: {{chart: {{spec: {{chart: shop, version: '{version}'}}}}}}}}"
        )
    };
    let folder = Folder::with(&[("old.yaml", &release(1)), ("new.yaml", &release(2))]);
    folder.remuda("diff old.yaml new.yaml --nodes 3").exits(1).says(&["Unsure"]);
    folder.remuda("diff old.yaml new.yaml --nodes 3 --allow-unmodelled").exits(0);
}

#[test]
fn the_script_compares_the_working_tree_with_a_revision() {
    let folder = Folder::with(&[("my deploy/web.yaml", &deployment("web", 2, ""))]);
    let binaries = Path::new(env!("CARGO_BIN_EXE_remuda")).parent().unwrap();
    let run = |program: &Path, words: &[&str]| {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
        Run::of(command.args(words).current_dir(folder.path("")))
    };
    for words in ["init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm first"] {
        run("git".as_ref(), &Vec::from_iter(words.split(' '))).exits(0);
    }
    let script = || run(&repository().join("scripts/diff-against"), &["HEAD", "my deploy", "--nodes", "3"]);
    script().exits(0).says(&["Safe"]);
    folder.write("my deploy/web.yaml", deployment("web", 1, ""));
    script().exits(1).says(&["weakens default/deploy/web", "my deploy/web.yaml:2", "run 2 replicas"]);
}
