//! From the bytes of a file to UTF-8. A byte-order mark names the encoding, and nothing is guessed without one.

use std::io::{self, Cursor, Read};

use anstream::adapter::StripBytes;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::diagnostic::Diagnostic;
use crate::mistaken;

pub(crate) type Bytes<'a> = Box<dyn Read + 'a>;

/// What a file is, and whether a terminal's codes are in it, shows this early.
const SNIFFED_BYTES: u64 = 1024;
const ESCAPE: u8 = 0x1b;
/// `jq --seq` puts one before each value.
const RECORD_SEPARATOR: u8 = 0x1e;

/// The first `count` bytes, and a reader that still yields them.
pub(crate) fn peek(mut bytes: Bytes<'_>, count: u64) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut start = Vec::new();
    bytes.by_ref().take(count).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

/// Refuses what is not text.
pub(crate) fn text<'a>(name: &str, bytes: Bytes<'a>) -> Result<Bytes<'a>, Diagnostic> {
    let unreadable = |error: io::Error| cannot_read(name, &error);
    let (magic, bytes) = peek(bytes, 8).map_err(unreadable)?;
    let utf8 = DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes);
    let (start, bytes) = peek(Box::new(utf8), SNIFFED_BYTES).map_err(unreadable)?;
    mistaken::check_is_text(name, &magic, &start)?;
    let breaks_at_return = start.contains(&b'\r') && !start.contains(&b'\n');
    if breaks_at_return || start.contains(&ESCAPE) || start.contains(&RECORD_SEPARATOR) {
        return Ok(Box::new(Stripped { bytes, codes: StripBytes::new(), breaks_at_return, last: 0 }));
    }
    Ok(bytes)
}

/// Text without colours and control characters, which neither YAML nor JSON allows.
struct Stripped<'a> {
    bytes: Bytes<'a>,
    codes: StripBytes,
    breaks_at_return: bool,
    last: u8,
}

impl Read for Stripped<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (count, mut kept) = (self.bytes.read(buffer)?, Vec::new());
            for line in buffer[..count].split_inclusive(|byte| *byte == b'\n') {
                for &byte in self.codes.strip_next(line).flatten() {
                    match (std::mem::replace(&mut self.last, byte), byte) {
                        (b'\r', b'\n') if self.breaks_at_return => {}
                        (_, b'\r') if self.breaks_at_return => kept.push(b'\n'),
                        _ => kept.push(byte),
                    }
                }
                // A code that is never closed would hide the rest of the file.
                if line.ends_with(b"\n") {
                    self.codes = StripBytes::new();
                }
            }
            if count == 0 || !kept.is_empty() {
                return kept.as_slice().read(buffer);
            }
        }
    }
}

pub(crate) fn cannot_read(name: &str, error: &io::Error) -> Diagnostic {
    match error.kind() {
        io::ErrorKind::NotFound if name == "-" => {
            Diagnostic::error("only -f takes - for standard input").hint("write /dev/stdin in its place")
        }
        io::ErrorKind::IsADirectory => Diagnostic::error(format!("cannot read {name}: it is a folder, and not a file")),
        io::ErrorKind::NotFound => Diagnostic::error(format!("cannot read {name}: there is no such file or folder")),
        _ => Diagnostic::error(format!("cannot read {name}: {error}")),
    }
}
