//! Cuts a stream of JSON values into batches. A list that outgrows a batch is read item by item.

use super::parser::{Cause, Parser, Shell, Stop, Token, expected};
use crate::batch::{Batch, Mode, SharedListType, Syntax};
use crate::chatter::{self, Chatter};
use crate::diagnostic::Diagnostic;
use crate::limits::MAX_DEPTH;
use crate::object::ListType;
use crate::outbox::Outbox;
use crate::tree::Tree;
use crate::window::Window;

/// What is left in the window when the JSON ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rest {
    Nothing,
    Yaml,
}

/// Reads as much of a file as is JSON, which may be none of it.
pub(crate) fn split(window: &mut Window<'_>, outbox: &mut Outbox<'_>, mode: Mode) -> Result<Rest, Diagnostic> {
    let named_json = window.origin().file.trim_end_matches(".gz").ends_with(".json");
    let mut splitter = Splitter { window, outbox, mode, at: 0, pending: Pending::default(), list: None };
    let rest = splitter.documents(named_json)?;
    splitter.flush()?;
    Ok(rest)
}

/// Values that are parsed but not yet sent.
#[derive(Default)]
struct Pending {
    tree: Tree,
    starts: Vec<usize>,
    needs_list_type: bool,
}

struct Splitter<'a, 'bytes, 'deliver> {
    window: &'a mut Window<'bytes>,
    outbox: &'a mut Outbox<'deliver>,
    mode: Mode,
    at: usize,
    pending: Pending,
    list: Option<SharedListType>,
}

