//! The answer to one question, as text or Markdown. `html/brief.rs` makes a page of the same.

use std::fmt::Write;

use remuda_analysis::Doubts;
use remuda_model::shell_line;

use super::markdown::{escape, fenced};
use super::text::sweep::render_item;
use super::text::{Page, Tone};
use super::told::Advice;

/// Unless the page is verbose.
const ROWS_SHOWN: usize = 20;
const ITEMS_SHOWN: usize = 8;
/// A comment on a pull request should fit a screen.
const ITEMS_IN_A_COMMENT: usize = 5;

pub(crate) struct Brief {
    pub(crate) tone: Tone,
    pub(crate) headline: String,
    /// One that is empty is left out.
    pub(crate) parts: Vec<Part>,
}

pub(crate) enum Part {
    Table { header: Vec<&'static str>, rows: Vec<(Tone, Vec<String>)> },
    Items { title: String, items: Vec<Item> },
    Remarks { tone: Tone, label: &'static str, lines: Vec<String> },
}

pub(crate) struct Item {
    pub(crate) tone: Tone,
    pub(crate) name: String,
    pub(crate) occasion: String,
    pub(crate) text: String,
    /// Each a label and its text.
    pub(crate) details: Vec<(&'static str, String)>,
    pub(crate) advice: Vec<Advice>,
}

impl Part {
    pub(crate) fn doubts(doubts: &Doubts) -> [Part; 2] {
        [
            Part::Remarks { tone: Tone::Wary, label: "unsure", lines: doubts.unmodelled().collect() },
            Part::Remarks { tone: Tone::Quiet, label: "note", lines: doubts.assumptions().collect() },
        ]
    }
}

impl Brief {
    pub(crate) fn write_text(&self, page: &mut Page) {
        page.line(self.tone, &self.headline);
        page.gap();
        for part in &self.parts {
            match part {
                Part::Remarks { tone, label, lines } => page.labelled(*tone, label, ITEMS_SHOWN, lines.clone()),
                Part::Table { header, rows } => {
                    page.gap();
                    page.rows(header, ROWS_SHOWN, rows.clone());
                    page.gap();
                }
                Part::Items { items, .. } if items.is_empty() => {}
                Part::Items { title, items } => {
                    page.gap();
                    page.line(Tone::Strong, title);
                    let (shown, more) = page.shorten(items.iter().collect(), ITEMS_SHOWN);
                    shown.into_iter().for_each(|item| render_item(page, item, &[]));
                    more.iter().for_each(|more| page.line(Tone::Quiet, &format!("  {more}")));
                    page.gap();
                }
            }
        }
    }

    /// Commands and notes are folded away.
    pub(crate) fn markdown(&self, command: &str) -> String {
        let (mut page, mut folded) =
            (format!("### Remuda {command}\n\n**{}**\n", escape(&self.headline)), String::new());
        for part in &self.parts {
            match part {
                Part::Table { header, rows } if !rows.is_empty() => table(&mut page, header, rows),
                Part::Items { title, items } if !items.is_empty() => {
                    let _ = write!(page, "\n**{}**\n", escape(title));
                    bullets(&mut page, items.iter().map(item));
                    let advice = || items.iter().take(ITEMS_IN_A_COMMENT).flat_map(|item| &item.advice);
                    fenced(
                        &mut folded,
                        "yaml",
                        &Vec::from_iter(advice().filter_map(|it| it.yaml.as_deref())).join("---\n"),
                    );
                    fenced(
                        &mut folded,
                        "sh",
                        &String::from_iter(advice().flat_map(|it| &it.commands).map(|it| shell_line(it) + "\n")),
                    );
                }
                Part::Remarks { tone, label, lines } if !lines.is_empty() => {
                    let place = if *tone == Tone::Quiet { &mut folded } else { &mut page };
                    bullets(place, lines.iter().map(|line| format!("**{label}** {}", escape(line))));
                }
                _ => {}
            }
        }
        if !folded.is_empty() {
            let _ = write!(page, "\n<details><summary>Details</summary>\n{folded}\n</details>\n");
        }
        page
    }
}

fn item(Item { name, occasion, text, details, advice, .. }: &Item) -> String {
    let labelled =
        details.iter().map(|(label, text)| (label, text)).chain(advice.iter().map(|it| (&it.label, &it.text)));
    let lines: String = labelled.map(|(label, text)| format!("<br>*{label}* {}", escape(text))).collect();
    let occasion = if occasion.is_empty() { String::new() } else { format!(" {}", escape(occasion)) };
    format!("**{}**{occasion}: {}{lines}", escape(name), escape(text))
}

fn bullets(page: &mut String, lines: impl ExactSizeIterator<Item = String>) {
    let more =
        lines.len().checked_sub(ITEMS_IN_A_COMMENT).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    page.push('\n');
    lines.take(ITEMS_IN_A_COMMENT).chain(more).for_each(|line| _ = writeln!(page, "- {line}"));
}

fn table(page: &mut String, header: &[&str], rows: &[(Tone, Vec<String>)]) {
    let _ = write!(page, "\n| {} |\n|{}\n", header.join(" | ").to_lowercase(), " --- |".repeat(header.len()));
    for (_, cells) in rows.iter().take(ROWS_SHOWN) {
        let _ = writeln!(page, "| {} |", Vec::from_iter(cells.iter().map(|cell| escape(cell))).join(" | "));
    }
    if rows.len() > ROWS_SHOWN {
        let _ = writeln!(page, "\n{} more are in the JSON result.", rows.len() - ROWS_SHOWN);
    }
}
