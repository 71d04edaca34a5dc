//! An action on its way out, and what it has to wait for.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use remuda_engine::Action;

use super::deed::Deed;

/// After this long, an action that still waits for others is given up and decided again.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Ordered so that the greatest of several decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    Done,
    #[default]
    Open,
    Dropped,
}

/// Lets a later action wait for an earlier one.
#[derive(Clone, Debug, Default)]
pub(super) struct Ticket(Rc<Cell<Fate>>);

impl Ticket {
    pub(super) fn fate(&self) -> Fate {
        self.0.get()
    }
}

pub(super) struct Write {
    pub(super) action: Action,
    pub(super) deed: Deed,
    pub(super) ticket: Ticket,
    pub(super) decided: Instant,
    /// It was decided on a view that showed these as done, so it falls with any of them.
    after: Vec<Ticket>,
}

impl Write {
    pub(super) fn new(action: Action, deed: Deed, after: Vec<Ticket>) -> Write {
        Write { action, deed, ticket: Ticket::default(), decided: Instant::now(), after }
    }

    /// `Done` once it may be sent.
    pub(super) fn groundwork(&self) -> Fate {
        match self.after.iter().map(Ticket::fate).max().unwrap_or(Fate::Done) {
            Fate::Open if self.decided.elapsed() > LONGEST_WAIT => Fate::Dropped,
            fate => fate,
        }
    }

    pub(super) fn finish(mut self) -> Deed {
        self.ticket.0.set(Fate::Done);
        std::mem::take(&mut self.deed)
    }
}

impl Drop for Write {
    fn drop(&mut self) {
        if self.ticket.fate() == Fate::Open {
            self.ticket.0.set(Fate::Dropped);
        }
    }
}
