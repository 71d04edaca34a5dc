//! Moving every timestamp at once.

use remuda_model::Span;

use super::{Content, Doc, Store};
use crate::clock;
use crate::resource::Resource;

const STAMP_LENGTH: usize = "2006-01-02T15:04:05".len();

impl Store {
    /// Moves the timestamps of all documents by whole seconds, and tells the watchers.
    ///
    /// `kubectl describe` and k9s count ages on their own clock. So after a jump forward, move the past back by as much,
    /// and keep `Backend::now` near the real time. What users wrote (specs, labels, annotations, data) is left alone.
    pub(crate) fn shift_times(&mut self, by: Span) {
        let by = Span::seconds(by.0 / 1000);
        let docs: Vec<Doc> = self.resources().flat_map(|resource| self.list(resource, None)).cloned().collect();
        for doc in docs {
            let mut content = Content::clone(&doc);
            let everywhere = matches!(doc.resource, Resource::EVENTS | Resource::LEASES | Resource::NODES);
            shift(&mut content.json, by, everywhere);
            content.created = content.created + by;
            self.put_content(content);
        }
    }
}

/// Works on the compact JSON in place, since parsing a large cluster would take seconds.
fn shift(json: &mut [u8], by: Span, everywhere: bool) {
    let (mut at, mut depth, mut wanted) = (0, 0, false);
    while let Some(&byte) = json.get(at) {
        at += 1;
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b'"' => {
                let start = at;
                while json.get(at).is_some_and(|&byte| byte != b'"') {
                    at += if json[at] == b'\\' { 2 } else { 1 };
                }
                let is_key = json.get(at + 1) == Some(&b':');
                let Some(text) = json.get_mut(start..at) else { return };
                at += 1;
                match (is_key, depth) {
                    (true, 1) => wanted = everywhere || text == b"metadata" || text == b"status",
                    (true, 2) if text == b"annotations" && wanted => at = end_of_strings(json, at),
                    (false, _) if wanted => shift_stamp(text, by),
                    _ => {}
                }
            }
            _ => {}
        }
    }
}

/// Where the flat object that follows `at` ends.
fn end_of_strings(json: &[u8], mut at: usize) -> usize {
    if json.get(at + 1) != Some(&b'{') {
        return at;
    }
    let mut quoted = false;
    while let Some(&byte) = json.get(at) {
        at += if byte == b'\\' { 2 } else { 1 };
        quoted ^= byte == b'"';
        if byte == b'}' && !quoted {
            break;
        }
    }
    at
}

fn shift_stamp(text: &mut [u8], by: Span) {
    if text.len() > STAMP_LENGTH
        && (text[10], text[text.len() - 1]) == (b'T', b'Z')
        && let Some(time) = str::from_utf8(text).ok().and_then(clock::parse)
        && let Some(moved) = clock::stamp(time + by).as_bytes().get(..STAMP_LENGTH)
    {
        text[..STAMP_LENGTH].copy_from_slice(moved);
    }
}
