//! Builds a tree from the events of a complete YAML parser: anchors, merge keys, tags and all.

use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, Tag};
use rustc_hash::FxHashMap;

use super::fault;
use crate::batch::Mode;
use crate::diagnostic::Diagnostic;
use crate::limits::{self, MAX_ALIAS_BYTES, MAX_CUT_DEPTH, MAX_DEPTH, MAX_OBJECT_VALUES};
use crate::scalar;
use crate::source::Source;
use crate::tree::{Kind, Node, Span, Tree};

pub(crate) fn parse(source: &Source, mode: Mode) -> Result<Tree, Diagnostic> {
    let (tree, open, anchors) = Default::default();
    let mut builder = Builder { source, mode, tree, open, anchors, copied: 0, open_in_cut: 0 };
    for event in Parser::new_from_str(&source.text) {
        let (event, span) = event.map_err(|error| fault::of_scan(source, &error))?;
        builder.accept(event, span.byte_range().unwrap_or_default())?;
    }
    Ok(builder.tree)
}

/// Whether anything up to the first fault carries an anchor.
pub(super) fn defines_anchor(text: &str) -> bool {
    Parser::new_from_str(text).map_while(Result::ok).any(|(event, _)| event.anchor_id().is_some())
}

/// Reads one `key: scalar` or `- scalar` that starts in `column`. `None` if it is anything more.
pub(super) fn lone_scalar(source: &str, entry: Range<usize>, column: usize, tree: &mut Tree) -> Option<(Kind, Span)> {
    let text = " ".repeat(column) + &source[entry.clone()];
    let mut nodes = Vec::new();
    for event in Parser::new_from_str(&text) {
        let (event, span) = event.ok()?;
        if event.is_node() {
            nodes.push((event, span));
        }
        (nodes.len() <= 3).then_some(())?;
    }
    let ([(Event::MappingStart { .. }, _), _, last] | [(Event::SequenceStart { .. }, _), last]) = &nodes[..] else {
        return None;
    };
    let (Event::Scalar { value, style, anchor_id: 0, tag: None, .. }, span) = last else { return None };
    let written = span.byte_range().filter(|written| !written.is_empty() && !value.trim().is_empty())?;
    let written = entry.start + written.start - column..entry.start + written.end - column;
    let kind = scalar_kind(value, matches!(style, ScalarStyle::Plain { .. }), None);
    Some((kind, span_of(value, source, &written, tree)))
}

/// A list or map whose end is still to come.
struct Open {
    node: usize,
    anchor: usize,
    /// The levels of lists and maps inside it so far.
    height: usize,
    /// The key whose value comes next.
    key: Option<Key>,
}

#[derive(Clone, Copy)]
struct Key {
    text: Span,
    merges: bool,
}

#[derive(Clone, Copy)]
enum Anchored {
    Scalar(Kind, Span),
    Collection { node: usize, height: usize },
}

struct Builder<'a> {
    source: &'a Source,
    mode: Mode,
    tree: Tree,
    open: Vec<Open>,
    anchors: FxHashMap<usize, Anchored>,
    /// The bytes that aliases have added, as if their text had been copied too.
    copied: usize,
    /// The lists and maps that are open in what is being passed over.
    open_in_cut: usize,
}

