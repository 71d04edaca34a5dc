//! Steps on their way to a sandbox. The client reads the files, so that the server never opens one.

use std::path::Path;

use remuda_document::{Diagnostic, Document};
use remuda_model::Span;
use remuda_sim::{Scenario, Step};
use serde_json::{Value, json};

use crate::json::Json;

/// Steps, each with its time from now.
#[derive(Default)]
pub struct Script(pub(super) Vec<Value>);

/// One step, as the server holds it.
pub(super) enum Cue {
    Step(Box<Step>),
    /// An `apply` step, with whole documents.
    Apply(Vec<Value>),
}

impl Script {
    /// The steps of a Scenario file.
    pub fn of_scenario(path: &Path) -> Result<Script, Vec<Diagnostic>> {
        Scenario::read_file(path)?;
        let documents = remuda_document::read_file(path).map_err(|fault| vec![fault])?;
        let steps = documents.iter().flat_map(|document| document.root().get("spec").get("steps").items());
        steps.map(|step| pack(step, path.parent().unwrap_or(Path::new("")))).collect::<Result<_, _>>().map(Script)
    }

    /// One step in YAML, such as `fail: {node: worker-1}`.
    pub fn of_step(yaml: &str) -> Result<Script, Vec<Diagnostic>> {
        match &remuda_document::parse("step", yaml).map_err(|fault| vec![fault])?[..] {
            [step] => Ok(Script(vec![pack(step.root(), Path::new(""))?])),
            _ => Err(vec![Diagnostic::error("expected one step").hint("for example, 'cordon: {node: worker-1}'")]),
        }
    }

    /// A step such as `fail` or `recover` on one node.
    pub fn on_node(step: &str, node: &str) -> Script {
        Script(vec![json!({"step": {step: {"node": node}}})])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn pack(written: remuda_document::Value, folder: &Path) -> Result<Value, Vec<Diagnostic>> {
    let (at, step) = Step::read(written, folder)?;
    let mut packed = json!({"afterMilliseconds": at.unwrap_or_default().0});
    let Step::Apply { file, .. } = step else {
        packed.set("step", as_text(written));
        return Ok(packed);
    };
    let typed = |found: remuda_document::Object| {
        let mut document = found.value.to_json();
        document.set("kind", found.kind);
        document.set("apiVersion", found.api_version);
        document
    };
    let path = folder.join(if file.name == "-" { "./-" } else { &file.name });
    let report = remuda_document::read_objects(&[path], typed, |document| packed.push("apply", document));
    if report.errors.is_empty() { Ok(packed) } else { Err(report.errors) }
}

/// JSON would spell `1.10` and `010` otherwise, and a step means them as they were written.
fn as_text(value: remuda_document::Value) -> Value {
    match value.to_json() {
        Value::Object(_) => value.entries().map(|(key, entry)| (key, as_text(entry))).collect(),
        Value::Number(_) => value.text().into(),
        other => other,
    }
}

pub(super) fn unpack(packed: &Value) -> Result<(Span, Cue), String> {
    let after = Span(packed.int("afterMilliseconds")).clamp(Span::ZERO, remuda_sim::limits::LONGEST_RUN);
    match packed.at("step") {
        Value::Null => Ok((after, Cue::Apply(packed.list("apply").to_vec()))),
        step if step.has("apply") => Err("an apply step must come with its objects".into()),
        step => Step::read(Document::from_json(step).root(), Path::new(""))
            .map(|(_, step)| (after, Cue::Step(Box::new(step))))
            .map_err(words),
    }
}

pub(super) fn words(faults: Vec<Diagnostic>) -> String {
    let one = |fault: &Diagnostic| {
        fault.hint_text().map_or(fault.message().to_owned(), |hint| format!("{}; {hint}", fault.message()))
    };
    faults.iter().map(one).collect::<Vec<_>>().join("; ")
}
