//! `sweep`, as a judge of each failure and as a gate.

use std::collections::BTreeMap;

use quick_xml::Reader;
use quick_xml::events::Event;
use serde_json::{Value, json};

use crate::manifests::{budget, deployment, hostile_cluster, nodes, scenario};
use crate::run::{Folder, column, items, matching, one, remuda};

/// The figures of each workload that suffers, by name.
fn figures<'a>(workloads: impl Iterator<Item = &'a Value>) -> BTreeMap<String, [Value; 3]> {
    let row = |workload: &Value| ["minServing", "downSeconds", "recoveredAfter"].map(|field| workload[field].clone());
    workloads.map(|workload| (workload["workload"].to_string(), row(workload))).collect()
}

#[test]
fn each_case_is_what_simulate_gives_for_that_failure() {
    let shop = "-f examples/shop";
    let pools = "-f examples/lost-zone/cluster.yaml -f examples/shop/data.yaml -f examples/shop/platform.yaml \
                 --set scaleDownEnabled=false --pool zone-a=3:4 --pool zone-b=3:4 --pool zone-c=3:4";
    let folder = Folder::with(&[]);
    for (each, cluster, targets) in [("node", shop, 6), ("zone", shop, 3), ("pool", pools, 3)] {
        for event in ["fail", "terminate", "drain"] {
            let sweep = remuda(&format!("sweep {cluster} --each {each} --event {event} --no-remedies -o json")).json();
            assert_eq!(items(&sweep["cases"]).len(), targets);
            for case in items(&sweep["cases"]) {
                let step = format!("{{{event}: {{{each}: {}}}}}", case["target"]);
                folder.write("case.yaml", scenario(&format!("steps: [{step}]")));
                let outcome = remuda(&format!("simulate {} {cluster} -o json", folder.path("case.yaml").display()));
                assert_agree(case, &outcome.json(), &step);
            }
        }
    }
}

fn assert_agree(case: &Value, outcome: &Value, step: &str) {
    let blockers: Vec<&Value> =
        items(&outcome["drains"]).iter().flat_map(|drain| column(&drain["blockers"], "workload")).collect();
    let suffers = |workload: &&Value| {
        let name = &workload["workload"];
        (workload["harm"].is_object() || blockers.contains(&name)) && !name.to_string().contains("/DaemonSet/")
    };
    let wanted = figures(items(&outcome["workloads"]).iter().filter(suffers));
    assert!(!wanted.is_empty(), "{step} tests nothing");
    assert_eq!(figures(items(&case["workloads"]).iter()), wanted, "{step}");
    let broken: Vec<&Value> = case["brokenBudgets"].as_array().into_iter().flatten().collect();
    let wanted = column(&outcome["brokenBudgets"], "budget");
    assert!(broken.len() == wanted.len() && wanted.iter().all(|budget| broken.contains(budget)), "{step}");
}

#[test]
fn seeds_count_the_placements_that_have_a_finding() {
    // The budget breaks only if both pods are in one zone, which is a matter of lot.
    let of_both = budget("web", "minAvailable: 1").replace("matchLabels: {app: web}", "");
    let cluster = nodes(&["a1", "a2", "b1", "b2"]) + &deployment("web", 1, "") + &deployment("api", 1, "") + &of_both;
    let folder = Folder::with(&[("cluster.yaml", &cluster)]);
    let sweep = |flags: &str| folder.remuda(&format!("sweep -f cluster.yaml --each zone -o json {flags}")).json();
    let mut counts: BTreeMap<String, u64> = BTreeMap::new();
    for seed in 3..9 {
        let found = sweep(&format!("--seed {seed}"));
        column(&found["findings"], "id").iter().for_each(|id| *counts.entry(id.to_string()).or_default() += 1);
    }
    let together = sweep("--seed 3 --seeds 6");
    let counted = |finding: &Value| (finding["id"].to_string(), finding["seeds"].as_u64().unwrap());
    assert_eq!(items(&together["findings"]).iter().map(counted).collect::<BTreeMap<_, _>>(), counts);
    assert!(counts.values().any(|count| *count < 6), "every placement is alike: {counts:?}");
    folder.remuda("sweep -f cluster.yaml --seeds 6").exits(0).says(&["in 6 of 6 placements"]);
}

