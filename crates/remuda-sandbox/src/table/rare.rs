//! The columns of the kinds that are seldom listed.

use remuda_model::Span;
use serde_json::Value;

use super::Cell::{Count, Each, Made, Or, Reference, Selector, Text};
use super::Column;
use super::cells::{duration, each, holds, or};
use super::columns::{AGE, UNSET};
use crate::json::Json;

pub(super) fn of(kind: &str) -> Vec<Column> {
    match kind {
        "APIService" => vec![
            ("Service", Reference("spec.service", "namespace", "Local")),
            ("Available", Made(|it| if holds(it, "Available") { "True" } else { "Unknown" }.into())),
            AGE,
        ],
        "CertificateSigningRequest" => vec![
            AGE,
            ("SignerName", Or("spec.signerName", "<none>")),
            ("Requestor", Text("spec.username")),
            ("RequestedDuration", Made(requested_duration)),
            ("Condition", Made(verdict)),
        ],
        "ComponentStatus" => vec![
            ("Status", Each("conditions", "type")),
            ("Message", Each("conditions", "message")),
            ("Error", Each("conditions", "error")),
        ],
        "CSIDriver" => vec![
            ("AttachRequired", Text("spec.attachRequired")),
            ("PodInfoOnMount", Text("spec.podInfoOnMount")),
            ("StorageCapacity", Text("spec.storageCapacity")),
            (
                "TokenRequests",
                Made(|it| or(each(it.list("spec.tokenRequests"), |it| it.text("audience").into()), UNSET)),
            ),
            ("RequiresRepublish", Text("spec.requiresRepublish")),
            ("Modes", Each("spec.volumeLifecycleModes", "")),
            AGE,
        ],
        "DeviceClass" | "ResourceClaimTemplate" => vec![AGE],
        "PodTemplate" => vec![
            ("Containers", Each("template.spec.containers", "name")),
            ("Images", Each("template.spec.containers", "image")),
            ("Pod Labels", Selector("template.metadata.labels")),
        ],
        "ResourceClaim" => {
            vec![("State", Made(|it| if it.has("status.allocation") { "allocated" } else { "pending" }.into())), AGE]
        }
        "ResourceSlice" => vec![
            ("Node", Text("spec.nodeName")),
            ("Driver", Text("spec.driver")),
            ("Pool", Text("spec.pool.name")),
            AGE,
        ],
        "ServiceCIDR" => vec![("CIDRs", Each("spec.cidrs", "")), AGE],
        "ValidatingAdmissionPolicy" => {
            vec![("Validations", Count("spec.validations")), ("ParamKind", Made(param_kind)), AGE]
        }
        "ValidatingAdmissionPolicyBinding" => vec![
            ("PolicyName", Text("spec.policyName")),
            ("ParamRef", Reference("spec.paramRef", "namespace", UNSET)),
            AGE,
        ],
        "VolumeAttributesClass" => vec![("DriverName", Text("driverName")), AGE],
        _ => vec![("Created At", Text("metadata.creationTimestamp"))],
    }
}

fn verdict(request: &Value) -> String {
    let decision = ["Denied", "Approved"].into_iter().find(|kind| holds(request, kind)).unwrap_or("Pending");
    let sequels = [holds(request, "Failed").then_some("Failed"), request.has("status.certificate").then_some("Issued")];
    [decision].into_iter().chain(sequels.into_iter().flatten()).collect::<Vec<_>>().join(",")
}

fn param_kind(policy: &Value) -> String {
    let kind = policy.at("spec.paramKind");
    if kind.is_null() { UNSET.into() } else { format!("{}/{}", kind.text("apiVersion"), kind.text("kind")) }
}

fn requested_duration(request: &Value) -> String {
    request.at("spec.expirationSeconds").as_i64().map_or("<none>".into(), |it| duration(Span::seconds(it)))
}
