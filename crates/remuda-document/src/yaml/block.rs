//! A short cut for the block YAML that kubectl writes, which the complete parser reads 16 times more slowly.
//!
//! It knows indentation and one-line scalars, and asks the complete parser about any other scalar. At anything else,
//! valid or not, it returns `None` and the complete parser starts over. So it never words an error.

use super::events;
use super::split::starts_with_token;
use crate::batch::Mode;
use crate::limits::{MAX_DEPTH, MAX_OBJECT_VALUES};
use crate::scalar;
use crate::scan::{bytes_below, leading_spaces, repeated, word_at};
use crate::tree::{KeyFilter, Kind, Span, Tree};

/// YAML allows 1024 characters.
const MAX_KEY_BYTES: usize = 1000;
const TYPICAL_LINE_BYTES: usize = 24;

pub(crate) fn parse(text: &str, mode: Mode) -> Option<Tree> {
    let mut parser = Parser { text, mode, tree: Tree::default(), at: 0, column: None };
    parser.tree.nodes.reserve(text.len() / TYPICAL_LINE_BYTES);
    parser.go_to_content(0)?;
    while parser.at < text.len() {
        if parser.column.is_some() {
            parser.collection(Span::NO_KEY, 1)?;
            parser.column.is_none().then_some(())?;
        } else {
            parser.go_to_content(parser.line_break(parser.at + "---".len())?)?;
        }
    }
    Some(parser.tree)
}

struct Parser<'a> {
    text: &'a str,
    mode: Mode,
    tree: Tree,
    /// The next thing to read, and its column from 0, which is `None` at the end of a document.
    at: usize,
    column: Option<usize>,
}

