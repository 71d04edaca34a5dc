//! Owned documents.

use std::fmt;
use std::sync::Arc;

use crate::source::Source;
use crate::tree::{Kind, Node, Span, Tree};
use crate::value::Value;

/// Some text and the values in it: one document or many.
#[derive(Debug, Default)]
pub(crate) struct Tape {
    pub(crate) source: Source,
    pub(crate) tree: Tree,
    /// For a copy of a subtree, the path that led to it.
    pub(crate) base_path: String,
}

impl Tape {
    pub(crate) fn new(source: Source, tree: Tree) -> Tape {
        Tape { source, tree, base_path: String::new() }
    }

    pub(crate) fn into_documents(self) -> Vec<Document> {
        let tape = Arc::new(self);
        tape.tree.roots().map(|root| Document { tape: tape.clone(), root }).collect()
    }

    #[inline]
    pub(crate) fn text(&self, span: Span) -> &str {
        self.tree.text(&self.source.text, span)
    }
}

/// One YAML or JSON value that owns its text. Clones share it.
#[derive(Clone)]
pub struct Document {
    tape: Arc<Tape>,
    root: usize,
}

impl Document {
    pub fn root(&self) -> Value<'_> {
        Value::root(&self.tape, self.root)
    }

    /// A document whose values have no places.
    pub fn from_json(json: &serde_json::Value) -> Document {
        let mut tape = Tape::default();
        push_json(&mut tape, Span::NO_KEY, json);
        Document { tape: Arc::new(tape), root: 0 }
    }

    /// Copies a subtree with just the lines that it was written on.
    pub(crate) fn copy_of(tape: &Tape, root: usize, base_path: String) -> Document {
        let nodes = &tape.tree.nodes[root..][..tape.tree.nodes[root].size as usize];
        let spans = nodes.iter().flat_map(|node| [node.key, node.text]).filter(|&span| span != Span::NO_KEY);
        let (start, end) = spans
            .map(|span| tape.tree.written(span).range())
            .fold((usize::MAX, 0), |(start, end), range| (start.min(range.start), end.max(range.end)));
        let kept = tape.source.context(start..end);

        let mut tree = Tree::default();
        let mut moved = |span: Span| {
            if span == Span::NO_KEY {
                return span;
            }
            let written = tape.tree.written(span);
            let written = Span { start: written.start - kept.start as u32, ..written };
            if span.decoded_index().is_some() { tree.decode(tape.text(span), written) } else { written }
        };
        tree.nodes = nodes.iter().map(|node| Node { key: moved(node.key), text: moved(node.text), ..*node }).collect();
        let source = Source::new(tape.source.text[kept.clone()].to_owned(), tape.source.origin_at(kept.start));
        Document { tape: Arc::new(Tape { source, tree, base_path }), root: 0 }
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root().fmt(f)
    }
}

fn push_json(tape: &mut Tape, key: Span, json: &serde_json::Value) {
    use serde_json::Value as Json;
    let (kind, text) = match json {
        Json::Null => (Kind::Null, append(tape, "")),
        Json::Bool(true) => (Kind::True, append(tape, "true")),
        Json::Bool(false) => (Kind::False, append(tape, "false")),
        Json::Number(number) => (Kind::Number, append(tape, &number.to_string())),
        Json::String(text) => (Kind::String, append(tape, text)),
        Json::Array(_) => (Kind::List, append(tape, "")),
        Json::Object(_) => (Kind::Map, append(tape, "")),
    };
    let node = tape.tree.push(key, kind, text);
    for item in json.as_array().into_iter().flatten() {
        push_json(tape, Span::NO_KEY, item);
    }
    for (key, value) in json.as_object().into_iter().flatten() {
        let key = append(tape, key);
        push_json(tape, key, value);
    }
    tape.tree.close(node);
}

fn append(tape: &mut Tape, text: &str) -> Span {
    let start = tape.source.text.len();
    tape.source.text.push_str(text);
    Span::new(start, start + text.len())
}
