//! Where the pools' machines may be, and one look at all those places.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::join_all;
use remuda_model::{Instance, Pool, Sym, pool_of};
use rustc_hash::FxHashSet;

use super::machines::patiently;
use super::view::View;
use crate::api::Kind;
use crate::provider::{Provider, ProviderError, Site, region_of_machine, region_of_zone};

/// What to ask of each site.
#[derive(Default)]
pub(super) struct Plan(BTreeMap<Site, Interest>);

#[derive(Default)]
struct Interest {
    pools: BTreeSet<Sym>,
    /// The machines of the nodes that are labelled as these pools'.
    claimed: Vec<Sym>,
}

pub(super) struct Survey {
    pub(super) asked: Instant,
    pub(super) instances: Vec<Instance>,
    /// Claimed machines that are someone else's.
    pub(super) strangers: FxHashSet<Sym>,
    pub(super) answered: Vec<Site>,
    pub(super) failed: Vec<(Site, ProviderError)>,
}

/// Where a pool's new machines go. A cluster that has no name goes by the UID of `kube-system`.
pub(super) fn site_of(pool: &Pool, view: &View) -> Option<Site> {
    let spec = pool.spec.as_ref()?;
    let by_uid = || view.stamps.uid(&Kind::Namespace.named("", "kube-system")).map(|uid| Sym::from(&**uid));
    Some(Site { cluster: spec.cluster_name.filter(|name| !name.is_empty()).or_else(by_uid)?, region: spec.region })
}

/// Where one of its machines is, which is elsewhere if the pool's region has been edited since.
pub(super) fn site_of_machine(home: Site, machine: Sym) -> Site {
    Site { region: region_of_machine(&machine).unwrap_or(home.region), ..home }
}

impl Plan {
    pub(super) fn of(view: &View) -> Plan {
        let (cluster, mut plan) = (&view.cluster, Plan::default());
        let homes: BTreeMap<Sym, Site> =
            cluster.pools().filter_map(|pool| Some((pool.name, site_of(pool, view)?))).collect();
        let with_home = |pool: Option<Sym>| homes.get_key_value(&pool?).map(|(pool, home)| (*pool, *home));
        for pool in cluster.pools() {
            let Some((name, home)) = with_home(Some(pool.name)) else { continue };
            let ordered = pool.status.orders.values().filter_map(|order| region_of_zone(&order.slot.zone?));
            let leaving = pool.status.removals.keys().filter_map(|machine| region_of_machine(machine));
            ordered.chain(leaving).chain([home.region]).for_each(|region| plan.add(Site { region, ..home }, name));
        }
        for instance in cluster.instances().filter(|instance| !instance.state.is_gone()) {
            if let Some((pool, home)) = with_home(instance.pool) {
                plan.add(site_of_machine(home, instance.id), pool);
            }
        }
        for (_, node) in cluster.nodes() {
            if let Some(((pool, home), machine)) = with_home(pool_of(&node.labels)).zip(node.provider_id) {
                let interest = plan.0.entry(site_of_machine(home, machine)).or_default();
                interest.pools.insert(pool);
                interest.claimed.push(machine);
            }
        }
        plan
    }

    pub(super) fn add(&mut self, site: Site, pool: Sym) {
        self.0.entry(site).or_default().pools.insert(pool);
    }

    pub(super) async fn carry_out(self, provider: Arc<dyn Provider>) -> Survey {
        let (instances, strangers, answered, failed) = Default::default();
        let mut survey = Survey { asked: Instant::now(), instances, strangers, answered, failed };
        let looks = self.0.iter().map(|(site, interest)| patiently(interest.look(*site, &*provider)));
        for (site, answer) in self.0.keys().zip(join_all(looks).await) {
            match answer {
                Ok((instances, strangers)) => {
                    survey.instances.extend(instances);
                    survey.strangers.extend(strangers);
                    survey.answered.push(*site);
                }
                Err(error) => survey.failed.push((*site, error)),
            }
        }
        survey
    }
}

impl Interest {
    async fn look(&self, site: Site, provider: &dyn Provider) -> Result<(Vec<Instance>, Vec<Sym>), ProviderError> {
        let mut instances = provider.list(site).await?;
        let listed: FxHashSet<Sym> = instances.iter().map(|instance| instance.id).collect();
        let unlisted: Vec<Sym> = self.claimed.iter().copied().filter(|machine| !listed.contains(machine)).collect();
        instances.retain(|instance| instance.pool.is_some_and(|pool| self.pools.contains(&pool)));
        Ok((instances, provider.strangers(site, &unlisted).await?))
    }
}
