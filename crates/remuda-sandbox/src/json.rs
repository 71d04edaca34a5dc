//! Reading and writing JSON by dotted paths, without the panics of `IndexMut`.

use remuda_model::PodKey;
use serde_json::{Map, Value};

/// What is absent, or of another type, reads as empty. The empty path is the value itself.
pub(crate) trait Json {
    fn at(&self, path: &str) -> &Value;
    fn at_mut(&mut self, path: &str) -> Option<&mut Value>;
    /// The value at the path, made as `null` if need be, along with the objects above it.
    fn slot(&mut self, path: &str) -> &mut Value;
    /// Turns anything else into an empty object first.
    fn object(&mut self) -> &mut Map<String, Value>;
    /// Removes the value and returns it.
    fn unset(&mut self, path: &str) -> Value;

    fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    /// Of a whole document.
    fn key(&self) -> PodKey {
        PodKey::new(self.text("metadata.namespace"), self.text("metadata.name"))
    }

    fn int(&self, path: &str) -> i64 {
        self.at(path).as_i64().unwrap_or_default()
    }

    fn flag(&self, path: &str) -> bool {
        self.at(path).as_bool().unwrap_or_default()
    }

    fn has(&self, path: &str) -> bool {
        !self.at(path).is_null()
    }

    fn list(&self, path: &str) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    fn texts(&self, path: &str) -> Vec<&str> {
        self.list(path).iter().filter_map(Value::as_str).collect()
    }

    fn entries(&self, path: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.at(path).as_object().into_iter().flatten()
    }

    fn list_mut(&mut self, path: &str) -> &mut [Value] {
        self.at_mut(path).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
    }

    /// Setting `null` removes.
    fn set(&mut self, path: &str, value: impl Into<Value>) {
        match value.into() {
            Value::Null => drop(self.unset(path)),
            value => *self.slot(path) = value,
        }
    }

    /// Setting an empty list removes.
    fn set_list(&mut self, path: &str, items: Vec<Value>) {
        self.set(path, if items.is_empty() { Value::Null } else { Value::Array(items) });
    }

    fn push(&mut self, path: &str, item: impl Into<Value>) {
        match self.slot(path) {
            Value::Array(items) => items.push(item.into()),
            other => *other = Value::Array(vec![item.into()]),
        }
    }

    /// Sets a value that is absent or the empty string.
    fn fill(&mut self, path: &str, value: impl Into<Value>) {
        if !self.has(path) || self.at(path) == "" {
            self.set(path, value);
        }
    }

    fn copy(&mut self, path: &str, from: &Value) {
        self.set(path, from.at(path).clone());
    }

    fn copy_all(&mut self, paths: &[&str], from: &Value) {
        paths.iter().for_each(|path| self.copy(path, from));
    }

    fn unset_all(&mut self, paths: &[&str]) {
        paths.iter().for_each(|path| drop(self.unset(path)));
    }

    /// For keys with dots in them.
    fn set_entry(&mut self, map: &str, key: &str, value: impl Into<Value>) {
        self.slot(map).object().insert(key.to_owned(), value.into());
    }
}

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split('.').filter(|step| !step.is_empty())
}

impl Json for Value {
    fn at(&self, path: &str) -> &Value {
        steps(path).fold(self, |value, step| &value[step])
    }

    fn at_mut(&mut self, path: &str) -> Option<&mut Value> {
        steps(path).try_fold(self, |value, step| value.get_mut(step))
    }

    fn slot(&mut self, path: &str) -> &mut Value {
        steps(path).fold(self, |value, step| value.object().entry(step).or_insert(Value::Null))
    }

    fn object(&mut self) -> &mut Map<String, Value> {
        match self {
            Value::Object(map) => map,
            other => {
                *other = Value::Object(Map::new());
                other.object()
            }
        }
    }

    fn unset(&mut self, path: &str) -> Value {
        let (parent, key) = path.rsplit_once('.').unwrap_or(("", path));
        self.at_mut(parent).and_then(|parent| parent.as_object_mut()?.remove(key)).unwrap_or_default()
    }
}

/// A string as it is, nothing for `null`, and anything else as JSON.
pub(crate) fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

pub(crate) fn write(out: &mut Vec<u8>, value: &Value) {
    serde_json::to_writer(out, value).expect("a JSON tree can be written to memory");
}

pub(crate) fn write_text(out: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(out, text).expect("a string can be written to memory");
}

/// Whether lists and objects nest more than `limit` deep.
pub(crate) fn deeper_than(value: &Value, limit: usize) -> bool {
    match value {
        Value::Array(items) => limit == 0 || items.iter().any(|item| deeper_than(item, limit - 1)),
        Value::Object(map) => limit == 0 || map.values().any(|item| deeper_than(item, limit - 1)),
        _ => false,
    }
}
