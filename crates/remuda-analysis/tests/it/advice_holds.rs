//! On random clusters, each printed fix is applied as a user would: patched into its manifest, and that applied.

use std::collections::BTreeMap;

use remuda_analysis::sweep::{self, Fault, Options, Problem, Remedy};
use remuda_analysis::{Filter, Outcome, Setup};
use remuda_engine::Settings;
use remuda_model::{PodId, Rng, Severity, Span, Sym};
use remuda_sim::scenario::{NodeStep, Nodes};
use remuda_sim::{Scenario, Step, World};
use serde_json::{Value, json};

const CLUSTERS: u64 = 60;

fn node(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
        "status": {"allocatable": {"cpu": "4", "memory": "16Gi", "pods": "20"}}})
}

/// A workload whose name begins with `store` has all its data in an emptyDir.
fn objects(rng: &mut Rng) -> Vec<Value> {
    let nodes = 3 + rng.below(3);
    let mut objects: Vec<Value> = (0..nodes).map(|nth| node(&format!("n{nth}"))).collect();
    for nth in 0..2 + rng.below(nodes + 1) {
        let (is_store, replicas) = (rng.chance(0.25), [1, 1, 2, 3][rng.below(4)]);
        let (name, kind) = (
            format!("{}{nth}", if is_store { "store" } else { "app" }),
            ["Deployment", "StatefulSet"][rng.below(3) / 2],
        );
        let (labels, cpu) = (json!({"app": name}), ["500m", "1", "2"][rng.below(3)]);
        let container = json!({"name": "main", "image": if is_store { "redis" } else { "app" }, "resources": {"requests": {"cpu": cpu}}});
        let mut pod =
            json!({"containers": [container], "priorityClassName": if rng.chance(0.2) { "high" } else { "" }});
        if is_store {
            pod["volumes"] = json!([{"name": "data", "emptyDir": {}}]);
        }
        if rng.chance(0.2) {
            pod["topologySpreadConstraints"] = json!([{"maxSkew": 1, "topologyKey": "kubernetes.io/hostname",
                "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {"matchLabels": labels}}]);
        }
        objects.push(
            json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": {"replicas": replicas,
            "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}}),
        );
        if rng.chance(0.4) {
            objects.push(json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name},
                "spec": {"selector": {"matchLabels": labels}, "minAvailable": replicas}}));
        }
    }
    objects.push(json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"}, "value": 1000}));
    objects
}

/// As RFC 7386 has it.
fn merge(object: &mut Value, patch: &Value) {
    match (object.as_object_mut(), patch.as_object()) {
        (Some(fields), Some(changes)) => {
            changes.iter().for_each(|(name, change)| merge(fields.entry(name).or_insert(Value::Null), change));
            fields.retain(|_, value| !value.is_null());
        }
        _ => *object = patch.clone(),
    }
}

fn applied(start: &World, mut objects: Vec<Value>, remedies: &[&Remedy]) -> World {
    for patch in remedies.iter().flat_map(|remedy| &remedy.patches) {
        let is_it = |object: &&mut Value| object["kind"] == *patch.kind && object["metadata"]["name"] == *patch.name;
        merge(objects.iter_mut().find(is_it).unwrap(), &patch.fields());
    }
    let spares = remedies.iter().map(|remedy| remedy.spare_nodes).max().unwrap_or(0);
    objects.extend((0..spares).map(|nth| node(&format!("spare{nth}"))));
    let objects = remuda_load::read_manifests_text("fixed.json", &json!(objects).to_string()).unwrap().into();
    let mut world = start.clone();
    assert!(world.play_steps(&[(Span(0), Step::Apply { file: String::new().into(), objects })], None).is_empty());
    world.run_until(None);
    world
}

fn store_pods(world: &World) -> Vec<PodId> {
    world
        .cluster()
        .pods()
        .filter(|(_, pod)| pod.name.starts_with("store") && pod.is_healthy())
        .map(|(id, _)| id)
        .collect()
}

/// Each workload's worst verdict, and the stores' pods that a drain takes.
fn judge(start: &World, fault: Fault) -> (BTreeMap<Sym, Severity>, Vec<PodId>) {
    let (mut start, mut verdicts, mut drained) = (start.clone(), BTreeMap::<Sym, Severity>::new(), Vec::new());
    start.start_afresh();
    for (_, node) in start.cluster().nodes() {
        let step = match fault {
            Fault::Drain => NodeStep::Drain(Default::default()),
            _ => NodeStep::Fail { pods_keep_running: false },
        };
        let mut world = start.clone();
        world.play_steps(&[(Span(0), Step::on(Nodes::Node(node.name), step))], None);
        let ending = world.run_until(None);
        let outcome = Outcome::of(&world, ending, &Scenario::default(), &Filter::default()).unwrap();
        let harmed = outcome.harmed().map(|it| match it.harm.as_ref().unwrap() {
            harm if harm.outage => (it.workload.name, Severity::Outage),
            harm if harm.stuck.is_some() => (it.workload.name, Severity::Stuck),
            _ => (it.workload.name, Severity::Degraded),
        });
        let holding = outcome.drains.iter().flat_map(|it| &it.blockers).flat_map(|it| it.workload);
        for (name, verdict) in harmed.chain(holding.map(|key| (key.name, Severity::Stuck))) {
            verdicts.entry(name).and_modify(|worst| *worst = verdict.max(*worst)).or_insert(verdict);
        }
        drained.extend(
            store_pods(&start).into_iter().filter(|id| fault == Fault::Drain && world.cluster().pod(*id).is_none()),
        );
    }
    (verdicts, drained)
}

#[test]
fn no_fix_harms_a_workload_that_it_does_not_name_or_loses_data() {
    check_fixes(CLUSTERS, None);
}

#[test]
fn fixes_that_shared_their_trials_hold_alone_too() {
    // With so many pods no finding has its trials to itself. These never reach a node.
    let labels = json!({"app": "ballast"});
    let pod =
        json!({"containers": [{"name": "main", "image": "app"}], "schedulingGates": [{"name": "example.com/wait"}]});
    let ballast = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet",
        "metadata": {"name": "ballast", "annotations": {"remuda.dev/ignore": "true"}},
        "spec": {"replicas": 15_000, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}});
    check_fixes(8, Some(ballast));
}

