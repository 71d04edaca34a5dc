//! A stretch of a file that can be turned into values without the rest of it.

use std::sync::{Arc, OnceLock};

use crate::object::ListType;
use crate::source::Source;
use crate::tree::Tree;

/// How a file is read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mode {
    /// About how much text goes into a batch.
    pub(crate) batch_bytes: usize,
    /// Cuts large lists between their items, and leaves out `metadata.managedFields`.
    pub(crate) as_objects: bool,
    /// It is an API server's JSON, which is read whatever the server has agreed to store.
    pub(crate) is_answer: bool,
}

impl Mode {
    /// Small enough to stay in a core's cache, and large enough to be worth handing to another thread.
    pub(crate) const OBJECTS: Mode = Mode { batch_bytes: 256 << 10, as_objects: true, is_answer: false };
    pub(crate) const DOCUMENTS: Mode = Mode { as_objects: false, ..Mode::OBJECTS };
    pub(crate) const ANSWER: Mode = Mode { is_answer: true, ..Mode::DOCUMENTS };

    /// Whether what nests too deeply is read as `null`.
    pub(crate) fn cuts(self) -> bool {
        self.as_objects || self.is_answer
    }
}

/// The type of a list that was cut into batches. It is set late if `kind` comes after `items`.
pub(crate) type SharedListType = Arc<OnceLock<ListType>>;

#[derive(Debug)]
pub(crate) struct Batch {
    pub(crate) source: Source,
    pub(crate) syntax: Syntax,
    /// The list that these are items of.
    pub(crate) list: Option<SharedListType>,
    /// Some item may have no `kind` of its own.
    pub(crate) needs_list_type: bool,
}

#[derive(Debug)]
pub(crate) enum Syntax {
    /// Whole documents, or part of a block sequence.
    Yaml,
    /// Values at these offsets. Finding where they end takes a parse, so the tree usually comes along.
    Json { starts: Vec<usize>, tree: Option<Tree> },
}
