//! Gzip, within limits.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use flate2::read::MultiGzDecoder;

use crate::decode::{Bytes, peek};
use crate::limits::{MAX_COMPRESSION_RATIO, MAX_DECOMPRESSED_BYTES, MAX_OBJECT_BYTES};

/// A server may compress a file that is compressed already.
const MAX_LAYERS: usize = 3;

/// How much of one file has been read, and what all the gzip streams in it have made of that.
#[derive(Clone, Default)]
pub(crate) struct Expansion {
    consumed: Rc<Cell<u64>>,
    produced: Rc<Cell<u64>>,
}

impl Expansion {
    /// The content of the whole file.
    pub(crate) fn of_file<'a>(&self, file: impl Read + 'a) -> io::Result<Bytes<'a>> {
        self.of_part(Box::new(Counted { file, consumed: self.consumed.clone() }))
    }

    /// The content of an archive's entry. Goes by the bytes, since pipes have no name and downloads lose theirs.
    pub(crate) fn of_part<'a>(&self, mut bytes: Bytes<'a>) -> io::Result<Bytes<'a>> {
        for _ in 0..MAX_LAYERS {
            let (start, whole) = peek(bytes, 2)?;
            if start != [0x1f, 0x8b] {
                return Ok(whole);
            }
            bytes = Box::new(Bounded { decoder: MultiGzDecoder::new(whole), expansion: self.clone() });
        }
        Ok(bytes)
    }

    fn add(&self, count: usize) -> io::Result<()> {
        let produced = self.produced.get() + count as u64;
        self.produced.set(produced);
        let limit = if produced > MAX_DECOMPRESSED_BYTES {
            format!("{} GiB", MAX_DECOMPRESSED_BYTES >> 30)
        } else if produced > self.consumed.get().saturating_mul(MAX_COMPRESSION_RATIO).max(MAX_OBJECT_BYTES as u64) {
            format!("{MAX_COMPRESSION_RATIO} times its size")
        } else {
            return Ok(());
        };
        Err(io::Error::other(format!("its gzip data expands to more than the limit of {limit}")))
    }
}

struct Counted<R> {
    file: R,
    consumed: Rc<Cell<u64>>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.consumed.set(self.consumed.get() + count as u64);
        Ok(count)
    }
}

struct Bounded<'a> {
    decoder: MultiGzDecoder<Bytes<'a>>,
    expansion: Expansion,
}

impl Read for Bounded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other("its gzip data is cut off"),
            io::ErrorKind::InvalidInput => io::Error::other(format!("its gzip data is damaged: {error}")),
            _ => error,
        })?;
        self.expansion.add(count).map(|()| count)
    }
}
