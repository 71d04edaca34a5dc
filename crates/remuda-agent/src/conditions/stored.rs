//! A condition as the Node has it, and who set it.

use remuda_document::Value;
use remuda_model::read::timestamp;
use remuda_model::{Span, Time};
use serde_json::{Value as Json, json};

use crate::board::{Condition, Status};

/// The API server names a writer after its user agent.
const MANAGER: &str = "remuda";
/// A reporter that agrees with the status still changes one of the others.
const TELLING_FIELDS: [&str; 4] = ["status", "reason", "message", "lastHeartbeatTime"];

pub(super) struct Stored<'a> {
    value: Value<'a>,
    is_own: bool,
}

impl<'a> Stored<'a> {
    /// `written` are the conditions that this process last wrote.
    pub(super) fn find(node: Value<'a>, name: &str, written: &[Json]) -> Option<Stored<'a>> {
        let value = node.get("status").get("conditions").items().find(|held| held.get("type").text() == Some(name))?;
        let is_as_written = written
            .iter()
            .filter(|own| own["type"] == name)
            .any(|own| TELLING_FIELDS.iter().all(|field| own[field] == value.get(field).text().unwrap_or_default()));
        Some(Stored { value, is_own: is_as_written || is_managed_by_remuda(node, name) })
    }

    pub(super) fn text(&self, field: &str) -> &'a str {
        self.value.get(field).text().unwrap_or_default()
    }

    pub(super) fn is(&self, status: Status) -> bool {
        self.text("status") == status.name()
    }

    pub(super) fn says(&self, condition: &Condition) -> bool {
        self.is(condition.status)
            && self.text("reason") == condition.reason
            && self.text("message") == condition.message
    }

    /// Only a fault that was `found` may replace another's Unknown. Another's True is not even repeated, which would
    /// make it this agent's to clear.
    pub(super) fn is_raised_by_another(&self, found: Status) -> bool {
        !(self.is_own || self.is(Status::False) || self.is(Status::Unknown) && found == Status::True)
    }

    pub(super) fn since_it_is(&self, status: Status) -> Option<Time> {
        timestamp(self.value.get("lastTransitionTime")).filter(|_| self.is(status))
    }

    pub(super) fn was_written_before(&self, time: Time) -> bool {
        // The stamp is rounded down.
        timestamp(self.value.get("lastHeartbeatTime")).is_some_and(|stamp| stamp + Span::seconds(1) <= time)
    }

    pub(super) fn to_fault(&self, now: Time) -> Condition {
        let [name, reason, message] = ["type", "reason", "message"].map(|field| self.text(field).to_owned());
        Condition { name, status: Status::True, reason, message, since: self.since_it_is(Status::True).unwrap_or(now) }
    }
}

/// `managedFields` lists each field under the writer that last changed it.
fn is_managed_by_remuda(node: Value, name: &str) -> bool {
    let key = format!("k:{}", json!({"type": name}));
    let (mut has_status, mut is_shared) = (false, false);
    for writer in node.get("metadata").get("managedFields").items() {
        let fields = writer.get("fieldsV1").get("f:status").get("f:conditions").get(&key);
        match writer.get("manager").text() {
            Some(MANAGER) => has_status |= fields.get("f:status").exists(),
            _ => is_shared |= TELLING_FIELDS.iter().any(|field| fields.get(&format!("f:{field}")).exists()),
        }
    }
    has_status && !is_shared
}
