//! Reads objects from many files on all cores.
//!
//! One thread cuts files into batches, workers convert them, and the caller's thread takes the results in order. The
//! queue of awaited results is short, which is what bounds memory.

mod inputs;
mod report;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;

pub use report::ReadReport;

use crate::batch::{Batch, Mode};
use crate::diagnostic::Diagnostic;
use crate::limits::{self, MAX_OBJECTS};
use crate::object::{self, Object};
use crate::value::Value;
use crate::{decode, file};
use inputs::Found;

type Converted<T> = Result<Vec<T>, Diagnostic>;
type Job<T> = (Batch, SyncSender<Converted<T>>);

enum Awaited<T> {
    Batch(Receiver<Converted<T>>),
    EndOfFile { name: String, found: Found, fault: Option<Diagnostic> },
}

/// Reads files, folders, tar archives and `-` (standard input), and flattens their lists.
///
/// `convert` runs on all cores, and `sink` gets its results in input order. Objects come without
/// `metadata.managedFields`.
pub fn read_objects<T: Send>(
    inputs: &[PathBuf],
    convert: impl Fn(Object<'_>) -> T + Sync,
    mut sink: impl FnMut(T) + Send,
) -> ReadReport {
    read_objects_while(inputs, &[], convert, |converted| {
        sink(converted);
        true
    })
}

/// As [`read_objects`], for as long as `sink` wants more. `aliases` are names for inputs whose paths
/// would mean nothing to the user.
pub fn read_objects_while<T: Send>(
    inputs: &[PathBuf],
    aliases: &[(PathBuf, String)],
    convert: impl Fn(Object<'_>) -> T + Sync,
    sink: impl FnMut(T) -> bool + Send,
) -> ReadReport {
    let aliases = aliases.iter().map(|(path, name)| (path.display().to_string(), name.clone())).collect();
    Reading { aliases, ..Reading::new(Mode::OBJECTS.batch_bytes, MAX_OBJECTS) }.run(inputs, convert, sink)
}

/// One run of [`read_objects`], with limits of the caller's choosing.
pub struct Reading {
    mode: Mode,
    max_objects: usize,
    aliases: Vec<(String, String)>,
    /// Files are numbered from 1. The rest of this one is not worth reading.
    failed_file: AtomicUsize,
}

impl Reading {
    pub fn new(batch_bytes: usize, max_objects: usize) -> Reading {
        let mode = Mode { batch_bytes, ..Mode::OBJECTS };
        Reading { mode, max_objects, aliases: Vec::new(), failed_file: AtomicUsize::new(0) }
    }

    pub fn run<T: Send>(
        &self,
        paths: &[PathBuf],
        convert: impl Fn(Object<'_>) -> T + Sync,
        sink: impl FnMut(T) -> bool,
    ) -> ReadReport {
        let workers = limits::threads();
        let (jobs, queue) = mpsc::channel();
        let (awaited, in_order) = mpsc::sync_channel(2 * workers + 4);
        let queue = Mutex::new(queue);
        thread::scope(|scope| {
            scope.spawn(move || self.cut(paths, &jobs, &awaited));
            for _ in 0..workers {
                scope.spawn(|| self.work(&queue, &convert));
            }
            self.collect(in_order, sink)
        })
    }

    fn cut<T>(&self, paths: &[PathBuf], jobs: &Sender<Job<T>>, awaited: &SyncSender<Awaited<T>>) {
        let mut file_number = 0;
        let _ = inputs::each(paths, &mut |input| {
            file_number += 1;
            let mut deliver = |batch| {
                let (reply, result) = mpsc::sync_channel(1);
                let is_wanted = self.failed_file.load(Ordering::Relaxed) != file_number
                    && jobs.send((batch, reply)).is_ok()
                    && awaited.send(Awaited::Batch(result)).is_ok();
                // The fault that made it unwanted is reported in place of this one.
                if is_wanted { Ok(()) } else { Err(Diagnostic::error("reading was stopped")) }
            };
            let name = self.aliases.iter().find(|(path, _)| path == input.name).map_or(input.name, |(_, name)| name);
            let bytes = input.bytes.map_err(|error| decode::cannot_read(name, &error));
            let text = bytes.and_then(|bytes| decode::text(name, bytes));
            let fault = text.and_then(|bytes| file::split(name, bytes, self.mode, &mut deliver)).err();
            match awaited.send(Awaited::EndOfFile { name: name.into(), found: input.found, fault }) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            }
        });
    }

    fn work<T>(&self, queue: &Mutex<Receiver<Job<T>>>, convert: &impl Fn(Object<'_>) -> T) {
        let next_job = || queue.lock().ok()?.recv().ok();
        while let Some((batch, reply)) = next_job() {
            let _ = reply.send(self.convert_batch(batch, convert));
        }
    }

    fn convert_batch<T>(&self, batch: Batch, convert: &impl Fn(Object<'_>) -> T) -> Converted<T> {
        // Only a batch that needs its list's type has waited for it.
        let list = batch.list.clone();
        let tape = file::parse_batch(batch, self.mode)?;
        let mut converted = Vec::new();
        let mut visit = |object: Object<'_>| converted.push(convert(object));
        for root in tape.tree.roots().map(|root| Value::root(&tape, root)) {
            match &list {
                Some(list) => object::in_item(root, list.get(), &mut visit),
                None => object::in_document(root, &mut visit)?,
            }
        }
        Ok(converted)
    }

    fn collect<T>(&self, in_order: Receiver<Awaited<T>>, mut sink: impl FnMut(T) -> bool) -> ReadReport {
        let mut report = ReadReport::default();
        let (mut file_number, mut total, mut delivered, mut first_fault) = (1, 0, 0, None);
        for awaited in in_order {
            match awaited {
                Awaited::Batch(result) => match result.recv() {
                    // A worker panicked, and the scope is about to pass that on.
                    Err(_) => break,
                    Ok(_) if first_fault.is_some() => {}
                    Ok(Err(fault)) => {
                        first_fault = Some(fault);
                        self.failed_file.store(file_number, Ordering::Relaxed);
                    }
                    Ok(Ok(converted)) if total + converted.len() > self.max_objects => {
                        let message = format!("the input holds more than the limit of {} objects", self.max_objects);
                        report.errors.push(Diagnostic::error(message));
                        break;
                    }
                    Ok(Ok(converted)) => {
                        total += converted.len();
                        delivered += converted.len();
                        if !converted.into_iter().all(&mut sink) {
                            break;
                        }
                    }
                },
                Awaited::EndOfFile { name, found, fault } => {
                    report.names.push(name);
                    report.record(found, std::mem::take(&mut delivered), first_fault.take().or(fault));
                    file_number += 1;
                }
            }
        }
        report
    }
}