fn check_fixes(clusters: u64, more: Option<Value>) {
    let (mut checked, mut faults) = (0, Vec::new());
    for seed in 0..clusters {
        let (mut objects, fault) =
            (objects(&mut Rng::new(seed, "advice")), [Fault::Fail, Fault::Drain][seed as usize % 2]);
        objects.extend(more.clone());
        let loaded = remuda_load::load_text("cluster.json", &json!(objects).to_string(), &Default::default()).unwrap();
        let setup = Setup::new(loaded, Settings::default(), seed, Filter::default());
        let found = sweep::run(&setup, &Options { fault, ..Options::default() }, &()).unwrap();
        // A workload that does not run has no verdict to be compared with.
        if found.findings.iter().any(|finding| finding.problem == Problem::NeverStarts) {
            continue;
        }
        let start = setup.into_world();
        let (before, drained_before) = judge(&start, fault);
        let offers: Vec<_> =
            found.findings.iter().filter_map(|it| Some((it.workload.name, it.remedy.as_ref()?))).collect();
        for offers in offers.chunks(1).chain([&offers[..]]) {
            let remedies: Vec<&Remedy> = offers.iter().map(|(_, remedy)| *remedy).collect();
            let fixed = applied(&start, objects.clone(), &remedies);
            let (after, drained) = judge(&fixed, fault);
            let is_other = |name: &Sym| offers.iter().all(|(own, _)| own != name);
            let worse: Vec<_> =
                after.iter().filter(|(name, verdict)| is_other(name) && Some(*verdict) > before.get(name)).collect();
            let keeps_data =
                store_pods(&fixed) == store_pods(&start) && drained.iter().all(|id| drained_before.contains(id));
            if !worse.is_empty() || !keeps_data {
                let summaries: Vec<_> =
                    offers.iter().map(|(name, remedy)| format!("{name}: {}", remedy.summary)).collect();
                faults.push(format!("seed {seed}: {summaries:?} worsens {worse:?}, keeps data: {keeps_data}"));
            }
            checked += 1;
        }
    }
    assert!(checked > clusters && faults.is_empty(), "{checked} checked: {faults:#?}");
}
