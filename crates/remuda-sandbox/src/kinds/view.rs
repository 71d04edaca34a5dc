//! Kinds that are served in a second form, and stored in the first.

use serde_json::{Value, json};

use crate::json::Json;
use crate::schema::{Schema, conform};

/// The core group's names for the fields of an Event, and those of `events.k8s.io`.
const EVENT_NAMES: [(&str, &str); 7] = [
    ("involvedObject", "regarding"),
    ("message", "note"),
    ("reportingComponent", "reportingController"),
    ("source", "deprecatedSource"),
    ("firstTimestamp", "deprecatedFirstTimestamp"),
    ("lastTimestamp", "deprecatedLastTimestamp"),
    ("count", "deprecatedCount"),
];
/// Carries what `autoscaling/v1` cannot say through a read and a write.
const REST_OF_SPEC: &str = "remuda.dev/autoscaling-v2";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    Stored,
    /// `events.k8s.io/v1`
    Events,
    /// `autoscaling/v1`
    FirstAutoscaler,
}

impl View {
    pub(crate) fn of(api_version: &str, kind: &str) -> View {
        match (api_version, kind) {
            ("events.k8s.io/v1", "Event") => View::Events,
            ("autoscaling/v1", "HorizontalPodAutoscaler") => View::FirstAutoscaler,
            _ => View::Stored,
        }
    }

    pub(crate) fn show(self, mut document: Value) -> Value {
        match self {
            View::Stored => document,
            View::Events => {
                EVENT_NAMES.iter().for_each(|(core, grouped)| rename(&mut document, core, grouped));
                retype(document, "events.k8s.io/v1", "api.events.v1.Event")
            }
            View::FirstAutoscaler => {
                let (cpu, others): (Vec<_>, Vec<_>) =
                    document.list("spec.metrics").iter().cloned().partition(is_cpu_share);
                let target = cpu.first().map(|metric| metric.int("resource.target.averageUtilization"));
                document.set("spec.targetCPUUtilizationPercentage", target);
                if !others.is_empty() || document.has("spec.behavior") {
                    let rest = json!({"metrics": others, "behavior": document.at("spec.behavior")}).to_string();
                    document.set_entry("metadata.annotations", REST_OF_SPEC, rest);
                }
                retype(document, "autoscaling/v1", "api.autoscaling.v1.HorizontalPodAutoscaler")
            }
        }
    }

    pub(crate) fn store(self, mut document: Value) -> Value {
        match self {
            View::Stored => document,
            View::Events => {
                EVENT_NAMES.iter().for_each(|(core, grouped)| rename(&mut document, grouped, core));
                retype(document, "v1", "api.core.v1.Event")
            }
            View::FirstAutoscaler => {
                let rest = document.at_mut("metadata.annotations").and_then(|all| all.object().remove(REST_OF_SPEC));
                let rest: Value = rest.and_then(|json| serde_json::from_str(json.text("")).ok()).unwrap_or_default();
                document.slot("spec").copy_all(&["metrics", "behavior"], &rest);
                match document.at("spec.targetCPUUtilizationPercentage").as_i64() {
                    None if document.has("spec.metrics") => {}
                    target => document.push("spec.metrics", cpu_share(target.unwrap_or(80))),
                }
                retype(document, "autoscaling/v2", "api.autoscaling.v2.HorizontalPodAutoscaler")
            }
        }
    }
}

pub(super) fn cpu_share(percent: i64) -> Value {
    json!({"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": percent}}})
}

fn is_cpu_share(metric: &Value) -> bool {
    metric.text("resource.name") == "cpu" && metric.has("resource.target.averageUtilization")
}

fn rename(document: &mut Value, from: &str, to: &str) {
    let value = document.unset(from);
    document.set(to, value);
}

/// Drops the fields that the other form lacks.
fn retype(mut document: Value, api_version: &str, type_name: &'static str) -> Value {
    document.set("apiVersion", api_version);
    let mut typed = document.clone();
    if conform(&Schema::named(type_name), &mut typed).is_ok() { typed } else { document }
}
