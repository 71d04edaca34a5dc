//! Where the pools' machines may be, and one look at all those places.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::{join, join_all};
use remuda_model::{Cluster, Pool, Sym, names};
use rustc_hash::FxHashSet;

use super::calls::patiently;
use super::{adoption, ownership};
use crate::api::Kind;
use crate::driver::view::View;
use crate::provider::{Listed, Provider, ProviderError, Site, region_of_machine, region_of_zone};

pub(crate) struct ListQuery {
    /// As it was when the query was made.
    cluster: Cluster,
    sites: BTreeMap<Site, SiteQuery>,
    /// The pools whose zones to ask for.
    placing: Vec<(Site, Pool)>,
}

#[derive(Default)]
struct SiteQuery {
    pools: BTreeSet<Sym>,
    /// The machines of the nodes that may be these pools'.
    claimed: Vec<Sym>,
}

pub(crate) struct Listing {
    pub(crate) asked: Instant,
    /// The pools that it covers, as they were.
    pub(crate) pools: Vec<Pool>,
    pub(crate) found: Findings,
    pub(crate) answered: Vec<Site>,
    pub(crate) failed: Vec<(Site, ProviderError)>,
    /// By pool.
    pub(crate) zones: BTreeMap<Sym, Result<Option<Vec<Sym>>, ProviderError>>,
}

#[derive(Default)]
pub(crate) struct Findings {
    /// This cluster's.
    pub(crate) machines: Vec<Listed>,
    /// Machines that exist, and are not.
    pub(crate) strangers: Vec<Sym>,
    /// Of those, the ones that no cluster has adopted.
    pub(crate) unclaimed: Vec<Sym>,
    /// Claimed machines that the provider knows nothing of.
    pub(crate) unlisted: FxHashSet<Sym>,
    /// By pool: why some of its machines may be missing here.
    pub(crate) gaps: BTreeMap<Sym, ProviderError>,
}

/// Where a pool's new machines go. A cluster that has no name goes by its UID.
pub(crate) fn site_of(pool: &Pool, view: &View) -> Option<Site> {
    let spec = pool.spec.as_ref()?;
    let cluster_uid = Sym::from(&**view.versions.uid(&Kind::Namespace.named("", "kube-system"))?);
    let cluster = spec.cluster_name.filter(|name| !name.is_empty()).unwrap_or(cluster_uid);
    Some(Site { cluster, cluster_uid, region: spec.region })
}

/// Where one of its machines is, which is elsewhere if the pool's region has been edited since.
pub(crate) fn site_of_machine(home: Site, machine: Sym) -> Site {
    Site { region: region_of_machine(&machine).unwrap_or(home.region), ..home }
}

impl ListQuery {
    pub(crate) fn of(view: &View, provider: &dyn Provider, wants_zones: impl Fn(&Pool) -> bool) -> ListQuery {
        let cluster = &view.cluster;
        let mut query = ListQuery { cluster: cluster.clone(), sites: BTreeMap::new(), placing: Vec::new() };
        let homes: BTreeMap<Sym, Site> =
            cluster.pools().filter_map(|pool| Some((pool.name, site_of(pool, view)?))).collect();
        let with_home = |pool: Option<Sym>| homes.get_key_value(&pool?).map(|(pool, home)| (*pool, *home));
        for pool in cluster.pools() {
            let Some((name, home)) = with_home(Some(pool.name)) else { continue };
            let ordered = pool.status.orders.values().filter_map(|order| region_of_zone(&order.slot.zone?));
            let leaving = pool.status.removals.keys().filter_map(|machine| region_of_machine(machine));
            ordered.chain(leaving).chain([home.region]).for_each(|region| query.add(Site { region, ..home }, name));
            if wants_zones(pool) {
                query.placing.push((home, pool.clone()));
            }
        }
        for instance in cluster.instances().filter(|instance| !instance.state.is_gone()) {
            if let Some((pool, home)) = with_home(instance.pool) {
                query.add(site_of_machine(home, instance.id), pool);
            }
        }
        for (_, node) in cluster.nodes() {
            let pool = node.pool.or_else(|| ownership::receipt(node, &view.versions)).or(node.labels.get(names::POOL));
            if let Some(((pool, home), machine)) = with_home(pool).zip(node.provider_id)
                && provider.may_own(&machine)
            {
                let wanted = query.sites.entry(site_of_machine(home, machine)).or_default();
                wanted.pools.insert(pool);
                wanted.claimed.push(machine);
            }
        }
        query
    }

