//! Whatever the short cut for block YAML accepts, the complete parser reads the same way.

use fastrand::Rng;
use remuda_document::{Document, Value, by_both_parsers};

use super::{random, seeds};

const SEEDS: u64 = 3000;

fn outline(documents: Vec<Document>) -> Vec<String> {
    fn describe(value: Value<'_>, lines: &mut Vec<String>) {
        let places = [value.place(), value.key_place()].map(|place| place.map(|at| (at.to_string(), at.length())));
        lines.push(format!("{} {} {:?} {places:?}", value.path(), value.type_name(), value.text()));
        value.items().chain(value.entries().map(|(_, value)| value)).for_each(|child| describe(child, lines));
    }
    let mut lines = Vec::new();
    documents.iter().for_each(|document| describe(document.root(), &mut lines));
    lines
}

/// Says whether the short cut took the text.
fn compare(text: &str, as_objects: bool) -> bool {
    let Some([quick, complete]) = by_both_parsers(text, as_objects) else { return false };
    // It does not look into comments, where the complete parser refuses control characters.
    let is_lenient = |line: &str| line.trim_start().starts_with('#') && line.contains('\x1b');
    if text.lines().any(is_lenient) {
        return false;
    }
    let complete = complete.unwrap_or_else(|error| panic!("{error}\nin {text:?}"));
    let (quick, complete) = (outline(quick.unwrap()), outline(complete));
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
    assert!(compare(AS_KUBECTL_WRITES, true));
    assert!(compare(&AS_KUBECTL_WRITES.replace('\n', "\r\n"), true));
}

#[test]
fn it_agrees_on_random_and_damaged_text() {
    let mut taken = 0;
    for seed in seeds(SEEDS) {
        let mut rng = Rng::with_seed(seed);
        let random = random::yaml(&random::pod(&mut rng, 0, false), 2 * (seed % 2) as usize);
        for text in [random::damaged(&mut rng, &random), random::damaged(&mut rng, AS_KUBECTL_WRITES), random] {
            taken += u64::from(compare(&text, false));
        }
    }
    assert!(taken >= seeds(SEEDS).count() as u64, "too little was compared: {taken}");
}
