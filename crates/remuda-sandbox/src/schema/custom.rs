//! The `openAPIV3Schema` of a custom resource: pruning, defaults, validation and merge rules. CEL rules are not run.

use regex_lite::Regex;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::{Field, OBJECT_META, Schema, Type, below};
use crate::json::{self, Json};
use crate::status::Cause;

/// How the parts of a custom resource merge under server-side apply.
pub(crate) fn merge_rules(root: &Value) -> Schema {
    let mut fields = fields_of(root);
    fields.retain(|field| field.name != "metadata");
    fields.push(field("metadata", Schema::named(OBJECT_META)));
    Schema::of(Type::Struct(fields))
}

fn field(name: &str, schema: Schema) -> Field {
    Field { name: name.to_owned(), schema, numbers: Vec::new(), pointer: true, always: false, choices: Vec::new() }
}

fn fields_of(schema: &Value) -> Vec<Field> {
    schema.entries("properties").map(|(name, property)| field(name, rules_of(property))).collect()
}

fn rules_of(schema: &Value) -> Schema {
    let ty = match schema.text("type") {
        "array" => Type::List(Box::new(rules_of(schema.at("items")))),
        "object" if schema.has("properties") => Type::Struct(fields_of(schema)),
        "object" => Type::Map(Box::new(rules_of(schema.at("additionalProperties")))),
        _ => Type::Any,
    };
    let keys = || schema.texts("x-kubernetes-list-map-keys").into_iter().map(String::from).collect();
    Schema {
        atomic: Some(schema.text("x-kubernetes-map-type") == "atomic"),
        item_keys: matches!(schema.text("x-kubernetes-list-type"), "map" | "set").then(keys),
        default: schema.get("default").cloned(),
        ..Schema::of(ty)
    }
}

fn member<'a>(schema: &'a Value, key: &str) -> Option<&'a Value> {
    schema.at("properties").get(key).or(schema.get("additionalProperties").filter(|more| **more != false))
}

/// Drops what the schema does not allow, noting its paths, and fills in defaults.
pub(crate) fn prune(schema: &Value, value: &mut Value, path: &str, unknown: &mut Vec<String>) {
    if let Value::Array(items) = value
        && let Some(item_schema) = schema.get("items")
    {
        for (index, item) in items.iter_mut().enumerate() {
            prune(item_schema, item, &format!("{path}[{index}]"), unknown);
        }
    }
    let Value::Object(map) = value else { return };
    let is_resource = path.is_empty() || schema.flag("x-kubernetes-embedded-resource");
    let is_header = |key: &str| is_resource && matches!(key, "apiVersion" | "kind" | "metadata");
    map.retain(|key, value| match member(schema, key) {
        _ if is_header(key) => true,
        Some(member) => !value.is_null() || member.flag("nullable"),
        None if schema.flag("x-kubernetes-preserve-unknown-fields") => true,
        None => {
            unknown.push(below(path, key));
            false
        }
    });
    for (key, property) in schema.entries("properties").filter(|(_, property)| property.has("default")) {
        map.entry(key).or_insert_with(|| property.at("default").clone());
    }
    for (key, value) in map.iter_mut().filter(|(key, _)| !is_header(key)) {
        if let Some(member) = member(schema, key).filter(|member| member.is_object()) {
            prune(member, value, &below(path, key), unknown);
        }
    }
}

pub(crate) fn validate(schema: &Value, value: &Value, path: &str, causes: &mut Vec<Cause>) {
    if value.is_null() && schema.flag("nullable") {
        return;
    }
    let mut refuse =
        |shown: &Value, why: String| causes.push(Cause::invalid(path, shown, &format!("{path} in body {why}")));
    let (found, wanted) = (type_of(value), schema.text("type"));
    let wanted = if schema.flag("x-kubernetes-int-or-string") { "integer,string" } else { wanted };
    if !(wanted.is_empty() || wanted.contains(found) || (wanted, found) == ("number", "integer")) {
        return refuse(&found.into(), format!("must be of type {wanted}: {found:?}"));
    }
    for why in broken_limits(schema, value) {
        refuse(&size_of(value).filter(|_| !value.is_string()).map_or_else(|| value.clone(), Value::from), why);
    }
    let holding = |key: &str| schema.list(key).iter().filter(|choice| holds(choice, value)).count();
    if schema.has("anyOf") && holding("anyOf") == 0 {
        refuse(&found.into(), "must validate at least one schema (anyOf)".to_owned());
    }
    if schema.has("oneOf") && holding("oneOf") != 1 {
        refuse(&found.into(), "must validate one and only one schema (oneOf)".to_owned());
    }
    if schema.has("not") && holds(schema.at("not"), value) {
        refuse(&found.into(), "must not validate the schema (not)".to_owned());
    }
    if let Some(format) = schema["format"].as_str().filter(|format| is_misformatted(value, format)) {
        refuse(value, format!("must be of type {format}: {value}"));
    }
    causes.extend(excess(schema, value, path));
    if schema.has("enum") && !schema.list("enum").contains(value) {
        let choices: Vec<String> = schema.list("enum").iter().map(json::plain).collect();
        causes.push(Cause::unsupported(path, value, &choices.iter().map(String::as_str).collect::<Vec<_>>()));
    }
    schema.list("allOf").iter().for_each(|part| validate(part, value, path, causes));
    validate_parts(schema, value, path, causes);
}

