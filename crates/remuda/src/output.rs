//! Where results go.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use remuda_document::{Diagnostic, Draft, printable_json};
use serde::Serialize;

use crate::failure::Failure;
use crate::render::text::Page;

const STANDARD_OUTPUT: &str = "to standard output";

/// Writes to standard output. A reader that has gone away, as `head` does, is no fault.
pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    finish(STANDARD_OUTPUT, write(&mut stdout).and_then(|()| stdout.flush()))
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<(), Failure> {
    let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let mut serializer = serde_json::Serializer::with_formatter(&mut stdout, PrintableJson);
    let written = value.serialize(&mut serializer).map_err(io::Error::from);
    finish(STANDARD_OUTPUT, written.and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()))
}

/// JSON is read on terminals too, and need only escape the ASCII controls.
struct PrintableJson;

impl serde_json::ser::Formatter for PrintableJson {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        out.write_all(printable_json(fragment).as_bytes())
    }
}

/// In colour on a terminal, unless `NO_COLOR` is set.
pub(crate) fn print_page(page: &Page) -> Result<(), Failure> {
    finish(STANDARD_OUTPUT, anstream::stdout().lock().write_all(page.as_str().as_bytes()))
}

fn finish(destination: impl Display, written: io::Result<()>) -> Result<(), Failure> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Unable(Diagnostic::error(format!("cannot write {destination}: {error}"))))
        }
        _ => Ok(()),
    }
}

/// Replaces a file whole or not at all. A device or pipe, such as `/dev/stdout`, is written in place.
pub(crate) fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let attempt = || {
        let mut bytes = Vec::new();
        write(&mut bytes)?;
        let mut draft = Draft::of(path)?;
        draft.write_all(&bytes)?;
        draft.finish()
    };
    finish(path.display(), attempt())
}
