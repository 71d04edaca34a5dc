//! The last few messages of a log, which patterns are matched against.

use std::collections::VecDeque;

use regex::Regex;
use remuda_model::Time;

/// The messages are kept joined, so a new one costs its own length. A pattern that ends in `\z` is matched
/// backwards from there and stops at the first byte that does not fit, so older messages cost nothing.
#[derive(Clone, Debug)]
pub(super) struct Window {
    size: usize,
    text: String,
    /// What comes before this in `text` has left the window.
    start: usize,
    /// Each message's length and time, oldest first.
    messages: VecDeque<(usize, Time)>,
}

impl Window {
    pub(super) fn new(size: usize) -> Window {
        Window { size, text: String::new(), start: 0, messages: VecDeque::new() }
    }

    pub(super) fn push(&mut self, message: &str, time: Time) {
        if !self.messages.is_empty() {
            self.text.push('\n');
        }
        self.text += message;
        self.messages.push_back((message.len(), time));
        if self.messages.len() > self.size {
            self.start += self.messages.pop_front().map_or(0, |(length, _)| length + 1);
        }
        if self.start > self.text.len() / 2 {
            self.text.drain(..std::mem::take(&mut self.start));
        }
    }

    /// The whole of the messages that the match touches, and the time of the first.
    pub(super) fn find(&self, pattern: &Regex) -> Option<(&str, Time)> {
        let text = &self.text[self.start..];
        let found = pattern.find(text)?;
        let mut spans = self.messages.iter().scan(0, |next, &(length, time)| {
            let start = std::mem::replace(next, *next + length + 1);
            Some((start, start + length, time))
        });
        // A match that starts at a line break leaves the message before it untouched.
        let (start, end, time) = spans.find(|(_, end, _)| *end > found.start() || *end == text.len())?;
        let end = if end < found.end() { spans.find(|(_, end, _)| *end >= found.end())?.1 } else { end };
        Some((&text[start..end], time))
    }
}
