//! Log monitors: each reads one log, and tries its rules on every new message.

mod journal;
mod lines;
mod tail;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use remuda_detector::{FileLines, KernelRecord, Kind, LogConfig, LogKind, Matcher, Monitor};
use remuda_live::clock::time_of_day;
use remuda_model::{Span, Time};

use self::journal::Journal;
pub use self::lines::{Flow, Lines};
use self::tail::Tail;
use crate::board::{Board, Progress, Status};
use crate::pressure::Machine;

/// Between looks at a log that has nothing new.
const PAUSE: Duration = Duration::from_millis(200);
/// How long `--once` reads a pipe or device that never runs dry.
const LONGEST_STREAM: Duration = Duration::from_secs(5);

pub(crate) struct LogWatch {
    name: String,
    source: Source,
    judge: Judge,
    /// What was last said to be wrong, so that it is said once.
    trouble: Option<String>,
    /// Of the last read.
    error: Option<io::Error>,
}

enum Source {
    Lines(Box<Tail>, Format),
    Journal(Journal),
}

enum Format {
    /// Records are dated from the boot, so without that none can be told to be recent.
    Kernel {
        boot: Option<Time>,
        next_sequence: Option<u64>,
    },
    File(Box<FileLines>),
}

struct Judge {
    board: Arc<Board>,
    monitor: usize,
    config: LogConfig,
    /// Older messages are dropped.
    since: Time,
    matcher: Matcher,
    progress: Progress,
    has_warned_of_format: bool,
    /// Some line has had the log's format.
    has_understood: bool,
}

impl LogWatch {
    /// One for each of the board's log monitors.
    pub(crate) fn all(board: &Arc<Board>, machine: &Machine) -> Vec<LogWatch> {
        let now = time_of_day();
        let boot = machine.boot_time(now);
        let boot = boot.inspect_err(|error| board.warn(format!("cannot tell the time of boot from {error}"))).ok();
        let watch = |(index, monitor): (usize, &Monitor)| match &monitor.kind {
            Kind::Log(config) => Some(LogWatch::new(board.clone(), index, config, boot, now)),
            Kind::Plugin(_) => None,
        };
        board.monitors.iter().enumerate().filter_map(watch).collect()
    }

    fn new(board: Arc<Board>, monitor: usize, config: &LogConfig, boot: Option<Time>, now: Time) -> LogWatch {
        let since = (now - config.lookback).max(boot.unwrap_or_default() + config.delay);
        let tail = |path: &Path, format| (path.display().to_string(), Source::Lines(Tail::new(path).into(), format));
        let (name, source) = match &config.kind {
            LogKind::Kernel(path) => tail(path, Format::Kernel { boot, next_sequence: None }),
            LogKind::File(path, format) => tail(path, Format::File(Box::new(FileLines::new(format)))),
            LogKind::Journal { path, identifier } => {
                let journal = Journal::new(path.as_deref(), identifier, since);
                (journal.name(), Source::Journal(journal))
            }
        };
        let (matcher, progress) = (Matcher::new(config), Progress::default());
        let (config, has_warned_of_format, has_understood) = (config.clone(), false, false);
        let judge = Judge { board, monitor, config, since, matcher, progress, has_warned_of_format, has_understood };
        LogWatch { name, source, judge, trouble: None, error: None }
    }

    /// Reads a little. Returns whether there may be more at once.
    pub(crate) fn step(&mut self) -> bool {
        let judge = &mut self.judge;
        let outcome = match &mut self.source {
            Source::Lines(tail, format) => tail.read(&mut |line| judge.take_line(format, line)),
            Source::Journal(journal) => journal.read(&mut |message, time| {
                judge.progress.lines += 1;
                judge.take(String::from_utf8_lossy(message).trim(), time);
            }),
        };
        let has_more = matches!(outcome, Ok(true));
        if !has_more {
            self.judge.progress.has_caught_up = true;
            self.conclude(outcome.err());
        }
        self.judge.board.state().held[self.judge.monitor].progress = self.judge.progress;
        has_more
    }

    pub(crate) fn follow(mut self) -> ! {
        loop {
            while self.step() {}
            match &self.source {
                Source::Lines(tail, _) => _ = tail.wait(),
                Source::Journal(_) => std::thread::sleep(PAUSE),
            }
        }
    }

