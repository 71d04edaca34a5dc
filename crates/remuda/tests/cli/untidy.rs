//! Every file that a command reads, as people have it; and what becomes of the output.

use std::io::Write;
use std::net::TcpListener;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::manifests::{deployment, hostile_cluster, nodes};
use crate::run::{Folder, Run};

const POOL: &str = "---\napiVersion: multicloud.cluster.gke.io/v1\nkind: AWSNodePool\nmetadata: {name: spare}\n\
                    spec: {instanceType: m5.large, minNodeCount: 1, maxNodeCount: 1}\n";
const SCENARIO: &str = "apiVersion: remuda.dev/v1\nkind: Scenario\nspec:\n  steps:\n  - {at: 90s, fail: {node: a1}}\n";
const SIMULATE: &str = "simulate scenario -f cluster --settings settings --instance-types prices -o json";
const SWEEP: &str = "sweep -f cluster --no-remedies -o json";

pub(crate) fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn clean_files() -> Folder {
    let folder = Folder::with(&[
        ("cluster", &(nodes(&["a1", "b1"]) + &deployment("web", 3, "") + POOL)),
        ("scenario", SCENARIO),
        ("settings", "nodeMonitorGracePeriod: 20s\n"),
        ("prices", "instance_type,usd_per_hour\nm5.large,0.5\n"),
    ]);
    folder.write("baseline", folder.remuda(SWEEP).exits(0).out);
    folder
}

#[test]
fn every_kind_of_file_may_come_in_any_encoding() {
    let savings: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{feff}{}", text.trim_end()).into(),
        |text| format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\x1b[0m{text}").replace('\n', "\r").into(),
        |text| gzip(text),
    ];
    let (clean, untidy) = (clean_files(), Folder::with(&[]));
    let lines = [SIMULATE.to_owned(), format!("{SWEEP} --baseline baseline")];
    let expected = lines.each_ref().map(|line| clean.remuda(line).json());
    for (case, save) in savings.iter().enumerate() {
        for name in ["cluster", "scenario", "settings", "prices", "baseline"] {
            untidy.write(name, save(&clean.read(name)));
        }
        assert_eq!(lines.each_ref().map(|line| untidy.remuda(line).json()), expected, "case {case}");
    }
}

#[test]
fn a_wrong_file_is_named_with_its_cause() {
    let cases = [
        ("settings", String::new(), "settings is empty"),
        ("settings", "# nothing yet\n---\n".into(), "settings is empty"),
        ("settings", SCENARIO.into(), "a scenario is given without a flag"),
        ("settings", "podStartup: 1s\npodStartup: 2s\n".into(), "podStartup is given twice\n --> settings:2:1"),
        ("settings", "podStartup: 40\n".into(), "as in 40s"),
        ("settings", "podStartup: ${WAIT}\n".into(), "unrendered template"),
        ("scenario", format!("{SCENARIO}  steps: []\n"), "spec.steps is given twice\n --> scenario:6:3"),
        ("scenario", SCENARIO.replace("a1", "'${NODE}'"), "unrendered template"),
        ("scenario", SCENARIO[..SCENARIO.len() - 4].into(), "cut off"),
        ("prices", "instance_type,usd_per_hour\nm5.large,free\n".into(), "prices: line 2"),
        ("baseline", "{\"findings\": [".into(), "cut off"),
        ("baseline", "Losing each of 2 nodes in turn".into(), "not JSON"),
        ("baseline", "{\"timeline\": []}".into(), "not the result of a sweep"),
    ];
    let folder = clean_files();
    for (name, text, cause) in cases {
        let clean = folder.read(name);
        folder.write(name, text);
        let line = if name == "baseline" { format!("{SWEEP} --baseline baseline") } else { SIMULATE.to_owned() };
        folder.remuda(&line).exits(2).complains(&[cause]);
        folder.write(name, clean);
    }
}

#[test]
fn no_output_holds_a_character_that_steers_a_terminal() {
    const STEERING: [char; 6] = ['\u{7}', '\u{7f}', '\u{9b}', '\u{202e}', '\u{2028}', '\u{ffff}'];
    let cluster = hostile_cluster().replace(r"\e[2J", r"\x7f\x9b\u202e\u2028\uffff2J");
    let folder = Folder::with(&[("cluster.yaml", &cluster), ("more/\u{9b}\u{202e}2J\u{7}.yaml", "a: [\u{9b}\u{202e}")]);
    let lines = [
        "simulate -v --html page --fail b1",
        "simulate -o json",
        "explain pod/web-1",
        "explain pod/web-1 -o json",
        "sweep -v --junit tests --html map",
        "sweep -o json",
        "sweep -o markdown",
    ];
    let runs = lines.map(|line| folder.remuda(&format!("{line} -f cluster.yaml -f more")).exits(0));
    let files = ["page", "tests", "map"].map(|name| folder.read(name));
    for (case, said) in runs.iter().flat_map(|run| [&run.out, &run.err]).chain(&files).enumerate() {
        assert!(said.contains("2J"), "case {case} does not show the name:\n{said}");
        assert!(!said.contains(STEERING), "case {case}: {:?}", said.lines().find(|line| line.contains(STEERING)));
    }
    assert!(serde_json::from_str::<serde_json::Value>(&runs[3].out).unwrap().to_string().contains('\u{202e}'));
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let folder = clean_files();
    let cases = [
        ("--help", 0),
        ("--version", 0),
        ("--wrong", 2),
        ("crds", 0),
        ("schema scenario", 0),
        ("completions bash", 0),
        ("simulate -f missing", 2),
        ("simulate -f cluster --drain a1 --html /dev/stdout --junit /dev/stderr", 0),
        ("explain node/a1 -f cluster", 0),
        ("explain --pending -f cluster -o json", 0),
        ("sweep -f cluster --no-remedies -o markdown --fail-on degraded", 1),
    ];
    for (line, status) in cases {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        assert_eq!(Run::of(folder.command(line).stdout(closed()).stderr(closed())).status, Some(status), "{line}");
    }
}

#[test]
fn ctrl_c_during_a_snapshot_leaves_the_old_file_and_no_other() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let kubeconfig = format!(
        "{{current-context: a, contexts: [{{name: a, context: {{cluster: a, user: a}}}}], users: [{{name: a, user: {{}}}}],
          clusters: [{{name: a, cluster: {{server: 'http://{}'}}}}]}}",
        server.local_addr().unwrap()
    );
    let folder = Folder::with(&[("kubeconfig", &kubeconfig), ("out/saved.json", "old")]);
    let snapshot = folder.command("snapshot out/saved.json --kubeconfig kubeconfig");
    // Tests that a shell runs in the background would hand on a SIGINT that is ignored.
    let mut command = std::process::Command::new("env");
    command.arg("--default-signal=INT").arg(snapshot.get_program()).args(snapshot.get_args());
    let mut child = command.current_dir(folder.path("")).env_clear().env("HOME", folder.path("")).spawn().unwrap();
    server.set_nonblocking(true).unwrap();
    let _unanswered = loop {
        assert_eq!(child.try_wait().unwrap(), None, "it ended before it asked for anything");
        match server.accept() {
            Ok(connection) => break connection,
            Err(_) => std::thread::sleep(std::time::Duration::from_millis(10)),
        }
    };
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), None, "the signal did not end it");
    assert_eq!((folder.path("out").read_dir().unwrap().count(), folder.read("out/saved.json")), (1, "old".to_owned()));
}
