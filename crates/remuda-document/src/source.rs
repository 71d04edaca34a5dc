//! A stretch of a file's text, and the lines and columns of its offsets.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::place::{Location, Place};

/// How much of a long line is kept on each side of a place.
const CONTEXT_BYTES: usize = 100;
const LINE_INDEX_STRIDE: usize = 4096;

/// Where a stretch of text starts. Both numbers count from 1.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(crate) file: Arc<String>,
    pub(crate) line: usize,
    pub(crate) column: usize,
}

impl Origin {
    pub(crate) fn start_of(file: &str) -> Origin {
        Origin { file: Arc::new(file.to_owned()), line: 1, column: 1 }
    }

    /// The place of `offset` in text that starts here.
    pub(crate) fn place_in(&self, text: &str, offset: usize) -> Option<Place> {
        let start = text.floor_char_boundary(offset.saturating_sub(2 * CONTEXT_BYTES));
        let end = text.floor_char_boundary(offset + 2 * CONTEXT_BYTES);
        let nearby = Source::new(text[start..end].to_owned(), Some(self.after(&text[..start])));
        nearby.place(offset - start..offset - start + 1)
    }

    /// Where text that starts here ends.
    pub(crate) fn after(&self, text: &str) -> Origin {
        let line = self.line + count_breaks(text.as_bytes());
        Origin { file: self.file.clone(), line, column: column_after(text, self.column) }
    }
}

/// Splits off the text before `end`, and moves `origin` past it.
pub(crate) fn take_front(text: &mut String, origin: &mut Origin, end: usize) -> Source {
    let rest = text.split_off(end);
    let front = std::mem::replace(text, rest);
    let next = origin.after(&front);
    Source::new(front, Some(std::mem::replace(origin, next)))
}

#[derive(Debug, Default)]
pub(crate) struct Source {
    pub(crate) text: String,
    pub(crate) origin: Option<Origin>,
    /// The line breaks before each multiple of the stride.
    line_index: OnceLock<Vec<u32>>,
    /// The column at each multiple of the stride, since minified JSON is one long line.
    column_index: OnceLock<Vec<usize>>,
}

impl Source {
    pub(crate) fn new(text: String, origin: Option<Origin>) -> Source {
        Source { text, origin, line_index: OnceLock::new(), column_index: OnceLock::new() }
    }

    pub(crate) fn location(&self, offset: usize) -> Location {
        match &self.origin {
            Some(origin) => Location::new(origin.file.clone(), origin.line + self.breaks_before(offset)),
            None => Location::default(),
        }
    }

    pub(crate) fn origin_at(&self, offset: usize) -> Option<Origin> {
        let origin = self.origin.as_ref()?;
        let line = origin.line + self.breaks_before(offset);
        Some(Origin { file: origin.file.clone(), line, column: self.column_at(offset, origin.column) })
    }

    fn column_at(&self, offset: usize, first_column: usize) -> usize {
        let start = |block: usize| self.text.floor_char_boundary(block * LINE_INDEX_STRIDE);
        let block = offset / LINE_INDEX_STRIDE;
        let (before, within) = (block.checked_sub(1), &self.text[start(block)..offset]);
        let Some(before) = before.filter(|_| !within.contains('\n')) else { return column_after(within, first_column) };
        let index = self.column_index.get_or_init(|| {
            let at_end = |column: &mut usize, block| {
                *column = column_after(&self.text[start(block)..start(block + 1)], *column);
                Some(*column)
            };
            (0..self.text.len() / LINE_INDEX_STRIDE).scan(first_column, at_end).collect()
        });
        column_after(within, index[before])
    }

    pub(crate) fn place(&self, range: Range<usize>) -> Option<Place> {
        let start = self.text.floor_char_boundary(range.start);
        let shown = self.context(start..start);
        let end = self.text.floor_char_boundary(range.end).clamp(start, shown.end);
        let is_clipped = |beyond: Option<&u8>| beyond.is_some_and(|byte| !matches!(byte, b'\n' | b'\r'));
        let ellipsis = |clipped| if clipped { "..." } else { "" };
        let opening = ellipsis(is_clipped(self.text.as_bytes()[..shown.start].last()));
        let closing = ellipsis(is_clipped(self.text.as_bytes().get(shown.end)));
        let marked = opening.len() + start - shown.start;
        let excerpt = [opening, &self.text[shown], closing].concat();
        Some(Place::new(self.origin_at(start)?, excerpt, marked..marked + end - start))
    }

    /// Widens a range to whole lines, or to a readable part of huge ones.
    pub(crate) fn context(&self, range: Range<usize>) -> Range<usize> {
        let bytes = self.text.as_bytes();
        let floor = self.text.floor_char_boundary(range.start.saturating_sub(CONTEXT_BYTES));
        let ceiling = self.text.floor_char_boundary(range.end + CONTEXT_BYTES);
        let start = memchr::memrchr(b'\n', &bytes[floor..range.start]).map_or(floor, |at| floor + at + 1);
        let end = memchr::memchr2(b'\n', b'\r', &bytes[range.end..ceiling]).map_or(ceiling, |at| range.end + at);
        start..end
    }

    fn breaks_before(&self, offset: usize) -> usize {
        let bytes = self.text.as_bytes();
        let block = offset / LINE_INDEX_STRIDE;
        let within = count_breaks(&bytes[block * LINE_INDEX_STRIDE..offset]);
        if block == 0 {
            return within;
        }
        let index = self.line_index.get_or_init(|| {
            let running_total = |total: &mut u32, block| {
                *total += count_breaks(block) as u32;
                Some(*total)
            };
            bytes.chunks(LINE_INDEX_STRIDE).scan(0, running_total).collect()
        });
        index[block - 1] as usize + within
    }
}

/// The line that `offset` is in, without its break.
pub(crate) fn line_around(text: &str, offset: usize) -> &str {
    let (before, after) = text.as_bytes().split_at(offset);
    let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
    &text[start..offset + memchr::memchr(b'\n', after).unwrap_or(after.len())]
}

fn count_breaks(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

/// The column that follows `text`, which starts at `first_column`.
fn column_after(text: &str, first_column: usize) -> usize {
    match memchr::memrchr(b'\n', text.as_bytes()) {
        Some(at) => 1 + text[at + 1..].chars().count(),
        None => first_column + text.chars().count(),
    }
}
