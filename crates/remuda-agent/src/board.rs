//! All that the agent has found. Monitors write to it, and reports and metrics are read from it.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use remuda_live::clock::time_of_day;
use remuda_model::Time;
use tokio::sync::Notify;

use crate::config::{Declared, Kind, Monitor, Problem};
use crate::events::{Event, Outbox};
use crate::go::quoted;
use crate::pressure::Pass;

const LONGEST_MESSAGE: usize = 4096;
/// The bytes of Events that one look keeps.
const MOST_KEPT: usize = 32 << 20;

/// From better to worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    False,
    Unknown,
    True,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Status::False => "False",
            Status::Unknown => "Unknown",
            Status::True => "True",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub name: String,
    pub status: Status,
    pub reason: String,
    pub message: String,
    pub since: Time,
}

/// How far a log monitor has come.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    pub(crate) is_readable: bool,
    /// It has reached the end of its log at least once.
    pub(crate) has_caught_up: bool,
    pub(crate) lines: u64,
    pub(crate) unparsed: u64,
    /// Kernel records that were overwritten before they were read.
    pub(crate) lost: u64,
}

/// Where Events and warnings go.
pub(crate) enum Audience {
    /// To the log, and folded for a cluster.
    Live(Outbox),
    /// Each is kept, to be printed.
    Once { events: Vec<Event>, bytes: usize, warnings: Vec<String> },
}

pub(crate) struct Board {
    pub(crate) monitors: Vec<Monitor>,
    pub(crate) conditions_changed: Notify,
    pub(crate) event_added: Notify,
    state: Mutex<State>,
}

pub(crate) struct State {
    /// In the order of the monitors.
    pub(crate) held: Vec<Held>,
    /// By reason.
    pub(crate) counts: BTreeMap<String, u64>,
    pub(crate) pass: Pass,
    pub(crate) audience: Audience,
}

pub(crate) struct Held {
    /// As declared. `None` is one that is not reported until it has been checked.
    pub(crate) conditions: Vec<Option<Condition>>,
    pub(crate) progress: Progress,
}

impl Board {
    pub(crate) fn new(monitors: Vec<Monitor>, audience: Audience) -> Board {
        let hold = |monitor: &Monitor| {
            let is_shy = matches!(&monitor.kind, Kind::Plugin(plugins) if plugins.skips_initial_status);
            let awaits_check = |at| is_shy && monitor.problems().iter().any(|problem| problem.condition == Some(at));
            let conditions = (0..monitor.conditions.len()).map(|at| (!awaits_check(at)).then(|| healthy(monitor, at)));
            Held { conditions: conditions.collect(), progress: Progress::default() }
        };
        let problems = monitors.iter().filter(|monitor| monitor.is_counted).flat_map(Monitor::problems);
        let counts = problems.map(|problem| (problem.reason.clone(), 0)).collect();
        let state = State { held: monitors.iter().map(hold).collect(), counts, pass: Pass::default(), audience };
        Board { monitors, conditions_changed: Notify::new(), event_added: Notify::new(), state: Mutex::new(state) }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes what one rule of a monitor found. True means that the problem is there.
    pub(crate) fn record(&self, index: usize, problem: &Problem, status: Status, message: &str, time: Time) {
        let monitor = &self.monitors[index];
        let message = &message[..message.floor_char_boundary(LONGEST_MESSAGE)];
        // A log's clock may be ahead, and a remedy would wait for it.
        let time = time.min(time_of_day());
        let mut state = self.state();
        let (reason, message, is_warning) = match problem.condition {
            None if status == Status::False => return,
            None => (problem.reason.clone(), message.to_owned(), true),
            Some(at) => {
                let held = &mut state.held[index].conditions[at];
                let was_hidden = held.is_none();
                let condition = held.get_or_insert_with(|| healthy(monitor, at));
                let is_news = is_news(monitor, condition, problem, status, message);
                if is_news || was_hidden {
                    self.conditions_changed.notify_one();
                }
                if !is_news {
                    return;
                }
                // A condition rule counts its `for` from this, so a new reason or message must not move it.
                let since = if condition.status == status { condition.since } else { time };
                *condition = Condition { status, since, ..healthy(monitor, at) };
                if status != Status::False {
                    message.clone_into(&mut condition.message);
                }
                if status == Status::True {
                    condition.reason.clone_from(&problem.reason);
                }
                (condition.reason.clone(), announcement(condition), status == Status::True)
            }
        };
        if let Some(count) = state.counts.get_mut(&reason).filter(|_| is_warning && monitor.is_counted) {
            *count += 1;
        }
        drop(state);
        self.announce(Event { source: monitor.source.clone(), is_warning, reason, message, time });
    }

    pub(crate) fn announce(&self, event: Event) {
        match &mut self.state().audience {
            Audience::Live(outbox) => {
                if outbox.add(event, Instant::now()) {
                    self.event_added.notify_one();
                }
            }
            Audience::Once { bytes: MOST_KEPT.., .. } => {}
            Audience::Once { events, bytes, warnings } => {
                *bytes += size_of::<Event>() + event.message.len();
                events.push(event);
                if *bytes >= MOST_KEPT {
                    warnings.push(format!("only the first {} events are shown", events.len()));
                }
            }
        }
    }

    pub(crate) fn warn(&self, text: String) {
        match &mut self.state().audience {
            Audience::Live(_) => tracing::warn!("{text}"),
            Audience::Once { warnings, .. } if warnings.contains(&text) => {}
            Audience::Once { warnings, .. } => warnings.push(text),
        }
    }

    pub(crate) fn set_progress(&self, index: usize, progress: Progress) {
        self.state().held[index].progress = progress;
    }

    pub(crate) fn has_read_the_lookbacks(&self) -> bool {
        let is_read = |(monitor, held): (&Monitor, &Held)| match monitor.kind {
            Kind::Log(_) => held.progress.has_caught_up,
            Kind::Plugin(_) => true,
        };
        self.monitors.iter().zip(&self.state().held).all(is_read)
    }

    /// Where monitors declare the same condition, the worst report counts.
    pub(crate) fn conditions(&self) -> Vec<Condition> {
        let mut merged: Vec<Condition> = Vec::new();
        for condition in self.state().held.iter().flat_map(|held| held.conditions.iter().flatten()) {
            match merged.iter_mut().find(|namesake| namesake.name == condition.name) {
                Some(namesake) if namesake.status < condition.status => namesake.clone_from(condition),
                Some(_) => {}
                None => merged.push(condition.clone()),
            }
        }
        merged
    }
}

fn healthy(monitor: &Monitor, at: usize) -> Condition {
    let Declared { name, reason, message } = monitor.conditions[at].clone();
    Condition { name, status: Status::False, reason, message, since: time_of_day() }
}

fn is_news(monitor: &Monitor, held: &Condition, problem: &Problem, status: Status, message: &str) -> bool {
    let follows_message = matches!(&monitor.kind, Kind::Plugin(plugins) if plugins.follows_message);
    let differs = held.reason != problem.reason || follows_message && held.message != message;
    held.status != status || status == Status::True && differs
}

fn announcement(Condition { name, status, reason, message, .. }: &Condition) -> String {
    format!("Node condition {name} is now: {}, reason: {reason}, message: {}", status.name(), quoted(message))
}
