//! Takes the engine's actions, and gets them to the API server and the provider in a safe order.

use std::time::Instant;

use remuda_engine::Action;
use remuda_engine::capacity::PoolAction;
use remuda_model::Sym;
use tokio::task::JoinSet;

use super::Links;
use super::deed::{Deed, Scene};
use super::dry_run::DryRun;
use super::events::Events;
use super::job::{Fault, Outcome};
use super::ledger::Ledger;
use super::machines::Machines;
use super::requests::removes;
use super::view::{Notices, View};
use super::write::{Ticket, Write};
use crate::api::{Kind, Subject};
use crate::metrics::METRICS;

const MOST_JOBS: usize = 32;
const MOST_EVENTS: usize = 4;

#[derive(Default)]
pub(super) struct Outbox {
    pub(super) ledger: Ledger,
    pub(super) events: Events,
    pub(super) machines: Option<Machines>,
    pub(super) dry_run: Option<DryRun>,
    pub(super) jobs: JoinSet<Outcome>,
    pub(super) posts: JoinSet<()>,
    notices: Notices,
    /// While the server is overloaded: how many pauses there have been, and when this one ends.
    pause: Option<(u32, Instant)>,
}

impl Outbox {
    pub(super) fn record(&mut self, action: Action, scene: &Scene) {
        let Some(deed) = scene.describe(&action) else { return };
        let view = scene.view;
        if let Some(dry_run) = &mut self.dry_run {
            return dry_run.log(&deed, &view.stamps);
        }
        let Some(subject) = deed.subject.clone().filter(|_| !matches!(action, Action::Report(_))) else {
            return self.publish(deed, view);
        };
        let (node, mut after) = (deed.node, self.groundwork(&action, &deed, scene));
        if let (Action::Pool(PoolAction::Release { pool }), Some(machines)) = (&action, &mut self.machines) {
            after.extend(scene.before.pool(*pool).and_then(|pool| machines.confirm_empty(pool, view)));
        }
        let write = Write::new(action.clone(), deed, after);
        let ticket = write.ticket.clone();
        match action {
            Action::Pool(
                PoolAction::Launch { token: machine, .. }
                | PoolAction::Stop { instance: machine, .. }
                | PoolAction::Terminate { instance: machine, .. },
            ) => self.machines.iter_mut().zip([write]).for_each(|(machines, write)| machines.record(machine, write)),
            _ => self.ledger.record(subject.clone(), write, || view.recall(scene.before, &subject)),
        }
        match action {
            Action::BindVolume { claim, .. } => {
                let (claim, write) =
                    (Kind::PersistentVolumeClaim.keyed(claim), Write::new(action, Deed::default(), vec![ticket]));
                self.ledger.record(claim.clone(), write, || view.recall(scene.before, &claim));
            }
            // The server may yet refuse an eviction that the view shows as done, and then the machine must not end.
            _ if removes(&action) && (scene.by_autoscaler || view.cluster.pod_id(&subject.key).is_none()) => {
                node.into_iter().for_each(|node| self.ledger.note_clearing(node, ticket.clone()));
            }
            _ => {}
        }
    }

    /// The writes in flight that an action was decided on: a taint before the deletions that it causes, a cordon before
    /// evictions, a pool's intent before anything that carries it out.
    fn groundwork(&self, action: &Action, deed: &Deed, scene: &Scene) -> Vec<Ticket> {
        let kind = deed.subject.as_ref().map(|subject| subject.kind);
        let mut after = Vec::new();
        if let Some(node) = deed.node.filter(|_| kind != Some(Kind::Node)) {
            after.extend(self.ledger.last_ticket(&Subject::node(node)));
            if matches!(action, Action::Bind { .. } | Action::Pool(_)) {
                after.extend_from_slice(self.ledger.clearings(node));
            }
        }
        let of_node = || scene.before.node_named(deed.node?)?.pool;
        let pool: Option<Sym> = match action {
            Action::Pool(PoolAction::Record { .. } | PoolAction::Release { .. }) => None,
            Action::Pool(_) => deed.subject.as_ref().map(|subject| subject.interned().name),
            _ => of_node().filter(|_| scene.by_autoscaler),
        };
        after.extend(pool.and_then(|pool| self.ledger.last_ticket(&scene.view.pool_home(pool)?.0)));
        after
    }

    pub(super) fn publish(&mut self, deed: Deed, view: &View) {
        if !deed.action.is_empty() {
            deed.log_done();
            self.events.add(deed.notices, &view.stamps);
        }
    }

    pub(super) fn conclude(&mut self, outcome: &Outcome, view: &View) {
        match (&outcome.result, self.pause) {
            // All that were in flight fail together, and count as one.
            (_, Some((_, end))) if Instant::now() < end => {}
            (Err(Fault::Api(error)), pause) if outcome.is_overload => {
                let pauses = pause.map_or(1, |(pauses, _)| pauses.saturating_add(1));
                self.pause = Some((pauses, Instant::now() + error.wait(pauses)));
            }
            _ => self.pause = None,
        }
        for deed in self.ledger.conclude(outcome) {
            self.publish(deed, view);
        }
    }

    pub(super) fn dispatch(&mut self, view: &View, links: &Links) {
        if self.pause.is_some_and(|(_, end)| Instant::now() < end) {
            return;
        }
        while self.jobs.len() < MOST_JOBS
            && let Some(job) = self.ledger.next_job(view)
        {
            let api = links.api_for(job.subject.kind).clone();
            self.jobs.spawn(job.run(api, links.reader));
        }
        if self.dry_run.is_none() {
            for request in self.notices.due(view) {
                let api = links.api_for(Kind::AWSNodePool).clone();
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
            let api = links.api_for(kind).clone();
            self.posts.spawn(async move {
                if let Err(error) = api.send(request).await {
                    METRICS.dropped_events.inc();
                    tracing::warn!(%error, "could not write an Event");
                    tokio::time::sleep(error.wait(3)).await;
                }
            });
        }
    }

    pub(super) fn drop_unsent(&mut self) {
        self.ledger.drop_unsent();
        self.machines.iter_mut().for_each(Machines::drop_unsent);
    }

    pub(super) fn is_sending(&self) -> bool {
        !self.jobs.is_empty() || self.machines.as_ref().is_some_and(Machines::is_calling)
    }
}
