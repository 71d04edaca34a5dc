//! One file in systemd's Journal File Format, read in the order in which it was written.
//!
//! A chain of arrays lists its entries. An entry lists data objects, each a `FIELD=value` that entries share. The file
//! is read and not mapped, so that it does not count as the agent's memory and may shrink without harm.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use remuda_model::Time;

use crate::logs::lines::append;
use crate::logs::tail::open_at_once;

const SIGNATURE: &[u8] = b"LPKSHHRH";
/// Offsets in the header.
const FEATURES: usize = 12;
const STATE: usize = 16;
const FILE_ID: usize = 24;
const ENTRY_COUNT: usize = 152;
const FIRST_ARRAY: usize = 176;
const HEADER_SIZE: usize = 208;

const ARCHIVED: u8 = 2;
/// Offsets take 32 bits. The lower features concern hashes and compression.
const COMPACT: u64 = 16;

/// The types of object.
const DATA: u8 = 1;
const ENTRY: u8 = 3;
const ENTRY_ARRAY: u8 = 6;
/// How a data object is compressed.
const LZ4: u8 = 2;
const ZSTD: u8 = 4;

const LARGEST_OBJECT: u64 = 4 << 20;
const MESSAGE: &[u8] = b"MESSAGE=";
const REMEMBERED_FIELDS: usize = 509;

pub(super) type FileId = [u8; 16];

pub(super) struct JournalFile {
    pub(super) id: FileId,
    /// The next message, with its time in microseconds.
    pub(super) ahead: Option<(u64, Vec<u8>)>,
    /// It is archived, and all of it was read.
    pub(super) is_finished: bool,
    /// Why an entry was passed over. It may have told of a fault.
    pub(super) loss: Option<String>,
    path: PathBuf,
    file: File,
    is_compact: bool,
    /// `SYSLOG_IDENTIFIER=name`, and where that is once it has been seen.
    identifier: Vec<u8>,
    identifier_offset: Option<u64>,
    /// The offsets of some data objects that are neither that nor a message.
    other_fields: Vec<u64>,
    /// The offset of each array so far, and how many entries it has room for.
    arrays: Vec<(u64, u64)>,
    next: u64,
    count: u64,
}

impl JournalFile {
    /// Starts at the first entry from `since` on.
    pub(super) fn open(path: &Path, identifier: &str, since: Time) -> io::Result<JournalFile> {
        let mut journal = JournalFile {
            id: FileId::default(),
            ahead: None,
            is_finished: false,
            loss: None,
            path: path.to_owned(),
            file: open_at_once(path)?,
            is_compact: false,
            identifier: format!("SYSLOG_IDENTIFIER={identifier}").into(),
            identifier_offset: None,
            other_fields: vec![0; REMEMBERED_FIELDS],
            arrays: Vec::new(),
            next: 0,
            count: 0,
        };
        let header = journal.header()?;
        journal.id.copy_from_slice(&header[FILE_ID..FILE_ID + 16]);
        journal.is_compact = number(&header[FEATURES..FEATURES + 4]) & COMPACT != 0;
        journal.count = word(&header, ENTRY_COUNT);
        let (since, mut end) = (u64::try_from(since.0).unwrap_or(0).saturating_mul(1000), journal.count);
        while journal.next < end {
            let middle = journal.next.midpoint(end);
            match journal.entry(middle) {
                Ok(Some(entry)) if word(&entry, 24) < since => journal.next = middle + 1,
                _ => end = middle,
            }
        }
        journal.is_finished = header[STATE] == ARCHIVED && journal.next == journal.count;
        Ok(journal)
    }

    /// Fills `ahead`, if the file has another of the program's messages. A damaged entry is passed over.
    pub(super) fn look_ahead(&mut self) -> io::Result<()> {
        while self.ahead.is_none() && !self.is_finished {
            if self.next >= self.count {
                let header = self.header()?;
                self.count = word(&header, ENTRY_COUNT);
                if self.next >= self.count {
                    self.is_finished = header[STATE] == ARCHIVED;
                    break;
                }
            }
            // journald counts an entry and lists it in two steps.
            let Some(offset) = self.entry_offset(self.next)? else { break };
            self.next += 1;
            match self.object(offset, ENTRY, 64).and_then(|entry| self.message(&entry)) {
                Ok(message) => self.ahead = message,
                Err(error) => self.loss = Some(error.to_string()),
            }
        }
        Ok(())
    }

    fn header(&self) -> io::Result<[u8; HEADER_SIZE]> {
        match self.bytes::<HEADER_SIZE>(0) {
            Ok(header) if !header.starts_with(SIGNATURE) => Err(self.fault("is not a journal file")),
            Ok(header) if number(&header[FEATURES..FEATURES + 4]) >= 2 * COMPACT => {
                Err(self.fault("has a newer format"))
            }
            outcome => outcome,
        }
    }