    /// Reads what is there now.
    pub(crate) fn read_once(&mut self) {
        let began = Instant::now();
        let mut has_waited = false;
        loop {
            let has_more = self.step();
            let Source::Lines(tail, format) = &mut self.source else { if has_more { continue } else { return } };
            if tail.is_stream() && began.elapsed() > LONGEST_STREAM {
                return self.judge.board.warn(format!("{} has no end, so only its start was read", self.name));
            }
            if !has_more && (has_waited || !tail.is_pipe()) {
                tail.finish(&mut |line| self.judge.take_line(format, line));
                if tail.is_pipe() && self.judge.progress.lines == 0 {
                    self.conclude(Some(io::Error::other("nothing came through the pipe")));
                } else if self.error.is_none() {
                    // Its last line may have been the first to be understood, or not to be.
                    self.conclude(None);
                }
                return;
            }
            // A pipe's writer could not begin before it had a reader.
            has_waited = !has_more && !tail.wait();
        }
    }

    /// Once there is no more to read for now.
    fn conclude(&mut self, error: Option<io::Error>) {
        let why = error.as_ref().map(io::Error::to_string).or_else(|| self.doubt().map(String::from));
        let trouble = why.map(|why| format!("cannot read {}: {why}", self.name));
        if trouble != self.trouble {
            match &trouble {
                Some(trouble) => self.judge.board.warn(trouble.clone()),
                None => tracing::info!("{} can be read again", self.name),
            }
        }
        self.judge.progress.is_readable = trouble.is_none();
        self.judge.board.conclude(self.judge.monitor, trouble.as_deref());
        (self.trouble, self.error) = (trouble, error);
    }

    /// Why a log that gives no error still says nothing of the machine.
    fn doubt(&self) -> Option<&'static str> {
        match &self.source {
            Source::Lines(_, Format::Kernel { boot: None, .. }) => Some("the time of boot is not known"),
            Source::Lines(tail, _) if tail.is_empty_device() => Some("it is an empty device"),
            _ if self.judge.progress.unparsed > 0 && !self.judge.has_understood => Some("no line has its format"),
            _ => None,
        }
    }
}

impl Judge {
    fn take_line(&mut self, format: &mut Format, line: &[u8]) {
        self.progress.lines += 1;
        let line = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Into::into);
        match format {
            Format::Kernel { .. } if line.is_empty() || line.starts_with(' ') => {}
            Format::Kernel { boot, next_sequence } => {
                let Some(record) = KernelRecord::parse(&line) else {
                    return self.pass_over(&line, "it is not a kernel record");
                };
                let expected = next_sequence.replace(record.sequence.saturating_add(1)).unwrap_or(record.sequence);
                self.progress.lost = self.progress.lost.saturating_add(record.sequence.saturating_sub(expected));
                self.has_understood = true;
                if let Some(boot) = boot.filter(|_| !record.text.is_empty()) {
                    self.take(&record.text, boot + Span((record.microseconds / 1000) as i64));
                }
            }
            Format::File(lines) if lines.is_skipped(&line) => {}
            Format::File(lines) => {
                let Some(time) = lines.time(&line) else {
                    return self.pass_over(&line, "its time does not fit timestamp and timestampFormat");
                };
                self.has_understood = true;
                if time >= self.since
                    && let Some(message) = lines.message(&line)
                {
                    self.take(message, time);
                }
            }
        }
    }

    /// A wrong format would otherwise look like a healthy machine.
    fn pass_over(&mut self, line: &str, why: &str) {
        self.progress.unparsed += 1;
        if !std::mem::replace(&mut self.has_warned_of_format, true) {
            let (file, line) = (&self.board.monitors[self.monitor].file, &line[..line.floor_char_boundary(80)]);
            self.board.warn(format!("{file} passes over {line:?} and lines like it, since {why}"));
        }
    }

    fn take(&mut self, message: &str, time: Time) {
        if time < self.since {
            return;
        }
        self.matcher.take(&self.config, message, time, |problem, text, time| {
            self.board.record(self.monitor, problem, Status::True, text, time);
        });
    }
}
