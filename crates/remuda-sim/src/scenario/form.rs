//! Describes the maps that a scenario is made of, once for both the reader's checks and the JSON Schema.

use std::str::FromStr;

use remuda_document::{Diagnostic, Value, nearest};
use remuda_engine::settings::{SettingValue, refusal};
use remuda_model::joined;
use serde_json::{Value as Json, json};

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub name: &'static str,
    about: &'static str,
    schema: fn() -> Json,
    required: bool,
}

pub(super) const fn optional(name: &'static str, schema: fn() -> Json, about: &'static str) -> Field {
    Field { name, about, schema, required: false }
}

pub(super) const fn required(name: &'static str, schema: fn() -> Json, about: &'static str) -> Field {
    Field { name, about, schema, required: true }
}

pub(super) struct Form {
    pub name: &'static str,
    pub about: &'static str,
    /// Exactly one of these must be given, unless there are none.
    pub one_of: &'static [Field],
    pub fields: &'static [Field],
}

impl Form {
    pub(super) fn schema(&self) -> Json {
        let describe = |field: &Field| {
            let mut schema = (field.schema)();
            schema["description"] = field.about.into();
            (field.name.to_owned(), schema)
        };
        let properties: serde_json::Map<_, _> = self.one_of.iter().chain(self.fields).map(describe).collect();
        let required: Vec<_> = self.fields.iter().filter(|field| field.required).map(|field| field.name).collect();
        let mut schema = json!({
            "description": self.about,
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": false,
        });
        if !self.one_of.is_empty() {
            schema["oneOf"] = self.one_of.iter().map(|field| json!({"required": [field.name]})).collect();
        }
        schema
    }

    /// Reports each unknown or missing field, and gives `None` if the value is no map.
    pub(super) fn open<'a>(&self, value: Value<'a>, faults: &'a mut Vec<Diagnostic>) -> Option<Fields<'a>> {
        let names = || self.one_of.iter().chain(self.fields).map(|field| field.name);
        if !value.is_map() {
            faults.push(refusal(value, "a map").hint(format!("{} takes {}", self.name, listed(names(), "and"))));
            return None;
        }
        let mut misspelt = Vec::new();
        for (key, entry) in value.entries().filter(|(key, _)| !names().any(|name| name == *key)) {
            let likely = nearest(key, names());
            misspelt.extend(likely);
            let hint = likely.map_or_else(|| format!("it takes {}", listed(names(), "and")), did_you_mean);
            faults.push(error(entry, format!("{} has no field {key:?}", self.name)).hint(hint));
        }
        let is_missing = |name: &str| !value.get(name).exists() && !misspelt.contains(&name);
        for field in self.fields.iter().filter(|field| field.required && is_missing(field.name)) {
            faults.push(error(value, format!("{} needs {:?}", self.name, field.name)).hint(field.about));
        }
        let choices = || self.one_of.iter().map(|field| field.name);
        let given: Vec<_> = choices().filter(|name| value.get(name).exists()).collect();
        if let [first, second, ..] = given[..] {
            faults.push(error(value.get(second), format!("{} takes {first:?} or {second:?}, not both", self.name)));
        } else if !self.one_of.is_empty() && choices().all(is_missing) {
            faults.push(error(value, format!("{} needs one of {}", self.name, listed(choices(), "or"))));
        }
        Some(Fields { value, choice: given.first().copied(), faults })
    }
}

/// A map that is being read. A bad value is reported and reads as `None`, so that every fault shows at once.
pub(super) struct Fields<'a> {
    pub value: Value<'a>,
    /// Which of the form's `one_of` was given.
    pub choice: Option<&'static str>,
    pub faults: &'a mut Vec<Diagnostic>,
}

impl<'a> Fields<'a> {
    pub(super) fn get<T: SettingValue>(&mut self, name: &str) -> Option<T> {
        self.with(name, T::read)
    }

    pub(super) fn parse<T: FromStr<Err = String>>(&mut self, name: &str) -> Option<T> {
        self.with(name, parsed)
    }

    pub(super) fn with<T>(&mut self, name: &str, read: impl FnOnce(Value<'a>) -> Result<T, Diagnostic>) -> Option<T> {
        let value = Some(self.value.get(name)).filter(|value| value.exists())?;
        read(value).map_err(|fault| self.faults.push(fault)).ok()
    }

    pub(super) fn list<T>(
        &mut self,
        name: &str,
        mut read: impl FnMut(Value<'a>, &mut Vec<Diagnostic>) -> Option<T>,
    ) -> Vec<T> {
        let list = self.with(name, |value| if value.is_list() { Ok(value) } else { Err(refusal(value, "a list")) });
        list.into_iter().flat_map(Value::items).filter_map(|item| read(item, self.faults)).collect()
    }

    pub(super) fn refuse(&mut self, name: &str, message: impl Into<String>) {
        self.faults.push(Diagnostic::error(message).at(self.value.get(name).place()));
    }
}

pub(super) fn text(value: Value<'_>) -> Result<&str, Diagnostic> {
    value.text().filter(|text| !text.is_empty()).ok_or_else(|| refusal(value, "some text"))
}

pub(super) fn parsed<T: FromStr<Err = String>>(value: Value) -> Result<T, Diagnostic> {
    text(value)?.parse().map_err(|why: String| Diagnostic::error(why).at(value.place()))
}

pub(super) fn did_you_mean(likely: &str) -> String {
    format!("did you mean {likely:?}?")
}

pub(super) fn string() -> Json {
    json!({"type": "string"})
}

pub(super) fn string_or_number() -> Json {
    json!({"type": ["string", "number"]})
}

fn error(value: Value, message: String) -> Diagnostic {
    Diagnostic::error(message).at(value.key_place())
}

fn listed<'a>(names: impl Iterator<Item = &'a str>, conjunction: &str) -> String {
    joined(names.map(String::from).collect(), conjunction)
}
