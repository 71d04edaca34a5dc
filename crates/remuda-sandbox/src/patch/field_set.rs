//! Sets of fields, as `managedFields` writes them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::json::Json;
use crate::schema::Schema;

/// Each step is `f:NAME` for a field, `k:{KEYS}` for an item of a list, or `v:VALUE` for a member of a set.
pub(super) type Path = Vec<String>;
pub(super) type FieldSet = BTreeSet<Path>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part<'a> {
    /// What is owned and replaced whole.
    Leaf(&'a Value),
    /// An item of a list or an entry of a map, which has parts.
    Entry,
    /// A declared field, which has parts.
    Holder,
}

pub(super) type Parts<'a> = BTreeMap<Path, Part<'a>>;

/// Every part of a document that can be owned.
pub(super) fn parts<'a>(document: &'a Value, schema: &Schema) -> Parts<'a> {
    let mut parts = Parts::new();
    collect(document, schema, &mut Vec::new(), &mut parts);
    parts.retain(|path, _| is_ownable(path));
    parts
}

pub(super) fn is_ownable(path: &[String]) -> bool {
    match path {
        [] => false,
        [only] => !matches!(only.as_str(), "f:apiVersion" | "f:kind" | "f:metadata"),
        [first, second, ..] if first == "f:metadata" => {
            matches!(
                second.as_str(),
                "f:labels" | "f:annotations" | "f:finalizers" | "f:ownerReferences" | "f:generateName"
            )
        }
        _ => true,
    }
}

fn collect<'a>(value: &'a Value, schema: &Schema, path: &mut Path, parts: &mut Parts<'a>) {
    let mut visit = |step: String, child: &'a Value, schema: &Schema, holder: Part<'a>| {
        path.push(step);
        if has_parts(child, schema) {
            parts.insert(path.clone(), holder);
            collect(child, schema, path, parts);
        } else {
            parts.insert(path.clone(), Part::Leaf(child));
        }
        path.pop();
    };
    for (key, child) in value.entries("") {
        let holder = if schema.field(key).is_some() { Part::Holder } else { Part::Entry };
        visit(format!("f:{key}"), child, schema.member(key), holder);
    }
    for item in value.list("") {
        visit(item_step(item, schema), item, schema.item(), Part::Entry);
    }
}

pub(super) fn has_parts(value: &Value, schema: &Schema) -> bool {
    (value.is_object() && !schema.is_atomic()) || (value.is_array() && schema.item_keys.is_some())
}

pub(super) fn item_step(item: &Value, list: &Schema) -> String {
    let Some(keys @ [_, ..]) = list.item_keys.as_deref() else { return format!("v:{item}") };
    let value_of = |key: &String| item.get(key).or(list.item().member(key).default.as_ref()).cloned();
    let mut keys: Value = keys.iter().filter_map(|key| Some((key.as_str(), value_of(key)?))).collect();
    keys.sort_all_objects();
    format!("k:{keys}")
}

/// What is new or different in `after`, and what it lacks.
pub(super) fn compare(before: &Parts<'_>, after: &Parts<'_>) -> (FieldSet, FieldSet) {
    let differs = |path: &Path, part: &Part<'_>| match (before.get(path), part) {
        // A list that was null has only gained items.
        (Some(Part::Leaf(Value::Null)), Part::Entry | Part::Holder) => false,
        (held, _) => held != Some(part),
    };
    let changed = after.iter().filter(|(path, part)| differs(path, part)).map(|(path, _)| path.clone());
    (changed.collect(), before.keys().filter(|path| !after.contains_key(*path)).cloned().collect())
}

pub(super) fn read(fields: &Value) -> FieldSet {
    fn gather(fields: &Value, path: &mut Path, set: &mut FieldSet) {
        if !path.is_empty() && (fields.get(".").is_some() || fields.entries("").next().is_none()) {
            set.insert(path.clone());
        }
        for (step, below) in fields.entries("").filter(|(step, _)| *step != ".") {
            path.push(step.clone());
            gather(below, path, set);
            path.pop();
        }
    }
    let mut set = FieldSet::new();
    gather(fields, &mut Vec::new(), &mut set);
    set
}

pub(super) fn write(set: &FieldSet) -> Value {
    let mut fields = json!({});
    for path in set {
        let node = path.iter().fold(&mut fields, |node, step| node.object().entry(step).or_insert(json!({})));
        if set.range(path.clone()..).nth(1).is_some_and(|next| next.starts_with(path)) {
            node.object().insert(".".to_owned(), json!({}));
        }
    }
    fields
}

/// As `.spec.containers[name="app"].image`.
pub(super) fn display(path: &Path) -> String {
    let step = |step: &String| match step.split_once(':') {
        Some(("f", name)) => format!(".{name}"),
        Some(("k", keys)) => {
            let keys: Value = serde_json::from_str(keys).unwrap_or_default();
            format!("[{}]", keys.entries("").map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(","))
        }
        _ => format!("[={}]", step.trim_start_matches("v:")),
    };
    path.iter().map(step).collect()
}