impl Splitter<'_, '_, '_> {
    fn documents(&mut self, named_json: bool) -> Result<Rest, Diagnostic> {
        let mut is_committed = false;
        while let Some(first) = self.next_document()? {
            is_committed |= named_json && matches!(first, b'{' | b'[');
            let stop = match first {
                b'{' | b'[' => self.value(0)?,
                _ => Some(expected(Token::Value, self.at + self.indentation())),
            };
            let Some(stop) = stop else { continue };
            // Flow YAML starts like JSON. It would take a // comment for part of the next key.
            let may_be_yaml =
                matches!(stop.cause, Cause::Expected(_)) && self.window.text().as_bytes()[stop.at] != b'/';
            return if may_be_yaml && !is_committed { Ok(Rest::Yaml) } else { Err(self.fault(stop)) };
        }
        Ok(Rest::Nothing)
    }

    /// Passes over chatter and blank lines. Stays at the start of the next line, as its indentation matters to YAML.
    fn next_document(&mut self) -> Result<Option<u8>, Diagnostic> {
        let mut chatter = Chatter::default();
        loop {
            let first = self.window.text().as_bytes().get(self.at + self.indentation()).copied();
            if chatter == Chatter::Outside && matches!(first, Some(b'{' | b'[')) {
                return Ok(first);
            }
            let Some(end) = self.window.line_end(self.at) else {
                self.read_more()?;
                continue;
            };
            match &self.window.text()[self.at..end] {
                "" => return Ok(None),
                line if line.starts_with('\u{feff}') => self.at += '\u{feff}'.len_utf8(),
                line if line.trim_ascii().is_empty() => self.at = end,
                // Helm's comment names the template of the document below it, so it has to stay with that.
                line if (chatter::opens_notes(line) || line.starts_with("# Source: "))
                    && chatter == Chatter::Outside =>
                {
                    return Ok(first);
                }
                line if chatter.claims(line) || self.mode.as_objects && is_between_values(line) => self.at = end,
                _ => return Ok(first),
            }
        }
    }

    fn indentation(&self) -> usize {
        self.window.text()[self.at..].bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
    }

    /// Adds the next value to the batch, or sends its items. If it returns why not, nothing has been consumed.
    fn value(&mut self, depth: usize) -> Result<Option<Stop>, Diagnostic> {
        loop {
            let (text, tree) = (self.window.text(), &mut self.pending.tree);
            let root = tree.nodes.len();
            let stop = match Parser::new(text, tree, self.mode).root(self.at, depth) {
                Ok(end) => {
                    let kind = || tree.child(text, root, "kind").and_then(|kind| tree.word(text, kind));
                    self.pending.needs_list_type |= self.list.is_some() && kind().is_none();
                    self.pending.starts.push(std::mem::replace(&mut self.at, end));
                    return Ok(None);
                }
                Err(stop) => stop,
            };
            tree.truncate(root);
            if stop.cause != Cause::Incomplete || self.window.at_end() {
                return Ok(Some(stop));
            }
            if self.mode.as_objects && text.len() - self.at >= self.mode.batch_bytes && self.large_list(depth)? {
                return Ok(None);
            }
            self.read_more()?;
        }
    }

    /// Sends the items of the next value, if it is a list.
    fn large_list(&mut self, depth: usize) -> Result<bool, Diagnostic> {
        let mut scratch = Tree::default();
        let mut parser = Parser::new(self.window.text(), &mut scratch, self.mode);
        match parser.token(self.at) {
            Ok((b'[', bracket)) => {
                self.at = bracket + 1;
                let list = self.list.clone().unwrap_or_else(|| SharedListType::new(ListType::default().into()));
                self.items(list, depth + 1)?;
            }
            Ok((b'{', brace)) => match parser.shell(brace, depth) {
                Ok(Shell { list_type, at_items: true, end }) => {
                    self.at = end;
                    self.list_object(list_type, depth + 1)?;
                }
                _ => return Ok(false),
            },
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn list_object(&mut self, head: ListType, depth: usize) -> Result<(), Diagnostic> {
        let list = SharedListType::default();
        if head.is_complete() {
            list.get_or_init(|| head.clone());
        }
        self.items(list.clone(), depth + 1)?;
        // A stray brace here would pass for the start of the shell.
        self.step(|parser, at| parser.separator(at, b'}'))?;
        let tail = self.step(|parser, at| parser.shell(at, depth))?;
        self.at = tail.end;
        if tail.at_items {
            return Err(self.window.blame(Diagnostic::error("this list has \"items\" twice"), tail.end - 1));
        }
        self.outbox.end_list(&list, tail.list_type.or(head))
    }

    /// Reads from after an opening bracket to after the closing one.
    fn items(&mut self, list: SharedListType, depth: usize) -> Result<(), Diagnostic> {
        if depth > MAX_DEPTH {
            return Err(self.fault(Stop { cause: Cause::TooDeep, at: self.at }));
        }
        self.flush()?;
        let outer = self.list.replace(list);
        let (first, at) = self.step(|parser, at| parser.token(at))?;
        let mut goes_on = first != b']';
        self.at = if goes_on { at } else { at + 1 };
        while goes_on {
            if let Some(stop) = self.value(depth)? {
                return Err(self.fault(stop));
            }
            (goes_on, self.at) = self.step(|parser, at| parser.separator(at, b']'))?;
        }
        self.flush()?;
        self.list = outer;
        Ok(())
    }

    /// Runs a small step of the parser, reading more until it can finish.
    fn step<T>(&mut self, step: impl Fn(&mut Parser<'_>, usize) -> Result<T, Stop>) -> Result<T, Diagnostic> {
        loop {
            match step(&mut Parser::new(self.window.text(), &mut Tree::default(), self.mode), self.at) {
                Ok(result) => return Ok(result),
                Err(stop) if stop.cause == Cause::Incomplete && !self.window.at_end() => self.read_more()?,
                Err(stop) => return Err(self.fault(stop)),
            }
        }
    }

    fn read_more(&mut self) -> Result<(), Diagnostic> {
        let expected_nodes = self.pending.tree.nodes.len();
        self.flush()?;
        self.pending.tree.nodes.reserve(expected_nodes + expected_nodes / 4);
        self.window.grow()
    }

    fn flush(&mut self) -> Result<(), Diagnostic> {
        let Pending { tree, starts, needs_list_type } = std::mem::take(&mut self.pending);
        if self.at == 0 {
            return Ok(());
        }
        let source = self.window.take(std::mem::take(&mut self.at));
        if starts.is_empty() {
            return Ok(());
        }
        let syntax = Syntax::Json { starts, tree: Some(tree) };
        self.outbox.send(Batch { source, syntax, list: self.list.clone(), needs_list_type })
    }

    fn fault(&self, stop: Stop) -> Diagnostic {
        let text = self.window.text();
        let at = if stop.cause == Cause::Incomplete { text.trim_end().len() } else { stop.at };
        self.window.blame(stop.describe(text), at)
    }
}

/// What jq, yq and shell loops leave between JSON values. YAML may follow, and does not miss it either.
fn is_between_values(line: &str) -> bool {
    matches!(line.trim_ascii_end(), "---" | "null") || line.starts_with("# ") && !line.trim_ascii_end().contains('\r')
}
