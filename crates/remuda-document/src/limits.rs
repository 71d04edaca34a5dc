//! What the reader refuses. Each limit is far above what a real cluster brings.

use rustix::process::{Resource, getrlimit};

use crate::diagnostic::Diagnostic;

/// The bytes that one file may expand to, with all the gzip streams in it.
pub(crate) const MAX_DECOMPRESSED_BYTES: u64 = 32 << 30;
/// How many times its own size a gzip file may expand to, once past [`MAX_OBJECT_BYTES`]. Exports reach about 100.
pub(crate) const MAX_COMPRESSION_RATIO: u64 = 400;
/// The text of one object, or of a YAML list whose anchors keep it from being read item by item.
pub const MAX_OBJECT_BYTES: usize = 64 << 20;
/// The scalars, lists and maps in that text.
pub const MAX_OBJECT_VALUES: usize = 4_000_000;
/// Lists and maps inside each other.
pub const MAX_DEPTH: usize = 128;
/// How much deeper a stored object may nest, in parts that are passed over. The API server stops at 10,000.
pub(crate) const MAX_CUT_DEPTH: usize = 20_000;
/// One answer of an API server, so that offsets fit. A page of the largest objects that it stores is half of this.
pub(crate) const MAX_ANSWER_BYTES: usize = 1500 << 20;
/// What YAML aliases may add to one document, or to the small documents that are read together with it.
pub(crate) const MAX_ALIAS_BYTES: usize = 32 << 20;
/// The objects in all inputs together.
pub(crate) const MAX_OBJECTS: usize = 10_000_000;

/// The C library reserves 64 MiB of addresses for each thread, and twice that for a moment.
const ADDRESSES_FOR_A_THREAD: u64 = 256 << 20;

/// How many threads to work on: one for each core, or fewer under `ulimit -v`.
pub fn threads() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let affordable = getrlimit(Resource::As).current.map(|bytes| bytes / ADDRESSES_FOR_A_THREAD);
    affordable.map_or(cores, |count| count.clamp(1, cores as u64) as usize)
}

pub(crate) fn object_too_large() -> Diagnostic {
    Diagnostic::error(format!("this document is larger than the limit of {} MiB", MAX_OBJECT_BYTES >> 20))
        .hint("only lists may be larger, in JSON or in block YAML without anchors")
}

pub(crate) fn file_too_large(name: &str) -> Diagnostic {
    let mebibytes = MAX_OBJECT_BYTES >> 20;
    Diagnostic::error(format!("{name} holds more than the limit of {mebibytes} MiB or {MAX_OBJECT_VALUES} values"))
}

pub(crate) fn too_many_values() -> Diagnostic {
    Diagnostic::error(format!("this document holds more than the limit of {MAX_OBJECT_VALUES} values"))
}

pub(crate) fn too_deep() -> Diagnostic {
    Diagnostic::error(format!("lists and maps are nested deeper than the limit of {MAX_DEPTH} levels"))
}

pub(crate) fn aliases_too_large() -> Diagnostic {
    Diagnostic::error(format!("aliases expand to more than the limit of {} MiB", MAX_ALIAS_BYTES >> 20))
}
