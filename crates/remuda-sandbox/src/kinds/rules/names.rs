//! Names, labels and keys, refused in the API server's words. The model says what is valid.

use remuda_model::{check_label_key, check_label_value, check_name};

const SUBDOMAIN: &str = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and \
    must start and end with an alphanumeric character (e.g. 'example.com', regex used for validation is \
    '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')";
const LABEL: &str = "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and must start and \
    end with an alphanumeric character (e.g. 'my-name',  or '123-abc', regex used for validation is \
    '[a-z0-9]([-a-z0-9]*[a-z0-9])?')";
const SERVICE: &str = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic \
    character, and end with an alphanumeric character (e.g. 'my-name',  or 'abc-123', regex used for validation is \
    '[a-z]([-a-z0-9]*[a-z0-9])?')";
const KEY: &str = "must consist of alphanumeric characters, '-', '_' or '.', and must start and end with an \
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
    Port,
}

impl Form {
    pub(super) fn faults(self, text: &str) -> Vec<String> {
        let is_name = check_name(text).is_ok();
        let why = match self {
            Form::Port => return port_faults(text),
            Form::LabelKey if check_label_key(text).is_err() => return key_faults(text),
            Form::Subdomain | Form::Segment | Form::File if text.len() > 253 => "must be no more than 253 characters",
            Form::Label | Form::Service | Form::LabelValue if text.len() > 63 => "must be no more than 63 characters",
            Form::Subdomain if !is_name => SUBDOMAIN,
            Form::Label if !is_name => LABEL,
            Form::Label if text.contains('.') => "must not contain dots",
            Form::Service if !is_name || text.contains('.') || text.starts_with(|it: char| it.is_ascii_digit()) => {
                SERVICE
            }
            Form::Segment if text.contains(['/', '%']) || text == "." || text == ".." => {
                "may not be '.' or '..', or contain '/' or '%'"
            }
            Form::LabelValue if check_label_value(text).is_err() => VALUE,
            Form::File
                if text.is_empty() || !text.bytes().all(|it| it.is_ascii_alphanumeric() || b"-._".contains(&it)) =>
            {
                FILE
            }
            _ => return Vec::new(),
        };
        vec![why.to_owned()]
    }
}

fn key_faults(key: &str) -> Vec<String> {
    let (prefix, name) = key.split_once('/').unwrap_or(("a", key));
    vec![if name.contains('/') {
        format!("a qualified name {KEY} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')")
    } else if check_name(prefix).is_err() {
        format!("prefix part {SUBDOMAIN}")
    } else if name.len() > 63 {
        "name part must be no more than 63 characters".to_owned()
    } else {
        format!("name part {KEY}")
    }]
}

fn port_faults(name: &str) -> Vec<String> {
    let is_plain = name.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'-');
    let faults = [
        (name.len() > 15, "must be no more than 15 characters"),
        (!is_plain, "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)"),
        (!name.bytes().any(|it| it.is_ascii_lowercase()), "must contain at least one letter (a-z)"),
        (name.contains("--"), "must not contain consecutive hyphens"),
        (name.starts_with('-') || name.ends_with('-'), "must not begin or end with a hyphen"),
    ];
    faults.into_iter().filter(|(is_wrong, _)| *is_wrong).map(|(_, why)| why.to_owned()).collect()
}