impl Parser<'_> {
    fn collection(&mut self, key: Span, depth: usize) -> Option<()> {
        if self.is_at_dash() { self.sequence(key, depth) } else { self.mapping(key, self.key()?, depth) }
    }

    fn sequence(&mut self, key: Span, depth: usize) -> Option<()> {
        let (list, column) = (self.open(key, Kind::List, depth)?, self.column?);
        while self.column == Some(column) && self.is_at_dash() {
            let dash = self.at;
            self.at += 1 + leading_spaces(self.text.as_bytes(), dash + 1);
            self.column = Some(column + self.at - dash);
            match self.key() {
                Some(first) => self.mapping(Span::NO_KEY, first, depth + 1)?,
                None => self.scalar(Span::NO_KEY, dash, column)?,
            }
        }
        self.tree.close(list);
        Some(())
    }

    fn mapping(&mut self, key: Span, first: (Span, usize), depth: usize) -> Option<()> {
        let (map, column) = (self.open(key, Kind::Map, depth)?, self.column?);
        let mut keys = KeyFilter::default();
        let (mut key, mut after_colon) = first;
        loop {
            keys.add(self.tree.bytes(self.text, key));
            if self.mode.as_objects && self.tree.is_managed_fields(self.text, map, key) {
                self.skip_sequence(after_colon, column)?;
            } else {
                self.value(key, after_colon, depth)?;
            }
            if self.column != Some(column) {
                break;
            }
            (key, after_colon) = self.key()?;
        }
        self.tree.close(map);
        // At the top, a repeated key may be a second object.
        let repeats = keys.may_repeat() && !self.tree.hide_repeated_keys(self.text, map).is_empty();
        (!repeats || depth > 1).then_some(())
    }

    fn open(&mut self, key: Span, kind: Kind, depth: usize) -> Option<usize> {
        (depth < MAX_DEPTH).then(|| self.tree.push(key, kind, Span::new(self.at, self.at)))
    }

    fn value(&mut self, key: Span, after_colon: usize, depth: usize) -> Option<()> {
        let (entry, column) = (self.at, self.column?);
        let Some(next_line) = self.line_break(after_colon) else {
            self.at = after_colon + leading_spaces(self.text.as_bytes(), after_colon);
            return self.scalar(key, entry, column);
        };
        self.go_to_content(next_line)?;
        if self.column > Some(column) || self.column == Some(column) && self.is_at_dash() {
            return self.collection(key, depth + 1);
        }
        self.tree.push(key, Kind::Null, Span::new(after_colon, after_colon));
        Some(())
    }

    fn skip_sequence(&mut self, after_colon: usize, column: usize) -> Option<()> {
        self.go_to_content(self.line_break(after_colon)?)?;
        while self.column > Some(column) || self.column == Some(column) && self.is_at_dash() {
            self.go_to_content(self.next_line(self.at))?;
        }
        Some(())
    }

    /// Reads the value of the entry or item that starts at offset `entry`, in `column`.
    fn scalar(&mut self, key: Span, entry: usize, column: usize) -> Option<()> {
        if let Some((kind, text, end)) = self.simple_scalar()
            && let Some(next_line) = self.line_break(end)
            && self.go_to_content(next_line).is_some()
            && self.column <= Some(column)
        {
            self.tree.push(key, kind, text);
            return Some(());
        }
        let end = self.end_of_entry(entry, column);
        let (kind, text) = events::lone_scalar(self.text, entry..end, column, &mut self.tree)?;
        self.tree.push(key, kind, text);
        self.go_to_content(end)
    }

    fn end_of_entry(&self, entry: usize, column: usize) -> usize {
        let mut end = self.next_line(entry);
        while end < self.text.len()
            && (leading_spaces(self.text.as_bytes(), end) > column || self.line_break(end).is_some())
        {
            end = self.next_line(end);
        }
        end
    }

    fn simple_scalar(&self) -> Option<(Kind, Span, usize)> {
        let at = self.at;
        match &self.text.as_bytes()[at..] {
            [b'{', b'}', ..] => Some((Kind::Map, Span::new(at, at), at + 2)),
            [b'[', b']', ..] => Some((Kind::List, Span::new(at, at), at + 2)),
            [b'"' | b'\'', ..] => self.quoted().map(|(text, end)| (Kind::String, text, end)),
            _ => self.plain().map(|(text, end)| (scalar::resolve(&self.text[text.range()]), text, end)),
        }
    }

    /// A key, and the offset after its colon.
    fn key(&self) -> Option<(Span, usize)> {
        let bytes = self.text.as_bytes();
        let (key, end) = if matches!(bytes.get(self.at)?, b'"' | b'\'') { self.quoted()? } else { self.plain()? };
        (matches!(bytes[end..], [b':', b' ' | b'\r' | b'\n', ..]) && end - self.at < MAX_KEY_BYTES)
            .then_some((key, end + 1))
    }

    fn quoted(&self) -> Option<(Span, usize)> {
        let (&quote, rest) = self.text.as_bytes()[self.at..].split_first()?;
        let length = rest.iter().position(|&byte| byte == quote || byte == b'\\' || !(b' '..=b'~').contains(&byte))?;
        (rest[length] == quote).then(|| (Span::new(self.at + 1, self.at + 1 + length), self.at + length + 2))
    }

    /// Unquoted text, up to a key's colon, a `#`, or a byte that is not printable ASCII.
    fn plain(&self) -> Option<(Span, usize)> {
        let bytes = self.text.as_bytes();
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'/' | b'_');
        bytes[self.at..].iter().find(|byte| !matches!(byte, b'-' | b'.')).filter(|byte| is_word(byte))?;
        let mut end = next_special(bytes, self.at);
        while matches!(bytes[end..], [b':', b'!'..=b'~', ..]) {
            end = next_special(bytes, end + 1);
        }
        (bytes[end - 1] != b' ').then(|| (Span::new(self.at, end), end))
    }

    fn is_at_dash(&self) -> bool {
        starts_with_token(&self.text[self.at..], "-")
    }

    /// The start of the next line, if only spaces are left on this one.
    fn line_break(&self, at: usize) -> Option<usize> {
        let at = at + leading_spaces(self.text.as_bytes(), at);
        match self.text.as_bytes()[at..] {
            [] => Some(at),
            [b'\n', ..] => Some(at + 1),
            [b'\r', b'\n', ..] => Some(at + 2),
            _ => None,
        }
    }

    fn next_line(&self, at: usize) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[at..]).map_or(self.text.len(), |length| at + length + 1)
    }

    /// From the start of a line, passes over blank lines and comments.
    fn go_to_content(&mut self, mut line: usize) -> Option<()> {
        loop {
            let column = leading_spaces(self.text.as_bytes(), line);
            self.at = line + column;
            self.column = match self.text.as_bytes().get(self.at) {
                None => None,
                Some(b'#' | b'\r' | b'\n') => {
                    line = self.next_line(self.at);
                    // A carriage return on its own ends a line too.
                    (!self.text[self.at..line].trim_ascii_end().contains('\r')).then_some(())?;
                    continue;
                }
                Some(b'-') if column == 0 && starts_with_token(&self.text[line..], "---") => None,
                Some(_) => Some(column),
            };
            return (self.tree.nodes.len() < MAX_OBJECT_VALUES).then_some(());
        }
    }
}

#[inline]
fn next_special(bytes: &[u8], mut at: usize) -> usize {
    while let Some(word) = word_at(bytes, at) {
        let found = bytes_below(word ^ repeated(b':'), 1)
            | bytes_below(word ^ repeated(b'#'), 1)
            | bytes_below(word, b' ')
            | word & repeated(0x80);
        if found != 0 {
            return at + (found.trailing_zeros() / 8) as usize;
        }
        at += 8;
    }
    (at..bytes.len()).find(|&at| matches!(bytes[at], b':' | b'#' | ..b' ' | 0x80..)).unwrap_or(bytes.len())
}
