//! One term as leader. A single task owns the view and the engine, so nothing is locked.

use std::time::{Duration, Instant};

use remuda_engine::in_flight::{Decision, Reply, Settled};
use remuda_engine::schedule::Serves;
use remuda_engine::{Enabled, Engine, Turn};
use remuda_model::read::Sharing;
use remuda_model::{Change, NodeEvent, PodEvent, Sym, names};
use tokio::sync::mpsc::{self, Receiver};
use tokio::task::JoinSet;

use super::leader::rivals;
use super::machines::{Completed, Machines};
use super::view::View;
use super::view::freshness::{self, Freshness};
use super::view::seen::{Row, Seen};
use super::view::targets::target_of;
use super::writes::description::Event;
use super::writes::{Outbox, Outcome};
use super::{Clients, Options};
use crate::api::{Feed, Fence, Kind, NODE_LEASES, News};
use crate::clock::{Clock, duration};
use crate::metrics::METRICS;

/// How often back-offs and staleness are looked at.
const TICK: Duration = Duration::from_millis(100);
const IDLE_TICK: Duration = Duration::from_millis(500);
/// In batches, each at most a page.
const INBOX: usize = 64;
/// Of the engine, before anything else gets its turn.
const MOST_ROUNDS: usize = 4;

pub(super) struct Term<'a> {
    options: &'a Options,
    clients: &'a Clients,
    clock: Clock,
    view: View,
    freshness: Freshness,
    outbox: Outbox,
    inbox: Receiver<(Kind, News<Seen>)>,
    /// Every controller but the autoscaler.
    core: Part,
    /// It also needs the pools and the provider, and the others go on without them.
    autoscaler: Part,
    /// Open while no other autoscaler is at work. `None` if that does not matter.
    alone: Option<Fence>,
    /// The watches and the provider's own work, which end when this is dropped.
    _background: JoinSet<()>,
}

struct Part {
    engine: Engine,
    /// False while it holds still. It starts again with a resync.
    is_running: bool,
}

