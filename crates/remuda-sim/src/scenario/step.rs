//! What a scenario does to a cluster.

use std::path::Path;
use std::sync::Arc;

use remuda_document::{Diagnostic, Value};
use remuda_engine::drain::DrainOptions;
use remuda_engine::pressure::{Level, Signal};
use remuda_engine::settings::{SettingValue, refusal};
use remuda_model::read::Object;
use remuda_model::{
    CountOrPercent, LabelEdit, MOST_PODS, Quantity, Span, Status, Sym, TaintEdit, check_label_key, names,
};

use super::form::{Fields, text};
use super::step_forms::{STEPS, form_of};
use super::{Named, Nodes, PodName, PoolName, WorkloadName};
use crate::Load;
use crate::kubelet::Usage;

#[derive(Clone, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub enum Step {
    OnNodes(Named<Nodes>, NodeStep),
    Roll { pool: Named<PoolName>, max_surge: Option<CountOrPercent>, max_unavailable: Option<CountOrPercent> },
    StockOut { pool: Named<PoolName>, lasts: Span },
    DeletePool(Named<PoolName>),
    Scale { workload: Named<WorkloadName>, replicas: u32 },
    DeleteWorkload(Named<WorkloadName>),
    DeletePod { pod: Named<PodName>, force: bool },
    Usage(User, Amounts),
    RestartControllers,
    Load { workload: Named<WorkloadName>, load: Load, words: Named<String> },
    Apply { file: Named<String>, objects: Arc<[Object]> },
}

/// What a `usage` step is about.
#[derive(Clone, Debug)]
pub enum User {
    Pod(Named<PodName>),
    Workload(Named<WorkloadName>),
    Nodes(Named<Nodes>),
}

/// What a `usage` step says, named in words.
#[derive(Clone, Debug)]
pub struct Amounts(pub(crate) Named<String>, pub(crate) Usage);

#[derive(Clone, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub enum NodeStep {
    Fail {
        pods_keep_running: bool,
    },
    NotReady,
    Terminate,
    Interrupt {
        notice: Span,
    },
    Shutdown,
    Reboot {
        lasts: Span,
    },
    Recover,
    Condition(Sym, Status),
    /// This and the other edits keep the text that they were read from.
    Taint(TaintEdit, String),
    Label(LabelEdit, String),
    Cordon(bool),
    Drain(DrainOptions),
    Delete,
    Signal(Signal, Option<Level>, String),
    Log(LogLine),
}

/// What a `log` step writes.
#[derive(Clone, Debug)]
pub struct LogLine {
    pub text: String,
    /// That of the monitors which read it. With none, all do.
    pub source: Option<Named<String>>,
}

impl NodeStep {
    /// EC2's.
    pub const USUAL_NOTICE: Span = Span::minutes(2);
}

impl Step {
    /// As a scenario has it.
    pub fn name(&self) -> &'static str {
        match self {
            Step::OnNodes(_, NodeStep::Cordon(false)) => "uncordon",
            Step::OnNodes(_, step) => step.into(),
            Step::DeletePool(_) | Step::DeleteWorkload(_) | Step::DeletePod { .. } => "delete",
            step => step.into(),
        }
    }

    pub fn on(nodes: Nodes, step: NodeStep) -> Step {
        Step::OnNodes(nodes.into(), step)
    }

    /// One entry of `steps`, such as `{fail: {node: worker-1}}`, with its `at` if it has one. Files are looked for in
    /// `folder`.
    pub fn read(value: Value, folder: &Path) -> Result<(Option<Span>, Step), Vec<Diagnostic>> {
        let mut faults = Vec::new();
        read(value, folder, &mut faults).filter(|_| faults.is_empty()).ok_or(faults)
    }
}

pub(super) fn read(value: Value, folder: &Path, faults: &mut Vec<Diagnostic>) -> Option<(Option<Span>, Step)> {
    let mut entry = STEPS.open(value, faults)?;
    let (at, name) = (entry.with("at", super::time), entry.choice?);
    let mut fields = form_of(name)?.open(value.get(name), faults)?;
    Some((at, read_body(name, &mut fields, folder)?))
}

fn read_body(name: &str, fields: &mut Fields, folder: &Path) -> Option<Step> {
    let (pool, workload, pod) = (Named::<PoolName>::parse, Named::<WorkloadName>::parse, Named::<PodName>::parse);
    Some(match (name, fields.choice) {
        ("roll", _) => {
            let (max_surge, max_unavailable) = (fields.parse("maxSurge"), fields.parse("maxUnavailable"));
            Step::Roll { pool: fields.with("pool", pool)?, max_surge, max_unavailable }
        }
        ("stockOut", _) => {
            let (pool, lasts) = (fields.with("pool", pool), fields.with("for", super::time));
            Step::StockOut { pool: pool?, lasts: lasts? }
        }
        ("scale", _) => {
            let (workload, replicas) = (fields.with("workload", workload), fields.with("replicas", replicas));
            Step::Scale { workload: workload?, replicas: replicas? }
        }
        ("load", _) => read_load(fields)?,
        ("restartControllers", _) => Step::RestartControllers,
        ("apply", _) => read_apply(fields, folder)?,
        ("usage", choice) => {
            let user = match choice? {
                "pod" => fields.with("pod", pod).map(User::Pod),
                "workload" => fields.with("workload", workload).map(User::Workload),
                field => fields.with(field, |value| Nodes::read(field, value)).map(User::Nodes),
            };
            let amounts = read_amounts(fields);
            Step::Usage(user?, amounts?)
        }
        ("delete", Some("pod")) => {
            Step::DeletePod { force: fields.get("force").unwrap_or(false), pod: fields.with("pod", pod)? }
        }
        ("delete", Some(_)) if fields.value.get("force").exists() => {
            fields.refuse("force", "only a pod can be deleted with force");
            return None;
        }
        ("delete", Some("workload")) => Step::DeleteWorkload(fields.with("workload", workload)?),
        ("delete", Some("pool")) => Step::DeletePool(fields.with("pool", pool)?),
        (_, choice) => {
            let nodes = choice.and_then(|field| fields.with(field, |value| Nodes::read(field, value)));
            let step = read_node_step(name, fields);
            Step::OnNodes(nodes?, step?)
        }
    })
}

