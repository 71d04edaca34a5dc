//! Strategic merge patch: a merge patch in which some lists merge by a key.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value};

use crate::json::{self, Json};
use crate::schema::Schema;

type Positions = FxHashMap<String, usize>;

pub(crate) fn strategic_merge(target: &mut Value, patch: &Value, schema: &Schema) -> Result<(), String> {
    match (patch, schema.merge_key) {
        (Value::Object(patch), _) => merge_object(target.object(), patch, schema),
        (Value::Array(patch), Some(_)) => merge_list(target, patch, None, schema),
        _ => {
            *target = patch.clone();
            Ok(())
        }
    }
}

fn merge_object(target: &mut Map<String, Value>, patch: &Map<String, Value>, schema: &Schema) -> Result<(), String> {
    match patch.get("$patch").map(|directive| directive.text("")) {
        None | Some("merge") => {}
        Some("replace") => target.clear(),
        Some("delete") => {
            target.clear();
            return Ok(());
        }
        Some(other) => return Err(format!("unknown patch type: {other}")),
    }
    if let Some(retained) = patch.get("$retainKeys") {
        let retained: FxHashSet<&str> = retained.texts("").into_iter().collect();
        target.retain(|key, _| retained.contains(key.as_str()));
    }
    for (key, value) in patch {
        match key.split_once('/') {
            Some(("$deleteFromPrimitiveList", list)) => {
                let unwanted = positions(value.list(""), "");
                if let Some(Value::Array(items)) = target.get_mut(list) {
                    items.retain(|item| !unwanted.contains_key(&identity(item, "")));
                }
            }
            Some(("$setElementOrder", list)) => {
                let member = schema.member(list);
                if let (None, Some(items), Some(_)) = (patch.get(list), target.get_mut(list), member.merge_key) {
                    merge_list(items, &[], Some(value.list("")), member)?;
                }
            }
            _ if key == "$patch" || key == "$retainKeys" => {}
            _ if value.is_null() => drop(target.remove(key)),
            _ => {
                let (member, slot) = (schema.member(key), target.entry(key).or_insert(Value::Null));
                match (value, member.merge_key, patch.get(&format!("$setElementOrder/{key}"))) {
                    (Value::Array(items), Some(_), Some(order)) => {
                        merge_list(slot, items, Some(order.list("")), member)?;
                    }
                    _ => strategic_merge(slot, value, member)?,
                }
            }
        }
    }
    Ok(())
}

/// With an empty merge key, the items are values.
fn merge_list(target: &mut Value, patch: &[Value], order: Option<&[Value]>, list: &Schema) -> Result<(), String> {
    let key = list.merge_key.unwrap_or_default();
    let (mut items, mut wanted, mut deleted) = (target.list("").to_vec(), Vec::new(), FxHashSet::default());
    for item in patch {
        match item.text("$patch") {
            "replace" => items.clear(),
            _ if !key.is_empty() && item.get(key).is_none() => {
                let pairs: Vec<_> =
                    item.entries("").map(|(key, value)| format!("{key}:{}", json::plain(value))).collect();
                return Err(format!("map: map[{}] does not contain declared merge key: {key}", pairs.join(" ")));
            }
            "delete" => drop(deleted.insert(identity(item, key))),
            _ => wanted.push(item.clone()),
        }
    }
    items.retain(|item| !deleted.contains(&identity(item, key)));
    let before = positions(&items, key);
    // Into an empty list the patch goes as it is, so that one port can be given for both TCP and UDP.
    let is_fresh = items.is_empty() && !key.is_empty();
    let mut known = before.clone();
    for item in &wanted {
        let index = if is_fresh { items.len() } else { *known.entry(identity(item, key)).or_insert(items.len()) };
        if index == items.len() {
            items.push(Value::Null);
        }
        strategic_merge(&mut items[index], item, list.item())?;
    }
    if !is_fresh || order.is_some() {
        items = arrange(items, key, &positions(order.unwrap_or(&wanted), key), &before);
    }
    *target = Value::Array(items);
    Ok(())
}

/// What the patch names comes in its order. Each other item comes before the first of those that used to follow it.
fn arrange(items: Vec<Value>, key: &str, order: &Positions, before: &Positions) -> Vec<Value> {
    let (mut named, others): (Vec<_>, Vec<_>) =
        items.into_iter().partition(|item| order.contains_key(&identity(item, key)));
    named.sort_by_cached_key(|item| order.get(&identity(item, key)).copied());
    let (mut arranged, mut others) = (Vec::new(), others.into_iter().peekable());
    for item in named {
        let place = before.get(&identity(&item, key));
        while let Some(other) = others.next_if(|other| before.get(&identity(other, key)) < place) {
            arranged.push(other);
        }
        arranged.push(item);
    }
    arranged.extend(others);
    arranged
}

fn identity(item: &Value, key: &str) -> String {
    item.at(key).to_string()
}

/// Of items with one key, the first counts.
fn positions(items: &[Value], key: &str) -> Positions {
    items.iter().enumerate().rev().map(|(index, item)| (identity(item, key), index)).collect()
}
