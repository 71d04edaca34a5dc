//! Names, labels and keys, refused in the API server's words. The model says what is valid.

use remuda_model::{check_label_key, check_label_value, check_name};
use serde_json::Value;

use crate::json::Json;
use crate::status::Cause;

const SUBDOMAIN: &str = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and \
    must start and end with an alphanumeric character (e.g. 'example.com', regex used for validation is \
    '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')";
const LABEL: &str = "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and must start and \
    end with an alphanumeric character (e.g. 'my-name',  or '123-abc', regex used for validation is \
    '[a-z0-9]([-a-z0-9]*[a-z0-9])?')";
const SERVICE: &str = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic \
    character, and end with an alphanumeric character (e.g. 'my-name',  or 'abc-123', regex used for validation is \
    '[a-z]([-a-z0-9]*[a-z0-9])?')";
const KEY: &str = "name part must consist of alphanumeric characters, '-', '_' or '.', and must start and end with an \
    alphanumeric character (e.g. 'MyName',  or 'my.name',  or '123-abc', regex used for validation is \
    '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]')";
const VALUE: &str = "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and must \
    start and end with an alphanumeric character (e.g. 'MyValue',  or 'my_value',  or '12345', regex used for validation is \
    '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')";
const FILE: &str = "a valid config key must consist of alphanumeric characters, '-', '_' or '.' (e.g. 'key.name',  or \
    'KEY_NAME',  or 'key-name', regex used for validation is '[-._a-zA-Z0-9]+')";

#[derive(Clone, Copy)]
pub(super) enum Form {
    Subdomain,
    Label,
    Service,
    /// Anything that can stand in a URL's path.
    Segment,
    LabelKey,
    LabelValue,
    /// A key of a ConfigMap or a Secret.
    File,
}

impl Form {
    pub(super) fn check(self, field: &str, text: &str) -> Option<Cause> {
        let is_name = check_name(text).is_ok();
        let why = match self {
            Form::Subdomain | Form::Segment | Form::File if text.len() > 253 => "must be no more than 253 characters",
            Form::Label | Form::Service if text.len() > 63 => "must be no more than 63 characters",
            Form::LabelValue if text.len() > 63 => "must be no more than 63 bytes",
            Form::Subdomain if !is_name => SUBDOMAIN,
            Form::Label if !is_name => LABEL,
            Form::Label if text.contains('.') => "must not contain dots",
            Form::Service if !is_name || text.contains('.') || text.starts_with(|it: char| it.is_ascii_digit()) => {
                SERVICE
            }
            Form::Segment if text.contains(['/', '%']) || text == "." || text == ".." => {
                "may not be '.' or '..', or contain '/' or '%'"
            }
            Form::LabelKey if check_label_key(text).is_err() => KEY,
            Form::LabelValue if check_label_value(text).is_err() => VALUE,
            Form::File
                if text.is_empty() || !text.bytes().all(|it| it.is_ascii_alphanumeric() || b"-._".contains(&it)) =>
            {
                FILE
            }
            _ => return None,
        };
        Some(Cause::invalid(field, &text.into(), why))
    }
}

pub(super) fn check_labels(field: &str, labels: &Value, causes: &mut Vec<Cause>) {
    for (key, value) in labels.entries("") {
        causes.extend(Form::LabelKey.check(field, key));
        causes.extend(Form::LabelValue.check(field, value.text("")));
    }
}
