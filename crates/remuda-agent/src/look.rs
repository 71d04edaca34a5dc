//! One look at the machine, with no cluster.

use std::sync::Arc;

use remuda_document::Diagnostic;
use remuda_live::Failure;
use remuda_live::clock::time_of_day;

use crate::board::{Audience, Board, Condition};
use crate::events::Event;
use crate::logs::LogWatch;
use crate::pressure::{Pass, PressureWatch};
use crate::{Options, metrics, plugins};

#[derive(Clone, Debug)]
pub struct Sight {
    pub pass: Pass,
    pub conditions: Vec<Condition>,
    /// One for each match, by monitor.
    pub events: Vec<Event>,
    pub warnings: Vec<String>,
}

/// Reads each log's lookback, runs each plugin once and measures each signal.
pub fn look(options: &Options) -> Result<Sight, Failure> {
    let mut looking = Looking::new(options);
    looking.logs.iter_mut().for_each(LogWatch::read_once);
    remuda_live::block_on(async {
        let stop = remuda_live::stop_signal()?;
        tokio::select! {
            () = plugins::run_once(&looking.board) => Ok(()),
            () = stop => Err(Failure::Unable(Diagnostic::error("interrupted while plugins ran"))),
        }
    })?;
    let mut pass = PressureWatch::new(&options.machine, &options.settings).pass(time_of_day());
    pass.troubles.drain(..).for_each(|trouble| looking.board.warn(trouble));
    pass.alerts.drain(..).for_each(|(_, event)| looking.board.announce(event));
    Ok(Sight { pass, ..looking.sight() })
}

/// The log monitors, moved on by the caller and not by threads.
pub struct Looking {
    board: Arc<Board>,
    logs: Vec<LogWatch>,
}

impl Looking {
    pub fn new(options: &Options) -> Looking {
        let audience = Audience::Once { events: Vec::new(), bytes: 0, warnings: Vec::new() };
        let board = Arc::new(Board::new(options.monitors.clone(), audience));
        Looking { logs: LogWatch::all(&board, &options.machine), board }
    }

    /// Reads what is new, as a running agent does.
    pub fn catch_up(&mut self) {
        self.logs.iter_mut().for_each(|log| while log.step() {});
    }

    /// The Events and warnings are those since the last call.
    pub fn sight(&self) -> Sight {
        let (events, warnings) = match &mut self.board.state().audience {
            Audience::Once { events, warnings, .. } => (std::mem::take(events), std::mem::take(warnings)),
            Audience::Live(_) => Default::default(),
        };
        Sight { pass: Pass::default(), conditions: self.board.conditions(), events, warnings }
    }

    pub fn metrics(&self) -> String {
        metrics::text(&self.board)
    }
}
