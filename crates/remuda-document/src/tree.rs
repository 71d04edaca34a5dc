//! The flat storage behind documents: values in one vector, in the order they were written.

use std::collections::HashMap;

/// Up to this many keys, comparing each pair is quicker than hashing them.
const PAIRWISE_KEYS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Null,
    True,
    False,
    Number,
    String,
    List,
    Map,
}

/// A piece of text: a range of the source, or an entry of [`Tree::decoded`] where escapes or folding changed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

const DECODED: u32 = 1 << 31;

impl Span {
    pub(crate) const NO_KEY: Span = Span { start: DECODED - 1, len: 0 };

    /// Readers keep their text far below 2 GiB, so offsets fit.
    #[inline]
    pub(crate) fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, len: (end - start) as u32 }
    }

    #[inline]
    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    #[inline]
    pub(crate) fn decoded_index(self) -> Option<usize> {
        (self.start & DECODED != 0).then_some((self.start & !DECODED) as usize)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) key: Span,
    /// A scalar's text, or the empty span where a list or map starts.
    pub(crate) text: Span,
    /// The number of nodes in this subtree, which is the distance to the next sibling.
    pub(crate) size: u32,
    pub(crate) kind: Kind,
    /// Overridden by a later key. It stays in place, because an alias may still name it.
    pub(crate) hidden: bool,
}

#[derive(Clone, Copy, Debug)]
struct Decoded {
    start: usize,
    written: Span,
}

/// Nodes without their source text, so that a reader can build them while it borrows that text.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub(crate) nodes: Vec<Node>,
    decoded: Vec<Decoded>,
    decoded_text: String,
    /// The nodes that stand for a list or map which nests too deeply, in order.
    cuts: Vec<usize>,
}

impl Tree {
    #[inline]
    pub(crate) fn push(&mut self, key: Span, kind: Kind, text: Span) -> usize {
        self.nodes.push(Node { key, text, size: 1, kind, hidden: false });
        self.nodes.len() - 1
    }

    /// Adds `null` in place of the list or map at an offset.
    pub(crate) fn push_cut(&mut self, key: Span, at: usize) -> usize {
        self.cuts.push(self.nodes.len());
        self.push(key, Kind::Null, Span::new(at, at))
    }

    pub(crate) fn truncate(&mut self, nodes: usize) {
        self.nodes.truncate(nodes);
        self.cuts.retain(|cut| *cut < nodes);
    }

    /// The offset of the first cut that is not inside an object with a `resourceVersion`.
    pub(crate) fn first_cut_in_manifest(&self, source: &str) -> Option<usize> {
        let end = |node: usize| node + self.nodes[node].size as usize;
        let is_stored = |node: usize| {
            let version =
                self.child(source, node, "metadata").and_then(|map| self.child(source, map, "resourceVersion"));
            self.nodes[node].hidden || version.is_some_and(|version| self.nodes[version].text.len > 0)
        };
        // Down into each node that holds the next cut, and past each that does not, or that excuses it.
        let mut node = 0;
        for &cut in &self.cuts {
            while node <= cut {
                match () {
                    () if end(node) <= cut || is_stored(node) => node = end(node),
                    () if node == cut => return Some(self.nodes[cut].text.start as usize),
                    () => node += 1,
                }
            }
        }
        None
    }

    /// Makes all nodes after `container` its content.
    #[inline]
    pub(crate) fn close(&mut self, container: usize) {
        self.nodes[container].size = (self.nodes.len() - container) as u32;
    }

    /// Stores text that differs from how it was `written`.
    pub(crate) fn decode(&mut self, text: &str, written: Span) -> Span {
        let span = Span { start: DECODED | self.decoded.len() as u32, len: text.len() as u32 };
        self.decoded.push(Decoded { start: self.decoded_text.len(), written });
        self.decoded_text.push_str(text);
        span
    }

    #[inline]
    pub(crate) fn text<'a>(&'a self, source: &'a str, span: Span) -> &'a str {
        match span.decoded_index() {
            None => source.get(span.range()).unwrap_or_default(),
            Some(index) => &self.decoded_text[self.decoded[index].start..][..span.len as usize],
        }
    }

    /// Where the text stands in the source.
    pub(crate) fn written(&self, span: Span) -> Span {
        span.decoded_index().map_or(span, |index| self.decoded[index].written)
    }

