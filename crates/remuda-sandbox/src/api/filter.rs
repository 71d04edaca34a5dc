//! Which documents a list or a watch is about.

use remuda_model::Selector;

use super::Call;
use crate::json::{self, Json};
use crate::kinds::View;
use crate::resource::Resource;
use crate::status::Status;
use crate::store::{Doc, Docs, Key, within};

struct FieldTest {
    label: String,
    equal: bool,
    value: String,
}

pub(super) struct Filter {
    namespace: Option<String>,
    labels: Selector,
    fields: Vec<FieldTest>,
}

impl Filter {
    pub(super) fn of(call: &Call<'_>) -> Result<Filter, Status> {
        let labels = match call.request.parameter("labelSelector").trim() {
            "" => Selector::default(),
            text => text.parse().map_err(|why| Status::bad_request(format!("unable to parse requirement: {why}")))?,
        };
        let terms = terms(call.request.parameter("fieldSelector"));
        let mut fields = terms.iter().map(|term| FieldTest::parse(term, call)).collect::<Result<Vec<_>, _>>()?;
        if !call.name.is_empty() {
            fields.push(FieldTest { label: "metadata.name".to_owned(), equal: true, value: call.name.to_owned() });
        }
        Ok(Filter { namespace: call.scope().map(String::from), labels, fields })
    }

    pub(super) fn matches(&self, doc: &Doc) -> bool {
        self.namespace.as_ref().is_none_or(|namespace| doc.key.namespace == namespace.as_str())
            && self.labels.matches(&doc.labels)
            && self.fields.iter().all(|test| test.holds(doc))
    }

    pub(super) fn select<'a>(&'a self, docs: &'a Docs, from: Option<Key>) -> impl Iterator<Item = &'a Doc> {
        within(docs, self.namespace.as_deref(), from).filter(|doc| self.matches(doc))
    }
}

/// Splits at the commas that no backslash escapes.
fn terms(selector: &str) -> Vec<String> {
    let (mut terms, mut term, mut characters) = (Vec::new(), String::new(), selector.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => term.extend(characters.next()),
            ',' => terms.push(std::mem::take(&mut term)),
            _ => term.push(character),
        }
    }
    terms.into_iter().chain([term]).filter(|term| !term.is_empty()).collect()
}

impl FieldTest {
    fn parse(term: &str, call: &Call<'_>) -> Result<FieldTest, Status> {
        let refusal = || Status::bad_request(format!("invalid selector: '{term}'; can't understand '{term}'"));
        let (label, value) = term.split_once('=').ok_or_else(refusal)?;
        let (label, equal, value) = match label.strip_suffix('!') {
            Some(label) => (label, false, value),
            None => (label, true, value.strip_prefix('=').unwrap_or(value)),
        };
        let label = match call.api.view {
            View::Events => label.replace("regarding.", "involvedObject.").replace("Controller", "Component"),
            _ => label.to_owned(),
        };
        let is_known = matches!(label.as_str(), "metadata.name" | "metadata.namespace")
            || call.api.resource.selectable_fields().contains(&label.as_str())
            || call.api.custom.as_ref().is_some_and(|custom| custom.selectable_fields.contains(&label));
        if !is_known {
            let has_more = call.api.custom.is_some() || !call.api.resource.selectable_fields().is_empty();
            return Err(Status::bad_request(if has_more || call.api.resource == Resource::CRON_JOBS {
                format!("field label not supported: {label}")
            } else {
                format!(r#"{label:?} is not a known field selector: only "metadata.name", "metadata.namespace""#)
            }));
        }
        Ok(FieldTest { label, equal, value: value.to_owned() })
    }

    fn holds(&self, doc: &Doc) -> bool {
        let is_equal = match doc.field(&self.label) {
            Some(value) => value == self.value,
            None => json::plain(doc.value().at(&self.label)) == self.value,
        };
        is_equal == self.equal
    }
}
