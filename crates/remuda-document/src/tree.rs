//! The flat storage behind documents: values in one vector, in the order they were written.

use rustc_hash::FxHashSet;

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
}

impl Tree {
    #[inline]
    pub(crate) fn push(&mut self, key: Span, kind: Kind, text: Span) -> usize {
        self.nodes.push(Node { key, text, size: 1, kind, hidden: false });
        self.nodes.len() - 1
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
        self.children(map).find(|&child| {
            let span = self.nodes[child].key;
            span.len as usize == key.len() && self.text(source, span) == key
        })
    }

    /// Lets the last of equal keys win, as kubectl does. Says whether any key was repeated.
    #[allow(dead_code)]
    pub(crate) fn hide_repeated_keys(&mut self, source: &str, map: usize) -> bool {
        if self.keys_ascend(source, map) {
            return false;
        }
        let mut seen = FxHashSet::default();
        let mut overridden: Vec<usize> = self.children(map).collect();
        overridden.reverse();
        overridden.retain(|&child| !seen.insert(self.text(source, self.nodes[child].key)));
        overridden.iter().for_each(|&child| self.nodes[child].hidden = true);
        !overridden.is_empty()
    }

    fn keys_ascend(&self, source: &str, map: usize) -> bool {
        self.children(map).map(|child| self.text(source, self.nodes[child].key)).is_sorted_by(|a, b| a < b)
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
