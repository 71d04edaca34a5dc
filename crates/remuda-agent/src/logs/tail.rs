//! Follows a file through its rotations, or a device or pipe. No read waits for a writer.

use std::fs::{File, Metadata};
use std::io::{self, Seek};
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};

use super::PAUSE;
use super::lines::{Flow, Lines};

/// How much of what was last read is compared, to notice a file that was emptied and has grown again.
const REMEMBERED: usize = 256;
/// A writer keeps to a renamed file until it is told of the new one.
const LONGEST_LINGER: Duration = Duration::from_secs(300);

pub(super) struct Tail {
    path: PathBuf,
    current: Option<Open>,
    rotated: Option<Open>,
}

struct Open {
    file: File,
    found: Metadata,
    lines: Lines,
    flow: Flow,
    position: u64,
    /// The bytes just before `position`.
    remembered: Vec<u8>,
    last_news: Instant,
}

impl Tail {
    pub(super) fn new(path: &Path) -> Tail {
        Tail { path: path.to_owned(), current: None, rotated: None }
    }

    /// Whether there may be more to read at once.
    pub(super) fn read(&mut self, take: &mut dyn FnMut(&[u8])) -> io::Result<bool> {
        if let Some(old) = &mut self.rotated {
            if old.read(take).unwrap_or(false) {
                return Ok(true);
            }
            let has_moved_on = self.current.as_ref().is_some_and(|new| new.position > 0);
            if has_moved_on || old.last_news.elapsed() > LONGEST_LINGER {
                self.close_rotated(take);
            }
        }
        let outcome = self.current.as_mut().map_or(Ok(false), |open| open.read(take));
        if matches!(outcome, Ok(true)) {
            return outcome;
        }
        let named = self.path.metadata()?;
        if self.current.as_ref().is_some_and(|open| (open.found.dev(), open.found.ino()) == (named.dev(), named.ino()))
        {
            return outcome;
        }
        let new = Open::new(&self.path)?;
        self.close_rotated(take);
        self.rotated = self.current.replace(new).map(|old| Open { last_news: Instant::now(), ..old });
        Ok(true)
    }

    /// Returns when there may be more. Only for a pipe or device is that known, and then the answer is true.
    pub(super) fn wait(&self) -> bool {
        match &self.current {
            Some(open) if open.flow == Flow::Quiet => {
                let limit = Timespec::try_from(PAUSE).ok();
                poll(&mut [PollFd::new(&open.file, PollFlags::IN)], limit.as_ref()).is_ok_and(|ready| ready > 0)
            }
            _ => {
                std::thread::sleep(PAUSE);
                false
            }
        }
    }

    pub(super) fn is_pipe(&self) -> bool {
        self.current.as_ref().is_some_and(|open| open.found.file_type().is_fifo())
    }

    /// As `/dev/null` is, which a container runtime puts over what it hides.
    pub(super) fn is_empty_device(&self) -> bool {
        let is_empty = |open: &Open| open.flow == Flow::Ended && open.position == 0;
        self.current.as_ref().is_some_and(|open| open.found.file_type().is_char_device() && is_empty(open))
    }

    /// Whether it may have no end.
    pub(super) fn is_stream(&self) -> bool {
        self.current.as_ref().is_some_and(|open| !open.found.is_file())
    }

    pub(super) fn finish(&mut self, take: &mut dyn FnMut(&[u8])) {
        if let Some(open) = &mut self.current {
            open.lines.finish(take);
        }
    }

    fn close_rotated(&mut self, take: &mut dyn FnMut(&[u8])) {
        if let Some(mut old) = self.rotated.take() {
            old.lines.finish(take);
        }
    }
}

/// Opening a pipe in the usual way would wait for a writer.
pub(super) fn open_at_once(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

impl Open {
    fn new(path: &Path) -> io::Result<Open> {
        let file = open_at_once(path)?;
        Ok(Open {
            found: file.metadata()?,
            file,
            lines: Lines::default(),
            flow: Flow::Ended,
            position: 0,
            remembered: Vec::new(),
            last_news: Instant::now(),
        })
    }

    fn read(&mut self, take: &mut dyn FnMut(&[u8])) -> io::Result<bool> {
        self.flow = Flow::Ended;
        if self.found.is_file() && self.was_truncated()? {
            self.lines.finish(take);
            self.file.rewind()?;
            self.position = 0;
            self.remembered.clear();
        }
        self.flow = self.lines.read(&self.file, take)?;
        let news = self.lines.last_read();
        if !news.is_empty() {
            self.position += news.len() as u64;
            self.remembered.extend_from_slice(&news[news.len().saturating_sub(REMEMBERED)..]);
            self.remembered.drain(..self.remembered.len().saturating_sub(REMEMBERED));
            self.last_news = Instant::now();
        }
        Ok(self.flow == Flow::Running)
    }

    fn was_truncated(&self) -> io::Result<bool> {
        let there = &mut [0; REMEMBERED][..self.remembered.len()];
        match self.file.read_exact_at(there, self.position - self.remembered.len() as u64) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(true),
            outcome => outcome.map(|()| *there != self.remembered),
        }
    }
}
