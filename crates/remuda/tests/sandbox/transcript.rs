//! Runs the `console` blocks of a Markdown page, and compares what each command prints.
//!
//! `...` stands for any text or, on a line of its own, for any lines. Runs of white space count as one space.
//! A command must succeed, unless it shows an error, or `echo $?` follows it to show its status.

use crate::shell::Sandbox;

pub(crate) fn check(sandbox: &Sandbox, page: &str) {
    let blocks = page.split("```console").skip(1).map(|block| block.split_once("\n```").unwrap().0);
    let exchanges: Vec<&str> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(!exchanges.is_empty());
    let mut faults = Vec::new();
    let mut exchanges = exchanges.into_iter().peekable();
    while let Some(exchange) = exchanges.next() {
        let (command, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
        let (status, output) = sandbox.shell.run(command);
        // Output that is passed over must not hide a failure.
        let may_fail = expected.to_lowercase().contains("error") || expected.contains("is invalid");
        let shown = exchanges.next_if(|next| next.starts_with("echo $?\n")).and_then(|next| next.lines().nth(1));
        let ends_well = shown.map_or(status == 0 || may_fail, |shown| shown == status.to_string());
        if !matches(&lines(expected), &lines(&output)) || !ends_well {
            faults.push(format!("$ {command}\n--- expected\n{expected}\n--- but got, with status {status}\n{output}"));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n\n"));
}

fn lines(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

fn matches(expected: &[String], actual: &[String]) -> bool {
    match expected {
        [] => actual.is_empty(),
        [gap, rest @ ..] if gap == "..." => (0..=actual.len()).any(|skipped| matches(rest, &actual[skipped..])),
        [line, rest @ ..] => {
            actual.first().is_some_and(|first| line_matches(line, first)) && matches(rest, &actual[1..])
        }
    }
}

fn line_matches(expected: &str, actual: &str) -> bool {
    let Some((start, rest)) = expected.split_once("...") else { return expected == actual };
    let ends = |tail: &str| (0..=tail.len()).filter_map(|at| tail.get(at..)).any(|end| line_matches(rest, end));
    actual.strip_prefix(start).is_some_and(ends)
}

#[test]
fn gaps_stand_only_for_what_they_say() {
    for (expected, actual, is_match) in [
        ("a  b", "a b", true),
        ("a ... c", "a b c", true),
        ("a ... c", "a b d", false),
        ("...\nc", "a\nb\nc", true),
        ("...\nb", "a\nb\nc", false),
        ("", "a", false),
        ("a", "", false),
    ] {
        assert_eq!(matches(&lines(expected), &lines(actual)), is_match, "{expected:?} and {actual:?}");
    }
}
