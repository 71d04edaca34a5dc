//! The mistakes that people make most, and the fields that may not change. This is not all that Kubernetes checks.
//!
//! Rules go by type, as defaults do, so a container is judged alike wherever it is. What bears on scheduling is the
//! model's to judge.

mod access;
mod changes;
mod data;
mod definition;
mod field;
mod metadata;
mod names;
mod network;
mod pod;
mod schedule;
mod workload;

use std::cell::RefCell;

use serde_json::Value;

use self::field::Field;
use self::names::Form;
use crate::backend::Via;
use crate::catalog;
use crate::json::Json;
use crate::resource::Resource;
use crate::schema::{Schema, Type};
use crate::status::Cause;

pub(crate) fn validate(resource: Resource, via: Via, old: Option<&Value>, document: &Value) -> Vec<Cause> {
    let mut causes = faults(resource, old, document);
    let Some(old) = old else { return causes };
    // What was loaded with faults, such as redacted words, can still be edited.
    if !causes.is_empty() {
        let known = faults(resource, Some(old), old);
        causes.retain(|cause| !known.contains(cause));
    }
    let causes = RefCell::new(causes);
    changes::check(resource, via, old, &Field::root(document, &causes));
    causes.into_inner()
}

fn faults(resource: Resource, old: Option<&Value>, document: &Value) -> Vec<Cause> {
    let causes = RefCell::default();
    let root = Field::root(document, &causes);
    metadata::check(resource, old, &root.at("metadata"));
    match catalog::built_in(resource) {
        Some(_) if resource == Resource::DEFINITIONS => definition::check(&root),
        Some(api) => walk(&api.schema, &root),
        None => {}
    }
    causes.into_inner()
}

fn walk(schema: &Schema, field: &Field<'_>) {
    match &schema.ty {
        Type::List(item) => {
            field.items().iter().for_each(|each| walk(item, each));
            if matches!(item.ty, Type::Named("api.core.v1.Container")) {
                field.unique("name");
            }
        }
        Type::Named("api.core.v1.Taint") => {
            field.called(field.path.replacen("spec", "metadata", 1)).at("key").spelt_as(Form::LabelKey);
        }
        Type::Named("api.core.v1.Toleration") => field.at("key").spelt_as(Form::LabelKey),
        Type::Named(name) => {
            for check in [pod::check, workload::check, network::check, data::check, access::check] {
                check(name.trim_start_matches("api."), field);
            }
            let is_judged = |name: &str| field.value.has(name) && !matches!(name, "metadata" | "status");
            for part in schema.fields().iter().filter(|part| is_judged(&part.name)) {
                let field = field.at(&part.name);
                if !part.choices.is_empty() && !field.is_blamed() {
                    field.one_of(&part.choices);
                }
                walk(&part.schema, &field);
            }
        }
        _ => {}
    }
}
