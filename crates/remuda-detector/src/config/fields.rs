//! Reads fields as Go's JSON decoder does, and gathers every fault.

use regex::Regex;
use remuda_document::{Diagnostic, Value, did_you_mean};
use remuda_model::Span;

use crate::go;

/// Go matches keys whatever their case, and the last one counts.
pub(super) fn field<'a>(map: Value<'a>, key: &str) -> Value<'a> {
    map.entries().filter(|(held, _)| held.eq_ignore_ascii_case(key)).last().map_or(map.get(key), |(_, value)| value)
}

#[derive(Default)]
pub(super) struct Fields {
    pub(super) faults: Vec<Diagnostic>,
}

impl Fields {
    pub(super) fn refuse(&mut self, value: Value, fault: Diagnostic) {
        self.faults.push(fault.at(value.place()));
    }

    /// Unknown keys are allowed, since node-problem-detector allows them. One that looks like a slip gets a warning.
    pub(super) fn expect_keys(&mut self, map: Value, known: &[&str]) {
        let unknown = map.entries().filter(|(key, _)| !known.iter().any(|known| known.eq_ignore_ascii_case(key)));
        for (key, value) in unknown {
            if let Some(hint) = did_you_mean(key, known.iter().copied()) {
                self.faults
                    .push(Diagnostic::warning(format!("{key:?} has no effect")).at(value.key_place()).hint(hint));
            }
        }
    }

    fn typed<'a, T>(
        &mut self,
        map: Value<'a>,
        key: &str,
        wanted: &str,
        read: impl FnOnce(Value<'a>) -> Option<T>,
    ) -> Option<T> {
        let value = Some(field(map, key)).filter(|value| value.exists() && !value.is_null())?;
        let found = read(value);
        if found.is_none() {
            self.refuse(value, Diagnostic::error(format!("{key} must be {wanted}")));
        }
        found
    }

    /// Go cannot tell the empty text from none.
    pub(super) fn text<'a>(&mut self, map: Value<'a>, key: &str) -> Option<&'a str> {
        self.typed(map, key, "text", Value::text).filter(|text| !text.is_empty())
    }

    pub(super) fn required<'a>(&mut self, map: Value<'a>, key: &str) -> Option<&'a str> {
        let before = self.faults.len();
        let text = self.text(map, key);
        if text.is_none() && self.faults.len() == before {
            self.refuse(map, Diagnostic::error(format!("{key} is missing")));
        }
        text
    }

    pub(super) fn flag(&mut self, map: Value, key: &str) -> Option<bool> {
        self.typed(map, key, "true or false", Value::as_bool)
    }

    pub(super) fn count(&mut self, map: Value, key: &str, least: usize) -> Option<usize> {
        let read = |value: Value| usize::try_from(value.as_i64()?).ok().filter(|count| *count >= least);
        self.typed(map, key, &format!("a whole number, {least} or more"), read)
    }

    pub(super) fn span(&mut self, map: Value, key: &str) -> Option<Span> {
        self.text(map, key)?;
        self.typed(map, key, "a duration such as 30s or 5m", |value| value.text()?.parse().ok())
    }

    pub(super) fn period(&mut self, map: Value, key: &str) -> Option<Span> {
        self.span(map, key)?;
        self.typed(map, key, "longer than 0s", |value| value.text()?.parse().ok().filter(|span| *span > Span::ZERO))
    }

    pub(super) fn texts(&mut self, map: Value, key: &str) -> Vec<String> {
        let read =
            |list: Value| list.is_list().then(|| list.items().map(|item| item.text().map(String::from)).collect())?;
        self.typed(map, key, "a list of texts", read).unwrap_or_default()
    }

    pub(super) fn maps<'a>(&mut self, map: Value<'a>, key: &str) -> Vec<Value<'a>> {
        let read =
            |list: Value<'a>| (list.is_list() && list.items().all(Value::is_map)).then(|| list.items().collect());
        self.typed(map, key, "a list of objects", read).unwrap_or_default()
    }

    pub(super) fn map<'a>(&mut self, map: Value<'a>, key: &str) -> Value<'a> {
        self.typed(map, key, "an object", |value| value.is_map().then_some(()));
        field(map, key)
    }

    pub(super) fn pattern(&mut self, map: Value, key: &str, suffix: &str) -> Option<Regex> {
        let compiled = go::compile(self.required(map, key)?, suffix);
        let fault = |why| Diagnostic::error(format!("{key} is not a regular expression: {why}"));
        compiled.map_err(|why| self.refuse(field(map, key), fault(why))).ok()
    }
}
