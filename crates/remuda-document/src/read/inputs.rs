//! Finds the files behind the paths that a user gave.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::decode::{self, Bytes};
use crate::gzip::Expansion;

const TAR_MAGIC_OFFSET: usize = 257;
const TAR_MAGIC: &[u8] = b"ustar";
/// The tar reader keeps an entry's long name and attributes in memory.
const MAX_TAR_METADATA_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Found {
    Named,
    InFolder,
}

pub(super) struct Input<'a> {
    pub(super) name: &'a str,
    pub(super) found: Found,
    /// No longer gzipped.
    pub(super) bytes: io::Result<Bytes<'a>>,
}

type Visit<'a> = &'a mut dyn FnMut(Input<'_>) -> ControlFlow<()>;

/// Visits each file once, in the order of `paths`, and by name within a folder.
pub(super) fn each(paths: &[PathBuf], visit: Visit<'_>) -> ControlFlow<()> {
    let named = paths.iter().map(|path| identity(path)).collect();
    let mut finder = Finder { visit, named, seen: HashSet::new() };
    paths.iter().try_for_each(|path| finder.path(path))
}

struct Finder<'a> {
    visit: Visit<'a>,
    named: HashSet<PathBuf>,
    seen: HashSet<PathBuf>,
}

impl Finder<'_> {
    fn path(&mut self, path: &Path) -> ControlFlow<()> {
        let is_standard_input = path == Path::new("-");
        if !is_standard_input && path.is_dir() {
            self.folder(path)
        } else if !self.seen.insert(identity(path)) {
            ControlFlow::Continue(())
        } else if is_standard_input {
            self.named_file("<stdin>", Ok(Box::new(io::stdin().lock())))
        } else {
            self.named_file(&path.display().to_string(), open(path))
        }
    }

    fn folder(&mut self, folder: &Path) -> ControlFlow<()> {
        let mut entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    if !self.seen.insert(identity(entry.path())) {
                        entries.skip_current_dir();
                    }
                }
                Ok(entry) if entry.file_type().is_file() => self.file_in_folder(entry.path())?,
                Ok(_) => {}
                Err(error) => self.unreadable_entry(error)?,
            }
        }
        ControlFlow::Continue(())
    }

    fn file_in_folder(&mut self, path: &Path) -> ControlFlow<()> {
        let Some(identity) = has_document_name(path).then(|| identity(path)) else { return ControlFlow::Continue(()) };
        let found = if self.named.contains(&identity) { Found::Named } else { Found::InFolder };
        if !self.seen.insert(identity) {
            return ControlFlow::Continue(());
        }
        let bytes = open(path).and_then(|file| Expansion::default().of_file(file));
        (self.visit)(Input { name: &path.display().to_string(), found, bytes })
    }

    /// A loop, or a broken link that does not claim to be a document, hides nothing.
    fn unreadable_entry(&mut self, error: walkdir::Error) -> ControlFlow<()> {
        let path = error.path().unwrap_or(Path::new("")).to_owned();
        let found = if error.depth() == 0 { Found::Named } else { Found::InFolder };
        match error.into_io_error() {
            Some(error) if path.is_dir() || has_document_name(&path) => {
                (self.visit)(Input { name: &path.display().to_string(), found, bytes: Err(error) })
            }
            _ => ControlFlow::Continue(()),
        }
    }

    fn named_file(&mut self, name: &str, bytes: io::Result<Bytes<'_>>) -> ControlFlow<()> {
        let sniffed = (TAR_MAGIC_OFFSET + TAR_MAGIC.len()) as u64;
        let expansion = Expansion::default();
        let bytes = match bytes.and_then(|file| expansion.of_file(file)).and_then(|bytes| decode::peek(bytes, sniffed))
        {
            Ok((start, bytes)) if start.get(TAR_MAGIC_OFFSET..) == Some(TAR_MAGIC) && start.contains(&0) => {
                match self.archive(name, bytes, &expansion) {
                    Ok(flow) => return flow,
                    Err(error) => Err(error),
                }
            }
            other => other.map(|(_, bytes)| bytes),
        };
        (self.visit)(Input { name, found: Found::Named, bytes })
    }

    /// Reads a support bundle in the order it was packed. Nothing is unpacked to disk.
    fn archive(&mut self, name: &str, bytes: Bytes<'_>, expansion: &Expansion) -> io::Result<ControlFlow<()>> {
        let allowance = std::cell::Cell::new(MAX_TAR_METADATA_BYTES);
        let mut archive = tar::Archive::new(Rationed { bytes, allowance: &allowance });
        for entry in archive.entries()? {
            let mut entry = entry?;
            allowance.set(u64::MAX);
            let path = entry.path()?.into_owned();
            if entry.header().entry_type().is_file() && has_document_name(&path) {
                let name = format!("{name}/{}", path.strip_prefix(".").unwrap_or(&path).display());
                let input =
                    Input { name: &name, found: Found::InFolder, bytes: expansion.of_part(Box::new(&mut entry)) };
                if (self.visit)(input).is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            io::copy(&mut entry, &mut io::sink())?;
            allowance.set(MAX_TAR_METADATA_BYTES);
        }
        Ok(ControlFlow::Continue(()))
    }
}

struct Rationed<'a> {
    bytes: Bytes<'a>,
    allowance: &'a std::cell::Cell<u64>,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("an entry's name or attributes exceed 1 MiB"))?);
        Ok(count)
    }
}

fn open(path: &Path) -> io::Result<Bytes<'static>> {
    Ok(Box::new(File::open(path)?))
}

/// Pipes and missing files have no canonical path.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn has_document_name(path: &Path) -> bool {
    if ["Kustomization", "helmfile.yaml.gotmpl"].iter().any(|name| path.ends_with(name)) {
        return true;
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    // macOS adds a binary "._" twin for each file that it packs or copies.
    !name.starts_with("._") && [".json", ".yaml", ".yml"].iter().any(|extension| name.ends_with(extension))
}
