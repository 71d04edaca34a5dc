//! The library gives what the command line gives.

use std::time::Duration;

use remuda::{Cluster, Each, Event, Explanation, Faults, Simulation, Source, Subject, Sweep, SweepOptions, Verdict};

use crate::run::{Folder, remuda, repository};

fn shop() -> Source {
    Source::new().path(repository().join("examples/shop"))
}

fn scenario(name: &str) -> Cluster {
    Source::new().scenario(repository().join("examples").join(name)).load().unwrap()
}

#[track_caller]
fn is_as(line: &str, json: String, text: &impl ToString) {
    // A finding names its file as that was given.
    let relative = |answer: String| answer.replace(&format!("{}/", repository().display()), "");
    assert_eq!(relative(json + "\n"), remuda(&format!("{line} -o json")).exits(0).out);
    assert_eq!(relative(text.to_string()), remuda(line).exits(0).out);
}

#[test]
fn a_simulation_is_that_of_the_command() {
    let source = shop().seed(3).namespace("shop").selector("app!=web").set("nodeMonitorGracePeriod", "40s");
    let faults = Faults::new().fail("worker-1").drain("worker-2").duration(Duration::from_secs(200));
    let found = source.load().unwrap().simulate(&faults).unwrap();
    let flags = "--seed 3 -n shop -l app!=web --set nodeMonitorGracePeriod=40s";
    let line = format!("simulate -f examples/shop {flags} --fail worker-1 --drain worker-2 --duration 200s");
    is_as(&line, found.to_json(), &found);
    assert_eq!(found.to_string().lines().next(), Some(&*found.headline()));
}

#[test]
fn made_nodes_and_settings_files_are_those_of_the_command() {
    let settings = Folder::with(&[("slow.yaml", "podStartup: 1m")]);
    let settings = settings.path("slow.yaml");
    let web = Source::new().path(repository().join("examples/silent-node/web.yaml")).settings(&settings);
    let cluster = web.nodes(4).zones(2).instance_type("m5.large").load().unwrap();
    let found = cluster.simulate(&Faults::new().fail_zone("us-east-1a")).unwrap();
    let flags = format!("--settings {} --nodes 4 --zones 2 --instance-type m5.large", settings.display());
    let line = format!("simulate -f examples/silent-node/web.yaml {flags} --fail-zone us-east-1a");
    is_as(&line, found.to_json(), &found);
}

#[test]
fn a_scenario_is_played_and_judged() {
    let spec = "{cluster: web.yaml, nodes: 1, steps: [{fail: {node: worker-1}}, {at: 30s, recover: {node: worker-1}}],
                 settings: {podStartup: 0s}, expect: [{workload: deploy/web, recoversWithin: 30s}]}";
    let folder = Folder::with(&[
        ("web.yaml", include_str!("../../../../examples/silent-node/web.yaml")),
        ("blip.yaml", &format!("{{apiVersion: remuda.dev/v1, kind: Scenario, spec: {spec}}}")),
    ]);
    let cluster = Source::new().scenario(folder.path("blip.yaml")).load().unwrap();
    let blip = cluster.simulate(&Faults::new()).unwrap();
    let [web] = &blip.workloads()[..] else { panic!("{blip}") };
    let half_a_minute = Duration::from_secs(30);
    assert_eq!((&*web.name, web.desired, web.min_serving), ("default/Deployment/web", 3, 0));
    assert_eq!((web.down, web.recovered_after), (half_a_minute, Some(half_a_minute)));
    assert!(blip.meets_expectations());
    assert!(!cluster.simulate(&Faults::new().drain("worker-1")).unwrap().meets_expectations());
    assert_eq!(cluster.simulate(&Faults::new().duration(Duration::MAX)).unwrap().workloads(), blip.workloads());
}

#[test]
fn an_explanation_is_that_of_the_command() {
    let cluster = shop().namespace("shop").load().unwrap();
    for (subject, word) in [
        (Subject::Pod("db-0"), "pod/db-0"),
        (Subject::Node("worker-1"), "node/worker-1"),
        (Subject::Pending, "--pending"),
    ] {
        let found = cluster.explain(subject).unwrap();
        is_as(&format!("explain {word} -f examples/shop -n shop"), found.to_json(), &found);
    }

    let tainted = scenario("broken-disk/pending.yaml").simulate(&Faults::new()).unwrap();
    let found = tainted.explain(Subject::Pending).unwrap();
    is_as("explain --pending --after examples/broken-disk/pending.yaml", found.to_json(), &found);
    let [webapp] = &found.pods()[..] else { panic!("{found}") };
    assert!(webapp.pod.ends_with("/webapp") && webapp.feasible.is_empty(), "{webapp:?}");
    assert!(webapp.message.as_ref().unwrap().contains("untolerated taint"));
    assert_eq!(found.can_drain(), None);
    assert_eq!(tainted.explain(Subject::Node("worker-1")).unwrap().can_drain(), Some(true));
}

#[test]
fn a_sweep_is_that_of_the_command() {
    let cluster = shop().seed(2).load().unwrap();
    let zones = SweepOptions::new().each(Each::Zone).event(Event::Drain).seeds(2).remedies(false);
    let flags = "--each zone --event drain --seeds 2 --no-remedies --duration 10m";
    for (options, flags) in [(SweepOptions::new(), ""), (zones.duration(Duration::from_secs(600)), flags)] {
        let found = cluster.sweep(&options).unwrap();
        is_as(&format!("sweep -f examples/shop --seed 2 {flags}"), found.to_json(), &found);
    }

    // Three replicas on three nodes: any loss leaves two, and the third is made again.
    let web = Source::new().path(repository().join("examples/silent-node/web.yaml")).nodes(3).load().unwrap();
    let cases = web.sweep(&SweepOptions::new()).unwrap().cases();
    assert_eq!(cases.len(), 3);
    assert!(cases.iter().all(|case| case.verdict == Verdict::Degraded && case.workloads == ["default/Deployment/web"]));
}

#[test]
fn bad_input_is_an_error_and_doubtful_input_a_warning() {
    let cluster = shop().load().unwrap();
    let errors = [
        (Source::new().load().unwrap_err(), "there is no cluster"),
        (shop().path("no-such.yaml").load().unwrap_err(), "no-such.yaml"),
        (shop().set("podStartpu", "1s").load().unwrap_err(), "did you mean \"podStartup\"?"),
        (shop().selector("a in (").load().unwrap_err(), "a in ("),
        (cluster.simulate(&Faults::new().fail("wroker-1")).unwrap_err(), "did you mean \"worker-1\""),
        (cluster.explain(Subject::Pod("nobody")).unwrap_err(), "no pod is named"),
        (cluster.sweep(&SweepOptions::new().seeds(0)).unwrap_err(), "from 1 to 1000 seeds"),
    ];
    for (error, words) in errors {
        assert!(error.to_string().contains(words), "{error}");
    }
    let stray = Folder::with(&[("cut-off.yaml", "kind: [")]);
    assert!(shop().path(stray.path("")).load().unwrap().warnings().concat().contains("cut-off.yaml"));
}

/// Losing one of these would break callers.
const _: fn() = || {
    fn crosses_threads<T: Send + Sync + 'static>() {}
    crosses_threads::<(Source, Cluster, Faults, Simulation, Explanation, SweepOptions, Sweep, remuda::Error)>();
};
