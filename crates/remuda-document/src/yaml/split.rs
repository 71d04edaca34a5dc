//! Cuts YAML into batches by looking at lines alone: between documents, and between the items of a large list.

use super::{events, fault};
use crate::batch::{Batch, Mode, SharedListType, Syntax};
use crate::chatter::Chatter;
use crate::diagnostic::Diagnostic;
use crate::document::Tape;
use crate::limits::{self, MAX_OBJECT_BYTES};
use crate::mistaken;
use crate::object::{self, ListType};
use crate::outbox::Outbox;
use crate::scan::leading_spaces;
use crate::source::{Origin, Source, take_front};
use crate::value::Value;
use crate::window::Window;

pub(crate) fn split(window: &mut Window<'_>, outbox: &mut Outbox<'_>, mode: Mode) -> Result<(), Diagnostic> {
    let origin = window.origin().clone();
    let mut splitter =
        Splitter { outbox, mode, text: String::new(), origin, document_start: 0, part: Part::Start, list: None };
    let mut chatter = Chatter::default();
    let mut at = 0;
    loop {
        let Some(end) = window.line_end(at) else {
            window.take(std::mem::take(&mut at));
            window.grow()?;
            continue;
        };
        if at == end {
            splitter.end_document()?;
            return splitter.send_documents(splitter.text.len());
        }
        // Files that were joined bring their byte-order marks along.
        let line = window.text()[at..end].trim_start_matches('\u{feff}');
        if chatter.claims(line) || line.starts_with('\u{c}') && line.trim_ascii().is_empty() {
            splitter.accept("\n")?;
        } else if let Some(wrong) = mistaken::wrong_output(line) {
            return Err(window.blame(wrong, at));
        } else {
            splitter.accept(line)?;
        }
        at = end;
    }
}

/// How far the current document has come.
#[derive(Clone, Copy)]
enum Part {
    /// Nothing but comments so far.
    Start,
    /// After a `%` directive, which belongs with the next `---`.
    Directives,
    /// Among the top-level keys, before any `items`.
    Head,
    AfterItemsKey,
    Items(Items),
    /// No further cut is possible in this document.
    Rest,
}

/// The items of a block sequence that have not been sent yet.
#[derive(Clone, Copy)]
struct Items {
    start: usize,
    indent: usize,
    /// How many have not shown a `kind` line.
    without_kind: usize,
    /// Later items may refer to these, so they have to stay together.
    have_anchors: bool,
}

/// A list that has been cut.
struct CutList {
    /// `None` for a bare sequence.
    head: Option<ListType>,
    shared: SharedListType,
    cut_off: Diagnostic,
}

struct Splitter<'a, 'deliver> {
    outbox: &'a mut Outbox<'deliver>,
    mode: Mode,
    /// The lines not sent yet, with chatter blanked, and where they start.
    text: String,
    origin: Origin,
    document_start: usize,
    part: Part,
    list: Option<CutList>,
}

impl Splitter<'_, '_> {
    fn accept(&mut self, line: &str) -> Result<(), Diagnostic> {
        let indent = leading_spaces(line.as_bytes(), 0);
        match self.part {
            Part::Items(items) if indent > items.indent + 2 => {}
            Part::Directives if starts_with_token(line, "---") => self.part = Part::Rest,
            _ if starts_with_token(line, "---") => self.start_document(line)?,
            _ if matches!(line.trim_ascii_start().as_bytes(), [] | [b'#', ..]) => {}
            _ if line.starts_with('%') && self.list.is_none() => self.part = Part::Directives,
            _ => self.follow(indent, &line[indent..])?,
        }
        self.text.push_str(line);
        if self.text.len() - self.document_start > MAX_OBJECT_BYTES {
            return Err(self.blame(limits::object_too_large(), self.document_start));
        }
        Ok(())
    }

    fn follow(&mut self, indent: usize, content: &str) -> Result<(), Diagnostic> {
        let starts_item = starts_with_token(content, "-");
        let is_items_key = indent == 0 && content.trim_ascii_end() == "items:";
        match &mut self.part {
            Part::Start | Part::AfterItemsKey if starts_item && self.mode.as_objects => {
                let without_kind = usize::from(!names_kind(&content[1..]));
                self.part = Part::Items(Items { start: self.text.len(), indent, without_kind, have_anchors: false });
            }
            Part::Start | Part::Head => self.part = if is_items_key { Part::AfterItemsKey } else { Part::Head },
            Part::Items(items) if starts_item && indent == items.indent => {
                let items = *items;
                self.next_item(items, content)?;
            }
            Part::Items(items) if indent == items.indent + 2 && names_kind(content) => {
                items.without_kind = items.without_kind.saturating_sub(1);
            }
            Part::Items(_) if indent == 0 && !content.starts_with([']', '}']) => self.end_items()?,
            Part::Items(_) => {}
            Part::Rest if is_items_key && self.list.is_some() => {
                self.text.push_str(content);
                return Err(self.blame(fault::objects_run_together(), self.text.len() - content.len()));
            }
            Part::AfterItemsKey | Part::Directives | Part::Rest => self.part = Part::Rest,
        }
        Ok(())
    }

