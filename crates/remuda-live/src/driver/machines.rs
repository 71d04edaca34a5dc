//! Calls to the provider, and its machines in the view.

use std::sync::Arc;
use std::time::{Duration, Instant};

use remuda_engine::Action;
use remuda_engine::autoscale::PoolAction;
use remuda_model::{Cluster, Instance, InstanceState, Sym, Time};
use rustc_hash::FxHashMap;
use serde_json::json;
use tokio::task::JoinSet;

use super::view::View;
use super::write::{Fate, Write};
use crate::api::{Api, Request, Subject};
use crate::provider::{Answer, Launch, Provider, ProviderError};

const MOST_CALLS: usize = 8;
const PATIENCE: Duration = Duration::from_secs(60);
/// A list may miss a new machine, so one is forgotten only after this long without a sign of it.
const MEMORY: Duration = Duration::from_secs(300);

pub(super) struct Machines {
    provider: Arc<dyn Provider>,
    period: Duration,
    /// Each under its token or instance.
    waiting: Vec<(Sym, Write)>,
    sent: FxHashMap<Sym, Write>,
    sighted: FxHashMap<Sym, Instant>,
    /// When the last list that came was asked for. `None` after one has failed.
    listed: Option<Instant>,
    /// `None` while one is under way.
    next_list: Option<Instant>,
    pub(super) calls: JoinSet<Returned>,
}

pub(super) enum Returned {
    List(Instant, Result<Vec<Instance>, ProviderError>),
    Call(Sym, Result<Option<Instance>, ProviderError>),
}

impl Machines {
    pub(super) fn new(provider: Arc<dyn Provider>, period: Duration) -> Machines {
        let (waiting, sent, sighted, calls) = Default::default();
        Machines { provider, period, waiting, sent, sighted, listed: None, next_list: Some(Instant::now()), calls }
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

    pub(super) fn poll(&mut self) {
        if self.next_list.take_if(|due| *due <= Instant::now()).is_some() {
            let (provider, asked) = (self.provider.clone(), Instant::now());
            self.calls.spawn(async move { Returned::List(asked, patiently(provider.list()).await) });
        }
    }

    pub(super) fn dispatch(&mut self, view: &View, api: &Api) {
        for (machine, write) in std::mem::take(&mut self.waiting) {
            match write.groundwork() {
                Fate::Dropped => {}
                Fate::Done if self.sent.len() < MOST_CALLS && api.may_write() => {
                    if let Some(call) = self.call(&write, view, api) {
                        self.calls.spawn(async move { Returned::Call(machine, patiently(call).await) });
                        self.sent.insert(machine, write);
                    }
                }
                _ => self.waiting.push((machine, write)),
            }
        }
    }

    fn call(&self, write: &Write, view: &View, api: &Api) -> Option<Answer<'static, Option<Instance>>> {
        let (provider, api) = (self.provider.clone(), api.clone());
        match write.action {
            Action::Pool(PoolAction::Launch { pool, token, slot }) => {
                let held = view.cluster.pool(pool).filter(|held| held.status.orders.contains_key(&token))?;
                let (spec, template) = (held.spec.as_deref()?.clone(), held.template(slot)?.clone());
                let launch = Launch { pool, token, spec, template };
                Some(Box::pin(async move { provider.launch(&launch).await.map(Some) }))
            }
            Action::Pool(PoolAction::Stop { instance, .. }) => {
                Some(Box::pin(async move { provider.stop(instance).await.map(|()| None) }))
            }
            Action::Pool(PoolAction::Terminate { instance, node, .. }) => {
                let node = node.and_then(|id| view.cluster.node(id)).map(|node| Subject::node(node.name));
                let deletion = node.and_then(|node| {
                    let uid = view.stamps.uid(&node)?;
                    Some(Request::delete(node.path(), &json!({"preconditions": {"uid": &**uid}})))
                });
                Some(Box::pin(async move {
                    provider.terminate(instance).await?;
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

    pub(super) fn conclude(&mut self, returned: Returned, cluster: &mut Cluster, now: Time) {
        match returned {
            Returned::List(asked, answer) => {
                self.next_list = Some(Instant::now() + self.period);
                self.listed = answer.is_ok().then_some(asked);
                match answer {
                    Ok(instances) => self.take_list(instances, cluster),
                    Err(error) => tracing::warn!(%error, "could not list the machines"),
                }
            }
            Returned::Call(machine, answer) => {
                let Some(write) = self.sent.remove(&machine) else { return };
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

    fn take_list(&mut self, instances: Vec<Instance>, cluster: &mut Cluster) {
        instances.into_iter().for_each(|instance| self.sight(instance, cluster));
        for (id, _) in self.sighted.extract_if(|_, last| last.elapsed() > MEMORY) {
            cluster.remove_instance(id);
        }
    }

    fn sight(&mut self, instance: Instance, cluster: &mut Cluster) {
        self.sighted.insert(instance.id, Instant::now());
        // Answers may overtake each other, and nothing comes back from the dead.
        if !cluster.instance(instance.id).is_some_and(|held| held.state.is_gone()) {
            cluster.set_instance(instance);
        }
    }
}

async fn patiently<T>(answer: Answer<'_, T>) -> Result<T, ProviderError> {
    let late = || Err(ProviderError::Unknown("the provider did not answer in time".into()));
    tokio::time::timeout(PATIENCE, answer).await.unwrap_or_else(|_| late())
}
