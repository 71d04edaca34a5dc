//! What a scenario expects.

use remuda_document::{Diagnostic, Value};
use remuda_engine::settings::SettingValue;
use remuda_model::Span;

use super::form::{Form, optional, string};
use super::{Named, WorkloadName};

#[derive(Clone, Debug, PartialEq)]
pub enum Expectation {
    Workload(Named<WorkloadName>, Promise),
    DrainCompletes(bool),
    NoPending(bool),
    MaxNodes(u32),
}

/// What is expected of one workload.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Promise {
    MinServing(u32),
    MinReady(u32),
    RecoversWithin(Span),
}

pub(super) const FORM: Form = Form {
    name: "an expectation",
    about: "Something that must hold. An entry may have several.",
    one_of: &[],
    fields: &[
        optional("workload", string, "As shop/Deployment/web, or deploy/web."),
        optional("minServing", u32::schema, "The workload never has fewer pods serving."),
        optional("minReady", u32::schema, "The workload never has fewer pods Ready."),
        optional("recoversWithin", Span::schema, "The workload has its pods back this soon after the first fault."),
        optional("drainCompletes", bool::schema, "Every drain and roll completes; with false, one does not."),
        optional("noPending", bool::schema, "No pod is Pending at the end; with false, one is."),
        optional("maxNodes", u32::schema, "The cluster never has more nodes."),
    ],
};

pub(super) fn read(value: Value, faults: &mut Vec<Diagnostic>) -> Option<Vec<Expectation>> {
    let before = faults.len();
    let mut fields = FORM.open(value, faults)?;
    let workload = fields.with("workload", Named::<WorkloadName>::parse);
    let promises = [
        fields.get("minServing").map(Promise::MinServing),
        fields.get("minReady").map(Promise::MinReady),
        fields.get("recoversWithin").map(Promise::RecoversWithin),
    ];
    let promises: Vec<_> = promises.into_iter().flatten().collect();
    let of_cluster = [
        fields.get("drainCompletes").map(Expectation::DrainCompletes),
        fields.get("noPending").map(Expectation::NoPending),
        fields.get("maxNodes").map(Expectation::MaxNodes),
    ];
    let of_cluster: Vec<_> = of_cluster.into_iter().flatten().collect();
    match (&workload, promises.is_empty()) {
        _ if fields.faults.len() > before => {}
        (Some(_), true) => fields.refuse("workload", "a workload goes with minServing, minReady or recoversWithin"),
        (None, false) => fields.refuse("workload", "minServing, minReady and recoversWithin need a \"workload\""),
        (None, true) if of_cluster.is_empty() => fields.refuse("workload", "this expectation is empty"),
        _ => {}
    }
    let of_workload =
        promises.into_iter().filter_map(|promise| Some(Expectation::Workload(workload.clone()?, promise)));
    Some(of_workload.chain(of_cluster).collect())
}