    #[inline]
    pub(crate) fn children(&self, parent: usize) -> Children<'_> {
        Children { nodes: &self.nodes, next: parent + 1, end: parent + self.nodes[parent].size as usize }
    }

    #[inline]
    pub(crate) fn child(&self, source: &str, map: usize, key: &str) -> Option<usize> {
        self.children(map).find(|&child| self.is(source, self.nodes[child].key, key))
    }

    /// The entries of a map that do not count.
    pub(crate) fn hidden_entries(&self, map: usize) -> impl Iterator<Item = usize> {
        let end = map + self.nodes[map].size as usize;
        let after = move |entry: &usize| self.nodes.get(*entry).map(|node| entry + node.size as usize);
        let entries = std::iter::successors(Some(map + 1), after).take_while(move |entry| *entry < end);
        entries.filter(move |entry| self.nodes[*entry].hidden)
    }

    /// Whether a map has a merge key, so that its keys are meant to override each other.
    pub(crate) fn merges(&self, source: &str, map: usize) -> bool {
        self.hidden_entries(map).any(|entry| self.is(source, self.nodes[entry].key, "<<"))
    }

    pub(crate) fn roots(&self) -> Children<'_> {
        Children { nodes: &self.nodes, next: 0, end: self.nodes.len() }
    }

    /// The text of a node that is a string, and not an empty one.
    pub(crate) fn word<'a>(&'a self, source: &'a str, node: usize) -> Option<&'a str> {
        let Node { kind, text, .. } = self.nodes[node];
        (kind == Kind::String && text.len > 0).then(|| self.text(source, text))
    }

    /// Whether `key` in `map` is `metadata.managedFields`, which can be half of an export and is never needed.
    #[inline]
    pub(crate) fn is_managed_fields(&self, source: &str, map: usize, key: Span) -> bool {
        self.is(source, key, "managedFields") && self.is(source, self.nodes[map].key, "metadata")
    }

    /// Lets the last of equal keys win, as kubectl does. Returns the entries that lost.
    pub(crate) fn hide_repeated_keys(&mut self, source: &str, map: usize) -> Vec<usize> {
        let key = |entry: usize| self.nodes[entry].key;
        let mut overridden = Vec::new();
        if self.children(map).nth(PAIRWISE_KEYS).is_some() {
            let mut latest = HashMap::new();
            overridden
                .extend(self.children(map).filter_map(|entry| latest.insert(self.text(source, key(entry)), entry)));
        } else {
            let mut entries = self.children(map);
            while let Some(entry) = entries.next() {
                let name = self.text(source, key(entry));
                if entries.clone().any(|later| self.is(source, key(later), name)) {
                    overridden.push(entry);
                }
            }
        }
        overridden.iter().for_each(|&entry| self.nodes[entry].hidden = true);
        overridden
    }

    #[inline]
    fn is(&self, source: &str, span: Span, text: &str) -> bool {
        span.len as usize == text.len() && self.bytes(source, span) == text.as_bytes()
    }

    /// As [`Tree::text`], without the cost of checking character boundaries.
    #[inline]
    pub(crate) fn bytes<'a>(&'a self, source: &'a str, span: Span) -> &'a [u8] {
        source.as_bytes().get(span.range()).unwrap_or_else(|| self.text(source, span).as_bytes())
    }
}

/// Proves cheaply, for most maps, that no key is repeated.
#[derive(Default)]
pub(crate) struct KeyFilter {
    seen: u64,
    seen_twice: u64,
}

impl KeyFilter {
    #[inline]
    pub(crate) fn add(&mut self, key: &[u8]) {
        let byte = |byte: Option<&u8>| usize::from(byte.copied().unwrap_or_default());
        let bit = 1 << ((key.len() * 11 + byte(key.first()) * 5 + byte(key.last())) % 64);
        self.seen_twice |= self.seen & bit;
        self.seen |= bit;
    }

    pub(crate) fn may_repeat(&self) -> bool {
        self.seen_twice != 0
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Children<'a> {
    nodes: &'a [Node],
    next: usize,
    end: usize,
}

impl Children<'_> {
    pub(crate) const NONE: Children<'static> = Children { nodes: &[], next: 0, end: 0 };
}

impl Iterator for Children<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while self.next < self.end {
            let index = self.next;
            let node = &self.nodes[index];
            self.next += node.size as usize;
            if !node.hidden {
                return Some(index);
            }
        }
        None
    }
}
