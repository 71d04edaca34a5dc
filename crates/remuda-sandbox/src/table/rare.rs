//! The columns of the kinds that are seldom listed.

use remuda_model::Span;
use serde_json::Value;

use super::Cell::{Count, Each, Made, Or, Selector, Text};
use super::Column;
use super::cells::{duration, each, holds, or};
use super::columns::{AGE, NAME, pair};
use crate::json::Json;

const UNSET: &str = "<unset>";

pub(super) const API_SERVICE: &[Column] = &[
    NAME,
    ("Service", Made(|it| pair(it.at("spec.service"), "namespace").unwrap_or("Local".into()))),
    ("Available", Made(|it| if holds(it, "Available") { "True" } else { "Unknown" }.into())),
    AGE,
];
pub(super) const COMPONENT: &[Column] = &[
    NAME,
    ("Status", Each("conditions", "type")),
    ("Message", Each("conditions", "message")),
    ("Error", Each("conditions", "error")),
];
pub(super) const DRIVER: &[Column] = &[
    NAME,
    ("AttachRequired", Text("spec.attachRequired")),
    ("PodInfoOnMount", Text("spec.podInfoOnMount")),
    ("StorageCapacity", Text("spec.storageCapacity")),
    ("TokenRequests", Made(|it| or(each(it.list("spec.tokenRequests"), |it| it.text("audience").into()), UNSET))),
    ("RequiresRepublish", Text("spec.requiresRepublish")),
    ("Modes", Each("spec.volumeLifecycleModes", "")),
    AGE,
];
pub(super) const POD_TEMPLATE: &[Column] = &[
    NAME,
    ("Containers", Each("template.spec.containers", "name")),
    ("Images", Each("template.spec.containers", "image")),
    ("Pod Labels", Selector("template.metadata.labels")),
];
pub(super) const POLICY: &[Column] = &[
    NAME,
    ("Validations", Count("spec.validations")),
    (
        "ParamKind",
        Made(|it| match it.at("spec.paramKind") {
            Value::Null => UNSET.into(),
            kind => format!("{}/{}", kind.text("apiVersion"), kind.text("kind")),
        }),
    ),
    AGE,
];
pub(super) const POLICY_BINDING: &[Column] = &[
    NAME,
    ("PolicyName", Text("spec.policyName")),
    ("ParamRef", Made(|it| pair(it.at("spec.paramRef"), "namespace").unwrap_or(UNSET.into()))),
    AGE,
];
pub(super) const RESOURCE_CLAIM: &[Column] =
    &[NAME, ("State", Made(|it| if it.has("status.allocation") { "allocated" } else { "pending" }.into())), AGE];
pub(super) const RESOURCE_SLICE: &[Column] =
    &[NAME, ("Node", Text("spec.nodeName")), ("Driver", Text("spec.driver")), ("Pool", Text("spec.pool.name")), AGE];
pub(super) const SERVICE_RANGE: &[Column] = &[NAME, ("CIDRs", Each("spec.cidrs", "")), AGE];
pub(super) const SIGNING_REQUEST: &[Column] = &[
    NAME,
    AGE,
    ("SignerName", Or("spec.signerName", "<none>")),
    ("Requestor", Text("spec.username")),
    (
        "RequestedDuration",
        Made(|it| it.at("spec.expirationSeconds").as_i64().map_or("<none>".into(), |it| duration(Span::seconds(it)))),
    ),
    ("Condition", Made(verdict)),
];

fn verdict(request: &Value) -> String {
    let decision = ["Denied", "Approved"].into_iter().find(|kind| holds(request, kind)).unwrap_or("Pending");
    let sequels = [holds(request, "Failed").then_some("Failed"), request.has("status.certificate").then_some("Issued")];
    [decision].into_iter().chain(sequels.into_iter().flatten()).collect::<Vec<_>>().join(",")
}
