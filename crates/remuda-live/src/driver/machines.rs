//! Calls to the provider, and its machines in the view.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use remuda_engine::Action;
use remuda_engine::capacity::PoolAction;
use remuda_model::{Change, Cluster, Instance, InstanceState, NodeEvent, Pool, Sym, Time, check_name, names};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;
use tokio::task::JoinSet;

use super::footing::Footings;
use super::outbox::Ledger;
use super::survey::{Plan, Survey, site_of, site_of_machine};
use super::view::View;
use super::{Links, labels};
use crate::api::{Api, Kind, Request, Subject};
use crate::provider::{Answer, Launch, Provider, ProviderError, Site};

const MOST_CALLS: usize = 8;
/// Of nodes, with each list.
const MOST_LABELLED: usize = 64;
const PATIENCE: Duration = Duration::from_secs(60);
/// A list may miss a new machine, so one is forgotten only after this long without a sign of it.
const MEMORY: Duration = Duration::from_secs(300);
/// Between lists, when something waits for the next.
const SHORT_PERIOD: Duration = Duration::from_secs(1);

pub(super) struct Machines {
    provider: Arc<dyn Provider>,
    period: Duration,
    sighted: FxHashMap<Sym, Instant>,
    /// Deleted pools, each waiting for a list that shows it to have no machine.
    released: FxHashMap<Sym, Site>,
    footings: Footings,
    /// The machines that are known to be left running, since no cluster has adopted them.
    unclaimed: FxHashSet<Sym>,
    /// When the last list that came was asked for.
    listed: Option<Instant>,
    /// Whether that one failed everywhere.
    pub(super) is_cut_off: bool,
    list: ListState,
    is_hurried: bool,
    pub(super) calls: JoinSet<Returned>,
}

#[derive(Clone, Copy, Default)]
enum ListState {
    #[default]
    Due,
    Running {
        asked: Time,
    },
    Resting {
        since: Instant,
    },
}

pub(super) enum Returned {
    List(Box<Survey>),
    Call(Sym, Result<Option<Instance>, ProviderError>),
    Labelled,
}

impl Machines {
    pub(super) fn new(provider: Arc<dyn Provider>, period: Duration) -> Machines {
        let (sighted, released, footings, unclaimed, listed, is_cut_off, list, is_hurried, calls) = Default::default();
        Machines {
            provider,
            period,
            sighted,
            released,
            footings,
            unclaimed,
            listed,
            is_cut_off,
            list,
            is_hurried,
            calls,
        }
    }

    pub(super) fn is_current(&self) -> bool {
        self.listed.is_some_and(|listed| listed.elapsed() < self.period + PATIENCE)
    }

    /// The view has let go of the pool, so its site has to be remembered for the list that its release waits for.
    pub(super) fn note_release(&mut self, pool: &Pool, view: &View) {
        if let Some(site) = site_of(pool, view) {
            self.released.insert(pool.name, site);
            self.is_hurried = true;
        }
    }

    /// Before each turn of the engine.
    pub(super) fn show(&mut self, view: &mut View) {
        self.footings.show(view, &*self.provider);
    }

    /// Sees to the nodes that have just come.
    pub(super) fn welcome(&mut self, changes: &[Change], view: &View, api: &Api) {
        let cluster = &view.cluster;
        for change in changes {
            if let Change::Node(change) = change
                && matches!(change.what, NodeEvent::Added)
                && let Some(node) = cluster.node(change.id)
            {
                let is_expected = node.labels.get(names::POOL).is_some() || cluster.instance(node.machine()).is_some();
                self.is_hurried |= is_expected && node.pool.is_none();
                if let Some(labelling) = labels::pay(view, node, api).filter(|_| api.may_write()) {
                    self.calls.spawn(labelling.map(|()| Returned::Labelled));
                }
            }
        }
    }

    pub(super) fn poll(&mut self, ledger: &Ledger, view: &View, api: &Api, now: Time) {
        let rest = if self.is_hurried || self.footings.awaits_any(&view.cluster) { SHORT_PERIOD } else { self.period };
        match self.list {
            ListState::Running { .. } => return,
            ListState::Resting { since } if since.elapsed() < rest => return,
            _ => (self.list, self.is_hurried) = (ListState::Running { asked: now }, false),
        }
        self.released.retain(|pool, _| ledger.pools_to_list().any(|awaited| awaited == *pool));
        let mut plan = Plan::of(view, &*self.provider, |pool| self.footings.wants_zones(pool));
        self.released.iter().for_each(|(pool, site)| plan.add(*site, *pool));
        let survey = plan.carry_out(self.provider.clone(), api.may_write());
        self.calls.spawn(survey.map(|survey| Returned::List(Box::new(survey))));
        let owed =
            view.cluster.nodes().filter(|_| api.may_write()).filter_map(|(_, node)| labels::pay(view, node, api));
        for labelling in owed.take(MOST_LABELLED) {
            self.calls.spawn(labelling.map(|()| Returned::Labelled));
        }
    }

