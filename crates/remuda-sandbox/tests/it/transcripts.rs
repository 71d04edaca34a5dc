//! Commands, and what a real kube-apiserver made them print.
//!
//! To record the answers to new commands, run these tests with `REMUDA_RECORD=1`. That starts the real control plane.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::clients::{ROOT, Shell};

/// What differs from run to run.
static VOLATILE: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let patterns = [
        (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "UID"),
        (r"\d{4}-\d\d-\d\dT[\d:]{8}Z|\w{3}, \d\d \w{3} \d{4} [\d:]{8} [-+]\d{4}", "TIME"),
        (r#"resourceVersion: "\d+""#, "resourceVersion: N"),
        (r"10\.96\.\d+\.\d+", "IP"),
        (r"(?m)(\S)  +", "$1  "),
        (r"(?m)  (\d+m)?\d+[sm](  |$)", "  AGE$2"),
        (r"(?m) +$", ""),
    ];
    patterns.map(|(pattern, stand_in)| (Regex::new(pattern).unwrap(), stand_in)).into()
});

fn answer(shell: &Shell, command: &str) -> String {
    VOLATILE
        .iter()
        .fold(shell.run(command), |text, (pattern, stand_in)| pattern.replace_all(&text, *stand_in).into_owned())
}

fn record(path: &Path, commands: &[(&str, &str)]) {
    let shell = Shell::unconnected();
    let control_plane = |verb: &str| {
        let mut command = Command::new(ROOT.join("conformance/bin/control-plane"));
        assert!(command.arg(verb).arg(shell.home.path()).status().unwrap().success());
    };
    control_plane("up");
    let answered = commands.iter().map(|(command, _)| format!("$ {command}\n{}", answer(&shell, command)));
    let text: String = answered.map(|entry| format!("{}\n\n", entry.trim_end())).collect();
    control_plane("down");
    std::fs::write(path, format!("{}\n", text.trim_end())).unwrap();
}

fn replay(name: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/transcripts/{name}.txt"));
    let text = format!("\n{}", std::fs::read_to_string(&path).unwrap());
    let commands: Vec<_> =
        text.split("\n$ ").skip(1).map(|entry| entry.split_once('\n').unwrap_or((entry, ""))).collect();
    assert!(!commands.is_empty());
    if std::env::var_os("REMUDA_RECORD").is_some() {
        return record(&path, &commands);
    }
    let (shell, mut differences) = (Shell::storing(), String::new());
    for (command, expected) in commands {
        let actual = answer(&shell, command);
        if actual != expected.trim_end() {
            std::fs::write(shell.home.path().join("kubernetes"), format!("{}\n", expected.trim_end())).unwrap();
            std::fs::write(shell.home.path().join("sandbox"), format!("{actual}\n")).unwrap();
            differences += &format!("$ {command}\n{}\n", shell.run("diff -U1 ~/kubernetes ~/sandbox | tail -n +3"));
        }
    }
    assert!(differences.is_empty(), "- Kubernetes, + the sandbox\n{differences}");
}

#[test]
fn imperative_commands() {
    replay("imperative");
}

#[test]
fn patches_and_applies() {
    replay("patches");
}

#[test]
fn defaults_and_rules_of_kinds() {
    replay("kinds");
}

#[test]
fn refusals_warnings_and_built_in_roles() {
    replay("refusals");
}

#[test]
fn custom_resources() {
    replay("custom");
}

#[test]
fn a_helm_release() {
    replay("helm");
}
