use remuda_document::read_objects;
use serde_json::json;

use crate::{POD, POD_JSON, gzip, read_named};

#[test]
fn untidy_files_read_as_the_clean_one() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let helm = "Release \"shop\" has been upgraded. Happy Helming!\nNAME: shop\nLAST DEPLOYED: Mon Jan  5 10:00:00 2026\n\
                STATUS: pending-install\nHOOKS:\nMANIFEST:\n---\n# Source: shop/templates/pod.yaml\n";
    let notes = "\nNOTES:\n1. Run: kubectl get pods -o jsonpath='{.items}'\n---\n  then: wait: a while\n";
    let log = "==== START logs for container a of pod b/c ====\n{\"level\": \n---\n\u{0}";
    let log = format!("{}{log}no break==== END logs for container a of pod b/c ====\n", "\n".repeat(1024));
    let trace = "kubectl : Warning: v1 Endpoints is deprecated\nAt line:1 char:1\n+ kubectl get all -o yaml 2>&1\n+ ~~~~\n    \
                 + CategoryInfo          : NotSpecified: (Warning: v1:String) [], RemoteException\n    \
                 + FullyQualifiedErrorId : NativeCommandError\n \n";
    let values = "install.go:225: [debug] CHART PATH: /shop\nNAME: shop\nUSER-SUPPLIED VALUES:\n{}\n\nCOMPUTED VALUES:\n\
                  kind: Deployment\nmetadata: {name: value}\n\nHOOKS:\nMANIFEST:\n---\n";
    let cases: [(&str, Vec<u8>); _] = [
        ("gzip", gzip(POD)),
        ("gzip in two members", [gzip(&POD[..9]), gzip(&POD[9..])].concat()),
        ("a byte-order mark", format!("\u{feff}{POD_JSON}").into()),
        ("joined files with marks", format!("\u{feff}# a\n\u{feff}---\n{POD}").into()),
        ("CRLF", POD.replace('\n', "\r\n").into()),
        ("PowerShell's UTF-16", utf16(&format!("\u{feff}{POD}").replace('\n', "\r\n"), u16::to_le_bytes)),
        ("big-endian UTF-16", utf16(&format!("\u{feff}{POD_JSON}"), u16::to_be_bytes)),
        ("gzip twice", gzip(gzip(POD))),
        ("carriage returns alone", format!("Warning: old\n{POD}").replace('\n', "\r").into()),
        ("a window's title", format!("\x1b]0;me@host\x07{POD}").into()),
        ("a code that is never closed", format!("\x1b]0;me@host\n{POD}").into()),
        ("colours over many reads", format!("{}{POD}", "\x1b[0m".repeat(200_000)).into()),
        ("Ctrl-Z and a form feed", format!("{POD}\x0c\n---\n\x1a").into()),
        ("PowerShell's trace above YAML", utf16(&format!("\u{feff}{trace}{POD}"), u16::to_le_bytes)),
        ("PowerShell's trace above JSON", format!("{trace}{POD_JSON}").into()),
        ("yq's colours", POD.replace("kind", "\x1b[36mkind\x1b[0m").into()),
        ("jq's colours", POD_JSON.replace('{', "\x1b[1;39m{\x1b[0m").into()),
        ("a coloured warning", format!("\x1b[33;1mWarning:\x1b[0m use: this: one\n{POD}").into()),
        ("jq --seq", format!("\x1e{POD_JSON}\n\x1enull\n").into()),
        ("prompts", format!("me@host:~$ kubectl get pod -o yaml\n{POD}me@host:~$ ").into()),
        ("set -x and ssh", format!("+ kubectl get pod -o json\n{POD_JSON}\nConnection to gate closed.\r\n").into()),
        ("a warning of two lines", format!("W0105 1 gcp.go:120] old\nTo learn more, consult https://a\n{POD}").into()),
        ("Helm 4's log", format!("level=WARN msg=\"this chart is deprecated\"\n---\n{POD}").into()),
        ("Helm's values", format!("{values}{POD}").into()),
        ("Helm's notes as a template", format!("{POD}---\n# Source: a/templates/NOTES.txt\nRun: this: now\n").into()),
        ("a Latin-1 comment", [b"# caf\xe9\n", POD.as_bytes()].concat()),
        ("empty documents", format!("---\n---\n# a\n---\n{POD}...\n---\nnull\n---\n").into()),
        ("merge keys", "x: &x {name: web}\nkind: Pod\napiVersion: v1\nmetadata:\n  <<: *x\n".into()),
        ("a repeated key", format!("kind: Node\n{POD}").into()),
        ("flow YAML", "{apiVersion: v1, kind: Pod, metadata: {name: web,},}".into()),
        ("Helm's header and notes", format!("{helm}{POD}{notes}").into()),
        ("Helm's notes before more manifests", format!("{helm}{notes}{helm}{POD}").into()),
        ("a warning above YAML", format!("Warning: v1 Endpoints is deprecated: use: this\n{POD}").into()),
        ("klog above JSON", format!("W0105 10:00:00.000000 1 gcp.go:120] WARNING: old\n{POD_JSON}").into()),
        ("a dump in JSON", format!("{{\"kind\": \"NodeList\", \"items\": []}}{log}{POD_JSON}{log}").into()),
        ("a dump in YAML", format!("items: []\nkind: NodeList{log}---\n{POD}{log}").into()),
        ("variables and templates in strings", format!("{POD}a: ${{HOME}}\nb: '{{{{ .x }}}}'\n").into()),
    ];
    for (case, content) in cases {
        let (found, report) = read_named("input", content);
        assert_eq!((found, report.errors), (vec!["v1 Pod web".to_owned()], vec![]), "{case}");
    }
}

