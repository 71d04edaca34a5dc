//! Scenarios: what is done to a cluster and when, and what is expected of it.

mod expectation;
mod form;
mod step;
mod step_forms;
mod target;

use std::path::{Path, PathBuf};

use remuda_document::{Diagnostic, Document, Value, nearest};
use remuda_engine::Settings;
use remuda_engine::settings::{SettingValue, refusal, repeated};
use remuda_load::Request;
use remuda_model::{MOST_POOL_NODES, Span, Sym};
use serde_json::{Value as Json, json};

pub use self::expectation::{Expectation, Promise};
use self::form::{Fields, Form, did_you_mean, optional, required, string, text};
pub use self::step::{Amounts, LogLine, NodeStep, Step, User};
pub use self::target::{Named, Nodes, PodName, PoolName, WorkloadName};
use crate::limits::{LONGEST_RUN, MOST_STEPS};

const API_VERSION: &str = "remuda.dev/v1";
const KIND: &str = "Scenario";

#[derive(Clone, Debug, Default)]
pub struct Scenario {
    pub name: Option<String>,
    /// Files or folders, with the scenario's own folder put before them.
    pub cluster: Vec<PathBuf>,
    /// Folders to render, likewise.
    pub kustomize: Vec<PathBuf>,
    pub nodes: Option<u32>,
    pub zones: Option<u32>,
    pub instance_type: Option<String>,
    /// Each pool's name, minimum and maximum.
    pub pools: Vec<(Sym, u32, u32)>,
    /// `None` runs until it settles, or is found to loop.
    pub duration: Option<Span>,
    /// The duration came from a flag, so it cuts the run short and is no part of the question.
    pub is_duration_a_limit: bool,
    /// Each with its time. Those of one time are taken in this order.
    pub steps: Vec<(Span, Step)>,
    pub expect: Vec<Expectation>,
    /// The map as it was written, which [`Scenario::apply_settings`] reads.
    pub settings: Option<Document>,
}

const DOCUMENT: Form = Form {
    name: "a scenario",
    about: "Events to play on a cluster in virtual time.",
    one_of: &[],
    fields: &[
        required("apiVersion", || json!({"const": API_VERSION}), "It is remuda.dev/v1."),
        required("kind", || json!({"const": KIND}), "It is Scenario."),
        optional("metadata", || json!({"type": "object"}), "Only its name is used."),
        required("spec", || SPEC.schema(), "The cluster, the steps and the expectations."),
    ],
};

const SPEC: Form = Form {
    name: "spec",
    about: "The cluster, the steps and the expectations.",
    one_of: &[],
    fields: &[
        optional("cluster", paths_schema, "Files or folders, relative to the scenario."),
        optional("kustomize", paths_schema, "Kustomize folders to render and add, relative to the scenario."),
        optional("nodes", u32::schema, "How many nodes to make, for manifests that come with none."),
        optional("zones", u32::schema, "How many zones to spread those nodes over."),
        optional("instanceType", string, "The instance type of those nodes."),
        optional("duration", Span::schema, "Default: until it settles, or a loop is found."),
        optional("settings", settings_schema, "Timings, and the controllers' flags."),
        optional("pools", || list_of(POOL.schema()), "Limits for the pools that are found from node labels."),
        optional("steps", || list_of(step_forms::schema()), "What is done to the cluster."),
        optional("expect", || list_of(expectation::FORM.schema()), "What must hold."),
    ],
};

const POOL: Form = Form {
    name: "a pool",
    about: "The limits of one pool.",
    one_of: &[],
    fields: &[
        required("name", string, "The value of its nodes' pool label."),
        required("min", u32::schema, "The fewest nodes that it may have."),
        required("max", u32::schema, "The most nodes that it may have."),
    ],
};

impl Scenario {
    pub fn read_file(path: &Path) -> Result<Scenario, Vec<Diagnostic>> {
        let documents = remuda_document::read_file(path).map_err(|fault| vec![fault])?;
        match &documents[..] {
            [document] => Scenario::read(document.root(), path.parent().unwrap_or(Path::new(""))),
            [] => Err(vec![Diagnostic::error(format!("{} is empty, and not a scenario", path.display()))]),
            [first, second, ..] => {
                let fault = Diagnostic::error("a scenario is one document, and this is a second")
                    .at(second.root().place())
                    .hint("put manifests in files of their own, and list those under spec.cluster");
                Err(vec![wrong_kind(first.root()).unwrap_or(fault)])
            }
        }
    }

    /// Reads a whole Scenario object. Files are looked for in `folder`.
    pub fn read(root: Value, folder: &Path) -> Result<Scenario, Vec<Diagnostic>> {
        if let Some(fault) = wrong_kind(root) {
            return Err(vec![fault]);
        }
        let mut faults = Vec::from_iter(repeated(root));
        if let Some(mut fields) = DOCUMENT.open(root, &mut faults) {
            let is_ours = |value: Value| value.text() == Some(API_VERSION);
            fields.with("apiVersion", |value| is_ours(value).then_some(()).ok_or_else(|| refusal(value, API_VERSION)));
        }
        let spec = root.get("spec");
        let scenario = spec.exists().then(|| read_spec(spec, folder, &mut faults)).flatten();
        let name = root.get("metadata").get("name").text().map(str::to_owned);
        finish(scenario.map(|scenario| Scenario { name, ..scenario }), faults)
    }

