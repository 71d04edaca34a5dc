//! The page of `sweep`.

use serde_json::{Value, json};

use crate::{Reader, deployment, node, remuda, three_nodes};

/// They share a browser, which takes longer to start than they take to run.
#[test]
fn the_page_of_a_sweep() {
    let reader = &mut Reader::new();
    the_map_opens_each_case_by_pointer_and_keyboard(reader);
    a_case_leads_to_its_finding_with_commands_for_its_own_node(reader);
    findings_read_as_in_the_terminal_and_a_hung_drain_counts_as_one(reader);
    let cluster = reader.cluster(crowd());
    reader.read(&["sweep", "-f", &cluster]);
    one_search_finds_workloads_nodes_and_zones(reader);
    a_view_survives_back_and_reload(reader);
    paper_has_every_outage_and_command(reader);
    a_phone_shows_the_case_that_is_tapped(reader);
}

/// `app-25` is the last of ten on `n-2`, and `app-252` is alone on `n-25`. `app-1` has no pods.
fn crowd() -> Vec<Value> {
    let nodes = (0..30).map(|at| node(&format!("n-{at}"), ["east", "west"][at % 2]));
    let others = (10..19).map(|at| deployment(&format!("app-{at}"), "n-2"));
    let mut idle = deployment("app-1", "n-1");
    idle["spec"]["replicas"] = 0.into();
    nodes.chain(others).chain([idle]).chain([deployment("app-25", "n-2"), deployment("app-252", "n-25")]).collect()
}

fn the_map_opens_each_case_by_pointer_and_keyboard(reader: &mut Reader) {
    let cluster = reader.cluster(three_nodes());
    let page = reader.read(&["sweep", "-f", &cluster]);
    assert_eq!(page.texts(".block > p b"), ["a", "b"]);
    assert_eq!(page.each(".cell", "it.ariaLabel"), ["a-1: safe", "a-2: safe", "b-1: outage"]);
    assert_eq!(page.texts(".case h3"), ["Losing b-1"], "the worst is open at first");
    let casualty = page.texts(".casualty .name > span, .casualty > .quiet");
    assert_eq!(casualty, ["default/deploy/web", "50s to notice, 5m toleration, 5s to start"]);

    // The command's Copy button, the search and then the map.
    (0..3).for_each(|_| page.press("Tab", 9));
    page.press("ArrowLeft", 37);
    assert_eq!(page.texts(".case h3, .casualty, :focus"), ["a-2", "Losing a-2"]);
    page.click(".cell");
    assert_eq!(page.texts(".case h3"), ["Losing a-1"]);
    page.click(".finding .under a");
    assert_eq!(page.texts(".case h3"), ["Losing b-1"]);
    assert_eq!(page.complaints(), [""; 0]);

    let page = reader.read(&["sweep", "-f", &cluster, "--each", "zone", "--event", "drain"]);
    assert_eq!(page.texts(".cell, .case h3"), ["b", "a", "Draining b"]);
    page.type_into("input", "a-2");
    assert_eq!(page.texts(".cell:not(.dim), .case h3"), ["a", "Draining a"]);
}

fn a_case_leads_to_its_finding_with_commands_for_its_own_node(reader: &mut Reader) {
    let mut items = three_nodes();
    items[3]["kind"] = "StatefulSet".into();
    items[3]["spec"]["replicas"] = 3.into();
    let apart = json!({"labelSelector": {"matchLabels": {"app": "web"}}, "topologyKey": "kubernetes.io/hostname"});
    items[3]["spec"]["template"]["spec"]["affinity"] =
        json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}});
    let cluster = reader.cluster(items.into_iter().chain([node("b-2", "b")]));
    let page = reader.read(&["sweep", "--set", "podStartup=7s", "-f", &cluster, "--seeds", "1"]);
    let stuck = page.texts(".cell.stuck");
    assert_eq!(stuck.len(), 3);
    for name in &stuck {
        page.click(&format!(".cell[title^='{name}']"));
        let taints = |commands: Vec<String>| Vec::from_iter(commands.into_iter().filter(|it| it.contains("taint")));
        let of_case = taints(page.texts(".casualty code"));
        assert!(of_case.len() == 1 && of_case[0].contains(name), "{name}: {of_case:?}");
        page.click(".casualty .name a");
        assert_eq!(taints(page.texts(".finding:focus code")), of_case);
    }

    // What is copied is the command that plays the case.
    page.click(&format!(".cell[title^='{}']", stuck[1]));
    page.eval("document.querySelector('.cell[aria-pressed=true]').focus()");
    page.press("Tab", 9);
    page.press("Enter", 13);
    let words = shlex::split(&page.clipboard()).unwrap();
    let expected = ["simulate", "--set", "podStartup=7s", "-f", &cluster, "--fail", &stuck[1], "--seed", "0"];
    assert_eq!(words[1..], expected);
    assert!(remuda(&expected).stdout.starts_with(format!("Losing {}", stuck[1]).as_bytes()));
}

