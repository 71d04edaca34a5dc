//! Server-side apply.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::field_set::{self, FieldSet, Part, Path};
use super::ownership::{self, Manager, Owner};
use crate::json::Json;
use crate::schema::Schema;
use crate::status::{Cause, Status};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub(crate) struct Apply<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) manager: Manager<'a>,
    /// Take fields from other managers instead of refusing.
    pub(crate) force: bool,
}

impl Apply<'_> {
    /// Merges a manager's whole intent into the live document. `tidy` spells the result as the live one is spelt.
    pub(crate) fn run(
        &self,
        live: &Value,
        intent: &Value,
        tidy: impl FnOnce(&mut Value) -> Result<(), Status>,
    ) -> Result<Value, Status> {
        let live_parts = field_set::parts(live, self.schema);
        let mut others = ownership::owners(live);
        if others.is_empty() && live.has("metadata.uid") {
            let earlier = Manager {
                name: "before-first-apply",
                subresource: "",
                time: self.manager.time.clone(),
                ..self.manager
            };
            others.push(Owner {
                fields: live_parts.keys().cloned().collect(),
                ..earlier.take("Update", &mut Vec::new())
            });
        }
        let mut applier = self.manager.take("Apply", &mut others);
        let previous = std::mem::replace(&mut applier.fields, claimed(intent, self.schema));

        let mut merged = live.clone();
        merge(&mut merged, intent, self.schema);
        let still_owned = with_holders(others.iter().chain([&applier]).flat_map(|owner| &owner.fields));
        let dropped = &with_holders(previous.iter()) - &still_owned;
        remove(&mut merged, self.schema, &mut Vec::new(), &dropped);
        tidy(&mut merged)?;

        let (mut changed, removed) = field_set::compare(&live_parts, &field_set::parts(&merged, self.schema));
        changed.extend(removed.intersection(&applier.fields).cloned());
        if !self.force {
            refuse_conflicts(&others, &(&changed - &self.inherited(live)))?;
        }
        for owner in &mut others {
            owner.fields.retain(|path| !changed.contains(path) && !removed.contains(path));
        }
        others.push(applier);
        ownership::store(others, &mut merged);
        if self.manager.name == "kubectl"
            && let Some(annotation) = merged.at_mut("metadata.annotations").and_then(|all| all.get_mut(LAST_APPLIED))
        {
            *annotation = format!("{intent}\n").into();
        }
        Ok(merged)
    }

    /// kubectl may move from client-side to server-side apply: what it applied, and nobody changed since, is its own.
    fn inherited(&self, live: &Value) -> FieldSet {
        let annotation =
            live.at("metadata.annotations")[LAST_APPLIED].as_str().filter(|_| self.manager.name == "kubectl");
        let applied: Value = annotation.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        let live = field_set::parts(live, self.schema);
        let parts = field_set::parts(&applied, self.schema).into_iter();
        parts.filter(|(path, part)| live.get(path) == Some(part)).map(|(path, _)| path).collect()
    }
}

/// To name a field inside a struct is not to claim the struct, unless it is left empty.
fn claimed(intent: &Value, schema: &Schema) -> FieldSet {
    let parts = field_set::parts(intent, schema);
    let is_empty = |path: &Path| parts.range(path.clone()..).nth(1).is_none_or(|(next, _)| !next.starts_with(path));
    parts.iter().filter(|(path, part)| **part != Part::Holder || is_empty(path)).map(|(path, _)| path.clone()).collect()
}

/// Adds the fields that these are in. So a probe that nobody wants any more goes whole, with its defaults.
fn with_holders<'a>(paths: impl Iterator<Item = &'a Path>) -> FieldSet {
    let mut all = FieldSet::new();
    for path in paths {
        let ends = (1..=path.len()).filter(|&end| end == path.len() || path[end - 1].starts_with("f:"));
        all.extend(ends.map(|end| &path[..end]).filter(|path| field_set::is_ownable(path)).map(<[String]>::to_vec));
    }
    all
}

