//! Parses one JSON value into a tree. Each step takes an offset and returns the offset after what it read.

use crate::batch::Mode;
use crate::diagnostic::Diagnostic;
use crate::limits::{self, MAX_CUT_DEPTH, MAX_DEPTH, MAX_OBJECT_VALUES};
use crate::mistaken;
use crate::object::ListType;
use crate::scan::{bytes_below, leading_spaces, repeated, word_at};
use crate::source::line_around;
use crate::tree::{KeyFilter, Kind, Span, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// The text ended, which is no fault if the file goes on.
    Incomplete,
    Expected(Token),
    TooDeep,
    TooManyValues,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Value,
    Key,
    Colon,
    MapGoesOn,
    ListGoesOn,
    Quote,
    Escape,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Stop {
    pub(super) cause: Cause,
    pub(super) at: usize,
}

impl Stop {
    pub(super) fn describe(self, text: &str) -> Diagnostic {
        let expected = match self.cause {
            Cause::Incomplete => {
                return Diagnostic::error("the file is cut off: it ends in the middle of its JSON")
                    .hint("export or copy it again");
            }
            Cause::TooDeep => return limits::too_deep(),
            Cause::TooManyValues => return limits::too_many_values(),
            Cause::Expected(Token::Value) => "a value",
            Cause::Expected(Token::Key) => "a key in double quotes",
            Cause::Expected(Token::Colon) => "\":\"",
            Cause::Expected(Token::MapGoesOn) => "\",\" or \"}\"",
            Cause::Expected(Token::ListGoesOn) => "\",\" or \"]\"",
            Cause::Expected(Token::Quote) => "a closing quote",
            Cause::Expected(Token::Escape) => "only valid escapes in this string",
        };
        let near = text.floor_char_boundary(self.at.saturating_sub(1))..text.floor_char_boundary(self.at + 2);
        mistaken::unrendered_template(&text[near])
            .map(|(_, template)| template)
            .or_else(|| mistaken::wrong_output(line_around(text, self.at)))
            .unwrap_or_else(|| {
                let invalid = Diagnostic::error(format!("invalid JSON: expected {expected}"));
                match text.as_bytes().get(self.at) {
                    Some(b'/' | b'#') => invalid.hint("JSON has no comments"),
                    _ if text[text.floor_char_boundary(self.at)..].starts_with(['\'', '\u{201c}', '\u{201d}']) => {
                        invalid.hint("JSON takes only plain double quotes")
                    }
                    Some(b'}' | b']') if text[..self.at].trim_end().ends_with(',') => {
                        invalid.hint("JSON allows no comma before a closing bracket")
                    }
                    _ => invalid,
                }
            })
    }
}

/// The entries of a list object on one side of its `items`.
pub(super) struct Shell {
    pub(super) list_type: ListType,
    /// It stopped after the bracket that opens `items`, and not after the closing brace.
    pub(super) at_items: bool,
    pub(super) end: usize,
}

pub(super) struct Parser<'a> {
    text: &'a str,
    tree: &'a mut Tree,
    mode: Mode,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str, tree: &'a mut Tree, mode: Mode) -> Parser<'a> {
        Parser { text, tree, mode }
    }

    pub(super) fn root(&mut self, at: usize, depth: usize) -> Result<usize, Stop> {
        self.value(Span::NO_KEY, at, depth)
    }

    /// Reads from a map's opening brace, or from the end of one of its values, up to `items` or the map's end.
    pub(super) fn shell(&mut self, at: usize, depth: usize) -> Result<Shell, Stop> {
        let mut list_type = ListType::default();
        let (mut goes_on, mut at) = match self.token(at)? {
            (b'{', at) => self.opening(at, b'}')?,
            _ => self.separator(at, b'}')?,
        };
        while goes_on {
            let (key, after_colon) = self.key(at)?;
            let (first, start) = self.token(after_colon)?;
            if first == b'[' && self.tree.text(self.text, key) == "items" {
                return Ok(Shell { list_type, at_items: true, end: start + 1 });
            }
            let node = self.tree.nodes.len();
            let end = self.value(key, start, depth + 1)?;
            let word = self.tree.word(self.text, node).map(str::to_owned);
            match self.tree.text(self.text, key) {
                "kind" => list_type.kind = word,
                "apiVersion" => list_type.api_version = word,
                "metadata" => {
                    let token = self.tree.child(self.text, node, "continue");
                    list_type.is_page = token.is_some_and(|token| self.tree.word(self.text, token).is_some());
                }
                _ => {}
            }
            (goes_on, at) = self.separator(end, b'}')?;
        }
        Ok(Shell { list_type, at_items: false, end: at })
    }

    #[inline(always)]
    fn value(&mut self, key: Span, at: usize, depth: usize) -> Result<usize, Stop> {
        match self.token(at)? {
            (b'"', at) => {
                let (text, end) = self.string(at)?;
                self.tree.push(key, Kind::String, text);
                Ok(end)
            }
            (b'{' | b'[', at) if depth >= MAX_DEPTH => self.cut(key, at),
            (b'{', at) => self.map(key, at, depth + 1),
            (b'[', at) => self.list(key, at, depth + 1),
            (_, at) => self.literal(key, at),
        }
    }

    #[cold]
    fn cut(&mut self, key: Span, at: usize) -> Result<usize, Stop> {
        if !self.mode.cuts() {
            return Err(Stop { cause: Cause::TooDeep, at });
        }
        self.tree.push_cut(key, at);
        self.skip(at, MAX_DEPTH)
    }

    fn map(&mut self, key: Span, at: usize, depth: usize) -> Result<usize, Stop> {
        let map = self.tree.push(key, Kind::Map, Span::new(at, at));
        let mut keys = KeyFilter::default();
        let (mut goes_on, mut at) = self.opening(at, b'}')?;
        while goes_on {
            let (key, start) = self.key(at)?;
            let end = if self.mode.as_objects && self.tree.is_managed_fields(self.text, map, key) {
                self.skip(start, depth)?
            } else {
                keys.add(self.tree.bytes(self.text, key));
                self.value(key, start, depth)?
            };
            (goes_on, at) = self.separator(end, b'}')?;
        }
        self.tree.close(map);
        if keys.may_repeat() {
            self.tree.hide_repeated_keys(self.text, map);
        }
        Ok(at)
    }

    fn list(&mut self, key: Span, at: usize, depth: usize) -> Result<usize, Stop> {
        let list = self.tree.push(key, Kind::List, Span::new(at, at));
        let (mut goes_on, mut at) = self.opening(at, b']')?;
        while goes_on {
            let end = self.value(Span::NO_KEY, at, depth)?;
            (goes_on, at) = self.separator(end, b']')?;
        }
        self.tree.close(list);
        Ok(at)
    }

    /// Steps over an opening bracket, and says whether anything is inside.
    #[inline(always)]
    fn opening(&self, at: usize, closing: u8) -> Result<(bool, usize), Stop> {
        let (next, at) = self.token(at + 1)?;
        Ok(if next == closing { (false, at + 1) } else { (true, at) })
    }

    /// Steps over a comma or the closing bracket, and says whether it was a comma.
    #[inline(always)]
    pub(super) fn separator(&self, at: usize, closing: u8) -> Result<(bool, usize), Stop> {
        match self.token(at)? {
            (_, at) if self.tree.nodes.len() > MAX_OBJECT_VALUES && !self.mode.is_answer => {
                Err(Stop { cause: Cause::TooManyValues, at })
            }
            (b',', at) => Ok((true, at + 1)),
            (next, at) if next == closing => Ok((false, at + 1)),
            (_, at) => Err(expected(if closing == b'}' { Token::MapGoesOn } else { Token::ListGoesOn }, at)),
        }
    }

    /// Reads a key and its colon.
    #[inline(always)]
    fn key(&mut self, at: usize) -> Result<(Span, usize), Stop> {
        let (key, end) = match self.token(at)? {
            (b'"', at) => self.string(at)?,
            (_, at) => return Err(expected(Token::Key, at)),
        };
        match self.token(end)? {
            (b':', at) => Ok((key, at + 1)),
            (_, at) => Err(expected(Token::Colon, at)),
        }
    }

    #[inline(always)]
    fn string(&mut self, quote: usize) -> Result<(Span, usize), Stop> {
        match self.next_special(quote + 1)? {
            (b'"', end) => Ok((Span::new(quote + 1, end), end + 1)),
            _ => self.escaped_string(quote),
        }
    }

    #[cold]
    fn escaped_string(&mut self, quote: usize) -> Result<(Span, usize), Stop> {
        let end = self.string_end(quote)?;
        match serde_json::from_str::<String>(&self.text[quote..end]) {
            Ok(text) => Ok((self.tree.decode(&text, Span::new(quote, end)), end)),
            // Go passes on half of a surrogate pair where it keeps JSON as it came, as in `managedFields`.
            Err(_) if self.mode.is_answer => Ok((Span::new(quote + 1, end - 1), end)),
            Err(_) => Err(expected(Token::Escape, quote)),
        }
    }

    #[inline]
    fn string_end(&self, quote: usize) -> Result<usize, Stop> {
        let mut at = quote + 1;
        loop {
            match self.next_special(at)? {
                (b'"', end) => return Ok(end + 1),
                (b'\\', backslash) => at = backslash + 2,
                (_, control) => return Err(expected(Token::Quote, control)),
            }
        }
    }

    /// Finds the next quote, backslash or control character, eight bytes at a time.
    #[inline(always)]
    fn next_special(&self, mut at: usize) -> Result<(u8, usize), Stop> {
        let bytes = self.text.as_bytes();
        while let Some(word) = word_at(bytes, at) {
            let found = bytes_below(word ^ repeated(b'"'), 1)
                | bytes_below(word ^ repeated(b'\\'), 1)
                | bytes_below(word, b' ');
            if found != 0 {
                let skipped = found.trailing_zeros() / 8;
                return Ok(((word >> (skipped * 8)) as u8, at + skipped as usize));
            }
            at += 8;
        }
        let special = (at..bytes.len()).find(|&at| matches!(bytes[at], b'"' | b'\\' | ..b' '));
        special.map(|at| (bytes[at], at)).ok_or(self.incomplete())
    }

    fn literal(&mut self, key: Span, start: usize) -> Result<usize, Stop> {
        let rest = &self.text.as_bytes()[start..];
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
        let length = rest.iter().position(|byte| !is_part(byte)).ok_or(self.incomplete())?;
        let kind = match &rest[..length] {
            b"true" => Kind::True,
            b"false" => Kind::False,
            b"null" => Kind::Null,
            other if is_number(other) => Kind::Number,
            // Likewise a number that no float can hold.
            [b'-' | b'0'..=b'9', ..] if self.mode.is_answer => Kind::String,
            _ => return Err(expected(Token::Value, start)),
        };
        self.tree.push(key, kind, Span::new(start, start + length));
        Ok(start + length)
    }

    /// Passes over a value. Of a list or map, only strings and brackets are looked at.
    fn skip(&mut self, at: usize, depth: usize) -> Result<usize, Stop> {
        let (first, mut at) = self.token(at)?;
        if !matches!(first, b'[' | b'{') {
            let end = self.value(Span::NO_KEY, at, depth)?;
            self.tree.nodes.pop();
            return Ok(end);
        }
        let (mut open, outermost) = (0_usize, at);
        loop {
            let (next, start) = self.token(at)?;
            at = start + 1;
            match next {
                b'"' => at = self.string_end(start)?,
                b'[' | b'{' if open >= MAX_CUT_DEPTH => return Err(Stop { cause: Cause::TooDeep, at: outermost }),
                b'[' | b'{' => open += 1,
                b']' | b'}' if open == 1 => return Ok(at),
                b']' | b'}' => open -= 1,
                _ => {}
            }
        }
    }

    /// The next byte that is not white space, and its offset.
    #[inline(always)]
    pub(super) fn token(&self, mut at: usize) -> Result<(u8, usize), Stop> {
        let bytes = self.text.as_bytes();
        loop {
            match *bytes.get(at).ok_or(self.incomplete())? {
                byte @ b'!'.. => return Ok((byte, at)),
                b' ' | b'\t' | b'\r' => at += 1,
                b'\n' => at += 1 + leading_spaces(bytes, at + 1),
                control => return Ok((control, at)),
            }
        }
    }

    #[inline(always)]
    fn incomplete(&self) -> Stop {
        Stop { cause: Cause::Incomplete, at: self.text.len() }
    }
}

pub(super) fn expected(token: Token, at: usize) -> Stop {
    Stop { cause: Cause::Expected(token), at }
}

fn is_number(text: &[u8]) -> bool {
    match text {
        [b'0'] => true,
        [b'1'..=b'9', rest @ ..] if rest.iter().all(u8::is_ascii_digit) => true,
        _ => serde_json::from_slice::<serde_json::Number>(text).is_ok(),
    }
}
