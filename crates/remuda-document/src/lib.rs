//! Internal to Remuda: YAML and JSON files as documents that know their place, and diagnostics about them.
//!
//! This crate knows nothing of Kubernetes beyond lists, the top of an object, and what its tools print.

mod batch;
mod chatter;
mod decode;
mod diagnostic;
mod document;
mod draft;
mod file;
mod fingerprint;
mod gzip;
mod json;
pub mod limits;
mod mistaken;
mod object;
mod outbox;
mod place;
mod read;
mod scalar;
mod scan;
mod source;
mod tree;
mod value;
mod window;
mod words;
mod yaml;

pub use diagnostic::Diagnostic;
pub use document::Document;
pub use draft::Draft;
pub use file::{open_text, parse, parse_answer, read_file};
pub use object::{LIST_GOES_ON, Object, in_document as objects_in};
pub use place::{Location, Place};
pub use read::{ReadReport, Reading, read_objects, read_objects_while};
pub use value::Value;
pub use words::{did_you_mean, nearest, printable, printable_json};
pub use yaml::by_both_parsers;
