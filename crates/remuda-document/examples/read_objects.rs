//! Reads the given inputs and counts their objects by kind: the reader alone, for timing and for trying files.
//!
//! With `--list` first, prints each object's kind, name and fingerprint.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use remuda_document::{Object, printable, read_objects};

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1).peekable();
    let lists = arguments.next_if(|argument| argument == "--list").is_some();
    let inputs: Vec<PathBuf> = arguments.map(PathBuf::from).collect();
    let describe = |Object { value, kind, .. }: Object<'_>| {
        let (kind, name) = (kind.unwrap_or("?"), value.get("metadata").get("name").text().unwrap_or("?"));
        if lists { format!("{kind} {name} {:016x}", value.fingerprint(&[])) } else { kind.to_owned() }
    };
    let mut counts = BTreeMap::<String, usize>::new();
    let report = read_objects(&inputs, describe, |line| *counts.entry(line).or_default() += 1);
    counts.iter().for_each(|(line, count)| println!("{count:>8} {}", printable(line)));
    println!("{} files, {} without objects", report.files, report.files_without_objects);
    report.unreadable.iter().chain(&report.errors).for_each(|diagnostic| eprintln!("{diagnostic}"));
    if report.errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
