//! Documents in the form that the client asked for: whole, as metadata, or as rows of a table.

use std::sync::Arc;

use remuda_model::Time;
use serde_json::{Value, json};

use super::Call;
use crate::catalog::Api;
use crate::json::{self, Json};
use crate::kinds::View;
use crate::status::Status;
use crate::store::Doc;
use crate::table::Table;

/// About how much of a long body is made at a time.
pub(super) const CHUNK: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Nothing,
    Metadata,
    Whole,
}

pub(super) struct Renderer {
    api: Arc<Api>,
    table: Option<Table>,
    /// Of each document, or of the one in each row.
    detail: Detail,
    pub(super) now: Time,
    /// A watch sends them only once.
    sent_columns: bool,
}

pub(super) fn view(api: &Api, document: Value) -> Value {
    let mut document = api.view.show(document);
    document.set("apiVersion", api.api_version.as_str());
    document.set("kind", api.kind.as_str());
    document
}

impl Renderer {
    pub(super) fn of(call: &Call<'_>, now: Time) -> Result<Renderer, Status> {
        let accept = call.request.header("accept");
        let is_json =
            |offer: &&str| ["application/json", "*/*", "application/*"].iter().any(|it| offer.trim().starts_with(it));
        let Some(offer) = accept.split(',').find(is_json).or(accept.is_empty().then_some("")) else {
            let message = "only the following media types are accepted: application/json";
            return Err(Status::new(406, "NotAcceptable", message));
        };
        let table = offer.contains("as=Table").then(|| Table::of(&call.api));
        let detail = match call.request.parameter("includeObject") {
            _ if offer.contains("as=PartialObjectMetadata") => Detail::Metadata,
            _ if table.is_none() => Detail::Whole,
            "Object" => Detail::Whole,
            "None" => Detail::Nothing,
            _ => Detail::Metadata,
        };
        Ok(Renderer { api: call.api.clone(), table, detail, now, sent_columns: false })
    }

    /// One document on its own, or in a watch event.
    pub(super) fn single(&mut self, doc: &Doc, out: &mut Vec<u8>) {
        if self.table.is_none() {
            return self.document(doc, true, out);
        }
        self.open_list(&json!({"resourceVersion": doc.version.to_string()}), out);
        self.item(doc, out);
        out.extend_from_slice(b"]}");
    }

    /// An object with metadata alone, as a bookmark has.
    pub(super) fn bare(&self, metadata: Value) -> Value {
        let (kind, api_version) = self.kind();
        json!({"kind": kind, "apiVersion": api_version, "metadata": metadata})
    }

    fn kind(&self) -> (&str, &str) {
        match (&self.table, self.detail) {
            (Some(_), _) => ("Table", "meta.k8s.io/v1"),
            (None, Detail::Whole) => (&self.api.kind, &self.api.api_version),
            (None, _) => ("PartialObjectMetadata", "meta.k8s.io/v1"),
        }
    }

    /// Writes a list up to its first item. `]}` ends it.
    pub(super) fn open_list(&mut self, metadata: &Value, out: &mut Vec<u8>) {
        let (kind, api_version) = self.kind();
        let (kind, rest) = match &self.table {
            Some(_) if self.sent_columns => (json!(kind), r#""rows":["#.to_owned()),
            Some(table) => (json!(kind), format!(r#""columnDefinitions":{},"rows":["#, table.definitions())),
            None => (json!(format!("{kind}List")), r#""items":["#.to_owned()),
        };
        let api_version = json!(api_version);
        out.extend(format!(r#"{{"kind":{kind},"apiVersion":{api_version},"metadata":{metadata},{rest}"#).bytes());
        self.sent_columns = true;
    }

    pub(super) fn item(&self, doc: &Doc, out: &mut Vec<u8>) {
        let Some(table) = &self.table else { return self.document(doc, self.api.custom.is_some(), out) };
        out.extend_from_slice(b"{\"cells\":");
        json::write(out, &table.cells(&doc.value(), self.now));
        out.extend_from_slice(b",\"object\":");
        self.document(doc, true, out);
        out.push(b'}');
    }

    fn document(&self, doc: &Doc, typed: bool, out: &mut Vec<u8>) {
        match self.detail {
            Detail::Nothing => out.extend_from_slice(b"null"),
            Detail::Metadata => doc.write_metadata(out),
            Detail::Whole if self.api.view == View::Stored => {
                doc.write(out, typed.then_some((&self.api.kind, &self.api.api_version)))
            }
            Detail::Whole => json::write(out, &view(&self.api, doc.value())),
        }
    }
}
