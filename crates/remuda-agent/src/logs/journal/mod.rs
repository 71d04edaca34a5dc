//! Follows one program's messages in systemd's journal.
//!
//! Its files are read by hand, since the usual bindings need libsystemd, which the image would then have to carry.

mod file;

use std::collections::HashMap;
use std::io;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};

use remuda_model::Time;

use self::file::{FileId, JournalFile};

const USUAL_FOLDERS: [&str; 2] = ["/var/log/journal", "/run/log/journal"];
const MESSAGES_PER_STEP: usize = 1000;

/// A path and an inode, since rotation gives a new file the name of the old one.
type Listed = (PathBuf, u64);

pub(super) struct Journal {
    roots: Vec<PathBuf>,
    identifier: String,
    since: Time,
    /// The last listing.
    known: HashMap<Listed, FileId>,
    /// Those that have, or may yet get, unread entries, and those of which an entry could not be read.
    open: Vec<JournalFile>,
}

impl Journal {
    /// `path` may also be one file.
    pub(super) fn new(path: Option<&Path>, identifier: &str, since: Time) -> Journal {
        // The stock files name the first folder, which a machine that keeps its journal in memory does not have.
        let path = path.filter(|path| *path != Path::new(USUAL_FOLDERS[0]));
        let roots = path.map_or_else(|| USUAL_FOLDERS.map(PathBuf::from).into(), |path| vec![path.to_owned()]);
        let identifier = identifier.into();
        Journal { roots, identifier, since, known: HashMap::new(), open: Vec::new() }
    }

    pub(super) fn name(&self) -> String {
        format!("the journal in {}", self.roots[0].display())
    }

    /// Hands over messages in the order of their times. Returns whether there may be more at once.
    pub(super) fn read(&mut self, take: &mut dyn FnMut(&[u8], Time)) -> io::Result<bool> {
        let mut trouble = self.list().err();
        for _ in 0..MESSAGES_PER_STEP {
            for file in &mut self.open {
                trouble = file.look_ahead().err().or(trouble);
            }
            let waiting = self.open.iter_mut().filter(|file| file.ahead.is_some());
            let first = waiting.min_by_key(|file| file.ahead.as_ref().map(|(time, _)| *time));
            let Some((time, message)) = first.and_then(|file| file.ahead.take()) else {
                self.close_finished();
                let loss = || self.open.iter().find_map(|file| file.loss.as_deref()).map(io::Error::other);
                return trouble.or_else(loss).map_or(Ok(false), Err);
            };
            take(&message, Time((time / 1000) as i64));
        }
        Ok(true)
    }

    fn close_finished(&mut self) {
        let matters = |file: &JournalFile| !file.is_finished || file.loss.is_some();
        self.open.retain(|file| matters(file) && self.known.values().any(|id| *id == file.id));
    }

    /// Opens the files that are new. One that fails is tried again next time, as journald may be making it.
    fn list(&mut self) -> io::Result<()> {
        let mut found = Vec::new();
        let failures: Vec<io::Error> = self.roots.iter().filter_map(|root| gather(root, 1, &mut found).err()).collect();
        let mut outcome = match failures.into_iter().next() {
            _ if !found.is_empty() => Ok(()),
            Some(failure) => Err(failure),
            None => Err(io::Error::other("it has no journal files")),
        };
        let mut known = HashMap::new();
        for listed in found {
            match self.known.get(&listed).copied().map_or_else(|| self.admit(&listed.0), Ok) {
                Ok(id) => _ = known.insert(listed, id),
                // journald sets such a file aside after an unclean shutdown, and it will never be whole.
                Err(_) if listed.0.extension().is_some_and(|ending| ending == "journal~") => {}
                Err(error) => outcome = Err(error),
            }
        }
        self.known = known;
        outcome
    }

    fn admit(&mut self, path: &Path) -> io::Result<FileId> {
        let file = JournalFile::open(path, &self.identifier, self.since)?;
        let id = file.id;
        // A file that was only renamed is read on from where it was.
        let is_known = self.known.values().chain(self.open.iter().map(|open| &open.id)).any(|held| *held == id);
        if !is_known && !file.is_finished {
            self.open.push(file);
        }
        Ok(id)
    }
}

/// journald keeps a folder for each machine id.
fn gather(path: &Path, depth: u32, found: &mut Vec<Listed>) -> io::Result<()> {
    let kind = path.metadata()?;
    if kind.is_file() {
        found.push((path.to_owned(), kind.ino()));
        return Ok(());
    }
    for entry in path.read_dir()?.flatten() {
        let path = entry.path();
        if path.extension().is_some_and(|ending| ending == "journal" || ending == "journal~") {
            found.push((path, entry.ino()));
        } else if depth > 0 && path.is_dir() {
            let _ = gather(&path, depth - 1, found);
        }
    }
    Ok(())
}
