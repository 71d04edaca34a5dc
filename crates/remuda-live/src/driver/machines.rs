//! Calls to the provider, and its machines in the view.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use remuda_engine::Action;
use remuda_engine::autoscale::PoolAction;
use remuda_model::{Change, Cluster, Instance, InstanceState, Node, NodeEvent, Pool, Sym, Time, check_name};
use rustc_hash::FxHashMap;
use serde_json::json;
use tokio::task::JoinSet;

use super::Links;
use super::deed::Deed;
use super::survey::{Plan, Survey, site_of, site_of_machine};
use super::view::View;
use super::write::{Fate, Ticket, Write};
use crate::api::{Api, Kind, Request, Subject};
use crate::provider::{Answer, Launch, Provider, ProviderError, Site};

const MOST_CALLS: usize = 8;
const PATIENCE: Duration = Duration::from_secs(60);
/// A list may miss a new machine, so one is forgotten only after this long without a sign of it.
const MEMORY: Duration = Duration::from_secs(300);
/// Between lists, when something waits for the next.
const SHORT_PERIOD: Duration = Duration::from_secs(1);

pub(super) struct Machines {
    provider: Arc<dyn Provider>,
    period: Duration,
    /// Each under its token or instance.
    waiting: Vec<(Sym, Write)>,
    sent: FxHashMap<Sym, Write>,
    sighted: FxHashMap<Sym, Instant>,
    /// Deleted pools, each waiting for a list that shows it to have no machine.
    farewells: FxHashMap<Sym, (Site, Write)>,
    /// When the last list that came was asked for. `None` after one has failed everywhere.
    listed: Option<Instant>,
    /// When the last list ended. `None` before the first.
    rested_since: Option<Instant>,
    is_listing: bool,
    is_hurried: bool,
    pub(super) calls: JoinSet<Returned>,
}

pub(super) enum Returned {
    List(Survey),
    Call(Sym, Result<Option<Instance>, ProviderError>),
    Labelled,
}

impl Machines {
    pub(super) fn new(provider: Arc<dyn Provider>, period: Duration) -> Machines {
        let (waiting, sent, sighted, farewells, calls) = Default::default();
        let (listed, rested_since, is_listing, is_hurried) = Default::default();
        Machines {
            provider,
            period,
            waiting,
            sent,
            sighted,
            farewells,
            listed,
            rested_since,
            is_listing,
            is_hurried,
            calls,
        }
    }

    pub(super) fn is_current(&self) -> bool {
        self.listed.is_some_and(|listed| listed.elapsed() < self.period + PATIENCE)
    }

    pub(super) fn is_calling(&self) -> bool {
        !self.sent.is_empty()
    }

    /// The engine repeats a call until its effect shows, so one that is dropped needs no retry here.
    pub(super) fn record(&mut self, machine: Sym, write: Write) {
        if !self.sent.contains_key(&machine) {
            self.waiting.retain(|(other, _)| *other != machine);
            self.waiting.push((machine, write));
        }
    }

    pub(super) fn drop_unsent(&mut self) {
        self.waiting.clear();
    }

    /// A pool's object is all that leads to its machines, so it goes only after a fresh list of its region.
    pub(super) fn confirm_empty(&mut self, pool: &Pool, view: &View) -> Option<Ticket> {
        let check = Write::new(Action::Pool(PoolAction::Release { pool: pool.name }), Deed::default(), Vec::new());
        let ticket = check.ticket.clone();
        self.farewells.insert(pool.name, (site_of(pool, view)?, check));
        self.is_hurried = true;
        Some(ticket)
    }

    /// Sees to the nodes that have just joined a pool.
    pub(super) fn welcome(&mut self, changes: &[Change], view: &View, api: &Api) {
        let cluster = &view.cluster;
        for change in changes {
            if let Change::Node(change) = change
                && matches!(change.what, NodeEvent::Added)
                && let Some(node) = cluster.node(change.id).filter(|node| node.pool.is_some())
            {
                self.is_hurried |= cluster.instance(node.machine()).is_none();
                self.label(view, node, api);
            }
        }
    }

