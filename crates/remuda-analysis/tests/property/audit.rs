//! Replays each turn on the true cluster, and judges every action against the state that it met.

use std::panic::resume_unwind;
use std::sync::Mutex;

use remuda_engine::Action;
use remuda_model::{Cause, Cluster, Span, Time};
use remuda_sim::{Witness, World};

use crate::case::Case;
use crate::pools::Fleet;
use crate::{Verdict, budgets, demand, placement, protected};

/// Longer than any news takes to reach the engine.
pub(crate) const LAG: Span = Span::seconds(60);

/// Far more than any of these small cases needs. The simulator's own limit would take an hour to reach.
const MOST_TURNS: u32 = 60_000;

/// Unwinds the run at the first fault, with a `String` that says what it was.
#[derive(Debug, Default)]
pub(crate) struct Auditor(Mutex<Audit>);

#[derive(Debug, Default)]
struct Audit {
    origin: Time,
    faults_until: Option<Time>,
    anyone_drains: bool,
    fleet: Fleet,
    turns: u32,
}

impl Auditor {
    pub(crate) fn begin(&self, world: &World, case: &Case, faults_until: Option<Time>) {
        let anyone_drains = case.has_step("drain") || case.has_step("roll");
        *self.0.lock().unwrap() = Audit { origin: world.origin(), faults_until, anyone_drains, ..Audit::default() };
        self.see(world.cluster(), &[], world.now());
    }
}

impl Witness for Auditor {
    fn see(&self, before: &Cluster, actions: &[Action], now: Time) {
        let mut audit = self.0.lock().unwrap();
        if let Err(why) = audit.turn(before, actions, now) {
            resume_unwind(Box::new(format!("at {}s, {why}", (now - audit.origin).as_seconds())));
        }
    }
}

impl Audit {
    fn turn(&mut self, before: &Cluster, actions: &[Action], now: Time) -> Verdict {
        self.turns += 1;
        demand!(self.turns < MOST_TURNS, "the run neither settles nor names a loop");
        let is_late = self.faults_until.is_some_and(|until| now < until + LAG);
        placement::no_node_runs_too_much(before, self.faults_until.is_some())?;
        self.fleet.observe(before, now, is_late);
        let mut cluster = before.clone();
        for action in actions {
            protected::check(&cluster, action, self.anyone_drains, is_late)?;
            match action {
                Action::Bind { pod, node } => placement::check_bind(&cluster, *pod, *node, is_late)?,
                Action::Evict { pod, cause, .. } => {
                    budgets::check_eviction(&cluster, *pod)?;
                    if *cause == Cause::ScaleDown && !is_late {
                        placement::check_move(&cluster, *pod)?;
                    }
                }
                Action::Pool(action) => self.fleet.check(&cluster, action, now, is_late)?,
                _ => {}
            }
            action.apply(&mut cluster, now);
        }
        Ok(())
    }
}
