//! Reading scenarios, finding what they name, and judging their expectations.

use std::path::Path;

use remuda_analysis::Filter;
use remuda_sim::{Scenario, Step, World};
use serde_json::{Value, json};

use crate::manifests::{ON_FIRST, budget, deployment, nodes, owner, pod_spec};
use crate::{matching, rehearse, times, workload};

fn shop() -> String {
    let spec = pod_spec(1, ON_FIRST);
    nodes(4) + &deployment("web", 1, &spec) + &owner("StatefulSet", "db", "replicas: 1", &spec)
}

fn faults(spec: &str) -> Vec<String> {
    let faults = crate::try_rehearse(&shop(), spec).err().unwrap_or_else(|| panic!("{spec} was accepted"));
    assert!(faults.iter().all(|fault| fault.place().is_some()), "{faults:?}");
    faults.iter().map(|fault| format!("{} | {}", fault.message(), fault.hint_text().unwrap_or_default())).collect()
}

#[test]
fn a_slip_is_named_with_the_likely_word() {
    let cases = [
        ("stpes: []", r#"no field "stpes" | did you mean "steps"?"#),
        ("steps: [{at: 1s, drian: {node: worker-1}}]", r#"did you mean "drain"?"#),
        ("steps: [{fail: {node: worker-1, podKeepRunning: true}}]", r#"did you mean "podsKeepRunning"?"#),
        ("steps: [{fail: {node: wroker-1}}]", r#"no node is named "wroker-1" | did you mean "worker-1"?"#),
        ("steps: [{fail: {zone: east}}]", "the zones are zone-a and zone-b"),
        ("steps: [{fail: {selector: numbr=1}}]", r#"did you mean "number"?"#),
        ("steps: [{fail: {selector: {matchLabels: {a: b}}}}]", "needs a value, not a map"),
        ("steps: [{roll: {pool: general}}]", "the cluster has no pools"),
        ("steps: [{fail: worker-1}]", "expected a map"),
        ("steps: [{fail: {}}]", "fail needs one of node, zone, pool or selector"),
        ("steps: [{fail: {node: worker-1, zone: zone-a}}]", "not both"),
        ("steps: [{at: 10, fail: {node: worker-1}}]", "is not a duration"),
        ("steps: [{at: 9999d, fail: {node: worker-1}}]", "expected at most"),
        ("steps: [{at: 1s}]", "a step needs one of fail"),
        ("steps: [{taint: {node: worker-1}}]", r#"taint needs "taint""#),
        ("steps: [{scale: {workload: deploy/wbe, replicas: 2}}]", r#"did you mean "default/Deployment/web"?"#),
        ("steps: [{scale: {workload: shop/sts/web, replicas: 2}}]", r#"did you mean "default/Deployment/web"?"#),
        ("steps: [{scale: {workload: web, replicas: 2}}]", "is not a workload"),
        ("steps: [{scale: {workload: deploy/web, replicas: -1}}]", "a whole number"),
        ("steps: [{delete: {pod: default/db}}]", r#"did you mean "default/db-0"?"#),
        ("steps: [{delete: {node: worker-1, force: true}}]", "only a pod"),
        ("steps: [{apply: {file: no-such-file.yaml}}]", "no-such-file.yaml"),
        ("settings: {podStartUp: 1s}", r#"did you mean "podStartup"?"#),
        ("pools: [{name: general, min: 3, max: 2}]", "above the maximum"),
        ("expect: [{minServing: 1}]", r#"need a "workload""#),
        ("expect: [{workload: deploy/web}]", "goes with"),
        ("expect: [{}]", "is empty"),
        ("expect: [{workload: deploy/cart, minServing: 1}]", "no workload is named"),
    ];
    for (spec, words) in cases {
        let faults = faults(spec);
        assert!(faults.len() == 1 && faults[0].contains(words), "{spec}: {faults:?}");
    }
}

#[test]
fn faults_are_reported_together() {
    assert_eq!(
        faults("{duration: soon, steps: [{at: x, fail: {nod: a}}, {cordon: {}}], expect: [{maxNodes: many}]}").len(),
        5
    );
    let names = "steps: [{fail: {node: a}}, {at: 1m, fail: {zone: b}}]\nexpect: [{workload: sts/c, minReady: 1}]";
    assert_eq!(faults(names).len(), 3);
}

#[test]
fn a_target_picks_nodes() {
    let beta = shop().replace("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone");
    let cases = [
        (shop(), "node: worker-2", json!(["worker-2"])),
        (shop(), "zone: zone-a", json!(["worker-1", "worker-3"])),
        (beta, "zone: zone-b", json!(["worker-2", "worker-4"])),
        (shop(), "selector: 'number in (2, 3)'", json!(["worker-2", "worker-3"])),
        (shop(), "selector: {number: 4}", json!(["worker-4"])),
        (shop().replace("number: '3'", "remuda.dev/pool: spare"), "pool: spare", json!(["worker-3"])),
    ];
    for (cluster, target, wanted) in cases {
        let outcome = rehearse(&cluster, &format!("steps: [{{cordon: {{{target}}}}}]"));
        let cordoned = matching(&outcome, "nodes", json!({"taints": ["node.kubernetes.io/unschedulable:NoSchedule"]}));
        assert_eq!(cordoned.iter().map(|node| node["node"].clone()).collect::<Value>(), wanted, "{target}");
    }
}

#[test]
fn a_step_may_name_what_an_earlier_one_made() {
    let steps = "steps: [{at: 1m, delete: {pod: db-1}}, {scale: {workload: sts/db, replicas: 2}}]";
    assert_eq!(times(&rehearse(&shop(), steps), json!({"event": "PodTerminating", "pod": "default/db-1"})), [60.0]);
    let at_once = "steps: [{scale: {workload: sts/db, replicas: 2}}, {delete: {pod: db-1}}]";
    assert_eq!(times(&rehearse(&shop(), at_once), json!({"event": "PodTerminating", "pod": "default/db-1"})), [0.0]);
}

#[test]
fn a_step_on_what_the_run_took_away_is_only_a_warning() {
    let outcome = rehearse(&shop(), "steps: [{terminate: {node: worker-4}}, {at: 10m, recover: {node: worker-4}}]");
    assert!(
        outcome["warnings"][0].as_str().unwrap().contains("the step at 10m does nothing"),
        "{}",
        outcome["warnings"]
    );
}

#[test]
fn files_are_found_beside_the_scenario() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("cluster.yaml", &nodes(1));
    write("more.yaml", &deployment("web", 2, &pod_spec(1, "")));
    write(
        "scenario.yaml",
        "apiVersion: remuda.dev/v1\nkind: Scenario\nspec: {cluster: [cluster.yaml], steps: [{apply: {file: more.yaml}}]}",
    );
    let scenario = Scenario::read_file(&folder.path().join("scenario.yaml")).unwrap();
    let mut world = World::new(remuda_load::load(&scenario.request()).unwrap(), Default::default(), 0);
    let outcome =
        serde_json::to_value(remuda_analysis::rehearse(&mut world, &scenario, &Filter::default()).unwrap()).unwrap();
    assert_eq!(workload(&outcome, "default/Deployment/web")["ready"], 2);

    let faults = Scenario::read_file(&folder.path().join("cluster.yaml")).unwrap_err();
    assert_eq!(faults[0].hint_text(), Some("manifests and exports are given with -f"));
    write("lower.yaml", "kind: scenario");
    let faults = Scenario::read_file(&folder.path().join("lower.yaml")).unwrap_err();
    assert_eq!(faults[0].hint_text(), Some(r#"did you mean "Scenario"?"#));
}

#[test]
fn expectations_pass_and_fail_with_their_figures() {
    let (fail, drain) = ("{at: 10s, fail: {node: worker-1}}", "{drain: {node: worker-1}}");
    let cases = [
        (fail, "workload: deploy/web, minServing: 1", "fail", "its lowest was 0"),
        ("", "workload: deploy/web, minReady: 1", "pass", "its lowest was 1"),
        (fail, "workload: deploy/web, recoversWithin: 6m", "pass", "after 5m55s"),
        (fail, "workload: deploy/web, recoversWithin: 354s", "fail", "after 5m55s"),
        (fail, "workload: sts/db, recoversWithin: 1h", "fail", "db-0 stays Terminating"),
        (drain, "drainCompletes: true", "fail", "held by budget default/db"),
        (drain, "drainCompletes: false", "pass", "can never end"),
        ("{drain: {node: worker-2}}", "drainCompletes: true", "pass", "1 drain completed"),
        ("", "drainCompletes: true", "fail", "no node was drained"),
        ("", "noPending: true", "pass", "none is"),
        ("{scale: {workload: deploy/web, replicas: 17}}", "noPending: true", "fail", "are Pending"),
        ("", "maxNodes: 4", "pass", "4 nodes"),
        ("{delete: {node: worker-4}}", "maxNodes: 3", "fail", "4 nodes"),
    ];
    for (step, expectation, result, words) in cases {
        let outcome = rehearse(&(shop() + &budget("db", 1)), &format!("steps: [{step}]\nexpect: [{{{expectation}}}]"));
        let judged = &outcome["expectations"][0];
        assert!(
            judged["result"] == result && judged["message"].as_str().unwrap().contains(words),
            "{expectation}: {judged}"
        );
    }
}

#[test]
fn an_expectation_that_rests_on_unmodelled_input_is_inconclusive() {
    let claims = pod_spec(1, "resourceClaims: [{name: gpu, resourceClaimName: gpu}]");
    let expect =
        "expect: [{workload: deploy/train, minReady: 1}, {workload: deploy/web, minReady: 1}, {noPending: true}]";
    let outcome = rehearse(&(shop() + &deployment("train", 1, &claims)), expect);
    let results: Vec<_> = matching(&outcome, "expectations", json!({})).iter().map(|one| &one["result"]).collect();
    assert_eq!(results, ["inconclusive", "pass", "inconclusive"]);
}

/// A value that the schema of a field allows, and that the reader should take.
fn sample(step: &str, field: &str, schema: &Value) -> Value {
    match (step, field) {
        (_, "workload") => "deploy/web".into(),
        (_, "taint") => "key:NoSchedule".into(),
        (_, "label" | "selector") => "key=value".into(),
        (_, "timeout" | "for") => "1m".into(),
        ("signal", "name") => "pid.available".into(),
        _ if schema["type"] == "boolean" => true.into(),
        _ if schema["type"] == "string" => "name".into(),
        _ => 1.into(),
    }
}

#[test]
fn the_schema_and_the_reader_agree_on_every_step() {
    let schema = Scenario::schema();
    let steps = schema["properties"]["spec"]["properties"]["steps"]["items"]["properties"].as_object().unwrap();
    assert_eq!(steps.len(), 24);
    for (name, step) in steps.iter().filter(|(name, _)| !["at", "apply"].contains(&name.as_str())) {
        let extra =
            [("usage", "memory"), ("load", "cpu"), ("signal", "value")].into_iter().filter(|(step, _)| step == name);
        let required = step["required"].as_array().unwrap().iter().map(|field| field.as_str().unwrap());
        let fields = required.chain(step["oneOf"][0]["required"][0].as_str()).chain(extra.map(|(_, field)| field));
        let body: Value = fields.map(|field| (field, sample(name, field, &step["properties"][field]))).collect();
        let document = remuda_document::Document::from_json(&json!({name: body}));
        Step::read(document.root(), Path::new("")).unwrap_or_else(|faults| panic!("{name}: {faults:?}"));
    }
}
