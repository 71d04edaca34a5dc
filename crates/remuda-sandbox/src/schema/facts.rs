//! Reads `facts.txt`, each part on first use.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::{Field, Schema, Type};

const FACTS: &str = include_str!("facts.txt");

static TYPES: LazyLock<FxHashMap<&str, (&str, OnceLock<Schema>)>> = LazyLock::new(|| {
    FACTS.split("\ntype ").skip(1).map(|block| (Line(block).word(0), (block, OnceLock::new()))).collect()
});

/// Words, of which the later ones are `flag` or `name=value`.
#[derive(Clone, Copy)]
pub(crate) struct Line(pub(crate) &'static str);

impl Line {
    pub(crate) fn word(self, index: usize) -> &'static str {
        self.0.split_ascii_whitespace().nth(index).unwrap_or_default()
    }

    pub(crate) fn has(self, flag: &str) -> bool {
        self.0.split_ascii_whitespace().skip(1).any(|word| word == flag)
    }

    pub(crate) fn value(self, name: &str) -> Option<&'static str> {
        self.0.split_ascii_whitespace().find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
    }

    pub(crate) fn values(self, name: &str) -> Vec<String> {
        self.value(name).into_iter().flat_map(|values| values.split(',')).map(String::from).collect()
    }
}

/// `API_VERSION PLURAL KIND TYPE FLAGS`
pub(crate) fn resources() -> impl Iterator<Item = Line> {
    let head = FACTS.lines().take_while(|line| !line.starts_with("type "));
    head.filter_map(|line| line.strip_prefix("resource ")).map(Line)
}

/// The line of a type, and then those of its fields: `NAME NUMBERS TYPE FLAGS`.
pub(super) fn lines(name: &str) -> impl Iterator<Item = Line> {
    TYPES.get(name).into_iter().flat_map(|(block, _)| block.lines()).map(Line)
}

pub(super) fn schema(name: &str) -> Option<&'static Schema> {
    let (_, parsed) = TYPES.get(name)?;
    Some(parsed.get_or_init(|| Schema {
        atomic: lines(name).next().and_then(is_atomic),
        ..Schema::of(Type::Struct(lines(name).skip(1).map(field).collect()))
    }))
}

fn is_atomic(line: Line) -> Option<bool> {
    line.value("map").map(|kind| kind == "atomic")
}

fn field(line: Line) -> Field {
    let merges = line.values("patch").iter().any(|strategy| strategy == "merge");
    let merge_key = merges.then(|| line.value("merge-key").unwrap_or_default());
    let item_keys = match line.value("list") {
        Some("map" | "set") => Some(line.values("keys")),
        Some(_) => None,
        None => merges.then(|| line.values("merge-key")),
    };
    let schema = Schema {
        ty: parse_type(line.word(2)),
        atomic: is_atomic(line),
        item_keys,
        merge_key,
        default: line.value("default").and_then(|json| serde_json::from_str(json).ok()),
    };
    let numbers = line.word(1).split('.').filter_map(|number| number.parse().ok()).collect();
    let choices = line.value("enum").into_iter().flat_map(|values| values.split(',')).collect();
    let (pointer, always) = (line.has("pointer"), line.has("always"));
    Field { name: line.word(0).to_owned(), schema, numbers, pointer, always, choices }
}

pub(super) fn parse_type(word: &'static str) -> Type {
    match (word.split_at_checked(2), word) {
        (Some(("[]", item)), _) => Type::List(Box::new(Schema::of(parse_type(item)))),
        (Some(("{}", value)), _) => Type::Map(Box::new(Schema::of(parse_type(value)))),
        (_, "any") => Type::Any,
        (_, "string") => Type::Text,
        (_, "byte") => Type::Bytes,
        (_, "int32") => Type::Int32,
        (_, "int64") => Type::Int64,
        (_, "double") => Type::Number,
        (_, "boolean") => Type::Boolean,
        (_, "quantity") => Type::Quantity,
        (_, "int-or-string") => Type::IntOrString,
        (_, "time") => Type::Time,
        (_, "micro-time") => Type::MicroTime,
        (_, name) => Type::Named(name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_that_is_mentioned_is_there() {
        let fields = TYPES.keys().flat_map(|name| lines(name).skip(1)).map(|line| line.word(2));
        for word in fields.chain(resources().map(|line| line.word(3))) {
            if let Type::Named(name) = parse_type(word.trim_start_matches(['[', ']', '{', '}'])) {
                assert!(schema(name).is_some(), "{name}");
            }
        }
    }
}
