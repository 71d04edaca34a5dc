//! In what order a kubelet ends its pods before its machine powers off, and how long each gets.

use remuda_document::{Diagnostic, Value, did_you_mean};
use remuda_model::Span;
use serde_json::json;

use super::PressureSettings;
use super::stats::CRITICAL_PRIORITY;
use crate::settings::{SettingValue, refusal};

const FIELDS: [&str; 2] = ["priority", "shutdownGracePeriodSeconds"];

/// The pods from one priority up to that of the next group. They are stopped together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShutdownGroup {
    pub priority: i32,
    pub grace: Span,
}

impl ShutdownGroup {
    /// The place among `groups` of a pod's. One that is below them all goes with the first.
    pub fn place_of(priority: i32, groups: &[ShutdownGroup]) -> usize {
        groups.iter().rposition(|group| group.priority <= priority).unwrap_or(0)
    }
}

impl PressureSettings {
    /// In the order in which they are stopped. With none, the kubelet does nothing about a shutdown.
    pub fn shutdown_groups(&self) -> Vec<ShutdownGroup> {
        let mut groups = self.shutdown_by_priority.clone();
        if groups.is_empty() && self.shutdown_grace > Span::ZERO {
            let critical = self.shutdown_grace_critical.min(self.shutdown_grace);
            let shares = [(0, self.shutdown_grace - critical), (CRITICAL_PRIORITY, critical)];
            groups.extend(
                shares.map(|(priority, share)| ShutdownGroup { priority, grace: Span::seconds(share.0 / 1000) }),
            );
        }
        groups.sort_by_key(|group| group.priority);
        groups
    }

    /// The longest that a kubelet holds back a shutdown. `None` if it does not hear of one.
    pub fn longest_shutdown(&self) -> Option<Span> {
        self.shutdown_groups().into_iter().map(|group| group.grace).reduce(|sum, grace| sum + grace)
    }

    pub(super) fn check_shutdown(&self) -> Option<Diagnostic> {
        let (all, critical) = (self.shutdown_grace, self.shutdown_grace_critical);
        let (fault, hint) = if !self.shutdown_by_priority.is_empty() && all.max(critical) > Span::ZERO {
            let fault = "shutdownGracePeriodByPodPriority is set together with shutdownGracePeriod or its share for critical pods";
            (fault.to_owned(), "keep the list, or the two durations")
        } else if critical > all {
            let fault = format!("shutdownGracePeriodCriticalPods is {critical}, but shutdownGracePeriod only {all}");
            (fault, "the first is a part of the second")
        } else if [all, critical].iter().any(|span| (Span(1)..Span::seconds(1)).contains(span)) {
            ("a grace period for shutdowns is under a second".to_owned(), "give 0s, or 1s or more")
        } else {
            return None;
        };
        Some(Diagnostic::error(fault).hint(format!("{hint}; a kubelet does not start otherwise")))
    }
}

impl SettingValue for ShutdownGroup {
    fn read(map: Value) -> Result<ShutdownGroup, Diagnostic> {
        if !map.is_map() {
            return Err(refusal(map, "an entry such as {priority: 1000, shutdownGracePeriodSeconds: 30}"));
        }
        if let Some((name, value)) = map.entries().find(|(name, _)| !FIELDS.contains(name)) {
            let hint = did_you_mean(name, FIELDS).unwrap_or_else(|| format!("its fields are {}", FIELDS.join(" and ")));
            return Err(Diagnostic::error(format!("this entry has no field {name:?}"))
                .at(value.key_place())
                .hint(hint));
        }
        let seconds = Option::<u32>::read(map.get(FIELDS[1]))?.unwrap_or(0);
        Ok(ShutdownGroup {
            priority: Option::read(map.get(FIELDS[0]))?.unwrap_or(0),
            grace: Span::seconds(seconds.into()),
        })
    }

    fn schema() -> serde_json::Value {
        let properties = json!({FIELDS[0]: i32::schema(), FIELDS[1]: u32::schema()});
        json!({"type": "object", "additionalProperties": false, "properties": properties})
    }
}