    fn next_item(&mut self, mut items: Items, content: &str) -> Result<(), Diagnostic> {
        if !items.have_anchors && self.text.len() - items.start >= self.mode.batch_bytes {
            items.have_anchors = has_anchor(&self.text[self.document_start..]);
            if !items.have_anchors {
                if self.list.is_none() && !self.open_list(items.start)? {
                    self.part = Part::Rest;
                    return Ok(());
                }
                self.send_items(items)?;
                items = Items { start: 0, without_kind: 0, ..items };
            }
        }
        items.without_kind += usize::from(!names_kind(&content[1..]));
        self.part = Part::Items(items);
        Ok(())
    }

    /// Deals with all that comes before the first item, unless that shows these are not the document's items after all.
    fn open_list(&mut self, first_item: usize) -> Result<bool, Diagnostic> {
        let head = Source::new(self.text[self.document_start..first_item].to_owned(), None);
        let Ok(head) = self.list_type_in(head) else { return Ok(false) };
        let shared = SharedListType::default();
        if head.as_ref().is_none_or(ListType::is_complete) {
            shared.get_or_init(|| head.clone().unwrap_or_default());
        }
        let items_key = self.text[..first_item].rfind("items:").unwrap_or(first_item);
        let cut_off = self.blame(object::list_cut_off(), items_key);
        let head_length = first_item - self.document_start;
        self.send_documents(self.document_start)?;
        self.take(head_length);
        self.list = Some(CutList { head, shared, cut_off });
        Ok(true)
    }

    /// Reads the keys on one side of `items`; `None` if there are none.
    fn list_type_in(&self, source: Source) -> Result<Option<ListType>, Diagnostic> {
        let tree = super::parse(&source, self.mode)?;
        let tape = Tape::new(source, tree);
        let mut roots = tape.tree.roots().map(|root| Value::root(&tape, root));
        let keys = roots.next();
        match keys.filter(|keys| !keys.is_map()).or(roots.next()) {
            Some(stray) => Err(Diagnostic::error("expected a key or --- after this list").at(stray.place())),
            None => Ok(keys.map(ListType::of)),
        }
    }

    fn end_items(&mut self) -> Result<(), Diagnostic> {
        match std::mem::replace(&mut self.part, Part::Rest) {
            Part::Items(items) if self.list.is_some() => self.send_items(items),
            _ => Ok(()),
        }
    }

    fn end_document(&mut self) -> Result<(), Diagnostic> {
        self.end_items()?;
        let Some(CutList { head, shared, cut_off }) = self.list.take() else { return Ok(()) };
        let tail = self.take(self.text.len());
        let place = tail.place(0..usize::MAX);
        let list_type = match (head, self.list_type_in(tail)?) {
            (None, Some(_)) => return Err(fault::objects_run_together().at(place)),
            (Some(head), Some(tail)) if head.kind.is_some() && tail.kind.is_some() => {
                return Err(fault::objects_run_together().at(place));
            }
            (Some(ListType { kind: None, api_version: Some(_), .. }), None) => return Err(cut_off),
            (head, tail) => tail.unwrap_or_default().or(head.unwrap_or_default()),
        };
        self.outbox.end_list(&shared, list_type)
    }

    fn start_document(&mut self, line: &str) -> Result<(), Diagnostic> {
        self.end_document()?;
        if self.text.len() >= self.mode.batch_bytes {
            self.send_documents(self.text.len())?;
        }
        self.document_start = self.text.len();
        self.part = if matches!(line[3..].trim_ascii().as_bytes(), [] | [b'#', ..]) { Part::Start } else { Part::Rest };
        Ok(())
    }

    fn send_documents(&mut self, end: usize) -> Result<(), Diagnostic> {
        let source = self.take(end);
        self.outbox.send(Batch { source, syntax: Syntax::Yaml, list: None, needs_list_type: false })
    }

    fn send_items(&mut self, items: Items) -> Result<(), Diagnostic> {
        let source = self.take(self.text.len());
        self.text.reserve(self.mode.batch_bytes + self.mode.batch_bytes / 8);
        let list = self.list.as_ref().map(|list| list.shared.clone());
        self.outbox.send(Batch { source, syntax: Syntax::Yaml, list, needs_list_type: items.without_kind > 0 })
    }

    fn take(&mut self, end: usize) -> Source {
        self.document_start = 0;
        take_front(&mut self.text, &mut self.origin, end)
    }

    fn blame(&self, diagnostic: Diagnostic, offset: usize) -> Diagnostic {
        diagnostic.at(self.origin.place_in(&self.text, offset))
    }
}

#[inline]
pub(super) fn starts_with_token(text: &str, token: &str) -> bool {
    text.strip_prefix(token).is_some_and(|rest| rest.as_bytes().first().is_none_or(u8::is_ascii_whitespace))
}

fn names_kind(content: &str) -> bool {
    let content = content.strip_prefix(' ').unwrap_or(content);
    content.strip_prefix("kind: ").is_some_and(|kind| kind.starts_with(|first: char| first.is_ascii_uppercase()))
}

/// Scripts in strings are full of ampersands, so the parser has the last word on any that could be an anchor.
fn has_anchor(text: &str) -> bool {
    let bytes = text.as_bytes();
    let could_be_anchor = |at: usize| {
        bytes[..at].last().is_none_or(|before| b" \t\n[{,".contains(before))
            && bytes.get(at + 1).is_some_and(|after| !b" \t\r\n&>".contains(after))
    };
    memchr::memchr_iter(b'&', bytes).any(could_be_anchor) && events::defines_anchor(text)
}
