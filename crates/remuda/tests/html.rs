//! `--html`, as Chromium shows it.

#[path = "html/browser.rs"]
mod browser;

use std::path::PathBuf;
use std::process::{Command, Output};

use browser::Browser;
use serde_json::{Value, json};
use tempfile::TempDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn remuda(args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_remuda")).args(args).current_dir(ROOT).output().unwrap()
}

struct Reader {
    browser: Browser,
    folder: TempDir,
}

impl Reader {
    fn new() -> Reader {
        Reader { browser: Browser::start(), folder: TempDir::new().unwrap() }
    }

    fn page(&self) -> PathBuf {
        self.folder.path().join("report.html")
    }

    fn file(&self, name: &str, content: &Value) -> String {
        let path = self.folder.path().join(name);
        std::fs::write(&path, content.to_string()).unwrap();
        path.display().to_string()
    }

    fn cluster(&self, items: impl IntoIterator<Item = Value>) -> String {
        self.file("cluster.json", &json!({"apiVersion": "v1", "kind": "List", "items": Value::from_iter(items)}))
    }

    /// Opens the report of a command, and holds its verdict to the one that was printed.
    fn read(&mut self, args: &[&str]) -> &mut Browser {
        let page = self.page();
        let output = remuda(&[args, &["--html", page.to_str().unwrap()]].concat());
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        self.browser.open(&page);
        let printed = String::from_utf8(output.stdout).unwrap();
        assert_eq!(self.browser.texts("body > :first-child h1"), [printed.lines().next().unwrap()]);
        &mut self.browser
    }
}

fn node(name: &str, zone: &str) -> Value {
    let labels = json!({"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": zone});
    let room = json!({"cpu": "4", "memory": "8Gi", "pods": "110"});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels},
        "status": {"capacity": room, "allocatable": room}})
}

/// One replica, which takes 5 s to start and would rather be on that node.
fn deployment(name: &str, node: &str) -> Value {
    let there = json!({"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}]});
    let wish = json!({"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": there}]});
    let pod = json!({"containers": [{"name": "app", "image": "app"}], "affinity": {"nodeAffinity": wish}});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": {
        "selector": {"matchLabels": {"app": node}}, "template": {"metadata": {"labels": {"app": node}}, "spec": pod}}})
}

fn three_nodes() -> [Value; 4] {
    [node("a-1", "a"), node("a-2", "a"), node("b-1", "b"), deployment("web", "b-1")]
}

