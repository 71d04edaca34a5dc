//! A sweep's findings, as each format hands them on.

use serde_json::json;

use crate::manifests::{budget, deployment, nodes};
use crate::run::{Folder, column, items, one};

fn small(name: &str, team: &str) -> String {
    let owned = format!("default, annotations: {{remuda.dev/team: {team}}},");
    deployment(name, 1, "").replace("cpu: '1'", "cpu: 100m").replace("default,", &owned)
}

fn shop() -> Folder {
    let cart = small("cart", "checkout").replacen("---\n", "---\n# Source: shop/templates/cart.yaml\n", 1);
    let db = small("db", "data").replace("image: app", "image: postgres");
    Folder::with(&[
        ("nodes.yaml", &nodes(&["a1", "b1", "c1"])),
        ("my apps.yaml", &(cart + &small("pay", "checkout") + &db)),
    ])
}

#[test]
fn workloads_with_one_cause_and_one_fix_are_one_entry_and_each_owner_has_a_section() {
    let folder = shop();
    let text = folder.remuda("sweep -f .").exits(0).out;
    assert_eq!((text.matches("run 2 replicas").count(), text.matches("kubectl patch").count()), (1, 2), "{text}");
    assert!(
        text.contains("my apps.yaml:3 (template shop/templates/cart.yaml)") && text.contains("  replicas: 2"),
        "{text}"
    );
    let text = folder.remuda("sweep -f . --group-by team").says(&["Team checkout (2)", "Team data (1)"]).out;
    let checkout = text.split("\n\n").find(|section| section.starts_with("Team checkout")).unwrap();
    assert!(checkout.contains("deploy/pay") && !checkout.contains("deploy/db"), "{text}");
}

#[test]
fn every_format_gives_a_finding_the_same_labels() {
    let folder = shop();
    let text = folder.remuda("sweep -f . --junit sweep.junit").out;
    let (markdown, sarif) = (folder.remuda("sweep -f . -o markdown").out, folder.remuda("sweep -f . -o sarif").out);
    for (label, words) in [("fix", "run 2 replicas"), ("decide", "it keeps data")] {
        assert!(
            text.contains(&format!("{label:5} {words}")) && markdown.contains(&format!("**{label}** {words}")),
            "{label}"
        );
        assert!(
            [&folder.read("sweep.junit"), &sarif].iter().all(|it| it.contains(&format!("{label}: {words}"))),
            "{label}"
        );
    }
}

#[test]
fn sarif_puts_a_finding_on_its_line_or_in_its_template() {
    let folder = shop();
    folder.write("accept.conf", "accept: [{id: '*/cart', reason: soon gone}]");
    let of_cart = |run: crate::run::Run| {
        let log = run.json();
        assert_eq!(column(&log["runs"][0]["tool"]["driver"]["rules"], "id"), ["outage"]);
        one(
            &log["runs"][0]["results"],
            json!({"partialFingerprints": {"finding/v1": "outage:default/Deployment/cart"}}),
        )
    };
    let place = |uri: &str, line: u32| json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line}});
    let result = of_cart(folder.remuda("sweep -f . -o sarif --settings accept.conf"));
    assert_eq!(result["locations"][0]["physicalLocation"], place("my%20apps.yaml", 3));
    assert_eq!(result["suppressions"][0]["justification"], "soon gone");
    let result = of_cart(folder.remuda_reading("my apps.yaml", "sweep -f - -f nodes.yaml -o sarif"));
    assert_eq!(result["locations"][0]["physicalLocation"], place("shop/templates/cart.yaml", 1));
}

#[test]
fn a_baseline_tells_what_is_new_and_what_is_fixed() {
    let folder = Folder::with(&[("nodes.yaml", &nodes(&["a1", "b1", "c1"]))]);
    let apps = |web, api| folder.write("apps.yaml", deployment("web", web, "") + &deployment("api", api, ""));
    let sweep = |flags: &str| folder.remuda(&format!("sweep -f nodes.yaml -f apps.yaml --no-remedies {flags}"));
    apps(1, 2);
    folder.write("known.json", sweep("-o json").out);
    apps(2, 1);
    sweep("--baseline known.json")
        .exits(1)
        .says(&["1 new, 0 worse and 1 fixed", "fixed   outage:default/Deployment/web"]);
    let found: serde_json::Value = serde_json::from_str(&sweep("--baseline known.json -o json").exits(1).out).unwrap();
    assert_eq!(column(&found["findings"], "change"), ["new", "better"]);
    let narrowed = sweep("--baseline known.json -o json -l app=web").json();
    assert!(items(&narrowed["fixed"]).is_empty(), "what was not looked at is not fixed");
}

#[test]
fn a_drain_that_hangs_is_counted_though_its_node_also_causes_an_outage() {
    let on_a1 = |name| deployment(name, 1, "nodeSelector: {kubernetes.io/hostname: a1}");
    let cluster = nodes(&["a1", "b1"]) + &on_a1("web") + &on_a1("held") + &budget("held", "minAvailable: 1");
    let run = Folder::with(&[("cluster.yaml", &cluster)]).remuda("sweep -f cluster.yaml --event drain --no-remedies");
    run.says(&["1 hangs (1 with an outage too), 1 causes an outage, 1 is safe"]);
}

#[test]
fn an_acceptance_that_cannot_be_understood_is_refused() {
    let folder = shop();
    for (entry, complaint) in [
        ("{id: a}", "needs its reason"),
        ("{id: a, reason: b, until: 1.3.2027}", "year-month-day"),
        ("{id: a, reason: b, untill: 2027-03-01}", "did you mean \"until\""),
    ] {
        folder.write("accept.conf", format!("accept: [{entry}]"));
        folder.remuda("sweep -f . --settings accept.conf").exits(2).complains(&[complaint]);
    }
}

#[test]
fn an_entry_for_several_nodes_shows_the_taint_of_only_one() {
    let stores = ["db", "queue"]
        .map(|name| deployment(name, 1, "").replace("Deployment", "StatefulSet").replace("app,", "mysql,"));
    let claimed = stores.concat().replace(
        "  replicas:",
        "  volumeClaimTemplates: [{metadata: {name: data}, \
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]\n  replicas:",
    );
    let run = Folder::with(&[("apps.yaml", &claimed)]).remuda("sweep -f apps.yaml --nodes 4 --zones 1");
    let text = run.says(&["default/sts/db and default/sts/queue  on losing the node that each is on"]).out;
    assert_eq!(text.matches("kubectl taint").count(), 1, "pasting both would taint a node that works: {text}");
}