    fn entry(&mut self, index: u64) -> io::Result<Option<Vec<u8>>> {
        self.entry_offset(index)?.map(|offset| self.object(offset, ENTRY, 64)).transpose()
    }

    fn entry_offset(&mut self, mut index: u64) -> io::Result<Option<u64>> {
        let width = if self.is_compact { 4 } else { 8 };
        for at in 0.. {
            if at == self.arrays.len() && !self.find_next_array(width)? {
                break;
            }
            let (array, room) = self.arrays[at];
            if index < room {
                let place = array.saturating_add(24 + index * width);
                let offset =
                    if self.is_compact { number(&self.bytes::<4>(place)?) } else { number(&self.bytes::<8>(place)?) };
                return Ok((offset != 0).then_some(offset));
            }
            index -= room;
        }
        Ok(None)
    }

    fn find_next_array(&mut self, width: u64) -> io::Result<bool> {
        let last = self.arrays.last().map(|(offset, _)| *offset);
        let offset = number(&self.bytes::<8>(last.map_or(FIRST_ARRAY as u64, |last| last + 16))?);
        if offset == 0 {
            return Ok(false);
        }
        let head = self.bytes::<16>(offset)?;
        // The file only grows, so a link that points back would be a loop.
        if head[0] != ENTRY_ARRAY || last.is_some_and(|last| offset <= last) {
            return Err(self.fault("is damaged"));
        }
        self.arrays.push((offset, word(&head, 8).saturating_sub(24) / width));
        Ok(true)
    }

    /// `None` for another program's entry.
    fn message(&mut self, entry: &[u8]) -> io::Result<Option<(u64, Vec<u8>)>> {
        let (stride, width) = if self.is_compact { (4, 4) } else { (16, 8) };
        let offsets = entry[64..].chunks_exact(stride).map(|item| number(&item[..width]));
        let is_ours = |known: Option<u64>| offsets.clone().any(|offset| Some(offset) == known);
        if self.identifier_offset.is_some() && !is_ours(self.identifier_offset) {
            return Ok(None);
        }
        let (mut message, mut failure) = (None, None);
        for offset in offsets.clone() {
            let slot = (offset % REMEMBERED_FIELDS as u64) as usize;
            if self.other_fields[slot] == offset || self.identifier_offset == Some(offset) {
                continue;
            }
            match self.field(offset) {
                Ok(field) if field.starts_with(MESSAGE) => append(message.insert(Vec::new()), &field[MESSAGE.len()..]),
                Ok(field) if field == self.identifier => self.identifier_offset = Some(offset),
                Ok(_) => self.other_fields[slot] = offset,
                Err(error) => failure = Some(error),
            }
        }
        match (message, failure) {
            _ if !is_ours(self.identifier_offset) => Ok(None),
            (None, Some(error)) => Err(error),
            (message, _) => Ok(message.map(|message| (word(entry, 24), message))),
        }
    }

    fn field(&self, offset: u64) -> io::Result<Vec<u8>> {
        let start = if self.is_compact { 72 } else { 64 };
        let mut object = self.object(offset, DATA, start as u64)?;
        let (compression, payload) = (object[1], object.split_off(start));
        let plain = match compression {
            0 => Some(payload),
            LZ4 => payload
                .split_at_checked(8)
                .filter(|(size, _)| number(size) <= LARGEST_OBJECT)
                .and_then(|(size, block)| lz4_flex::block::decompress(block, number(size) as usize).ok()),
            ZSTD => ruzstd::decoding::StreamingDecoder::new(&payload[..]).ok().and_then(|decoder| {
                let mut plain = Vec::new();
                decoder.take(LARGEST_OBJECT).read_to_end(&mut plain).ok().map(|_| plain)
            }),
            _ => return Err(self.fault("has a long message that is compressed with neither zstd nor LZ4")),
        };
        plain.ok_or_else(|| self.fault("is damaged"))
    }

    fn object(&self, offset: u64, kind: u8, least: u64) -> io::Result<Vec<u8>> {
        let head = self.bytes::<16>(offset)?;
        let size = word(&head, 8);
        if head[0] != kind || !(least..=LARGEST_OBJECT).contains(&size) {
            return Err(self.fault("has an entry that is damaged or too large"));
        }
        let mut object = vec![0; size as usize];
        self.fill(&mut object, offset).map(|()| object)
    }

    fn bytes<const N: usize>(&self, offset: u64) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes, offset).map(|()| bytes)
    }

    fn fill(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        self.file.read_exact_at(bytes, offset).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => self.fault("is cut short"),
            _ => self.fault(&format!("fails: {error}")),
        })
    }

    fn fault(&self, what: &str) -> io::Error {
        io::Error::other(format!("{} {what}", self.path.display()))
    }
}

/// Little-endian.
fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

fn word(bytes: &[u8], at: usize) -> u64 {
    number(&bytes[at..at + 8])
}
