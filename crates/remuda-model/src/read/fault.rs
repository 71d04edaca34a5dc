//! What is wrong with an object, as a value. Each client of the reader words it for its own readers.

use std::fmt;

use remuda_document::Diagnostic;

use crate::Quantity;

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// Such as `spec.taints[0].key`. Empty for [`FaultKind::Other`].
    pub path: String,
    pub kind: FaultKind,
    /// For whoever wrote the file.
    pub diagnostic: Diagnostic,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FaultKind {
    Missing,
    DuplicateTaint,
    ValueWithExists,
    NoKeyWithoutExists,
    SecondsWithoutNoExecute,
    NoValues,
    NoNodeSelectorTerms,
    RequestAboveLimit,
    /// Of huge pages or an extended resource, which cannot be overcommitted.
    RequestUnlikeLimit,
    /// Any other fault of a value, for this reason.
    Invalid(String),
    /// Of no one value, and only its diagnostic tells what it is.
    Other,
}

impl FaultKind {
    pub fn of_request(resource: &str, request: Quantity, limit: Option<Quantity>) -> Option<FaultKind> {
        if resource.starts_with("hugepages-") || resource.contains('/') && !resource.contains("kubernetes.io/") {
            (limit != Some(request)).then_some(FaultKind::RequestUnlikeLimit)
        } else {
            (request > limit?).then_some(FaultKind::RequestAboveLimit)
        }
    }
}

impl<T: Into<String>> From<T> for FaultKind {
    fn from(why: T) -> FaultKind {
        FaultKind::Invalid(why.into())
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            FaultKind::Missing => "is missing",
            FaultKind::DuplicateTaint => "a node may have only one taint of each key and effect",
            FaultKind::ValueWithExists => "must be empty when the operator is Exists",
            FaultKind::NoKeyWithoutExists => "a toleration without a key needs the operator Exists",
            FaultKind::SecondsWithoutNoExecute => "needs the effect NoExecute",
            FaultKind::NoValues => "needs at least one of values",
            FaultKind::NoNodeSelectorTerms => "needs at least one of nodeSelectorTerms",
            FaultKind::RequestAboveLimit => "must not be more than its limit",
            FaultKind::RequestUnlikeLimit => "cannot be overcommitted, so it needs a limit of the same amount",
            FaultKind::Invalid(why) => why,
            FaultKind::Other => "is not valid",
        })
    }
}

impl From<Diagnostic> for Fault {
    fn from(diagnostic: Diagnostic) -> Fault {
        Fault { path: String::new(), kind: FaultKind::Other, diagnostic }
    }
}
