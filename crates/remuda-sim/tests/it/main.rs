//! Tests that speak YAML and outcomes.

mod drain;
mod faults;
mod harm;
mod kubelet;
mod lifecycle;
mod loops;
mod manifests;
mod pools;
mod pressure;
mod remedy;
mod scenario;
mod volumes;
mod waiting;
mod workloads;
mod world;

use serde_json::Value;

/// Plays a scenario's `spec` on a cluster, and gives what `simulate -o json` would print.
fn rehearse(cluster: &str, spec: &str) -> Value {
    match remuda_sim::rehearse_text(cluster, spec) {
        Ok(outcome) => serde_json::to_value(outcome).unwrap(),
        Err(faults) => panic!("{faults:#?}"),
    }
}

/// The entries of a section, such as `timeline` or `pods`, that have every field of `pattern`. A string of the
/// pattern that ends in `*` matches by prefix.
fn matching<'a>(outcome: &'a Value, section: &str, pattern: Value) -> Vec<&'a Value> {
    let fits = |wanted: &Value, got: &Value| match wanted.as_str().and_then(|text| text.strip_suffix('*')) {
        Some(prefix) => got.as_str().is_some_and(|text| text.starts_with(prefix)),
        None => wanted == got || (wanted.is_number() && wanted.as_f64() == got.as_f64()),
    };
    let pattern = pattern.as_object().expect("a pattern is an object");
    let entries = outcome[section].as_array().unwrap_or_else(|| panic!("the outcome has no list {section:?}"));
    entries.iter().filter(|entry| pattern.iter().all(|(field, wanted)| fits(wanted, &entry[field]))).collect()
}

/// When each matching event of the timeline happened, in seconds.
fn times(outcome: &Value, pattern: Value) -> Vec<f64> {
    matching(outcome, "timeline", pattern).iter().map(|event| event["at"].as_f64().unwrap()).collect()
}

/// The entry of `workloads` with a name such as `default/Deployment/web`.
fn workload<'a>(outcome: &'a Value, name: &str) -> &'a Value {
    let found = matching(outcome, "workloads", serde_json::json!({"workload": name}));
    found.first().unwrap_or_else(|| panic!("no workload {name} in {}", outcome["workloads"]))
}
