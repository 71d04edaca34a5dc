//! Where results go.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use remuda_document::Diagnostic;
use serde::Serialize;

use crate::failure::Failure;
use crate::text::Page;

/// Writes to standard output. A reader that has gone away, as `head` does, is no fault.
pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    finish(write(&mut stdout).and_then(|()| stdout.flush()))
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<(), Failure> {
    let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let written = serde_json::to_writer(&mut stdout, value).map_err(io::Error::from);
    finish(written.and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()))
}

/// In colour on a terminal, unless `NO_COLOR` is set.
pub(crate) fn print_page(page: &Page) -> Result<(), Failure> {
    finish(anstream::stdout().lock().write_all(page.as_str().as_bytes()))
}

fn finish(written: io::Result<()>) -> Result<(), Failure> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Unable(Diagnostic::error(format!("cannot write to standard output: {error}"))))
        }
        _ => Ok(()),
    }
}

/// Replaces a file whole or not at all. A device or pipe, such as `/dev/stdout`, is written in place.
pub(crate) fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let attempt = || {
        let mut bytes = Vec::new();
        write(&mut bytes)?;
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return std::fs::write(path, bytes);
        }
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut draft =
            tempfile::Builder::new().prefix(".remuda-").make_in(folder, |path| std::fs::File::create_new(path))?;
        draft.write_all(&bytes)?;
        draft.persist(&target).map(drop).map_err(|failed| failed.error)
    };
    attempt().map_err(|error| Failure::Unable(Diagnostic::error(format!("cannot write {}: {error}", path.display()))))
}
