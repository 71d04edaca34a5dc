//! Splits bytes into lines, within a bound on memory.

use std::io::{self, ErrorKind, Read};

/// The kernel refuses a read that cannot hold a whole record, which takes at most 8 KiB.
const CHUNK: usize = 32 << 10;
/// A longer line keeps this much of each end: its time is at the start, and patterns must match up to the end.
pub(super) const KEPT_OF_EACH_END: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// More may be there already.
    Running,
    /// A writer is there, and has nothing to say yet.
    Quiet,
    Ended,
}

pub struct Lines {
    chunk: Vec<u8>,
    last_read: usize,
    /// A line that has not ended yet.
    begun: Vec<u8>,
}

impl Default for Lines {
    fn default() -> Lines {
        Lines { chunk: vec![0; CHUNK], last_read: 0, begun: Vec::new() }
    }
}

impl Lines {
    /// Reads once, and hands over each line that this completes.
    pub fn read(&mut self, mut source: impl Read, take: &mut dyn FnMut(&[u8])) -> io::Result<Flow> {
        self.last_read = 0;
        self.last_read = match source.read(&mut self.chunk) {
            Ok(0) => return Ok(Flow::Ended),
            Ok(length) => length,
            Err(error) => {
                return match error.kind() {
                    ErrorKind::WouldBlock => Ok(Flow::Quiet),
                    // The kernel's way to say that it overwrote records. The next read gives the oldest that is left.
                    ErrorKind::BrokenPipe | ErrorKind::Interrupted => Ok(Flow::Running),
                    _ => Err(error),
                };
            }
        };
        let mut rest = &self.chunk[..self.last_read];
        if self.begun.is_empty() {
            // A writer that carries on at its old place in a truncated file leaves a hole of zeros.
            rest = &rest[rest.iter().take_while(|byte| **byte == 0).count()..];
        }
        while let Some(end) = memchr::memchr(b'\n', rest) {
            if self.begun.is_empty() {
                take(&rest[..end]);
            } else {
                append(&mut self.begun, &rest[..end]);
                take(&self.begun);
                self.begun.clear();
            }
            rest = &rest[end + 1..];
        }
        append(&mut self.begun, rest);
        Ok(Flow::Running)
    }

    /// Hands over a last line that will get no line break.
    pub fn finish(&mut self, take: &mut dyn FnMut(&[u8])) {
        if !self.begun.is_empty() {
            take(&std::mem::take(&mut self.begun));
        }
    }

    pub(super) fn last_read(&self) -> &[u8] {
        &self.chunk[..self.last_read]
    }
}

pub(super) fn append(line: &mut Vec<u8>, more: &[u8]) {
    line.extend_from_slice(more);
    if line.len() > 2 * KEPT_OF_EACH_END {
        line.drain(KEPT_OF_EACH_END..line.len() - KEPT_OF_EACH_END);
    }
}
