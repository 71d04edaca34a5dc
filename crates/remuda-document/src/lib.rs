//! Internal to Remuda: YAML and JSON files as documents that know their place, and diagnostics about them.
//!
//! This crate knows nothing of Kubernetes beyond lists, `kind`, `selfLink` and `managedFields`.

mod diagnostic;
mod document;
mod fingerprint;
mod place;
mod scalar;
mod source;
mod tree;
mod value;
mod words;

pub use diagnostic::Diagnostic;
pub use document::Document;
pub use place::{Location, Place};
pub use value::Value;
pub use words::{nearest, printable};
