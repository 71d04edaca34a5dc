//! OpenAPI v3 documents, built on request from the facts and from the definitions of custom resources.

use serde_json::{Map, Value, json};

use super::facts::{self, Line};
use super::{OBJECT_META, Type};
use crate::catalog::Api;
use crate::json::Json;

/// The document of one group and version.
pub(crate) fn document<'a>(apis: impl Iterator<Item = &'a Api>) -> Value {
    let (mut paths, mut schemas) = (Map::new(), Map::new());
    for api in apis {
        let kind = json!({"group": api.group(), "version": api.version(), "kind": api.kind});
        let name = match (&api.custom, &api.schema.ty) {
            (Some(custom), _) => add_custom(api, &custom.schema, &mut schemas),
            (None, Type::Named(name)) => add_built_in(name, &mut schemas),
            _ => continue,
        };
        if let Some(schema) = schemas.get_mut(&name) {
            schema.push("x-kubernetes-group-version-kind", kind.clone());
        }
        let scope = if api.namespaced { "/namespaces/{namespace}" } else { "" };
        paths.insert(format!("/{}{scope}/{}/{{name}}", api.root(), api.plural()), operations(api, kind));
    }
    let info = json!({"title": "Kubernetes", "version": "unversioned"});
    json!({"openapi": "3.0.0", "info": info, "paths": paths, "components": {"schemas": schemas}})
}

/// Clients look here for the kind of a resource, the patches it takes, and whether the server validates fields.
fn operations(api: &Api, kind: Value) -> Value {
    let content: Map<String, Value> =
        api.patch_types().iter().map(|media| (media.to_string(), json!({"schema": {"type": "object"}}))).collect();
    let parameters = ["dryRun", "fieldManager", "fieldValidation"]
        .map(|name| json!({"name": name, "in": "query", "schema": {"type": "string"}}));
    json!({"patch": {
        "parameters": parameters,
        "requestBody": {"content": content, "required": true},
        "responses": {"200": {"description": "OK"}},
        "x-kubernetes-action": "patch",
        "x-kubernetes-group-version-kind": kind,
    }})
}

fn add_custom(api: &Api, schema: &Value, schemas: &mut Map<String, Value>) -> String {
    let mut schema = schema.clone();
    schema.set("properties.apiVersion", json!({"type": "string"}));
    schema.set("properties.kind", json!({"type": "string"}));
    schema.set("properties.metadata", of_type(&Type::Named(OBJECT_META), schemas));
    let name = api.group().rsplit('.').chain([api.version(), &api.kind]).collect::<Vec<_>>().join(".");
    schemas.insert(name.clone(), schema);
    name
}

fn add_built_in(name: &str, schemas: &mut Map<String, Value>) -> String {
    let full_name = format!("io.k8s.{name}");
    if !schemas.contains_key(&full_name) {
        // Some types contain themselves.
        schemas.insert(full_name.clone(), Value::Null);
        let mut schema = json!({"type": "object"});
        facts::lines(name).take(1).for_each(|line| add_rules(line, &mut schema));
        for line in facts::lines(name).skip(1) {
            let mut property = of_type(&facts::parse_type(line.word(2)), schemas);
            add_rules(line, &mut property);
            schema.set_entry("properties", line.word(0), property);
            if line.has("required") {
                schema.push("required", line.word(0));
            }
        }
        schemas.insert(full_name.clone(), schema);
    }
    full_name
}

fn add_rules(line: Line, schema: &mut Value) {
    schema.set("x-kubernetes-list-type", line.value("list"));
    schema.set("x-kubernetes-map-type", line.value("map"));
    schema.set("x-kubernetes-patch-strategy", line.value("patch"));
    schema.set("x-kubernetes-patch-merge-key", line.value("merge-key"));
    schema.set("x-kubernetes-list-map-keys", line.value("keys").map(|_| line.values("keys")));
    schema.set("enum", line.value("enum").map(|_| line.values("enum")));
    schema.set("default", line.value("default").and_then(|json| serde_json::from_str::<Value>(json).ok()));
}

fn of_type(ty: &Type, schemas: &mut Map<String, Value>) -> Value {
    let reference = |name: String| json!({"allOf": [{"$ref": format!("#/components/schemas/{name}")}]});
    let mut shared = |name: &str, schema: Value| {
        let name = format!("io.k8s.apimachinery.pkg.{name}");
        schemas.insert(name.clone(), schema);
        reference(name)
    };
    match ty {
        Type::Any | Type::Struct(_) => json!({"type": "object"}),
        Type::Text => json!({"type": "string"}),
        Type::Bytes => json!({"type": "string", "format": "byte"}),
        Type::Int32 => json!({"type": "integer", "format": "int32"}),
        Type::Int64 => json!({"type": "integer", "format": "int64"}),
        Type::Number => json!({"type": "number", "format": "double"}),
        Type::Boolean => json!({"type": "boolean"}),
        Type::Time | Type::MicroTime => json!({"type": "string", "format": "date-time"}),
        Type::Quantity => shared("api.resource.Quantity", json!({"oneOf": [{"type": "string"}, {"type": "number"}]})),
        Type::IntOrString => shared(
            "util.intstr.IntOrString",
            json!({"format": "int-or-string", "oneOf": [{"type": "integer"}, {"type": "string"}]}),
        ),
        Type::List(item) => json!({"type": "array", "items": of_type(&item.ty, schemas)}),
        Type::Map(value) => json!({"type": "object", "additionalProperties": of_type(&value.ty, schemas)}),
        Type::Named(name) => reference(add_built_in(name, schemas)),
    }
}
