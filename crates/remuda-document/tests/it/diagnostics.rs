use remuda_document::{Diagnostic, nearest, printable};

use crate::document;

#[test]
fn a_diagnostic_shows_what_where_and_what_to_try() {
    let document = document(&format!("{}fail: {{nöde: wroker-1}}\r\n", "\n".repeat(9)));
    let error = Diagnostic::error("no node is named \"wroker-1\"")
        .at(document.root().get("fail").get("nöde").place())
        .hint("did you mean \"worker-1\"?");
    let lines = [
        "error: no node is named \"wroker-1\"",
        "  --> test.yaml:10:14",
        "10 | fail: {nöde: wroker-1}",
        "   |              ^^^^^^^^",
        "hint: did you mean \"worker-1\"?",
    ];
    assert_eq!(error.to_string(), lines.join("\n"));
    assert!(error.into_warning().to_string().starts_with("warning: no node"));
}

#[test]
fn a_huge_line_is_clipped_around_the_place() {
    let padding = "é".repeat(50_000);
    let document = document(&format!(r#"{{"a":"{padding}","b":7,"c":"{padding}"}}"#));
    let place = document.root().get("b").place().unwrap();
    assert_eq!(place.column(), 50_013);
    assert!(place.source_line().len() < 300 && place.source_line().contains("\"b\":7"), "{place:?}");
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    assert_eq!(printable("a\u{1b}[2J\u{202e}\u{9b}\né"), "a\\u{1b}[2J\\u{202e}\\u{9b}\\né");
    let place = document("{\"a\": \"\u{202e}\"}").root().get("a").place();
    let shown = Diagnostic::error("\u{1b}").at(place).hint("\u{7}").to_string();
    assert!(!shown.contains(['\u{1b}', '\u{7}', '\u{202e}']), "{shown:?}");
}

#[test]
fn slips_are_recognised_and_other_words_are_not() {
    let words = ["key", "operator", "value", "effect", "tolerationSeconds", "worker-2", "worker-1", "NoSchedule", "at"];
    let cases = [
        ("toleranceSeconds", Some("tolerationSeconds")),
        ("wroker-1", Some("worker-1")),
        ("NOSCHEDULE", Some("NoSchedule")),
        ("keys", Some("key")),
        ("kye", Some("key")),
        ("timeoutSeconds", None),
        ("name", None),
        ("as", None),
        ("", None),
    ];
    for (word, expected) in cases {
        assert_eq!(nearest(word, words), expected, "{word}");
    }
}
