//! In a printed command, a name from the input stays a name.

use std::process::Command;

use serde_json::json;

use crate::manifests::{deployment, node};
use crate::run::{Folder, Run, items};

/// An export's names are taken as they come.
fn exported(object: &str, plain: &str, name: &str) -> String {
    let named = format!("name: {}", json!(name));
    match object.contains("metadata: {name") {
        true => object.replacen(&format!("name: {plain}"), &format!("resourceVersion: '1', {named}"), 1),
        false => object.replacen(&format!("name: {plain}"), &format!("resourceVersion: '1'\n  {named}"), 1),
    }
}

/// The words that a shell makes of the line that starts so.
fn words(text: &str, start: &str) -> Vec<String> {
    let line = text.lines().map(str::trim).find(|line| line.starts_with(start)).expect(text);
    let printed = Run::of(Command::new("sh").args(["-c", &format!(r"printf '%s\n' {line}")])).exits(0).out;
    printed.lines().map(String::from).collect()
}

#[test]
fn a_name_is_neither_a_flag_nor_shell_syntax() {
    for (name, end_of_flags) in [("--server=x", &["--"][..]), ("a $(echo b) `echo c`; 'd\" *", &[])] {
        let cordoned = exported(&node("only", "unschedulable: true"), "only", name);
        let folder = Folder::with(&[("cordoned.yaml", &(cordoned + &deployment("web", 1, "")))]);
        let expected = [&["kubectl", "uncordon"], end_of_flags, &[name]].concat();
        assert_eq!(words(&folder.remuda("explain --pending -f cordoned.yaml").out, "kubectl"), expected);
        let answer = folder.remuda("explain --pending -f cordoned.yaml -o json").json().to_string();
        assert!(answer.contains(&json!(expected).to_string()), "{answer}");

        folder.write("lone.yaml", exported(&deployment("web", 1, ""), "web", name));
        let sweep = "sweep -f lone.yaml --nodes 3";
        let found = folder.remuda(&format!("{sweep} -o json")).json();
        let command = items(&found["findings"][0]["remedy"]["commands"][0]);
        let (patch, flags) = (["kubectl", "patch"], ["-n", "default", "-p", r#"{"spec":{"replicas":2}}"#]);
        let expected = match end_of_flags {
            [] => [&patch[..], &["deployment", name], &flags].concat(),
            _ => [&patch[..], &flags, &["--", "deployment", name]].concat(),
        };
        assert_eq!(json!(command), json!(expected));
        for format in ["text", "markdown"] {
            assert_eq!(words(&folder.remuda(&format!("{sweep} -o {format}")).out, "kubectl"), expected, "{format}");
        }
    }
}
