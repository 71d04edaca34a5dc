use remuda_document::limits::{MAX_DEPTH, MAX_OBJECT_BYTES, MAX_OBJECT_VALUES};

use crate::{POD, POD_JSON, gzip, read_named};

fn assert_refused(name: &str, content: impl AsRef<[u8]>, message: &str, line: Option<usize>) {
    let (_, report) = read_named(name, content);
    let [error] = &report.errors[..] else { panic!("expected \"{message}\": {report:?}") };
    assert!(error.message().contains(message), "expected \"{message}\": {error}");
    assert_eq!(error.place().map(|place| place.line()), line, "{error}");
}

#[test]
fn the_cause_is_named_with_its_line() {
    let cases = [
        ("a.yaml", format!("{POD}spec:\n  replicas: {{{{ .Values.replicas }}}}\n"), "unrendered template", 6),
        ("a.yaml", format!("{{{{- if .Values.enabled }}}}\n{POD}{{{{- end }}}}\n"), "unrendered template", 1),
        ("a.yaml", format!("{POD}  labels:\n    {{{{- include \"labels\" . }}}}\n"), "unrendered template", 6),
        ("a.yaml", format!("{POD}  ${{EXTRA_LABELS}}\nspec: {{}}\n"), "unrendered template", 5),
        ("a.json", "{\n\"replicas\": ${COUNT}}".into(), "unrendered template", 2),
        ("a.json", "{\n\"replicas\": {{ .count }}}".into(), "unrendered template", 2),
        ("a.json", POD_JSON[..40].into(), "cut off", 1),
        ("a.yaml", format!("{POD}  uid: \"12"), "cut off", 5),
        ("a.yaml", format!("{POD}  namesp"), "cut off", 5),
        ("a.yaml", format!("apiVersion: v1\nitems:\n- {POD_JSON}\n"), "cut off", 2),
        ("a.yaml", "NAME   READY   STATUS\nweb    1/1     Running\n".into(), "kubectl table", 1),
        ("a.yaml", format!("{POD}Error from server (Forbidden): nodes is forbidden\n"), "export is incomplete", 5),
        ("a.yaml", format!("{POD}error: the server doesn't have a resource type\n"), "export is incomplete", 5),
        ("a.json", format!("{POD_JSON}\nError: UPGRADE FAILED: no chart\n"), "export is incomplete", 2),
        ("a.yaml", format!("kubectl : Error from server: no\n{POD}"), "export is incomplete", 1),
        ("a.yaml", "Unable to connect to the server: timeout\n".into(), "export is incomplete", 1),
        ("a.json", r#"{"kind": "Status", "status": "Failure", "message": "forbidden"}"#.into(), "forbidden", 1),
        ("a.json", r#"{"kind": "Table", "columnDefinitions": [], "rows": []}"#.into(), "kubectl table", 1),
        ("a.yaml", "NAME STATUS\na Ready\n".into(), "kubectl table", 1),
        ("a.yaml", "Name:         web\nNamespace:    shop\n".into(), "kubectl describe", 1),
        ("a.yaml", "\n<!DOCTYPE html>\n".into(), "web page", 2),
        ("a.yaml", "404: Not Found".into(), "web server's error", 1),
        ("a.yaml", format!("{POD}<<<<<<< HEAD\n"), "merge conflict", 5),
        ("a.yaml", format!("{{% if a %}}\n{POD}"), "unrendered template", 1),
        ("a.yaml", format!("#@ load(\"@ytt:data\", \"data\")\n{POD}"), "unrendered template", 1),
        ("a.yaml", format!("{POD}---\napiVersion: v1\n"), "part of an object", 6),
        ("a.yaml", format!("{POD}---\napiVersion: v1\nkind: Deploy"), "part of an object", 6),
        ("a.yaml", format!("{POD}...\nspec:\n  nodeName: a\n"), "part of an object", 6),
        ("a.yaml", format!("Logging you in\n{POD}"), "not a key", 1),
        ("a.yaml", format!("{POD}\u{a0}\u{a0}namespace: a\n"), "no-break space", 5),
        ("a.yaml", format!("{POD}\u{200b}spec: {{}}\n"), "invisible character", 5),
        ("piped", POD_JSON.replace("\"kind\"", "\u{201c}kind\u{201d}"), "curly quotes", 1),
        ("a.yaml", format!("a: &a 1\nb: *a\n{POD}{POD}"), "a second object", 8),
        ("a.yaml", format!("{POD}{POD}"), "a second object", 6),
        ("a.yaml", format!("{POD}---\nDear reader\n"), "plain text", 6),
        ("a.yaml", format!("{POD}\tuid: 1\n"), "invalid YAML", 5),
        ("a.yaml", format!("{POD}a: *missing\n"), "invalid YAML", 5),
        ("a.yaml", format!("```yaml\n{POD}```\n"), "Markdown", 1),
        ("a.yaml", "a: &a [*a]\n".into(), "its own anchor", 1),
        ("a.yaml", "a: {<<: 1}\n".into(), "<< merges a map", 1),
        ("a.yaml", format!("{POD}{}\n\0\0", "#".repeat(2000)), "binary data", 6),
        ("a.json", "{\"a\": 1,\n}".into(), "expected a key", 2),
        ("a.json", "{\"a\": 01}".into(), "expected a value", 1),
        ("a.json", "{\"a\": \"\\q\"}".into(), "valid escapes", 1),
        ("a.json", format!("{POD_JSON}\n}}"), "invalid JSON", 2),
        ("piped", "{\"a\": 1,\n// why\n\"b\": 2}".into(), "invalid JSON", 2),
    ];
    for (name, content, message, line) in cases {
        assert_refused(name, content, message, Some(line));
    }
}

#[test]
fn invisible_and_habitual_slips_get_a_hint() {
    let cases = [
        ("a.yaml", POD.replacen(' ', "\u{a0}", 1), "no-break space"),
        ("a.yaml", POD.replace("  ", "\t"), "not tabs"),
        ("a.yaml", format!("{POD}----\n{POD}"), "exactly ---"),
        ("a.json", "{'a': 1}".into(), "double quotes"),
        ("a.yaml", format!("{POD}-\0-\0-\0"), "PowerShell"),
        ("a.yaml", "pod/web-1\npod/web-2\n".into(), "-o yaml"),
        ("a.json", "[1, ]".into(), "no comma before"),
        ("a.json", format!("// exported\n{POD_JSON}"), "no comments"),
    ];
    for (name, content, hint) in cases {
        let error = read_named(name, content).1.errors.remove(0);
        assert!(error.hint_text().is_some_and(|text| text.contains(hint)), "{error}");
    }
}

#[test]
fn bytes_that_are_not_text_are_named() {
    assert_refused("a.yaml", b"\x7fELF\x02\x01\x01\0\0", "binary file", None);
    assert_refused("a.zip", b"PK\x03\x04\x14\0", "zip archive", None);
    assert_refused("a.yaml.zst", b"\x28\xb5\x2f\xfd\x04", "zstd", None);
    assert_refused("a.yaml", b"\xff\xfe\0\0a\0\0\0", "UTF-32", None);
    assert_refused("a.yaml", b"a\0:\0 \0b\0", "UTF-16, but has no byte-order mark", None);
    assert_refused("a.yaml", b"\0a\0:\0 \0b", "UTF-16, but has no byte-order mark", None);
    assert_refused("a.yaml", format!("\u{ef}\u{bb}\u{bf}{POD}"), "mark was read as Windows-1252", None);
    assert_refused("a.yaml.gz", &gzip(POD)[..30], "cut off", None);
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    for name in ["a.json", "a.yaml"] {
        let opening = if name == "a.yaml" { "---\n" } else { "\n" };
        assert_eq!(read_named(name, format!("{opening}{}", nested(MAX_DEPTH))).1.errors, []);
        for depth in [MAX_DEPTH + 1, 1_000_000] {
            assert_refused(name, format!("{opening}{}", nested(depth)), "nested deeper", Some(2));
        }
    }
    let indented: String = (0..200).map(|depth| format!("{:depth$}a:\n", "")).collect();
    assert_refused("a.yaml", indented, "nested deeper", Some(MAX_DEPTH + 1));
    let chain: String = (1..200).map(|link| format!("- &a{link} [*a{}]\n", link - 1)).collect();
    assert_refused("a.yaml", format!("- &a0 []\n{chain}"), "nested deeper", Some(MAX_DEPTH));
}

#[test]
fn what_a_server_has_stored_may_nest_deeper() {
    let deep = format!("{}1{}", r#"{"a": "#.repeat(200), "}".repeat(200));
    let json = |version| format!(r#"{{"kind": "A", "spec": {deep}, "metadata": {{"name": "a"{version}}}}}"#);
    let deep: String = (1..200).map(|depth| format!("{:depth$}a:\n", "")).collect();
    let yaml = |version| format!("kind: A\nspec:\n{deep}metadata: {{name: a{version}}}\n");
    let stored = r#", "resourceVersion": "1""#;
    for (name, stored, manifest) in [("a.json", json(stored), json("")), ("a.yaml", yaml(stored), yaml(""))] {
        let separator = if name == "a.yaml" { "---\n" } else { "\n" };
        let (found, report) = read_named(name, [&*stored, &stored].join(separator));
        assert_eq!((found.len(), report.errors), (2, Vec::new()), "{name}");
        let errors = read_named(name, [stored, manifest].join(separator)).1.errors;
        assert!(errors[0].message().contains("nested deeper"), "{name}");
    }
}

#[test]
fn no_stored_object_spoils_an_answer() {
    let deep = format!("{}{}", "[".repeat(10_000), "]".repeat(10_000));
    let large = format!("[{}0]", "0,".repeat(MAX_OBJECT_VALUES));
    for odd in [&deep, &large, r#""\ud800""#, "1e999"] {
        let answers = remuda_document::parse_answer(format!("{{\"odd\": {odd}, \"name\": \"a\"}}\n{{}}\n").as_bytes());
        let answers = answers.unwrap();
        assert_eq!((answers.len(), answers[0].root().get("name").text()), (2, Some("a")));
    }
}

#[test]
fn alias_expansion_is_limited() {
    let level = |level: usize| format!("&a{level} [{}], ", format!("*a{}, ", level - 1).repeat(9));
    let doubling = format!("x: [&a0 lol, {}]", (1..30).map(level).collect::<String>());
    let long_text = format!("x: [&a {}, {}]", "x".repeat(100_000), "*a, ".repeat(1000));
    for bomb in [doubling, long_text] {
        assert_refused("a.yaml", bomb, "aliases expand", Some(1));
    }
}

#[test]
fn size_is_limited() {
    let mebibytes = MAX_OBJECT_BYTES >> 20;
    let bomb = gzip(format!("Warning: {}\n", " ".repeat(1 << 20))).repeat(100 * mebibytes);
    assert_refused("a.json.gz", bomb, "times its size", None);
    // Its inner layer alone stays within the ratio.
    let noise: String = (0..1000_u32).map(|at| format!("{:x}", at.wrapping_mul(2_654_435_761))).collect();
    let inner = gzip(format!("Warning: {noise}{}\n", " ".repeat(1 << 19))).repeat(4 * mebibytes);
    assert_refused("a.json.gz", gzip(inner), "times its size", None);
    let line = format!("a{}: 1\n", "x".repeat(1 << 20));
    assert_refused("a.yaml", line.repeat(mebibytes), "larger than the limit", Some(1));
    assert_refused("a.yaml", "x".repeat(MAX_OBJECT_BYTES + 1), "larger than the limit", Some(1));
    assert_refused("a.json", format!("{{\"a\": [{}0]}}", "0,".repeat(MAX_OBJECT_VALUES)), "values", Some(1));
}
