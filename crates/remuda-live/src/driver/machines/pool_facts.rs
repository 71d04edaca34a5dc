//! What the provider has told of each pool. The autoscaler acts on one only once its machines and its zone are known.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use remuda_model::{Cluster, Pool, PoolDoubt, PoolSpec, Sym, Time, names};
use rustc_hash::FxHashMap;

use super::listing::Listing;
use crate::driver::view::View;
use crate::provider::{Provider, ProviderError, region_of_zone};

/// A launch template may get another subnet with no edit of the pool.
const ZONES_KEPT: Duration = Duration::from_secs(60);

/// By pool.
#[derive(Default)]
pub(crate) struct KnownPools(FxHashMap<Sym, PoolFacts>);

struct PoolFacts {
    question: Question,
    /// Why the last list may lack some of its machines.
    gap: Option<Arc<str>>,
    /// Empty if the provider puts a machine wherever it is asked to.
    zones: Result<Vec<Sym>, Arc<str>>,
    /// When the provider last told its zones.
    placed: Option<Instant>,
}

/// An answer holds only while these stay: when the pool was created, its region, subnet and launch template.
type Question = (Time, Option<(Sym, Option<Sym>, Option<Sym>)>);

fn question(pool: &Pool) -> Question {
    (pool.created, pool.spec.as_ref().map(|spec| (spec.region, spec.subnet, spec.launch_template)))
}

impl KnownPools {
    fn of(&self, pool: &Pool) -> Option<&PoolFacts> {
        self.0.get(&pool.name).filter(|facts| facts.question == question(pool))
    }

    pub(crate) fn awaits_any(&self, cluster: &Cluster) -> bool {
        cluster.pools().any(|pool| self.of(pool).is_none())
    }

    pub(crate) fn is_placed(&self, pool: &Pool) -> bool {
        self.of(pool).is_some_and(|facts| facts.zones.is_ok())
    }

    pub(crate) fn wants_zones(&self, pool: &Pool) -> bool {
        self.of(pool).and_then(|facts| facts.placed).is_none_or(|placed| placed.elapsed() > ZONES_KEPT)
    }

    /// `cluster` already has the listing's nodes in their pools.
    pub(crate) fn note(&mut self, listing: &Listing, cluster: &Cluster) {
        let mut earlier = std::mem::take(&mut self.0);
        for (pool, spec) in listing.pools.iter().filter_map(|pool| Some((pool, pool.spec.as_deref()?))) {
            let earlier = earlier.remove(&pool.name).filter(|facts| facts.question == question(pool));
            let (zones, placed) = match (listing.zones.get(&pool.name), earlier) {
                (Some(Ok(None)), _) => (Ok(Vec::new()), Some(listing.asked)),
                (Some(Ok(Some(possible))), _) => (choose(possible, pool.name, spec, cluster), Some(listing.asked)),
                (None | Some(Err(ProviderError::Unknown(_))), Some(told @ PoolFacts { placed: Some(_), .. })) => {
                    (told.zones, told.placed)
                }
                (Some(Err(error)), earlier) => {
                    if earlier.is_none_or(|facts| facts.placed.is_some()) {
                        tracing::warn!(pool = %pool.name, %error, "could not ask for a pool's zone");
                    }
                    let shown = label(spec).map_or_else(|| zones_of_nodes(pool.name, spec, cluster), |zone| vec![zone]);
                    let unknown = || format!("its zone is not known: {error}").into();
                    (Some(shown).filter(|zones| !zones.is_empty()).ok_or_else(unknown), None)
                }
                (None, _) => continue,
            };
            let gap = listing.found.gaps.get(&pool.name).map(|error| error.to_string().into());
            self.0.insert(pool.name, PoolFacts { question: question(pool), gap, zones, placed });
        }
    }

    /// Puts it in the view, where each version of a pool's object comes without it.
    pub(crate) fn show(&self, view: &mut View, provider: &dyn Provider) {
        for mut pool in view.cluster.pools().cloned().collect::<Vec<Pool>>() {
            let facts = self.of(&pool);
            let doubt = match facts {
                None => Some(PoolDoubt::Asked),
                Some(PoolFacts { gap: Some(why), .. }) => Some(PoolDoubt::Unanswered(why.clone())),
                Some(PoolFacts { zones, .. }) => {
                    zones.clone().err().filter(|_| !pool.deleting).map(PoolDoubt::Unanswered)
                }
            };
            view.cluster.set_pool_doubt(pool.name, doubt);
            if let (Some(PoolFacts { zones: Ok(zones), .. }), Some(spec)) = (facts, &mut pool.spec)
                && spec.zones != *zones
            {
                Arc::make_mut(spec).zones.clone_from(zones);
                pool.templates = view.cluster.templates_for(&pool).into();
            }
            if let Some(spec) = &pool.spec {
                let templates = Arc::make_mut(&mut pool.templates).iter_mut();
                templates.for_each(|template| provider.amend(&view.cluster, spec, template));
            }
            view.cluster.set_pool(pool);
        }
    }
}

/// Where the launch leaves a choice, a pool stays where its label says or its nodes are, or else takes the first.
fn choose(possible: &[Sym], pool: Sym, spec: &PoolSpec, cluster: &Cluster) -> Result<Vec<Sym>, Arc<str>> {
    let mut zones = label(spec).map_or_else(|| zones_of_nodes(pool, spec, cluster), |zone| vec![zone]);
    zones.retain(|zone| possible.contains(zone));
    match (possible.iter().min(), label(spec)) {
        _ if !zones.is_empty() => Ok(zones),
        (Some(first), None) => Ok(vec![*first]),
        (Some(first), Some(label)) => Err(format!("its label says zone {label}, but its subnet is in {first}").into()),
        (None, _) => Err("it has no subnet to launch in; give it a subnetID".into()),
    }
}

fn label(spec: &PoolSpec) -> Option<Sym> {
    spec.labels.get(names::ZONE).or_else(|| spec.labels.get(names::BETA_ZONE))
}

fn zones_of_nodes(pool: Sym, spec: &PoolSpec, cluster: &Cluster) -> Vec<Sym> {
    let zones = cluster.nodes().filter(|(_, node)| node.pool == Some(pool)).filter_map(|(_, node)| node.zone());
    zones.filter(|zone| region_of_zone(zone) == Some(spec.region)).collect::<BTreeSet<Sym>>().into_iter().collect()
}
