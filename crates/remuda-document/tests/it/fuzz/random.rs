//! Random objects, their YAML spelling, and random damage to text.

use fastrand::Rng;
use serde_json::{Value as Json, json};

const KEYS: [&str; 9] = ["a", "name", "app.kubernetes.io/name", "two words", "kind", "80", "é", "f:x", "items"];
const PLAIN: [&str; 8] = ["web", "500m", "--port=80", "/var/run", "http://a:80/b#c", "a && b", "naïve 日本", "1.2.3"];
const QUOTED: [&str; 9] = ["", "yes", "0644", "a: b", "it's", "say \"hi\"", "back\\slash", "x &anchor", "tab\t"];
const LINES: [&str; 3] = ["one\ntwo\n", "- a\n---\nitems:\n- &b c\n", "# not a comment\n\n  kind: Pod\n"];

/// A pod named `pod-N`, with a random `spec`.
pub(super) fn pod(rng: &mut Rng, number: usize, has_kind: bool) -> Json {
    let mut pod = json!({"metadata": {"name": format!("pod-{number}")}, "spec": value(rng, 4)});
    if has_kind {
        pod["kind"] = "Pod".into();
        pod["apiVersion"] = "v1".into();
    }
    pod
}

fn value(rng: &mut Rng, depth: usize) -> Json {
    match rng.usize(..if depth == 0 { 7 } else { 14 }) {
        0 => Json::Null,
        1 => rng.bool().into(),
        2 => rng.i64(-1000..1000).into(),
        3 => (f64::from(rng.i8(..)) + 0.5).into(),
        4 => pick(rng, &PLAIN).into(),
        5 => pick(rng, &QUOTED).into(),
        6 => pick(rng, &LINES).into(),
        7..=9 => (0..rng.usize(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..5)).map(|_| (pick(rng, &KEYS), value(rng, depth - 1))).collect(),
    }
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// A list or map in block style. kubectl's sequences have an indent of 0.
pub(super) fn yaml(value: &Json, sequence_indent: usize) -> String {
    let entries = value.as_object().into_iter().flatten().map(|(key, value)| match block(value, sequence_indent) {
        Some(block) => format!("{key}:\n{}", indented(&block, if value.is_array() { sequence_indent } else { 2 })),
        None => format!("{key}: {}", scalar(value)),
    });
    let items = value.as_array().into_iter().flatten().map(|item| match block(item, sequence_indent) {
        Some(block) => format!("- {}", &indented(&block, 2)[2..]),
        None => format!("- {}", scalar(item)),
    });
    entries.chain(items).collect()
}

fn block(value: &Json, sequence_indent: usize) -> Option<String> {
    Some(yaml(value, sequence_indent)).filter(|block| !block.is_empty())
}

fn scalar(value: &Json) -> String {
    match value.as_str() {
        Some(text) if PLAIN.contains(&text) => format!("{text}\n"),
        Some(text) if LINES.contains(&text) => format!("|\n{}", indented(text, 2)),
        _ => format!("{value}\n"),
    }
}

fn indented(text: &str, indent: usize) -> String {
    text.lines().map(|line| format!("{:indent$}{line}\n", "")).collect()
}

/// Inserts, deletes or cuts off in a few places.
pub(super) fn damaged(rng: &mut Rng, text: &str) -> String {
    const PIECES: [&str; 41] = [
        " ",
        "  ",
        "\n",
        "\n ",
        "\n  ",
        "\n    ",
        "\r",
        "\r\n",
        "\t",
        "-",
        "- ",
        ":",
        ": ",
        "#",
        " #",
        "'",
        "\"",
        "\\",
        "{",
        "}",
        "[",
        "]",
        ",",
        "&a ",
        "*a",
        "!",
        "|",
        ">-",
        "? ",
        "\n---\n",
        "\n...\n",
        "%",
        "é",
        "\u{feff}",
        "<<: ",
        "\u{85}",
        "\x1b[",
        "\u{a0}",
        "\nNOTES:\n",
        "{{",
        "\nitems:\n",
    ];
    let mut text = text.to_owned();
    for _ in 0..rng.usize(1..4) {
        let at = text.floor_char_boundary(rng.usize(..=text.len()));
        match rng.usize(..10) {
            0 => text.truncate(at),
            1..=3 => text.replace_range(at..text.floor_char_boundary(at + rng.usize(1..6)), ""),
            _ => text.insert_str(at, pick(rng, &PIECES)),
        }
    }
    text
}
