use remuda_document::{Document, Place, parse};
use serde_json::json;

use crate::document;

/// The answers are those of `kubectl label --local -o json`, version 1.34.
#[test]
fn scalars_resolve_as_in_kubectl() {
    let cases = [
        ("yes", json!(true)),
        ("Off", json!(false)),
        ("'yes'", json!("yes")),
        ("~", json!(null)),
        ("", json!(null)),
        ("0644", json!(420)),
        ("08", json!(8)),
        ("1_000", json!(1000)),
        ("0x1F", json!(31)),
        ("0o17", json!(15)),
        ("-0b11", json!(-3)),
        ("+1", json!(1)),
        ("1e3", json!(1000)),
        ("3.0", json!(3)),
        (".5", json!(0.5)),
        ("._5", json!("._5")),
        ("12e3456", json!("12e3456")),
        ("1:30", json!("1:30")),
        ("2001-01-01", json!("2001-01-01")),
        ("!!str 1", json!("1")),
        ("!!int \"2\"", json!(2)),
        ("!foo 4", json!("4")),
        ("{a: 1, a: 2}", json!({"a": 2})),
        ("{a: 1, <<: [{a: 2, b: 1}, {b: 2}]}", json!({"a": 2, "b": 1})),
        ("{<<: {a: 1, b: 1}, a: 2}", json!({"a": 2, "b": 1})),
    ];
    for (written, expected) in cases {
        assert_eq!(document(&format!("x: {written}\n")).root().get("x").to_json(), expected, "{written}");
    }
}

#[test]
fn text_is_what_was_written() {
    for written in ["0.50", "1e3", "123456789012345678901234567890", "-0", "true"] {
        for text in [format!("x: {written}"), format!("{{\"x\": {written}}}")] {
            let document = document(&text);
            assert_eq!((document.root().get("x").text(), document.root().get("x").as_str()), (Some(written), None));
        }
    }
}

#[test]
fn the_last_of_repeated_keys_wins_in_maps_of_any_size() {
    for others in [0, 100] {
        let others: String = (0..others).map(|number| format!("\"k{number}\": 0, ")).collect();
        let document = document(&format!(r#"{{"a": 1, {others} "\u0061": 2}}"#));
        assert_eq!(document.root().get("a").as_i64(), Some(2));
        assert_eq!(document.root().len(), others.matches(',').count() + 1);
    }
}

#[test]
fn absent_and_null_read_alike() {
    let document = document("a: null\nb: [1]\n");
    let root = document.root();
    for value in [root.get("a"), root.get("missing"), root.get("a").get("x"), root.get("b").get("x").get("y")] {
        assert!(!value.exists() && value.is_empty() && value.text().is_none(), "{value:?}");
        assert_eq!(value.items().count() + value.entries().count() + value.len(), 0);
    }
    assert!(root.get("a").is_null() && !root.get("missing").is_null());
}

#[test]
fn values_and_their_copies_know_their_place_and_path() {
    let document = document("# é\nspec:\n  tolerations:\n  - {é: 1, key: \"disk\"}\n  - effect:\n");
    let tolerations = document.root().get("spec").get("tolerations");
    let copy = tolerations.to_document();
    let at = |place: Option<Place>| place.map(|place| (place.line(), place.column(), place.length())).unwrap();
    for tolerations in [tolerations, copy.root()] {
        let [first, second] = tolerations.items().collect::<Vec<_>>()[..] else { panic!("{tolerations:?}") };
        assert_eq!(first.get("key").path(), "spec.tolerations[0].key");
        assert_eq!(at(first.get("key").place()), (4, 17, 6));
        assert_eq!(at(first.get("key").key_place()), (4, 12, 3));
        assert_eq!(first.get("missing").place(), first.place());
        assert_eq!(at(second.get("effect").place()), (5, 5, 6));
        assert_eq!(second.location().to_string(), "test.yaml:5");
    }
    assert_eq!(Document::from_json(&json!({"a": 1})).root().get("a").place(), None);
}

#[test]
fn fingerprints_follow_meaning() {
    let cases = [
        ("{a: 1, b: [x]}", r#"{"b": ["x"], "a": 1.0, "c": null}"#, true),
        ("{a: 0x10, b: on}", r#"{"a": 16, "b": true}"#, true),
        ("{a: 1, status: x}", "{a: 1}", true),
        ("{a: {status: x}}", "{a: {}}", false),
        ("{a: 1}", "{a: '1'}", false),
        ("{a: 1, b: 2}", "{a: 2, b: 1}", false),
        ("[1, 2]", "[2, 1]", false),
        ("[[1], 2]", "[[1, 2]]", false),
        ("{a: []}", "{a: {}}", false),
    ];
    for (one, other, same) in cases {
        let [one_print, other_print] = [one, other].map(|text| document(text).root().fingerprint(&["status"]));
        assert_eq!(one_print == other_print, same, "{one} and {other}");
    }
}

#[test]
fn text_holds_any_number_of_documents() {
    let cases = [
        ("", json!([])),
        ("---\n# nothing\n---\n", json!([])),
        ("10s", json!(["10s"])),
        ("  a: 1\n  b: 2\n", json!([{"a": 1, "b": 2}])),
        ("{\"a\": 1}{\"a\": 2}\n---\na: 3", json!([{"a": 1}, {"a": 2}, {"a": 3}])),
        ("%YAML 1.1\n---\nitems: [1]\n", json!([{"items": [1]}])),
        ("{metadata: {managedFields: [1]}}", json!([{"metadata": {"managedFields": [1]}}])),
    ];
    for (text, expected) in cases {
        let documents = parse("test", text).unwrap();
        assert_eq!(documents.iter().map(|document| document.root().to_json()).collect::<serde_json::Value>(), expected);
    }
}

#[test]
fn a_key_that_is_repeated_with_another_value_is_found() {
    let cases = [
        ("a: [{b: 1, c: 2, b: 3}]", Some("a[0].b")),
        (r#"{"a": {"b": 1, "b": null}}"#, Some("a.b")),
        ("a: {b: 1, b: 1}", None),
        ("a: {b: null, b: 1}", None),
        ("x: &x {b: 1}\na: {<<: *x, b: 2}", None),
    ];
    for (text, path) in cases {
        assert_eq!(document(text).root().repeated_entry().map(|entry| entry.path()).as_deref(), path, "{text}");
    }
}