impl Builder<'_> {
    fn accept(&mut self, event: Event<'_>, written: Range<usize>) -> Result<(), Diagnostic> {
        if self.tree.nodes.len() > MAX_OBJECT_VALUES {
            return Err(limits::too_many_values().at(self.source.place(written)));
        }
        match event {
            _ if self.open_in_cut > 0 => self.pass_over(&event, written),
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                let value = if is_plain && written.is_empty() { "" } else { &*value };
                if is_plain
                    && self.next_key().is_none()
                    && let Some(fault) = fault::of_unquoted_key(value)
                {
                    return Err(fault.at(self.source.place(written)));
                }
                let kind = scalar_kind(value, is_plain, tag.as_deref());
                let text = span_of(value, &self.source.text, &written, &mut self.tree);
                self.remember(anchor_id, Anchored::Scalar(kind, text));
                self.scalar(kind, Key { text, merges: is_plain && value == "<<" }, written)
            }
            Event::SequenceStart { anchor_id, .. } => self.start(Kind::List, anchor_id, written),
            Event::MappingStart { anchor_id, .. } => self.start(Kind::Map, anchor_id, written),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, written),
            _ => Ok(()),
        }
    }

    fn pass_over(&mut self, event: &Event<'_>, written: Range<usize>) -> Result<(), Diagnostic> {
        match event {
            Event::SequenceStart { .. } | Event::MappingStart { .. } => self.open_in_cut += 1,
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.open_in_cut -= 1,
            _ => {}
        }
        if self.open_in_cut > MAX_CUT_DEPTH { Err(limits::too_deep().at(self.source.place(written))) } else { Ok(()) }
    }

    fn remember(&mut self, anchor: usize, anchored: Anchored) {
        if anchor != 0 {
            self.anchors.insert(anchor, anchored);
        }
    }

    /// The key of the next value; `None` where a key is due.
    fn next_key(&self) -> Option<Span> {
        match self.open.last() {
            Some(open) if self.tree.nodes[open.node].kind == Kind::Map => open.key.map(|key| key.text),
            _ => Some(Span::NO_KEY),
        }
    }

    fn scalar(&mut self, kind: Kind, scalar: Key, written: Range<usize>) -> Result<(), Diagnostic> {
        match (self.next_key(), self.open.last_mut()) {
            (None, Some(map)) => map.key = Some(scalar),
            (_, None) if kind == Kind::Null && scalar.text.len == 0 => {}
            (key, _) => {
                let node = self.tree.push(key.unwrap_or(Span::NO_KEY), kind, scalar.text);
                self.finish(node, 0, written)?;
            }
        }
        Ok(())
    }

    fn key_for_collection(&self, height: usize, written: &Range<usize>) -> Result<Span, Diagnostic> {
        if self.open.len() + height > MAX_DEPTH {
            return Err(limits::too_deep().at(self.source.place(written.clone())));
        }
        self.next_key().ok_or_else(|| {
            fault::unless_template(
                self.source,
                Diagnostic::error("a key must be text, not a list or map"),
                written.start,
            )
        })
    }

    fn start(&mut self, kind: Kind, anchor: usize, written: Range<usize>) -> Result<(), Diagnostic> {
        if let Some(key) = self.next_key().filter(|_| self.open.len() == MAX_DEPTH && self.mode.cuts()) {
            self.open_in_cut = 1;
            let node = self.tree.push_cut(key, written.start);
            return self.finish(node, 0, written);
        }
        let key = self.key_for_collection(1, &written)?;
        // The parser starts a sequence that is not indented under its key after the first dash.
        let before_dash = self.source.text[..written.start].trim_ascii_end().strip_suffix('-');
        let start = before_dash.filter(|_| key != Span::NO_KEY && kind == Kind::List).map_or(written.start, str::len);
        let node = self.tree.push(key, kind, Span::new(start, start));
        self.open.push(Open { node, anchor, height: 0, key: None });
        Ok(())
    }

    fn end(&mut self) -> Result<(), Diagnostic> {
        let Some(Open { node, anchor, height, .. }) = self.open.pop() else { return Ok(()) };
        self.tree.close(node);
        if self.tree.nodes[node].kind == Kind::Map {
            let overridden = self.tree.hide_repeated_keys(&self.source.text, node);
            if self.open.is_empty() {
                self.check_is_one_object(node, &overridden)?;
            }
        }
        self.remember(anchor, Anchored::Collection { node, height: height + 1 });
        self.finish(node, height + 1, self.tree.nodes[node].text.range())
    }

    fn check_is_one_object(&self, root: usize, overridden: &[usize]) -> Result<(), Diagnostic> {
        let text = &self.source.text;
        let key = |node: usize| self.tree.nodes[node].key;
        let repeats = |name| overridden.iter().any(|&node| self.tree.text(text, key(node)) == name);
        if self.tree.merges(text, root) || !(repeats("items") || repeats("kind") && repeats("metadata")) {
            return Ok(());
        }
        let second = self.tree.child(text, root, if repeats("items") { "items" } else { "kind" });
        let place = second.and_then(|node| self.source.place(self.tree.written(key(node)).range()));
        Err(fault::objects_run_together().at(place))
    }

    fn alias(&mut self, anchor: usize, written: Range<usize>) -> Result<(), Diagnostic> {
        match self.anchors.get(&anchor).copied() {
            Some(Anchored::Scalar(kind, text)) => {
                self.charge(text.len as usize, &written)?;
                self.scalar(kind, Key { text, merges: false }, written)
            }
            Some(Anchored::Collection { node, height }) => {
                let key = self.key_for_collection(height, &written)?;
                let copy = self.copy(node, key, &written)?;
                self.finish(copy, height, written)
            }
            None => Err(Diagnostic::error("this alias is inside its own anchor").at(self.source.place(written))),
        }
    }

    fn copy(&mut self, original: usize, key: Span, written: &Range<usize>) -> Result<usize, Diagnostic> {
        let subtree = original..original + self.tree.nodes[original].size as usize;
        let weight = |node: &Node| size_of::<Node>() + node.key.len as usize + node.text.len as usize;
        self.charge(self.tree.nodes[subtree.clone()].iter().map(weight).sum(), written)?;
        let copy = self.tree.nodes.len();
        self.tree.nodes.extend_from_within(subtree);
        self.tree.nodes[copy] = Node { key, hidden: false, ..self.tree.nodes[copy] };
        Ok(copy)
    }

    fn charge(&mut self, bytes: usize, written: &Range<usize>) -> Result<(), Diagnostic> {
        self.copied += bytes;
        if self.copied > MAX_ALIAS_BYTES {
            return Err(limits::aliases_too_large().at(self.source.place(written.clone())));
        }
        Ok(())
    }

    /// Settles a complete value in its parent.
    fn finish(&mut self, node: usize, height: usize, written: Range<usize>) -> Result<(), Diagnostic> {
        let Some(parent) = self.open.last_mut() else { return Ok(()) };
        parent.height = parent.height.max(height);
        match parent.key.take() {
            Some(key) if key.merges => self.merge(node, written)?,
            Some(key) if self.mode.as_objects => {
                self.tree.nodes[node].hidden = self.tree.is_managed_fields(&self.source.text, parent.node, key.text);
            }
            _ => {}
        }
        Ok(())
    }

    /// Puts the merged entries where the `<<` stands. In kubectl they override earlier keys and yield to later ones.
    fn merge(&mut self, value: usize, written: Range<usize>) -> Result<(), Diagnostic> {
        self.tree.nodes[value].hidden = true;
        let is_list = self.tree.nodes[value].kind == Kind::List;
        let maps = if is_list { self.tree.children(value).collect() } else { vec![value] };
        for map in maps.into_iter().rev() {
            if self.tree.nodes[map].kind != Kind::Map {
                return Err(Diagnostic::error("<< merges a map or a list of maps").at(self.source.place(written)));
            }
            for entry in self.tree.children(map).collect::<Vec<_>>() {
                self.copy(entry, self.tree.nodes[entry].key, &written)?;
            }
        }
        Ok(())
    }
}

fn scalar_kind(value: &str, is_plain: bool, tag: Option<&Tag>) -> Kind {
    let resolves = tag.map_or(is_plain, |tag| matches!(tag.core_suffix(), Some("int" | "float" | "bool" | "null")));
    if resolves { scalar::resolve(value) } else { Kind::String }
}

/// Text is stored a second time only if it differs from what is written, quotes aside.
fn span_of(value: &str, source: &str, written: &Range<usize>, tree: &mut Tree) -> Span {
    let text = source.get(written.clone()).unwrap_or_default();
    let quote = usize::from(text.starts_with(['"', '\'']));
    if text[quote..].starts_with(value) {
        return Span::new(written.start + quote, written.start + quote + value.len());
    }
    tree.decode(value, Span::new(written.start, written.start + text.len()))
}
