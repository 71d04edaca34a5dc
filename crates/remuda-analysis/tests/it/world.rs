//! The world as a value: its start, its clock and its clones.

use remuda_analysis::{Filter, Outcome};
use remuda_engine::Settings;
use remuda_load::{Loaded, Request};
use remuda_model::{Cause, Span};
use remuda_sim::scenario::{NodeStep, Nodes};
use remuda_sim::{Ending, Step, World};
use serde_json::json;

use crate::manifests::{ON_FIRST, bare_pod, budget, deployment, nodes, owner, pod_spec};
use crate::{matching, rehearse, times};

fn load(cluster: &str) -> Loaded {
    remuda_load::load_text("cluster.yaml", cluster, &Request::default()).unwrap()
}

fn shop() -> String {
    nodes(6)
        + &deployment("web", 8, &pod_spec(1, ""))
        + &owner("StatefulSet", "db", "replicas: 3", &pod_spec(1, ON_FIRST))
}

fn world(seed: u64) -> World {
    World::new(load(&shop()), Settings::default(), seed)
}

fn fail(world: &mut World, node: &str) -> Ending {
    world.play(&Step::on(Nodes::Node(node.into()), NodeStep::Fail { pods_keep_running: false })).unwrap();
    world.run()
}

fn outcome(world: &World) -> Outcome {
    Outcome::of(world, Ending::Settled, &Default::default(), &Filter::default()).unwrap()
}

fn as_json(world: &World) -> String {
    serde_json::to_string(&outcome(world)).unwrap()
}

#[test]
fn manifests_are_at_rest_before_time_0() {
    let outcome = rehearse(&shop(), "");
    assert_eq!(
        (&outcome["timeline"], &outcome["endedAt"], &outcome["settled"]),
        (&json!([]), &json!(0.0), &json!(true))
    );
    assert_eq!(matching(&outcome, "pods", json!({"ready": true})).len(), 11);
    assert_eq!(matching(&outcome, "workloads", json!({"minServing": 3, "desired": 3})).len(), 1);
}

#[test]
fn a_quiet_day_costs_no_more_than_a_quiet_minute() {
    let mut after_failure = world(0);
    fail(&mut after_failure, "worker-1");
    for start in [world(0), after_failure] {
        let rounds_in = |span| {
            let mut world = start.clone();
            world.advance_to(world.now() + span);
            assert_eq!(world.now(), start.now() + span);
            world.rounds() - start.rounds()
        };
        assert_eq!((rounds_in(Span::minutes(1)), rounds_in(Span::hours(24))), (0, 0));
    }
}

#[test]
fn a_clone_gives_what_a_fresh_world_gives_and_leaves_the_original_alone() {
    let original = world(7);
    let untouched = as_json(&original);
    let (mut clone, mut fresh) = (original.clone(), world(7));
    assert_eq!((fail(&mut clone, "worker-1"), fail(&mut fresh, "worker-1")), (Ending::Settled, Ending::Settled));
    assert_eq!(as_json(&clone), as_json(&fresh));
    assert_eq!(as_json(&original), untouched);
    assert!(outcome(&clone).harmed().any(|harmed| harmed.workload.to_string() == "default/StatefulSet/db"));
}

#[test]
fn the_timeline_is_in_causal_order() {
    let cluster = nodes(2) + &deployment("web", 1, &pod_spec(1, ON_FIRST));
    let outcome = rehearse(&cluster, "{settings: {podStartup: 0s}, steps: [{drain: {node: worker-1}}]}");
    let events = matching(&outcome, "timeline", json!({}));
    let names: Vec<_> =
        events.iter().filter_map(|event| event["reason"].as_str().or(event["event"].as_str())).collect();
    let chain =
        ["Step", "DrainStarted", "PodEvicted", "PodCreated", "PodScheduled", "PodReady", "PodDeleted", "DrainFinished"];
    assert_eq!(names.into_iter().filter(|name| chain.contains(name)).collect::<Vec<_>>(), chain);
}

#[test]
fn a_drain_that_can_never_end_ends_the_run_at_once() {
    let cluster = nodes(2) + &deployment("web", 1, &pod_spec(1, ON_FIRST)) + &budget("web", 1);
    let outcome = rehearse(&cluster, "steps: [{at: 10s, drain: {node: worker-1}}]");
    assert_eq!((&outcome["endedBy"], &outcome["settled"]), (&json!("blockedDrain"), &json!(false)));
    assert!(outcome["endedAt"].as_f64().unwrap() <= 15.0);
    let drain = &outcome["drains"][0];
    assert_eq!((&drain["state"], &drain["blockers"][0]["budget"]), (&json!("blocked"), &json!("default/web")));
}

