//! Writes Events to the cluster, and keeps trying while it is away.

use std::sync::Arc;
use std::time::{Duration, Instant};

use remuda_live::clock::{stamp, time_of_day};
use remuda_live::{ApiError, Connection, NodeApi};
use remuda_model::Time;
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::board::{Audience, Board};
use crate::events::Series;

/// A name has at most 253 bytes.
const LONGEST_STEM: usize = 200;

/// What is written, and where.
#[derive(Clone, Debug)]
pub struct Reporting {
    pub connection: Connection,
    pub node: String,
    /// How often unchanged conditions are sent again. With `None`, no condition is ever written.
    pub heartbeat: Option<Duration>,
    /// With `None`, no Event is written.
    pub event_namespace: Option<String>,
}

/// With no `target` they are only logged, and the outbox is emptied all the same.
pub(crate) async fn events(board: Arc<Board>, target: Option<(NodeApi, String)>) {
    let (mut failures, started) = (Failures::of("write an Event"), time_of_day());
    loop {
        let next = match &board.state().audience {
            Audience::Live(outbox) => outbox.next(),
            Audience::Once { .. } => return,
        };
        let series = match next {
            Some((due, series)) if due <= Instant::now() => series,
            _ => {
                let wait = next.map_or(Duration::MAX, |(due, _)| due.saturating_duration_since(Instant::now()));
                let _ = timeout(wait, board.event_added.notified()).await;
                continue;
            }
        };
        if let Some((api, namespace)) = &target {
            match write_event(api, namespace, &series, started).await {
                Ok(()) => _ = failures.end(),
                // Asking again cannot help, and would hold up the others.
                Err(error) if matches!(error.code(), Some(400 | 413 | 422)) => failures.wait_after(&error).await,
                Err(error) => {
                    failures.wait_after(&error).await;
                    continue;
                }
            }
        }
        if let Audience::Live(outbox) = &mut board.state().audience {
            outbox.mark_written(&series, Instant::now());
        }
    }
}

async fn write_event(api: &NodeApi, namespace: &str, series: &Series, started: Time) -> Result<(), ApiError> {
    let (node, latest) = (api.node(), &series.latest);
    let stem = node[..node.floor_char_boundary(LONGEST_STEM)].trim_end_matches(['.', '-']);
    let name = format!("{stem}.{:x}{:05x}", started.0, series.id);
    let count = i32::try_from(series.count).unwrap_or(i32::MAX);
    let last = stamp(latest.time.max(series.first_time));
    let update = json!({"count": count, "message": latest.message, "lastTimestamp": last});
    if series.written > 0 {
        match api.patch_event(namespace, &name, &update).await {
            // It has expired.
            Err(error) if error.code() == Some(404) => {}
            outcome => return outcome,
        }
    }
    let event = json!({
        "metadata": {"name": name},
        // The kubelet too gives the name for the UID, and `kubectl describe node` looks for it.
        "involvedObject": {"apiVersion": "v1", "kind": "Node", "name": node, "uid": node},
        "type": if latest.is_warning { "Warning" } else { "Normal" },
        "reason": latest.reason, "message": latest.message, "count": count,
        "source": {"component": latest.source, "host": node},
        "reportingComponent": latest.source, "reportingInstance": node,
        "firstTimestamp": stamp(series.first_time), "lastTimestamp": last,
    });
    match api.create_event(namespace, &event).await {
        // The answer to an earlier try was lost.
        Err(error) if error.code() == Some(409) => api.patch_event(namespace, &name, &update).await,
        outcome => outcome,
    }
}

/// Failures in a row. Each kind is logged once.
pub(crate) struct Failures {
    job: &'static str,
    count: u32,
    last: Option<Option<u16>>,
}

impl Failures {
    pub(crate) fn of(job: &'static str) -> Failures {
        Failures { job, count: 0, last: None }
    }

    pub(crate) async fn wait_after(&mut self, error: &ApiError) {
        if self.last.replace(error.code()) != Some(error.code()) {
            tracing::warn!("cannot {}: {error}", self.job);
        }
        self.count = self.count.saturating_add(1);
        // From about a second up to ten.
        sleep(error.wait(self.count.saturating_add(2))).await;
    }

    /// Returns whether there were any.
    pub(crate) fn end(&mut self) -> bool {
        std::mem::replace(self, Failures::of(self.job)).count > 0
    }
}
