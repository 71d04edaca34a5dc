//! The page of the answer to one question.

use std::io::{self, Write};

use remuda_model::{count_of, shell_line};
use serde_json::{Value, json};

use super::{Report, class, listing};
use crate::origin::Origin;
use crate::render::brief::{Brief, Item, Part};
use crate::render::text::Page;

/// Of each part.
const ROWS_KEPT: usize = 5_000;

pub(crate) fn write_brief(
    out: &mut dyn Write,
    title: &str,
    origin: &Origin,
    nodes: usize,
    brief: &Brief,
) -> io::Result<()> {
    let (mut text, mut commands) = (Page::new(false), Vec::new());
    brief.write_text(&mut text);
    let parts = brief.parts.iter().filter_map(|part| match part {
        Part::Table { header, rows } if !rows.is_empty() => {
            Some(json!({"header": header, "rows": listing(rows.iter(), ROWS_KEPT, |(tone, cells)| json!([class(*tone), cells]))}))
        }
        Part::Items { title, items } if !items.is_empty() => {
            Some(json!({"title": title, "rows": listing(items.iter(), ROWS_KEPT, |it| item(it, &mut commands))}))
        }
        _ => None,
    });
    let parts: Value = parts.collect();
    let (data, script) = (json!({"parts": parts, "commands": commands}), include_str!("brief.js"));
    let (tone, headline, size) = (brief.tone, &brief.headline, count_of(nodes, "node"));
    Report { title, origin, narrowed_to: None, size, tone, headline, text: &text, script, data }.write(out)
}

fn item(Item { tone, name, occasion, text, details, advice }: &Item, commands: &mut Vec<String>) -> Value {
    let advice = advice.iter().map(|advice| {
        let first = commands.len();
        commands.extend(advice.commands.iter().map(|words| shell_line(words)));
        let yaml = advice.yaml.as_ref().map(|yaml| Vec::from_iter(yaml.lines()));
        json!({"label": advice.label, "text": advice.text, "commands": Vec::from_iter(first..commands.len()), "yaml": yaml})
    });
    let advice: Value = advice.collect();
    json!({"tone": class(*tone), "name": name, "occasion": occasion, "text": text, "details": details, "advice": advice})
}
