//! Takes the engine's actions, and sends what the ledger lets go.

pub(super) mod description;
mod dry_run;
mod events;
mod job;
pub(super) mod requests;

use std::sync::Arc;
use std::time::Instant;

use remuda_engine::Action;
use remuda_engine::capacity::PoolAction;
use remuda_engine::in_flight::{self, Decision, Reply, RequestId, Target};
use remuda_model::{Loan, Time};
use tokio::task::JoinSet;

use self::description::{Description, describe};
use self::dry_run::DryRun;
use self::events::Events;
use self::job::JobError;
use self::requests::Builder;
use super::Clients;
use super::machines::Machines;
use super::view::seen::Seen;
use super::view::{NamesakeWrites, View};
use crate::api::Kind;
use crate::metrics::METRICS;

const MOST_JOBS: usize = 32;
const MOST_EVENTS: usize = 4;

pub(crate) type Ledger = in_flight::Ledger<Seen, Description>;

pub(crate) struct Outcome {
    pub(crate) id: RequestId,
    pub(crate) result: Result<Reply<Seen>, JobError>,
    /// It was a deletion or an eviction.
    removes: bool,
    /// The name in `id` must outlast an object that is deleted meanwhile.
    loan: Option<Arc<Loan>>,
}

#[derive(Default)]
pub(crate) struct Outbox {
    pub(crate) ledger: Ledger,
    pub(crate) events: Events,
    pub(crate) machines: Option<Machines>,
    pub(crate) dry_run: Option<DryRun>,
    pub(crate) jobs: JoinSet<Outcome>,
    pub(crate) posts: JoinSet<()>,
    namesakes: NamesakeWrites,
    /// While the server is overloaded: how many pauses there have been, and when this one ends.
    pause: Option<(u32, Instant)>,
}

impl Outbox {
    pub(crate) fn record(&mut self, action: Action, step: &Decision<View>) {
        // In the view each now names the other, and may outlast it.
        if let Action::BindVolume { claim, volume } = &action {
            _ = (claim.name.keep(), volume.keep());
        }
        let Some(description) = describe(&action, step) else { return };
        if let Some(dry_run) = &mut self.dry_run {
            return dry_run.log(&description, &step.view.versions);
        }
        if let (Action::Pool(PoolAction::Release { pool }), Some(machines)) = (&action, &mut self.machines)
            && let Some(pool) = step.before.pool(*pool)
        {
            machines.note_release(pool, step.view);
        }
        match action {
            Action::Report(_) => self.publish(description, step.view),
            _ => self.ledger.record(action, description, step),
        }
    }

    fn publish(&mut self, description: Description, view: &View) {
        description.log_done();
        self.events.add(description.events, &view.versions);
    }

    pub(crate) fn conclude(&mut self, Outcome { id, result, removes, loan: _loan }: Outcome, view: &View, now: Time) {
        // The Eviction API says 429 for a budget that is spent, and 500 for a pod under two.
        let is_about_budget = |code| removes && matches!(code, Some(429 | 500));
        match (&result, self.pause) {
            // All that were in flight fail together, and count as one.
            (_, Some((_, end))) if Instant::now() < end => {}
            (Err(JobError::Api(error)), pause) if error.is_passing() && !is_about_budget(error.code()) => {
                let pauses = pause.map_or(1, |(pauses, _)| pauses.saturating_add(1));
                self.pause = Some((pauses, Instant::now() + error.wait(pauses)));
            }
            _ => self.pause = None,
        }
        if let (Err(error), Some([first, ..])) = (&result, self.ledger.request(&id).map(|request| request.writes)) {
            first.note.log_error(error.is_unknown(), &error.to_string());
        }
        let is_pool = matches!(id.target, Target::Pool(_));
        let done = self.ledger.conclude(id, result.unwrap_or_else(|error| error.reply()), now);
        // Of a pool's statuses, only the last was written.
        let superseded = if is_pool { done.len().saturating_sub(1) } else { 0 };
        for description in done.into_iter().skip(superseded) {
            self.publish(description, view);
        }
    }

    pub(crate) fn dispatch(&mut self, view: &View, clients: &Clients, now: Time) {
        if let Some(machines) = &mut self.machines {
            machines.dispatch(&mut self.ledger, view, clients, now);
        }
        if self.pause.is_some_and(|(_, end)| Instant::now() < end) {
            return;
        }
        while self.jobs.len() < MOST_JOBS
            && let Some(id) = self.ledger.next_request(&view.cluster, now)
            && let Some(in_flight::Request { writes, base, latest }) = self.ledger.request(&id)
        {
            let Some(job) = (Builder { base, latest, view }).job(writes) else {
                self.ledger.conclude(id, Reply::NotSent, now);
                continue;
            };
            let removes = writes.iter().any(|write| write.action.removed_pod().is_some());
            let running = job.run(clients.api_for(base.subject.kind).clone(), clients.reader, base.subject.kind);
            let loan = view.loans.of(&base.subject);
            self.jobs.spawn(async move { Outcome { id, result: running.await, removes, loan } });
        }
        if self.dry_run.is_none() {
            for request in self.namesakes.due(view) {
                let api = clients.api_for(Kind::AWSNodePool).clone();
                self.posts.spawn(async move {
                    if let Err(error) = api.send(request).await {
                        tracing::warn!(%error, "could not write to a pool whose name is taken");
                    }
                });
            }
        }
        while self.posts.len() < MOST_EVENTS
            && !self.ledger.has_queue()
            && let Some((kind, request)) = self.events.next()
        {
            let api = clients.api_for(kind).clone();
            self.posts.spawn(async move {
                if let Err(error) = api.send(request).await {
                    METRICS.dropped_events.inc();
                    tracing::warn!(%error, "could not write an Event");
                    tokio::time::sleep(error.wait(3)).await;
                }
            });
        }
    }

    pub(crate) fn is_sending(&self) -> bool {
        !self.jobs.is_empty() || self.ledger.calls_sent() > 0
    }
}
