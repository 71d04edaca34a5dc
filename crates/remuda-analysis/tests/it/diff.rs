//! What holds of `diff` on any input.

use std::collections::BTreeSet;

use remuda_analysis::diff::{self, Diff};
use remuda_analysis::sweep::Change;
use remuda_analysis::{Filter, Setup};
use remuda_engine::Settings;
use remuda_load::{Request, load_text, read_manifests_text};
use remuda_model::{Rng, Severity};
use serde_json::{Value, json};

fn app(name: &str, replicas: usize, cpu: &str, rule: usize, image: &str) -> Vec<Value> {
    let (labels, selector) = (json!({"app": name}), json!({"matchLabels": {"app": name}}));
    let mut pod = json!({"containers": [{"name": "main", "image": image, "resources": {"requests": {"cpu": cpu}}}]});
    if rule == 1 {
        pod["affinity"] = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution":
            [{"topologyKey": "kubernetes.io/hostname", "labelSelector": selector}]}});
    }
    let budget = json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name},
        "spec": {"selector": selector, "minAvailable": replicas}});
    let workload = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
        "spec": {"replicas": replicas, "selector": selector, "template": {"metadata": {"labels": labels}, "spec": pod}}});
    [workload].into_iter().chain((rule == 2).then_some(budget)).collect()
}

fn random_apps(seed: u64, image: &str) -> Vec<Value> {
    let mut rng = Rng::new(seed, "diff");
    ["a", "b", "c"].into_iter().flat_map(|name| app(name, [1, 3][rng.below(2)], "200m", rng.below(3), image)).collect()
}

fn diff(old: &[Value], new: &[Value], nodes: u32, seed: u64, plays_every_case: bool) -> Diff {
    let (old, new) = (json!(old).to_string(), json!(new).to_string());
    let loaded = load_text("old.json", &old, &Request { nodes: Some(nodes), ..Request::default() }).unwrap();
    let [old, new] = [old, new].map(|text| read_manifests_text("side.json", &text).unwrap());
    let before = Setup::new(loaded, Settings::default(), seed, Filter::default());
    diff::run(diff::Request { before, old, new, worst_placement: false, remedies: false, plays_every_case }, &())
        .unwrap()
}

fn grave(diff: &Diff, change: Change) -> BTreeSet<String> {
    let chosen =
        diff.findings.iter().filter(|it| it.finding.change == Some(change) && it.finding.verdict > Severity::Degraded);
    chosen.map(|it| format!("{} {:?} {}", it.each, it.event, it.finding.id)).collect()
}

#[test]
fn the_same_input_or_a_new_image_gives_no_finding() {
    for seed in 0..12 {
        let same = diff(&random_apps(seed, "app:1"), &random_apps(seed, "app:1"), 6, seed, false);
        assert!(same.findings.is_empty() && same.rollouts.is_empty() && same.objects_changed == 0, "seed {seed}");
        let bumped = diff(&random_apps(seed, "app:1"), &random_apps(seed, "app:2"), 6, seed, false);
        assert!(bumped.findings.is_empty() && bumped.exposed.is_empty() && bumped.rollouts.len() == 3, "seed {seed}");
    }
}

#[test]
fn swapping_the_sides_swaps_new_and_fixed() {
    let mut seen = 0;
    for seed in 0..12 {
        let (one, other) = (random_apps(seed, "app"), random_apps(seed + 100, "app"));
        let (forth, back) = (diff(&one, &other, 6, seed, false), diff(&other, &one, 6, seed, false));
        assert_eq!(grave(&forth, Change::New), grave(&back, Change::Fixed), "seed {seed}");
        assert_eq!(grave(&forth, Change::Fixed), grave(&back, Change::New), "seed {seed}");
        seen += grave(&forth, Change::New).len();
    }
    assert!(seen > 12);
}

#[test]
fn the_cases_that_are_left_out_change_nothing() {
    // A node holds one pod of 3 CPUs. With 18 of them on 20 nodes, two more take the last room of the others.
    for (others, more, is_cramped) in [(4, 3, false), (17, 3, true)] {
        let rest = app("rest", others, "3", 0, "app");
        let side = |replicas| [rest.clone(), app("grows", replicas, "3", 0, "app")].concat();
        let [some, all] = [false, true].map(|plays_every_case| diff(&side(1), &side(more), 20, 0, plays_every_case));
        assert_eq!(json!(some.findings), json!(all.findings));
        assert_eq!(grave(&all, Change::New).contains("node Fail noRoom:default/Deployment/rest"), is_cramped);
    }
}