    fn label(&mut self, view: &View, node: &Node, api: &Api) {
        if let Some(labelling) = view.owed_labels.pay(node, api).filter(|_| api.may_write()) {
            self.calls.spawn(labelling.map(|()| Returned::Labelled));
        }
    }

    pub(super) fn poll(&mut self, view: &View, api: &Api) {
        let rest = if self.is_hurried { SHORT_PERIOD } else { self.period };
        if self.is_listing || self.rested_since.is_some_and(|since| since.elapsed() < rest) {
            return;
        }
        (self.is_listing, self.is_hurried) = (true, false);
        let mut plan = Plan::of(view);
        self.farewells.iter().for_each(|(pool, (site, _))| plan.add(*site, *pool));
        self.calls.spawn(plan.carry_out(self.provider.clone()).map(Returned::List));
        view.cluster.nodes().for_each(|(_, node)| self.label(view, node, api));
    }

    pub(super) fn dispatch(&mut self, view: &View, links: &Links) {
        for (machine, write) in std::mem::take(&mut self.waiting) {
            match write.groundwork() {
                Fate::Dropped => {}
                Fate::Done if self.sent.len() < MOST_CALLS && links.api.may_write() => {
                    if let Some(call) = self.call(&write, view, links) {
                        self.calls.spawn(async move { Returned::Call(machine, patiently(call).await) });
                        self.sent.insert(machine, write);
                    }
                }
                _ => self.waiting.push((machine, write)),
            }
        }
    }

