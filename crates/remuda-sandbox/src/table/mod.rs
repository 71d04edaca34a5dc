//! The columns that `kubectl get` prints.

mod cells;
mod columns;
mod json_path;
mod pod;
mod rare;

use remuda_model::Time;
use serde_json::{Value, json};

pub(crate) use self::cells::selector_text;
use crate::catalog::Api;
use crate::json::{self, Json};

/// How a cell is made. The texts are paths.
#[derive(Clone, Copy)]
enum Cell {
    Text(&'static str),
    /// With what to show if there is nothing.
    Or(&'static str, &'static str),
    Number(&'static str),
    /// How many items or entries there are.
    Count(&'static str),
    /// The time since the first of these timestamps that is there.
    Age(&'static [&'static str]),
    /// The first three of some values, or what to show if there are none.
    Few(fn(&Value) -> Vec<&Value>, &'static str),
    /// One field of a reference and then its name, or what to show if there is none.
    Reference(&'static str, &'static str, &'static str),
    /// One field of each item of a list, joined by commas.
    Each(&'static str, &'static str),
    /// Labels, or a label selector.
    Selector(&'static str),
    Made(fn(&Value) -> String),
    Timed(fn(&Value, Time) -> String),
}

/// A heading that starts with `+` is shown only by `-o wide`.
type Column = (&'static str, Cell);

pub(crate) struct Table {
    built_in: Vec<Column>,
    /// A custom resource's `additionalPrinterColumns`, which follow.
    custom: Vec<Value>,
}

impl Table {
    fn new(mut built_in: Vec<Column>, custom: Vec<Value>) -> Table {
        if !built_in.iter().any(|(heading, _)| matches!(*heading, "Name" | "+Name")) {
            built_in.insert(0, columns::NAME);
        }
        Table { built_in, custom }
    }

    pub(crate) fn of_kind(kind: &str) -> Table {
        Table::new(columns::of(kind), Vec::new())
    }

    pub(crate) fn of(api: &Api) -> Table {
        match &api.custom {
            None => Table::of_kind(&api.kind),
            Some(custom) if custom.columns.is_empty() => Table::new(vec![columns::AGE], Vec::new()),
            Some(custom) => Table::new(Vec::new(), custom.columns.clone()),
        }
    }

    pub(crate) fn definitions(&self) -> Value {
        let definition = |name: &str, kind: &str, format: &str, priority: i64| json!({"name": name, "type": kind, "format": format, "description": "", "priority": priority});
        let built_in = self.built_in.iter().map(|(heading, cell)| {
            let kind = if matches!(cell, Cell::Number(_) | Cell::Count(_)) { "integer" } else { "string" };
            let format = if heading.trim_start_matches('+') == "Name" { "name" } else { "" };
            definition(heading.trim_start_matches('+'), kind, format, heading.starts_with('+').into())
        });
        let custom = |it: &Value| definition(it.text("name"), it.text("type"), it.text("format"), it.int("priority"));
        built_in.chain(self.custom.iter().map(custom)).collect()
    }

    pub(crate) fn cells(&self, document: &Value, now: Time) -> Value {
        let built_in = self.built_in.iter().map(|(_, cell)| cell.of(document, now));
        built_in.chain(self.custom.iter().map(|column| custom_cell(column, document, now))).collect()
    }
}

impl Cell {
    fn of(self, document: &Value, now: Time) -> Value {
        match self {
            Cell::Text(path) => json::plain(document.at(path)).into(),
            Cell::Or(path, otherwise) => cells::or(json::plain(document.at(path)), otherwise).into(),
            Cell::Number(path) => document.int(path).into(),
            Cell::Count(path) => (document.list(path).len() + document.entries(path).count()).into(),
            Cell::Age(paths) => cells::seen(document, paths, now).into(),
            Cell::Few(find, otherwise) => {
                cells::few(find(document).into_iter().map(json::plain).collect(), 3, ",", otherwise).into()
            }
            Cell::Reference(path, _, otherwise) if !document.at(path).is_object() => otherwise.into(),
            Cell::Reference(path, key, _) => [key, "name"].map(|key| document.at(path).text(key)).join("/").into(),
            Cell::Each(list, path) => cells::each(document.list(list), |item| item.text(path).to_owned()).into(),
            Cell::Selector(path) => cells::or(selector_text(document.at(path)), "<none>").into(),
            Cell::Made(make) => make(document).into(),
            Cell::Timed(make) => make(document, now).into(),
        }
    }
}

fn custom_cell(column: &Value, document: &Value, now: Time) -> Value {
    match (column.text("type"), json_path::first(column.text("jsonPath"), document)) {
        (_, None | Some(Value::Null)) => Value::Null,
        ("string", Some(value)) => json::plain(value).into(),
        ("date", Some(Value::String(stamp))) => cells::age(stamp, now).into(),
        ("integer" | "number", Some(value @ Value::Number(_))) | ("boolean", Some(value @ Value::Bool(_))) => {
            value.clone()
        }
        _ => Value::Null,
    }
}