#[test]
fn fail_on_is_a_gate_at_that_verdict_or_worse() {
    let web = |replicas| nodes(&["a1", "b1"]) + &deployment("web", replicas, "");
    let cases = [
        ("safe", web(0), "fail", [2, 2, 2]),
        ("degraded", web(2), "fail", [1, 0, 0]),
        ("stuck", web(2) + &budget("web", "maxUnavailable: 0"), "drain", [1, 1, 0]),
        ("outage", web(1), "fail", [1, 1, 1]),
    ];
    for (worst, cluster, event, statuses) in cases {
        let folder = Folder::with(&[("cluster.yaml", &cluster)]);
        let sweep = format!("sweep -f cluster.yaml --event {event}");
        assert_eq!(folder.remuda(&format!("{sweep} -o json")).json()["cases"][0]["verdict"], worst);
        for (gate, status) in ["degraded", "stuck", "outage"].into_iter().zip(statuses) {
            folder.remuda(&format!("{sweep} --fail-on {gate}")).exits(status);
        }
    }
}

#[test]
fn a_baseline_fails_only_on_new_findings() {
    let cluster = nodes(&["a1", "b1", "c1"]) + &deployment("web", 1, "");
    let folder = Folder::with(&[("cluster.yaml", &cluster), ("more.yaml", &deployment("cart", 1, ""))]);
    folder.write("known.json", folder.remuda("sweep -f cluster.yaml -o json").exits(0).out);
    let gate = "sweep -f cluster.yaml --fail-on outage --baseline known.json";
    for seed in 0..4 {
        folder.remuda(&format!("{gate} --seed {seed}")).exits(0).says(&["(in the baseline)"]);
    }
    let worse = folder.remuda(&format!("{gate} -f more.yaml -o json")).exits(1).complains(&["1 new or worse finding"]);
    let findings = serde_json::from_str::<Value>(&worse.out).unwrap()["findings"].take();
    assert_eq!(one(&findings, json!({"known": false}))["workload"], "default/Deployment/cart");
    assert_eq!(column(&matching(&findings, json!({"known": true})), "workload"), ["default/Deployment/web"]);
    folder.remuda("sweep -f cluster.yaml --baseline more.yaml").exits(2).complains(&["as a baseline"]);
}

#[test]
fn names_stay_text_in_junit() {
    let folder = Folder::with(&[("cluster.yaml", &hostile_cluster())]);
    folder.remuda("sweep -f cluster.yaml --junit sweep.xml").exits(0);
    let xml = folder.read("sweep.xml");
    assert!(xml.chars().all(|c| c == '\n' || !c.is_control()), "{xml:?}");
    let (mut reader, mut elements, mut names) = (Reader::from_str(&xml), Vec::new(), String::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(element) | Event::Empty(element) => {
                elements.push(String::from_utf8_lossy(element.name().as_ref()).into_owned());
                let values = element.attributes().map(|attribute| attribute.unwrap().unescape_value().unwrap());
                names.extend(values);
            }
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(elements, ["testsuites", "testsuite", "testcase", "failure", "testcase", "testcase", "failure"]);
    assert!(names.contains("<b>|@team") && names.contains("]]><i>&'`|"), "{names}");
}

#[test]
fn names_stay_text_in_markdown() {
    let folder = Folder::with(&[("cluster.yaml", &hostile_cluster())]);
    let page = folder.remuda("sweep -f cluster.yaml -o markdown").exits(0).says(&[r"\<b\>\|\@team", r"\[l\](u)"]).out;
    let prose = page.split("```").step_by(2).collect::<String>().replace("<br>", " ");
    let mut unescaped = String::new();
    let mut characters = prose.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            _ => unescaped.push(character),
        }
    }
    assert!(!unescaped.contains(['<', '[', '@', '`']), "{page}");
    let rows: Vec<&str> = unescaped.lines().filter(|line| line.starts_with('|')).collect();
    assert!(rows.len() >= 3 && rows.iter().all(|row| row.matches('|').count() == 6), "{page}");
}
