//! The running agent. Each log has a thread, so that one on a dead disk cannot keep the kernel's from being read.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use remuda_document::Diagnostic;
use remuda_engine::pressure::{PASS_PERIOD, Signal};
use remuda_live::clock::{duration, stamp, time_of_day};
use remuda_live::{Answer, Failure, NodeApi};
use serde_json::json;

use crate::board::{Audience, Board, Condition};
use crate::events::Outbox;
use crate::logs::LogWatch;
use crate::pressure::{PressureWatch, can_rank, first_to_go};
use crate::report::{self, Reporting};
use crate::{Options, conditions, metrics, plugins};

const PATHS: &str = "/metrics, /healthz and /conditions";

#[derive(Clone, Copy, Debug)]
pub struct Listener {
    pub address: SocketAddr,
    /// If nobody asked for it, the agent does without when it is taken.
    pub is_required: bool,
}

/// Runs until SIGTERM or SIGINT.
pub fn watch(options: &Options, reporting: Option<&Reporting>, listeners: &[Listener]) -> Result<(), Failure> {
    remuda_live::block_on(async {
        let stop = remuda_live::stop_signal()?;
        let board = Arc::new(Board::new(options.monitors.clone(), Audience::Live(Outbox::default())));
        let logs = LogWatch::all(&board, &options.machine);
        let api = match reporting {
            Some(reporting) => Some(NodeApi::connect(&reporting.connection, &reporting.node).await?),
            None => None,
        };
        for listener in listeners {
            serve(&board, *listener).await?;
        }
        for log in logs {
            let started = std::thread::Builder::new().name("log".into()).spawn(|| log.follow());
            started.map_err(|error| Failure::Unable(Diagnostic::error(format!("cannot start a thread: {error}"))))?;
        }
        plugins::keep_running(&board);
        if let Some((api, heartbeat)) = api.clone().zip(reporting.and_then(|reporting| reporting.heartbeat)) {
            tokio::spawn(conditions::report(board.clone(), api, heartbeat, options.machine.clone()));
        }
        let namespace = reporting.and_then(|reporting| reporting.event_namespace.clone());
        tokio::spawn(report::events(board.clone(), api.clone().zip(namespace)));
        let pressure = PressureWatch::new(&options.machine, &options.settings);
        tokio::spawn(watch_pressure(board, pressure, options.machine.cgroup.clone(), api));
        let node = reporting.map(|reporting| &reporting.node);
        tracing::info!(node, monitors = options.monitors.len(), "watching");
        stop.await;
        tracing::info!("stopped");
        Ok(())
    })
}

async fn serve(board: &Arc<Board>, listener: Listener) -> Result<(), Failure> {
    let board = board.clone();
    let answer = move |path: &str| match path {
        "/metrics" => Some(Answer::ok(metrics::MEDIA_TYPE, metrics::text(&board))),
        "/healthz" => Some(Answer::ok(Answer::PLAIN, "ok\n".into())),
        "/conditions" => {
            let entry = |Condition { name, status, reason, message, since }| json!({"type": name, "status": status.name(), "transition": stamp(since), "reason": reason, "message": message});
            let list: serde_json::Value = board.standing_conditions().into_iter().map(entry).collect();
            Some(Answer::ok("application/json", list.to_string()))
        }
        _ => None,
    };
    match remuda_live::serve_pages(listener.address, PATHS, answer).await {
        Err(Failure::Unable(fault)) if !listener.is_required => {
            tracing::warn!("{}; going on without metrics", fault.message());
            Ok(())
        }
        outcome => outcome,
    }
}

async fn watch_pressure(board: Arc<Board>, mut watch: PressureWatch, cgroup: PathBuf, api: Option<NodeApi>) {
    loop {
        // Measuring a dead disk may never return.
        let measuring = tokio::task::spawn_blocking(move || (watch.pass(time_of_day()), watch));
        let Ok((mut pass, returned)) = measuring.await else { return };
        watch = returned;
        pass.troubles.drain(..).for_each(|trouble| board.warn(trouble));
        let alerts = std::mem::take(&mut pass.alerts);
        board.state().pass = pass;
        for (signal, mut event) in alerts {
            if let Some(sentence) = victims(api.as_ref(), &cgroup, signal).await {
                event.message.extend([" ", &sentence]);
            }
            board.announce(event);
        }
        tokio::time::sleep(duration(PASS_PERIOD)).await;
    }
}

async fn victims(api: Option<&NodeApi>, cgroup: &Path, signal: Signal) -> Option<String> {
    let pods = api.filter(|_| can_rank(cgroup, signal))?.pods().await;
    let pods = pods.inspect_err(|error| tracing::warn!("cannot list the pods that would go first: {error}")).ok()?;
    first_to_go(pods.root(), cgroup, signal)
}