fn validate_parts(schema: &Value, value: &Value, path: &str, causes: &mut Vec<Cause>) {
    for (key, part) in value.entries("") {
        if let Some(member) = member(schema, key) {
            validate(member, part, &below(path, key), causes);
        }
    }
    let missing = schema.texts("required").into_iter().filter(|key| value.is_object() && value.get(key).is_none());
    causes.extend(missing.map(|key| Cause::required(below(path, key), "")));
    let (keys, mut seen) = (schema.texts("x-kubernetes-list-map-keys"), FxHashSet::default());
    for (index, item) in value.list("").iter().enumerate() {
        let path = format!("{path}[{index}]");
        validate(schema.at("items"), item, &path, causes);
        let identity = match schema.text("x-kubernetes-list-type") {
            "set" => item.clone(),
            "map" => keys.iter().map(|&key| (key, item[key].clone())).collect(),
            _ => continue,
        };
        if !seen.insert(identity.to_string()) {
            causes.push(Cause::duplicate(path, &identity));
        }
    }
}

fn holds(schema: &Value, value: &Value) -> bool {
    let mut causes = Vec::new();
    validate(schema, value, "", &mut causes);
    causes.is_empty()
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn size_of(value: &Value) -> Option<usize> {
    match value {
        Value::String(text) => Some(text.chars().count()),
        Value::Array(items) => Some(items.len()),
        Value::Object(map) => Some(map.len()),
        _ => None,
    }
}

fn is_misformatted(value: &Value, format: &str) -> bool {
    value.as_str().is_some_and(|text| match format {
        "date-time" => crate::clock::parse(text).is_none(),
        "date" => text.parse::<jiff::civil::Date>().is_err(),
        "ipv4" | "ipv6" => text.parse::<std::net::IpAddr>().is_err(),
        _ => false,
    })
}

fn excess(schema: &Value, value: &Value, path: &str) -> Option<Cause> {
    let size = size_of(value)?;
    let passed = |key: &str| schema[key].as_u64().map(|most| most as usize).filter(|most| size > *most);
    match value {
        Value::String(_) => passed("maxLength").map(|most| Cause::too_long(path, most)),
        Value::Array(_) => passed("maxItems").map(|most| Cause::too_many(path, size, most)),
        _ => passed("maxProperties").map(|most| Cause::too_many(path, size, most)),
    }
}

fn broken_limits(schema: &Value, value: &Value) -> Vec<String> {
    let mut broken = Vec::new();
    let (least, verb, unit) = match value {
        Value::String(_) => ("minLength", "be", "chars long"),
        Value::Array(_) => ("minItems", "have", "items"),
        _ => ("minProperties", "have", "properties"),
    };
    let limit = schema[least].as_u64().filter(|&limit| size_of(value).is_some_and(|size| (size as u64) < limit));
    broken.extend(limit.map(|limit| format!("should {verb} at least {limit} {unit}")));
    if let Some((number, factor)) = value.as_i64().zip(schema["multipleOf"].as_i64())
        && number.checked_rem(factor).is_some_and(|rest| rest != 0)
    {
        broken.push(format!("should be a multiple of {factor}"));
    }
    for (key, exclusive, side, sign) in
        [("minimum", "exclusiveMinimum", "greater", 1.0), ("maximum", "exclusiveMaximum", "less", -1.0)]
    {
        let Some((number, limit)) = value.as_f64().zip(schema[key].as_f64()) else { continue };
        match schema.flag(exclusive) {
            true if (number - limit) * sign <= 0.0 => broken.push(format!("should be {side} than {limit}")),
            false if (number - limit) * sign < 0.0 => broken.push(format!("should be {side} than or equal to {limit}")),
            _ => {}
        }
    }
    if let Some((text, pattern)) = value.as_str().zip(schema["pattern"].as_str())
        && Regex::new(pattern).is_ok_and(|pattern| !pattern.is_match(text))
    {
        broken.push(format!("should match '{pattern}'"));
    }
    broken
}
