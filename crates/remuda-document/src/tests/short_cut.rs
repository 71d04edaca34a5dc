//! Whatever the short cut for block YAML accepts, the complete parser reads the same way.

use std::sync::Arc;

use fastrand::Rng;

use super::{random, seeds};
use crate::Value;
use crate::batch::Mode;
use crate::document::Tape;
use crate::source::{Origin, Source};
use crate::tree::Tree;
use crate::yaml::{block, events};

const SEEDS: u64 = 3000;

fn source(text: &str) -> Source {
    Source::new(text.to_owned(), Some(Origin { file: Arc::default(), line: 1, column: 1 }))
}

fn outline(text: &str, tree: Tree) -> Vec<String> {
    fn describe(value: Value<'_>, lines: &mut Vec<String>) {
        let places = [value.place(), value.key_place()].map(|place| place.map(|at| (at.to_string(), at.length())));
        lines.push(format!("{} {} {:?} {places:?}", value.path(), value.type_name(), value.text()));
        value.items().chain(value.entries().map(|(_, value)| value)).for_each(|child| describe(child, lines));
    }
    let tape = Tape::new(source(text), tree);
    let mut lines = Vec::new();
    tape.tree.roots().for_each(|root| describe(Value::root(&tape, root), &mut lines));
    lines
}

/// Says whether the short cut took the text.
fn compare(text: &str, mode: Mode) -> bool {
    let Some(quick) = block::parse(text, mode) else { return false };
    // It does not look into comments, where the complete parser refuses control characters.
    let is_lenient = |line: &str| line.trim_start().starts_with('#') && line.contains('\x1b');
    if text.lines().any(is_lenient) {
        return false;
    }
    let complete = events::parse(&source(text), mode).unwrap_or_else(|error| panic!("{error}\nin {text:?}"));
    let (quick, complete) = (outline(text, quick), outline(text, complete));
    for line in 0..quick.len().max(complete.len()) {
        assert_eq!(quick.get(line), complete.get(line), "in {text:?}");
    }
    true
}

const AS_KUBECTL_WRITES: &str = r#"apiVersion: v1
items:
- metadata:
    annotations:
      applied: |
        {"kind":"Pod"}
      note: 'a long text that is folded: it''s
        over two lines'
      kept: |2+
          indented

    managedFields:
    - fieldsV1:
        f:spec:
          .: {}
          k:{"name":"web"}: {}
      manager: kubectl
    name: web
  spec:
    args:
    - --port=80
    - "80"
    - a plain text that is
      folded
    empty:
    volumes: []
kind: List
"#;

#[test]
fn it_takes_what_kubectl_writes() {
    assert!(compare(AS_KUBECTL_WRITES, Mode::OBJECTS));
    assert!(compare(&AS_KUBECTL_WRITES.replace('\n', "\r\n"), Mode::OBJECTS));
}

#[test]
fn it_agrees_on_random_and_damaged_text() {
    let mut taken = 0;
    for seed in seeds(SEEDS) {
        let mut rng = Rng::with_seed(seed);
        let random = random::yaml(&random::pod(&mut rng, 0, false), 2 * (seed % 2) as usize);
        for text in [random::damaged(&mut rng, &random), random::damaged(&mut rng, AS_KUBECTL_WRITES), random] {
            taken += u64::from(compare(&text, Mode::DOCUMENTS));
        }
    }
    assert!(taken >= seeds(SEEDS).count() as u64, "too little was compared: {taken}");
}