fn read_node_step(name: &str, fields: &mut Fields) -> Option<NodeStep> {
    let written = fields.value.get(if name == "signal" { "value" } else { name }).text().unwrap_or_default().to_owned();
    Some(match name {
        "fail" => NodeStep::Fail { pods_keep_running: fields.get("podsKeepRunning").unwrap_or(false) },
        "notReady" => NodeStep::NotReady,
        "terminate" => NodeStep::Terminate,
        "interrupt" => {
            NodeStep::Interrupt { notice: fields.with("notice", super::time).unwrap_or(NodeStep::USUAL_NOTICE) }
        }
        "shutdown" => NodeStep::Shutdown,
        "reboot" => NodeStep::Reboot { lasts: fields.with("for", super::time)? },
        "recover" => NodeStep::Recover,
        "condition" => {
            let (kind, status) = (fields.with("type", condition_type), fields.with("status", status));
            NodeStep::Condition(kind?, status.unwrap_or(Status::True))
        }
        "taint" => NodeStep::Taint(fields.parse("taint")?, written),
        "label" => NodeStep::Label(fields.parse("label")?, written),
        "cordon" | "uncordon" => NodeStep::Cordon(name == "cordon"),
        "drain" => NodeStep::Drain(DrainOptions {
            timeout: fields.with("timeout", super::time),
            force: fields.get("force").unwrap_or(true),
            delete_empty_dir_data: fields.get("deleteEmptyDirData").unwrap_or(true),
        }),
        "delete" => NodeStep::Delete,
        "log" => {
            let source = fields.with("source", |value| Ok(Named::at(value, text(value)?.to_owned())));
            NodeStep::Log(LogLine { text: fields.with("line", log_line)?.to_owned(), source })
        }
        _ => {
            let step = fields.value;
            fields
                .with("name", |_| Signal::read_step(step))
                .map(|(signal, level)| NodeStep::Signal(signal, level, written))?
        }
    })
}

fn read_apply(fields: &mut Fields, folder: &Path) -> Option<Step> {
    let file = fields.with("file", |value| Ok(Named::at(value, text(value)?.to_owned())))?;
    // "-" would be standard input, which a step has no claim to.
    let path = folder.join(if file.name == "-" { "./-" } else { &file.name });
    match remuda_load::read_manifests(&path) {
        Ok(objects) => Some(Step::Apply { file, objects: objects.into() }),
        Err(faults) => {
            let placed = |fault: Diagnostic| if fault.place().is_some() { fault } else { fault.at(file.place.clone()) };
            fields.faults.extend(faults.into_iter().map(placed));
            None
        }
    }
}

fn read_load(fields: &mut Fields) -> Option<Step> {
    let (step, workload) = (fields.value, fields.with("workload", Named::<WorkloadName>::parse));
    let container = fields.with("container", text).map(Sym::from);
    let named: Vec<&str> = [names::CPU, names::MEMORY].into_iter().filter(|name| step.get(name).exists()).collect();
    if named.is_empty() {
        let fault = Diagnostic::error("this load step names no amount").at(step.place());
        fields.faults.push(fault.hint("give cpu or memory"));
    }
    let amount = |value: Value| {
        let amount = value.text().and_then(|text| text.parse::<Quantity>().ok()).filter(|amount| amount.0 >= 0);
        amount.ok_or_else(|| refusal(value, "an amount such as 1500m or 3Gi"))
    };
    let amounts = named.iter().filter_map(|name| Some((Sym::from(*name), fields.with(name, amount)?))).collect();
    let words = named.iter().filter_map(|name| Some(format!("{name} {}", step.get(name).text()?)));
    let words = Named::at(step, words.collect::<Vec<_>>().join(", "));
    Some(Step::Load { workload: workload?, load: Load { container, amounts }, words })
}

fn read_amounts(fields: &mut Fields) -> Option<Amounts> {
    let step = fields.value;
    let given = Usage::FIELDS.iter().filter_map(|name| Some(format!("{name} {}", step.get(name).text()?)));
    let words = Named::at(step, given.collect::<Vec<_>>().join(", "));
    Usage::read(step).map(|usage| Amounts(words, usage)).map_err(|fault| fields.faults.push(fault)).ok()
}

/// YAML reads an unquoted line with a colon and a space in it as a map.
fn log_line(value: Value<'_>) -> Result<&str, Diagnostic> {
    text(value).map_err(|fault| fault.hint("put the line in quotes"))
}

fn replicas(value: Value) -> Result<u32, Diagnostic> {
    let count = u32::read(value).ok().filter(|count| *count <= MOST_PODS);
    count.ok_or_else(|| refusal(value, &format!("a whole number from 0 to Remuda's limit of {MOST_PODS} pods")))
}

fn condition_type(value: Value) -> Result<Sym, Diagnostic> {
    let name = text(value)?;
    check_label_key(name).map(|()| name.into()).map_err(|_| refusal(value, "a condition such as MemoryPressure"))
}

/// YAML reads an unquoted `True` as a boolean.
fn status(value: Value) -> Result<Status, Diagnostic> {
    value.as_bool().map_or_else(|| super::form::parsed(value), |set| Ok(if set { Status::True } else { Status::False }))
}
