//! What a trip through the API server's Go types does to a document.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};

use super::{Field, Schema, Type, quantity};
use crate::{clock, json};

/// Checks types, drops unknown and empty fields, adds those that are always written, and makes quantities and times
/// canonical. Returns the paths of the unknown fields.
pub(crate) fn conform(schema: &Schema, value: &mut Value) -> Result<Vec<String>, String> {
    let mut walk = Walk::default();
    walk.value(schema, value)?;
    Ok(walk.unknown)
}

enum Step<'a> {
    /// With the name of the struct that has it.
    Field(&'a str, &'static str),
    Key(String),
    Index(usize),
}

#[derive(Default)]
struct Walk<'a> {
    path: Vec<Step<'a>>,
    unknown: Vec<String>,
}

impl<'a> Walk<'a> {
    fn value(&mut self, schema: &'a Schema, value: &mut Value) -> Result<(), String> {
        if value.is_null() {
            *value = zero(&schema.ty);
        }
        match (&schema.ty, &mut *value) {
            (Type::Any, _) | (_, Value::Null) => {}
            (Type::Named(name), Value::Object(map)) => self.fields(schema, map, name)?,
            (Type::List(item_schema), Value::Array(items)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.down(Step::Index(index), item_schema, item)?;
                }
            }
            (Type::Map(member), Value::Object(map)) => {
                for (key, item) in map {
                    self.down(Step::Key(key.clone()), member, item)?;
                }
            }
            (Type::Text | Type::IntOrString, Value::String(_))
            | (Type::Boolean, Value::Bool(_))
            | (Type::Number, Value::Number(_)) => {}
            (Type::Int64, Value::Number(number)) if number.is_i64() => {}
            (Type::Int32 | Type::IntOrString, Value::Number(number))
                if number.as_i64().is_some_and(|number| i32::try_from(number).is_ok()) => {}
            (Type::Bytes, Value::String(text)) => *text = canonical_base64(text)?,
            (Type::Quantity, _) => {
                const WHY: &str =
                    "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
                *value = quantity::canonical(&json::plain(value)).ok_or(WHY)?.into();
            }
            (Type::Time | Type::MicroTime, Value::String(text)) => {
                let time = clock::parse(text).ok_or_else(|| format!("parsing time {text:?}: it is not RFC 3339"))?;
                match schema.ty {
                    Type::Time => *text = clock::stamp(time),
                    _ if text.ends_with('Z') => {}
                    _ => *text = clock::micro_stamp(time),
                }
            }
            (ty, _) => return Err(self.mismatch(ty, value)),
        }
        Ok(())
    }

    fn down(&mut self, step: Step<'a>, schema: &'a Schema, value: &mut Value) -> Result<(), String> {
        self.path.push(step);
        self.value(schema, value)?;
        self.path.pop();
        Ok(())
    }

    fn fields(&mut self, schema: &'a Schema, map: &mut Map<String, Value>, name: &'static str) -> Result<(), String> {
        let mut given = std::mem::take(map);
        for field in schema.fields() {
            let mut value = given.remove(&field.name).unwrap_or_default();
            if !value.is_null() || (field.always && !field.pointer) {
                self.down(Step::Field(&field.name, name), &field.schema, &mut value)?;
            }
            if field.always || !is_omitted(field, &value) {
                map.insert(field.name.clone(), value);
            }
        }
        for key in given.keys() {
            self.unknown.push(super::below(&self.place(), key));
        }
        Ok(())
    }

    fn place(&self) -> String {
        self.path.iter().fold(String::new(), |path, step| match step {
            Step::Field(name, _) => super::below(&path, name),
            Step::Key(key) => super::below(&path, key),
            Step::Index(index) => format!("{path}[{index}]"),
        })
    }

    fn mismatch(&self, ty: &Type, value: &Value) -> String {
        let found = match value {
            Value::String(_) => "string".to_owned(),
            Value::Number(number) if matches!(ty, Type::Int32 | Type::Int64) => format!("number {number}"),
            Value::Number(_) => "number".to_owned(),
            Value::Bool(_) => "bool".to_owned(),
            Value::Array(_) => "array".to_owned(),
            Value::Object(_) | Value::Null => "object".to_owned(),
        };
        let (mut parent, mut fields) = ("", Vec::new());
        for step in &self.path {
            if let Step::Field(name, holder) = step {
                parent = holder;
                fields.push(*name);
            }
        }
        let path: Vec<&str> = parent.rsplit('.').take(1).chain(fields).collect();
        format!("json: cannot unmarshal {found} into Go struct field {} of type {}", path.join("."), go_name(ty))
    }
}

fn go_name(ty: &Type) -> String {
    match ty {
        Type::List(item) => format!("[]{}", go_name(&item.ty)),
        Type::Map(value) => format!("map[string]{}", go_name(&value.ty)),
        Type::Named(name) => name.rmatch_indices('.').nth(1).map_or(*name, |(at, _)| &name[at + 1..]).to_owned(),
        Type::Int32 | Type::IntOrString => "int32".to_owned(),
        Type::Int64 => "int64".to_owned(),
        Type::Number => "float64".to_owned(),
        Type::Boolean => "bool".to_owned(),
        Type::Bytes => "[]uint8".to_owned(),
        _ => "string".to_owned(),
    }
}

fn canonical_base64(text: &str) -> Result<String, String> {
    let joined = text.replace(['\r', '\n'], "");
    match BASE64_STANDARD.decode(&joined) {
        Ok(_) | Err(base64::DecodeError::InvalidLastSymbol(..)) => Ok(joined),
        Err(base64::DecodeError::InvalidByte(at, _)) => Err(format!("illegal base64 data at input byte {at}")),
        Err(_) => Err(format!("illegal base64 data at input byte {}", joined.len() / 4 * 4)),
    }
}

fn zero(ty: &Type) -> Value {
    match ty {
        Type::Text | Type::Bytes => json!(""),
        Type::Int32 | Type::Int64 | Type::Number | Type::IntOrString => json!(0),
        Type::Boolean => json!(false),
        Type::Quantity => json!("0"),
        Type::Named(_) => json!({}),
        _ => Value::Null,
    }
}

fn is_omitted(field: &Field, value: &Value) -> bool {
    match (&field.schema.ty, value) {
        (_, Value::Null) => true,
        _ if field.pointer => false,
        (Type::List(_), Value::Array(items)) => items.is_empty(),
        (Type::Map(_), Value::Object(map)) => map.is_empty(),
        (ty, value) => *value == zero(ty),
    }
}
