//! The four kinds of patch, and who owns which field.

pub(crate) mod apply;
mod field_set;
mod operations;
pub(crate) mod ownership;
mod strategic;
#[cfg(test)]
mod tests;

pub(crate) use self::operations::json_patch;
pub(crate) use self::strategic::strategic_merge;

pub(crate) const JSON: &str = "application/json-patch+json";
pub(crate) const MERGE: &str = "application/merge-patch+json";
pub(crate) const APPLY: &str = "application/apply-patch+yaml";
pub(crate) const STRATEGIC: &str = "application/strategic-merge-patch+json";