#[test]
fn only_the_colours_are_taken_from_coloured_text() {
    let text = "a: \x1b[32mnaïve\t日本\x1b[0m\r\nb: |\r\n  one\r\n  two\r\n";
    let file = tempfile::NamedTempFile::new().unwrap();
    for text in [text.to_owned(), text.replace("\r\n", "\r"), text.replace("\r\n", "\n")] {
        std::fs::write(&file, text).unwrap();
        let found = remuda_document::read_file(file.path()).unwrap()[0].root().to_json();
        assert_eq!(found, json!({"a": "naïve\t日本", "b": "one\ntwo\n"}));
    }
}

#[test]
fn powershells_empty_output_is_an_empty_file() {
    let (found, report) = read_named("input.yaml", b"\xff\xfe");
    assert_eq!((found, report.errors, report.files), (vec![], vec![], 1));
}

#[test]
fn an_object_has_its_own_kind_or_its_lists_or_its_links() {
    let link = |link: &str| format!("metadata: {{name: a, selfLink: {link}}}");
    let cases: [(String, &[&str]); 13] = [
        ("{apiVersion: v1, items: [{metadata: {name: a}}], kind: NodeList}".into(), &["v1 Node a"]),
        ("{kind: PodList, items: [{kind: '', metadata: {name: a}}, null]}".into(), &["? Pod a"]),
        (format!("{{kind: NodeList, items: [{POD_JSON}]}}"), &["v1 Pod web"]),
        (format!("[{{kind: List, items: [{{kind: List, items: [{POD_JSON}]}}]}}]"), &["v1 Pod web"]),
        (link("/api/v1/namespaces/shop/pods/a"), &["v1 Pod a"]),
        (link("/api/v1/namespaces/a"), &["v1 Namespace a"]),
        (link("/apis/storage.k8s.io/v1/storageclasses/a"), &["storage.k8s.io/v1 StorageClass a"]),
        (link("/apis/example.com/v1/widgets/a"), &["? ? a"]),
        ("{apiVersion: v1, kind: List, items: [{metadata: {name: a}}, {spec: {}}]}".into(), &["? ? a"]),
        ("{apiVersion: v1, kind: PodList, metadata: {}, items: null}".into(), &[]),
        ("{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}".into(), &[]),
        ("{kind: DaemonSet, replicaCount: 2}".into(), &[]),
        (String::new(), &[]),
    ];
    for (text, expected) in cases {
        let (found, report) = read_named("input.yaml", &text);
        assert_eq!(found, expected, "{text}");
        assert_eq!((report.files, report.files_without_objects), (1, usize::from(expected.is_empty())), "{text}");
    }
}

#[test]
fn managed_fields_are_left_out_and_paths_start_at_the_object() {
    let texts = [
        r#"{"items": [{"metadata": {"managedFields": [{"k:{\"a\":\"]\"}": {}}], "name": "a"}, "managedFields": 1}]}"#,
        "items:\n- metadata:\n    managedFields:\n    - f:spec: {}\n    name: a\n  managedFields: 1\n",
        "items: [{metadata: {managedFields: [{}], name: a}, managedFields: 1}]",
    ];
    for text in texts {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let mut found = Vec::new();
        read_objects(
            &[file.path().to_owned()],
            |object| (object.value.to_json(), object.value.get("metadata").get("name").path()),
            |object| found.push(object),
        );
        assert_eq!(found, [(json!({"metadata": {"name": "a"}, "managedFields": 1}), "metadata.name".to_owned())]);
    }
}

#[test]
fn one_anchor_serves_many_items() {
    let text = format!("x: &pod {POD_JSON}\nitems: [{}]\n", "*pod, ".repeat(1500));
    assert_eq!(read_named("input.yaml", text).0, vec!["v1 Pod web"; 1500]);
}

#[test]
fn a_list_too_large_to_hold_waits_for_its_kind() {
    let padding = "x".repeat(10_000);
    let items: Vec<_> =
        (0..2000).map(|name| format!(r#"{{"metadata":{{"name":"{name}"}},"a":"{padding}"}}"#)).collect();
    let text = format!(r#"{{"apiVersion":"v1","items":[{}],"kind":"PodList"}}"#, items.join(","));
    assert_eq!(read_named("pods.json", text).0, (0..2000).map(|name| format!("v1 Pod {name}")).collect::<Vec<_>>());
}