    /// Reads what is under `spec`.
    pub fn read_spec(spec: Value, folder: &Path) -> Result<Scenario, Vec<Diagnostic>> {
        let mut faults = Vec::new();
        finish(read_spec(spec, folder, &mut faults), faults)
    }

    /// Takes its settings over those that are set already.
    pub fn apply_settings(&self, settings: &mut Settings) -> Vec<Diagnostic> {
        self.settings.iter().flat_map(|document| settings.read(document.root())).collect()
    }

    /// What to load for it.
    pub fn request(&self) -> Request {
        Request {
            paths: [&self.cluster[..], &self.kustomize].concat(),
            kustomized: self.kustomize.clone(),
            nodes: self.nodes,
            zones: self.zones,
            instance_type: self.instance_type.clone(),
            pool_limits: self.pools.clone(),
            ..Request::default()
        }
    }

    /// As JSON Schema.
    pub fn schema() -> Json {
        let mut schema = DOCUMENT.schema();
        schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
        schema["title"] = KIND.into();
        schema
    }
}

fn finish(scenario: Option<Scenario>, mut faults: Vec<Diagnostic>) -> Result<Scenario, Vec<Diagnostic>> {
    faults.sort_by_key(|fault| fault.place().map(|place| (place.file().to_owned(), place.line(), place.column())));
    scenario.filter(|_| faults.is_empty()).ok_or(faults)
}

fn wrong_kind(root: Value) -> Option<Diagnostic> {
    let kind = root.get("kind");
    let likely = kind.text().and_then(|text| nearest(text, [KIND]));
    let hint = likely.map_or_else(|| "manifests and exports are given with -f".into(), did_you_mean);
    (kind.exists() && kind.text() != Some(KIND)).then(|| refusal(kind, "kind: Scenario").hint(hint))
}

fn read_spec(spec: Value, folder: &Path, faults: &mut Vec<Diagnostic>) -> Option<Scenario> {
    let mut fields = SPEC.open(spec, faults)?;
    let settings = spec.get("settings");
    fields.faults.extend(Settings::default().read(settings));
    Some(Scenario {
        is_duration_a_limit: false,
        name: None,
        cluster: read_paths(&mut fields, "cluster", folder),
        kustomize: read_paths(&mut fields, "kustomize", folder),
        nodes: fields.get("nodes"),
        zones: fields.get("zones"),
        instance_type: fields.with("instanceType", text).map(str::to_owned),
        pools: fields.list("pools", read_pool),
        duration: fields.with("duration", time),
        steps: read_steps(&mut fields, folder),
        expect: fields.list("expect", expectation::read).concat(),
        settings: settings.exists().then(|| settings.to_document()),
    })
}

fn read_paths(fields: &mut Fields, field: &'static str, folder: &Path) -> Vec<PathBuf> {
    let path = |value| text(value).map(|name| if name == "-" { PathBuf::from(name) } else { folder.join(name) });
    if fields.value.get(field).as_str().is_some() {
        return fields.with(field, path).into_iter().collect();
    }
    fields.list(field, |value, faults| path(value).map_err(|fault| faults.push(fault)).ok())
}

fn read_steps(fields: &mut Fields, folder: &Path) -> Vec<(Span, Step)> {
    if fields.value.get("steps").len() > MOST_STEPS {
        fields.refuse("steps", format!("a scenario has at most {MOST_STEPS} steps"));
        return Vec::new();
    }
    fields.list("steps", |value, faults| {
        step::read(value, folder, faults).map(|(at, step)| (at.unwrap_or_default(), step))
    })
}

fn read_pool(value: Value, faults: &mut Vec<Diagnostic>) -> Option<(Sym, u32, u32)> {
    let mut fields = POOL.open(value, faults)?;
    let (name, min, max) = (fields.with("name", text), fields.get::<u32>("min"), fields.get::<u32>("max"));
    let (name, min, max) = (name?, min?, max?);
    if min > max {
        fields.refuse("min", format!("the minimum of {min} is above the maximum of {max}"));
    } else if max > MOST_POOL_NODES {
        fields.refuse("max", format!("a pool has at most {MOST_POOL_NODES} nodes"));
    }
    Some((name.into(), min, max))
}

fn time(value: Value) -> Result<Span, Diagnostic> {
    let span = Span::read(value)?;
    (span <= LONGEST_RUN).then_some(span).ok_or_else(|| refusal(value, &format!("at most {LONGEST_RUN}")))
}

fn list_of(items: Json) -> Json {
    json!({"type": "array", "items": items})
}

fn paths_schema() -> Json {
    json!({"type": ["array", "string"], "items": string()})
}

/// The JSON Schema of a map of settings.
pub fn settings_schema() -> Json {
    let properties = Settings::all().map(|setting| {
        let mut schema = (setting.schema)();
        schema["description"] = setting.about.trim().into();
        (setting.name.to_owned(), schema)
    });
    json!({"type": "object", "properties": Json::Object(properties.collect()), "additionalProperties": false})
}
