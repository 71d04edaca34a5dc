//! Runs custom plugins.

use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use remuda_detector::{Check, Kind, Problem, quoted};
use remuda_live::clock::{duration, time_of_day};
use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, waitpgid};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, timeout};

use crate::board::{Board, Status};

/// Of each of a program's two streams. The rest is read and dropped.
const MOST_CAPTURED: u64 = 4096;
/// For output to end once the program has, and for a program to die once it is killed.
const GRACE: Duration = Duration::from_millis(500);
const NOT_STARTED: &str = "Error in starting plugin. Please check the error log";

type Finding = (Status, String);
/// The latest for each rule's problem.
type Findings = Vec<(Problem, Option<Finding>)>;

/// One rule of one monitor.
struct Runner {
    board: Arc<Board>,
    monitor: usize,
    check: Check,
    /// Shared by the rules of a monitor.
    slots: Arc<Semaphore>,
    /// Shared too.
    findings: Arc<Mutex<Findings>>,
    /// Killed, but stuck in the kernel, as on a dead disk.
    undying: Option<Child>,
    /// The process groups of earlier runs.
    groups: Vec<Pid>,
    last_complaint: String,
}

/// Kills a program with all that it started, also when the agent stops.
struct Group(Option<Pid>);

impl Group {
    fn kill(&mut self) {
        if let Some(leader) = self.0.take() {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Runs each rule now, and then at its interval.
pub(crate) fn keep_running(board: &Arc<Board>) {
    for mut runner in runners(board) {
        tokio::spawn(async move {
            let mut ticks = tokio::time::interval(duration(runner.check.interval));
            ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
            loop {
                ticks.tick().await;
                let finding = runner.run().await;
                runner.record(finding);
                // Each further run would only get stuck too.
                if let Some(mut child) = runner.undying.take() {
                    let _ = child.wait().await;
                }
                runner.reap();
            }
        });
    }
}

/// The results count in the order of the rules, however long each takes.
pub(crate) async fn run_once(board: &Arc<Board>) {
    let run = |(at, mut runner): (usize, Runner)| async move { (at, runner.run().await, runner) };
    let mut ended = runners(board).into_iter().enumerate().map(run).collect::<JoinSet<_>>().join_all().await;
    ended.sort_by_key(|(at, ..)| *at);
    ended.into_iter().for_each(|(_, finding, runner)| runner.record(finding));
}

fn runners(board: &Arc<Board>) -> Vec<Runner> {
    let mut runners = Vec::new();
    for (monitor, config) in board.monitors.iter().enumerate() {
        let Kind::Plugin(plugins) = &config.kind else { continue };
        let slots = Arc::new(Semaphore::new(plugins.concurrency.min(plugins.checks.len())));
        let findings = Arc::new(Mutex::new(plugins.checks.iter().map(|check| (check.problem.clone(), None)).collect()));
        runners.extend(plugins.checks.iter().map(|check| Runner {
            board: board.clone(),
            monitor,
            check: check.clone(),
            slots: slots.clone(),
            findings: Arc::clone(&findings),
            undying: None,
            groups: Vec::new(),
            last_complaint: String::new(),
        }));
    }
    runners
}

impl Runner {
    /// Of the problems that set one condition the worst counts, so a check cannot clear what it did not measure.
    fn record(&self, finding: Finding) {
        let own = &self.check.problem;
        if own.condition.is_none() {
            return self.board.record(self.monitor, own, finding.0, &finding.1, time_of_day());
        }
        let mut findings = self.findings.lock().unwrap_or_else(PoisonError::into_inner);
        for (_, latest) in findings.iter_mut().filter(|(problem, _)| problem == own) {
            *latest = Some(finding.clone());
        }
        let related = || findings.iter().filter(|(problem, _)| problem.condition == own.condition);
        let checked = related().filter_map(|(problem, latest)| Some((problem, latest.as_ref()?)));
        if let Some((problem, worst)) = checked.max_by_key(|(_, (status, _))| *status)
            && (worst.0 == Status::True || related().all(|(_, latest)| latest.is_some()))
        {
            self.board.record(self.monitor, problem, worst.0, &worst.1, time_of_day());
        }
    }

    async fn run(&mut self) -> Finding {
        let _slot = self.slots.clone().acquire_owned().await;
        let mut command = Command::new(&self.check.program);
        command.args(&self.check.arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = match command.process_group(0).spawn() {
            Ok(child) => child,
            Err(error) => {
                self.complain(format!("cannot start {}: {error}", self.check.program));
                return (Status::Unknown, NOT_STARTED.into());
            }
        };
        let mut streams = [Vec::new(), Vec::new()];
        let code = self.supervise(&mut child, &mut streams).await;
        if code.is_none() && timeout(GRACE, child.wait()).await.is_err() {
            self.undying = Some(child);
        }
        let [output, errors] = streams.map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned());
        let program = &self.check.program;
        let (status, mut message) = match code {
            Some(0) => (Status::False, output),
            Some(1) => (Status::True, output),
            Some(_) => (Status::Unknown, output),
            None => {
                let (program, output) = (quoted(program), quoted(&output));
                let message =
                    format!("Timeout when running plugin {program}: state - signal: killed. output - {output}");
                (Status::Unknown, message)
            }
        };
        if status != Status::False && !errors.is_empty() {
            self.complain(format!("{program} wrote to standard error: {errors}"));
        }
        message.truncate(message.floor_char_boundary(self.check.longest_output));
        (status, message)
    }

    /// Returns the exit status, which is -1 after a signal, or `None` if time ran out.
    async fn supervise(&mut self, child: &mut Child, [output, errors]: &mut [Vec<u8>; 2]) -> Option<i32> {
        let mut group = Group(child.id().and_then(|id| Pid::from_raw(id.cast_signed())));
        if let Some(leader) = group.0 {
            self.groups.push(leader);
        }
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let mut reading = std::pin::pin!(async { tokio::join!(capture(stdout, output), capture(stderr, errors)) });
        let mut exit = std::pin::pin!(timeout(duration(self.check.timeout), child.wait()));
        let (exit, is_read) = tokio::select! {
            exit = &mut exit => (exit, false),
            _ = &mut reading => (exit.await, true),
        };
        if exit.is_err() {
            group.kill();
        }
        let is_read = is_read || timeout(GRACE, reading).await.is_ok();
        // What it left running is killed only if it holds the pipes. A plugin may start a service on purpose.
        if is_read {
            group.0 = None;
        }
        Some(exit.ok()?.ok().and_then(|status| status.code()).unwrap_or(-1))
    }

    /// In a container the agent is process 1, and so the parent of whatever a plugin leaves behind.
    fn reap(&mut self) {
        self.groups.retain(|group| {
            let mut outcomes = std::iter::repeat_with(|| waitpgid(*group, WaitOptions::NOHANG));
            outcomes.find(|outcome| !matches!(outcome, Ok(Some(_)))).is_some_and(|outcome| outcome.is_ok())
        });
    }

    fn complain(&mut self, text: String) {
        if text != self.last_complaint {
            self.board.warn(text.clone());
            self.last_complaint = text;
        }
    }
}

async fn capture(stream: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) {
    let Some(mut stream) = stream else { return };
    let _ = (&mut stream).take(MOST_CAPTURED).read_to_end(kept).await;
    let _ = tokio::io::copy(&mut stream, &mut tokio::io::sink()).await;
}
