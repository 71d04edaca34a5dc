//! The types that a setting can have.

use remuda_document::{Diagnostic, Value};
use remuda_model::{Acceptance, ProfileRule, Span, Sym};
use serde_json::json;

pub trait SettingValue: Sized {
    fn read(value: Value) -> Result<Self, Diagnostic>;

    /// As JSON Schema.
    fn schema() -> serde_json::Value;
}

/// Says that a value is not the `wanted` kind of thing.
pub fn refusal(value: Value, wanted: &str) -> Diagnostic {
    let found = value.text().map_or_else(|| value.type_name().to_owned(), |text| format!("{text:?}"));
    Diagnostic::error(format!("expected {wanted}, but found {found}")).at(value.place())
}

/// In Remuda's own files a key that is given twice is an error, since the first would be lost.
pub fn repeated(document: Value) -> Option<Diagnostic> {
    let entry = document.repeated_entry()?;
    Some(Diagnostic::error(format!("{} is given twice", entry.path())).at(entry.key_place()).hint("keep one of them"))
}

/// Also as `3.0` or `1e3`.
fn whole<T: std::str::FromStr + TryFrom<i64>>(value: Value) -> Option<T> {
    parsed(value).or_else(|| T::try_from(value.as_i64()?).ok())
}

/// The strings of a list, or the parts of a flag's `a,b`.
pub(crate) fn words(value: Value<'_>) -> Option<Vec<&str>> {
    match value.as_str() {
        Some(flag) => Some(flag.split(',').map(str::trim).filter(|word| !word.is_empty()).collect()),
        None if value.is_list() => value.items().map(Value::as_str).collect(),
        None => None,
    }
}

fn parsed<T: std::str::FromStr>(value: Value) -> Option<T> {
    value.text()?.parse().ok()
}

impl SettingValue for Span {
    fn read(value: Value) -> Result<Span, Diagnostic> {
        let text = value.text().ok_or_else(|| refusal(value, "a duration such as 90s or 5m"))?;
        text.parse().map_err(|why: String| Diagnostic::error(why).at(value.place()))
    }

    fn schema() -> serde_json::Value {
        json!({"type": "string", "pattern": "^(0|([0-9.]+(ns|us|ms|s|m|h|d))+)$"})
    }
}

impl SettingValue for bool {
    fn read(value: Value) -> Result<bool, Diagnostic> {
        value.as_bool().or_else(|| parsed(value)).ok_or_else(|| refusal(value, "true or false"))
    }

    fn schema() -> serde_json::Value {
        json!({"type": "boolean"})
    }
}

impl SettingValue for u32 {
    fn read(value: Value) -> Result<u32, Diagnostic> {
        whole(value).ok_or_else(|| refusal(value, "a whole number, 0 or more"))
    }

    fn schema() -> serde_json::Value {
        json!({"type": "integer", "minimum": 0})
    }
}

impl SettingValue for i32 {
    fn read(value: Value) -> Result<i32, Diagnostic> {
        whole(value).ok_or_else(|| refusal(value, "a whole number"))
    }

    fn schema() -> serde_json::Value {
        json!({"type": "integer"})
    }
}

impl SettingValue for f64 {
    fn read(value: Value) -> Result<f64, Diagnostic> {
        let number = parsed(value).filter(|number: &f64| number.is_finite() && *number >= 0.0);
        number.ok_or_else(|| refusal(value, "a number, 0 or more"))
    }

    fn schema() -> serde_json::Value {
        json!({"type": "number", "minimum": 0})
    }
}

impl SettingValue for Sym {
    fn read(value: Value) -> Result<Sym, Diagnostic> {
        value.text().map(Sym::from).ok_or_else(|| refusal(value, "a string"))
    }

    fn schema() -> serde_json::Value {
        json!({"type": "string"})
    }
}

impl SettingValue for Acceptance {
    fn read(value: Value) -> Result<Acceptance, Diagnostic> {
        Acceptance::read(value)
    }

    fn schema() -> serde_json::Value {
        Acceptance::schema()
    }
}

impl SettingValue for ProfileRule {
    fn read(value: Value) -> Result<ProfileRule, Diagnostic> {
        ProfileRule::read(value)
    }

    fn schema() -> serde_json::Value {
        ProfileRule::schema()
    }
}

impl<T: SettingValue> SettingValue for Option<T> {
    fn read(value: Value) -> Result<Option<T>, Diagnostic> {
        value.exists().then(|| T::read(value)).transpose()
    }

    fn schema() -> serde_json::Value {
        T::schema()
    }
}

impl<T: SettingValue> SettingValue for Vec<T> {
    fn read(value: Value) -> Result<Vec<T>, Diagnostic> {
        if !value.is_list() {
            return Err(refusal(value, "a list"));
        }
        value.items().map(T::read).collect()
    }

    fn schema() -> serde_json::Value {
        json!({"type": "array", "items": T::schema()})
    }
}