#[test]
fn a_run_that_is_cut_short_is_not_settled() {
    let outcome =
        rehearse(&shop(), "{duration: 2m, steps: [{fail: {node: worker-1}}, {at: 3m, recover: {node: worker-1}}]}");
    assert_eq!((&outcome["endedBy"], &outcome["settled"]), (&json!("duration"), &json!(false)));
    assert_eq!(outcome["warnings"], json!(["the run ends at 2m, before 1 step"]));

    let month = "tolerations: [{key: bad, operator: Exists, effect: NoExecute, tolerationSeconds: 2592000}]";
    let cluster = nodes(1) + &deployment("web", 1, &pod_spec(1, month));
    let outcome = rehearse(&cluster, "steps: [{taint: {node: worker-1, taint: 'bad:NoExecute'}}]");
    assert_eq!((&outcome["endedBy"], &outcome["settled"]), (&json!("timeLimit"), &json!(false)));
    assert!(times(&outcome, json!({"event": "PodEvicted"})).is_empty());
}

#[test]
fn a_write_from_outside_is_acted_on() {
    let mut world = world(0);
    world.edit(|cluster, now| {
        let pod = cluster.pods().find(|(_, pod)| &*pod.name == "db-2").unwrap().0;
        cluster.delete_pod(pod, Cause::Deleted, Some(Span::ZERO), now);
    });
    assert_eq!(world.run(), Ending::Settled);
    assert_eq!(outcome(&world).harmed().next().unwrap().recovered_after.map(|after| after.0), Some(Span::seconds(5)));
    assert!(!world.take_news().1.is_empty() && world.take_news().1.is_empty());
}

#[test]
fn a_filter_narrows_what_is_reported() {
    let mut world = world(0);
    fail(&mut world, "worker-1");
    let cases = [(None, Some("app=db"), 1, 3), (None, Some("app!=db"), 1, 8), (Some("default"), None, 2, 11)];
    for (namespace, selector, workloads, pods) in cases {
        let filter =
            Filter { namespace: namespace.map(Into::into), selector: selector.map(|text| text.parse().unwrap()) };
        let outcome = Outcome::of(&world, Ending::Settled, &Default::default(), &filter).unwrap();
        let wanted = outcome.pods.iter().filter(|pod| !pod.terminating || pod.pod.name.contains("db-"));
        assert_eq!((outcome.workloads.len(), wanted.count(), outcome.nodes.len()), (workloads, pods, 6), "{filter:?}");
        let is_listed = |name| outcome.workloads.iter().any(|listed| listed.workload == name);
        assert!(outcome.timeline.iter().filter_map(|entry| entry.event.workload()).all(is_listed));
    }
}

#[test]
fn for_explaining_places_manifests_and_leaves_given_pods_unbound() {
    let cluster =
        World::for_explaining(&load(&(shop() + &bare_pod("solo", &pod_spec(1, "")))), &Settings::default(), 0);
    let unbound: Vec<_> = cluster.unbound_pods().map(|(_, pod)| &*pod.name).collect();
    assert_eq!((cluster.pod_count(), unbound), (12, vec!["solo"]));
}

#[test]
fn a_guess_is_listed_only_when_it_mattered() {
    let mentions = |spec: &str| rehearse(&shop(), spec)["assumptions"].to_string().contains("podStartup");
    let drain = "steps: [{drain: {node: worker-1}}]";
    assert_eq!(
        [mentions(""), mentions(drain), mentions(&format!("{drain}\nsettings: {{podStartup: 1s}}"))],
        [false, true, false]
    );
}

#[test]
fn the_outcome_has_the_fields_that_its_schema_requires() {
    let (outcome, schema) =
        (rehearse(&shop(), "steps: [{fail: {node: worker-1}}]"), remuda_analysis::Outcome::schema());
    let unharmed = &rehearse(&shop(), "")["workloads"][0];
    for (object, schema) in [(&outcome, &schema), (unharmed, &schema["$defs"]["WorkloadOutcome"])] {
        let mut required: Vec<_> = schema["required"].as_array().unwrap().iter().map(|name| name.as_str()).collect();
        let mut fields: Vec<_> = object.as_object().unwrap().keys().map(|name| Some(name.as_str())).collect();
        required.sort();
        fields.sort();
        assert_eq!(fields, required);
    }
    assert_eq!(schema["$defs"]["Seconds"]["type"], "number");
}
