//! Lines and tables. All text passes through here, so that no name can send a terminal a control character.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};
use remuda_document::printable;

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

    pub(crate) fn spans(&mut self, spans: &[(Tone, &str)]) {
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
                (Tone::Plain, &" ".repeat(7_usize.saturating_sub(label.len()).max(1))),
                (Tone::Plain, line),
            ]);
        }
    }

    /// Each row's tone is that of its first cell. Nothing is printed if there are no rows.
    pub(crate) fn table<const N: usize>(&mut self, header: [&str; N], most: usize, rows: Vec<(Tone, [String; N])>) {
        if rows.is_empty() {
            return;
        }
        let (rows, more) = self.shorten(rows, most);
        let width = |cell: &str| printable(cell).chars().count();
        let widths: [usize; N] = std::array::from_fn(|at| {
            rows.iter().map(|(_, cells)| width(&cells[at])).fold(header[at].len(), usize::max)
        });
        let padded = |cells: [&str; N]| {
            let last = cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0);
            let pad = |at: usize| " ".repeat(if at < last { widths[at] - width(cells[at]) + 2 } else { 0 });
            (0..N).map(|at| format!("{}{}", cells[at], pad(at))).collect::<Vec<_>>()
        };
        self.line(Tone::Quiet, &padded(header).concat());
        for (tone, cells) in &rows {
            let cells = padded(cells.each_ref().map(String::as_str));
            self.spans(&[(*tone, &cells[0]), (Tone::Plain, &cells[1..].concat())]);
        }
        more.into_iter().for_each(|more| self.line(Tone::Quiet, &more));
    }

    /// The first `most` items, and a line about the rest. A verbose page keeps them all.
    pub(crate) fn shorten<T>(&self, mut items: Vec<T>, most: usize) -> (Vec<T>, Option<String>) {
        // A line that says "1 more" might as well be that one.
        let more = items.len().checked_sub(most).filter(|more| *more > 1 && !self.verbose);
        items.truncate(more.map_or(usize::MAX, |_| most));
        (items, more.map(|more| format!("... and {more} more, which --verbose shows")))
    }
}