fn merge(live: &mut Value, intent: &Value, schema: &Schema) {
    match intent {
        // An empty `labels:` in YAML says nothing about the labels of others.
        Value::Null if field_set::has_parts(live, schema) => {}
        Value::Object(map) if !schema.is_atomic() => {
            let live = live.object();
            for (key, value) in map {
                merge(live.entry(key).or_insert(Value::Null), value, schema.member(key));
            }
        }
        Value::Array(items) if schema.item_keys.is_some() => *live = merge_items(live.list(""), items, schema).into(),
        _ => *live = intent.clone(),
    }
}

/// The intent's items come in its order, and those of others keep their places among them.
fn merge_items(live: &[Value], intent: &[Value], schema: &Schema) -> Vec<Value> {
    let step = |item: &Value| field_set::item_step(item, schema);
    let intended: FxHashSet<String> = intent.iter().map(step).collect();
    let places: FxHashMap<String, usize> = live.iter().enumerate().map(|(index, item)| (step(item), index)).collect();
    let (mut merged, mut next) = (Vec::new(), 0);
    let mut keep_others = |merged: &mut Vec<Value>, until: usize| {
        while let Some(item) = live.get(next).filter(|item| next < until || !intended.contains(&step(item))) {
            merged.extend(Some(item).filter(|item| !intended.contains(&step(item))).cloned());
            next += 1;
        }
    };
    keep_others(&mut merged, 0);
    for item in intent {
        let place = places.get(&step(item)).copied();
        keep_others(&mut merged, place.unwrap_or(0));
        let mut value = place.map(|index| live[index].clone()).unwrap_or_default();
        merge(&mut value, item, schema.item());
        merged.push(value);
        keep_others(&mut merged, place.map_or(0, |index| index + 1));
    }
    keep_others(&mut merged, live.len());
    merged
}

fn remove(value: &mut Value, schema: &Schema, path: &mut Path, dropped: &FieldSet) {
    let mut keeps = |step: String, child: &mut Value, schema: &Schema| {
        path.push(step);
        let kept = !dropped.contains(path);
        if kept && field_set::has_parts(child, schema) {
            remove(child, schema, path, dropped);
        }
        path.pop();
        kept
    };
    match value {
        Value::Object(map) => map.retain(|key, child| keeps(format!("f:{key}"), child, schema.member(key))),
        Value::Array(items) => items.retain_mut(|item| keeps(field_set::item_step(item, schema), item, schema.item())),
        _ => {}
    }
}

fn refuse_conflicts(others: &[Owner], changed: &FieldSet) -> Result<(), Status> {
    let (mut causes, mut lines) = (Vec::new(), Vec::new());
    let mut others: Vec<&Owner> = others.iter().filter(|owner| !owner.fields.is_disjoint(changed)).collect();
    others.sort_by_key(|owner| owner.entry.text("manager"));
    for owner in others {
        let mut who = format!("{:?}", owner.entry.text("manager"));
        if let Some(subresource) = owner.entry.get("subresource") {
            who += &format!(" with subresource {subresource}");
        }
        if !owner.applies() {
            who += &format!(" using {}", owner.entry.text("apiVersion"));
        }
        lines.push(format!("conflicts with {who}:"));
        for field in owner.fields.intersection(changed).map(field_set::display) {
            lines.push(format!("- {field}"));
            causes.push(Cause { reason: "FieldManagerConflict", field, message: format!("conflict with {who}") });
        }
    }
    let message = match causes.as_slice() {
        [] => return Ok(()),
        [only] => format!("Apply failed with 1 conflict: {}: {}", only.message, only.field),
        many => format!("Apply failed with {} conflicts: {}", many.len(), lines.join("\n")),
    };
    Err(Status::new(409, "Conflict", message).because(&causes))
}
