//! Passes batches on in order, holding back those whose list has not yet said what kind its items are.

use std::io::{self, Read, Seek, Write};

use tempfile::SpooledTempFile;

use crate::batch::{Batch, SharedListType, Syntax};
use crate::diagnostic::Diagnostic;
use crate::object::{LIST_GOES_ON, ListType};
use crate::source::Source;

/// Held text beyond this waits in an unnamed temporary file.
const HELD_IN_MEMORY_BYTES: usize = 16 << 20;

pub(crate) type Deliver<'a> = &'a mut dyn FnMut(Batch) -> Result<(), Diagnostic>;

pub(crate) struct Outbox<'a> {
    deliver: Deliver<'a>,
    /// Each without its text, and with that text's length.
    held: Vec<(Batch, usize)>,
    held_text: SpooledTempFile,
}

impl<'a> Outbox<'a> {
    pub(crate) fn new(deliver: Deliver<'a>) -> Outbox<'a> {
        Outbox { deliver, held: Vec::new(), held_text: SpooledTempFile::new(HELD_IN_MEMORY_BYTES) }
    }

    pub(crate) fn send(&mut self, mut batch: Batch) -> Result<(), Diagnostic> {
        if self.held.is_empty() && !must_wait(&batch) {
            return (self.deliver)(batch);
        }
        if let Syntax::Json { tree, .. } = &mut batch.syntax {
            *tree = None;
        }
        let text = std::mem::take(&mut batch.source.text);
        self.held.push((batch, text.len()));
        self.held_text.write_all(text.as_bytes()).map_err(cannot_hold)
    }

    /// To be called when all that a list says about itself is known.
    pub(crate) fn end_list(&mut self, list: &SharedListType, list_type: ListType) -> Result<(), Diagnostic> {
        if list_type.is_page {
            let source = Source::new(format!("{{kind: {LIST_GOES_ON}, metadata: {{}}}}"), None);
            self.send(Batch { source, syntax: Syntax::Yaml, list: None, needs_list_type: false })?;
        }
        list.get_or_init(|| list_type);
        self.release()
    }

    fn release(&mut self) -> Result<(), Diagnostic> {
        if self.held.iter().any(|(batch, _)| must_wait(batch)) {
            return Ok(());
        }
        let mut held_text = std::mem::replace(&mut self.held_text, SpooledTempFile::new(HELD_IN_MEMORY_BYTES));
        held_text.rewind().map_err(cannot_hold)?;
        for (batch, length) in self.held.drain(..) {
            let mut text = String::with_capacity(length);
            Read::by_ref(&mut held_text).take(length as u64).read_to_string(&mut text).map_err(cannot_hold)?;
            (self.deliver)(Batch { source: Source::new(text, batch.source.origin), ..batch })?;
        }
        Ok(())
    }
}

fn must_wait(batch: &Batch) -> bool {
    batch.needs_list_type && batch.list.as_ref().is_some_and(|list| list.get().is_none())
}

fn cannot_hold(error: io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot keep a list's items in a temporary file until its kind is known: {error}"))
        .hint("set TMPDIR to a folder with room, or put \"kind\" before \"items\"")
}
