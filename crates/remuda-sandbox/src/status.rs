//! Refusals, in the words of Kubernetes.

use std::fmt::Display;

use remuda_model::group_of;
use serde_json::{Value, json};

use crate::json::Json;
use crate::resource::Resource;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Status {
    pub(crate) code: u16,
    pub(crate) reason: &'static str,
    pub(crate) message: String,
    details: Box<Value>,
}

impl Status {
    pub(crate) fn new(code: u16, reason: &'static str, message: impl Into<String>) -> Status {
        Status { code, reason, message: message.into(), details: Box::default() }
    }

    pub(crate) fn bad_request(message: impl Into<String>) -> Status {
        Status::new(400, "BadRequest", message)
    }

    pub(crate) fn unauthorized() -> Status {
        Status::new(401, "Unauthorized", "Unauthorized")
    }

    pub(crate) fn internal(why: impl Display) -> Status {
        Status::new(500, "InternalError", format!("Internal error occurred: {why}"))
    }

    pub(crate) fn too_large(why: impl Display) -> Status {
        Status::new(413, "RequestEntityTooLarge", format!("Request entity too large: {why}"))
    }

    pub(crate) fn no_such_path() -> Status {
        Status::new(404, "NotFound", "the server could not find the requested resource")
    }

    pub(crate) fn not_allowed() -> Status {
        Status::new(405, "MethodNotAllowed", "the server does not allow this method on the requested resource")
    }

    pub(crate) fn not_found(resource: Resource, name: &str) -> Status {
        Status::new(404, "NotFound", format!("{resource} {name:?} not found")).about(resource, name)
    }

    pub(crate) fn already_exists(resource: Resource, name: &str) -> Status {
        Status::new(409, "AlreadyExists", format!("{resource} {name:?} already exists")).about(resource, name)
    }

    pub(crate) fn conflict(resource: Resource, name: &str, why: impl Display) -> Status {
        let message = format!("Operation cannot be fulfilled on {resource} {name:?}: {why}");
        Status::new(409, "Conflict", message).about(resource, name)
    }

    pub(crate) fn forbidden(resource: Resource, name: &str, why: impl Display) -> Status {
        Status::new(403, "Forbidden", format!("{resource} {name:?} is forbidden: {why}")).about(resource, name)
    }

    /// kubectl prints this as `The KIND "NAME" is invalid`, and then the causes.
    pub(crate) fn invalid(document: &Value, causes: &[Cause]) -> Status {
        let (kind, name) = (document.text("kind"), document.text("metadata.name"));
        let group = group_of(document.text("apiVersion"));
        let all = causes.iter().map(Cause::to_string).collect::<Vec<_>>().join(", ");
        let all = if causes.len() > 1 { format!("[{all}]") } else { all };
        let dot = if group.is_empty() { "" } else { "." };
        let status = Status::new(422, "Invalid", format!("{kind}{dot}{group} {name:?} is invalid: {all}"));
        status.naming(group, kind, name).because(causes)
    }

    /// Refuses an eviction so that `kubectl drain` tries again. `why` reads as "The disruption budget web needs 3
    /// healthy pods and has 3 currently".
    pub(crate) fn budget_violated(why: impl Into<String>) -> Status {
        Status::new(429, "TooManyRequests", "Cannot evict pod as it would violate the pod's disruption budget.")
            .because(&[Cause { reason: "DisruptionBudget", field: String::new(), message: why.into() }])
    }

    pub(crate) fn because(mut self, causes: &[Cause]) -> Status {
        for cause in causes {
            let mut entry = json!({"reason": cause.reason, "message": cause.message});
            entry.set("field", Some(cause.field.as_str()).filter(|field| !field.is_empty()));
            self.details.push("causes", entry);
        }
        self
    }

    pub(crate) fn about(self, resource: Resource, name: &str) -> Status {
        self.naming(resource.group(), resource.plural(), name)
    }

    fn naming(mut self, group: &str, kind: &str, name: &str) -> Status {
        for (key, text) in [("group", group), ("kind", kind), ("name", name)] {
            self.details.set(key, Some(text).filter(|text| !text.is_empty()));
        }
        self
    }

    pub(crate) fn to_json(&self) -> Value {
        let mut status = json!({
            "kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure",
            "message": self.message, "code": self.code,
        });
        status.set("reason", Some(self.reason).filter(|reason| !reason.is_empty()));
        status.set("details", (*self.details).clone());
        status
    }
}

/// What is wrong with one field.
#[derive(Clone, Debug, PartialEq, derive_more::Display)]
#[display("{field}: {message}")]
pub(crate) struct Cause {
    pub(crate) reason: &'static str,
    pub(crate) field: String,
    pub(crate) message: String,
}

impl Cause {
    fn new(reason: &'static str, field: impl Into<String>, what: impl Display, why: &str) -> Cause {
        let colon = if why.is_empty() { "" } else { ": " };
        Cause { reason, field: field.into(), message: format!("{what}{colon}{why}") }
    }

    pub(crate) fn invalid(field: impl Into<String>, value: &Value, why: &str) -> Cause {
        Cause::new("FieldValueInvalid", field, format_args!("Invalid value: {value}"), why)
    }

    pub(crate) fn required(field: impl Into<String>, why: &str) -> Cause {
        Cause::new("FieldValueRequired", field, "Required value", why)
    }

    pub(crate) fn forbidden(field: impl Into<String>, why: &str) -> Cause {
        Cause::new("FieldValueForbidden", field, "Forbidden", why)
    }

    pub(crate) fn duplicate(field: impl Into<String>, value: &Value) -> Cause {
        Cause::new("FieldValueDuplicate", field, format_args!("Duplicate value: {value}"), "")
    }

    pub(crate) fn not_found(field: impl Into<String>, value: &Value) -> Cause {
        Cause::new("FieldValueNotFound", field, format_args!("Not found: {value}"), "")
    }

    pub(crate) fn too_long(field: impl Into<String>, most: usize) -> Cause {
        Cause::new("FieldValueTooLong", field, "Too long", &format!("may not be more than {most} bytes"))
    }

    pub(crate) fn too_many(field: impl Into<String>, count: usize, most: usize) -> Cause {
        let why = format!("must have at most {most} {}", if most == 1 { "item" } else { "items" });
        Cause::new("FieldValueTooMany", field, format_args!("Too many: {count}"), &why)
    }

    pub(crate) fn unsupported(field: impl Into<String>, value: &Value, supported: &[&str]) -> Cause {
        let supported: Vec<String> = supported.iter().map(|each| format!("{each:?}")).collect();
        let why = format!("supported values: {}", supported.join(", "));
        Cause::new("FieldValueNotSupported", field, format_args!("Unsupported value: {value}"), &why)
    }
}
