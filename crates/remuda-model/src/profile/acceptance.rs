//! One entry of the setting `accept`: a finding that is listed, but fails no gate.

use jiff::civil::Date;
use jiff::tz::Offset;
use remuda_document::{Diagnostic, Value};
use serde_json::json;
use wildmatch::WildMatch;

use super::rule::check_fields;
use crate::Time;

const EXAMPLE: &str = "for example, {id: \"outage:shop/Deployment/cart\", reason: being rewritten, until: 2027-03-01}";

#[derive(Clone, Debug, PartialEq)]
pub struct Acceptance {
    pub id: WildMatch,
    pub reason: String,
    /// The last day on which it holds, in UTC.
    pub until: Option<Date>,
}

impl Acceptance {
    pub fn read(entry: Value) -> Result<Acceptance, Diagnostic> {
        let refuse = |why: String, at: Value| Diagnostic::error(why).at(at.place()).hint(EXAMPLE);
        check_fields(entry, "an entry of accept", ["id", "reason", "until"].into_iter())?;
        let text = |field| {
            let given = entry.get(field).text().map(str::trim).filter(|text| !text.is_empty());
            given.ok_or_else(|| refuse(format!("an entry of accept needs its {field}"), entry))
        };
        let until = entry.get("until");
        let date = || {
            let date = until.text().and_then(|text| text.trim().trim_end_matches('Z').parse().ok());
            date.ok_or_else(|| refuse("until must be a date, written year-month-day".into(), until))
        };
        Ok(Acceptance {
            id: WildMatch::new(text("id")?),
            reason: text("reason")?.into(),
            until: until.exists().then(date).transpose()?,
        })
    }

    pub fn has_ended(&self, now: Time) -> bool {
        let today = jiff::Timestamp::from_millisecond(now.0).map(|now| Offset::UTC.to_datetime(now).date());
        self.until.is_some_and(|until| today.is_ok_and(|today| today > until))
    }

    /// As JSON Schema.
    pub fn schema() -> serde_json::Value {
        let properties = json!({
            "id": {"type": "string", "description": "The id of a finding. It may hold *."},
            "reason": {"type": "string", "description": "Why it is accepted."},
            "until": {"type": "string", "format": "date", "description": "The last day on which it is."},
        });
        json!({"type": "object", "properties": properties, "required": ["id", "reason"], "additionalProperties": false})
    }
}
