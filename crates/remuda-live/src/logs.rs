//! Structured logs, on standard error.

use std::io::{self, Write};

use remuda_document::{printable, printable_json};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// One line for each entry: a JSON object, or text with `key=value` fields.
pub fn start_logs(as_json: bool) {
    // Complaining about a closed standard error, on standard error, would panic.
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(move || Entries { out: io::stderr(), as_json })
        .with_target(false)
        .log_internal_errors(false);
    // Libraries repeat themselves for each connection, and their errors reach this log anyway.
    let own = tracing_subscriber::registry().with(Targets::new().with_target("remuda", Level::INFO));
    let _ = if as_json { own.with(lines.json().flatten_event(true)).try_init() } else { own.with(lines).try_init() };
}

/// Takes one whole entry in each write. Its fields quote clusters and machines, which must not steer a terminal.
struct Entries<W> {
    out: W,
    as_json: bool,
}

impl<W: Write> Write for Entries<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let entry = String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(bytes));
        let entry = if self.as_json { printable_json(&entry) } else { printable(&entry) };
        self.out.write_all(format!("{entry}\n").as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_one_line_of_plain_text() {
        let cases = [
            (false, "reason=a\x1b[2J\nb\u{202e}\n", r"reason=a\u{1b}[2J\nb\u{202e}"),
            (true, "{\"reason\":\"a\u{9b}\"}\n", r#"{"reason":"a\u009b"}"#),
        ];
        for (as_json, entry, expected) in cases {
            let mut entries = Entries { out: Vec::new(), as_json };
            entries.write_all(entry.as_bytes()).unwrap();
            assert_eq!(String::from_utf8(entries.out).unwrap(), format!("{expected}\n"));
        }
    }
}
