//! Tests that speak YAML and outcomes.

mod admission;
mod advice;
mod advice_holds;
mod autoscalers;
mod cluster_autoscaler;
mod cluster_services;
mod diff;
mod drain;
#[path = "../fault_injector/mod.rs"]
mod fault_injector;
mod faults;
mod finalizers;
mod harm;
mod hooks;
mod jobs;
mod karpenter;
mod kubelet;
mod lifecycle;
mod loops;
mod manifests;
mod operators;
mod pinned;
mod pools;
mod pressure;
mod profiles;
mod real_clouds;
mod remedy;
mod scenario;
mod shutdown;
mod volumes;
mod waiting;
mod workloads;
mod world;

use remuda_analysis::{Filter, Outcome};
use remuda_document::{Diagnostic, Document};
use remuda_engine::Settings;
use remuda_sim::{Scenario, World};
use serde_json::Value;

/// Plays a scenario's `spec` on manifests, both as YAML text, with seed 0.
fn try_rehearse(cluster: &str, spec: &str) -> Result<Outcome, Vec<Diagnostic>> {
    let documents = remuda_document::parse("scenario.yaml", spec).map_err(|fault| vec![fault])?;
    let read = |spec: &Document| Scenario::read_spec(spec.root(), "".as_ref());
    let scenario = documents.first().map(read).transpose()?.unwrap_or_default();
    let mut settings = Settings::default();
    let mut faults = scenario.apply_settings(&mut settings);
    faults.extend(settings.check().into_iter().filter(Diagnostic::is_error));
    if !faults.is_empty() {
        return Err(faults);
    }
    let loaded = remuda_load::load_text("cluster.yaml", cluster, &scenario.request())?;
    remuda_analysis::rehearse(&mut World::new(loaded, settings, 0), &scenario, &Filter::default())
}

/// The same, as what `simulate -o json` would print.
fn rehearse(cluster: &str, spec: &str) -> Value {
    match try_rehearse(cluster, spec) {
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