#[test]
fn a_dead_node_is_drawn_to_scale_with_its_taints_and_the_downtime_by_cause() {
    let mut reader = Reader::new();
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

#[test]
fn a_lane_follows_each_thing_that_can_befall_its_node() {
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
    let mut reader = Reader::new();
    let cluster = reader.cluster(three_nodes());
    for (steps, states, taints) in cases {
        let scenario = reader.file("scenario.json", &scenario("steps", &steps));
        let page = reader.read(&["simulate", &scenario, "-f", &cluster]);
        assert_eq!(page.each("#nodes .rows > :first-child .state", "it.title"), states, "{steps}");
        assert_eq!(page.texts("#nodes .spells"), taints, "{steps}");
    }
}

fn scenario(name: &str, steps: &Value) -> Value {
    json!({"apiVersion": "remuda.dev/v1", "kind": "Scenario", "metadata": {"name": name}, "spec": {"steps": steps}})
}

#[test]
fn a_pool_shows_its_size_and_cost() {
    let mut reader = Reader::new();
    let page = reader.read(&["simulate", "conformance/worked/scale-down-forced-termination/scenario.yaml"]);
    assert_eq!(page.each("#pools .chart", "it.title"), ["Nodes: 2 at first, 1 at least, 2 at most, 1 at the end"]);
    // Two nodes for 1,220 s and one for 1,180 s more are 1.006 node hours, at $0.192 each.
    assert_eq!(page.texts("#pools .figures b"), ["$0.19, now $0.19 an hour"]);
}

#[test]
fn the_map_opens_each_case_by_pointer_keyboard_and_search() {
    let mut reader = Reader::new();
    let cluster = reader.cluster(three_nodes());
    let page = reader.read(&["sweep", "-f", &cluster]);
    assert_eq!(page.texts(".block > p b"), ["a", "b"]);
    assert_eq!(page.each(".cell", "it.ariaLabel"), ["a-1: safe", "a-2: safe", "b-1: outage"]);
    assert_eq!(page.texts(".case h3"), ["Losing b-1"], "the worst is open at first");
    assert_eq!(
        page.texts(".casualty .name, .casualty .quiet"),
        ["default/deploy/web", "50s to notice, 5m toleration, 5s to start"]
    );
    assert!(page.texts(".command")[0].starts_with("kubectl patch deployment web"));

    page.press("Tab", 9);
    page.press("Tab", 9);
    page.press("ArrowLeft", 37);
    assert_eq!(page.texts(".case h3, .casualty, :focus"), ["a-2", "Losing a-2"]);
    page.click(".cell");
    assert_eq!(page.texts(".case h3"), ["Losing a-1"]);
    page.click(".finding button");
    assert_eq!(page.texts(".case h3"), ["Losing b-1"]);
    page.type_into("#map input", "A-2");
    assert_eq!(page.texts(".case h3"), ["Losing a-2"]);
    page.type_into("#map input", "web");
    assert_eq!(page.texts(".cell:not(.dim), .case h3"), ["b-1", "Losing b-1"]);
    assert_eq!(page.complaints(), [""; 0]);

    let page = reader.read(&["sweep", "-f", &cluster, "--each", "zone", "--event", "drain"]);
    assert_eq!(page.texts(".cell, .case h3"), ["b", "a", "Draining b"]);
}

#[test]
fn names_stay_text() {
    const NAME: &str = r#"</script></title></noscript><img src=x onerror="document.title=1"><!--<script>'&amp;"#;
    let mut reader = Reader::new();
    let [host, zone, workload] = ["node", "zone", "web"].map(|kind| format!("{kind}{NAME}"));
    let mut items = [node(&host, &zone), node("spare\u{202e}", "b"), deployment(&workload, &host)];
    items[0]["spec"] = json!({"taints": [{"key": format!("taint{NAME}"), "effect": "PreferNoSchedule"}]});
    items[1]["spec"] = items[0]["spec"].clone();
    // Such names are refused in manifests, but an export is taken as it is.
    items.iter_mut().for_each(|item| item["metadata"]["resourceVersion"] = "1".into());
    let cluster = reader.cluster(items);
    let scenario = reader.file("scenario.json", &scenario(NAME, &json!([{"fail": {"node": host}}])));
    let cases: [(&[&str], &[&str]); 2] = [
        (
            &["simulate", &scenario],
            &["title", ".origin", "#workloads .name", "#nodes .name", ".zone", ".spells", ".event"],
        ),
        (&["sweep"], &[".block b", ".cell", ".case h3", ".casualty .name", ".finding .name", ".finding button"]),
    ];
    for (command, places) in cases {
        let page = reader.read(&[command, &["-f", &cluster]].concat());
        for place in places {
            assert!(page.texts(place).iter().any(|text| text.contains(NAME)), "{place}: {:?}", page.texts(place));
        }
        assert_eq!(page.each("img, script", "it.tagName"), ["SCRIPT", "SCRIPT"]);
        assert!(page.texts("main")[0].contains(r"spare\u{202e}"), "no name may turn the text round");
    }
    // Where scripts are off, as in some CI servers' viewers, the text report stands in.
    let path = reader.page();
    reader.browser.call("Emulation.setScriptExecutionDisabled", json!({"value": true}));
    reader.browser.open(&path);
    assert!(reader.browser.texts("noscript pre")[0].contains(&host));
    assert_eq!(reader.browser.texts("img, section"), [""; 0]);
}

#[test]
fn the_policy_lets_the_page_load_nothing() {
    let mut reader = Reader::new();
    let page = reader.read(&["simulate", "-f", "examples/shop"]);
    assert_eq!(page.eval("fetch('data:,').then(() => 'loaded', () => 'refused')"), "refused");
    assert!(page.complaints().concat().contains("default-src 'none'"));
}

/// The least contrast, as WCAG reckons it, between any text and what is behind it.
const LEAST_CONTRAST: &str = "{
  const light = color => color.match(/[\\d.]+/g).slice(0, 3).map(part => part / 255)
    .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
    .reduce((sum, part, at) => sum + part * [0.2126, 0.7152, 0.0722][at], 0.05);
  const behind = it => getComputedStyle(it).backgroundColor.match(/^rgb\\(.*/)?.[0] ?? behind(it.parentNode);
  const written = [...document.querySelectorAll('body *')].filter(it => it.innerText && it.checkVisibility());
  Math.min(...written.map(it => light(getComputedStyle(it).color) / light(behind(it))).map(by => Math.max(by, 1 / by)))
}";

#[test]
fn it_is_readable_in_light_and_dark_and_without_colour() {
    let mut reader = Reader::new();
    for command in [&["simulate", "--fail", "worker-1"][..], &["sweep"]] {
        let page = reader.read(&[command, &["-f", "examples/shop"]].concat());
        let papers = ["light", "dark"].map(|scheme| {
            page.call(
                "Emulation.setEmulatedMedia",
                json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
            );
            let contrast = page.eval(LEAST_CONTRAST);
            assert!(contrast.as_f64().unwrap() >= 4.5, "{command:?} in {scheme}: {contrast}");
            page.each("body", "getComputedStyle(it).backgroundColor")
        });
        assert_ne!(papers[0], papers[1]);
        assert_eq!(page.eval("document.documentElement.scrollWidth <= innerWidth"), true);
    }
    let patterns =
        reader.browser.each(".totals .sign", r"getComputedStyle(it).backgroundImage.replace(/rgba?\(.*?\)/g, '')");
    assert_eq!(patterns.iter().collect::<std::collections::BTreeSet<_>>().len(), 4, "{patterns:?}");
}

#[test]
fn five_thousand_nodes_are_folded_and_each_can_be_found() {
    let mut reader = Reader::new();
    let nodes = (0..5000).map(|at| node(&format!("n-{at}"), ["a", "b"][at % 2]));
    let cluster = reader.cluster(nodes.chain([deployment("web", "n-4321")]));
    let is_small = |reader: &Reader| reader.page().metadata().unwrap().len() < 1_000_000;

    let page = reader.read(&["simulate", "-f", &cluster, "--fail", "n-4321"]);
    assert_eq!(page.texts("#nodes .name")[0], "n-4321b");
    assert!(page.texts("#nodes .fold")[0].starts_with("Showing 16 of 5,000 nodes."));
    page.click("#nodes .fold button");
    assert_eq!(page.texts("#nodes .name").len(), 116);
    page.type_into("#nodes input", "n-4999");
    assert_eq!(page.texts("#nodes .name"), ["n-4999b"]);
    assert!(is_small(&reader));

    // A zone's dead nodes are tainted one at a time, so each of these 2,500 has a line of its own.
    let page = reader.read(&["simulate", "-f", &cluster, "--fail-zone", "a"]);
    assert!(page.texts("#events .fold")[0].contains("This file leaves out the last"));

    let page = reader.read(&["sweep", "-f", &cluster, "--no-remedies"]);
    assert_eq!(page.each(".cells", "it.childElementCount"), ["2500", "2500"]);
    assert_eq!(page.each(".cell.outage", "it.title"), ["n-4321: outage"]);
    page.click(".cell[title='n-4999: safe']");
    assert_eq!(page.texts(".case h3"), ["Losing n-4999"]);
    assert!(is_small(&reader));
}

#[test]
fn a_report_that_cannot_be_written_is_an_error() {
    let output = remuda(&["simulate", "-f", "examples/shop", "--html", "no/such/folder/report.html"]);
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write no/such/folder/report.html"));
}