    fn call(&self, write: &Write, view: &View, links: &Links) -> Option<Answer<'static, Option<Instance>>> {
        let (provider, api) = (self.provider.clone(), links.api.clone());
        let site_for = |pool, machine| Some(site_of_machine(site_of(view.cluster.pool(pool)?, view)?, machine));
        match write.action {
            Action::Pool(PoolAction::Launch { pool, token, slot }) => {
                let held = view.cluster.pool(pool).filter(|held| held.status.orders.contains_key(&token))?;
                let (spec, template) = (held.spec.as_deref()?.clone(), held.template(slot)?.clone());
                let (site, namespace, pools) =
                    (site_of(held, view)?, view.pool_home(pool)?.0.key.namespace, links.pools.clone());
                Some(Box::pin(async move {
                    let proxy_secret =
                        match spec.proxy_secret_name.filter(|name| provider.reads_proxy() && !name.is_empty()) {
                            Some(name) => Some(read_secret(&pools, namespace, name).await?),
                            None => None,
                        };
                    provider.launch(&Launch { site, pool, token, spec, template, proxy_secret }).await.map(Some)
                }))
            }
            Action::Pool(PoolAction::Stop { pool, instance, .. }) => {
                let site = site_for(pool, instance)?;
                Some(Box::pin(async move { provider.stop(site, instance).await.map(|()| None) }))
            }
            Action::Pool(PoolAction::Terminate { pool, instance, node }) => {
                let site = site_for(pool, instance)?;
                let node = node.and_then(|id| view.cluster.node(id)).map(|node| Subject::node(node.name));
                let deletion = node.and_then(|node| {
                    let uid = view.stamps.uid(&node)?;
                    Some(Request::delete(node.path(), &json!({"preconditions": {"uid": &**uid}})))
                });
                Some(Box::pin(async move {
                    provider.terminate(site, instance).await?;
                    let Some(deletion) = deletion else { return Ok(None) };
                    match api.send(deletion).await {
                        Err(error) if error.code() != Some(404) => Err(error.into()),
                        _ => Ok(None),
                    }
                }))
            }
            _ => None,
        }
    }

    pub(super) fn conclude(&mut self, returned: Returned, view: &mut View, now: Time) {
        match returned {
            Returned::List(survey) => self.take_survey(survey, view),
            Returned::Labelled => {}
            Returned::Call(machine, answer) => {
                let Some(write) = self.sent.remove(&machine) else { return };
                let cluster = &mut view.cluster;
                if let (Action::Pool(PoolAction::Launch { pool, .. }), Err(ProviderError::Refused(why))) =
                    (&write.action, &answer)
                {
                    let state = InstanceState::Failed(why.as_str().into());
                    self.sight(
                        Instance { id: machine, pool: Some(*pool), token: Some(machine), launched: now, state },
                        cluster,
                    );
                }
                match answer {
                    Ok(instance) => {
                        instance.into_iter().for_each(|instance| self.sight(instance, cluster));
                        write.finish().log_done();
                    }
                    Err(error) => write.deed.log_error(matches!(error, ProviderError::Unknown(_)), &error.to_string()),
                }
            }
        }
    }

    /// One region that does not answer, or is misspelt, must not hold up the pools of the others.
    fn take_survey(&mut self, survey: Survey, view: &mut View) {
        let Survey { asked, instances, strangers, answered, failed } = survey;
        (self.is_listing, self.rested_since) = (false, Some(Instant::now()));
        for (site, error) in &failed {
            tracing::warn!(region = %site.region, %error, "could not list the machines");
        }
        self.listed = (failed.is_empty() || !answered.is_empty()).then_some(asked);
        self.farewells.retain(|_, (_, check)| check.decided.elapsed() < PATIENCE);
        let is_decided = |(site, check): &(Site, Write)| check.decided <= asked && answered.contains(site);
        for (pool, (_, check)) in self.farewells.extract_if(|_, farewell| is_decided(farewell)) {
            if !instances.iter().any(|instance| instance.pool == Some(pool) && !instance.state.is_gone()) {
                check.finish();
            }
        }
        instances.into_iter().for_each(|instance| self.sight(instance, &mut view.cluster));
        if failed.is_empty() {
            for (id, _) in self.sighted.extract_if(|_, last| last.elapsed() > MEMORY) {
                view.cluster.remove_instance(id);
            }
        }
        view.ownership.note_strangers(&mut view.cluster, strangers, failed.is_empty());
        view.owed_labels.review(&mut view.cluster);
    }

    fn sight(&mut self, instance: Instance, cluster: &mut Cluster) {
        self.sighted.insert(instance.id, Instant::now());
        // Answers may overtake each other, and nothing comes back from the dead.
        if !cluster.instance(instance.id).is_some_and(|held| held.state.is_gone()) {
            cluster.set_instance(instance);
        }
    }
}

async fn read_secret(api: &Api, namespace: Sym, name: Sym) -> Result<BTreeMap<String, String>, ProviderError> {
    let about = |why: &str| format!("its proxy Secret {namespace}/{name} cannot be read: {why}");
    check_name(&name).map_err(|why| ProviderError::Refused(about(&why)))?;
    match api.get(&Kind::Secret.named(&namespace, &name)).await.map_err(ProviderError::from) {
        Ok(Some(secret)) => {
            let data = secret.root().get("data").entries();
            Ok(data.map(|(key, value)| (key.into(), value.text().unwrap_or_default().into())).collect())
        }
        Ok(None) => Err(ProviderError::Refused(about("it does not exist"))),
        Err(ProviderError::Refused(why)) => Err(ProviderError::Refused(about(&why))),
        Err(ProviderError::Unknown(why)) => Err(ProviderError::Unknown(about(&why))),
    }
}

pub(super) async fn patiently<T>(answer: impl Future<Output = Result<T, ProviderError>>) -> Result<T, ProviderError> {
    let late = || Err(ProviderError::Unknown("the provider did not answer in time".into()));
    tokio::time::timeout(PATIENCE, answer).await.unwrap_or_else(|_| late())
}
