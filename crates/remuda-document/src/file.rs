//! Reads one file, whatever its encoding and syntax.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use crate::batch::{Batch, Mode};
use crate::decode::{self, Bytes};
use crate::diagnostic::Diagnostic;
use crate::document::Document;
use crate::outbox::{Deliver, Outbox};
use crate::window::{Window, cannot_read};
use crate::{json, yaml};

/// A file with a zero byte this early is not text.
const SNIFFED_BYTES: u64 = 1024;

/// The documents in YAML or JSON text, without the empty ones. Places carry `name` as their file.
pub fn parse(name: &str, text: &str) -> Result<Vec<Document>, Diagnostic> {
    documents(name, Box::new(text.as_bytes()))
}

/// The documents in a file, which may be gzipped or in UTF-16. Lists stay whole.
pub fn read_file(path: &Path) -> Result<Vec<Document>, Diagnostic> {
    let name = path.display().to_string();
    documents(&name, Box::new(File::open(path).map_err(|error| cannot_read(&name, &error))?))
}

fn documents(name: &str, bytes: Bytes<'_>) -> Result<Vec<Document>, Diagnostic> {
    let mut documents = Vec::new();
    split(name, bytes, Mode::DOCUMENTS, &mut |batch: Batch| {
        let tape = Arc::new(batch.parse(Mode::DOCUMENTS)?);
        documents.extend(tape.tree.roots().map(|root| Document::new(tape.clone(), root)));
        Ok(())
    })?;
    Ok(documents)
}

/// Delivers a file as batches, in order.
pub(crate) fn split(name: &str, bytes: Bytes<'_>, mode: Mode, deliver: Deliver<'_>) -> Result<(), Diagnostic> {
    let (start, bytes) = decode::utf8(bytes)
        .and_then(|bytes| decode::peek(bytes, SNIFFED_BYTES))
        .map_err(|error| cannot_read(name, &error))?;
    if start.contains(&0) {
        return Err(Diagnostic::error(format!("{name} is a binary file, not YAML or JSON")));
    }
    let mut window = Window::new(name, bytes, mode.batch_bytes);
    let mut outbox = Outbox::new(deliver);
    match json::split(&mut window, &mut outbox, mode)? {
        json::Rest::Nothing => Ok(()),
        json::Rest::Yaml => yaml::split(&mut window, &mut outbox, mode),
    }
}
