//! A place in a document, and the ways in which it can be at fault.

use std::cell::RefCell;

use serde_json::Value;

use super::names::Form;
use crate::json::Json;
use crate::schema::below;
use crate::status::Cause;

/// Only `require` and `refuse` object to a field that is absent.
pub(super) struct Field<'a> {
    pub(super) value: &'a Value,
    pub(super) path: String,
    causes: &'a RefCell<Vec<Cause>>,
}

impl<'a> Field<'a> {
    pub(super) fn root(document: &'a Value, causes: &'a RefCell<Vec<Cause>>) -> Field<'a> {
        Field { value: document, path: String::new(), causes }
    }

    pub(super) fn at(&self, path: &str) -> Field<'a> {
        Field { value: self.value.at(path), path: below(&self.path, path), ..*self }
    }

    /// For keys with dots in them.
    pub(super) fn entry(&self, key: &str) -> Field<'a> {
        Field { value: &self.value[key], path: format!("{}[{key}]", self.path), ..*self }
    }

    /// The same value, where Kubernetes names its place otherwise.
    pub(super) fn called(&self, path: impl Into<String>) -> Field<'a> {
        Field { path: path.into(), ..*self }
    }

    pub(super) fn items(&self) -> Vec<Field<'a>> {
        let item = |(index, value)| Field { value, path: format!("{}[{index}]", self.path), ..*self };
        self.value.list("").iter().enumerate().map(item).collect()
    }

    pub(super) fn text(&self) -> &'a str {
        self.value.text("")
    }

    pub(super) fn is_set(&self) -> bool {
        !self.value.is_null() && self.value != ""
    }

    pub(super) fn is_blamed(&self) -> bool {
        self.causes.borrow().iter().any(|cause| cause.field == self.path)
    }

    pub(super) fn report(&self, cause: Cause) {
        self.causes.borrow_mut().push(cause);
    }

    pub(super) fn refuse(&self, why: &str) {
        self.report(Cause::invalid(&self.path, self.value, why));
    }

    pub(super) fn refuse_if(&self, is_wrong: bool, why: &str) {
        if is_wrong && self.is_set() {
            self.refuse(why);
        }
    }

    pub(super) fn forbid_if(&self, is_wrong: bool, why: &str) {
        if is_wrong && self.is_set() {
            self.report(Cause::forbidden(&self.path, why));
        }
    }

    pub(super) fn require(&self, why: &str) -> &Self {
        self.require_if(!self.is_set(), why);
        self
    }

    pub(super) fn require_if(&self, is_missing: bool, why: &str) {
        if is_missing {
            self.report(Cause::required(&self.path, why));
        }
    }

    pub(super) fn spelt_as(&self, form: Form) {
        if self.is_set() {
            self.check(form, self.text());
        }
    }

    /// Blames this field for a text that is in it, such as a key.
    pub(super) fn check(&self, form: Form, text: &str) {
        form.faults(text).iter().for_each(|why| self.report(Cause::invalid(&self.path, &text.into(), why)));
    }

    pub(super) fn labels(&self) {
        for (key, value) in self.value.entries("") {
            self.check(Form::LabelKey, key);
            self.check(Form::LabelValue, value.text(""));
        }
    }

    pub(super) fn one_of(&self, choices: &[&str]) {
        if self.is_set() && !choices.contains(&self.text()) {
            self.report(Cause::unsupported(&self.path, self.value, choices));
        }
    }

    pub(super) fn not_negative(&self) {
        self.refuse_if(self.value.int("") < 0, "must be greater than or equal to 0");
    }

    pub(super) fn between(&self, least: i64, most: i64) {
        let is_outside = self.value.as_i64().is_some_and(|number| !(least..=most).contains(&number));
        self.refuse_if(is_outside, &format!("must be between {least} and {most}, inclusive"));
    }

    /// A number or a name.
    pub(super) fn port(&self) {
        self.between(1, 65_535);
        if self.value.is_string() {
            self.check(Form::Port, self.text());
        }
    }

    /// No two items of this list may have the same value under the key.
    pub(super) fn unique(&self, key: &str) {
        let mut seen = rustc_hash::FxHashSet::default();
        for field in self.items().iter().map(|item| item.at(key)) {
            if field.is_set() && !seen.insert(field.text()) {
                self.report(Cause::duplicate(&field.path, field.value));
            }
        }
    }

    /// Of these fields of this object, one must be set and no more. `what` reads as "handler type".
    pub(super) fn exactly_one(&self, keys: &[&str], what: &str) {
        let set: Vec<Field> = keys.iter().map(|key| self.at(key)).filter(Field::is_set).collect();
        self.require_if(set.is_empty(), &format!("must specify a {what}"));
        set.iter().skip(1).for_each(|extra| extra.forbid_if(true, &format!("may not specify more than 1 {what}")));
    }
}
