//! From the bytes of a file to plain UTF-8: byte-order marks, UTF-16, old line ends and a terminal's colours.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::diagnostic::Diagnostic;
use crate::window::cannot_read;

pub(crate) type Bytes<'a> = Box<dyn Read + 'a>;

/// What a file is, and whether it needs tidying, shows this early.
const SNIFFED_BYTES: u64 = 1024;
const ESCAPE: u8 = 0x1b;
/// `jq --seq` puts one before each value.
const RECORD_SEPARATOR: u8 = 0x1e;
/// A byte-order mark that was read as Windows-1252 and saved again.
const GARBLED_MARK: &[u8] = "\u{ef}\u{bb}\u{bf}".as_bytes();

const UNPACK: &str = "unpack it first; only gzip and tar are read as they are";
const SAVE_AGAIN: &str = "save it as UTF-8";
/// Each with how it starts, and what to do about it.
const OTHER_FORMATS: [(&[u8], &str, &str); 7] = [
    (b"PK\x03\x04", "a zip archive", UNPACK),
    (b"BZh9", "compressed with bzip2", UNPACK),
    (b"\xfd7zXZ", "compressed with xz", UNPACK),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK),
    (b"\xff\xfe\0\0", "in UTF-32", SAVE_AGAIN),
    (b"\0\0\xfe\xff", "in UTF-32", SAVE_AGAIN),
    (b"k8s\0", "in Kubernetes' protobuf", "export it again with -o yaml or -o json"),
];
pub(crate) const MIXED_ENCODINGS: &str = "if PowerShell's >> added to this file, part of it is in UTF-16";

/// The first `count` bytes, and a reader that still yields them.
pub(crate) fn peek(mut bytes: Bytes<'_>, count: u64) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut start = Vec::new();
    bytes.by_ref().take(count).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

/// Refuses what is not text.
pub(crate) fn text<'a>(name: &str, bytes: Bytes<'a>) -> Result<Bytes<'a>, Diagnostic> {
    let unreadable = |error: io::Error| cannot_read(name, &error);
    let (start, bytes) = peek(bytes, 8).map_err(unreadable)?;
    if let Some((_, format, hint)) = OTHER_FORMATS.iter().find(|(magic, ..)| start.starts_with(magic)) {
        return Err(Diagnostic::error(format!("cannot read {name}: it is {format}")).hint(*hint));
    }
    let (start, mut bytes) = peek(utf8(&start, bytes), SNIFFED_BYTES).map_err(unreadable)?;
    if let Some(zero) = memchr::memchr(0, &start) {
        let binary = Diagnostic::error(format!("{name} is a binary file, not text"));
        let is_text_so_far = start[..zero].is_ascii() && start[..zero].contains(&b'\n');
        return Err(if is_text_so_far { binary.hint(MIXED_ENCODINGS) } else { binary });
    }
    if start.starts_with(GARBLED_MARK) {
        bytes.read_exact(&mut [0; GARBLED_MARK.len()]).map_err(unreadable)?;
    }
    let breaks_at_return = start.contains(&b'\r') && !start.contains(&b'\n');
    if breaks_at_return || start.contains(&ESCAPE) || start.contains(&RECORD_SEPARATOR) {
        return Ok(Box::new(Tidied { bytes: BufReader::new(bytes), breaks_at_return }));
    }
    Ok(bytes)
}

fn utf8<'a>(start: &[u8], bytes: Bytes<'a>) -> Bytes<'a> {
    let encoding = match start {
        [0xef, 0xbb, 0xbf, ..] => encoding_rs::UTF_8,
        [0xff, 0xfe, ..] | [1..=127, 0, 1..=127, 0, ..] => encoding_rs::UTF_16LE,
        [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, ..] => encoding_rs::UTF_16BE,
        _ => return bytes,
    };
    Box::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).strip_bom(true).build(bytes))
}

/// Leaves out a terminal's control sequences and record separators. Neither YAML nor JSON allows them, so nothing is lost.
struct Tidied<'a> {
    bytes: BufReader<Bytes<'a>>,
    breaks_at_return: bool,
}

impl Tidied<'_> {
    fn next_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        let byte = self.bytes.fill_buf()?.first().copied().filter(|byte| is_wanted(*byte));
        self.bytes.consume(usize::from(byte.is_some()));
        Ok(byte)
    }

    fn next_kept(&mut self) -> io::Result<Option<u8>> {
        loop {
            match self.next_if(|_| true)? {
                Some(RECORD_SEPARATOR) => {}
                Some(ESCAPE) if self.next_if(|byte| byte == b'[')?.is_some() => {
                    while self.next_if(|byte| (b'0'..=b'?').contains(&byte))?.is_some() {}
                    self.next_if(|byte| byte.is_ascii_alphabetic())?;
                }
                Some(b'\r') if self.breaks_at_return => return self.next_if(|byte| byte == b'\n').map(|_| Some(b'\n')),
                other => return Ok(other),
            }
        }
    }
}

impl Read for Tidied<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        for (count, slot) in buffer.iter_mut().enumerate() {
            match self.next_kept()? {
                Some(byte) => *slot = byte,
                None => return Ok(count),
            }
        }
        Ok(buffer.len())
    }
}