    pub(super) fn dispatch(&mut self, ledger: &mut Ledger, view: &View, links: &Links, now: Time) {
        while ledger.calls_sent() < MOST_CALLS
            && links.api.may_write()
            && let Some((machine, write)) = ledger.next_call(now)
        {
            match self.call(&write.action, view, links) {
                Some(call) => _ = self.calls.spawn(async move { Returned::Call(machine, patiently(call).await) }),
                None => _ = ledger.conclude_call(machine),
            }
        }
    }

    fn call(&self, action: &Action, view: &View, links: &Links) -> Option<Answer<'static, Option<Instance>>> {
        let (provider, api) = (self.provider.clone(), links.api.clone());
        let site_for = |pool, machine| {
            let pool = view.cluster.pool(pool).filter(|_| view.cluster.pool_doubt(pool).is_none())?;
            Some(site_of_machine(site_of(pool, view)?, machine))
        };
        // What was decided may have waited while its machine turned out to be another's.
        let is_ours = |machine| view.ownership.is_proved(machine) || view.cluster.instance(machine).is_some();
        match *action {
            Action::Pool(PoolAction::Launch { pool, token, slot }) => {
                let held = view
                    .cluster
                    .pool(pool)
                    .filter(|held| self.footings.is_placed(held) && held.status.orders.contains_key(&token))?;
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
            Action::Pool(PoolAction::Stop { pool, instance, .. }) if is_ours(instance) => {
                let site = site_for(pool, instance)?;
                Some(Box::pin(async move { provider.stop(site, instance).await.map(|()| None) }))
            }
            Action::Pool(PoolAction::Terminate { pool, instance, node }) if is_ours(instance) => {
                let site = site_for(pool, instance)?;
                let node = node.and_then(|id| view.cluster.node(id)).filter(|node| node.pool == Some(pool));
                let node = node.map(|node| Subject::node(node.name));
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

    pub(super) fn conclude(&mut self, returned: Returned, ledger: &mut Ledger, view: &mut View, now: Time) {
        match returned {
            Returned::List(survey) => {
                self.confirm_releases(&survey, ledger);
                self.take_survey(&survey, view, now);
            }
            Returned::Labelled => {}
            Returned::Call(machine, answer) => {
                let Some(write) = ledger.conclude_call(machine) else { return };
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
                        if let Some(instance) = instance {
                            self.sight(instance, cluster);
                        }
                        write.note.log_done();
                    }
                    Err(error) => write.note.log_error(matches!(error, ProviderError::Unknown(_)), &error.to_string()),
                }
            }
        }
    }

    /// One region that does not answer, or is misspelt, must not hold up the pools of the others.
    fn take_survey(&mut self, survey: &Survey, view: &mut View, now: Time) {
        let Survey { asked, found, answered, failed, .. } = survey;
        self.list = ListState::Resting { since: Instant::now() };
        for (site, error) in failed {
            tracing::warn!(region = %site.region, %error, "could not list the machines");
        }
        (self.listed, self.is_cut_off) = (Some(*asked), answered.is_empty() && !failed.is_empty());
        for machine in &found.machines {
            view.ownership.note_listed(machine);
            self.sight(machine.instance.clone(), &mut view.cluster);
        }
        found.strangers.iter().for_each(|machine| view.ownership.disown(&mut view.cluster, *machine));
        for machine in found.unclaimed.iter().filter(|machine| self.unclaimed.insert(**machine)) {
            tracing::warn!(%machine, "a machine is left running: it names no cluster's UID, and nothing here names it");
        }
        if failed.is_empty() {
            for (id, _) in self.sighted.extract_if(|_, last| last.elapsed() > MEMORY) {
                view.cluster.remove_instance(id);
            }
        }
        view.ownership.note_unlisted((&mut view.cluster, &view.stamps), &found.unlisted, self.provider.lag(), now);
        for machine in &found.unlisted {
            self.sighted.entry(*machine).or_insert_with(Instant::now);
        }
        let joined = view.ownership.review(&mut view.cluster, &view.stamps);
        view.owed_labels.review(&mut view.cluster);
        let grown: FxHashSet<Sym> = joined.iter().filter_map(|id| view.cluster.node(*id)?.pool).collect();
        grown.into_iter().for_each(|pool| view.refresh_templates(pool));
        // The next list also pays what the new nodes are owed.
        self.is_hurried |= !joined.is_empty();
        self.footings.note(survey, &view.cluster);
        self.show(view);
        view.ownership.report(&view.cluster);
    }

    fn confirm_releases(&self, Survey { found, answered, .. }: &Survey, ledger: &mut Ledger) {
        let ListState::Running { asked } = self.list else { return };
        for (pool, _) in self.released.iter().filter(|(_, site)| answered.contains(site)) {
            let mut instances = found.machines.iter().map(|machine| &machine.instance);
            let has_any = instances.any(|instance| instance.pool == Some(*pool) && !instance.state.is_gone());
            ledger.observe_machines(*pool, has_any, asked);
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
