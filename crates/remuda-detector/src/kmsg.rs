//! The records of `/dev/kmsg`: `PREFIX,SEQUENCE,MICROSECONDS,FLAG[,more];TEXT`.

use std::borrow::Cow;
use std::fmt::Write;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelRecord<'a> {
    pub sequence: u64,
    /// Since boot.
    pub microseconds: u64,
    pub text: Cow<'a, str>,
}

impl KernelRecord<'_> {
    /// `None` for anything else, such as the `KEY=value` lines that follow a record.
    pub fn parse(line: &str) -> Option<KernelRecord<'_>> {
        let (head, text) = line.split_once(';')?;
        let mut numbers = head.split(',').map(|field| field.parse::<u64>().ok());
        let (_prefix, sequence, microseconds) = (numbers.next()??, numbers.next()??, numbers.next()??);
        Some(KernelRecord { sequence, microseconds, text: unescaped(text.trim()) })
    }
}

/// Undoes `\xNN` where that gives a printable character. A line break stays escaped, or `.*` would stop at it.
fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return Cow::Borrowed(text);
    }
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    while let Some(&first) = rest.first() {
        let digit = |at: usize| char::from(*rest.get(at)?).to_digit(16);
        let code = || Some((digit(2)? * 16 + digit(3)?) as u8).filter(|code| !code.is_ascii_control());
        let (byte, length) = rest.starts_with(b"\\x").then(code).flatten().map_or((first, 1), |code| (code, 4));
        bytes.push(byte);
        rest = &rest[length..];
    }
    let mut plain = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        plain += chunk.valid();
        chunk.invalid().iter().for_each(|byte| _ = write!(plain, "\\x{byte:02x}"));
    }
    Cow::Owned(plain)
}
