//! `--html`, as Chromium shows it.

#[path = "html/browser.rs"]
mod browser;
#[path = "html/simulate.rs"]
mod simulate;
#[path = "html/sweep.rs"]
mod sweep;

use std::path::PathBuf;
use std::process::{Command, Output};

use browser::Browser;
use serde_json::{Value, json};
use tempfile::TempDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn remuda(args: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_remuda"));
    command.args(args).current_dir(ROOT).env_remove("KUBECONFIG").env("SOURCE_DATE_EPOCH", "86400").output().unwrap()
}

struct Reader {
    browser: Browser,
    folder: TempDir,
    /// By the last command.
    printed: String,
}

impl Reader {
    fn new() -> Reader {
        Reader { browser: Browser::start(), folder: TempDir::new().unwrap(), printed: String::new() }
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
        self.read_with_status(args, 0)
    }

    fn read_with_status(&mut self, args: &[&str], status: i32) -> &mut Browser {
        let page = self.page();
        let output = remuda(&[args, &["--html", page.to_str().unwrap()]].concat());
        assert_eq!(output.status.code(), Some(status), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        self.browser.open(&page);
        self.printed = String::from_utf8(output.stdout).unwrap();
        assert_eq!(self.browser.texts("body > :first-child h1"), [self.printed.lines().next().unwrap()]);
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
    let app = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "x");
    let pod = json!({"containers": [{"name": "app", "image": "app"}], "affinity": {"nodeAffinity": wish}});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": {
        "selector": {"matchLabels": {"app": app}}, "template": {"metadata": {"labels": {"app": app}}, "spec": pod}}})
}

fn three_nodes() -> [Value; 4] {
    [node("a-1", "a"), node("a-2", "a"), node("b-1", "b"), deployment("web", "b-1")]
}

fn scenario(name: &str, steps: &Value) -> Value {
    json!({"apiVersion": "remuda.dev/v1", "kind": "Scenario", "metadata": {"name": name}, "spec": {"steps": steps}})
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
            &["title", ".title", "#workloads .name", "#nodes .name", ".zone", ".spells", ".event"],
        ),
        (&["sweep"], &[".block b", ".cell", ".case h3", ".casualty .name", ".finding .name", ".finding .under a"]),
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
fn it_is_readable_in_light_and_dark_and_without_colour_or_network() {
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

    // Its policy lets it load nothing.
    assert_eq!(reader.browser.eval("fetch('data:,').then(() => 'loaded', () => 'refused')"), "refused");
    assert!(reader.browser.complaints().concat().contains("default-src 'none'"));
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
    assert_eq!(page.each("#nodes .rows > :nth-child(17)", "it === document.activeElement"), ["true"]);
    page.type_into("input", "n-4999");
    assert_eq!(page.texts("#nodes .name"), ["n-4999b"]);
    assert!(is_small(&reader));

    // A zone's dead nodes are tainted one at a time, so each of these 2,500 has a line of its own.
    let page = reader.read(&["simulate", "-f", &cluster, "--fail-zone", "a"]);
    assert!(page.texts("#events .fold")[0].contains("This file leaves out the last"));
    page.type_into("input", "n-998");
    assert!(page.texts(".event span").contains(&"n-998 turns Unknown".into()), "it was one of 2,500 in a line");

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
