//! How the answer to a question is handed over, and how its progress is shown.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use remuda_analysis::sweep::Progress;
use serde::Serialize;

use crate::failure::Failure;
use crate::origin::Origin;
use crate::output;
use crate::render::brief::Brief;
use crate::render::html;
use crate::render::text::Page;

#[derive(Debug, Args)]
pub(super) struct Report {
    #[arg(short, long, value_name = "FORMAT", default_value = "text", help = "The form of the result")]
    output: Format,
    /// Also write a report, as one HTML file that needs no network
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

/// What was asked, and of what.
pub(super) struct Question {
    pub command: &'static str,
    /// As `Origin::of::<YourCommand>(&input, &Scenario::default())` gives it.
    pub origin: Origin,
    pub nodes: usize,
}

impl Report {
    pub(super) fn write(
        &self,
        question: &Question,
        json: &impl Serialize,
        brief: &Brief,
        verbose: bool,
    ) -> Result<(), Failure> {
        let Question { command, origin, nodes } = question;
        if let Some(path) = &self.html {
            output::save(path, |out| html::write_brief(out, command, origin, *nodes, brief))?;
        }
        match self.output {
            Format::Json => output::print_json(json),
            Format::Markdown => output::print(|out| out.write_all(brief.markdown(command).as_bytes())),
            Format::Text => {
                let mut page = Page::for_stdout(verbose);
                brief.write_text(&mut page);
                output::print_page(&page)
            }
        }
    }
}

/// It draws only on a terminal, and clears itself when it is dropped.
pub(super) struct Bar(ProgressBar);

impl Bar {
    pub(super) fn new() -> Bar {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Bar(ProgressBar::no_length().with_style(style))
    }
}

impl Progress for Bar {
    fn begin(&self, what: &'static str, count: usize) {
        self.0.reset();
        self.0.set_length(count as u64);
        self.0.set_message(what);
    }

    fn advance(&self) {
        self.0.inc(1);
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
