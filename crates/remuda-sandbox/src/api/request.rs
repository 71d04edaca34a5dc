//! Requests and replies, apart from their transport.

use std::cell::RefCell;

use hyper::http::request::Parts;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::Watcher;
use crate::json;
use crate::status::{Cause, Status};
use crate::token::Account;

const MOST_WARNINGS: usize = 32;
const LONGEST_WARNING: usize = 256;

pub(crate) struct Request {
    head: Parts,
    pub(super) path: Vec<String>,
    query: Vec<(String, String)>,
    pub(super) body: Vec<u8>,
    /// `None` for the holder of the server's own token.
    pub(super) account: Option<Account>,
    pub(super) warnings: RefCell<Vec<String>>,
}

impl Request {
    pub(crate) fn new(head: Parts, body: Vec<u8>) -> Request {
        let segments = head.uri.path().split('/').filter(|segment| !segment.is_empty());
        let path = segments.map(|segment| percent_decode_str(segment).decode_utf8_lossy().into_owned()).collect();
        let query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes()).into_owned().collect();
        Request { head, path, query, body, account: None, warnings: RefCell::default() }
    }

    pub(crate) fn sent_by(self, account: Option<Account>) -> Request {
        Request { account, ..self }
    }

    pub(super) fn method(&self) -> &str {
        self.head.method.as_str()
    }

    pub(super) fn headers(&self, name: &str) -> impl Iterator<Item = &str> {
        self.head.headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok())
    }

    /// Empty if absent.
    pub(super) fn header(&self, name: &str) -> &str {
        self.headers(name).next().unwrap_or_default()
    }

    pub(super) fn media_type(&self) -> &str {
        self.header("content-type").split(';').next().unwrap_or_default().trim()
    }

    /// Empty if absent.
    pub(super) fn parameter(&self, name: &str) -> &str {
        self.query.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    pub(super) fn names(&self, parameter: &str) -> bool {
        self.query.iter().any(|(key, _)| key == parameter)
    }

    pub(super) fn flag(&self, name: &str) -> bool {
        !matches!(self.parameter(name).to_ascii_lowercase().as_str(), "" | "false" | "0")
    }

    pub(super) fn number(&self, name: &str) -> Result<Option<u64>, Status> {
        let text = Some(self.parameter(name)).filter(|text| !text.is_empty());
        let refusal =
            |text: &str| Status::bad_request(format!("{name}: Invalid value: {text:?}: must be a whole number"));
        text.map(|text| text.parse().map_err(|_| refusal(text))).transpose()
    }

    /// One of these, or empty.
    pub(super) fn choice(&self, name: &str, choices: &[&str]) -> Result<&str, Status> {
        match self.parameter(name) {
            given if given.is_empty() || choices.contains(&given) => Ok(given),
            given => Err(self.bad_option(Cause::unsupported(name, &given.into(), choices))),
        }
    }

    pub(super) fn bad_option(&self, cause: Cause) -> Status {
        let kind = match self.method() {
            "POST" => "CreateOptions",
            "PUT" => "UpdateOptions",
            "PATCH" => "PatchOptions",
            "DELETE" => "DeleteOptions",
            _ => "ListOptions",
        };
        Status::invalid(&json!({"apiVersion": "meta.k8s.io/v1", "kind": kind}), &[cause])
    }

    pub(super) fn warn(&self, warning: &str) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.len() < MOST_WARNINGS {
            warnings.push(warning.chars().take(LONGEST_WARNING).collect());
        }
    }
}

/// A body that is made bit by bit as the client reads, outside the lock.
pub(crate) type Chunks = Box<dyn Iterator<Item = Vec<u8>> + Send>;

pub(crate) enum Content {
    Whole(Vec<u8>),
    Chunks(Chunks),
    Watch(Box<Watcher>),
}

pub(crate) struct Reply {
    pub(crate) code: u16,
    pub(crate) media_type: &'static str,
    pub(crate) warnings: Vec<String>,
    pub(crate) content: Content,
}

impl Reply {
    pub(super) fn of(content: Content) -> Reply {
        Reply { code: 200, media_type: "application/json", warnings: Vec::new(), content }
    }

    pub(super) fn bytes(media_type: &'static str, bytes: Vec<u8>) -> Reply {
        Reply { media_type, ..Reply::of(Content::Whole(bytes)) }
    }

    pub(super) fn json(code: u16, value: &Value) -> Reply {
        let mut bytes = Vec::new();
        json::write(&mut bytes, value);
        bytes.push(b'\n');
        Reply { code, ..Reply::of(Content::Whole(bytes)) }
    }

    pub(super) fn success(code: u16) -> Reply {
        let status = json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", "code": code});
        Reply::json(code, &status)
    }
}

impl From<Status> for Reply {
    fn from(status: Status) -> Reply {
        Reply::json(status.code, &status.to_json())
    }
}
