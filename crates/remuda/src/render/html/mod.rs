//! A result as one HTML file that needs no network.
//!
//! The words and figures are made here, and embedded as JSON. The page's script lays them out, and only ever as text.

mod lanes;
mod outcome;
mod sweep;

use std::borrow::Cow;
use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use quick_xml::escape::escape;
use remuda_analysis::outcome::{Seconds, Share};
use remuda_document::printable;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub(crate) use self::lanes::Lanes;
pub(crate) use self::outcome::write_outcome;
pub(crate) use self::sweep::write_sweep;
use crate::render::text::{Page, Tone};

const STYLE: &str = include_str!("page.css");
const SHARED_SCRIPT: &str = include_str!("page.js");
/// Under one label.
const REMARKS_KEPT: usize = 200;

struct Report<'a> {
    /// The command, and the scenario's name if it has one.
    origin: &'a str,
    tone: Tone,
    headline: &'a str,
    /// The same result as text. It gives the page its remarks, and stands in for it where scripts are off.
    text: &'a Page,
    script: &'static str,
    data: Value,
}

impl Report<'_> {
    fn write(mut self, out: &mut dyn Write) -> io::Result<()> {
        self.data["remarks"] = remarks(self.text);
        make_printable(&mut self.data);
        // Browsers hash what they parsed, and parsing drops the carriage returns that a checkout may have added.
        let (style, script) = (STYLE.replace('\r', ""), [SHARED_SCRIPT, self.script].concat().replace('\r', ""));
        write!(
            out,
            include_str!("page.html"),
            style_hash = hash(&style),
            script_hash = hash(&script),
            style = style,
            script = script,
            version = env!("CARGO_PKG_VERSION"),
            origin = escape(printable(self.origin)),
            tone = class(self.tone),
            headline = escape(printable(self.headline)),
            text = escape(anstream::adapter::strip_str(self.text.as_str()).to_string()),
            // Only `<` can end a script element, or keep it from ending.
            data = self.data.to_string().replace('<', r"\u003c"),
        )
    }
}

fn hash(source: &str) -> String {
    BASE64_STANDARD.encode(Sha256::digest(source))
}

fn make_printable(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(escaped) = printable(text) {
                *text = escaped;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(make_printable),
        Value::Object(fields) => fields.values_mut().for_each(make_printable),
        _ => {}
    }
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "safe",
        Tone::Wary => "degraded",
        Tone::Bad => "outage",
        Tone::Plain | Tone::Strong | Tone::Quiet => "plain",
    }
}

fn remarks(text: &Page) -> Value {
    let said = text.remarks.iter().filter(|(_, _, lines)| !lines.is_empty());
    said.map(|(tone, label, lines)| {
        json!({"tone": class(*tone), "label": label, "lines": listing(lines.iter(), REMARKS_KEPT, |line| json!(line))})
    })
    .collect()
}

/// The first `most` items, and how many there were, so that the page can say what it leaves out.
fn listing<T>(mut items: impl Iterator<Item = T>, most: usize, show: impl FnMut(T) -> Value) -> Value {
    let kept: Vec<Value> = items.by_ref().take(most).map(show).collect();
    json!({"total": kept.len() + items.count(), "items": kept})
}

fn seconds(at: Seconds) -> f64 {
    at.0.as_seconds()
}

/// Each as its cause, its seconds and its words.
fn shares(shares: &[Share]) -> Value {
    shares.iter().map(|share| json!([json!(share)["cause"], share.seconds, share.to_string()])).collect()
}
