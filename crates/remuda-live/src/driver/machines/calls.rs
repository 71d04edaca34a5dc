//! Launches, stops and terminates machines.

use std::collections::BTreeMap;

use remuda_engine::Action;
use remuda_engine::capacity::PoolAction;
use remuda_model::{Cluster, Instance, InstanceState, Sym, Time, check_name};
use serde_json::json;

use super::listing::{site_of, site_of_machine};
use super::{Completed, Machines, PATIENCE};
use crate::api::{Api, Kind, Request, Subject};
use crate::driver::Clients;
use crate::driver::view::View;
use crate::driver::writes::Ledger;
use crate::provider::{Answer, Launch, ProviderError};

const MOST_CALLS: usize = 8;

impl Machines {
    pub(crate) fn dispatch(&mut self, ledger: &mut Ledger, view: &View, clients: &Clients, now: Time) {
        while ledger.calls_sent() < MOST_CALLS
            && clients.api.may_write()
            && let Some((machine, write)) = ledger.next_call(now)
        {
            match self.call(&write.action, view, clients) {
                Some(call) => _ = self.calls.spawn(async move { Completed::Call(machine, patiently(call).await) }),
                None => _ = ledger.conclude_call(machine),
            }
        }
    }

    fn call(&self, action: &Action, view: &View, clients: &Clients) -> Option<Answer<'static, Option<Instance>>> {
        let (provider, api) = (self.provider.clone(), clients.api.clone());
        let site_for = |pool, machine| {
            let pool = view.cluster.pool(pool).filter(|_| view.cluster.pool_doubt(pool).is_none())?;
            Some(site_of_machine(site_of(pool, view)?, machine))
        };
        // What was decided may have waited while its machine turned out to be another's.
        let is_ours = |machine| view.ownership.is_proved(machine) || view.cluster.instance(machine).is_some();
        match *action {
            Action::Pool(PoolAction::Launch { pool, token, slot }) => {
                let held = view.cluster.pool(pool).filter(|held| held.status.orders.contains_key(&token));
                let held = held.filter(|held| self.pools.is_placed(held))?;
                let (spec, template) = (held.spec.as_deref()?.clone(), held.template(slot)?.clone());
                let (site, namespace, pools) =
                    (site_of(held, view)?, view.pool_home(pool)?.0.key.namespace, clients.pools.clone());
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
                    let uid = view.versions.uid(&node)?;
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

    pub(crate) fn conclude_call(
        &mut self,
        machine: Sym,
        answer: Result<Option<Instance>, ProviderError>,
        ledger: &mut Ledger,
        cluster: &mut Cluster,
        now: Time,
    ) {
        let Some(write) = ledger.conclude_call(machine) else { return };
        match &answer {
            Ok(_) => write.note.log_done(),
            Err(error) => write.note.log_error(matches!(error, ProviderError::Unknown(_)), &error.to_string()),
        }
        match (answer, write.action) {
            (Ok(Some(instance)), _) => self.note_instance(instance, cluster),
            (Err(ProviderError::Refused(why)), Action::Pool(PoolAction::Launch { pool, .. })) => {
                let (token, state) = (Some(machine), InstanceState::Failed(why.into()));
                self.note_instance(Instance { id: machine, pool: Some(pool), token, launched: now, state }, cluster);
            }
            _ => {}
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

pub(crate) async fn patiently<T>(answer: impl Future<Output = Result<T, ProviderError>>) -> Result<T, ProviderError> {
    let late = || Err(ProviderError::Unknown("the provider did not answer in time".into()));
    tokio::time::timeout(PATIENCE, answer).await.unwrap_or_else(|_| late())
}
