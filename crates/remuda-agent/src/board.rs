//! All that the agent has found. Monitors write to it, and reports and metrics are read from it.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use remuda_detector::{Declared, Kind, Monitor, Problem, quoted};
use remuda_live::clock::time_of_day;
use remuda_model::Time;
use tokio::sync::Notify;

use crate::events::{Event, Outbox};
use crate::pressure::Pass;

const LONGEST_MESSAGE: usize = 4096;
/// The bytes of Events that one look keeps.
const MOST_KEPT: usize = 32 << 20;
/// The reason of a log monitor's condition while it is Unknown.
const UNREAD: &str = "LogNotRead";

/// From better to worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
pub enum Status {
    False,
    Unknown,
    True,
}

impl Status {
    pub fn name(self) -> &'static str {
        self.into()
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
    /// Faults that an earlier run found, and that stand on the Node.
    pub(crate) inherited: Vec<Condition>,
    pub(crate) pass: Pass,
    pub(crate) audience: Audience,
}

pub(crate) struct Held {
    /// As declared. `None` is one whose plugin has yet to run.
    pub(crate) conditions: Vec<Option<Condition>>,
    pub(crate) progress: Progress,
}

impl Board {
    pub(crate) fn new(monitors: Vec<Monitor>, audience: Audience) -> Board {
        let hold = |monitor: &Monitor| {
            let has_rule = |at| monitor.problems().iter().any(|problem| problem.condition == Some(at));
            let conditions = (0..monitor.conditions.len()).map(|at| match monitor.kind {
                Kind::Log(_) => Some(unread(monitor, at, "the log has not been read to its end")),
                Kind::Plugin(_) => (!has_rule(at)).then(|| healthy(monitor, at)),
            });
            Held { conditions: conditions.collect(), progress: Progress::default() }
        };
        let problems = monitors.iter().filter(|monitor| monitor.is_counted).flat_map(Monitor::problems);
        let counts = problems.map(|problem| (problem.reason.clone(), 0)).collect();
        let held = monitors.iter().map(hold).collect();
        let state = State { held, counts, inherited: Vec::new(), pass: Pass::default(), audience };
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

    /// A log monitor has read all that there is, or says why it cannot. A fault that it has found stands either way.
    pub(crate) fn conclude(&self, index: usize, trouble: Option<&str>) {
        let monitor = &self.monitors[index];
        let status = if trouble.is_some() { Status::Unknown } else { Status::False };
        for (at, held) in self.state().held[index].conditions.iter_mut().flatten().enumerate() {
            if held.status != Status::True && (held.status != status || trouble.is_some_and(|why| why != held.message))
            {
                let since = if held.status == status { held.since } else { time_of_day() };
                let now = trouble.map_or_else(|| healthy(monitor, at), |why| unread(monitor, at, why));
                *held = Condition { since, ..now };
                self.conditions_changed.notify_one();
            }
        }
    }

    /// Whether a plugin gives this reason for this condition, and so can tell when it no longer holds.
    pub(crate) fn has_check(&self, condition: &str, reason: &str) -> bool {
        self.monitors.iter().filter(|monitor| matches!(monitor.kind, Kind::Plugin(_))).any(|monitor| {
            let sets_it =
                |problem: &Problem| problem.condition.is_some_and(|at| monitor.conditions[at].name == condition);
            monitor.problems().into_iter().any(|problem| problem.reason == reason && sets_it(problem))
        })
    }

    pub(crate) fn has_read_the_lookbacks(&self) -> bool {
        let is_read = |(monitor, held): (&Monitor, &Held)| match monitor.kind {
            Kind::Log(_) => held.progress.has_caught_up,
            Kind::Plugin(_) => true,
        };
        self.monitors.iter().zip(&self.state().held).all(is_read)
    }

    /// What this run has found. Where monitors declare the same condition, the worst report counts.
    pub(crate) fn conditions(&self) -> Vec<Condition> {
        let (mut merged, state) = (Vec::<Condition>::new(), self.state());
        for condition in state.held.iter().flat_map(|held| held.conditions.iter().flatten()) {
            match merged.iter_mut().find(|namesake| namesake.name == condition.name) {
                Some(namesake) if namesake.status < condition.status => namesake.clone_from(condition),
                Some(_) => {}
                None => merged.push(condition.clone()),
            }
        }
        for (monitor, held) in self.monitors.iter().zip(&state.held) {
            for (unchecked, _) in monitor.conditions.iter().zip(&held.conditions).filter(|(_, held)| held.is_none()) {
                merged.retain(|condition| condition.name != unchecked.name || condition.status == Status::True);
            }
        }
        merged
    }

    /// With the faults that an earlier run found.
    pub(crate) fn standing_conditions(&self) -> Vec<Condition> {
        let mut conditions = self.conditions();
        for fault in &self.state().inherited {
            conditions.iter_mut().filter(|held| held.name == fault.name).for_each(|held| held.clone_from(fault));
        }
        conditions
    }
}

fn unread(monitor: &Monitor, at: usize, why: &str) -> Condition {
    Condition { status: Status::Unknown, reason: UNREAD.into(), message: why.into(), ..healthy(monitor, at) }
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
