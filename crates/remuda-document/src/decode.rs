//! From the bytes of a file to UTF-8: gzip, byte-order marks and UTF-16.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::limits::{MAX_COMPRESSION_RATIO, MAX_DECOMPRESSED_BYTES, MAX_OBJECT_BYTES};

pub(crate) type Bytes<'a> = Box<dyn Read + 'a>;

/// The first `count` bytes, and a reader that still yields them.
pub(crate) fn peek(mut bytes: Bytes<'_>, count: u64) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut start = Vec::new();
    bytes.by_ref().take(count).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

/// Goes by the content, since pipes have no name and downloads lose theirs.
pub(crate) fn decompressed(bytes: Bytes<'_>) -> io::Result<Bytes<'_>> {
    let (start, bytes) = peek(bytes, 2)?;
    if start != [0x1f, 0x8b] {
        return Ok(bytes);
    }
    Ok(Box::new(BoundedGzip { decoder: MultiGzDecoder::new(bytes.take(u64::MAX)), produced: 0 }))
}

pub(crate) fn utf8(bytes: Bytes<'_>) -> io::Result<Bytes<'_>> {
    let (start, bytes) = peek(decompressed(bytes)?, 4)?;
    let encoding = match start[..] {
        [0xef, 0xbb, 0xbf, ..] => encoding_rs::UTF_8,
        [0xff, 0xfe, ..] | [1..=127, 0, 1..=127, 0] => encoding_rs::UTF_16LE,
        [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127] => encoding_rs::UTF_16BE,
        _ => return Ok(bytes),
    };
    Ok(Box::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).strip_bom(true).build(bytes)))
}

struct BoundedGzip<'a> {
    /// The `Take` never ends the input; its countdown tells how much has been consumed.
    decoder: MultiGzDecoder<io::Take<Bytes<'a>>>,
    produced: u64,
}

impl Read for BoundedGzip<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other("its gzip data is cut off"),
            _ => error,
        })?;
        self.produced += count as u64;
        let consumed = u64::MAX - self.decoder.get_ref().limit();
        if self.produced > MAX_DECOMPRESSED_BYTES {
            let gibibytes = MAX_DECOMPRESSED_BYTES >> 30;
            return Err(io::Error::other(format!("it expands to more than the limit of {gibibytes} GiB")));
        }
        if self.produced > consumed.saturating_mul(MAX_COMPRESSION_RATIO).max(MAX_OBJECT_BYTES as u64) {
            let message = format!("it expands to more than the limit of {MAX_COMPRESSION_RATIO} times its size");
            return Err(io::Error::other(message));
        }
        Ok(count)
    }
}
