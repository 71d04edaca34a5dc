//! Request bodies, and what becomes of fields that their kind does not have.

use serde_json::{Value, json};

use super::{Call, Request};
use crate::catalog::Api;
use crate::json::{self, Json};
use crate::limits::DEEPEST;
use crate::schema::{self, OBJECT_META, Schema, custom, protobuf};
use crate::status::Status;
use crate::{kinds, patch};

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";

pub(super) fn unsupported_media(accepted: &[&str]) -> Status {
    let message = format!(
        "the body of the request was in an unknown format - accepted media types include: {}",
        accepted.join(", ")
    );
    Status::new(415, "UnsupportedMediaType", message)
}

pub(super) fn json_body(request: &Request) -> Result<Value, Status> {
    let value = serde_json::from_slice(&request.body);
    shallow(value.map_err(|error| Status::bad_request(format!("error decoding the body as JSON: {error}")))?)
}

pub(super) fn shallow(value: Value) -> Result<Value, Status> {
    if json::deeper_than(&value, DEEPEST) {
        return Err(Status::bad_request(format!("the document is nested more than {DEEPEST} levels deep")));
    }
    Ok(value)
}

/// The object in the body, as it was sent.
pub(super) fn object(request: &Request, schema: &Schema) -> Result<Value, Status> {
    let object = match request.media_type() {
        PROTOBUF if matches!(schema.ty, schema::Type::Named(_)) => protobuf::decode(&request.body, schema)
            .map_err(|why| Status::bad_request(format!("error decoding the body as protobuf: {why}")))
            .and_then(shallow)?,
        "" | "application/json" => json_body(request)?,
        "application/yaml" | patch::APPLY => json_body(request).or_else(|_| yaml_body(request))?,
        _ => return Err(unsupported_media(&["application/json", "application/yaml", PROTOBUF])),
    };
    if object.is_object() { Ok(object) } else { Err(Status::bad_request("the body of the request is not an object")) }
}

fn yaml_body(request: &Request) -> Result<Value, Status> {
    let refusal = |why: &str| Status::bad_request(format!("error decoding YAML: {why}"));
    let text = str::from_utf8(&request.body).map_err(|_| refusal("it is not UTF-8"))?;
    let documents = remuda_document::parse("body", text).map_err(|error| refusal(error.message()))?;
    shallow(documents.first().map(|document| document.root().to_json()).unwrap_or_default())
}

/// A body of a built-in type that is not stored, such as an Eviction.
pub(super) fn typed(request: &Request, type_name: &'static str) -> Result<Value, Status> {
    let schema = Schema::named(type_name);
    let mut value = if request.body.is_empty() { json!({}) } else { object(request, &schema)? };
    schema::conform(&schema, &mut value).map_err(Status::bad_request)?;
    Ok(value)
}

/// Spells a document as the server does, with its defaults. Returns the paths of the fields that were dropped.
pub(super) fn normalize(api: &Api, document: &mut Value) -> Result<Vec<String>, String> {
    let Some(custom) = &api.custom else {
        let unknown = schema::conform(&api.schema, document)?;
        kinds::add_defaults(&api.schema, document);
        return Ok(unknown);
    };
    let unknown = schema::conform(&Schema::named(OBJECT_META), document.slot("metadata"))?;
    let mut unknown = unknown.iter().map(|path| format!("metadata.{path}")).collect();
    custom::prune(&custom.schema, document, "", &mut unknown);
    Ok(unknown)
}

impl Call<'_> {
    /// Normalizes a document, and treats unknown fields as `fieldValidation` says. `refusal` words what is wrong.
    pub(super) fn accept(&self, document: &mut Value, refusal: impl Fn(String) -> Status) -> Result<(), Status> {
        let validation = self.request.choice("fieldValidation", &["Ignore", "Strict", "Warn"])?;
        self.check_kind(document)?;
        let unknown = normalize(&self.api, document).map_err(&refusal)?;
        let complaints: Vec<String> = unknown.iter().map(|path| format!("unknown field {path:?}")).collect();
        match validation {
            "Strict" if !unknown.is_empty() => {
                return Err(refusal(format!("strict decoding error: {}", complaints.join(", "))));
            }
            "Ignore" => {}
            _ => complaints.iter().for_each(|complaint| self.request.warn(complaint)),
        }
        self.check_names(document)
    }

    pub(super) fn check_kind(&self, document: &mut Value) -> Result<(), Status> {
        for (key, what, wanted) in
            [("apiVersion", "API version", &self.api.api_version), ("kind", "kind", &self.api.kind)]
        {
            document.fill(key, wanted.as_str());
            if document.text(key) != wanted {
                let given = document.text(key);
                return Err(Status::bad_request(format!(
                    "the {what} in the data ({given}) does not match the expected {what} ({wanted})"
                )));
            }
        }
        Ok(())
    }

    /// The whole object that a create or an update sends.
    pub(super) fn body(&self) -> Result<Value, Status> {
        let (kind, version) = (&self.api.kind, self.api.version());
        let mut document = object(self.request, &self.api.schema)?;
        self.accept(&mut document, |why| {
            Status::bad_request(format!("{kind} in version {version:?} cannot be handled as a {kind}: {why}"))
        })?;
        Ok(document)
    }
}
