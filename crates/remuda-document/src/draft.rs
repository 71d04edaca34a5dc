//! Replaces a file whole or not at all.

use std::fs::{File, Permissions};
use std::io::{self, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, linkat};

/// A file's next content. It has no name until it is finished, so Ctrl-C or a crash leaves nothing behind.
pub struct Draft {
    file: File,
    /// `None` for a device or a pipe, which is written in place.
    target: Option<PathBuf>,
    permissions: Option<Permissions>,
}

impl Draft {
    /// A link is followed, and a file that exists keeps its permissions.
    pub fn of(path: &Path) -> io::Result<Draft> {
        let old = path.metadata().ok();
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
        if is_descriptor || old.as_ref().is_some_and(|old| !old.is_file()) {
            return Ok(Draft { file: File::options().append(true).open(path)?, target: None, permissions: None });
        }
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = folder_of(&target);
        // Otherwise the error would name a temporary file.
        folder.metadata()?;
        let file = tempfile::tempfile_in(folder)?;
        Ok(Draft { file, target: Some(target), permissions: old.map(|old| old.permissions()) })
    }

    /// If the file is new, only its owner may read it.
    #[must_use]
    pub fn private(self) -> Draft {
        Draft { permissions: self.permissions.or(Some(Permissions::from_mode(0o600))), ..self }
    }

    pub fn finish(mut self) -> io::Result<()> {
        let Some(target) = self.target.take() else { return Ok(()) };
        self.settle(&self.file)?;
        let mut builder = tempfile::Builder::new();
        let named = builder.prefix(".remuda-").make_in(folder_of(&target), |name| self.give_name(name))?;
        named.persist(&target).map_err(|failed| failed.error)
    }

    /// Only Linux can link a file that has no name. Elsewhere it is copied.
    fn give_name(&self, name: &Path) -> io::Result<()> {
        let descriptor = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        if linkat(CWD, descriptor.as_str(), CWD, name, AtFlags::SYMLINK_FOLLOW).is_ok() {
            return Ok(());
        }
        let (mut original, mut copy) = (&self.file, File::create_new(name)?);
        let copied = original.rewind().and_then(|()| io::copy(&mut original, &mut copy));
        copied.and_then(|_| self.settle(&copy)).inspect_err(|_| drop(std::fs::remove_file(name)))
    }

    fn settle(&self, file: &File) -> io::Result<()> {
        if let Some(permissions) = &self.permissions {
            file.set_permissions(permissions.clone())?;
        }
        file.sync_all()
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}
