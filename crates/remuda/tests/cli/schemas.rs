//! The schemas, as judged by a validator that is not Remuda's.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::run::{Folder, Run, files_under, items, remuda, repository};

/// The names of the files that the schema refuses. The validator first checks the schema itself.
fn refused(schema: &str, files: &[PathBuf]) -> BTreeSet<String> {
    let validator = repository().join(".tools/venv/bin/check-jsonschema");
    if !validator.exists() {
        Run::of(&mut Command::new(repository().join("scripts/install-tools"))).exits(0);
    }
    let folder = Folder::with(&[("schema.json", &remuda(&format!("schema {schema}")).exits(0).out)]);
    let mut command = Command::new(validator);
    let run = Run::of(command.args(["-o", "json", "--schemafile"]).arg(folder.path("schema.json")).args(files));
    let report: Value = serde_json::from_str(&run.out).unwrap_or_else(|_| panic!("{run:?}"));
    assert!(report["parse_errors"].as_array().is_none_or(Vec::is_empty), "{report}");
    items(&report["errors"]).iter().map(|error| error["filename"].as_str().unwrap().to_owned()).collect()
}

/// The schema must refuse what `flags` makes Remuda refuse, and nothing else.
fn holds(schema: &str, sound: Vec<PathBuf>, typos: impl IntoIterator<Item = String>, flags: Option<&str>) {
    let (folder, mut faulty) = (Folder::with(&[]), Vec::new());
    for (at, text) in typos.into_iter().enumerate() {
        let name = format!("typo-{at}.yaml");
        folder.write(&name, text);
        flags.into_iter().for_each(|flags| _ = folder.remuda(&format!("simulate {flags} {name}")).complains(&[&name]));
        faulty.push(folder.path(&name));
    }
    let names = faulty.iter().map(|path| path.display().to_string()).collect();
    assert_eq!(refused(schema, &[sound, faulty].concat()), names);
}

fn scenarios(folder: &str) -> Vec<PathBuf> {
    let is_scenario = |path: &PathBuf| {
        path.extension() == Some("yaml".as_ref()) && std::fs::read_to_string(path).unwrap().contains("\nkind: Scenario")
    };
    files_under(folder).into_iter().filter(is_scenario).collect()
}

#[test]
fn the_scenario_schema_takes_every_scenario_and_no_typo() {
    let sound = ["examples", "conformance", "crates/remuda/tests/fixtures"].map(scenarios).concat();
    assert!(sound.len() > 40);
    let typos = [
        "step: []",
        "duration: 5 minutes",
        "steps: [{fial: {node: a}}]",
        "steps: [{fail: {nod: a}}]",
        "steps: [{fail: {node: a, zone: b}}]",
        "steps: [{fail: {node: a}, cordon: {node: a}}]",
        "steps: [{scale: {workload: deploy/web}}]",
        "steps: [{scale: {workload: deploy/web, replicas: -1}}]",
        "steps: [{signal: {node: a, name: memory.availble, value: 5%}}]",
        "expect: [{workload: deploy/web, minServng: 1}]",
        "settings: {podStartpu: 1s}",
    ];
    let typos = typos.map(|spec| format!("{{apiVersion: remuda.dev/v1, kind: Scenario, spec: {{{spec}}}}}"));
    holds("scenario", sound, typos, Some(""));
}

#[test]
fn the_settings_schema_takes_every_setting_and_no_typo() {
    let typos = [
        "nodeMonitorGracePerid: 40s",
        "nodeMonitorGracePeriod: soon",
        "expander: cheapest",
        "diskLayout: double",
        "evictionHard: {memory.availble: 1Gi}",
        "conditionRules: [{condition: KernelDeadlock, drian: true}]",
    ];
    let files = ["v1/settings.yaml", "v2/settings.yaml", "v2/shutdown-by-priority.yaml", "v2/profiles.yaml"];
    let sound = files.map(|file| repository().join("crates/remuda/tests/fixtures").join(file)).into();
    holds("settings", sound, typos.map(String::from), Some("--settings"));
}

#[test]
fn the_pending_schema_takes_folded_answers() {
    let (folder, mut answers) = (Folder::with(&[]), Vec::new());
    for (at, cluster) in crate::folded::recorded_clusters().iter().step_by(4).enumerate() {
        let name = format!("{at}.json");
        folder.write(&name, remuda(&format!("explain --pending --fold -f {} -o json", cluster.display())).exits(0).out);
        answers.push(folder.path(&name));
    }
    holds("pending", answers, [folder.read("0.json").replacen("\"count\"", "\"cuont\"", 1)], None);
}

#[test]
fn the_outcome_schema_takes_real_outcomes() {
    let (folder, mut outcomes) = (Folder::with(&[]), Vec::new());
    for (at, scenario) in scenarios("crates/remuda/tests/fixtures").iter().enumerate() {
        let name = format!("{at}.json");
        let mut command = folder.command("simulate -o json");
        folder
            .write(&name, Run::of(command.arg(scenario).env("PATH", repository().join(".tools/k8s/bin"))).exits(0).out);
        outcomes.push(folder.path(&name));
    }
    holds("outcome", outcomes, [folder.read("0.json").replacen("\"Step\"", "\"Stpe\"", 1)], None);
}
