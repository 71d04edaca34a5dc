//! Reads one file, whatever its encoding and syntax.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::batch::{Batch, Mode, Syntax};
use crate::decode::{self, Bytes, cannot_read};
use crate::diagnostic::Diagnostic;
use crate::document::{Document, Tape};
use crate::gzip::Expansion;
use crate::limits::{self, MAX_ANSWER_BYTES, MAX_OBJECT_BYTES, MAX_OBJECT_VALUES};
use crate::outbox::{Deliver, Outbox};
use crate::source::Source;
use crate::window::Window;
use crate::{json, yaml};

/// The documents in YAML or JSON text, without the empty ones. Places carry `name` as their file.
pub fn parse(name: &str, text: &str) -> Result<Vec<Document>, Diagnostic> {
    documents(name, Box::new(text.as_bytes()))
}

/// The JSON values in an API server's answer, without places. No object that a server stores is too much for it:
/// what nests too deeply is read as `null`.
pub fn parse_answer(bytes: &[u8]) -> Result<Vec<Document>, Diagnostic> {
    let text = String::from_utf8_lossy(bytes).into_owned();
    if text.len() > MAX_ANSWER_BYTES {
        return Err(Diagnostic::error(format!("it is larger than the limit of {} MiB", MAX_ANSWER_BYTES >> 20)));
    }
    let tree = json::parse_all(&text, Mode::ANSWER)?;
    Ok(Tape::new(Source::new(text, None), tree).into_documents())
}

/// The documents in a file, which may be gzipped or in UTF-16. Lists stay whole.
pub fn read_file(path: &Path) -> Result<Vec<Document>, Diagnostic> {
    documents(&path.display().to_string(), open_text(path)?)
}

/// Any file of text, as UTF-8 and no longer gzipped.
pub fn open_text(path: &Path) -> Result<Box<dyn Read>, Diagnostic> {
    let name = path.display().to_string();
    let bytes = File::open(path).and_then(|file| Expansion::default().of_file(file));
    decode::text(&name, bytes.map_err(|error| cannot_read(&name, &error))?)
}

fn documents(name: &str, bytes: Bytes<'_>) -> Result<Vec<Document>, Diagnostic> {
    let mut documents = Vec::new();
    let (mut text_bytes, mut values) = (0, 0);
    split(name, bytes, Mode::DOCUMENTS, &mut |batch: Batch| {
        let tape = parse_batch(batch, Mode::DOCUMENTS)?;
        // All of them are kept, so together they have the limits of one.
        text_bytes += tape.source.text.len();
        values += tape.tree.nodes.len();
        if text_bytes > MAX_OBJECT_BYTES || values > MAX_OBJECT_VALUES {
            return Err(limits::file_too_large(name));
        }
        documents.extend(tape.into_documents());
        Ok(())
    })?;
    Ok(documents)
}

/// Delivers UTF-8 text as batches, in order.
pub(crate) fn split(name: &str, bytes: Bytes<'_>, mode: Mode, deliver: Deliver<'_>) -> Result<(), Diagnostic> {
    let mut window = Window::new(name, bytes, mode.batch_bytes);
    let mut outbox = Outbox::new(deliver);
    match json::split(&mut window, &mut outbox, mode)? {
        json::Rest::Nothing => Ok(()),
        json::Rest::Yaml => yaml::split(&mut window, &mut outbox, mode),
    }
}

pub(crate) fn parse_batch(Batch { source, syntax, .. }: Batch, mode: Mode) -> Result<Tape, Diagnostic> {
    let tree = match syntax {
        Syntax::Yaml => yaml::parse(&source, mode)?,
        Syntax::Json { tree: Some(tree), .. } => tree,
        Syntax::Json { starts, tree: None } => json::parse_at(&source, &starts, mode)?,
    };
    match tree.first_cut_in_manifest(&source.text) {
        Some(at) => Err(limits::too_deep().at(source.place(at..at + 1))),
        None => Ok(Tape::new(source, tree)),
    }
}
