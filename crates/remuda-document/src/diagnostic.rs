//! What is wrong with some input, where, and what to try.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use crate::place::Place;
use crate::words::printable;

/// A message may quote a value of any length. This much is kept at each end.
const MESSAGE_END_BYTES: usize = 600;

/// An error or a warning about input. Its `Display` is safe for a terminal, and has no final line break.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    is_error: bool,
    message: String,
    place: Option<Box<Place>>,
    hint: Option<String>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Diagnostic {
        Diagnostic { is_error: true, message: clipped(message.into()), place: None, hint: None }
    }

    pub fn warning(message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).into_warning()
    }

    #[must_use]
    pub fn at(self, place: Option<Place>) -> Diagnostic {
        Diagnostic { place: place.map(Box::new), ..self }
    }

    #[must_use]
    pub fn hint(self, text: impl Into<String>) -> Diagnostic {
        Diagnostic { hint: Some(text.into()), ..self }
    }

    #[must_use]
    pub fn into_warning(self) -> Diagnostic {
        Diagnostic { is_error: false, ..self }
    }

    /// Rewords the message, and keeps the severity, the place and the hint.
    #[must_use]
    pub fn with_message(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: clipped(message.into()), ..self }
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    pub fn hint_text(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    pub fn place(&self) -> Option<&Place> {
        self.place.as_deref()
    }

    pub fn is_error(&self) -> bool {
        self.is_error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.is_error { "error" } else { "warning" };
        write!(f, "{severity}: {}", printable(&self.message))?;
        if let Some(place) = &self.place {
            write_excerpt(f, place)?;
        }
        let mut hints = self.hint_text().into_iter().chain(likely_cause(&self.message).filter(|_| self.is_error));
        hints.try_for_each(|hint| write!(f, "\nhint: {}", printable(hint)))
    }
}

fn clipped(message: String) -> String {
    if message.len() <= 3 * MESSAGE_END_BYTES {
        return message;
    }
    let start = &message[..message.floor_char_boundary(MESSAGE_END_BYTES)];
    format!("{start}...{}", &message[message.floor_char_boundary(message.len() - MESSAGE_END_BYTES)..])
}

fn write_excerpt(f: &mut fmt::Formatter<'_>, place: &Place) -> fmt::Result {
    let [before, marked, after] = place.parts().map(|part| printable(&part.replace('\t', "    ")).into_owned());
    let line = place.line().to_string();
    let gutter = " ".repeat(line.len());
    write!(f, "\n{gutter}--> {place}\n{line} | {before}{marked}{after}")?;
    write!(f, "\n{gutter} | {}{}", " ".repeat(before.width()), "^".repeat(marked.width().max(1)))
}

impl std::error::Error for Diagnostic {}

/// What a message that quotes the user's text gives away about how that text came to be wrong.
fn likely_cause(message: &str) -> Option<&'static str> {
    let has = |signs: &[&str]| signs.iter().any(|sign| message.contains(sign));
    if has(&["${", "{{", "$(", "<%", "<no value>"]) && !message.contains("unrendered") {
        Some("this looks like an unrendered template; fill it in first")
    } else if has(&["\"@{", "\"System.Object[]", "\"System.Collections."]) {
        Some("PowerShell's ConvertTo-Json cut this off; give it -Depth 100")
    } else if has(&["\u{201c}", "\u{201d}", "\u{2018}", "\u{2019}"]) && !message.contains("curly") {
        Some("these are curly quotes; type plain ones in their place")
    } else {
        None
    }
}