impl<'a> Term<'a> {
    pub(super) fn start(options: &'a Options, clients: &'a Clients) -> Term<'a> {
        let (kinds, timing) =
            (options.kinds(), freshness::watch_timing(options.settings.lifecycle.node_monitor_grace_period));
        let ((sender, inbox), mut background) = (mpsc::channel(INBOX), JoinSet::new());
        for &kind in &kinds {
            let (api, reader) = (clients.api_for(kind).clone(), clients.reader);
            let namespace = if kind == Kind::Lease { NODE_LEASES } else { "" };
            let convert =
                move |sharing: &Sharing, object: remuda_document::Value, gone| reader.read(kind, sharing, object, gone);
            background.spawn(Feed { api, kind, namespace, timing, convert, outbox: sender.clone() }.run());
        }
        if let Some(provider) = clients.provider.clone().filter(|_| !options.dry_run) {
            background.spawn(async move { provider.tend().await });
        }
        let alone = rivals::keep_looking(options, &clients.api).map(|(alone, looking)| {
            background.spawn(looking);
            alone
        });
        let mut view = View::default();
        view.ownership.has_provider = clients.provider.is_some();
        view.dates_taints = options.enabled.taint_eviction;
        view.cluster.set_instance_types(options.instance_types.clone());
        view.cluster.set_schedulers(&options.settings.schedulers);
        (view.heartbeats, view.keeps_pool_status) =
            (options.enabled.node_lifecycle.then(Default::default), options.dry_run);
        let period =
            duration(options.settings.autoscaler.scan_interval).clamp(Duration::from_secs(1), Duration::from_secs(30));
        let mut outbox = Outbox::default();
        outbox.machines = clients.provider.clone().map(|provider| Machines::new(provider, period));
        outbox.dry_run = options.dry_run.then(Default::default);
        let part = |enabled| Part { engine: Engine::new(enabled, options.seed), is_running: false };
        let mut core = part(Enabled { autoscaler: false, ..options.enabled });
        if let Some(scheduler) = &mut core.engine.scheduler {
            scheduler.serves = Serves::NamedAndModelled(options.scheduler_name);
            scheduler.keep_messages_current();
        }
        let autoscaler = part(Enabled { autoscaler: options.enabled.autoscaler, ..Enabled::default() });
        let (clock, freshness) = (Clock::start(), Freshness::new(&kinds, timing));
        Term {
            options,
            clients,
            clock,
            view,
            freshness,
            outbox,
            inbox,
            core,
            autoscaler,
            alone,
            _background: background,
        }
    }

    /// Never ends. It may be cancelled at any await.
    pub(super) async fn run(&mut self) {
        loop {
            self.gather(self.patience()).await;
            self.outbox.ledger.review(&self.view.cluster, self.clock.now());
            self.settle();
            if self.check_freshness() {
                self.decide();
                self.outbox.dispatch(&self.view, self.clients, self.clock.now());
                self.settle();
                // The pools say where to look.
                if let Some(machines) = self.outbox.machines.as_mut().filter(|_| self.freshness.of(Kind::AWSNodePool)) {
                    machines.poll(&self.outbox.ledger, &self.view, &self.clients.api, self.clock.now());
                }
            }
            self.measure();
        }
    }

    /// Waits for the answers to what has been sent, and sends no more.
    pub(super) async fn finish(&mut self) {
        while self.outbox.is_sending() {
            self.gather(TICK).await;
        }
    }

    /// How long there is nothing to do, unless news comes.
    fn patience(&self) -> Duration {
        if !self.view.cluster.changes().is_empty() {
            return Duration::ZERO;
        }
        let wakes = [&self.core, &self.autoscaler].into_iter().filter(|part| part.is_running);
        let wake = wakes.filter_map(|part| part.engine.next_wake()).min();
        let tick = if self.outbox.ledger.held().len() > 0 { TICK } else { IDLE_TICK };
        wake.map_or(tick, |wake| duration(wake - self.clock.now()).min(tick))
    }

    /// Takes in all that has come, after waiting up to `patience` for anything.
    async fn gather(&mut self, patience: Duration) {
        tokio::task::yield_now().await;
        let Outbox { jobs, posts, machines, .. } = &mut self.outbox;
        let calls = async { machines.as_mut()?.calls.join_next().await };
        tokio::select! {
            biased;
            Some(news) = self.inbox.recv() => self.take_news(news),
            Some(joined) = jobs.join_next() => self.take_outcome(finished(joined)),
            Some(joined) = calls => self.take_completed(finished(joined)),
            Some(joined) = posts.join_next() => finished(joined),
            () = async { if !patience.is_zero() { tokio::time::sleep(patience).await } } => {}
        }
        while let Ok(news) = self.inbox.try_recv() {
            self.take_news(news);
        }
        while let Some(joined) = self.outbox.jobs.try_join_next() {
            self.take_outcome(finished(joined));
        }
        while let Some(joined) = self.outbox.machines.as_mut().and_then(|machines| machines.calls.try_join_next()) {
            self.take_completed(finished(joined));
        }
        while self.outbox.posts.try_join_next().is_some() {}
    }

    fn take_news(&mut self, (kind, news): (Kind, News<Seen>)) {
        match news {
            News::Listing => self.view.versions.begin_list(kind),
            News::Objects(objects) => objects.into_iter().for_each(|seen| {
                self.view.versions.note_listed(&seen.subject);
                self.observe(seen);
            }),
            News::Listed => self.view.versions.end_list(kind).into_iter().for_each(|gone| self.observe(gone)),
            News::CurrentAsOf(instant) => {
                // A lapse that ends before it was noticed still calls for a resync.
                self.check_freshness();
                self.freshness.set(kind, Some(instant));
            }
            News::Broken => self.freshness.set(kind, None),
        }
    }

    fn take_outcome(&mut self, outcome: Outcome) {
        if let Ok(Reply::Done(Some(seen)) | Reply::Prepared(seen)) = &outcome.result
            && self.outbox.ledger.request(&outcome.id).is_some()
        {
            self.observe(seen.clone());
        }
        self.outbox.conclude(outcome, &self.view, self.clock.now());
        self.settle();
    }

    fn take_completed(&mut self, completed: Completed) {
        if let Some(machines) = &mut self.outbox.machines {
            machines.conclude(completed, &mut self.outbox.ledger, &mut self.view, self.clock.now());
        }
    }

    fn observe(&mut self, seen: Seen) {
        let now = self.clock.now();
        for seen in self.view.versions.admit(seen).into_iter().flatten() {
            self.view.listen(&seen, now);
            if let Row::Pool(_, finalizers) = &seen.row {
                self.view.note_finalizers(&seen.subject, finalizers);
            }
            let shown = match (target_of(&seen.subject), &seen.row) {
                (None, _) => Some(seen),
                (Some(target), Row::Gone) => {
                    self.outbox.ledger.observe_deletion(&target);
                    Some(seen)
                }
                (Some(target), _) => self.outbox.ledger.observe(&target, seen),
            };
            if let Some(seen) = shown {
                self.view.adopt(seen, now);
            }
            self.settle();
        }
    }

    fn settle(&mut self) {
        for Settled { object: seen, has_dropped_writes, .. } in self.outbox.ledger.take_settled() {
            if has_dropped_writes {
                self.view.forget_if_unbound(&seen.subject);
            }
            self.view.adopt(seen, self.clock.now());
        }
    }

    /// Stops each part whose view has gone stale, and says whether the cluster's is current.
    fn check_freshness(&mut self) -> bool {
        let is_current = self.freshness.of_cluster();
        if !is_current {
            if std::mem::take(&mut self.core.is_running) {
                tracing::warn!("the view of the cluster is stale; holding still");
            }
            self.autoscaler.is_running = false;
            self.outbox.ledger.drop_unsent();
            self.settle();
            self.view.cluster.take_changes();
            self.view.loans.end_retired();
        } else if !self.may_scale() && std::mem::take(&mut self.autoscaler.is_running) {
            if self.is_alone() {
                tracing::warn!("the view of pools or machines is stale; the autoscaler holds still");
            }
            self.outbox.ledger.drop_unsent_calls();
        }
        is_current
    }

    fn is_alone(&self) -> bool {
        self.alone.as_ref().is_none_or(|alone| alone.until().is_some())
    }

    fn may_scale(&self) -> bool {
        self.is_alone()
            && self.freshness.of(Kind::AWSNodePool)
            && self.outbox.machines.as_ref().is_some_and(Machines::is_current)
    }

    /// Lets the controllers answer each other first, so that a passing state is never written.
    fn decide(&mut self) {
        for _ in 0..MOST_ROUNDS {
            self.step();
            if self.view.cluster.changes().is_empty() {
                break;
            }
        }
    }

    fn step(&mut self) {
        let (began, now, may_scale) = (Instant::now(), self.clock.now(), self.may_scale());
        if !self.core.is_running {
            let (nodes, pods) = (self.view.cluster.node_count(), self.view.cluster.pod_count());
            tracing::info!(nodes, pods, "the view of the cluster is current");
        }
        self.refresh_templates(may_scale && !self.autoscaler.is_running);
        if let Some(machines) = &mut self.outbox.machines {
            machines.show(&mut self.view);
        }
        let changes = self.view.cluster.take_changes();
        self.review_pods(&changes);
        if let Some(machines) = &mut self.outbox.machines {
            machines.note_new_nodes(&changes, &self.view, &self.clients.api);
        }
        for (part, by_autoscaler) in [(&mut self.core, false), (&mut self.autoscaler, true)] {
            let is_due =
                !part.is_running || !changes.is_empty() || part.engine.next_wake().is_some_and(|due| due <= now);
            if !is_due || by_autoscaler && !may_scale {
                continue;
            }
            let (before, mut actions) = (self.view.cluster.clone(), Vec::new());
            let mut turn = Turn::new(&mut self.view.cluster, &changes, now, &self.options.settings, &mut actions);
            (turn.origin, turn.resync) = (self.clock.origin, !std::mem::replace(&mut part.is_running, true));
            part.engine.step(&mut turn);
            let decision = Decision { before: &before, view: &self.view, now, by_autoscaler };
            actions.into_iter().for_each(|action| self.outbox.record(action, &decision));
        }
        self.view.loans.end_retired();
        METRICS.engine_seconds.inc_by(began.elapsed().as_secs_f64());
    }

    fn refresh_templates(&mut self, all: bool) {
        let cluster = &self.view.cluster;
        let has_new_node = |pool: &Sym| {
            let is_new = |node: &remuda_model::NodeChange| node.what == NodeEvent::Added && node.pool == Some(*pool);
            cluster.changes().iter().any(|change| matches!(change, Change::Node(node) if is_new(node)))
        };
        let pools: Vec<Sym> = cluster.pools().map(|pool| pool.name).filter(|pool| all || has_new_node(pool)).collect();
        pools.into_iter().for_each(|pool| self.view.cluster.refresh_templates(pool));
    }

    /// Says why a pod that names this scheduler is left alone, and tidies up after pods that the engine removed.
    fn review_pods(&mut self, changes: &[Change]) {
        let mut new = Vec::new();
        for change in changes {
            match change {
                Change::Pod(pod) if matches!(pod.what, PodEvent::Removed(_)) => {
                    super::view::owners::release(&mut self.view.cluster, pod.owner);
                }
                Change::Pod(pod) if matches!(pod.what, PodEvent::Added) => new.push(pod.id),
                _ => {}
            }
        }
        if !self.core.is_running {
            new = self.view.cluster.unbound_pods().map(|(id, _)| id).collect();
        }
        for pod in new.into_iter().filter_map(|id| self.view.cluster.pod(id)).filter(|pod| pod.is_unbound()) {
            let spec = &pod.shape.spec;
            let is_ours =
                spec.scheduler.as_deref().unwrap_or(names::DEFAULT_SCHEDULER) == &*self.options.scheduler_name;
            if self.options.enabled.scheduler && is_ours && !spec.unmodelled.is_empty() {
                let subject = Kind::Pod.of_pod(pod.key());
                let message =
                    format!("Remuda does not model {}, so it will not bind this pod", spec.unmodelled.join(", "));
                tracing::warn!(object = %subject, "{message}");
                let event = Event { subject, reason: "FailedScheduling", is_warning: true, message };
                if !self.options.dry_run {
                    self.outbox.events.add(vec![event], &self.view.versions);
                }
            }
        }
    }

    fn measure(&self) {
        let cluster = &self.view.cluster;
        let is_scaling = |machines: &Machines| self.autoscaler.is_running && !machines.is_cut_off;
        let is_current = self.core.is_running && self.outbox.machines.as_ref().is_none_or(is_scaling);
        METRICS.view_current.set(is_current.into());
        METRICS.nodes.set(cluster.node_count() as i64);
        METRICS.pods.set(cluster.pod_count() as i64);
        METRICS.pending_writes.set(self.outbox.ledger.held().len() as i64);
        METRICS.set_pool_targets(cluster.pools().map(|pool| (pool.name, pool.status.target)));
    }
}

impl Drop for Term<'_> {
    fn drop(&mut self) {
        METRICS.view_current.set(0);
    }
}

/// No task is cancelled while its set lives, so one that fails has panicked.
fn finished<T>(joined: Result<T, tokio::task::JoinError>) -> T {
    joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
