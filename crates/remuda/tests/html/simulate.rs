//! The page of `simulate`.

use serde_json::{Value, json};

use crate::{Reader, scenario, three_nodes};

/// They share a browser, which takes longer to start than they take to run.
#[test]
fn the_page_of_a_rehearsal() {
    let reader = &mut Reader::new();
    a_dead_node_is_drawn_to_scale_with_its_taints_and_the_downtime_by_cause(reader);
    a_lane_follows_each_thing_that_can_befall_its_node(reader);
    a_pool_shows_its_size_and_cost_over_time(reader);
    the_wanted_line_follows_scaling_and_an_unmet_expectation_leads(reader);
    it_names_its_origin_and_gives_no_length_to_never(reader);
}

fn a_dead_node_is_drawn_to_scale_with_its_taints_and_the_downtime_by_cause(reader: &mut Reader) {
    let mut items = three_nodes();
    items[1]["spec"] = json!({"taints": [{"key": "gpu", "effect": "NoSchedule"}]});
    let cluster = reader.cluster(items);
    let page = reader.read(&["simulate", "-f", &cluster, "--fail", "b-1"]);

    // Kubernetes notices after 50 s, the default toleration lasts 300 s, and the new pod starts in 5 s.
    assert_eq!(page.texts("#nodes .name"), ["b-1b", "a-1a", "a-2a"]);
    let states = page.each("#nodes .rows > :first-child .state", "it.title");
    assert_eq!(states, ["silent, not yet noticed from 0:00 to 0:50", "Unknown from 0:50"]);
    let taints = ["unreachable:NoSchedule from 0:50", "unreachable:NoExecute from 0:50", "gpu:NoSchedule from 0:00"];
    assert_eq!(page.texts("#nodes .spells"), taints);
    assert_eq!(page.texts("#workloads .figures b"), ["Down for 5m55s"]);
    assert_eq!(page.texts("#workloads .causes span"), ["50s to notice", "5m toleration", "5s to start"]);

    let minute = "document.querySelectorAll('#nodes .rows .tick')[1].offsetLeft";
    for (shape, edge, seconds) in
        [(".state.unknown", "Left", 50.0), (".mark.leaves", "Left", 350.0), (".gap", "Width", 355.0)]
    {
        let pixels = format!("parseFloat(getComputedStyle(it).{})", edge.to_lowercase());
        let drawn: f64 = page.each(&format!(".rows {shape}"), &format!("60 * {pixels} / {minute}"))[0].parse().unwrap();
        assert!((drawn / seconds - 1.0).abs() < 0.02, "{shape} is at {drawn} s");
    }
}

fn a_lane_follows_each_thing_that_can_befall_its_node(reader: &mut Reader) {
    let cases: [(Value, &[&str], &[&str]); 3] = [
        (
            json!([{"at": "10s", "fail": {"node": "a-1"}}, {"at": "30s", "recover": {"node": "a-1"}}]),
            &["Ready from 0:00 to 0:10", "silent, not yet noticed from 0:10 to 0:30", "Ready from 0:30"],
            &[],
        ),
        (
            json!([{"at": "10s", "taint": {"node": "a-1", "taint": "disk=bad:NoExecute"}},
                {"at": "70s", "taint": {"node": "a-1", "taint": "disk-"}}]),
            &["Ready from 0:00"],
            &["disk=bad:NoExecute from 0:10 to 1:10"],
        ),
        (json!([{"at": "20s", "delete": {"node": "a-1"}}]), &["Ready from 0:00 to 0:20"], &[]),
    ];
    let cluster = reader.cluster(three_nodes());
    for (steps, states, taints) in cases {
        let scenario = reader.file("scenario.json", &scenario("steps", &steps));
        let page = reader.read(&["simulate", &scenario, "-f", &cluster]);
        assert_eq!(page.each("#nodes .rows > :first-child .state", "it.title"), states, "{steps}");
        assert_eq!(page.texts("#nodes .spells"), taints, "{steps}");
    }
}

