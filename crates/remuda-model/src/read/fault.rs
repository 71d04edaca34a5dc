//! What is wrong with an object, as a value. Each client of the reader words it for its own readers.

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

#[derive(Clone, Debug, PartialEq, derive_more::Display)]
pub enum FaultKind {
    #[display("is missing")]
    Missing,
    #[display("a node may have only one taint of each key and effect")]
    DuplicateTaint,
    #[display("must be empty when the operator is Exists")]
    ValueWithExists,
    #[display("a toleration without a key needs the operator Exists")]
    NoKeyWithoutExists,
    #[display("needs the effect NoExecute")]
    SecondsWithoutNoExecute,
    #[display("needs at least one of values")]
    NoValues,
    #[display("needs at least one of nodeSelectorTerms")]
    NoNodeSelectorTerms,
    #[display("must not be more than its limit")]
    RequestAboveLimit,
    /// Of huge pages or an extended resource, which cannot be overcommitted.
    #[display("cannot be overcommitted, so it needs a limit of the same amount")]
    RequestUnlikeLimit,
    /// Any other fault of a value, for this reason.
    Invalid(String),
    /// Of no one value, and only its diagnostic tells what it is.
    #[display("is not valid")]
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

impl From<Diagnostic> for Fault {
    fn from(diagnostic: Diagnostic) -> Fault {
        Fault { path: String::new(), kind: FaultKind::Other, diagnostic }
    }
}
