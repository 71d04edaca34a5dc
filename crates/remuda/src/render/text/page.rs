//! Lines and tables. All text passes through here, so that no name can send a terminal a control character.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};
use remuda_document::printable;
use remuda_model::shell_line;

use super::wrap::wrap;

const LABEL_WIDTH: usize = 8;
/// With less room than this beside a table's other columns, the rest of a cell goes further left.
const NARROWEST: usize = 30;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tone {
    #[default]
    Plain,
    Strong,
    Quiet,
    Good,
    Wary,
    Bad,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Tone::Plain => Style::new(),
            Tone::Strong => Style::new().bold(),
            Tone::Quiet => Style::new().dimmed(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Wary => AnsiColor::Yellow.on_default(),
            Tone::Bad => AnsiColor::Red.on_default().bold(),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Page {
    text: String,
    /// Long lists are shown whole.
    pub(crate) verbose: bool,
    /// Of the terminal. Without one, no line is broken.
    width: Option<usize>,
    wants_gap: bool,
    /// Every labelled line, shown or not, for the HTML report to lay out in its own way.
    pub(crate) remarks: Vec<(Tone, String, Vec<String>)>,
}

/// Without colour.
impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        anstream::adapter::strip_str(&self.text).fmt(f)
    }
}

impl Page {
    pub(crate) fn new(verbose: bool) -> Page {
        Page { verbose, ..Page::default() }
    }

    pub(crate) fn for_stdout(verbose: bool) -> Page {
        let size = terminal_size::terminal_size_of(std::io::stdout());
        Page { width: size.map(|(width, _)| width.0.into()), ..Page::new(verbose) }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }

    /// Leaves one blank line before whatever comes next, if anything does.
    pub(crate) fn gap(&mut self) {
        self.wants_gap = !self.text.is_empty();
    }

    pub(crate) fn line(&mut self, tone: Tone, text: &str) {
        self.spans(&[(tone, text)]);
    }

    /// One line. If the last span is too long for the terminal, it goes on below where it began.
    pub(crate) fn spans(&mut self, spans: &[(Tone, &str)]) {
        let Some(((tone, last), lead)) = spans.split_last() else { return };
        let last = printable(last);
        let Some(width) = self.width else { return self.write(&[lead, &[(*tone, &last)]].concat()) };
        let (margin, words) = last.split_at(last.len() - last.trim_start().len());
        let column = lead.iter().map(|(_, text)| printable(text).chars().count()).sum::<usize>() + margin.len();
        let hang = " ".repeat(if column + NARROWEST <= width { column } else { column.min(LABEL_WIDTH) });
        let lines = wrap(words, width.saturating_sub(column), width.saturating_sub(hang.len()));
        self.write(&[lead, &[(Tone::Plain, margin), (*tone, &lines[0])]].concat());
        lines[1..].iter().for_each(|line| self.write(&[(Tone::Plain, &hang), (*tone, line)]));
    }

    /// It is never broken, so that it can be pasted.
    pub(crate) fn command(&mut self, indent: usize, words: &[String]) {
        self.verbatim(Tone::Plain, indent, &shell_line(words));
    }

    pub(crate) fn verbatim(&mut self, tone: Tone, indent: usize, line: &str) {
        self.write(&[(Tone::Plain, &" ".repeat(indent)), (tone, line)]);
    }

    fn write(&mut self, spans: &[(Tone, &str)]) {
        if std::mem::take(&mut self.wants_gap) {
            self.text.push('\n');
        }
        for (tone, text) in spans {
            let style = tone.style();
            let _ = write!(self.text, "{style}{}{style:#}", printable(text));
        }
        self.text.push('\n');
    }

    /// Lines under a short label, such as `try` or `note`. At most `most` of them, unless the page is verbose.
    pub(crate) fn labelled(&mut self, tone: Tone, label: &str, most: usize, lines: impl IntoIterator<Item = String>) {
        let lines: Vec<String> = lines.into_iter().collect();
        self.remarks.push((tone, label.to_owned(), lines.clone()));
        let (lines, more) = self.shorten(lines, most);
        for line in lines.iter().chain(&more) {
            self.spans(&[
                (tone, label),
                (Tone::Plain, &" ".repeat(LABEL_WIDTH.saturating_sub(label.len()).max(1))),
                (Tone::Plain, line),
            ]);
        }
    }

    /// Each row's tone is that of its first cell. An empty column is left out, and so is an empty table.
    pub(crate) fn table<const N: usize>(&mut self, header: [&str; N], most: usize, rows: Vec<(Tone, [String; N])>) {
        self.rows(&header, most, rows.into_iter().map(|(tone, cells)| (tone, cells.into())).collect());
    }

    /// The same, for rows that each have as many cells as the header, and at least two.
    pub(crate) fn rows(&mut self, header: &[&str], most: usize, rows: Vec<(Tone, Vec<String>)>) {
        if rows.is_empty() {
            return;
        }
        let (rows, more) = self.shorten(rows, most);
        let (count, width) = (header.len(), |cell: &str| printable(cell).chars().count());
        let is_used = |at: usize| rows.iter().any(|(_, cells)| !cells[at].is_empty());
        let header = Vec::from_iter((0..count).map(|at| if is_used(at) { header[at] } else { "" }.to_owned()));
        let widest = |at: usize| rows.iter().map(|(_, cells)| width(&cells[at])).fold(header[at].len(), usize::max);
        let widths: Vec<usize> = (0..count).map(widest).collect();
        let padded = |cells: &[String]| {
            let last = cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0);
            let pad = |at: usize| {
                " ".repeat(if at < last && widths[at] > 0 { widths[at] - width(&cells[at]) + 2 } else { 0 })
            };
            (0..count).map(|at| format!("{}{}", cells[at], pad(at))).collect::<Vec<_>>()
        };
        self.write(&[(Tone::Quiet, &padded(&header).concat())]);
        for (tone, cells) in &rows {
            let cells = padded(cells);
            self.spans(&[
                (*tone, &cells[0]),
                (Tone::Plain, &cells[1..count - 1].concat()),
                (Tone::Plain, &cells[count - 1]),
            ]);
        }
        if let Some(more) = more {
            self.line(Tone::Quiet, &more);
        }
    }

    /// The first `most` items, and a line about the rest. A verbose page keeps them all.
    pub(crate) fn shorten<T>(&self, mut items: Vec<T>, most: usize) -> (Vec<T>, Option<String>) {
        // A line that says "1 more" might as well be that one.
        let more = items.len().checked_sub(most).filter(|more| *more > 1 && !self.verbose);
        items.truncate(more.map_or(usize::MAX, |_| most));
        (items, more.map(|more| format!("... and {more} more, which --verbose shows")))
    }
}
