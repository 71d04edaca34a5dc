//! The part of a file's text that is in memory.

use std::io::Read;

use crate::decode::{Bytes, cannot_read};
use crate::diagnostic::Diagnostic;
use crate::limits::{self, MAX_OBJECT_BYTES};
use crate::source::{Origin, Source, take_front};

/// Text is let go at the front and read at the back.
pub(crate) struct Window<'a> {
    bytes: Bytes<'a>,
    step: usize,
    /// Between reads, the start of a character whose other bytes are still to come.
    raw: Vec<u8>,
    text: String,
    origin: Origin,
    at_end: bool,
}

impl<'a> Window<'a> {
    /// `step` is the least that each read adds.
    pub(crate) fn new(name: &str, bytes: Bytes<'a>, step: usize) -> Window<'a> {
        Window { bytes, step, raw: Vec::new(), text: String::new(), origin: Origin::start_of(name), at_end: false }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    pub(crate) fn at_end(&self) -> bool {
        self.at_end
    }

    /// At least doubles the text, so that a caller who starts over each time still does linear work.
    pub(crate) fn grow(&mut self) -> Result<(), Diagnostic> {
        if self.text.len() > MAX_OBJECT_BYTES {
            return Err(self.blame(limits::object_too_large(), 0));
        }
        let wanted = self.step.max(self.text.len().min(MAX_OBJECT_BYTES + 1 - self.text.len()));
        let count = self.bytes.by_ref().take(wanted as u64).read_to_end(&mut self.raw);
        self.at_end = count.map_err(|error| cannot_read(&self.origin.file, &error))? < wanted;
        self.text.reserve_exact(self.raw.len());
        self.append_raw();
        Ok(())
    }

    /// Bytes that are not UTF-8 become U+FFFD, as in kubectl.
    fn append_raw(&mut self) {
        let is_continuation = |byte: &u8| byte & 0xc0 == 0x80;
        let trailing = self.raw.iter().rev().take(3).take_while(|byte| is_continuation(byte)).count();
        let last_character = self.raw.len().saturating_sub(trailing + 1);
        let may_be_partial = !self.at_end && !self.raw[last_character..].is_ascii();
        let whole = if may_be_partial { last_character } else { self.raw.len() };
        match str::from_utf8(&self.raw[..whole]) {
            Ok(text) => self.text.push_str(text),
            Err(_) => self.text.push_str(&String::from_utf8_lossy(&self.raw[..whole])),
        }
        self.raw.drain(..whole);
    }

    /// Gives up the text before `end`. Offsets then count from there.
    pub(crate) fn take(&mut self, end: usize) -> Source {
        take_front(&mut self.text, &mut self.origin, end)
    }

    /// The end of the line that `start` is in, past its break; `None` if more must be read first.
    pub(crate) fn line_end(&self, start: usize) -> Option<usize> {
        let line_break = memchr::memchr(b'\n', &self.text.as_bytes()[start..]);
        line_break.map(|at| start + at + 1).or(self.at_end.then_some(self.text.len()))
    }

    /// Places a diagnostic at `offset`.
    pub(crate) fn blame(&self, diagnostic: Diagnostic, offset: usize) -> Diagnostic {
        diagnostic.at(self.origin.place_in(&self.text, offset))
    }
}