fn findings_read_as_in_the_terminal_and_a_hung_drain_counts_as_one(reader: &mut Reader) {
    let budget = json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "held"},
        "spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "held"}}}});
    let cluster = reader.cluster(three_nodes().into_iter().chain([deployment("held", "b-1"), budget]));
    let page = reader.read(&["sweep", "-f", &cluster, "--event", "drain"]);
    assert_eq!(page.each(".cell:has(.stuck)", "it.title"), ["b-1: outage, and the drain hangs"]);
    assert_eq!(page.texts(".totals b"), ["1", "1", "0", "2"]);

    let page = reader.read(&["sweep", "-f", "examples/shop", "--verbose"]);
    let parts = "section:has(.finding) h2, .finding .own, .finding .advice > :first-child";
    let shown = page.each(parts, "it.textContent.replace(/Copy|\\s/g, '')");
    let printed = reader.printed.replace([' ', '\n', '`'], "");
    assert!(shown.len() > 10, "{shown:?}");
    let mut rest = &printed[..];
    for words in &shown {
        rest = rest.split_once(words).unwrap_or_else(|| panic!("{words} is not next in:\n{}", reader.printed)).1;
    }
}

fn one_search_finds_workloads_nodes_and_zones(reader: &mut Reader) {
    let page = &mut reader.browser;
    for (query, cases, first) in [
        ("app-25", &["n-2"][..], "default/deploy/app-25"),
        ("default/Deployment/app-25", &["n-2"], "default/deploy/app-25"),
        ("APP-252", &["n-25"], "default/deploy/app-252"),
        ("app-25*", &["n-2", "n-25"], "default/deploy/app-25"),
        ("n-25", &["n-25"], "default/deploy/app-252"),
    ] {
        page.type_into("input", query);
        assert_eq!(page.texts(".cell:not(.dim)"), cases, "{query}");
        assert_eq!(page.texts(".casualty .name > span")[0], first, "{query}");
        assert!(page.texts(".finding").concat().contains(first), "{query}");
    }
    page.type_into("input", "west");
    assert_eq!(page.texts(".cell:not(.dim)").len(), 15);
    page.type_into("input", "n-3");
    assert_eq!(page.texts(".case h3, .finding"), ["Losing n-3"]);
    page.type_into("input", "app-1");
    assert!(page.texts(".status")[0].starts_with("No case has a finding for default/deploy/app-1."));
    page.type_into("input", "nonesuch");
    assert!(page.texts(".status")[0].starts_with("Nothing matches “nonesuch”."));
    assert_eq!(page.texts(".cell:not(.dim), .case h3, .finding"), [""; 0]);
}

fn a_view_survives_back_and_reload(reader: &mut Reader) {
    let (path, page) = (reader.page(), &mut reader.browser);
    let view = "input, .case h3";
    let shown = "it.value ?? it.textContent";
    page.type_into("input", "west");
    page.click(".cell[title^='n-7:']");
    page.click(".cell[title^='n-9:']");
    page.eval("new Promise(done => { addEventListener('popstate', () => done()); history.back() })");
    assert_eq!(page.each(view, shown), ["west", "Losing n-7"]);
    assert_eq!(page.eval("location.hash"), "#q=west&case=n-7");
    page.reload();
    assert_eq!(page.each(view, shown), ["west", "Losing n-7"]);

    page.eval("location.hash = 'case=gone'");
    page.reload();
    assert_eq!(page.texts(".stale"), ["This report has no case “gone”."]);
    page.open(&path);
}

fn paper_has_every_outage_and_command(reader: &mut Reader) {
    let page = &mut reader.browser;
    let before = page.texts("main");
    page.call("Emulation.setEmulatedMedia", json!({"media": "print"}));
    page.eval("addEventListener('beforeprint', () => window.printed = document.body.innerText)");
    page.call("Page.printToPDF", json!({}));
    page.call("Emulation.setEmulatedMedia", json!({"media": ""}));
    let printed = page.eval("printed");
    let printed = printed.as_str().unwrap();
    for app in (10..19).chain([25, 252]) {
        assert!(printed.contains(&format!("default/deploy/app-{app}")), "app-{app}: {printed}");
        assert!(printed.contains(&format!("kubectl patch deployment app-{app} ")), "app-{app}: {printed}");
    }
    assert!(!printed.contains("Copy"));
    assert_eq!(page.texts("main"), before, "the screen is as it was");
}

fn a_phone_shows_the_case_that_is_tapped(reader: &mut Reader) {
    let page = &mut reader.browser;
    let phone = json!({"width": 390, "height": 700, "deviceScaleFactor": 1, "mobile": true});
    page.call("Emulation.setDeviceMetricsOverride", phone);
    page.eval("scrollTo(0, 0)");
    page.click(".cell[title^='n-2:']");
    let is_seen =
        "it.contains(document.elementFromPoint(it.getBoundingClientRect().x + 5, it.getBoundingClientRect().y + 5))";
    assert_eq!(page.each(".case h3", is_seen), ["true"]);
    assert_eq!(page.eval("document.documentElement.scrollWidth"), 390);
}
