//! Writes conditions to the Node. It takes back only what it raised itself, and can tell to be over.

mod stored;

use std::sync::Arc;
use std::time::{Duration, Instant};

use remuda_live::clock::{stamp, time_of_day};
use remuda_live::{ApiError, NodeApi};
use remuda_model::Time;
use serde_json::{Value as Json, json};
use tokio::time::{sleep, timeout};

use self::stored::Stored;
use crate::board::{Board, Condition, Status};
use crate::pressure::Machine;
use crate::report::Failures;

/// Before the first patch, so that a restart does not report a log as unread.
const HEAD_START: Duration = Duration::from_millis(500);
/// It is given again while a log is still being read, up to this many times in all.
const MOST_HEAD_STARTS: usize = 60;
const SHORTEST_GAP: Duration = Duration::from_secs(1);
/// Between looks at a Node that has a fault, which another reporter may clear.
const WHILE_SICK: Duration = Duration::from_secs(5);

struct Reporter {
    board: Arc<Board>,
    api: NodeApi,
    machine: Machine,
    heartbeat: Duration,
    last_write: Option<Instant>,
    /// What the last patch said, to know it again where `managedFields` cannot tell.
    written: Vec<Json>,
    /// The conditions that are left as another reporter set them.
    left: Vec<String>,
}

pub(crate) async fn report(board: Arc<Board>, api: NodeApi, heartbeat: Duration, machine: Machine) {
    for _ in 0..MOST_HEAD_STARTS {
        sleep(HEAD_START).await;
        if board.has_read_the_lookbacks() {
            break;
        }
    }
    let (mut failures, mut reported) = (Failures::of("report the conditions"), Vec::new());
    let (written, left) = (Vec::new(), Vec::new());
    let mut reporter = Reporter { board: board.clone(), api, machine, heartbeat, last_write: None, written, left };
    loop {
        let (began, found) = (Instant::now(), board.conditions());
        let mut period = heartbeat;
        if !found.is_empty() {
            match reporter.report(&found).await {
                Ok(true) => period = heartbeat.min(WHILE_SICK),
                Ok(false) => {}
                // The Node changed after it was read.
                Err(error) if error.code() == Some(409) => {
                    sleep(error.wait(1)).await;
                    continue;
                }
                Err(error) => {
                    failures.wait_after(&error).await;
                    continue;
                }
            }
            if failures.end() || found != reported {
                tracing::info!("reported the conditions");
            }
            sleep(SHORTEST_GAP.saturating_sub(began.elapsed())).await;
        }
        reported = found;
        let _ = timeout(period.saturating_sub(SHORTEST_GAP), async {
            while board.conditions() == reported {
                board.conditions_changed.notified().await;
            }
        })
        .await;
    }
}

impl Reporter {
    /// Returns whether the Node has a fault, or a condition that is left alone.
    async fn report(&mut self, found: &[Condition]) -> Result<bool, ApiError> {
        let node = self.api.read_node().await?;
        let (now, mut is_due) = (time_of_day(), self.is_heartbeat_due());
        let (mut patch, mut left, mut inherited) = (Vec::new(), Vec::new(), Vec::new());
        for condition in found {
            let stored = Stored::find(node.root(), &condition.name, &self.written);
            match &stored {
                Some(stored) if stored.is_raised_by_another(condition.status) => left.push(condition.name.clone()),
                Some(stored) if condition.status != Status::True && self.outlasts_restart(stored, now) => {
                    inherited.push(stored.to_fault(now));
                }
                _ => {
                    is_due |= !stored.as_ref().is_some_and(|stored| stored.says(condition));
                    // A condition rule counts its `for` from this, so a restart must not move it.
                    let since = stored.and_then(|stored| stored.since_it_is(condition.status));
                    patch.push(condition_json(condition, since.unwrap_or(condition.since), now));
                }
            }
        }
        for name in left.iter().filter(|name| !self.left.contains(name)) {
            tracing::warn!(condition = name, "another reporter has raised this condition, so it is left as it is");
        }
        let is_sick = patch.len() < found.len() || found.iter().any(|condition| condition.status == Status::True);
        (self.left, self.board.state().inherited) = (left, inherited);
        if is_due && !patch.is_empty() {
            self.api.patch_conditions(node.root(), &patch).await?;
            (self.written, self.last_write) = (patch, Some(Instant::now()));
        }
        Ok(is_sick)
    }

    fn is_heartbeat_due(&self) -> bool {
        self.last_write.is_none_or(|last| last.elapsed() + SHORTEST_GAP >= self.heartbeat)
    }

    /// No log says that a fault is over, so one that an earlier run found stands until the machine reboots.
    fn outlasts_restart(&self, stored: &Stored, now: Time) -> bool {
        let has_rebooted = || self.machine.boot_time(now).is_ok_and(|boot| stored.was_written_before(boot));
        stored.is(Status::True) && !self.board.has_check(stored.text("type"), stored.text("reason")) && !has_rebooted()
    }
}

fn condition_json(Condition { name, status, reason, message, .. }: &Condition, since: Time, now: Time) -> Json {
    json!({
        "type": name, "status": status.name(), "reason": reason, "message": message,
        "lastHeartbeatTime": stamp(now), "lastTransitionTime": stamp(since),
    })
}
