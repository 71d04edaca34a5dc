//! A cursor into a document.

use std::fmt::{self, Write};

use crate::document::{Document, Tape};
use crate::fingerprint;
use crate::place::{Location, Place};
use crate::scalar::{self, Number};
use crate::tree::{Children, Kind, Node, Span};

/// Each takes a search of its map.
const REPEATS_COMPARED: usize = 16;

/// A value in a document, or the absence of one. Absent and `null` read alike, so lookups chain.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    tape: &'a Tape,
    root: u32,
    /// The value's node; for an absent value, that of its nearest existing parent.
    index: u32,
    /// `None` when absent.
    kind: Option<Kind>,
}

impl<'a> Value<'a> {
    pub(crate) fn root(tape: &'a Tape, index: usize) -> Value<'a> {
        Value { tape, root: index as u32, index: index as u32, kind: Some(tape.tree.nodes[index].kind) }
    }

    /// The same value, with paths that start at it.
    pub(crate) fn as_root(self) -> Value<'a> {
        Value { root: self.index, ..self }
    }

    /// The value under `key`; absent if there is none, or this is not a map.
    #[inline]
    pub fn get(self, key: &str) -> Value<'a> {
        if self.is_map()
            && let Some(child) = self.tape.tree.child(&self.tape.source.text, self.index as usize, key)
        {
            return self.at(child);
        }
        Value { kind: None, ..self }
    }

    /// Neither absent nor `null`.
    #[inline]
    pub fn exists(self) -> bool {
        !matches!(self.kind, None | Some(Kind::Null))
    }

    /// Written, as `null`.
    #[inline]
    pub fn is_null(self) -> bool {
        self.kind == Some(Kind::Null)
    }

    #[inline]
    pub fn is_map(self) -> bool {
        self.kind == Some(Kind::Map)
    }

    #[inline]
    pub fn is_list(self) -> bool {
        self.kind == Some(Kind::List)
    }

    /// For messages such as "expected a map, found a list".
    pub fn type_name(self) -> &'static str {
        match self.kind {
            None => "nothing",
            Some(Kind::Null) => "null",
            Some(Kind::True | Kind::False) => "a boolean",
            Some(Kind::Number) => "a number",
            Some(Kind::String) => "a string",
            Some(Kind::List) => "a list",
            Some(Kind::Map) => "a map",
        }
    }

    /// Strings only; see [`Value::text`].
    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        (self.kind == Some(Kind::String)).then(|| self.tape.text(self.node().text))
    }

    /// A string, or a number or boolean as it was written.
    #[inline]
    pub fn text(self) -> Option<&'a str> {
        matches!(self.kind?, Kind::String | Kind::Number | Kind::True | Kind::False)
            .then(|| self.tape.text(self.node().text))
    }

    /// A whole number in any spelling: `420`, `0644`, `4.2e2`.
    pub fn as_i64(self) -> Option<i64> {
        match self.number()? {
            Number::Integer(integer) => Some(integer),
            Number::Float(_) => None,
        }
    }

    pub fn as_f64(self) -> Option<f64> {
        match self.number()? {
            Number::Integer(integer) => Some(integer as f64),
            Number::Float(float) => Some(float),
        }
    }

    #[inline]
    pub fn as_bool(self) -> Option<bool> {
        match self.kind? {
            Kind::True => Some(true),
            Kind::False => Some(false),
            _ => None,
        }
    }

    /// Empty unless this is a list.
    #[inline]
    pub fn items(self) -> impl Iterator<Item = Value<'a>> + Clone + use<'a> {
        self.children_if(self.is_list()).map(move |child| self.at(child))
    }

    /// In the order written. Empty unless this is a map.
    #[inline]
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Value<'a>)> + Clone + use<'a> {
        self.children_if(self.is_map()).map(move |child| self.at(child)).map(|value| (value.key(), value))
    }

    /// Counts the items or entries; 0 for anything else.
    pub fn len(self) -> usize {
        self.children_if(self.kind.is_some()).count()
    }

    pub fn is_empty(self) -> bool {
        self.children_if(self.kind.is_some()).next().is_none()
    }

    /// Where the value is written; for an absent one, where its nearest existing parent is.
    pub fn place(self) -> Option<Place> {
        let node = self.node();
        match node.kind {
            Kind::List | Kind::Map => self.tape.source.place(node.text.start as usize..usize::MAX),
            Kind::Null if node.text.len == 0 && node.key != Span::NO_KEY => self.place_of(node.key),
            _ => self.place_of(node.text),
        }
    }

    /// Where the key above this value is written. A value without a key gives its own place.
    pub fn key_place(self) -> Option<Place> {
        match self.node().key {
            Span::NO_KEY => self.place(),
            key => self.place_of(key),
        }
    }

    pub fn location(self) -> Location {
        self.tape.source.location(self.tape.tree.written(self.node().text).start as usize)
    }

    /// The comments that stand right above it, the nearest first, without their `#`.
    pub fn comments_above(self) -> impl Iterator<Item = &'a str> {
        let before = &self.tape.source.text[..self.tape.tree.written(self.node().text).start as usize];
        let lines =
            before[..before.rfind('\n').unwrap_or(0)].lines().rev().map(str::trim).filter(|line| !line.is_empty());
        lines.map_while(|line| line.strip_prefix('#')).map(str::trim)
    }

    /// The way from the object's root, as `spec.tolerations[0].key`. An absent value gives its nearest parent's.
    pub fn path(self) -> String {
        let mut path = self.tape.base_path.clone();
        let tree = &self.tape.tree;
        let mut parent = self.root as usize;
        while let Some((position, child)) =
            tree.children(parent).take_while(|&child| child <= self.index as usize).enumerate().last()
        {
            let _ = match tree.nodes[parent].kind {
                Kind::List => write!(path, "[{position}]"),
                _ if path.is_empty() => write!(path, "{}", self.at(child).key()),
                _ => write!(path, ".{}", self.at(child).key()),
            };
            parent = child;
        }
        path
    }

    /// The first entry, at any depth, that takes the place of an earlier one with its key and another value.
    pub fn repeated_entry(self) -> Option<Value<'a>> {
        let (tree, index) = (&self.tape.tree, self.index as usize);
        if !self.exists() || !tree.nodes[index + 1..index + self.node().size as usize].iter().any(|node| node.hidden) {
            return None;
        }
        let compared = if tree.merges(&self.tape.source.text, index) { 0 } else { REPEATS_COMPARED };
        let own = tree.hidden_entries(index).take(compared).map(|entry| self.at(entry)).find_map(|lost| {
            let kept = self.get(lost.key());
            (lost.exists() && kept.kind.is_some() && kept.fingerprint(&[]) != lost.fingerprint(&[])).then_some(kept)
        });
        own.or_else(|| tree.children(index).find_map(|child| self.at(child).repeated_entry()))
    }

    /// Where the file ends, if that is inside this block of YAML and in the middle of a line.
    pub fn abrupt_end(self) -> Option<Place> {
        let (text, node) = (&self.tape.source.text, self.node());
        let is_last = self.index as usize + node.size as usize == self.tape.tree.nodes.len();
        let is_block = self.is_map() && text.as_bytes().get(node.text.start as usize) != Some(&b'{');
        let is_abrupt = is_last && is_block && !text.ends_with('\n');
        is_abrupt.then(|| self.tape.source.place(text.len()..text.len())).flatten()
    }

    /// The same, if what comes last is a dash or a key that still waits for its value.
    pub fn dangling_end(self) -> Option<Place> {
        let last_line = || self.tape.source.text.rsplit('\n').next().unwrap_or_default().trim();
        self.abrupt_end().filter(|_| last_line() == "-" || last_line().ends_with(':') && !last_line().contains('#'))
    }

    pub fn to_json(self) -> serde_json::Value {
        match self.kind {
            None | Some(Kind::Null) => serde_json::Value::Null,
            Some(Kind::True | Kind::False) => self.as_bool().into(),
            Some(Kind::String) => self.text().into(),
            Some(Kind::List) => self.items().map(Value::to_json).collect(),
            Some(Kind::Map) => self.entries().map(|(key, value)| (key, value.to_json())).collect(),
            Some(Kind::Number) => match self.number() {
                Some(Number::Integer(integer)) => integer.into(),
                Some(Number::Float(float)) => float.into(),
                None => self.text().into(),
            },
        }
    }

    /// An owned copy that keeps its places and paths. An absent value becomes `null`.
    pub fn to_document(self) -> Document {
        match self.kind {
            Some(_) => Document::copy_of(self.tape, self.index as usize, self.path()),
            None => Document::from_json(&serde_json::Value::Null),
        }
    }

    /// A hash of the meaning: key order, `null` fields, spelling and the top-level `skip_keys` make no difference.
    pub fn fingerprint(self, skip_keys: &[&str]) -> u64 {
        fingerprint::of(self, skip_keys)
    }

    #[inline]
    pub(crate) fn kind(self) -> Kind {
        self.kind.unwrap_or(Kind::Null)
    }

    pub(crate) fn number(self) -> Option<Number> {
        self.text().filter(|_| self.kind == Some(Kind::Number)).and_then(scalar::number)
    }

    #[inline]
    fn node(self) -> &'a Node {
        &self.tape.tree.nodes[self.index as usize]
    }

    #[inline]
    fn key(self) -> &'a str {
        self.tape.text(self.node().key)
    }

    #[inline]
    fn at(self, index: usize) -> Value<'a> {
        Value { index: index as u32, kind: Some(self.tape.tree.nodes[index].kind), ..self }
    }

    #[inline]
    fn children_if(self, wanted: bool) -> Children<'a> {
        if wanted { self.tape.tree.children(self.index as usize) } else { Children::NONE }
    }

    /// Takes in the quotes around a string.
    fn place_of(self, span: Span) -> Option<Place> {
        let range = self.tape.tree.written(span).range();
        let bytes = self.tape.source.text.as_bytes();
        let before = bytes[..range.start].last();
        let quote = usize::from(matches!(before, Some(b'"' | b'\'')) && before == bytes.get(range.end));
        self.tape.source.place(range.start - quote..range.end + quote)
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.to_json())
    }
}
