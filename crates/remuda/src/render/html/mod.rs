//! A result as one HTML file that needs no network.
//!
//! The words and figures are made here, and embedded as JSON. The page's script lays them out, and only ever as text.

mod brief;
mod events;
mod findings;
mod lanes;
mod outcome;
mod sweep;
mod table;

use std::borrow::Cow;
use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use quick_xml::escape::escape;
use remuda_analysis::outcome::{Seconds, Share};
use remuda_document::printable;
use remuda_model::shell_line;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub(crate) use self::brief::write_brief;
pub(crate) use self::outcome::{Run, write_outcome};
pub(crate) use self::sweep::write_sweep;
use self::table::Table;
use crate::origin::Origin;
use crate::render::text::{Page, Tone};
use crate::render::told;

const STYLE: &str = concat!(include_str!("page.css"), include_str!("media.css"));
const SHARED_SCRIPT: &str = concat!(include_str!("page.js"), include_str!("folded.js"), include_str!("search.js"));
/// Under one label.
const REMARKS_KEPT: usize = 2_000;

struct Report<'a> {
    /// The command, and the scenario's name if it has one.
    title: &'a str,
    origin: &'a Origin,
    /// What `-n` and `-l` narrowed it to.
    narrowed_to: Option<&'a str>,
    /// How large the cluster is, in words.
    size: String,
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
        let filter = self.narrowed_to.map_or("none".into(), |words| format!("workloads {words}"));
        write!(
            out,
            include_str!("page.html"),
            style_hash = hash(&style),
            script_hash = hash(&script),
            style = style,
            script = script,
            version = env!("CARGO_PKG_VERSION"),
            title = escape(printable(self.title)),
            input = escape(printable(&self.origin.input)),
            size = self.size,
            filter = escape(printable(&filter)),
            written = self.origin.written,
            command = escape(shell_line(&self.origin.command)),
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

/// Their places in the page's table of commands.
fn places(commands: &[Vec<String>], table: &mut Table<Vec<String>>) -> Vec<usize> {
    commands.iter().map(|words| table.place(words.clone(), |words| shell_line(words).into())).collect()
}

fn advice(advice: &told::Advice, commands: &mut Table<Vec<String>>) -> Value {
    json!({
        "label": advice.label,
        "text": advice.text,
        "commands": places(&advice.commands, commands),
        "yaml": advice.yaml.as_ref().map(|yaml| Vec::from_iter(yaml.lines())),
    })
}

/// Each as its cause, its seconds and its words.
fn shares(shares: &[Share]) -> Value {
    shares.iter().map(|share| json!([json!(share)["cause"], share.seconds, share.to_string()])).collect()
}