    pub(crate) fn add(&mut self, site: Site, pool: Sym) {
        self.sites.entry(site).or_default().pools.insert(pool);
    }

    /// Unless it `may_adopt`, a machine that would be adopted only counts as if it were.
    pub(crate) async fn run(self, provider: Arc<dyn Provider>, may_adopt: bool) -> Listing {
        let (asked, provider) = (Instant::now(), &*provider);
        let looks =
            self.sites.iter().map(|(site, wanted)| patiently(wanted.look(*site, &self.cluster, provider, may_adopt)));
        let placings = self.placing.iter().filter_map(|(site, pool)| {
            let zones = patiently(provider.zones(*site, pool.spec.as_ref()?));
            Some(async move { (pool.name, zones.await) })
        });
        let (looks, zones) = join(join_all(looks), join_all(placings)).await;
        let (mut found, mut answered, mut failed) = (Findings::default(), Vec::new(), Vec::new());
        for ((site, wanted), answer) in self.sites.iter().zip(looks) {
            match answer {
                Ok(more) => {
                    found.add(more);
                    answered.push(*site);
                }
                Err(error) => {
                    found.gaps.extend(wanted.pools.iter().map(|pool| (*pool, error.clone())));
                    failed.push((*site, error));
                }
            }
        }
        let is_covered = |pool: &&Pool| self.sites.values().any(|wanted| wanted.pools.contains(&pool.name));
        let pools = self.cluster.pools().filter(is_covered).cloned().collect();
        Listing { asked, pools, found, answered, failed, zones: zones.into_iter().collect() }
    }
}

impl SiteQuery {
    async fn look(
        &self,
        site: Site,
        cluster: &Cluster,
        provider: &dyn Provider,
        may_adopt: bool,
    ) -> Result<Findings, ProviderError> {
        let (listed, mut found) = (provider.list(site).await?, Findings::default());
        let ids: FxHashSet<Sym> = listed.iter().map(|machine| machine.instance.id).collect();
        let unlisted: Vec<Sym> = self.claimed.iter().copied().filter(|machine| !ids.contains(machine)).collect();
        found.strangers = provider.strangers(site, &unlisted).await?;
        found.unlisted = unlisted.into_iter().filter(|machine| !found.strangers.contains(machine)).collect();
        let mut adoptees = Vec::new();
        for machine in listed {
            let instance = &machine.instance;
            if !instance.pool.is_some_and(|pool| self.pools.contains(&pool)) {
                continue;
            }
            if machine.is_unclaimed && !adoption::is_named(cluster, instance) {
                found.strangers.push(instance.id);
                if !instance.state.is_gone() {
                    found.unclaimed.push(instance.id);
                }
            } else if machine.is_unclaimed && may_adopt && !instance.state.is_gone() {
                adoptees.push(machine);
            } else {
                found.machines.push(machine);
            }
        }
        let ids: Vec<Sym> = adoptees.iter().map(|machine| machine.instance.id).collect();
        match provider.adopt(site, &ids).await {
            Ok(()) => {
                ids.iter().for_each(|machine| tracing::info!(%machine, "adopted a machine that this cluster names"));
                found.machines.extend(adoptees);
            }
            Err(error) => {
                found.gaps.extend(adoptees.iter().filter_map(|machine| Some((machine.instance.pool?, error.clone()))));
            }
        }
        Ok(found)
    }
}

impl Findings {
    fn add(&mut self, Findings { machines, strangers, unclaimed, unlisted, gaps }: Findings) {
        self.machines.extend(machines);
        self.strangers.extend(strangers);
        self.unclaimed.extend(unclaimed);
        self.unlisted.extend(unlisted);
        self.gaps.extend(gaps);
    }
}