fn a_pool_shows_its_size_and_cost_over_time(reader: &mut Reader) {
    let page = reader.read(&["simulate", "conformance/worked/scale-down-forced-termination/scenario.yaml"]);
    // Two nodes for 1,220 s and one for 1,180 s more are 1.006 node hours, at $0.192 each.
    let nodes = "Nodes: 2 at first, 1 at least, 2 at most, 1 at the end";
    let cost = "Cost an hour: $0.38 at first, $0.19 at least, $0.38 at most, $0.19 at the end";
    assert_eq!(page.each("#pools .chart", "it.title"), [nodes, cost]);
    assert_eq!(page.texts("#pools .figures b"), ["$0.19, now $0.19 an hour"]);
    let lines = page.each("#pools path.line", "it.getAttribute('d')");
    assert_eq!(lines[0], lines[1], "the cost halves when the pool does");
    assert_eq!(page.each("#pools, #nodes", "it.id"), ["pools", "nodes"]);
}

fn the_wanted_line_follows_scaling_and_an_unmet_expectation_leads(reader: &mut Reader) {
    let cluster = reader.cluster(three_nodes());
    let scale = |at, replicas| json!({"at": at, "scale": {"workload": "deploy/web", "replicas": replicas}});
    let mut scaled = scenario("scaled", &json!([scale("21s", 10), scale("42s", 5)]));
    scaled["spec"]["duration"] = "100s".into();
    scaled["spec"]["expect"] = json!([{"noPending": true}, {"maxNodes": 2}]);
    let scaled = reader.file("scenario.json", &scaled);
    let page = reader.read_with_status(&["simulate", &scaled, "-f", &cluster], 1);
    // The axis is 1,000 wide for 105 s, and runs from 10 pods at 0 down to none at 100.
    assert_eq!(page.each("#workloads path.guide", "it.getAttribute('d')"), ["M0 90H0V90H200V0H400V50H1000"]);
    assert!(page.texts("h1:has(.outage)")[0].starts_with("1 of 2 expectations fails. "));

    // The terminal has only "9 pods are Ready".
    page.type_into("input", "default/Deployment/web");
    let ready =
        page.texts(".event span").into_iter().filter(|line| line.starts_with("web-") && line.ends_with("is Ready"));
    assert!(ready.count() > 3);
    page.reload();
    assert_eq!(page.each("input", "it.value"), ["default/Deployment/web"]);
    page.type_into("input", "nonesuch");
    assert_eq!(page.texts(".status, section:not([hidden]) .row"), ["Nothing matches “nonesuch”. "]);
}

fn it_names_its_origin_and_gives_no_length_to_never(reader: &mut Reader) {
    let mut items = three_nodes();
    items[3]["kind"] = "StatefulSet".into();
    let mut other = crate::deployment("other", "b-1");
    other["metadata"]["namespace"] = "kube-system".into();
    let cluster = reader.cluster(items.into_iter().chain([other]));
    let named = "https://me:hunter2@example.com/zone?token=hunter2";
    let zoned = reader.file("pool.json", &json!({"workloads": []}));
    let odd = reader.folder.path().join(named);
    std::fs::create_dir_all(odd.parent().unwrap()).unwrap();
    std::fs::rename(zoned, &odd).unwrap();
    let (folder, report) = (reader.folder.path().display().to_string(), reader.page());
    let settings = format!("{folder}/{named}");
    let page = reader.read(&["simulate", "-f", &cluster, "--fail", "b-1", "-n", "default", "--settings", &settings]);

    // By the end there are three pods, since the dead node's stay Terminating.
    let facts = [&cluster, "3 nodes and 2 pods at the start", "workloads in the namespace default"];
    assert_eq!(
        page.texts(".origin dd")[..5],
        [&facts[..], &["1970-01-02 00:00 UTC", env!("CARGO_PKG_VERSION")]].concat()
    );
    let words = shlex::split(&page.texts(".origin code")[0]).unwrap();
    assert_eq!(words[..6], ["remuda", "simulate", "-f", &cluster, "--fail", "b-1"]);
    assert!(!std::fs::read_to_string(report).unwrap().contains("hunter2"));

    assert_eq!(page.texts("#workloads .causes span"), ["50s to notice", "5m toleration", "then never back"]);
}
